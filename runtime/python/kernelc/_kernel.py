"""What stands behind a ufunc or a plain callable: a kernel's loops, and how one is chosen."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Any

import numpy as np

from . import _dtypes, _native
from ._code import Code, Loop


class Kernel(ABC):
    """It pickles, with its machine code."""

    name: str
    doc: str
    parameters: tuple[str, ...]
    results: int
    # NumPy's spelling of the core dimensions, or None if no ufunc can have them.
    gufunc: str | None
    # Whether a loop takes a Python number as such, and not as a value of the dtype that it is passed in.
    takes_python_numbers: bool
    # It has turned out to be no ufunc, but a function of whole arrays.
    takes_arrays = False
    has_inout = False
    defaults: Mapping[str, Any] = MappingProxyType({})
    # A number, "reorderable" or None, as in Numba.
    identity: Any = None

    @property
    def is_ufunc(self) -> bool:
        """Whether that is known."""
        return True

    def bind(self, args: tuple[Any, ...], options: dict[str, Any]) -> tuple[Any, ...]:
        """The positional arguments, with those for the other parameters taken out of `options`, or their defaults."""
        for name in self.parameters[len(args) :]:
            if name not in options and name not in self.defaults:
                others = f"; its keywords were {', '.join(options)}" if options else ""
                raise TypeError(f"{self.name}({', '.join(self.parameters)}) got no `{name}`{others}")
            args += (options.pop(name) if name in options else self.defaults[name],)
        return args

    def route(self, args: Sequence[Any], options: dict[str, Any], run: Callable[["Kernel", Sequence[Any]], Any]) -> Any:
        """Make a call. `run` does so for a kernel that has loops, which is this one or stands for it."""
        return run(self, args)

    def shortcut(self, given: tuple[Any, ...]) -> tuple[object, ...]:
        """What `_native.shortcut` gives for positional arguments with which a call has just been made, if any."""
        return ()

    def axes(self, axis: int) -> list[tuple[int, ...]]:
        """Where `axis=` puts the core dimension of each input and result."""
        raise TypeError(f"{self.name} has no core dimensions, so it takes no `axis`")

    @property
    def cores(self) -> list[list[str]]:
        """The core dimensions of a ufunc's inputs and results."""
        assert self.gufunc is not None
        return [core.split(",") if core else [] for core in re.findall(r"\((.*?)\)", self.gufunc)]

    @abstractmethod
    def loops(self) -> list[Loop]:
        """Those that are compiled."""

    @abstractmethod
    def select(self, inputs: Sequence[Any]) -> Loop:
        """The loop for these inputs, each an argument of `_native.call`. Their shapes do not matter."""

    @abstractmethod
    def select_fixed(self, inputs: Sequence[Any], fixed: Sequence[str | None]) -> Loop:
        """The same where `dtype=` or `signature=` has fixed the dtypes of some arguments."""

    @abstractmethod
    def code(self, inputs: Sequence[Any]) -> Code:
        """A library in which the runtime will find the loop."""

    @abstractmethod
    def content(self) -> bytes:
        """What it is compiled from, or to."""


class Declared(Kernel):
    """A kernel with signatures."""

    takes_python_numbers = False

    def __init__(self, code: Code, name: str) -> None:
        listed, self._code, self.name = code.kernels[name], code, name
        self.parameters = tuple(parameter["name"] for parameter in listed["parameters"])
        self.defaults = {it["name"]: it["default"] for it in listed["parameters"] if "default" in it}
        self.has_inout = any(parameter["inout"] for parameter in listed["parameters"])
        self.results = len(listed["loops"][0]["outputs"])
        self.gufunc = listed["loops"][0]["gufunc"] if _native.fits_ufunc(code.image, name) else None
        signatures = "".join(f"\n    {loop['signature']}" for loop in listed["loops"])
        self.doc = f"{listed['doc']}\n\nSignatures:{signatures}".lstrip()

    def __reduce__(self) -> tuple[Any, ...]:
        return Declared, (self._code, self.name), {"defaults": dict(self.defaults), "identity": self.identity}

    def shortcut(self, given: tuple[Any, ...]) -> tuple[object, ...]:
        defaults = self.bind(given, {})[len(given) :]
        return _native.shortcut(self._code.image, self.name, given, defaults, _dtypes.named, None)

    def axes(self, axis: int) -> list[tuple[int, ...]]:
        listed = self._code.kernels[self.name]
        cores = re.findall(r"\((.*?)\)", listed["loops"][0]["gufunc"])
        if any("," in core for core in cores):
            raise TypeError(f"{self.name} has several core dimensions in one array, so it takes `axes`, not `axis`")
        # An array that all positions share has no other axes.
        shared = {n for n, parameter in enumerate(listed["parameters"]) if not parameter["ellipsis"]}
        is_whole = len(shared) == len(self.parameters)
        return (
            [(-1 if n in shared and not is_whole else axis,) if core else () for n, core in enumerate(cores)]
            if any(cores)
            else super().axes(axis)
        )

    def loops(self) -> list[Loop]:
        return self._code.loops(self.name)

    def select(self, inputs: Sequence[Any]) -> Loop:
        return self.loops()[_native.select(self._code.image, self.name, tuple(inputs))]

    def select_fixed(self, inputs: Sequence[Any], fixed: Sequence[str | None]) -> Loop:
        def is_safe(loop: Loop) -> bool:
            dtypes = map(_dtypes.named, loop.dtypes)
            return all(np.result_type(value, dtype) == dtype for value, dtype in zip(inputs, dtypes, strict=False))

        loops = [loop for loop in self.loops() if agrees(loop, fixed)]
        if not loops:
            raise no_loop(self, fixed)
        # NumPy goes on to judge an unsafe cast by its `casting=`.
        return next(filter(is_safe, loops), loops[0])

    def code(self, inputs: Sequence[Any]) -> Code:
        return self._code

    def content(self) -> bytes:
        return self._code.object_file

    def sibling(self, suffix: str) -> "Declared | None":
        """The kernel of its library whose name is its own with a suffix."""
        return Declared(self._code, self.name + suffix) if self.name + suffix in self._code.kernels else None


def agrees(loop: Loop, fixed: Sequence[str | None]) -> bool:
    return all(wanted in (None, dtype) for wanted, dtype in zip(fixed, loop.dtypes, strict=True))


def no_loop(kernel: Kernel, fixed: Sequence[str | None]) -> TypeError:
    names = [name or "any" for name in fixed]
    wanted = f"{', '.join(names[: len(kernel.parameters)])} -> {', '.join(names[len(kernel.parameters) :])}"
    signatures = "".join(f"\n  {loop.manifest['signature']}" for loop in kernel.loops())
    return TypeError(f"{kernel.name}: no loop has the dtypes {wanted}. The loops are:{signatures}")
