"""Runs the compiler, unless its answer is in the cache."""

import builtins
import json
import os
import re
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

from . import _cache, _fork, _native
from .__main__ import BINARY
from ._code import Code, Complete, error_lines
from ._errors import CompileError, CompileWarning


def compile_file(path: str) -> Code:
    return _answer(["--", path], b"", os.fsencode(os.path.abspath(path))).code()


def compile_translation(translation: bytes) -> Code:
    answer, complete = _for_this_cpu(translation)
    return answer.code(complete)


def compile_elementwise(translation: bytes) -> Code | None:
    """None if the kernel takes whole arrays."""
    answer, complete = _for_this_cpu(translation)
    return answer.code(complete) if answer.object_file else None


def _for_this_cpu(translation: bytes) -> tuple["_Answer", Complete | None]:
    """The other variants and the shaders would take several times as long, so they wait for a pickle or a GPU."""

    def complete() -> Code:
        with _fork.lock:
            return _answer([], translation, b"")._replace(messages=[]).code()

    if variant := _native.variant():
        return _answer([f"--only={variant}"], translation, b""), complete
    return _answer([], translation, b""), None


def infer_signatures(translation: bytes) -> Any:
    return _answer([], translation, b"").header["signatures"]


class _Answer(NamedTuple):
    """What `kernelc python` writes."""

    messages: list[Any]
    header: Any
    object_file: bytes

    @staticmethod
    def parse(output: bytes, is_python: bool) -> "_Answer":
        messages, _, rest = (b"\n" + output).partition(b"\n\n")
        header, _, object_file = rest.partition(b"\n")
        # Overloads share a body, and so its errors.
        lines = dict.fromkeys(line for line in messages.split(b"\n") if line)
        parsed = [json.loads(line) for line in lines]
        return _Answer(
            list(map(_in_python, parsed)) if is_python else parsed, json.loads(header or "null"), object_file
        )

    def code(self, complete: Complete | None = None) -> Code:
        for message in self.messages:
            file, line = _place(message)
            text = message["rendered"].removeprefix("warning: ")
            warnings.warn_explicit(text, CompileWarning, file or "", line or 0)
        manifest = self.header["manifest"]
        return Code(self.object_file, manifest, error_lines(manifest, self.header["sources"]), complete)


def _in_python(message: Any) -> Any:
    """The compiler's advice names NumPy's functions alone, as a `.k` file does."""
    numpy, python = vars(_fork.imported("numpy")), vars(builtins)

    def name(found: re.Match[str]) -> str:
        return f"np.{found[0]}" if found[0] in numpy and found[0] not in python else found[0]

    def code(found: re.Match[str]) -> str:
        # A datashape has the same spelling in both.
        is_type = re.search(r"\.\.\. \*|[A-Z]\w* \* [a-z]+\d|\binout\b", found[0])
        return found[0] if is_type else re.sub(r"(?<![\w.])\w+(?=[(`])|(?<![\w.])[a-z]+\d+(?=[),])", name, found[0])

    text = re.sub(
        r"(?m)^ *= help: (?!did you mean|it is ).*", lambda line: re.sub("`.*?`", code, line[0]), message["rendered"]
    )
    return message | {"rendered": text}


def _answer(args: list[str], translation: bytes, place: bytes) -> _Answer:
    compiler = os.stat(BINARY)
    key = repr((BINARY, compiler.st_size, compiler.st_mtime_ns, args, place)).encode() + translation
    cached = _cache.read(key)
    answer = _Answer.parse(cached, bool(translation)) if cached else None
    if answer is None or not translation and not all(map(_is_unchanged, answer.header["sources"])):
        output = _run(args, translation)
        answer = _Answer.parse(output, bool(translation))
        _cache.write(key, output)
    return answer


def _run(args: list[str], translation: bytes) -> bytes:
    status, output = _communicate([BINARY, "python", "--message-format=json", *args], translation)
    if status == 0:
        return output
    messages = _Answer.parse(output, bool(translation)).messages if status == 1 else []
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
