"""`grad` and its like. In a kernel they are the language's built-ins, and outside one they compile a call of those."""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, cast

from . import _fork, _frameworks
from ._errors import briefly
from ._generic import Generic
from ._source import Source

Function = Callable[..., Any]


class Compiled:
    """A function of whole arrays, which is compiled for the arguments that it meets. Kernels can call it too."""

    def __init__(self, function: Function, name: str) -> None:
        def spread(args: Any) -> Any:
            return function(*args)

        self._function, self.__name__ = function, name
        with _fork.lock:
            self.whole = Generic(Source(cast(FunctionType, spread)), decorators="@wraparound\n", identity=None)
        self.whole.name, self.whole.takes_arrays = name, True

    @briefly
    def __call__(self, *args: Any) -> Any:
        if adapter := _frameworks.adapter(args):
            return adapter.apply(self, args)
        return self.whole.call_whole((args,), {})

    def __repr__(self) -> str:
        return f"<kernel {self.__name__!r}>"


def _named(transform: str, fun: object) -> str:
    if not callable(fun):
        raise TypeError(f"{transform} takes a kernel or a function, not {fun!r}")
    return f"{transform}({getattr(fun, '__name__', 'function')})"


def grad(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """The function that gives the gradient of `fun`, whose result is one real float.

    argnums: the position of the argument that it is by, or a tuple of those, which gives a tuple of gradients.
    has_aux: `fun` returns a pair, whose second item is passed on after the gradient.
    """
    positions = argnums if isinstance(argnums, int) else tuple(argnums)

    def gradient(*args: Any) -> Any:
        return grad(fun, positions, has_aux)(*args)

    return Compiled(gradient, _named("grad", fun))


def value_and_grad(fun: Function, argnums: int | Sequence[int] = 0, has_aux: bool = False) -> Function:
    """As `grad`, with the result of `fun` before the gradient."""
    positions = argnums if isinstance(argnums, int) else tuple(argnums)

    def both(*args: Any) -> Any:
        return value_and_grad(fun, positions, has_aux)(*args)

    return Compiled(both, _named("value_and_grad", fun))


def jvp(fun: Function, primals: Sequence[Any], tangents: Sequence[Any]) -> tuple[Any, Any]:
    """The result of `fun(*primals)`, and its tangent."""

    def both(primals: Any, tangents: Any) -> Any:
        return jvp(fun, primals, tangents)

    result, tangent = Compiled(both, _named("jvp", fun))(tuple(primals), tuple(tangents))
    return result, tangent


def vjp(fun: Function, *primals: Any) -> tuple[Any, Function]:
    """The result of `fun(*primals)`, and a function from its cotangent to a tuple of gradients."""

    def result(*args: Any) -> Any:
        return fun(*stop_gradient(args))

    def gradients(args: Any, cotangent: Any) -> Any:
        return vjp(fun, *args)[1](cotangent)

    pullback, now = Compiled(gradients, _named("vjp", fun)), stop_gradient(primals)
    return Compiled(result, pullback.__name__)(*now), lambda cotangent: pullback(now, cotangent)


def stop_gradient(x: Any) -> Any:
    """A copy, which in a kernel has no derivative."""
    if isinstance(x, tuple):
        return getattr(x, "_make", tuple)(map(stop_gradient, x))
    if _frameworks.adapter((x,)):
        raise TypeError("outside a kernel, use `detach` or `jax.lax.stop_gradient` for an array of that library")
    return x.copy() if hasattr(x, "copy") else x


def custom_jvp(fun: Function, rule: Function) -> Function:
    """`fun` with a rule of its own: `rule(primals, tangents)` gives its result and that result's tangent."""

    def ruled(*args: Any) -> Any:
        return custom_jvp(fun, rule)(*args)

    return Compiled(ruled, _named("custom_jvp", fun))
