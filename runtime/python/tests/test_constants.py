import pickle

import kernelc
import numpy as np
import pytest
from conftest import command, need
from kernelc import kernel
from numpy.testing import assert_array_equal


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


def look_up(table):
    @kernel
    def entry(i):
        return table[i]

    return entry


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", ">i4", "uint64", "float32", ">f8", "complex64", "complex128"]
)
def test_an_array_keeps_its_dtype(dtype):
    table = (np.arange(500_000) % 1009 - 500).astype(dtype)[::-2]

    @kernel
    def entries(i):
        return table[i], table[123_456]

    at = np.int32([0, 1, 9, 65_536, 249_999])
    expected = table.astype(table.dtype.newbyteorder("="))
    for actual, wanted in zip(entries(at), [expected[at], expected[[123_456] * 5]], strict=True):
        same(actual, wanted)


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_an_array_of_halves(dtype):
    table = np.linspace(-9, 9, 20_000).astype(need("ml_dtypes").bfloat16 if dtype == "bfloat16" else dtype)
    at = np.arange(0, 20_000, 777)
    same(np.float32(look_up(table)(at)), np.float32(table[at]))


def test_arrays_go_up_to_64_mib():
    table = np.arange(16 << 20, dtype=np.float32)
    at = np.int64([0, 12_345_678, len(table) - 1])
    same(look_up(table)(at), table[at])
    for large in (
        np.zeros((64 << 20) + 1, np.uint8),
        np.broadcast_to(1.0, 1 << 50),
        [table, table],
        [[0] * 9000] * 9000,
    ):
        with pytest.raises(kernelc.CompileError, match="`table` is past the limit of 64 MiB"):
            look_up(large)(0)


def test_a_long_list_holds_python_numbers():
    rows = [(n, n + 0.5) for n in range(300_000)]

    @kernel
    def scaled(i, x):
        return rows[i][1] * x

    same(scaled(np.int32([2, 299_999]), np.float32(2)), np.float32([5, 599_999]))
    same(look_up([2**64 - 1, *range(20_000)])([0, 8]), np.uint64([2**64 - 1, 7]))
    same(look_up([n * 1j for n in range(20_000)])([19_999]), np.complex128([19_999j]))
    same(look_up(list(np.arange(20_000, dtype=np.int16)))([19_999]), np.int16([19_999]))


def test_arrays_inside_other_constants():
    grid = np.arange(60_000, dtype=np.int32).reshape(200, 300).T
    both, rows, nothing = (grid, 2.5), [np.float32(grid[7]), np.float64(grid[8])], np.zeros((0, 3), np.int32)

    @kernel
    def mixed(i):
        table, scale = both
        return table[i, 199] * scale + rows[i % 2][i] + nothing.shape[1] + np.sum(nothing)

    expected = [grid[i, 199] * 2.5 + rows[i % 2][i] + 3 for i in (0, 151)]
    same(mixed([0, 151]), np.float64(expected))


def test_a_table_is_pickled_with_its_kernel():
    same(pickle.loads(pickle.dumps(look_up(np.arange(70_000) * 3)))([69_999]), np.int64([209_997]))


def test_a_module_with_a_table_is_built(tmp_path):
    (tmp_path / "curve.py").write_text(
        "import numpy as np\nfrom kernelc import kernel\nNAÏVE = np.arange(65536, dtype=np.float32) / 2\n"
        "@kernel('... * uint16 -> ... * float32')\ndef tone(x):\n    return NAÏVE[x]\n"
    )
    done = command("build", tmp_path / "curve.py", "-o", tmp_path / "built")
    assert done.returncode == 0, done.stderr
    same(kernelc.load(tmp_path / "built").tone(np.uint16([3, 65535])), np.float32([1.5, 32767.5]))
