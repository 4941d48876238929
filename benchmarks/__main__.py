"""Runs the benchmarks and prints a table."""

import argparse
import asyncio
import dataclasses
import importlib
import json
import sys
from pathlib import Path

from . import chart
from .harness import Row, Sample, figure
from .peers import environment

GROUPS = ("cells", "sessions", "serving", "crowded", "recovery", "skills", "chemistry")


def line(row: Row) -> str:
    def shown(sample: Sample) -> str:
        return figure(sample.median) + (f" ({figure(sample.p99)})" if sample.count > 1 else "")

    against = f"{row.other_name}: {shown(row.other)}"
    verdict = {True: "holds", False: "**missed**", None: ""}[row.holds]
    cells = (
        row.work,
        f"{shown(row.ours)} {row.unit}",
        against,
        f"{row.ratio:.2g}",
        f"{row.allowed:.2g}" if row.allowed else "",
    )
    return f"| {' | '.join(cells)} | {verdict} |"


async def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench")
    parser.add_argument("groups", nargs="*", help=f"any of {', '.join(GROUPS)}; default all")
    parser.add_argument("--json", action="store_true", help="print JSON, and the table to stderr")
    parser.add_argument("--chart", type=Path, help="draw the rows with a peer into this SVG file")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"unknown group {unknown.pop()}")
    table = sys.stderr if options.json else sys.stdout
    print(f"Python {sys.version.split()[0]}, {environment.versions()}\n", file=table)
    print("| work | median (p99) | against | ratio | target | |\n" + "|---" * 6 + "|", file=table)
    rows = []
    for group in options.groups or GROUPS:
        async for row in importlib.import_module(f"{__package__}.{group}").rows():
            print(line(row), file=table, flush=True)
            rows.append(row)
    if options.chart:
        options.chart.write_text(chart.svg(rows))
    if options.json:
        print(
            json.dumps(
                [
                    dataclasses.asdict(row) | {"ratio": row.ratio, "holds": row.holds}
                    for row in rows
                ],
                indent=2,
            )
        )


asyncio.run(main())
