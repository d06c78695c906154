"""A compiled library: all that a process needs to run its kernels."""

import json
import os
import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

from . import _native

FORMAT = 2

Lines = dict[tuple[str, int], str]
Complete = Callable[[], "Code"]


class Code:
    """An object file and its manifest, with the source lines that its errors name."""

    def __init__(self, object_file: bytes, manifest: str, lines: Lines, complete: Complete | None = None) -> None:
        """If it has code for this CPU alone, `complete` compiles it for all."""
        self._parts, self._complete = (object_file, manifest, lines), complete and cache(complete)
        self.object_file = object_file
        parsed = json.loads(manifest)
        if parsed["format"] not in range(1, FORMAT + 1):
            raise ValueError(f"it has format {parsed['format']}, and this kernelc reads up to {FORMAT}")
        machine = os.uname().machine.replace("arm64", "aarch64")
        if not parsed["target"].startswith(machine) or sys.platform not in parsed["target"]:
            raise ValueError(f"it was built for {parsed['target']}, and this is {sys.platform} on {machine}")
        self.image = _native.load(object_file, parsed["table"], partial(_quote, lines))
        self.kernels: dict[str, Any] = {kernel["name"]: kernel for kernel in parsed["kernels"]}
        for name, kernel in self.kernels.items():
            if _native.signatures(self.image, name) != tuple(loop["signature"] for loop in kernel["loops"]):
                raise ValueError("its manifest and its object file are of different builds")

    def __reduce__(self) -> tuple[Any, ...]:
        return Code, self.complete()._parts

    def complete(self) -> "Code":
        """With every variant, and with shaders."""
        return self._complete() if self._complete else self

    def loops(self, kernel: str) -> list["Loop"]:
        listed = enumerate(self.kernels[kernel]["loops"])
        return [Loop(self, kernel, index, (*loop["inputs"], *loop["outputs"])) for index, loop in listed]


class Loop(NamedTuple):
    code: Code
    kernel: str
    number: int
    dtypes: tuple[str, ...]

    @property
    def manifest(self) -> Any:
        return self.code.kernels[self.kernel]["loops"][self.number]


def error_lines(manifest: str, sources: list[tuple[str, str]]) -> Lines:
    """The lines that a library's errors name. A file may be given in several parts, each padded with empty lines."""
    loops = (loop for kernel in json.loads(manifest)["kernels"] for loop in kernel["loops"])
    places = {(error["file"], error["line"]) for loop in loops for error in loop["errors"]}
    lines = (((name, n), line.strip()) for name, text in sources for n, line in enumerate(text.split("\n"), 1))
    return {place: line for place, line in lines if line and place in places}


def _quote(lines: Lines, file: str, line: int) -> str:
    return f"\n    {lines[file, line]}" if (file, line) in lines else ""
