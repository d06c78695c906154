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
        if code.co_name == "<lambda>":
            raise CompileError("a lambda cannot be compiled; write it with `def`", code.co_filename, first)
        whole = _lines(function)
        lines, node = _parse(whole[first - 1 :], first)
        if whole and (found := _freshness.first_line(function, whole, node)) != first:
            first = found
            lines, node = _parse(whole[first - 1 :], first)
        if isinstance(node, ast.AsyncFunctionDef):
            raise CompileError(f"`{code.co_name}` cannot be compiled: it is `async`", code.co_filename, first)
        if not isinstance(node, ast.FunctionDef) or node.name != code.co_name:
            where = f"{code.co_filename}:{first}"
            message = f"cannot find the source of `{code.co_name}` at {where}; define it in a file or a notebook"
            raise CompileError(message, code.co_filename, first)
        self.node = node
        # Empty lines stand for the rest of the file.
        lines = ["\n"] * (first - 1) + lines
        self.file = File(code.co_filename, "".join(lines).encode())
        self._line_starts = [0, 0, *accumulate(len(line.encode()) for line in lines)]
        for extra in (node.args.vararg, node.args.kwarg, *node.args.kwonlyargs, *node.args.defaults):
            if extra is not None:
                raise self.place(extra).error(
                    "kernels and their helpers have only positional parameters, with no defaults"
                )
        self.parameters = [*node.args.posonlyargs, *node.args.args]

    def place(self, node: Any) -> Place:
        start, end = self._line_starts[node.lineno], self._line_starts[node.end_lineno]
        return Place(self.file, start + node.col_offset, end + node.end_col_offset)

    def name_place(self) -> Place:
        name, start = self.node.name.encode(), self.place(self.node).start + len("def")
        start = max(start, self.file.text.find(name, start))
        return Place(self.file, start, start + len(name))

    def indentation(self, node: ast.stmt) -> str:
        before = self.file.text[self._line_starts[node.lineno] : self.place(node).start]
        return before.decode() if before.isspace() else " "

    def own_nodes(self) -> Iterator[ast.AST]:
        return (node for statement in self.node.body for node in ast.walk(statement))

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


def _lines(function: FunctionType) -> list[str]:
    path = function.__code__.co_filename
    linecache.checkcache(path)
    if path == "<string>" and sys.argv[:1] == ["-c"] and function.__module__ == "__main__":
        return [f"{line}\n" for line in sys.orig_argv[-len(sys.argv)].split("\n")]
    return linecache.getlines(path, function.__globals__) or _typed_lines(function)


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
