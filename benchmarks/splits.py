"""Which pictures train and which test. Every draw is seeded."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from scipy.optimize import linear_sum_assignment

from benchmarks import data
from benchmarks.data import GRID, Pictures
from benchmarks.suite import Run
from viewsphere.geometry.poses import directions
from viewsphere.geometry.sphere import farthest_points, spread_poses

Split = tuple[Pictures, Pictures]

#: These played no part in designing the default method. Of dino, only the scored draws did not.
TOYS_ASIDE = ("racer", "bus", "fox", "mug")
COIL_ASIDE = range(51, 101)
ETH_ASIDE = tuple(name for name in data.ETH_TOYS if name.endswith("2"))
ASIDE = (*TOYS_ASIDE, *data.coil_names(COIL_ASIDE), *ETH_ASIDE)
#: Twenty of the held-aside objects, by a rule that takes no account of their looks.
GREY_TWENTY = range(52, 92, 2)
TOY_DRAWS = 3


def usable(names: Iterable[str], run: Run) -> list[str]:
    """The objects that a run may look at."""
    return [name for name in names if not (run.tuning and name in ASIDE)]


def coil(run: Run) -> Pictures:
    """As much of COIL-100 as a run asks for."""
    return data.coil(range(1, 1 + run.size(50 if run.tuning else 100, 12)))


def spread_draw(poses: np.ndarray, count: int, seed: int = 0) -> np.ndarray:
    """Indices of evenly spread poses, from a random start. A larger count extends a smaller one."""
    first = int(np.random.default_rng(seed).integers(len(poses)))
    return farthest_points(directions(poses), count, first)


def divide(pictures: Pictures, training: np.ndarray) -> Split:
    """The given rows, and all the rest."""
    chosen = np.zeros(len(pictures), dtype=bool)
    chosen[training] = True
    return pictures[chosen], pictures[~chosen]


@cache
def unseen_rows() -> np.ndarray:
    """The 600 rows of `GRID` that test the toys: equal in area over the hemisphere, and never trained on."""
    closeness = directions(spread_poses(600)) @ directions(GRID).T
    return linear_sum_assignment(closeness, maximize=True)[1]


def training_rows(count: int, seed: int = 0, *, spread: bool = True) -> np.ndarray:
    """Rows of `GRID` outside `unseen_rows`: evenly spread, or else drawn with equal chances."""
    free = np.setdiff1d(np.arange(len(GRID)), unseen_rows())
    if spread:
        return free[spread_draw(GRID[free], count, seed)]
    return np.random.default_rng(seed).choice(free, count, replace=False)


def scored_rows(run: Run) -> np.ndarray:
    """`unseen_rows`, thinned for a quick run by a step that keeps them spread."""
    return unseen_rows()[:: run.size(1, 7)]


def toys(names: Sequence[str], rows: np.ndarray) -> Pictures:
    return data.join(data.toy(name, rows) for name in names)


def toy_split(names: Sequence[str], count: int, seed: int = 0) -> Split:
    """`count` spread views of each toy, and its 600 unseen ones."""
    return toys(names, training_rows(count, seed)), toys(names, unseen_rows())


def ring_split(pictures: Pictures, count: int, start: int = 0) -> Split:
    """`count` evenly spaced turntable views of each object from the azimuth `start`, and all the rest."""
    return divide(pictures, (pictures.poses[:, 0] - start) % (360 / count) == 0)


def dino_split(count: int, seed: int | None = None) -> Split:
    """A spread draw and all the rest; without a seed, the split that comes with the data."""
    pictures = data.dino()
    if seed is not None:
        return divide(pictures, spread_draw(pictures.poses, count, seed))
    everything, given = (
        [row["image"] for row in data.table_rows(data.folder("dino") / name)]
        for name in ("views.csv", f"train-{count}.csv")
    )
    return divide(pictures, np.isin(everything, given))


def eth_split(names: Sequence[str], fold: int) -> Split:
    """33 views of each object and the other 8. Folds 0 to 4 test each view once, bar the one from above."""
    pictures = data.eth(names)
    place = np.arange(len(pictures)) % 41
    return divide(pictures, (place == 0) | (place % 5 != fold))
