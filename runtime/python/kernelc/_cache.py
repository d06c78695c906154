"""The compiler's answers on disk. An entry appears whole or not at all, so processes share the folder without locks."""

import os
import warnings
from contextlib import suppress
from hashlib import sha256


def folder() -> str:
    default = os.path.join(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "kernelc")
    return os.environ.get("KERNELC_CACHE_DIR") or default


def read(key: bytes) -> bytes | None:
    """None if there is no entry, or it is damaged."""
    try:
        with open(_path(key), "rb") as file:
            digest, value = file.read(sha256().digest_size), file.read()
    except OSError:
        return None
    return value if sha256(value).digest() == digest else None


def write(key: bytes, value: bytes) -> None:
    temporary = f"{_path(key)}.{os.urandom(8).hex()}"
    try:
        # Whoever can write an entry can run code in this process.
        os.makedirs(folder(), mode=0o700, exist_ok=True)
        with open(temporary, "xb") as file:
            file.write(sha256(value).digest() + value)
        os.replace(temporary, _path(key))
    except OSError as error:
        with suppress(OSError):
            os.remove(temporary)
        warnings.warn(f"kernelc cannot cache in {folder()} ({error.strerror}); set KERNELC_CACHE_DIR", stacklevel=1)


def _path(key: bytes) -> str:
    return os.path.join(folder(), sha256(key).hexdigest())
