"""Measuring sensor noise, and taking it out where there is enough to matter."""

import dataclasses
import math
from functools import cache

import cv2
import numpy as np

from viewsphere.imaging.picture import Picture

#: Specks are removed when more than this share of the values leap from their neighbours' median by `LEAP`.
TOLERATED_SHARE, LEAP = 0.004, 110
#: Grain is smoothed when its standard deviation is above this many levels.
TOLERATED_GRAIN = 8
#: The share of normal noise that lies more than one standard deviation to one side.
_TAIL = 0.15


def denoise(picture: Picture) -> Picture:
    """Remove black and white specks, and smooth heavy grain. A clean picture comes back as it is."""
    pixels = picture.pixels
    stride = 1 + max(pixels.shape) // 100
    sample = np.ascontiguousarray(pixels[::stride, : pixels.shape[1] // stride or 1])
    median = cv2.medianBlur(sample, 3)
    # Noise is clipped on black and on white, so each side of it is measured apart.
    up, down = (cv2.subtract(*pair).reshape(len(sample), -1) for pair in ((sample, median), (median, sample)))

    def share(leaps: np.ndarray, level: int) -> float:
        return cv2.countNonZero(cv2.threshold(leaps, level, 1, cv2.THRESH_BINARY)[1]) / leaps.size

    if share(cv2.max(up, down), LEAP) > TOLERATED_SHARE:
        pixels = np.where((pixels == 0) | (pixels == 255), cv2.medianBlur(pixels, 3), pixels)
    if max(share(up, TOLERATED_GRAIN), share(down, TOLERATED_GRAIN)) > _TAIL:
        grain = int(max(np.quantile(leaps, 1 - _TAIL) for leaps in (up, down)))
        pixels = cv2.LUT(cv2.bilateralFilter(pixels, 7, 4 * grain, 3), _unclipping(grain))
    return picture if pixels is picture.pixels else dataclasses.replace(picture, pixels=pixels)


@cache
def _unclipping(grain: int) -> np.ndarray:
    """For each mean of noisy, clipped values, the level that they came from."""
    levels = np.arange(256.0)
    scores = levels / grain
    tails = np.array([math.erfc(score / math.sqrt(2)) / 2 for score in scores])
    lift = grain * np.exp(-scores * scores / 2) / math.sqrt(2 * math.pi) - levels * tails
    return np.interp(levels, levels + lift - lift[::-1], levels).round().astype(np.uint8)
