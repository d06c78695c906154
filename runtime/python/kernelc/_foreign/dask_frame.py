"""Dask's DataFrames and Series. Dask would learn a result's dtypes by running the kernel on made-up rows."""

from typing import Any

import dask.dataframe as dd
import numpy as np

from .call import Call

TYPES = (dd.DataFrame, dd.Series)


def apply(call: Call) -> Any:
    frames = [x for x in call.inputs if isinstance(x, TYPES)]
    numbers = [x for x in call.inputs if np.isscalar(x)]
    if not call.is_elementwise or len(frames) + len(numbers) < len(call.operands()):
        return call.offer(call.operands())
    # These have no rows, so the body does not run.
    metas = call.converted(lambda x: x._meta if isinstance(x, TYPES) else x).run()
    return call.returned(
        frames[0].__array_ufunc__(_OneResult(call, number), "__call__", *call.inputs, meta=meta)
        for number, meta in enumerate(metas)
    )


class _OneResult:
    """Dask takes no ufunc that has several."""

    signature, nout = None, 1

    def __init__(self, call: Call, number: int) -> None:
        self.call, self.number, self.__name__ = call._replace(inputs=()), number, call.name

    def __call__(self, *partitions: Any) -> Any:
        return self.call.result(self.number, *partitions)
