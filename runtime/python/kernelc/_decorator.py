"""`@kernel`"""

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import Any, overload

from . import _fork, _headers, _ufunc
from ._call import callable_of
from ._compile import compile_translation
from ._errors import briefly
from ._generic import Generic
from ._kernel import Declared
from ._source import Source
from ._text import translation
from ._translate import Translator


@overload
def kernel(function: Callable[..., Any], /, *, contract: bool = False) -> _ufunc.UFunc: ...
@overload
def kernel(*signatures: str | Sequence[str], contract: bool = False) -> Callable[[Callable[..., Any]], Any]: ...
def kernel(*args: Any, contract: bool = False) -> Any:
    """Compile a function, which is parsed and never run, into a ufunc.

    Bare, it is elementwise and is compiled for the dtypes that it meets. With signatures, like
    `@kernel("... * N * float32 -> ... * float32")`, it is compiled at once.

    contract: let the compiler fuse `a * b + c` into one rounding.
    """
    if len(args) == 1 and callable(args[0]):
        return kernel(contract=contract)(args[0])
    signatures = [signature for arg in args for signature in (arg if isinstance(arg, list | tuple) else [arg])]
    for signature in signatures:
        if not isinstance(signature, str):
            raise TypeError(f"a signature is a string like {_headers.EXAMPLE}, not {signature!r}")

    @briefly
    def decorate(function: Callable[..., Any]) -> Any:
        if not isinstance(function, FunctionType):
            raise TypeError(f"@kernel takes a function that is written with `def`, not {function!r}")
        with _fork.lock:
            source = Source(function)
            if not signatures:
                ufunc = _ufunc.make(Generic(source, contract))
                # Other kernels may call it as a helper.
                vars(ufunc)["_function"] = function
                return ufunc
        return declare(source, signatures, contract)

    return decorate


def compile_declared(source: Source, signatures: Sequence[str], contract: bool) -> Any:
    translator = Translator()
    with _fork.lock:
        items, overloads = translator.finish(_headers.declared(translator, source, signatures, contract))
    return callable_of(Declared(compile_translation(translation(items + overloads)), source.node.name))


# `kernelc build module.py` puts its own in this place.
declare = compile_declared
