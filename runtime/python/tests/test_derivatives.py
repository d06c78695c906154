"""Derivatives from Python, and kernels under JAX."""

import kernelc
import numpy as np
import pytest
from conftest import need, python

LAYER = """
@differentiable
kernel layer(x: ... * D * float32, w: D * H * float32, gain: ... * float32) -> ... * H * float32:
    return gain * tanh(x @ w)

kernel plain(x: ... * float32) -> ... * float32:
    return x * x
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("derivatives") / "layer.k"
    path.write_text(LAYER)
    return kernelc.load(path)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


@kernelc.kernel
def loss(w, x):
    return np.sum((w * x - 1) ** 2)


@kernelc.kernel
def cube(x):
    return x * x * x


def test_grad_takes_kernels_and_functions_and_nests():
    w, x = np.array([1.0, 2.0]), np.array([3.0, 4.0])
    value, (by_w, by_x) = kernelc.value_and_grad(loss, (0, 1))(w, x)
    assert (value, by_w.tolist(), by_x.tolist()) == (53, [12, 56], [4, 28])
    assert kernelc.grad(kernelc.grad(cube))(2.0) == 12
    assert kernelc.jvp(cube, (x,), (w,))[1].tolist() == [27, 96]
    assert kernelc.vjp(cube, x)[1](w)[0].tolist() == [27, 96]
    with pytest.raises(kernelc.CompileError, match="one real float"):
        kernelc.grad(cube)(x)


def test_a_body_has_the_same_functions():
    rounded = kernelc.custom_jvp(np.floor, lambda primals, tangents: (np.floor(primals[0]), tangents[0]))

    @kernelc.kernel
    def slope(x):
        return kernelc.grad(lambda x: rounded(x) ** 2 + kernelc.stop_gradient(x))(x)

    assert slope(np.array([1.5, 2.5])).tolist() == [2, 4]


def test_a_summed_gradient_has_one_order(library):
    x, w, gain, cotangent = normal(3, 9000, 20), normal(20, 9) / 4, normal(3, 1), normal(3, 9000, 9)
    found = kernelc.call(library.layer_vjp, x, w, gain, cotangent, threads=1)
    y = np.tanh(x.astype(float) @ w)
    inner = cotangent * gain[..., None] * (1 - y * y)
    wanted = inner @ w.T, np.einsum("abd,abh->dh", x, inner), (cotangent * y).sum((1, 2))[:, None]
    outs = tuple(np.full(it.shape[::-1], np.nan, np.float32).T for it in wanted)
    others = kernelc.call(library.layer_vjp, np.asfortranarray(x), w, gain, cotangent, threads=3, out=outs)
    for own, other, exact in zip(found, others, wanted, strict=True):
        np.testing.assert_allclose(own, exact, atol=1e-5 * abs(exact).max())
        np.testing.assert_array_equal(own, other, strict=True)
    with pytest.raises(ValueError, match="a gradient has its parameter's"):
        kernelc.call(library.layer_vjp, x, w, gain, cotangent, out=(None, None, np.empty((3, 9000), np.float32)))


def test_ten_times_the_steps_take_far_less_than_ten_times_the_memory(tmp_path):
    (tmp_path / "steps.k").write_text(
        "@differentiable\nkernel f(u: N * float64, steps: int64) -> float64:\n    u = copy(u)\n"
        "    for _ in range(steps):\n        u[1:-1] += 0.001 * (u[2:] - u[:-2]) * u[1:-1]\n    return sum(u)\n"
    )
    code = f"""
        import kernelc, numpy as np
        f = kernelc.load({str(tmp_path / "steps.k")!r}).f_vjp
        for steps in (1, 400, 4000):
            f(np.ones(20000), steps, 1.0)
            print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    base, few, many = map(int, python(code).split())
    assert many - base < 5 * (few - base) and many - base < 100_000


def test_jax_traces_batches_and_differentiates_a_kernel():
    jax = need("jax")
    w, x = jax.numpy.asarray(normal(4)), jax.numpy.asarray(normal(3, 4))

    def everything(f):
        batched = jax.vmap(jax.grad(f), (None, 0))
        return jax.jit(batched)(w, x), jax.grad(lambda w: batched(w, x).sum())(w)

    for own, wanted in zip(everything(loss), everything(lambda w, x: ((w * x - 1) ** 2).sum()), strict=True):
        np.testing.assert_allclose(own, wanted, rtol=1e-5)


def test_jax_takes_a_kernel_that_is_no_ufunc():
    jax = need("jax")

    @kernelc.kernel("N * float32, int64 -> n * float32")
    def head(x, n):
        return x[:n] * x[:n]

    assert jax.grad(lambda x: head(x, 2).sum())(jax.numpy.arange(3.0)).tolist() == [0, 2, 0]


def test_jax_takes_the_derivatives_of_a_library(library):
    jax = need("jax")
    args = tuple(map(jax.numpy.asarray, (normal(5, 3), normal(3, 2), normal(1))))
    found = jax.jit(jax.grad(lambda *args: library.layer(*args).sum(), (1, 2)))(*args)
    wanted = jax.grad(lambda x, w, gain: (gain * jax.numpy.tanh(x @ w)).sum(), (1, 2))(*args)
    for own, other in zip(found, wanted, strict=True):
        np.testing.assert_allclose(own, other, rtol=1e-4, strict=True)
    np.testing.assert_array_equal(jax.vmap(library.plain)(args[0]), args[0] ** 2)
    with pytest.raises(TypeError, match="built without its derivatives"):
        jax.grad(library.plain)(args[2][0])
