"""The default method away from the fixed rig: other places, rolls, lamps and neighbours."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

import viewsphere
from benchmarks import data, foreign, scenes, scoring, splits
from benchmarks.contest import Contest, alone, compare
from benchmarks.data import GRID, Pictures
from benchmarks.scoring import accuracy, ask, mean_error, median_error
from benchmarks.suite import Row, Run, at_least, at_most
from viewsphere.geometry.camera import Box

PAGE = "accuracy.md"
#: Makes test pictures of one toy from rows of `GRID` and a seed.
Maker = Callable[[str, np.ndarray, int], Pictures]


@cache
def toy_model(names: tuple[str, ...], method: str) -> "viewsphere.Model":
    return scoring.train(splits.toys(names, splits.training_rows(60)), method)


def _low_rows(run: Run) -> np.ndarray:
    """Unseen views from under 75 degrees: higher up, roll and azimuth cannot be told apart."""
    rows = splits.scored_rows(run)
    return rows[GRID[rows, 1] < 75][::3]


def in_frames(*, rolled: bool) -> Maker:
    def make(name: str, rows: np.ndarray, seed: int) -> Pictures:
        frames, rolls = scenes.placed(data.toy_renders(name)[rows], seed, rolled=rolled)
        return Pictures(frames, np.full(len(rows), name), np.column_stack([GRID[rows, :2], rolls]))

    return make


def altered(change: Callable[[np.ndarray, int], np.ndarray]) -> Maker:
    def make(name: str, rows: np.ndarray, seed: int) -> Pictures:
        plain = data.toy(name, rows)
        return plain.showing(change(plain.images, seed))

    return make


def toy_contest(
    run: Run, make: Maker, *, closed_set: bool = True, aside: Sequence[str] = splits.TOYS_ASIDE
) -> Contest:
    """The toys' 60-view model on harder pictures, and likewise a model of the toys that were held aside."""

    def answers(names: Sequence[str]) -> scoring.Answers:
        model = toy_model(tuple(names), run.method)
        tests = (make(name, _low_rows(run), seed) for seed, name in enumerate(names))
        return scoring.pool(ask(model, test, closed_set=closed_set) for test in tests)

    return Contest(answers(splits.usable(data.TOYS, run)), aside=None if run.tuning else answers(aside))


def placed(run: Run) -> Iterator[Row]:
    contest = toy_contest(run, in_frames(rolled=False))
    yield contest.row("anywhere in a 640 x 480 frame", mean_error, "°", at_most(1.5))


def rolled(run: Run) -> Iterator[Row]:
    contest = toy_contest(run, in_frames(rolled=True))
    yield contest.row("in such a frame at any roll", mean_error, "°", at_most(2))
    yield contest.row("the error of that roll", lambda found: found.roll_errors.mean(), "°", at_most(2))


def relit(run: Run) -> Iterator[Row]:
    yield toy_contest(run, altered(scenes.relit)).row("relit", mean_error, "°", at_most(1.2))
    training, test = splits.ring_split(splits.coil(run), 8)
    contest = compare(alone(run), [(training, test.showing(scenes.relit(test.images)))])
    yield contest.row("COIL-100 relit and named, 8 views", accuracy, "%", at_least(99.5))


def occluded(run: Run) -> Iterator[Row]:
    contest = toy_contest(run, altered(scenes.occluded))
    yield contest.row("partly under a square", mean_error, "°", at_most(2))


def mitsuba(run: Run) -> Iterator[Row]:
    # Mitsuba cannot read the fox, which is a glTF file.
    aside = [name for name in splits.TOYS_ASIDE if name != "fox"]
    contest = toy_contest(run, lambda name, rows, seed: foreign.views(name), aside=aside)
    yield contest.row("lit and rendered by Mitsuba, median", median_error, "°", at_most(3))


def overlap(first: Sequence[float], second: Sequence[float]) -> float:
    """Two boxes' intersection over their union."""
    a, b = Box(*first), Box(*second)
    width = max(min(a.x + a.width, b.x + b.width) - max(a.x, b.x), 0)
    height = max(min(a.y + a.height, b.y + b.height) - max(a.y, b.y), 0)
    return width * height / (a.width * a.height + b.width * b.height - width * height)


def crowd(run: Run) -> Iterator[Row]:
    names = splits.usable(("spot", "lion", "figure", "racer", "bus"), run)
    model, random = toy_model(tuple(names), run.method), np.random.default_rng(0)
    shown, found, extras = np.resize(names, 5), [], 0
    for seed in range(run.size(100, 10)):
        rows = random.choice(_low_rows(run), 5)
        frame, boxes = scenes.crowd(
            [data.toy_renders(x)[row] for x, row in zip(shown, rows, strict=True)], seed
        )
        named = [one for one in model.predict_all(frame) if one.object is not None]
        hits = [
            any(one.object == name and overlap(one.box, box) >= 0.5 for one in named)
            for name, box in zip(shown, boxes, strict=True)
        ]
        found.append(hits)
        extras += len(named) - sum(hits)
    aside = None if run.tuning else scoring.percent(np.array(found)[:, np.isin(shown, splits.ASIDE)])
    note = f"{extras} other named answers in {len(found)} frames"
    yield Row(
        "five toys in a frame, found and named", scoring.percent(found), "%", at_least(99), {}, aside, note
    )


CASES = {case.__name__: case for case in (placed, rolled, relit, occluded, mitsuba, crowd)}
