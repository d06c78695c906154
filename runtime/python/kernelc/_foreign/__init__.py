"""Calls on the arrays of other libraries.

A library's `__array_ufunc__` is written for NumPy's own ufuncs. It may know one by its name, try it on made-up values,
guess its result's dtype, or run it on the values under a mask. So each library that does has a module here, with its
`TYPES` and an `apply(call)`, which takes off that library's layer and repeats the call.
"""

from typing import Any

from .. import _fork, _lossless
from .._ufunc import UFunc
from .call import Call

# The package that defines a type, and the module for it. An earlier one's arrays may hold a later one's.
_ADAPTERS = {
    "dask.dataframe": "dask_frame",
    "dask.array": "dask_array",
    "pandas": "pandas",
    "polars": "polars",
    "numpy.ma": "masked",
}


def apply(ufunc: UFunc, method: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    call = Call.of(ufunc, method, args, options)
    call = call.converted(lambda x: _lossless.with_masks(call.name, x))
    operands = call.operands()
    modules = {f"{cls.__module__}." for operand in operands for cls in type(operand).__mro__}
    names = [name for package, name in _ADAPTERS.items() if any(it.startswith(f"{package}.") for it in modules)]
    adapters = [_fork.imported(f"{__name__}.{name}") for name in names]
    adapters = [adapter for adapter in adapters if any(isinstance(operand, adapter.TYPES) for operand in operands)]
    adapted = tuple(cls for adapter in adapters for cls in adapter.TYPES)

    result = call.offer([operand for operand in operands if not isinstance(operand, adapted)])
    for adapter in adapters:
        if result is NotImplemented:
            result = adapter.apply(call)
    if result is not NotImplemented:
        return result
    if any(map(call.overrides, operands)):
        types = ", ".join(type(operand).__name__ for operand in operands)
        raise TypeError(f"{call.name}: `{method}` is not implemented for the operands {types}")
    for operand in operands:
        _lossless.check(call.name, operand)
    return getattr(ufunc.ufunc, method)(*call.inputs, **call.options)
