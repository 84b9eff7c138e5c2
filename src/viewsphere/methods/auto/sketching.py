"""Made-up views of the visual hull, which guide the regression through wide gaps between the real ones."""

from typing import NamedTuple

import numpy as np

from viewsphere.geometry.poses import angle_between, directions
from viewsphere.geometry.sphere import spread_poses
from viewsphere.imaging.features import describe
from viewsphere.imaging.window import CROP_SIZE, Window, cut
from viewsphere.methods.auto.hull import Hull, Surface

#: A hull needs so many views, over this many degrees of elevation; with more than the most it adds nothing.
FEWEST_VIEWS, MOST_VIEWS, LEAST_SPAN = 10, 120, 20.0
#: It is worth making where viewpoints lie this many degrees from every view. Past the second it is a guess.
WIDE_GAP, FURTHEST = 12.0, 35.0
#: The share of the expected looks that comes from the sketches.
TRUST = 0.7


class Sketch(NamedTuple):
    """Features of made-up views, already weighted by `TRUST`."""

    #: (m + n, 3) viewpoints between the real views, and then those of the real views.
    poses: np.ndarray
    features: np.ndarray
    #: (n, features) each real view as the others alone paint it.
    unseen: np.ndarray

    @property
    def seen(self) -> np.ndarray:
        return self.features[-len(self.unseen) :]


class Artist:
    """Sketches one object from any of its views."""

    def __init__(
        self, crops: np.ndarray, poses: np.ndarray, between: np.ndarray, backdrop: np.ndarray
    ) -> None:
        """The views' poses must be distinct. `between` are the viewpoints to sketch."""
        middle, fill = (CROP_SIZE - 1) / 2, (*backdrop.tolist(), 0)
        windows = [Window(middle, middle, CROP_SIZE, roll) for roll in poses[:, 2].tolist()]
        upright = np.array(
            [cut(crop, window, fill=fill) for crop, window in zip(crops, windows, strict=True)]
        )
        self._poses, self._between, self._backdrop = poses * [1, 1, 0], between, backdrop
        self._hull = Hull(upright, self._poses, backdrop)
        self._own, self._others = (
            [self._hull.surface(pose) for pose in each] for each in (self._poses, between)
        )

    def sketch(self, poses: np.ndarray) -> Sketch:
        """Painted only from the views at these poses."""
        views = (directions(poses) @ directions(self._poses).T).argmax(axis=1)
        surfaces = self._others + [self._own[view] for view in views]
        features = [self._look(surface, views) for surface in surfaces]
        unseen = [self._look(self._own[view], views[views != view]) for view in views]
        return Sketch(
            np.concatenate([self._between, poses]), TRUST * np.array(features), TRUST * np.array(unseen)
        )

    def _look(self, surface: Surface, views: np.ndarray) -> np.ndarray:
        return describe(self._hull.paint(surface, views), self._backdrop)[0]


def viewpoints_between(poses: np.ndarray) -> np.ndarray | None:
    """Where to sketch, about three places for each of these distinct views; None if a hull would not help."""
    if not FEWEST_VIEWS <= len(poses) <= MOST_VIEWS or np.ptp(poses[:, 1]) < LEAST_SPAN:
        return None

    def gaps(places: np.ndarray) -> np.ndarray:
        return angle_between(directions(places)[:, None], directions(poses)).min(axis=1)

    probes = gaps(spread_poses(400, poses[:, 1].min(), poses[:, 1].max()))
    if not (probes < FURTHEST).any() or (wide := np.quantile(probes[probes < FURTHEST], 0.9)) < WIDE_GAP:
        return None
    places = spread_poses(round(4 * np.pi / np.radians(wide) ** 2), lowest=-90)
    away = gaps(places)
    return places[(away > wide / 4) & (away < 1.5 * wide)]
