"""Steerable features: what a crop looks like, in a form that can be turned without touching its pixels.

Maps of colour and of gradient orientation are projected on the Laguerre-Gauss functions, which are the
eigenfunctions of IMED's Gaussian metric under a Gaussian window. Turning the picture by an angle multiplies
each complex coefficient by `exp(1j * spin * angle)`.
"""

import math
from functools import cache

import cv2
import numpy as np

from viewsphere.imaging.window import CROP_SIZE
from viewsphere.kernels.imed import axis_basis

#: The highest degree of the basis functions, the width of their window in half sides, and their decay.
ORDER, WIDTH, DECAY = 6, 0.44, 0.8
#: The weights of the gradient's orientation harmonics, from 0 up.
HARMONICS = (0.7, 0.9, 0.7, 0.4)
#: Gradients weaker than this are mostly sensor noise, and are faded out.
GRADIENT_FLOOR = 0.15
#: Added before the square root, whose slope at black would otherwise be infinite.
PEDESTAL = 0.15
#: Shading moves with the viewpoint and hue does not, so differences between the channels count for more.
CHROMA = 2.5
#: The size of a spot that may be hidden, in half sides.
SPOT_RADIUS = 0.16
_AXIS_RANK = 14
_GREY = np.full((1, 3), 1 / 3, np.float32)

_DEGREES = [(n, m) for n in range(ORDER + 1) for m in range(-n, n + 1, 2)]
_HARMONIC = [0, 0, 0, *range(len(HARMONICS))]
# A real map's coefficients of negative order only repeat those of positive order.
_MAPS, _FUNCTIONS = np.array(
    [(i, j) for i, k in enumerate(_HARMONIC) for j, (_, m) in enumerate(_DEGREES) if k or m >= 0]
).T
#: The spin of each complex coefficient.
SPINS = np.array([_DEGREES[j][1] - _HARMONIC[i] for i, j in zip(_MAPS, _FUNCTIONS, strict=True)])
#: The number of real features.
SIZE = 2 * len(SPINS)
#: The rows of `describe`'s result after the first are what the features do as the window moves right and down
#: (in sides), grows (log) and turns (radians), and as the red, green, blue and edge strengths grow.
#: These pick from those eight.
PLACEMENT, TURN, COLOUR = slice(0, 4), 3, slice(4, 7)

_BLOCKS = (np.minimum(_MAPS, 3) == np.arange(4)[:, None]).astype(np.float32)
_WEIGHTS = np.array([1, 1, 1, *HARMONICS], np.float32)[_MAPS]
_WEIGHTS[[_HARMONIC[i] == 0 and _DEGREES[j][1] > 0 for i, j in zip(_MAPS, _FUNCTIONS, strict=True)]] *= 2**0.5
_COLOUR_SIZE = 2 * np.count_nonzero(_MAPS < 3)
_SATURATE = (CHROMA * np.eye(3) + (1 - CHROMA) / 3).astype(np.float32)
_ROOT = np.sqrt(np.arange(256) / 255 + PEDESTAL).astype(np.float32)
_TURN = (-1j * SPINS).astype(np.complex64)


def describe(crop: np.ndarray, backdrop: np.ndarray) -> np.ndarray:
    """float32 (9, SIZE): the features of an RGBA crop over the colour `backdrop`, and their derivatives."""
    axis, functions = _bases()
    root = cv2.LUT(cv2.cvtColor(crop, cv2.COLOR_RGBA2RGB), _ROOT)
    level = _ROOT[backdrop.astype(int)]
    maps = np.empty((3 + 2 * len(HARMONICS), CROP_SIZE, CROP_SIZE), np.float32)
    np.subtract(root.transpose(2, 0, 1), level[:, None, None], out=maps[:3])
    maps[-1] = cv2.extractChannel(crop, 3)
    _orientation_maps(cv2.GaussianBlur(cv2.transform(root, _GREY), (5, 5), 0.7), maps[3:-1])
    pooled = (axis @ (maps.reshape(-1, CROP_SIZE) @ axis.T).reshape(len(maps), CROP_SIZE, -1)).reshape(
        len(maps), -1
    )
    parts = (pooled @ functions).view(np.complex64).reshape(len(maps), 4, -1)
    joined = np.concatenate([parts[:4], parts[4:-1:2] + 1j * parts[5:-1:2]])
    result = np.empty((9, len(SPINS)), np.complex64)
    result[:4] = joined[_MAPS, :, _FUNCTIONS].T * _WEIGHTS
    result[4] = result[0] * _TURN
    result[5:] = result[0] * _BLOCKS
    # Light falls on the object alone, so its outline enters in proportion to the backdrop's brightness.
    result[5:8] += level[:, None] / 255 * (parts[-1, 0, _FUNCTIONS] * _WEIGHTS) * _BLOCKS[:3]
    flat = result.view(np.float32)
    colours = flat[:, :_COLOUR_SIZE].reshape(9, 3, -1)
    colours[:] = _SATURATE @ colours
    return flat


def turned(features: np.ndarray, angle: float | np.ndarray) -> np.ndarray:
    """The features (..., SIZE) of the picture turned counter-clockwise by `angle` degrees."""
    phases = np.exp(1j * np.radians(angle)[..., None] * SPINS).astype(np.complex64)
    return (np.ascontiguousarray(features, np.float32).view(np.complex64) * phases).view(np.float32)


@cache
def spots() -> np.ndarray:
    """(places, changes, SIZE): across the crop, orthonormal rows that span any change round a place."""
    steps = np.arange(-5, 6) / 6.5
    centres = (steps + 1j * steps[:, None]).ravel()
    centres = centres[np.abs(centres) < 0.9]
    points = centres[:, None] + SPOT_RADIUS * np.exp(2j * np.pi * np.arange(3) / 3)
    values = _laguerre_gauss(points.real, points.imag)[..., _FUNCTIONS] * _WEIGHTS
    parts = [(i, unit) for i, k in enumerate(_HARMONIC) for unit in ((1, 1j) if k else (1,))]
    changes = np.concatenate([values * unit * (i == _MAPS) for i, unit in parts], axis=1)
    columns = np.ascontiguousarray(changes).view(float).transpose(0, 2, 1)
    return np.ascontiguousarray(np.linalg.qr(columns)[0].transpose(0, 2, 1), np.float32)


def _orientation_maps(grey: np.ndarray, out: np.ndarray) -> None:
    """The root of the gradient's strength, then its products with the cosine and sine of each harmonic."""
    strength, angle = cv2.cartToPolar(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1))
    power = strength * strength
    np.multiply(cv2.sqrt(strength), power / (power + np.float32(GRADIENT_FLOOR**2)), out=out[0])
    for k in range(1, len(HARMONICS)):
        cv2.polarToCart(out[0], angle * np.float32(k), out[2 * k - 1], out[2 * k])


@cache
def _bases() -> tuple[np.ndarray, np.ndarray]:
    """IMED's smoothest eigenvectors along one axis, and the basis functions and their derivatives in them.

    Going through the separable eigenvectors costs a tenth of projecting the pixels directly.
    """
    axis = axis_basis(CROP_SIZE, 3.0, _AXIS_RANK)
    axis /= np.linalg.norm(axis, axis=1, keepdims=True)
    # The functions are smooth, so one sample stands for two pixels each way. Every process waits for this.
    steps, paired = (np.arange(CROP_SIZE // 2) + 0.5) * 4 / CROP_SIZE - 1, axis[:, ::2] + axis[:, 1::2]
    x, y = np.meshgrid(steps, steps)
    small, plain = 1e-5, _laguerre_gauss(x, y)
    shrink = math.exp(-small)
    moved = [(x - 2 * small, y, 1), (x, y - 2 * small, 1), (x * shrink, y * shrink, shrink**2)]
    functions = np.concatenate(
        [plain, *((_laguerre_gauss(u, v) * s - plain) / small for u, v, s in moved)], -1
    )
    pooled = paired @ np.tensordot(paired, functions, 1)
    return axis.astype(np.float32), pooled.reshape(_AXIS_RANK**2, -1).astype(np.complex64).view(np.float32)


def _laguerre_gauss(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The basis functions (..., len(_DEGREES)) at places given in half sides, with y pointing down."""
    z = (x - 1j * y) / WIDTH
    square = (z * z.conj()).real
    window = np.exp(-square / 2) * 2 / (CROP_SIZE * WIDTH * math.sqrt(math.pi))
    powers, radial = [np.ones_like(z)], [np.ones_like(square)]
    for _ in range(ORDER):
        powers.append(powers[-1] * z)
        radial.append(radial[-1] * square)
    values = []
    for degree, m in _DEGREES:
        n, a = (degree - abs(m)) // 2, abs(m)
        norm = DECAY**degree * math.sqrt(math.factorial(n) / math.factorial(n + a))
        polynomial = sum(
            (-1) ** i * math.comb(n + a, n - i) / math.factorial(i) * radial[i] for i in range(n + 1)
        )
        values.append(norm * polynomial * window * (powers[a] if m >= 0 else powers[a].conj()))
    return np.stack(values, axis=-1)
