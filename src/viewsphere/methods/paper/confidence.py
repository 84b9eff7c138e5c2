"""How far to trust a name. The papers give no confidence, so this part is our own."""

from dataclasses import dataclass

import numpy as np

from viewsphere.kernels.gram import batches, squared_distances
from viewsphere.methods.paper.levels import levelled

#: The share of pictures that are expected to show an untrained object.
STRANGERS = 0.2
#: As shares of a thumbnail's contrast: what noise may add to a distance, and the usual gap with one view.
_NOISE, _LONE_GAP = 0.12, 0.4
#: With a wider gap than this between an object's views, a picture of nothing but noise would pass for it.
_WIDEST_GAP = 0.6


@dataclass(frozen=True)
class Logistic:
    """A probability from a few measures."""

    #: The intercept, then a weight for each measure.
    weights: np.ndarray

    def __call__(self, measures: np.ndarray) -> np.ndarray:
        return 0.5 + 0.5 * np.tanh(0.5 * (self.weights[0] + measures @ self.weights[1:]))

    def updated(self, measures: np.ndarray, outcomes: np.ndarray, counts: np.ndarray) -> "Logistic":
        """The likeliest weights given some cases, with these as the prior: few cases move them little."""
        from scipy.optimize import minimize

        signed = np.column_stack([np.ones(len(measures)), measures]) * np.where(outcomes, 1, -1)[:, None]

        def cost(weights: np.ndarray) -> float:
            return counts @ np.logaddexp(0, -signed @ weights) + np.square(weights - self.weights).sum() / 4

        return Logistic(minimize(cost, self.weights).x)


#: The priors, from (strangeness, lead), that the object is a trained one and that the name is right.
KNOWN = Logistic(np.array([3.0, -6.0, 0.0]))
RIGHT = Logistic(np.array([1.0, -2.0, 4.0]))


@dataclass(frozen=True)
class Likeness:
    """Measures how unlike an object's training views a thumbnail is."""

    #: (n, d) the training thumbnails, object by object, without their brightness and contrast.
    rows: np.ndarray
    #: (c + 1,) where each object's rows start and end.
    bounds: np.ndarray
    #: (c,) the usual squared distance from one of an object's views to the next.
    gaps: np.ndarray

    @classmethod
    def of(cls, thumbnails: np.ndarray, labels: np.ndarray) -> "Likeness":
        """`labels` are sorted."""
        rows = _levelled(thumbnails)
        bounds = np.concatenate([[0], np.bincount(labels).cumsum()])
        gaps = []
        for views in np.split(rows, bounds[1:-1]):
            distances = squared_distances(views)
            np.fill_diagonal(distances, np.inf)
            usual = np.quantile(distances.min(axis=1), 0.75) if len(views) > 1 else _LONE_GAP**2
            gaps.append(min(usual, _WIDEST_GAP**2) + _NOISE**2)
        return cls(rows, bounds, np.array(gaps))

    def strangeness(
        self, thumbnails: np.ndarray, labels: np.ndarray, own: np.ndarray | None = None
    ) -> np.ndarray:
        """The log of the distance to the nearest view of each label's object, in units of its usual gap.

        For training thumbnails, `own` gives their indices, so that none is matched with itself.
        """
        rows, nearest = _levelled(thumbnails), np.empty(len(labels))
        for label in np.unique(labels):
            start, end = self.bounds[label : label + 2]
            chosen = np.flatnonzero(labels == label)
            for part in (chosen[batch] for batch in batches(len(chosen), end - start)):
                distances = squared_distances(rows[part], self.rows[start:end])
                if own is not None:
                    distances[own[part, None] == np.arange(start, end)] = np.inf
                nearest[part] = distances.min(axis=1)
        return 0.5 * np.log(nearest / self.gaps[labels] + 0.01)


def _levelled(thumbnails: np.ndarray) -> np.ndarray:
    return levelled(thumbnails, np.ones_like(thumbnails[0]))
