"""A decoded picture, in the one form that the methods work on."""

from dataclasses import dataclass

import numpy as np

from viewsphere.geometry.camera import Box, Camera


@dataclass(frozen=True)
class Picture:
    """Upright, undistorted pixels. The mask, the box and the camera all refer to these pixels."""

    #: C-contiguous uint8 RGB (height, width, 3). Colour hidden under alpha is gone: it lies over black.
    pixels: np.ndarray
    #: uint8 coverage (height, width), 255 on the object, from a given mask or from alpha.
    mask: np.ndarray | None = None
    box: Box | None = None
    camera: Camera | None = None
    #: The user's pixels per pixel here: above 1 when a large photo was decoded at a smaller size.
    reduction: float = 1.0
    #: Whether the mask came from alpha, so that `pixels` are already weighted by it.
    premultiplied: bool = False
