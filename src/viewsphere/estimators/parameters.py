"""Checking the parameters that the estimators share."""

import math
from numbers import Integral, Real

import numpy as np
from sklearn.utils import check_scalar

from viewsphere.kernels.gram import Kernel, scale_gamma

#: Float32 input stays float32, and anything else becomes float64.
FLOATS = [np.float64, np.float32]


def positive(value: object, name: str, words: str = "") -> float:
    """`words` names the other values that the parameter takes, for the message."""
    if not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise ValueError(f"{name} must be a positive number{words}, not {value!r}.")
    return float(value)


def kernel_of(rows: np.ndarray, name: str, gamma: float | str, degree: int, coef0: float) -> Kernel:
    width = scale_gamma(rows, name) if gamma == "scale" else positive(gamma, "gamma", ' or "scale"')
    check_scalar(degree, "degree", Integral, min_val=1)
    return Kernel(name, width, int(degree), float(check_scalar(coef0, "coef0", Real)))


def gamma_or_auto(value: float | str, name: str, rows: np.ndarray) -> float | None:
    """An RBF's gamma, or None where it is to be tuned."""
    if value == "auto":
        return None
    return scale_gamma(rows) if value == "scale" else positive(value, name, ', "scale" or "auto"')


def components_or_auto(value: float | str | None, name: str) -> int | float | None:
    """A count or a share of the variance, or None where it is to be tuned."""
    if value == "auto":
        return None
    if value is None:
        return 1.0
    if isinstance(value, Integral) and int(value) >= 1:
        return int(value)
    if isinstance(value, Real) and 0 < float(value) <= 1:
        return float(value)
    raise ValueError(f'{name} must be a count, a share in (0, 1], None or "auto", not {value!r}.')
