"""The bound on the cache."""

import os

import pytest
from kernelc import _cache


@pytest.fixture(autouse=True)
def _small_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELC_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("KERNELC_CACHE_MIB", "1")


def test_the_entries_that_were_used_last_stay(tmp_path):
    theirs = tmp_path / "notes.txt"
    theirs.write_bytes(bytes(2 << 20))
    abandoned = tmp_path / f"{0:016x}.{0:016x}"
    abandoned.write_bytes(b"half an entry")
    _cache.write(b"favourite", b"code")
    for turn in range(100):
        # A clock may be too coarse to order the turns.
        for path in tmp_path.iterdir():
            os.utime(path, (0, path.stat().st_mtime - 10))
        assert _cache.read(b"favourite") == b"code"
        _cache.write(b"%d" % turn, bytes(30_000))
        assert sum(path.stat().st_size for path in tmp_path.iterdir() if path != theirs) <= 1 << 20
    kept = [turn for turn in range(100) if _cache.read(b"%d" % turn)]
    assert kept == list(range(kept[0], 100)) and len(kept) > 25
    assert theirs.exists() and not abandoned.exists()


def test_an_entry_that_cannot_fit_pushes_nothing_out():
    _cache.write(b"small", b"code")
    _cache.write(b"large", bytes(1 << 20))
    assert [_cache.read(b"small"), _cache.read(b"large")] == [b"code", None]


def test_a_limit_of_zero_writes_nothing(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELC_CACHE_MIB", "0")
    _cache.write(b"key", b"code")
    assert not list(tmp_path.iterdir())


def test_a_limit_that_is_no_number(monkeypatch):
    monkeypatch.setenv("KERNELC_CACHE_MIB", "1G")
    with pytest.raises(ValueError, match="KERNELC_CACHE_MIB is '1G'"):
        _cache.write(b"key", b"code")
