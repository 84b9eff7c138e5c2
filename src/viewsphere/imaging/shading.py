"""What another lamp might do to a crop, going by its outline alone."""

import cv2
import numpy as np

from viewsphere.imaging.cutout import restage
from viewsphere.imaging.window import CROP_SIZE

#: Light that grows across the crop, and down it.
_RAMPS = np.mgrid[:CROP_SIZE, :CROP_SIZE].astype(np.float32) * (0.6 / CROP_SIZE) - 0.3
_BLACK = np.zeros(3)


def reshadings(crop: np.ndarray, backdrop: np.ndarray) -> list[np.ndarray]:
    """An RGBA crop lit more from each side, from the front, unevenly, and through a haze."""
    own = restage(crop, backdrop, _BLACK).astype(np.float32)
    colours, alpha = own[..., :3], own[..., 3:]
    # The object is taken to be rounded, like a cushion of its own outline.
    height = cv2.GaussianBlur(alpha / 255, (0, 0), 3)
    slopes = [0.3 * cv2.Sobel(height, -1, *order) for order in ((1, 0), (0, 1))]
    changed = [colours * (1 + light[..., None]) for light in (*slopes, 0.5 * height - 0.4, *_RAMPS)]
    changed.append(0.8 * colours + 0.1 * alpha)
    return [restage(cv2.convertScaleAbs(np.dstack([each, alpha])), _BLACK, backdrop) for each in changed]
