"""Numba's signatures and layouts, as datashapes."""

import re
from typing import NamedTuple

from ._text import Place

_CORES = r"\s*(\([\w\s,]*\)\s*,?\s*)*"
_SHORT = {
    "boolean": "bool",
    "bool_": "bool",
    "b1": "bool",
    "double": "float64",
    "intp": "int64",
    "int_": "int64",
    "intc": "int32",
    **{
        f"{kind[0]}{size}": f"{kind}{8 * size}"
        for kind in ("int", "uint", "float", "complex")
        for size in (1, 2, 4, 8, 16)
    },
}


def is_layout(text: str) -> bool:
    return bool(re.fullmatch(f"{_CORES}->{_CORES}", text)) and "(" in text


def is_signature(text: str) -> bool:
    return bool(re.fullmatch(r"[\w\s\[\]:,]*\(.*\)\s*", text)) and "*" not in text


class Type(NamedTuple):
    dtype: str
    rank: int


def _types(text: str) -> list[Type]:
    found = re.findall(r"(\w+)\s*(\[[^\]]*\])?", text)
    return [Type(_SHORT.get(name, name), axes.count(",") + 1 if axes else 0) for name, axes in found]


def elementwise(signature: str, place: Place) -> str:
    """What `vectorize` means by `float32(float32, int32)`."""
    result, parameters = map(_types, signature.split("(", 1))
    if len(result) != 1 or result[0].dtype == "void" or any(rank for _, rank in result + parameters):
        raise place.error('this signature of Numba\'s needs a layout after it, like "(n)->()"')
    return f"{', '.join(f'... * {dtype}' for dtype, _ in parameters)} -> ... * {result[0].dtype}"


def with_outputs(
    signature: str, layout: str, names: list[str], place: Place
) -> tuple[list[str], str, list[str], list[str]]:
    """A kernel that calls a function of `guvectorize`: the types of its inputs, its results, what makes each argument,
    and what it returns. An argument with no core dimensions is an array of one element if its type has an axis.
    """
    inputs, outputs = (
        [re.findall(r"\w+", core) for core in re.findall(r"\((.*?)\)", side)] for side in layout.split("->")
    )
    types, cores = _types(signature.split("(", 1)[-1]), inputs + outputs
    if not len(types) == len(cores) == len(names):
        counts = f"{len(types)} types, the layout has {len(cores)}, and the function has {len(names)} parameters"
        raise place.error(f"this signature has {counts}")
    shapes, statements, returned = [], [], []
    for number, (name, (dtype, rank), core) in enumerate(zip(names, types, cores, strict=True)):
        is_output = number >= len(inputs)
        if rank != len(core) and (core or rank > 1) or is_output and rank == 0:
            raise place.error(f"`{name}` has {rank} dimensions in this signature, which does not fit the layout")
        # A dimension may have the name of a parameter.
        sizes = [f"{size}_" if size in names else size for size in core]
        shapes.append(" * ".join(["...", *sizes, dtype]))
        if is_output:
            statements.append(f"{name} = __numpy__.zeros(({', '.join(sizes or ['1'])},), '{dtype}')")
            returned.append(name if core else f"{name}[0]")
        elif rank > len(core):
            statements.append(f"{name} = __numpy__.full(1, {name})")
    return shapes[: len(inputs)], f"-> ({', '.join(shapes[len(inputs) :])})", statements, returned
