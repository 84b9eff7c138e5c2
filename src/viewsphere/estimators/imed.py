"""The standardizing transform of the image Euclidean distance."""

import math
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from viewsphere.kernels.imed import check_axis, standardize


class IMED(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Transforms pictures so that the Euclidean distance between the results is the image Euclidean distance.

    It takes a stack (n, height, width[, channels]) or flat rows, of any dtype, and gives flat rows: float64
    for float64, and otherwise float32. Channels never mix.

    Parameters
    ----------
    sigma : float
        The width of the metric's Gaussian, in pixels. 0 leaves the pictures as they are.
    image_shape : (height, width[, channels]) or None
        The shape of the picture in a flat row. Without it, flat rows are 1-D signals.

    Attributes
    ----------
    image_shape_ : tuple
        The shape of one picture; (1, length) for a signal.

    Examples
    --------
    >>> IMED(sigma=2).fit_transform(np.zeros((5, 24, 32, 3), dtype=np.uint8)).shape
    (5, 2304)
    """

    def __init__(self, sigma: float = 1.0, *, image_shape: tuple[int, ...] | None = None) -> None:
        self.sigma = sigma
        self.image_shape = image_shape

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the pictures' shape. Nothing is learnt from their values."""
        given = None if self.image_shape is None else tuple(self.image_shape)
        rows, found = self._rows(X, given, reset=True)
        shape = given or found or (1, rows.shape[1])
        if len(shape) == 1:
            shape = (1, *shape)
        if len(shape) > 3 or min(shape) < 1 or math.prod(shape) != rows.shape[1]:
            raise ValueError(f"Rows of {rows.shape[1]} values are not pictures of shape {shape}.")
        check_axis(max(shape[:2]), self.sigma)
        self.image_shape_ = shape
        return self

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The standardized pictures, as rows (n, height * width * channels)."""
        check_is_fitted(self)
        rows, _ = self._rows(X, self.image_shape_, reset=False)
        return standardize(rows.reshape(-1, *self.image_shape_), self.sigma).reshape(rows.shape)

    def _rows(
        self, X: ArrayLike, expected: tuple[int, ...] | None, *, reset: bool
    ) -> tuple[np.ndarray, tuple[int, ...] | None]:
        """The checked flat rows, and the shape of one picture if they came as a stack."""
        if not hasattr(X, "shape"):
            X = np.asarray(X)
        shape = X.shape[1:] if len(X.shape) > 2 else None
        if shape is not None:
            if expected is not None and shape[:2] != expected[:2]:
                raise ValueError(f"The pictures have shape {shape}, but IMED expects {expected}.")
            X = np.reshape(X, (-1, math.prod(shape)))
        return validate_data(self, X, reset=reset), shape

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
