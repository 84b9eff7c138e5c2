"""Measurements that are made alike on templates and on photos.

Throughout this package a point or a vector in a picture is a complex number, x + iy, so that turning and
scaling it is one product.
"""

import cv2
import numpy as np

#: Added to grey levels before the logarithm, so that noise in the dark is not taken for contrast.
DARK = 24.0
#: From RGB to lightness, red against green, and yellow against blue.
OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [0.707, -0.707, 0], [0.408, 0.408, -0.816]], np.float32)
#: How far a surface's colour in a photo usually is from the trained one, along those axes.
COLOUR_SPREAD = np.array([0.55, 0.17, 0.17], np.float32)
DIRECTIONS = 16
UNITS = np.exp(2j * np.pi * np.arange(DIRECTIONS) / DIRECTIONS).astype(np.complex64)


def log_colours(pixels: np.ndarray) -> np.ndarray:
    """Opponent colours on a scale where exposure and white balance only add a constant. Mid grey is 0."""
    return cv2.transform(np.log((pixels.astype(np.float32) + DARK) / (128 + DARK)), OPPONENT)


def likeness(difference: np.ndarray) -> np.ndarray:
    """From 1 for equal colours down to 0, given their difference (..., 3)."""
    return np.exp(np.square(difference) @ (-0.5 / COLOUR_SPREAD**2))


def blurred(plane: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def slopes(plane: np.ndarray) -> np.ndarray:
    """The gradient at each pixel of a float32 picture."""
    return cv2.Scharr(plane, -1, 1, 0, scale=1 / 32) + 1j * cv2.Scharr(plane, -1, 0, 1, scale=1 / 32)


def edge_field(colours: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The strength of the colour gradient at each pixel, and a unit vector along it, either way round."""
    # Squaring doubles the angle, so that channels whose gradients point opposite ways add up.
    doubled = np.square(slopes(colours)) @ np.array([1, 4 / 3, 4 / 3], np.complex64)
    angle = np.angle(doubled) / 2
    return np.sqrt(np.abs(doubled)), np.cos(angle) + 1j * np.sin(angle)


def spots(lightness: np.ndarray) -> np.ndarray:
    """How much lighter each pixel is than its surroundings: it shows small marks, such as holes and print."""
    return blurred(lightness, 0.75) - blurred(lightness, 2.0)


def direction(vectors: np.ndarray) -> np.ndarray:
    """The index of the nearest of `UNITS`."""
    return np.rint(np.angle(vectors) * (DIRECTIONS / (2 * np.pi))).astype(np.int32) & (DIRECTIONS - 1)


def dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return first.real * second.real + first.imag * second.imag


def as_complex(pairs: np.ndarray) -> np.ndarray:
    """The first two columns of (..., 2 or more) as x + iy."""
    return np.ascontiguousarray(pairs[..., :2], np.float32).view(np.complex64)[..., 0]


def sample(plane: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Interpolated values of a float32 or complex64 picture, with any channels, at points of any shape."""
    if np.iscomplexobj(plane):
        return as_complex(sample(plane[..., None].view(np.float32), points))
    places = np.ascontiguousarray(points, np.complex64).view(np.float32).reshape(-1, points.shape[-1], 2)
    values = cv2.remap(plane, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return values.reshape(points.shape + plane.shape[2:])
