"""gdb on a kernel's Python lines."""

import os
import shutil
import subprocess
import sys

import pytest

SCRIPT = """\
import numpy as np
from kernelc import kernel

def shifted(x):
    return x - np.max(x)

@kernel("... * N * float32 -> ... * float32")
def total(x):
    y = shifted(x)
    return np.sum(np.exp(y))

total(np.ones(5, np.float32))
"""


@pytest.mark.skipif(sys.platform != "linux" or not (shutil.which("gdb") or os.environ.get("CI")), reason="needs gdb")
def test_gdb_stops_on_a_line_of_python(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    steps = ["set breakpoint pending on", "tbreak script.py:5", "run", "tbreak script.py:10", "c", "bt", "c"]
    options = [word for step in steps for word in ("-ex", step)]
    gdb = ["gdb", "-nx", "-batch", *options, "--args", sys.executable, "script.py"]
    said = subprocess.run(gdb, cwd=tmp_path, capture_output=True, text=True, timeout=100, check=False).stdout
    for words in ["5\t    return x - np.max(x)", "#0  total () at ", "script.py:10", "_PyEval_", "exited normally"]:
        assert words in said
