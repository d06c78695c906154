"""A decorated function with no signature that takes whole arrays. It is compiled for their dtypes and ranks.

The function becomes a helper, and a kernel calls that. The compiler infers the kernel's signature from a first
translation, in which it has no results and each axis has a name of its own.
"""

from collections import namedtuple
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np

from . import _dtypes, _gpu, _native
from ._code import Code
from ._compile import compile_translation, infer_signatures
from ._text import Piece
from ._translate import Translated, separated, suite


class Array(NamedTuple):
    """The type of an argument: a dtype or one of Python's numbers, and which of its axes are 1 and so broadcast."""

    kind: str
    ones: tuple[bool, ...] = ()
    # The kernel takes its transpose, whose rows are what lies together in memory, and turns that back.
    is_turned: bool = False
    # For a list: how deep its lists go, whether its numbers are Python's, and whether the innermost are tuples.
    listing: tuple[int, bool, bool] | None = None


class Group(NamedTuple):
    """The type of a tuple."""

    items: tuple["Array | Group", ...]
    fields: tuple[str, ...] | None


def flatten(kernel: str, value: Any, leaves: list[Any], may_turn: bool = False) -> Array | Group:
    """The type of an argument. Its numbers and arrays go to `leaves`."""
    if type(value) in (bool, int, float, complex):
        leaves.append(value)
        return Array(_dtypes.kind_of(value))
    if isinstance(value, tuple):
        return Group(tuple(flatten(kernel, item, leaves, may_turn) for item in value), getattr(value, "_fields", None))
    if isinstance(value, _gpu.GpuArray):
        leaves.append(value)
        return Array(value.dtype.name, tuple([size == 1 for size in value.shape]))
    if not isinstance(value, np.memmap | range) and not _native.are_plain((value,)):
        advice = f"a {type(value).__name__} may mean something else by their methods; pass numpy.asarray(x)"
        raise TypeError(f"{kernel} takes NumPy's arrays whole, and {advice}")
    array = np.asarray(value)
    if not (name := _dtypes.name_of(array.dtype)):
        raise TypeError(f"{kernel}: kernels cannot take the dtype {array.dtype}")
    if not (isinstance(value, np.ndarray) and array.dtype.isnative):
        array = _copied(array)
    is_turned = may_turn and _native.is_by_columns(array)
    leaves.append(array.T if is_turned else array)
    listing = _listing(value) if isinstance(value, list) else None
    return Array(name, tuple([size == 1 for size in array.shape]), is_turned, listing)


def _listing(items: list[Any]) -> tuple[int, bool, bool]:
    levels, has_tuples = 1, False
    while (types := set(map(type, items))) and types <= {list, tuple}:
        levels, has_tuples, items = levels + 1, tuple in types, list(chain.from_iterable(items))
    return levels, types <= {bool, int, float, complex}, has_tuples


def without_lists(args: Sequence[Any]) -> list[Any]:
    return [_copied(it) if type(it) is list and _native.are_plain((it,)) else it for it in args]


def _copied(value: Any) -> Any:
    """A list or the like as an array. A write to it would be lost."""
    array = np.asarray(value)
    array = array.astype(array.dtype.newbyteorder("="))
    array.flags.writeable = False
    return array


class Compiled(NamedTuple):
    name: str
    code: Code
    writes: bool
    # As the compiler describes it. A result that keeps its `argument` is that very array.
    returned: Any

    @property
    def dtypes(self) -> list[str]:
        return [result["dtype"] for _, result in _results(self.returned, "")]

    def run(self, leaves: list[Any], threads: int, on_gpu: bool) -> Any:
        stays = _gpu.GpuArray in map(type, leaves)
        if (on_gpu or stays) and any(result.get("is_found") for _, result in _results(self.returned, "")):
            problem = f"the size of a result of {self.name} depends on the data, which a GPU must be told beforehand"
            raise TypeError(f"{problem}; return an array of a fixed size, or give it a signature and pass `sizes=`")
        image = (self.code.complete() if on_gpu or stays else self.code).image
        operands = (*map(_gpu.operand, leaves), *[None] * len(self.code.kernels[self.name]["loops"][0]["outputs"]))
        made = _native.call(image, self.name, operands, (), threads, on_gpu, False, _dtypes.named)
        if stays:
            return self.arrange([_gpu.GpuArray(result) for result in made], leaves)
        return self.arrange([result if result.ndim else result[()] for result in made], leaves)

    def shortcut(self, given: tuple[Any, ...], defaults: tuple[Any, ...]) -> tuple[object, ...]:
        returned = self.returned
        is_tuple = returned and len(returned.get("items", ())) > 1 and not returned["fields"]
        parts = returned["items"] if is_tuple else [returned] if returned else []
        is_usual = all(part and "items" not in part and part["argument"] is None for part in parts)
        arrange = None if is_usual else self.arrange
        return _native.shortcut(self.code.image, self.name, given, defaults, _dtypes.named, arrange)

    def arrange(self, results: Sequence[Any], leaves: Sequence[Any]) -> Any:
        return _rebuilt(self.returned, leaves, iter(results))


def _rebuilt(part: Any, leaves: Sequence[Any], made: Iterator[Any]) -> Any:
    """What the function returns. As a closure it would refer to itself, and keep the arrays until a collection."""
    if part is None:
        return None
    if "items" in part:
        items = (_rebuilt(item, leaves, made) for item in part["items"])
        return _record(tuple(part["fields"]))(*items) if part["fields"] else tuple(items)
    return next(made) if part["argument"] is None else leaves[part["argument"]]


@cache
def _record(fields: tuple[str, ...]) -> Any:
    return namedtuple("Result", fields)


class Inferred:
    """The kernel for one list of types."""

    def __init__(self, text: Translated, types: Sequence[Array | Group], decorators: str) -> None:
        self._text, self._decorators = text, decorators
        self._taken = text.words()
        self._helper = self._fresh(text.function.name.text)
        self._classes = ""
        self._leaves: list[tuple[str, Array]] = []
        names = (parameter.text for parameter in text.function.parameters)
        self._arguments = [self._argument(name, kind) for name, kind in zip(names, types, strict=True)]

        pool = (f"{letter}{turn or ''}" for turn in count() for letter in "NMKLPQRS")
        dimensions = (name for name in pool if name not in self._taken)
        axes = [["1" if is_one else next(dimensions) for is_one in kind.ones] for _, kind in self._leaves]
        trial = self._kernel([{"shape": shape, "written": False} for shape in axes], "", [f"return {self._call()}"])
        [inferred] = infer_signatures(self._text.translation(trial, infer="signature"))
        self._parameters, self._returned = inferred["parameters"], inferred["returned"]
        self._results = list(_results(self._returned, "__result__"))
        for _, result in self._results:
            result["is_found"] = not all(result["shape"])
            result["shape"] = [size or next(dimensions) for size in result["shape"]]

    @property
    def writes_turned(self) -> bool:
        """It could then not tell a returned argument from a view of it."""
        return any(
            kind.is_turned and it["written"] for (_, kind), it in zip(self._leaves, self._parameters, strict=True)
        )

    def signature(self) -> str:
        results = _arrow([result for _, result in self._results])
        return f"{', '.join(self._types(self._parameters))} {results}".strip()

    def compile(self) -> Compiled:
        name = self._text.function.name
        written = [number for number, parameter in enumerate(self._parameters) if parameter["written"]]
        for _, result in self._results:
            result["argument"] = result["argument"] if result["argument"] in written else None
        results = {path: result for path, result in self._results if result["argument"] is None}
        if not results and not written:
            raise name.origin.error(f"`{name.text}` returns nothing, and writes to none of its arguments")

        body = [f"__result__ = {self._call()}", f"return {', '.join(results)}"]
        kernel = self._kernel(self._parameters, _arrow(list(results.values())), body)
        return Compiled(name.text, compile_translation(self._text.translation(kernel)), bool(written), self._returned)

    def _fresh(self, name: str) -> str:
        while name in self._taken:
            name += "_"
        self._taken.add(name)
        return name

    def _argument(self, name: str, kind: Array | Group) -> str:
        """What the helper is given for a parameter."""
        if isinstance(kind, Array):
            self._leaves.append((name, kind))
            value = _dtypes.NUMBERS.get(kind.kind, ("", "{0}"))[1].format(name) + ".T" * kind.is_turned
            return f"__builtins__.as_list({value}, *{kind.listing})" if kind.listing else value
        items = "".join(f"{self._argument(self._fresh(f'{name}_{n}'), item)}, " for n, item in enumerate(kind.items))
        constructor = self._fresh(f"{name}_type") if kind.fields else ""
        self._classes += f"{constructor} = namedtuple('', {list(kind.fields)})\n" if kind.fields else ""
        return f"{constructor}({items})"

    def _call(self) -> str:
        return f"{self._helper}({', '.join(self._arguments)})"

    def _types(self, parameters: Sequence[Any]) -> Iterator[str]:
        for (_, (kind, *_)), parameter in zip(self._leaves, parameters, strict=True):
            dtype = _dtypes.NUMBERS.get(kind, (kind,))[0]
            yield "inout " * parameter["written"] + " * ".join([*parameter["shape"], dtype])

    def _kernel(self, parameters: Sequence[Any], arrow: str, body: Sequence[str]) -> list[Piece]:
        function = self._text.function
        here = function.name.origin
        typed = ", ".join(
            f"{name}: {kind}" for (name, _), kind in zip(self._leaves, self._types(parameters), strict=True)
        )
        header = self._decorators + f"kernel {function.name.text}({typed}) {arrow}:"
        return [
            *(Piece(text, here) for text in (self._classes, "def ", self._helper, "(")),
            *separated(function.parameters),
            Piece(")", here),
            *suite(function),
            *self._text.body,
            Piece("\n ".join([header, *body]) + "\n", here),
        ]


def _results(part: Any, path: str) -> Iterator[tuple[str, Any]]:
    """Each number and array in what is returned, with the subscripts that reach it."""
    if part and "items" in part:
        for index, item in enumerate(part["items"]):
            yield from _results(item, f"{path}[{index}]")
    elif part:
        yield path, part


def _arrow(results: Sequence[Any]) -> str:
    types = ", ".join(" * ".join([*result["shape"], result["dtype"]]) for result in results)
    return f"-> ({types})" if len(results) > 1 else f"-> {types}" * len(results)
