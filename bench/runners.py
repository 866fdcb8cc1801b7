"""How each runner is built and called."""

import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from rows import Row

BENCH = Path(__file__).resolve().parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", BENCH.parent / "target")).resolve()
# Where every runner writes a row's report, in the suite's folder.
REPORT = "report.json"

# The command for a row, unless the runner cannot do it.
Runner = Callable[[Row], list[str] | None]


def build(*command: str | Path, folder: Path) -> None:
    subprocess.run(command, cwd=folder, stdout=sys.stderr, check=True)


def haibun(program: Path | None, has_bridge_rows: bool) -> Runner:
    if program is None:
        build("cargo", "build", "--release", "--example", "bench_runner", folder=BENCH.parent)
    if program is None and has_bridge_rows:
        build("cargo", "build", "--release", "--example", "bench_bridge", folder=BENCH.parent / "cucumber")
    path = (program or TARGET / "release/examples/bench_runner").resolve()

    def command(row: Row) -> list[str]:
        report = ["--format", f"{row.report}:{REPORT}"] if row.report else []
        own = [str(path.with_name("bench_bridge")), row.bridge] if row.bridge else [str(path)]
        return [*own, row.command, "--format", "summary", *report]

    return command


def cucumber_rs() -> Runner:
    build("cargo", "build", "--release", "--locked", "--target-dir", TARGET / "bench", folder=BENCH)

    def command(row: Row) -> list[str]:
        plain = {50: "plain", 1000: "many"}[row.definitions]
        program = "json" if row.report else plain if row.export_delay is None else "otlp"
        return [str(TARGET / "bench/release" / program)]

    return command


def cucumber_js() -> Runner:
    folder = BENCH / "cucumber-js"
    build("npm", "ci", "--ignore-scripts", "--no-audit", "--no-fund", folder=folder)

    def command(row: Row) -> list[str] | None:
        program = ["node", str(folder / "node_modules/.bin/cucumber-js"), "--import", str(folder / "steps.js")]
        report = ["--format", f"json:{REPORT}"] if row.report else []
        return [*program, "--format", "summary", *report] if row.export_delay is None else None

    return command


PEERS = {"cucumber-rs": cucumber_rs, "cucumber-js": cucumber_js}
