"""Writes the suites, and reads from any suite's files how much work it is."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

Files = Iterator[list[str]]
KEYWORDS = ("Given ", "When ", "Then ", "And ")


@dataclass
class Work:
    """What a whole run of a suite does. Only top-level steps count."""

    features: int = 0
    scenarios: int = 0
    steps: int = 0

    @property
    def spans(self) -> int:
        return self.features + self.scenarios + self.steps


def work_in(suite: Path) -> Work:
    """An outline must be the only scenario of its file."""
    work = Work()
    for path in suite.glob("features/**/*.feature"):
        lines = path.read_text().splitlines()
        rows = max(1, sum(line.lstrip().startswith("|") for line in lines) - 1)
        work.features += 1
        work.scenarios += rows * sum(line.lstrip().startswith("Scenario") for line in lines)
        work.steps += rows * sum(line.lstrip().startswith(KEYWORDS) or line[:1].islower() for line in lines)
    return work


def round_trip(serial: int) -> list[str]:
    """Two steps that no other two repeat, so that no runner can reuse a match."""
    name, value = f"gauge{serial % 997}", f"reading{serial * 7919 % 1_000_003}"
    return [f'Given set {name} to "{value}"', f'Then variable {name} is "{value}"']


def scenarios(files: int, each: int, pairs: int, last: str = "", scale: int = 1) -> Files:
    for file in range(files * scale):
        lines = [f"Feature: Part {file}"]
        for number in range(file * each, (file + 1) * each):
            steps = [step for pair in range(pairs) for step in round_trip(number * pairs + pair)]
            lines += [f"  Scenario: Number {number}", *(f"    {step}" for step in [*steps, last] if step)]
        yield lines


def outline(scale: int) -> Files:
    steps = ['Given set left to "<reading>"', 'And set right to "fixed"', 'Then variable left is "<reading>"']
    rows = [f"| reading{row} |" for row in range(10_000 * scale)]
    yield ["Feature: Readings", "Scenario Outline: At <reading>", *steps, "Examples:", "| reading |", *rows]


def quantifiers(scale: int) -> Files:
    """The steps that run grow with the square of the sets."""
    items = range(round(100 * math.sqrt(scale)))
    sets = [f'set {name}{item} as {name} to "part{item}"' for name in ("wanted", "stocked") for item in items]
    question = "every order in wanted is some part in stocked is variable order is part"
    yield ["set of wanted as [string]", "set of stocked as [string]", *sets, question]


def narrative(scale: int) -> Files:
    steps = [step.split(" ", 1)[1] for pair in range(5_000 * scale) for step in round_trip(pair)]
    yield ["Feature: One long story", *steps]


def waypoints(scale: int) -> Files:
    activity = [
        "Activity: Opening",
        '  set {gate} to "open"',
        '  waypoint Opened {gate} with variable {gate} is "open"',
    ]
    yield ["Feature: Gates", *activity, "Scenario: All", *(f"ensure Opened gate{n}" for n in range(2_000 * scale))]


def nesting(scale: int) -> Files:
    """Depth has a limit, so it is the number of such lines that grows."""
    yield ['set depth to "40"', *["not " * 40 + 'variable depth is "40"'] * (250 * scale)]


SHAPES: dict[str, Callable[..., Files]] = {
    "startup": partial(scenarios, 1, 1, 1),
    "steps-10k": partial(scenarios, 100, 10, 5),
    "steps-100k": partial(scenarios, 1000, 10, 5),
    "outline-10k": outline,
    "waiting": partial(scenarios, 20, 10, 1, "When pause for 0.1s"),
    "blocking": partial(scenarios, 20, 10, 1, "When spin for 10 ms"),
    "quantifiers": quantifiers,
    "narrative": narrative,
    "waypoints": waypoints,
    "nesting": nesting,
    "many-files": partial(scenarios, 2000, 1, 1),
}


def write(shape: str, scale: int, suite: Path) -> None:
    (suite / "features").mkdir(parents=True)
    for number, lines in enumerate(SHAPES[shape](scale=scale)):
        (suite / f"features/{number:05}.feature").write_text("\n".join(lines) + "\n")
