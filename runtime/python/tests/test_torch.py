"""Kernels under PyTorch, which is too large for `.ci/run` to install. `.ci/torch` runs these."""

import kernelc
import numpy as np
import pytest

torch = pytest.importorskip("torch")


@kernelc.kernel("[T: float] ... * D * T, D * H * T, ... * int64 -> (... * H * T, ... * int64)")
def layer(x, w, offset):
    y = np.tanh(x @ w)
    return y, offset + np.argmax(y)


@kernelc.kernel
def scaled(a, x):
    return a * x * x


def normal(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(1), requires_grad=True)


def test_first_and_second_derivatives_agree_with_differences():
    args = normal(4, 3), normal(3, 2)
    assert torch.autograd.gradcheck(lambda x, w: layer(x, w, 1)[0], args)
    assert torch.autograd.gradgradcheck(scaled, (normal(3), normal(2, 3)))
    assert torch.autograd.gradcheck(scaled, (normal(1, dtype=torch.complex128), normal(3, dtype=torch.complex128)))


def test_the_operator_is_well_formed():
    from kernelc import _operation, _torch

    for kernel, args in [(scaled, (0.5, normal(3))), (layer, (normal(4, 3), normal(3, 2), torch.tensor(1)))]:
        torch.library.opcheck(_torch.operator, _torch.operands(_operation.Operation.of(kernel), args))


@pytest.mark.parametrize("fullgraph", [False, True])
def test_compiled_code_calls_a_kernel(fullgraph):
    @kernelc.kernel
    def shifted(x):
        return x * x + 1

    if fullgraph:
        torch.compiler.allow_in_graph(shifted)
    function = torch.compile(lambda x: shifted(x.sin()).sum(), backend="aot_eager", fullgraph=fullgraph)
    for x in (normal(3), normal(5)):
        function(x).backward()
        torch.testing.assert_close(x.grad, (2 * x).sin())


def test_what_autograd_would_miss_is_refused():
    @kernelc.kernel
    def cleared(x):
        x[0] = 0
        return np.sum(x)

    with pytest.raises(TypeError, match="writes to an argument"):
        cleared(normal(3))
    with pytest.raises(TypeError, match="no forward mode"):
        torch.func.jvp(lambda x: scaled(2.0, x), (normal(3),), (normal(3),))
