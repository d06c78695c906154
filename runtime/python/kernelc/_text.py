"""Text in the kernel language that remembers where in the user's Python each piece came from."""

import json
from collections.abc import Iterable
from typing import NamedTuple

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


def translation(pieces: Iterable[Piece], *, infer: bool = False) -> str:
    """What the compiler reads. With `infer`, it works out the kernels' results."""
    files: dict[File, int] = {}
    listed = [(text, files.setdefault(file, len(files)), start, end) for text, (file, start, end) in pieces if text]
    texts = [(name.encode(errors="replace").decode(), text.decode()) for name, text in files]
    return json.dumps({"files": texts, "pieces": listed, "infer": infer})
