"""From an object's framed views to its pose model, and to what that says about the views."""

import numpy as np

from viewsphere.geometry.level import from_axes, in_axes
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.features import describe, turned
from viewsphere.methods.auto.advice import next_views, seen_symmetry
from viewsphere.methods.auto.entry import PoseModel, Stage
from viewsphere.methods.auto.learning import Lessons, learn_appearance
from viewsphere.methods.auto.spoiling import degraded
from viewsphere.methods.auto.validation import cross_validate, find_suspects
from viewsphere.methods.base import Diagnosis, Gallery
from viewsphere.sources.views import Facts

#: How many views are also seen blurred or noisy.
DEGRADED_VIEWS = 40


def without_roll(poses: np.ndarray, symmetry: Symmetry) -> np.ndarray:
    return np.column_stack([symmetry.reduce(poses[:, 0]), poses[:, 1], np.zeros(len(poses))])


def fit_pose_model(
    described: np.ndarray, gallery: Gallery, stage: Stage, facts: Facts
) -> tuple[PoseModel | None, Diagnosis]:
    """`described` is (n, 9, features): each of the gallery's crops, turned upright."""
    rows = np.flatnonzero(np.isfinite(gallery.poses[:, 0]))
    if not len(rows):
        return None, Diagnosis()
    described, poses = described[rows], in_axes(gallery.poses[rows], stage.axes)
    few = slice(None, None, 1 + len(rows) // DEGRADED_VIEWS)
    spoilt = np.array([describe(crop, stage.backdrop)[0] for crop in degraded(gallery.crops[rows[few]])])
    degradations = turned(spoilt, -poses[few, 2]) - described[few, 0]
    lessons = Lessons(described[:, 0], without_roll(poses, facts.symmetry), degradations, facts.symmetry)

    suspects = {} if facts.rendered else find_suspects(lessons, described)
    sound = np.setdiff1d(np.arange(len(rows)), list(suspects))
    lessons, described = lessons.take(sound), described[sound]
    appearance = learn_appearance(lessons)
    expectations, error = cross_validate(lessons, described)
    messages = [_complaint(gallery, rows[row], from_axes(pose, stage.axes)) for row, pose in suspects.items()]
    advice = (
        np.empty((0, 3))
        if facts.rendered
        else from_axes(next_views(appearance, lessons.knots()[0]), stage.axes)
    )
    upright = stage.axes is None or abs(stage.axes[2, 2]) > 0.999
    symmetry = seen_symmetry(appearance) if upright else None
    return PoseModel(appearance, expectations), Diagnosis(
        error, messages, symmetry, advice[:, :2].round(1).tolist()
    )


def _complaint(gallery: Gallery, row: int, seen: np.ndarray) -> str:
    azimuth, elevation, _ = gallery.poses[row]
    return (
        f"{gallery.names[row]} is labelled azimuth {azimuth:g}, elevation {elevation:g}, but looks like azimuth "
        f"{round(seen[0]) % 360}, elevation {round(seen[1])}. It was left out of the pose model."
    )
