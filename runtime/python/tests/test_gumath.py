import gc

import kernelc
import pytest
from conftest import need


def test_loops_run_on_xnd_values(built):
    need("gumath")
    xnd = need("xnd").xnd
    k = kernelc.load(built)
    plus, split = kernelc.register_gumath(k.plus, "kernelc_plus"), kernelc.register_gumath(k.split)
    del k
    gc.collect()
    assert "... * float32, ... * float32 -> ... * float32" in plus.kernels

    x = xnd([float(n) for n in range(100)], dtype="float32")
    assert plus(x, x[::-1]).value == [99] * 100 and str(plus(x, x).type) == "100 * float32"
    assert plus(xnd([[1, 2], [3, 4]])[::-1, ::-1], xnd([10, 20])).value == [[14, 23], [12, 21]]
    results = split(xnd([7, -7], dtype="int32"), xnd(2, type="int32"))
    assert [result.value for result in results] == [[3, -4], [1, 1]]


def test_the_memory_of_a_schedule_is_no_reason_to_refuse():
    need("gumath")
    xnd = need("xnd").xnd

    @kernelc.kernel("... * int64 -> ... * float64")
    def harmonic(n):
        total = 0.0
        for i in range(n & 255):
            total += 1 / (i + 1)
        return total

    assert kernelc.register_gumath(harmonic)(xnd([1, 2])).value == [1, 1.5]


@pytest.mark.parametrize(
    ("name", "message"),
    [("softmax", "not elementwise"), ("positive", "would not report"), ("widen", "no loop that gumath can take")],
)
def test_what_gumath_cannot_take(k, name, message):
    need("gumath")
    with pytest.raises(ValueError, match=message):
        kernelc.register_gumath(getattr(k, name))
