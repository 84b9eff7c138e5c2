"""One object, as the default method knows it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewsphere.kernels.gram import squared_distances
from viewsphere.methods.auto.appearance import Appearance
from viewsphere.methods.auto.clutter.templates import Templates, fit_templates
from viewsphere.methods.auto.framing import Rig
from viewsphere.methods.auto.lookout import Lookout
from viewsphere.methods.auto.validation import Expectations
from viewsphere.methods.base import Entry


@dataclass(frozen=True)
class Stage:
    """How the training views were set up, so that a new picture can be set up alike."""

    #: The RGB colour behind the object in the gallery's crops.
    backdrop: np.ndarray
    rig: Rig | None
    centred: bool
    rectified: bool
    #: The mean of the labelled rolls, and how far they stray from it.
    roll: float
    roll_spread: float
    #: (n, 5) each crop's window (x, y, side) and its picture's width and height.
    windows: np.ndarray


@dataclass(frozen=True)
class AutoEntry(Entry):
    stage: Stage
    #: uint8 (n, size): each view's signature.
    signatures: np.ndarray
    #: int8 (few, size): what other light and noise did to some of them.
    wobbles: np.ndarray
    lookout: Lookout
    #: Both are None for an object without angles.
    appearance: Appearance | None
    expectations: Expectations | None
    #: Kept for meshes, which are mostly met in clutter.
    kept_templates: Templates | None

    @cached_property
    def templates(self) -> Templates:
        return self.kept_templates or fit_templates(self.gallery, self.facts)

    @cached_property
    def scaled_rows(self) -> np.ndarray:
        """The views that know the object's size."""
        return np.flatnonzero(np.isfinite(self.gallery.extents + self.gallery.poses[:, 0]))

    @cached_property
    def scatter(self) -> float:
        """The usual difference between a view's signature and the nearest other one."""
        views = self.signatures[:: 1 + len(self.signatures) // 300].astype(np.float32)
        if len(views) < 2:
            return 12.0
        nearest = np.partition(squared_distances(views - views[0]), 1, axis=1)[:, 1]
        return float(np.sqrt(nearest / views.shape[1]).mean())
