"""Ranking objects by their signatures, in a metric that ignores what viewpoint and light do to them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewsphere.geometry.sphere import farthest_points
from viewsphere.kernels.gram import squared_distances
from viewsphere.kernels.metric import Metric, learn_metric
from viewsphere.methods.auto.entry import AutoEntry

#: Each object is first stood for by this many of its views, and this many objects are then looked at in full.
PROTOTYPES, LENGTH = 6, 5
MOST_AXES = 128
#: The metric is learnt from at most this many differences of each kind, whatever the catalogue's size.
MOST_ROWS = 400
#: The floor under the variances, over their mean; and the weight of changes of light beside those of view.
SHRINKAGE, WOBBLE = 4.0, 0.55
#: Views are drawn this far towards their object's mean, where the views between them lie.
PULL = 0.3
#: Distances much below the first or above the second tell nothing more.
NEAR, FAR = 0.1, 1.0

#: Gives the entry of the object with a number.
Entries = Callable[[int], AutoEntry]


@dataclass(frozen=True)
class Shortlist:
    """It reads as much of each signature as `centre` is long."""

    centre: np.ndarray
    metric: Metric
    #: float16 (PROTOTYPES, objects, axes)
    prototypes: np.ndarray

    @cached_property
    def _prototypes(self) -> np.ndarray:
        return self.prototypes.astype(np.float32).reshape(-1, self.prototypes.shape[2])

    @cached_property
    def _views(self) -> dict[int, np.ndarray]:
        return {}

    def embed(self, signatures: np.ndarray) -> np.ndarray:
        """Unit vectors, whose distances are those of the metric."""
        return _embed(signatures, self.centre, self.metric)

    def search(self, signature: np.ndarray, length: int) -> tuple[np.ndarray, list[int]]:
        """A signature embedded, and the numbers of the objects that are worth a closer look."""
        centred = signature[: len(self.centre)] - self.centre
        along = self.metric.matrix @ centred
        likeness = (self._prototypes @ (along * self.metric.shrinkage)).reshape(PROTOTYPES, -1).max(axis=0)
        best = (
            likeness.argpartition(-length)[-length:].tolist()
            if len(likeness) > length
            else range(len(likeness))
        )
        return _unit(self.metric.whiten(centred, along)), list(best)

    def views(self, number: int, entry: AutoEntry) -> np.ndarray:
        """An object's embedded views. They are made on first use, so that a large model opens quickly."""
        views = self._views.get(number)
        if views is None:
            views = self._views[number] = _pulled(self.embed(entry.own_signatures))
        return views


class Ranking:
    """One signature against a catalogue."""

    def __init__(
        self, shortlist: Shortlist, signature: np.ndarray, entries: Entries, length: int = LENGTH
    ) -> None:
        self.signature, self._shortlist, self._entries = signature, shortlist, entries
        self._embedded, numbers = shortlist.search(signature, length)
        self._ranked = sorted((self._measure(number), number) for number in numbers)

    def within(self, limit: float) -> list[tuple[float, int]]:
        """The distances and numbers of the objects up to a limit, nearest first."""
        return [pair for pair in self._ranked if pair[0] <= limit]

    def leaders(self, factor: float) -> list[int]:
        """The objects within a factor of the nearest one's distance."""
        return [number for _, number in self.within(factor * self._ranked[0][0])]

    def distance(self, number: int) -> float:
        """To the object's nearest view."""
        return next((distance for distance, other in self._ranked if other == number), 0) or self._measure(
            number
        )

    def rival(self, number: int) -> float:
        """To the nearest other object."""
        return min([FAR, *(distance for distance, other in self._ranked if other != number)])

    def _measure(self, number: int) -> float:
        return chord(float((self._shortlist.views(number, self._entries(number)) @ self._embedded).max()))


def chord(cosine: float) -> float:
    """The distance between two embedded signatures."""
    return (max(2 - 2 * cosine, 0) + NEAR**2) ** 0.5


def fit_shortlist(entries: Sequence[AutoEntry], size: int) -> Shortlist:
    """From the first `size` values of the objects' signatures."""
    means = np.array([entry.own_signatures[:, :size].mean(axis=0) for entry in entries], np.float32)
    # One more object, with nothing in its signature, keeps the centre off a catalogue of one.
    centre = means.sum(axis=0) / (len(means) + 1)
    sampled = entries[:: 1 + len(entries) // MOST_ROWS]
    share = max(MOST_ROWS // len(sampled), 1)
    steps = np.concatenate([_steps(entry.own_signatures[:, :size], share) for entry in sampled])
    wobbles = np.concatenate([entry.wobbles[:, :size] for entry in sampled]).astype(np.float32)
    wobbles = np.random.default_rng(0).permutation(wobbles)[:MOST_ROWS]
    errors = np.concatenate([steps / len(steps) ** 0.5, wobbles * WOBBLE / len(wobbles) ** 0.5])
    signal = means[:: 1 + len(entries) // MOST_ROWS] - centre
    floor = SHRINKAGE * np.square(errors).sum() / size + 0.05
    metric = learn_metric(signal * 3 / len(signal) ** 0.5, errors, floor, MOST_AXES)
    prototypes = []
    for entry in entries:
        views = _pulled(_embed(entry.own_signatures, centre, metric)) @ metric.matrix.T
        prototypes.append(views[np.resize(farthest_points(views, PROTOTYPES), PROTOTYPES)])
    return Shortlist(centre, metric, np.stack(prototypes, axis=1).astype(np.float16))


def _steps(signatures: np.ndarray, count: int) -> np.ndarray:
    """Differences between views and others that are near them, but not always the very nearest."""
    views = signatures[:: 1 + len(signatures) // MOST_ROWS].astype(np.float32)
    rows = np.linspace(0, len(views), min(count, len(views)), endpoint=False).astype(int)
    order = squared_distances(views[rows], views).argsort(axis=1)
    return (
        views[rows]
        - views[order[np.arange(len(rows)), np.minimum(2 + np.arange(len(rows)) % 2, len(views) - 1)]]
    )


def _embed(signatures: np.ndarray, centre: np.ndarray, metric: Metric) -> np.ndarray:
    return _unit(metric.whiten(signatures[..., : len(centre)] - centre))


def _pulled(views: np.ndarray) -> np.ndarray:
    return _unit((1 - PULL) * views + PULL * views.mean(axis=0))


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / (np.sqrt(np.vecdot(rows, rows)[..., None]) + 1e-9)
