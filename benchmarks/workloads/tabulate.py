"""Rewrites a suite's table in docs/performance.md, from what workloads.py saved on one thread and on two."""

import argparse
import json
import sys
from pathlib import Path
from statistics import geometric_mean

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import page

Times = dict[str, float]


def fastest_peer(times: Times) -> str:
    return min((name for name in times if name != "kernelc"), key=times.__getitem__)


def ratio(times: Times) -> float:
    return times[fastest_peer(times)] / times["kernelc"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", choices=["tuned", "untuned"])
    parser.add_argument("runs", nargs=2, type=Path)
    options = parser.parse_args()
    runs: list[dict[str, Times]] = [json.loads(path.read_text()) for path in options.runs]
    rows = [
        [f"`{name}`", f"{times['kernelc'] * 1e3:.2f} ms", fastest_peer(times)]
        + [f"{ratio(run[name]):.2f}×" for run in runs]
        for name, times in runs[0].items()
    ]
    means = [f"**{geometric_mean(map(ratio, run.values())):.2f}×**" for run in runs]
    header = ["Workload", "kernelc", "The fastest peer", "One thread", "Two threads"]
    page.fill({options.suite: page.table(header, [*rows, ["Geometric mean", "", "", *means]])})


if __name__ == "__main__":
    main()
