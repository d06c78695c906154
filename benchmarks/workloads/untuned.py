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
from libraries import THREADS, Case, with_c, with_halide, with_jax
from numpy import float32, float64, int16, int32, ndarray, uint8, uint16, uint64
from numpy.random import Generator

# NumPy's error model leaves out the test for a zero divisor, which would keep a loop off the lanes.
njit = numba.njit(fastmath=True, error_model="numpy", parallel=THREADS > 1)
serial = numba.njit(fastmath=True, error_model="numpy")
inline = numba.njit(fastmath=True, error_model="numpy", inline="always")


def normal(rng: Generator, *shape: int) -> ndarray:
    return rng.standard_normal(shape, float32)


def wide(*arrays: ndarray) -> list[ndarray]:
    return [a.astype(float64) for a in arrays]


def picture(rng: Generator, height: int, width: int) -> ndarray:
    """Smooth shapes under a little noise, in [0, 1]."""
    shapes = cv2.resize(rng.random((height // 12, width // 12), float32), (width, height))
    return (shapes + normal(rng, height, width) / 50).clip(0, 1)


def sparse_codes(rng: Generator) -> Case:
    signals, atoms, rounds = normal(rng, 400, 64), normal(rng, 256, 64) / 8, 10
    step, penalty = float32(1 / np.linalg.norm(atoms, 2) ** 2), float32(0.3)

    def plain(xp: ModuleType, signals: ndarray, atoms: ndarray) -> ndarray:
        codes = ahead = xp.zeros((len(signals), len(atoms)), signals.dtype)
        for k in range(rounds):
            moved = ahead - step * ((ahead @ atoms - signals) @ atoms.T)
            shrunk = moved - xp.clip(moved, -step * penalty, step * penalty)
            ahead, codes = shrunk + k / (k + 3) * (shrunk - codes), shrunk
        return codes

    # On one thread, since Numba's pool and that of OpenBLAS would compete.
    @serial
    def shrink(slope: ndarray, ahead: ndarray, codes: ndarray, momentum: float32) -> None:
        for i in range(len(codes)):
            for j in range(codes.shape[1]):
                moved = ahead[i, j] - step * slope[i, j]
                shrunk = moved - min(max(moved, -step * penalty), step * penalty)
                ahead[i, j], codes[i, j] = shrunk + momentum * (shrunk - codes[i, j]), shrunk

    codes, ahead, slope = (np.empty((400, 256), float32) for _ in range(3))

    def mixed() -> ndarray:
        codes[:] = ahead[:] = 0
        for k in range(rounds):
            shrink(np.matmul(ahead @ atoms - signals, atoms.T, out=slope), ahead, codes, float32(k / (k + 3)))
        return codes

    peers = {
        "openblas": lambda: plain(np, signals, atoms),
        "numba+openblas": mixed,
        "jax": with_jax(partial(plain, jnp), signals, atoms),
    }
    return Case((signals, atoms, step, penalty, rounds), plain(np, *wide(signals, atoms)), 1e-6, peers)


def spectral_ace(rng: Generator) -> Case:
    materials = rng.uniform(500, 3500, (8, 72))
    pixels = (rng.dirichlet(np.ones(8), 4096) @ materials + rng.normal(0, 40, (4096, 72))).astype(uint16)
    target = pixels[0].astype(float64)

    def plain(xp: ModuleType, pixels: ndarray, target: ndarray) -> ndarray:
        x = pixels.astype(float64)
        centre = x.mean(0)
        x -= centre
        precision = xp.linalg.inv(x.T @ x / (len(x) - 1))
        t = target - centre
        direction = precision @ t
        return (x @ direction) ** 2 / (xp.vecdot(x @ precision, x) * (t @ direction))

    peers = {"openblas": lambda: plain(np, pixels, target), "jax": with_jax(partial(plain, jnp), pixels, target)}
    return Case((pixels, target), plain(np, pixels, target), 1e-13, peers)


def siren_field(rng: Generator) -> Case:
    points = rng.uniform(-1, 1, (4096, 3)).astype(float32)
    inputs = points, normal(rng, 3, 64) / 6, normal(rng, 3, 64, 64) / 6, normal(rng, 3, 64) / 4, normal(rng, 64) / 8

    def plain(
        xp: ModuleType, points: ndarray, first: ndarray, hidden: ndarray, bias: ndarray, last: ndarray
    ) -> ndarray:
        h = xp.sin(30 * (points @ first))
        for weights, offset in zip(hidden, bias, strict=True):
            h = xp.sin(h @ weights + offset)
        return h @ last

    h, z = np.empty((2, 4096, 64), float32)

    def in_place() -> ndarray:
        _, first, hidden, bias, last = inputs
        np.sin(np.multiply(np.matmul(points, first, out=z), 30, out=z), out=h)
        for weights, offset in zip(hidden, bias, strict=True):
            np.sin(np.add(np.matmul(h, weights, out=z), offset, out=z), out=h)
        return h @ last

    peers = {"openblas": in_place, "jax": with_jax(partial(plain, jnp), *inputs)}
    return Case(inputs, plain(np, *wide(*inputs)), 2e-6, peers)


def bc4_encode(rng: Generator) -> Case:
    image, out = (picture(rng, 2048, 2048) * 255).astype(uint8), np.empty((512, 512), uint64)

    def plain(xp: ModuleType, image: ndarray) -> ndarray:
        blocks = image.reshape(512, 4, 512, 4).swapaxes(1, 2).reshape(512, 512, 16).astype(int32)
        low, high = blocks.min(2), blocks.max(2)
        level = ((high[..., None] - blocks) * ((7 << 16) // xp.maximum(high - low, 1))[..., None] + (1 << 15)) >> 16
        code = xp.where(level == 0, 0, xp.where(level == 7, 1, level + 1)).astype(uint64)
        return (code << xp.arange(16, 64, 3, dtype=uint64)).sum(2) | (high | low << 8).astype(uint64)

    @njit
    def loops(image: ndarray, out: ndarray) -> ndarray:
        for i in numba.prange(len(out)):
            rows = image[4 * i : 4 * i + 4]
            for j in range(out.shape[1]):
                low, high = int32(255), int32(0)
                for y in range(4):
                    for x in range(4):
                        low, high = min(low, int32(rows[y, 4 * j + x])), max(high, int32(rows[y, 4 * j + x]))
                scale, word = int32((7 << 16) // max(int32(high - low), int32(1))), uint64(high | low << 8)
                for y in range(4):
                    for x in range(4):
                        level = int32((high - rows[y, 4 * j + x]) * scale + (1 << 15)) >> 16
                        code = 0 if level == 0 else 1 if level == 7 else level + 1
                        word |= uint64(code) << uint64(16 + 3 * (4 * y + x))
                out[i, j] = word
        return out

    x, y, f, source = hl.Var(), hl.Var(), hl.Func(), hl.Buffer(image)
    block = [source[4 * x + k % 4, 4 * y + k // 4] for k in range(16)]
    low, high = hl.i32(hl.min(*block)), hl.i32(hl.max(*block))
    scale, halves = (7 << 16) // hl.max(high - low, 1), [hl.i32(0), hl.i32(0)]
    for k, value in enumerate(block):
        level = ((high - value) * scale + (1 << 15)) >> 16
        halves[k // 8] |= hl.select(level == 0, 0, level == 7, 1, level + 1) << 3 * (k % 8)
    f[x, y] = hl.u64(high | low << 8) | hl.u64(halves[0]) << 16 | hl.u64(halves[1]) << 40
    f.vectorize(x, 16).parallel(y, 8)
    peers = {
        "numba": lambda: loops(image, out),
        "halide": with_halide(f, np.empty(out.shape, np.ulonglong)),
        "jax": with_jax(partial(plain, jnp), image),
    }
    return Case((image,), plain(np, image), 0, peers)


def mix_q15(rng: Generator) -> Case:
    count, n = 16, 240_000
    tracks, gains = (normal(rng, count, n) * 5000).astype(int16), rng.integers(0, 32768, (count, 2), int16)
    fade, out = np.linspace(32767, 0, n).astype(int16), np.empty((n, 2), int16)

    def plain(xp: ModuleType, tracks: ndarray, gains: ndarray, fade: ndarray) -> ndarray:
        sides = [sum((tracks[t].astype(int32) * gains[t, c] + 16384) >> 15 for t in range(count)) for c in range(2)]
        return ((xp.stack(sides, 1).clip(-32768, 32767) * fade[:, None] + 16384) >> 15).astype(int16)

    @serial
    def piece(tracks: ndarray, gains: ndarray, at: int, fade: ndarray, out: ndarray) -> None:
        left, right = np.zeros(len(fade), int32), np.zeros(len(fade), int32)
        for t in range(len(tracks)):
            samples, a, b = tracks[t, at:], gains[t, 0], gains[t, 1]
            for i in range(len(fade)):
                left[i] += int32(samples[i] * a + 16384) >> 15
                right[i] += int32(samples[i] * b + 16384) >> 15
        for i in range(len(fade)):
            out[2 * i] = int32(min(max(left[i], int32(-32768)), int32(32767)) * fade[i] + 16384) >> 15
            out[2 * i + 1] = int32(min(max(right[i], int32(-32768)), int32(32767)) * fade[i] + 16384) >> 15

    @njit
    def loops(tracks: ndarray, gains: ndarray, fade: ndarray, out: ndarray) -> ndarray:
        flat = out.reshape(-1)
        for g in numba.prange((len(fade) + 2047) // 2048):
            piece(tracks, gains, 2048 * g, fade[2048 * g : 2048 * g + 2048], flat[4096 * g : 4096 * g + 4096])
        return out

    c, i, f = hl.Var(), hl.Var(), hl.Func()
    samples, gain, master = hl.Buffer(tracks), hl.Buffer(gains), hl.Buffer(fade)
    bus = sum((hl.i32(samples[i, t]) * gain[c, t] + 16384) >> 15 for t in range(count))
    f[c, i] = hl.i16((hl.clamp(bus, -32768, 32767) * master[i] + 16384) >> 15)
    f.output_buffer().dim(0).set_bounds(0, 2).dim(1).set_stride(2)
    f.bound(c, 0, 2).unroll(c).vectorize(i, 16).parallel(i, 512)
    peers = {
        "numba": lambda: loops(tracks, gains, fade, out),
        "halide": with_halide(f, np.empty_like(out)),
        "jax": with_jax(partial(plain, jnp), tracks, gains, fade),
    }
    return Case((tracks, gains, fade), plain(np, tracks, gains, fade), 0, peers)


def ssim_map(rng: Generator) -> Case:
    a, w = picture(rng, 720, 1280), cv2.getGaussianKernel(11, 1.5).ravel().astype(float32)
    b = (a + normal(rng, 720, 1280) / 20).clip(0, 1)

    def score(ma: Any, mb: Any, ab: Any, both: Any, number: Any = float) -> Any:
        product, squares, c1, c2 = ma * mb, ma * ma + mb * mb, number(1e-4), number(9e-4)
        return (2 * product + c1) * (2 * (ab - product) + c2) / ((squares + c1) * (both - squares + c2))

    def plain(a: ndarray, b: ndarray, w: ndarray) -> ndarray:
        def blur(x: ndarray) -> Any:
            down: Any = sum(w[k] * x[k : 710 + k] for k in range(11))
            return sum(w[k] * down[:, k : 1270 + k] for k in range(11))

        return score(*map(blur, (a, b, a * b, a * a + b * b)))

    def with_opencv() -> ndarray:
        return score(*(cv2.sepFilter2D(p, -1, w, w)[5:-5, 5:-5] for p in (a, b, a * b, a * a + b * b)))

    x, y, strip, f = hl.Var(), hl.Var(), hl.Var(), hl.Func()
    p, q, taps = hl.Buffer(a), hl.Buffer(b), hl.Buffer(w)
    products, down = hl.Func(), [hl.Func() for _ in range(4)]
    products[x, y] = (p[x, y] * q[x, y], p[x, y] * p[x, y] + q[x, y] * q[x, y])
    for k, g in enumerate(down):
        g[x, y] = sum(taps[t] * ((p, q)[k][x, y + t] if k < 2 else products[x, y + t][k - 2]) for t in range(11))
    ma, mb, ab, both = (sum(taps[t] * g[x + t, y] for t in range(11)) for g in down)
    f[x, y] = score(ma, mb, ab, both, hl.f32)
    f.split(y, strip, y, 71).parallel(strip).vectorize(x, 16)
    products.store_at(f, strip).compute_at(f, y).vectorize(x, 16)
    for g in down:
        g.compute_at(f, y).vectorize(x, 16)
    peers = {
        "opencv": with_opencv,
        "halide": with_halide(f, np.empty((710, 1270), float32)),
        "jax": with_jax(plain, a, b, w),
    }
    # Variances are differences of near values, which costs float32 three digits.
    return Case((a, b, w), plain(*wide(a, b, w)), 5e-4, peers)


def red_black(rng: Generator) -> Case:
    (start, source), omega, sweeps = rng.standard_normal((2, 66, 66, 66)), 1.7, 6
    out = np.empty_like(start)

    def plain() -> ndarray:
        u, parity = start.copy(), (np.indices((64, 64, 64)).sum(0)) % 2
        inner = (slice(1, -1),) * 3
        for colour in [0, 1] * sweeps:
            around = sum(np.roll(u, shift, axis) for axis in range(3) for shift in (1, -1))
            relaxed = (1 - omega) * u + omega / 6 * (around - source)
            np.copyto(u[inner], relaxed[inner], where=parity == colour)
        return u

    @njit
    def loops(start: ndarray, source: ndarray, omega: float, sweeps: int, u: ndarray) -> ndarray:
        u[:] = start
        for half in range(2 * sweeps):
            for i in numba.prange(1, len(u) - 1):
                for j in range(1, u.shape[1] - 1):
                    first = (i + j + half) & 1
                    for m in range((u.shape[2] - 1 - first) // 2):
                        k = 1 + first + 2 * m
                        around = u[i - 1, j, k] + u[i + 1, j, k] + u[i, j - 1, k] + u[i, j + 1, k]
                        around += u[i, j, k - 1] + u[i, j, k + 1]
                        u[i, j, k] = (1 - omega) * u[i, j, k] + omega / 6 * (around - source[i, j, k])
        return u

    text = """
    void run(double *start, double *f, double *factor, long sweeps, long d, long h, long w, double *restrict u) {
        double omega = *factor;
        __builtin_memcpy(u, start, d * h * w * sizeof *u);
        for (long half = 0; half < 2 * sweeps; half++) {
            #pragma omp parallel for
            for (long i = 1; i < d - 1; i++)
                for (long j = 1; j < h - 1; j++) {
                    double *p = u + (i * h + j) * w, *s = f + (i * h + j) * w;
                    for (long k = 1 + (i + j + half) % 2; k < w - 1; k += 2) {
                        double around = p[k - h * w] + p[k + h * w] + p[k - w] + p[k + w] + p[k - 1] + p[k + 1];
                        p[k] = (1 - omega) * p[k] + omega / 6 * (around - s[k]);
                    }
                }
        }
    }"""
    peers = {
        "numba": lambda: loops(start, source, omega, sweeps, out),
        "gcc": with_c(text, start, source, np.array([omega]), sweeps, *start.shape, np.empty_like(out)),
    }
    return Case((start, source, omega, sweeps), plain(), 2e-15, peers)


def thin_edges(rng: Generator) -> Case:
    image, out = (picture(rng, 1080, 1920) * 255).astype(uint8), np.empty((1076, 1916), int16)

    def plain(xp: ModuleType, image: ndarray) -> ndarray:
        x = image.astype(int16)
        across, down = x[:, 2:] - x[:, :-2], x[2:] - x[:-2]
        gx, gy = across[:-2] + 2 * across[1:-1] + across[2:], down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
        m, gx, gy = abs(gx) + abs(gy), gx[1:-1, 1:-1], gy[1:-1, 1:-1]
        rival = xp.where((gx ^ gy) < 0, xp.maximum(m[:-2, 2:], m[2:, :-2]), xp.maximum(m[:-2, :-2], m[2:, 2:]))
        rival = xp.where(12 * abs(gy) < 5 * abs(gx), xp.maximum(m[1:-1, :-2], m[1:-1, 2:]), rival)
        rival = xp.where(12 * abs(gx) < 5 * abs(gy), xp.maximum(m[:-2, 1:-1], m[2:, 1:-1]), rival)
        return xp.where(m[1:-1, 1:-1] >= rival, m[1:-1, 1:-1], 0)

    x, y, strip, source = hl.Var(), hl.Var(), hl.Var(), hl.Buffer(image)
    p, slope, m, f = (hl.Func() for _ in range(4))
    p[x, y] = hl.i16(source[x, y])
    gx = sum(weight * (p[x + 2, y + k] - p[x, y + k]) for k, weight in enumerate((1, 2, 1)))
    gy = sum(weight * (p[x + k, y + 2] - p[x + k, y]) for k, weight in enumerate((1, 2, 1)))
    slope[x, y] = (gx, gy, hl.i16(hl.abs(gx) + hl.abs(gy)))
    m[x, y] = slope[x + 1, y + 1][2]
    gx, gy = slope[x + 1, y + 1][0], slope[x + 1, y + 1][1]
    row, column, falling, rising = (
        hl.max(m[x - i, y - j], m[x + i, y + j]) for i, j in ((1, 0), (0, 1), (1, 1), (1, -1))
    )
    ax, ay = hl.i16(hl.abs(gx)), hl.i16(hl.abs(gy))
    rival = hl.select(12 * ax < 5 * ay, column, 12 * ay < 5 * ax, row, (gx ^ gy) < 0, rising, falling)
    f[x, y] = hl.select(m[x, y] >= rival, m[x, y], 0)
    f.split(y, strip, y, 64).parallel(strip).vectorize(x, 32)
    slope.store_at(f, strip).compute_at(f, y).vectorize(x, 32)
    peers = {"halide": with_halide(f, out), "jax": with_jax(partial(plain, jnp), image)}
    return Case((image,), plain(np, image), 0, peers)


def wire_field(rng: Generator) -> Case:
    angle, points = np.linspace(0, 16 * np.pi, 257), rng.uniform(-0.6, 0.6, (3000, 3))
    path, out = np.stack([np.cos(angle), np.sin(angle), np.linspace(-1, 1, 257)], 1), np.empty_like(points)

    def plain(xp: ModuleType, points: ndarray, path: ndarray) -> ndarray:
        a, b = path[:-1] - points[:, None], path[1:] - points[:, None]
        la, lb = xp.linalg.norm(a, axis=2), xp.linalg.norm(b, axis=2)
        weight = (la + lb) / (la * lb * (la * lb + (a * b).sum(2)))
        return 1e-7 * (xp.cross(a, b) * weight[..., None]).sum(1)

    @njit
    def loops(points: ndarray, path: ndarray, out: ndarray) -> ndarray:
        xs, ys, zs = path[:, 0].copy(), path[:, 1].copy(), path[:, 2].copy()
        for i in numba.prange(len(points)):
            x, y, z, u, v, w = points[i, 0], points[i, 1], points[i, 2], 0.0, 0.0, 0.0
            for s in range(len(xs) - 1):
                ax, ay, az, bx, by, bz = xs[s] - x, ys[s] - y, zs[s] - z, xs[s + 1] - x, ys[s + 1] - y, zs[s + 1] - z
                la, lb = np.sqrt(ax * ax + ay * ay + az * az), np.sqrt(bx * bx + by * by + bz * bz)
                weight = (la + lb) / (la * lb * (la * lb + ax * bx + ay * by + az * bz))
                u += (ay * bz - az * by) * weight
                v += (az * bx - ax * bz) * weight
                w += (ax * by - ay * bx) * weight
            out[i, 0], out[i, 1], out[i, 2] = 1e-7 * u, 1e-7 * v, 1e-7 * w
        return out

    peers = {"numba": lambda: loops(points, path, out), "jax": with_jax(partial(plain, jnp), points, path)}
    return Case((points, path), plain(np, points, path), 1e-14, peers)


def track_update(rng: Generator) -> Case:
    n = 50_000
    root, out = normal(rng, n, 4, 4) / 2, np.empty((n, 5, 4), float32)
    motion = (np.eye(4) + 0.1 * np.eye(4, k=2)).astype(float32)
    drift, noise = np.eye(4, dtype=float32) / 100, np.array([[0.5, 0.1], [0.1, 0.4]], float32)
    inputs = normal(rng, n, 4), root @ root.mT, normal(rng, n, 2), motion, drift, noise

    def plain(xp: ModuleType, *arrays: ndarray) -> ndarray:
        state, spread, seen, motion, drift, noise = arrays
        x, p = state @ motion.T, motion @ spread @ motion.T + drift
        a, b, c, d = (p[:, :2, :2] + noise).reshape(-1, 4).T
        gain = p[:, :, :2] @ (xp.stack([d, -b, -c, a], 1) / (a * d - b * c)[:, None]).reshape(-1, 2, 2)
        return xp.concatenate([p - gain @ p[:, :2], x[:, None] + (seen - x[:, :2])[:, None] @ gain.mT], 1)

    @serial
    def some(
        state: ndarray, spread: ndarray, seen: ndarray, motion: ndarray, drift: ndarray, noise: ndarray, out: ndarray
    ) -> None:
        x, half, p = np.empty(4, float32), np.empty((4, 4), float32), np.empty((4, 4), float32)
        for t in range(len(state)):
            for i in range(4):
                m0, m1, m2, m3 = motion[i, 0], motion[i, 1], motion[i, 2], motion[i, 3]
                x[i] = m0 * state[t, 0] + m1 * state[t, 1] + m2 * state[t, 2] + m3 * state[t, 3]
                for j in range(4):
                    half[i, j] = (
                        m0 * spread[t, 0, j] + m1 * spread[t, 1, j] + m2 * spread[t, 2, j] + m3 * spread[t, 3, j]
                    )
                for j in range(4):
                    total = drift[i, j]
                    for k in range(4):
                        total += half[i, k] * motion[j, k]
                    p[i, j] = total
            a, b, c, d = p[0, 0] + noise[0, 0], p[0, 1] + noise[0, 1], p[1, 0] + noise[1, 0], p[1, 1] + noise[1, 1]
            scale = float32(1) / (a * d - b * c)
            for i in range(4):
                g, h = (p[i, 0] * d - p[i, 1] * c) * scale, (p[i, 1] * a - p[i, 0] * b) * scale
                for j in range(4):
                    out[t, i, j] = p[i, j] - g * p[0, j] - h * p[1, j]
                out[t, 4, i] = x[i] + g * (seen[t, 0] - x[0]) + h * (seen[t, 1] - x[1])

    @njit
    def loops(
        state: ndarray, spread: ndarray, seen: ndarray, motion: ndarray, drift: ndarray, noise: ndarray, out: ndarray
    ) -> ndarray:
        for g in numba.prange((len(out) + 999) // 1000):
            i, j = 1000 * g, 1000 * g + 1000
            some(state[i:j], spread[i:j], seen[i:j], motion, drift, noise, out[i:j])
        return out

    text = """
    typedef float row __attribute__((vector_size(16), aligned(4)));
    static inline row times(row v, const row *m) { return v[0] * m[0] + v[1] * m[1] + v[2] * m[2] + v[3] * m[3]; }
    void run(row *state, row *spread, float *seen, row *motion, row *drift, float *noise, long n, row *restrict out) {
        row turned[4];
        for (int i = 0; i < 4; i++) turned[i] = (row){motion[0][i], motion[1][i], motion[2][i], motion[3][i]};
        #pragma omp parallel for
        for (long t = 0; t < n; t++) {
            row x = times(state[t], turned), p[4];
            for (int i = 0; i < 4; i++) p[i] = times(times(motion[i], spread + 4 * t), turned) + drift[i];
            float a = p[0][0] + noise[0], b = p[0][1] + noise[1], c = p[1][0] + noise[2], d = p[1][1] + noise[3];
            row first = {p[0][0], p[1][0], p[2][0], p[3][0]}, second = {p[0][1], p[1][1], p[2][1], p[3][1]};
            float scale = 1 / (a * d - b * c);
            row g = (first * d - second * c) * scale, h = (second * a - first * b) * scale;
            for (int i = 0; i < 4; i++) out[5 * t + i] = p[i] - g[i] * p[0] - h[i] * p[1];
            out[5 * t + 4] = x + g * (seen[2 * t] - x[0]) + h * (seen[2 * t + 1] - x[1]);
        }
    }"""
    peers = {
        "numba": lambda: loops(*inputs, out),
        "gcc": with_c(text, *inputs, n, np.empty_like(out)),
        "jax": with_jax(partial(plain, jnp), *inputs),
    }
    return Case(inputs, plain(np, *wide(*inputs)), 1e-6, peers)


def weighted_median(rng: Generator) -> Case:
    price, volume = 100 + normal(rng, 500, 390), rng.integers(1, 5000, (500, 390), int32)
    out = np.empty(500, float32)

    def plain(xp: ModuleType, price: ndarray, volume: ndarray) -> ndarray:
        order, rows = xp.argsort(price, axis=1), xp.arange(len(price))
        traded = xp.take_along_axis(volume, order, 1).cumsum(1)
        return price[rows, order[rows, (traded >= (traded[:, -1:] + 1) // 2).argmax(1)]]

    @njit
    def pick(price: ndarray, volume: ndarray, order: ndarray, out: ndarray) -> ndarray:
        for i in numba.prange(len(out)):
            traded = np.cumsum(volume[i][order[i]])
            out[i] = price[i, order[i, np.searchsorted(traded, (traded[-1] + 1) // 2)]]
        return out

    peers = {
        "numpy": lambda: plain(np, price, volume),
        "numpy+numba": lambda: pick(price, volume, np.argsort(price), out),
        "jax": with_jax(partial(plain, jnp), price, volume),
    }
    return Case((price, volume), plain(np, price, volume), 0, peers)


def read_depth(rng: Generator) -> Case:
    n, bases = 300_000, 1_000_000
    start, length = rng.integers(0, bases - 150, n, int32), rng.integers(50, 151, n, int32)
    quality, out = np.where(rng.random(n) < 0.85, 60, rng.integers(0, 30, n)).astype(uint8), np.empty(bases, int32)

    def plain() -> ndarray:
        good, change = quality >= 20, np.zeros(bases + 1, int32)
        np.add.at(change, start[good], int32(1))
        np.add.at(change, (start + length)[good], int32(-1))
        return np.cumsum(change[:-1], dtype=int32)

    @serial
    def loops(start: ndarray, length: ndarray, quality: ndarray, out: ndarray) -> ndarray:
        change, depth = np.zeros(len(out) + 1, int32), 0
        for i in range(len(start)):
            if quality[i] >= 20:
                change[start[i]] += 1
                change[start[i] + length[i]] -= 1
        for i in range(len(out)):
            depth += change[i]
            out[i] = depth
        return out

    def scattered(start: ndarray, length: ndarray, quality: ndarray) -> ndarray:
        good = (quality >= 20).astype(int32)
        return jnp.zeros(bases + 1, int32).at[start].add(good).at[start + length].add(-good)[:-1].cumsum(dtype=int32)

    peers = {
        "numpy": plain,
        "numba": lambda: loops(start, length, quality, out),
        "jax": with_jax(scattered, start, length, quality),
    }
    return Case((start, length, quality, bases), plain(), 0, peers)


def cell_order(rng: Generator) -> Case:
    position, out = rng.random((300_000, 3), float32), np.empty(300_000, int32)

    def spread(v: Any) -> Any:
        v = (v | v << 8) & 0x0300F00F
        v = (v | v << 4) & 0x030C30C3
        return (v | v << 2) & 0x09249249

    def plain() -> ndarray:
        x, y, z = spread((position * 32).astype(int32).clip(0, 31)).T
        return np.argsort((x | y << 1 | z << 2).astype(uint16), kind="stable").astype(int32)

    apart = inline(spread)

    @inline
    def bits(v: float32) -> int32:
        return int32(apart(min(max(int32(v * float32(32)), int32(0)), int32(31))))

    @njit
    def loops(flat: ndarray, out: ndarray) -> ndarray:
        key, slot = np.empty(len(out), uint16), np.zeros(32**3, np.uint32)
        for i in numba.prange(len(out)):
            key[i] = bits(flat[3 * i]) | bits(flat[3 * i + 1]) << 1 | bits(flat[3 * i + 2]) << 2
        for k in key:
            slot[k] += 1
        total = 0
        for c in range(len(slot)):
            slot[c], total = total, total + slot[c]
        for p in range(len(out)):
            out[slot[key[p]]] = p
            slot[key[p]] += 1
        return out

    return Case((position,), plain(), 0, {"numpy": plain, "numba": lambda: loops(position.ravel(), out)})


def river_fit(rng: Generator) -> Case:
    days, out = 3650, np.empty(512)
    models = rng.uniform([1, 100, 0.05, 0.5, 0.1, 0.005], [6, 400, 0.3, 3, 0.5, 0.05], (512, 6))
    rain, flow = rng.exponential(6, days) * (rng.random(days) < 0.45), rng.gamma(2, 0.8, days)
    warmth = 6 - 11 * np.cos(np.arange(days) * 2 * np.pi / 365) + rng.normal(0, 3, days)

    def advance(xp: ModuleType, model: ndarray, state: Any, day: Any) -> tuple[Any, None]:
        melting, capacity, drying, seepage, fast, slow = model
        (snow, soil, upper, lower, total), (rain, warmth, flow) = state, day
        melt = xp.where(warmth < 0, -rain, xp.minimum(snow, melting * warmth))
        water, wet = rain + melt, xp.minimum(soil / capacity, 1)
        recharge = water * wet * wet
        soil = soil + water - recharge - drying * xp.maximum(warmth, 0) * wet
        down = xp.minimum(upper + recharge, seepage)
        upper, lower = upper + recharge - down, lower + down
        total = total + (fast * upper + slow * lower - flow) ** 2
        return (snow - melt, soil, upper * (1 - fast), lower * (1 - slow), total), None

    def begin(model: ndarray) -> Any:
        zero = np.zeros(model.shape[1])
        return zero, model[1] / 2, zero, zero, zero

    def scanned(models: ndarray, *series: ndarray) -> ndarray:
        return jax.lax.scan(partial(advance, jnp, models.T), begin(models.T), series)[0][4] / days

    state = begin(models.T)
    for day in zip(rain, warmth, flow, strict=True):
        state, _ = advance(np, models.T, state, day)

    # A batch of models is the inner loop, so that it has lanes.
    @serial
    def batch(model: ndarray, rain: ndarray, warmth: ndarray, flow: ndarray) -> ndarray:
        n = model.shape[1]
        snow, soil, upper, lower, total = np.zeros(n), model[1] / 2, np.zeros(n), np.zeros(n), np.zeros(n)
        for t in range(len(rain)):
            fall, heat, seen = rain[t], warmth[t], flow[t]
            for b in range(n):
                melt = -fall if heat < 0 else min(snow[b], model[0, b] * heat)
                water, wet = fall + melt, min(soil[b] / model[1, b], 1.0)
                recharge = water * wet * wet
                down = min(upper[b] + recharge, model[3, b])
                high, low, fast, slow = upper[b] + recharge - down, lower[b] + down, model[4, b], model[5, b]
                soil[b] += water - recharge - model[2, b] * max(heat, 0.0) * wet
                snow[b] -= melt
                total[b] += (fast * high + slow * low - seen) ** 2
                upper[b], lower[b] = high * (1 - fast), low * (1 - slow)
        return total / len(rain)

    @njit
    def loops(models: ndarray, rain: ndarray, warmth: ndarray, flow: ndarray, out: ndarray) -> ndarray:
        for g in numba.prange((len(out) + 127) // 128):
            out[128 * g : 128 * g + 128] = batch(models[128 * g : 128 * g + 128].T.copy(), rain, warmth, flow)
        return out

    inputs = models, rain, warmth, flow
    return Case(
        inputs, state[4] / days, 1e-14, {"numba": lambda: loops(*inputs, out), "jax": with_jax(scanned, *inputs)}
    )


def parabolic_sar(rng: Generator) -> Case:
    n, step, limit = 250_000, 0.02, 0.2
    middle, out = 100 * np.exp(rng.normal(0, 1e-3, n).cumsum()), np.empty(n)
    high, low = middle * (1 + rng.exponential(5e-4, n)), middle * (1 - rng.exponential(5e-4, n))

    def follow(high: ndarray, low: ndarray, step: float, limit: float, out: ndarray) -> ndarray:
        rising, stop, extreme, rate = True, low[0], high[0], step
        out[0] = stop
        for i in range(1, len(out)):
            stop += rate * (extreme - stop)
            if rising:
                stop = min(stop, low[i - 1])
                if low[i] < stop:
                    rising, stop, extreme, rate = False, extreme, low[i], step
                elif high[i] > extreme:
                    extreme, rate = high[i], min(rate + step, limit)
            else:
                stop = max(stop, high[i - 1])
                if high[i] > stop:
                    rising, stop, extreme, rate = True, extreme, high[i], step
                elif low[i] < extreme:
                    extreme, rate = low[i], min(rate + step, limit)
            out[i] = stop
        return out

    text = """
    static inline double min(double a, double b) { return a < b ? a : b; }
    static inline double max(double a, double b) { return a > b ? a : b; }
    void run(double *high, double *low, double *rates, long n, double *restrict out) {
        double step = rates[0], limit = rates[1], stop = out[0] = low[0], extreme = high[0], rate = step;
        for (long i = 1, rising = 1; i < n; out[i++] = stop) {
            stop += rate * (extreme - stop);
            if (rising) {
                stop = min(stop, low[i - 1]);
                if (low[i] < stop) rising = 0, stop = extreme, extreme = low[i], rate = step;
                else if (high[i] > extreme) extreme = high[i], rate = min(rate + step, limit);
            } else {
                stop = max(stop, high[i - 1]);
                if (high[i] > stop) rising = 1, stop = extreme, extreme = high[i], rate = step;
                else if (low[i] < extreme) extreme = low[i], rate = min(rate + step, limit);
            }
        }
    }"""
    loops = serial(follow)
    peers = {
        "numba": lambda: loops(high, low, step, limit, out),
        "gcc": with_c(text, high, low, np.array([step, limit]), n, np.empty_like(out)),
    }
    return Case((high, low, step, limit), follow(high, low, step, limit, np.empty_like(out)), 1e-15, peers)


GROUPS = {
    "products": (sparse_codes, spectral_ace, siren_field),
    "integers": (bc4_encode, mix_q15),
    "grids": (ssim_map, red_black, thin_edges),
    "particles": (wire_field, track_update),
    "order": (weighted_median, read_depth, cell_order),
    "recurrences": (river_fit, parabolic_sar),
}
