"""A kernel as PyTorch and JAX need one: its results' types before it runs, a run into given memory, and its pullback."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from . import _dtypes, _native, _whole
from ._call import callable_of, kernel_of
from ._code import Code
from ._derivatives import Compiled, vjp
from ._generic import Generic, TakesArrays
from ._kernel import Declared


class Plan(NamedTuple):
    """The code for arguments of some types."""

    code: Code
    name: str
    # Gives what the kernel returns, from its results in order.
    arrange: Callable[[Sequence[Any]], Any]

    def types(self, args: Sequence[Any]) -> list[tuple[_dtypes.DType, tuple[int, ...]]]:
        """Of the results. Only the arrays' shapes and dtypes matter."""
        return [
            (_dtypes.named(name), shape) for name, shape in _native.result_shapes(self.code.image, self.name, (*args,))
        ]

    def run(self, args: Sequence[Any], results: Sequence[Any]) -> None:
        _native.call(self.code.image, self.name, (*args, *results), (), 0, False, False, _dtypes.named)


def stand_in(dtype: _dtypes.DType, shape: Sequence[int]) -> Any:
    """An array that takes no memory."""
    return np.broadcast_to(np.zeros((), dtype), tuple(shape))


def _as_listed(results: Sequence[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def _flat(value: Any) -> Any:
    """For kernels to call: the numbers and arrays of what a function returns."""
    if not isinstance(value, tuple):
        return () if value is None else (value,)
    return _flat(value[0]) + _flat(value[1:]) if value else ()


class Operation:
    """It takes arrays and Python's numbers, and writes to none of them."""

    def __init__(self, function: Any) -> None:
        self._function, self.name = function, str(function.__name__)
        self._kernel = function.whole if isinstance(function, Compiled) else kernel_of(function)
        self.has_source = not vars(function).keys().isdisjoint(("_function", "_declaration"))
        self._derived: dict[Any, Operation] = {}

    @staticmethod
    def of(function: Any) -> "Operation":
        found: Operation = vars(function).get("_operation") or vars(function).setdefault(
            "_operation", Operation(function)
        )
        return found

    @cached_property
    def key(self) -> str:
        """The same in every process, and for no operation that computes something else."""
        return f"{self.name}:{hashlib.sha256(self._kernel.content()).hexdigest()[:32]}"

    def plan(self, args: Sequence[Any]) -> Plan:
        kernel = self._kernel
        if not kernel.takes_arrays:
            with suppress(TakesArrays):
                return Plan(kernel.code(args), kernel.name, _as_listed)
        assert isinstance(kernel, Generic)
        compiled = kernel.compiled((tuple(args),) if isinstance(self._function, Compiled) else args, [])
        if not isinstance(compiled, _whole.Compiled):
            raise TypeError(f"{self.name} needs `{kernel.parameters[compiled[0]]}` as a constant; fix it in a lambda")
        if compiled.writes:
            raise TypeError(f"{self.name} writes to an argument, which autograd would not see; write to a copy")
        return Plan(compiled.code, compiled.name, lambda results: compiled.arrange(results, ()))

    def pullback(self, is_wanted: tuple[bool, ...], is_inexact: tuple[bool, ...]) -> tuple["Operation", list[int]]:
        """What takes the arguments and then a cotangent for each inexact result, and the arguments whose gradients it
        gives. Those include the wanted ones.
        """
        if not self.has_source:
            return self._exported_pullback(is_wanted)
        chosen, function, count = [n for n, wanted in enumerate(is_wanted) if wanted], self._function, len(is_wanted)
        # With a None, these are tuples to a kernel too.
        places = (*(chosen.index(n) if wanted else None for n, wanted in enumerate(is_wanted)), None)
        results = (*(n for n, inexact in enumerate(is_inexact) if inexact), None)

        def gradients(*both: Any) -> Any:
            def varied(*own: Any) -> Any:
                args = tuple(both[n] if places[n] is None else own[places[n]] for n in range(count))  # type: ignore[index]
                made = _flat(function(*args))
                return tuple(made[n] for n in results[:-1])

            return vjp(varied, *tuple(both[n] for n in range(count) if places[n] is not None))[1](both[count:])

        return self._derive(("vjp", places, results), gradients), chosen

    def _exported_pullback(self, is_wanted: tuple[bool, ...]) -> tuple["Operation", list[int]]:
        kernel = self._kernel
        assert isinstance(kernel, Declared)
        if not (forward := kernel.sibling("_jvp")) or not (reverse := kernel.sibling("_vjp")):
            raise TypeError(f"{self.name} was built without its derivatives; put `@differentiable` above it")
        varying = [name.rstrip("_").removesuffix("_tangent") for name in forward.parameters[len(is_wanted) :]]
        if missing := [
            it for it, wanted in zip(kernel.parameters, is_wanted, strict=True) if wanted and it not in varying
        ]:
            raise TypeError(f"{self.name} was built without a gradient by `{missing[0]}`; add it to `@differentiable`")
        if "vjp" not in self._derived:
            self._derived["vjp"] = Operation(callable_of(reverse))
        return self._derived["vjp"], [kernel.parameters.index(name) for name in varying]

    def mapped(self, is_batched: tuple[bool, ...], count: int) -> "Operation":
        """The same for each row of some arguments. It has `count` results."""
        function, first, axes = (
            self._function,
            is_batched.index(True),
            (*(0 if it else None for it in is_batched), None),
        )

        def each(*args: Any) -> Any:
            def at(row: int) -> Any:
                return _flat(function(*tuple(args[n] if axes[n] is None else args[n][row] for n in range(len(args)))))

            return tuple(np.array([at(row)[n] for row in range(len(args[first]))]) for n in range(count))

        return self._derive(("vmap", axes), each)

    def _derive(self, key: tuple[Any, ...], function: Callable[..., Any]) -> "Operation":
        if key not in self._derived:
            self._derived[key] = Operation(Compiled(function, f"{key[0]}({self.name})"))
        return self._derived[key]
