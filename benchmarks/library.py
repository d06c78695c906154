"""Time the library's sorts, scans, transforms and solvers against NumPy's own, on one thread.

Each case is one expression, which is both run by NumPy and compiled. It needs NumPy and the `kernelc` package.
"""

import argparse
import math
import os
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

os.environ.update(OPENBLAS_NUM_THREADS="1", KERNELRT_THREADS="1")

import kernelc
import numpy as np

Shape = tuple[int, ...]

ROWS: list[Shape] = [(20000, 8), (4000, 30), (2000, 100), (200, 1000), (20, 10000), (1, 1000000)]
MATRICES: list[Shape] = [(20, 20), (100, 100), (300, 300), (1000, 1000)]
SIGNALS: list[Shape] = [(256,), (1000,), (1009,), (4096,), (44100,), (1 << 16,), (1 << 20,)]
FRAMES: list[Shape] = [(4000, 16), (400, 400), (200, 1024)]

# Each expression has the dtype and the shapes of `x`. `y` is a vector as long as `x`, and `p` is positive definite.
CASES: list[tuple[str, str, list[Shape]]] = [
    ("np.sort(x)", "float32", ROWS),
    ("np.sort(x)", "float64", ROWS),
    ("np.sort(x)", "int32", ROWS),
    ("np.argsort(x, kind='stable')", "float32", ROWS),
    ("np.argsort(x)", "float64", ROWS),
    ("np.median(x, axis=1)", "float64", ROWS),
    ("np.quantile(x, 0.9, axis=1)", "float32", ROWS),
    ("np.searchsorted(np.sort(x), y)", "float64", [(1000,), (100000,)]),
    ("np.unique(x)", "int64", [(1000,), (100000,)]),
    ("np.histogram(x, 100)[0]", "float64", [(1000,), (1000000,)]),
    ("np.cumsum(x)", "float32", [(1000,), (1000000,)]),
    ("np.cumsum(x, axis=1)", "float32", ROWS),
    ("np.cumsum(x, axis=0)", "float64", MATRICES),
    ("np.fft.fft(x)", "complex128", SIGNALS),
    ("np.fft.rfft(x)", "float64", SIGNALS),
    ("np.fft.rfft(x, axis=1)", "float32", FRAMES),
    ("np.fft.fft2(x)", "complex128", [(64, 64), (480, 640)]),
    ("np.fft.irfft2(np.fft.rfft2(x))", "float64", [(64, 64), (512, 512)]),
    ("np.linalg.solve(x, y)", "float64", MATRICES),
    ("np.linalg.inv(x)", "float64", MATRICES),
    ("np.linalg.cholesky(p)", "float64", MATRICES),
    ("np.convolve(x, y[:5], 'same')", "float64", [(1000,), (100000,)]),
    ("np.convolve(x, y[:100])", "float32", [(1000,), (100000,)]),
    ("np.convolve(x, y)", "float64", [(100,), (3000,)]),
]
ROUNDS, SPELL = 4, 0.02


def random(rng: np.random.Generator, shape: Shape, dtype: str) -> np.ndarray:
    values = rng.standard_normal(shape)
    kinds = {"c": values + 1j * rng.standard_normal(shape), "i": values * values.size}
    return np.asarray(kinds.get(np.dtype(dtype).kind, values), dtype)


def arguments(expression: str, dtype: str, shape: Shape) -> dict[str, np.ndarray]:
    rng, names = np.random.default_rng(0), compile(expression, "case", "eval").co_names
    x = random(rng, shape, dtype)
    arrays = {"x": x, "y": random(rng, shape[:1], dtype), "p": x @ x.T + np.eye(len(x)) if "p" in names else x}
    return {name: array for name, array in arrays.items() if name in names}


def compiled(expression: str, arrays: dict[str, np.ndarray], result: np.ndarray) -> Any:
    def type_of(name: str, array: np.ndarray) -> str:
        return " * ".join([*(f"{name.upper()}{axis}" for axis in range(array.ndim)), array.dtype.name])

    parameters = ", ".join(f"{name}: {type_of(name, array)}" for name, array in arrays.items())
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "case.k")
        path.write_text(f"import numpy as np\nkernel f({parameters}) -> {type_of('r', result)}: return {expression}\n")
        kernel = kernelc.load(path).f
        kernel(*arrays.values(), out=np.empty(result.shape, result.dtype))
    return kernel


def best_times(*calls: Callable[[], object]) -> list[float]:
    """In CPU time. The calls take turns, so that a busy moment falls on all."""
    best = [math.inf] * len(calls)
    for _ in range(ROUNDS):
        for n, call in enumerate(calls):
            until = time.process_time() + SPELL
            while (start := time.process_time()) < until:
                call()
                best[n] = min(best[n], time.process_time() - start)
    return best


def ratio(kernel: Any, numpys: Callable[..., np.ndarray], arrays: list[np.ndarray]) -> float:
    wanted = numpys(*arrays)

    def ours() -> Any:
        return kernel(*arrays, out=np.empty(wanted.shape, wanted.dtype))

    tolerance = np.sqrt(np.finfo(wanted.dtype).eps) * np.abs(wanted).max() if wanted.dtype.kind in "fc" else 0
    np.testing.assert_allclose(ours(), wanted, rtol=0, atol=tolerance)
    ours_takes, numpy_takes = best_times(ours, lambda: numpys(*arrays))
    return numpy_takes / ours_takes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="time only the cases that have one of these")
    words, ratios = parser.parse_args().words or [""], []
    print("NumPy's time over ours, for each shape, and the CPU time to compile")
    for expression, dtype, shapes in CASES:
        if not any(word in f"{expression} {dtype}" for word in words):
            continue
        inputs = [arguments(expression, dtype, shape) for shape in shapes]
        numpys = eval(f"lambda {', '.join(inputs[0])}: {expression}", {"np": np})
        example, before = numpys(**inputs[0]), sum(os.times()[:4])
        kernel = compiled(expression, inputs[0], example)
        seconds = sum(os.times()[:4]) - before
        found = [ratio(kernel, numpys, list(arrays.values())) for arrays in inputs]
        cells = "  ".join(f"{'x'.join(map(str, shape))}: {it:.2f}" for shape, it in zip(shapes, found, strict=True))
        print(f"{expression:32} {dtype:10} {seconds:5.1f} s  {cells}", flush=True)
        ratios += found
    if not ratios:
        parser.error("no case has any of those words")
    print(f"geometric mean {np.exp(np.log(ratios).mean()):.2f}, least {min(ratios):.2f}")


if __name__ == "__main__":
    main()
