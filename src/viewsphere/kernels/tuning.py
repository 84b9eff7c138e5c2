"""Choosing a kernel PCA's gamma and size by the pre-image cost (Tangkuampien and Suter 2006, section 4.1)."""

from typing import NamedTuple

import numpy as np

from viewsphere.kernels.gram import Kernel, Samples, spread_gamma, squared_norms
from viewsphere.kernels.kpca import Subspace, fit_subspace, principal_axes
from viewsphere.kernels.preimage import preimages

#: The gammas tried, in units of `spread_gamma`.
GAMMA_FACTORS = (0.1, 0.3, 1.0, 3.0, 10.0)
FOLDS = 5
#: Larger sets are tuned on a random part of this size.
MOST_ROWS = 300
#: As shares of the rows' variance: costs that are equal, and costs too close to rule a gamma out.
_TIE, _CLOSE = 1e-8, 1e-2


class Setting(NamedTuple):
    gamma: float
    #: None for all of them.
    components: int | float | None

    def fit(self, rows: np.ndarray) -> Subspace:
        return fit_subspace(rows, Kernel("rbf", self.gamma), self.components)


def most_components(rows: int) -> int | None:
    """All of them, unless that is more than tuning could have tried, at a cost of the cube of the rows."""
    return None if rows <= MOST_ROWS else MOST_ROWS


def tune_subspace(
    rows: np.ndarray,
    *,
    gamma: float | None = None,
    components: int | float | None = None,
    noisy: np.ndarray | None = None,
) -> list[Setting]:
    """The RBF kernel PCA under which held-out rows (n, d) come back best from their projections.

    After it come the other gammas that do nearly as well, each with its best number of components.
    A `gamma` or `components` that is given stays fixed. With `noisy`, a corrupted copy of each row, it is
    those copies that must come back as the clean rows, which tunes for de-noising.
    """
    gammas = [factor * spread_gamma(rows) for factor in GAMMA_FACTORS] if gamma is None else [gamma]
    if len(rows) < 3 or (gamma is not None and components is not None):
        return [Setting(gammas[0], components)]
    chosen = np.random.default_rng(0).permutation(len(rows))[:MOST_ROWS]
    if noisy is None:
        clean = inputs = _compact(rows[chosen])
    else:
        clean, inputs = np.split(_compact(np.concatenate([rows[chosen], noisy[chosen]])), 2)
    counts: list[int | float | None] = [components]
    if components is None:
        counts = [count for count in (2, 4, 8, 16, 32, 64, 128) if count < 0.7 * len(clean)]
        counts.append(most_components(len(rows)))
    variance, tried = clean.var(axis=0).sum(), []
    for each in gammas:
        tried.append(_costs(clean, inputs, Kernel("rbf", each), counts))
        # Once the cost has clearly turned upwards, narrower kernels only get worse, and slower to invert.
        if tried[-1].min() > np.min(tried) + _CLOSE * variance:
            break
    costs = np.array(tried)
    least = costs.min(axis=1)
    fewest = (costs <= least[:, None] + _TIE * variance).argmax(axis=1)
    order = np.argsort(least, kind="stable")
    return [
        Setting(gammas[i], counts[fewest[i]]) for i in order if least[i] <= least.min() + _CLOSE * variance
    ]


def _compact(rows: np.ndarray) -> np.ndarray:
    """Rows with the same distances in at most as many columns as there are rows."""
    centred = rows - rows.mean(axis=0, dtype=float)
    return centred if len(rows) >= rows.shape[1] else principal_axes(centred @ centred.T).scores()


def _costs(
    clean: np.ndarray, inputs: np.ndarray, kernel: Kernel, counts: list[int | float | None]
) -> np.ndarray:
    """The mean squared distance from held-out rows to their pre-images, for each number of components."""
    samples = Samples.of(clean, kernel)
    gram, cross = samples.gram(), samples.against(inputs)
    folds = np.arange(len(clean)) % FOLDS
    # A held-out row has no weight on its own fold, so one search for pre-images serves every fold.
    weights = np.zeros((len(counts), *gram.shape))
    for fold in np.unique(folds):
        held, kept = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        axes = principal_axes(gram[np.ix_(kept, kept)], counts[-1])
        for each, count in zip(weights, counts, strict=True):
            part = axes.first(count) if isinstance(count, int) else axes
            each[np.ix_(held, kept)] = part.expand(part.project(cross[np.ix_(held, kept)]))
    found = preimages(samples, weights.reshape(-1, len(clean)), restarts=0, tolerance=1e-3)
    return squared_norms(found - np.tile(clean, (len(counts), 1))).reshape(len(counts), -1).mean(axis=1)
