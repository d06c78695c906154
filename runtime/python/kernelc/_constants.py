"""Python's numbers, arrays, lists and tuples as constants of the kernel language."""

from collections.abc import Iterator
from collections.abc import Set as AbstractSet
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _dtypes, _values
from ._text import Place, Table

# The compiler's limit, which is checked here so that a larger array is never copied.
TABLE_BYTES = 64 << 20

# A list of Python's numbers has the last of these kinds that it holds.
_KINDS = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}


class _NotConstant(Exception):
    pass


def constant(value: object, place: Place) -> list[str] | None:
    """The parts of an expression for a number, an array, or a list or a tuple of those. `place` names the value."""
    try:
        return list(_parts(value, place))
    except _NotConstant:
        return None


def _parts(value: Any, place: Place) -> Iterator[str]:
    if isinstance(value, np.generic) or type(value) is np.ndarray:
        if not (dtype := _values.cast_to(value.dtype)):
            raise _NotConstant
        yield _table(np.asarray(value), place) if value.ndim else f"{dtype}({_number(value.tolist())})"
    elif not isinstance(value, list | tuple):
        yield _number(value)
    # A variable can index only a list, but a list's items all take one type.
    elif isinstance(value, tuple) and len(set(map(type, value))) > 1:
        yield from _items("(", value, ")", place)
    elif table := _table_of_list(value, place):
        yield table
    else:
        yield from _items("[", value, "]", place)


def _items(opener: str, items: Any, closer: str, place: Place) -> Iterator[str]:
    yield opener
    for item in items:
        yield from _parts(item, place)
        yield ", "
    yield closer


def _number(value: object) -> str:
    if isinstance(value, bool):
        return repr(value)
    if isinstance(value, int):
        return hex(value) if abs(value) >> 64 else int.__repr__(value)
    if isinstance(value, float):
        return float.__repr__(value)
    if isinstance(value, complex):
        return f"complex({_number(value.real)}, {_number(value.imag)})"
    raise _NotConstant


def _table(
    array: NDArray[Any], place: Place, sequences: AbstractSet[type] = frozenset(), is_weak: bool = False
) -> Table:
    """`sequences` are the types of its innermost lists or tuples, if it is made of such."""
    _require_size(array.nbytes, place)
    data = array.astype(array.dtype.newbyteorder("<") if array.dtype.byteorder == ">" else array.dtype, copy=False)
    kinds = {"list": bool(sequences), "tuples": any(issubclass(kind, tuple) for kind in sequences), "weak": is_weak}
    return Table.of(data.tobytes(), dtype=array.dtype.name, shape=array.shape, **kinds)


def _table_of_list(value: Any, place: Place) -> Table | None:
    """None unless its rows are equally long, and hold only Python's numbers or only one dtype."""
    leaves, types, innermost = [value], {type(value)}, set[type]()
    while types and all(issubclass(kind, list | tuple) for kind in types) and len(set(map(len, leaves))) == 1:
        _require_size(len(leaves) * len(leaves[0]), place)
        leaves = list(chain.from_iterable(leaves))
        innermost, types = types, set(map(type, leaves))
    if types and types <= _KINDS.keys():
        dtype = [dtype for kind, dtype in _KINDS.items() if kind in types][-1]
        if dtype is not np.int64 and any(type(leaf) is int and abs(leaf) > 1 << 53 for leaf in leaves):
            return None
        # Integers that int64 cannot hold are uint64 if all of them fit that.
        is_weak = dtype is not np.int64 or max(leaves) < 1 << 63
        try:
            return _table(np.array(value, dtype if is_weak else np.uint64), place, innermost, is_weak)
        except OverflowError:
            return None
    is_numpy = all(kind is np.ndarray or issubclass(kind, np.generic) for kind in types)
    if is_numpy and len({(leaf.dtype, leaf.shape) for leaf in leaves}) == 1 and _dtypes.name_of(leaves[0].dtype):
        _require_size(len(leaves) * leaves[0].nbytes, place)
        return _table(np.array(value), place, innermost)
    return None


def _require_size(size: int, place: Place) -> None:
    if size > TABLE_BYTES:
        limit = f"the limit of {TABLE_BYTES >> 20} MiB for a constant array"
        raise place.error(f"`{place.copy().text}` is past {limit}; pass it as a parameter")
