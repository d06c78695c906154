"""Gives a wheel the native module and the compiler, which Cargo builds, and gives an sdist their sources."""

import json
import os
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FLAGS = "--release --locked -p kernelc -p kernelc-python"

# For each of Cargo's targets, its place in the wheel.
PLACES = {("kernelc", "bin"): "kernelc/_bin/kernelc", ("kernelc_python", "cdylib"): "kernelc/_native.abi3.so"}

# What Cargo reads. It must find every member of the workspace, or the lock file would not be its own.
SOURCES = [
    "Cargo.*",
    ".cargo/*",
    *(f"{folder}/**/{name}" for folder in ("compiler", "runtime", "tests") for name in ("Cargo.toml", "*.rs")),
    "compiler/cmake/*",
    "compiler/prelude/**/*.k",
    "compiler/src/**/*.*",
    "runtime/**/include/*",
    "runtime/js/src/**/*.*",
]


def platform_tag(platform: str, machine: str) -> str:
    """Cargo builds for this machine alone, even under a universal Python."""
    if not platform.startswith("macosx-"):
        return platform.replace("-", "_").replace(".", "_")
    major, minor, *_ = map(int, f"{platform.split('-')[1]}.0".split("."))
    # Arm Macs start at macOS 11, and from then on installers take no minor version but 0.
    if machine == "arm64" or major >= 11:
        major, minor = max(major, 11), 0
    return f"macosx_{major}_{minor}_{machine}"


class CargoHook(BuildHookInterface[Any]):
    @property
    def workspace(self) -> Path:
        root = Path(self.root)
        return root / "workspace" if (root / "PKG-INFO").exists() else root.parents[1]

    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self.stage = tempfile.TemporaryDirectory()
        if self.target_name == "sdist":
            for path in sorted({path for pattern in SOURCES for path in self.workspace.glob(pattern)}):
                build_data["force_include"][str(path)] = f"workspace/{path.relative_to(self.workspace)}"
            return
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            raise RuntimeError("kernelc needs a Python with the GIL, and this is a free-threaded build")
        for built, place in self.build_with_cargo().items():
            copy = Path(self.root if version == "editable" else self.stage.name, place)
            copy.parent.mkdir(parents=True, exist_ok=True)
            # A process may be running the old one.
            copy.unlink(missing_ok=True)
            shutil.copy(built, copy)
            if version != "editable":
                subprocess.run(["strip", "-x", "-S", copy], check=True)
                build_data["force_include"][str(copy)] = place
        build_data.update(
            pure_python=False, tag=f"cp311-abi3-{platform_tag(sysconfig.get_platform(), os.uname().machine)}"
        )

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.stage.cleanup()

    def build_with_cargo(self) -> dict[str, str]:
        cargo = shutil.which(os.environ.get("CARGO", "cargo"))
        if cargo is None:
            raise RuntimeError("building kernelc from source needs Rust (https://rustup.rs); a wheel does not")
        flags = shlex.split(os.environ.get("KERNELC_CARGO_FLAGS", FLAGS))
        command = [cargo, "build", "--message-format=json-render-diagnostics", *flags]
        output = subprocess.run(command, cwd=self.workspace, stdout=subprocess.PIPE, check=True).stdout
        built = {}
        for message in map(json.loads, output.splitlines()):
            if message["reason"] == "compiler-artifact" and not message["profile"]["test"]:
                built[message["target"]["name"], message["target"]["kind"][0]] = message["filenames"][0]
        return {built[target]: place for target, place in PLACES.items()}
