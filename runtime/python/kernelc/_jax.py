"""Kernels on JAX's arrays. XLA calls back with its own buffers, which the kernel reads and writes in place."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import jax
import numpy as np
from jax.experimental.buffer_callback import buffer_callback

from ._operation import Operation, stand_in


def apply(function: Any, args: Sequence[Any]) -> Any:
    operation = Operation.of(function)
    args = [jax.numpy.asarray(it) if isinstance(it, np.ndarray | np.generic | list) else it for it in args]
    for value in args:
        if not isinstance(value, jax.Array | int | float | complex):
            raise TypeError(f"{operation.name} takes only arrays and numbers beside JAX's; fix {value!r} in a lambda")
    return operation.plan([_type_of(it) for it in args]).arrange(_differentiable(operation, args))


def _type_of(value: Any) -> Any:
    return stand_in(value.dtype, value.shape) if isinstance(value, jax.Array) else value


def _with_arrays(args: Sequence[Any], arrays: Sequence[Any]) -> list[Any]:
    """Python's numbers stay out of JAX's sight, so that they stay Python's."""
    rest = iter(arrays)
    return [it if isinstance(it, int | float | complex) else next(rest) for it in args]


def _arrays(args: Sequence[Any]) -> list[Any]:
    return [it for it in args if isinstance(it, jax.Array)]


def _differentiable(operation: Operation, args: Sequence[Any]) -> list[Any]:
    types = [_type_of(it) for it in args]
    positions = [n for n, it in enumerate(args) if isinstance(it, jax.Array)]

    @jax.custom_vjp  # type: ignore[untyped-decorator]
    def call(*arrays: Any) -> list[Any]:
        return _batchable(operation, _with_arrays(types, arrays))

    def forward(*primals: Any) -> tuple[list[Any], Any]:
        arrays = [it.value for it in primals]
        # A pytree's structure is static, so it can say which arguments vary.
        return call(*arrays), (arrays, [() if it.perturbed else None for it in primals])

    def backward(saved: Any, cotangents: list[Any]) -> tuple[Any, ...]:
        varying = {n for n, mark in zip(positions, saved[1], strict=True) if mark is not None}
        is_inexact = tuple(bool(jax.numpy.issubdtype(it.dtype, np.inexact)) for it in cotangents)
        pullback, given = operation.pullback(tuple(n in varying for n in range(len(types))), is_inexact)
        seeds = [
            it if isinstance(it, jax.Array) else jax.numpy.zeros(it.shape, it.dtype)
            for it, inexact in zip(cotangents, is_inexact, strict=True)
            if inexact
        ]
        found = dict(zip(given, _differentiable(pullback, [*_with_arrays(types, saved[0]), *seeds]), strict=True))
        return tuple(found[n].astype(types[n].dtype) if n in varying else None for n in positions)

    call.defvjp(forward, backward, symbolic_zeros=True)
    return list(call(*_arrays(args)))


def _batchable(operation: Operation, args: Sequence[Any]) -> list[Any]:
    """Under `vmap`, a kernel with a source is compiled for whole batches. Any other is called for each row."""
    types = [_type_of(it) for it in args]
    call = partial(_run, operation, types)
    if not operation.has_source:
        return call(*_arrays(args))

    def over_rows(size: int, is_batched: list[bool], *arrays: Any) -> tuple[list[Any], list[bool]]:
        rest, count = iter(is_batched), len(operation.plan(types).types(types))
        mapped = operation.mapped(tuple(isinstance(it, np.ndarray) and next(rest) for it in types), count)
        return _batchable(mapped, _with_arrays(types, arrays)), [True] * count

    batchable = jax.custom_batching.custom_vmap(lambda *arrays: call(*arrays))
    batchable.def_vmap(over_rows)
    return list(batchable(*_arrays(args)))


def _run(operation: Operation, types: Sequence[Any], *arrays: Any) -> list[Any]:
    plan = operation.plan(types)
    results = [jax.ShapeDtypeStruct(shape, dtype) for dtype, shape in plan.types(types)]
    for result in results:
        if jax.dtypes.canonicalize_dtype(result.dtype) != result.dtype:
            raise TypeError(f"{operation.name} gives {result.dtype}, which JAX has only with `jax_enable_x64`")

    def run(context: Any, outputs: list[Any], *inputs: Any) -> None:
        plan.run(_with_arrays(types, [np.asarray(it) for it in inputs]), [np.asarray(it) for it in outputs])

    return list(buffer_callback(run, results, vmap_method="sequential")(*arrays))
