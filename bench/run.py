#!/usr/bin/env python3
"""Builds haibun and its peers, runs the same suites on each, and prints Markdown tables.

It needs Python 3.11, GNU time and cargo; and Node.js for cucumber-js. The exit code is 1 if a runner failed or did less
work than its suite asks, and with --strict also if a target is missed.
"""

import argparse
import fnmatch
import os
import platform
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import builds
import runners
import suites
from measure import Cell, WrongWork, measure
from rows import AGAINST_PEERS, GROWING, MOST_GROWTH, SCALE, Row

# A target in words, and whether it is met; unknown if what it is compared with did not run to its end.
Target = tuple[str, bool | None]


class Benchmark:
    def __init__(self, scratch: Path, cap: float) -> None:
        self.scratch, self.cap = scratch, cap
        self.has_wrong_work = self.has_missed = False

    def suite(self, name: str, scale: int | None) -> Path:
        """Without a scale, it is the suite that --workloads gave, if there is one."""
        path = self.scratch / (f"{name}-x{scale}" if scale else f"given/{name}")
        if not path.exists():
            suites.write(name, scale or 1, path)
        return path

    def cell(self, name: str, runner: runners.Runner, row: Row, scale: int | None = None) -> Cell | None:
        command = runner(row)
        try:
            return measure(command, row, self.suite(row.suite, scale), self.cap) if command else None
        except WrongWork as fault:
            print(f"error: {name} on {row.name}: {fault}", file=sys.stderr)
            self.has_wrong_work = True
            return None

    def judge(self, targets: list[Target]) -> str:
        self.has_missed |= any(is_met is False for _, is_met in targets)
        words = {True: "met", False: "**missed**", None: "unknown"}
        return "; ".join(f"{target}: {words[is_met]}" for target, is_met in targets)

    def against_peers(self, rows: list[Row], haibun: runners.Runner, peers: dict[str, runners.Runner]) -> None:
        heading("Row", "haibun", *peers, "Speed-up on cucumber-rs", "On the fastest peer", "Target")
        for row in rows:
            ours = self.cell("haibun", haibun, row)
            theirs = {name: self.cell(name, peer, row) for name, peer in peers.items()}
            rust = theirs.get("cucumber-rs")
            fastest = min(filter(None, theirs.values()), key=lambda cell: cell.seconds, default=None)
            verdict = self.judge(targets(row, ours, rust)) if ours else "**failed**"
            line(row.name, ours, *theirs.values(), ratio(rust, ours), ratio(fastest, ours), verdict)

    def growing(self, rows: list[Row], haibun: runners.Runner) -> None:
        heading("Row", "haibun", f"At {SCALE} times the size", "Growth", "Target")
        for row in rows:
            small, large = (self.cell("haibun", haibun, row, scale) for scale in (1, SCALE))
            verdict = "**failed**"
            if small and large:
                is_linear = large.seconds <= MOST_GROWTH * small.seconds
                verdict = self.judge([("linear", is_linear if large.mib or not is_linear else None)])
            line(row.name, small, large, ratio(large, small), verdict)

    def building(self) -> None:
        measures = builds.compare(self.scratch)
        heading("Seconds, with 50 steps", "haibun", "cucumber-rs", "Target")
        for name, ours, theirs in measures:
            line(name, f"{ours:.3g}", f"{theirs:.3g}", self.judge([("no slower", ours <= theirs)]))


def targets(row: Row, ours: Cell, rust: Cell | None) -> list[Target]:
    found: list[Target] = []
    mib = ours.mib or float("inf")
    if row.speedup:
        is_met = rust.seconds >= row.speedup * ours.seconds if rust else None
        found.append((f"{row.speedup:g}x", is_met if is_met or (rust and rust.mib) else None))
    if row.memory_share:
        is_met = mib <= row.memory_share * rust.mib if rust and rust.mib else None
        found.append((f"{row.memory_share:.0%} of the memory", is_met))
    if row.most_mib:
        found.append((f"under {row.most_mib:g} MiB", mib < row.most_mib))
    if row.most_seconds:
        found.append((f"within {row.most_seconds:g} s", ours.seconds <= row.most_seconds))
    return found


def ratio(over: Cell | None, under: Cell | None) -> str:
    if not (over and under and under.mib):
        return ""
    return f"{'' if over.mib else 'over '}{over.seconds / under.seconds:.1f}x"


def line(*cells: object) -> None:
    print("|", " | ".join(str(cell or "") for cell in cells), "|", flush=True)


def heading(*names: str) -> None:
    print()
    line(*names)
    line(*["---"] * len(names))


def arguments() -> argparse.Namespace:
    names = [row.name for row in AGAINST_PEERS + GROWING]
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The rows: {', '.join(names)}.")
    option = parser.add_argument
    option(
        "--workloads", type=Path, help="a folder of NAME/features, or a Python program that writes one to its argument"
    )
    option("--rows", nargs="*", default=["*"], metavar="ROW", help="names, which may have wildcards (default: all)")
    option("--peers", nargs="*", default=list(runners.PEERS), choices=list(runners.PEERS), help="(default: all)")
    option("--runner", type=Path, help="a built bench_runner, with bench_bridge beside it (default: build them)")
    option("--cap", type=float, default=60, metavar="SECONDS", help="stop a run after this long (default: 60)")
    option("--builds", action="store_true", help="also compare build times, which takes minutes")
    option("--strict", action="store_true", help="exit with 1 if a target is missed")
    args = parser.parse_args()
    for pattern in args.rows:
        if not fnmatch.filter(names, pattern):
            parser.error(f"no row is named {pattern}; see --help")
    if args.workloads and not args.workloads.exists():
        parser.error(f"there is no {args.workloads}")
    return args


def main() -> int:
    args = arguments()
    compared, growing = (
        [row for row in rows if any(fnmatch.fnmatch(row.name, pattern) for pattern in args.rows)]
        for rows in (AGAINST_PEERS, GROWING)
    )
    haibun = runners.haibun(args.runner, any(row.bridge for row in compared + growing))
    peers = {name: runners.PEERS[name]() for name in args.peers if compared}
    with tempfile.TemporaryDirectory(prefix="haibun-bench-") as scratch:
        benchmark, given = Benchmark(Path(scratch), args.cap), Path(scratch, "given")
        if args.workloads and args.workloads.is_dir():
            for path in args.workloads.glob("*/features/**/*.feature"):
                copy = given / path.relative_to(args.workloads)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, copy)
        elif args.workloads:
            subprocess.run([sys.executable, args.workloads, given], check=True)
        if missing := {row.suite for row in compared if args.workloads and not (given / row.suite).exists()}:
            sys.exit(f"error: {args.workloads} gives no suite named {', '.join(sorted(missing))}")
        print(f"Wall seconds / peak MiB, on {os.cpu_count()} cores ({platform.machine()}, {platform.system()}).")
        if compared:
            benchmark.against_peers(compared, haibun, peers)
        if growing:
            benchmark.growing(growing, haibun)
        if args.builds:
            benchmark.building()
    return int(benchmark.has_wrong_work or (args.strict and benchmark.has_missed))


if __name__ == "__main__":
    sys.exit(main())
