"""What a suite is made of, and how its results are printed.

A suite is a module named in `SUITES`, with `PAGE`, the file under docs/ that shows its results, and `CASES`,
a dict from a name to a function that takes a `Run` and yields `Row`s or ready blocks of Markdown.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

SUITES = (
    "baseline",
    "accuracy",
    "frames",
    "parts",
    "cad",
    "trust",
    "formats",
    "speed",
    "serve",
    "papers",
    "papers.speed",
)
_Size = TypeVar("_Size")


@dataclass(frozen=True)
class Run:
    """The options of the command line."""

    quick: bool = False
    peers: bool = True
    #: Leave out the objects and splits that are held aside.
    tuning: bool = False
    method: str = "auto"

    def size(self, full: _Size, quick: _Size) -> _Size:
        return quick if self.quick else full


@dataclass(frozen=True)
class Target:
    """A closed range for a figure. NaN meets no target."""

    text: str
    low: float = -math.inf
    high: float = math.inf

    def met(self, value: float) -> bool:
        return self.low <= value <= self.high


def at_most(bound: float) -> Target:
    return Target(f"≤ {number(bound)}", high=bound)


def under(bound: float) -> Target:
    return Target(f"< {number(bound)}", high=math.nextafter(bound, -math.inf))


def at_least(bound: float) -> Target:
    return Target(f"≥ {number(bound)}", low=bound)


def between(low: float, high: float) -> Target:
    return Target(f"{number(low)} to {number(high)}", low, high)


@dataclass(frozen=True)
class Row:
    """One measured figure."""

    case: str
    value: float
    #: Printed straight after the number: "°", "%", " ms", " times".
    unit: str = ""
    target: Target | None = None
    #: The same figure for each alternative, in the same unit.
    peers: Mapping[str, float] = field(default_factory=dict)
    #: The same figure on objects or splits that played no part in designing the method.
    aside: float | None = None
    #: What the figure rests on, such as the two times behind a ratio.
    note: str = ""

    @property
    def missed(self) -> bool:
        return self.target is not None and not self.target.met(self.value)

    def cells(self) -> dict[str, str]:
        return {
            "case": self.case,
            "measured": number(self.value) + self.unit,
            "held aside": "" if self.aside is None else number(self.aside) + self.unit,
            "peers": ", ".join(f"{name} {number(value)}{self.unit}" for name, value in self.peers.items()),
            "target": self.target.text + self.unit if self.target else "",
            "met": "" if self.target is None else "**no**" if self.missed else "yes",
            "note": self.note,
        }


def number(value: float) -> str:
    """Two decimals, or three significant digits for small values, so that a near miss stays visible."""
    if abs(value) >= 1000:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) < 1 else f"{round(value, 2):g}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Any table, as Markdown."""
    return "\n".join("| " + " | ".join(line) + " |" for line in [header, ["---"] * len(header), *rows])


def markdown(results: Sequence[Row | str]) -> str:
    """A suite's rows as one table without its empty columns, and then its other blocks."""
    rows = [result.cells() for result in results if isinstance(result, Row)]
    blocks = [result for result in results if isinstance(result, str)]
    if rows:
        header = [column for column in rows[0] if any(row[column] for row in rows)]
        blocks.insert(0, table(header, [[row[column] for column in header] for row in rows]))
    return "\n\n".join(blocks)


def replace_block(page: str, name: str, block: str) -> str:
    """The page with new text between a suite's two markers."""
    start, end = f"<!-- benchmarks {name} -->", f"<!-- end {name} -->"
    before, _, rest = page.partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"The page has no {start} followed by {end}.")
    return f"{before}{start}\n{block}\n{end}{after}"
