"""Measure the Python package against NumPy and Numba. It needs kernelc's wheel and Numba installed."""

import os
import statistics
import subprocess
import sys
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import kernelc
import numpy as np
import page

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "kernels.k"
PROCESSES = 5

# Each program prints how long its last lines took, in a process that has imported NumPy.
TIMED = """
import time, numpy as np
x = np.ones(8)
{setup}
start = time.perf_counter()
{timed}
print(time.perf_counter() - start)
"""
FIRST_CALL = """
@decorate
def fma(a, b, c):
    return a * b + c
fma(x, x, x)
"""


@kernelc.kernel
def add(a: float, b: float) -> float:
    return a + b


@kernelc.kernel
def fma(a: float, b: float, c: float) -> float:
    return a * b + c


@kernelc.kernel
def add_to(a: np.ndarray, b: np.ndarray) -> None:
    a[...] += b


def fastest(*calls: Callable[[], object], number: int) -> list[float]:
    """The seconds of each call, which take turns."""
    rounds = [[timeit.timeit(call, number=number) / number for call in calls] for _ in range(15)]
    return [min(times) for times in zip(*rounds, strict=True)]


def in_new_processes(folder: Path, setup: str, timed: str, *, cached: bool = False) -> float:
    """The median seconds."""
    script = folder / "script.py"
    script.write_text(TIMED.format(setup=setup, timed=timed))

    def run() -> float:
        cache = str(folder / "cache") if cached else tempfile.mkdtemp(dir=folder)
        return float(subprocess.check_output([sys.executable, script], env={**os.environ, "KERNELC_CACHE_DIR": cache}))

    return statistics.median(run() for _ in range(PROCESSES))


def peak_bytes(call: Callable[[], object]) -> int:
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def small_calls() -> list[list[str]]:
    rows, x = [], np.ones(8)
    for title, other in [("two arrays of 8", x), ("an array of 8 and a number", 2.0)]:
        ours, theirs = fastest(partial(add, x, other), partial(np.add, x, other), number=20_000)
        rows.append([f"A call on {title}", f"{ours * 1e9:.0f} ns", f"{ours / theirs:.2f}× the time of `np.add`"])
    y = np.ones(8)
    ours, theirs = fastest(partial(add_to, y, x), partial(np.add, y, x, y), number=20_000)
    rows.append(
        ["A call that updates a whole array of 8", f"{ours * 1e9:.0f} ns", f"{ours / theirs:.2f}× the time of `np.add`"]
    )
    return rows


def starting(folder: Path) -> list[list[str]]:
    subprocess.run([sys.executable, "-m", "kernelc", "build", EXAMPLE, "-o", folder], check=True)
    loading = in_new_processes(folder, "", f"import kernelc; kernelc.load({str(folder)!r}).abs(x)")
    rows = [
        ["Import, `load` of a built folder and a first call", f"{loading * 1e3:.1f} ms", "on top of NumPy's import"]
    ]
    for title, earlier, cached in [
        ("`@kernel` and its first call", "", False),
        ("The same, from the cache", "", True),
        ("The same, uncached, after another kernel", FIRST_CALL.replace("+", "-"), False),
    ]:
        ours = in_new_processes(folder, f"from kernelc import kernel as decorate{earlier}", FIRST_CALL, cached=cached)
        compared = ""
        if not cached:
            numba = in_new_processes(folder, f"import numba; decorate = numba.vectorize(){earlier}", FIRST_CALL)
            compared = f"{numba / ours:.1f}× as quick as Numba's `@vectorize`"
        rows.append([title, f"{ours * 1e3:.1f} ms", compared])
    return rows


def large_calls(size: int) -> list[list[str]]:
    a, b, c = np.random.default_rng(0).random((3, size))
    out = np.empty(size)
    ours, theirs = fastest(lambda: fma(a, b, c), lambda: a * b + c, number=3)
    extra = peak_bytes(lambda: fma(a, b, c)) - out.nbytes
    allocating = f"{theirs / ours:.2f}× as fast as `a * b + c`; allocates the result and {extra / 1024:.0f} KiB"
    ours_out, theirs = fastest(lambda: fma(a, b, c, out=out), lambda: np.add(np.multiply(a, b, out), c, out), number=3)
    return [
        [f"`fma` on {size:,} float64", f"{ours * 1e3:.2f} ms", allocating],
        ["The same with `out=`", f"{ours_out * 1e3:.2f} ms", f"{theirs / ours_out:.2f}× as fast as two ufuncs"],
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = small_calls() + starting(Path(folder)) + large_calls(1_000_000) + large_calls(10_000_000)
    print(page.table(["What", "Time", "Compared"], rows))


if __name__ == "__main__":
    main()
