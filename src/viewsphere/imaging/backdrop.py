"""Telling a plain or gently varying background from what stands in front of it."""

import math
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np

#: The least difference from the background, in levels summed over the channels, that counts as an object.
FAINTEST = 24.0
#: A soft shadow keeps at least this share of the background's light.
DEEPEST_SHADOW = 0.35
_CHANNEL_SUM = np.ones((1, 3), np.float32)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Backdrop:
    """The scene without its objects."""

    #: uint8 RGB, of the picture's shape.
    pixels: np.ndarray
    #: How far a pixel of background may stray from that, in levels summed over the channels.
    tolerance: float
    #: The share of the picture's edge that it explains. It is low in clutter.
    agreement: float

    def contrast(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 (height, width): each pixel's difference from the background."""
        return cv2.transform(cv2.absdiff(pixels, self.pixels), _CHANNEL_SUM)

    def foreground(self, pixels: np.ndarray) -> np.ndarray:
        """uint8 (height, width): 255 on whatever is neither background nor a soft shadow on it."""
        contrast = self.contrast(pixels)
        mask = cv2.threshold(contrast, self.tolerance, 255, cv2.THRESH_BINARY)[1]
        if (1 - DEEPEST_SHADOW) * sum(self.pixels[0, 0].tolist()) > 3 * self.tolerance:
            mask[self._shadows(pixels, contrast, mask)] = 0
        return mask

    def _shadows(self, pixels: np.ndarray, contrast: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """Pixels in the background's hue that can be reached from it without crossing an edge."""
        light = cv2.transform(pixels.astype(np.float32), _CHANNEL_SUM)
        light /= cv2.transform(self.pixels.astype(np.float32), _CHANNEL_SUM) + 1
        dimmed = cv2.multiply(self.pixels, cv2.merge([light] * 3), dtype=cv2.CV_8U)
        tint = cv2.transform(cv2.absdiff(pixels, dimmed), _CHANNEL_SUM)
        like = (tint <= self.tolerance) & (light > DEEPEST_SHADOW) & (light < 1.25)
        steepness = cv2.morphologyEx(contrast, cv2.MORPH_GRADIENT, _NEIGHBOURS)
        passable = like & (steepness <= 1.5 * self.tolerance) & (contrast < 255)
        count, labels = cv2.connectedComponents(passable.view(np.uint8), connectivity=4)
        # The sheet of background is mostly background; the inside of a pale object is not.
        clear = np.bincount(labels[mask == 0], minlength=count)
        outside = (clear > 0.2 * clear[1:].max(initial=0)) & (np.arange(count) > 0)
        reached = outside[labels].view(np.uint8)
        # Beside an object a shadow's pixels are steep too, so they go if they match a neighbour that went.
        nearby = cv2.dilate(contrast * reached, _NEIGHBOURS)
        return like & (cv2.subtract(contrast, nearby) <= self.tolerance / 2) & (nearby > 0)


def estimate_backdrop(pixels: np.ndarray, empty: np.ndarray | None = None) -> Backdrop:
    """Judge the background by the picture's edge, or take it from a picture of the `empty` scene."""
    if empty is not None:
        return _from_empty_scene(pixels, empty)
    places, terms = _edge(*pixels.shape[:2])
    edge = pixels.reshape(-1, 3)[places].astype(np.float32)
    colour = np.partition(edge, len(edge) // 2, axis=0)[len(edge) // 2]
    misses = np.abs(edge - colour) @ _CHANNEL_SUM[0]
    if np.count_nonzero(misses < FAINTEST / 3) > 0.6 * len(edge):
        expected = np.empty_like(pixels)
        cv2.rectangle(expected, (0, 0), pixels.shape[1::-1], colour.tolist(), cv2.FILLED)
    else:
        for _ in range(4):
            weights = terms.T / (1 + np.square(misses / (2 * _typical(misses) + 3))) ** 2
            surface = np.linalg.solve(weights @ terms + 1e-3 * np.eye(terms.shape[1]), weights @ edge)
            misses = np.abs(edge - terms @ surface) @ _CHANNEL_SUM[0]
        coarse = (_terms(*np.mgrid[-15:16:2, -15:16:2] / 16) @ surface).clip(0, 255)
        expected = cv2.resize((coarse + 0.5).astype(np.uint8), pixels.shape[1::-1])
    return _backdrop(expected, misses)


def _from_empty_scene(pixels: np.ndarray, empty: np.ndarray) -> Backdrop:
    """The empty scene, brought to the picture's exposure."""
    seen, known = (image[::2, ::2].reshape(-1, 3).astype(np.float32) for image in (pixels, empty))
    places, _ = _edge(*pixels[::2, ::2].shape[:2])
    gain = np.median((seen[places] + 4) / (known[places] + 4), axis=0)
    misses = np.abs(seen[places] - gain * known[places]).sum(axis=1)
    return _backdrop(cv2.transform(empty, np.diag(gain)), misses)


def _backdrop(expected: np.ndarray, misses: np.ndarray) -> Backdrop:
    tolerance = min(max(FAINTEST, 4 * _typical(misses)), 5 * FAINTEST)
    return Backdrop(expected, tolerance, np.count_nonzero(misses <= tolerance) / len(misses))


def _typical(misses: np.ndarray) -> float:
    """Below the median, since an object may cover half of the edge."""
    rank = 2 * len(misses) // 5
    return float(np.partition(misses, rank)[rank])


@lru_cache(maxsize=64)
def _edge(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of pixels round the edge and in the corners, and a smooth surface's terms there."""
    rows, columns = np.mgrid[:height, :width]
    inset = np.minimum(rows, height - 1 - rows), np.minimum(columns, width - 1 - columns)
    corner = inset[0] + inset[1] < min(height, width) / 10
    places = np.flatnonzero((np.minimum(*inset) == 0) | corner)
    places = places[:: math.ceil(len(places) / 200)]
    return places, _terms((2 * rows.flat[places] + 1) / height - 1, (2 * columns.flat[places] + 1) / width - 1)


def _terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1).astype(np.float32)
