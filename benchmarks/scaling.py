"""Measure two threads against one, and time and memory at ten times the size. It needs Linux, NumPy and cc."""

import argparse
import ctypes
import math
import multiprocessing
import os
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

# The idle threads of NumPy's BLAS spin, which would take a core from the kernels.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
import page

KERNELS = """\
kernel wave(x: ... * float32) -> ... * float32:
    return exp(sin(x)) * log1p(x) + tanh(x)

kernel total(x: N * float32) -> float32:
    return sum(x)

kernel blur(image: H * W * float32) -> (H - 2) * (W - 2) * float32:
    across = image[:, :-2] + image[:, 1:-1] + image[:, 2:]
    return (across[:-2] + across[1:-1] + across[2:]) * (1 / 9)

kernel matmul(a: M * K * float32, b: K * N * float32) -> M * N * float32:
    return a @ b

kernel softmax(x: ... * N * float32) -> ... * N * float32:
    e = exp(x - max(x))
    return e / sum(e)
"""

DRIVER = """\
#include "k.h"
const char *call(const char *kernel, size_t count, float **data, const size_t *ranks, size_t **shapes, size_t threads) {
    kernelrt_array args[3];
    for (size_t i = 0; i < count; i++) args[i] = kernelrt_dense(KERNELRT_FLOAT32, data[i], ranks[i], shapes[i]);
    kernelrt_options options = kernelrt_default_options();
    options.threads = threads;
    return kernelrt_call(&k__table, kernel, args, count, &options) ? kernelrt_error() : NULL;
}
"""

REFERENCES: dict[str, Callable[..., np.ndarray]] = {
    "wave": lambda x: np.exp(np.sin(x)) * np.log1p(x) + np.tanh(x),
    "total": lambda x: x.sum(dtype=np.float64),
    "blur": lambda x: np.mean([x[i : i + len(x) - 2, j : j + x.shape[1] - 2] for i, j in np.ndindex(3, 3)], axis=0),
    "matmul": lambda a, b: a @ b,
    "softmax": lambda x: np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True),
}
ROUNDS = 15
MIB = 2**20


@dataclass
class Work:
    title: str
    kernel: str
    shapes: list[tuple[int, ...]]  # the inputs', then the result's


THREADED = [
    Work("`exp(sin(x)) * log1p(x) + tanh(x)` on 10⁷ values", "wave", [(10**7,)] * 2),
    Work("One sum of 10⁸ values", "total", [(10**8,), ()]),
    Work("One 3 × 3 blur of a 4096 × 4096 image", "blur", [(4096, 4096), (4094, 4094)]),
    Work("One product of 1024 × 1024 matrices", "matmul", [(1024, 1024)] * 3),
]


def growing(scale: int) -> list[Work]:
    """Even at scale 1 these are too large for a cache."""
    return [
        Work("One sum", "total", [(scale * 2**25,), ()]),
        Work("One blur", "blur", [(scale * 4096, 4096), (scale * 4096 - 2, 4094)]),
        Work("Softmax of rows of 1,024", "softmax", [(scale * 2**14, 1024)] * 2),
        Work("Softmax of one row", "softmax", [(scale * 2**24,)] * 2),
    ]


class Call:
    """A kernel and its arrays, called through the runtime."""

    def __init__(self, library: Path, work: Work) -> None:
        random = np.random.default_rng(0)
        self.kernel = work.kernel
        self.arrays = [random.random(shape, np.float32) for shape in work.shapes]
        self.function = ctypes.CDLL(str(library)).call
        self.function.restype = ctypes.c_char_p
        count, size, pointers = len(self.arrays), ctypes.c_size_t, ctypes.c_void_p * len(self.arrays)
        self.shapes = [(size * array.ndim)(*array.shape) for array in self.arrays]
        data, ranks = pointers(*(array.ctypes.data for array in self.arrays)), (size * count)(*map(len, self.shapes))
        self.arguments = (work.kernel.encode(), size(count), data, ranks, pointers(*map(ctypes.addressof, self.shapes)))

    def seconds(self, threads: int) -> float:
        start = time.perf_counter()
        if error := self.function(*self.arguments, ctypes.c_size_t(threads)):
            raise RuntimeError(error.decode())
        return time.perf_counter() - start

    def check(self) -> None:
        """Against NumPy, and that two threads give the bits of one."""
        *inputs, result = self.arrays
        self.seconds(1)
        alone = result.copy()
        np.testing.assert_allclose(alone, REFERENCES[self.kernel](*inputs), rtol=1e-5)
        result[...] = np.nan
        self.seconds(2)
        np.testing.assert_array_equal(result, alone)


def two_threads(library: Path, work: Work) -> list[str]:
    call = Call(library, work)
    call.check()
    one, two = np.min([[call.seconds(1), call.seconds(2)] for _ in range(ROUNDS)], axis=0)
    return [work.title, f"{1000 * one:.1f} ms", f"{1000 * two:.1f} ms", f"{one / two:.2f}×"]


def ten_times(library: Path, small: Work, large: Work) -> list[str]:
    calls = [Call(library, small), Call(library, large)]
    calls[0].check()
    short, long = np.min([[call.seconds(1) for call in calls] for _ in range(ROUNDS // 3)], axis=0)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as fresh_process:
        little, much = (fresh_process.submit(peak_bytes, library, work).result() for work in (small, large))
    return [
        small.title,
        f"{sum(4 * math.prod(shape) for shape in large.shapes) / MIB:,.0f} MiB",
        f"{1000 * short:.1f} → {1000 * long:.1f} ms ({long / short:.1f}×)",
        f"{little / MIB:,.0f} → {much / MIB:,.0f} MiB ({much / little:.1f}×)",
    ]


def peak_bytes(library: Path, work: Work) -> int:
    """The most that the arrays and one call add to this process."""

    def status(field: str) -> int:
        return 1024 * int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0])

    np.random.default_rng()  # loads its module
    before = status("VmRSS")
    Call(library, work).seconds(1)
    return status("VmHWM") - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernelc", type=Path)
    parser.add_argument("--write", action="store_true", help="also put the tables in docs/performance.md")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "k.k").write_text(KERNELS)
        (folder / "driver.c").write_text(DRIVER)
        subprocess.run([arguments.kernelc.resolve(), "build", "k.k"], cwd=folder, check=True)
        link = "cc -O2 -shared -fPIC driver.c -Ibuild build/libk.a build/libkernelrt.a -lm -o driver.so"
        subprocess.run(link.split(), cwd=folder, check=True)
        library = folder / "driver.so"
        threads = [two_threads(library, work) for work in THREADED]
        growth = [ten_times(library, *pair) for pair in zip(growing(1), growing(10), strict=True)]
    sections = {
        "threads": page.table(["Work", "One thread", "Two threads", "Speed-up"], threads),
        "growth": page.table(["Work", "The larger arrays", "Time", "Peak memory"], growth),
    }
    print(*sections.values(), sep="\n\n")
    if arguments.write:
        page.fill(sections)


if __name__ == "__main__":
    main()
