"""The Python that people write for Numba."""

import pickle
import sys
from types import SimpleNamespace

import kernelc
import numpy as np
import pytest
from conftest import need
from kernelc import kernel
from numpy.testing import assert_array_equal

X = np.array([-4.0, 3.0])
CUBE = np.arange(24.0).reshape(2, 3, 4) ** 2


def same(actual, expected):
    assert_array_equal(actual, np.asarray(expected), strict=True)


def leaky(x, slope=0.25, *, mode=None):
    if mode == "clip":
        return max(x, 0.0)
    return x if x > 0 else slope * x


def test_defaults_and_keywords():
    bare, declared = kernel(leaky), kernel("... * float64, float64 -> ... * float64")(leaky)
    for _ in range(2):
        for compiled in (bare, declared, pickle.loads(pickle.dumps(declared))):
            same(compiled(X), [-1.0, 3])
            same(compiled(slope=0.5, x=X, out=np.empty(2)), [-2.0, 3])
        same(bare(X, mode="clip"), [0.0, 3])
    same(kernelc.call(declared, X), [-1.0, 3])
    same(kernel(lambda x: leaky(x) + leaky(x, mode="clip"))(X), [-1.0, 6])
    with pytest.raises(TypeError, match="got no `x`; its keywords were slope"):
        bare(slope=1)


def test_a_result_has_the_dimensions_that_python_gives():
    def totals(m):
        return m.sum(axis=1) if len(m) > 1 else 0.0

    same(kernel("M * N * float64 -> M * float64")(totals)(CUBE[0, :1]), [0.0])
    with pytest.raises(kernelc.CompileError, match="give the result fewer core dimensions"):
        kernel("M * N * float64 -> M * N * float64")(totals)(CUBE[0])


def test_a_call_that_would_return_none_fails():
    def first(x):
        return None if x[0] < 0 else x[0]

    assert kernel(first)(-X) == 4
    with pytest.raises(ValueError, match="a kernel cannot return `None`"):
        kernel(first)(X)


def test_the_first_error_is_raised_where_a_later_one_is_certain():
    with pytest.raises(ValueError, match="of nothing"):
        kernel(lambda x: x[np.argmax(x[1:]) + 1])(X[:1])


def test_the_defaults_of_a_file(tmp_path):
    (tmp_path / "k.k").write_text("kernel f(x: ... * float64, by: float64 = -0.5) -> ... * float64:\n    return x * by")
    same(kernelc.load(tmp_path / "k.k").f(X), X / -2)


def test_lambdas_on_one_line():
    double, halve = (lambda x: 2 * x), (lambda x: leaky(-x, -0.5))
    assert (kernel(double)(3), kernel(halve)(3)) == (6, 1.5)


def test_a_kernel_calls_a_kernel():
    @kernel("... * N * float64, int64 -> ... * (N - lag) * float64")
    def diff(x, lag=1):
        return x[lag:] - x[:-lag]

    bare = kernel(leaky)

    @kernel
    def both(m):
        return bare(-diff(m)) + diff(m, lag=2).sum()

    same(both(CUBE), -np.diff(CUBE) / 4 + (CUBE[..., 2:] - CUBE[..., :-2]).sum())


def test_raise_and_annotations():
    @kernel
    def root(x):
        limit: np.typing.ArrayLike = 0
        if x < limit:
            raise ValueError(f"{x:.1f} is negative")
        with np.errstate(invalid="ignore"):
            del limit
            return np.sqrt(x)

    assert root(4.0) == 2
    with pytest.raises(ValueError, match="{x} is negative"):
        root(X)


def test_numbas_signatures_and_layouts():
    @kernel(["void(float64[:], int64[:], float64[:], f8[:])"], "(n),()->(n),()")
    def shifted(x, n, out, total):
        for i in range(x.shape[0]):
            out[i] = x[i] + n[0]
        total[0] = out.sum()

    rows, totals = shifted(CUBE[0], [1, 2, 3])
    same(rows, CUBE[0] + [[1], [2], [3]])
    same(totals, rows.sum(1))
    same(kernel("float32(int32, f4)")(lambda a, b: a * np.float64(b))(np.int32([2]), 1.5), np.float32([3]))


def test_numbas_functions():
    numba = need("numba")
    cube, positive = numba.njit(lambda v: v**3), numba.vectorize(lambda v: v if v > 0 else 0.0)

    @kernel
    @numba.njit(parallel=True)
    def cubes(x):
        y = positive(x)
        for i in numba.prange(len(x)):
            y[i] += cube(x[i])
        return y

    same(cubes(X), [-64.0, 30])


def test_a_timed_cell(monkeypatch):
    text = "@kernel\ndef triple(x):\n    return 3 * x\n"
    # IPython compiles the text under this name, and keeps only the whole cell.
    history = SimpleNamespace(input_hist_raw=[f"%%time\n{text}", f"%%time\n{text.replace('3', '4')}"])
    shell = SimpleNamespace(history_manager=history, transform_cell=str)
    monkeypatch.setitem(sys.modules, "IPython", SimpleNamespace(get_ipython=lambda: shell))
    names = {"kernel": kernel}
    exec(compile(text, "<timed exec>", "exec"), names)  # noqa: S102
    assert names["triple"](2) == 6


def test_an_identity_lets_reduce_take_several_axes():
    larger = kernel(identity="reorderable")(lambda a, b: max(a, b))
    add = kernel("... * float64, ... * float64 -> ... * float64", identity=0)(lambda a, b: a + b)
    same(larger.reduce(-CUBE, axis=(0, 2)), np.max(-CUBE, (0, 2)))
    same(add.reduce(CUBE, axis=None), CUBE.sum())
    same(add.reduce(CUBE[:0]), np.zeros((3, 4)))
    assert (larger.identity, add.identity) == (None, 0)
    with pytest.raises(ValueError, match="reorderable"):
        kernel(identity="zero")


def test_an_axis_with_computed_sizes():
    @kernel("... * N * float64, K * float64 -> ... * (N - K + 1) * float64")
    def smooth(x, w):
        return [np.sum(x[i : i + len(w)] * w) for i in range(len(x) - len(w) + 1)]

    @kernel("... * N * float64, int64 -> ... * (N - lag) * float64")
    def steps(x, lag):
        return x[lag:] - x[:-lag]

    for axis in (0, 1, -1):
        same(smooth(CUBE, [-1.0, 1], axis=axis), np.diff(CUBE, axis=axis))
        same(steps(CUBE, 1, axis=axis), np.diff(CUBE, axis=axis))
    out = np.empty((1, 3, 4))
    assert steps(CUBE, 1, axis=0, out=out) is out
    same(out, CUBE[1:] - CUBE[:1])


def test_any_index_counts_from_the_end():
    @kernel
    def rises(x, at):
        return [x[i] - x[i - 1] for i in range(len(x))], x[at]

    steps, picked = rises(np.array([1, 4, 9]), np.array([-1, 0]))
    assert (list(steps), list(picked)) == ([-8, 3, 5], [9, 1])
