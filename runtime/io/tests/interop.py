"""The other side of interop.rs. `write` makes files and lists the copies to make of them; `check` reads those."""

import datetime
import decimal
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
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


def copies():
    """Each input, an output to copy it to, and what that should hold."""
    for name, x in (DENSE | NUMPY_ONLY).items():
        for n, source in enumerate([f"{name}.npy", f"f-{name}.npy", f"stored.npz:{name}", f"deflated.npz:{name}"]):
            yield source, f"out-{n}-{name}.npy", x
    for name, x in DENSE.items():
        yield f"all.safetensors:{name}", f"out-{name}.safetensors", x
        yield f"f-{name}.npy", f"out-{name}.arrow", x
    for table in TABLES:
        for name, x in COLUMNS.items():
            yield f"{table}.arrow:{name}", f"out-{table}-{name}.arrow", x
    yield "no-batches.arrow:nested", "out-no-batches.arrow", COLUMNS["nested"][:0]


def write(folder):
    arrays = DENSE | NUMPY_ONLY
    for name, x in arrays.items():
        np.save(folder / f"{name}.npy", x)
        np.save(folder / f"f-{name}.npy", x.astype(x.dtype.newbyteorder(">"), order="F"))
    np.savez(folder / "stored.npz", **arrays)
    np.savez_compressed(folder / "deflated.npz", **arrays)
    save_file(DENSE, folder / "all.safetensors", metadata={"format": "np"})
    table = pa.table(OTHERS | COLUMNS)
    for name, (compression, rows) in TABLES.items():
        options = pa.ipc.IpcWriteOptions(compression=compression)
        with pa.ipc.new_file(folder / f"{name}.arrow", table.schema, options=options) as writer:
            writer.write_table(table, max_chunksize=rows)
    pa.ipc.new_file(folder / "no-batches.arrow", table.schema).close()
    (folder / "copies.txt").write_text("".join(f"{source} {output}\n" for source, output, _ in copies()))


def check(folder):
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
