import gc
import pydoc

import kernelc
import numpy as np
import pytest
from conftest import need
from numpy.testing import assert_allclose, assert_array_equal

LARGE = 1 << 20


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


def softmax(x, axis=-1):
    e = np.exp(x - x.max(axis, keepdims=True))
    return e / e.sum(axis, keepdims=True)


def test_kernels_are_ufuncs_where_numpy_has_the_signature(k):
    assert [name for name in dir(k) if not isinstance(getattr(k, name), kernelc.UFunc)] == ["append", "repeat", "same"]
    assert (k.axpy.__name__, k.axpy.nin, k.axpy.nout, k.axpy.signature) == ("axpy", 3, 1, None)
    assert k.axpy.types == ["fff->f", "ddd->d"]
    assert k.softmax.signature == "(N)->(N)"
    assert "Scale x by a and add y." in pydoc.render_doc(k.axpy)


def test_a_ufunc_outlives_its_library(built):
    total = kernelc.load(built).total
    gc.collect()
    assert total([1.0, 2.0]) == 3


def test_dispatch_follows_the_language(k):
    x32, i8 = np.float32([1, 2]), np.int8([1, 2])
    same(k.axpy(2.5, x32, x32), np.float32([3.5, 7]))
    same(k.axpy(np.float64(2.5), x32, x32), np.float64([3.5, 7]))
    same(k.plus(i8, i8), np.int32([2, 4]))
    same(k.plus(np.longlong([1]), np.longlong([2])), np.int64([3]))
    same(k.plus(x32.astype(">f4"), 1), x32 + 1)
    same(k.plus(1, 2), np.int64(3))
    same(k.plus(1, 2.5), np.float64(3.5))
    with pytest.raises(TypeError, match=r"(?s)halve: no loop takes `x`: float64.*\.\.\. \* float32 ->"):
        k.halve(np.ones(2))
    with pytest.raises(TypeError, match="cannot take the dtype str"):
        k.halve(np.array(["a"]))
    with pytest.raises(OverflowError):
        k.split(np.int32([1]), 1 << 40)


@pytest.mark.parametrize("number", [2.5, 2j])
@pytest.mark.parametrize("size", [1, LARGE])
def test_a_refused_number_is_named_by_its_type(k, number, size):
    with pytest.raises(TypeError, match=f"takes `b`: a Python {type(number).__name__}. The loops"):
        k.split(np.zeros(size, np.int32), number)
    with pytest.raises(TypeError, match="takes `a`: float32. The loops"):
        k.split(np.zeros(size, np.float32), 2)
    with pytest.raises(TypeError, match="takes `flag`: a Python int. The loops"):
        k.unless(np.zeros(size), 2)


def test_lists_and_numbers_fit_a_loop_that_holds_them(k):
    same(k.halve(3.0), np.float32(1.5))
    same(k.halve([1, 2]), np.float32([0.5, 1]))
    same(k.smooth(np.float32([1, 2, 4]), [0.5, 0.5], axes=[0, 0, 0]), np.float32([1.5, 3]))
    with pytest.raises(TypeError, match="no loop"):
        k.split([1.5], [2])


def test_keywords(k):
    x, out = np.float32([1, 2, 3]), np.full(3, -1.0)
    assert k.plus(x, x, out=out, where=x != 2) is out
    same(out, np.float64([2, -1, 6]))
    same(k.plus(x, x, dtype=np.float64), np.float64([2, 4, 6]))
    same(k.plus(out, out, dtype=np.float32), np.float32([4, -2, 12]))
    same(k.plus(x, x, signature="dd->d"), np.float64([2, 4, 6]))
    with pytest.raises(TypeError, match="no loop has the dtypes any, any -> int8"):
        k.plus(x, x, dtype=np.int8)
    with pytest.raises(TypeError, match="Cannot cast"):
        k.plus(x, x, dtype=np.int32)


@pytest.mark.parametrize("size", [7, 300, LARGE])
def test_reductions_run_in_order(k, size):
    x = np.arange(size) % 11
    same(k.minus.reduce(x), np.subtract.reduce(x))
    same(k.minus.accumulate(x), np.subtract.accumulate(x))
    same(k.minus.reduce([x, x, x]), -x)
    same(k.minus.reduceat(x, [0, 3]), np.subtract.reduceat(x, [0, 3]))


def test_a_reduction_has_no_identity(k):
    x = np.ones((2, 0))
    with pytest.raises(ValueError, match="plus which has no identity"):
        k.plus.reduce(x, axis=1)
    with pytest.raises(ValueError, match="has to specify 'initial'"):
        k.plus.reduce(x, where=x > 0)
    with pytest.raises(ValueError, match="at most one axis"):
        k.plus.reduce(x, axis=None)


def test_other_methods(k):
    x = np.arange(4)
    same(k.minus.outer(x, x), np.subtract.outer(x, x))
    same(k.plus.reduce(np.int8([100, 100])), np.int32(200))
    same(k.plus.reduce(x, dtype=np.float32, initial=0.5, where=x > 1), np.float32(5.5))
    k.minus.at(x, [0, 0, 2], 5)
    same(x, np.int64([-10, 1, -3, 3]))
    same(k.split(np.int32([7, -7]), 2), np.int32([[3, -4], [1, 1]]))


def test_core_dimensions(k):
    x = np.random.default_rng(0).normal(size=(3, 4, 50))
    assert_allclose(k.softmax(x[::-1, :, ::-2]), softmax(x[::-1, :, ::-2]))
    assert_allclose(k.softmax(x, axis=1), softmax(x, axis=1))
    assert_allclose(k.total(x, axis=0, keepdims=True), x.sum(0, keepdims=True), strict=True)
    same(k.total(np.empty((2, 0))), np.zeros(2))
    same(k.cross2([[1.0, 2]], [3.0, 4]), np.float64([-2]))
    with pytest.raises(ValueError, match="mismatch in its core dimension"):
        k.cross2([1.0, 2, 3], [1.0, 2, 3])


def test_computed_sizes(k):
    x, w = np.arange(10, dtype=np.float32).reshape(2, 5), np.float32([1, 2])
    same(k.smooth(x, w), x[:, :-1] + 2 * x[:, 1:])
    with pytest.raises(ValueError, match=r"\(N - K \+ 1\) is -2, which is negative"):
        k.smooth(x, np.ones(8, np.float32))
    with pytest.raises(ValueError, match="which is 4, but is 9"):
        k.smooth(x, w, out=np.empty((2, 9), np.float32))


def test_a_size_that_only_results_have_comes_from_out(k):
    same(k.ramp(1.0, out=np.empty(3)), np.float64([1, 2, 3]))
    with pytest.raises(ValueError, match="M appears only in results"):
        k.ramp(1.0)


def test_numpy_broadcasts_a_shared_parameter(k):
    x, w = np.ones((2, 3), np.float32), np.float32([[1, 2], [3, 4]])
    same(k.smooth(x, w), np.float32([[3, 3], [7, 7]]))
    turns = np.arange(LARGE) % 2
    same(k.churn(np.uint64(1), turns), np.where(turns, 32, 1).astype(np.uint64))


@pytest.mark.parametrize("size", [100, LARGE])
@pytest.mark.parametrize(
    "views", [lambda x: (x, x), lambda x: (x[1:], x[:-1]), lambda x: (x[:-1], x[1:]), lambda x: (x[::-1], x)]
)
def test_overlapping_out(k, size, views):
    for kernel, expected in [(k.reverse, np.flip), (lambda x, out: k.plus(x, 1, out=out), lambda x: x + 1)]:
        source, out = views(np.arange(size, dtype=np.float64))
        wanted = expected(source.copy())
        same(kernel(source, out=out), wanted)


def test_large_calls_in_any_layout(k):
    x = np.arange(LARGE, dtype=np.float32).reshape(1024, -1)
    for a, b in [(x, x), (x.T, 1), (x[:, :1], x[0]), (x[::-1, ::2], x[:, ::2].astype(np.int16)), (x.astype(">f4"), x)]:
        same(k.plus(a, b), a + b)
        assert k.plus(a, b).strides == (a + b).strides
    out = np.zeros((1024, 2048), np.float32)
    assert k.plus(x, x.T, out=out[:, ::2]).base is out
    same(out[:, ::2], x + x.T)
    same(k.plus(x, x.T, out=np.empty(x.shape)), np.float64(x + x.T))
    same(k.split(np.int32(x).T, 7), np.stack(np.divmod(np.int32(x).T, 7)))
    assert_allclose(k.softmax(x / LARGE), softmax(x / LARGE), rtol=1e-5)
    with pytest.raises(ValueError, match="read-only"):
        k.plus(x, x.T, out=np.broadcast_to(x, x.shape))


def test_a_large_call_takes_the_loop_of_a_small_one():
    @kernelc.kernel("... * float32, ... * float64 -> ... * float64", "... * float32, ... * int64 -> ... * float64")
    def parity(x, n):
        return x + n % 2

    for size in (1, LARGE):
        same(parity(np.zeros(size, np.int16), 2**53 + 1), np.ones(size))


def test_large_calls_with_cores_in_any_layout(k):
    a = np.arange(2048.0).reshape(-1, 2)
    same(k.cross2(a[:, None], np.int32(a)), np.outer(*a.T) - np.outer(*a.T).T)
    x = np.arange(LARGE, dtype=np.float32).reshape(256, 1024, 4)[::2, ::-1]
    same(k.smooth(x, np.float32([1, -1])), np.full((128, 1024, 3), -1, np.float32))
    same(k.smooth(x, np.tile(np.float32([1, -1]), (1024, 1))), np.full((128, 1024, 3), -1, np.float32))
    same(k.total(np.ones(LARGE, np.int8)), np.float64(LARGE))
    y = np.float64(x)
    assert k.reverse(y[::-1], out=y) is y
    same(y, np.float64(x[::-1, :, ::-1]))


@pytest.mark.parametrize("size", [1, 1000, LARGE])
def test_errors_are_pythons(k, size):
    x = np.ones(size)
    x[-1] = 0
    for values in (x, x[::-1], x.astype(np.float32)):
        with pytest.raises(AssertionError, match=r"kernels.k:41:\d+: x must be positive"):
            k.positive(values)
    with pytest.raises(IndexError, match=rf"kernels.k:63:\d+: index {size} is out of bounds for size {size}"):
        k.pick(x, size)


def test_discarded_lanes_are_quiet(k):
    x = np.tile([-1.0, 0, 1], 100)
    with np.errstate(all="raise"):
        same(k.safe_log(x), np.zeros(300))
        # After a cast NumPy looks at the flags, whatever the loop says.
        same(k.safe_log(np.tile(np.float32(x), 100), out=np.ones(30000, np.float32)), np.zeros(30000, np.float32))


def test_bfloat16(k):
    bfloat16 = need("ml_dtypes").bfloat16
    same(k.narrow(np.float32([1.5, 257])), np.array([1.5, 256], bfloat16))
    same(k.widen(np.array([1.5], bfloat16)), np.float32([1.5]))
    same(kernelc.call(k.narrow, [1.5]), np.array([1.5], bfloat16))


def test_pandas(k):
    pd = need("pandas")
    a, b = pd.Series([1.0, 2.0], ["x", "y"]), pd.Series([10.0, 20.0], ["y", "x"])
    pd.testing.assert_series_equal(k.plus(a, b), a + b)
    pd.testing.assert_frame_equal(k.axpy(2, a.to_frame(), 1), 2 * a.to_frame() + 1)
    missing = pd.Series([1, None], dtype="Int64")
    pd.testing.assert_series_equal(k.plus(missing, 1), missing + 1)


def test_xarray(k):
    xr = need("xarray")
    a, b = xr.DataArray([1.0, 2.0], dims="x"), xr.DataArray([10.0, 20.0, 30.0], dims="y")
    xr.testing.assert_identical(k.plus(a, b), a + b)
    xr.testing.assert_identical(xr.apply_ufunc(k.total, a + b, input_core_dims=[["x"]]), (a + b).sum("x"))


def test_masked_arrays_keep_their_mask(k):
    assert k.plus(np.ma.array([1, 2], mask=[0, 1]), 1).tolist() == [2, None]
