"""The compiler's answers on disk. An entry appears whole or not at all, so processes share the folder without locks.

An entry is a checksum, its whole key and its value. Names may then collide, and need no hash from `hashlib`, which takes
longer to import than an entry takes to load.
"""

import os
import re
import warnings
import zlib
from contextlib import suppress

BLOCK = 4096
# Listing a full folder takes longer than compiling, so that waits until this share of the limit has been written.
SLACK = 1 / 8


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
    with suppress(OSError):
        os.utime(_path(key))
    value = entry[len(_entry(key, b"")) :]
    return value if entry == _entry(key, value) else None


def write(key: bytes, value: bytes) -> None:
    entry, limit, temporary = _entry(key, value), _limit(), f"{_path(key)}.{os.urandom(8).hex()}"
    # It would push out every other entry, and then itself.
    if _blocks(len(entry)) > limit * (1 - SLACK):
        return
    try:
        # Whoever can write an entry can run code in this process.
        os.makedirs(folder(), mode=0o700, exist_ok=True)
        with open(temporary, "xb") as file:
            file.write(entry)
        # Another process may have trimmed it away.
        with suppress(FileNotFoundError):
            os.replace(temporary, _path(key))
        _count(_blocks(len(entry)), limit)
    except OSError as error:
        with suppress(OSError):
            os.remove(temporary)
        warnings.warn(f"kernelc cannot cache in {folder()} ({error.strerror}); set KERNELC_CACHE_DIR", stacklevel=1)


def _limit() -> int:
    """In blocks."""
    text = os.environ.get("KERNELC_CACHE_MIB") or "512"
    if not text.isdecimal():
        raise ValueError(f"KERNELC_CACHE_MIB is {text!r}, and must be a whole number")
    return _blocks(int(text) << 20)


def _count(blocks: int, limit: int) -> None:
    """The tally has a byte for each block written since the last trim. Appending to it needs no lock."""
    with open(os.path.join(folder(), ".kernelc-tally"), "ab", buffering=0) as tally:
        tally.write(bytes(blocks))
        if tally.tell() > limit * SLACK:
            tally.truncate(0)
            _trim(limit * (1 - SLACK))


def _trim(room: float) -> None:
    """Keeps the entries that were used last, and whatever is no entry."""
    entries = []
    for entry in os.scandir(folder()):
        if re.fullmatch(r"[0-9a-f]{16}(\.[0-9a-f]{16})?", entry.name) and entry.is_file():
            with suppress(FileNotFoundError):
                entries.append((entry.stat().st_mtime_ns, entry.stat().st_size, entry.path))
    for _, size, path in sorted(entries, reverse=True):
        room -= _blocks(size)
        if room < 0:
            with suppress(FileNotFoundError):
                os.remove(path)


def _blocks(size: int) -> int:
    return -(-size // BLOCK)


def _entry(key: bytes, value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4) + len(key).to_bytes(8) + key + value


def _path(key: bytes) -> str:
    return os.path.join(folder(), f"{zlib.crc32(key):08x}{zlib.adler32(key):08x}")
