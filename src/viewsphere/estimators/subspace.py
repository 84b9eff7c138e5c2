"""Kernel subspace mapping as a regressor."""

from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from viewsphere.estimators.parameters import FLOATS, components_or_auto, gamma_or_auto
from viewsphere.kernels.subspace import NEIGHBOUR_COUNTS, choose_map
from viewsphere.kernels.tuning import tune_subspace


class KernelSubspaceMap(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Regression between two manifolds, through an RBF kernel PCA of each.

    A new row is projected and written as a weighted sum of its nearest training rows. The prediction is the
    pre-image of the same sum of their outputs' projections.

    Parameters
    ----------
    n_neighbors : int or "auto"
        "auto" minimises the leave-one-out error.
    n_components, output_components : int, float, None or "auto"
        Of the inputs' and the outputs' kernel PCA, as in `KernelPCA`.
    gamma, output_gamma : float, "scale" or "auto"
        Likewise. "auto" minimises the cross-validated pre-image cost; among output gammas that do nearly
        equally well by it, the leave-one-out error decides.

    Attributes
    ----------
    n_neighbors_, n_components_, output_components_, gamma_, output_gamma_
        The values in use.

    Examples
    --------
    >>> x = np.linspace(0, 3, 40)[:, None]
    >>> KernelSubspaceMap().fit(x, np.hstack([np.cos(x), np.sin(x)])).predict([[1.0]]).round(2).tolist()
    [[0.54, 0.84]]
    """

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        n_components: float | str | None = "auto",
        gamma: float | str = "auto",
        output_components: float | str | None = "auto",
        output_gamma: float | str = "auto",
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.gamma = gamma
        self.output_components = output_components
        self.output_gamma = output_gamma

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the map from X (n, d) to y (n,) or (n, e)."""
        rows, given = validate_data(self, X, y, dtype=FLOATS, multi_output=True, y_numeric=True)
        targets = check_array(given, dtype=float, ensure_2d=False, input_name="y").reshape(len(rows), -1)
        counts: tuple[int, ...] = NEIGHBOUR_COUNTS
        if self.n_neighbors != "auto":
            counts = (int(check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)),)
        inputs = tune_subspace(
            rows,
            gamma=gamma_or_auto(self.gamma, "gamma", rows),
            components=components_or_auto(self.n_components, "n_components"),
        )
        outputs = tune_subspace(
            targets,
            gamma=gamma_or_auto(self.output_gamma, "output_gamma", targets),
            components=components_or_auto(self.output_components, "output_components"),
        )
        self.map_ = choose_map(
            inputs[0].fit(rows),
            [setting.fit(targets) for setting in outputs],
            lambda estimates, left_out: np.linalg.norm(estimates - targets[left_out], axis=1),
            counts=counts,
        ).map
        self.output_shape_, self.n_neighbors_ = given.shape[1:], self.map_.neighbours
        sides = self.map_.inputs, self.map_.outputs
        self.n_components_, self.output_components_ = (len(side.axes.eigenvalues) for side in sides)
        self.gamma_, self.output_gamma_ = (side.samples.kernel.gamma for side in sides)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The outputs (m,) or (m, e) of X (m, d)."""
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=FLOATS, reset=False)
        return self.map_.predict(rows).reshape(-1, *self.output_shape_)
