"""What the user holds of a kernel that NumPy can express."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import numpy as np

from . import _dispatch, _fork, _frameworks, _gpu, _native
from ._errors import briefly
from ._kernel import Kernel


def _method(name: str) -> Callable[..., Any]:
    def method(self: "UFunc", /, *args: Any, **options: Any) -> Any:
        # `initial` is the sixth parameter.
        if name == "reduce" and self.identity is not None and len(args) < 6:
            options.setdefault("initial", self.identity)
        if _native.are_plain((*args, *options.values())):
            return getattr(self.ufunc, name)(*args, **options)
        return _fork.imported("._foreign").apply(self, name, args, options)

    method.__name__, method.__qualname__, method.__doc__ = name, f"UFunc.{name}", f"As `numpy.ufunc.{name}`."
    return method


@_native.with_shortcut
class UFunc:
    """A kernel with the methods, keywords and attributes of a ufunc. `ufunc` is the `numpy.ufunc` inside it.

    NumPy's own arrays go straight to that. Other libraries assume too much of a ufunc, so it sees to their arrays first.
    """

    def __init__(self, kernel: Kernel, ufunc: np.ufunc, name: str) -> None:
        self._kernel, self.ufunc, self.__name__, self.__doc__ = kernel, ufunc, name, kernel.doc
        self.nin, self.nout, self.nargs, self.signature = ufunc.nin, ufunc.nout, ufunc.nargs, ufunc.signature
        self.types, self.ntypes, self.resolve_dtypes = ufunc.types, ufunc.ntypes, ufunc.resolve_dtypes
        self.identity = None if isinstance(kernel.identity, str) else kernel.identity
        self._direct: np.ufunc | tuple[object, ...] = ufunc if kernel.is_ufunc else ()
        # For the kernels in which some arguments of this one are constants.
        self._others: dict[Kernel, UFunc] = {}

    @briefly
    def _call(self, /, *args: Any, **options: Any) -> Any:
        def run(kernel: Kernel, args: Sequence[Any]) -> Any:
            own = (
                self
                if kernel is self._kernel
                else self._others.get(kernel) or self._others.setdefault(kernel, make(kernel))
            )
            result = own._apply(*args, **options)
            if kernel.is_ufunc:
                own._direct = own.ufunc
            return result

        given, is_positional = args, not options
        args = self._kernel.bind(args, options)
        if not options and len(args) == len(self._kernel.parameters) and (adapter := _frameworks.adapter(args)):
            return adapter.apply(self, args)
        if _gpu.has_any((*args, options.get("out"))):
            return _fork.imported("._call").Function(self._kernel)(*args, **options)
        # NumPy takes `axis=` only where all arrays have the same core dimension.
        if self.signature and "axis" in options and "axes" not in options and len({*chain(*self._kernel.cores)}) > 1:
            options["axes"] = self._kernel.axes(options.pop("axis"))
        result = self._kernel.route(args, options, run)
        if is_positional and isinstance(self._direct, tuple):
            self._direct += self._kernel.shortcut(given)
        return result

    __call__ = _call
    _apply = _method("__call__")
    reduce = _method("reduce")
    accumulate = _method("accumulate")
    reduceat = _method("reduceat")
    outer = _method("outer")
    at = _method("at")

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """pandas' `apply` gives an instance of `numpy.ufunc` whole blocks, along any axis. Only elements allow that."""
        return np.ufunc if self.signature is None and not self._kernel.takes_arrays else UFunc

    def __reduce__(self) -> tuple[Any, ...]:
        return make, (self._kernel,)

    def __repr__(self) -> str:
        return f"<kernel {self._kernel.name!r}>"


def make(kernel: Kernel) -> UFunc:
    """Stored pickles name this function."""
    return UFunc(kernel, _dispatch.new_ufunc(kernel), kernel.name)
