"""The figures of an evaluation."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from viewsphere.evaluation.cases import Case, Mistakes
from viewsphere.prediction import Record

CALIBRATION_BINS = 10


class Scores(Record):
    """Figures over some views, as keys and as attributes alike. One that does not apply is None.

    Shares are from 0 to 1 and angles are in degrees.
    """

    #: The views that were scored: `known` of trained objects and `strangers` of others.
    views: int
    known: int
    strangers: int
    #: The share answered rightly: a known object by its name, a stranger as unknown.
    accuracy: float
    #: The same among the known alone.
    known_accuracy: float | None
    #: Known views that were answered as unknown, and their share of the known.
    rejected: int
    rejection_rate: float | None
    #: Strangers that were answered as unknown, and their share of the strangers.
    strangers_rejected: int
    stranger_rejection_rate: float | None
    #: Views, known or not, that were given a wrong name.
    misnamed: int
    #: The rightly named views with a pose in both label and answer. The errors below are over these.
    posed: int
    mean_error: float | None
    median_error: float | None
    p90_error: float | None
    max_error: float | None
    mean_rotation_error: float | None
    median_rotation_error: float | None
    #: Of the object's centre, in the source's units, and as a share of its distance.
    mean_translation_error: float | None
    median_translation_error: float | None
    median_relative_translation_error: float | None
    #: The share whose pose error is within the answer's `radius`: nine in ten is honest.
    radius_coverage: float | None
    median_radius: float | None
    #: The mean gap between `confidence` and how often `nearest` is right, over equal bins of confidence.
    calibration_error: float

    def __repr__(self) -> str:
        shown = ("views", "accuracy", "posed", "mean_error", "median_error")
        return f"{type(self).__name__}({', '.join(f'{key}={self[key]!r}' for key in shown)}, ...)"

    def to_dict(self) -> dict[str, Any]:
        """A copy made of plain dicts and lists, as `evaluate --format json` prints it."""
        return json.loads(json.dumps(self, allow_nan=False))


class Evaluation(Scores):
    """The figures over a whole test set, and for each object in it."""

    objects: dict[str, Scores]
    #: The occupied bins: `low`, `high`, `views`, their mean `confidence`, and `accuracy` of `nearest`.
    calibration: list[Record]
    #: Each wrong pair, commonest first: the true `object`, the name `predicted` and the number of `views`.
    confusions: list[Record]
    #: The views that could not be read, each with its place and cause.
    failures: list[str]
    notes: list[str]
    closed_set: bool
    min_confidence: float

    #: These two are attributes only: they are what the report draws, and are not JSON.
    cases: list[Case]
    mistakes: Mistakes


def summarise(
    cases: list[Case],
    mistakes: Mistakes,
    *,
    closed_set: bool,
    min_confidence: float,
    failures: list[str],
    notes: list[str],
) -> Evaluation:
    by_object = defaultdict(list)
    for case in cases:
        by_object[case.label].append(case)
    pairs = Counter((case.label, case.answer) for case in cases if case.misnamed)
    evaluation = Evaluation(
        _figures(cases),
        closed_set=closed_set,
        min_confidence=min_confidence,
        calibration=_calibration(cases),
        confusions=[
            Record(object=label, predicted=answer, views=count)
            for (label, answer), count in pairs.most_common()
        ],
        failures=failures,
        notes=notes,
        objects={name: Scores(_figures(group)) for name, group in by_object.items()},
    )
    evaluation.cases, evaluation.mistakes = cases, mistakes
    return evaluation


def _figures(cases: Sequence[Case]) -> dict[str, Any]:
    known = [case for case in cases if case.known]
    rejected = [case.answer is None for case in known]
    strangers = [case.right for case in cases if not case.known]
    errors = [case.error for case in cases if case.error is not None]
    turns = [case.rotation_error for case in cases]
    shifts = [case.translation_error for case in cases]
    radii = [
        (case.error, case.radius) for case in cases if case.error is not None and case.radius is not None
    ]
    gaps = (part.views * abs(part.confidence - part.accuracy) for part in _calibration(cases))
    return {
        "views": len(cases),
        "known": len(known),
        "strangers": len(strangers),
        "accuracy": _over(np.mean, (case.right for case in cases)),
        "known_accuracy": _over(np.mean, (case.right for case in known)),
        "rejected": sum(rejected),
        "rejection_rate": _over(np.mean, rejected),
        "strangers_rejected": sum(strangers),
        "stranger_rejection_rate": _over(np.mean, strangers),
        "misnamed": sum(case.misnamed for case in cases),
        "posed": len(errors),
        "mean_error": _over(np.mean, errors),
        "median_error": _over(np.median, errors),
        "p90_error": _over(lambda values: np.percentile(values, 90), errors),
        "max_error": _over(max, errors),
        "mean_rotation_error": _over(np.mean, turns),
        "median_rotation_error": _over(np.median, turns),
        "mean_translation_error": _over(np.mean, shifts),
        "median_translation_error": _over(np.median, shifts),
        "median_relative_translation_error": _over(
            np.median, (case.relative_translation_error for case in cases)
        ),
        "radius_coverage": _over(np.mean, (error <= radius for error, radius in radii)),
        "median_radius": _over(np.median, (radius for _, radius in radii)),
        "calibration_error": sum(gaps) / len(cases),
    }


def _over(statistic: Callable[[list[float]], Any], values: Iterable[float | None]) -> float | None:
    """A statistic of the values that are there, or None if there are none."""
    present = [value for value in values if value is not None]
    return float(statistic(present)) if present else None


def _calibration(cases: Sequence[Case]) -> list[Record]:
    bins = defaultdict(list)
    for case in cases:
        bins[min(int(case.confidence * CALIBRATION_BINS), CALIBRATION_BINS - 1)].append(case)
    return [
        Record(
            low=index / CALIBRATION_BINS,
            high=(index + 1) / CALIBRATION_BINS,
            views=len(group),
            confidence=sum(case.confidence for case in group) / len(group),
            accuracy=sum(case.nearest == case.label for case in group) / len(group),
        )
        for index, group in sorted(bins.items())
    ]
