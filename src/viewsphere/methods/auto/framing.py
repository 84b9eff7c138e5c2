"""Choosing the window through which each training view is seen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from viewsphere.geometry.camera import Camera
from viewsphere.geometry.poses import rotations
from viewsphere.imaging.cutout import Cutout
from viewsphere.imaging.window import CROP_SIZE, Window

#: A window's side, over the least that would hold the object.
MARGIN = 1.06
#: An object that wanders or varies in size by more than this factor stands on no fixed rig.
WANDERING = 2.5
#: Pictures that their object fills this far were each cropped to it, whatever the camera did.
CROPPED = 0.85


class Sample(NamedTuple):
    """A training view, lifted off its background."""

    cutout: Cutout
    #: Azimuth, elevation and roll; NaN without angles.
    pose: np.ndarray
    #: The pixel of the object's centre, and the size of a pixel there in the source's units; else NaN.
    centre: np.ndarray
    unit: float
    #: For a view that the model already keeps, the window of its crop.
    kept: Window | None = None


@dataclass(frozen=True)
class Rig:
    """The one window of a fixed camera, in widths of the picture from its top left corner."""

    x: float
    y: float
    side: float
    #: The picture's height over its width.
    aspect: float

    def window(self, size: tuple[int, int]) -> Window | None:
        """The window in a picture of this width and height, if it has the rig's shape."""
        width, height = size
        if abs(height - self.aspect * width) > 1 + 0.005 * height:
            return None
        return Window(self.x * width - 0.5, self.y * width - 0.5, self.side * width)

    @classmethod
    def of(cls, window: Window, size: tuple[int, int]) -> "Rig":
        width, height = size
        return cls((window.x + 0.5) / width, (window.y + 0.5) / width, window.side / width, height / width)


class Framing(NamedTuple):
    windows: list[Window]
    rig: Rig | None = None
    #: Whether each window is the silhouette's own.
    centred: bool = False
    #: Whether crops look along the ray to their centre, where the camera is known.
    rectified: bool = True

    def camera(self, cutout: Cutout) -> Camera | None:
        return cutout.camera if self.rectified else None


def framings(samples: Sequence[Sample], known: Rig | None) -> list[Framing]:
    """The ways of framing that are worth trying, the preferred first."""
    if all(math.isfinite(sample.unit) for sample in samples):
        return [_by_cameras(samples)]
    own = Framing([_snapped(sample.cutout.window, sample.kept) for sample in samples], centred=True)
    if np.isnan([sample.pose[0] for sample in samples]).all():
        return [own]
    options = []
    for rig in _rigs(samples, known):
        windows = [rig.window(sample.cutout.size) for sample in samples]
        options.append(Framing([window for window in windows if window], rig, rectified=False))
    return [*options, own]


def _by_cameras(samples: Sequence[Sample]) -> Framing:
    """Windows on the object's centre, all of one size on the object."""
    reach = max(np.abs(_corners(sample) - sample.centre).max() * sample.unit for sample in samples)
    extent = 2 * MARGIN * reach
    kept = [sample.kept.side * sample.unit for sample in samples if sample.kept]
    if kept and extent < 1.1 * kept[0]:
        extent = kept[0]
    windows = [Window(float(s.centre[0]), float(s.centre[1]), extent / s.unit) for s in samples]
    rigs = np.array(
        [list(vars(Rig.of(w, s.cutout.size)).values()) for w, s in zip(windows, samples, strict=True)]
    )
    steady = np.ptp(rigs, axis=0).max() < 0.005 * rigs[0, 2]
    return Framing(windows, Rig(*rigs[0].tolist()) if steady else None)


def _rigs(samples: Sequence[Sample], known: Rig | None) -> list[Rig]:
    """Fixed windows that hold the object in every view."""
    width, height = samples[0].cutout.size
    if not all(Rig(0, 0, 1, height / width).window(sample.cutout.size) for sample in samples):
        return []
    filled = [(np.ptp(_corners(sample), axis=0) / sample.cutout.size).max() for sample in samples]
    if np.quantile(filled, 0.2) > CROPPED:
        return []
    corners = np.concatenate([(_corners(sample) + 0.5) / sample.cutout.size[0] for sample in samples])
    own = np.array([list(vars(Rig.of(s.cutout.window, s.cutout.size)).values()) for s in samples])

    def around(centre: np.ndarray) -> Rig:
        side = 2 * MARGIN * float(np.abs(corners - centre).max())
        return Rig(float(centre[0]), float(centre[1]), side, height / width)

    if (
        known
        and known.window((width, height))
        and around(np.array([known.x, known.y])).side < 1.15 * known.side
    ):
        return [known]
    middle, poses = np.array([0.5, 0.5 * height / width]), np.array([sample.pose for sample in samples])
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    posed = np.isfinite(poses[:, 0])
    if np.ptp(poses[posed, 1:], axis=0).max() > 20:
        centre = _pivot(own[posed, :2], poses[posed], centre)
    rigs = [around(middle), around(centre)]
    if np.abs(centre - middle).max() < 0.02 * rigs[1].side:
        del rigs[1]
    elif np.abs(centre - middle).max() > 0.1 * rigs[1].side:
        del rigs[0]
    return [rig for rig in rigs if rig.side < WANDERING * np.median(own[:, 2])]


def _pivot(centroids: np.ndarray, poses: np.ndarray, guess: np.ndarray) -> np.ndarray:
    """The place that the object turns about, if its centroid is the picture of one point of it."""
    terms = np.concatenate([np.tile(np.eye(2), (len(poses), 1, 1)), rotations(poses)[:, :2]], axis=2).reshape(
        -1, 5
    )
    solution = np.linalg.solve(terms.T @ terms + 0.01 * np.eye(5), terms.T @ (centroids - guess).ravel())
    return guess + solution[:2]


def _corners(sample: Sample) -> np.ndarray:
    """(2, 2): the top left and bottom right of the silhouette, in picture pixels."""
    cutout = sample.cutout
    x, y, width, height = cv2.boundingRect(cv2.threshold(cutout.layer[..., 3], 63, 255, cv2.THRESH_BINARY)[1])
    return np.array([[x, y], [x + width, y + height]]) * cutout.step + cutout.corner - 0.5


def _snapped(window: Window, kept: Window | None) -> Window:
    """A kept crop would be blurred a little more by every resampling."""
    return kept if kept and np.abs(np.subtract(window, kept)).max() < kept.side / CROP_SIZE else window
