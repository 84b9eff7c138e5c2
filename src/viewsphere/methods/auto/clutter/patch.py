"""The part of a photo round a box, and the maps of it that templates are compared with."""

import cv2
import numpy as np

from viewsphere.geometry.camera import Box
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.window import Window, cut
from viewsphere.methods.auto.clutter.pixels import (
    DIRECTIONS,
    UNITS,
    as_complex,
    blurred,
    dot,
    edge_field,
    log_colours,
    slopes,
    spots,
)

#: The patch's side, and the box's longer side within it: about the object's size in a training crop.
SIZE, SPAN = 96, 58
MIDDLE = (SIZE - 1) / 2 * (1 + 1j)
#: A change of log colour a pixel at which an edge counts half.
FAINT_EDGE = 0.03
#: An outline's response is this much the step from the object's colours to others, and the rest any edge.
STEP_SHARE = 0.4
#: How much better an inner edge responds when its lighter side is the template's.
POLARITY = 0.3
#: The colour histogram: its cells along each opponent axis, their size, and the cell of mid grey.
BINS, BIN_SIZES, GREY_BIN = (12, 32, 32), np.array([0.22, 0.08, 0.08]), (8.5, 16, 16)


class Patch:
    """What the camera would see if it turned to look at the box, so that perspective is as in training."""

    def __init__(self, picture: Picture, box: Box) -> None:
        x, y, width, height = box
        self.window = Window(x + (width - 1) / 2, y + (height - 1) / 2, max(width, height) * SIZE / SPAN)
        self._matrix = self.window.matrix(SIZE, picture.camera)
        #: The angle that a pixel of the patch spans, in radians; NaN without a camera.
        self.pixel_angle = self.window.side / SIZE / picture.camera.fx if picture.camera else np.nan
        self.pixels = cut(picture.pixels, self.window, size=SIZE, camera=picture.camera)

        lines = np.array(
            [[-1, 0, x - 0.5], [0, -1, y - 0.5], [1, 0, 0.5 - x - width], [0, 1, 0.5 - y - height]]
        )
        lines = lines @ self._matrix
        lines /= np.hypot(lines[:, :1], lines[:, 1:2])
        #: The box's left, top, right and bottom sides: inside it, `dot(point, sides) <= limits`.
        self.sides, self.limits = as_complex(lines), -lines[:, 2].astype(np.float32)
        reach = np.clip(self.limits - dot(np.array(MIDDLE), self.sides), 1, SIZE / 2)
        #: The box's first corner and its size, as an upright rectangle.
        self.corner, self.span = MIDDLE - complex(*reach[:2]), complex(*(reach[:2] + reach[2:]))
        #: The box's size across each side.
        self.extents = np.array([self.span.real, self.span.imag] * 2, np.float32)

        self.colours = log_colours(self.pixels)
        self.shading = slopes(blurred(self.colours[..., 0], 0.8))
        self.spots = spots(self.colours[..., 0])
        strength, across = edge_field(blurred(self.colours, 0.6))
        #: The direction of the edge at each pixel with its angle doubled, so that it can be interpolated.
        self.doubled = across * across
        #: Saturates, and favours the crest of an edge, so that bold clutter counts no more than the object.
        self.edginess = 0.5 * strength / (strength + FAINT_EDGE) + 0.8 * strength / (
            strength + cv2.blur(strength, (5, 5)) + FAINT_EDGE / 2
        )
        self._edges = agreement(_along(UNITS**2, self.doubled)) * self.edginess
        lighter = _along(UNITS, self.shading / (np.abs(self.shading) + 0.01))
        #: (2 * DIRECTIONS, SIZE, SIZE) how well a pixel suits an outline, then an inner edge, by normal.
        self.responses = np.concatenate([self._edges, self._edges * (1 + POLARITY * lighter)])

        cells = np.clip(blurred(self.colours, 0.5) / BIN_SIZES + GREY_BIN, 0, np.subtract(BINS, 1))
        self._bins = np.ravel_multi_index(tuple(cells.astype(int).transpose(2, 0, 1)), BINS)
        if picture.mask is not None:
            mask = cut(picture.mask, self.window, size=SIZE, camera=picture.camera, fill=(0,)) / 255
            self.separate(mask, 1 - mask)
        else:
            offsets = np.arange(SIZE) - MIDDLE.real
            u, v = np.abs(offsets / self.span.real * 2), np.abs(offsets[:, None] / self.span.imag * 2)
            outside = np.maximum(u, v) > 1.04
            self.separate(np.maximum(1.15 - u * u - v * v, 0) * ~outside, outside)

    def separate(self, inside: np.ndarray, outside: np.ndarray) -> None:
        """Learn the object's colours from maps of where it probably is and is not."""
        own, other = self._density(inside), self._density(outside)
        #: From -1 for a colour seen only round the object to 1 for a colour seen only on it.
        self.foreground = (own - other) / (own + other + 1e-4)
        step = -slopes(blurred(self.foreground, 0.8))
        size = np.abs(step) + 1e-6
        cos = _along(UNITS, step / size)
        steps = cos * cos * cos * np.abs(cos) * (1.4 * size / (size + 0.2))
        self.responses[:DIRECTIONS] = (1 - STEP_SHARE) * self._edges + STEP_SHARE * steps

    def box_gaps(self, outlines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """How far each outline (n, points) stays inside each side (n, 4), and which point comes nearest."""
        reach = dot(outlines[:, None], self.sides[:, None])
        return self.limits - reach.max(axis=-1), reach.argmax(axis=-1)

    def to_picture(self, point: complex) -> tuple[float, float]:
        x, y, scale = self._matrix @ (point.real, point.imag, 1)
        return float(x / scale), float(y / scale)

    def _density(self, weights: np.ndarray) -> np.ndarray:
        """How common each pixel's colour is among the weighted pixels."""
        counts = np.bincount(self._bins.ravel(), weights.ravel(), np.prod(BINS)) / (weights.sum() + 1e-9)
        counts = counts.astype(np.float32).reshape(BINS)
        first, second, third = (gaussian_rows(np.arange(count), count, 0.7) for count in BINS)
        return (first @ (second @ counts @ third.T).reshape(BINS[0], -1)).take(self._bins)


def agreement(doubled_cosine: np.ndarray) -> np.ndarray:
    """From 1 for parallel edges to nearly 0 at 45 degrees, given the cosine of twice their angle."""
    return np.exp(3 * (doubled_cosine - 1))


def gaussian_rows(centres: np.ndarray, length: int, sigma: float) -> np.ndarray:
    """The matrix that blurs a signal of some length and samples it at `centres`."""
    exponents = 0.5 * np.square((centres.clip(0, length - 1)[:, None] - np.arange(length)) / sigma)
    # Cutting the tails keeps denormal numbers, which are slow, out of the products.
    weights = np.exp(-exponents) * (exponents < 9)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


def _along(units: np.ndarray, field: np.ndarray) -> np.ndarray:
    """The dot product (units, SIZE, SIZE) of each unit vector with each vector of a map."""
    pairs = field.view(np.float32).reshape(-1, 2)
    return (units.view(np.float32).reshape(-1, 2) @ pairs.T).reshape(-1, SIZE, SIZE)
