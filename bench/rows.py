"""What is measured, and the targets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Row:
    name: str
    suite: str
    definitions: int = 50
    # Our format. Each peer writes its Cucumber JSON in its place.
    report: str | None = None
    # The seconds that the OTLP receiver takes over a request, if there is export.
    export_delay: float | None = None
    command: str = "run"
    # For cucumber-rs's own steps on our runner, the method that runs them.
    bridge: str | None = None
    # The targets. Ratios are to cucumber-rs.
    speedup: float | None = None
    memory_share: float | None = None
    most_mib: float | None = None
    most_seconds: float | None = None


AGAINST_PEERS = [
    Row("startup", "startup", speedup=2),
    Row("steps-10k", "steps-10k", speedup=3),
    Row("steps-10k-definitions", "steps-10k", definitions=1000, speedup=10),
    Row("steps-100k", "steps-100k", speedup=5, memory_share=0.5),
    Row("steps-100k-otlp", "steps-100k", export_delay=0, speedup=3),
    Row("steps-100k-otlp-20ms", "steps-100k", export_delay=0.02, most_mib=100),
    Row("steps-100k-json", "steps-100k", report="json", speedup=20),
    Row("steps-100k-cucumber-json", "steps-100k", report="cucumber-json", speedup=20),
    Row("outline-10k", "outline-10k", speedup=200, most_mib=50),
    # 200 waits of 0.1 s, 64 at once, take 0.4 s at best.
    Row("waiting", "waiting", most_seconds=0.44),
    Row("blocking", "blocking", speedup=1.8),
    Row("bridge", "steps-10k", bridge="run"),
    Row("bridge-parallel", "steps-10k", bridge="run_in_parallel"),
]

REPORTS = ["pretty", "junit", "json", "message", "cucumber-json", "html", "otlp"]

# These have no peer. Each runs at two sizes.
GROWING = [
    *(Row(suite, suite) for suite in ["quantifiers", "narrative", "waypoints", "nesting", "many-files"]),
    *(Row(f"report-{report}", "steps-10k", report=report) for report in REPORTS),
    Row("export", "steps-10k", export_delay=0),
    Row("check", "steps-10k", command="check"),
    Row("bridge-growth", "steps-10k", bridge="run"),
]

SCALE = 10
# Ten times the work may take this many times as long, and still count as linear.
MOST_GROWTH = 13
