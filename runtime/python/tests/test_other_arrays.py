"""Kernels on the arrays of pandas, xarray, Dask, Polars and `numpy.ma` give what they give on the values."""

import pickle

import kernelc
import numpy as np
import pytest
from conftest import need
from kernelc import call, kernel
from numpy.testing import assert_array_equal

# A float cannot hold it.
ODD = 2**53 + 1


def same(actual, expected):
    assert_array_equal(actual, expected, strict=True)


@pytest.fixture(scope="module")
def pd():
    return need("pandas")


@pytest.fixture(scope="module")
def da():
    return need("dask.array")


@pytest.fixture(scope="module")
def pl():
    return need("polars")


@kernel
def blend(a, b):
    return a + 2 * b


@kernel
def inverse(x):
    assert x != 0, "a value that is not there was used"
    return 1 / x


@kernel
def digits(n):
    assert n > 9, "a made-up value was used"
    return n // 10, n % 10


@kernel("... * N * float64 -> ... * (N - 1) * float64")
def steps(x):
    return x[1:] - x[:-1]


@kernel("... * N * float64 -> (... * 2 * float64, ... * int64)")
def ends(x):
    return [x[0], x[-1]], np.argmax(x)


@kernel("... * N * float64, ... * N * float64 -> ... * float64")
def dot(a, b):
    return np.sum(a * b)


@pytest.mark.parametrize("name", ["power", "add", "sub", "less", "maximum"])
def test_a_name_of_numpys_means_nothing(module, pd, name):
    f = module(f"\n@kernel\ndef {name}(a, b):\n    return a - b - b")[name]
    assert f.__name__ == name
    for make in (pd.Series, pd.Index, pd.array, pd.DataFrame, lambda x: pd.Series(x, dtype="Int64")):
        assert np.ravel(f(make([10, 20]), make([1, 2]))).tolist() == [8, 16]
        assert np.ravel(f.reduce(make([10, 1, 2]))).tolist() == [4]
    assert f.ufunc(pd.Series([10]), 1).tolist() == [8]
    same(f.reduce(np.uint8([1, 1])), np.uint8(255))


def test_a_name_of_dasks_means_nothing(module, da, pd):
    divmod = module("\n@kernel\ndef divmod(a, b):\n    return a / b, a - b")["divmod"]
    for make in (da.from_array, pd.Series):
        assert [np.asarray(result).tolist() for result in divmod(make(np.array([7])), 2)] == [[3.5], [5]]
    add = module("\n@kernel\ndef add(a, b):\n    return a - b")["add"]
    same(add.outer(da.arange(3, chunks=2), [1, 2]).compute(), np.subtract.outer(np.arange(3), [1, 2]))


def test_the_real_ufunc_is_inside(k):
    assert type(k.plus) is kernelc.UFunc and type(k.plus.ufunc) is np.ufunc
    real = pickle.loads(pickle.dumps(k.plus.ufunc))
    assert type(real) is np.ufunc and real(1, 2) == call(real, 1, 2) == 3
    assert k.plus.resolve_dtypes((np.dtype("i1"), int, None)) == (np.dtype("i4"),) * 3


def test_any_other_override_is_asked_in_numpys_order(k):
    class Base:
        def __array_ufunc__(self, ufunc, method, *inputs, **options):
            return type(self), method, options, ufunc(1, 2)

    class Derived(Base):
        pass

    class Unwilling:
        def __array_ufunc__(self, *args, **options):
            return NotImplemented

    class Aloof:
        __array_ufunc__ = None

    out = Base()
    assert k.plus(Base(), Derived()) == (Derived, "__call__", {}, 3)
    assert k.plus(Unwilling(), 1, out) == (Base, "__call__", {"out": (out,)}, 3)
    assert k.plus.reduce(out, 1) == (Base, "reduce", {"axis": 1}, 3)
    with pytest.raises(TypeError, match="plus: `__call__` is not implemented for the operands Unwilling, int"):
        k.plus(Unwilling(), 1)
    with pytest.raises(TypeError, match="Aloof does not support ufuncs"):
        k.plus(Aloof(), 1)
    with pytest.raises(TypeError, match="got no `b`"):
        k.plus(out)
    same(k.plus(range(2), memoryview(np.arange(2))), np.int64([0, 2]))


def test_no_body_sees_a_masked_value(k):
    x = np.ma.array([2, 0, 4], mask=[0, 1, 0], fill_value=7)
    assert inverse(x).tolist() == [0.5, None, 0.25]
    assert blend(x, x[:2, None]).tolist() == blend.outer(x, x[:2]).T.tolist() == [[6, None, 8], [None] * 3]
    assert blend(x, 1).filled().tolist() == [4, 7, 6]
    assert [result.tolist() for result in k.split(x.astype(np.int32), 3)] == [[0, None, 1], [2, None, 1]]
    assert inverse(x[1]) is np.ma.masked and inverse(np.ma.array(2)) == 0.5
    result = inverse(x)
    result[1] = 0
    assert x.mask.tolist() == [False, True, False]


def test_a_masked_out():
    x, out = np.ma.array([2, 0, 4, 8], mask=[0, 1, 0, 0]), np.ma.array([9.0] * 4, mask=[1, 0, 1, 0])
    assert inverse(x, out=out, where=[True, True, False, False]) is out
    assert out.tolist() == [0.5, None, None, 9]
    assert inverse(np.ones(4), out).tolist() == [1] * 4
    with pytest.raises(ValueError, match="`out` has no mask"):
        inverse(x, out=np.empty(4))


def test_only_elements_can_be_masked(k):
    x = np.ma.masked_equal([[1.0, 3, -9999], [4, 5, 7]], -9999)
    for run in (k.total, k.reverse, blend.reduce, blend.accumulate, lambda x: blend.at(np.ones((2, 3)), ..., x)):
        with pytest.raises(ValueError, match="cannot skip masked"):
            run(x)
    assert k.total(x[1]) == 16 and blend.reduce(x[1]) == 28
    assert steps(x[1:]).tolist() == [[1, 2]] and np.ma.getmaskarray(steps(x[1:])).shape == (1, 2)
    blend.at(x[1], [0], 1)
    assert x[1, 0] == 6


@pytest.mark.parametrize("dtypes", [("Int64", "Float64"), ("int64[pyarrow]", "double[pyarrow]")])
def test_nullable_columns(k, pd, dtypes):
    column = pd.Series([2, None, ODD], list("abc"), dtypes[0], "n")
    pd.testing.assert_series_equal(blend(column, 1), pd.Series([4, None, ODD + 2], list("abc"), dtypes[0], "n"))
    pd.testing.assert_series_equal(inverse(column[:2]), pd.Series([0.5, None], list("ab"), dtypes[1], "n"))
    assert blend.reduce(column) is pd.NA and blend.reduce(column.dropna()) == 2 + 2 * ODD
    assert k.total(column[:1]) == 2
    for run in (k.total, k.reverse, blend.accumulate):
        for labelled in (column, column.to_frame()):
            with pytest.raises(ValueError, match="missing values"):
                run(labelled)


def test_a_frames_columns_keep_their_dtypes(pd):
    frame = pd.DataFrame({"i": [ODD, 1], "f": [0.5, 1], "n": pd.array([None, ODD])})
    pd.testing.assert_frame_equal(blend(frame, 1), frame + 2)
    pd.testing.assert_frame_equal(blend(frame, [1, 2, 3]), frame + [2, 4, 6])
    pd.testing.assert_frame_equal(blend(frame, frame.iloc[::-1, ::-1]), frame + 2 * frame.iloc[::-1, ::-1])
    assert inverse(frame)["n"].isna().tolist() == [True, False]


def test_core_dimensions_are_a_frames_last_axes(k, pd):
    frame = pd.DataFrame({"x": [1, 2], "y": [3.0, 40], "z": [4, 0]}, ["p", "q"])
    frames, series = pd.testing.assert_frame_equal, pd.testing.assert_series_equal
    frames(k.reverse(frame), pd.DataFrame([[4.0, 3, 1], [0, 40, 2]], *frame.axes, float))
    frames(k.reverse(frame, axis=0), pd.DataFrame([[2.0, 40, 0], [1, 3, 4]], *frame.axes, float))
    frames(steps(frame), pd.DataFrame([[2.0, 1], [38, -40]], frame.index, dtype=float))
    frames(k.total(frame, axis=0, keepdims=True), pd.DataFrame([[3.0, 43.0, 4.0]], columns=frame.columns))
    series(k.total(frame), frame.sum(axis=1))
    series(ends(frame)[1], pd.Series([2, 1], frame.index))
    series(steps(frame["y"]), pd.Series([37.0], name="y"))
    weights = pd.Series([1.0, 0, 10], ["z", "y", "x"])
    series(dot(frame, weights), frame @ weights)
    assert k.smooth(pd.Series([1, 2, 4], dtype="f4"), pd.Series([1, 1], dtype="f4")).tolist() == [3, 6]
    with pytest.raises(ValueError, match="labels of the core dimension N differ"):
        dot(frame, weights.set_axis(["a", "b", "c"]))


def test_apply(k, pd):
    frame = pd.DataFrame([[1.0, 4], [2, 40]])
    assert frame.apply(k.reverse, axis=1).to_numpy().tolist() == [[4, 1], [40, 2]]
    assert frame.apply(k.reverse).to_numpy().tolist() == [[2, 40], [1, 4]]
    assert frame.apply(k.total, axis=1).tolist() == [5, 42]
    pd.testing.assert_frame_equal(frame.apply(inverse, axis=1), 1 / frame)
    # A whole column, not a Python number at a time.
    pd.testing.assert_series_equal(
        pd.Series([2, None], dtype="Float32").apply(inverse), pd.Series([0.5, None], dtype="Float32")
    )


def test_out_and_at_with_pandas(pd):
    column, out = pd.Series([1.0, 2.0]), pd.Series([0.0, 0.0])
    blend(column, 1, out=out)
    assert out.tolist() == [3, 4]
    x = np.zeros(2)
    blend.at(x, pd.Series([1, 1]), column)
    assert x.tolist() == [0, 6]


X = np.arange(1.0, 25).reshape(2, 4, 3) ** 2


@pytest.mark.parametrize(
    "run",
    [
        lambda k, x: inverse(x),
        lambda k, x: inverse(x[0, 0, 0]),
        lambda k, x: blend(x.astype("f4"), 0.5),
        lambda k, x: blend(x[:, :1], X[0], dtype=np.float32),
        lambda k, x: blend([1, 2, 3], x),
        lambda k, x: k.split(x.astype("i4"), 7),
        lambda k, x: k.pick(x, 2),
        lambda k, x: k.pick(x[0, 0], np.int64([2, 1])),
        lambda k, x: k.cross2(x[..., :2], x[0, :, 1:]),
        lambda k, x: k.smooth(x.astype("f4"), [0.5, 0.5]),
        lambda k, x: k.total(x[0, 0]),
        lambda k, x: k.total(x, axis=1, keepdims=True),
        lambda k, x: k.reverse(x, axis=0),
        lambda k, x: steps(x),
        lambda k, x: steps(x, axes=[1, 0]),
        lambda k, x: ends(x),
    ],
)
def test_dask_arrays(k, da, run):
    lazy, expected = run(k, da.from_array(X, chunks=(1, 3, 2))), run(k, X)
    for result, wanted in zip(lazy, expected, strict=True) if isinstance(expected, tuple) else [(lazy, expected)]:
        assert (result.shape, result.dtype) == (wanted.shape, wanted.dtype)
        same(result.compute(), wanted)


def test_dask_runs_nothing_early(k, da):
    x = da.from_array(np.array([0.0, 2, 4]), chunks=2)
    lazy = inverse(x)
    with pytest.raises(AssertionError, match="not there"):
        lazy.compute()
    same(inverse(x[x > 0]).compute(), np.float64([0.5, 0.25]))
    assert inverse(da.ma.masked_equal(x, 0)).compute().tolist() == [None, 0.5, 0.25]
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        k.total(x[x > 0])
    with pytest.raises(ValueError, match="broadcast"):
        blend(x, x[:2])
    with pytest.raises(TypeError, match="no loop"):
        k.halve(x)


def test_out_and_where_with_dask(k, da):
    x, out = da.from_array(np.array([0.0, 2, 4]), chunks=2), da.full(3, 9.0)
    assert inverse(x, out=out, where=x > 0) is out
    same(out.compute(), np.float64([9, 0.5, 0.25]))
    same(k.ramp(x, out=da.empty((3, 2))).compute(), np.float64([[0, 1], [2, 3], [4, 5]]))
    with pytest.raises(TypeError, match="`out` must be one"):
        inverse(x, out=np.empty(3))


def test_dask_tells_kernels_of_one_name_apart(da):
    def scaler(factor):
        @kernel
        def scaled(x):
            return x * factor

        return scaled

    x = da.arange(3)
    same((scaler(2)(x) + scaler(3)(x)).compute(), 5 * np.arange(3))


def test_dask_inside_xarray_and_around_pandas(k, da, pd):
    xr, dd = need("xarray"), need("dask.dataframe")
    grid = xr.DataArray(da.from_array(X[0], chunks=2), dims=("t", "x"))
    xr.testing.assert_identical(inverse(grid).compute(), 1 / grid.compute())
    xr.testing.assert_identical(k.split(grid.astype("i4"), 7)[1].compute(), grid.astype("i4").compute() % 7)
    along = xr.apply_ufunc(steps, grid, input_core_dims=[["t"]], output_core_dims=[["step"]], dask="allowed")
    same(along.values, np.diff(X[0].T))
    column = pd.Series([70, None, 125], dtype="Int64")
    for lazy, expected in zip(digits(dd.from_pandas(column, 2)), divmod(column, 10), strict=True):
        assert lazy.dtype == expected.dtype
        pd.testing.assert_series_equal(lazy.compute(), expected)
    frame = pd.DataFrame({"i": [1, 2, 3], "f": [0.5, 1, 2]})
    pd.testing.assert_frame_equal(blend(dd.from_pandas(frame, 2), dd.from_pandas(frame, 3)).compute(), 3 * frame)
    pd.testing.assert_frame_equal(blend(1, dd.from_pandas(frame, 2)).compute(), 1 + 2 * frame)


def test_polars_series(k, pl):
    column = pl.Series("n", [2, None, 4])
    assert inverse(column).equals(pl.Series("n", [0.5, None, 0.25]), check_dtypes=True, check_names=True)
    assert blend(pl.concat([column, pl.Series([ODD])]), 1).to_list() == [4, None, 6, ODD + 2]
    assert blend(pl.Series([True, None]), 1, dtype=np.float32).equals(
        pl.Series([3, None], dtype=pl.Float32), check_dtypes=True
    )
    assert [result.to_list() for result in k.split(column.cast(pl.Int32), 3)] == [[0, None, 1], [2, None, 1]]
    assert steps(column.drop_nulls()).to_list() == [2] and ends(pl.Series([1.0, 3, 2]))[1] == 1
    with pytest.raises(ValueError, match="missing values"):
        dot(pl.Series([1, 2, 3]), column)
    with pytest.raises(TypeError, match="kernelc.call takes lists"):
        k.total(pl.Series([[1.0], [2.0, 3.0]]))


def test_polars_expressions(pl):
    frame = pl.DataFrame({"a": [2, None, 4], "b": [0.5, 1, 2]})
    for source in (frame, frame.lazy()):
        result = source.select(inverse(pl.col("a")), b=blend(pl.col("a"), pl.col("b"))).lazy().collect()
        assert result.to_dict(as_series=False) == {"a": [0.5, None, 0.25], "b": [3, None, 8]}
    tens, ones = digits(pl.col("a") * 11 + 1)
    assert frame.select(tens=tens, ones=ones).to_dict(as_series=False) == {"tens": [2, None, 4], "ones": [3, None, 5]}
    assert frame.select(blend(pl.all(), 1)).to_dict(as_series=False) == {"a": [4, None, 6], "b": [2.5, 3, 4]}
    assert frame.select(blend(pl.col("b"), pl.col("b").max()))["b"].to_list() == [4.5, 5, 6]
    assert frame.select(blend(pl.col("b"), np.arange(3)))["b"].to_list() == [0.5, 3, 6]


def test_call_takes_arrows_streams(k, pd, pl):
    pa = need("pyarrow")

    class Stream:
        __arrow_c_stream__ = pa.chunked_array([[ODD], [], [None]], pa.int64()).__arrow_c_stream__

    nullable = pd.array([ODD, None])
    for column in (Stream(), nullable, pd.Series(nullable), pd.Index(nullable), pl.Series([ODD, None])):
        assert call(k.plus, column, 2).to_pylist() == [ODD + 2, None]
    for make in (pd.Series, pl.Series):
        assert call(k.reverse, make([[1.0, 3.0], None, [5.0]])).to_pylist() == [[3, 1], None, [5]]
    # pandas' stream would call this NaN missing.
    same(call(k.plus, pd.Series([1, np.nan]), 2), np.float64([3, np.nan]))


def test_a_table_is_a_matrix_unless_it_has_missing_values(k, pd, pl):
    pa = need("pyarrow")
    for make in (pd.DataFrame, pl.DataFrame, pa.table):
        same(call(k.total, make({"a": [1.0, 2.0], "b": [3.0, 4.0]})), np.float64([4, 6]))
    for table in (pd.DataFrame({"a": pd.array([1, None])}), pl.DataFrame({"a": [1, None]}), pa.table({"a": [1, None]})):
        with pytest.raises(ValueError, match="has missing values"):
            call(k.plus, table, 1)
    for value in (pl.DataFrame({"a": [1, None]}), pa.array([1, None])):
        with pytest.raises(ValueError, match="has missing values"):
            k.plus(value, 1)


@kernel
def code(x, y):
    assert x != 1000 and y != 1000, "a hidden value was used"
    return x * 100 + y


def listed(labelled):
    return labelled.astype(object).where(labelled.notna(), None).to_numpy().tolist()


@pytest.mark.parametrize("dtype", ["float64", "Float64", "int64", "int64[pyarrow]"])
def test_a_frame_beside_a_mask(pd, dtype):
    frame, hidden = pd.DataFrame({"a": [1, 2], "b": [3, 4]}, dtype=dtype), np.ma.masked_equal([5, 1000], 1000)
    assert listed(code(frame, hidden[:, None])) == [[105, 305], [None, None]]
    for row in (hidden, [hidden], [5, np.ma.masked], pd.array([5, None]), pd.Index([5, None], dtype="Int64")):
        assert listed(code(frame, row)) == [[105, None], [205, None]]
        assert listed(code(row, frame)) == [[501, None], [502, None]]
    with pytest.raises(TypeError, match="cannot have `out`"):
        code(frame, hidden, out=np.empty((2, 2)))
    with pytest.raises(TypeError, match="or be `outer`"):
        code.outer(frame, hidden)


def test_integers_beside_a_mask_are_not_rounded(pd, pl):
    column, hidden = pd.Series([ODD, 1], ["p", "q"], name="n"), np.ma.array([1, 1], mask=[0, 1])
    expected = pd.Series([ODD + 2, None], ["p", "q"], "Int64", "n")
    pd.testing.assert_series_equal(blend(column, hidden), expected)
    pd.testing.assert_frame_equal(blend(column.to_frame(), hidden[:, None]), expected.to_frame())
    for values in (pd.Index(column), column.array, pd.arrays.SparseArray(column)):
        assert blend(values, hidden).tolist() == [ODD + 2, pd.NA]
    assert pl.DataFrame({"n": [ODD, 1]}).select(blend(pl.col("n"), hidden))["n"].to_list() == [ODD + 2, None]


def test_a_list_of_masked_rows(k, da):
    row = np.ma.masked_equal([1, 1000, ODD], 1000)
    assert blend([[row], (row,)], 1).tolist() == [[[3, None, ODD + 2]]] * 2
    assert code([row[:2], [2, 3]], da.ones(2, dtype=int)).compute().tolist() == [[101, None], [201, 301]]
    assert blend(list(row), 1).tolist() == [3, None, ODD + 2]
    for run in (k.total, blend.reduce):
        with pytest.raises(ValueError, match="cannot skip masked"):
            run([row, row])
    with pytest.raises(TypeError, match="would ignore the mask"):
        call(k.total, [row, row])
    same(call(k.total, [row[:1], row[:1]]), np.float64([1, 1]))


def test_na_is_missing(pd):
    column = pd.Series([1, 2], dtype="UInt8", name="n")
    pd.testing.assert_series_equal(blend(column, pd.NA), column + pd.NA)
    pd.testing.assert_frame_equal(blend(pd.NA, column.to_frame()), column.to_frame() + pd.NA)
    assert inverse(pd.NA) is pd.NA and blend(pd.Series([0.5]), pd.NA).isna().all()
    with pytest.raises(ValueError, match="missing values"):
        blend.at(np.zeros(1), [0], pd.NA)


def test_missing_values_never_become_nans(k, pd, pl, da):
    pa = need("pyarrow")
    plain, category = pa.array([ODD, None]), pd.Series([ODD, None], dtype="Int64").astype("category")
    encoded = [
        pa.DictionaryArray.from_arrays([0, 1], plain),
        pa.RunEndEncodedArray.from_arrays([1, 2], plain),
        plain.dictionary_encode(null_encoding="encode"),
    ]
    for column in encoded:
        same(blend(column[:1], 1), np.int64([ODD + 2]))
    tables = [pa.table({"a": column}) for column in encoded]
    for value in (*encoded, *tables, pa.chunked_array(encoded[:1]), category, category.to_frame(), [plain]):
        for run in (k.total, lambda x: blend(x, 1)):
            with pytest.raises(ValueError, match="has missing values"):
                run(value)
    for value in (*tables, category, category.array, category.to_frame(), pd.Index(category), [pl.Series(plain)]):
        with pytest.raises(ValueError, match="has missing values"):
            call(blend, value, 1)
    same(call(blend, category[:1], 1), np.int64([ODD + 2]))
    for other in (pd.DataFrame([[1, 2]]), da.ones(2, dtype=int)):
        for column in (plain, pl.Series(plain)):
            with pytest.raises(ValueError, match="has missing values"):
                blend(other, column)


def test_a_frame_of_numbers_is_not_one_of_objects(k, pd):
    same(call(blend, pd.DataFrame({"a": [ODD, 3], "b": [1, 2]}, dtype="Int64"), 1), np.int64([[ODD + 2, 3], [5, 4]]))
    mixed = pd.DataFrame({"a": [True], "b": [2.5]})
    assert call(k.total, mixed).tolist() == k.total(mixed).tolist() == [3.5]


def test_columns_of_other_things_are_refused_by_name(k, pl):
    pa = need("pyarrow")
    tensors = pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((2, 3)))
    for column in (tensors, tensors.storage, pa.array([[1.0]])):
        with pytest.raises(TypeError, match="kernelc.call takes lists and tensors"):
            k.total(column)
    assert call(k.total, tensors).to_pylist() == [3, 3]
    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([2], pa.int8()))
    for value in (flags, pa.chunked_array([flags]), pa.table({"a": flags})):
        with pytest.raises(TypeError, match="`arrow.bool8` is not supported"):
            blend(value, 1)
    with pytest.raises(TypeError, match="cannot take the dtype Categorical"):
        blend(pl.Series(["a"], dtype=pl.Categorical), 1)


def test_polars_expressions_with_core_dimensions(k, pl):
    frame, a = pl.DataFrame({"g": [0, 0, 1, 1, 1], "a": [1, 2, 4, 16, 8]}), pl.col("a")
    for source in (frame, frame.lazy()):
        whole = source.select(k.total(a), at=ends(a)[1], dot=dot(a, pl.col("g"))).lazy().collect()
        assert whole.rows() == [(31, 3, 28)] and whole.dtypes == [pl.Float64, pl.Int64, pl.Float64]
        groups = source.group_by("g").agg(k.total(a), steps=steps(a)).sort("g").lazy().collect()
        assert groups.rows() == [(0, 3, [1]), (1, 28, [12, -8])]
    assert frame.select(k.reverse(a).over("g"))["a"].to_list() == [2, 1, 8, 16, 4]
    assert frame.select(k.smooth(a.cast(pl.Float32), [1, 1, 1, 1]))["a"].to_list() == [23, 30]
    with pytest.raises(TypeError, match="expressions of one column"):
        k.total(pl.all())
    for run in (k.total, inverse):
        with pytest.raises(TypeError, match="kernelc.call takes lists"):
            pl.DataFrame({"a": [[1.0]]}).select(run(a))
