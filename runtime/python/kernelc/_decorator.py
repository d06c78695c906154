"""`@kernel`"""

from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import numpy as np

from . import _fork, _headers, _ufunc, _values
from ._call import callable_of, kernel_of
from ._compile import compile_translation
from ._errors import briefly
from ._generic import Generic
from ._kernel import Declared
from ._source import Source
from ._text import translation
from ._translate import Translator

Identity = complex | Literal["reorderable"] | None


@overload
def kernel(
    function: Callable[..., Any], /, *, contract: bool = False, fastmath: bool = False, identity: Identity = None
) -> _ufunc.UFunc: ...
@overload
def kernel(
    *signatures: str | Sequence[str], contract: bool = False, fastmath: bool = False, identity: Identity = None
) -> Callable[[Callable[..., Any]], Any]: ...
def kernel(*args: Any, contract: bool = False, fastmath: bool = False, identity: Any = None) -> Any:
    """Compile a function, which is parsed and never run.

    Bare, it is compiled for the arguments that it meets: into a ufunc, unless it uses them as arrays. With signatures,
    like `@kernel("... * N * float32 -> ... * float32")`, it is compiled at once.

    contract: let the compiler fuse `a * b + c` into one rounding.
    fastmath: let it do that, and add up a total in a loop in the order of `sum`.
    identity: let `reduce` take elements in any order, and so several axes. It starts from this, unless it is
        "reorderable".
    """
    if not isinstance(identity, int | float | complex | np.number | np.bool_ | None) and identity != "reorderable":
        raise ValueError(f"identity must be a number, 'reorderable' or None, not {identity!r}")
    if fastmath not in (True, False):
        raise ValueError(f"fastmath must be True or False, not {fastmath!r}")
    decorators = "@wraparound\n" + "@contract\n" * bool(contract or fastmath) + "@reassociate\n" * bool(fastmath)
    if len(args) == 1 and callable(args[0]):
        return kernel(contract=contract, fastmath=fastmath, identity=identity)(args[0])
    signatures = [signature for arg in args for signature in (arg if isinstance(arg, list | tuple) else [arg])]
    for signature in signatures:
        if not isinstance(signature, str):
            raise TypeError(f"a signature is a string like {_headers.EXAMPLE}, not {signature!r}")

    @briefly
    def decorate(decorated: Callable[..., Any]) -> Any:
        if not (function := _values.function(decorated)):
            raise TypeError(f"@kernel takes a function that is written in Python, not {decorated!r}")
        with _fork.lock:
            source = Source(function)
            if not signatures:
                ufunc = _ufunc.make(Generic(source, decorators, identity))
                # Other kernels may call it as a helper.
                vars(ufunc)["_function"] = function
                return ufunc
        declaration = _headers.Declaration(source, signatures, decorators, identity)
        declared = declare(declaration)
        vars(declared)["_declaration"] = declaration
        return declared

    return decorate


@briefly
def signature(function: Callable[..., Any], /, *examples: Any) -> str:
    """The signature that a function, or a kernel without one, has for arguments like these.

    Put it in the decorator, and `kernelc build` makes a C library of the function. Parameters that get no example keep
    their defaults, as constants.
    """
    bare = kernel_of(function if hasattr(function, "_kernel") else kernel(function))
    if not isinstance(bare, Generic):
        raise TypeError(f"{bare.name} has a signature already")
    args = bare.bind(examples, {})
    if len(args) > len(bare.parameters):
        raise TypeError(f"{bare.name}({', '.join(bare.parameters)}) got {len(args)} arguments")
    bare, rest = bare.with_constants(range(len(examples), len(args)), args)
    return bare.signature(rest)


def compile_declared(declaration: _headers.Declaration) -> Any:
    translator, source = Translator(), declaration.source
    with _fork.lock:
        items, overloads = translator.finish(declaration.overloads(translator))
    declared = Declared(
        compile_translation(translation(items + overloads, translator.private_kernels)), source.node.name
    )
    declared.defaults, declared.identity = source.defaults, declaration.identity
    return callable_of(declared)


# `kernelc build module.py` puts its own in this place.
declare = compile_declared
