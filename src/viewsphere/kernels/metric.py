"""A learnt metric: IMED fixes how much each kind of difference counts, and this one measures it."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np


@dataclass(frozen=True)
class Metric:
    """The inverse of a covariance that has low rank plus a floor."""

    #: float16 (rank, features): orthonormal axes along which the errors are uncorrelated.
    axes: np.ndarray
    #: (rank,) the errors' variance along each axis.
    variances: np.ndarray
    #: Added to the variance along every direction.
    floor: float

    @cached_property
    def matrix(self) -> np.ndarray:
        return self.axes.astype(np.float32)

    @cached_property
    def shrinkage(self) -> np.ndarray:
        """(rank,) how much less each axis counts than a direction without errors."""
        return np.sqrt(self.floor / (self.variances + np.float32(self.floor)))

    @cached_property
    def _loss(self) -> np.ndarray:
        return 1 - self.shrinkage

    def whiten(self, rows: np.ndarray, along: np.ndarray | None = None) -> np.ndarray:
        """Vectors (..., features) whose Euclidean lengths are the metric's, times the root of the floor.

        `along` is their product with the axes, if that is at hand.
        """
        return rows - ((rows @ self.matrix.T if along is None else along) * self._loss) @ self.matrix


def small_inverse(matrix: np.ndarray) -> np.ndarray:
    """Of a positive definite float64 matrix. On a few rows, OpenCV takes a fifth of NumPy's time."""
    return cv2.invert(matrix)[1]


def learn_metric(signal: np.ndarray, errors: np.ndarray, floor: float, most_axes: int) -> Metric:
    """The metric that whitens `errors`, on axes that also span `signal`.

    The rows of each are scaled so that their outer products sum to a covariance.
    """
    strengths, axes = principal_axes(np.concatenate([signal, 3 * errors]))
    axes = axes[:, : np.clip(np.count_nonzero(strengths > 0.02 * floor), 1, most_axes)]
    along = errors @ axes
    variances, turn = np.linalg.eigh(along.T @ along)
    return Metric(
        (axes @ turn).T.astype(np.float16, order="C"), variances.clip(0).astype(np.float32), float(floor)
    )


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The eigenvalues of `rows.T @ rows`, largest first, and its eigenvectors as columns."""
    rows = rows.astype(float)
    if len(rows) > rows.shape[1]:
        values, vectors = np.linalg.eigh(rows.T @ rows)
    else:
        values, vectors = np.linalg.eigh(rows @ rows.T)
        vectors = rows.T @ vectors / np.sqrt(np.maximum(values, 1e-12))
    return values[::-1].clip(0), vectors[:, ::-1]
