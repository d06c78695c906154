"""`print` in a kernel shows what it would in Python."""

import sys

import numpy as np
import pytest
from kernelc import kernel


def chatty(x):
    print("x is", x, x.shape, x.dtype, sep=" | ")
    total = 0
    for i in range(len(x)):
        print(i, total, (total, x[i]), [i, 2 * i], end=";\n")
        total += x[i, 0] / 3
    print(x > 1, x * 1j, 0.1, None)
    return total


@pytest.mark.parametrize("dtype", ["float32", "int16"])
@pytest.mark.parametrize("shape", [(2, 3), (3, 700)])
def test_it_prints_as_python_does(capsys, dtype, shape):
    x = np.arange(np.prod(shape), dtype=dtype).reshape(shape)
    chatty(x)
    expected = capsys.readouterr().out
    kernel(f"... * M * N * {dtype} -> ... * float64")(chatty)(x)
    assert capsys.readouterr().out == expected


def sparse(i):
    if i % 100_000 == 0:
        print(i)
    return np.sin(i)


def test_a_large_call_keeps_its_order(capsys):
    kernel("... * int64 -> ... * float64")(sparse)(np.arange(3_000_000))
    assert capsys.readouterr().out.split() == [str(i) for i in range(0, 3_000_000, 100_000)]


@pytest.mark.parametrize("size", [5, 3_000_000])
def test_an_exception_in_printing_ends_the_call(monkeypatch, size):
    class Interrupting:
        writes = 0

        def write(self, _):
            self.writes += 1
            raise KeyboardInterrupt

    compiled = kernel("... * int64 -> ... * float64")(sparse)
    monkeypatch.setattr(sys, "stdout", stdout := Interrupting())
    with pytest.raises(KeyboardInterrupt):
        compiled(np.zeros(size, np.int64))
    assert stdout.writes == 1
