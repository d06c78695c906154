"""Finds the names in a function's body that Python would look up outside it."""

import ast
import json
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import numpy as np

from . import _values
from ._source import Source
from ._text import Draft, Place

# Gives the text for a value. The string names it, and the flag asks that a tuple stay one.
Spell = Callable[[Any, str, Place, bool], Draft]


class Body(ast.NodeVisitor):
    """Finds what to replace in one function."""

    def __init__(self, spell: Spell, source: Source, signature_names: set[str]) -> None:
        self.spell, self.source, self.signature_names = spell, source, signature_names
        # The variables of all its scopes so far, and those that the current node sees.
        self.locals = {parameter.arg for parameter in source.parameters} | _bound(source.node.body)
        self.scope = set(self.locals)
        self.builtins: set[str] = set()
        self.local_uses: list[tuple[str, Place]] = []
        # Where a tuple is a shape, some axes or an index.
        self.shapes: set[ast.AST] = set()
        self.edits: list[tuple[Draft, Place]] = []

    def translate(self, statements: list[ast.stmt]) -> Draft:
        for statement in statements:
            self.visit(statement)
        self.edits += [([(self.local(name), place)], place) for name, place in self.local_uses]
        file, at, _ = self.source.place(statements[0])
        last, draft = self.source.place(statements[-1]), Draft()
        for text, place in sorted(self.edits, key=lambda edit: edit[1][1:]):
            draft += [Place(file, at, place.start).copy(), *text]
            at = place.end
        draft.append(Place(file, at, last.end).copy())
        return [("return (", last), *draft, (")\n", last)] if self.source.is_lambda else [*draft, ("\n", last)]

    def local(self, name: str) -> str:
        """A variable must not hide a built-in that the translation uses."""
        if name in self.builtins or name in ("bool", "int", "float", "complex"):
            while name in self.builtins or name in self.locals:
                name += "_"
        return name

    def names(self) -> set[str]:
        return {*self.builtins, *self.signature_names, *map(self.local, self.locals)}

    def visit_Name(self, node: ast.Name) -> None:
        if node.id in self.scope:
            self.local_uses.append((node.id, self.source.place(node)))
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
        function, place = self.resolve(node.func), self.source.place(node.func)
        is_numpys = (_values.builtin(function) or "").startswith("__numpy__") and not isinstance(function, np.ufunc)
        is_method = function is UNKNOWN and isinstance(node.func, ast.Attribute)
        if is_method or is_numpys and not any(function is it for it in (np.dot, np.where, np.clip)):
            makes = is_method or any(function is it for it in (np.zeros, np.ones, np.empty, np.full))
            self.shapes |= {*node.args[0 if makes else 1 :], *(keyword.value for keyword in node.keywords)}
        self.generic_visit(node)
        # The compiler would blame the helper, whose name the user never wrote.
        if _values.helper(function) and (len(node.args) != 1 or node.keywords):
            raise place.error(f"in a kernel, `{place.copy().text}` takes 1 positional argument and no others")
        if (function is np.any or function is np.all) and any(isinstance(arg, ast.GeneratorExp) for arg in node.args):
            raise place.error(f"`{place.copy().text}` of a generator is always true; use Python's own, or a list")

    def visit_arg(self, node: ast.arg) -> None:
        file, start, _ = self.source.place(node)
        self.local_uses.append((node.arg, Place(file, start, start + len(node.arg.encode()))))
        self.drop(node.annotation)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.drop(node.returns)
        self.visit(node.args)
        self.visit_scope(_parameters(node.args) | _bound(node.body), node.body)

    def visit_Lambda(self, node: ast.Lambda) -> None:
        self.visit(node.args)
        self.visit_scope(_parameters(node.args), [node.body])

    def visit_ListComp(self, node: ast.ListComp | ast.GeneratorExp) -> None:
        outermost = node.generators[0].iter
        self.visit(outermost)
        parts = [part for clause in node.generators for part in ast.iter_child_nodes(clause) if part is not outermost]
        self.visit_scope(_bound(parts), [*parts, node.elt])

    visit_GeneratorExp = visit_ListComp

    def visit_scope(self, names: set[str], nodes: Iterable[ast.AST]) -> None:
        outer, self.scope, self.locals = self.scope, self.scope | names, self.locals | names
        for node in nodes:
            self.visit(node)
        self.scope = outer

    def visit_Subscript(self, node: ast.Subscript) -> None:
        self.shapes.add(node.slice)
        self.generic_visit(node)

    def visit_BinOp(self, node: ast.BinOp | ast.Compare) -> None:
        operands = list(ast.iter_child_nodes(node))
        if any(isinstance(it, ast.Tuple) or isinstance(it, ast.Attribute) and it.attr == "shape" for it in operands):
            self.shapes.update(operands)
        self.generic_visit(node)

    visit_Compare = visit_BinOp

    def visit_AnnAssign(self, node: ast.AnnAssign) -> None:
        self.drop(node.annotation)
        for part in filter(None, (node.target, node.value)):
            self.visit(part)

    def visit_Assert(self, node: ast.Assert) -> None:
        self.visit(node.test)
        if node.msg:
            self.edit(self.message(node.msg), node.msg)

    def visit_Delete(self, node: ast.Delete) -> None:
        if all(isinstance(target, ast.Name) for target in node.targets):
            self.edit("pass", node)

    def visit_With(self, node: ast.With) -> None:
        """Floats never warn here, so there is nothing to silence."""
        match node.items:
            case [ast.withitem(ast.Call(function, [], states) as call, None)] if self.resolve(function) is np.errstate:
                if all(isinstance(it.value, ast.Constant) and it.value.value in ("ignore", "warn") for it in states):
                    file, start, _ = self.source.place(node)
                    keyword = Place(file, start, start + len("with"))
                    self.edits.append(([("if", keyword)], keyword))
                    self.edit("True", call)
        for statement in node.body:
            self.visit(statement)

    def visit_Raise(self, node: ast.Raise) -> None:
        raised, messages = (node.exc.func, node.exc.args) if isinstance(node.exc, ast.Call) else (node.exc, [])
        if isinstance(kind := raised and self.resolve(raised), type):
            self.edit(f"raise {kind.__name__}({' '.join(map(self.message, messages))})", node)

    def message(self, node: ast.expr) -> str:
        """A message cannot show values, so it quotes the expressions that would give them."""

        def text(node: ast.expr) -> str:
            match node:
                case ast.Constant(value):
                    return str(value)
                case ast.JoinedStr(parts):
                    return "".join(map(text, parts))
                case ast.FormattedValue(inner):
                    return text(inner)
            return known if isinstance(known := self.resolve(node), str) else f"{{{ast.unparse(node)}}}"

        return json.dumps(text(node), ensure_ascii=False)

    def drop(self, annotation: ast.expr | None) -> None:
        if annotation:
            self.edit("None", annotation)

    def edit(self, text: str, node: ast.AST) -> None:
        place = self.source.place(node)
        self.edits.append(([(text, place)], place))

    def replace(self, node: ast.Name | ast.Attribute) -> bool:
        value, place = self.resolve(node), self.source.place(node)
        if value is UNKNOWN:
            return False
        name = node.id if isinstance(node, ast.Name) else node.attr
        is_named = value is None or isinstance(value, float) or _values.builtin(value)
        # Like `np.mgrid`, which does not know its own name.
        if (
            isinstance(node, ast.Attribute)
            and not is_named
            and (path := _values.in_module(self.resolve(node.value), name))
        ):
            self.edit(path, node)
            return True
        self.builtins |= {_values.builtin(value) or ""}
        self.edits.append((self.spell(value, name, place, node in self.shapes), place))
        return True

    def resolve(self, node: ast.expr) -> object:
        return resolve(self.source, node, self.scope | self.signature_names)


def _bound(nodes: Iterable[ast.AST]) -> set[str]:
    """The names that some nodes bind in their own scope."""
    pending, names = list(nodes), set()
    for node in pending:
        match node:
            case ast.Name(name, ast.Store() | ast.Del()) | ast.FunctionDef(name):
                names.add(name)
            case ast.comprehension():
                pass
            case _:
                pending += ast.iter_child_nodes(node)
    return names


def _parameters(arguments: ast.arguments) -> set[str]:
    return {part.arg for part in ast.iter_child_nodes(arguments) if isinstance(part, ast.arg)}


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
        if owner is not UNKNOWN and not isinstance(owner, np.ndarray | np.generic | np.ufunc | float | complex):
            try:
                return getattr(owner, node.attr)
            except AttributeError as error:
                raise source.place(node).error(str(error)) from None
    return UNKNOWN
