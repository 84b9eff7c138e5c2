"""Trying an object's pose model on training views that it has not seen."""

import math
from dataclasses import dataclass

import numpy as np

from viewsphere.geometry.poses import directions
from viewsphere.geometry.sphere import farthest_points
from viewsphere.methods.auto.appearance import STANDING, Appearance, Match
from viewsphere.methods.auto.learning import Lessons, learn_appearance, regress

#: Views are held out a fifth at a time, until this many have been.
FOLDS, ENOUGH = 5, 60
#: The radius in mode widths before any view has been held out, and how many views that guess is worth.
USUAL_RADIUS, USUAL_RADIUS_WEIGHT = 0.4, 25
#: At most this share of the labels is doubted: those that surprise this many times more than the median.
MOST_DOUBTED, OUTLYING = 0.2, 2.5
#: A label is wrong if the picture fits this many times better at a pose this many degrees away.
CLEARLY_BETTER, CLEARLY_ELSEWHERE = 1.8, 20.0


@dataclass(frozen=True)
class Expectations:
    """How held-out views of the object fared."""

    #: The medians of `Match.strain` and `Match.misfit`.
    strain: float
    misfit: float
    #: The radius that holds nine errors in ten, in mode widths.
    radius: float


def cross_validate(lessons: Lessons, described: np.ndarray) -> tuple[Expectations, float | None]:
    """With the mean pose error. `described` is (n, 9, features): each upright view with its derivatives."""
    knots, nearest = lessons.knots()
    errors = np.full(len(nearest), np.nan)
    if len(knots.poses) < 3:
        whole = float(np.linalg.norm(lessons.features[0]))
        return Expectations(0.3 * whole + 1e-6, 0.3, USUAL_RADIUS), None
    folds = _folds(knots.poses)[nearest]
    matches: list[Match] = []
    ratios = []
    for fold in range(folds.max() + 1):
        if len(matches) >= ENOUGH:
            break
        appearance = learn_appearance(lessons.take(folds != fold))
        held = np.flatnonzero(folds == fold)
        held = held[:: 1 + len(held) // (2 * ENOUGH)]
        found = [_match(appearance, described[row]) for row in held]
        errors[held] = lessons.symmetry.pose_error(lessons.poses[held], [_pose(match) for match in found])
        ratios += [
            error / (match.modes[0].width + 1e-6) for error, match in zip(errors[held], found, strict=True)
        ]
        matches += found
    trust = len(ratios) / (len(ratios) + USUAL_RADIUS_WEIGHT)
    # Gross errors are the alternatives' business, so the tail is judged from the bulk. A held-out view lies
    # in a wider gap than a new picture does, which makes their upper quartile about the ninth decile of those.
    measured = 0.95 * np.quantile(ratios, 0.75) + 1e-3
    radius = math.exp(trust * math.log(measured) + (1 - trust) * math.log(USUAL_RADIUS))
    strain, misfit = np.median([(match.strain, match.misfit) for match in matches], axis=0).tolist()
    return Expectations(strain, misfit, radius), float(np.nanmean(errors))


def find_suspects(lessons: Lessons, described: np.ndarray) -> dict[int, np.ndarray]:
    """The views whose labels are wrong, each with the pose that its picture suggests."""
    count = len(lessons.poses)
    if count < 8:
        return {}
    pool = farthest_points(directions(lessons.poses), 200)
    doubted = pool[_outliers(lessons.take(pool))]
    if not len(doubted) and len(pool) == count:
        return {}
    trusted = lessons.take(np.setdiff1d(pool, doubted))
    appearance = learn_appearance(trusted, 3e-3)
    rows = np.setdiff1d(np.arange(count), np.setdiff1d(pool, doubted))
    expected = regress(trusted.knots()[0], 3e-3).predict(lessons.poses[rows]).view(float)
    suspects = {}
    for row, look in zip(rows.tolist(), expected, strict=True):
        match = _match(appearance, described[row])
        at_label = np.linalg.norm(lessons.features[row] - look) / (np.linalg.norm(look) + 1e-9)
        away = lessons.symmetry.pose_error(lessons.poses[row], _pose(match))
        if at_label > CLEARLY_BETTER * match.misfit + 0.02 and away > max(
            CLEARLY_ELSEWHERE, 1.2 * appearance.spacing
        ):
            suspects[row] = _pose(match)
    return suspects


def _outliers(lessons: Lessons) -> list[int]:
    """The views that their neighbours predict worst, taken out one by one so that none taints another."""
    process = regress(lessons, 0.02)
    found: list[int] = []
    for _ in range(math.ceil(MOST_DOUBTED * len(lessons.poses))):
        surprise = (np.abs(process.left_out_residuals()) ** 2 / process.left_out_variances()).sum(axis=1)
        surprise[found] = 0
        if surprise.max() <= OUTLYING * np.median(np.delete(surprise, found)):
            break
        found.append(int(surprise.argmax()))
        process.forget(found[-1])
    return found


def _folds(poses: np.ndarray) -> np.ndarray:
    """A fold for each view, such that neighbours are seldom held out together."""
    vectors, folds = directions(poses), np.full(len(poses), -1)
    count = min(FOLDS, len(poses))
    closeness = np.exp(20 * (vectors @ vectors.T - 1))
    crowding = np.zeros((count, len(poses)))
    for view in np.argsort(poses[:, 0] % 360, kind="stable"):
        folds[view] = crowding[:, view].argmin()
        crowding[folds[view]] += closeness[view]
    return folds


def _match(appearance: Appearance, described: np.ndarray) -> Match:
    return appearance.match(described[0], described[1:] * STANDING)


def _pose(match: Match) -> np.ndarray:
    return np.array([match.modes[0].azimuth, match.modes[0].elevation, 0.0])
