"""Workloads that kernelc was not tuned on, written from the manual alone: inputs, the right answer, and the peers."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from types import ModuleType
from typing import Any

import cv2
import jax
import jax.numpy as jnp
import numba
import numpy as np
import scipy.ndimage
import scipy.sparse
import scipy.special
from libraries import Case, njit, with_jax, with_onnx
from numpy import float32, float64, int16, int32, ndarray, uint8, uint16
from numpy.random import Generator

inline = numba.njit(fastmath=True, inline="always")


def normal(rng: Generator, *shape: int) -> ndarray:
    return rng.standard_normal(shape, float32)


def wide(*arrays: ndarray) -> list[ndarray]:
    return [a.astype(float64) for a in arrays]


def patch_embed(rng: Generator) -> Case:
    inputs: tuple[Any, ...] = normal(rng, 3, 224, 224), normal(rng, 384, 768), normal(rng, 384), normal(rng, 196, 384)
    image, w, bias, position = inputs

    def plain(image: ndarray, w: ndarray, bias: ndarray, position: ndarray) -> ndarray:
        patches = image.reshape(3, 14, 16, 14, 16).transpose(1, 3, 0, 2, 4).reshape(196, 768)
        return patches @ w.T + bias + position

    conv = with_onnx("Conv", image[None], w.reshape(384, 3, 16, 16), strides=[16, 16])
    peers = {
        "openblas": lambda: plain(*inputs),
        "jax": with_jax(plain, *inputs),
        "onnxruntime": lambda: conv().reshape(384, 196).T + bias + position,
    }
    return Case(inputs, plain(*wide(*inputs)), 1e-5, peers)


def mixture_score(rng: Generator) -> Case:
    factors = np.triu(normal(rng, 8, 40, 40) / 20, 1) + np.eye(40, dtype=float32) * float32(0.9)
    inputs: tuple[Any, ...] = (
        normal(rng, 4000, 40),
        float32(rng.dirichlet(np.full(8, 5))),
        normal(rng, 8, 40) / 2,
        factors,
    )

    def plain(xp: ModuleType, x: ndarray, weights: ndarray, means: ndarray, factors: ndarray) -> ndarray:
        rows = []
        for k in range(len(weights)):
            y = (x - means[k]) @ factors[k]
            rows.append(xp.log(weights[k]) + xp.log(xp.diag(factors[k])).sum() - 0.5 * xp.einsum("nd,nd->n", y, y))
        scores = xp.stack(rows)
        top = scores.max(0)
        return top + xp.log(xp.exp(scores - top).sum(0)) - float(0.5 * x.shape[1] * np.log(2 * np.pi))

    peers = {"openblas": lambda: plain(np, *inputs), "jax": with_jax(partial(plain, jnp), *inputs)}
    return Case(inputs, plain(np, *wide(*inputs)), 1e-5, peers)


def mlp_gradient(rng: Generator) -> Case:
    x, labels = normal(rng, 128, 784), rng.integers(0, 10, 128)
    w1, w2 = normal(rng, 784, 256) / 28, normal(rng, 256, 10) / 16

    def plain(x: ndarray, w1: ndarray, w2: ndarray) -> ndarray:
        hidden = np.tanh(x @ w1)
        delta = scipy.special.softmax(hidden @ w2, axis=1)
        delta[np.arange(len(x)), labels] -= 1
        return x.T @ ((delta / len(x) @ w2.T) * (1 - hidden**2))

    def loss(x: ndarray, labels: ndarray, w1: ndarray, w2: ndarray) -> jax.Array:
        return -jax.nn.log_softmax(jnp.tanh(x @ w1) @ w2)[jnp.arange(len(x)), labels].mean()

    peers = {"openblas": lambda: plain(x, w1, w2), "jax": with_jax(jax.grad(loss, 2), x, labels, w1, w2)}
    return Case((x, labels, w1, w2), plain(*wide(x, w1, w2)), 1e-5, peers)


def block_dct(rng: Generator) -> Case:
    frame = rng.integers(0, 256, (720, 1280), uint8)
    predicted = uint8(np.clip(frame + rng.integers(-40, 41, frame.shape), 0, 255))
    scale = np.array([[8192, 5243, 8192, 5243], [5243, 3355, 5243, 3355]] * 2, int32)
    core = np.array([[1, 1, 1, 1], [2, 1, -1, -2], [1, -1, -1, 1], [1, -2, 2, -1]], int32)
    out = np.empty(frame.shape, int16)

    def plain(xp: ModuleType, frame: ndarray, predicted: ndarray, scale: ndarray) -> ndarray:
        blocks = (frame.astype(int32) - predicted).reshape(180, 4, 320, 4).swapaxes(1, 2)
        c = core @ blocks @ core.T
        levels = xp.sign(c) * ((abs(c) * scale + (1 << 18) // 3) >> 18)
        return levels.astype(int16).swapaxes(1, 2).reshape(frame.shape)

    @inline
    def butterfly(a: int, b: int, c: int, d: int) -> tuple[int, int, int, int]:
        return a + d + (b + c), 2 * (a - d) + (b - c), a + d - (b + c), a - d - 2 * (b - c)

    @njit
    def loops(frame: ndarray, predicted: ndarray, scale: ndarray, out: ndarray) -> ndarray:
        height, width = frame.shape
        for band in numba.prange(height // 4):
            f, p = frame[4 * band : 4 * band + 4], predicted[4 * band : 4 * band + 4]
            t = np.empty((4, width), int32)
            for j in range(width):
                t[0, j], t[1, j], t[2, j], t[3, j] = butterfly(
                    int32(f[0, j]) - int32(p[0, j]),
                    int32(f[1, j]) - int32(p[1, j]),
                    int32(f[2, j]) - int32(p[2, j]),
                    int32(f[3, j]) - int32(p[3, j]),
                )
            for r in range(4):
                for j in range(width // 4):
                    c = butterfly(t[r, 4 * j], t[r, 4 * j + 1], t[r, 4 * j + 2], t[r, 4 * j + 3])
                    for k in range(4):
                        level = int32(abs(int32(c[k])) * scale[r, k] + (1 << 18) // 3) >> 18
                        out[4 * band + r, 4 * j + k] = -level if c[k] < 0 else level
        return out

    inputs: tuple[Any, ...] = frame, predicted, scale
    peers = {"numba": lambda: loops(*inputs, out), "jax": with_jax(partial(plain, jnp), *inputs)}
    return Case(inputs, plain(np, *inputs), 0, peers)


def mu_law(rng: Generator) -> Case:
    pcm = np.clip(rng.laplace(0, 3000, 960_000), -32768, 32767).astype(int16)
    out = np.empty(len(pcm), uint8)

    def plain(xp: ModuleType, pcm: ndarray) -> ndarray:
        size = xp.minimum(abs(pcm.astype(int32)), 32635) + 0x84
        exponent = sum((size >= 0x100 << k).astype(int32) for k in range(7))
        return ~((pcm < 0).astype(int32) << 7 | exponent << 4 | (size >> (exponent + 3)) & 0x0F).astype(uint8)

    @njit
    def loops(pcm: ndarray, out: ndarray) -> ndarray:
        for i in numba.prange(len(pcm)):
            size = np.minimum(abs(int32(pcm[i])), 32635) + 0x84
            exponent = 0
            for k in range(7):
                exponent += size >= 0x100 << k
            out[i] = ~((0x80 if pcm[i] < 0 else 0) | exponent << 4 | (size >> (exponent + 3)) & 0x0F)
        return out

    # Codecs often keep a table of every sample's code.
    table = plain(np, np.arange(65536).astype(int16))
    peers = {
        "numpy table": lambda: table.take(pcm.view(uint16)),
        "numba": lambda: loops(pcm, out),
        "jax": with_jax(partial(plain, jnp), pcm),
    }
    return Case((pcm,), plain(np, pcm), 0, peers)


def unpack_raw10(rng: Generator) -> Case:
    packed, black, gain = rng.integers(0, 256, (1080, 2400), uint8), int32(64), int32(300)
    out = np.empty((1080, 1920), uint16)

    def plain(packed: ndarray, black: ndarray, gain: ndarray) -> ndarray:
        groups = packed.reshape(len(packed), -1, 5).astype(int32)
        pixels = groups[..., :4] << 2 | (groups[..., 4:] >> np.array([0, 2, 4, 6], int32)) & 3
        return (((pixels - black) * gain + 128) >> 8).clip(0, 1023).astype(uint16).reshape(len(packed), -1)

    @njit
    def loops(packed: ndarray, black: int, gain: int, out: ndarray) -> ndarray:
        for i in numba.prange(len(packed)):
            for j in range(packed.shape[1] // 5):
                for k in range(4):
                    pixel = int32(packed[i, 5 * j + k]) << 2 | (int32(packed[i, 5 * j + 4]) >> 2 * k) & 3
                    out[i, 4 * j + k] = min(max(int32((pixel - black) * gain + 128) >> 8, 0), 1023)
        return out

    inputs: tuple[Any, ...] = packed, black, gain
    peers = {"numba": lambda: loops(*inputs, out), "jax": with_jax(plain, *inputs)}
    return Case(inputs, plain(*inputs), 0, peers)


def lattice_flow(rng: Generator) -> Case:
    cx, cy = (0, 1, 0, -1, 0, 1, -1, -1, 1), (0, 0, 1, 0, -1, 1, 1, -1, -1)
    weights = np.array([4 / 9] + [1 / 9] * 4 + [1 / 36] * 4, float32)
    f, omega = weights[:, None, None] * (1 + normal(rng, 9, 200, 600) / 20), float32(1.6)
    out = np.empty_like(f)

    def plain(xp: ModuleType, f: ndarray, omega: float32) -> ndarray:
        rho = f.sum(0)
        ux = (f[1] + f[5] + f[8] - f[3] - f[6] - f[7]) / rho
        uy = (f[2] + f[5] + f[6] - f[4] - f[7] - f[8]) / rho
        base, planes = 1 - 1.5 * (ux**2 + uy**2), []
        for q in range(9):
            cu = cx[q] * ux + cy[q] * uy
            balance = weights[q] * rho * (base + 3 * cu + 4.5 * cu**2)
            planes.append(xp.roll(f[q] + omega * (balance - f[q]), (cy[q], cx[q]), (0, 1)))
        return xp.stack(planes)

    @njit
    def loops(f: ndarray, omega: float, out: ndarray) -> ndarray:
        _, height, width = f.shape
        for i in numba.prange(height):
            g = f[:, i]
            rho = g[0] + g[1] + g[2] + g[3] + g[4] + g[5] + g[6] + g[7] + g[8]
            ux = (g[1] + g[5] + g[8] - g[3] - g[6] - g[7]) / rho
            uy = (g[2] + g[5] + g[6] - g[4] - g[7] - g[8]) / rho
            row = np.empty(width + 2, float32)
            for q in range(9):
                source, target = f[q, i], out[q, (i + cy[q]) % height]
                for j in range(width):
                    cu = float32(cx[q]) * ux[j] + float32(cy[q]) * uy[j]
                    base = float32(1) - float32(1.5) * (ux[j] * ux[j] + uy[j] * uy[j])
                    balance = weights[q] * rho[j] * (base + cu * (float32(3) + float32(4.5) * cu))
                    row[j + 1] = source[j] + omega * (balance - source[j])
                row[0], row[-1] = row[-2], row[1]
                shifted = row[1 - cx[q] :]
                for j in range(width):
                    target[j] = shifted[j]
        return out

    peers = {
        "numpy": lambda: plain(np, f, omega),
        "numba": lambda: loops(f, omega, out),
        "jax": with_jax(partial(plain, jnp), f, omega),
    }
    return Case((f, omega), plain(np, f.astype(float64), omega), 1e-5, peers)


def guided_filter(rng: Generator) -> Case:
    guide, eps = rng.random((360, 480), float32), float32(0.01)
    image = guide + normal(rng, 360, 480) / 10

    def plain(box: Callable[[ndarray], ndarray], guide: ndarray, image: ndarray) -> ndarray:
        mean_guide, mean_image = box(guide), box(image)
        a = (box(guide * image) - mean_guide * mean_image) / (box(guide * guide) - mean_guide**2 + eps)
        return box(a) * guide + box(mean_image - a * mean_guide)

    def jax_box(x: ndarray) -> jax.Array:
        padded = jnp.pad(x, 2, mode="edge")
        rows: Any = sum(padded[k : k + x.shape[0]] for k in range(5))
        return sum(rows[:, k : k + x.shape[1]] for k in range(5)) / 25

    opencv_box = partial(cv2.blur, ksize=(5, 5), borderType=cv2.BORDER_REPLICATE)
    peers = {"opencv": lambda: plain(opencv_box, guide, image), "jax": with_jax(partial(plain, jax_box), guide, image)}
    expected = plain(partial(scipy.ndimage.uniform_filter, size=5, mode="nearest"), *wide(guide, image))
    return Case((guide, image, eps), expected, 1e-4, peers)


def chamfer(rng: Generator) -> Case:
    mask = uint8(rng.random((480, 640)) > 0.002)
    out = np.empty(mask.shape, float32)
    peers = {
        "opencv": lambda: cv2.distanceTransform(mask, cv2.DIST_L1, 3, dst=out),
        "scipy": lambda: scipy.ndimage.distance_transform_cdt(mask, "taxicab"),
    }
    return Case((mask,), scipy.ndimage.distance_transform_cdt(mask, "taxicab").astype(float64), 0, peers)


def ray_boxes(rng: Generator) -> Case:
    origins, directions, low = normal(rng, 8192, 3), normal(rng, 8192, 3), normal(rng, 64, 3) * 5
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    arrays, limit = (origins, directions, low, low + 1 + rng.random((64, 3), float32)), float32(100)
    out = np.empty(len(origins), float32)

    def plain(xp: ModuleType, origins: ndarray, directions: ndarray, low: ndarray, high: ndarray) -> ndarray:
        near, far = 0, np.inf
        for k in range(3):
            inverse = 1 / directions[:, k]
            t0, t1 = (low[:, k, None] - origins[:, k]) * inverse, (high[:, k, None] - origins[:, k]) * inverse
            near, far = xp.maximum(near, xp.minimum(t0, t1)), xp.minimum(far, xp.maximum(t0, t1))
        return xp.where(near <= far, near, limit).min(0)

    @njit
    def loops(origins: ndarray, directions: ndarray, low: ndarray, high: ndarray, out: ndarray) -> ndarray:
        for i in numba.prange(len(origins)):
            inverse = float32(1) / directions[i, 0], float32(1) / directions[i, 1], float32(1) / directions[i, 2]
            best = limit
            for m in range(len(low)):
                near, far = float32(0), limit
                for k in range(3):
                    t0, t1 = (low[m, k] - origins[i, k]) * inverse[k], (high[m, k] - origins[i, k]) * inverse[k]
                    near, far = max(near, min(t0, t1)), min(far, max(t0, t1))
                best = min(best, near if near <= far else limit)
            out[i] = best
        return out

    peers = {
        "numpy": lambda: plain(np, *arrays),
        "numba": lambda: loops(*arrays, out),
        "jax": with_jax(partial(plain, jnp), *arrays),
    }
    return Case((*arrays, limit), plain(np, *wide(*arrays)), 1e-5, peers)


def spring_forces(rng: Generator) -> Case:
    nodes = np.arange(200 * 200, dtype=int32).reshape(200, 200)
    ends = (nodes[:, :-1], nodes[:, 1:]), (nodes[:-1], nodes[1:]), (nodes[:-1, :-1], nodes[1:, 1:])
    edges = np.concatenate([np.stack(pair, -1).reshape(-1, 2) for pair in ends])
    flat = np.indices((200, 200, 1), float64).reshape(3, -1).T.copy()
    rest = np.linalg.norm(flat[edges[:, 1]] - flat[edges[:, 0]], axis=1)
    x, stiffness = flat + rng.normal(0, 0.1, flat.shape), 50.0
    signs, starts = np.tile([-1.0, 1.0], len(edges)), np.arange(0, edges.size + 1, 2)
    incidence = scipy.sparse.csr_array((signs, edges.ravel(), starts))

    def sparse() -> ndarray:
        d = incidence @ x
        return incidence.T @ (d * (stiffness * (rest / np.sqrt(np.einsum("ek,ek->e", d, d)) - 1))[:, None])

    # Springs share nodes, so this loop has one thread.
    @numba.njit(fastmath=True, error_model="numpy")
    def loops(x: ndarray, edges: ndarray, rest: ndarray, stiffness: float) -> ndarray:
        force = np.zeros_like(x)
        for k in range(len(edges)):
            i, j = edges[k, 0], edges[k, 1]
            d = x[j, 0] - x[i, 0], x[j, 1] - x[i, 1], x[j, 2] - x[i, 2]
            pull = stiffness * (1 - rest[k] / np.sqrt(d[0] ** 2 + d[1] ** 2 + d[2] ** 2))
            for axis in range(3):
                force[i, axis] += pull * d[axis]
                force[j, axis] -= pull * d[axis]
        return force

    inputs: tuple[Any, ...] = x, edges, rest, stiffness
    return Case(inputs, sparse(), 1e-12, {"scipy": sparse, "numba": lambda: loops(*inputs)})


def kaplan_meier(rng: Generator) -> Case:
    inputs: tuple[Any, ...] = 400 * rng.weibull(1.5, 40_000), rng.random(40_000) < 0.7, np.arange(730.0)

    def plain(xp: ModuleType, durations: ndarray, observed: ndarray, grid: ndarray) -> ndarray:
        order = xp.argsort(durations)
        survival = xp.cumprod(1 - observed[order] / xp.arange(len(order), 0, -1))
        return xp.concatenate((xp.ones(1), survival))[xp.searchsorted(durations[order], grid, side="right")]

    peers = {"numpy": lambda: plain(np, *inputs), "jax": with_jax(partial(plain, jnp), *inputs)}
    return Case(inputs, plain(np, *inputs), 1e-10, peers)


def tile_entropy(rng: Generator) -> Case:
    spread = np.kron(rng.uniform(3, 50, (16, 20)), np.ones((64, 64)))
    image = rng.normal(128, spread).clip(0, 255).astype(uint8)
    tiles = [image[i : i + 64, j : j + 64] for i in range(0, 1024, 64) for j in range(0, 1280, 64)]

    def plain(count: Callable[[ndarray], ndarray]) -> ndarray:
        return scipy.special.entr(np.array([count(t) for t in tiles], float64) / 4096).sum(1).reshape(16, 20) / np.log(
            2
        )

    def numpy() -> ndarray:
        return plain(lambda tile: np.bincount(tile.ravel(), minlength=256))

    @njit
    def loops(image: ndarray) -> ndarray:
        out = np.empty((image.shape[0] // 64, image.shape[1] // 64))
        for i in numba.prange(out.shape[0]):
            for j in range(out.shape[1]):
                counts = np.zeros(256, int32)
                for r in range(64):
                    for level in image[64 * i + r, 64 * j : 64 * j + 64]:
                        counts[level] += 1
                total = 0.0
                for count in counts:
                    if count:
                        total -= count / 4096 * np.log2(count / 4096)
                out[i, j] = total
        return out

    peers = {
        "numpy": numpy,
        "opencv": lambda: plain(lambda tile: cv2.calcHist([tile], [0], None, [256], [0, 256]).ravel()),
        "numba": lambda: loops(image),
    }
    return Case((image,), numpy(), 1e-12, peers)


def holt_winters(rng: Generator) -> Case:
    y = 100 + 10 * np.sin(np.arange(720) * np.pi / 12) + rng.standard_normal((500, 720)).cumsum(1)
    inputs: tuple[Any, ...] = y, 24, 0.4, 0.05, 0.2

    def plain(y: ndarray, period: int, alpha: float, beta: float, gamma: float) -> ndarray:
        y = y.T.copy()
        level = y[:period].mean(0)
        trend, season, total = (
            (y[period : 2 * period].mean(0) - level) / period,
            y[:period] - level,
            np.zeros_like(level),
        )
        for t in range(period, len(y)):
            miss = y[t] - (level + trend + season[t % period])
            total += miss**2
            level += trend + alpha * miss
            trend += alpha * beta * miss
            season[t % period] += gamma * (1 - alpha) * miss
        return total

    @njit
    def loops(y: ndarray, period: int, alpha: float, beta: float, gamma: float) -> ndarray:
        out = np.empty(len(y))
        for row in numba.prange(len(y)):
            level = y[row, :period].mean()
            trend = (y[row, period : 2 * period].mean() - level) / period
            season, total, phase = y[row, :period] - level, 0.0, 0
            for value in y[row, period:]:
                miss = value - (level + trend + season[phase])
                total += miss**2
                level += trend + alpha * miss
                trend += alpha * beta * miss
                season[phase] += gamma * (1 - alpha) * miss
                phase = phase + 1 if phase + 1 < period else 0
            out[row] = total
        return out

    return Case(inputs, plain(*inputs), 1e-10, {"numpy": lambda: plain(*inputs), "numba": lambda: loops(*inputs)})


def epidemic_peak(rng: Generator) -> Case:
    beta, gamma, dt, steps = rng.uniform(0.2, 0.6, 1000), rng.uniform(0.05, 0.15, 1000), 0.5, 300

    def step(s: ndarray, i: ndarray, beta: ndarray, gamma: ndarray) -> tuple[ndarray, ndarray]:
        def rates(s: ndarray, i: ndarray) -> tuple[ndarray, ndarray]:
            infections = beta * s * i
            return -infections, infections - gamma * i

        s1, i1 = rates(s, i)
        s2, i2 = rates(s + dt / 2 * s1, i + dt / 2 * i1)
        s3, i3 = rates(s + dt / 2 * s2, i + dt / 2 * i2)
        s4, i4 = rates(s + dt * s3, i + dt * i3)
        return s + dt / 6 * (s1 + 2 * s2 + 2 * s3 + s4), i + dt / 6 * (i1 + 2 * i2 + 2 * i3 + i4)

    def plain() -> ndarray:
        s, i, peak = (np.full_like(beta, start) for start in (0.999, 0.001, 0.001))
        for _ in range(steps):
            s, i = step(s, i, beta, gamma)
            peak = np.maximum(peak, i)
        return peak

    def traced(beta: ndarray, gamma: ndarray) -> jax.Array:
        def body(_: int, state: tuple[jax.Array, ...]) -> tuple[jax.Array, ...]:
            s, i = step(state[0], state[1], beta, gamma)
            return s, i, jnp.maximum(state[2], i)

        return jax.lax.fori_loop(0, steps, body, tuple(jnp.full_like(beta, v) for v in (0.999, 0.001, 0.001)))[2]

    compiled = numba.njit(fastmath=True)(step)

    # Time is the outer loop, so that the inner one has lanes. Each step is too short for threads.
    @numba.njit(fastmath=True)
    def loops(beta: ndarray, gamma: ndarray) -> ndarray:
        s, i, peak = np.full_like(beta, 0.999), np.full_like(beta, 0.001), np.full_like(beta, 0.001)
        for _ in range(steps):
            for k in range(len(beta)):
                s[k], i[k] = compiled(s[k], i[k], beta[k], gamma[k])
                peak[k] = max(peak[k], i[k])
        return peak

    peers = {"numba": lambda: loops(beta, gamma), "jax": with_jax(traced, beta, gamma)}
    return Case((beta, gamma, dt, steps), plain(), 1e-10, peers)


GROUPS = {
    "products": (patch_embed, mixture_score, mlp_gradient),
    "integers": (block_dct, mu_law, unpack_raw10),
    "grids": (lattice_flow, guided_filter, chamfer),
    "sparse": (ray_boxes, spring_forces),
    "order": (kaplan_meier, tile_entropy),
    "recurrences": (holt_winters, epidemic_peak),
}
