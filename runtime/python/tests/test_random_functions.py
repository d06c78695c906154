"""Under `@kernel`, a random function gives what Python and NumPy give, or is refused, or fails.

`RANDOM_SEED` and `RANDOM_COUNT` choose the functions.
"""

import math
import os
import random
import re
import runpy
import warnings
from collections import Counter
from types import SimpleNamespace

import kernelc
import numpy as np
import pytest
from programs import FLOATS, Program

FIRST, COUNT, BATCHES = int(os.environ.get("RANDOM_SEED", "0")), int(os.environ.get("RANDOM_COUNT", "120")), 2
CALLS = 12
FAILURES = (ArithmeticError, ValueError, IndexError, UnboundLocalError)
# Where Python raises one of these, IEEE 754 gives an infinity or a NaN.
IEEE = "float division|float modulo|^division by zero|math domain|math range|Result too large|out of range'"


class Skipped(Exception):
    """The rule allows any result."""


def number(rng, dtype):
    if dtype == "bool":
        return np.bool_(rng.random() < 0.5)
    if dtype in FLOATS:
        edges = [math.nan, math.inf, -0.0, 2.0**53, -(2.0**70)]
        return np.dtype(dtype).type(rng.choice(edges) if rng.random() < 0.08 else rng.randint(-40, 40) / 4)
    least, greatest = np.iinfo(dtype).min, np.iinfo(dtype).max
    edge = rng.choice([least, greatest, greatest // 2 + 1, rng.randint(least, greatest)])
    return np.dtype(dtype).type(edge if rng.random() < 0.15 else rng.randint(max(least, -5), 9))


def in_python(function, args):
    """The result, or the exception that the kernel must share."""
    with warnings.catch_warnings(record=True) as warned, np.errstate(all="warn"):
        warnings.simplefilter("always")
        try:
            result = function(*args)
        except TypeError as error:
            raise Skipped("Python lacks an operation") from error
        except FAILURES as error:
            if re.search(IEEE, str(error)):
                raise Skipped("IEEE 754 has a value") from error
            result = error
    if any(re.search("overflow|invalid value encountered in cast", str(warning.message)) for warning in warned):
        raise Skipped("NumPy warns of overflow")
    return result


def agree(got, want):
    if "f" not in (np.asarray(got).dtype.kind, np.asarray(want).dtype.kind):
        return int(got) == int(want)
    return bool(np.isclose(float(got), float(want), rtol=1e-5, atol=1e-5, equal_nan=True))


def outcome(program, function, in_float64, kernel, args):
    want = in_python(function, args)
    try:
        got = kernel(*args)
    except FAILURES as error:
        return "both fail" if isinstance(want, Exception) else f"fails: {type(error).__name__}"
    if not isinstance(want, Exception) and agree(got, want):
        return "agrees"
    wider = in_python(in_float64, [arg.astype(float) if arg.dtype == np.float32 else arg for arg in args])
    if isinstance(wider, Exception) != isinstance(want, Exception) or not (
        isinstance(want, Exception) or agree(wider, want)
    ):
        raise Skipped("rounding decides")
    raise AssertionError(f"f{tuple(args)} gives {got!r}, and in Python {want!r}\n{program.signature}\n{program.text}")


def outcomes(seed, folder):
    program, rng, path = Program(seed), random.Random(seed), folder / f"f{seed}.py"
    path.write_text(program.text)
    function = runpy.run_path(str(path))["f"]
    # `where` gives arrays with no dimensions, which `+=` would change in place, and which never warn.
    numpy = {**vars(np), "where": lambda *args: np.where(*args)[()]}
    plain, in_float64 = (
        type(function)(
            function.__code__, {**function.__globals__, "np": SimpleNamespace(**numpy | {"float32": single})}
        )
        for single in (np.float32, np.float64)
    )
    try:
        kernel = kernelc.kernel(program.signature)(function) if program.signature else kernelc.kernel(function)
        for _ in range(CALLS):
            args = [number(rng, dtype) for dtype in program.dtypes]
            if program.element:
                args.append(np.array([number(rng, program.element) for _ in range(rng.randrange(6))], program.element))
            try:
                yield outcome(program, plain, in_float64, kernel, args)
            except Skipped as reason:
                yield f"skipped: {reason}"
    except kernelc.CompileError:
        yield from ["refused"] * CALLS


@pytest.mark.filterwarnings("ignore::kernelc.CompileWarning")
@pytest.mark.parametrize("batch", range(BATCHES))
def test_a_kernel_gives_what_python_gives(batch, tmp_path):
    seeds = range(FIRST + batch * COUNT // BATCHES, FIRST + (batch + 1) * COUNT // BATCHES)
    counts = Counter(result for seed in seeds for result in outcomes(seed, tmp_path))
    share = lambda start: sum(n for name, n in counts.items() if name.startswith(start)) / counts.total()
    print(dict(counts))
    assert share("skipped") < 0.15, counts
    assert share("refused") + share("fails") < 0.25, counts
