"""Arrays that stay on the GPU."""

import os
import pickle

import numpy as np
import pytest
from conftest import command
from kernelc import GpuArray, call, kernel, load, to_gpu, wait_for_gpu
from numpy.testing import assert_allclose, assert_array_equal
from test_library import CASES, IS_WHOLE, check_on


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@pytest.fixture(autouse=True, scope="module")
def gpu():
    if not os.environ.get("CI") and "GPU: none" in command("devices").stdout:
        pytest.skip("there is no GPU")


@kernel
def scaled(x, factor):
    assert x >= 0, "negative"
    return x * factor


def test_a_call_on_the_hosts_arrays(k):
    x = np.arange(300, dtype=np.int32)
    same(call(scaled, x[::-1], x, device="gpu"), x[::-1] * x)
    assert_allclose(call(k.softmax, np.float32(x / 99), device="gpu"), k.softmax(np.float32(x / 99)), rtol=1e-5)
    with pytest.raises(AssertionError, match=r"test_gpu.py:\d+:\d+: negative"):
        call(scaled, -x, x, device="gpu")


def test_results_stay_until_they_are_asked_for(k):
    x = np.arange(12, dtype=np.float32).reshape(3, 4)
    y = k.softmax(scaled(to_gpu(x), np.float32(0.5)))
    assert isinstance(y, GpuArray) and (y.shape, y.dtype) == (x.shape, x.dtype)
    assert_allclose(y.to_numpy(), k.softmax(x / 2), rtol=1e-5)
    same(np.asarray(pickle.loads(pickle.dumps(y))), y.to_numpy())
    with pytest.raises(TypeError):
        np.add(y, 1)


def test_the_gradient_of_shared_weights_stays_too(tmp_path):
    path = tmp_path / "gain.k"
    path.write_text(
        "@differentiable\nkernel f(x: ... * N * float32, w: N * float32) -> ... * float32:\n    return x @ w\n"
    )
    x, w = np.arange(24, dtype=np.float32).reshape(2, 3, 4), np.float32([1, 2, 3, 4])
    by_x, by_w = load(path).f_vjp(to_gpu(x), w, x[..., 0])
    same(by_x.to_numpy(), x[..., :1] * w)
    same(by_w.to_numpy(), (x[..., :1] * x).sum((0, 1)))


def test_views_are_numpys():
    x = np.arange(60, dtype=np.int32).reshape(3, 4, 5)
    views = [
        lambda a: a[1, ::-2],
        lambda a: a[..., None, -1],
        lambda a: a[2, 3, 4, ...],
        lambda a: a[:, 9:],
        lambda a: a.T[1:],
        lambda a: a[1:].reshape(-1, 10).transpose(1, 0),
    ]
    for view in views:
        same(view(to_gpu(x)).to_numpy(), view(x))
    y = to_gpu(x)
    assert call(scaled, y[0, ::-1], np.int32(2), out=y[2]).shape == (4, 5)
    same(y.to_numpy(), np.stack([x[0], x[1], 2 * x[0, ::-1]]))
    for wrong, error in [
        (lambda: y[3], IndexError),
        (lambda: y[[0]], TypeError),
        (lambda: y.T.reshape(-1), ValueError),
    ]:
        with pytest.raises(error):
            wrong()


def test_a_function_of_whole_arrays():
    @kernel
    def ranked(m, v):
        y = m @ v
        return np.sort(y), y[y > 0].sum()

    m, v = np.int32([[1, 2], [-3, 1], [2, 2]]), np.int32([1, 1])
    ordered, total = ranked(to_gpu(m), v)
    assert (ordered.to_numpy().tolist(), int(total)) == ([-2, 3, 4], 7)


def test_an_error_comes_with_the_next_wait():
    y = scaled(scaled(to_gpu(np.int32([1, -1])), np.int32(2)), np.int32(2))
    with pytest.raises(AssertionError, match=r"test_gpu.py:\d+:\d+: negative, in an earlier call of `scaled`"):
        y.to_numpy()
    wait_for_gpu()


@pytest.mark.parametrize("name", [name for name, line in CASES.items() if IS_WHOLE or "np.fft.irfft(" in line])
def test_the_library(name, tmp_path):
    check_on("gpu", name, tmp_path)


def test_weights_are_summed_alike_on_every_run():
    @kernel
    def binned(at, w):
        bins = np.zeros(2000, w.dtype)
        np.add.at(bins, at, w)
        return bins

    rng = np.random.default_rng(1)
    at, w = rng.integers(0, 2000, 200_000), rng.lognormal(0, 4, 200_000).astype(np.float32)
    first, second = (binned(to_gpu(at), w).to_numpy() for _ in range(2))
    assert_allclose(first, np.bincount(at, w), rtol=3e-7)
    same(first, second)


def test_a_result_outlives_those_whose_memory_it_takes():
    x = to_gpu(np.arange(1000, dtype=np.int32))
    view = scaled(x, np.int32(2))[::2]
    last = [scaled(scaled(x, np.int32(n)), np.int32(3)) for n in range(4)][-1]
    same(view.to_numpy(), np.arange(0, 2000, 4, dtype=np.int32))
    same(last.to_numpy(), np.arange(0, 9000, 9, dtype=np.int32))


def test_a_size_that_depends_on_the_data_is_refused():
    with pytest.raises(TypeError, match="depends on the data.*give it a signature"):
        kernel(lambda x: x[x > 0])(to_gpu(np.int32([1, -1])))
