"""`kernelc build module.py`"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import kernelc
import numpy as np
import pytest
from conftest import command, need, python

MODULE = """\
import numpy as np
from kernelc import kernel
from shared import GAIN, amplify

@kernel("... * N * float32 -> ... * float32")
def power(x):
    "The mean square."
    assert len(x) > 0, "no samples"
    return np.mean(amplify(x) ** 2)

@kernel("... * float32 -> ... * float32")
def louder(x):
    return x * GAIN

@kernel
def sketch(x):
    return x

print("the module says", louder(1.0))
if __name__ == "__main__":
    raise SystemExit("this is not a script")
"""

MAIN = """\
#include <stdio.h>
#include "signal_tools.h"
int main(void) {
    float x[] = {1, 3}, y;
    if (signal_tools_power(kernelrt_f32(x, 2), kernelrt_scalar(KERNELRT_FLOAT32, &y))) return 1;
    printf("%g", y);
}
"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shared.py").write_text("GAIN = 2\ndef amplify(x):\n    return GAIN * x\n")
    Path("signal_tools.py").write_text(MODULE)


def test_a_prototype_ships_to_c_unchanged():
    done = command("build", "signal_tools.py")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    kernels = json.loads(Path("build/signal_tools.json").read_text())["kernels"]
    assert [(kernel["name"], kernel["doc"]) for kernel in kernels] == [("power", "The mean square."), ("louder", "")]
    with pytest.raises(AssertionError, match=r"^signal_tools.py:8:\d+: no samples"):
        kernelc.load("build").power(np.float32([]))

    Path("main.c").write_text(MAIN)
    subprocess.run(["cc", "main.c", "-Ibuild", "build/libsignal_tools.a", "build/libkernelrt.a", "-lm"], check=True)
    assert subprocess.check_output("./a.out", text=True) == "20"


def test_the_other_commands_take_a_module():
    assert command("run", "signal_tools.py", "power", "[1, 3]").stdout.strip() == "20.0"
    assert "13 |     return x * GAIN" in command("explain", "signal_tools.py").stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("** 2", "** two", "signal_tools.py:9:34"),
        ("x * GAIN", "x * np", "signal_tools.py:13:16"),
        ("def louder", "def power", "two kernels are named `power`"),
        ("import GAIN", "import LOSS", "ImportError"),
        ('@kernel("', '# ("', "has no kernel with a signature"),
    ],
)
def test_errors(old, new, message):
    Path("signal_tools.py").write_text(MODULE.replace(old, new))
    done = command("build", "signal_tools.py")
    assert done.returncode == 1 and message in done.stderr, done.stderr
    assert not Path("build").exists()


def test_a_missing_python():
    done = command("build", "signal_tools.py", KERNELC_PYTHON="./absent")
    assert done.returncode == 1 and "cannot run ./absent" in done.stderr


def test_the_example_library_ships_its_kernels_in_its_wheel(tmp_path):
    need("hatchling")
    shutil.copytree(Path(__file__).parents[3] / "examples/python", "example")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel"], cwd="example", check=True)
    [wheel] = Path("example/dist").iterdir()
    shutil.unpack_archive(wheel, "installed", "zip")
    shutil.rmtree("example")
    code = """
        import sys, smoothing
        print(smoothing.ewma([4.0, 8.0], 0.25), smoothing.smoothstep(0.5), "kernelc._compile" in sys.modules)
    """
    assert python(code, PYTHONPATH="installed") == "[4. 5.] 0.5 False\n"
