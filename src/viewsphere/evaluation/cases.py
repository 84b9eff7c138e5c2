"""One test view beside the model's answer to it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import numpy as np

from viewsphere.geometry.poses import Pose, rotation_poses, rotations
from viewsphere.methods.base import Entry, Sighting
from viewsphere.prediction import Prediction, Record
from viewsphere.sources.views import Facts, View

#: How many mistakes of each kind are kept with their crops.
KEPT = 12
#: Of the wrong names, only this many of one pair, lest a single look-alike hide all the others.
KEPT_OF_A_PAIR = 3


@dataclass(slots=True, eq=False)
class Case:
    """Errors are set only where the name is right and both the label and the answer have a pose."""

    view: View
    #: The true name, as the model spells it.
    label: str
    #: Whether the model was trained on that object; if not, it is a stranger.
    known: bool
    answer: str | None
    nearest: str | None
    confidence: float
    radius: float | None
    #: The true pose, in the model's frame.
    truth: Pose | None
    estimate: Pose | None
    #: Dropped unless the case is among the worst, so that memory does not grow by a crop a view.
    sighting: Sighting | None
    error: float | None = None
    rotation_error: float | None = None
    #: Between the true and the estimated centre, in the source's units.
    translation_error: float | None = None
    #: The same, as a share of the true distance.
    relative_translation_error: float | None = None

    @classmethod
    def of(
        cls, view: View, label: str, known: bool, prediction: Prediction, sighting: Sighting | None
    ) -> "Case":
        azimuth, elevation, roll = prediction.azimuth, prediction.elevation, prediction.roll
        return cls(
            view=view,
            label=label,
            known=known,
            answer=prediction.object,
            nearest=prediction.nearest,
            confidence=prediction.confidence or 0.0,
            radius=prediction.radius,
            truth=view.pose,
            estimate=None if azimuth is None else Pose(azimuth, elevation or 0.0, roll or 0.0),
            sighting=sighting,
        )

    @property
    def right(self) -> bool:
        """A known object was named, or a stranger was rejected."""
        return self.answer == (self.label if self.known else None)

    @property
    def misnamed(self) -> bool:
        return self.answer not in (None, self.label)


@dataclass
class Mistakes:
    """The worst cases so far of each kind, worst first."""

    #: Given another object's name, by confidence.
    misnamed: list[Case] = field(default_factory=list)
    #: Rightly named, by pose error.
    misposed: list[Case] = field(default_factory=list)
    #: Known objects that were rejected or named with visible doubt, least confident first.
    doubted: list[Case] = field(default_factory=list)

    def consider(self, newcomers: Sequence[Case]) -> None:
        """Rank more cases, and drop the crops of all that do not make it."""
        cases = dict.fromkeys([*self.misnamed, *self.misposed, *self.doubted, *newcomers])
        misnamed = (case for case in cases if case.misnamed)
        misposed = (case for case in cases if case.error is not None)
        doubted = (
            case
            for case in cases
            if case.known and not case.misnamed and (case.answer is None or case.confidence < 0.99)
        )
        self.misnamed = list(islice(_varied(sorted(misnamed, key=lambda case: -case.confidence)), KEPT))
        self.misposed = sorted(misposed, key=lambda case: -(case.error or 0.0))[:KEPT]
        self.doubted = sorted(doubted, key=lambda case: case.confidence)[:KEPT]
        for case in cases.keys() - {*self.misnamed, *self.misposed, *self.doubted}:
            case.sighting = None


def _varied(cases: Iterable[Case]) -> Iterator[Case]:
    seen: Counter[tuple[str, str | None]] = Counter()
    for case in cases:
        seen[case.label, case.answer] += 1
        if seen[case.label, case.answer] <= KEPT_OF_A_PAIR:
            yield case


def measure_poses(group: Sequence[tuple[Case, Prediction]], entry: Entry, source: Facts) -> None:
    """Fill in the errors of one known object's cases. `source` is what the test source says of it."""
    # A model that learnt from bare angles has no place among the source's coordinates, nor has a table among
    # the model's. Then the source's angles are taken as they stand.
    frame = entry.facts.frame if entry.facts.anchored and source.anchored else source.frame
    posed, truths, estimates, turned = [], [], [], []
    for case, prediction in group:
        view = case.view.reframed(source.frame, frame)
        case.truth, position = view.pose, view.position
        if case.truth is None or case.estimate is None or not case.right:
            continue
        posed.append(case)
        truths.append(case.truth)
        estimates.append(case.estimate)
        turned.append(
            case.estimate if position is None else _compare_rigidly(case, prediction, entry, position)
        )
    if not posed:
        return
    # Each symmetry is stated about its own frame's axes.
    change = frame.axes @ source.frame.axes.T
    true, estimated, seen = rotation_poses(rotations([truths, estimates, turned]) @ change)
    own = entry.facts.symmetry
    errors = np.minimum(own.pose_error(truths, estimates), source.symmetry.pose_error(true, estimated))
    turns = np.minimum(own.rotation_error(truths, turned), source.symmetry.rotation_error(true, seen))
    for case, error, turn in zip(posed, errors.tolist(), turns.tolist(), strict=True):
        case.error, case.rotation_error = error, turn


def _compare_rigidly(case: Case, prediction: Prediction, entry: Entry, position: np.ndarray) -> Pose:
    """Set the translation errors, and give the answer's rotation as angles along the true line of sight.

    The answer's own angles are along the line that it estimated, so they would hide an error in that line.
    """
    frame, transform = entry.facts.frame, prediction.object_to_camera or Record()
    rotation = np.array(transform.rotation)
    centre = rotation @ frame.centre
    if transform.translation is not None:
        case.translation_error = float(np.linalg.norm(centre + transform.translation - position))
        case.relative_translation_error = case.translation_error / float(np.linalg.norm(position))
    return frame.view(rotation, position - centre)[0]
