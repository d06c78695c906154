"""Text in the kernel language that remembers where in the user's Python each piece came from."""

import json
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

from ._errors import CompileError


class File(NamedTuple):
    name: str
    text: bytes


class Place(NamedTuple):
    """A range of bytes."""

    file: File
    start: int
    end: int

    def copy(self) -> "Piece":
        return Piece(self.file.text[self.start : self.end].decode(), self)

    def error(self, message: str) -> CompileError:
        before = self.file.text[: self.start].decode().split("\n")
        line, text = len(before), self.file.text.decode().split("\n")[len(before) - 1]
        place = f"{self.file.name}:{line}:{len(before[-1]) + 1}"
        return CompileError(f"{message}\n --> {place}\n    {text.strip()}", self.file.name, line)


class Piece(NamedTuple):
    text: str
    origin: Place


class Symbol:
    """A name that changes if it would hide another. That is known once every function has been read."""

    def __init__(self, name: str) -> None:
        self.name = name


Draft = list[tuple[str | Symbol, Place]]


class Table(str):
    """An empty list in the text, in whose place the compiler puts an array."""

    data: bytes
    layout: dict[str, Any]

    @staticmethod
    def of(data: bytes, **layout: Any) -> "Table":
        table = Table("[]")
        table.data, table.layout = data, layout
        return table


def translation(pieces: Iterable[Piece], private: int, *, infer: str = "") -> bytes:
    """What the compiler reads. It exports all but the first `private` kernels.

    infer: "results" for those of elementwise kernels, or "signature" for only a description of each kernel.
    """
    files: dict[File, int] = {}
    listed = [(text, files.setdefault(file, len(files)), start, end) for text, (file, start, end) in pieces if text]
    texts = [(name.encode(errors="replace").decode(), text.decode()) for name, text in files]
    starts = accumulate((len(text.encode()) for text, *_ in listed), initial=0)
    tables = [(start, text) for start, (text, *_) in zip(starts, listed, strict=False) if isinstance(text, Table)]
    layouts = [{"start": start, **table.layout} for start, table in tables]
    header = json.dumps({"files": texts, "pieces": listed, "tables": layouts, "private": private, "infer": infer})
    return b"".join([header.encode(), b"\n", *(table.data for _, table in tables)])
