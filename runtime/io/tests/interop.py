"""The other side of interop.rs. `write` makes files and lists the copies to make of them; `check` reads those."""

import datetime
import decimal
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

REAL = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
REAL += ["float16", "float32", "float64"]
DENSE = {name: (np.arange(24).reshape(2, 3, 4) % 5).astype(name) for name in REAL}
DENSE |= {"empty": np.zeros((0, 3), "float32"), "vector": np.arange(5.0)}
NUMPY_ONLY = {name: DENSE["int8"].astype(name) * (1 - 2j) for name in ["complex64", "complex128"]}
NUMPY_ONLY |= {"scalar": np.array(2.5)}

HOLES = [[1, None, 3], None, [], [None], list(range(70))]
COLUMNS = {
    "nulls": pa.array([1, None, 3, None, 5], pa.int8()),
    "bools": pa.array([[True, None], [], None, [False] * 9, [True]]),
    "list": pa.array(HOLES, pa.list_(pa.int32())),
    "large": pa.array(HOLES, pa.large_list(pa.float64())),
    "sliced": pa.array(HOLES * 3, pa.list_(pa.uint16())).slice(3, 5),
    "nested": pa.array([[[1], None], [], None, [[], [2, None]], [[3]]], pa.list_(pa.large_list(pa.int64()))),
    "points": pa.array([[[1, 2]], [], [[3, 4], [5, 6]], None, []], pa.list_(pa.list_(pa.float32(), 2))),
    "pairs": pa.array([[[1], []], None, [[2, 3], None], [[], []], [[4], [5]]], pa.list_(pa.list_(pa.int8()), 2)),
}


def tensors(stored, permutation, elements=None, rows=None):
    """A column of tensors whose elements lie as `stored`'s do, and the same as nested lists."""
    kind = pa.fixed_shape_tensor(pa.from_numpy_dtype(stored.dtype), stored.shape[1:], permutation=permutation)
    flat = pa.array(stored.ravel(), mask=None if elements is None else elements.ravel())
    lists = pa.FixedSizeListArray.from_arrays(flat, stored[0].size, mask=rows and pa.array(rows))
    meant = np.ma.array(stored, mask=elements).transpose(0, *(1 + axis for axis in permutation))
    plain = pa.from_numpy_dtype(stored.dtype)
    for size in reversed(meant.shape[1:]):
        plain = pa.list_(plain, size)
    values = [None if rows and rows[n] else row for n, row in enumerate(meant.tolist())]
    return pa.ExtensionArray.from_storage(kind, lists), pa.array(values, plain)


CUBES = np.arange(5 * 24, dtype="int16").reshape(5, 2, 3, 4)
GAPS = {"elements": CUBES % 7 == 0, "rows": [False, True, False, False, False]}
TENSORS = {
    "tensor": tensors(CUBES, [0, 1, 2]),
    "permuted": tensors(CUBES, [2, 0, 1]),
    "permuted_bools": tensors(CUBES % 5 == 0, [1, 2, 0]),
    "tensor_gaps": tensors(CUBES, [0, 1, 2], **GAPS),
    "permuted_gaps": tensors(CUBES, [2, 0, 1], **GAPS),
}
TENSORS["videos"] = [pa.ListArray.from_arrays([0, 2, 2, 3, 3, 5], x) for x in TENSORS["permuted_gaps"]]
# A reader has to step over each of these to reach the columns after it.
OTHERS = {
    "none": pa.nulls(5),
    "text": pa.array(list("abcde")),
    "long_text": pa.array(list("abcde"), pa.large_string()),
    "views": pa.array([letter * 20 for letter in "abcde"], pa.string_view()),
    "category": pa.array(list("abaab")).dictionary_encode(),
    "record": pa.array([{"a": n, "b": [str(n)]} for n in range(5)]),
    "map": pa.array([[("k", n)] for n in range(5)], pa.map_(pa.string(), pa.int8())),
    "date": pa.array([datetime.date(2020, 1, 1)] * 5),
    "money": pa.array([decimal.Decimal("1.5")] * 5),
    "sparse": pa.UnionArray.from_sparse(pa.array([0] * 5, pa.int8()), [pa.array(range(5))]),
    "dense": pa.UnionArray.from_dense(pa.array([0] * 5, pa.int8()), pa.array(range(5), pa.int32()), [pa.nulls(5)]),
    "runs": pa.RunEndEncodedArray.from_arrays([5], [1]),
    "list_view": pa.array([[1]] * 5, pa.list_view(pa.int8())),
}
TABLES = {"plain": (None, None), "batches": (None, 2), "lz4": ("lz4", 3), "zstd": ("zstd", None)}
NOTED = pa.schema([pa.field("x", pa.int64(), metadata={"unit": "m"})], metadata={"index": "from 5"})


def copies():
    """Each input, an output to copy it to, and what that should hold."""
    for name, x in (DENSE | NUMPY_ONLY).items():
        for n, source in enumerate([f"{name}.npy", f"f-{name}.npy", f"stored.npz:{name}", f"deflated.npz:{name}"]):
            yield source, f"out-{n}-{name}.npy", x
    for name, x in DENSE.items():
        yield f"all.safetensors:{name}", f"out-{name}.safetensors", x
        yield f"f-{name}.npy", f"out-{name}.arrow", x
    for table in TABLES:
        for name, x in (COLUMNS | {name: meant for name, (_, meant) in TENSORS.items()}).items():
            yield f"{table}.arrow:{name}", f"out-{table}-{name}.arrow", x
            yield f"{table}-stream.arrow:{name}", f"out-{table}-stream-{name}.arrow", x
    yield "annotated.arrow", "out-annotated.arrow", COLUMNS["nulls"]
    yield "no-batches.arrow:nested", "out-no-batches.arrow", COLUMNS["nested"][:0]


def refusals():
    """Each table, whose column `x` cannot be read, and what the message says."""

    def extension(name, metadata, storage):
        keys = {"ARROW:extension:name": name, "ARROW:extension:metadata": metadata}
        return pa.table([storage], schema=pa.schema([pa.field("x", storage.type, metadata=keys)]))

    flags = pa.ExtensionArray.from_storage(pa.bool8(), pa.array([2], pa.int8()))
    yield pa.table([[1.0], [2.0]], names=["x", "x"]), "2 arrays are called `x`"
    yield pa.table({"x": flags}), "`arrow.bool8` is not supported"
    yield pa.table({"x": pa.ListArray.from_arrays([0, 1], flags)}), "`arrow.bool8` is not supported"
    yield extension("pandas.period", '{"freq": "D"}', pa.array([1])), "`pandas.period` is not supported"
    six = pa.array([range(6)], pa.list_(pa.int8(), 6))
    for metadata, storage, cause in [
        ("", six, "is wrong"),
        ('{"shape": []}', six, "no dimensions"),
        ('{"shape": [-2, -3]}', six, "not a list of sizes"),
        ('{"shape": [2, 2]}', six, "must be a list of 4 numbers"),
        ('{"shape": [4294967296, 4294967296]}', six, "overflows"),
        ('{"shape": [2, 3], "permutation": [1, 1]}', six, "not a permutation"),
        ('{"shape": [2, 3], "order": "F"}', six, "is unknown"),
        ('{"shape": [1]}', pa.array([1]), "must be a list of 1 numbers"),
    ]:
        yield extension("arrow.fixed_shape_tensor", metadata, storage), cause


def save(path, table):
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table)


def write(folder):
    arrays = DENSE | NUMPY_ONLY
    for name, x in arrays.items():
        np.save(folder / f"{name}.npy", x)
        np.save(folder / f"f-{name}.npy", x.astype(x.dtype.newbyteorder(">"), order="F"))
    np.savez(folder / "stored.npz", **arrays)
    np.savez_compressed(folder / "deflated.npz", **arrays)
    save_file(DENSE, folder / "all.safetensors", metadata={"format": "np"})
    table = pa.table(OTHERS | COLUMNS | {name: column for name, (column, _) in TENSORS.items()})
    for name, (compression, rows) in TABLES.items():
        options = pa.ipc.IpcWriteOptions(compression=compression)
        for start, file in [(pa.ipc.new_file, name), (pa.ipc.new_stream, f"{name}-stream")]:
            with start(folder / f"{file}.arrow", table.schema, options=options) as writer:
                writer.write_table(table, max_chunksize=rows)
    annotated = pa.schema([pa.field("x", pa.int8(), metadata={b"\xff": b"\xfe"})])
    save(folder / "annotated.arrow", pa.table([COLUMNS["nulls"]], schema=annotated))
    save(folder / "noted.arrow", pa.table([[1, 2]], schema=NOTED))
    save_file({"x": np.arange(3.0)}, folder / "noted.safetensors", metadata={"licence": "MIT"})
    for n, (refused, _) in enumerate(refusals()):
        save(folder / f"refused-{n}.arrow", refused)
    (folder / "refusals.txt").write_text("".join(f"{cause}\n" for _, cause in refusals()))
    pa.ipc.new_file(folder / "no-batches.arrow", table.schema).close()
    (folder / "copies.txt").write_text("".join(f"{source} {output}\n" for source, output, _ in copies()))


def check(folder):
    noted = pa.ipc.open_file(folder / "noted.arrow").read_all()
    assert noted.equals(pa.table([[7, 8]], schema=NOTED), check_metadata=True)
    with safe_open(folder / "noted.safetensors", "np") as noted:
        assert noted.metadata() == {"licence": "MIT"} and noted.get_tensor("x").tolist() == [7, 8]
    for _, output, expected in copies():
        path = folder / output
        if path.suffix == ".arrow":
            column = pa.ipc.open_file(path).read_all()["result"]
            column.validate(full=True)
            if isinstance(expected, np.ndarray):
                assert column.to_pylist() == expected.tolist(), output
            else:
                assert column.type == expected.type and column.to_pylist() == expected.to_pylist(), output
        else:
            found = np.load(path) if path.suffix == ".npy" else load_file(path)["result"]
            np.testing.assert_array_equal(found, expected, output, strict=True)


if __name__ == "__main__":
    {"write": write, "check": check}[sys.argv[1]](Path(sys.argv[2]))
