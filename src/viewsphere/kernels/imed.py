"""The image Euclidean distance (IMED) and its standardizing transform.

Equation numbers are those of Tangkuampien and Suter 2006. A stack of pictures has shape
(count, height, width[, channels]). Channels never mix, sigma is in pixels, and a sigma of 0 is the ordinary
Euclidean distance. Float64 pictures are worked on in float64, and all others in float32.
"""

import math
from functools import lru_cache
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from viewsphere.errors import ViewsphereError
from viewsphere.kernels.gram import batches, squared_distances

#: The full matrix of a 64 x 64 picture already takes 134 MB.
MAX_DENSE_PIXELS = 4096
#: One axis's factor is dense, and its eigenvectors cost the cube of this.
MAX_SIDE = 8192
#: Pictures go through in groups of about this many values, so that the step between the axes stays in cache.
_GROUP_VALUES = 1 << 16
_BAND_ROWS = 32


def check_axis(length: int, sigma: float) -> None:
    if not isinstance(sigma, Real) or not 0 <= sigma < math.inf:
        raise ViewsphereError(f"sigma must be a number of pixels, 0 or more, not {sigma!r}.")
    if length > MAX_SIDE:
        raise ViewsphereError(f"IMED takes sides of up to {MAX_SIDE} values, not {length}.")


def axis_metric(length: int, sigma: float) -> np.ndarray:
    """One axis's Kronecker factor of the metric (eq. 6).

    It carries the square root of eq. 4's constant, so that two factors give eq. 4. As printed, eq. 6 would
    give that constant squared.
    """
    check_axis(length, sigma)
    if sigma == 0:
        return np.eye(length)
    offsets = np.subtract.outer(np.arange(length), np.arange(length)) / sigma
    return np.exp(-0.5 * offsets**2) / (math.sqrt(2 * math.pi) * sigma)


@lru_cache(maxsize=64)
def _spectrum(length: int, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The square roots of a factor's eigenvalues, largest first, and its eigenvectors as rows."""
    values, vectors = np.linalg.eigh(axis_metric(length, sigma))
    values, rows = values[::-1], vectors.T[::-1]
    # Each row is symmetric or antisymmetric, so its largest entry is a tie and cannot fix the sign.
    leading = (np.abs(rows) > 0.5 * np.abs(rows).max(axis=1, keepdims=True)).argmax(axis=1)
    rows = rows * np.sign(rows[np.arange(length), leading])[:, None]
    # The smallest eigenvalues are rounding errors of either sign.
    return np.sqrt(np.where(values > values[0] * 1e-15, values, 0.0)), rows


def axis_basis(length: int, sigma: float, rank: int | None = None) -> np.ndarray:
    """The first `rank` rows (rank, length) of Theta^(1/2) Omega^T (eq. 7), smoothest first.

    For a picture X, `basis @ X @ basis.T` holds coordinates whose Euclidean distances are IMED's.
    """
    roots, rows = _spectrum(length, sigma)
    return roots[:rank, None] * rows[:rank]


def axis_rank(length: int, sigma: float, tolerance: float) -> int:
    """How many rows of `axis_basis` weigh more than `tolerance` times the first."""
    roots, _ = _spectrum(length, sigma)
    return int((roots > tolerance * roots[0]).sum())


def axis_root(length: int, sigma: float) -> np.ndarray:
    """The symmetric square root of one axis's factor (eq. 8)."""
    return _spectrum(length, sigma)[1].T @ axis_basis(length, sigma)


def dense_metric(shape: tuple[int, int], sigma: float, *, root: bool = False) -> np.ndarray:
    """The full metric G (eq. 4), or with `root` the full transform G^(1/2), for pixels in row order."""
    height, width = shape
    if height * width > MAX_DENSE_PIXELS:
        raise ViewsphereError(
            f"The full IMED matrix is for up to {MAX_DENSE_PIXELS} pixels, not {height} x {width}. "
            "`standardize` gives the same result without it."
        )
    factor = axis_root if root else axis_metric
    return np.kron(factor(height, sigma), factor(width, sigma))


class _Band(NamedTuple):
    """Some rows of a factor, cut down to the columns where they are not negligible."""

    rows: slice
    columns: slice
    values: np.ndarray


def _bands(factor: np.ndarray, tolerance: float) -> list[_Band]:
    """The factor without those ends of its rows that sum to less than `tolerance` of the whole row."""
    bands = []
    for rows in batches(len(factor), 1, _BAND_ROWS):
        sizes = np.abs(factor[rows])
        shares = sizes.cumsum(axis=1) / sizes.sum(axis=1, keepdims=True)
        start, last = (
            (shares.max(axis=0) > tolerance).argmax(),
            (shares.min(axis=0) >= 1 - tolerance).argmax(),
        )
        bands.append(_Band(rows, slice(start, last + 1), factor[rows, start : last + 1]))
    return bands


def _apply(stack: np.ndarray, down: list[_Band], across: list[_Band]) -> np.ndarray:
    dtype: type[np.floating] = np.float64 if stack.dtype == np.float64 else np.float32
    planes = stack[:, None] if stack.ndim == 3 else np.moveaxis(stack, 3, 1)
    count, channels, height, width = planes.shape
    lefts = [band.values.astype(dtype) for band in down]
    rights = [np.ascontiguousarray(band.values.T, dtype=dtype) for band in across]
    size = sum(map(len, lefts)), sum(right.shape[1] for right in rights)
    result = np.empty((count, *size, channels), dtype=dtype)
    for batch in batches(count, channels * height * width, _GROUP_VALUES):
        group = np.ascontiguousarray(planes[batch], dtype=dtype)
        half = np.empty((*group.shape[:3], size[1]), dtype=dtype)
        for band, right in zip(across, rights, strict=True):
            np.matmul(group[..., band.columns], right, out=half[..., band.rows])
        for channel in range(channels):
            target = result[batch, ..., channel]
            for band, left in zip(down, lefts, strict=True):
                if channels == 1:
                    np.matmul(left, half[:, 0, band.columns], out=target[:, band.rows])
                else:
                    target[:, band.rows] = left @ half[:, channel, band.columns]
    return result[..., 0] if stack.ndim == 3 else result


def apply_factors(pictures: ArrayLike, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    """`down @ channel @ across.T` for each channel of each picture: the Kronecker product, never formed."""
    return _apply(_stack(pictures), *([_Band(slice(None), slice(None), factor)] for factor in (down, across)))


def standardize(pictures: ArrayLike, sigma: float) -> np.ndarray:
    """The standardizing transform. The result has the stack's shape.

    It takes the cheaper of two forms, and skips only what rounding would lose: a narrow blur has nearly
    banded Kronecker factors (eq. 8), and a wide one has few eigenvectors that matter (eq. 7).
    """
    stack = _stack(pictures)
    shape, tolerance = stack.shape[1:3], 3e-7 if stack.dtype != np.float64 else 1e-12
    if all(axis_rank(side, sigma, tolerance) < 0.4 * side for side in shape):
        return synthesize(coefficients(stack, sigma, tolerance), shape, sigma)
    return _apply(stack, *(_bands(axis_root(side, sigma), tolerance) for side in shape))


def coefficients(pictures: ArrayLike, sigma: float, tolerance: float = 0.0) -> np.ndarray:
    """The transform in eigenvector form (eq. 7), left in the eigenvectors' coordinates.

    Distances are the same as after `standardize`, but the frequencies that the blur leaves with less than
    `tolerance` of their amplitude are never computed, so that wide blurs give few numbers.
    """
    stack = _stack(pictures)
    down, across = (axis_basis(side, sigma, axis_rank(side, sigma, tolerance)) for side in stack.shape[1:3])
    return apply_factors(stack, down, across)


def synthesize(weights: np.ndarray, shape: tuple[int, ...], sigma: float) -> np.ndarray:
    """The standardized pictures of the given size that `coefficients` stand for: the last factor of eq. 7."""
    down, across = (
        _spectrum(side, sigma)[1][:k].T for side, k in zip(shape, weights.shape[1:3], strict=True)
    )
    return apply_factors(weights, down, across)


def pairwise_distances(first: ArrayLike, second: ArrayLike | None = None, *, sigma: float) -> np.ndarray:
    """IMED (eq. 2, not squared) between each picture of one stack and each of another, or of itself."""
    stacks = [_stack(first)] if second is None else [_stack(first), _stack(second)]
    _check_alike(stacks[0].shape[1:], stacks[-1].shape[1:])
    rows = [coefficients(stack.astype(float), sigma).reshape(len(stack), -1) for stack in stacks]
    middle = rows[0].mean(axis=0)
    return np.sqrt(squared_distances(*(row - middle for row in rows)))


def distance(first: ArrayLike, second: ArrayLike, *, sigma: float) -> float:
    """IMED (eq. 2, not squared) between two pictures."""
    _check_alike(np.shape(first), np.shape(second))
    return float(np.linalg.norm(coefficients(np.subtract(first, second, dtype=float)[None], sigma)))


def _check_alike(first: tuple[int, ...], second: tuple[int, ...]) -> None:
    if first != second:
        raise ViewsphereError(f"IMED compares pictures of one shape, not {first} with {second}.")


def _stack(pictures: ArrayLike) -> np.ndarray:
    stack = np.asarray(pictures)
    if stack.ndim not in (3, 4) or 0 in stack.shape[1:]:
        raise ViewsphereError(
            f"A stack of pictures has shape (count, height, width[, channels]), not {stack.shape}."
        )
    return stack
