"""The compiler's answers on disk. An entry appears whole or not at all, so processes share the folder without locks.

An entry is a checksum, its whole key and its value. Names may then collide, and need no hash from `hashlib`, which takes
longer to import than an entry takes to load.
"""

import os
import warnings
import zlib
from contextlib import suppress


def folder() -> str:
    default = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "kernelc")
    return os.environ.get("KERNELC_CACHE_DIR") or default


def read(key: bytes) -> bytes | None:
    """None if there is no entry, or it is damaged."""
    try:
        with open(_path(key), "rb") as file:
            entry = file.read()
    except OSError:
        return None
    value = entry[len(_entry(key, b"")) :]
    return value if entry == _entry(key, value) else None


def write(key: bytes, value: bytes) -> None:
    temporary = f"{_path(key)}.{os.urandom(8).hex()}"
    try:
        # Whoever can write an entry can run code in this process.
        os.makedirs(folder(), mode=0o700, exist_ok=True)
        with open(temporary, "xb") as file:
            file.write(_entry(key, value))
        os.replace(temporary, _path(key))
    except OSError as error:
        with suppress(OSError):
            os.remove(temporary)
        warnings.warn(f"kernelc cannot cache in {folder()} ({error.strerror}); set KERNELC_CACHE_DIR", stacklevel=1)


def _entry(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4) + len(key).to_bytes(8) + key + value


def _path(key: bytes) -> str:
    return os.path.join(folder(), f"{zlib.crc32(key):08x}{zlib.adler32(key):08x}")
