"""Polars' Series and expressions. Polars would guess a result's dtype, or run the kernel on made-up rows to learn it."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy import ma

from .. import _dtypes
from .._errors import CompileError
from . import axes
from .call import Call

TYPES = (pl.Series, pl.Expr)


def apply(call: Call) -> Any:
    if expressions := [x for x in call.operands() if isinstance(x, pl.Expr)]:
        # `pl.all()` and the like have no one dtype.
        are_several = any(x.meta.has_multiple_outputs() for x in expressions)
        if call.ufunc.signature:
            if are_several or call.options:
                raise TypeError(
                    f"{call.name}: with core dimensions, a call takes expressions of one column, and no options"
                )
            return call.returned(_on_whole_columns(call, number) for number in range(call.ufunc.nout))
        if not call.is_elementwise or call.options.keys() & {"out", "where"} or are_several:
            return call.offer(expressions)
        return call.returned(_expression(call, number) for number in range(call.ufunc.nout))
    if call.method == "at" or "out" in call.options:
        raise TypeError(f"{call.name}: a call on a Polars Series cannot write in place")
    name = next(x.name for x in call.operands() if isinstance(x, TYPES))
    results = call.converted(lambda x: _values(call, x) if isinstance(x, TYPES) else x).run()
    return call.returned(_series(name, result) for result in results)


def _expression(call: Call, number: int) -> Any:
    call = call.converted(lambda x: pl.lit(_series("", x) if ma.isMA(x) else pl.Series(x)) if _is_column(x) else x)

    def on(columns: Iterable[Any]) -> Any:
        return call.result(number, *_inputs(call, columns))

    expressions = [x for x in call.inputs if isinstance(x, pl.Expr)]
    return pl.map_batches(expressions, on, _dtype(expressions, on), is_elementwise=True)


def _dtype(expressions: list[Any], on_no_rows: Callable[[Sequence[Any]], Any]) -> Any:
    """Polars learns it from a Series of no rows, for which the body does not run."""

    def example(columns: Sequence[Any]) -> Any:
        try:
            return on_no_rows([column.clear() for column in columns])
        except (TypeError, CompileError):
            # Polars would hide the message here. The real call fails in the same way.
            return pl.Series()

    return pl.dtype_of(pl.map_batches(expressions, example))


def _on_whole_columns(call: Call, number: int) -> Any:
    """The kernel sees each column, or each group of it, as a Series."""
    expressions, slot = [x for x in call.inputs if isinstance(x, pl.Expr)], call.ufunc.nin + number
    rank = len(axes.dimensions(call._replace(inputs=_inputs(call, [np.empty(0)] * len(expressions))))[slot])
    if rank > 1:
        raise TypeError(f"{call.name}: a result of {rank} dimensions cannot be a Polars expression")

    def on(columns: Sequence[Any]) -> Any:
        result = call.result(number, *_inputs(call, columns))
        return result if rank else pl.Series(np.reshape(result, 1))

    def no_rows(columns: Sequence[Any]) -> Any:
        inputs = [_values(call, x) if isinstance(x, pl.Series) else x for x in _inputs(call, columns)]
        return pl.Series(np.empty(0, _dtypes.named(_loop_dtypes(call, inputs)[slot])))

    return pl.map_batches(expressions, on, _dtype(expressions, no_rows), returns_scalar=not rank)


def _loop_dtypes(call: Call, inputs: list[Any]) -> Sequence[str]:
    """As in a ufunc's call, a list is a literal only if no loop takes its default dtype."""
    select = call.ufunc._kernel.select
    arrays = [x if type(x) in _dtypes.PYTHON_NUMBERS else np.asarray(x) for x in inputs]
    try:
        return select(arrays).dtypes
    except TypeError:
        return select([(y,) if isinstance(x, list | tuple) else y for x, y in zip(inputs, arrays, strict=True)]).dtypes


def _inputs(call: Call, columns: Iterable[Any]) -> list[Any]:
    """With these in place of the expressions."""
    rest = iter(columns)
    return [next(rest) if isinstance(x, pl.Expr) else x for x in call.inputs]


def _is_column(operand: Any) -> bool:
    return isinstance(operand, pl.Series | list) or isinstance(operand, np.ndarray) and operand.ndim == 1


def _values(call: Call, series: Any) -> Any:
    if series.dtype.is_nested():
        raise TypeError(f"{call.name}: a Series of {series.dtype} is not an array of numbers; kernelc.call takes lists")
    if not (series.dtype.is_integer() or series.dtype.is_float() or series.dtype == pl.Boolean):
        raise TypeError(f"{call.name}: kernels cannot take the dtype {series.dtype}")
    if not series.has_nulls():
        return series.to_numpy()
    return ma.array(series.fill_null(strategy="zero").to_numpy(), mask=series.is_null().to_numpy())


def _series(name: str, result: Any) -> Any:
    if np.ndim(result) == 0:
        return result
    series = pl.Series(name, ma.getdata(result))
    if not ma.is_masked(result):
        return series
    if result.ndim > 1:
        raise ValueError("the result has missing values and several dimensions, so it cannot be a Polars Series")
    return series.set(pl.Series(result.mask), None)
