"""Distances and kernel matrices between rows. Float32 rows give float32 matrices."""

import math
from dataclasses import dataclass

import numpy as np

from viewsphere.errors import ViewsphereError

#: `exponential` is the RBF as Wu, Wang and Shang print it, without the square.
KERNELS = ("rbf", "exponential", "poly", "sigmoid", "linear")


def squared_norms(rows: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", rows, rows)


def squared_distances(first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """Between each row of `first` and each of `second`, or of itself.

    It is one matrix product, so float32 rows far from the origin should have their mean taken off first.
    """
    if second is not None:
        return distances_from_products(first @ second.T, squared_norms(first), squared_norms(second))
    products = first @ first.T
    norms = products.diagonal().copy()
    return distances_from_products(products, norms, norms)


def distances_from_products(products: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Turn inner products into squared distances in place, given both sides' squared norms."""
    products *= -2
    products += first[:, None]
    products += second
    return np.maximum(products, 0, out=products)


def matern52(distances: np.ndarray) -> np.ndarray:
    """The Matern 5/2 kernel of distances (not squared) that are in units of the length scale."""
    scaled = math.sqrt(5) * distances
    return (1 + scaled + scaled * scaled / 3) * np.exp(-scaled)


@dataclass(frozen=True)
class Kernel:
    """A kernel function, with scikit-learn's names and parameters."""

    name: str = "rbf"
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 1.0

    def __post_init__(self) -> None:
        if self.name not in KERNELS:
            raise ViewsphereError(f"The kernel is one of {', '.join(KERNELS)}, not {self.name!r}.")

    @property
    def radial(self) -> bool:
        """Whether it depends on distance alone."""
        return self.name in ("rbf", "exponential")

    def __call__(self, first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
        """The kernel between each row of `first` and each of `second`, or of itself."""
        if self.radial:
            return self.apply(squared_distances(first, second))
        return self.apply(first @ (first if second is None else second).T)

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Turn squared distances (for a radial kernel) or inner products into kernel values, in place."""
        if self.name == "linear":
            return values
        if self.name == "exponential":
            np.sqrt(values, out=values)
        if self.radial:
            values *= -self.gamma
            # Values near the smallest float would slow every later product down many times.
            np.maximum(values, math.log(np.finfo(values.dtype).tiny) / 2, out=values)
            return np.exp(values, out=values)
        values *= self.gamma
        values += self.coef0
        return (
            np.tanh(values, out=values)
            if self.name == "sigmoid"
            else np.power(values, self.degree, out=values)
        )


def scale_gamma(rows: np.ndarray, kernel: str = "rbf") -> float:
    """scikit-learn's `gamma="scale"`, with which the kernel is the same for pixels in 0-1 and in 0-255."""
    spread = rows.shape[1] * float(rows.var())
    return gamma_for(spread, kernel)


def gamma_for(spread: float, kernel: str = "rbf") -> float:
    """The gamma at which a squared distance, or a product, of `spread` counts as 1."""
    if spread <= 0:
        return 1.0
    return 1 / math.sqrt(spread) if kernel == "exponential" else 1 / spread
