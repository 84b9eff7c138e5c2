"""Asking a model about test pictures, and scoring its answers independently of its own `evaluate`."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields

import numpy as np

import viewsphere
from benchmarks.data import Pictures
from viewsphere.geometry.poses import angle_between, directions, wrap_signed

#: The pose error that a wrong name or a missing pose counts as.
WRONG = 90.0


@dataclass(frozen=True)
class Answers:
    """One row for each test picture. What a method does not give is NaN."""

    #: The true names.
    objects: np.ndarray
    #: Whether the closest trained object is the true one, even if the answer was unknown.
    right: np.ndarray
    rejected: np.ndarray
    #: Greater when the method is surer of the name.
    confidence: np.ndarray
    errors: np.ndarray
    roll_errors: np.ndarray
    #: The least error among the answer and its alternatives.
    least_errors: np.ndarray
    radius: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Answers":
        return Answers(*(getattr(self, column.name)[rows] for column in fields(self)))

    def of(self, names: Sequence[str]) -> "Answers":
        return self[np.isin(self.objects, names)]


#: Answers test pictures.
Solver = Callable[[Pictures], Answers]


def pool(parts: Iterable[Answers]) -> Answers:
    parts = list(parts)
    return Answers(*(np.concatenate([getattr(part, x.name) for part in parts]) for x in fields(Answers)))


def score(
    test: Pictures,
    nearest: np.ndarray,
    confidence: np.ndarray,
    poses: np.ndarray,
    *,
    rejected: np.ndarray | bool = False,
    radius: np.ndarray | float = np.nan,
    alternative_errors: np.ndarray | float = np.inf,
) -> Answers:
    right = nearest == test.objects
    posed = right & np.isfinite(poses).all(axis=1)
    errors = np.where(posed, angle_between(directions(poses), directions(test.poses)), WRONG)
    return Answers(
        objects=test.objects,
        right=right,
        rejected=np.broadcast_to(rejected, len(test)),
        confidence=confidence,
        errors=errors,
        roll_errors=np.where(posed, np.abs(wrap_signed(poses[:, 2] - test.poses[:, 2])), WRONG),
        least_errors=np.where(posed, np.minimum(errors, alternative_errors), WRONG),
        radius=np.broadcast_to(radius, len(test)),
    )


def ask(
    model: "viewsphere.Model", test: Pictures, *, closed_set: bool = True, jobs: int | None = None
) -> Answers:
    """A model's answers, through the public API."""
    if test.masks is None:
        found = list(model.predict_many(iter(test.images), closed_set=closed_set, jobs=jobs))
    else:
        pairs = zip(test.images, test.masks, strict=True)
        found = [model.predict(image, mask=mask, closed_set=closed_set) for image, mask in pairs]
    if failures := [one.error for one in found if one.error]:
        raise RuntimeError(f"{len(failures)} test pictures failed; the first: {failures[0]}")
    return score(
        test,
        np.array([one.nearest or "" for one in found]),
        np.array([one.confidence for one in found]),
        np.array([(one.azimuth, one.elevation, one.roll) for one in found], dtype=float),
        rejected=np.array([one.object is None for one in found]),
        radius=np.array([one.radius for one in found], dtype=float),
        alternative_errors=np.array(list(map(_alternative_error, found, test.poses))),
    )


def _alternative_error(prediction: "viewsphere.Prediction", truth: np.ndarray) -> float:
    others = [(other["azimuth"], other["elevation"]) for other in prediction.alternatives or ()]
    return angle_between(directions(others), directions(truth)).min() if others else np.inf


def train(training: Pictures, method: str) -> "viewsphere.Model":
    return viewsphere.train(training.views(), method=method)


def mean_error(answers: Answers) -> float:
    return float(answers.errors.mean())


def median_error(answers: Answers) -> float:
    return float(np.median(answers.errors))


def percent(flags: np.ndarray) -> float:
    return 100 * float(np.mean(flags))


def accuracy(answers: Answers) -> float:
    return percent(answers.right & ~answers.rejected)


def calibration_error(answers: Answers) -> float:
    """The gap between confidence and being right, averaged over ten bins of equal width by their counts."""
    bins = np.minimum((answers.confidence * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, answers.confidence - answers.right)).sum() / len(bins))
