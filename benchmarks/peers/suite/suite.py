"""The benchmark's kernels: arrays, reference, tolerance, and the NumPy, Numba and Halide peers."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np
from numpy import float32, ndarray
from numpy.random import Generator
from scipy import signal, special

with suppress(ImportError):  # the runner reports a missing peer
    import halide as hl

COEFFICIENTS = (0.07, -0.08, 0.09, -0.1, 0.11, -0.12, 0.14, -0.17, 0.2, -0.25, 0.33, -0.5, 1.0)
RATE, VOLATILITY = 0.03, 0.25
DRIFT = RATE + 0.5 * VOLATILITY**2


def elementwise(value: hl.Expr, lanes: int) -> hl.Func:
    """The vectorised Func of an expression in Var("i")."""
    out, i = hl.Func(), hl.Var("i")
    out[i] = value
    return out.vectorize(i, lanes)


def row_total(term: hl.Func, n: hl.Expr, out: hl.Func, *, maximum: bool = False) -> hl.Func:
    """The sum or maximum of term[:n, row], in 32 accumulators, for each row of out."""
    lane, row = hl.Var("lane"), hl.Var("row")
    wide, narrow, total = hl.Func(), hl.Func(), hl.Func()
    start, join = (hl.f32(-3e38), hl.max) if maximum else (hl.f32(0), lambda a, b: a + b)
    by32, by8, by1 = (hl.RDom([(0, count)]) for count in (n // 32, n % 32 // 8, n % 8))
    lanes = hl.RDom([(0, 8)])
    wide[lane, row] = start
    wide[lane, row] = join(wide[lane, row], term[32 * by32.x + lane, row])
    a, b, c, d = (wide[lane + 8 * k, row] for k in range(4))
    narrow[lane, row] = join(join(a, b), join(c, d))
    narrow[lane, row] = join(narrow[lane, row], term[n // 32 * 32 + 8 * by8.x + lane, row])
    total[row] = start
    total[row] = join(total[row], narrow[lanes.x, row])
    total[row] = join(total[row], term[n // 8 * 8 + by1.x, row])
    for stage, steps in ((wide, by32), (narrow, by8)):
        stage.compute_at(out, row).vectorize(lane).update().reorder(lane, steps.x).vectorize(lane)
    total.compute_at(out, row).update(0).atomic().vectorize(lanes.x)
    total.update(1).unscheduled()
    return total


class Fma3:
    gufunc = "(),(),()->()"
    tolerance = 2

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        return [*rng.uniform(-1, 1, (3, size // 32)), np.empty(size // 32)]

    @staticmethod
    def reference(a: ndarray, b: ndarray, c: ndarray) -> ndarray:
        return a * b + c

    @staticmethod
    def numpy(a: ndarray, b: ndarray, c: ndarray, out: ndarray) -> None:
        np.multiply(a, b, out)
        out += c

    @staticmethod
    def numba(a: ndarray, b: ndarray, c: ndarray, out: ndarray) -> None:
        for i in range(len(out)):
            out[i] = a[i] * b[i] + c[i]

    @staticmethod
    def halide(a: hl.ImageParam, b: hl.ImageParam, c: hl.ImageParam) -> hl.Func:
        i = hl.Var("i")
        return elementwise(a[i] * b[i] + c[i], 8)


class AbsReversed:
    gufunc = "()->()"
    tolerance = 0

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        return [rng.uniform(-1, 1, size // 16)[::-1], np.empty(size // 16)]

    @staticmethod
    def reference(x: ndarray) -> ndarray:
        return np.abs(x)

    @staticmethod
    def numpy(x: ndarray, out: ndarray) -> None:
        np.abs(x, out)

    @staticmethod
    def numba(x: ndarray, out: ndarray) -> None:
        forwards = np.ascontiguousarray(x[::-1])  # no copy: this only tells Numba the stride
        for i in range(len(out)):
            out[i] = abs(forwards[np.uint64(len(out) - 1 - i)])

    @staticmethod
    def halide(x: hl.ImageParam) -> hl.Func:
        return elementwise(hl.abs(x[hl.Var("i")]), 4)


class Axpy:
    gufunc = "(),(),()->()"
    tolerance = 2

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        x, y = rng.uniform(-1, 1, (2, size // 12)).astype(float32)
        return [np.array(1.7, float32), x, y, np.empty_like(x)]

    @staticmethod
    def reference(a: ndarray, x: ndarray, y: ndarray) -> ndarray:
        return a * x + y

    @staticmethod
    def numpy(a: ndarray, x: ndarray, y: ndarray, out: ndarray) -> None:
        np.multiply(a, x, out)
        out += y

    @staticmethod
    def numba(a: ndarray, x: ndarray, y: ndarray, out: ndarray) -> None:
        scale = a.item()
        for i in range(len(out)):
            out[i] = scale * x[i] + y[i]

    @staticmethod
    def halide(a: hl.ImageParam, x: hl.ImageParam, y: hl.ImageParam) -> hl.Func:
        i = hl.Var("i")
        return elementwise(a[()] * x[i] + y[i], 16)


class Poly12:
    gufunc = "()->()"
    tolerance = 8

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        x = rng.uniform(-1, 1, size // 8).astype(float32)
        return [x, np.empty_like(x)]

    @staticmethod
    def reference(x: ndarray) -> ndarray:
        return np.polyval(COEFFICIENTS, x)

    @staticmethod
    def numpy(x: ndarray, out: ndarray) -> None:
        np.multiply(x, COEFFICIENTS[0], out)
        for c in COEFFICIENTS[1:-1]:
            out += c
            out *= x
        out += COEFFICIENTS[-1]

    @staticmethod
    def numba(x: ndarray, out: ndarray) -> None:
        for i in range(len(out)):
            p = float32(COEFFICIENTS[0])
            for c in COEFFICIENTS[1:]:
                p = p * x[i] + float32(c)
            out[i] = p

    @staticmethod
    def halide(x: hl.ImageParam) -> hl.Func:
        p, *rest = (hl.f32(float(float32(c))) for c in COEFFICIENTS)
        for c in rest:
            p = p * x[hl.Var("i")] + c
        return elementwise(p, 8)


class Swiglu:
    gufunc = "(),()->()"
    tolerance = 16
    scale = 1e-6

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        gate, x = rng.uniform(-8, 8, (2, size // 12)).astype(float32)
        return [gate, x, np.empty_like(x)]

    @staticmethod
    def reference(gate: ndarray, x: ndarray) -> ndarray:
        return gate * x * special.expit(gate)

    @staticmethod
    def numpy(gate: ndarray, x: ndarray, out: ndarray) -> None:
        np.exp(np.negative(gate, out), out)
        out += 1
        np.divide(gate, out, out)
        out *= x

    @staticmethod
    def numba(gate: ndarray, x: ndarray, out: ndarray) -> None:
        for i in range(len(out)):
            out[i] = gate[i] * x[i] / (float32(1) + np.exp(-gate[i]))

    @staticmethod
    def halide(gate: hl.ImageParam, x: hl.ImageParam) -> hl.Func:
        i = hl.Var("i")
        return elementwise(gate[i] * x[i] / (1 + hl.exp(-gate[i])), 32)


class BlackScholes:
    gufunc = "(),(),()->()"
    tolerance = 16
    scale = 100  # a price is the difference of two terms as large as the spot
    halide = None  # its erf is float32 only

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        n = size // 32
        return [*rng.uniform(50, 150, (2, n)), rng.uniform(0.1, 3, n), np.empty(n)]

    @staticmethod
    def reference(spot: ndarray, strike: ndarray, years: ndarray) -> ndarray:
        spread = VOLATILITY * np.sqrt(years)
        d = (np.log(spot / strike) + DRIFT * years) / spread
        return spot * special.ndtr(d) - strike * np.exp(-RATE * years) * special.ndtr(d - spread)

    @staticmethod
    def numpy(spot: ndarray, strike: ndarray, years: ndarray, out: ndarray) -> None:
        spread = VOLATILITY * np.sqrt(years)
        d = np.log(np.divide(spot, strike, out))
        d += DRIFT * years
        d /= spread
        np.multiply(spot, special.ndtr(d, out), out)
        d -= spread
        out -= np.exp(-RATE * years) * strike * special.ndtr(d, d)

    @staticmethod
    def numba(spot: ndarray, strike: ndarray, years: ndarray, out: ndarray) -> None:
        for i in range(len(out)):
            spread = VOLATILITY * math.sqrt(years[i])
            d = (math.log(spot[i] / strike[i]) + DRIFT * years[i]) / spread
            near = 0.5 + 0.5 * math.erf(d * math.sqrt(0.5))
            far = 0.5 + 0.5 * math.erf((d - spread) * math.sqrt(0.5))
            out[i] = spot[i] * near - strike[i] * math.exp(-RATE * years[i]) * far


class Haversine:
    gufunc = "(),(),(),()->()"
    tolerance = 32

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        # No pair is near the antipodes, where the formula loses its digits.
        return [*rng.uniform(-1.2, 1.2, (4, size // 40)), np.empty(size // 40)]

    @staticmethod
    def reference(lat1: ndarray, lon1: ndarray, lat2: ndarray, lon2: ndarray) -> ndarray:
        north, east = np.sin((lat2 - lat1) / 2), np.sin((lon2 - lon1) / 2)
        return 12742 * np.arcsin(np.sqrt(north**2 + np.cos(lat1) * np.cos(lat2) * east**2))

    @staticmethod
    def numpy(lat1: ndarray, lon1: ndarray, lat2: ndarray, lon2: ndarray, out: ndarray) -> None:
        h = np.sin((lon2 - lon1) * 0.5) ** 2
        h *= np.cos(lat1, out)
        h *= np.cos(lat2, out)
        h += np.sin((lat2 - lat1) * 0.5, out) ** 2
        np.multiply(np.arcsin(np.sqrt(h, h), h), 12742, out)

    @staticmethod
    def numba(lat1: ndarray, lon1: ndarray, lat2: ndarray, lon2: ndarray, out: ndarray) -> None:
        for i in range(len(out)):
            north, east = math.sin(0.5 * (lat2[i] - lat1[i])), math.sin(0.5 * (lon2[i] - lon1[i]))
            h = north**2 + math.cos(lat1[i]) * math.cos(lat2[i]) * east**2
            out[i] = 12742 * math.asin(math.sqrt(h))

    @staticmethod
    def halide(*places: hl.ImageParam) -> hl.Func:
        lat1, lon1, lat2, lon2 = (angle[hl.Var("i")] for angle in places)
        north, east = hl.sin((lat2 - lat1) / 2), hl.sin((lon2 - lon1) / 2)
        h = north * north + hl.cos(lat1) * hl.cos(lat2) * east * east
        return elementwise(12742 * hl.asin(hl.sqrt(h)), 4)


class Mandelbrot:
    gufunc = "(),()->()"
    tolerance = 0.2  # rounding changes the count of a few points on the set's edge
    halide = None  # it has no loop that ends on a computed condition

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        side = math.isqrt(size // 12)
        grid = np.meshgrid(np.linspace(-2, 0.6, side), np.linspace(-1.2, 1.2, side))
        return [*(axis.ravel().astype(float32) for axis in grid), np.empty(side**2, np.int32)]

    @staticmethod
    def reference(re: ndarray, im: ndarray) -> ndarray:
        counts = np.empty(len(re), np.int32)
        Mandelbrot.numpy(re, im, counts)  # in float64
        return counts

    @staticmethod
    def numpy(re: ndarray, im: ndarray, out: ndarray) -> None:
        for start in range(0, len(out), 16384):
            cx, cy, counts = (array[start : start + 16384] for array in (re, im, out))
            x, y, live = cx.copy(), cy.copy(), np.arange(len(counts))
            counts[:] = 0
            for _ in range(10):  # drop the escaped points every ten steps
                gained = np.zeros(len(live), np.uint8)
                with np.errstate(over="ignore", invalid="ignore"):
                    for _ in range(10):
                        xx, yy = x * x, y * y
                        gained += (xx + yy <= 4).view(np.uint8)
                        y *= x + x
                        y += cy
                        x = xx - yy + cx
                counts[live] += gained
                kept = np.flatnonzero(gained == 10)
                x, y, cx, cy, live = x[kept], y[kept], cx[kept], cy[kept], live[kept]

    @staticmethod
    def numba(re: ndarray, im: ndarray, out: ndarray) -> None:
        x, y = np.empty(64, float32), np.empty(64, float32)
        for start in range(0, len(out), 64):  # a block steps together, so that it vectorises
            cx, cy, counts = re[start : start + 64], im[start : start + 64], out[start : start + 64]
            for i in range(len(counts)):
                x[i], y[i], counts[i] = cx[i], cy[i], 0
            for _ in range(100):
                alive = False
                for i in range(len(counts)):
                    u, v = x[i], y[i]
                    inside = u * u + v * v <= float32(4)
                    x[i], y[i] = u * u - v * v + cx[i], (u + u) * v + cy[i]
                    counts[i] += inside
                    alive |= inside
                if not alive:
                    break


class Blend:
    gufunc = "(),(),()->()"
    tolerance = 0

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        return [*rng.integers(0, 256, (3, size // 4), np.uint8), np.empty(size // 4, np.uint8)]

    @staticmethod
    def reference(front: ndarray, back: ndarray, alpha: ndarray) -> ndarray:
        a = alpha.astype(np.int32)
        return (front * a + back * (255 - a) + 127) // 255

    @staticmethod
    def numpy(front: ndarray, back: ndarray, alpha: ndarray, out: ndarray) -> None:
        mixed = np.multiply(front, alpha, dtype=np.uint16)
        mixed += np.multiply(back, ~alpha, dtype=np.uint16)
        mixed += 127
        mixed //= 255
        out[:] = mixed

    @staticmethod
    def numba(front: ndarray, back: ndarray, alpha: ndarray, out: ndarray) -> None:
        for i in range(len(out)):
            mixed = np.uint16(front[i] * alpha[i] + back[i] * np.uint8(~alpha[i]) + np.uint8(127))
            out[i] = mixed // np.uint16(255)

    @staticmethod
    def halide(front: hl.ImageParam, back: hl.ImageParam, alpha: hl.ImageParam) -> hl.Func:
        i = hl.Var("i")
        a = hl.u16(alpha[i])
        return elementwise(hl.u8((front[i] * a + back[i] * (255 - a) + 127) // 255), 32)


class RowDot:
    gufunc = "(N),(N)->()"
    tolerance = 16
    scale = 10  # the size of a typical result

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        a, b = rng.uniform(-1, 1, (2, size // 8192, 1024)).astype(float32)
        return [a, b, np.empty(len(a), float32)]

    @staticmethod
    def reference(a: ndarray, b: ndarray) -> ndarray:
        return (a * b).sum(axis=1)

    @staticmethod
    def numpy(a: ndarray, b: ndarray, out: ndarray) -> None:
        np.vecdot(a, b, out)

    @staticmethod
    def numba(a: ndarray, b: ndarray, out: ndarray) -> None:
        for row in range(len(out)):
            total = float32(0)
            for i in range(a.shape[1]):
                total += a[row, i] * b[row, i]
            out[row] = total

    @staticmethod
    def halide(a: hl.ImageParam, b: hl.ImageParam) -> hl.Func:
        product, out, i, row = hl.Func(), hl.Func(), hl.Var("i"), hl.Var("row")
        product[i, row] = a[i, row] * b[i, row]
        out[row] = row_total(product, a.width(), out)[row]
        return out


class Softmax:
    gufunc = "(N)->(N)"
    tolerance = 32
    scale = 0

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        x = rng.uniform(-6, 6, (size // 8000, 1000)).astype(float32)
        return [x, np.empty_like(x)]

    @staticmethod
    def reference(x: ndarray) -> ndarray:
        return special.softmax(x, axis=1)

    @staticmethod
    def numpy(x: ndarray, out: ndarray) -> None:
        np.exp(np.subtract(x, x.max(axis=1, keepdims=True), out), out)
        out *= 1 / out.sum(axis=1, keepdims=True)

    @staticmethod
    def numba(x: ndarray, out: ndarray) -> None:
        for row in range(len(x)):
            top, total = x[row, 0], float32(0)
            for i in range(x.shape[1]):
                top = max(top, x[row, i])
            for i in range(x.shape[1]):
                out[row, i] = np.exp(x[row, i] - top)
            for i in range(x.shape[1]):
                total += out[row, i]
            for i in range(x.shape[1]):
                out[row, i] *= float32(1) / total

    @staticmethod
    def halide(x: hl.ImageParam) -> hl.Func:
        value, e, out, i, row = hl.Func(), hl.Func(), hl.Func(), hl.Var("i"), hl.Var("row")
        value[i, row] = x[i, row]
        e[i, row] = hl.exp(x[i, row] - row_total(value, x.width(), out, maximum=True)[row])
        scale = hl.Func()
        scale[row] = 1 / row_total(e, x.width(), out)[row]
        out[i, row] = e[i, row] * scale[row]
        scale.compute_at(out, row)
        e.compute_at(out, row).store_in(hl.MemoryType.Stack)
        e.vectorize(i, 32, hl.TailStrategy.ShiftInwards)
        return out.vectorize(i, 16)


class Cross3:
    gufunc = "(3),(3)->(3)"
    tolerance = 2

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        a, b = rng.uniform(-1, 1, (2, size // 36, 3)).astype(float32)
        return [a, b, np.empty_like(a)]

    @staticmethod
    def reference(a: ndarray, b: ndarray) -> ndarray:
        return np.cross(a, b)

    @staticmethod
    def numpy(a: ndarray, b: ndarray, out: ndarray) -> None:
        for k, p, q in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
            np.subtract(a[:, p] * b[:, q], a[:, q] * b[:, p], out[:, k])

    @staticmethod
    def numba(a: ndarray, b: ndarray, out: ndarray) -> None:
        u, v, w = a.ravel(), b.ravel(), out.ravel()  # flat, so that the stride is a constant
        for i in range(len(out)):
            x, y, z = np.uint64(3 * i), np.uint64(3 * i + 1), np.uint64(3 * i + 2)
            ux, uy, uz, vx, vy, vz = u[x], u[y], u[z], v[x], v[y], v[z]
            w[x], w[y], w[z] = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx

    @staticmethod
    def halide(a: hl.ImageParam, b: hl.ImageParam) -> hl.Func:
        out, k, i = hl.Func(), hl.Var("k"), hl.Var("i")
        parts = [a[p, i] * b[q, i] - a[q, i] * b[p, i] for p, q in ((1, 2), (2, 0), (0, 1))]
        out[k, i] = hl.mux(k, parts)
        return out.bound(k, 0, 3).unroll(k).vectorize(i, 8)


class Blur:
    gufunc = "(H,W)->(P,Q)"
    tolerance = 4

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        h = math.isqrt(size // 16)
        return [rng.random((h, 2 * h), float32), np.empty((h - 2, 2 * h - 2), float32)]

    @staticmethod
    def reference(image: ndarray) -> ndarray:
        h, w = image.shape
        return np.asarray(sum(image[y : h - 2 + y, x : w - 2 + x] for y, x in np.ndindex(3, 3))) / 9

    @staticmethod
    def numpy(image: ndarray, out: ndarray) -> None:
        down = image[:-2] + image[1:-1]
        down += image[2:]
        np.add(down[:, :-2], down[:, 1:-1], out)
        out += down[:, 2:]
        out *= 1 / 9

    @staticmethod
    def numba(image: ndarray, out: ndarray) -> None:
        down = np.empty(image.shape[1], float32)
        for y in range(len(out)):
            for x in range(len(down)):
                down[x] = image[y, x] + image[y + 1, x] + image[y + 2, x]
            for x in range(out.shape[1]):
                out[y, x] = (down[x] + down[x + 1] + down[x + 2]) * float32(1 / 9)

    @staticmethod
    def halide(image: hl.ImageParam) -> hl.Func:
        across, out = hl.Func(), hl.Func()
        x, y, xi, yi = (hl.Var(name) for name in ("x", "y", "xi", "yi"))
        across[x, y] = image[x, y] + image[x + 1, y] + image[x + 2, y]
        out[x, y] = (across[x, y] + across[x, y + 1] + across[x, y + 2]) / 9
        across.compute_at(out, x).vectorize(x).unroll(y)
        return out.tile(x, y, xi, yi, 8, 4).vectorize(xi).unroll(yi)


class Ewma:
    gufunc = "(N),()->(N)"
    tolerance = 8

    @staticmethod
    def arrays(rng: Generator, size: int) -> list[ndarray]:
        x = rng.uniform(-1, 1, (size // 8000, 500))
        return [x, np.array(0.1), np.empty_like(x)]

    @staticmethod
    def reference(x: ndarray, alpha: ndarray) -> ndarray:
        return signal.lfilter([alpha], [1, alpha - 1], x)

    @staticmethod
    def numpy(x: ndarray, alpha: ndarray, out: ndarray) -> None:
        out[:] = signal.lfilter([alpha], [1, alpha - 1], x)

    @staticmethod
    def numba(x: ndarray, alpha: ndarray, out: ndarray) -> None:
        a, keep = alpha.item(), 1 - alpha.item()
        for top in range(0, len(x), 4):  # four rows side by side hide the latency
            row = min(top, len(x) - 4)
            p = q = r = s = 0.0
            for i in range(x.shape[1]):
                out[row, i] = p = keep * p + a * x[row, i]
                out[row + 1, i] = q = keep * q + a * x[row + 1, i]
                out[row + 2, i] = r = keep * r + a * x[row + 2, i]
                out[row + 3, i] = s = keep * s + a * x[row + 3, i]

    @staticmethod
    def halide(x: hl.ImageParam, alpha: hl.ImageParam) -> hl.Func:
        level, out = hl.Func(), hl.Func()
        i, row, inner = hl.Var("i"), hl.Var("row"), hl.Var("inner")
        a, r = alpha[()], hl.RDom([(1, x.width() - 1)])
        level[row, i] = hl.undef(hl.Float(64))
        level[row, 0] = a * x[0, row]
        level[row, r.x] = (1 - a) * level[row, r.x - 1] + a * x[r.x, row]
        out[i, row] = level[row, i]
        out.split(row, row, inner, 4).vectorize(i, 4).reorder(inner, i, row).unroll(inner)
        level.compute_at(out, row).update(0).unscheduled()
        level.update(1).reorder(row, r.x).vectorize(row)
        return out


KERNELS = {
    "fma3": Fma3,
    "abs_reversed": AbsReversed,
    "axpy": Axpy,
    "poly12": Poly12,
    "swiglu": Swiglu,
    "black_scholes": BlackScholes,
    "haversine": Haversine,
    "mandelbrot": Mandelbrot,
    "blend": Blend,
    "row_dot": RowDot,
    "softmax": Softmax,
    "cross3": Cross3,
    "blur": Blur,
    "ewma": Ewma,
}
