"""Python functions as items of the kernel language.

A body is copied as it stands, but for the names that Python would look up outside it. Those become built-ins, helpers
and constants. Whether the result is a valid program is for the compiler to say.
"""

import ast
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _constants, _values
from ._source import Source
from ._text import Piece, Place


class Symbol:
    """A name that changes if it would hide another. That is known once every function has been read."""

    def __init__(self, name: str) -> None:
        self.name = name


Draft = list[tuple[str | Symbol, Place]]


class Function(NamedTuple):
    """A function's parts. A header goes between the indentation and the body."""

    name: Piece
    parameters: list[Piece]
    indentation: str
    docstring: list[Piece]
    body: Draft


class Translator:
    """Gathers the helpers and constants of some functions."""

    def __init__(self) -> None:
        self._items: Draft = []
        # The values are kept, so that no other takes an identity.
        self._symbols: dict[tuple[int, str], tuple[Symbol, object]] = {}
        self._taken = set(_values.RESERVED)

    def function(self, source: Source, signature_names: Iterable[str] = ()) -> Function:
        """`signature_names` are the dimensions and type variables, which the body can name."""
        node, parameters = source.node, source.parameters
        body = _Body(self, source, {parameter.arg for parameter in parameters}, set(signature_names))
        statements, docstring = node.body, []
        if (text := ast.get_docstring(node)) is not None and len(statements) > 1:
            docstring = [Piece(json.dumps(text, ensure_ascii=False), source.place(statements[0]))]
            statements = statements[1:]
        draft = body.translate(statements)
        self._taken |= body.names()
        names = [Piece(body.local(parameter.arg), source.place(parameter)) for parameter in parameters]
        name = Piece(node.name, source.name_place())
        return Function(name, names, source.indentation(statements[0]), docstring, draft)

    def finish(self, *drafts: Draft) -> list[list[Piece]]:
        """The helpers and constants, and then each draft, with their final names."""
        for symbol, _ in self._symbols.values():
            while symbol.name in self._taken:
                symbol.name += "_"
            self._taken.add(symbol.name)
        return [
            [Piece(text.name if isinstance(text, Symbol) else text, place) for text, place in draft]
            for draft in (self._items, *drafts)
        ]

    def item(self, value: object, name: str, place: Place) -> Symbol:
        """Define a helper or a constant, once."""
        key = id(value), name
        if key not in self._symbols:
            symbol = Symbol(name)
            self._symbols[key] = symbol, value
            definition = self._definition(value, symbol, place)
            self._items += definition
        return self._symbols[key][0]

    def _definition(self, value: Any, symbol: Symbol, place: Place) -> Draft:
        if helper := _values.helper(value):
            return [("def ", place), (symbol, place), (f"({helper[0]}):\n return {helper[1]}\n", place)]
        if plain := _values.function(value):
            function = self.function(Source(plain))
            here = function.name.origin
            header: Draft = [("def ", here), (symbol, here), ("(", here), *separated(function.parameters), (")", here)]
            return [*header, *suite(function), *function.body]
        if parts := _constants.constant(value, place):
            self._taken.update(re.findall(r"\w+(?=\()", "".join(parts)))
            return [(symbol, place), *((part, place) for part in (" = ", *parts, "\n"))]
        written = place.copy().text
        if hasattr(value, "_kernel"):
            raise place.error(f"`{written}` has a signature, so it cannot be called here; move its body to a function")
        if callable(value):
            raise place.error(f"`{written}` cannot be compiled: it is not a plain function, or one that kernels have")
        raise place.error(f"`{written}` is not a number or an array of numbers: it is a {type(value).__name__}")


def separated(parameters: Iterable[Piece]) -> Iterator[Piece]:
    for parameter in parameters:
        yield from (parameter, Piece(", ", parameter.origin))


def suite(function: Function, prologue: Iterable[Piece] = ()) -> list[Piece]:
    """What goes between a header and the body, with some statements of its own."""
    line = Piece(f"\n{function.indentation}", function.name.origin)
    statements = (piece for statement in (*function.docstring, *prologue) for piece in (line, statement))
    return [Piece(":", function.name.origin), *statements, line]


class _Body(ast.NodeVisitor):
    """Finds what to replace in one function."""

    def __init__(self, translator: Translator, source: Source, parameters: set[str], signature_names: set[str]) -> None:
        self.translator, self.source, self.signature_names = translator, source, signature_names
        stored = (
            node for node in source.own_nodes() if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load)
        )
        inner = (node.arg for node in source.own_nodes() if isinstance(node, ast.arg))
        self.locals = {*parameters, *inner, *(node.id for node in stored)}
        self.builtins: set[str] = set()
        self.local_uses: list[ast.Name] = []
        self.edits: Draft = []

    def translate(self, statements: list[ast.stmt]) -> Draft:
        for statement in statements:
            self.visit(statement)
        self.edits += [(self.local(node.id), self.source.place(node)) for node in self.local_uses]
        file, at, _ = self.source.place(statements[0])
        last, draft = self.source.place(statements[-1]), Draft()
        for text, place in sorted(self.edits, key=lambda edit: edit[1][1:]):
            draft += [Place(file, at, place.start).copy(), (text, place)]
            at = place.end
        return [*draft, Place(file, at, last.end).copy(), ("\n", last)]

    def local(self, name: str) -> str:
        """Python lets `sum = np.sum(x)` mean two things by `sum`."""
        if name in self.builtins or name in ("int", "float", "complex"):
            while name in self.builtins or name in self.locals:
                name += "_"
        return name

    def names(self) -> set[str]:
        return {*self.builtins, *self.signature_names, *map(self.local, self.locals)}

    def visit_Name(self, node: ast.Name) -> None:
        if node.id in self.locals:
            self.local_uses.append(node)
        elif node.id in self.signature_names:
            self.refuse_hidden(node)
        elif not self.replace(node):
            # It is a built-in that Python lacks, or the compiler's to refuse.
            self.builtins.add(node.id)

    def refuse_hidden(self, node: ast.Name) -> None:
        """Python would run the function with its own value of a name that the signature has too."""
        hidden = resolve(self.source, node, set())
        if hidden is not UNKNOWN and not isinstance(hidden, TypeVar):
            both = f"a name in the signature and a variable outside the function (`{node.id} = {hidden!r:.40}`)"
            raise self.source.place(node).error(f"`{node.id}` is both {both}; rename one of them")

    def visit_Attribute(self, node: ast.Attribute) -> None:
        if not self.replace(node):
            self.visit(node.value)

    def visit_Call(self, node: ast.Call) -> None:
        self.generic_visit(node)
        function = self.resolve(node.func)
        if helper := _values.helper(function):
            # The compiler would blame the helper, whose name the user never wrote.
            count, place = len(helper[0].split(",")), self.source.place(node.func)
            if len(node.args) != count or node.keywords:
                wanted = "1 positional argument" if count == 1 else f"{count} positional arguments"
                raise place.error(f"in a kernel, `{place.copy().text}` takes {wanted} and no others")
        if (function is np.any or function is np.all) and any(isinstance(arg, ast.GeneratorExp) for arg in node.args):
            place = self.source.place(node.func)
            raise place.error(f"`{place.copy().text}` of a generator is always true; use Python's own, or a list")
        if any(function is reduction for reduction in _values.REDUCTIONS) and len(node.args) > 1:
            # The axis may start with a bracket that its node leaves out.
            first, axis = self.source.place(node.args[0]), self.source.place(node.args[1])
            comma = axis.file.text.index(b",", first.end) + 1
            self.edits.append(("axis=", Place(axis.file, comma, comma)))

    def replace(self, node: ast.Name | ast.Attribute) -> bool:
        value, place = self.resolve(node), self.source.place(node)
        if value is UNKNOWN:
            return False
        if value is None:
            self.edits.append(("None", place))
        elif _values.helper(value) is None and (name := _values.builtin(value)):
            self.builtins.add(name)
            self.edits.append((name, place))
        else:
            name = node.id if isinstance(node, ast.Name) else node.attr
            self.edits.append((self.translator.item(value, name, place), place))
        return True

    def resolve(self, node: ast.expr) -> object:
        return resolve(self.source, node, self.locals | self.signature_names)


UNKNOWN = object()


def resolve(source: Source, node: ast.expr, hidden: set[str]) -> object:
    """The value of a name like `SCALE` or `np.exp`, or UNKNOWN if it is not Python's to give."""
    if isinstance(node, ast.Name) and node.id not in hidden:
        try:
            return source.lookup(node.id)
        except KeyError:
            return UNKNOWN
    if isinstance(node, ast.Attribute):
        owner = resolve(source, node.value, hidden)
        if owner is not UNKNOWN and not isinstance(owner, np.ndarray | np.generic | float | complex):
            try:
                return getattr(owner, node.attr)
            except AttributeError as error:
                raise source.place(node).error(str(error)) from None
    return UNKNOWN
