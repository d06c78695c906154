"""The `kernel` items that a decorated function stands for."""

import ast
import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from . import _numba
from ._source import Source
from ._text import Draft, Piece, Place, Symbol
from ._translate import Function, Translator, separated, suite

EXAMPLE = '"... * N * float32 -> ... * float32"'


class Declaration(NamedTuple):
    """A function with signatures, the last of which may be a layout of Numba's."""

    source: Source
    signatures: Sequence[str]
    # The lines above its kernels.
    decorators: str
    identity: Any

    def overloads(self, translator: Translator) -> Draft:
        return [piece for overload, _ in self._each(translator) for piece in overload]

    def definition(self, translator: Translator, symbol: Symbol) -> Draft:
        """A helper that calls the kernel, and so gives it its defaults. No built-in hides a name that starts with `_`."""
        here, draft = self.source.name_place(), Draft()
        hidden = translator.symbol(f"_{self.source.node.name}")
        overloads = list(self._each(translator))
        for overload, _ in overloads:
            draft += [overload[0], (hidden, here), *overload[2:]]
        translator.private_kernels += len(overloads)
        parameters = overloads[0][1]
        draft += [
            ("def ", here),
            (symbol, here),
            *translator.parameters(self.source, parameters),
            (":\n return ", here),
        ]
        return [*draft, (hidden, here), ("(", here), *separated(parameters), (")\n", here)]

    def _each(self, translator: Translator) -> Iterator[tuple[Draft, list[Piece]]]:
        """Each overload, with its parameters."""
        source, signatures = self.source, self.signatures
        source.refuse_rest()
        if _numba.is_layout(signatures[-1]):
            if len(signatures) == 1:
                raise _place(source, signatures[0]).error(
                    'a layout needs types before it, like "void(float64[:], float64[:])"'
                )
            yield from (self._with_layout(translator, signature) for signature in signatures[:-1])
            return
        names = (name for signature in signatures for name in re.findall(r"([^\W\d]\w*)\s*[*:]", signature))
        function = translator.function(source, names)
        for signature in signatures:
            whole = _place(source, signature)
            variables, types, results = _split(
                _numba.elementwise(signature, whole) if _numba.is_signature(signature) else signature, whole
            )
            parameters, others = function.parameters[: len(types)], source.parameters[len(types) :]
            if len(types) > len(parameters) or any(other.arg not in source.defaults for other in others):
                given = f"{len(types)} parameter{'' if len(types) == 1 else 's'}"
                raise whole.error(
                    f"this signature has {given}, and `{function.name.text}` has {len(function.parameters)}"
                )
            constants = zip(function.parameters[len(types) :], (source.defaults[it.arg] for it in others), strict=True)
            start = header(function._replace(parameters=parameters), types, self.decorators, [variables])
            yield (
                [*start, *results, *suite(function), *translator.assignments(function, constants), *function.body],
                parameters,
            )

    def _with_layout(self, translator: Translator, signature: str) -> tuple[Draft, list[Piece]]:
        source, whole = self.source, _place(self.source, signature)
        names = [parameter.arg for parameter in source.parameters]
        types, results, statements, returned = _numba.with_outputs(signature, self.signatures[-1], names, whole)
        parameters = [Piece(name, whole) for name in names[: len(types)]]
        doc = [Piece(json.dumps(text, ensure_ascii=False), whole) for text in [ast.get_docstring(source.node)] if text]
        function = Function(Piece(source.node.name, source.name_place()), parameters, " ", doc, [])
        start = header(function, [Piece(shape, whole) for shape in types], self.decorators)
        body = translator.item(source.function, f"{source.node.name}_", whole)
        call = f"({', '.join(names)})\n return {', '.join(returned)}\n"
        prologue = suite(function, [Piece(statement, whole) for statement in statements])
        return [*start, (results, whole), *prologue, (body, whole), (call, whole)], parameters


def _split(signature: str, whole: Place) -> tuple[Piece, list[Piece], list[Piece]]:
    """Its type variables, the type of each parameter, and its results."""

    def part(start: int, end: int) -> Piece:
        """Where the decorator spells the signature out, errors point inside it."""
        offsets = (whole.start + len(signature[:index].encode()) for index in (start, end))
        origin = Place(whole.file, *offsets) if whole.copy().text == signature else whole
        return Piece(signature[start:end].replace("\n", " "), origin)

    arrow = signature.find("->") if "->" in signature else len(signature)
    start = signature.find("]") + 1 if signature.lstrip().startswith("[") else 0
    types = [part(*bounds) for bounds in _between_commas(signature, start, arrow)]
    results = [] if signature[arrow + 2 :].strip() == "void" else [part(arrow, len(signature))]
    return part(0, start), [piece for piece in types if piece.text.strip() not in ("", "void")], results


def header(function: Function, types: Sequence[Piece], decorators: str, variables: Sequence[Piece] = ()) -> list[Piece]:
    """A kernel's, up to its results."""
    here = function.name.origin
    pieces = [Piece(decorators + "kernel ", here), function.name, *variables, Piece("(", here)]
    for parameter, datashape in zip(function.parameters, types, strict=True):
        pieces += [parameter, Piece(": ", parameter.origin), datashape, Piece(", ", datashape.origin)]
    return [*pieces, Piece(") ", here)]


def _place(source: Source, signature: str) -> Place:
    for node in (node for decorator in source.node.decorator_list for node in ast.walk(decorator)):
        if isinstance(node, ast.Constant) and node.value == signature:
            file, start, end = source.place(node)
            inside = file.text.find(signature.encode(), start, end)
            return Place(file, start, end) if inside < 0 else Place(file, inside, inside + len(signature.encode()))
    return source.name_place()


def _between_commas(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    depth = 0
    for index in range(start, end):
        depth += (text[index] == "(") - (text[index] == ")")
        if text[index] == "," and depth == 0:
            yield start, index
            start = index + 1
    yield start, end
