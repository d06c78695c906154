"""Kernels on PyTorch's tensors. All go through one operator, which is told the kernel by its key."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from . import _dtypes
from ._operation import Operation, stand_in

_OPERATIONS: dict[str, Operation] = {}


# Dynamo would trace the search for a plan, which is not for it to follow.
@torch.compiler.disable  # type: ignore[untyped-decorator]
def apply(function: Any, args: Sequence[Any]) -> Any:
    operation = Operation.of(function)
    args = [torch.as_tensor(it) if isinstance(it, np.ndarray | np.generic | list) else it for it in args]
    for value in args:
        if not isinstance(value, torch.Tensor | int | float | complex | torch.SymInt | torch.SymFloat):
            raise TypeError(f"{operation.name} takes only arrays and numbers beside tensors; fix {value!r} in a lambda")
        if isinstance(value, torch.Tensor) and value.device.type != "cpu":
            raise TypeError(f"{operation.name} takes tensors on the CPU, and one is on {value.device}")
        # An operator without a forward rule would give zeros.
        if isinstance(value, torch.Tensor) and torch.autograd.forward_ad.unpack_dual(value).tangent is not None:
            raise TypeError(f"{operation.name} has no forward mode in PyTorch; use kernelc.jvp")
    return operation.plan([_type_of(it) for it in args]).arrange(operator(*operands(operation, args)))


def operands(operation: Operation, args: Sequence[Any]) -> tuple[str, list[bool], list[Any], list[Any]]:
    """What the operator takes for a call."""
    _OPERATIONS.setdefault(operation.key, operation)
    tensors, numbers = ([it for it in args if isinstance(it, torch.Tensor) == wanted] for wanted in (True, False))
    return operation.key, [isinstance(it, torch.Tensor) for it in args], tensors, numbers


def _merged(is_tensor: Sequence[bool], tensors: Sequence[Any], numbers: Sequence[Any]) -> list[Any]:
    sources = [iter(numbers), iter(tensors)]
    return [next(sources[it]) for it in is_tensor]


def _dtype(tensor: Any) -> _dtypes.DType:
    return _dtypes.named(str(tensor.dtype).removeprefix("torch."))


def _type_of(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return stand_in(_dtype(value), [int(size) for size in value.shape])
    return int(value) if isinstance(value, torch.SymInt) else 0.0 if isinstance(value, torch.SymFloat) else value


def _view(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    tensor = value.detach().resolve_conj().resolve_neg()
    return tensor.view(torch.int16).numpy().view(_dtype(value)) if value.dtype is torch.bfloat16 else tensor.numpy()


def _allocate(key: str, is_tensor: list[bool], tensors: list[Any], numbers: list[Any]) -> list[Any]:
    args = [_type_of(it) for it in _merged(is_tensor, tensors, numbers)]
    types = _OPERATIONS[key].plan(args).types(args)
    return [torch.empty(shape, dtype=getattr(torch, dtype.name), device="cpu") for dtype, shape in types]


def _run(key: str, is_tensor: list[bool], tensors: list[Any], numbers: list[Any]) -> list[Any]:
    args, results = (
        [_view(it) for it in _merged(is_tensor, tensors, numbers)],
        _allocate(key, is_tensor, tensors, numbers),
    )
    _OPERATIONS[key].plan(args).run(args, [_view(result) for result in results])
    return results


def _save(ctx: Any, inputs: tuple[Any, ...], output: list[Any]) -> None:
    ctx.key, ctx.is_tensor, tensors, ctx.numbers = inputs
    ctx.is_inexact = tuple(result.is_floating_point() or result.is_complex() for result in output)
    ctx.save_for_backward(*tensors)


def _backward(ctx: Any, cotangents: list[Any]) -> tuple[Any, ...]:
    args = _merged(ctx.is_tensor, ctx.saved_tensors, ctx.numbers)
    is_wanted = tuple(_merged(ctx.is_tensor, ctx.needs_input_grad[2], [False] * len(ctx.numbers)))
    pullback, positions = _OPERATIONS[ctx.key].pullback(is_wanted, ctx.is_inexact)
    # PyTorch's complex gradients are the conjugates of ours.
    given = [it.conj() for it, inexact in zip(cotangents, ctx.is_inexact, strict=True) if inexact]
    found = dict(zip(positions, operator(*operands(pullback, [*args, *given])), strict=True))
    gradients = [found[n].conj() if is_wanted[n] else None for n, it in enumerate(ctx.is_tensor) if it]
    return None, None, gradients, None if ctx.numbers else []


_SCHEMA = "(str key, bool[] is_tensor, Tensor[] tensors, Scalar[] numbers) -> Tensor[]"
operator = torch.library.custom_op("kernelc::call", _run, mutates_args=(), device_types="cpu", schema=_SCHEMA)
operator.register_fake(_allocate)
operator.register_autograd(_backward, setup_context=_save)
