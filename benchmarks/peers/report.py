"""The table and the last line of a run."""

from __future__ import annotations

import argparse
import math
import sys
from collections.abc import Iterable, Sequence
from statistics import geometric_mean
from typing import Any

from measure import Result, Row
from problem import FOOTPRINT

BRIEF_CALL = 40e-6  # in a NumPy call shorter than this, Python may take over 3%
PEERS = ("gcc", "ispc", "halide", "numba", "numpy")


def print_table(rows: list[Row], names: Sequence[str], bandwidth: float | None) -> None:
    def cell(row: Row, name: str) -> str:
        result = row.results.get(name, Result())
        error = "" if result.error is None else f" ({result.error:.2g})"
        if not result.seconds:
            return "FAILED" + error if result.failure else "-"
        brief = "*" if name == "numpy" and result.seconds < BRIEF_CALL else ""
        return f"{1e9 * result.seconds / row.elements:.3f}{brief}{error}"

    table = [["kernel", *names, "tolerance", "best peer"]]
    table[0] += ["copy floor"] * bool(bandwidth) + ["speed-up"] * ("kernelc" in names)
    for row in rows:
        best = min(PEERS, key=lambda peer: row.seconds(peer) or math.inf)
        line = [row.kernel, *(cell(row, name) for name in names), f"{row.tolerance:g}", best]
        if bandwidth:
            line.append(f"{1e9 * row.bytes / bandwidth / row.elements:.3f}")
        if "kernelc" in names:
            line.append(times(row.speedup("kernelc", *PEERS)))
        table.append(line)

    size = rows[0].size
    print(f"\n{size}, {FOOTPRINT[size] / 2**20:g} MiB: ns for each element (max error)")
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for line in table:
        print("  ".join(map(str.ljust, line, widths)).rstrip())
    if any("*" in text for line in table for text in line):
        print("* Python's call overhead may be over 3% of this time")
    if bandwidth:
        print(f"a copy moves {bandwidth / 1e9:.1f} GB/s, reads plus writes")
    for row in rows:
        for name, result in row.results.items():
            if result.failure:
                print(f"! {row.kernel}, {name}: {result.failure}")
    sys.stdout.flush()


def geomean(ratios: Iterable[float | None]) -> float | None:
    known = [ratio for ratio in ratios if ratio]
    return geometric_mean(known) if known else None


def times(ratio: float | None) -> str:
    return f"{ratio:.2f}x" if ratio else "-"


def summarise(rows: list[Row], missing: list[str], args: argparse.Namespace) -> dict[str, Any]:
    """The figure, the verdict, and the last line, which states both."""

    def failures(name: str) -> list[str]:
        return sorted({row.kernel for row in rows if row.results.get(name, Result()).failure})

    summary: dict[str, Any] = {"missing_peers": missing}
    faults = []
    if args.peers_only:
        behind = {peer: geomean(row.speedup(peer, *PEERS) for row in rows) for peer in PEERS}
        listing = ", ".join(f"{peer} {times(ratio)}" for peer, ratio in behind.items())
        parts = [f"peers only, geomean against the fastest: {listing}"]
    else:
        ratios = {f"{row.kernel}/{row.size}": row.speedup("kernelc", *PEERS) for row in rows}
        known = {label: ratio for label, ratio in ratios.items() if ratio}
        figure = geomean(known.values())
        worst = min(known, key=known.__getitem__, default="-")
        against = {peer: geomean(row.speedup("kernelc", peer) for row in rows) for peer in PEERS}
        summary.update(geomean=figure, worst=worst, ratios=ratios, against=against)
        parts = [
            f"geomean {times(figure)} of the fastest peer over {len(known)}/{len(rows)} cases",
            f"worst {worst} {times(known.get(worst))}",
            "against " + ", ".join(f"{peer} {times(ratio)}" for peer, ratio in against.items()),
        ]
        if len(known) < len(rows):
            faults.append("FAILED: " + (", ".join(failures("kernelc")) or "no peer to compare"))
        if figure and figure < args.min_geomean:
            faults.append(f"BELOW --min-geomean {args.min_geomean:g}")
        if known and known[worst] < args.min_each:
            faults.append(f"BELOW --min-each {args.min_each:g}")
    if missing:
        parts.append("MISSING PEERS: " + ", ".join(missing))
    if excluded := [f"{peer}/{kernel}" for peer in PEERS for kernel in failures(peer)]:
        parts.append("EXCLUDED PEERS: " + ", ".join(excluded))
    return {**summary, "passed": not faults, "line": "; ".join(parts + faults)}
