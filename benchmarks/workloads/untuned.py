"""Workloads that kernelc was not tuned on, written from the manual alone: inputs, the right answer, and the peers."""

from __future__ import annotations

from functools import partial
from types import ModuleType
from typing import Any

import cv2
import halide as hl
import jax
import jax.numpy as jnp
import numba
import numpy as np
import scipy.signal
import scipy.spatial
import scipy.special
import scipy.stats
from libraries import THREADS, Case, with_halide, with_jax
from numpy import float32, float64, int16, int32, ndarray, uint8, uint32
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator

# NumPy's error model leaves out the test for a zero divisor, which would keep a loop off the lanes.
njit = numba.njit(fastmath=True, error_model="numpy", parallel=THREADS > 1)
serial = numba.njit(fastmath=True, error_model="numpy")
inline = numba.njit(fastmath=True, error_model="numpy", inline="always")


def normal(rng: Generator, *shape: int) -> ndarray:
    return rng.standard_normal(shape, float32)


def wide(*arrays: ndarray) -> list[ndarray]:
    return [a.astype(float64) for a in arrays]


def als_factors(rng: Generator) -> Case:
    rated, ratings = rng.integers(0, 5000, (600, 64), int32), rng.integers(1, 6, (600, 64)).astype(float32)
    items, penalty = normal(rng, 5000, 32) / 4, float32(1)

    def plain(xp: ModuleType, rated: ndarray, ratings: ndarray, items: ndarray) -> ndarray:
        v = items[rated]
        gram = v.mT @ v + penalty * xp.eye(items.shape[1], dtype=items.dtype)
        return xp.linalg.solve(gram, v.mT @ ratings[..., None])[..., 0]

    @serial
    def solve(a: ndarray, b: ndarray) -> None:
        """Cholesky's method, in place."""
        for i in range(len(b)):
            for j in range(i + 1):
                rest = a[i, j]
                for k in range(j):
                    rest -= a[i, k] * a[j, k]
                a[i, j] = np.sqrt(rest) if i == j else rest / a[j, j]
            for k in range(i):
                b[i] -= a[i, k] * b[k]
            b[i] /= a[i, i]
        for i in range(len(b) - 1, -1, -1):
            b[i] /= a[i, i]
            for k in range(i):
                b[k] -= a[i, k] * b[i]

    @serial
    def user(rated: ndarray, ratings: ndarray, items: ndarray) -> ndarray:
        v = items[rated]
        gram, factors = v.T @ v, ratings @ v
        for k in range(len(gram)):
            gram[k, k] += penalty
        solve(gram, factors)
        return factors

    @njit
    def loops(rated: ndarray, ratings: ndarray, items: ndarray) -> ndarray:
        out = np.empty((len(rated), items.shape[1]), float32)
        for u in numba.prange(len(rated)):
            out[u] = user(rated[u], ratings[u], items)
        return out

    peers = {
        "openblas": lambda: plain(np, rated, ratings, items),
        "numba": lambda: loops(rated, ratings, items),
        "jax": with_jax(partial(plain, jnp), rated, ratings, items),
    }
    return Case((rated, ratings, items, penalty), plain(np, rated, *wide(ratings, items)), 1e-4, peers)


def contrastive_loss(rng: Generator) -> Case:
    images, temperature = normal(rng, 640, 256), float32(0.07)
    texts = images + 3 * normal(rng, 640, 256)

    def plain(xp: ModuleType, images: ndarray, texts: ndarray) -> ndarray:
        def unit(x: ndarray) -> ndarray:
            return x / xp.sqrt(xp.einsum("nd,nd->n", x, x))[:, None]

        def total(axis: int) -> ndarray:
            top = logits.max(axis, keepdims=True)
            return top.ravel() + xp.log(xp.exp(logits - top).sum(axis))

        logits = (unit(images) / temperature) @ unit(texts).T
        return (total(0) + total(1)) / 2 - xp.diag(logits)

    scores = (1 - scipy.spatial.distance.cdist(*wide(images, texts), "cosine")) / temperature
    expected = -np.diag(scipy.special.log_softmax(scores, 0) + scipy.special.log_softmax(scores, 1)) / 2
    peers = {"openblas": lambda: plain(np, images, texts), "jax": with_jax(partial(plain, jnp), images, texts)}
    return Case((images, texts, temperature), expected, 1e-5, peers)


def fast_ica(rng: Generator) -> Case:
    mixed, start, rounds = rng.standard_normal((16, 16)) @ rng.laplace(size=(16, 8000)), rng.normal(size=(16, 16)), 6
    x = np.linalg.solve(np.linalg.cholesky(np.cov(mixed)), mixed - mixed.mean(1, keepdims=True))

    def plain(xp: ModuleType, x: ndarray, start: ndarray) -> ndarray:
        def decorrelate(w: ndarray) -> ndarray:
            values, vectors = xp.linalg.eigh(w @ w.T)
            return (vectors / xp.sqrt(values)) @ vectors.T @ w

        w, n = decorrelate(start), x.shape[1]
        for _ in range(rounds):
            g = xp.tanh(w @ x)
            w = decorrelate(g @ x.T / n - (1 - xp.vecdot(g, g) / n)[:, None] * w)
        return w

    peers = {"openblas": lambda: plain(np, x, start), "jax": with_jax(partial(plain, jnp), x, start)}
    return Case((x, start, rounds), plain(np, x, start), 1e-8, peers)


def chacha20(rng: Generator) -> Case:
    inputs: tuple[Any, ...] = tuple(rng.integers(0, 1 << 32, shape, uint32) for shape in ((32768, 16), 8, 3))
    sigma, out = np.frombuffer(b"expand 32-byte k", "<u4"), np.empty_like(inputs[0])
    quarters = [(k, 4 + (k + s) % 4, 8 + (k + 2 * s) % 4, 12 + (k + 3 * s) % 4) for s in (0, 1) for k in range(4)]

    def double_round(words: list[ndarray]) -> list[ndarray]:
        x = list(words)
        for a, b, c, d in quarters:
            for p, q, r, n in (a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7):
                x[p] = x[p] + x[q]
                v = x[r] ^ x[p]
                x[r] = v << n | v >> 32 - n
        return x

    def plain(xp: ModuleType, message: ndarray, key: ndarray, nonce: ndarray) -> ndarray:
        counter = xp.arange(len(message), dtype=uint32)
        x = state = [xp.broadcast_to(word, counter.shape) for word in (*sigma, *key, counter, *nonce)]
        if xp is jnp:
            x = jax.lax.fori_loop(0, 10, lambda _, words: double_round(words), x)
        else:
            for _ in range(10):
                x = double_round(x)
        return message ^ xp.stack([a + b for a, b in zip(x, state, strict=True)], 1)

    @inline
    def rotate(v: Any, n: int) -> uint32:
        return uint32(uint32(v) << uint32(n) | uint32(v) >> uint32(32 - n))

    @inline
    def quarter_round(x: ndarray, p: int, q: int, r: int, s: int) -> None:
        for k in range(x.shape[1]):
            a, b, c, d = x[p, k], x[q, k], x[r, k], x[s, k]
            a = uint32(a + b)
            d = rotate(d ^ a, 16)
            c = uint32(c + d)
            b = rotate(b ^ c, 12)
            a = uint32(a + b)
            d = rotate(d ^ a, 8)
            c = uint32(c + d)
            x[p, k], x[q, k], x[r, k], x[s, k] = a, rotate(b ^ c, 7), c, d

    # A batch of blocks is the inner loop, so that it has lanes.
    @serial
    def batch(message: ndarray, state: ndarray, first: int, out: ndarray) -> None:
        x = np.empty((16, len(message)), uint32)
        for word in range(16):
            for k in range(len(message)):
                x[word, k] = first + k if word == 12 else state[word]
        for _ in range(10):
            for s in range(2):
                for k in range(4):
                    quarter_round(x, k, 4 + (k + s) % 4, 8 + (k + 2 * s) % 4, 12 + (k + 3 * s) % 4)
        for k in range(len(message)):
            x[12, k] += first + k
            for word in range(16):
                out[k, word] = message[k, word] ^ (x[word, k] + state[word])

    @njit
    def loops(message: ndarray, state: ndarray, out: ndarray) -> ndarray:
        for b in numba.prange((len(message) + 255) // 256):
            batch(message[256 * b : 256 * b + 256], state, 256 * b, out[256 * b : 256 * b + 256])
        return out

    peers = {
        "numpy": lambda: plain(np, *inputs),
        "numba": lambda: loops(inputs[0], np.concatenate((sigma, inputs[1], np.zeros(1, uint32), inputs[2])), out),
        "jax": with_jax(partial(plain, jnp), *inputs),
    }
    return Case(inputs, plain(np, *inputs), 0, peers)


def paeth_filter(rng: Generator) -> Case:
    image = cv2.blur(rng.integers(0, 256, (1080, 1920, 3), uint8), (3, 3))
    rows, out = image.reshape(1080, -1), np.empty((1080, 5760), uint8)

    def plain(xp: ModuleType, image: ndarray) -> ndarray:
        padded = xp.pad(image, ((1, 0), (1, 0), (0, 0))).astype(int16)
        a, b, c = padded[1:, :-1], padded[:-1, 1:], padded[:-1, :-1]
        pa, pb, pc = abs(b - c), abs(a - c), abs(a + b - 2 * c)
        return (image - xp.where((pa <= pb) & (pa <= pc), a, xp.where(pb <= pc, b, c))).astype(uint8)

    @njit
    def loops(rows: ndarray, out: ndarray) -> ndarray:
        blank = np.zeros(rows.shape[1], uint8)
        for i in numba.prange(len(rows)):
            row, above, target = rows[i], rows[np.int64(i) - 1] if i else blank, out[i]
            for j in range(3):
                target[j] = row[j] - above[j]
            for j in range(len(row) - 3):
                a, b, c = int16(row[j]), int16(above[j + 3]), int16(above[j])
                pa, pb, pc = abs(int16(b - c)), abs(int16(a - c)), abs(int16(a + b - 2 * c))
                target[j + 3] = row[j + 3] - (a if (pa <= pb) & (pa <= pc) else b if pb <= pc else c)
        return out

    x, y, filtered = hl.Var(), hl.Var(), hl.Func()
    source = hl.BoundaryConditions.constant_exterior(hl.Buffer(rows), 0)
    a, b, c = (hl.i16(source[x - dx, y - dy]) for dx, dy in ((3, 0), (0, 1), (3, 1)))
    pa, pb, pc = hl.abs(b - c), hl.abs(a - c), hl.abs(a + b - 2 * c)
    filtered[x, y] = source[x, y] - hl.u8(hl.select((pa <= pb) & (pa <= pc), a, hl.select(pb <= pc, b, c)))
    filtered.vectorize(x, 32).parallel(y, 8)
    halide = with_halide(filtered, np.empty_like(out))
    peers = {
        "numba": lambda: loops(rows, out).reshape(image.shape),
        "halide": lambda: halide().reshape(image.shape),
        "jax": with_jax(partial(plain, jnp), image),
    }
    return Case((image,), plain(np, image), 0, peers)


def cordic_phase(rng: Generator) -> Case:
    i, q = rng.integers(-32768, 32768, (2, 400_000), int16)
    angles, out = tuple(round(np.arctan(0.5**k) / np.pi * 32768) for k in range(14)), np.empty_like(i)

    def plain(xp: ModuleType, i: ndarray, q: ndarray) -> ndarray:
        behind = (i < 0).astype(int32)
        x, y, phase = abs(i.astype(int32)) << 8, (1 - 2 * behind) * q << 8, behind << 15
        for k, angle in enumerate(angles):
            sense = xp.where(y > 0, int32(1), int32(-1))
            x, y, phase = x + sense * (y >> k), y - sense * (x >> k), phase + sense * angle
        return phase.astype(int16)

    table = np.array(angles, int32)

    @njit
    def loops(i: ndarray, q: ndarray, out: ndarray) -> ndarray:
        for n in numba.prange(len(i)):
            x, y = int32(abs(int32(i[n])) << 8), int32((-int32(q[n]) if i[n] < 0 else int32(q[n])) << 8)
            phase = int32(32768 if i[n] < 0 else 0)
            for k in range(14):
                up, dx, dy = y > 0, int32(y >> k), int32(x >> k)
                x, y = int32(x + dx if up else x - dx), int32(y - dy if up else y + dy)
                phase = int32(phase + table[k] if up else phase - table[k])
            out[n] = phase
        return out

    n, result = hl.Var(), hl.Func()
    sources = hl.Buffer(i), hl.Buffer(q)
    x, y = (hl.i32(source[n]) << 8 for source in sources)
    x, y, phase = hl.select(x < 0, -x, x), hl.select(x < 0, -y, y), hl.select(x < 0, 32768, 0)
    for k, angle in enumerate(angles):
        phase = phase + hl.select(y > 0, angle, -angle)
        x, y = x + hl.select(y > 0, y >> k, -(y >> k)), y - hl.select(y > 0, x >> k, -(x >> k))
    result[n] = hl.i16(phase)
    result.vectorize(n, 32).parallel(n, 250)
    peers = {
        "numba": lambda: loops(i, q, out),
        "halide": with_halide(result, np.empty_like(i)),
        "jax": with_jax(partial(plain, jnp), i, q),
    }
    return Case((i, q), plain(np, i, q), 0, peers)


def back_project(rng: Generator) -> Case:
    sinogram, angles, size = normal(rng, 90, 367), np.linspace(0, np.pi, 90, endpoint=False, dtype=float32), 256
    half, middle, weight = float32((size - 1) / 2), float32(183), float32(np.pi / len(angles))

    def numpy() -> ndarray:
        offsets, image = np.arange(size) - float(half), np.zeros((size, size))
        for projection, angle in zip(*wide(sinogram, angles), strict=True):
            t = offsets * np.cos(angle) + offsets[:, None] * np.sin(angle)
            image += np.interp(t, np.arange(len(projection)) - float(middle), projection)
        return image * weight

    @njit
    def loops(sinogram: ndarray, angles: ndarray) -> ndarray:
        image, cosines, sines = np.zeros((size, size), float32), np.cos(angles), np.sin(angles)
        for i in numba.prange(size):
            for a in range(len(angles)):
                c = cosines[a]
                start = (float32(i) - half) * sines[a] - half * c + middle
                for j in range(size):
                    t = start + float32(j) * c
                    cell = uint32(t)
                    low, high = sinogram[a, cell], sinogram[a, cell + uint32(1)]
                    image[i, j] += weight * (low + (t - float32(cell)) * (high - low))
        return image

    x, y, trig, total, result = hl.Var(), hl.Var(), hl.Func(), hl.Func(), hl.Func()
    source, turns, r = hl.Buffer(sinogram), hl.Buffer(angles), hl.RDom([(0, len(angles))])
    trig[x] = hl.cos(turns[x]), hl.sin(turns[x])
    t = (hl.f32(x) - float(half)) * trig[r.x][0] + (hl.f32(y) - float(half)) * trig[r.x][1] + float(middle)
    cell = hl.clamp(hl.i32(t), 0, sinogram.shape[1] - 2)
    total[x, y] = hl.f32(0)
    total[x, y] += hl.lerp(source[cell, r.x], source[cell + 1, r.x], t - hl.f32(cell))
    result[x, y] = total[x, y] * float(weight)
    trig.compute_root()
    result.vectorize(x, 16).parallel(y)
    total.compute_at(result, y).vectorize(x, 16).update().reorder(x, r.x).vectorize(x, 16)
    peers = {
        "numpy": numpy,
        "numba": lambda: loops(sinogram, angles),
        "halide": with_halide(result, np.empty((size, size), float32)),
    }
    return Case((sinogram, angles, size), numpy(), 1e-4, peers)


def shallow_water(rng: Generator) -> Case:
    state, ratio = normal(rng, 3, 602, 802) / 10, float32(0.05)
    state[0] += 2
    out = np.empty((3, 600, 800), float32)

    def flux(h: Any, along: Any, across: Any) -> tuple[Any, Any, Any]:
        speed = along / h
        return along, along * speed + float32(9.81 / 2) * h * h, across * speed

    def plain(xp: ModuleType, state: ndarray) -> ndarray:
        f, g = flux(state[0], state[1], state[2]), flux(state[0], state[2], state[1])
        planes = []
        for s, fx, fy in zip(state, f, (g[0], g[2], g[1]), strict=True):
            around = s[1:-1, 2:] + s[1:-1, :-2] + s[2:, 1:-1] + s[:-2, 1:-1]
            planes.append(around / 4 - ratio / 2 * (fx[1:-1, 2:] - fx[1:-1, :-2] + fy[2:, 1:-1] - fy[:-2, 1:-1]))
        return xp.stack(planes)

    compiled = inline(flux)

    @njit
    def loops(h: ndarray, hu: ndarray, hv: ndarray, out: ndarray) -> ndarray:
        for i in numba.prange(out.shape[1]):
            for k in range(3):
                s, across = (h, hu, hv)[k], (0, 2, 1)[k]
                for j in range(out.shape[2]):
                    east = compiled(h[i + 1, j + 2], hu[i + 1, j + 2], hv[i + 1, j + 2])[k]
                    west = compiled(h[i + 1, j], hu[i + 1, j], hv[i + 1, j])[k]
                    south = compiled(h[i + 2, j + 1], hv[i + 2, j + 1], hu[i + 2, j + 1])[across]
                    north = compiled(h[i, j + 1], hv[i, j + 1], hu[i, j + 1])[across]
                    around = s[i + 1, j + 2] + s[i + 1, j] + s[i + 2, j + 1] + s[i, j + 1]
                    out[k, i, j] = float32(0.25) * around - float32(0.5) * ratio * (east - west + south - north)
        return out

    x, y, c, result, source = hl.Var(), hl.Var(), hl.Var(), hl.Func(), hl.Buffer(state)

    def sent(dx: int, dy: int) -> list[Any]:
        """What the neighbour at an offset adds to each of a cell's three values."""
        h, hu, hv = (source[x + 1 + dx, y + 1 + dy, k] for k in range(3))
        speed, pressure = (hu if dx else hv) / h, hl.f32(9.81 / 2) * h * h
        fluxes = (hu, hu * speed + pressure, hv * speed) if dx else (hv, hu * speed, hv * speed + pressure)
        return [v * 0.25 - f * float(ratio / 2 * (dx + dy)) for v, f in zip((h, hu, hv), fluxes, strict=True)]

    sides = zip(sent(1, 0), sent(-1, 0), sent(0, 1), sent(0, -1), strict=True)
    result[x, y, c] = hl.mux(c, [east + west + south + north for east, west, south, north in sides])
    result.bound(c, 0, 3).reorder(c, x, y).unroll(c).vectorize(x, 16).parallel(y, 8)
    peers = {
        "numpy": lambda: plain(np, state),
        "numba": lambda: loops(*state, out),
        "halide": with_halide(result, np.empty_like(out)),
        "jax": with_jax(partial(plain, jnp), state),
    }
    return Case((state, ratio), plain(np, *wide(state)), 1e-5, peers)


def template_match(rng: Generator) -> Case:
    image = rng.random((360, 480), float32)
    template = image[100:112, 200:212] + normal(rng, 12, 12) / 10
    out = np.empty((349, 469), float32)

    @njit
    def loops(image: ndarray, template: ndarray, out: ndarray) -> ndarray:
        centred = template - float32(template.mean())
        energy, share = float32((centred * centred).sum()), float32(1 / template.size)
        for i in numba.prange(len(out)):
            sums, squares = np.zeros(image.shape[1], float32), np.zeros(image.shape[1], float32)
            product, total, power = np.zeros((3, out.shape[1]), float32)
            for p in range(template.shape[0]):
                row = image[i + p]
                for j in range(len(row)):
                    sums[j] += row[j]
                    squares[j] += row[j] * row[j]
                for q in range(template.shape[1]):
                    weight, shifted = centred[p, q], row[q:]
                    for j in range(len(product)):
                        product[j] += weight * shifted[j]
            for q in range(template.shape[1]):
                s, s2 = sums[q:], squares[q:]
                for j in range(len(product)):
                    total[j] += s[j]
                    power[j] += s2[j]
            for j in range(len(product)):
                out[i, j] = product[j] / np.sqrt((power[j] - total[j] * total[j] * share) * energy)
        return out

    x, y, source, pattern = hl.Var(), hl.Var(), hl.Buffer(image), hl.Buffer(template)
    centred, energy, columns, product, result = (hl.Func() for _ in range(5))
    r = hl.RDom([(0, 12), (0, 12)])
    centred[x, y] = pattern[x, y] - hl.sum(pattern[r.x, r.y]) / 144
    energy[()] = hl.sum(centred[r.x, r.y] * centred[r.x, r.y])
    pixels = [source[x, y + p] for p in range(12)]
    columns[x, y] = sum(pixels), sum(v * v for v in pixels)
    total, power = (sum(columns[x + q, y][k] for q in range(12)) for k in range(2))
    product[x, y] = hl.f32(0)
    product[x, y] += centred[r.x, r.y] * source[x + r.x, y + r.y]
    result[x, y] = product[x, y] / hl.sqrt((power - total * total / 144) * energy[()])
    result.vectorize(x, 64).parallel(y)
    centred.compute_root()
    energy.compute_root()
    columns.compute_at(result, y).vectorize(x, 16)
    product.compute_at(result, x).vectorize(x).update().reorder(x, r.x, r.y).vectorize(x).unroll(r.x)

    exact, wanted = wide(image, template)
    spread = sliding_window_view(exact, template.shape).std(axis=(2, 3))
    expected = scipy.signal.correlate(exact, wanted - wanted.mean(), "valid") / (144 * spread * wanted.std())
    peers = {
        "opencv": lambda: cv2.matchTemplate(image, template, cv2.TM_CCOEFF_NORMED, out),
        "numba": lambda: loops(image, template, out),
        "halide": with_halide(result, np.empty_like(out)),
    }
    return Case((image, template), expected, 1e-4, peers)


def splat_conics(rng: Generator) -> Case:
    n, focal, rotations = 100_000, float32(800), scipy.spatial.transform.Rotation
    view = np.column_stack((rotations.from_rotvec([0.2, -0.4, 0.1]).as_matrix(), [0, 0, 9])).astype(float32)
    arrays = normal(rng, n, 3), np.exp(normal(rng, n, 3) / 2 - 4), normal(rng, n, 4), view
    out = np.empty((n, 3), float32)

    def conic(p: Any, s: Any, turn: Any, v: Any) -> tuple[Any, Any, Any]:
        """Takes numbers, or a vector for each of them."""
        w, x, y, z = turn
        one, k = float32(1), float32(2) / (w * w + x * x + y * y + z * z)
        depth = one / (v[2, 0] * p[0] + v[2, 1] * p[1] + v[2, 2] * p[2] + v[2, 3])

        def row(i: int) -> tuple[Any, Any, Any]:
            slope = (v[i, 0] * p[0] + v[i, 1] * p[1] + v[i, 2] * p[2] + v[i, 3]) * depth
            a, b, c = v[i, 0] - slope * v[2, 0], v[i, 1] - slope * v[2, 1], v[i, 2] - slope * v[2, 2]
            return (
                focal * depth * s[0] * (a + k * (b * (x * y + w * z) + c * (x * z - w * y) - a * (y * y + z * z))),
                focal * depth * s[1] * (b + k * (a * (x * y - w * z) + c * (y * z + w * x) - b * (x * x + z * z))),
                focal * depth * s[2] * (c + k * (a * (x * z + w * y) + b * (y * z - w * x) - c * (x * x + y * y))),
            )

        (f0, f1, f2), (g0, g1, g2) = row(0), row(1)
        xx, yy = f0 * f0 + f1 * f1 + f2 * f2 + float32(0.3), g0 * g0 + g1 * g1 + g2 * g2 + float32(0.3)
        xy = f0 * g0 + f1 * g1 + f2 * g2
        inverse = one / (xx * yy - xy * xy)
        return yy * inverse, -xy * inverse, xx * inverse

    def plain(xp: ModuleType, centre: ndarray, scale: ndarray, turn: ndarray, view: ndarray) -> ndarray:
        return xp.stack(conic(centre.T, scale.T, turn.T, view), 1)

    compiled = inline(conic)

    # Flat arrays show the compiler their strides.
    @njit
    def loops(p: ndarray, s: ndarray, t: ndarray, view: ndarray, out: ndarray) -> None:
        for i in numba.prange(len(out) // 3):
            centre, scale = (p[3 * i], p[3 * i + 1], p[3 * i + 2]), (s[3 * i], s[3 * i + 1], s[3 * i + 2])
            turn = t[4 * i], t[4 * i + 1], t[4 * i + 2], t[4 * i + 3]
            out[3 * i], out[3 * i + 1], out[3 * i + 2] = compiled(centre, scale, turn, view)

    def flat() -> ndarray:
        loops(*(a.ravel() for a in arrays[:3]), view, out.ravel())
        return out

    centre, scale, turn, camera = wide(*arrays)
    p = centre @ camera[:, :3].T + camera[:, 3]
    jacobian = focal / p[:, 2:, None] * (np.eye(2, 3) - (p[:, :2] / p[:, 2:])[..., None] * [0, 0, 1])
    m = jacobian @ camera[:, :3] @ (rotations.from_quat(turn, scalar_first=True).as_matrix() * scale[:, None])
    expected = np.linalg.inv(m @ m.mT + 0.3 * np.eye(2))[:, [0, 0, 1], [0, 1, 1]]
    peers = {"numpy": lambda: plain(np, *arrays), "numba": flat, "jax": with_jax(partial(plain, jnp), *arrays)}
    return Case((*arrays, focal), expected, 1e-4, peers)


def lennard_jones(rng: Generator) -> Case:
    box, cutoff = 18 * 1.08, 2.5
    x = (np.indices((18, 18, 18)).reshape(3, -1).T + 0.5) * 1.08
    x = np.ascontiguousarray(x + rng.uniform(-0.12, 0.12, x.shape))
    found = scipy.spatial.KDTree(x, boxsize=box).query_ball_point(x, cutoff + 0.3)
    counts = np.array([len(near) - 1 for near in found], int32)
    neighbours = np.zeros((len(x), counts.max()), int32)
    for atom, near in enumerate(found):
        neighbours[atom, : counts[atom]] = [j for j in near if j != atom]

    def plain(xp: ModuleType, x: ndarray, neighbours: ndarray, counts: ndarray) -> ndarray:
        d = x[:, None] - x[neighbours]
        d -= box * xp.rint(d / box)
        r2 = (d * d).sum(2)
        inside = (xp.arange(neighbours.shape[1]) < counts[:, None]) & (r2 < cutoff**2)
        inverse = 1 / xp.where(inside, r2, np.inf)
        return ((48 * inverse**7 - 24 * inverse**4)[..., None] * d).sum(1)

    @njit
    def loops(x: ndarray, neighbours: ndarray, counts: ndarray, box: float, cutoff: float) -> ndarray:
        force = np.empty_like(x)
        for i in numba.prange(len(x)):
            fx = fy = fz = 0.0
            for k in range(counts[i]):
                j = uint32(neighbours[i, k])
                dx, dy, dz = x[i, 0] - x[j, 0], x[i, 1] - x[j, 1], x[i, 2] - x[j, 2]
                dx, dy, dz = dx - box * np.rint(dx / box), dy - box * np.rint(dy / box), dz - box * np.rint(dz / box)
                r2 = dx * dx + dy * dy + dz * dz
                inverse = 1 / r2
                inverse6 = inverse * inverse * inverse
                push = 24 * inverse6 * (2 * inverse6 - 1) * inverse * (r2 < cutoff * cutoff)
                fx += push * dx
                fy += push * dy
                fz += push * dz
            force[i, 0], force[i, 1], force[i, 2] = fx, fy, fz
        return force

    inputs: tuple[Any, ...] = x, neighbours, counts, box, cutoff
    peers = {"numba": lambda: loops(*inputs), "jax": with_jax(partial(plain, jnp), x, neighbours, counts)}
    return Case(inputs, plain(np, x, neighbours, counts), 1e-11, peers)


def split_gains(rng: Generator) -> Case:
    bins, penalty = rng.integers(0, 256, (80_000, 28), uint8), 1.0
    labels = rng.random(len(bins)) < scipy.special.expit((bins / 128 - 1) @ rng.normal(0, 0.5, 28))
    chance = rng.uniform(0.3, 0.7, len(bins))
    arrays = bins, (chance - labels).astype(float32), (chance * (1 - chance)).astype(float32)

    def best(sums: ndarray) -> ndarray:
        g, h = sums[..., 0].cumsum(1), sums[..., 1].cumsum(1)
        gain = g**2 / (h + penalty) + (g[:, -1:] - g) ** 2 / (h[:, -1:] - h + penalty)
        return (gain.max(1) - g[:, -1] ** 2 / (h[:, -1] + penalty)) / 2

    def numpy() -> ndarray:
        weights = wide(*arrays[1:])
        return best(np.array([[np.bincount(column, w, 256) for w in weights] for column in bins.T.astype(int)]).mT)

    # Each thread counts its own rows.
    @njit
    def count(bins: ndarray, gradients: ndarray, hessians: ndarray) -> ndarray:
        sums = np.zeros((THREADS, bins.shape[1], 256, 2))
        for part in numba.prange(THREADS):
            own = sums[part]
            for i in range(part * len(bins) // THREADS, (part + 1) * len(bins) // THREADS):
                row, g, h = bins[i], gradients[i], hessians[i]
                for f in range(len(row)):
                    level = row[f]
                    own[f, level, 0] += g
                    own[f, level, 1] += h
        return sums

    return Case((*arrays, penalty), numpy(), 1e-9, {"numpy": numpy, "numba": lambda: best(count(*arrays).sum(0))})


def ks_drift(rng: Generator) -> Case:
    reference, recent = normal(rng, 32, 5000), normal(rng, 32, 2000) + normal(rng, 32, 1) / 10

    def numpy() -> ndarray:
        out = []
        for a, b in zip(np.sort(reference), np.sort(recent), strict=True):
            both = np.concatenate((a, b))
            out.append(abs(a.searchsorted(both, "right") / len(a) - b.searchsorted(both, "right") / len(b)).max())
        return np.array(out)

    @njit
    def merge(first: ndarray, second: ndarray) -> ndarray:
        out = np.empty(len(first))
        for row in numba.prange(len(first)):
            a, b = first[row], second[row]
            i = j = widest = 0
            while i < len(a) and j < len(b):
                value = min(a[i], b[j])
                while i < len(a) and a[i] <= value:
                    i += 1
                while j < len(b) and b[j] <= value:
                    j += 1
                widest = max(widest, abs(i * len(b) - j * len(a)))
            out[row] = widest / (len(a) * len(b))
        return out

    pairs = zip(*wide(reference, recent), strict=True)
    expected = np.array([scipy.stats.ks_2samp(a, b, method="asymp").statistic for a, b in pairs])
    peers = {"numpy": numpy, "numpy and numba": lambda: merge(np.sort(reference), np.sort(recent))}
    return Case((reference, recent), expected, 1e-12, peers)


def hawkes_fit(rng: Generator) -> Case:
    times, base, jump, decay = rng.gamma(0.5, 2, (400, 1000)).cumsum(1), 0.5, 0.6, 1.2

    def finish(xp: ModuleType, times: ndarray, excitement: ndarray) -> ndarray:
        total = np.log(base) + xp.log(base + jump * excitement).sum(0)
        return total - base * times[:, -1] - jump / decay * (len(excitement) - excitement[-1])

    def numpy() -> ndarray:
        excitement = np.exp(-decay * np.diff(times).T, order="C")
        for t in range(1, len(excitement)):
            excitement[t] *= 1 + excitement[t - 1]
        return finish(np, times, excitement)

    def traced(times: ndarray) -> ndarray:
        fades = jnp.exp(-decay * jnp.diff(times).T)
        _, excitement = jax.lax.scan(lambda last, fade: (fade * (1 + last),) * 2, jnp.zeros(len(times)), fades)
        return finish(jnp, times, excitement)

    @njit
    def loops(times: ndarray, base: float, jump: float, decay: float) -> ndarray:
        out, n = np.empty(len(times)), times.shape[1]
        for row in numba.prange(len(times)):
            excitement, total = 0.0, np.log(base)
            for i in range(1, n):
                excitement = np.exp(-decay * (times[row, i] - times[row, i - 1])) * (1 + excitement)
                total += np.log(base + jump * excitement)
            out[row] = total - base * times[row, -1] - jump / decay * (n - 1 - excitement)
        return out

    earlier = np.exp(np.logaddexp.accumulate(decay * times, 1)[:, :-1] - decay * times[:, 1:])
    integral = base * times[:, -1] - jump / decay * np.expm1(decay * (times - times[:, -1:])).sum(1)
    expected = np.log(base) + np.log(base + jump * earlier).sum(1) - integral
    inputs: tuple[Any, ...] = times, base, jump, decay
    peers = {"numpy": numpy, "numba": lambda: loops(*inputs), "jax": with_jax(traced, times)}
    return Case(inputs, expected, 1e-10, peers)


def adpcm_encode(rng: Generator) -> Case:
    pcm = scipy.signal.lfilter([1], [1, -1.6, 0.7], rng.normal(0, 800, (256, 2040))).clip(-32768, 32767).astype(int16)
    # The standard's table rises by a tenth at each step, and differs from this one only in its rounding.
    steps = np.rint(np.geomspace(7.45, 32767, 89)).astype(int32)
    moves, out = np.array([-1, -1, -1, -1, 2, 4, 6, 8], int32), np.empty(pcm.shape, uint8)

    def advance(xp: ModuleType, state: tuple[ndarray, ndarray], sample: ndarray) -> tuple[Any, ndarray]:
        predicted, index = state
        step, negative, miss = xp.asarray(steps)[index], sample < predicted, abs(sample - predicted)
        code, change = xp.zeros_like(index), step >> 3
        for k in range(3):
            fits = (miss >= step >> k).astype(int32)
            code, miss, change = 2 * code + fits, miss - fits * (step >> k), change + fits * (step >> k)
        predicted = xp.clip(predicted + xp.where(negative, -change, change), -32768, 32767)
        return (predicted, xp.clip(index + xp.asarray(moves)[code], 0, 88)), (code + 8 * negative).astype(uint8)

    start = np.zeros(len(pcm), int32), np.zeros(len(pcm), int32)

    def numpy() -> ndarray:
        state, codes = start, np.empty(pcm.shape, uint8)
        for t in range(pcm.shape[1]):
            state, codes[:, t] = advance(np, state, pcm[:, t])
        return codes

    # A group of blocks is the inner loop, so that their chains of dependence overlap.
    @njit
    def loops(pcm: ndarray, steps: ndarray, out: ndarray) -> ndarray:
        for group in numba.prange((len(pcm) + 15) // 16):
            samples, codes = pcm[16 * group : 16 * group + 16], out[16 * group : 16 * group + 16]
            predicted, index = np.zeros(16, int32), np.zeros(16, uint32)
            for t in range(pcm.shape[1]):
                for b in range(len(samples)):
                    step, miss = steps[index[b]], samples[b, t] - predicted[b]
                    negative, miss, code, change = miss < 0, abs(miss), 0, step >> 3
                    for k in range(3):
                        fits = miss >= step >> k
                        code, miss, change = 2 * code + fits, miss - fits * (step >> k), change + fits * (step >> k)
                    predicted[b] = min(max(predicted[b] + change * (1 - 2 * negative), -32768), 32767)
                    index[b] = min(max(index[b] + moves[code], 0), 88)
                    codes[b, t] = code + 8 * negative
        return out

    peers = {
        "numpy": numpy,
        "numba": lambda: loops(pcm, steps, out),
        "jax": with_jax(lambda pcm: jax.lax.scan(partial(advance, jnp), start, pcm.T)[1].T, pcm),
    }
    return Case((pcm, steps), numpy(), 0, peers)


GROUPS = {
    "products": (als_factors, contrastive_loss, fast_ica),
    "integers": (chacha20, paeth_filter, cordic_phase),
    "grids": (back_project, shallow_water, template_match),
    "particles": (splat_conics, lennard_jones),
    "order": (split_gains, ks_drift),
    "recurrences": (hawkes_fit, adpcm_encode),
}
