"""What the compiler says about a program."""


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
