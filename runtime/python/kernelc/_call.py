"""Calls that go to the runtime without NumPy's ufunc machinery."""

import operator
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal

import numpy as np

from . import _arrow, _dtypes, _frameworks, _gpu, _lossless, _native, _ufunc
from ._kernel import Kernel


def call(
    kernel: Callable[..., Any],
    /,
    *args: Any,
    out: Any = None,
    sizes: Mapping[str, int] | None = None,
    threads: int | None = None,
    device: Literal["cpu", "gpu"] = "cpu",
) -> Any:
    """Run a kernel on NumPy arrays, Arrow columns, DLPack tensors, numbers or lists, without copying them.

    Results are pyarrow arrays if an argument is Arrow's, else tensors of the first DLPack argument's library, else
    NumPy's. Several come as a tuple, and none as None.

    out: memory for the result, or a tuple with memory or None for each.
    sizes: the sizes of dimensions that appear only in results.
    threads: the most threads to use.
    device: where to run. A call with a `GpuArray` runs on the GPU, and its results are such arrays.
    """
    found = kernel_of(kernel)
    if device not in ("cpu", "gpu"):
        raise ValueError(f"device must be 'cpu' or 'gpu', not {device!r}")
    if threads is not None and (threads := operator.index(threads)) < 1:
        raise ValueError(f"threads must be at least 1, not {threads}")
    options = {"out": out, "sizes": sizes, "threads": threads, "device": device}
    if len(args) > len(found.parameters) or found.defaults.keys() < set(found.parameters[len(args) :]):
        raise TypeError(f"{found.name}({', '.join(found.parameters)}) got {len(args)} arguments")
    return found.route(found.bind(args, {}), options, partial(_run, **options))


def _run(found: Kernel, args: Sequence[Any], out: Any, sizes: Any, threads: Any, device: Any) -> Any:
    outs = out if isinstance(out, tuple) else (None,) * found.results if out is None else (out,)
    if len(outs) != found.results:
        raise ValueError(f"`out` has {len(outs)} items, and {found.name} has {found.results} results")
    named = tuple((name, operator.index(size)) for name, size in sizes.items()) if sizes else ()
    if any(size < 0 for _, size in named):
        raise ValueError(f"sizes cannot be negative: {sizes}")

    inputs = [_operand(found, value) for value in args]
    operands = (*inputs, *[None if value is None else _operand(found, value) for value in outs])
    foreign = [value for value in args if type(value) not in _OWN]
    as_arrow = any(map(_arrow.is_column, foreign))
    stays = _gpu.has_any((*foreign, *outs))
    code, gpu = found.code(inputs), stays or device == "gpu"
    image = (code.complete() if gpu else code).image
    made = iter(_native.call(image, found.name, operands, named, threads or 0, gpu, as_arrow, _dtypes.named))
    wrap = _gpu.GpuArray if stays else partial(_result, foreign=foreign)
    results = [wrap(next(made)) if value is None else value for value in outs]
    return results[0] if len(results) == 1 else tuple(results) or None


def kernel_of(function: object) -> Kernel:
    kernel = getattr(function, "_kernel", None)
    if not isinstance(kernel, Kernel):
        raise TypeError(f"expected a kernel from kernelc.load or @kernelc.kernel, not {function!r}")
    return kernel


def callable_of(kernel: Kernel) -> Any:
    return Function(kernel) if kernel.gufunc is None else _ufunc.make(kernel)


@_native.with_shortcut
class Function:
    """A kernel whose signature NumPy cannot express. It takes its parameters, and the options of `kernelc.call`."""

    _direct: tuple[object, ...] = ()

    def __init__(self, kernel: Kernel) -> None:
        self._kernel, self.__name__, self.__doc__ = kernel, kernel.name, kernel.doc

    def _call(self, /, *args: Any, **options: Any) -> Any:
        given, is_positional = args, not options
        args = self._kernel.bind(args, options)
        if not options and not self._kernel.has_inout and (adapter := _frameworks.adapter(args)):
            return adapter.apply(self, args)
        if is_positional:
            result = call(self, *args)
            self._direct += self._kernel.shortcut(given)
            return result
        if (axis := options.pop("axis", None)) is None:
            return call(self, *args, **options)
        axes, count = self._kernel.axes(axis), len(args)
        outs = out if isinstance(out := options.pop("out", None), tuple) else (out,) * self._kernel.results
        moved = [
            np.moveaxis(x, at[0], -1) if at and np.ndim(x) > 1 else x
            for x, at in zip((*args, *outs), axes, strict=True)
        ]
        made = call(self, *moved[:count], out=tuple(moved[count:]), **options)
        placed = zip(made if isinstance(made, tuple) else (made,), outs, axes[count:], strict=False)
        results = [out if out is not None else np.moveaxis(x, -1, at[0]) if at else x for x, out, at in placed]
        return results[0] if len(results) == 1 else tuple(results) or None

    __call__ = _call

    def __reduce__(self) -> tuple[Any, ...]:
        return callable_of, (self._kernel,)

    def __repr__(self) -> str:
        return f"<kernel {self.__name__!r}>"


_NUMBERS = {bool, int, float, complex}
_OWN = {np.ndarray, list, tuple, *_NUMBERS}


def _operand(kernel: Kernel, value: Any) -> Any:
    """An argument as `_native.call` takes it."""
    if type(value) in _NUMBERS or type(value) is np.ndarray and value.dtype.isnative:
        return value
    if isinstance(value, _gpu.GpuArray):
        return _gpu.operand(value)
    value = _lossless.with_masks(kernel.name, value)
    if isinstance(value, list | tuple):
        return (np.asarray(value),)
    if _arrow.is_column(value):
        return _native.from_arrow(*_arrow.capsules(value))
    _lossless.check(kernel.name, value)
    value = _lossless.matrix(value)
    if isinstance(value, np.ndarray) and hasattr(value, "mask"):
        raise TypeError("kernelc.call would ignore the mask of a masked array; pass pyarrow.array(x)")
    if _is_tensor(value):
        return np.from_dlpack(value)
    # Polars says RuntimeError where NumPy says ValueError: that it would have to copy.
    with suppress(ValueError, RuntimeError):
        if (array := np.asarray(value, copy=False)).dtype.isnative and not isinstance(value, np.generic):
            return array
    array = np.asarray(value)
    copy = array.astype(array.dtype.newbyteorder("="), copy=False).view()
    # A write to it would be lost.
    copy.flags.writeable = False
    return copy


def _is_tensor(value: object) -> bool:
    return hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray)


def _result(made: Any, foreign: Sequence[Any]) -> Any:
    if isinstance(made, tuple):
        return _arrow.to_pyarrow(made)
    for tensor in filter(_is_tensor, foreign):
        if hasattr(tensor, "__array_namespace__"):
            library = tensor.__array_namespace__()
        else:
            library = sys.modules.get(type(tensor).__module__.partition(".")[0])
        if hasattr(library, "from_dlpack") and not _arrow.is_column(tensor):
            return library.from_dlpack(made)
    return made if made.ndim else made[()]
