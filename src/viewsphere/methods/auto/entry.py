"""One object, as the default method knows it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewsphere.geometry.sphere import spread_poses
from viewsphere.methods.auto.appearance import Appearance
from viewsphere.methods.auto.clutter.templates import Templates, fit_templates
from viewsphere.methods.auto.framing import Rig
from viewsphere.methods.auto.lookout import Lookout
from viewsphere.methods.base import Entry

#: Every viewpoint lies within `PROBE_GAP` degrees of one of so many spread probes.
PROBES, PROBE_GAP = 200, 11.0
#: Degrees.
UNSEEN = 25.0


@dataclass(frozen=True)
class Stage:
    """How the training views were set up, so that a new picture can be set up alike."""

    #: The RGB colour behind the object in the gallery's crops.
    backdrop: np.ndarray
    rig: Rig | None
    centred: bool
    rectified: bool
    #: The axes that the pose model works in, where the camera was level about another axis than +Z.
    axes: np.ndarray | None
    #: In those axes, the mean of the labelled rolls, and how far they stray from it.
    roll: float
    roll_spread: float
    #: (n, 5) each crop's window (x, y, side) and its picture's width and height.
    windows: np.ndarray

    @cached_property
    def side(self) -> float:
        """The usual side of a window, in the training pictures' pixels."""
        return float(self.windows[:, 2].mean())


@dataclass(frozen=True)
class Expectations:
    """How held-out views of the object fared."""

    #: The median of `Match.strain`.
    strain: float
    #: The radius that holds nine errors in ten, in mode widths.
    radius: float


@dataclass(frozen=True)
class PoseModel:
    appearance: Appearance
    expectations: Expectations


@dataclass(frozen=True)
class AutoEntry(Entry):
    stage: Stage
    #: uint8 (n, size): each view's signature.
    signatures: np.ndarray
    #: The views that seem to show another object.
    strays: list[int]
    #: int8 (few, size): what other light and noise did to some of them.
    wobbles: np.ndarray
    lookout: Lookout
    #: None for an object without angles.
    pose_model: PoseModel | None
    #: Kept for meshes, which are mostly met in clutter.
    kept_templates: Templates | None

    @cached_property
    def own_signatures(self) -> np.ndarray:
        return np.delete(self.signatures, self.strays, axis=0) if self.strays else self.signatures

    @cached_property
    def templates(self) -> Templates:
        return self.kept_templates or fit_templates(self.gallery, self.facts)

    @cached_property
    def unseen(self) -> np.ndarray:
        """Those of `PROBES` poses round the sphere that lie well away from every training view."""
        probes, poses = spread_poses(PROBES, lowest=-90), self.gallery.poses
        poses = poses[np.isfinite(poses[:, 0])][:: 1 + len(poses) // 1000]
        gaps = self.facts.symmetry.pose_error(probes[:, None], poses).min(axis=1, initial=180)
        return probes[gaps > UNSEEN]

    @cached_property
    def scaled_rows(self) -> np.ndarray:
        """The views that know the object's size."""
        return np.flatnonzero(np.isfinite(self.gallery.extents + self.gallery.poses[:, 0]))
