"""Compiles the kernels while the wheel is built, so that its users never wait for a compiler."""

import subprocess
import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging.tags import platform_tags


class KernelsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        subprocess.run([sys.executable, "-m", "kernelc", "build", "kernels.py"], cwd=self.root, check=True)
        package = self.metadata.name.replace("-", "_")
        for name in ("kernels.o", "kernels.json"):
            build_data["force_include"][f"{self.root}/build/{name}"] = f"{package}/{name}"
        # The code suits every Python, and every CPU of this architecture.
        build_data.update(pure_python=False, tag=f"py3-none-{next(platform_tags())}")
