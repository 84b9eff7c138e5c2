"""Kernel principal component analysis. Equation numbers are those of Tangkuampien and Suter 2006."""

from dataclasses import dataclass

import numpy as np

from viewsphere.kernels.gram import Kernel, Samples, batches
from viewsphere.kernels.preimage import preimages


@dataclass(frozen=True)
class Axes:
    """The principal axes in feature space of the n samples behind a kernel matrix."""

    #: (k,) of the centred kernel matrix, largest first; 0 for an axis along which nothing varies.
    eigenvalues: np.ndarray
    #: (n, k) each axis as a weighted sum of the samples' images. Each column sums to 0.
    weights: np.ndarray
    #: (k,) the projection of the samples' mean image.
    offsets: np.ndarray

    def scores(self) -> np.ndarray:
        """The projections (n, k) of the training samples."""
        return self.weights * self.eigenvalues

    def project(self, kernel_rows: np.ndarray) -> np.ndarray:
        """Eq. 11, from the uncentred kernel (m, n) between new rows and the samples."""
        return kernel_rows @ self.weights - self.offsets

    def expand(self, scores: np.ndarray) -> np.ndarray:
        """Projections (m, k) as weights (m, n) on the samples' images, with their mean put back."""
        return scores @ self.weights.T + 1 / len(self.weights)

    def first(self, count: int) -> "Axes":
        return Axes(self.eigenvalues[:count], self.weights[:, :count].copy(), self.offsets[:count])


def principal_axes(gram: np.ndarray, components: int | float | None = None) -> Axes:
    """Eq. 10. It overwrites the kernel matrix.

    `components` is a count, a share of the variance (a float), or None for every axis that has any.
    """
    size = len(gram)
    means = gram.mean(axis=1, dtype=float)
    # Rounding the kernel's entries and their means gives eigenvalues of up to about this size.
    noise = float(np.finfo(gram.dtype).eps * (size + 8) * np.abs(gram.diagonal()).max())
    halves = (means - means.mean() / 2).astype(gram.dtype)
    gram -= halves
    gram -= halves[:, None]
    values, vectors = _eigenpairs(gram, components if isinstance(components, int) else None, noise)
    values = np.where(values > noise, values, 0.0)
    count = _count(values, components)
    values, vectors = values[:count], vectors[:, :count]
    vectors = vectors - vectors.mean(axis=0)
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(count)])
    weights = vectors * np.divide(signs, np.sqrt(values), out=np.zeros(count), where=values > 0)
    return Axes(*(np.ascontiguousarray(part, gram.dtype) for part in (values, weights, means @ weights)))


def _eigenpairs(centred: np.ndarray, count: int | None, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """At least the `count` largest eigenvalues, largest first, and their eigenvectors, in float64."""
    if count is None or len(centred) < 200 + 12 * count or centred.trace() <= noise:
        values, vectors = np.linalg.eigh(centred.astype(float))
    else:
        values, vectors = _block_lanczos(centred, count, noise)
    return values[::-1].astype(float), vectors[:, ::-1].astype(float)


def _block_lanczos(matrix: np.ndarray, count: int, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest eigenpairs, smallest first.

    ARPACK reads the whole matrix for each vector, and SciPy's BLAS threads then compete with NumPy's.
    """
    width = count + 9
    widest = min(12 * width, len(matrix) - width)
    # An eigenvalue's error is about the square of the residual that this bounds.
    tolerance = np.finfo(matrix.dtype).eps ** 0.5 / 4
    basis = images = np.empty((len(matrix), 0), matrix.dtype)
    block = matrix @ np.random.default_rng(0).standard_normal((len(matrix), width)).astype(matrix.dtype)
    for _ in range(100):
        for _ in range(2):
            block = np.linalg.qr(block - basis @ (basis.T @ block))[0]
        basis, images = np.hstack([basis, block]), np.hstack([images, matrix @ block])
        values, turns = np.linalg.eigh(basis.T @ images)
        vectors = basis @ turns[:, -width:]
        block = images @ turns[:, -width:] - vectors * values[-width:]
        if (np.linalg.norm(block, axis=0) <= tolerance * values[-width:] + noise)[-count:].all():
            return values[-count:], vectors[:, -count:]
        if basis.shape[1] >= widest:
            basis, images = (each @ turns[:, -(widest // 2) :] for each in (basis, images))
    return np.linalg.eigh(matrix.astype(float))


def _count(values: np.ndarray, components: int | float | None) -> int:
    if isinstance(components, int):
        return min(components, len(values))
    rank = max(int(np.count_nonzero(values)), 1)
    if components is None:
        return rank
    return min(int(np.searchsorted(values.cumsum(), components * values.sum())) + 1, rank)


@dataclass(frozen=True)
class Subspace:
    """A fitted kernel PCA."""

    samples: Samples
    axes: Axes

    def project(self, rows: np.ndarray) -> np.ndarray:
        """Eq. 11: rows (m, d) to projections (m, k)."""
        parts = batches(len(rows), len(self.samples.rows))
        return np.concatenate([self.axes.project(self.samples.against(rows[part])) for part in parts])

    def preimages(self, scores: np.ndarray, starts: np.ndarray | None = None) -> np.ndarray:
        """Projections (m, k) back to rows (m, d). `starts` are further guesses at those rows."""
        return preimages(self.samples, self.axes.expand(scores), starts=starts)

    def denoise(self, rows: np.ndarray) -> np.ndarray:
        """The pre-images of the rows' projections."""
        return self.preimages(self.project(rows), rows)


def fit_subspace(rows: np.ndarray, kernel: Kernel, components: int | float | None = None) -> Subspace:
    """Kernel PCA of float32 or float64 rows (n, d), in their precision. See `principal_axes`."""
    samples = Samples.of(rows, kernel)
    return Subspace(samples, principal_axes(samples.gram(), components))
