"""Learning an object's appearance from the features of its views."""

from typing import NamedTuple

import numpy as np

from viewsphere.geometry.poses import directions
from viewsphere.geometry.sphere import farthest_points
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.features import SPINS
from viewsphere.kernels.metric import Metric, learn_metric
from viewsphere.kernels.spin import SpinKernel, SpinProcess
from viewsphere.methods.auto.appearance import POLISHED_FROM, Appearance
from viewsphere.methods.auto.lattice import Lattice, typical_gap
from viewsphere.methods.auto.sketching import Artist, Sketch

LENGTH, NUGGET = 2.2, 3e-5
#: The least variance along any direction, as a share of the total variance of the interpolation's errors.
SHRINKAGE = 1e-3
#: With fewer views than this, those errors say little and that share grows.
AMPLE_VIEWS = 20
MOST_AXES = 128
#: The regression goes through at most this many views. Any others still teach the metric.
MOST_KNOTS = 480
#: Views closer than this many degrees are repeats of one view.
SAME_VIEW = 0.5
#: How much made-up blur and noise count in the metric, beside the errors of interpolation.
DEGRADED = 1.0


class Lessons(NamedTuple):
    """Views of one object, turned upright. Index it with `take`."""

    #: (n, features)
    features: np.ndarray
    #: (n, 3), with roll 0.
    poses: np.ndarray
    #: (any, features): what blur and noise did to some of the views.
    degradations: np.ndarray
    symmetry: Symmetry

    def take(self, rows: np.ndarray) -> "Lessons":
        return self._replace(features=self.features[rows], poses=self.poses[rows])

    def cosines(self, poses: np.ndarray) -> np.ndarray:
        """(m, n): the cosine of the angle from each pose to each view, or to its nearest equivalent."""
        fold, own, others = self.symmetry.fold, np.radians(self.poses), np.radians(poses)
        turn = np.radians(self.symmetry.reduce(poses[:, :1] - self.poses[:, 0]))
        turn = np.minimum(turn, 2 * np.pi / max(fold, 1) - turn)
        level = np.cos(others[:, 1:2]) * np.cos(own[:, 1])
        return np.clip(level * np.cos(turn) + np.sin(others[:, 1:2]) * np.sin(own[:, 1]), -1, 1)

    def distinct(self) -> np.ndarray:
        """The rows of spread views, none a repeat of another."""
        chosen = np.sort(farthest_points(directions(self.poses), MOST_KNOTS))
        repeats = self.take(chosen).cosines(self.poses[chosen]) > np.cos(np.radians(SAME_VIEW))
        return chosen[~np.tril(repeats, -1).any(axis=1)]

    def knots(self) -> tuple["Lessons", np.ndarray]:
        """The distinct views with their repeats averaged; and the knot that is nearest to each view."""
        knots = self.take(self.distinct())
        cosines = knots.cosines(self.poses)
        # At a pole one direction has many azimuths, whose pictures are turned against each other.
        alike = (cosines > np.cos(np.radians(SAME_VIEW))) & (
            np.cos(np.radians(self.symmetry.fold * (self.poses[:, :1] - knots.poses[:, 0]))) > 0.99
        )
        shares = (alike / alike.sum(axis=0)).astype(np.float32)
        return knots._replace(features=shares.T @ self.features), cosines.argmax(axis=1)


def regress(knots: Lessons, nugget: float = NUGGET) -> SpinProcess:
    features, poses, fold = knots.features.astype(float).view(complex), knots.poses, knots.symmetry.fold
    if fold:
        return SpinProcess(SpinKernel(LENGTH, nugget, fold), poses, features, SPINS)
    # A solid of revolution has one meridian of views, along which nothing turns.
    return SpinProcess(SpinKernel(LENGTH, nugget), poses, features, 0 * SPINS)


class Regression:
    """Features as a function of pose: a sketch, if there is one, plus a process through what it leaves."""

    def __init__(self, knots: Lessons, nugget: float = NUGGET, sketch: Sketch | None = None) -> None:
        rest = knots if sketch is None else knots._replace(features=knots.features - sketch.seen)
        self._parts = [regress(rest, nugget)]
        #: (n, features) each knot less its prediction from all the others.
        self.errors = self._parts[0].left_out_residuals().view(float)
        if sketch is not None:
            self._parts.append(regress(knots._replace(features=sketch.features, poses=sketch.poses), nugget))
            self.errors += sketch.seen - sketch.unseen

    def predict(self, poses: np.ndarray) -> np.ndarray:
        return np.sum([part.predict(poses).view(float) for part in self._parts], axis=0)


def learn_appearance(lessons: Lessons, nugget: float = NUGGET, artist: Artist | None = None) -> Appearance:
    """Regress features on pose, and learn the metric from that regression's own errors."""
    knots, _ = lessons.knots()
    regression = Regression(knots, nugget, artist.sketch(knots.poses) if artist else None)
    lattice = Lattice.covering(knots.poses, knots.symmetry.fold)
    looks, errors = regression.predict(lattice.poses), regression.errors
    if len(knots.poses) < len(lessons.poses):
        spare = lessons.take(np.arange(0, len(lessons.poses), 1 + len(lessons.poses) // 1000))
        errors = np.concatenate([errors, spare.features - regression.predict(spare.poses)])
    mean = looks.mean(axis=0)
    metric = _metric(looks - mean, errors, lessons.degradations)
    polishing = slice(None if len(knots.poses) >= POLISHED_FROM else 0)
    return Appearance(
        lattice,
        mean.astype(np.float32),
        metric,
        ((looks - mean) @ metric.matrix.T).astype(np.float16),
        np.degrees(np.arccos(knots.cosines(lattice.poses).max(axis=1))).astype(np.float32),
        typical_gap(knots.poses),
        regression.errors[polishing].astype(np.float16),
        directions(knots.poses[polishing]),
    )


def _metric(looks: np.ndarray, errors: np.ndarray, degradations: np.ndarray) -> Metric:
    # A few views with large errors must not set the whole metric.
    sizes = np.linalg.norm(errors, axis=1, keepdims=True) + 1e-9
    weights = np.minimum((np.sort(sizes, axis=0)[len(sizes) // 2] / sizes) ** 0.7, 3) / np.sqrt(len(errors))
    rows = np.concatenate([errors * weights, degradations * DEGRADED / np.sqrt(len(degradations))])
    floor = SHRINKAGE * max(AMPLE_VIEWS / len(errors), 1) ** 2 * np.square(rows).sum() + 1e-8
    return learn_metric(looks / np.sqrt(len(looks)), rows, floor, MOST_AXES)
