"""Times gradients against their kernels and against `jax.jit(jax.grad(...))`, and prints a table.

It needs Linux, the Python package and JAX. It counts CPU time on one core, unless it is told to use them all.
"""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import kernelc
import numpy as np

SOURCE = Path(__file__).with_name("models.k")
ROUNDS = 15
STEPS = 1000


class Model(NamedTuple):
    function: Callable[..., Any]
    args: tuple[Any, ...]
    varying: tuple[int, ...]


def cross_entropy(logits: Any, labels: Any) -> Any:
    return jnp.sum(jax.nn.logsumexp(logits, axis=1) - logits[jnp.arange(len(labels)), labels])


def layer_norm(x: Any, gain: Any, bias: Any, target: Any) -> Any:
    centred = x - x.mean(1, keepdims=True)
    return jnp.sum((centred / jnp.sqrt((centred**2).mean(1, keepdims=True) + 1e-5) * gain + bias - target) ** 2)


def network(x: Any, w1: Any, b1: Any, w2: Any, b2: Any, y: Any) -> Any:
    return jnp.sum((jnp.tanh(x @ w1 + b1) @ w2 + b2 - y) ** 2)


def attention(q: Any, k: Any, v: Any) -> Any:
    return jnp.sum((jax.nn.softmax(q @ k.T / np.float32(q.shape[1] ** 0.5)) @ v) ** 2)


def convolution(image: Any, w: Any) -> Any:
    layout = ("NHWC", "HWIO", "NHWC")
    return jnp.sum(jax.lax.conv_general_dilated(image[None], w, (1, 1), "VALID", dimension_numbers=layout) ** 2)


def mixture(x: Any, weights: Any, means: Any, scales: Any) -> Any:
    scores = weights - scales.sum(1) - 0.5 * jnp.sum(((x[:, None] - means) * jnp.exp(-scales)) ** 2, axis=2)
    return jnp.sum(jax.nn.logsumexp(scores, axis=1)) - len(x) * jax.nn.logsumexp(weights)


def n_body(x: Any, mass: Any) -> Any:
    return -0.5 * jnp.sum(mass[:, None] * mass / jnp.sqrt(jnp.sum((x[:, None] - x) ** 2, axis=2) + 0.01))


def stencil(start: Any, rate: Any, _: Any) -> Any:
    def step(_: Any, u: Any) -> Any:
        return u.at[1:-1].add(rate * jnp.sin(u[2:] - 2 * u[1:-1] + u[:-2]))

    return jnp.sum(jax.lax.fori_loop(0, STEPS, step, start) ** 2)


def models() -> list[Model]:
    rng = np.random.default_rng(0)

    def normal(*shape: int, scale: float = 1) -> Any:
        return (scale * rng.standard_normal(shape)).astype(np.float32)

    layers = normal(784, 256, scale=0.04), normal(256), normal(256, 64, scale=0.06), normal(64)
    return [
        Model(cross_entropy, (normal(1024, 1000), rng.integers(1000, size=1024, dtype=np.int32)), (0,)),
        Model(layer_norm, (normal(1024, 768), normal(768), normal(768), normal(1024, 768)), (0, 1, 2)),
        Model(network, (normal(512, 784), *layers, normal(512, 64)), (1, 2, 3, 4)),
        Model(attention, (normal(512, 64), normal(512, 64), normal(512, 64)), (0, 1, 2)),
        Model(convolution, (normal(66, 66, 64), normal(3, 3, 64, 64, scale=0.04)), (0, 1)),
        Model(mixture, (normal(10000, 32), normal(16), normal(16, 32), normal(16, 32, scale=0.2)), (1, 2, 3)),
        Model(n_body, (normal(2048, 3), abs(normal(2048))), (0,)),
        Model(stencil, (normal(4096, scale=0.2), np.float32(0.2), STEPS), (0, 1)),
    ]


def least_times(calls: Sequence[Callable[[], object]]) -> list[float]:
    """The calls take turns, so that other work on the machine hits them alike."""
    clock = time.process_time if len(os.sched_getaffinity(0)) == 1 else time.perf_counter

    def once(call: Callable[[], object]) -> float:
        start = clock()
        call()
        return clock() - start

    return [min(times) for times in zip(*([once(call) for call in calls] for _ in range(ROUNDS)), strict=True)]


def measure(library: Any, model: Model) -> list[float]:
    kernel, pullback = (getattr(library, model.function.__name__ + suffix) for suffix in ("", "_vjp"))
    peer, theirs = jax.jit(jax.grad(model.function, model.varying)), jax.device_put(model.args)
    found = kernelc.call(pullback, *model.args, 1.0)
    for own, other in zip(found if isinstance(found, tuple) else (found,), peer(*theirs), strict=True):
        assert np.linalg.norm(own - other) <= 1e-3 * np.linalg.norm(other), f"{kernel} differs from JAX"
    return least_times(
        [
            lambda: kernelc.call(kernel, *model.args),
            lambda: kernelc.call(pullback, *model.args, 1.0),
            lambda: jax.block_until_ready(peer(*theirs)),
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the models to time, if not all")
    parser.add_argument("--all-cores", action="store_true", help="use every core, and count the time that passes")
    options = parser.parse_args()
    library, ratios = kernelc.load(SOURCE), []
    if not options.all_cores:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    print("| Model | Kernel | Gradient | Gradient ÷ kernel | JAX's gradient | JAX ÷ ours |\n" + "|---" * 6 + "|")
    for model in models():
        if (name := model.function.__name__) in (options.names or [name]):
            kernel, gradient, peer = (1e3 * seconds for seconds in measure(library, model))
            ratios.append((gradient / kernel, peer / gradient))
            print(
                f"| `{name}` | {kernel:.2f} ms | {gradient:.2f} ms | {ratios[-1][0]:.2f}× | {peer:.2f} ms | {ratios[-1][1]:.2f}× |"
            )
    cost, lead = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"| Geometric mean | | | {cost:.2f}× | | {lead:.2f}× |")


if __name__ == "__main__":
    main()
