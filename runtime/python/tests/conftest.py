import importlib
import os
import runpy
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import kernelc
import pytest
from hypothesis import settings

KERNELS = Path(__file__).with_name("kernels.k")

settings.register_profile("quick", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("quick")

# The pool then has workers however few CPUs there are.
os.environ["KERNELRT_THREADS"] = "3"


def need(module):
    """Without it a test is skipped, but in CI it fails."""
    return importlib.import_module(module) if os.environ.get("CI") else pytest.importorskip(module)


def command(*args, **environment):
    """Runs the installed `kernelc` where there is no C compiler."""
    scripts = sysconfig.get_path("scripts")
    environment = {**os.environ, "PATH": scripts, "CC": "", **environment}
    return subprocess.run(
        [f"{scripts}/kernelc", *map(str, args)], env=environment, capture_output=True, text=True, check=False
    )


def python(code, **environment):
    arguments = [sys.executable, "-c", textwrap.dedent(code)]
    done = subprocess.run(
        arguments, env={**os.environ, **environment}, capture_output=True, text=True, timeout=60, check=False
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="session", autouse=True)
def _cache(tmp_path_factory):
    os.environ["KERNELC_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    done = command("build", KERNELS, "-o", folder)
    assert done.returncode == 0, done.stderr
    return folder


@pytest.fixture(scope="session")
def k(built):
    return kernelc.load(built)


@pytest.fixture
def module(tmp_path, monkeypatch):
    """Runs text as `module.py`, after a first line of imports, in a folder of its own."""
    monkeypatch.chdir(tmp_path)

    def run(text):
        imports = "import math; import numpy as np; from kernelc import kernel"
        Path("module.py").write_text(imports + textwrap.dedent(text))
        return runpy.run_path("module.py")

    return run
