"""Pass pyarrow's arrays through the library that the argument names, and back."""

import ctypes
import sys

import numpy as np
import pyarrow as pa

io = ctypes.CDLL(sys.argv[1])


def round_trip(x):
    schema, exported, ours = ((ctypes.c_uint64 * 64)() for _ in range(3))
    x._export_to_c(ctypes.addressof(exported), ctypes.addressof(schema))
    status = io.kernelrt_from_arrow(schema, exported, ours)
    pa.DataType._import_from_c(ctypes.addressof(schema))
    if status != 0:
        return None
    assert io.kernelrt_to_arrow(ours, schema, exported) == 0
    return pa.Array._import_from_c(ctypes.addressof(exported), ctypes.addressof(schema))


def check():
    rows = [[1, None, 3], None, [], [None], list(range(20))] * 3
    columns = [
        pa.array(rows[0] * 5, pa.uint64()),
        pa.array([True, None, False] * 5),
        pa.array(rows, pa.list_(pa.float32())),
        pa.array([[row, None] for row in rows], pa.list_(pa.large_list(pa.int8()), 2)),
        pa.FixedSizeListArray.from_arrays(pa.array([1, None, 3, 4, 5] * 7).slice(5), 2),
    ]
    for column in columns:
        for start, length in [(0, 15), (3, 9), (9, 1), (15, 0)]:
            found = round_trip(column.slice(start, length))
            found.validate(full=True)
            assert found.equals(column.slice(start, length)), (found, start, length)
    assert round_trip(columns[0]).buffers()[1].address == columns[0].buffers()[1].address
    assert round_trip(pa.array(["text"])) is None
    assert round_trip(pa.array([1, 1]).dictionary_encode()) is None
    assert round_trip(pa.ExtensionArray.from_storage(pa.bool8(), pa.array([2], pa.int8()))) is None

    stored = np.ma.array(np.arange(96).reshape(4, 2, 3, 4))
    for permutation in [[0, 1, 2], [2, 0, 1]]:
        kind = pa.fixed_shape_tensor(pa.int64(), [2, 3, 4], ["a", "b", "c"], permutation)
        for cubes in [stored, np.ma.masked_where(stored % 7 == 0, stored)]:
            column = pa.ExtensionArray.from_storage(kind, pa.array(cubes.reshape(4, 24).tolist(), kind.storage_type))
            meant = cubes.transpose(0, *(1 + axis for axis in permutation))
            assert round_trip(column.slice(1, 2)).to_pylist() == meant[1:3].tolist()


check()
assert pa.total_allocated_bytes() == 0, "something was never released"
