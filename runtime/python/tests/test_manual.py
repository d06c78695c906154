import doctest
import json
import re
import shutil
import subprocess
from pathlib import Path

import kernelc
import numpy as np
import pytest
from conftest import command, need

ROOT = Path(__file__).parents[3]

C_MAIN = """
#include <stdio.h>
#include "HEADER"
int main(void) {
    float ws[] = {1, 2}, xs[] = {1, 0, 2, 1}, ys[] = {3, 1}, slope[2];
    kernelrt_array x = kernelrt_dense(KERNELRT_FLOAT32, xs, 2, (size_t[]){2, 2});
    kernelrt_array w = kernelrt_f32(ws, 2), y = kernelrt_f32(ys, 2), result = kernelrt_f32(slope, 2);
    if (CALL) return 1;
    printf("[%g, %g]", slope[0], slope[1]);
}
"""

NODE_MAIN = """
import { load } from "./MODULE";
const w = Float32Array.of(1, 2), x = { data: Float32Array.of(1, 0, 2, 1), shape: [2, 2] }, y = Float32Array.of(3, 1);
console.log(JSON.stringify([...CALL.data]));
"""


@pytest.mark.parametrize(
    "page", ["docs/python.md", "docs/numba.md", "docs/derivatives.md", "runtime/python/kernelc/__init__.py"]
)
def test_the_examples_print_what_they_show(page, monkeypatch):
    need("pyarrow")
    monkeypatch.chdir(ROOT)
    results = doctest.testfile(page, module_relative=False)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("host", ["C", "Node", "wheel"])
def test_the_readme_ships_a_numpy_function(host, tmp_path, monkeypatch):
    section = (ROOT / "README.md").read_text().split("## From NumPy")[1].split("\n## ")[0]
    [row] = (line for line in section.splitlines() if line.startswith("|") and f"{host}]" in line)
    run, call = (re.findall("`(.*?)`", cell) for cell in row.split("|")[2:4])
    monkeypatch.chdir(tmp_path)
    Path("model.py").write_text(section.split("```python\n")[1].split("```")[0])
    done = command(*run[0].split()[1:])
    assert done.returncode == 0, done.stderr

    w, x, y = np.float32([1, 2]), np.float32([[1, 0], [2, 1]]), np.float32([3, 1])
    if host == "C":
        Path("main.c").write_text(C_MAIN.replace("HEADER", call[1]).replace("CALL", call[0]))
        subprocess.run(["cc", "main.c", "build/libmodel.a", "build/libkernelrt.a", "-lm"], check=True)
        slope = json.loads(subprocess.check_output("./a.out"))
    elif host == "Node":
        if not shutil.which("node"):
            pytest.skip("there is no Node")
        Path("package.json").write_text('{"type": "module"}')
        Path("main.js").write_text(NODE_MAIN.replace("MODULE", call[1]).replace("CALL", call[0]))
        slope = json.loads(subprocess.check_output(["node", "main.js"]))
    else:
        Path("package").mkdir()
        for name in run[1:]:
            shutil.copy(f"build/{name}", "package")
        slope = eval(call[0], {"kernelc": kernelc, "folder": "package", "w": w, "x": x, "y": y}).tolist()
    assert slope == (2 * x.T @ (x @ w - y) / len(y)).tolist()
