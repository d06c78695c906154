"""The built-in functions against NumPy, on random dtypes, axes, shapes and strides.

Machine code for every case takes minutes, so all run in the interpreter and `RANDOM_COUNT` of them are compiled too.
`RANDOM_SEED` makes other choices.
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
COUNT = int(os.environ.get("RANDOM_COUNT", "8"))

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

    def check(self, kernel):
        print(self.title)
        for arguments, wanted in self.calls:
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


@pytest.mark.parametrize("name", CASES)
def test_interpreted(name, tmp_path):
    case = Case(CASES[name])
    (tmp_path / "case.k").write_text(IMPORTS + case.source(name))

    def interpret(*arrays):
        np.savez(tmp_path / "in.npz", *arrays)
        written = {f"{n}.npy": array for n, array in enumerate(arrays[len(case.dtypes) :])}
        files = [*(f"in.npz:arr_{n}" for n in range(len(arrays))), *(f"-o{file}" for file in written)]
        command = [BINARY, "run", "--backend=interp", "case.k", name, *files]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise (ValueError if done.returncode == 1 else RuntimeError)(done.stderr)
        for file, array in written.items():
            array[...] = np.load(tmp_path / file)

    case.check(interpret)


def test_compiled(tmp_path):
    cases = {name: Case(CASES[name]) for name in np.random.default_rng(SEED).permutation(list(CASES))[:COUNT].tolist()}
    library = compiled("".join(case.source(name) for name, case in cases.items()), tmp_path / "cases.k")
    for name, case in cases.items():
        case.check(getattr(library, name))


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
