"""Trying an object's pose model on training views that it has not seen."""

import math

import numpy as np

from viewsphere.geometry.poses import directions
from viewsphere.methods.auto.appearance import Match
from viewsphere.methods.auto.entry import Expectations
from viewsphere.methods.auto.learning import Lessons, learn_appearance
from viewsphere.methods.auto.sketching import Artist

#: Views are held out a fifth at a time, until this many have been.
FOLDS, ENOUGH = 5, 60
#: The radius in mode widths before any view has been held out, and how many views that guess is worth.
USUAL_RADIUS, USUAL_RADIUS_WEIGHT = 0.4, 25
#: The same for one or two views, which hardly show how the looks change.
BLIND_RADIUS = 2.0


def cross_validate(
    lessons: Lessons, described: np.ndarray, artist: Artist | None
) -> tuple[Expectations, float | None]:
    """With the mean pose error. `described` is (n, 9, features): each upright view with its derivatives."""
    knots, nearest = lessons.knots()
    errors = np.full(len(nearest), np.nan)
    if len(knots.poses) < 3:
        whole = float(np.linalg.norm(lessons.features[0]))
        return Expectations(0.3 * whole + 1e-6, BLIND_RADIUS), None
    folds = _folds(knots.poses)[nearest]
    matches: list[Match] = []
    ratios = []
    for fold in range(folds.max() + 1):
        if len(matches) >= ENOUGH:
            break
        appearance = learn_appearance(lessons.take(folds != fold), artist=artist)
        held = np.flatnonzero(folds == fold)
        held = held[:: 1 + len(held) // (2 * ENOUGH)]
        found = [appearance.match_standing(described[row]) for row in held]
        errors[held] = lessons.symmetry.pose_error(lessons.poses[held], [match.pose for match in found])
        ratios += [
            error / (match.modes[0].width + 1e-6) for error, match in zip(errors[held], found, strict=True)
        ]
        matches += found
    trust = len(ratios) / (len(ratios) + USUAL_RADIUS_WEIGHT)
    # Gross errors are the alternatives' business, so the tail is judged from the bulk. A held-out view lies
    # in a wider gap than a new picture does, so their upper quartile is near the ninth decile of those.
    measured = 0.92 * np.quantile(ratios, 0.75) + 1e-3
    radius = math.exp(trust * math.log(measured) + (1 - trust) * math.log(USUAL_RADIUS))
    strain = float(np.median([match.strain for match in matches]))
    return Expectations(strain, radius), float(np.nanmean(errors))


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
