"""`kernelc.call`, and the kernels that are not ufuncs."""

import gc
from collections import deque

import numpy as np
import pytest
from conftest import need, python
from hypothesis import given
from hypothesis import strategies as st
from kernelc import call, kernel
from numpy.testing import assert_array_equal


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@pytest.fixture(scope="module")
def pa():
    return need("pyarrow")


def test_inout(k):
    cache = np.zeros((3, 2), np.float32)
    assert k.append(cache[::-1], [1, 2], at=0) is None
    same(cache, np.float32([[0, 0], [0, 0], [1, 2]]))
    with pytest.raises(ValueError, match="overlaps"):
        k.append(cache, cache[0], 1)
    with pytest.raises(TypeError, match="never cast"):
        k.append(np.zeros((3, 2), np.float16), [1, 2], 0)
    with pytest.raises(IndexError, match="index 3"):
        k.append(cache, [1, 2], 3)
    for copied in (cache.tolist(), cache.astype(">f4"), np.broadcast_to(cache, (3, 2))):
        with pytest.raises(ValueError, match="read-only"):
            k.append(copied, [1, 2], 0)
    with pytest.raises(ValueError, match="read-only"):
        call(k.plus, deque([1]), 1, out=deque([0]))
    k.append(memoryview(cache), [3, 4], 0)
    same(cache[0], np.float32([3, 4]))


def test_sizes_from_values_and_options(k):
    same(k.repeat([1, 2], 3), np.float32([[1, 1, 1], [2, 2, 2]]))
    same(call(k.ramp, 1.0, sizes={"M": 2}, threads=np.int8(1)), np.float64([1, 2]))
    with pytest.raises(ValueError, match="negative"):
        k.repeat(1, -1)
    with pytest.raises(MemoryError):
        k.repeat(1, 1 << 59)


def test_a_named_ellipsis_does_not_broadcast(k):
    same(k.same([1, 2], [1, 3]), np.array([True, False]))
    with pytest.raises(ValueError, match="does not broadcast"):
        k.same([1, 2], [1])


def test_out(k):
    remainders = np.zeros(1, np.int32)
    quotients, given = call(k.split, [7], 2, out=(None, remainders))
    assert (quotients.tolist(), remainders.tolist()) == ([3], [1]) and given is remainders
    assert type(call(k.total, [1, 2])) is np.float64


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda k: call(np.add, 1, 2), TypeError, "expected a kernel"),
        (lambda k: call(k.plus, 1), TypeError, r"plus\(a, b\) got 1"),
        (lambda k: k.repeat(1), TypeError, "got no `n`"),
        (lambda k: call(k.halve, "text"), TypeError, "cannot take the dtype"),
        (lambda k: call(k.halve, None), TypeError, "cannot take the dtype object"),
        (lambda k: call(k.halve, 1 << 70), OverflowError, "does not fit in 64 bits"),
        (lambda k: call(k.halve, -1 << 70), OverflowError, "does not fit in 64 bits"),
        (lambda k: call(k.halve, np.ma.array([1])), TypeError, "mask"),
        (lambda k: call(k.halve, 1, out=(None, None)), ValueError, "`out` has 2"),
        (lambda k: call(k.halve, 1, device="tpu"), ValueError, "device must be"),
        (lambda k: call(k.halve, 1, threads=0), ValueError, "at least 1"),
        (lambda k: call(k.ramp, 1, sizes={"M": -1}), ValueError, "negative"),
    ],
)
def test_bad_calls(k, make, error, message):
    with pytest.raises(error, match=message):
        make(k)


ROWS = st.lists(st.none() | st.lists(st.integers(-99, 99).map(float), max_size=40), max_size=20)


@given(ROWS, st.integers(0, 3), st.booleans())
def test_ragged_and_missing_rows(k, pa, rows, skipped, large):
    column = pa.array(rows, (pa.large_list if large else pa.list_)(pa.float64()))[skipped:]
    reversed_rows = call(k.reverse, column)
    reversed_rows.validate(full=True)
    assert reversed_rows.to_pylist() == [row and row[::-1] for row in rows[skipped:]]
    assert call(k.total, column).to_pylist() == [None if row is None else sum(row) for row in rows[skipped:]]


def test_missing_values(k, pa):
    @kernel
    def inverse(x):
        assert x != 0, "a missing value was used"
        return 1 / x

    assert call(inverse, pa.array([2, None, 4])).equals(pa.array([0.5, None, 0.25]))
    assert call(k.plus, pa.chunked_array([[1], [None, 3]]), np.arange(3)).to_pylist() == [1, None, 5]
    assert call(k.total, pa.array([1.0, 2.0])) == 3
    with pytest.raises(ValueError, match="missing"):
        call(k.total, pa.array([[1.0, None]]))
    with pytest.raises(TypeError, match="not a number"):
        call(k.halve, pa.array(["text"]))


def test_arrow_goes_in_and_out_without_a_copy(k, pa):
    memory = np.ones(100)
    column, allocated = pa.ListArray.from_arrays([0, 40, 100], pa.array(memory)), pa.total_allocated_bytes()
    result = call(k.reverse, column)
    gc.collect()
    assert result.values.to_pylist() == [1] * 100 and pa.total_allocated_bytes() == allocated
    # The runtime sees the column's own memory.
    with pytest.raises(ValueError, match="overlaps"):
        call(k.append, memory.view(np.float32).reshape(100, 2), pa.array(memory.view(np.float32)[:2]), 0)


class Tensor:
    """An array of another library, which has only DLPack."""

    def __init__(self, array):
        self.array, self.__dlpack__, self.__dlpack_device__ = array, array.__dlpack__, array.__dlpack_device__


def from_dlpack(producer):
    return Tensor(np.from_dlpack(producer))


def test_dlpack(k):
    result = call(k.reverse, Tensor(np.arange(6.0).reshape(2, 3)[:, ::-2]))
    assert type(result) is Tensor and result.array.tolist() == [[0, 2], [3, 5]]
    cache = np.zeros((1, 2), np.float32)
    k.append(Tensor(cache), [1, 2], 0)
    assert cache.tolist() == [[1, 2]]


def test_without_a_gpu_there_is_no_fallback(built):
    code = f"""
        import kernelc
        try:
            kernelc.call(kernelc.load({str(built)!r}).halve, 1, device="gpu")
        except RuntimeError as error:
            print(error)
    """
    assert "GPU" in python(code, KERNELRT_GPU="no such device")
