"""Pinhole cameras, and the step between viewing angles and a rigid transform."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewsphere.geometry.poses import Pose, nearest_rotation, rotation_poses, rotations


class Box(NamedTuple):
    """In pixels, by edges: a box round the first pixel alone is (0, 0, 1, 1)."""

    x: float
    y: float
    width: float
    height: float

    def scaled(self, factor: float) -> "Box":
        return Box(*(value * factor for value in self))


class Camera(NamedTuple):
    """Intrinsics in pixels. As in OpenCV, the first pixel's centre is at (0, 0)."""

    fx: float
    fy: float
    cx: float
    cy: float

    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0.0, self.cx], [0.0, self.fy, self.cy], [0.0, 0.0, 1.0]])

    def scaled(self, factor: float) -> "Camera":
        """The camera of the same picture, resized by `factor`."""
        cx, cy = ((value + 0.5) * factor - 0.5 for value in (self.cx, self.cy))
        return Camera(self.fx * factor, self.fy * factor, cx, cy)

    def ray(self, x: float, y: float) -> np.ndarray:
        """The unit vector through a pixel."""
        vector = np.array([(x - self.cx) / self.fx, (y - self.cy) / self.fy, 1.0])
        return vector / np.linalg.norm(vector)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of points (..., 3) in the camera frame."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)


def line_of_sight(ray: np.ndarray) -> np.ndarray:
    """The shortest rotation from +Z to a vector in front of the camera."""
    x, y, z = ray / np.linalg.norm(ray)
    k = 1 / (1 + z)
    return np.array([[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]])


@dataclass(frozen=True)
class ObjectFrame:
    """How the frame of the viewing angles sits in a source's own coordinates."""

    #: The point that the angles are about, in the source's coordinates.
    centre: np.ndarray = field(default_factory=lambda: np.zeros(3))
    #: The rotation from the source's axes to the object's (+Z up).
    axes: np.ndarray = field(default_factory=lambda: np.eye(3))
    #: Says which frame was chosen, where the source leaves that open.
    note: str | None = None

    def view(self, rotation: ArrayLike, translation: ArrayLike) -> tuple[Pose, np.ndarray]:
        """The angles, and the centre's position in the camera frame, of a source-to-camera transform."""
        matrix = nearest_rotation(rotation)
        position = matrix @ self.centre + np.asarray(translation, dtype=float)
        return Pose(*rotation_poses(line_of_sight(position).T @ matrix @ self.axes.T).tolist()), position

    def transform(
        self, pose: Pose, ray: np.ndarray | None = None, distance: float | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The inverse of `view`, from the unit ray to the centre and the distance along it, where known."""
        rotation = rotations(pose) @ self.axes
        if ray is None:
            return rotation, None
        rotation = line_of_sight(ray) @ rotation
        return rotation, None if distance is None else ray * distance - rotation @ self.centre
