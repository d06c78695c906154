"""A kernel's arrays, and the types that the other modules share."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

FOOTPRINT = {"cache": 256 << 10, "memory": 256 << 20}  # bytes, inputs plus output
PATIENCE = 120  # seconds before a build or a check counts as hung

Call = Callable[[int], object]  # runs a contestant so many times
Entry = Callable[["Problem"], Call]  # a built contestant, waiting for its arrays
Entries = dict[str, list[Entry] | str]  # each contestant's builds, or why there is none


class Kernel(Protocol):
    """An entry of a suite's KERNELS. README.md describes the members."""

    gufunc: str
    tolerance: float
    arrays: Callable[[np.random.Generator, int], list[np.ndarray]]
    reference: Callable[..., np.ndarray]
    numpy: Callable[..., None]
    numba: Callable[..., None]
    halide: Callable[..., Any] | None


class Failure(Exception):
    """Why a contestant has no time."""


class Problem:
    """A kernel's inputs and output, which every contestant uses at the same addresses."""

    def __init__(self, kernel: Kernel, size: str) -> None:
        self.kernel = kernel
        originals = kernel.arrays(np.random.default_rng(0), FOOTPRINT[size])
        # Huge pages and staggered offsets keep cache conflicts out of the timings.
        huge = 2 << 20
        spans = [-(-array.nbytes // 4096) * 4096 + 4096 + 576 for array in originals]
        memory = np.full(sum(spans) + 2 * huge, 0xA5, np.uint8)
        self.arena = memory[-memory.ctypes.data % huge :][: 4096 + sum(spans)]
        self.arrays: list[np.ndarray] = []
        for index, array in enumerate(originals):
            start = 4096 + sum(spans[:index])
            region = self.arena[start : start + array.nbytes]
            placed = region.view(array.dtype).reshape(array.shape)
            placed = placed[::-1] if array.ndim and array.strides[0] < 0 else placed
            placed[...] = array
            self.arrays.append(placed)
        *inputs, self.output = self.arrays
        self.pointers = [array.ctypes.data for array in self.arrays]
        wide = (x.astype(np.float64) if x.dtype.kind == "f" else x for x in inputs)
        self.expected = kernel.reference(*wide)

    def layout(self, gufunc: str | None) -> tuple[list[int], list[int]]:
        """The `dimensions` and `steps` of NumPy's strided loop ABI."""
        cores = core_names(gufunc) if gufunc else [[] for _ in self.arrays]
        count, sizes = 1, dict[str, int]()
        outer_steps, core_steps = list[int](), list[int]()
        for array, names in zip(self.arrays, cores, strict=True):
            outer = array.ndim - len(names)
            if outer not in (0, 1):
                raise Failure(f"gufunc {gufunc} does not fit the shape {array.shape}")
            count = len(array) if outer else count
            outer_steps.append(array.strides[0] if outer else 0)
            core_steps += array.strides[outer:]
            sizes.update(zip(names, array.shape[outer:], strict=True))
        return [count, *sizes.values()], outer_steps + core_steps

    def error(self) -> float:
        """Floats: the largest error, in epsilons. Integers: the percentage that differ."""
        if self.output.dtype.kind != "f":
            return 100 * float(np.mean(self.output != self.expected))
        scale = np.maximum(np.abs(self.expected), getattr(self.kernel, "scale", 1.0))
        worst = float(np.max(np.abs(self.output - self.expected) / scale))
        return worst / float(np.finfo(self.output.dtype).eps)


def core_names(gufunc: str) -> list[list[str]]:
    return [re.findall(r"\w+", core) for core in re.findall(r"\((.*?)\)", gufunc)]


def describe(error: Exception) -> str:
    return str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"
