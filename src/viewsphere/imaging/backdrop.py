"""Telling a plain or gently varying background from what stands in front of it."""

import math
from dataclasses import dataclass, replace
from functools import lru_cache

import cv2
import numpy as np

#: The least difference from the background, in levels averaged over the channels, that counts as an object.
FAINTEST = 8.0
#: The same on a background with next to no noise, as in a render.
FAINTEST_ON_FLAT = 3.0
#: A soft shadow keeps at least this share of the background's light.
DEEPEST_SHADOW = 0.35
_CHANNEL_MEAN = np.full((1, 3), 1 / 3, np.float32)
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Backdrop:
    """The scene without its objects."""

    #: uint8 RGB, of the picture's shape.
    pixels: np.ndarray
    #: How far a pixel of background may stray from that, in levels averaged over the channels.
    tolerance: float
    #: The share of the picture's edge that it explains. It is low in clutter.
    agreement: float
    #: Whether it has one colour throughout.
    flat: bool = False

    @staticmethod
    def contrast(pixels: np.ndarray, behind: np.ndarray) -> np.ndarray:
        """uint8 (height, width): each pixel's difference from the background, in mean levels."""
        return cv2.transform(cv2.absdiff(pixels, behind), _CHANNEL_MEAN)

    def separate(self, pixels: np.ndarray) -> tuple[np.ndarray, "Backdrop"]:
        """The contrast of all that is neither background nor a soft shadow; and the background with those."""
        contrast = self.contrast(pixels, self.pixels)
        found = cv2.threshold(contrast, self.tolerance, 255, cv2.THRESH_TOZERO)[1]
        lit = (1 - DEEPEST_SHADOW) * sum(self.pixels[0, 0].tolist()) > 9 * self.tolerance
        if not lit:
            return found, self
        steepness = cv2.transform(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, _NEIGHBOURS), _CHANNEL_MEAN)
        smooth = steepness <= 1.5 * self.tolerance
        before = cv2.countNonZero(found)
        found[self._shadows(pixels, contrast, smooth)] = 0
        if self.agreement < 0.9 and (sheets := _sheets(smooth, found)).any():
            found[sheets] = 0
            # The line where two sheets meet is left over, and is thin.
            found = cv2.morphologyEx(found, cv2.MORPH_OPEN, _NEIGHBOURS)
        after = cv2.countNonZero(found)
        return found, self._as_seen(pixels, found) if before - after > 0.03 * after else self

    def _as_seen(self, pixels: np.ndarray, found: np.ndarray) -> "Backdrop":
        """Carried from round the objects to just under their outlines, which would else keep a dark rim."""
        clear = (cv2.dilate(found, _NEIGHBOURS) == 0).astype(np.float32)
        shade = cv2.blur(np.subtract(pixels, self.pixels, dtype=np.float32) * clear[..., None], (9, 9))
        shade /= cv2.blur(clear, (9, 9))[..., None] + 0.005
        return replace(self, pixels=cv2.add(self.pixels, shade, dtype=cv2.CV_8U), flat=False)

    def _shadows(self, pixels: np.ndarray, contrast: np.ndarray, smooth: np.ndarray) -> np.ndarray:
        """Pixels in the background's hue that can be reached from it without crossing an edge."""
        seen, expected = (cv2.transform(each, _CHANNEL_MEAN) for each in (pixels, self.pixels))
        light = cv2.divide(seen, expected, scale=128)
        dimmed = cv2.multiply(self.pixels, cv2.merge([light] * 3), scale=1 / 128)
        like = (
            (self.contrast(pixels, dimmed) <= self.tolerance) & (light > 128 * DEEPEST_SHADOW) & (light < 160)
        )
        count, labels = cv2.connectedComponents((like & smooth).view(np.uint8), connectivity=4)
        # The sheet of background holds most of the clear pixels; the inside of a pale object holds few.
        clear = np.bincount(labels[::2, ::2][contrast[::2, ::2] <= self.tolerance], minlength=count)
        clear[0] = 0
        reached = (clear > 0.2 * clear.max()).take(labels)
        # Beside an object a shadow's pixels are steep too, so they go if they match a neighbour that went.
        nearby = cv2.dilate(contrast * reached, _NEIGHBOURS)
        return like & (cv2.subtract(contrast, nearby) <= self.tolerance / 2) & (nearby > 0)


def filled(shape: tuple[int, ...], colour: list[float]) -> np.ndarray:
    """A uint8 picture of one colour. NumPy would take ten times as long to repeat so few values."""
    return cv2.rectangle(np.empty(shape, np.uint8), (0, 0), shape[1::-1], colour, cv2.FILLED)


def _sheets(smooth: np.ndarray, found: np.ndarray) -> np.ndarray:
    """Smooth areas of foreground that reach a corner of the picture, such as a table before a wall."""
    count, labels = cv2.connectedComponents(smooth.view(np.uint8), connectivity=4)
    places, _ = _edge(*smooth.shape)
    contact = np.bincount(labels.flat[places], found.flat[places] > 0, minlength=count)
    cornered = np.isin(
        np.arange(count), labels[[1, 1, -2, -2], [1, -2, 1, -2]] if min(smooth.shape) > 2 else []
    )
    chosen = cornered & (contact > 0.05 * len(places)) & (np.arange(count) > 0)
    return cv2.dilate(chosen.take(labels).view(np.uint8), _NEIGHBOURS).view(bool)


def estimate_backdrop(pixels: np.ndarray, empty: np.ndarray | None = None) -> Backdrop:
    """Judge the background by the picture's edge, or take it from a picture of the `empty` scene."""
    if empty is not None:
        return _from_empty_scene(pixels, empty)
    places, terms = _edge(*pixels.shape[:2])
    edge = pixels.reshape(-1, 3).take(places, 0).astype(np.float32)
    colour = np.partition(edge, len(edge) // 2, axis=0)[len(edge) // 2]
    misses = np.abs(edge - colour) @ _CHANNEL_MEAN[0]
    if np.count_nonzero(misses < FAINTEST / 3) > 0.6 * len(edge):
        return _backdrop(filled(pixels.shape, colour.tolist()), misses, flat=True)
    for _ in range(4):
        weights = terms.T / (1 + np.square(misses / (2 * _typical(misses) + 1))) ** 2
        surface = np.linalg.solve(weights @ terms + 1e-3 * np.eye(terms.shape[1]), weights @ edge)
        misses = np.abs(edge - terms @ surface) @ _CHANNEL_MEAN[0]
    coarse = (_terms(*np.mgrid[-15:16:2, -15:16:2] / 16) @ surface).clip(0, 255)
    expected = cv2.resize((coarse + 0.5).astype(np.uint8), pixels.shape[1::-1])
    return _backdrop(expected, misses)


def _from_empty_scene(pixels: np.ndarray, empty: np.ndarray) -> Backdrop:
    """The empty scene, brought to the picture's exposure."""
    seen, known = (image[::2, ::2].reshape(-1, 3).astype(np.float32) for image in (pixels, empty))
    places, _ = _edge(*pixels[::2, ::2].shape[:2])
    gain = np.median((seen[places] + 4) / (known[places] + 4), axis=0)
    misses = np.abs(seen[places] - gain * known[places]).mean(axis=1)
    return _backdrop(cv2.transform(empty, np.diag(gain)), misses)


def _backdrop(expected: np.ndarray, misses: np.ndarray, *, flat: bool = False) -> Backdrop:
    tolerance = min(max(FAINTEST, 4 * _typical(misses)), 5 * FAINTEST)
    # Black and white are even only because they are clipped.
    if flat and 32 < expected[0, 0].max() < 250 and np.count_nonzero(misses > 1.5) < 0.02 * len(misses):
        tolerance = FAINTEST_ON_FLAT
    return Backdrop(expected, tolerance, np.count_nonzero(misses <= tolerance) / len(misses), flat)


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
    return places, _terms(
        (2 * rows.flat[places] + 1) / height - 1, (2 * columns.flat[places] + 1) / width - 1
    )


def _terms(y: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.stack([np.ones_like(x), x, y, x * y, x * x, y * y], axis=-1).astype(np.float32)
