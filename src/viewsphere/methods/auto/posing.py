"""From an object's framed views to its pose model, and to what that says about the views."""

import numpy as np

from viewsphere.geometry.level import from_axes, in_axes
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.features import describe, turned
from viewsphere.methods.auto.advice import next_views, seen_symmetry
from viewsphere.methods.auto.entry import PoseModel, Stage
from viewsphere.methods.auto.learning import Lessons, Regression, learn_appearance
from viewsphere.methods.auto.sketching import Artist, viewpoints_between
from viewsphere.methods.auto.spoiling import degraded
from viewsphere.methods.auto.suspects import find_suspects
from viewsphere.methods.auto.validation import cross_validate
from viewsphere.methods.base import Diagnosis, Gallery
from viewsphere.sources.views import Facts

#: How many views are also seen blurred or noisy.
DEGRADED_VIEWS = 40
#: Sketches are used if they bring the errors of interpolation down to this share.
HELPFUL = 0.97


def without_roll(poses: np.ndarray, symmetry: Symmetry) -> np.ndarray:
    return np.column_stack([symmetry.reduce(poses[:, 0]), poses[:, 1], np.zeros(len(poses))])


def fit_pose_model(
    described: np.ndarray, gallery: Gallery, stage: Stage, facts: Facts, strays: list[int]
) -> tuple[PoseModel | None, Diagnosis]:
    """`described` is (n, 9, features): each of the gallery's crops, turned upright."""
    rows = np.setdiff1d(np.flatnonzero(np.isfinite(gallery.poses[:, 0])), strays).astype(int)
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
    artist = _helpful_artist(lessons, gallery.crops[rows[sound]], poses[sound], stage.backdrop)
    appearance = learn_appearance(lessons, artist=artist)
    expectations, error = cross_validate(lessons, described, artist)
    messages = [f"{gallery.names[row]} does not look like this object. It was left out." for row in strays]
    messages += [
        _complaint(gallery, rows[row], from_axes(pose, stage.axes)) for row, pose in suspects.items()
    ]
    wanted = np.empty((0, 3)) if facts.rendered else next_views(appearance, lessons.knots()[0])
    advice = from_axes(wanted, stage.axes)[:, :2].round(1).tolist()
    upright = stage.axes is None or abs(stage.axes[2, 2]) > 0.999
    diagnosis = Diagnosis(error, messages, seen_symmetry(appearance) if upright else None, advice)
    return PoseModel(appearance, expectations), diagnosis


def _helpful_artist(
    lessons: Lessons, crops: np.ndarray, poses: np.ndarray, backdrop: np.ndarray
) -> Artist | None:
    """Silhouettes that are cut off, or poses that are rough, carve a hull that misleads."""
    rows, knots = lessons.distinct(), lessons.knots()[0]
    if lessons.symmetry.fold != 1 or (between := viewpoints_between(knots.poses)) is None:
        return None
    artist = Artist(crops[rows], poses[rows], between, backdrop)
    alone, helped = (
        np.linalg.norm(Regression(knots, sketch=sketch).errors, axis=1).mean()
        for sketch in (None, artist.sketch(knots.poses))
    )
    return artist if helped < HELPFUL * alone else None


def _complaint(gallery: Gallery, row: int, seen: np.ndarray) -> str:
    azimuth, elevation, _ = gallery.poses[row]
    return (
        f"{gallery.names[row]} is labelled azimuth {azimuth:g}, elevation {elevation:g}, but looks like "
        f"azimuth {round(seen[0]) % 360}, elevation {round(seen[1])}. It was left out of the pose model."
    )
