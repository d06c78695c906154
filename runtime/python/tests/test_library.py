"""The built-in functions against NumPy, on random dtypes, axes, shapes and strides.

Machine code for every case takes minutes, so all run in the interpreter and `RANDOM_COUNT` of them are compiled too.
Each is interpreted on two shapes, or with `WHOLE_LIBRARY=1` on seven. `RANDOM_SEED` makes other choices.
"""

import ast
import math
import os
import re
import subprocess
import warnings
from pathlib import Path
from types import SimpleNamespace

import kernelc
import numpy as np
import pytest
from kernelc.__main__ import BINARY

SEED = int(os.environ.get("RANDOM_SEED", "0"))
IS_WHOLE = bool(os.environ.get("WHOLE_LIBRARY"))
COUNT = int(os.environ.get("RANDOM_COUNT", "8" if IS_WHOLE else "2"))

SIGNED, FLOATS = ["int16", "int64"], ["float32", "float64"]
DTYPES = {"signed": SIGNED, "int": [*SIGNED, "uint8"], "float": FLOATS, "inexact": [*FLOATS, "complex64", "complex128"]}
DTYPES["real"] = DTYPES["int"] + FLOATS
DTYPES["number"] = DTYPES["int"] + DTYPES["inexact"]
DTYPES["any"] = [*DTYPES["number"], "bool"]

# The dimensions of each name, and its dtype unless that is the case's.
NAMES = {
    "s": ("", None),
    "k": ("", "int64"),  # from -3 to 3
    "u": ("K", None),
    "i": ("K", "int64"),  # indices below N
    "v": ("N", None),
    "w": ("N", None),
    "x": ("N", None),  # with NaN, infinities and the like
    "b": ("N", "bool"),
    "m": ("MN", None),
    "n": ("MN", None),
    "mb": ("MN", "bool"),
    "q": ("NN", None),
    "p": ("NN", None),  # positive definite
    "t": ("LMN", None),
}

# SciPy's functions, by their definitions.
SPECIAL = SimpleNamespace(
    expit=lambda x: 1 / (1 + np.exp(-x)),
    logit=lambda x: np.log(x / (1 - x)),
    xlogy=lambda x, y: np.where(x == 0, 0, x * np.log(y)),
    ndtr=lambda x: np.array([math.erfc(-it / math.sqrt(2)) / 2 for it in x.tolist()], x.dtype),
    gammaln=lambda x: np.array([math.lgamma(it) if it else math.inf for it in x.tolist()], x.dtype),
    logsumexp=lambda x, axis: np.log(np.exp(x).sum(axis)),
    softmax=lambda x: np.exp(x) / np.exp(x).sum(),
)


IMPORTS = "import math\nimport numpy as np\nfrom scipy import special\n"
LINES = Path(__file__).with_name("library_cases.txt").read_text().splitlines()
CASES = {f"line{n}": line for n, line in enumerate(LINES, 1) if line and not line.startswith("#")}


def values(rng, name, sizes, dtype):
    shape = tuple(sizes[dimension] for dimension in NAMES[name][0])
    if name in ("k", "i"):
        return rng.integers(-3, 4, shape) if name == "k" else rng.integers(0, max(sizes["N"], 1), shape)
    # Few values, so that some are equal, and quarters, so that sums of them are exact.
    real, imaginary = rng.integers(0 if dtype.kind in "ub" else -12, 2 if dtype.kind == "b" else 13, (2, *shape))
    array = np.asarray({"f": real / 4, "c": (real + 1j * imaginary) / 4}.get(dtype.kind, real)).astype(dtype)
    if name == "x":
        special = [np.nan, np.inf, -np.inf, 0.0, -0.0, np.finfo(dtype).smallest_subnormal * 5]
        return np.where(rng.random(shape) < 0.4, rng.choice(special, shape), array).astype(dtype)
    if name == "p":
        small = array if dtype.kind in "fc" else array % 2
        return (small @ small.conj().T + 20 * np.eye(len(array))).astype(dtype)
    return array


def with_random_strides(rng, array):
    if array.ndim == 0:
        return array[()]
    return [array, np.asfortranarray(array), np.flip(np.flip(array).copy()), np.repeat(array, 2, -1)[..., ::2]][
        rng.integers(4)
    ]


class Case:
    def __init__(self, line):
        kind, code = line.split(": ", 1)
        self.rng = rng = np.random.default_rng([SEED, *line.encode()])
        self.code = re.sub(r"AXIS(\d)", lambda rank: str(rng.integers(-int(rank[1]), int(rank[1]))), code)
        self.statements, _, self.result = self.code.rpartition("; ")
        names = [node for node in ast.walk(ast.parse(self.code)) if isinstance(node, ast.Name)]
        assigned = {name.id for name in names if isinstance(name.ctx, ast.Store)}
        dtype = rng.choice(DTYPES[kind])
        self.dtypes = {it.id: np.dtype(NAMES[it.id][1] or dtype) for it in names if it.id in NAMES.keys() - assigned}
        self.title = f"{dtype}: {self.code}"
        sizes = [[4] * 4, [1] * 4, *rng.integers(2, 9, (2, 4)), *rng.integers(0, 3, (3, 4))]
        self.calls = [self.call(dict(zip("KLMN", it, strict=True))) for it in sizes]
        answers = [results for _, results in self.calls if results is not None]
        self.types = [(result.ndim, result.dtype) for result in answers[0]]

    def call(self, sizes):
        """Arguments, and NumPy's results or None if it raises."""
        arrays = {name: values(self.rng, name, sizes, dtype) for name, dtype in self.dtypes.items()}
        arguments = {name: with_random_strides(self.rng, np.asarray(array)) for name, array in arrays.items()}
        scope = {"math": math, "np": np, "special": SPECIAL, **arguments}
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(f"{self.statements}\nresults = {self.result}", scope)  # noqa: S102
        except (ValueError, IndexError, ZeroDivisionError):
            return arguments, None
        results = scope["results"]
        return arguments, [np.asarray(it) for it in (results if isinstance(results, tuple | list) else [results])]

    def source(self, name):
        """A kernel that stores the shape of each result, and its elements if they fit the parameter for them."""
        parameters = [f"{it}: {' * '.join([*NAMES[it][0], dtype.name])}" for it, dtype in self.dtypes.items()]
        body = [self.statements or "pass", f"results = {self.result}"]
        body.append("results = results if isinstance(results, tuple) else (results,)")
        for n, (rank, dtype) in enumerate(self.types):
            sizes = [f"R{n}_{axis}" for axis in range(rank)] or ["1"]
            parameters.append(f"r{n}: inout {' * '.join(sizes)} * {dtype}")
            body.append(f"assert results[{n}].dtype == '{dtype}', 'result {n} has another dtype'")
            body.append(f"shapes[{n}, :{rank}] = array(results[{n}].shape)" if rank else "pass")
            body.append(f"if results[{n}].shape == r{n}.shape[:{rank}]: r{n}[...] = results[{n}]")
        parameters.append("shapes: inout COUNT * RANK * int64")
        return f"kernel {name}({', '.join(parameters)}):\n" + "".join(f"    {line}\n" for line in body)

    def places(self, shapes):
        return [
            np.zeros(shape[:rank] if rank else 1, dtype)
            for shape, (rank, dtype) in zip(shapes, self.types, strict=True)
        ]

    def sample(self):
        """A call that NumPy answers, preferably of ordinary sizes, and any other."""
        first = next(call for call in self.calls[2:4] + self.calls if call[1] is not None)
        others = [call for call in self.calls if call is not first]
        return [first, others[self.rng.integers(len(others))]]

    def check(self, kernel, calls):
        print(self.title)
        for arguments, wanted in calls:
            shapes = np.zeros((len(self.types), 8), np.int64)
            if wanted is None:
                # A result that does not fit is not computed, so the first call may only find the shapes.
                with pytest.raises((ValueError, IndexError, ZeroDivisionError)):
                    kernel(*arguments.values(), *self.places(shapes), shapes)
                    kernel(*arguments.values(), *self.places(shapes), shapes)
                    pytest.fail(f"NumPy raises for {arguments}")
                continue
            places = self.places([it.shape for it in wanted])
            kernel(*arguments.values(), *places, shapes)
            for n, (place, it) in enumerate(zip(places, wanted, strict=True)):
                got = place.reshape(it.shape)
                message = f"result {n} for {arguments}"
                assert tuple(shapes[n, : it.ndim]) == it.shape, message
                if it.dtype.kind not in "fc":
                    np.testing.assert_array_equal(got, it, message)
                    continue
                # Where a narrower input is rounded on the way, the result is no better than that.
                floats = [dtype for dtype in (it.dtype, *self.dtypes.values()) if dtype.kind in "fc"]
                error = 16 * max(np.finfo(dtype).eps for dtype in floats)
                scale = np.abs(it[np.isfinite(it)]).max(initial=0) if "x" not in arguments else 0
                np.testing.assert_allclose(got, it, error, error * max(scale, 1) if scale else 0, err_msg=message)


def compiled(text, path):
    path.write_text(IMPORTS + text)
    with warnings.catch_warnings(action="ignore", category=kernelc.CompileWarning):
        return kernelc.load(path)


def check_on(backend, name, tmp_path):
    case = Case(CASES[name])
    (tmp_path / "case.k").write_text(IMPORTS + case.source(name))

    def run(*arrays):
        np.savez(tmp_path / "in.npz", *arrays)
        written = {f"{n}.npy": array for n, array in enumerate(arrays[len(case.dtypes) :])}
        files = [*(f"in.npz:arr_{n}" for n in range(len(arrays))), *(f"-o{file}" for file in written)]
        command = [BINARY, "run", f"--backend={backend}", "case.k", name, *files]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise (ValueError if done.returncode == 1 else RuntimeError)(done.stderr)
        for file, array in written.items():
            array[...] = np.load(tmp_path / file)

    case.check(run, case.calls if IS_WHOLE else case.sample())


@pytest.mark.parametrize("name", CASES)
def test_interpreted(name, tmp_path):
    check_on("interp", name, tmp_path)


def test_compiled(tmp_path):
    cases = {name: Case(CASES[name]) for name in np.random.default_rng(SEED).permutation(list(CASES))[:COUNT].tolist()}
    library = compiled("".join(case.source(name) for name, case in cases.items()), tmp_path / "cases.k")
    for name, case in cases.items():
        case.check(getattr(library, name), case.calls)


def test_philox_is_numpys(tmp_path):
    library = compiled(
        """
kernel draw(key: uint64, stream: uint64, n: int64) -> (n * uint64, n * float64, n * float64):
    at = arange(n)
    return philox_bits(key, at, stream=stream), philox_uniform(key, at, stream=stream), philox_normal(key, at, stream=stream)
""",
        tmp_path / "philox.k",
    )
    for key, stream in [(0, 0), (12345, 0), (2**64 - 1, 2**63 + 5)]:
        bits, uniforms, normals = library.draw(np.uint64(key), np.uint64(stream), 20002)
        np.testing.assert_array_equal(bits, np.random.Philox(key=key + (stream << 64)).random_raw(20002))
        u = np.random.Generator(np.random.Philox(key=key + (stream << 64))).random(20002)
        np.testing.assert_array_equal(uniforms, u)
        pairs = np.sqrt(-2 * np.log1p(-u[::2])) * np.exp(2j * np.pi * u[1::2])
        np.testing.assert_allclose(normals, pairs.view(np.float64), rtol=0, atol=1e-14)


def hard_rows(rng, n, dtype):
    """Rows that take each path of the sorts."""
    normal, ramp = rng.standard_normal(n), np.arange(n)
    special = np.where(rng.random(n) < 0.2, rng.choice([np.inf, -np.inf, 0.0, -0.0], n), normal)
    rows = [normal * 1000, ramp, -ramp, np.minimum(ramp, n - ramp), rng.integers(0, 3, n), np.zeros(n)]
    if np.dtype(dtype).kind == "f":
        clusters = rng.integers(1, 4, n) * 1e3 + rng.integers(0, 4, n) * 1e-6 + normal * 1e-11
        return np.array([*rows, special, clusters, np.where(ramp % 7 == 3, np.nan, normal)], dtype)
    whole = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, n, dtype, endpoint=True)
    return np.array([*(row.astype(np.int64).astype(dtype) for row in rows), whole, whole >> (ramp % 8).astype(dtype)])


@pytest.mark.parametrize("dtype", ["float32", "float64", *(["int8", "uint16", "int32", "int64", "uint64"] * IS_WHOLE)])
def test_long_rows_are_ordered(dtype, tmp_path):
    library = compiled(
        f"""
kernel order(x: N * {dtype}, q: float64) -> (N * {dtype}, N * int64, {dtype}, float64):
    return sort(x), argsort(x), quantile(x, q, method="lower"), median(x)
""",
        tmp_path / "order.k",
    )
    rng = np.random.default_rng(SEED)
    for n in (1, 2, 16, 17, 32, 33, 64, 100, 256, 257, 1000, 2048, 2049, 20001):
        for x in hard_rows(rng, n, dtype):
            q = rng.random()
            with warnings.catch_warnings(action="ignore"):
                wanted = np.sort(x), np.argsort(x, kind="stable"), np.quantile(x, q, method="lower"), np.median(x)
            for got, it in zip(library.order(x, q), wanted, strict=True):
                np.testing.assert_array_equal(got, it)


@pytest.mark.parametrize("dtype", ["complex128", *(["complex64"] * IS_WHOLE)])
def test_transforms_of_every_kind_of_length(dtype, tmp_path):
    text = f"kernel spectra(x: L * M * N * {dtype}) -> L * M * N * {dtype}: return fft.fft(x)"
    library, rng = compiled(text, tmp_path / "spectra.k"), np.random.default_rng(SEED)
    for n in (*range(1, 70), 2 * 59, 2 * 67, 360, 1009, 2048, 3**7, 61 * 61, 4099, 1 << 14):
        for outer in [(1, 1), (2, 11), (2, 0)]:
            x = (rng.standard_normal((*outer, n)) + 1j * rng.standard_normal((*outer, n))).astype(dtype)
            error = 16 * np.finfo(dtype).eps * math.sqrt(n)
            np.testing.assert_allclose(library.spectra(x), np.fft.fft(x.astype(np.clongdouble)), rtol=0, atol=error)


@pytest.mark.parametrize("dtype", ["float64", *(["float32", "complex128"] * IS_WHOLE)])
def test_matrices_of_several_panels(dtype, tmp_path):
    library = compiled(
        f"""
kernel factor(a: N * N * {dtype}, b: N * K * {dtype}, p: N * N * {dtype}) -> (N * K * {dtype}, N * N * {dtype}):
    return linalg.solve(a, b), linalg.cholesky(p)
""",
        tmp_path / "factor.k",
    )
    rng = np.random.default_rng(SEED)
    for n in (31, 32, 33, 64, 101):
        a, b = (rng.standard_normal((n, k, 2)) @ [1, 1j if "complex" in dtype else 0] for k in (n, 5))
        a, b, p = a.astype(dtype), b.astype(dtype), (a @ a.conj().T + np.eye(n)).astype(dtype)
        x, root = library.factor(a, b, p)
        # What a stable method leaves over does not depend on the condition.
        error = n * np.finfo(dtype).eps
        np.testing.assert_allclose(a @ x, b, rtol=0, atol=4 * error * np.abs(x).max())
        np.testing.assert_allclose(root @ root.conj().T, p, rtol=0, atol=error * np.abs(p).max())
        np.testing.assert_array_equal(root, np.tril(root))
