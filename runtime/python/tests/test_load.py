import json
import platform
import shutil
import sys
from pathlib import Path

import kernelc
import numpy as np
import pytest
from conftest import KERNELS, command, python
from kernelc._code import Code


def test_a_source_file_is_compiled_again_when_it_or_an_import_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    source = "\ufefffrom common import A\r\nkernel f(x: ... * int64) -> ... * int64:\r\n    assert x, 'zero'\r\n    return {}"
    for constant, result, expected in [(1, "x + A", 11), (2, "x + A", 12), (2, "x * A", 20)]:
        Path("common.k").write_text(f"A = {constant}")
        Path("-k.k").write_text(source.format(result))
        assert kernelc.load("-k.k").f(10) == expected
    monkeypatch.delattr("os.posix_spawn")
    with pytest.raises(AssertionError, match=r"-k.k:3:\d+: zero\n    assert x, 'zero'$"):
        kernelc.load("-k.k").f(0)


def test_a_source_files_errors(tmp_path):
    path = tmp_path / "bad.k"
    with pytest.raises(FileNotFoundError):
        kernelc.load(path)
    path.write_text("kernel f(x: ... * int8) -> ... * int8:\n    return y\n")
    with pytest.raises(kernelc.CompileError, match="return y") as caught:
        kernelc.load(path)
    assert (caught.value.filename, caught.value.lineno) == (str(path), 2)


def test_a_built_folder_needs_no_linker_and_no_compiler(built):
    assert not list(built.glob("*.so"))
    code = f"""
        import sys, kernelc
        print(kernelc.load({str(built)!r}).total([1.0, 2.0]), "kernelc._compile" in sys.modules)
    """
    assert python(code).split() == ["3.0", "False"]


def test_other_products_of_a_build(built, tmp_path):
    with pytest.raises(ValueError, match="load the folder that it is in"):
        kernelc.load(built / "libkernels.a")
    (tmp_path / "kernels.wasm").touch()
    with pytest.raises(ValueError, match="was built for wasm32"):
        kernelc.load(tmp_path)


def test_a_missing_kernel(k):
    with pytest.raises(AttributeError, match="has no kernel 'softmx'; it has plus, minus"):
        k.softmx  # noqa: B018


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("kernels.o", lambda data: data[: len(data) // 2], "cannot load"),
        ("kernels.o", lambda data: data.replace(b"Scale x", b"Scale y"), "damaged"),
        ("kernels.json", lambda data: data[:50], "cannot load"),
        ("kernels.json", lambda data: b"[]", "not the manifest"),
        ("kernels.json", lambda data: data.replace(b'"format": 2', b'"format": 3'), "has format 3"),
        ("kernels.json", lambda data: data.replace(b'"target": "', b'"target": "z'), "was built for z"),
        ("kernels.json", lambda data: data.replace(b"bfloat16", b"float16"), "different builds"),
    ],
)
def test_a_damaged_folder(built, tmp_path, name, damage, message):
    for own in ("kernels.o", "kernels.json"):
        data = (built / own).read_bytes()
        (tmp_path / own).write_bytes(damage(data) if own == name else data)
    with pytest.raises(ValueError, match=message):
        kernelc.load(tmp_path)


def test_a_folder_of_several_libraries(built, tmp_path):
    with pytest.raises(FileNotFoundError, match="there is no library"):
        kernelc.load(tmp_path)
    for name in ("a.o", "a.json", "b.o", "b.json"):
        shutil.copy(built / f"kernels.{name[2:]}", tmp_path / name)
    with pytest.raises(ValueError, match="several libraries"):
        kernelc.load(tmp_path)
    assert kernelc.load(tmp_path / "b.json").total([1.0]) == 1


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only there do macOS and Linux share a calling convention")
def test_a_mach_o_object_links(tmp_path):
    source = tmp_path / "mac.k"
    source.write_text("T = [1, 5, 9]\nkernel f(x: N * float64, i: int64) -> N * float64:\n    return sort(x) * T[i]")
    assert command("build", source, "-o", tmp_path, "--target", "x86_64-apple-darwin").returncode == 0
    manifest = {**json.loads((tmp_path / "mac.json").read_text()), "target": f"x86_64-{sys.platform}"}
    library = kernelc.Library("mac", {"f": Code((tmp_path / "mac.o").read_bytes(), json.dumps(manifest), {})})
    assert library.f(np.float64([2, 1]), 1).tolist() == [5, 10]


def test_the_command_is_installed():
    assert command("--version").stdout.split() == ["kernelc", kernelc.__version__]
    assert command("run", KERNELS, "halve", "3").stdout.strip() == "1.5"
