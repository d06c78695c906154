"""Measure kernels on large files and on ragged data against NumPy, as ratios from one run.

    python3 benchmarks/data.py target/release/kernelc [--gib 4] [--folder DIR]

It needs Linux, NumPy, cc, and room in the folder for twice the array.
"""

import argparse
import ctypes
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

KERNELS = """\
kernel scale(x: ... * float32) -> ... * float32:
    return 2 * x + 1

kernel total(x: ... * N * float32) -> ... * float32:
    return sum(x)
"""

# Every call is on one thread and allocates its result, as NumPy's does.
DRIVER = """\
#include <string.h>
#include "k.h"
int call(const char *kernel, const float *values, size_t count, const int32_t *offsets, size_t rows, float *copy) {
    kernelrt_axis axes[] = {kernelrt_fixed(rows), kernelrt_offsets32(offsets, rows)};
    kernelrt_array x = kernelrt_f32(values, count), y;
    kernelrt_array args[] = {offsets ? kernelrt_ragged(x, axes, 2) : x, kernelrt_new(&y)};
    kernelrt_options options = kernelrt_default_options();
    options.threads = 1;
    kernelrt_status status = kernelrt_call(&k__table, kernel, args, 2, &options);
    if (status == KERNELRT_OK && copy) memcpy(copy, y.data, y.length * sizeof *copy);
    kernelrt_free(&y);
    return status;
}
"""

NUMPY = "import numpy as np; x = np.load('x.npy'); x *= 2; x += 1; np.save('y.npy', x)"
ROWS = 1_000_000


def measure(command: list[str], folder: Path) -> tuple[float, float]:
    """Seconds, and the most anonymous memory seen in MiB. That counts the heap and stacks, but no mapped file."""
    (folder / "y.npy").unlink(missing_ok=True)
    start, kib = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=folder) as process:
        while process.poll() is None:
            lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
            kib = max([kib, *(int(line.split()[1]) for line in lines if line.startswith("RssAnon"))])
            time.sleep(0.005)
    seconds = time.perf_counter() - start
    assert process.returncode == 0, command
    x, y = (np.load(folder / name, mmap_mode="r") for name in ("x.npy", "y.npy"))
    assert x.shape == y.shape and np.array_equal(y[::4099], 2 * x[::4099] + 1)
    return seconds, kib / 1024


def large_file(kernelc: str, folder: Path, gib: float) -> None:
    x = np.lib.format.open_memmap(folder / "x.npy", "w+", np.float32, (int(gib * 2**28),))
    block = np.random.default_rng(1).random(2**24, np.float32)
    for start in range(0, len(x), len(block)):
        x[start : start + len(block)] = block[: len(x) - start]
    x.flush()
    commands = [[kernelc, "run", "k.k", "scale", "x.npy", "-o", "y.npy"], [sys.executable, "-c", NUMPY]]
    rounds = [[measure(command, folder) for command in commands] for _ in range(3)]
    (ours, our_heap), (theirs, their_heap) = [
        (min(seconds for seconds, _ in runs), max(heap for _, heap in runs)) for runs in zip(*rounds, strict=True)
    ]
    print(f"{gib:g} GiB .npy: {ours:.2f} s in {our_heap:.0f} MiB; NumPy {theirs:.2f} s in {their_heap:.0f} MiB", end="")
    print(f"; {theirs / ours:.2f}x (target: above 1x, under 256 MiB)")


def compare(name: str, ours: Callable[[], object], peer: str, theirs: Callable[[], object], target: float) -> None:
    best = [float("inf")] * 2
    for _ in range(30):
        for index, function in enumerate((ours, theirs)):
            start = time.perf_counter()
            function()
            best[index] = min(best[index], 1000 * (time.perf_counter() - start))
    print(f"{name}: {best[0]:.2f} ms; {peer} {best[1]:.2f} ms; {best[1] / best[0]:.2f}x (target: {target:g}x)")


def ragged(kernelc: str, folder: Path) -> None:
    (folder / "driver.c").write_text(DRIVER)
    subprocess.run([kernelc, "build", "k.k"], cwd=folder, check=True)
    link = "cc -O2 -shared -fPIC driver.c -Ibuild build/libk.a build/libkernelrt.a -lm -o driver.so"
    subprocess.run(link.split(), cwd=folder, check=True)
    driver = ctypes.CDLL(str(folder / "driver.so"))
    pointer, size = ctypes.c_void_p, ctypes.c_size_t
    driver.call.argtypes = [ctypes.c_char_p, pointer, size, pointer, size, pointer]

    random = np.random.default_rng(2)
    starts = np.concatenate([[0], np.cumsum(random.integers(1, 20, ROWS))])
    offsets, values = starts.astype(np.int32), random.random(starts[-1], np.float32)

    def call(kernel: bytes, rows: int | None, copy: int | None = None) -> None:
        assert driver.call(kernel, values.ctypes.data, len(values), rows, ROWS, copy) == 0

    rows = offsets.ctypes.data
    for kernel, expected in ((b"scale", 2 * values + 1), (b"total", np.add.reduceat(values, starts[:-1]))):
        found = np.empty_like(expected)
        call(kernel, rows, found.ctypes.data)
        np.testing.assert_allclose(found, expected, rtol=1e-6)
    compare("ragged elementwise", lambda: call(b"scale", rows), "dense", lambda: call(b"scale", None), 0.9)
    compare("row sums", lambda: call(b"total", rows), "reduceat", lambda: np.add.reduceat(values, starts[:-1]), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("kernelc", type=Path)
    parser.add_argument("--gib", type=float, default=4, help="the size of the large array, or 0 to leave it out")
    parser.add_argument("--folder", type=Path, help="where to make the temporary files")
    arguments = parser.parse_args()
    kernelc = str(arguments.kernelc.resolve())
    with tempfile.TemporaryDirectory(dir=arguments.folder) as name:
        folder = Path(name).resolve()
        (folder / "k.k").write_text(KERNELS)
        ragged(kernelc, folder)
        if arguments.gib:
            large_file(kernelc, folder, arguments.gib)


if __name__ == "__main__":
    main()
