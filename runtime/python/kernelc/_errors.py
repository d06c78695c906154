"""What the compiler says about a program."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
R = TypeVar("R")


class CompileError(Exception):
    """A kernel was refused. The message shows each error under its source line.

    `filename` and `lineno` are the place of the first, or None if it has none.
    """

    __module__ = "kernelc"

    def __init__(self, message: str, filename: str | None = None, lineno: int | None = None) -> None:
        super().__init__(message)
        self.filename = filename
        self.lineno = lineno


class CompileWarning(UserWarning):
    """A kernel compiled, but may not do what was meant."""

    __module__ = "kernelc"


def briefly(function: Callable[P, R]) -> Callable[P, R]:
    """Leaves this package's own frames out of a CompileError's traceback."""

    @wraps(function)
    def call(*args: P.args, **options: P.kwargs) -> R:
        try:
            return function(*args, **options)
        except CompileError as error:
            raise error.with_traceback(None) from None

    return call
