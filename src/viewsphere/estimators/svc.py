"""A support vector classifier that predicts by matrix products."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from viewsphere.estimators.parameters import FLOATS, kernel_of, positive
from viewsphere.kernels.svm import fit_classifier, standings


class KernelSVC(ClassifierMixin, BaseEstimator):
    """scikit-learn's `SVC`, scored by matrix products: in float32, unless float64 rows need more.

    Parameters
    ----------
    C : float
        The penalty on rows within the margin.
    kernel, degree, coef0
        As in `KernelPCA`.
    gamma : float or "scale"
        As in `KernelPCA`.

    Attributes
    ----------
    classes_ : array
    gamma_ : float

    Examples
    --------
    >>> KernelSVC().fit([[0], [1], [5], [6]], ["low", "low", "high", "high"]).predict([[4]]).tolist()
    ['high']
    """

    def __init__(
        self,
        C: float = 1.0,
        *,
        kernel: str = "rbf",
        gamma: float | str = "scale",
        degree: int = 3,
        coef0: float = 1,
    ) -> None:
        self.C = C
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train one SVM for each pair of the classes y (n,) of X (n, d)."""
        rows, names = validate_data(self, X, y, dtype=FLOATS)
        check_classification_targets(names)
        self.classes_, labels = np.unique(names, return_inverse=True)
        kernel = kernel_of(rows, self.kernel, self.gamma, self.degree, self.coef0)
        self.classifier_ = fit_classifier(rows, labels, kernel, positive(self.C, "C")).quickened()
        self.gamma_ = kernel.gamma
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class (m,) that wins most of its pairs."""
        rows = self._rows(X)
        return self.classes_[self.classifier_.predict(rows)]

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """As `SVC`'s: (m,) in favour of the second of two classes, or else a score (m, c) for each class."""
        rows = self._rows(X)
        margins = (self.classifier_.margins(rows[part]) for part in self.classifier_.batches(len(rows)))
        return np.concatenate([each[1, 0] if len(each) == 2 else standings(each) for each in margins])

    def _rows(self, X: ArrayLike) -> np.ndarray:
        # For one row, scikit-learn's validation would take longer than the prediction.
        if (
            type(X) is np.ndarray
            and hasattr(self, "classifier_")
            and not hasattr(self, "feature_names_in_")
            and X.shape == (1, self.n_features_in_)
            and X.dtype in FLOATS
            and np.isfinite(X).all()
        ):
            return X
        check_is_fitted(self)
        return validate_data(self, X, dtype=FLOATS, reset=False)
