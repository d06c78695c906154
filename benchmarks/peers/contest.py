"""Time kernelc's loops against the strongest peers, in one run, on one thread."""

from __future__ import annotations

import argparse
import json
import runpy
import shutil
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path

from contestants import Builder, program
from measure import Row, copy_bandwidth, measure
from problem import FOOTPRINT, Entries, Kernel, describe
from report import PEERS, print_table, summarise


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/peers/run", description=__doc__)
    option = parser.add_argument
    option("--kernelc", required=True, metavar="PATH", help="default: a release build of this tree")
    option("--suite", type=Path, default=Path(__file__).resolve().parent / "suite", metavar="DIR")
    option("--only", metavar="a,b", help="run only these kernels")
    option("--size", choices=[*FOOTPRINT, "both"], default="both")
    option("--min-geomean", type=float, default=0, metavar="X", help="exit 1 below this figure")
    option("--min-each", type=float, default=0, metavar="Y", help="exit 1 if any case is below")
    option("--json", type=Path, metavar="FILE", help="also write every number here")
    option("--peers-only", action="store_true", help="leave kernelc out")
    args = parser.parse_args()

    if not (args.suite / "suite.py").is_file():
        parser.error(f"there is no suite.py in {args.suite}")
    kernels: dict[str, Kernel] = runpy.run_path(str(args.suite / "suite.py"))["KERNELS"]
    chosen = args.only.split(",") if args.only else list(kernels)
    if unknown := [name for name in chosen if name not in kernels]:
        parser.error(f"no kernel {', '.join(unknown)}; the suite has {', '.join(kernels)}")
    if not shutil.which("gcc"):
        parser.error("gcc is needed, to build the timing driver")
    if not args.peers_only and not shutil.which(args.kernelc):
        parser.error(f"cannot find {args.kernelc}: give --kernelc PATH or --peers-only")

    names = PEERS if args.peers_only else ("kernelc", *PEERS)
    rows: list[Row] = []
    bandwidth = None
    with tempfile.TemporaryDirectory(prefix="peers-") as scratch:
        builder = Builder(args.suite.resolve(), Path(scratch), program(args.kernelc))
        entries: dict[str, Entries] = {name: {} for name in chosen}
        missing = []
        for who in names:
            for name, built in entries.items():
                try:
                    built[who] = getattr(builder, who)(name, kernels[name])
                except Exception as error:  # noqa: BLE001
                    built[who] = f"not built: {describe(error)}"
            if who in PEERS and all(isinstance(built[who], str) for built in entries.values()):
                reasons = [built.pop(who) for built in entries.values()]
                print(f"! {who} is MISSING, {reasons[0]}")
                missing.append(who)
        for size in FOOTPRINT if args.size == "both" else [args.size]:
            bandwidth = copy_bandwidth() if size == "memory" else None
            table = measure(kernels, entries, size)
            print_table(table, names, bandwidth)
            rows += table

    summary = summarise(rows, missing, args)
    print(f"\n{summary['line']}")
    if args.json:
        report = {**summary, "copy_bandwidth": bandwidth, "rows": [asdict(row) for row in rows]}
        args.json.write_text(json.dumps(report, indent=1) + "\n")
    return 0 if summary["passed"] else 1


if __name__ == "__main__":
    sys.exit(main())
