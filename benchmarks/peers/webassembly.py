"""Times the suite's kernels as WebAssembly against kernelc's own 128-bit native code, with their arrays in cache.

It needs x86-64 Linux with FMA, gcc, objcopy, NumPy, SciPy, `npm ci` and chromium. It fails if a result is wrong, or
if the variant that the engine would choose is below the target.
"""

import argparse
import base64
import json
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from contestants import Builder, extract, program, words
from problem import Problem

HERE = Path(__file__).resolve().parent
VARIANTS = ("relaxed", "simd128")
TARGET = 0.6
SAMPLE_SECONDS = 0.01  # a hundred ticks of a page's clock
WARM_UP_SECONDS = 0.2  # lets the engine's optimising compiler finish
ROUNDS = 15

Timer = Callable[[int], float]  # the seconds that so many calls take


class Engine:
    """The other end is webassembly.js."""

    def __init__(self, name: str) -> None:
        command = ["node", "--experimental-wasm-relaxed-simd", str(HERE / "webassembly.js"), name]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, *request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline() or sys.exit("error: the engine stopped"))


def native(builder: Builder, name: str, problem: Problem) -> Timer:
    builder.execute(builder.compiler, "build", f"{name}.k", "-o", ".")
    manifest = json.loads((builder.scratch / f"{name}.json").read_text())
    symbol = manifest["kernels"][0]["loops"][0]["symbol"] + "__avx_fma"
    builder.execute("objcopy", f"--globalize-symbol={symbol}", f"{name}.o")
    tables = [words(table) for table in (problem.pointers, *problem.layout(problem.kernel.gufunc))]
    call = builder.by_reference(builder.link(name, f"{name}.o")[symbol], tables)

    def timer(times: int) -> float:
        start = time.perf_counter()
        call(times)
        return time.perf_counter() - start

    timer(1)
    return timer


def webassembly(engine: Engine, module: Path, variant: str, problem: Problem) -> Timer:
    """Leaves the variant's result in the problem's output."""
    problem.output.view(np.uint8)[...] = 0xA5
    offsets = [pointer - problem.arena.ctypes.data for pointer in problem.pointers]
    encoded = [base64.b64encode(data).decode() for data in (module.read_bytes(), problem.arena.tobytes())]
    layout = problem.layout(problem.kernel.gufunc)
    after = engine.ask("prepare", variant, f"{module.stem}.0", *encoded, offsets, *layout)
    problem.arena[...] = np.frombuffer(base64.b64decode(after), np.uint8)
    return lambda times: engine.ask("time", variant, times)


def best_times(timers: list[Timer]) -> list[float]:
    """The seconds for one call of each, from samples taken in turns."""
    counts = []
    for timer in timers:
        count, start = 1, time.perf_counter()
        while (is_short := timer(count) < SAMPLE_SECONDS) or time.perf_counter() - start < WARM_UP_SECONDS:
            count *= 2 if is_short else 1
        counts.append(count)
    rounds = [[timer(count) / count for timer, count in zip(timers, counts, strict=True)] for _ in range(ROUNDS)]
    return [min(samples) for samples in zip(*rounds, strict=True)]


def measure(builder: Builder, engine: Engine, name: str, problem: Problem) -> list[float]:
    """Native code's time, and then each variant's."""
    (builder.scratch / f"{name}.k").write_text(extract((builder.suite / "kernels.k").read_text(), name))
    builder.execute(builder.compiler, "build", f"{name}.k", "-o", ".", "--target", "wasm32")
    timers = [native(builder, name, problem)]
    native_bits = problem.output.tobytes()
    for variant in VARIANTS:
        timers.append(webassembly(engine, builder.scratch / f"{name}.wasm", variant, problem))
        if not problem.error() <= problem.kernel.tolerance:
            sys.exit(f"error: {name} is wrong in {variant}")
        if variant == "relaxed" and problem.output.tobytes() != native_bits:
            sys.exit(f"error: {name} lacks the native bits in {variant}")
    return best_times(timers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernelc")
    parser.add_argument("--engine", choices=("chromium", "node"), default="chromium")
    parser.add_argument("--only", type=lambda names: names.split(","), help="kernels, with commas between")
    options = parser.parse_args()
    kernels = runpy.run_path(str(HERE / "suite" / "suite.py"))["KERNELS"]
    engine, speeds = Engine(options.engine), []
    print(f"{'kernel':16}{'native µs':>10}", *(f"{variant:>9}" for variant in VARIANTS))
    with tempfile.TemporaryDirectory() as scratch, engine.process:
        builder = Builder(HERE / "suite", Path(scratch), program(options.kernelc))
        for name in options.only or kernels:
            own, *others = measure(builder, engine, name, Problem(kernels[name], "cache"))
            speeds.append([own / other for other in others])
            print(f"{name:16}{own * 1e6:10.1f}", *(f"{speed:8.2f}×" for speed in speeds[-1]), flush=True)
    means = [statistics.geometric_mean(column) for column in zip(*speeds, strict=True)]
    print(f"{'geometric mean':26}", *(f"{mean:8.2f}×" for mean in means))
    if means[0] < TARGET:
        sys.exit(f"error: the target is {TARGET}×")


if __name__ == "__main__":
    main()
