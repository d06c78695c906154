import platform
import shutil
import sys
from pathlib import Path

import kernelc
import pytest
from conftest import command

FORMATS = Path(__file__).parents[3] / "tests" / "formats"


@pytest.mark.parametrize("name", ["k.o", "libk.a", "k.json"])
def test_files_of_different_builds_are_refused(tmp_path, name):
    for folder, step in [("old", 1), ("new", 2)]:
        (tmp_path / "k.k").write_text(f"kernel f(x: ... * int64) -> ... * int64:\n    return x + {step}")
        assert command("build", tmp_path / "k.k", "-o", tmp_path / folder, "--gpu", "none").returncode == 0
        assert kernelc.load(tmp_path / folder).f(0) == step
    shutil.copy(tmp_path / "new" / name, tmp_path / "old")
    with pytest.raises(ValueError, match="are of different builds"):
        kernelc.load(tmp_path / "old")


@pytest.mark.skipif((sys.platform, platform.machine()) != ("linux", "x86_64"), reason="they were built for that")
@pytest.mark.parametrize(("own", "other"), [("1", "1-stamped"), ("1-stamped", "1")])
def test_a_stored_folder_loads_with_its_own_object_only(tmp_path, own, other):
    assert dir(kernelc.load(FORMATS / own)) == ["halve", "steps"]
    shutil.copy(FORMATS / own / "stored.json", tmp_path)
    shutil.copy(FORMATS / other / "stored.o", tmp_path)
    with pytest.raises(ValueError, match="are of different builds"):
        kernelc.load(tmp_path)
