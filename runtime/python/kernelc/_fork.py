"""Keeps `fork` out of what a child could not inherit half done.

A child has only the thread that forked. An import that another thread had begun stays locked in it for ever, and a pipe
that it inherits never reaches its end. So whatever may import, even inside the standard library, holds the lock.
"""

import os
from _thread import RLock
from importlib import import_module
from typing import Any

lock = RLock()
os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)


def imported(name: str) -> Any:
    """A module that is needed only now. A relative name is in this package."""
    with lock:
        return import_module(name, __package__)
