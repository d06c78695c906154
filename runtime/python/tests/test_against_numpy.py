"""Each function runs both ways: compiled, and by Python on NumPy's arrays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from kernelc import kernel
from numpy.testing import assert_allclose, assert_array_equal


def fma(a, b, c):
    return a * b + c


def divide(a, b, c):
    return a // b, a % c


def choose(a, b, c):
    return np.where(a < b, np.abs(c), b - c)


def decay(a, b, c):
    return np.exp(-np.hypot(a, b)) * np.tanh(c)


COMPILED = {function: kernel(function) for function in (fma, divide, choose, decay)}


@st.composite
def layouts(draw, dtype, shape, elements=None):
    """An array in C order, transposed, reversed or with gaps."""
    x = draw(hnp.arrays(dtype, shape, elements=elements))
    if not shape:
        return x
    return draw(st.sampled_from([x, np.asfortranarray(x), x[..., ::-1], np.repeat(x, 2, -1)[..., ::2]]))


@st.composite
def operands(draw, dtypes, elements=None):
    shapes = draw(hnp.mutually_broadcastable_shapes(num_shapes=3, max_dims=2, min_side=0, max_side=70))
    pairs = zip(dtypes, shapes.input_shapes, strict=True)
    return [
        dtype(draw(st.integers(0, 100))) if dtype in (int, float) else draw(layouts(dtype, shape, elements))
        for dtype, shape in pairs
    ]


@pytest.mark.filterwarnings("ignore::kernelc.CompileWarning")
@pytest.mark.parametrize(
    ("function", "dtypes"),
    [
        (fma, ["f4", "f4", "f4"]),
        (fma, ["f4", float, int]),
        (fma, ["i1", int, "u1"]),
        (fma, ["i4", "f4", float]),
        (fma, ["u8", "u8", "?"]),
        (divide, ["i2", "i8", int]),
        (divide, ["f8", "f8", "f8"]),
        (choose, ["i8", "u8", "f4"]),
        (choose, ["i1", "i1", "i2"]),
    ],
)
@given(data=st.data())
def test_arithmetic_is_exact(function, dtypes, data):
    args = data.draw(operands(dtypes))
    with np.errstate(all="ignore"):
        expected = function(*args)
    actual = COMPILED[function](*args)
    for got, wanted in zip(actual, expected, strict=True) if function is divide else [(actual, expected)]:
        assert_array_equal(got, np.broadcast_to(wanted, got.shape), strict=True)


@given(operands(["f8"] * 3, st.floats(-10, 10)))
def test_maths_is_close(args):
    assert_allclose(COMPILED[decay](*args), decay(*args), rtol=1e-14, atol=1e-300, strict=True)


@given(st.data(), hnp.array_shapes(max_dims=3, max_side=40))
def test_a_core_runs_along_any_axis(k, data, shape):
    x, axis = data.draw(layouts("f8", shape, st.floats(-30, 30))), data.draw(st.integers(-len(shape), len(shape) - 1))
    e = np.exp(x - x.max(axis, keepdims=True))
    assert_allclose(k.softmax(x, axis=axis), e / e.sum(axis, keepdims=True), rtol=1e-13, strict=True)


@given(st.data(), hnp.array_shapes(max_dims=3, max_side=40))
def test_reductions(k, data, shape):
    x, axis = data.draw(layouts("i8", shape)), data.draw(st.integers(0, len(shape) - 1))
    assert_array_equal(k.minus.reduce(x, axis), np.subtract.reduce(x, axis), strict=True)
    assert_array_equal(k.minus.accumulate(x, axis), np.subtract.accumulate(x, axis), strict=True)


@given(st.lists(st.tuples(st.integers(80, 120), st.sampled_from([-2, -1, 1, 2])), min_size=3, max_size=3))
def test_any_overlap_is_as_numpys(k, windows):
    ours, theirs = np.arange(200) ** 2, np.arange(200) ** 2
    for function, memory in [(k.minus, ours), (np.subtract, theirs)]:
        a, b, out = (memory[start::step][:40] for start, step in windows)
        function(a, b, out=out)
    assert_array_equal(ours, theirs)
