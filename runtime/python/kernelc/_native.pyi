from collections.abc import Callable
from typing import Any, NewType, TypeVar

import numpy as np

Image = NewType("Image", object)
Class = TypeVar("Class", bound=type)

def load(object_file: bytes, table: str, quote: Callable[[str, int], str], /) -> Image:
    """Link an object file into memory. `quote` gives what an error shows of a file's line."""

def variant() -> str:
    """The name of the variant that calls run in this process. It is empty if there is none."""

def gumath_loop(image: Image, symbol: str, /) -> int: ...
def signatures(image: Image, kernel: str, /) -> tuple[str, ...]: ...
def fits_ufunc(image: Image, kernel: str, /) -> bool:
    """Whether NumPy can express the kernel's signature."""

def result_shapes(image: Image, kernel: str, args: tuple[object, ...], /) -> tuple[tuple[str, tuple[int, ...]], ...]:
    """The dtype and the shape of each result that `call` would give for these parameters."""

def select(image: Image, kernel: str, args: tuple[object, ...], /) -> int:
    """The index of the loop that `call` would take."""

def call(
    image: Image,
    kernel: str,
    args: tuple[object, ...],
    sizes: tuple[tuple[str, int], ...],
    threads: int,
    gpu: bool,
    as_arrow: bool,
    descriptor_of: Callable[[str], np.dtype[Any]],
    /,
) -> tuple[Any, ...]:
    """Run a kernel, and give the results that it allocated: arrays, or pairs of Arrow's capsules.

    An argument is a number, an array, a literal (an array alone in a tuple), what `from_arrow` gave, or None for a
    result to allocate. It may also be what `to_gpu` gave, and the results are then such arrays too.
    """

def to_gpu(array: np.ndarray[Any, Any], /) -> object: ...
def from_gpu(array: object, descriptor_of: Callable[[str], np.dtype[Any]], /) -> np.ndarray[Any, Any]: ...
def gpu_wait() -> None: ...
def gpu_layout(array: object, /) -> tuple[str, tuple[int, ...]]:
    """The dtype's name and the shape."""

def gpu_view(array: object, start: int, shape: tuple[int, ...], strides: tuple[int, ...], /) -> object:
    """The start and the strides count elements."""

def from_arrow(schema: object, array: object, /) -> object: ...
def column_dtype(column: object, /) -> str: ...
def new_ufunc(
    name: str, signature: str, inputs: int, outputs: int, types: bytes, reorders: bool, dispatcher: object, /
) -> np.ufunc:
    """A ufunc with no loops, which calls the methods of a `Dispatcher`."""

def with_shortcut(base: Class, /) -> Class:
    """A subclass whose call goes to `_direct`, a ufunc or a tuple of shortcuts, if that can make it, else to `_call`."""

def is_by_columns(value: object, /) -> bool:
    """Whether it is a large array in Fortran order, or a part of one. No shortcut takes such an array."""

def have_shortcuts(values: tuple[object, ...], /) -> bool:
    """Whether all are numbers or NumPy's own arrays, in dtypes that the runtime takes as they are."""

def shortcut(
    image: Image,
    kernel: str,
    given: tuple[object, ...],
    defaults: tuple[object, ...],
    descriptor_of: Callable[[str], np.dtype[Any]],
    arrange: Callable[[tuple[Any, ...], tuple[Any, ...]], Any] | None,
    /,
) -> tuple[object, ...]:
    """One shortcut that calls a kernel on arguments of the kinds `given` and then the defaults, or none.

    The call returns None, its one result or a tuple of them, unless `arrange` makes something else of the results and
    the arguments.
    """

def are_plain(values: tuple[object, ...], /) -> bool:
    """Whether none can be an array of another library, or of a subclass."""

def add_loop(
    ufunc: np.ufunc,
    classes: tuple[type, ...],
    descriptors: tuple[np.dtype[Any], ...],
    image: Image,
    kernel: str,
    index: int,
    /,
) -> None:
    """Give the ufunc a loop for these DType classes, unless it has one."""
