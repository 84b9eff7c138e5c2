"""Declared symmetries, and errors that respect them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.poses import angle_between, direction_angles, rotation_angle, rotations, wrap_azimuth

MAX_FOLD = 360
_Gap = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Symmetry:
    """The rotations of an object that leave its looks unchanged."""

    #: The order of the symmetry about +Z: 1 for none, 0 for a solid of revolution.
    fold: int = 1
    #: Further rotations (k, 3, 3) in the object frame: `R @ other` is the same pose as `R`.
    others: np.ndarray | None = None

    @classmethod
    def parse(cls, order: int | float | str) -> "Symmetry":
        """Read a user's `N` or `inf`."""
        try:
            value = float(order)
        except (TypeError, ValueError):
            value = math.nan
        if value == math.inf:
            return cls(0)
        if not (1 <= value <= MAX_FOLD and value.is_integer()):
            raise ViewsphereError(f"A symmetry is a whole number from 1 to {MAX_FOLD} or inf, not {order!r}.")
        return cls(int(value))

    def reduce(self, azimuth: ArrayLike) -> np.ndarray:
        """The azimuth that stands for all its equivalents: in [0, 360 / fold), or 0."""
        return wrap_azimuth(azimuth, 360 / self.fold) if self.fold else np.zeros(np.shape(azimuth))

    def pose_error(self, truth: ArrayLike, estimate: ArrayLike) -> np.ndarray:
        """The least angle between the directions of poses (..., 3), which broadcast."""
        true, other = self._aligned(truth, estimate, lambda a, b: _azimuth(a) - _azimuth(b))
        return angle_between(true[..., 2, :], other[..., 2, :]).min(axis=-1)

    def rotation_error(self, truth: ArrayLike, estimate: ArrayLike) -> np.ndarray:
        """The least geodesic angle between poses (..., 3), roll included."""
        return rotation_angle(*self._aligned(truth, estimate, _best_turn)).min(axis=-1)

    def _aligned(self, truth: ArrayLike, estimate: ArrayLike, gap: _Gap) -> tuple[np.ndarray, np.ndarray]:
        """Both as rotations, the estimate once per other symmetry and turned about +Z to suit the truth."""
        true, other = rotations(truth)[..., None, :, :], rotations(estimate)[..., None, :, :]
        if self.others is not None:
            other = other @ np.concatenate([np.eye(3)[None], self.others])
        turn = gap(true, other)
        if self.fold:
            turn = np.round(turn * self.fold / 360) * 360 / self.fold
        columns = (other[..., 0] + 1j * other[..., 1]) * np.exp(1j * np.radians(turn))[..., None]
        return true, np.stack(np.broadcast_arrays(columns.real, columns.imag, other[..., 2]), axis=-1)


def _azimuth(matrices: np.ndarray) -> np.ndarray:
    return direction_angles(-matrices[..., 2, :])[..., 0]


def _best_turn(true: np.ndarray, other: np.ndarray) -> np.ndarray:
    """The turn about +Z that brings `other` closest to `true`."""
    products = (true[..., 0] + 1j * true[..., 1]) * (other[..., 0] - 1j * other[..., 1])
    return np.angle(products.sum(axis=-1), deg=True)
