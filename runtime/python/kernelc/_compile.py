"""Runs the compiler, unless its answer is in the cache."""

import json
import os
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from . import _cache, _fork
from .__main__ import BINARY
from ._code import Code, error_lines
from ._errors import CompileError, CompileWarning


def compile_file(path: str) -> Code:
    return _compile(["--", path], b"", os.fsencode(os.path.abspath(path)))


def compile_translation(translation: bytes) -> Code:
    return _compile([], translation, b"")


class _Answer(NamedTuple):
    """What `kernelc python` writes."""

    messages: list[Any]
    header: Any
    object_file: bytes

    @staticmethod
    def parse(output: bytes) -> "_Answer":
        messages, _, rest = (b"\n" + output).partition(b"\n\n")
        header, _, object_file = rest.partition(b"\n")
        # Overloads share a body, and so its errors.
        lines = dict.fromkeys(line for line in messages.split(b"\n") if line)
        return _Answer([json.loads(line) for line in lines], json.loads(header or "null"), object_file)


def _compile(args: list[str], translation: bytes, place: bytes) -> Code:
    compiler = os.stat(BINARY)
    key = repr((BINARY, compiler.st_size, compiler.st_mtime_ns, args, place)).encode() + translation
    cached = _cache.read(key)
    answer = _Answer.parse(cached) if cached else None
    if answer is None or not translation and not all(map(_is_unchanged, answer.header["sources"])):
        output = _run(args, translation)
        answer = _Answer.parse(output)
        _cache.write(key, output)
    for message in answer.messages:
        file, line = _place(message)
        warnings.warn_explicit(message["rendered"].removeprefix("warning: "), CompileWarning, file or "", line or 0)
    manifest = answer.header["manifest"]
    return Code(answer.object_file, manifest, error_lines(manifest, answer.header["sources"]))


def _run(args: list[str], translation: bytes) -> bytes:
    status, output = _communicate([BINARY, "python", "--message-format=json", *args], translation)
    if status == 0:
        return output
    messages = _Answer.parse(output).messages if status == 1 else []
    if errors := [message for message in messages if message["level"] == "error"]:
        text = "\n".join(error["rendered"] for error in errors)
        raise CompileError(text.removeprefix("error: ").rstrip(), *_place(errors[0]))
    raise RuntimeError(f"{BINARY} ended with status {status}")


def _communicate(command: list[str], request: bytes) -> tuple[int, bytes]:
    """For a command that reads all before it writes. Importing `subprocess` would add half to a first call."""
    child, ours_to_read = _start(command, request)
    try:
        with open(ours_to_read, "rb") as reader:
            output = reader.read()
    finally:
        status = os.waitpid(child, 0)[1]
    return os.waitstatus_to_exitcode(status), output


def _start(command: list[str], request: bytes) -> tuple[int, int]:
    """Its process and the pipe of its output. A pipe has no end while a child of `fork` could still write to it."""
    with _fork.lock:
        (its_input, ours_to_write), (ours_to_read, its_output) = os.pipe(), os.pipe()
        # If it dies before it has read all, its status says so.
        with suppress(BrokenPipeError), open(ours_to_write, "wb") as writer:
            try:
                redirections = [(os.POSIX_SPAWN_DUP2, its_input, 0), (os.POSIX_SPAWN_DUP2, its_output, 1)]
                child = os.posix_spawn(command[0], command, os.environ, file_actions=redirections)
            except OSError:
                os.close(ours_to_read)
                raise
            finally:
                os.close(its_input)
                os.close(its_output)
            writer.write(request)
    return child, ours_to_read


def _place(message: Any) -> tuple[str | None, int | None]:
    span = message["span"]
    return (span["file"], span["line"]) if span else (None, None)


def _is_unchanged(source: tuple[str, str]) -> bool:
    path, text = source
    try:
        with open(path, "rb") as file:
            return file.read().decode().removeprefix("\ufeff") == text
    except (OSError, ValueError):
        return False
