"""Checks the contestants, then times them."""

from __future__ import annotations

import json
import math
import os
import signal
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from functools import partial

import numpy as np
from problem import FOOTPRINT, PATIENCE, Call, Entries, Kernel, Problem, describe

SPELL = {"cache": 0.025, "memory": 0.5}  # seconds of timing for each contestant, at a stretch
SWEEPS = 10  # spells at the cache size
BATCH = 0.5e-3  # seconds that one sample lasts, at least
MIN_ROUNDS = 3


@dataclass
class Result:
    seconds: float | None = None  # for one call
    error: float | None = None
    failure: str | None = None


@dataclass
class Row:
    kernel: str
    size: str
    elements: int
    bytes: int
    tolerance: float
    results: dict[str, Result]

    def seconds(self, *names: str) -> float | None:
        """The best time among these contestants, if any has one."""
        times = (self.results[name].seconds for name in names if name in self.results)
        return min(filter(None, times), default=None)

    def speedup(self, name: str, *rivals: str) -> float | None:
        ours, theirs = self.seconds(name), self.seconds(*rivals)
        return theirs / ours if ours and theirs else None


class Contest:
    """One kernel at one size. Making it checks every contestant."""

    def __init__(self, name: str, kernel: Kernel, size: str, entries: Entries) -> None:
        self.name, self.size, self.problem = name, size, Problem(kernel, size)
        self.results: list[tuple[str, Result]] = []
        self.runners: list[tuple[Call, Result]] = []
        for who, built in entries.items():
            if isinstance(built, str):
                self.results.append((who, Result(failure=built)))
                continue
            for entry in built:
                try:
                    call = entry(self.problem)
                    result = in_child(partial(check, self.problem, call))
                except Exception as error:  # noqa: BLE001
                    result = Result(failure=describe(error))
                self.results.append((who, result))
                if not result.failure:
                    self.runners.append((call, result))

    def race(self) -> Row:
        """Time for a spell, and give the best so far. Of several builds, the fastest counts."""
        spell = best_times([call for call, _ in self.runners], self.size)
        for (_, result), seconds in zip(self.runners, spell, strict=True):
            result.seconds = min(seconds, result.seconds or math.inf)
        results = dict(sorted(self.results, key=lambda pair: -(pair[1].seconds or math.inf)))
        arrays, tolerance = self.problem.arrays, self.problem.kernel.tolerance
        elements, footprint = max(x.size for x in arrays), sum(x.nbytes for x in arrays)
        return Row(self.name, self.size, elements, footprint, tolerance, results)


def measure(kernels: dict[str, Kernel], entries: dict[str, Entries], size: str) -> list[Row]:
    contests = (Contest(name, kernels[name], size, built) for name, built in entries.items())
    if size == "memory":  # too large to keep together
        return [contest.race() for contest in contests]
    # Spread each kernel's samples over the whole run, to outlast a busy neighbour.
    kept = list(contests)
    for _ in range(SWEEPS):
        rows = [contest.race() for contest in kept]
    return rows


def check(problem: Problem, call: Call) -> Result:
    """Run on two poisons, so that an unwritten element shows whatever its dtype."""
    raw, outputs = problem.output.view(np.uint8), []
    raw[...] = 0
    before = problem.arena.copy()
    for poison in (0xFF, 0x5A):
        raw[...] = poison
        if status := call(1):
            return Result(failure=f"returned the status {status}")
        outputs.append(raw.copy())
    if sys.float_info.min / 2 * 2 != sys.float_info.min:
        return Result(failure="left the CPU flushing denormals")
    if not np.array_equal(outputs[0], outputs[1]):
        return Result(failure="left part of its output unwritten, or read it")
    error = problem.error()
    raw[...] = 0
    if not np.array_equal(problem.arena, before):
        return Result(failure="wrote outside its output")
    if not math.isfinite(error):
        return Result(failure="gave an infinity or a NaN")
    if error > problem.kernel.tolerance:
        return Result(error=error, failure=f"error {error:.3g} is out of tolerance")
    return Result(error=error)


def in_child(task: Callable[[], Result]) -> Result:
    """Run in a forked process, so that a crash or a hang costs only this result."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        try:
            signal.alarm(PATIENCE)
            os.write(writer, json.dumps(asdict(task())).encode())
        except Exception as error:  # noqa: BLE001
            os.write(writer, json.dumps({"failure": describe(error)}).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        reply = pipe.read()
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    if not reply:
        return Result(failure=f"died: {signal.strsignal(-code) if code < 0 else code}")
    return Result(**json.loads(reply))


def best_times(calls: Sequence[Call], size: str) -> list[float]:
    """Seconds for one call of each: the best of many samples, taken in shuffled turns."""

    def sample(call: Call, times: int) -> float:
        if size == "cache":
            call(1)  # the previous contestant may have evicted the arrays
        start = time.perf_counter()
        call(times)
        return (time.perf_counter() - start) / times

    best = [sample(call, 1) for call in calls]
    rng, rounds = np.random.default_rng(), 1
    deadline = time.perf_counter() + SPELL[size] * len(calls)
    while calls and (rounds < MIN_ROUNDS or time.perf_counter() < deadline):
        for i in rng.permutation(len(calls)):
            # One that is far behind sits most rounds out, leaving the time to close rivals.
            if rounds < MIN_ROUNDS or rounds % math.ceil(best[i] / min(best) / 4) == 0:
                best[i] = min(best[i], sample(calls[i], math.ceil(BATCH / best[i])))
        rounds += 1
    return best


def copy_bandwidth() -> float:
    """Bytes read plus bytes written in a second, by a copy as large as the memory size."""
    source, target = np.ones((2, FOOTPRINT["memory"] // 16))
    copies: list[Call] = [  # a plain vector loop is twice as fast as memcpy on some machines
        lambda _: np.copyto(target, source),
        lambda _: np.add(source, 0, target),
    ]
    return FOOTPRINT["memory"] / min(best_times(copies, "memory"))
