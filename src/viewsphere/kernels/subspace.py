"""Kernel subspace mapping (Tangkuampien and Suter 2006, section 4.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewsphere.kernels.gram import batches, squared_distances, squared_norms
from viewsphere.kernels.kpca import Subspace
from viewsphere.kernels.preimage import preimages

NEIGHBOUR_COUNTS = (2, 4, 8, 16, 32)
#: What is added to the diagonal of a neighbourhood's Gram matrix, as a share of that diagonal's mean.
RIDGE = 1e-3
#: The neighbour count is chosen on at most this many left-out rows.
MOST_TRIALS = 400

#: The error of each estimated output (m, e), given the indices (m,) of the training rows that were left out.
Loss = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Neighbourhoods(NamedTuple):
    """Points as weighted sums of their nearest training points."""

    #: (m, k), nearest first.
    indices: np.ndarray
    #: (m, k), summing to 1.
    weights: np.ndarray

    def blend(self, values: np.ndarray) -> np.ndarray:
        """The same weighted sums (m, e) of other values (n, e) of the training points."""
        dense = np.zeros((len(self.indices), len(values)), dtype=values.dtype)
        np.put_along_axis(dense, self.indices, self.weights, axis=1)
        return dense @ values


def reconstruct(
    points: np.ndarray, training: np.ndarray, counts: Sequence[int], without: np.ndarray | None = None
) -> list[Neighbourhoods]:
    """The weights of locally linear embedding (Saul and Roweis 2003), for each neighbour count.

    `without` (m,) names a training point that each point may not use.
    """
    distances = squared_distances(points, training)
    if without is not None:
        distances[np.arange(len(points)), without] = np.inf
    most = min(max(counts), len(training) - (without is not None))
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :most]
    grams = np.empty((len(points), most, most))
    for batch in batches(len(points), most * training.shape[1]):
        offsets = training[nearest[batch]] - points[batch, None]
        grams[batch] = offsets @ offsets.transpose(0, 2, 1)
    return [_solve(nearest[:, :count], grams[:, :count, :count]) for count in counts]


def _solve(indices: np.ndarray, grams: np.ndarray) -> Neighbourhoods:
    count = indices.shape[1]
    sizes = np.trace(grams, axis1=1, axis2=2)[:, None, None] / count
    regular = grams / np.where(sizes > 0, sizes, 1) + RIDGE * np.eye(count)
    weights = np.linalg.solve(regular, np.ones(count))
    return Neighbourhoods(indices, weights / weights.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class SubspaceMap:
    """Into the inputs' subspace, across by the neighbours' weights, and out by a pre-image."""

    inputs: Subspace
    outputs: Subspace
    neighbours: int

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Inputs (m, d) to outputs (m, e)."""
        parts = batches(len(rows), len(self.inputs.samples.rows))
        return np.concatenate([self.carry(self.place(rows[part])) for part in parts])

    def place(self, rows: np.ndarray) -> Neighbourhoods:
        """Each row's neighbourhood in the inputs' subspace (eq. 14 and 15)."""
        return reconstruct(self.inputs.project(rows), self.inputs.axes.scores(), [self.neighbours])[0]

    def carry(self, neighbourhoods: Neighbourhoods) -> np.ndarray:
        """The pre-images of the same weighted sums in the outputs' subspace."""
        return self.outputs.preimages(neighbourhoods.blend(self.outputs.axes.scores()))

    def misfits(self, rows: np.ndarray, neighbourhoods: Neighbourhoods) -> np.ndarray:
        """The distance from each row to its neighbours' weighted sum, with what the projection leaves out."""
        samples = self.inputs.samples
        return np.sqrt(squared_norms(neighbourhoods.blend(samples.rows) + samples.origin - rows))


class Trial(NamedTuple):
    """A map, and how it did on training rows that were each left out of their own neighbourhood."""

    map: SubspaceMap
    errors: np.ndarray
    #: None for a single training row, which has no neighbours.
    neighbourhoods: Neighbourhoods | None


def trial_rows(count: int) -> np.ndarray:
    """The indices of the rows to leave out in turn."""
    return np.random.default_rng(0).permutation(count)[:MOST_TRIALS]


def choose_map(
    inputs: Subspace,
    outputs: Sequence[Subspace],
    loss: Loss,
    *,
    counts: Sequence[int] = NEIGHBOUR_COUNTS,
    trials: tuple[np.ndarray, np.ndarray] | None = None,
) -> Trial:
    """The output subspace and neighbour count with the least leave-one-out loss.

    Camera positions come back exactly under many gammas, so the pre-image cost leaves that choice open. Yet
    it matters: under a narrow kernel the pre-image picks one side, where a wide one averages two look-alikes.
    `trials` holds the indices of the rows to leave out, and rows to ask about in their place.
    """
    scores = inputs.axes.scores()
    if len(scores) == 1:
        return Trial(SubspaceMap(inputs, outputs[0], 1), np.empty(0), None)
    left = trial_rows(len(scores)) if trials is None else trials[0]
    counts = [count for count in counts if count < len(scores)] or counts[:1]
    found = reconstruct(scores[left] if trials is None else inputs.project(trials[1]), scores, counts, left)
    results = []
    for subspace in outputs:
        blends = np.concatenate([each.blend(subspace.axes.scores()) for each in found])
        estimates = preimages(subspace.samples, subspace.axes.expand(blends), restarts=1, tolerance=1e-3)
        errors = loss(estimates, np.tile(left, len(counts))).reshape(len(counts), -1)
        best = errors.mean(axis=1).argmin()
        results.append(Trial(SubspaceMap(inputs, subspace, counts[best]), errors[best], found[best]))
    return min(results, key=lambda trial: trial.errors.mean())
