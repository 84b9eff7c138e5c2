"""BOP's `models_info.json`: each object's bounding box and symmetries."""

import os
import re
from typing import Any

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import ObjectFrame
from viewsphere.geometry.poses import angle_between, rotation_angle
from viewsphere.geometry.symmetry import MAX_FOLD, Symmetry
from viewsphere.sources.calibrated import as_rotation, describe, world_axes
from viewsphere.sources.paths import stem
from viewsphere.sources.text import naming, number, numbers, read_json, record, records
from viewsphere.sources.views import Facts

_NAME = re.compile(r"obj_(\d{1,9})")
_BOX = ("min", "size")
#: BOP's symmetries were fitted to scans, so an axis or a turn is off by up to about this many degrees.
_SLACK = 2.0
#: The steps that stand for a continuous symmetry about another axis than +Z.
_STEPS = 72


def bop_name(identifier: int) -> str:
    """As the object's model file is named, so that a scene and a model trained from meshes agree."""
    return f"obj_{identifier:06d}"


class Models:
    """The first `models_info.json` among some folders. Without one, nothing is known of any object."""

    def __init__(self, folders: list[str]) -> None:
        paths = (os.path.normpath(os.path.join(folder, "models_info.json")) for folder in folders)
        self.path = next(filter(os.path.isfile, paths), "")
        with naming(self.path):
            self._entries = read_json(self.path) if self.path else {}

    def facts(self, identifier: int, up: str | None) -> Facts:
        axes, centre = world_axes(up), np.zeros(3)
        with naming(f"{self.path}, object {identifier}"):
            entry = record(self._entries.get(str(identifier), {}), "its entry")
            if "min_x" in entry:
                low, size = ([number(entry.get(f"{key}_{i}"), f"{key}_{i}") for i in "xyz"] for key in _BOX)
                centre = np.add(low, np.divide(size, 2))
            note = f"the BOP model's axes, {(up or 'z').upper()} up, about {describe(centre)}"
            return Facts(ObjectFrame(centre, axes, note), _symmetry(entry, axes))


def mesh_symmetry(path: str, axes: np.ndarray) -> Symmetry:
    """What a `models_info.json` beside a mesh says of it."""
    match = _NAME.fullmatch(stem(path))
    if not match:
        return Symmetry()
    up = None if np.allclose(axes, np.eye(3)) else "y"
    return Models([os.path.dirname(path)]).facts(int(match[1]), up).symmetry


def _symmetry(entry: dict[str, Any], axes: np.ndarray) -> Symmetry:
    listed, spins = entry.get("symmetries_discrete", []), entry.get("symmetries_continuous", [])
    if (
        not isinstance(listed, list)
        or len(listed) > MAX_FOLD
        or len(records(spins, "symmetries_continuous")) > 3
    ):
        raise ViewsphereError(f"its symmetries should be lists of at most {MAX_FOLD} matrices and 3 axes")
    matrices = (numbers(matrix, "a discrete symmetry", 16).reshape(4, 4)[:3, :3] for matrix in listed)
    turns = [axes @ as_rotation(matrix, "a discrete symmetry") @ axes.T for matrix in matrices]
    about_z = [turn for turn in turns if angle_between(turn[2], (0, 0, 1)) < _SLACK]
    fold = len(about_z) + 1
    if not all(_is_step(turn, fold) for turn in about_z):
        fold, about_z = 1, []
    others = [turn for turn in turns if not any(turn is known for known in about_z)]
    for spin in spins:
        axis = axes @ numbers(spin.get("axis"), "a continuous symmetry's axis", 3)
        if np.linalg.norm(axis) < 1e-9:
            raise ViewsphereError("a continuous symmetry's axis has no length")
        axis /= np.linalg.norm(axis)
        if angle_between(np.abs(axis), (0, 0, 1)) < _SLACK:
            fold = 0
        else:
            steps = [cv2.Rodrigues(axis * 2 * np.pi * step / _STEPS)[0] for step in range(1, _STEPS)]
            others += [step @ turn for step in steps for turn in (np.eye(3), *turns)]
    return Symmetry(fold, np.array(others) if others else None)


def _is_step(turn: np.ndarray, fold: int) -> bool:
    """Whether a turn about +Z is by a whole number of 360 / fold degrees, and is not the identity."""
    steps = float(rotation_angle(turn, np.eye(3))) * fold / 360
    return round(steps) > 0 and abs(steps - round(steps)) * 360 / fold < _SLACK
