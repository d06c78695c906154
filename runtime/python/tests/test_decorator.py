import linecache
import math
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from math import sqrt as root
from pathlib import Path
from types import SimpleNamespace

import kernelc
import numpy as np
import pytest
from conftest import python
from kernelc import kernel
from numpy.testing import assert_allclose, assert_array_equal

SCALE = 2 * math.pi
TABLE = np.float32([0.5, np.inf, -3])
KEYS = np.uint64([1, 2**64 - 1])
SETTINGS = SimpleNamespace(offset=np.int8(-3), turn=1j, weights=(1, 2, 3))


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


def exp(x):
    """It has a built-in's name."""
    return x + 1000


def pair(x):
    return x + 1, x - 1


def test_without_a_signature_it_compiles_for_the_dtypes_that_it_meets():
    @kernel
    def fma(a, b, c):
        """One line, with "quotes" and a \\."""
        return a * b + c

    assert type(fma.ufunc) is np.ufunc
    assert fma.__doc__ == 'One line, with "quotes" and a \\.'
    same(fma([1.0, 2.0], [4.0, 5.0], [10.0, 10.0]), np.float64([14, 20]))
    same(fma(np.float32([1]), 0.5, 2), np.float32([2.5]))
    same(fma(np.float16([1]), 0.5, 2), np.float16([2.5]))
    same(fma(np.float16([1]), np.float32(0.5), 2), np.float32([2.5]))
    same(fma(np.float16([100]), np.int16([1000]), 0), np.float32([100000]))
    same(fma(np.complex64([1j]), 1j, True), np.complex64([0]))
    same(fma(2, 3, 4), np.int64(10))
    same(fma(np.int16([1]), 2, 3, dtype=np.float32), np.float32([5]))
    with pytest.raises(OverflowError, match="300 does not fit int8"):
        fma(np.int8([1]), 300, 0)
    with pytest.raises(TypeError, match="cannot take the dtype object"):
        fma([None], 1, 1)


def test_a_python_number_stays_one():
    @kernel
    def grow(x, turns):
        for _ in range(turns):
            x = x * 2
        return x

    same(grow(np.float32([1]), 3), np.float32([8]))
    same(grow(np.ones((1024, 1024), np.float32).T[::-1], 3), np.full((1024, 1024), 8, np.float32))

    @kernel
    def above(x, limit):
        return x > limit

    # The two loops take the same dtypes.
    for _ in range(2):
        assert (above(np.float32(0.1), 0.1), above(np.float32(0.1), np.float64(0.1))) == (False, True)


def test_so_does_a_lone_number_or_a_bool():
    square, halves = kernel(lambda n: n * n), kernel(lambda n: 1 // n)
    steps = kernel(lambda x: (x > 0) + (x > 1))
    twice = kernel(lambda x, flag: x * (flag + flag + 0.5))
    for _ in range(2):
        same(square(np.int64([2**40])), np.int64([0]))
        assert (square(3), steps(2.0), steps(np.float64(2))) == (9, 2, True)
        for call in (square, lambda n: square(n, out=np.empty((), int)), lambda n: kernelc.call(square, n)):
            with pytest.raises(OverflowError):
                call(2**40)
        with pytest.raises(ValueError, match="zero"):
            halves(0)
        same(twice(np.float32([2]), np.True_), np.float64([3]))
        same(twice(np.float32([2]), True), np.float32([5]))


def test_a_result_holds_a_python_integer_that_float32_would_round():
    @kernel
    def later(delay, time):
        return max(0, delay) + int(time)

    same(later(np.float32([-1]), 1700000001), np.float64([1700000001]))


def test_it_reduces():
    @kernel
    def largest(a, b):
        return max(b, a)

    largest(np.float64(1), np.float32(1))
    same(largest.reduce(np.float32([1, 3, 2])), np.float32(3))
    same(largest.accumulate(np.int8([1, 3, 2])), np.int8([1, 3, 3]))

    @kernel
    def divide(a, b):
        return a / b

    same(divide.accumulate([8, 2, 8]), np.float64([8, 4, 0.5]))

    @kernel
    def equal(a, b):
        return a == b

    same(equal.reduce([False, False]), np.True_)
    with pytest.raises(TypeError, match="cannot reduce int64"):
        equal.reduce([2, 2])


def test_signatures():
    @kernel("... * N * float32 -> ... * float32", "... * N * int32 -> ... * int64")
    def total(x):
        return np.sum(x) + N  # noqa: F821 - it is the signature's

    @kernel("[T: float] ... * N * T, K * T -> ... * (max(N - K, 0)) * T")
    def tail(x, w):
        return x[len(w) :]

    @kernel(["inout ... * float64, float64"])
    def bump(x, by):
        x += by

    same(total(np.float32([1, 2])), np.float32(5))
    same(total(np.int32([[1, 2, 3]])), np.int64([9]))
    same(tail(np.float32([1, 2, 3]), np.float32([0])), np.float32([2, 3]))
    x = np.zeros(2)
    assert bump(x, by=2) is None
    same(x, np.full(2, 2.0))


def test_contract():
    def residue(a, b):
        return a * a - b

    a = 1 + 2.0**-30
    assert kernel(residue)(a, a * a) == 0
    assert kernel(contract=True)(residue)(a, a * a) == 2.0**-60


def test_fastmath_contracts_and_reassociates():
    def total(x):
        s = np.float32(0)
        for value in x:
            s += value
        return s

    x = np.full(100_000, 0.1, np.float32)
    assert kernel(fastmath=True)(total)(x) == kernel(lambda x: np.sum(x))(x) != total(x)
    declared = kernel("... * float64, ... * float64 -> ... * float64", fastmath=True)(lambda a, b: a * a - b)
    a = 1 + 2.0**-30
    assert declared(a, a * a) == 2.0**-60
    with pytest.raises(ValueError, match="True or False"):
        kernel(fastmath={"nnan"})


def test_names_mean_what_they_do_in_python():
    shift = 0.25

    def mixture(x, i):
        sin = np.sin(x) + math.e  # é
        floor = TABLE[math.floor(x) % 2 * 2] + SETTINGS.weights[round(x) % 3]
        é = exp(x) + np.exp(-x) + root(SCALE) + shift + SETTINGS.offset + math.pow(i, -1)
        return sin + floor + é + abs(SETTINGS.turn) + np.square(x) + (KEYS[1] >> 63) + np.finfo(np.float64).eps

    x = [0.3, 1.6, 2.5]
    assert_allclose(kernel(mixture)(x, 2), [mixture(np.float64(one), 2) for one in x], rtol=1e-14)


def test_numpys_names_for_operators():
    def operators(a, b):
        bits = np.bitwise_and(a, b) + 2 * np.bitwise_or(a, b) + 4 * np.bitwise_xor(a, b)
        order = np.less(a, b) + 2 * np.less_equal(a, b) + 4 * np.greater(a, b) + 8 * np.greater_equal(a, b)
        equality = np.equal(a, b) + 2 * np.not_equal(a, b) + 4 * np.logical_xor(a, b)
        return bits, order, equality, np.bitwise_not(a), np.positive(a), np.left_shift(a, b), np.right_shift(a, b)

    a, b = np.int64([-6, 0, 3, 9]), np.int64([2, 1, 3, 0])
    for actual, expected in zip(kernel(operators)(a, b), operators(a, b), strict=True):
        same(actual, expected)


def test_a_second_argument_of_a_reduction_is_its_axis():
    @kernel("M * N * float64 -> N * float64")
    def highest(x):
        return np.max(x, (0)) + np.zeros(x.shape[1], dtype=np.double)[np.newaxis, :][0]

    same(highest([[-1.0, -4], [-3, -2]]), np.float64([-1, -2]))


def test_helpers_give_several_results_and_kernels_are_helpers():
    @kernel
    def both(x):
        return pair(x)

    @kernel
    def product(x):
        a, b = both(x)
        return a * b

    same(both([3]), np.int64([[4], [2]]))
    same(product([3]), np.int64([8]))


def test_the_function_is_never_run_and_any_layout_of_its_text_is_found(module):
    text = """
        @kernel(
            "... * uint32 -> ... * float32"
        )
        def decode(
            x: int,
        ) -> float:
            '''A docstring
        that is not indented.'''
        # Nor is this.
            return (bitcast(x,
        float32))
        class Holder:
        \t@kernel
        \tdef short(x): y = x + LATER; return y
        LATER = 5
    """
    names = module(text)
    assert (names["decode"](0x3F800000), names["Holder"].short(1)) == (1, 6)


def test_a_notebook_cell(monkeypatch):
    cell = "@kernel\ndef twice(x):\n    assert x > 0, 'no'\n    return 2 * x\n"
    # IPython keeps each cell so.
    monkeypatch.setitem(linecache.cache, "<cell 1>", (len(cell), None, cell.splitlines(True), "<cell 1>"))
    names = {"kernel": kernel}
    exec(compile(cell, "<cell 1>", "exec"), names)  # noqa: S102
    assert names["twice"](2) == 4
    with pytest.raises(AssertionError, match="<cell 1>:3:"):
        names["twice"](0)
    with pytest.raises(kernelc.CompileError, match="cannot find the source of `twice`"):
        exec(compile(cell, "<stdin>", "exec"), names)  # noqa: S102


def test_pythons_prompt():
    typed = "import kernelc\n@kernelc.kernel\ndef twice(x):\n    return 2 * x\n\nprint(twice(21))\n"
    done = subprocess.run([sys.executable, "-i"], input=typed, capture_output=True, text=True, check=True)
    if sys.version_info >= (3, 13):
        assert done.stdout.strip() == "42", done.stderr
    else:
        assert "cannot find the source of `twice`" in done.stderr


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("return np.exp(x) + missing", 5, "module.py:5:24"),
        ("return helper(x)", 7, r"return x & 1\.5"),
        ("return np.savez(x)", 5, "kernels do not have `numpy.savez`"),
        ("return np.linalg.tensorinv(x)", 5, "kernels do not have `numpy.linalg.tensorinv`"),
        ("return np.nothing(x)", 5, "no attribute 'nothing'"),
        ("return math.remainder(x, 2)", 5, "cannot be compiled"),
        ("return x + __builtins__", 5, "it is a dict"),
        ("return {x}", 5, "no dictionaries"),
        ("return f(x)", 5, "calls itself"),
        ("return optional(x)", 8, "they have no `\\*\\*`"),
        ("return round(x, 2)", 5, "`round` takes 1 positional argument"),
        ("return 'x'", 4, "no number or array"),
        ("y = np.zeros(1, int); y += x; return y", 5, r"cast it with `np\.int64\(\.\.\.\)`"),
        ("y = x, x; return y", 4, "must name each result"),
        ("y = [x]", 4, "returns nothing, and writes to none"),
    ],
)
def test_errors_point_at_the_users_line(module, body, line, message):
    text = f"\n\n@kernel\ndef f(x):\n    {body}\ndef helper(x):\n    return x & 1.5\ndef optional(x, **y): return x\n"
    with pytest.raises(kernelc.CompileError, match=message) as caught:
        module(text)["f"](1.0)
    assert (caught.value.filename, caught.value.lineno) == ("module.py", line)


@pytest.mark.parametrize(
    ("header", "message"),
    [("def f(x, **k)", "name each parameter"), ("def f(*x)", "a fixed number"), ("async def f(x)", "it is `async`")],
)
def test_a_header_is_refused_before_any_call(module, header, message):
    with pytest.raises(kernelc.CompileError, match=message):
        module(f"\n@kernel\n{header}: return x")


@pytest.mark.parametrize(
    ("signature", "message"),
    [
        ("... * flaot32 -> ... * float32", r"(?s)module.py:2:16.*did you mean `float32`"),
        ("void(float32[:])", "needs a layout"),
        ("float32, float32 -> float32", "has 2 parameters, and `f` has 1"),
        ("... * float32 -> ... * int32", r"(?s)module.py:4:12.*return x"),
    ],
)
def test_errors_of_signatures(module, signature, message):
    with pytest.raises(kernelc.CompileError, match=message):
        module(f'\n@kernel("{signature}")\ndef f(x):\n    return x')


def test_warnings_and_errors_of_a_call_name_the_users_line(module):
    text = """
        def at(x, i):
            return x[i]  # here
        @kernel("... * N * uint8, int64 -> ... * int32")
        def f(x, i):
            return np.int32(1) * (at(x, i) + at(x, 0))
    """
    with pytest.warns(kernelc.CompileWarning, match="may wrap") as caught:
        f = module(text)["f"]
    assert (caught[0].filename, caught[0].lineno) == ("module.py", 6)
    with pytest.raises(IndexError, match=r"module.py:3:12: index 5 .*\n    return x\[i\]  # here"):
        f(np.uint8([1]), 5)


def test_threads_may_make_the_first_call_together():
    @kernel
    def cube(x):
        return x * x * x

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(cube, range(8))) == [x**3 for x in range(8)]


def test_processes_share_the_cache(tmp_path):
    code = """
        import sys, kernelc
        events = []
        sys.addaudithook(lambda event, _: events.append(event))
        FACTOR = {}
        @kernelc.kernel
        def scale(x):
            return FACTOR * x
        print(scale(2), "os.posix_spawn" in events)
    """

    def run(factor):
        return python(code.format(factor), KERNELC_CACHE_DIR=str(tmp_path)).split()

    with ThreadPoolExecutor(3) as pool:
        assert [answer[0] for answer in pool.map(run, [3, 3, 3])] == ["6"] * 3
    [entry] = tmp_path.glob("[!.]*")
    assert run(3) == ["6", "False"]
    entry.write_bytes(entry.read_bytes()[:-100] + bytes(100))
    assert run(3) == ["6", "True"]
    assert run(4) == ["8", "True"]


def test_a_cache_that_cannot_be_written_is_a_warning(monkeypatch):
    monkeypatch.setenv("KERNELC_CACHE_DIR", str(Path(os.devnull, "cache")))
    with pytest.warns(UserWarning, match="cannot cache"):
        assert kernel(exp)(1) == 1001


def test_pythons_functions_are_not_numpys(module):
    defined = module("""
        def columns(m):
            return m / sum(m)
        def first(x):
            return max(0.0, x), np.maximum(0.0, x), bool(x) + math.isnan(x), np.bool_(x) + np.isnan(x)
        def wide(x, n):
            return math.exp(x), x * np.maximum(n, 1), x * max(n, 1) // 2
    """)
    m = np.array([[1.0, 5.0], [3.0, 2.0]])
    assert_array_equal(kernelc.kernel("K * N * float64 -> K * N * float64")(defined["columns"])(m), m / m.sum(0))
    assert_array_equal(kernelc.kernel(defined["first"])(np.nan), [0.0, np.nan, 2, True])
    with pytest.warns(kernelc.CompileWarning, match="may wrap"):
        power, widened, narrow = kernelc.kernel(defined["wide"])(np.int8(100), 100)
    assert (power, widened, narrow.dtype) == (pytest.approx(np.exp(100.0)), 10000, np.int8)


@pytest.mark.parametrize(
    ("decorator", "result", "message"),
    [
        ("kernel", "np.uint64(x) if x else np.int64(x)", "no dtype holds them all"),
        ("kernel", "np.any(x > k for k in range(3))", "always true"),
        ("kernel", "[0.5, 2**53 + 1][int(x)] + MIXED[0]", "different types"),
        ("kernel", "MIXED[int(x)]", "different types"),
        ("kernel('K * float64 -> K * float64')", "x + K", r"both a name in the signature.*K = 273.15"),
    ],
)
def test_what_would_quietly_differ_is_refused(module, decorator, result, message):
    with pytest.raises(kernelc.CompileError, match=message):
        module(f"""
            K, MIXED = 273.15, [0.5, 2**53 + 1]
            @{decorator}
            def f(x):
                return {result}
            f(np.ones(2))
        """)
