"""Builds the native module and the compiler with Cargo, and puts both in the wheel."""

import json
import os
import shlex
import shutil
import subprocess
import sysconfig
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FLAGS = "--release --locked -p kernelc -p kernelc-python"

# For each of Cargo's targets, its place in the wheel.
PLACES = {("kernelc", "bin"): "kernelc/_bin/kernelc", ("kernelc_python", "cdylib"): "kernelc/_native.abi3.so"}


def platform_tag(platform: str, machine: str) -> str:
    """Cargo builds for this machine alone, even under a universal Python. No Arm Mac has a tag before macOS 11."""
    if platform.startswith("macosx-10.") and machine == "arm64":
        platform = "macosx-11.0-arm64"
    return platform.replace("-", "_").replace(".", "_").replace("universal2", machine)


class CargoHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("kernelc has no editable install; leave out -e")
        if sysconfig.get_config_var("Py_GIL_DISABLED"):
            raise RuntimeError("kernelc needs a Python with the GIL, and this is a free-threaded build")
        self.stage = tempfile.TemporaryDirectory()
        for built, place in self.build_with_cargo().items():
            copy = shutil.copy(built, self.stage.name)
            subprocess.run(["strip", "-x", "-S", copy], check=True)
            build_data["force_include"][copy] = place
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
        output = subprocess.run(
            command, cwd=os.path.join(self.root, "../.."), stdout=subprocess.PIPE, check=True
        ).stdout
        built = {}
        for message in map(json.loads, output.splitlines()):
            if message["reason"] == "compiler-artifact" and not message["profile"]["test"]:
                built[message["target"]["name"], message["target"]["kind"][0]] = message["filenames"][0]
        return {built[target]: place for target, place in PLACES.items()}
