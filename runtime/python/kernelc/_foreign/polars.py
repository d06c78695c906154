"""Polars' Series and expressions. Polars would guess a result's dtype, or run the kernel on made-up rows to learn it."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy import ma

from .call import Call

TYPES = (pl.Series, pl.Expr)


def apply(call: Call) -> Any:
    if expressions := [x for x in call.operands() if isinstance(x, pl.Expr)]:
        # `pl.all()` and the like have no one dtype.
        if (
            not call.is_elementwise
            or call.options.keys() & {"out", "where"}
            or any(x.meta.has_multiple_outputs() for x in expressions)
        ):
            return call.offer(expressions)
        return call.returned(_expression(call, number) for number in range(call.ufunc.nout))
    if call.method == "at" or "out" in call.options:
        raise TypeError(f"{call.name}: a call on a Polars Series cannot write in place")
    name = next(x.name for x in call.operands() if isinstance(x, TYPES))
    results = call.converted(lambda x: _values(call, x) if isinstance(x, TYPES) else x).run()
    return call.returned(_series(name, result) for result in results)


def _expression(call: Call, number: int) -> Any:
    call = call.converted(lambda x: pl.lit(pl.Series(x)) if _is_column(x) else x)

    def on(columns: Iterable[Any]) -> Any:
        rest = iter(columns)
        return call.result(number, *(next(rest) if isinstance(x, pl.Expr) else x for x in call.inputs))

    expressions = [x for x in call.inputs if isinstance(x, pl.Expr)]
    # Polars learns the dtype from this one, in which the body does not run.
    on_no_rows = pl.map_batches(expressions, lambda columns: on(column.clear() for column in columns))
    return pl.map_batches(expressions, on, pl.dtype_of(on_no_rows), is_elementwise=True)


def _is_column(operand: Any) -> bool:
    return isinstance(operand, pl.Series | list) or type(operand) is np.ndarray and operand.ndim == 1


def _values(call: Call, series: Any) -> Any:
    series = series.to_physical()
    if series.dtype.is_nested():
        raise TypeError(f"{call.name}: a Series of {series.dtype} is not an array of numbers; kernelc.call takes lists")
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
