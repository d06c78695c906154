"""The `kernel` items that a decorated function stands for."""

import ast
import re
from collections.abc import Iterator, Sequence

from ._source import Source
from ._text import Piece, Place
from ._translate import Draft, Function, Translator, suite

EXAMPLE = '"... * N * float32 -> ... * float32"'


def declared(translator: Translator, source: Source, signatures: Sequence[str], contract: bool) -> Draft:
    """An overload for each signature."""
    names = (name for signature in signatures for name in re.findall(r"([^\W\d]\w*)\s*[*:]", signature))
    function, draft = translator.function(source, names), Draft()
    for signature in signatures:
        whole = _place(source, signature)
        if re.fullmatch(r"[\w\s\[\]:,]*\(.*\)", signature) and "*" not in signature:
            raise whole.error(f"this looks like Numba's signature; write a datashape, like {EXAMPLE}")

        def part(start: int, end: int, signature: str = signature, whole: Place = whole) -> Piece:
            """Where the decorator spells the signature out, errors point inside it."""
            offsets = (whole.start + len(signature[:index].encode()) for index in (start, end))
            origin = Place(whole.file, *offsets) if whole.copy().text == signature else whole
            return Piece(signature[start:end].replace("\n", " "), origin)

        arrow = signature.find("->") if "->" in signature else len(signature)
        start = signature.find("]") + 1 if signature.lstrip().startswith("[") else 0
        types = [part(*bounds) for bounds in _between_commas(signature, start, arrow)]
        types = [piece for piece in types if piece.text.strip() not in ("", "void")]
        if len(types) != len(function.parameters):
            counts = f"{len(types)} parameters, and `{function.name.text}` has {len(function.parameters)}"
            raise whole.error(f"this signature has {counts}")
        results = [] if signature[arrow + 2 :].strip() == "void" else [part(arrow, len(signature))]
        draft += [*header(function, types, contract, [part(0, start)]), *results, *suite(function), *function.body]
    return draft


def header(function: Function, types: Sequence[Piece], contract: bool, variables: Sequence[Piece] = ()) -> list[Piece]:
    """A kernel's, up to its results."""
    here = function.name.origin
    pieces = [Piece("@contract\n" * contract + "kernel ", here), function.name, *variables, Piece("(", here)]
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
