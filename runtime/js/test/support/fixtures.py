"""Writes files with NumPy and safetensors themselves, for the host to read. Each array counts up from 0."""

import sys
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

folder = Path(sys.argv[1])
integers = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
names = ["bool", *integers, "float16", "float32", "float64", "complex64", "complex128"]
arrays = {name: np.arange(24).reshape(2, 3, 4).astype(name) for name in names}
for name, array in arrays.items():
    np.save(folder / f"{name}.npy", array)
    np.save(folder / f"{name}-fortran.npy", np.asfortranarray(array))
    np.save(folder / f"{name}-big.npy", array.astype(array.dtype.newbyteorder(">")))
for major in 2, 3:
    with open(folder / f"version-{major}.npy", "wb") as file:
        np.lib.format.write_array(file, arrays["int32"], version=(major, 0))
np.save(folder / "scalar.npy", np.float64(2.5))
np.save(folder / "empty.npy", np.zeros((0, 3), np.float32))
np.save(folder / "objects.npy", np.array([{}]))
np.save(folder / "records.npy", np.zeros(2, [("a", "i4")]))
np.save(folder / "text.npy", np.array(["a"]))
save_file({name: arrays[name] for name in names[:-1]}, folder / "all.safetensors", metadata={"made": "for tests"})
