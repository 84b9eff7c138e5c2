"""Kernel PCA with true pre-images."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from viewsphere.estimators.parameters import FLOATS, components_or_auto, gamma_or_auto, kernel_of
from viewsphere.kernels.kpca import fit_subspace
from viewsphere.kernels.tuning import tune_subspace


class KernelPCA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Kernel principal component analysis, whose way back is the fixed-point pre-image.

    Parameters
    ----------
    n_components : int, float, None or "auto"
        A count, a share of the variance in feature space, or None for every component that has any.
    kernel : "rbf", "exponential", "poly", "sigmoid" or "linear"
        As in scikit-learn; "exponential" is ``exp(-gamma * distance)``, the RBF without its square.
    gamma : float, "scale" or "auto"
        "scale" takes it from the variance of X, so that pixels in 0-1 and in 0-255 give the same result.
        With the RBF kernel, "auto" here or in `n_components` minimises the cross-validated pre-image cost.
    degree : int
        Of the polynomial kernel.
    coef0 : float
        The constant in the polynomial and sigmoid kernels.

    Attributes
    ----------
    eigenvalues_ : array (n_components_,)
        Of the centred kernel matrix, largest first.
    n_components_ : int
    gamma_ : float

    Examples
    --------
    >>> turns = np.linspace(0, 2 * np.pi, 50, endpoint=False)
    >>> circle = np.column_stack([np.cos(turns), np.sin(turns)])
    >>> KernelPCA(6, gamma=4).fit(circle).denoise([[1.3, 0.0]]).round(1)[0, 0].item()
    1.0
    """

    def __init__(
        self,
        n_components: float | str | None = None,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1,
    ) -> None:
        self.n_components = n_components
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Find the principal axes of X (n, d)."""
        rows = validate_data(self, X, dtype=FLOATS)
        components = components_or_auto(self.n_components, "n_components")
        gamma = self.gamma
        if components is None or gamma == "auto":
            if self.kernel != "rbf":
                raise ValueError(f'"auto" tunes the rbf kernel only, not {self.kernel!r}.')
            fixed = gamma_or_auto(gamma, "gamma", rows)
            gamma, components = tune_subspace(rows, gamma=fixed, components=components)[0]
        kernel = kernel_of(rows, self.kernel, gamma, self.degree, self.coef0)
        self.subspace_ = fit_subspace(rows, kernel, components)
        self.eigenvalues_, self.gamma_ = self.subspace_.axes.eigenvalues, kernel.gamma
        self.n_components_ = self._n_features_out = len(self.eigenvalues_)
        return self

    def fit_transform(self, X: ArrayLike, y: object = None) -> np.ndarray:
        """Fit, and give the projections of X without a second kernel matrix."""
        return self.fit(X).subspace_.axes.scores()

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The projections (m, n_components_) of X (m, d)."""
        check_is_fitted(self)
        return self.subspace_.project(validate_data(self, X, dtype=FLOATS, reset=False))

    def inverse_transform(self, X: ArrayLike) -> np.ndarray:
        """The rows (m, d) whose images in feature space lie closest to the projections X."""
        check_is_fitted(self)
        scores = check_array(X, dtype=FLOATS)
        if scores.shape[1] != self.n_components_:
            raise ValueError(f"X has {scores.shape[1]} components, but KernelPCA has {self.n_components_}.")
        return self.subspace_.preimages(scores)

    def denoise(self, X: ArrayLike) -> np.ndarray:
        """X (m, d) taken to its projections and back."""
        check_is_fitted(self)
        return self.subspace_.denoise(validate_data(self, X, dtype=FLOATS, reset=False))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
