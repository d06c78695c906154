"""A file may be saved after its import. A kernel is then what Python would run, or is refused."""

import importlib
import sys
import zipfile
from pathlib import Path

import kernelc
import pytest
from conftest import python
from kernelc import kernel

GAINS = """\
from __future__ import annotations
import math

def gain(x: float) -> float:
    y = 1
    if x > 100:
        y = 0
        x = x + 1
    return 2 * math.fabs(x) * y

def scaler(factor):
    def scale(x):
        return factor * x
    return scale
"""


@pytest.fixture
def gains(tmp_path, monkeypatch):
    (tmp_path / "gains.py").write_text(GAINS)
    monkeypatch.syspath_prepend(tmp_path)
    yield importlib.import_module("gains")
    del sys.modules["gains"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("2 *", "300 *"),
        ("2 *", "2. *"),
        ("x + 1", "x - 1"),
        ("fabs", "sqrt"),
        ("        x = x + 1", "    x = x + 1"),
        ("def gain", "def loss"),
        ("return 2", "return ) 2"),
    ],
)
def test_a_changed_function_is_refused(gains, old, new):
    @kernel
    def amplify(x):
        return gains.gain(x)

    Path(gains.__file__).write_text(GAINS.replace(old, new))
    for run in (lambda: amplify(10.0), lambda: kernel(gains.gain), lambda: kernel("float64 -> float64")(gains.gain)):
        with pytest.raises(kernelc.CompileError, match="gains.py has changed since `gain` was defined; reload"):
            run()


def test_a_reloaded_function_is_compiled(gains):
    Path(gains.__file__).write_text(GAINS.replace("2 *", "300 *"))
    assert kernel(importlib.reload(gains).gain)(10.0) == 3000


def test_a_function_that_only_moved_is_found(gains):
    impostor = "\n\n\ndef gain(x):\n    return 300 * x\n"
    Path(gains.__file__).write_text(GAINS.replace("import math\n", f"import math{impostor[2:]}\n# A comment.\n"))
    assert (kernel(gains.gain)(10.0), kernel(gains.scaler(3))(10.0)) == (20, 30)


def test_a_changed_closure_is_refused(gains):
    Path(gains.__file__).write_text(GAINS.replace("factor * x", "factor + x"))
    with pytest.raises(kernelc.CompileError, match="has changed since `scale`"):
        kernel(gains.scaler(3))


def test_a_file_that_was_saved_before_kernelc_was_imported(tmp_path):
    (tmp_path / "gains.py").write_text(GAINS)
    code = """
        import gains, pathlib
        path = pathlib.Path(gains.__file__)
        path.write_text(path.read_text().replace("2 *", "300 *"))
        import kernelc
        try:
            kernelc.kernel(gains.gain)
        except kernelc.CompileError as error:
            print(error)
    """
    assert "has changed since" in python(code, PYTHONPATH=str(tmp_path))


def test_a_module_in_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "app.zip", "w") as archive:
        archive.writestr("gains.py", GAINS)
    code = "import gains, kernelc; print(kernelc.kernel(gains.gain)(10.0))"
    assert python(code, PYTHONPATH=str(tmp_path / "app.zip")) == "20.0\n"
