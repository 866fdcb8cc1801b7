"""Times one runner on one row, and checks after each run that it did all the work."""

import os
import re
import shutil
import signal
import statistics
import subprocess
import threading
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from receiver import listening
from rows import Row
from runners import REPORT
from suites import Work, work_in

# A cell's runs are repeated for this long, but no more often than this.
SECONDS, RUNS = 3.0, 51


class WrongWork(Exception):
    """A run failed, or did less than the suite asks."""


@dataclass(frozen=True)
class Cell:
    seconds: float
    # Unknown for a run that was stopped at the cap.
    mib: float | None

    def __str__(self) -> str:
        return f"{self.seconds:.3g} / {self.mib:.0f}" if self.mib else f"over {self.seconds:g}"


def measure(command: list[str], row: Row, suite: Path, cap: float) -> Cell:
    """The first run gives the peak memory and warms the caches. The time is the median of the others, if there are any.

    A child starts with its parent's peak, so that run is a child of GNU time, which is small.
    """
    work, peak = work_in(suite), suite / "peak.txt"
    inherited = {name: value for name, value in os.environ.items() if not re.match("HAIBUN_|OTEL_|TRACE", name)}
    environment = inherited | {"NO_COLOR": "1", "BENCH_DEFINITIONS": str(row.definitions)}
    with nullcontext() if row.export_delay is None else listening(row.export_delay) as receiver:
        if receiver:
            environment["OTEL_EXPORTER_OTLP_ENDPOINT"] = receiver.url
        times: list[float] = []
        while len(times) < RUNS and sum(times) < SECONDS:
            (suite / REPORT).unlink(missing_ok=True)
            wrapper = [] if times else [shutil.which("gtime") or "time", "--format=%M", f"--output={peak}"]
            times.append(run(wrapper + command, suite, environment, cap))
            if times[-1] >= cap:
                return Cell(cap, None)
            check(row, suite, work)
            if receiver:
                expect("spans received", receiver.take_spans(), work.spans)
    return Cell(statistics.median(times[1:] or times), int(peak.read_text()) / 1024)


def run(command: list[str], suite: Path, environment: dict[str, str], cap: float) -> float:
    """`Popen.wait` with a timeout would poll, and so round the time up."""

    def stop() -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGKILL)

    with (suite / "output.txt").open("w") as output:
        timer = threading.Timer(cap, stop)
        timer.daemon = True
        timer.start()
        start = time.perf_counter()
        child = subprocess.Popen(command, cwd=suite, env=environment, stdout=output, stderr=output, process_group=0)
        try:
            child.wait()
            seconds = time.perf_counter() - start
        finally:
            timer.cancel()
            if child.returncode is None:
                stop()
    if child.returncode != 0 and seconds < cap:
        raise WrongWork(f"exit code {child.returncode}: {(suite / 'output.txt').read_text()[-2000:]}")
    return seconds


def check(row: Row, suite: Path, work: Work) -> None:
    output = (suite / "output.txt").read_text().replace(",", "")
    if row.command == "check":
        expect("tests checked", number_in(output, r"(\d+) test"), work.scenarios)
        return
    expect("steps passed", number_in(output, r"(\d+) steps? passed|steps? \((\d+) passed\)"), work.steps)
    if row.report:
        report = (suite / REPORT).read_text() if (suite / REPORT).exists() else ""
        if row.report in ("json", "cucumber-json"):
            expect(
                "steps in the report", len(re.findall(r'"keyword": ?"(?:Given|When|Then|And) ?"', report)), work.steps
            )
        elif len(report) < work.scenarios:
            raise WrongWork(f"the report has only {len(report)} characters")


def number_in(text: str, pattern: str) -> int:
    found = re.search(pattern, text)
    return int(found[found.lastindex or 0]) if found else 0


def expect(what: str, actual: int, expected: int) -> None:
    if actual != expected:
        raise WrongWork(f"{actual} {what}, not {expected}")
