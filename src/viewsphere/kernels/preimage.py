"""Pre-images: the rows whose images in feature space lie closest to given sums of training images."""

import numpy as np

from viewsphere.kernels.gram import Samples, batches, squared_norms

_MOST_STEPS = 100


def preimages(
    samples: Samples,
    weights: np.ndarray,
    *,
    starts: np.ndarray | None = None,
    restarts: int = 2,
    tolerance: float = 1e-5,
) -> np.ndarray:
    """For each row of `weights` (m, n), the z whose Phi(z) is closest to the sum of weight * Phi(sample).

    This is the fixed-point iteration of Schölkopf et al. 1998, which finds a local optimum. So it runs from
    the weighted sum of the samples, from the `restarts` samples of most weight and from `starts` (m, d), and
    keeps the best. It stops at steps under `tolerance` times the samples' spread.
    """
    rows = samples.rows
    if samples.kernel.name == "sigmoid":
        # It is no inner product, and its cost falls all the way to infinity. The first guess is all there is.
        return weights.astype(rows.dtype) @ rows
    shortest = tolerance**2 * float(rows.var(axis=0).sum())
    result = np.empty((len(weights), rows.shape[1]), dtype=rows.dtype)
    for batch in batches(len(weights), (restarts + 2) * max(rows.shape)):
        part = weights[batch].astype(rows.dtype)
        origins = [part @ rows, *rows[np.argsort(-part, axis=1)[:, :restarts].T]]
        if starts is not None:
            origins.append((starts[batch] - samples.origin).astype(rows.dtype))
        ends, costs = _descend(samples, np.tile(part, (len(origins), 1)), np.concatenate(origins), shortest)
        best = costs.reshape(len(origins), -1).argmin(axis=0)
        result[batch] = ends[best * len(part) + np.arange(len(part))]
    return result + samples.origin


def _descend(
    samples: Samples, weights: np.ndarray, points: np.ndarray, shortest: float
) -> tuple[np.ndarray, np.ndarray]:
    """Iterate from each point. With negative weights a step can overshoot; it is then tried shorter."""
    costs, steps = _assess(samples, weights, points)
    moving = np.arange(len(points))
    for _ in range(_MOST_STEPS):
        moving = moving[squared_norms(steps[moving]) > shortest]
        if not len(moving):
            break
        trials = points[moving] + steps[moving]
        trial_costs, trial_steps = _assess(samples, weights[moving], trials)
        better = trial_costs < costs[moving]
        steps[moving] *= 0.25
        taken = moving[better]
        points[taken], costs[taken], steps[taken] = trials[better], trial_costs[better], trial_steps[better]
    return points, costs


def _assess(samples: Samples, weights: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each point's squared distance to its goal, less a constant, and its fixed-point step."""
    kernel = samples.kernel
    arguments = samples.arguments(points)
    values = kernel.apply(arguments.copy())
    pulls = weights * kernel.slope(arguments, values)
    costs = -2 * np.einsum("ij,ij->i", weights, values)
    if kernel.radial:
        totals = pulls.sum(axis=1)
    else:
        lengths = squared_norms(points)
        own = kernel.apply(lengths.copy())
        costs += own
        totals = kernel.slope(lengths, own)
    # Weights of both signs can cancel in the published divisor, or turn it negative and the step uphill.
    divisors = np.maximum(np.abs(totals), 1e-4 * np.abs(pulls).sum(axis=1) + np.finfo(pulls.dtype).tiny)
    return costs, (pulls @ samples.rows - totals[:, None] * points) / divisors[:, None]
