"""Time plain NumPy functions on the default GPU against PyTorch with CUDA, and hold both to the same results.

Arrays stay on the GPU, and both sides allocate their results. It needs the `kernelc` package, PyTorch and an NVIDIA GPU.
"""

import argparse
import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import kernelc
import numpy as np
import torch
from torch.nn import functional

ROUNDS, SPELL = 3, 0.02
ELEMENTS, SIDE = 1 << 26, 1 << 13


@dataclass
class Case:
    name: str
    function: Callable[..., Any]
    peer: Callable[..., Any]
    shapes: tuple[tuple[int, ...], ...]
    dtype: str


CASES: list[Case] = []


def case(peer: Callable[..., Any], *shapes: tuple[int, ...], dtype: str = "float32") -> Callable[[Any], Any]:
    def add_case(function: Any) -> Any:
        name = f"{function.__name__} {'x'.join(map(str, shapes[0]))}"
        CASES.append(Case(name, function, peer, shapes, dtype))
        return function

    return add_case


@case(torch.add, (256,), (256,))
@case(torch.add, (ELEMENTS,), (ELEMENTS,))
def add(a: Any, b: Any) -> Any:
    return a + b


@case(lambda gate, up: functional.silu(gate) * up, (ELEMENTS,), (ELEMENTS,))
def swiglu(gate: Any, up: Any) -> Any:
    return gate / (1 + np.exp(-gate)) * up


@case(lambda x: 0.5 * x, (ELEMENTS,), dtype="float16")
def halve(x: Any) -> Any:
    return 0.5 * x


@case(torch.add, (SIDE, SIDE), (SIDE,))
def add_row(x: Any, row: Any) -> Any:
    return x + row


@case(lambda x: x.T.contiguous(), (SIDE, SIDE))
def transpose(x: Any) -> Any:
    return x.T.copy()


@case(lambda x: x.softmax(-1), (1 << 11, 1 << 15))
@case(lambda x: x.softmax(-1), (1 << 14, 1 << 12))
@case(lambda x: x.softmax(-1), (1 << 16, 1 << 10))
@case(lambda x: x.softmax(-1), (1 << 19, 1 << 7))
def softmax(x: Any) -> Any:
    e = np.exp(x - x.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True)


@case(lambda x, gain, shift: functional.layer_norm(x, (768,), gain, shift), (1 << 16, 768), (768,), (768,))
def layer_norm(x: Any, gain: Any, shift: Any) -> Any:
    centred = x - x.mean(axis=-1, keepdims=True)
    return centred / np.sqrt((centred * centred).mean(axis=-1, keepdims=True) + 1e-5) * gain + shift


@case(lambda x: x @ x, (ELEMENTS,))
def sum_of_squares(x: Any) -> Any:
    return np.sum(x * x)


@case(lambda x: x.sum(0), (SIDE, SIDE))
def column_sums(x: Any) -> Any:
    return x.sum(axis=0)


@case(lambda x: x.argmax(1), (SIDE, SIDE))
def row_argmax(x: Any) -> Any:
    return x.argmax(axis=1)


@case(torch.matmul, (SIDE, SIDE), (SIDE,))
def matvec(m: Any, v: Any) -> Any:
    return m @ v


@case(lambda m, v: v @ m, (SIDE, SIDE), (SIDE,))
def vecmat(m: Any, v: Any) -> Any:
    return v @ m


@case(torch.matmul, (4096, 4096), (4096, 4096))
@case(torch.matmul, (1024, 1024), (1024, 1024))
def product(a: Any, b: Any) -> Any:
    return a @ b


@case(lambda x, w, b: functional.linear(x, w, b).relu(), (8192, 768), (3072, 768), (3072,))
def linear(x: Any, w: Any, b: Any) -> Any:
    return np.maximum(x @ w.T + b, 0)


@case(functional.scaled_dot_product_attention, *[(8, 12, 512, 64)] * 3)
def attention(q: Any, k: Any, v: Any) -> Any:
    scores = q @ np.swapaxes(k, -1, -2) / 8
    e = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return e / e.sum(axis=-1, keepdims=True) @ v


@case(lambda x: functional.avg_pool2d(x[None], 3, 1)[0], (SIDE, SIDE))
def blur(image: Any) -> Any:
    across = image[:, :-2] + image[:, 1:-1] + image[:, 2:]
    return (across[:-2] + across[1:-1] + across[2:]) * (1 / 9)


@case(lambda x: torch.cdist(x, x).amax(1), (16384, 3))
def farthest(x: Any) -> Any:
    return np.sqrt(((x[:, None] - x[None]) ** 2).sum(axis=-1)).max(axis=1)


@case(lambda x: x.abs().cumsum(0), (ELEMENTS,))
def running_total(x: Any) -> Any:
    return np.cumsum(np.abs(x))


@case(lambda x: x.sort().values, (1 << 14, 1 << 10))
@case(lambda x: x.sort().values, (1 << 24,))
def sort(x: Any) -> Any:
    return np.sort(x)


@case(lambda x: torch.bincount(x & 255, minlength=256), (ELEMENTS,), dtype="int32")
def histogram(x: Any) -> Any:
    counts = np.zeros(256, np.int32)
    np.add.at(counts, x & 255, 1)
    return counts


@case(lambda x: torch.fft.rfft(x).abs(), (1 << 12, 1 << 10))
def spectrum(x: Any) -> Any:
    return np.abs(np.fft.rfft(x))


def best(call: Callable[[], Any], wait: Callable[[], None]) -> float:
    """The seconds of one call, in the best of some batches."""

    def batch(calls: int) -> float:
        start = time.perf_counter()
        for _ in range(calls):
            call()
        wait()
        return (time.perf_counter() - start) / calls

    calls = math.ceil(SPELL / min(batch(1), batch(1)))
    return min(batch(calls) for _ in range(ROUNDS))


def contest(it: Case) -> tuple[float, float]:
    scale = 1000 if it.dtype == "int32" else 1
    theirs = [(scale * torch.randn(shape, device="cuda")).to(getattr(torch, it.dtype)) for shape in it.shapes]
    ours, compiled = [kernelc.to_gpu(tensor.cpu().numpy()) for tensor in theirs], kernelc.kernel(it.function)
    result, expected = torch.from_numpy(compiled(*ours).to_numpy()).cuda().double(), it.peer(*theirs).double()
    error = float((result - expected).norm() / expected.norm())
    if result.shape != expected.shape or not error < 1e-4:
        raise SystemExit(f"{it.name}: the results differ by {error:.1e}")
    return best(lambda: compiled(*ours), kernelc.wait_for_gpu), best(lambda: it.peer(*theirs), torch.cuda.synchronize)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="parts of the names of cases")
    only, speeds = parser.parse_args().only, []
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}\n{'ms':<28}  kernelc  PyTorch  speed")
    for it in CASES:
        if not only or any(part in it.name for part in only):
            ours, theirs = contest(it)
            speeds.append(theirs / ours)
            print(f"{it.name:<28} {1e3 * ours:8.3f} {1e3 * theirs:8.3f} {speeds[-1]:6.2f}", flush=True)
    print(f"{'geomean':<46} {math.prod(speeds) ** (1 / len(speeds)):6.2f}")


if __name__ == "__main__":
    main()
