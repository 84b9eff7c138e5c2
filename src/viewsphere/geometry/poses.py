"""Viewing angles and rotations.

The object frame is right-handed with +Z up; the camera frame is OpenCV's. Angles are degrees.
A `poses` array has shape (..., 3): azimuth, elevation, roll.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

#: Takes a +Y-up model's (x, y, z) to (x, -z, y).
Y_UP_TO_Z_UP = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])
#: Takes OpenGL camera axes (+Y up, looking along -Z) to OpenCV's, and back.
OPENGL_TO_OPENCV = np.diag([1.0, -1.0, -1.0])


class Pose(NamedTuple):
    """Where the camera stands as seen from the object's centre, and how the picture is turned."""

    azimuth: float
    elevation: float = 0.0
    roll: float = 0.0


def wrap_azimuth(azimuth: ArrayLike, period: float = 360.0) -> np.ndarray:
    """Bring angles into [0, period)."""
    # The remainder of a tiny negative angle rounds up to the period itself, hence the second pass.
    return np.asarray(azimuth, dtype=float) % period % period


def wrap_signed(angle: ArrayLike) -> np.ndarray:
    """Bring angles into (-180, 180]."""
    return 180.0 - wrap_azimuth(180.0 - np.asarray(angle, dtype=float))


def directions(poses: ArrayLike) -> np.ndarray:
    """Unit vectors (..., 3) from the object's centre to the camera. Roll may be left out."""
    angles = np.radians(poses)
    azimuth, elevation = angles[..., 0], angles[..., 1]
    level = np.cos(elevation)
    return np.stack([level * np.cos(azimuth), level * np.sin(azimuth), np.sin(elevation)], axis=-1)


def direction_angles(vectors: ArrayLike) -> np.ndarray:
    """Azimuth and elevation (..., 2) of vectors of any length."""
    x, y, z = np.moveaxis(np.asarray(vectors, dtype=float), -1, 0)
    azimuth = wrap_azimuth(np.degrees(np.arctan2(y, x)))
    return np.stack([azimuth, np.degrees(np.arctan2(z, np.hypot(x, y)))], axis=-1)


def rotations(poses: ArrayLike) -> np.ndarray:
    """Object-to-camera rotations (..., 3, 3) for a camera that looks straight at the centre."""
    angles = np.radians(poses)
    (ca, ce, cr), (sa, se, sr) = np.cos(angles).T, np.sin(angles).T
    entries = np.array(
        [
            [sr * se * ca - cr * sa, sr * se * sa + cr * ca, -sr * ce],
            [cr * se * ca + sr * sa, cr * se * sa - sr * ca, -cr * ce],
            [-ce * ca, -ce * sa, -se],
        ]
    )
    return entries.T.swapaxes(-1, -2)


def rotation_poses(matrices: ArrayLike) -> np.ndarray:
    """The inverse of `rotations`. At a pole the whole turn is given as azimuth."""
    matrix = np.asarray(matrices, dtype=float)
    azimuth, elevation = np.moveaxis(direction_angles(-matrix[..., 2, :]), -1, 0)
    turn = wrap_azimuth(np.degrees(np.arctan2(-matrix[..., 0, 0], matrix[..., 0, 1])))
    azimuth = np.where(np.abs(elevation) > 90 - 1e-6, turn, azimuth)
    upright = rotations(np.stack([azimuth, elevation, np.zeros_like(azimuth)], axis=-1))
    along = np.einsum("...ij,...j->...i", upright, matrix[..., 0, :])
    roll = wrap_signed(np.degrees(np.arctan2(along[..., 1], along[..., 0])))
    return np.stack([azimuth, elevation, roll], axis=-1)


def nearest_rotation(matrix: ArrayLike) -> np.ndarray:
    """The rotation closest to a 3 x 3 matrix that was rounded or scaled."""
    left, _, right = np.linalg.svd(np.asarray(matrix, dtype=float))
    return left @ np.diag([1.0, 1.0, np.linalg.det(left @ right)]) @ right


def angle_between(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The angle between unit vectors, broadcast over their leading axes."""
    chord = np.linalg.norm(np.subtract(first, second), axis=-1)
    return np.degrees(2 * np.arcsin(np.minimum(chord / 2, 1.0)))


def rotation_angle(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    """The geodesic angle between rotations, broadcast over their leading axes."""
    chord = np.linalg.norm(np.subtract(first, second), axis=(-2, -1))
    return np.degrees(2 * np.arcsin(np.minimum(chord / np.sqrt(8), 1.0)))
