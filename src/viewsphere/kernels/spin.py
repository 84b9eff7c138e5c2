"""Gaussian-process regression of steerable features on the viewing sphere.

A picture taken from a nearby direction is also turned a little, and near a pole it is turned a lot. A feature
of spin s therefore gets the kernel `matern(distance) * overlap ** s`, where the complex `overlap` of two
cameras' picture planes carries that turn in its phase. Both factors are positive definite.
"""

from dataclasses import dataclass

import numpy as np

from viewsphere.geometry.poses import rotations
from viewsphere.kernels.gram import matern52

ROUGH = 0.2


@dataclass(frozen=True)
class SpinKernel:
    #: In chords of the unit sphere.
    length: float
    #: The variance that is particular to one picture, as a share of the whole.
    nugget: float
    #: The order of the object's symmetry about +Z.
    fold: int = 1

    def between(self, first: np.ndarray, second: np.ndarray, top_spin: int) -> np.ndarray:
        """complex (top_spin + 1, n, m): the kernel between poses (n, 3) and (m, 3), for each spin."""
        left = rotations(first)
        result = np.zeros((top_spin + 1, len(first), len(second)), complex)
        for turn in range(self.fold):
            right = rotations(second + np.array([360 * turn / self.fold, 0, 0]))
            chords = np.sqrt(np.maximum(2 - 2 * left[:, 2] @ right[:, 2].T, 0))
            overlap = (left[:, 0] - 1j * left[:, 1]) @ (right[:, 0] + 1j * right[:, 1]).T / 2
            term = _matern(chords * (max(self.fold / 2, 1) / self.length)) / self.fold + 0j
            for each in result:
                each += term
                term *= overlap
        return result


def _matern(distances: np.ndarray) -> np.ndarray:
    """Mostly smooth, with a rougher part for the creases where an outline turns back."""
    steep = 3**0.5 * distances
    return (1 - ROUGH) * matern52(distances) + ROUGH * (1 + steep) * np.exp(-steep)


class SpinProcess:
    """The regression of complex features (n, d), with the given spins (d,), on poses (n, 3)."""

    def __init__(
        self, kernel: SpinKernel, poses: np.ndarray, features: np.ndarray, spins: np.ndarray
    ) -> None:
        self._kernel, self._poses, self._spins = kernel, poses, spins
        self._mean = features.mean(axis=0) * (spins == 0)
        grams = kernel.between(poses, poses, np.abs(spins).max())
        self._inverses = np.linalg.inv(grams + kernel.nugget * np.eye(len(poses)))
        self._weights = self._apply(self._inverses, features - self._mean)

    def predict(self, poses: np.ndarray) -> np.ndarray:
        """The features (m, d) expected at poses (m, 3)."""
        top_spin = len(self._inverses) - 1
        blocks = np.array_split(poses, 1 + len(poses) * len(self._poses) // 100_000)
        kernels = (self._kernel.between(block, self._poses, top_spin) for block in blocks)
        return np.concatenate([self._apply(each, self._weights) for each in kernels]) + self._mean

    def left_out_variances(self) -> np.ndarray:
        """(n, d): how unsure the prediction of each view from the others is, up to one factor a feature."""
        return 1 / np.einsum("sii->is", self._inverses).real[:, np.abs(self._spins)]

    def left_out_residuals(self) -> np.ndarray:
        """(n, d): each view less its prediction from the others (Rasmussen and Williams 2006, eq. 5.12)."""
        return self._weights * self.left_out_variances()

    def forget(self, view: int) -> None:
        """Take a view out of the regression, by a rank-one update. Its own residual becomes 0."""
        column = self._inverses[:, :, view : view + 1] / self._inverses[:, view : view + 1, view : view + 1]
        self._weights = self._weights - self._apply(column, self._weights[view : view + 1])
        self._inverses = self._inverses - column * self._inverses[:, view : view + 1]
        self._inverses[:, view, view] = 1

    def _apply(self, matrices: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Multiply each column by the matrix of its spin; a negative spin takes the conjugate."""
        values = np.where(self._spins < 0, values.conj(), values)
        result = np.empty((matrices.shape[1], values.shape[1]), complex)
        for spin, matrix in enumerate(matrices):
            columns = np.abs(self._spins) == spin
            result[:, columns] = matrix @ values[:, columns]
        return np.where(self._spins < 0, result.conj(), result)
