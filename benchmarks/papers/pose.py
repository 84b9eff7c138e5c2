"""Tables 1 and 2 of Tangkuampien and Suter 2006, on stand-ins for its objects."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from benchmarks import data, scoring, splits
from benchmarks.data import GRID, TOY_SIZE, TOYS, Pictures
from benchmarks.papers.printed import POSE, VIEW_BUBBLES, VIEW_COUNTS
from benchmarks.scenes import NOISES
from benchmarks.suite import Row, Run, at_most, table, under
from viewsphere.geometry.camera import Box
from viewsphere.geometry.poses import angle_between, directions
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.window import cut
from viewsphere.kernels.gram import batches
from viewsphere.methods.paper.entry import square
from viewsphere.methods.paper.pose import SIGMAS, PoseModel, fit_pose

DISTANCES = {"Euclidean": (0.0,), "IMED": SIGMAS}
DRAWS = ("evenly spread", "truly random")
#: Each group of columns: its objects, and the place in `POSE` of the object that they stand in for.
GROUPS = {"toys": (TOYS, 0), "figure": (("figure",), 1), "dino": (("dino",), None)}

#: Mean errors by (object, kind of draw, table, noise, distance), each of shape (view counts, seeds).
Errors = dict[tuple[str, str, int, str, str], np.ndarray]


class Subject(NamedTuple):
    """An object's test pictures, and how to draw its training views."""

    tests: Pictures
    #: From (count, seed, spread) to the training views, and the rows of `tests` for Table 1 and for Table 2.
    draw: Callable[[int, int, bool], tuple[Pictures, list[np.ndarray]]]


def _toy(name: str, run: Run) -> Subject:
    anywhere = np.random.default_rng(2006).choice(len(GRID), 400, replace=False)
    tests = [rows[:: run.size(1, 10)] for rows in (splits.unseen_rows(), anywhere)]
    union = np.union1d(*tests)

    def draw(count: int, seed: int, spread: bool) -> tuple[Pictures, list[np.ndarray]]:
        training = data.toy(name, splits.training_rows(count, seed, spread=spread))
        return training, [np.searchsorted(union, rows) for rows in tests]

    return Subject(data.toy(name, union), draw)


def _dino() -> Subject:
    """With only 363 photos, Table 1 takes all the unseen ones and Table 2 takes every one."""
    photos = data.dino()
    window, rows = square(Box(0, 0, *photos.images.shape[2:0:-1])), np.arange(len(photos))
    photos = photos.showing(np.array([cut(photo, window, size=TOY_SIZE) for photo in photos.images]))

    def draw(count: int, seed: int, spread: bool) -> tuple[Pictures, list[np.ndarray]]:
        if spread:
            chosen = splits.spread_draw(photos.poses, count, seed)
        else:
            chosen = np.random.default_rng(seed).choice(rows, count, replace=False)
        return photos[chosen], [np.setdiff1d(rows, chosen), rows]

    return Subject(photos, draw)


def _errors(model: PoseModel, test: Pictures) -> np.ndarray:
    poses = np.concatenate([model.estimate(test.images[part]).poses for part in batches(len(test), 1, 100)])
    return angle_between(directions(poses), directions(test.poses))


def _measure(name: str, run: Run) -> Errors:
    """One fit serves both tables and every noise, so that Table 2 has Table 1's settings."""
    pictures, draw = _dino() if name == "dino" else _toy(name, run)
    tests = {noise: pictures.showing(spoil(pictures.images)) for noise, spoil in NOISES.items()}
    seeds = range(run.size(5, 1))
    results: Errors = defaultdict(lambda: np.empty((len(VIEW_COUNTS), len(seeds))))
    for kind, (column, count), seed in itertools.product(DRAWS, enumerate(VIEW_COUNTS), seeds):
        training, places = draw(count, seed, kind == DRAWS[0])
        for distance, sigmas in DISTANCES.items():
            model = fit_pose(training.images, training.poses, Symmetry(), sigmas)
            for noise, test in tests.items():
                errors = _errors(model, test)
                for number, rows in enumerate(places, 1):
                    results[name, kind, number, noise, distance][column, seed] = errors[rows].mean()
    return results


def _cells(errors: np.ndarray, printed: tuple[float, ...] | None) -> list[str]:
    """The mean and standard deviation over the draws, and the printed figure in brackets."""
    cells = [f"{draws.mean():.2f} ± {draws.std(ddof=min(1, len(draws) - 1)):.2f}" for draws in errors]
    return cells if printed is None else [f"{cell} ({x:.2f})" for cell, x in zip(cells, printed, strict=True)]


def _table(errors: Errors, number: int, kind: str) -> str:
    rows = [["clean", "view bubbles, not rerun", *VIEW_BUBBLES, *[""] * 6]] if number == 2 else []
    for noise, distance in itertools.product(NOISES, DISTANCES):
        rows.append([noise, distance])
        for names, original in GROUPS.values():
            mean = np.mean([errors[name, kind, number, noise, distance] for name in names], axis=0)
            rows[-1] += _cells(mean, None if original is None else POSE[number, noise, distance][original])
    header = ["pictures", "distance", *(f"{group} {count}" for group in GROUPS for count in VIEW_COUNTS)]
    tested = "unseen views" if number == 1 else "random views"
    return f"**Table {number}: {tested}; {kind} training views**\n\n{table(header, rows)}"


def tables(run: Run) -> Iterator[Row | str]:
    errors: Errors = {}
    for name in (name for names, _ in GROUPS.values() for name in names):
        errors |= _measure(name, run)
    euclidean, imed = (
        np.array(
            [[errors[name, DRAWS[0], 1, noise, distance].mean(axis=1) for noise in NOISES] for name in TOYS]
        )
        for distance in DISTANCES
    )
    ratios, note = imed / euclidean, "Table 1, spread views: 3 toys x 3 noises x 3 counts"
    yield Row("IMED's error over Euclidean's, worst cell", ratios.max(), target=under(1), note=note)
    yield Row("IMED's error over Euclidean's, mean", ratios.mean(), target=at_most(0.65), note=note)
    for number, kind in itertools.product((1, 2), DRAWS):
        yield _table(errors, number, kind)


def product(run: Run) -> Iterator[Row | str]:
    """The same protocol through `viewsphere.train` and `predict_many`, which work on smaller crops."""
    seeds = range(run.size(5, 1))
    errors = np.empty((len(NOISES), len(TOYS), len(VIEW_COUNTS), len(seeds)))
    for toy, name in enumerate(TOYS):
        unseen = data.toy(name, splits.unseen_rows()[:: run.size(1, 10)])
        tests = [unseen.showing(spoil(unseen.images)) for spoil in NOISES.values()]
        for (column, count), seed in itertools.product(enumerate(VIEW_COUNTS), seeds):
            model = scoring.train(data.toy(name, splits.training_rows(count, seed)), "paper")
            errors[:, toy, column, seed] = [scoring.mean_error(scoring.ask(model, test)) for test in tests]
    bounds = [POSE[1, noise, "Euclidean"][0] for noise in NOISES]
    worst = (errors.mean(axis=(1, 3)) / bounds).max()
    case = "`--method paper` over the printed Euclidean rows for Tom, worst cell"
    yield Row(case, worst, target=under(1), note="mean of the toys")
    rows = [
        [
            noise,
            *_cells(each.mean(axis=0), bound),
            *(" / ".join(f"{x:.2f}" for x in toy.mean(axis=1)) for toy in each),
        ]
        for noise, each, bound in zip(NOISES, errors, bounds, strict=True)
    ]
    header = ["pictures", *(f"toys {count}" for count in VIEW_COUNTS), *TOYS]
    yield "**`--method paper` on Table 1's spread views, with Tom's Euclidean rows in brackets**"
    yield table(header, rows)
