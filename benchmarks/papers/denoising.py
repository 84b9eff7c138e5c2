"""De-noising unseen views: the pre-image against scikit-learn's learnt inverse and linear PCA."""

from collections.abc import Callable, Iterator
from itertools import product

import cv2
import numpy as np
from sklearn import decomposition

from benchmarks import data, splits
from benchmarks.scenes import NOISES
from benchmarks.suite import Row, Run, under
from viewsphere.estimators import KernelPCA
from viewsphere.kernels.gram import spread_gamma

SIDE = 32
GAMMA_FACTORS = (0.03, 0.1, 0.3, 1.0, 3.0)
ALPHAS = (1e-8, 1e-6, 1e-4, 1e-2, 1.0)
Denoiser = Callable[[np.ndarray], np.ndarray]


def as_rows(pictures: np.ndarray) -> np.ndarray:
    return pictures.reshape(len(pictures), -1) / 255


def shrunk(pictures: np.ndarray, side: int) -> np.ndarray:
    return np.array([cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA) for picture in pictures])


def candidates(rows: np.ndarray) -> dict[str, Iterator[Denoiser]]:
    """Every setting of each method, fitted on clean rows."""

    def round_trip(model: decomposition.PCA | decomposition.KernelPCA) -> Denoiser:
        model.fit(rows)
        return lambda noisy: model.inverse_transform(model.transform(noisy))

    sizes = [len(rows) // 8, len(rows) // 4, len(rows) // 2, len(rows) - 1]
    grid = list(product(sizes, spread_gamma(rows) * np.array(GAMMA_FACTORS)))
    return {
        "pre-image": (KernelPCA(size, gamma=gamma).fit(rows).denoise for size, gamma in grid),
        "scikit-learn": (
            round_trip(
                decomposition.KernelPCA(
                    size, kernel="rbf", gamma=gamma, alpha=alpha, fit_inverse_transform=True
                )
            )
            for (size, gamma), alpha in product(grid, ALPHAS)
        ),
        "linear PCA": (round_trip(decomposition.PCA(size, svd_solver="full")) for size in sizes),
    }


def squared_error(denoise: Denoiser, noisy: np.ndarray, clean: np.ndarray) -> float:
    return float(np.square(denoise(as_rows(noisy)) - as_rows(clean)).mean())


def tuned(options: Iterator[Denoiser], noisy: np.ndarray, clean: np.ndarray) -> Denoiser:
    return min(options, key=lambda denoise: squared_error(denoise, noisy, clean))


def compare(run: Run) -> Iterator[Row]:
    """Each method takes its best setting on 50 noisy views, and is scored on the other unseen ones."""
    for noise in list(NOISES)[1:]:
        errors: dict[str, list[float]] = {}
        for name in data.TOYS[: run.size(3, 1)]:
            training = shrunk(data.toy(name, splits.training_rows(run.size(145, 30))).images, SIDE)
            clean = shrunk(data.toy(name, splits.unseen_rows()).images, SIDE)
            noisy, tuning = NOISES[noise](clean), np.arange(len(clean)) % 12 == 0
            for method, options in candidates(as_rows(training)).items():
                denoise = tuned(options, noisy[tuning], clean[tuning])
                errors.setdefault(method, []).append(
                    1000 * squared_error(denoise, noisy[~tuning], clean[~tuning])
                )
        means = {method: float(np.mean(values)) for method, values in errors.items()}
        ours, case = means.pop("pre-image"), f"de-noising, {noise}: mean squared error x 1,000"
        yield Row(case, ours, target=under(min(means.values())), peers=means)
