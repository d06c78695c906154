"""A bare `@kernel` that uses its arguments as arrays, against NumPy running the same function."""

import gc
import pickle
import sys
import weakref
from typing import NamedTuple

import kernelc
import numpy as np
import pytest
from conftest import command, need
from kernelc import kernel
from numpy.testing import assert_array_equal

VECTOR = np.float32([3, -1, 4, 1, -5])
MATRIX = np.arange(12).reshape(3, 4)
SHAPE = (2, 3)


def same(actual, expected):
    if isinstance(expected, tuple):
        assert len(actual) == len(expected)
        for pair in zip(actual, expected, strict=True):
            same(*pair)
    else:
        assert_array_equal(actual, expected, strict=True)


def agree(function, *calls):
    """On the results, and on what becomes of the arguments."""
    compiled = kernel(function)
    for args in calls:
        ours, theirs = (tuple(x.copy() if isinstance(x, np.ndarray) else x for x in args) for _ in range(2))
        same((compiled(*ours), ours), (function(*theirs), theirs))
    return compiled


def test_it_is_compiled_for_each_rank_and_axes_of_one_broadcast():
    def centred(x, w):
        return (x - x.max()) * w

    compiled = agree(centred, (VECTOR, 2), (MATRIX, MATRIX[:, :1]), (MATRIX.T, VECTOR[:3]))
    with pytest.raises(ValueError, match="3.*4|4.*3"):
        compiled(MATRIX, VECTOR[:3])
    with pytest.raises(TypeError, match="no ufunc"):
        compiled.reduce(VECTOR)
    with pytest.raises(TypeError, match="numpy.asarray"):
        compiled(np.ma.array(VECTOR), 2)
    same(pickle.loads(pickle.dumps(compiled))(VECTOR, 2), centred(VECTOR, 2))
    same(kernelc.call(compiled, VECTOR, 2, threads=1), centred(VECTOR, 2))


def test_the_sizes_of_slices_have_formulas():
    def slices(x, n):
        return x[1:][1:], x[-3:], x[1:-1:2], x[::-2], x[3:0:-1], x[-2:-9:-3], x[:n], np.arange(2, n, 3), np.zeros(SHAPE)

    agree(slices, *((np.arange(size), n) for size in (0, 2, 3, 10) for n in (0, 7)))
    parameters, results = kernelc.signature(slices, VECTOR, 3).split(" -> ")
    assert kernelc.signature(lambda n: np.arange(n), 3) == "int64 -> max(n, 0) * int64"
    assert parameters == "N * float32, int64"
    assert results.startswith("(max(N - 2, 0) * float32, ") and "M" not in results


def test_a_size_without_a_formula_is_worked_out_first():
    def positive(x, counts):
        counts[0] += 1
        return np.flatnonzero(x > 0), np.zeros(counts[0])

    agree(positive, (VECTOR, np.array([1, 0])), (-abs(VECTOR), np.array([-1, 0])))


def test_such_a_size_is_ragged_under_an_ellipsis():
    need("pyarrow")
    distinct = kernel("... * N * int64 -> ... * M * int64")(lambda x: np.unique(x))
    for _ in range(2):
        same(distinct(np.array([3, 1, 3])), np.array([1, 3]))
        assert distinct(np.array([[3, 1, 3], [2, 2, 2]])).to_pylist() == [[1, 3], [2]]
    same(distinct([3, 1, 3], out=np.empty(2, int)), np.array([1, 3]))
    many = np.random.default_rng(0).integers(0, 50, (3000, 40))
    assert distinct(many, threads=3).to_pylist() == [np.unique(row).tolist() for row in many]


def test_a_repeated_call_runs_no_python():
    def step(x, by, times=2, mode=None):
        x += by * times
        return x.sum(), x[1:]

    def scale(x, by=2.0):
        x *= by

    calls = [(VECTOR, 2), (VECTOR, 0.5), (VECTOR, np.float32(3), 1), (VECTOR, VECTOR[:1]), (VECTOR[::-1], VECTOR)]
    whole, declared = agree(step, *calls, *calls), kernel("inout ... * float32, float32")(scale)
    declared(x := VECTOR.copy())
    events = []
    sys.setprofile(lambda frame, event, _: events.append(event))
    try:
        total, _ = whole(x, 1)
        declared(x)
    finally:
        sys.setprofile(None)
    assert "call" not in events
    same((x, total), ((VECTOR * 2 + 2) * 2, np.float32(14)))
    pickle.loads(pickle.dumps(declared))(x, 0)
    assert not x.any()
    x.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        declared(x)
    agree(lambda x: (scale(x), x, None), (VECTOR,), (VECTOR,))


def test_it_writes_to_its_arguments():
    def scale(a, by=2):
        a *= by

    def step(x, y):
        scale(x, by=3)
        y = y[::-1]
        x += y
        return x

    agree(scale, (VECTOR, 3))
    agree(lambda x: (scale(x), x + 1)[1], (VECTOR,))
    compiled, x = agree(step, (VECTOR, VECTOR)), VECTOR.copy()
    assert compiled(x, VECTOR) is x
    with pytest.raises(ValueError, match="overlap"):
        compiled(x, x)
    with pytest.raises(ValueError, match="read-only"):
        kernel(scale)([1.0, 2.0], 0.5)


def test_options_and_axes_are_constants():
    def total(x, times=1, axis=0, mode=None, *, of=np.sum):
        return of(x if mode is None else -x, axis=axis) * times

    compiled = agree(total, (MATRIX,), (MATRIX, 2, 1), (MATRIX, 3, (0, 1)))
    same(compiled(MATRIX, mode="negate", of=np.max), total(MATRIX, mode="negate", of=np.max))


class Box(NamedTuple):
    low: float
    high: float = 1.0


def test_a_dtype_is_an_option():
    agree(lambda x, dtype=np.float32: np.zeros(len(x), dtype), (VECTOR,), (VECTOR, np.dtype("int16")), (VECTOR, int))


def test_tuples_go_in_and_come_out():
    def bounds(box, pair):
        x, m = pair
        return Box(x.min() - box.low), (m.shape[1] + box.high, None)

    box, rest = kernel(bounds)(Box(2), (VECTOR, MATRIX))
    assert (box.low, box.high, rest) == (-7, 1, (5, None))


def test_an_error_is_that_of_the_form_that_was_meant(module):
    defined = module("""
        def whole(x):
            return x[0] + missing
        def elementwise(x):
            return missing if x > 0 else 0
    """)
    for name in ("whole", "elementwise"):
        with pytest.raises(kernelc.CompileError, match="nothing named `missing`") as caught:
            kernel(defined[name])(VECTOR)
        assert "in this call" not in str(caught.value)


def test_its_signature_builds_a_library(module):
    text = """
        def layer(x, w, out, pad=1):
            out[...] = x @ w
            return np.zeros(len(out) + 2 * pad, x.dtype)
    """
    signature = kernelc.signature(module(text)["layer"], MATRIX, np.ones(4, int), np.ones(3, int))
    assert signature == "N * M * int64, M * int64, inout N * int64 -> (N + 2) * int64"
    assert kernelc.signature(lambda x: x > 0, VECTOR) == "... * float32 -> ... * bool"
    module(f"\n        @kernel({signature!r}){text}")
    done = command("build", "module.py", "-o", "built")
    assert done.returncode == 0, done.stderr
    same(kernelc.load("built").layer(MATRIX, np.ones(4, int), out := np.ones(3, int)), np.zeros(5, int))
    same(out, MATRIX.sum(1))


def test_a_call_keeps_no_array_alive():
    differences = kernel(lambda x: x[1:] - x[:-1])
    differences(np.ones(3))
    gc.disable()
    try:
        x = np.ones(3)
        alive = [weakref.ref(x), weakref.ref(differences(x))]
        del x
        assert [array() for array in alive] == [None, None]
    finally:
        gc.enable()


def test_fortran_order_gives_the_same():
    def centred(x, pair):
        return x.sum(axis=1), (x - pair[0] * pair[1]).ravel()[:300]

    def doubled(x):
        x[1:] *= 2
        return x

    rows = np.random.default_rng(0).random((150, 120), np.float32)
    columns, compiled = np.asfortranarray(rows), kernel(centred)
    for _ in range(2):
        for wanted, got in zip(compiled(rows, (rows, 2)), compiled(columns, (columns, 2)), strict=True):
            assert_array_equal(got, wanted, strict=True)
    assert kernel(doubled)(columns) is columns
    assert_array_equal(columns, doubled(rows))


def test_a_name_has_pythons_scope():
    e, gamma, k = 5.0, 2.0, 3

    def shadowed(x):
        twice = lambda gamma: gamma * 2
        return sum(e for e in x) + e, twice(x[0]) + gamma, np.array([x[k] for k in range(k)])

    agree(shadowed, (VECTOR,))


def test_a_constant_tuple_is_one_index():
    corner, pairs = (1, 2), [(0, 1), (2, 0)]

    def indexed(x):
        x[corner] += 100
        return x[corner], x.shape == SHAPE, np.ones(SHAPE + (2,)), isinstance(pairs[0], tuple)

    def renamed(x):
        at = corner
        return x[at]

    def from_a_list(x):
        return x[pairs[1]]

    agree(indexed, (MATRIX,))
    for function in (renamed, from_a_list):
        with pytest.raises(kernelc.CompileError, match="unpack it first"):
            kernel(function)(MATRIX)


def test_squeeze_takes_the_axes_of_one():
    def squeezed(x, w):
        return (x @ w).squeeze(), np.squeeze(x.T * 2)

    agree(squeezed, (MATRIX, MATRIX.T[:, :1]), (MATRIX[:1], MATRIX.T), (np.asfortranarray(MATRIX), MATRIX.T))


def test_an_update_in_place_is_one_even_if_the_body_suits_elements():
    def descend(w, slope, rate):
        w -= rate * slope
        return w

    def narrow(x, y):
        total = x * 2
        total += y
        return total

    def halve(n):
        while n % 2 == 0:
            n //= 2
        return n

    numbers, arrays = (3.0, 1.0, 0.5), (VECTOR, VECTOR[::-1], 0.5)
    compiled = agree(descend, numbers, arrays, arrays, (3.0, VECTOR, 0.5), numbers)
    agree(narrow, (VECTOR, VECTOR), (VECTOR, np.float64(VECTOR)))
    # As a ufunc, it writes only to `out`.
    x = VECTOR.copy()
    same((compiled(x, x, 1, out=np.empty_like(x)), compiled(np.ma.array(x), x, 1).data, x), (x * 0, x * 0, VECTOR))
    same((kernel(halve)(n := np.array([12, 5])), n), (np.array([3, 5]), np.array([12, 5])))


def test_a_list_is_a_list():
    def horner(coefficients, x):
        y = x * 0
        for c in coefficients.copy():
            y = y * x + c
        return y, x * coefficients, len(coefficients * 2)

    for _ in range(2):
        agree(lambda xs: xs * 2, (VECTOR,), ([1, 2],), ([1.5],), ((1, 2),), (VECTOR,))
    agree(lambda xs, ys: xs + ys, (VECTOR, VECTOR), ([1, 2], [3]), ([1, 2], np.array([3, 4])), ((1,), (2, 3)))
    agree(lambda rows: rows[0] + rows[1], ([[1, 2], [3, 4]],), ([VECTOR, VECTOR],))
    agree(lambda flags: flags[0] + flags[1], ([True, True],), ([np.True_, np.True_],))
    agree(lambda p, q: (p < q, p >= q, bool(p)), ((1.0, 2.0), (1.0, 3.0)), ((1,), (1, 0)))
    agree(lambda p, q: max(p, q), ((1.0, 2.0), (0.5, 3.0)))
    agree(lambda xs: bool(xs), ([0, 0],), ([],))
    agree(horner, ([1.0, 2.0], VECTOR[:2]))
    with pytest.raises(OverflowError):
        kernel(lambda xs: xs[0] * xs[0])([2**40])
    for refused in (lambda xs, ys: xs == ys, lambda xs, ys: max(xs, ys), lambda xs, ys: xs == 1):
        with pytest.raises(kernelc.CompileError, match="list"):
            kernel(refused)([1, 2], [1, 3])


def test_a_list_stands_for_an_array_where_python_would_raise():
    for function in (lambda x: x * 2.5, lambda x: x - x.max(), lambda x: -x, lambda x: x * x):
        compiled = kernel(function)
        for _ in range(2):
            same(compiled([1.0, 2.0]), function(np.array([1.0, 2.0])))
    same(kernel(lambda x: x if x > 0 else 3 * x)([-1, 2]), np.array([-3, 2]))
    same(kernel(lambda n: sum(k for k in range(n)))([3, 4]), np.array([3, 6]))


def test_what_numpy_gives_back_is_the_same_array():
    def conjugate(x):
        y = x.conj()
        y[0] = 7
        return x.conjugate() + np.conj(x)

    def power(m, n):
        result = np.linalg.matrix_power(m, n)
        result[0] = 7
        return result + m

    agree(conjugate, (VECTOR,), (VECTOR * 1j,))
    agree(power, (MATRIX[:, :3], 1), (MATRIX[:, :3], 2))


def test_dtypes_and_shapes_that_depend_on_a_value():
    def statistics(x):
        return np.quantile(x, 1), np.quantile(x, [0, 1]), np.mean(x, 0, np.uint8), x.mean(dtype=np.int8, where=x > 5)

    bools = VECTOR > 0
    agree(lambda b: b**2, (bools,), (np.True_,))
    agree(lambda b: (np.round(b), np.conj(b), b.conj(), b**3, np.power(b, 2)), (bools,))
    agree(statistics, (np.uint8(MATRIX * 20),))
    agree(lambda m: (np.cov(m), np.cov(m.T, rowvar=False), np.cov(m[0], m, rowvar=False)), (np.array([[0, 2, 4]]),))
    with pytest.raises(kernelc.CompileError, match="must be inexact"):
        kernel(lambda x: x.var(dtype=int))(MATRIX)
    with pytest.raises(ValueError, match="one variable"):
        kernel(lambda m: np.cov(m[m[:, 0] == 0]))(MATRIX)


def test_a_name_that_only_a_loop_assigns():
    def settle(x, turns):
        for turn in range(turns):
            if turn > 0:
                x = x + step  # noqa: F823
            step = x / 2
        return step[0], turn

    x = np.array([2.0, 4.0])
    step, turn = kernel(settle)(x[None], 3)
    assert (step.tolist(), turn) == ([2.25, 4.5], 2)
    with pytest.raises(ValueError, match="`step` has not been assigned"):
        kernel(settle)(x, 0)
