"""Cutting a square crop out of a picture."""

import cmath
import math
from typing import NamedTuple

import cv2
import numpy as np

from viewsphere.geometry.camera import Camera, line_of_sight

#: The side, in pixels, of the crops that models keep and work on.
CROP_SIZE = 64


class Window(NamedTuple):
    """A square in a picture: its centre and side in pixels, and its turn, counter-clockwise in degrees."""

    x: float
    y: float
    side: float
    roll: float = 0.0

    def moved(self, right: float, down: float, growth: float = 1.0, turn: float = 0.0) -> "Window":
        """Shifted along its own axes, in sides; then enlarged by a factor, and turned."""
        shift = complex(right, down) * cmath.rect(self.side, -math.radians(self.roll))
        return Window(self.x + shift.real, self.y + shift.imag, self.side * growth, self.roll + turn)

    def matrix(self, size: int = CROP_SIZE, camera: Camera | None = None) -> np.ndarray:
        """The homography from crop pixels to picture pixels.

        With a camera, the crop is what that camera would see if it turned to look at the window's centre.
        """
        step, middle = self.side / size, (size - 1) / 2
        cos, sin = step * math.cos(math.radians(self.roll)), step * math.sin(math.radians(self.roll))
        x, y = (self.x, self.y) if camera is None else (0.0, 0.0)
        flat = np.array(
            [[cos, sin, x - middle * (cos + sin)], [-sin, cos, y - middle * (cos - sin)], [0.0, 0.0, 1.0]]
        )
        if camera is None:
            return flat
        flat[:2] /= camera.fx
        return camera.matrix() @ line_of_sight(camera.ray(self.x, self.y)) @ flat


def cut(
    pixels: np.ndarray,
    window: Window,
    *,
    size: int = CROP_SIZE,
    camera: Camera | None = None,
    fill: tuple[float, ...] | None = None,
) -> np.ndarray:
    """The window's content at `size` x `size`, without aliasing.

    Beyond the picture it has the colour `fill`, or else that of the nearest edge.
    """
    height, width = pixels.shape[:2]
    if camera is None and width == height and window == ((width - 1) / 2, (height - 1) / 2, width, 0):
        return cv2.resize(pixels, (size, size), interpolation=_resampling(width, size))
    fine = size if window.side <= size else 2 * size
    matrix = window.matrix(fine, camera)
    if window.side > 1.5 * fine:
        pixels, matrix = _shrunk(pixels, matrix, fine, round(window.side / fine))
    warp, rows = (cv2.warpAffine, 2) if camera is None else (cv2.warpPerspective, 3)
    crop = warp(
        pixels,
        matrix[:rows],
        (fine, fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=fill or 0,
    )
    return crop if fine == size else cv2.resize(crop, (size, size), interpolation=cv2.INTER_AREA)


def _resampling(old: int, new: int) -> int:
    return cv2.INTER_AREA if old > new else cv2.INTER_LINEAR


def _shrunk(pixels: np.ndarray, matrix: np.ndarray, size: int, factor: int) -> tuple[np.ndarray, np.ndarray]:
    """The part of the picture under the crop, averaged over blocks, and the homography into that part."""
    extent = np.array(pixels.shape[1::-1]) // factor
    if extent.min() < 1:
        return pixels, matrix
    corners = matrix @ np.array([[0, size, 0, size], [0, 0, size, size], [1, 1, 1, 1]])
    corners = corners[:2] / corners[2] / factor
    low = np.clip(corners.min(axis=1) - 2, 0, extent - 1).astype(int)
    high = np.clip(corners.max(axis=1) + 3, low + 1, extent).astype(int)
    part = pixels[low[1] * factor : high[1] * factor, low[0] * factor : high[0] * factor]
    small = cv2.resize(part, tuple((high - low).tolist()), interpolation=cv2.INTER_AREA)
    shift = (0.5 / factor - 0.5) - low
    return small, np.array([[1 / factor, 0, shift[0]], [0, 1 / factor, shift[1]], [0, 0, 1]]) @ matrix
