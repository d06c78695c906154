"""Workloads that kernelc was not tuned on, written from the manual alone: inputs, the right answer, and the peers."""

from __future__ import annotations

from functools import partial
from itertools import pairwise
from types import ModuleType
from typing import Any

import cv2
import halide as hl
import jax
import jax.numpy as jnp
import numba
import numpy as np
import scipy.fft
import scipy.special
from libraries import THREADS, Case, with_c, with_halide, with_jax
from numpy import complex64, complex128, float32, float64, int8, int16, int32, int64, ndarray, uint8, uint16
from numpy.random import Generator

# NumPy's error model leaves out the test for a zero divisor, which would keep a loop off the lanes.
njit = numba.njit(fastmath=True, error_model="numpy", parallel=THREADS > 1)
serial = numba.njit(fastmath=True, error_model="numpy")
inline = numba.njit(fastmath=True, error_model="numpy", inline="always")


def normal(rng: Generator, *shape: int) -> ndarray:
    return rng.standard_normal(shape, float32)


def wide(*arrays: ndarray) -> list[ndarray]:
    return [a.astype(float64) for a in arrays]


def muon_update(rng: Generator) -> Case:
    arrays, rate = [normal(rng, 192, 512) / scale for scale in (200, 1, 1)], float32(0.02)

    def plain(xp: ModuleType, weights: ndarray, gradient: ndarray, momentum: ndarray) -> ndarray:
        x = gradient + 0.95 * momentum
        x /= xp.linalg.norm(x) + 1e-7
        for _ in range(5):
            a = x @ x.T
            x = 3.4445 * x + (-4.775 * a + 2.0315 * (a @ a)) @ x
        return (1 - 0.1 * rate) * weights - rate * x

    peers = {"openblas": lambda: plain(np, *arrays), "jax": with_jax(partial(plain, jnp), *arrays)}
    return Case((*arrays, rate), plain(np, *wide(*arrays)), 1e-5, peers)


def logistic_irls(rng: Generator) -> Case:
    x, penalty, rounds = rng.standard_normal((4000, 48)), 1.0, 5
    y = (rng.random(4000) < scipy.special.expit(x @ rng.normal(0, 0.25, 48))).astype(float64)

    def plain(xp: ModuleType, x: ndarray, y: ndarray) -> ndarray:
        w = xp.zeros(x.shape[1])
        for _ in range(rounds):
            p = 1 / (1 + xp.exp(-(x @ w)))
            hessian = (x.T * (p * (1 - p))) @ x + penalty * xp.eye(len(w))
            w = w - xp.linalg.solve(hessian, (p - y) @ x + penalty * w)
        return w

    peers = {"openblas": lambda: plain(np, x, y), "jax": with_jax(partial(plain, jnp), x, y)}
    return Case((x, y, penalty, rounds), plain(np, x, y), 1e-13, peers)


def mel_cepstrum(rng: Generator) -> Case:
    frames = rng.standard_normal((3000, 512)) * np.hanning(512) * rng.lognormal(0, 1.5, (3000, 1))
    spectra = np.fft.rfft(frames).astype(complex64)
    edges = 700 * np.expm1(np.linspace(0, np.log1p(8000 / 700), 82))
    bank = np.stack([np.interp(np.linspace(0, 8000, 257), edges[m : m + 3], [0, 1, 0]) for m in range(80)], 1)
    bank, basis = bank.astype(float32), scipy.fft.dct(np.eye(80), norm="ortho")[:, :20].astype(float32)

    def finish(xp: ModuleType, energy: ndarray, bank: ndarray, basis: ndarray) -> ndarray:
        decibels = 10 * xp.log10(xp.maximum(energy @ bank, 1e-10))
        cepstra = xp.maximum(decibels, decibels.max() - 80) @ basis
        return cepstra - cepstra.mean(0)

    def plain(xp: ModuleType, spectra: ndarray, bank: ndarray, basis: ndarray) -> ndarray:
        return finish(xp, spectra.real**2 + spectra.imag**2, bank, basis)

    # On one thread, since Numba's pool and that of OpenBLAS would compete.
    @serial
    def squares(spectra: ndarray, out: ndarray) -> ndarray:
        for t in range(len(out)):
            for f in range(out.shape[1]):
                out[t, f] = spectra[t, f].real ** 2 + spectra[t, f].imag ** 2
        return out

    energy = np.empty(spectra.shape, float32)
    peers = {
        "openblas": lambda: plain(np, spectra, bank, basis),
        "numba+openblas": lambda: finish(np, squares(spectra, energy), bank, basis),
        "jax": with_jax(partial(plain, jnp), spectra, bank, basis),
    }
    return Case((spectra, bank, basis), plain(np, spectra.astype(complex128), *wide(bank, basis)), 5e-6, peers)


def alpha_over(rng: Generator) -> Case:
    top, bottom = (rng.integers(0, 256, (1080, 1920, channels), uint8) for channels in (4, 3))
    out = np.empty_like(bottom)

    def plain(top: ndarray, bottom: ndarray) -> ndarray:
        alpha = top[:, :, 3:].astype(uint16)
        return ((top[:, :, :3] * alpha + bottom * (255 - alpha) + 127) // 255).astype(uint8)

    @njit
    def loops(top: ndarray, bottom: ndarray, out: ndarray) -> None:
        for i in numba.prange(len(top)):
            over, under, target = top[i], bottom[i], out[i]
            for j in range(len(over) // 4):
                alpha = uint16(over[4 * j + 3])
                for c in range(3):
                    mixed = uint16(over[4 * j + c] * alpha + under[3 * j + c] * uint16(255 - alpha) + uint16(127))
                    target[3 * j + c] = mixed // uint16(255)

    def with_numba() -> ndarray:
        loops(top.reshape(1080, -1), bottom.reshape(1080, -1), out.reshape(1080, -1))
        return out

    c, x, y, f = hl.Var(), hl.Var(), hl.Var(), hl.Func()
    over, under = hl.Buffer(top), hl.Buffer(bottom)
    alpha = hl.u16(over[3, x, y])
    f[c, x, y] = hl.u8((over[c, x, y] * alpha + under[c, x, y] * (255 - alpha) + 127) // 255)
    f.output_buffer().dim(0).set_bounds(0, 3).dim(1).set_stride(3)
    f.bound(c, 0, 3).unroll(c).vectorize(x, 32).parallel(y, 8)
    peers = {
        "numba": with_numba,
        "halide": with_halide(f, np.empty_like(out)),
        "jax": with_jax(plain, top, bottom),
    }
    return Case((top, bottom), plain(top, bottom), 0, peers)


def local_align(rng: Generator) -> Case:
    reference, out = rng.integers(0, 4, 200, uint8), np.empty(512, int16)
    reads = reference[rng.integers(0, 80, (512, 1)) + rng.choice(3, (512, 100), p=[0.02, 0.96, 0.02]).cumsum(1)]
    reads = np.where(rng.random(reads.shape) < 0.05, rng.integers(0, 4, reads.shape, uint8), reads)

    def plain() -> ndarray:
        score, down = np.zeros((2, len(reference) + 1, len(reads)), int16)
        best = np.zeros(len(reads), int16)
        for letters in reads.T:
            paired = score[:-1] + np.where(letters == reference[:, None], 2, -3)
            down, across = np.maximum(down - 2, score - 5), np.zeros_like(best)
            for j in range(1, len(score)):
                across = np.maximum(across - 2, score[j - 1] - 5)
                score[j] = np.maximum(np.maximum(paired[j - 1], down[j]), np.maximum(across, 0))
            best = np.maximum(best, score.max(0))
        return best

    # A batch of reads is the inner loop, so that it has lanes.
    @serial
    def batch(letters: ndarray, reference: ndarray) -> ndarray:
        n = letters.shape[1]
        score, down = np.zeros((len(reference), n), int16), np.zeros((len(reference), n), int16)
        best = np.zeros(n, int16)
        for i in range(len(letters)):
            corner, across, left = np.zeros(n, int16), np.zeros(n, int16), np.zeros(n, int16)
            for j in range(len(reference)):
                letter = reference[j]
                for b in range(n):
                    above = score[j, b]
                    d = max(int16(down[j, b] - 2), int16(above - 5))
                    a = max(int16(across[b] - 2), int16(left[b] - 5))
                    s = max(int16(corner[b] + (2 if letters[i, b] == letter else -3)), d, a, int16(0))
                    down[j, b], across[b], corner[b], score[j, b], left[b] = d, a, above, s, s
                    best[b] = max(best[b], s)
        return best

    @njit
    def loops(reads: ndarray, reference: ndarray, out: ndarray) -> ndarray:
        for g in numba.prange((len(reads) + 255) // 256):
            out[256 * g : 256 * g + 256] = batch(reads[256 * g : 256 * g + 256].T.copy(), reference)
        return out

    source = """
    static inline short max(short a, short b) { return a > b ? a : b; }
    void run(unsigned char *reads, unsigned char *reference, long count, long n, long m, short *restrict out) {
        #pragma omp parallel for
        for (long g = 0; g < count; g += 16) {
            short score[m][16], down[m][16], best[16] = {0};
            __builtin_memset(score, 0, sizeof score), __builtin_memset(down, 0, sizeof down);
            for (long i = 0; i < n; i++) {
                short letter[16], corner[16] = {0}, across[16] = {0}, left[16] = {0};
                for (int b = 0; b < 16; b++) letter[b] = reads[(g + b) * n + i];
                for (long j = 0; j < m; j++) {
                    short wanted = reference[j];
                    #pragma omp simd
                    for (int b = 0; b < 16; b++) {
                        short paired = corner[b] + (letter[b] == wanted ? 2 : -3);
                        corner[b] = score[j][b];
                        down[j][b] = max(down[j][b] - 2, corner[b] - 5);
                        across[b] = max(across[b] - 2, left[b] - 5);
                        score[j][b] = left[b] = max(max(max(paired, 0), down[j][b]), across[b]);
                        best[b] = max(best[b], left[b]);
                    }
                }
            }
            for (int b = 0; b < 16; b++) out[g + b] = best[b];
        }
    }"""
    peers = {
        "numba": lambda: loops(reads, reference, out),
        "gcc": with_c(source, reads, reference, *reads.shape, len(reference), np.empty_like(out)),
    }
    return Case((reads, reference), plain(), 0, peers)


def depthwise_q8(rng: Generator) -> Case:
    x, taps = rng.integers(-128, 128, (114, 114, 96), int8), rng.integers(-127, 128, (3, 3, 96), int8)
    bias, scale = rng.integers(-4000, 4000, 96, int32), rng.integers(1500, 4000, 96, int32)
    inputs, out = (x, taps, bias, scale), np.empty((112, 112, 96), int8)

    def plain(x: ndarray, taps: ndarray, bias: ndarray, scale: ndarray) -> ndarray:
        total = bias + sum(x[i : i + 112, j : j + 112].astype(int32) * taps[i, j] for i, j in np.ndindex(3, 3))
        return ((total * scale + (1 << 19)) >> 20).clip(0, 127).astype(int8)

    @serial
    def row(x: ndarray, taps: ndarray, bias: ndarray, scale: ndarray, out: ndarray) -> None:
        for w in range(len(out)):
            for c in range(out.shape[1]):
                total = bias[c]
                for i in range(3):
                    for j in range(3):
                        total = int32(total + x[i, w + j, c] * taps[i, j, c])
                out[w, c] = min(max(int32(int32(total * scale[c] + (1 << 19)) >> 20), int32(0)), int32(127))

    @njit
    def loops(x: ndarray, taps: ndarray, bias: ndarray, scale: ndarray, out: ndarray) -> ndarray:
        for h in numba.prange(len(out)):
            row(x[h : h + 3], taps, bias, scale, out[h])
        return out

    c, w, h, f = hl.Var(), hl.Var(), hl.Var(), hl.Func()
    image, weights, offset, factor = (hl.Buffer(a) for a in inputs)
    total = offset[c]
    for i, j in np.ndindex(3, 3):
        total += hl.i32(image[c, w + j, h + i]) * weights[c, j, i]
    f[c, w, h] = hl.i8(hl.clamp((total * factor[c] + (1 << 19)) >> 20, 0, 127))
    f.vectorize(c, 32).parallel(h, 4)
    peers = {
        "numba": lambda: loops(x, taps, bias, scale, out),
        "halide": with_halide(f, np.empty_like(out)),
        "jax": with_jax(plain, *inputs),
    }
    return Case(inputs, plain(*inputs), 0, peers)


def demosaic(rng: Generator) -> Case:
    raw, out = rng.integers(0, 1 << 16, (1082, 1922), uint16), np.empty((1080, 1920, 3), uint16)
    whole = np.empty((*raw.shape, 3), uint16)

    @serial
    def pair(raw: ndarray, first: ndarray, second: ndarray) -> None:
        a, b, c, d = raw[0], raw[1], raw[2], raw[3]
        for k in range(len(first) // 6):
            j = 2 * k
            first[6 * k] = (a[j + 1] + c[j + 1] + 1) >> 1
            first[6 * k + 1] = b[j + 1]
            first[6 * k + 2] = (b[j] + b[j + 2] + 1) >> 1
            first[6 * k + 3] = (a[j + 1] + a[j + 3] + c[j + 1] + c[j + 3] + 2) >> 2
            first[6 * k + 4] = (b[j + 1] + b[j + 3] + a[j + 2] + c[j + 2] + 2) >> 2
            first[6 * k + 5] = b[j + 2]
        for k in range(len(second) // 6):
            j = 2 * k
            second[6 * k] = c[j + 1]
            second[6 * k + 1] = (c[j] + c[j + 2] + b[j + 1] + d[j + 1] + 2) >> 2
            second[6 * k + 2] = (b[j] + b[j + 2] + d[j] + d[j + 2] + 2) >> 2
            second[6 * k + 3] = (c[j + 1] + c[j + 3] + 1) >> 1
            second[6 * k + 4] = c[j + 2]
            second[6 * k + 5] = (b[j + 2] + d[j + 2] + 1) >> 1

    @njit
    def loops(raw: ndarray, out: ndarray) -> ndarray:
        rows = out.reshape(len(out), -1)
        for i in numba.prange(len(out) // 2):
            pair(raw[2 * i : 2 * i + 4], rows[2 * i], rows[2 * i + 1])
        return out

    def opencv() -> ndarray:
        return cv2.cvtColor(raw, cv2.COLOR_BayerGRBG2RGB, whole)[1:-1, 1:-1]

    c, x, y, xi, yi, f, image = hl.Var(), hl.Var(), hl.Var(), hl.Var(), hl.Var(), hl.Func(), hl.Buffer(raw)

    def average(*places: tuple[int, int]) -> Any:
        return hl.u16((sum(hl.u32(image[x + j, y + i]) for i, j in places) + len(places) // 2) // len(places))

    centre, row, column = image[x + 1, y + 1], average((1, 0), (1, 2)), average((0, 1), (2, 1))
    plus, diagonal = average((1, 0), (1, 2), (0, 1), (2, 1)), average((0, 0), (0, 2), (2, 0), (2, 2))
    upper = hl.select(x % 2 == 0, hl.mux(c, [column, centre, row]), hl.mux(c, [diagonal, plus, centre]))
    lower = hl.select(x % 2 == 0, hl.mux(c, [centre, plus, diagonal]), hl.mux(c, [row, centre, column]))
    f[c, x, y] = hl.select(y % 2 == 0, upper, lower)
    f.output_buffer().dim(0).set_bounds(0, 3).dim(1).set_stride(3)
    f.bound(c, 0, 3).bound(x, 0, 1920).bound(y, 0, 1080).unroll(c)
    f.split(x, x, xi, 16).vectorize(xi).split(y, y, yi, 2).unroll(yi).parallel(y, 4)
    peers = {"opencv": opencv, "numba": lambda: loops(raw, out), "halide": with_halide(f, np.empty_like(out))}
    return Case((raw,), opencv().copy(), 0, peers)


def gray_scott(rng: Generator) -> Case:
    seeds = cv2.blur(np.kron(rng.random((32, 32)) < 0.1, np.ones((8, 8))), (3, 3))
    u, v = (1 - seeds / 2).astype(float32), (seeds / 4).astype(float32)
    feed, kill, steps = float32(0.035), float32(0.06), 40

    def advance(xp: ModuleType, u: ndarray, v: ndarray) -> tuple[ndarray, ndarray]:
        def laplacian(a: ndarray) -> ndarray:
            return xp.roll(a, 1, 0) + xp.roll(a, -1, 0) + xp.roll(a, 1, 1) + xp.roll(a, -1, 1) - 4 * a

        reaction = u * v * v
        return (
            u + 0.16 * laplacian(u) - reaction + feed * (1 - u),
            v + 0.08 * laplacian(v) + reaction - (feed + kill) * v,
        )

    @inline
    def cell(u: ndarray, v: ndarray, up: int, i: int, down: int, left: int, j: int, right: int) -> tuple[Any, Any]:
        a, b = u[i, j], v[i, j]
        spread_a = u[up, j] + u[down, j] + u[i, left] + u[i, right] - float32(4) * a
        spread_b = v[up, j] + v[down, j] + v[i, left] + v[i, right] - float32(4) * b
        return (
            a + float32(0.16) * spread_a - a * b * b + feed * (float32(1) - a),
            b + float32(0.08) * spread_b + a * b * b - (feed + kill) * b,
        )

    @serial
    def row(u: ndarray, v: ndarray, i: int, new_u: ndarray, new_v: ndarray) -> None:
        h, w = u.shape
        up, down = i - 1 if i else h - 1, i + 1 if i + 1 < h else 0
        new_u[0], new_v[0] = cell(u, v, up, i, down, w - 1, 0, 1)
        for j in range(w - 2):
            new_u[j + 1], new_v[j + 1] = cell(u, v, up, i, down, j, j + 1, j + 2)
        new_u[w - 1], new_v[w - 1] = cell(u, v, up, i, down, w - 2, w - 1, 0)

    @njit
    def sweep(u: ndarray, v: ndarray, new_u: ndarray, new_v: ndarray) -> None:
        for i in numba.prange(len(u)):
            row(u, v, int64(i), new_u[i], new_v[i])

    @serial
    def loops(u: ndarray, v: ndarray, steps: int) -> ndarray:
        u, v, new_u, new_v = u.copy(), v.copy(), np.empty_like(u), np.empty_like(v)
        for _ in range(steps):
            sweep(u, v, new_u, new_v)
            u, v, new_u, new_v = new_u, new_v, u, v
        return v

    a, b = wide(u, v)
    for _ in range(steps):
        a, b = advance(np, a, b)
    peers = {
        "numba": lambda: loops(u, v, steps),
        "jax": with_jax(lambda *start: jax.lax.fori_loop(0, steps, lambda _, s: advance(jnp, *s), start)[1], u, v),
    }
    return Case((u, v, feed, kill, steps), b, 1e-5, peers)


def seam_carve(rng: Generator) -> Case:
    # Whole grey levels keep every cost exact, so that ties fall alike.
    image = cv2.blur(rng.integers(0, 256, (1080, 1920), uint8), (3, 3)).astype(float32)
    table = np.empty((1080, 1922), float32)

    def plain() -> ndarray:
        p = np.pad(image, 1, mode="edge")
        cost = np.full(table.shape, np.inf, float32)
        cost[:, 1:-1] = cv2.absdiff(p[1:-1, 2:], p[1:-1, :-2]) + cv2.absdiff(p[2:, 1:-1], p[:-2, 1:-1])
        for above, row in pairwise(cost):
            row[1:-1] += np.minimum(np.minimum(above[:-2], above[1:-1]), above[2:])
        seam = [cost[-1, 1:-1].argmin()]
        for row in cost[-2::-1]:
            seam.append(seam[-1] - 1 + row[seam[-1] : seam[-1] + 3].argmin())
        return np.array(seam[::-1])

    # Each row waits for the one above, and is too short to share between threads.
    @serial
    def loops(image: ndarray, cost: ndarray) -> ndarray:
        h, w = image.shape
        above = np.zeros(w + 2, float32)
        for i in range(h):
            up, here, down, row = image[max(i - 1, 0)], image[i], image[min(i + 1, h - 1)], cost[i]
            row[0] = row[w + 1] = 1e30
            row[1] = abs(here[1] - here[0]) + abs(down[0] - up[0]) + min(above[1], above[2])
            for j in range(w - 2):
                energy = abs(here[j + 2] - here[j]) + abs(down[j + 1] - up[j + 1])
                row[j + 2] = energy + min(above[j + 1], above[j + 2], above[j + 3])
            row[w] = abs(here[-1] - here[-2]) + abs(down[-1] - up[-1]) + min(above[w - 1], above[w])
            above = row
        seam = np.empty(h, int64)
        seam[-1] = cost[-1, 1:-1].argmin()
        for i in range(h - 2, -1, -1):
            j = seam[i + 1]
            seam[i] = j - 1 + cost[i, j : j + 3].argmin()
        return seam

    return Case((image,), plain(), 0, {"numpy": plain, "numba": lambda: loops(image, table)})


def tet_stress(rng: Generator) -> Case:
    start = np.eye(4, 3, -1) + rng.uniform(-0.1, 0.1, (100_000, 4, 3))
    corners, rest = start + rng.uniform(-0.05, 0.05, start.shape), np.linalg.inv((start[:, 1:] - start[:, :1]).mT)
    mu, lam, out = 0.4, 1.6, np.empty(len(start))

    def plain(xp: ModuleType, corners: ndarray, rest: ndarray) -> ndarray:
        edges, eye = corners[:, 1:] - corners[:, :1], xp.eye(3)
        f: Any = sum(edges[:, k, :, None] * rest[:, k, None, :] for k in range(3))
        volume = (f[:, 0] * xp.cross(f[:, 1], f[:, 2])).sum(1)[:, None, None]
        stretch = sum(f[:, :, None, k] * f[:, None, :, k] for k in range(3))
        stress = (mu * (stretch - eye) + lam * xp.log(volume) * eye) / volume
        shear = stress - (stress[:, :1, :1] + stress[:, 1:2, 1:2] + stress[:, 2:, 2:]) / 3 * eye
        return xp.sqrt(1.5 * (shear**2).sum((1, 2)))

    @inline
    def deformation(p: ndarray, r: ndarray, t: int, i: int) -> tuple[Any, Any, Any]:
        a, b, c = p[t, 1, i] - p[t, 0, i], p[t, 2, i] - p[t, 0, i], p[t, 3, i] - p[t, 0, i]
        return (
            a * r[t, 0, 0] + b * r[t, 1, 0] + c * r[t, 2, 0],
            a * r[t, 0, 1] + b * r[t, 1, 1] + c * r[t, 2, 1],
            a * r[t, 0, 2] + b * r[t, 1, 2] + c * r[t, 2, 2],
        )

    @inline
    def dot(a: Any, b: Any) -> Any:
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]

    @njit
    def loops(p: ndarray, r: ndarray, mu: float, lam: float, out: ndarray) -> ndarray:
        for t in numba.prange(len(out)):
            a, b, c = deformation(p, r, t, 0), deformation(p, r, t, 1), deformation(p, r, t, 2)
            volume = dot(a, (b[1] * c[2] - b[2] * c[1], b[2] * c[0] - b[0] * c[2], b[0] * c[1] - b[1] * c[0]))
            scale, bulk = mu / volume, (lam * np.log(volume) - mu) / volume
            xx, yy, zz = scale * dot(a, a) + bulk, scale * dot(b, b) + bulk, scale * dot(c, c) + bulk
            mean = (xx + yy + zz) / 3
            direct, skew = (xx - mean, yy - mean, zz - mean), (scale * dot(a, b), scale * dot(a, c), scale * dot(b, c))
            out[t] = np.sqrt(1.5 * (dot(direct, direct) + 2 * dot(skew, skew)))
        return out

    peers = {"numba": lambda: loops(corners, rest, mu, lam, out), "jax": with_jax(partial(plain, jnp), corners, rest)}
    return Case((corners, rest, mu, lam), plain(np, corners, rest), 1e-14, peers)


def kepler_orbits(rng: Generator) -> Case:
    elements = rng.uniform([2, 0, 0, 0, 0, 0], [3.5, 0.4, 0.5, *[2 * np.pi] * 3], (20_000, 6))
    time, out = 400.0, np.empty((len(elements), 3))

    def plain(xp: ModuleType, elements: ndarray) -> ndarray:
        axis, ecc, tilt, node, perihelion, start = elements.T
        anomaly = start + 0.01720209895 * time / (axis * xp.sqrt(axis))
        eccentric = anomaly + ecc * xp.sin(anomaly)
        for _ in range(4):
            eccentric -= (eccentric - ecc * xp.sin(eccentric) - anomaly) / (1 - ecc * xp.cos(eccentric))
        p, q = axis * (xp.cos(eccentric) - ecc), axis * xp.sqrt(1 - ecc**2) * xp.sin(eccentric)
        c, s = xp.cos(perihelion), xp.sin(perihelion)
        x, y = p * c - q * s, p * s + q * c
        c, s, flat = xp.cos(node), xp.sin(node), y * xp.cos(tilt)
        return xp.stack([x * c - flat * s, x * s + flat * c, y * xp.sin(tilt)], 1)

    @njit
    def loops(elements: ndarray, time: float, out: ndarray) -> ndarray:
        for i in numba.prange(len(out)):
            axis, ecc, tilt = elements[i, 0], elements[i, 1], elements[i, 2]
            node, perihelion = elements[i, 3], elements[i, 4]
            anomaly = elements[i, 5] + 0.01720209895 * time / (axis * np.sqrt(axis))
            eccentric = anomaly + ecc * np.sin(anomaly)
            for _ in range(4):
                eccentric = eccentric - (eccentric - ecc * np.sin(eccentric) - anomaly) / (1 - ecc * np.cos(eccentric))
            p, q = axis * (np.cos(eccentric) - ecc), axis * np.sqrt(1 - ecc**2) * np.sin(eccentric)
            c, s = np.cos(perihelion), np.sin(perihelion)
            x, y = p * c - q * s, p * s + q * c
            c, s, flat = np.cos(node), np.sin(node), y * np.cos(tilt)
            out[i, 0], out[i, 1], out[i, 2] = x * c - flat * s, x * s + flat * c, y * np.sin(tilt)
        return out

    peers = {
        "numpy": lambda: plain(np, elements),
        "numba": lambda: loops(elements, time, out),
        "jax": with_jax(partial(plain, jnp), elements),
    }
    return Case((elements, time), plain(np, elements), 1e-14, peers)


def sparsemax(rng: Generator) -> Case:
    z = normal(rng, 1000, 512) / 4
    out = np.empty_like(z)

    def plain(xp: ModuleType, z: ndarray) -> ndarray:
        ranked = xp.sort(z)[:, ::-1]
        excess = ranked.cumsum(1) - 1
        support = (ranked * xp.arange(1, z.shape[1] + 1, dtype=z.dtype) > excess).sum(1, keepdims=True)
        return xp.maximum(z - xp.take_along_axis(excess, support - 1, 1) / support.astype(z.dtype), 0)

    # NumPy sorts, since its sort has lanes and Numba's has none.
    @njit
    def loops(z: ndarray, rising: ndarray, out: ndarray) -> ndarray:
        n = z.shape[1]
        for i in numba.prange(len(z)):
            excess, total, support = np.empty(n, float32), float32(-1), 0
            for k in range(n):
                total += rising[i, n - 1 - k]
                excess[k] = total
                support += rising[i, n - 1 - k] * float32(k + 1) > total
            threshold = excess[support - 1] / float32(support)
            for k in range(n):
                out[i, k] = max(z[i, k] - threshold, float32(0))
        return out

    peers = {"numpy": lambda: plain(np, z), "numpy+numba": lambda: loops(z, np.sort(z), out)}
    return Case((z,), plain(np, *wide(z)), 1e-6, peers)


def vertex_normals(rng: Generator) -> Case:
    side = 320
    points = np.stack([*np.indices((side, side)), np.zeros((side, side))], -1).reshape(-1, 3)
    points = (points + rng.uniform(-0.2, 0.2, points.shape)).astype(float32)
    first = np.arange(side * side).reshape(side, side)[:-1, :-1].reshape(-1, 1)
    faces = (first + [0, side, 1, 1, side, side + 1]).reshape(-1, 3).astype(int32)
    out = np.empty_like(points)

    def facing(xp: ModuleType, points: ndarray, faces: ndarray) -> ndarray:
        a, b, c = (points[faces[:, k]] for k in range(3))
        return xp.cross(b - a, c - a)

    def traced(points: ndarray, faces: ndarray) -> ndarray:
        normals = jnp.zeros_like(points).at[faces].add(facing(jnp, points, faces)[:, None])
        return normals / jnp.linalg.norm(normals, axis=1, keepdims=True)

    # Faces share vertices, so only the last pass has threads.
    @njit
    def loops(p: ndarray, faces: ndarray, out: ndarray) -> ndarray:
        out[:] = 0
        for f in range(len(faces)):
            a, b, c = np.uint32(faces[f, 0]), np.uint32(faces[f, 1]), np.uint32(faces[f, 2])
            ux, uy, uz = p[b, 0] - p[a, 0], p[b, 1] - p[a, 1], p[b, 2] - p[a, 2]
            vx, vy, vz = p[c, 0] - p[a, 0], p[c, 1] - p[a, 1], p[c, 2] - p[a, 2]
            x, y, z = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
            for corner in (a, b, c):
                out[corner, 0] += x
                out[corner, 1] += y
                out[corner, 2] += z
        flat = out.reshape(-1)
        for v in numba.prange(len(out)):
            scale = float32(1) / np.sqrt(flat[3 * v] ** 2 + flat[3 * v + 1] ** 2 + flat[3 * v + 2] ** 2)
            for k in range(3):
                flat[3 * v + k] *= scale
        return out

    total = np.zeros(points.shape)
    np.add.at(total, faces, facing(np, points.astype(float64), faces)[:, None])
    peers = {"numba": lambda: loops(points, faces, out), "jax": with_jax(traced, points, faces)}
    return Case((points, faces), total / np.linalg.norm(total, axis=1, keepdims=True), 1e-6, peers)


def garch_loss(rng: Generator) -> Case:
    returns = rng.standard_t(5, (200, 2500))
    model = rng.uniform([0.02, 0.02, 0, 0.8], [0.1, 0.06, 0.1, 0.88], (200, 4))
    out, variances = np.empty(len(model)), np.empty_like(returns)

    def advance(xp: ModuleType, model: ndarray, state: Any, r: ndarray) -> tuple[Any, None]:
        (omega, alpha, leverage, beta), (variance, total) = model.T, state
        after = omega + xp.where(r < 0, alpha + leverage, alpha) * r * r + beta * variance
        return (after, total + xp.log(variance) + r * r / variance), None

    def plain(xp: ModuleType, returns: ndarray, model: ndarray) -> ndarray:
        omega, alpha, leverage, beta = model.T
        state = omega / (1 - alpha - leverage / 2 - beta), xp.zeros(len(model))
        if xp is jnp:
            state = jax.lax.scan(partial(advance, jnp, model), state, returns.T)[0]
        else:
            for r in returns.T:
                state = advance(np, model, state, r)[0]
        return (state[1] + returns.shape[1] * np.log(2 * np.pi)) / 2

    @njit
    def loops(returns: ndarray, model: ndarray, out: ndarray) -> ndarray:
        for s in numba.prange(len(out)):
            omega, alpha, leverage, beta = model[s]
            variance, total = omega / (1 - alpha - leverage / 2 - beta), 0.0
            for t in range(returns.shape[1]):
                r = returns[s, t]
                total += np.log(variance) + r * r / variance
                variance = omega + (alpha + leverage * (r < 0)) * r * r + beta * variance
            out[s] = (total + returns.shape[1] * np.log(2 * np.pi)) / 2
        return out

    @njit
    def recur(returns: ndarray, model: ndarray, variances: ndarray, out: ndarray) -> None:
        for s in numba.prange(len(out)):
            omega, alpha, leverage, beta = model[s]
            variance, total = omega / (1 - alpha - leverage / 2 - beta), 0.0
            for t in range(returns.shape[1]):
                r, variances[s, t] = returns[s, t], variance
                total += r * r / variance
                variance = omega + (alpha + leverage * (r < 0)) * r * r + beta * variance
            out[s] = total

    # NumPy takes the logarithms, since its own have lanes.
    def mixed() -> ndarray:
        recur(returns, model, variances, out)
        return (out + np.log(variances, out=variances).sum(1) + returns.shape[1] * np.log(2 * np.pi)) / 2

    peers = {
        "numba": lambda: loops(returns, model, out),
        "numba+numpy": mixed,
        "jax": with_jax(partial(plain, jnp), returns, model),
    }
    return Case((returns, model), plain(np, returns, model), 1e-13, peers)


def mahony_filter(rng: Generator) -> Case:
    gyro, accel = rng.normal(0, 0.5, (40_000, 3)), rng.normal([0, 0, 9.81], 0.5, (40_000, 3))
    accel[rng.random(len(accel)) < 0.001] = 0
    gain, dt, out = 2.0, 0.005, np.empty((len(gyro), 4))

    def track(gyro: ndarray, accel: ndarray, gain: float, dt: float, out: ndarray) -> ndarray:
        w, x, y, z = 1.0, 0.0, 0.0, 0.0
        for i in range(len(out)):
            gx, gy, gz = gyro[i, 0], gyro[i, 1], gyro[i, 2]
            ax, ay, az = accel[i, 0], accel[i, 1], accel[i, 2]
            size = np.sqrt(ax * ax + ay * ay + az * az)
            if size > 0:
                vx, vy, vz = 2 * (x * z - w * y), 2 * (w * x + y * z), w * w - x * x - y * y + z * z
                gx += gain / size * (ay * vz - az * vy)
                gy += gain / size * (az * vx - ax * vz)
                gz += gain / size * (ax * vy - ay * vx)
            w, x, y, z = (
                w - dt / 2 * (x * gx + y * gy + z * gz),
                x + dt / 2 * (w * gx + y * gz - z * gy),
                y + dt / 2 * (w * gy - x * gz + z * gx),
                z + dt / 2 * (w * gz + x * gy - y * gx),
            )
            length = np.sqrt(w * w + x * x + y * y + z * z)
            w, x, y, z = w / length, x / length, y / length, z / length
            out[i, 0], out[i, 1], out[i, 2], out[i, 3] = w, x, y, z
        return out

    def advance(q: ndarray, sample: tuple[ndarray, ndarray]) -> tuple[ndarray, ndarray]:
        (w, x, y, z), (rate, pull) = q, sample
        size = jnp.linalg.norm(pull)
        up = jnp.array([2 * (x * z - w * y), 2 * (w * x + y * z), w * w - x * x - y * y + z * z])
        gx, gy, gz = rate + jnp.where(size > 0, gain / size, 0) * jnp.cross(pull, up)
        turn = [-x * gx - y * gy - z * gz, w * gx + y * gz - z * gy, w * gy - x * gz + z * gx, w * gz + x * gy - y * gx]
        q = q + dt / 2 * jnp.array(turn)
        q = q / jnp.linalg.norm(q)
        return q, q

    loops = serial(track)
    peers = {
        "numba": lambda: loops(gyro, accel, gain, dt, out),
        "jax": with_jax(lambda *samples: jax.lax.scan(advance, jnp.eye(4)[0], samples)[1], gyro, accel),
    }
    return Case((gyro, accel, gain, dt), track(gyro, accel, gain, dt, np.empty_like(out)), 1e-12, peers)


GROUPS = {
    "products": (muon_update, logistic_irls, mel_cepstrum),
    "integers": (alpha_over, local_align, depthwise_q8),
    "grids": (demosaic, gray_scott, seam_carve),
    "particles": (tet_stress, kepler_orbits),
    "order": (sparsemax, vertex_normals),
    "recurrences": (garch_loss, mahony_filter),
}
