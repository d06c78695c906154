"""What a call does about the state of its process: signals, and the floating-point mode."""

import ctypes
import ctypes.util
import platform
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import kernelc
import numpy as np
import pytest
from conftest import command, need, python
from numpy.testing import assert_array_equal

SOURCE = """
kernel collatz(n: ... * int64) -> ... * int64:
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps

kernel count(n: ... * int64) -> ... * float64:
    x = 0.0
    for i in range(n):
        x = x * 0.5 + i
    return x

kernel wait(flag: inout N * int64, n: int64) -> int64:
    seen = zeros(n, int64)
    i = 0
    while flag[i % N] == 0:
        flag[(i + 1) % (N - 1) + 1] = seen[i % n]
        seen[(i * 512) % n] = 0
        i += 1
    return 7

kernel plus(a: ... * float64, b: ... * float64) -> ... * float64:
    return a + b

kernel third(x: ... * float64) -> ... * float64:
    return x / 3
"""

PRELUDE = """
import os, signal, threading, numpy as np, kernelc
signal.signal(signal.SIGINT, signal.default_int_handler)
k = kernelc.load({folder!r})

def press_ctrl_c():
    threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT]).start()

def stops(call, exception=KeyboardInterrupt):
    press_ctrl_c()
    try:
        call()
    except exception:
        return True

def all_but(position):
    n = np.ones(1 << 17, np.int64)
    n[position] = 0
    return n
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("long")
    (folder / "long.k").write_text(SOURCE)
    done = command("build", folder / "long.k", "-o", folder / "build", "--gpu", "none")
    assert done.returncode == 0, done.stderr
    return folder / "build"


def run(folder: Path, code: str) -> None:
    """A call that does not stop fails at the time limit of `python`."""
    python(PRELUDE.format(folder=str(folder)) + textwrap.dedent(code))


@pytest.mark.parametrize(
    "call",
    [
        "k.collatz(0)",
        "k.collatz(np.zeros(1000, np.int32))",
        "k.collatz(all_but(0))",
        "k.collatz(all_but(-1))",
        "kernelc.call(k.collatz, all_but(70000))",
        "k.count(2**62)",
        "k.count(np.full(1 << 17, 2**62))",
        "k.count(np.full((1 << 20, 3), 10**5)[:, :2], order='C')",
        "k.plus.reduce(np.broadcast_to(1.0, 2**58))",
    ],
)
def test_ctrl_c_stops_a_call_and_later_ones_work(folder: Path, call: str) -> None:
    code = f"""
        assert stops(lambda: {call})
        assert (k.collatz(np.full(1 << 17, 6)) == 8).all()
    """
    run(folder, code)


def test_a_long_call_visits_each_position_once(folder: Path) -> None:
    x = np.broadcast_to(np.arange(2.0, 4.0)[:, None], (2, 1 << 26))
    assert kernelc.load(folder).plus.reduce(x, axis=1).tolist() == [2 << 26, 3 << 26]


def test_a_handler_decides(folder: Path) -> None:
    code = """
        flag = np.zeros(4, np.int64)
        signal.signal(signal.SIGINT, lambda *_: flag.fill(k.collatz(6)))
        press_ctrl_c()
        assert k.wait(flag, 5) == 7 and flag[0] == 8

        signal.signal(signal.SIGINT, lambda *_: 1 / 0)
        assert stops(lambda: k.collatz(0), ZeroDivisionError)

        signal.signal(signal.SIGINT, signal.SIG_IGN)
        flag.fill(0)
        press_ctrl_c()
        threading.Timer(0.6, flag.fill, [1]).start()
        assert k.wait(flag, 5) == 7
    """
    run(folder, code)


def test_a_small_call_on_another_thread_does_not_keep_the_gil(folder: Path) -> None:
    code = """
        k.collatz(1)
        other = threading.Thread(target=k.collatz, args=[0], daemon=True)
        assert stops(lambda: (other.start(), other.join()))
    """
    run(folder, code)


def test_the_child_of_a_fork_on_another_thread(folder: Path) -> None:
    code = """
        from concurrent.futures import ThreadPoolExecutor
        def fork():
            if os.fork() == 0:
                signal.alarm(50)
                os._exit(0 if stops(lambda: k.collatz(0)) else 1)
            return os.wait()[1]
        assert ThreadPoolExecutor().submit(fork).result() == 0
    """
    run(folder, code)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the size of the process in /proc")
def test_scratch_memory_is_freed(folder: Path) -> None:
    code = """
        def size_after_a_stop():
            assert stops(lambda: k.wait(np.zeros(4, np.int64), 1 << 24))
            return int(open("/proc/self/statm").read().split()[1]) * os.sysconf("SC_PAGESIZE")
        sizes = [size_after_a_stop() for _ in range(4)]
        assert sizes[-1] - sizes[0] < 8 << 24, sizes
    """
    run(folder, code)


@contextmanager
def rounding_upwards() -> Iterator[None]:
    libm, upwards = ctypes.CDLL(ctypes.util.find_library("m")), 0x800 if platform.machine() == "x86_64" else 0x400000
    assert libm.fesetround(upwards) == 0
    try:
        yield
        kept = ctypes.c_double(1.0).value / 3
    finally:
        libm.fesetround(0)
    assert kept > 1 / 3


@pytest.mark.parametrize("size", [3, 1 << 20])
@pytest.mark.parametrize("x", [1.0, 2**60 + 1])
@pytest.mark.parametrize("call", [lambda f, x: f(x), kernelc.call])
def test_the_callers_rounding_changes_nothing(folder: Path, size: int, x: float, call: Callable[..., Any]) -> None:
    third, xs = kernelc.load(folder).third, np.full(size, x)
    with rounding_upwards():
        found = call(third, xs)
    assert_array_equal(found, xs / 3)


def test_nor_in_a_reduction(folder: Path) -> None:
    plus, x = kernelc.load(folder).plus, np.array([1, 1e-30])
    with rounding_upwards():
        found = plus.reduce(x)
    assert found == 1


def test_nor_through_gumath(folder: Path) -> None:
    need("gumath")
    third, x = kernelc.register_gumath(kernelc.load(folder).third, "kernelc_third"), need("xnd").xnd([1.0, 1.0])
    with rounding_upwards():
        found = third(x)
    assert found.value == [1 / 3] * 2
