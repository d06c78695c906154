"""Python functions as items of the kernel language.

A body is copied as it stands, but for the names that Python would look up outside it. Those become built-ins, helpers
and constants. Whether the result is a valid program is for the compiler to say.
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from . import _constants, _dtypes, _values
from ._body import Body
from ._source import Source
from ._text import Draft, Piece, Place, Symbol, translation


class Function(NamedTuple):
    """A function's parts. A header goes between the indentation and the body."""

    name: Piece
    parameters: list[Piece]
    indentation: str
    docstring: list[Piece]
    body: Draft


class Translated(NamedTuple):
    """A function with all that it uses, which no longer needs its source."""

    function: Function
    items: list[Piece]
    body: list[Piece]
    private_kernels: int = 0
    # It has a statement like `x += 1`, which on an array is an update in place.
    updates: bool = False

    def words(self) -> set[str]:
        pieces = (*self.items, *self.function.parameters, *self.body)
        return {*_values.RESERVED, *re.findall(r"(?<![\w.])\w+", "".join(piece.text for piece in pieces))}

    def with_constants(self, values: Mapping[int, Any]) -> "Translated":
        """The same without some parameters, which have these values instead."""
        translator, parameters = Translator(self.words()), self.function.parameters
        assignments = translator.assignments(self.function, ((parameters[n], value) for n, value in values.items()))
        items, prologue = translator.finish(assignments)
        function = self.function._replace(parameters=[it for n, it in enumerate(parameters) if n not in values])
        kernels, updates = self.private_kernels + translator.private_kernels, self.updates or translator.updates
        return Translated(function, self.items + items, prologue + self.body, kernels, updates)

    def with_numbers(self, kinds: Mapping[int, str]) -> "Translated":
        """The same where some parameters become Python's numbers, which are keys of `_dtypes.NUMBERS`."""
        prologue = []
        for n, kind in kinds.items():
            name, place = self.function.parameters[n]
            prologue.append(
                Piece(f"{name} = {_dtypes.NUMBERS[kind][1].format(name)}\n{self.function.indentation}", place)
            )
        return self._replace(body=prologue + self.body)

    def translation(self, kernel: Iterable[Piece], infer: str = "") -> bytes:
        # The items of a stored pickle may lack them.
        imports = Piece(_values.IMPORTS, self.function.name.origin)
        return translation([imports, *self.items, *kernel], self.private_kernels, infer=infer)


class Translator:
    """Gathers the helpers and constants of some functions."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        # Those among the items, which are there only to be called.
        self.private_kernels = 0
        self.updates = False
        self._items: Draft = []
        self._symbols: list[Symbol] = []
        # The values are kept, so that no other takes an identity.
        self._defined: dict[tuple[int, str], tuple[Symbol, object]] = {}
        self._taken = {*_values.RESERVED, *taken}

    def function(self, source: Source, signature_names: Iterable[str] = ()) -> Function:
        """`signature_names` are the dimensions and type variables, which the body can name."""
        node, parameters = source.node, source.parameters
        if not self._items:
            self._items.append((_values.IMPORTS, source.name_place()))
        body = Body(self.spell, source, set(signature_names))
        statements, docstring = node.body, []
        if (text := ast.get_docstring(node)) is not None and len(statements) > 1:
            docstring = [Piece(json.dumps(text, ensure_ascii=False), source.place(statements[0]))]
            statements = statements[1:]
        draft = body.translate(statements)
        self._taken |= body.names()
        self.updates |= _updates(source)
        names = [Piece(body.local(parameter.arg), source.place(parameter)) for parameter in parameters]
        name = Piece(node.name, source.name_place())
        return Function(name, names, source.indentation(statements[0]), docstring, draft)

    def finish(self, *drafts: Draft) -> list[list[Piece]]:
        """The helpers and constants, and then each draft, with their final names."""
        for symbol in self._symbols:
            while symbol.name in self._taken:
                symbol.name += "_"
            self._taken.add(symbol.name)
        return [
            [Piece(text.name if isinstance(text, Symbol) else text, place) for text, place in draft]
            for draft in (self._items, *drafts)
        ]

    def parameters(self, source: Source, names: list[Piece]) -> Draft:
        """A helper's, in brackets. `names` are what the translation calls the first of the function's."""
        here, arguments = source.name_place(), source.node.args
        draft: Draft = [("(", here)]
        for parameter, name in zip(source.parameters, names, strict=False):
            if parameter is (arguments.vararg or next(iter(arguments.kwonlyargs), None)):
                draft.append(("*" if arguments.vararg else "*, ", here))
            draft.append(name)
            if parameter.arg in source.defaults:
                draft += [("=", name.origin), *self.spell(source.defaults[parameter.arg], name.text, name.origin, True)]
            draft.append((", /, " if [parameter] == arguments.posonlyargs[-1:] else ", ", name.origin))
        return [*draft, (")", here)]

    def assignments(self, function: Function, values: Iterable[tuple[Piece, Any]]) -> Draft:
        """Statements that go before a body, and give some of its parameters their values."""
        draft = Draft()
        for (name, place), value in values:
            draft += [
                (f"{name} = ", place),
                *self.spell(value, name, place, True),
                (f"\n{function.indentation}", place),
            ]
        return draft

    def spell(self, value: Any, name: str, place: Place, keeps_tuple: bool) -> Draft:
        """An expression for a value. Unless asked, a tuple of numbers is a list, which more functions take."""
        if value is None or isinstance(value, str):
            return [("None" if value is None else json.dumps(value, ensure_ascii=False), place)]
        if (builtin := _values.builtin(value)) and not _values.helper(value):
            return [(builtin, place)]
        is_record = isinstance(value, tuple) and hasattr(value, "_fields")
        is_plain = isinstance(value, list | tuple) and not is_record
        if (
            is_record
            or is_plain
            and (keeps_tuple and _values.are_integers(value) or any(map(_values.is_option, value)))
        ):
            constructor: Draft = [(self.item(type(value), type(value).__name__, place), place)] if is_record else []
            items = (piece for item in value for piece in (*self.spell(item, name, place, is_plain), (", ", place)))
            return [*constructor, ("(", place), *items, (")", place)]
        return [(self.item(value, name, place), place)]

    def symbol(self, name: str) -> Symbol:
        self._symbols.append(Symbol(name))
        return self._symbols[-1]

    def item(self, value: object, name: str, place: Place) -> Symbol:
        """Define a helper or a constant, once."""
        key = id(value), "" if callable(value) else name
        if key not in self._defined:
            symbol = self.symbol(name)
            self._defined[key] = symbol, value
            definition = self._definition(value, symbol, place)
            self._items += definition
        return self._defined[key][0]

    def _definition(self, value: Any, symbol: Symbol, place: Place) -> Draft:
        if helper := _values.helper(value):
            return [("def ", place), (symbol, place), (f"({helper[0]}):\n return {helper[1]}\n", place)]
        if plain := _values.function(value):
            function = self.function(source := Source(plain))
            here, keyword = function.name.origin, "@vectorize\n" * _values.is_vectorised(value) + "def "
            header: Draft = [(keyword, here), (symbol, here), *self.parameters(source, function.parameters)]
            return [*header, *suite(function), *function.body]
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_field_defaults"):
            return self._record(value, symbol, place)
        if parts := _constants.constant(value, place):
            self._taken.update(re.findall(r"\w+(?=\()", "".join(parts)))
            return [(symbol, place), *((part, place) for part in (" = ", *parts, "\n"))]
        if declaration := getattr(value, "__dict__", {}).get("_declaration"):
            return list(declaration.definition(self, symbol))
        written = place.copy().text
        if hasattr(value, "_kernel"):
            raise place.error(f"`{written}` is machine code, so it cannot be called here; decorate its source instead")
        if callable(value):
            raise place.error(f"`{written}` cannot be compiled: it is not a plain function, or one that kernels have")
        raise place.error(f"`{written}` is not a number or an array of numbers: it is a {type(value).__name__}")

    def _record(self, kind: Any, symbol: Symbol, place: Place) -> Draft:
        if kind.__bases__ != (tuple,) or any(
            name[:2] == "__" and callable(it) for name, it in vars(kind).items() if name not in _OWN
        ):
            raise place.error(f"`{kind.__name__}` is more than a named tuple, so it cannot be compiled")
        draft: Draft = [("class ", place), (symbol, place), ("(NamedTuple):\n", place)]
        for field in kind._fields:
            draft.append((f" {field}: None", place))
            if field in kind._field_defaults:
                draft += [(" = ", place), *self.spell(kind._field_defaults[field], field, place, True)]
            draft.append(("\n", place))
        return draft


# The special methods of any named tuple. Others would change what its operators mean.
_OWN = {"__new__", "__repr__", "__getnewargs__", "__replace__", "__annotate_func__", "__class_getitem__"}


def _updates(source: Source) -> bool:
    """Whether it has an augmented assignment, but for those to counters and totals that start as a literal."""
    updated, counters = set(), set()
    for node in ast.walk(source.node):
        match node:
            case ast.AugAssign(ast.Name(name)):
                updated.add(name)
            case ast.Assign([ast.Name(name)], ast.Constant()):
                counters.add(name)
    return bool(updated - (counters - {parameter.arg for parameter in source.parameters}))


def separated(parameters: Iterable[Piece]) -> Iterator[Piece]:
    for parameter in parameters:
        yield from (parameter, Piece(", ", parameter.origin))


def suite(function: Function, prologue: Iterable[Piece] = ()) -> list[Piece]:
    """What goes between a header and the body, with some statements of its own."""
    line = Piece(f"\n{function.indentation}", function.name.origin)
    statements = (piece for statement in (*function.docstring, *prologue) for piece in (line, statement))
    return [Piece(":", function.name.origin), *statements, line]
