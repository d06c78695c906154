"""A call of a ufunc's method, as NumPy's protocol for overrides spells it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from .._ufunc import UFunc


class Call(NamedTuple):
    ufunc: UFunc
    method: str
    inputs: Sequence[Any]
    # All by name, and `out` is a tuple.
    options: dict[str, Any]

    @staticmethod
    def of(ufunc: UFunc, method: str, args: tuple[Any, ...], options: dict[str, Any]) -> "Call":
        """NumPy checks the arguments and puts them in order for an override, so the first one is swapped for one."""
        if not args and "array" in options:
            args = (options.pop("array"),)
        inputs, options = getattr(ufunc.ufunc, method)(*[_Echo()][: len(args)], *args[1:], **options)
        return Call(ufunc, method, (args[0], *inputs[1:]), options)

    @property
    def name(self) -> str:
        return self.ufunc._kernel.name

    @property
    def outs(self) -> tuple[Any, ...]:
        return tuple(self.options.get("out", [None] * self.ufunc.nout))

    @property
    def is_elementwise(self) -> bool:
        return self.method == "__call__" and self.ufunc.signature is None

    def operands(self) -> list[Any]:
        return [x for x in (*self.inputs, *self.outs, self.options.get("where")) if x is not None]

    def converted(self, convert: Callable[[Any], Any]) -> "Call":
        """The same call with a function of each input, and of `where`."""
        where = {"where": convert(self.options["where"])} if "where" in self.options else {}
        return self._replace(inputs=[convert(x) for x in self.inputs], options=self.options | where)

    def run(self, **options: Any) -> tuple[Any, ...]:
        """Its results, as a tuple even if there is one."""
        results = getattr(self.ufunc, self.method)(*self.inputs, **self.options | options)
        return results if self.ufunc.nout > 1 else (results,)

    def result(self, number: int, *inputs: Any) -> Any:
        """One of the results that it has on other inputs."""
        return self._replace(inputs=inputs).run()[number]

    def returned(self, results: Iterable[Any]) -> Any:
        return tuple(results) if self.ufunc.nout > 1 else next(iter(results))

    def outer_as_broadcast(self) -> "Call":
        """The plain call that an `outer` stands for."""
        a, b = (x if hasattr(x, "ndim") else np.asarray(x) for x in self.inputs)
        return self._replace(method="__call__", inputs=(a[(..., *[None] * b.ndim)], b))

    @staticmethod
    def overrides(operand: object) -> bool:
        return getattr(type(operand), "__array_ufunc__", np.ndarray.__array_ufunc__) is not np.ndarray.__array_ufunc__

    def offer(self, operands: Iterable[Any]) -> Any:
        """Ask these operands to make the call, as NumPy would. What they call back is the kernel, by another name."""
        stand_in = UFunc(self.ufunc._kernel, self.ufunc.ufunc, self.ufunc.ufunc.__name__)
        waiting: dict[Any, Any] = {}
        for operand in filter(self.overrides, operands):
            waiting.setdefault(type(operand), operand)
        while waiting:
            # From the left, but a class waits for its subclasses.
            cls = next(cls for cls in waiting if sum(issubclass(other, cls) for other in waiting) == 1)
            if cls.__array_ufunc__ is None:
                raise TypeError(f"{self.name}: {cls.__name__} does not support ufuncs")
            result = cls.__array_ufunc__(waiting.pop(cls), stand_in, self.method, *self.inputs, **self.options)
            if result is not NotImplemented:
                return result
        return NotImplemented


class _Echo:
    def __array_ufunc__(self, ufunc: np.ufunc, method: str, /, *inputs: Any, **options: Any) -> Any:
        return inputs, options
