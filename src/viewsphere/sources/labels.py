"""The checks on names and angles that every source shares."""

import math
import unicodedata
from collections import defaultdict

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.poses import Pose, wrap_azimuth, wrap_signed
from viewsphere.sources.views import View

MAX_NAME = 200


def object_name(text: str) -> str:
    """One spelling for names that look the same: macOS writes accents as characters of their own."""
    # Bytes of a file name that are not UTF-8 could not be written to a model file or a page.
    name = unicodedata.normalize("NFC", text.encode(errors="backslashreplace").decode())
    name = name.replace("\xa0", " ").strip()
    if not name:
        raise ViewsphereError("the object has no name")
    if len(name) > MAX_NAME:
        raise ViewsphereError(f"the object's name is over the limit of {MAX_NAME} characters")
    if any(unicodedata.category(letter) == "Cc" for letter in name):
        raise ViewsphereError(f"the object's name {name!r} has a line break or another control character")
    return name


def checked_pose(azimuth: float | None, elevation: float | None, roll: float | None) -> Pose | None:
    """A view without an azimuth has no pose."""
    angles = Pose(azimuth or 0.0, elevation or 0.0, roll or 0.0)
    for name, value in zip(Pose._fields, angles, strict=True):
        if not math.isfinite(value):
            raise ViewsphereError(f"{name} is {value}; it should be a number of degrees")
    if abs(angles.elevation) > 90:
        raise ViewsphereError(f"elevation {angles.elevation:g} is out of the range -90 to 90")
    if azimuth is None:
        return None
    # Wrapping costs the last digits, so a label that is in range stays exactly as it was typed.
    return Pose(
        angles.azimuth if 0 <= angles.azimuth < 360 else float(wrap_azimuth(angles.azimuth)),
        angles.elevation,
        angles.roll if -180 < angles.roll <= 180 else float(wrap_signed(angles.roll)),
    )


def label_notes(views: list[View]) -> list[str]:
    """What is legal in one source's labels, but is more often a slip."""
    poses = defaultdict(list)
    for view in views:
        if view.position is None:
            poses[view.object].append(view.pose)
    partial = [name for name, own in poses.items() if None in own and any(own)]
    radians = [name for name, own in poses.items() if _look_like_radians([pose for pose in own if pose])]
    notes = []
    if partial:
        notes.append(f"some views of {listed(partial)} have no azimuth; they serve recognition only")
    if radians:
        notes.append(
            f"the angles of {listed(radians)} look like radians: none is over 6.3. They were read as degrees"
        )
    return notes


def listed(names: list[str], most: int = 3) -> str:
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def _look_like_radians(poses: list[Pose]) -> bool:
    if len(set(poses)) < 3:
        return False
    angles = np.abs(wrap_signed(poses))
    small = (angles.max(axis=0) <= np.array([2, 0.5, 2]) * np.pi + 0.02).all()
    # Azimuths alone may be in radians beside elevations in degrees; whole numbers are a fine sweep.
    fractional = np.abs(angles[:, 0] - np.round(angles[:, 0])).max() > 1e-6
    return bool(fractional and (small or 2.5 < angles[:, 0].max() <= 2 * np.pi + 0.02))
