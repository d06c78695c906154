"""What the build back end makes. `tests/install` goes on to install each."""

import os
import re
import runpy
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from conftest import need
from packaging.tags import mac_platforms

PROJECT = Path(__file__).parents[1]


@pytest.fixture
def hook():
    need("hatchling")
    return runpy.run_path(str(PROJECT / "cargo_hook.py"))


def test_a_free_threaded_python_is_refused(hook, monkeypatch):
    monkeypatch.setitem(sysconfig.get_config_vars(), "Py_GIL_DISABLED", 1)
    with pytest.raises(RuntimeError, match="needs a Python with the GIL"):
        hook["CargoHook"](PROJECT, {}, None, None, "dist", "wheel").initialize("standard", {})


@pytest.mark.parametrize(
    ("pythons", "machine", "tag"),
    [
        ("linux-x86_64", "x86_64", "linux_x86_64"),
        ("macosx-10.13-universal2", "x86_64", "macosx_10_13_x86_64"),
        ("macosx-10.13-universal2", "arm64", "macosx_11_0_arm64"),
        ("macosx-11-arm64", "arm64", "macosx_11_0_arm64"),
        ("macosx-14.5-arm64", "arm64", "macosx_14_0_arm64"),
        ("macosx-14.5-x86_64", "x86_64", "macosx_14_0_x86_64"),
    ],
)
def test_a_wheels_tag(hook, pythons, machine, tag):
    assert hook["platform_tag"](pythons, machine) == tag
    assert tag.startswith("linux") or tag in mac_platforms((14, 5), machine)


def test_the_sdist_has_all_that_cargo_reads(tmp_path):
    need("hatchling")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", tmp_path], cwd=PROJECT, check=True)
    [sdist] = tmp_path.iterdir()
    shutil.unpack_archive(sdist, tmp_path)
    [workspace] = tmp_path.glob("*/workspace")
    cargo = [os.environ.get("CARGO", "cargo"), "tree", "--locked", "--workspace", "--depth=0"]
    subprocess.run(cargo, cwd=workspace, check=True)
    for source in workspace.glob("compiler/src/**/*.rs"):
        for included in re.findall(r'include_(?:str|bytes)!\("(.*?)"\)', source.read_text()):
            assert (source.parent / included).exists()
    for folder in ("compiler/prelude", "runtime/include", "runtime/js/src"):
        assert set(os.listdir(PROJECT.parents[1] / folder)) - {"derive"} == set(os.listdir(workspace / folder))
    assert not list(workspace.parent.glob("kernelc/_bin"))
