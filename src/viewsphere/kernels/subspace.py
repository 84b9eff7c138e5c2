"""Kernel subspace mapping (Tangkuampien and Suter 2006, section 4.2)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewsphere.kernels.gram import batches, squared_distances
from viewsphere.kernels.kpca import Subspace

NEIGHBOUR_COUNTS = (2, 3, 4, 6, 9, 13, 20, 30)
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
    #: (m,) from each point to its weighted sum.
    residuals: np.ndarray

    def blend(self, values: np.ndarray) -> np.ndarray:
        """The same weighted sums (m, e) of other values (n, e) of the training points."""
        return np.einsum("mk,mke->me", self.weights, values[self.indices])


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
    weights /= weights.sum(axis=1, keepdims=True)
    squares = np.einsum("mi,mij,mj->m", weights, grams, weights)
    return Neighbourhoods(indices, weights, np.sqrt(np.maximum(squares, 0)))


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


class Trial(NamedTuple):
    """A map, and how it did on training rows that were each left out of their own neighbourhood."""

    map: SubspaceMap
    errors: np.ndarray
    residuals: np.ndarray


def trial_rows(count: int) -> np.ndarray:
    """The indices of the rows to leave out in turn."""
    return np.random.default_rng(0).permutation(count)[:MOST_TRIALS]


def choose_neighbours(inputs: Subspace, outputs: Subspace, loss: Loss) -> Trial:
    """The map whose neighbour count has the least leave-one-out loss."""
    scores = inputs.axes.scores()
    if len(scores) == 1:
        return Trial(SubspaceMap(inputs, outputs, 1), np.empty(0), np.empty(0))
    left = trial_rows(len(scores))
    counts = [count for count in NEIGHBOUR_COUNTS if count < len(scores)] or [2]
    trials = []
    for count, found in zip(counts, reconstruct(scores[left], scores, counts, left), strict=True):
        mapping = SubspaceMap(inputs, outputs, count)
        trials.append(Trial(mapping, loss(mapping.carry(found), left), found.residuals))
    return min(trials, key=lambda trial: trial.errors.mean())
