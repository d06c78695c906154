"""Kernels as real ufuncs. The native module calls a `Dispatcher` for whatever is not on a call's fast path."""

import copyreg
from typing import Any

import numpy as np

from . import _dtypes, _large, _native
from ._code import Loop
from ._dtypes import PYTHON_NUMBERS
from ._errors import briefly
from ._kernel import Kernel

Classes = tuple[Any, ...]

# A loop is told by the identity of its descriptors, so Python's numbers have their own.
_NUMBER_DESCRIPTORS = {number: np.dtype(number, copy=True) for number in PYTHON_NUMBERS}


def new_ufunc(kernel: Kernel) -> np.ufunc:
    assert kernel.gufunc is not None
    declared = [] if kernel.takes_python_numbers else [loop.dtypes for loop in kernel.loops()]
    types = bytes(_dtypes.named(name).num for dtypes in declared if "bfloat16" not in dtypes for name in dtypes)
    counts = len(kernel.parameters), kernel.results
    # NumPy, pandas and Dask take a ufunc named `add` or `power` for NumPy's own.
    name = f"kernel {kernel.name}"
    ufunc = _native.new_ufunc(name, kernel.gufunc, *counts, types, kernel.identity is not None, Dispatcher(kernel))
    vars(ufunc).update(_kernel=kernel, __doc__=kernel.doc)
    return ufunc


class Dispatcher:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel = kernel

    @briefly
    def promote(self, ufunc: np.ufunc, given: Classes, fixed: Classes) -> Classes:
        """Add the loop for some DType classes to the ufunc, and give the loop's own. NumPy remembers the answer."""
        kernel, count = self.kernel, ufunc.nin
        # A reduction leaves the first open.
        inputs = [self._example(dtype or given[1]) for dtype in given[:count]]
        if any(fixed):
            loop = kernel.select_fixed(inputs, [dtype and self._example(dtype).dtype.name for dtype in fixed])
            inputs = []
        else:
            loop = self._select(inputs)
            if given[0] is None and loop.dtypes[-1] != loop.dtypes[0]:
                # Each result is the next step's input, so NumPy will cast the first element to its dtype.
                first, result = _dtypes.named(loop.dtypes[0]), _dtypes.named(loop.dtypes[-1])
                if not np.can_cast(first, result):
                    raise TypeError(f"{kernel.name}: cannot reduce {first}, which its result, {result}, does not hold")
                loop = kernel.select([np.empty((), result)] * count)

        descriptors = [_dtypes.named(name) for name in loop.dtypes]
        classes = [type(descriptor) for descriptor in descriptors]
        for index, dtype in enumerate(given):
            if fixed[index]:
                # `longlong` and `long` are one dtype here, and two to NumPy.
                classes[index], descriptors[index] = fixed[index], np.dtype(fixed[index].type)
            elif kernel.takes_python_numbers and index < len(inputs) and dtype and dtype.type in PYTHON_NUMBERS:
                classes[index], descriptors[index] = dtype, _NUMBER_DESCRIPTORS[dtype.type]
        chosen = tuple(classes)
        _native.add_loop(ufunc, chosen, tuple(descriptors), loop.code.image, loop.kernel, loop.number)
        # NumPy looks again only if something has changed.
        return (*chosen[:count], *[None] * ufunc.nout) if chosen == given else chosen

    def _select(self, examples: list[Any]) -> Loop:
        try:
            return self.kernel.select(examples)
        except TypeError as error:
            message, kind = str(error), type(error)
        # NumPy told only the type of each number, so the zeros that the runtime quotes are not the user's.
        for zero, number in (("0.0+0.0j", "complex"), ("0.0", "float"), ("0", "int")):
            message = message.replace(f"the number {zero}", f"a Python {number}")
        raise kind(message)

    def _example(self, dtype: Any) -> Any:
        """A value of a DType class."""
        if dtype.type in PYTHON_NUMBERS:
            return dtype.type()
        example = np.empty((), dtype.type)
        if _dtypes.name_of(example.dtype) is None:
            raise TypeError(f"{self.kernel.name}: kernels cannot take the dtype {dtype.type.__name__.rstrip('_')}")
        return example

    def call_with_literals(self, ufunc: np.ufunc, values: tuple[Any, ...], keywords: tuple[str, ...] | None) -> Any:
        """Repeat a call that failed, with lists and numbers in the dtypes of a loop that holds them."""
        args, options = _split(values, keywords)

        def is_literal(value: object) -> bool:
            return isinstance(value, list | tuple) or type(value) in PYTHON_NUMBERS

        def example(value: Any) -> object:
            if is_literal(value):
                return (np.asarray(value),)
            dtype = getattr(value, "dtype", None)
            return np.empty((), dtype.newbyteorder("=")) if isinstance(dtype, np.dtype) else np.asarray(value)

        loop = self.kernel.select([example(value) for value in args[: ufunc.nin]])
        for index, name in enumerate(loop.dtypes[: ufunc.nin]):
            if is_literal(args[index]):
                args[index] = np.asarray(args[index]).astype(_dtypes.named(name))
        return ufunc(*args, **options)

    def call_large(self, ufunc: np.ufunc, values: tuple[Any, ...], keywords: tuple[str, ...] | None) -> Any:
        """The results of a large call, or None to leave it to NumPy."""
        args, options = _split(values, keywords)
        out = options.pop("out", None)
        if out is not None:
            args += out if isinstance(out, tuple) else [out]
        if len(args) == ufunc.nin:
            args += [None] * ufunc.nout
        if options or len(args) != ufunc.nargs:
            return None
        return _large.call(ufunc, self.kernel, args[: ufunc.nin], args[ufunc.nin :])


def _split(values: tuple[Any, ...], keywords: tuple[str, ...] | None) -> tuple[list[Any], dict[str, Any]]:
    positional = len(values) - len(keywords or ())
    return list(values[:positional]), dict(zip(keywords or (), values[positional:], strict=True))


def _reduce(ufunc: np.ufunc, others: Any = copyreg.dispatch_table[np.ufunc]) -> Any:
    """NumPy pickles a ufunc by its name, which a worker could not find."""
    kernel = getattr(ufunc, "_kernel", None)
    return (new_ufunc, (kernel,)) if isinstance(kernel, Kernel) else others(ufunc)


copyreg.pickle(np.ufunc, _reduce)
