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

    def slope(self, arguments: np.ndarray, values: np.ndarray) -> np.ndarray:
        """How steeply the kernel falls with squared distance, or rises with the product, up to a constant.

        Pre-images need it, for every kernel but the sigmoid.
        """
        match self.name:
            case "rbf":
                return values
            case "exponential":
                return values / np.maximum(self.gamma * np.sqrt(arguments), 1e-6)
            case "poly":
                return (self.gamma * arguments + self.coef0) ** (self.degree - 1)
        return np.ones_like(values)


@dataclass(frozen=True)
class Samples:
    """Training rows, kept ready for the kernel between them and new rows."""

    kernel: Kernel
    #: Taken off every row. For a radial kernel it is the mean, which spares float32 its rounding.
    origin: np.ndarray
    rows: np.ndarray
    norms: np.ndarray

    @classmethod
    def of(cls, rows: np.ndarray, kernel: Kernel) -> "Samples":
        origin = rows.mean(axis=0) if kernel.radial else np.zeros_like(rows[0])
        moved = np.ascontiguousarray(rows - origin)
        return cls(kernel, origin, moved, squared_norms(moved))

    def arguments(self, moved: np.ndarray) -> np.ndarray:
        """What `Kernel.apply` takes (m, n), for rows that have had `origin` taken off."""
        products = moved @ self.rows.T
        if self.kernel.radial:
            return distances_from_products(products, squared_norms(moved), self.norms)
        return products

    def gram(self) -> np.ndarray:
        """The kernel matrix (n, n). It is built in bands that stay in cache, and each entry only once."""
        count = len(self.rows)
        gram = np.empty((count, count), dtype=self.rows.dtype)
        for band in batches(count, 1, 256):
            upto = slice(band.stop)
            values = self.rows[band] @ self.rows[upto].T
            if self.kernel.radial:
                distances_from_products(values, self.norms[band], self.norms[upto])
                np.fill_diagonal(values[:, band], 0)
            gram[band, upto] = self.kernel.apply(values)
            gram[: band.start, band] = values[:, : band.start].T
        return gram

    def astype(self, dtype: type[np.floating]) -> "Samples":
        return Samples(self.kernel, *(part.astype(dtype) for part in (self.origin, self.rows, self.norms)))

    def against(self, rows: np.ndarray) -> np.ndarray:
        """The kernel (m, n) between new rows and these, in the precision of these."""
        return self.kernel.apply(self.arguments(np.subtract(rows, self.origin, dtype=self.rows.dtype)))


def batches(count: int, width: int, values: int = 1 << 21) -> list[slice]:
    """Slices of `count` rows, such that `width` numbers for each row of a slice make about `values`."""
    step = max(1, values // width)
    return [slice(start, start + step) for start in range(0, count, step)]


def scale_gamma(rows: np.ndarray, kernel: str = "rbf") -> float:
    """scikit-learn's `gamma="scale"`, with which the kernel is the same for pixels in 0-1 and in 0-255."""
    return _gamma(rows.shape[1] * float(rows.var()), kernel)


def spread_gamma(rows: np.ndarray, kernel: str = "rbf") -> float:
    """The gamma at which a radial kernel is 1/e between two typical rows, whatever each column's mean."""
    return _gamma(2 * float(rows.var(axis=0).sum()), kernel)


def _gamma(spread: float, kernel: str) -> float:
    if spread < 1e-30:
        return 1.0
    return 1 / math.sqrt(spread) if kernel == "exponential" else 1 / spread
