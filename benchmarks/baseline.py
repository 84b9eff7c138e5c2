"""The two papers' pipeline, `--method paper`, on real photos."""

from collections.abc import Iterator
from dataclasses import replace

from benchmarks import splits
from benchmarks.contest import compare
from benchmarks.scoring import accuracy, mean_error
from benchmarks.suite import Row, Run, at_least, at_most

PAGE = "accuracy.md"


def coil(run: Run) -> Iterator[Row]:
    for count, target in {36: 99.9, 18: 99.5, 8: 95.61}.items():
        contest = compare(replace(run, method="paper"), [splits.ring_split(splits.coil(run), count)])
        yield contest.row(f"COIL-100 named, {count} views", accuracy, "%", at_least(target))


def dino(run: Run) -> Iterator[Row]:
    for count, target in {60: 3.5, 145: 1.3}.items():
        contest = compare(replace(run, method="paper"), [splits.dino_split(count)])
        yield contest.row(f"dino pose, given split of {count} views", mean_error, "°", at_most(target))


CASES = {"coil": coil, "dino": dino}
