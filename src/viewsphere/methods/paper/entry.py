"""Learning one object."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box
from viewsphere.imaging.locate import locate
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.window import Window, cut
from viewsphere.methods.base import Diagnosis, Entry, Gallery
from viewsphere.methods.gallery import load_views, view_name
from viewsphere.methods.paper.pose import PoseModel, fit_pose
from viewsphere.sources.views import Facts, View

#: The kernel matrices of this method span all the views, and training needs about 25 bytes an entry.
MAX_VIEWS = 12_000


@dataclass(frozen=True)
class PaperEntry(Entry):
    #: None when no view has angles. It knows only the views that have.
    pose: PoseModel | None
    #: (n,) the object's longer side as a share of each view's crop; NaN where no object stood out.
    fills: np.ndarray
    #: Whether every view came with a box.
    boxed: bool


class _Sample(NamedTuple):
    crop: np.ndarray
    centre: np.ndarray
    extent: float
    fill: float
    boxed: bool


def frame_box(picture: Picture) -> Box:
    """What the papers look at: the whole picture, unless a box is given."""
    return picture.box or Box(0, 0, picture.pixels.shape[1], picture.pixels.shape[0])


def square(box: Box, fill: float = 1.0) -> Window:
    """The window centred on a box, whose longer side takes up the share `fill` of it."""
    return Window(
        box.x + (box.width - 1) / 2, box.y + (box.height - 1) / 2, max(box.width, box.height) / fill
    )


def check_size(views: int) -> None:
    if views > MAX_VIEWS:
        raise ViewsphereError(f"The paper method takes up to {MAX_VIEWS:,} views, not {views:,}. Use auto.")


def fit_object(
    views: Sequence[View], facts: Facts, *, known: Entry | None = None, background: Picture | None = None
) -> PaperEntry:
    """Crop an object's views, and learn its pose from those that have angles."""
    if known is not None:
        raise ViewsphereError("The paper method cannot add views to a trained object. Train it anew.")
    check_size(len(views))
    samples = load_views(views, lambda view, picture: _sample(view, picture, background))
    crops, centres, extents, fills, boxed = (np.array(column) for column in zip(*samples, strict=True))
    poses = np.array([view.pose or (np.nan,) * 3 for view in views], dtype=float)
    gallery = Gallery(crops, poses, [view_name(view, i) for i, view in enumerate(views)], centres, extents)
    posed = ~np.isnan(poses[:, 0])
    pose = fit_pose(crops[posed, ..., :3], poses[posed], facts.symmetry) if posed.any() else None
    return PaperEntry(facts, gallery, Diagnosis(pose.error if pose else None), pose, fills, bool(boxed.all()))


def _sample(view: View, picture: Picture, background: Picture | None) -> _Sample:
    window = square(frame_box(picture))
    crop = cut(picture.pixels, window)
    if regions := locate(picture, background, split=False):
        mask = regions[0].coverage(picture.pixels.shape) if picture.mask is None else picture.mask
        alpha, fill = cut(mask, window, fill=(0,)), square(regions[0].box).side / window.side
    else:
        alpha, fill = np.full_like(crop[..., 0], 255), np.nan
    centre, extent = np.full(2, np.nan), np.nan
    if view.position is not None and picture.camera is not None:
        centre = np.linalg.solve(window.matrix(), [*picture.camera.project(view.position), 1])[:2]
        extent = window.side * view.position[2] / picture.camera.fx
    return _Sample(np.dstack([crop, alpha]), centre, extent, fill, picture.box is not None)
