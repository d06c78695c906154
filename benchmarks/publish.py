"""Turn the --json files of benchmarks/peers/run into the tables and the chart of docs/performance.md.

A kernel and size that is in several files is shown as its run with the median speed-up.
"""

import argparse
import json
import math
from collections import defaultdict
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean

import page

PEERS = {"gcc": "C", "ispc": "ISPC", "halide": "Halide", "numba": "Numba", "numpy": "NumPy"}
SIZES = {"cache": "In cache (256 KiB)", "memory": "In memory (256 MiB)"}


@dataclass
class Case:
    kernel: str
    nanoseconds: dict[str, float]  # for each element, by contestant

    @property
    def speedup(self) -> float:
        return min(time for who, time in self.nanoseconds.items() if who in PEERS) / self.nanoseconds["kernelc"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.json")
    sizes = read(parser.parse_args().files)
    parts = [summary(sizes), "![kernelc's speed over the fastest peer's, for each kernel](performance.svg)"]
    for size, cases in sizes.items():
        parts += [f"### {SIZES[size]}", "Nanoseconds for each element, with the fastest in bold.", details(cases)]
    page.fill({"peers": "\n\n".join(parts)})
    page.write(page.PAGE.with_suffix(".svg"), chart(sizes))
    print(parts[0])


def read(paths: list[Path]) -> dict[str, list[Case]]:
    runs: dict[str, dict[str, list[Case]]] = {size: defaultdict(list) for size in SIZES}
    for path in paths:
        try:
            report = json.loads(path.read_text())
            rows, line = report["rows"], report["line"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SystemExit(f"error: {path} is not a report of benchmarks/peers/run: {error}") from None
        if any(word in line for word in ("MISSING", "EXCLUDED", "FAILED", "peers only")):
            raise SystemExit(f"error: {path} is of an incomplete run: {line}")
        for row in rows:
            times = {who: 1e9 * result["seconds"] / row["elements"] for who, result in row["results"].items()}
            runs[row["size"]][row["kernel"]].append(Case(row["kernel"], times))
    return {size: [median(cases) for cases in kernels.values()] for size, kernels in runs.items() if kernels}


def median(cases: list[Case]) -> Case:
    """Of two in the middle, the one that is worse for kernelc."""
    return sorted(cases, key=lambda case: case.speedup)[(len(cases) - 1) // 2]


def summary(sizes: dict[str, list[Case]]) -> str:
    def against(peer: str, cases: list[Case]) -> str:
        times = [case.nanoseconds for case in cases if peer in case.nanoseconds]
        return f"{geometric_mean(each[peer] / each['kernelc'] for each in times):.2f}×" if times else "-"

    rows = []
    for size, cases in sizes.items():
        overall, worst = geometric_mean(case.speedup for case in cases), min(cases, key=lambda case: case.speedup)
        losses = f"{sum(round(case.speedup, 2) < 1 for case in cases)} of {len(cases)}"
        peers = (against(peer, cases) for peer in PEERS)
        rows.append([SIZES[size], f"**{overall:.2f}×**", *peers, losses, f"`{worst.kernel}`, {worst.speedup:.2f}×"])
    return page.table(["Against", "The fastest peer", *PEERS.values(), "Losses", "Worst"], rows)


def details(cases: list[Case]) -> str:
    def cell(case: Case, who: str) -> str:
        if (time := case.nanoseconds.get(who)) is None:
            return "-"
        return f"**{time:.3f}**" if time == min(case.nanoseconds.values()) else f"{time:.3f}"

    rows = ([f"`{c.kernel}`", *(cell(c, who) for who in ("kernelc", *PEERS)), f"{c.speedup:.2f}×"] for c in cases)
    return page.table(["Kernel", "kernelc", *PEERS.values(), "Against the fastest peer"], rows)


def chart(sizes: dict[str, list[Case]]) -> str:
    """A panel for each size. Bars start at 1 on a logarithmic axis, so a loss is as long as the same gain."""
    names, panel, margin, top, pitch = 120, 360, 50, 56, 22
    kernels = list(dict.fromkeys(case.kernel for cases in sizes.values() for case in cases))
    octaves = [math.log2(case.speedup) for cases in sizes.values() for case in cases]
    low, high = min(-1, math.floor(min(octaves))), max(1, math.ceil(max(octaves)))
    octave = (panel - 2 * margin) / (high - low)
    width, bottom = names + panel * len(sizes), top + pitch * len(kernels)

    def text(x: float, y: float, words: str, anchor: str = "middle") -> str:
        return f'<text x="{x:.1f}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'

    shapes = ['<rect width="100%" height="100%" fill="white"/>']
    shapes.append(text(width / 2, 20, "kernelc's speed over the fastest peer's"))
    shapes += [text(names, top + pitch * row + 15, kernel, "end") for row, kernel in enumerate(kernels)]
    for column, (size, cases) in enumerate(sizes.items()):
        one = names + panel * column + margin - low * octave
        shapes.append(text(names + panel * (column + 0.5), top - 10, SIZES[size]))
        for tick in range(low, high + 1):
            x, colour = one + tick * octave, "#ddd" if tick else "#333"
            shapes.append(f'<path d="M{x:.1f} {top}V{bottom}" stroke="{colour}"/>')
            shapes.append(text(x, bottom + 18, f"{2.0**tick:g}×"))
        for case in cases:
            end, y = one + math.log2(case.speedup) * octave, top + pitch * kernels.index(case.kernel)
            colour, gap, anchor = ("#2b6cb0", 5, "start") if end >= one else ("#dd6b20", -5, "end")
            shapes.append(f'<path d="M{one:.1f} {y + 11}H{end:.1f}" stroke="{colour}" stroke-width="14"/>')
            shapes.append(text(end + gap, y + 15, f"{case.speedup:.2f}×", anchor))
    frame = f'width="{width}" height="{bottom + 30}" font-family="sans-serif" font-size="13"'
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>', *shapes, "</svg>\n"])


if __name__ == "__main__":
    main()
