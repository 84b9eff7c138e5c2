"""The answer that users get, and how a method's sighting becomes one."""

from dataclasses import dataclass
from typing import Any

from viewsphere.geometry.poses import Pose, wrap_signed
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.imaging.picture import Picture
from viewsphere.methods.base import Sighting
from viewsphere.sources.views import Facts, Shot

#: Poses closer than this, in degrees, once a declared symmetry is allowed for, are the same pose.
SAME_POSE = 10.0


class Record(dict[str, Any]):
    """A JSON object whose keys can also be read as attributes."""

    __slots__ = ()

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


@dataclass(frozen=True)
class Prediction:
    """What one picture shows. Every field is a plain JSON value, and `None` where it does not apply."""

    #: The input's path as it was given.
    image: str | None = None
    #: In a video, the frame's number from 0, and its time in seconds.
    frame: int | None = None
    time: float | None = None
    #: Which of the picture's objects this is: from 0, largest first.
    instance: int | None = None
    #: The name, or `None` for unknown. An unknown has no pose.
    object: str | None = None
    #: The closest trained object, even when unknown.
    nearest: str | None = None
    #: The probability that the picture shows `nearest`. It says nothing of the pose.
    confidence: float | None = None
    azimuth: float | None = None
    elevation: float | None = None
    roll: float | None = None
    #: The true direction lies within this many degrees of the pose, nine times in ten.
    radius: float | None = None
    #: Other likely poses, likeliest first: `azimuth`, `elevation`, `roll` and `probability`.
    alternatives: list[Record] | None = None
    #: [x, y, width, height]
    box: list[float] | None = None
    #: `rotation` (3 x 3 rows), and `translation` where the camera and the scale are known.
    object_to_camera: Record | None = None
    #: Why this input could not be answered.
    error: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """The fields by name, ready for `json.dumps`."""
        return dict(vars(self))


def from_sighting(
    shot: Shot, picture: Picture, sighting: Sighting, facts: Facts, *, instance: int, known: bool
) -> Prediction:
    """A method's answer in the user's pixels, axes and units."""
    return Prediction(
        image=shot.name,
        frame=shot.frame,
        time=shot.time,
        instance=instance,
        object=sighting.nearest if known else None,
        nearest=sighting.nearest,
        confidence=float(sighting.confidence),
        box=[float(value) * picture.reduction for value in sighting.box],
        **(_pose_fields(picture, sighting, facts) if known else {}),
    )


def _pose_fields(picture: Picture, sighting: Sighting, facts: Facts) -> dict[str, Any]:
    if sighting.pose is None:
        return {}
    pose = _canonical(sighting.pose, facts.symmetry)
    ray = None
    if picture.camera is not None:
        x, y, width, height = sighting.box
        # Boxes are by edges, and cameras by pixel centres.
        ray = picture.camera.ray(*(sighting.centre or (x + (width - 1) / 2, y + (height - 1) / 2)))
    rotation, translation = facts.frame.transform(pose, ray, sighting.distance)
    return {
        **pose._asdict(),
        "radius": None if sighting.radius is None else float(sighting.radius),
        "alternatives": _alternatives(pose, sighting, facts.symmetry),
        "object_to_camera": Record(
            rotation=rotation.tolist(), translation=None if translation is None else translation.tolist()
        ),
    }


def _canonical(pose: Pose, symmetry: Symmetry) -> Pose:
    """The same pose in the ranges that are given out."""
    roll = pose.roll if -180 < pose.roll <= 180 else wrap_signed(pose.roll)
    return Pose(float(symmetry.reduce(pose.azimuth)), float(pose.elevation), float(roll))


def _alternatives(best: Pose, sighting: Sighting, symmetry: Symmetry) -> list[Record]:
    """The other likely poses, with declared equivalents counted as one."""
    declared = symmetry.fold != 1 or symmetry.others is not None
    chances = {best: 0.0}
    for other, probability in sighting.alternatives:
        pose = _canonical(other, symmetry)
        if declared:
            pose = next((seen for seen in chances if symmetry.rotation_error(seen, pose) < SAME_POSE), pose)
        chances[pose] = chances.get(pose, 0.0) + float(probability)
    del chances[best]
    ranked = sorted(chances.items(), key=lambda item: -item[1])
    return [Record(pose._asdict(), probability=probability) for pose, probability in ranked]
