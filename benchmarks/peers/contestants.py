"""Builds kernelc's and each peer's version of a kernel."""

from __future__ import annotations

import ctypes
import importlib
import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from problem import FOOTPRINT, PATIENCE, Call, Entry, Failure, Kernel, Problem, core_names

# Every native contestant takes at most twelve pointers and integers, and the C
# calling conventions let it ignore the words that it does not declare.
DRIVER = """
typedef __INTPTR_TYPE__ W;
int repeat(int (*f)(W, W, W, W, W, W, W, W, W, W, W, W), const W *w, W times) {
    int status = 0;
    while (times--)
        status |= f(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11]);
    return status;
}
"""

# All that a Halide pipeline needs of its runtime, on one thread and without assertions.
HALIDE_RUNTIME = """
#include <stdlib.h>
void *halide_malloc(void *context, size_t size) { return aligned_alloc(64, (size + 127) & -64); }
void halide_free(void *context, void *block) { free(block); }
"""


class Builder:
    """Builds a suite's contestants in a scratch directory. A method is named for each."""

    def __init__(self, suite: Path, scratch: Path, compiler: str) -> None:
        self.suite, self.scratch, self.compiler = suite, scratch, compiler
        self.libraries: dict[str, ctypes.CDLL] = {}
        (scratch / "driver.c").write_text(DRIVER)
        (scratch / "runtime.c").write_text(HALIDE_RUNTIME)
        self.repeat = self.link("driver", "driver.c").repeat
        self.repeat.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_ssize_t)

    def kernelc(self, name: str, kernel: Kernel) -> list[Entry]:
        source = extract((self.suite / "kernels.k").read_text(), name)
        (self.scratch / f"{name}.k").write_text(source)
        self.execute(self.compiler, "build", f"{name}.k", "-o", name)
        manifest = json.loads((self.scratch / name / f"{name}.json").read_text())
        (loop,) = (one for k in manifest["kernels"] if k["name"] == name for one in k["loops"])
        function = ctypes.CDLL(str(self.scratch / name / f"lib{name}.so"))[loop["symbol"]]

        def bind(problem: Problem) -> Call:
            dtypes = loop["inputs"] + loop["outputs"]
            if dtypes != [array.dtype.name for array in problem.arrays]:
                raise Failure(f"the manifest has the dtypes {dtypes}")
            tables = [words(t) for t in (problem.pointers, *problem.layout(loop.get("gufunc")))]
            return self.by_reference(function, tables)

        return [bind]

    def gcc(self, name: str, kernel: Kernel) -> list[Entry]:
        flags = ("-O3", "-march=native", "-ffast-math", "-fopenmp-simd", "-fPIC", "-c")
        return [self.peer(name, "gcc", "gcc", *flags, self.suite / "peers.c")]

    def ispc(self, name: str, kernel: Kernel) -> list[Entry]:
        command = (program(os.environ.get("ISPC", "ispc")), "-O3", "--pic", "--math-lib=default")
        source = self.suite / "peers.ispc"
        return [self.peer(name, t, *command, f"--target={t}", source) for t in ispc_targets()]

    def halide(self, name: str, kernel: Kernel) -> list[Entry]:
        hl = importlib.import_module("halide")
        if kernel.halide is None:
            return []
        arrays = kernel.arrays(np.random.default_rng(0), FOOTPRINT["cache"])
        kinds = {"i": hl.Int, "u": hl.UInt, "f": hl.Float}
        inputs = [hl.ImageParam(kinds[x.dtype.kind](8 * x.itemsize), x.ndim) for x in arrays[:-1]]
        output = kernel.halide(*inputs)
        buffers = [*inputs, output.output_buffer()]
        for buffer, array, core in zip(buffers, arrays, core_names(kernel.gufunc), strict=True):
            # Tell it what the C peers know: the innermost stride and any fixed size.
            for axis in range(array.ndim):
                buffer.dim(axis).set_min(0)
            if array.ndim:
                buffer.dim(0).set_stride(array.strides[-1] // array.itemsize)
            if core and core[-1].isdigit():
                buffer.dim(0).set_extent(int(core[-1]))
                buffer.dim(1).set_stride(int(core[-1]))
        target = hl.Target("host-no_runtime-no_asserts-no_bounds_query")
        output.compile_to_object(str(self.scratch / f"halide_{name}.o"), inputs, name, target)
        function = self.link(f"halide_{name}", f"halide_{name}.o", "runtime.c")[name]
        return [lambda p: self.by_reference(function, [HalideBuffer(x) for x in p.arrays])]

    def numba(self, name: str, kernel: Kernel) -> list[Entry]:
        jit = importlib.import_module("numba").njit(fastmath=True, error_model="numpy")
        function = jit(kernel.numba)

        def loop(arrays: tuple[np.ndarray, ...], times: int) -> None:
            for _ in range(times):
                function(*arrays)

        repeat = jit(loop)

        def bind(problem: Problem) -> Call:
            repeat(tuple(problem.arrays), 0)  # compiles it
            return partial(repeat, tuple(problem.arrays))

        return [bind]

    def numpy(self, name: str, kernel: Kernel) -> list[Entry]:
        def repeat(arrays: list[np.ndarray], times: int) -> None:
            for _ in range(times):
                kernel.numpy(*arrays)

        return [lambda problem: partial(repeat, problem.arrays)]

    def peer(self, name: str, library: str, *command: str | Path) -> Entry:
        """A C or ISPC function, which takes the arrays and then the `dimensions`."""
        if library not in self.libraries:
            self.execute(*command, "-o", f"{library}.o")
            self.libraries[library] = self.link(library, f"{library}.o")
        function = self.libraries[library][name]

        def call(arguments: Any, times: int) -> None:  # these have no status
            self.repeat(function, arguments, times)

        return lambda p: partial(call, words(p.pointers + p.layout(p.kernel.gufunc)[0], 12))

    def by_reference(self, function: Any, objects: Sequence[Any]) -> Call:
        call = partial(self.repeat, function, words([ctypes.addressof(x) for x in objects], 12))
        vars(call)["objects"] = objects  # keeps them alive
        return call

    def link(self, name: str, *inputs: str) -> ctypes.CDLL:
        # Never with -ffast-math, whose start-up code makes the process flush denormals.
        self.execute("gcc", "-O2", "-fPIC", "-shared", *inputs, "-lm", "-o", f"{name}.so")
        return ctypes.CDLL(str(self.scratch / f"{name}.so"))

    def execute(self, *command: str | Path) -> None:
        done = subprocess.run(command, cwd=self.scratch, capture_output=True, timeout=PATIENCE, check=False)
        if done.returncode:
            message = done.stderr.decode(errors="replace").strip()[:500]
            raise Failure(f"{Path(command[0]).name} exited with {done.returncode}: {message}")


def extract(source: str, kernel: str) -> str:
    """One kernel of a .k file, with only the helpers and constants that it uses."""
    top_level = r"(?m)^(?:@.*\n)*((?:kernel |def )?\w+).*\n(?:[ \t)\]].*\n|\n)*"
    named = {item[1]: item[0] for item in re.finditer(top_level, source + "\n")}
    wanted = [f"kernel {kernel}"]
    for key in wanted:
        used = set(re.findall(r"\w+", named[key]))
        wanted += [k for k in named if k.removeprefix("def ") in used and k not in wanted]
    return "".join(item for key, item in named.items() if key in wanted)


def program(name: str) -> str:
    """The absolute path of an executable, or its bare name if there is none."""
    found = shutil.which(name)
    return os.path.abspath(found) if found else name


def ispc_targets() -> list[str]:
    if platform.machine() != "x86_64":
        return ["neon-i32x4", "neon-i32x8"]
    isa = "avx512skx" if "avx512vl" in Path("/proc/cpuinfo").read_text() else "avx2"
    return [f"{isa}-i32x8", f"{isa}-i32x16"]


def words(values: Sequence[int], length: int = 0) -> Any:
    return (ctypes.c_ssize_t * max(length, len(values)))(*values)


class HalideBuffer(ctypes.Structure):
    """A halide_buffer_t that views a NumPy array."""

    _fields_ = (
        ("device", ctypes.c_uint64),
        ("device_interface", ctypes.c_void_p),
        ("host", ctypes.c_void_p),
        ("flags", ctypes.c_uint64),
        ("type", ctypes.c_uint32),
        ("dimensions", ctypes.c_int32),
        ("dim", ctypes.c_void_p),
        ("padding", ctypes.c_void_p),
    )

    def __init__(self, array: np.ndarray) -> None:
        axes = zip(array.shape[::-1], array.strides[::-1], strict=True)
        self.axes = np.array([(0, n, step // array.itemsize, 0) for n, step in axes], np.int32)
        self.host, self.dimensions, self.dim = array.ctypes.data, array.ndim, self.axes.ctypes.data
        self.type = "iuf".index(array.dtype.kind) | 8 * array.itemsize << 8 | 1 << 16
