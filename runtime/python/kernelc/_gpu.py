"""Arrays that stay on the GPU between calls."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from . import _dtypes, _lossless, _native


class GpuArray:
    """An array in the GPU's memory. A call that is given one runs there without waiting, and leaves its results there.

    Basic indices, `T`, `transpose` and `reshape` give views. `to_numpy` waits, and raises the error of any earlier call.
    """

    # NumPy's functions would download it unseen.
    __array_ufunc__ = None

    def __init__(self, handle: object, strides: tuple[int, ...] | None = None) -> None:
        name, self.shape = _native.gpu_layout(handle)
        self.dtype, self.ndim, self.size = _dtypes.named(name), len(self.shape), math.prod(self.shape)
        self._handle, self._strides = handle, _in_c_order(self.shape) if strides is None else strides

    def to_numpy(self) -> np.ndarray[Any, Any]:
        """A copy on the host."""
        return _native.from_gpu(self._handle, _dtypes.named)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        if copy is False:
            raise ValueError("an array on the GPU reaches the host only as a copy")
        return np.asarray(self.to_numpy(), dtype)

    def __getitem__(self, key: Any) -> "GpuArray":
        items = key if isinstance(key, tuple) else (key,)
        if not all(item is None or item is ... or isinstance(item, slice) or _is_integer(item) for item in items):
            raise TypeError("an array on the GPU takes only integers, slices, `...` and `None`; gather in a kernel")
        # NumPy judges the key, on an array that has no memory.
        shape = np.broadcast_to(False, self.shape)[(*items, ...) if ... not in items else items].shape
        skipped = self.ndim - sum(item is not None and item is not ... for item in items)
        axes, start, strides = zip(self.shape, self._strides, strict=True), 0, []
        for item in items:
            if item is None:
                strides.append(0)
            elif item is ...:
                strides += [next(axes)[1] for _ in range(skipped)]
            else:
                size, stride = next(axes)
                picked = range(size)[item]
                start += stride * (picked.start if isinstance(picked, range) else picked)
                strides += [stride * (picked.step if len(picked) > 1 else 1)] if isinstance(picked, range) else []
        return self._view(start, shape, (*strides, *(stride for _, stride in axes)))

    def transpose(self, *axes: Any) -> "GpuArray":
        """As NumPy's."""
        order = np.broadcast_to(False, range(self.ndim)).transpose(*axes).shape
        return self._view(0, tuple(self.shape[n] for n in order), tuple(self._strides[n] for n in order))

    @property
    def T(self) -> "GpuArray":
        return self.transpose()

    def reshape(self, *shape: Any) -> "GpuArray":
        """As NumPy's, for an array in C order."""
        steps = zip(self.shape, self._strides, _in_c_order(self.shape), strict=True)
        if self.size and any(size > 1 and stride != dense for size, stride, dense in steps):
            raise ValueError("only an array in C order can be reshaped on the GPU; copy it with a kernel first")
        sizes = np.broadcast_to(False, self.size).reshape(*shape).shape
        return self._view(0, sizes, _in_c_order(sizes))

    def _view(self, start: int, shape: tuple[int, ...], strides: tuple[int, ...]) -> "GpuArray":
        return GpuArray(_native.gpu_view(self._handle, start, shape, strides), strides)

    def __len__(self) -> int:
        return len(np.broadcast_to(False, self.shape))

    def __bool__(self) -> bool:
        return bool(self.to_numpy())

    def __int__(self) -> int:
        return int(self.to_numpy())

    def __float__(self) -> float:
        return float(self.to_numpy())

    def __reduce__(self) -> tuple[Any, ...]:
        return to_gpu, (self.to_numpy(),)

    def __repr__(self) -> str:
        return f"<GpuArray {self.dtype.name}{list(self.shape)}>"


def to_gpu(array: Any, /) -> GpuArray:
    """A copy on the GPU, unless it is there already."""
    if isinstance(array, GpuArray):
        return array
    if hasattr(array, "mask") and isinstance(array, np.ndarray):
        raise TypeError("to_gpu would ignore the mask of a masked array")
    _lossless.check("to_gpu", array)
    array = np.asarray(array)
    return GpuArray(_native.to_gpu(array.astype(array.dtype.newbyteorder("="), copy=False)))


def wait_for_gpu() -> None:
    """Return once all calls on the GPU have run, or raise the error of one."""
    _native.gpu_wait()


def has_any(values: Iterable[Any]) -> bool:
    """Whether there is such an array among some values, or in their tuples."""
    return any(isinstance(value, GpuArray) or isinstance(value, tuple) and has_any(value) for value in values)


def operand(value: Any) -> Any:
    """As `_native.call` takes it."""
    return value._handle if isinstance(value, GpuArray) else value


def _is_integer(item: object) -> bool:
    return isinstance(item, int | np.integer) and not isinstance(item, bool)


def _in_c_order(shape: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
