"""An object's signature: joint histograms of colour, texture and place that change little with viewpoint."""

import math

import cv2
import numpy as np

from viewsphere.imaging.cutout import Cutout, restage

SIDE = 64
#: Each histogram is counted in fine bins, then blurred into this many along each axis.
BINS, _FINE = 8, 24
_PLANES = ["red", "green", "blue", "warmth", "yellowness", "tone", "strength", "fine", "coarse", "row"]
#: Those without the row do not depend on which way up the object is, and come first.
_PAIRS = [
    ("red", "green"),
    ("green", "blue"),
    ("warmth", "yellowness"),
    ("tone", "strength"),
    ("fine", "coarse"),
    *(("row", plane) for plane in _PLANES[3:-1]),
]
SIZE, TURNABLE_SIZE = len(_PAIRS) * BINS**2, sum("row" not in pair for pair in _PAIRS) * BINS**2

_CHANNELS = [[_PLANES.index(plane) for plane in pair] for pair in _PAIRS]
_OFFSETS = (np.arange(_FINE) + 0.5) * BINS / _FINE - 0.5 - np.arange(BINS)[:, None]
_SPREAD = np.exp(-np.square(_OFFSETS / 0.35) / 2).astype(np.float32)
_SPREAD /= _SPREAD.sum(axis=0)
_BLACK = np.zeros(3)
_LEVELS = np.arange(256.0)


def _table(values: np.ndarray) -> np.ndarray:
    return (255 * values).clip(0, 255).round().astype(np.uint8)


def _squash(knee: float) -> np.ndarray:
    """Spreads small departures from 128 over most of the range."""
    return _table(0.5 + 0.55 * (_LEVELS - 128) / (np.abs(_LEVELS - 128) + knee))


_ROOT, _LOG = _table(np.sqrt(_LEVELS / 255)), _table(np.log1p(_LEVELS / 12) / math.log1p(255 / 12))
_OPPONENTS = np.array([[0.8, -0.8, 0, 128], [0, 0.8, -0.8, 128]], np.float32)
_HUE, _FINE_DETAIL, _COARSE_DETAIL = _squash(25), _squash(16), _squash(20)
_STRENGTH = _table(np.log1p(_LEVELS / 3) / math.log1p(255 / 3))
_ROWS = _table((np.mgrid[:SIDE, :SIDE][0] + 0.5) / SIDE)


def portrait(cutout: Cutout) -> np.ndarray:
    """uint8 RGBA: the object over black, stretched to fill a square.

    Stretching takes out most of what turning an object does to its outline.
    """
    solid = cv2.threshold(cv2.extractChannel(cutout.layer, 3), 127, 255, cv2.THRESH_BINARY)[1]
    x, y, width, height = cv2.boundingRect(solid)
    part = cutout.layer[y : y + height, x : x + width] if width else cutout.layer
    double = cv2.resize(part, (2 * SIDE, 2 * SIDE), interpolation=cv2.INTER_LINEAR)
    return restage(cv2.resize(double, (SIDE, SIDE), interpolation=cv2.INTER_AREA), cutout.backdrop, _BLACK)


def signature(square: np.ndarray) -> np.ndarray:
    """uint8 (SIZE,), of a `portrait`."""
    colours, alpha = cv2.cvtColor(square, cv2.COLOR_RGBA2RGB), cv2.extractChannel(square, 3)
    mask = cv2.threshold(alpha, 200, 255, cv2.THRESH_BINARY)[1]
    grey = cv2.cvtColor(colours, cv2.COLOR_RGB2GRAY)
    # Tone is the root of brightness relative to the object's mean, so exposure drops out of all texture.
    tone = cv2.sqrt(grey * np.float32(1 / (cv2.mean(grey, mask)[0] + 1)) + np.float32(0.02)) * np.float32(160)
    soft = cv2.GaussianBlur(tone, (7, 7), 1.5)
    softest = cv2.blur(soft, (11, 11))
    strength = cv2.magnitude(cv2.Sobel(tone, -1, 1, 0), cv2.Sobel(tone, -1, 0, 1))
    planes = [
        cv2.LUT(colours, _ROOT),
        cv2.LUT(cv2.transform(cv2.LUT(colours, _LOG), _OPPONENTS), _HUE),
        cv2.subtract(tone, 32, dtype=cv2.CV_8U),
        cv2.LUT(cv2.convertScaleAbs(strength, alpha=0.5), _STRENGTH),
        cv2.LUT(cv2.addWeighted(tone, 3, soft, -3, 128, dtype=cv2.CV_8U), _FINE_DETAIL),
        cv2.LUT(cv2.addWeighted(soft, 2, softest, -2, 128, dtype=cv2.CV_8U), _COARSE_DETAIL),
        _ROWS,
    ]
    stack = [cv2.merge(planes)]
    counts = np.array(
        [cv2.calcHist(stack, pair, mask, [_FINE, _FINE], [0, 256, 0, 256]) for pair in _CHANNELS]
    )
    shares = _SPREAD @ counts @ _SPREAD.T / np.float32(cv2.countNonZero(mask) or 1)
    return cv2.convertScaleAbs(np.cbrt(shares + np.float32(3e-4)).reshape(1, -1), alpha=255)[0]
