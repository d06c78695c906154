"""Whether a function's file still says what Python runs. It may have been saved since it was imported."""

import ast
import os
import warnings
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import CodeType, FunctionType

from . import _IMPORTED_NS
from ._errors import CompileError

# `from __future__ import annotations` changes the code of an inner `def`.
_FUTURE_ANNOTATIONS = 0x1000000


def first_line(function: FunctionType, lines: list[str], statement: ast.stmt | None) -> int:
    """Where these lines have the function's code. `statement` is what they now have at its old place."""
    code = function.__code__
    path, first = code.co_filename, code.co_firstlineno
    if not os.path.exists(path) and path != function.__globals__.get("__file__"):
        # Nobody saves over a notebook's cell or a prompt's line.
        return first
    # The statement alone is quicker to compile, but its code may depend on the imports and the scopes around it.
    if statement and matches(code, ast.Module([statement], [])):
        return first
    if found := matches(code, "".join(lines)):
        return min(found, key=lambda line: abs(line - first))
    if _was_rewritten(function):
        return first
    message = f"{path} has changed since `{code.co_name}` was defined; reload its module, or restart Python"
    raise CompileError(message, path, first)


def matches(code: CodeType, source: ast.Module | str) -> list[int]:
    """The first lines of the functions in the source that compile to this code."""
    try:
        # Python gave these warnings at the import.
        with warnings.catch_warnings(action="ignore"):
            module = compile(source, code.co_filename, "exec", code.co_flags & _FUTURE_ANNOTATIONS, dont_inherit=True)
    except (SyntaxError, ValueError):
        return []
    wanted = _placeless(code)
    return [it.co_firstlineno for it in _inner(module) if it.co_name == code.co_name and _placeless(it) == wanted]


def _inner(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _inner(constant)


def _placeless(code: CodeType) -> CodeType:
    constants = tuple(_placeless(it) if isinstance(it, CodeType) else it for it in code.co_consts)
    return code.replace(co_consts=constants, co_firstlineno=1, co_linetable=b"")


def _was_rewritten(function: FunctionType) -> bool:
    """Whether an import hook, like pytest's, made other code of a file that has not been saved since."""
    loader, path = function.__globals__.get("__loader__"), function.__code__.co_filename
    if loader is None or type(loader) is SourceFileLoader or not os.path.exists(path):
        return False
    return os.stat(path).st_ctime_ns < _IMPORTED_NS
