"""Both derivatives of the built-in functions, against central differences of NumPy's.

They run in the interpreter, on `RANDOM_COUNT` lines of `library_cases.txt`, or with `WHOLE_LIBRARY=1` on all. The first
point is ordinary. The others are full of zeros and ones, where code that singles out a value would have a wrong slope.
"""

import ast
import math
import re
import subprocess
import warnings
from contextlib import suppress

import numpy as np
import pytest
from kernelc.__main__ import BINARY
from test_library import CASES, COUNT, DTYPES, IMPORTS, IS_WHOLE, NAMES, SEED, SPECIAL, values

SIZES = {"K": 3, "L": 2, "M": 5, "N": 4}
STEP = 1e-6
REFUSED = ["np.uint8).view(m.dtype)", '"complete"', "np.linalg.svd(m)"]
# These have a kink inside at a tie or at 0, although the function as a whole may be smooth there.
KINKED = ["median", "quantile", "percentile", "setdiff1d", "!= 0", "np.sqrt(np.abs("]
WEIGHED = """
def weighed(y):
    return np.sum((np.atleast_1d(y).ravel() * (np.arange(np.atleast_1d(y).size) * 5 % 7 - 2.5) * (1 + 0.5j)).real)
"""


def cases():
    found = [
        pytest.param(line.split(": ", 1)[1], np.dtype(dtype), id=f"{name}-{dtype}")
        for name, line in CASES.items()
        for dtype in ("float64", "complex128")
        if dtype in DTYPES[line.split(": ")[0]]
    ]
    return found if IS_WHOLE else [found[n] for n in np.random.default_rng(SEED).permutation(len(found))[:COUNT]]


class Case:
    def __init__(self, code, dtype):
        self.rng, self.dtype = np.random.default_rng([SEED, *code.encode()]), dtype
        code = re.sub(r"AXIS(\d)", lambda rank: str(self.rng.integers(int(rank[1]))), code)
        self.statements, _, self.result = code.rpartition("; ")
        names = [node for node in ast.walk(ast.parse(code)) if isinstance(node, ast.Name)]
        free = {it.id for it in names} & NAMES.keys() - {it.id for it in names if isinstance(it.ctx, ast.Store)}
        self.varying = sorted(it for it in free if not NAMES[it][1])
        self.fixed = {it: values(self.rng, it, SIZES, np.dtype(NAMES[it][1])) for it in sorted(free) if NAMES[it][1]}

    def point(self, is_ordinary=True):
        def array(name):
            shape = (2, *(SIZES[it] for it in NAMES[name][0]))
            parts = self.rng.standard_normal(shape) if is_ordinary else self.rng.choice([0.0, 0, 0, 1, -1, 2], shape)
            array = np.asarray(parts[0] + 1j * parts[1] if self.dtype.kind == "c" else parts[0])
            return array @ array.conj().T * is_ordinary + np.diag(20 + np.arange(len(array))) if name == "p" else array

        return {name: array(name).astype(self.dtype) for name in self.varying}

    def numpy(self, point, direction, step):
        """A number for each result, which is NaN if that is not of floats."""
        args = self.fixed | {name: point[name] + step * direction[name] for name in point}
        scope = {"math": math, "np": np, "special": SPECIAL, **args}
        exec(f"{WEIGHED}\n{self.statements}\nresults = {self.result}", scope)  # noqa: S102
        results = scope["results"] if isinstance(scope["results"], tuple) else (scope["results"],)
        return np.array([scope["weighed"](it) if np.asarray(it).dtype.char in "dD" else np.nan for it in results])

    def slopes(self, point, direction):
        """NaN at a kink, where slopes differ on the two sides, or do not add up as their directions do."""
        other = self.point()
        directions = direction, other, {name: direction[name] + other[name] for name in other}
        ahead, behind = (np.array([self.numpy(point, it, step) for it in directions]) for step in (STEP, -STEP))
        own, second, both = (ahead - behind) / (2 * STEP)
        bend = (ahead[0] + behind[0] - 2 * self.numpy(point, direction, 0)) / STEP
        return np.where(abs(bend) + abs(own + second - both) < 1e-3 * (1 + abs(own)), own, np.nan)

    def source(self, chosen):
        def declared(name, prefix, outer):
            return f"{prefix}{name}: {' * '.join([*outer, *NAMES[name][0], NAMES[name][1] or self.dtype.name])}"

        parameters = [declared(it, "", []) for it in self.fixed]
        parameters += [declared(it, prefix, ["..."]) for prefix in ("", "d") for it in self.varying]
        primals, tangents = ("".join(f"{prefix}{it}, " for it in self.varying) for prefix in ("", "d"))
        return f"""{IMPORTS}{WEIGHED}
kernel f({", ".join(parameters)}) -> ... * {len(chosen) + 1} * float64:
    def g({primals}):
        {self.statements or "pass"}
        results = {self.result}
        results = results if isinstance(results, tuple) else (results,)
        return np.array([{", ".join(f"weighed(results[{n}])" for n in chosen)}])

    reverse, gradients = 0.0, grad(lambda *args: np.sum(g(*args)), tuple(range({len(self.varying)})))({primals})
    for gradient, tangent in zip(gradients, ({tangents})):
        reverse += np.sum(np.atleast_1d(gradient * tangent).real)
    return np.r_[jvp(g, ({primals}), ({tangents}))[1], reverse]
"""


@pytest.mark.parametrize(("code", "dtype"), cases())
def test_both_modes_agree_with_differences(code, dtype, tmp_path):
    case, calls = Case(code, dtype), []
    for n in range(1 if any(it in code for it in KINKED) else 4):
        point, direction = case.point(is_ordinary=n == 0), case.point()
        with suppress(ValueError, IndexError, ZeroDivisionError), warnings.catch_warnings(action="ignore"):
            calls.append((point, direction, case.slopes(point, direction)))
    if not case.varying or not calls or not (chosen := np.flatnonzero(np.isfinite(calls[0][2]))).size:
        pytest.skip("NumPy gives no float that depends on a float")

    (tmp_path / "case.k").write_text(case.source(chosen))
    arrays = [*case.fixed.values(), *([call[n][it] for call in calls] for n in (0, 1) for it in case.varying)]
    np.savez(tmp_path / "in.npz", *arrays)
    command = [BINARY, "run", "--backend=interp", "case.k", "f", *(f"in.npz:arr_{n}" for n in range(len(arrays)))]
    done = subprocess.run([*command, "-oout.npy"], cwd=tmp_path, capture_output=True, text=True, check=False)
    if any(it in code for it in REFUSED):
        assert done.returncode == 1 and "derivative" in done.stderr
        return
    assert done.returncode == 0, done.stderr
    for (point, _, slopes), (*forward, reverse) in zip(calls, np.load(tmp_path / "out.npy"), strict=True):
        is_smooth = np.isfinite(wanted := slopes[chosen])
        np.testing.assert_allclose(np.array(forward)[is_smooth], wanted[is_smooth], 1e-5, 1e-5, err_msg=str(point))
        if np.isfinite(forward).all():
            assert reverse == pytest.approx(sum(forward), rel=1e-10, abs=1e-10), point


def test_least_squares_has_a_gradient_where_singular_values_are_equal(tmp_path):
    (tmp_path / "fit.k").write_text(
        "kernel f(a: M * N * float64, b: M * float64) -> M * N * float64:\n"
        "    return grad(lambda a: sum(linalg.lstsq(a, b)[0]))(a)\n"
    )
    command = [BINARY, "run", "--backend=interp", "fit.k", "f", "[[1, 0], [0, 1], [0, 0]]", "[2, 3, 5]", "-oout.npy"]
    subprocess.run(command, cwd=tmp_path, check=True)
    np.testing.assert_allclose(np.load(tmp_path / "out.npy"), [[-2, -3], [-2, -3], [5, 5]], rtol=1e-14)
