"""Finds and parses the source of a function."""

import ast
import builtins
import linecache
import sys
from collections.abc import Iterator
from itertools import accumulate
from types import FunctionType
from typing import Any

from . import _freshness
from ._errors import CompileError
from ._text import File, Place


class Source:
    """The text of a function as Python runs it, with its syntax tree."""

    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        self.function, first = function, code.co_firstlineno
        self.is_lambda = code.co_name == "<lambda>"
        lines, node = (_lambda if self.is_lambda else _statement)(function, _lines(function))
        if isinstance(node, ast.AsyncFunctionDef):
            raise CompileError(f"`{code.co_name}` cannot be compiled: it is `async`", code.co_filename, first)
        if not isinstance(node, ast.FunctionDef) or node.name != code.co_name and not self.is_lambda:
            where = f"{code.co_filename}:{first}"
            message = f"cannot find the source of `{code.co_name}` at {where}; define it in a file or a notebook"
            raise CompileError(message, code.co_filename, first)
        self.node = node
        self.file = File(code.co_filename, "".join(lines).encode())
        self._line_starts = [0, 0, *accumulate(len(line.encode()) for line in lines)]
        if node.args.kwarg:
            raise self.place(node.args.kwarg).error("kernels and their helpers name each parameter; they have no `**`")
        positional = [*node.args.posonlyargs, *node.args.args]
        self.parameters = [*positional, *filter(None, [node.args.vararg]), *node.args.kwonlyargs]
        # Python evaluated them at the `def`.
        last = zip(
            (parameter.arg for parameter in reversed(positional)), reversed(function.__defaults__ or ()), strict=False
        )
        self.defaults: dict[str, Any] = dict(last) | (function.__kwdefaults__ or {})

    def refuse_rest(self) -> None:
        if rest := self.node.args.vararg:
            raise self.place(rest).error("a kernel has a fixed number of parameters; only a helper can have a `*`")

    def place(self, node: Any) -> Place:
        start, end = self._line_starts[node.lineno], self._line_starts[node.end_lineno]
        return Place(self.file, start + node.col_offset, end + node.end_col_offset)

    def name_place(self) -> Place:
        if self.is_lambda:
            return self.place(self.node)
        name, start = self.node.name.encode(), self.place(self.node).start + len("def")
        start = max(start, self.file.text.find(name, start))
        return Place(self.file, start, start + len(name))

    def indentation(self, node: ast.stmt) -> str:
        before = self.file.text[self._line_starts[node.lineno] : self.place(node).start]
        return before.decode() if before.isspace() else " "

    def returned(self) -> Iterator[ast.expr | None]:
        """What its `return` statements give, but not those of the functions inside it."""
        pending: list[ast.AST] = list(self.node.body)
        for node in pending:
            if isinstance(node, ast.Return):
                yield node.value
            elif not isinstance(node, ast.FunctionDef):
                pending += ast.iter_child_nodes(node)

    def lookup(self, name: str) -> object:
        """What a name that is not local means now. Raises KeyError if it is undefined."""
        function = self.function
        for free, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            if free == name:
                try:
                    return cell.cell_contents
                except ValueError:
                    raise KeyError(name) from None
        return (function.__globals__ if name in function.__globals__ else vars(builtins))[name]


def _statement(function: FunctionType, whole: list[str]) -> tuple[list[str], ast.stmt | None]:
    """The function's `def`, and its lines. Empty lines stand for those before it."""
    first = function.__code__.co_firstlineno
    lines, node = _parse(whole[first - 1 :], first)
    if whole and (found := _freshness.first_line(function, whole, node)) != first:
        first = found
        lines, node = _parse(whole[first - 1 :], first)
    return ["\n"] * (first - 1) + lines, node


def _lambda(function: FunctionType, whole: list[str]) -> tuple[list[str], ast.stmt | None]:
    """A `def` that stands for a lambda. Of several on one line, it is the innermost that holds all its instructions."""
    code = function.__code__
    first = _freshness.first_line(function, whole, None) if whole else 0
    shift = first - code.co_firstlineno
    places: Any = [place for place in code.co_positions() if place[3]]

    def holds(body: Any) -> bool:
        start, end = (body.lineno - shift, body.col_offset), (body.end_lineno - shift, body.end_col_offset)
        return bool(places) and all(start <= (it[0], it[2]) and (it[1], it[3]) <= end for it in places)

    try:
        found = [it for it in ast.walk(ast.parse("".join(whole))) if isinstance(it, ast.Lambda) and it.lineno == first]
    except SyntaxError:
        return [], None
    if not (found := found if len(found) == 1 else [it for it in found if holds(it.body)]):
        return [], None
    node = ast.parse("def lambda_(): pass").body[0]
    vars(node).update(args=found[-1].args, body=[ast.copy_location(ast.Return(found[-1].body), found[-1].body)])
    return whole, ast.copy_location(node, found[-1])


def _lines(function: FunctionType) -> list[str]:
    path = function.__code__.co_filename
    linecache.checkcache(path)
    if path == "<string>" and sys.argv[:1] == ["-c"] and function.__module__ == "__main__":
        return [f"{line}\n" for line in sys.orig_argv[-len(sys.argv)].split("\n")]
    if path.startswith("<timed ") and "IPython" in sys.modules:
        return _timed_lines(function, sys.modules["IPython"].get_ipython())
    return linecache.getlines(path, function.__globals__) or _typed_lines(function)


def _timed_lines(function: FunctionType, shell: Any) -> list[str]:
    """IPython keeps the text under a `%%time` only in its history."""
    code = function.__code__
    for cell in reversed(shell.history_manager.input_hist_raw if shell else []):
        magic, _, rest = cell.lstrip().partition("\n")
        if magic.startswith("%%time") and code.co_firstlineno in _freshness.matches(
            code, text := shell.transform_cell(rest)
        ):
            return str(text).splitlines(keepends=True)
    return []


def _typed_lines(function: FunctionType) -> list[str]:
    """Python's prompt keeps them from 3.13 on. `inspect` is slow to import, so it is the last resort."""
    import inspect

    try:
        return inspect.findsource(function)[0]
    except OSError:
        return []


def _parse(lines: list[str], first: int) -> tuple[list[str], ast.stmt | None]:
    """The statement that the lines start with. Parsing the whole file would take longer than compiling does."""

    def depth(line: str) -> int:
        return len(line) - len(line.lstrip())

    if not lines:
        return [], None
    opening = "if 1:\n" if depth(lines[0]) else "\n"
    # It ends before the first line that is no deeper, unless that is inside a string, brackets or its own header.
    ends = (n for n, line in enumerate(lines) if line.strip()[:1] not in "#" and depth(line) <= depth(lines[0]))
    for end in [*filter(None, ends), len(lines)]:
        try:
            tree: Any = ast.parse(opening + "".join(lines[:end]))
        except SyntaxError:
            continue
        body = ast.increment_lineno(tree, first - 2).body
        return lines[:end], (body[0].body if depth(lines[0]) else body)[0] if body else None
    return [], None
