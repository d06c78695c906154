"""A decorated function with no signature, which is compiled for the dtypes that it meets."""

import ast
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _dtypes, _fork, _headers, _native, _values
from ._code import Code, Loop
from ._compile import compile_translation
from ._kernel import Kernel, agrees, no_loop
from ._source import Source
from ._text import Piece, translation
from ._translate import Function, Translator, resolve, suite

# How each of Python's numbers is passed, and what makes it one again.
_NUMBERS = {
    "int": ("int64", "int({0})"),
    "float": ("float64", "float({0})"),
    "complex": ("complex128", "complex(float({0}.real), float({0}.imag))"),
}


class Generic(Kernel):
    takes_python_numbers = True

    def __init__(self, source: Source, contract: bool) -> None:
        node = source.node
        self.name, self.doc = node.name, ast.get_docstring(node) or ""
        self.parameters = tuple(parameter.arg for parameter in source.parameters)
        self.results = _count_results(source, [])
        if not 0 < len(self.parameters) <= 32 - self.results:
            raise source.name_place().error("a kernel needs a parameter, and has at most 32 with its results")
        self.gufunc = f"{','.join(['()'] * len(self.parameters))}->{','.join(['()'] * self.results)}"
        self._contract = contract
        # Names are looked up at the first call, as Python's are.
        self._text: Source | tuple[Function, list[Piece], list[Piece]] = source
        self._loops: dict[tuple[str, ...], Loop] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_text": self._translated(), "_loops": dict(self._loops)}

    def loops(self) -> list[Loop]:
        return [loop for key, loop in list(self._loops.items()) if _NUMBERS.keys().isdisjoint(key)]

    def select(self, inputs: Sequence[Any]) -> Loop:
        return self._loop(tuple(map(self._type, inputs)))

    def select_fixed(self, inputs: Sequence[Any], fixed: Sequence[str | None]) -> Loop:
        given, results = fixed[: len(inputs)], {*fixed[len(inputs) :]} - {None}
        own = [np.asarray(value).dtype.name for value in inputs]
        # As for NumPy's own, `dtype=` is tried for the inputs too.
        choices = [[result] * len(inputs) for result in results if len(results) == 1 and result != "bool"] + [own]
        for choice in choices:
            loop = self._loop(tuple(str(wanted or other) for wanted, other in zip(given, choice, strict=True)))
            if agrees(loop, fixed):
                return loop
        raise no_loop(self, fixed)

    def code(self, inputs: Sequence[Any]) -> Code:
        return self.select(inputs).code

    def _type(self, value: Any) -> str:
        if isinstance(value, tuple):
            value = value[0]
        if isinstance(value, np.ndarray):
            if name := _dtypes.name_of(value.dtype):
                return name
            raise TypeError(f"{self.name}: kernels cannot take the dtype {value.dtype}")
        return type(value).__name__ if isinstance(value, int | float | complex) else _native.column_dtype(value)

    def _translated(self) -> tuple[Function, list[Piece], list[Piece]]:
        text = self._text
        if isinstance(text, Source):
            translator = Translator()
            with _fork.lock:
                function = translator.function(text)
            items, body = translator.finish(function.body)
            text = self._text = function._replace(body=[]), items, body
        return text

    def _loop(self, types: tuple[str, ...]) -> Loop:
        if types not in self._loops:
            # Threads that race here compile the same code.
            self._loops.setdefault(types, self._compile(types))
        return self._loops[types]

    def _compile(self, types: tuple[str, ...]) -> Loop:
        function, items, body = self._translated()
        shapes, prologue = [], []
        for (name, place), kind in zip(function.parameters, types, strict=True):
            dtype, conversion = _NUMBERS.get(kind, (kind, ""))
            shapes.append(Piece(f"... * {dtype}", place))
            prologue += [Piece(f"{name} = {conversion.format(name)}", place)] if conversion else []
        header = _headers.header(function, shapes, self._contract)
        code = compile_translation(translation([*items, *header, *suite(function, prologue), *body], infer=True))
        [loop] = code.loops(self.name)
        if len(loop.dtypes) != len(types) + self.results:
            raise function.name.origin.error(f"`{self.name}` must name each result where it returns: `return a, b`")
        return loop


def _count_results(source: Source, callers: list[object]) -> int:
    """A ufunc has to know before anything is compiled."""

    def count(value: ast.expr | None) -> int:
        if isinstance(value, ast.IfExp):
            return max(count(value.body), count(value.orelse))
        if isinstance(value, ast.Call):
            helper = _values.function(resolve(source, value.func, set(source.function.__code__.co_varnames)))
            if helper and helper not in callers:
                return _count_results(Source(helper), [*callers, helper])
        return len(value.elts) if isinstance(value, ast.Tuple) else 1

    return max([1, *(count(node.value) for node in source.own_nodes() if isinstance(node, ast.Return))])
