"""Measure the time and memory of `kernelc build` against ISPC's, and what a kernel adds to a C program.

It needs x86-64 Linux, cc, a release build of kernelc, and ISPC in $ISPC, on the path or where peers/run put it.
"""

import argparse
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import page

HERE = Path(__file__).resolve().parent
SUITE = HERE / "peers" / "suite"
ROUNDS = 3

PROGRAM = """\
#include <stdio.h>
#include "k.h"
int main(int count, char **words) {
    float a = 0.5f, x[] = {count, 2, 3}, y[] = {0, 0, 0};
    char *args[] = {(char *)&a, (char *)x, (char *)x, (char *)y};
    intptr_t dimensions[] = {3}, steps[] = {0, 4, 4, 4};
    int status = CALL;
    printf("%g", y[2]);
    return status;
}
"""
KERNEL = "kernel axpy(a: ... * float32, x: ... * float32, y: ... * float32) -> ... * float32:\n    return a * x + y\n"
CALLS = {
    "A plain C expression": "(y[2] = a * x[2] + x[2], 0)",
    "The kernel's loop, called directly": "k__axpy__f32_f32_f32_f32(args, dimensions, steps, NULL)",
    "The kernel, through the runtime": (
        "k_axpy(kernelrt_float(a), kernelrt_f32(x, 3), kernelrt_f32(x, 3), kernelrt_f32(y, 3))"
    ),
}


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float


def measure(command: Sequence[str | Path], folder: Path) -> Cost:
    """A child's peak memory is at least this process's, which is why this script imports nothing large."""
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"error: {command[0]} ended with {os.waitstatus_to_exitcode(status)}")
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def tenfold(source: str) -> str:
    """Ten copies of a file, each with its own names for the kernels, helpers and constants."""
    names = "|".join(re.findall(r"(?m)^(?:kernel |def )?(\w+)(?:\(| =)", source))
    return "\n".join(re.sub(rf"\b({names})\b", rf"\1_{copy}", source) for copy in range(10))


def build_costs(kernelc: Path, ispc: Path, folder: Path) -> str:
    source = (SUITE / "kernels.k").read_text()
    count = len(re.findall(r"(?m)^kernel ", source))
    (folder / "ten.k").write_text(tenfold(source))
    peer: list[str | Path] = [ispc, "-O3", "--pic", "--woff", SUITE / "peers.ispc", "-o", "peers.o"]
    commands: dict[str, list[str | Path]] = {
        f"kernelc, {count} kernels, four variants": [kernelc, "build", SUITE / "kernels.k"],
        "ISPC, the same kernels, AVX-512 only": [*peer, "--target=avx512skx-i32x16"],
        "ISPC, the same kernels, four targets": [*peer, "--target=sse2-i32x4,avx1-i32x8,avx2-i32x8,avx512skx-i32x16"],
        f"kernelc, {10 * count} kernels, four variants": [kernelc, "build", "ten.k"],
    }
    rounds = [[measure(command, folder) for command in commands.values()] for _ in range(ROUNDS)]
    costs = [min(runs) for runs in zip(*rounds, strict=True)]
    rows = (
        [title, f"{seconds:.2f} s", f"{seconds / costs[0].seconds:.1f}×", f"{cpu:.2f} s", f"{memory:.0f} MiB"]
        for title, (seconds, cpu, memory) in zip(commands, costs, strict=True)
    )
    return page.table(["Build", "Time", "Over the first", "CPU time", "Peak memory"], rows)


def program_sizes(kernelc: Path, folder: Path) -> str:
    def kibibytes(call: str) -> float:
        link = ["cc", "-O2", "-s", f"-DCALL={call}", "main.c", "-Ibuild", "build/libk.a", "build/libkernelrt.a", "-lm"]
        subprocess.run(link, cwd=folder, check=True)
        if (printed := subprocess.check_output([folder / "a.out"], text=True)) != "4.5":
            raise SystemExit(f"error: {call} gave {printed}, not 4.5")
        return (folder / "a.out").stat().st_size / 1024

    (folder / "k.k").write_text(KERNEL)
    (folder / "main.c").write_text(PROGRAM)
    subprocess.run([kernelc, "build", "k.k"], cwd=folder, check=True)
    sizes = [kibibytes(call) for call in CALLS.values()]
    rows = ([title, f"{size:.0f} KiB", f"{size - sizes[0]:.0f} KiB"] for title, size in zip(CALLS, sizes, strict=True))
    return page.table(["`a * x + y` as", "Stripped program", "Growth"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernelc", type=Path)
    parser.add_argument("--write", action="store_true", help="also put the tables in docs/performance.md")
    arguments = parser.parse_args()
    installed = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target")) / "peers/ispc/bin/ispc"
    ispc = shutil.which(os.environ.get("ISPC") or shutil.which("ispc") or installed)
    if not ispc:
        parser.error("cannot find ISPC: set ISPC, or let benchmarks/peers/run install it")
    kernelc = arguments.kernelc.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sections = {"build": build_costs(kernelc, Path(ispc).resolve(), folder), "size": program_sizes(kernelc, folder)}
    print(*sections.values(), sep="\n\n")
    if arguments.write:
        page.fill(sections)


if __name__ == "__main__":
    main()
