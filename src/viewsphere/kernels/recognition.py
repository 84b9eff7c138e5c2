"""An SVM on principal components, with a search for its settings (Wu, Wang and Shang, section 4)."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from viewsphere.kernels.gram import Kernel, spread_gamma
from viewsphere.kernels.kpca import Subspace, fit_subspace
from viewsphere.kernels.svm import Classifier, fit_classifier

FOLDS = 3


class Design(NamedTuple):
    """How to build a chain. The gammas are in units of `spread_gamma`, so they hold at any scale."""

    #: The kernel of the PCA, or None to give the SVM the rows themselves.
    reduction: str | None = "rbf"
    kernel: str = "rbf"
    components: int = 48
    reduction_gamma: float = 0.3
    gamma: float = 1.0
    penalty: float = 100.0


#: The values tried, in the order of the search.
CHOICES: Mapping[str, Sequence[float]] = {
    "gamma": (0.3, 1.0, 3.0),
    "reduction_gamma": (0.1, 0.3, 1.0),
    "components": (23, 48, 96),
    "penalty": (10.0, 100.0, 1000.0),
}


@dataclass(frozen=True)
class Chain:
    subspace: Subspace | None
    classifier: Classifier

    def features(self, rows: np.ndarray) -> np.ndarray:
        """What the classifier takes."""
        return rows if self.subspace is None else self.subspace.project(rows)


def fit_chain(rows: np.ndarray, labels: np.ndarray, design: Design) -> Chain:
    """`labels` hold every number from 0 to c - 1, with c at least 2."""
    subspace = _reduce(rows, design.reduction, design.reduction_gamma, design.components)
    return Chain(subspace, _classify(rows if subspace is None else subspace.axes.scores(), labels, design))


def _reduce(rows: np.ndarray, kernel: str | None, factor: float, components: int) -> Subspace | None:
    if kernel is None:
        return None
    return fit_subspace(rows, Kernel(kernel, factor * spread_gamma(rows, kernel)), components)


def _classify(features: np.ndarray, labels: np.ndarray, design: Design) -> Classifier:
    kernel = Kernel(design.kernel, design.gamma * spread_gamma(features, design.kernel))
    return fit_classifier(features, labels, kernel, design.penalty)


def folds(labels: np.ndarray) -> Iterator[np.ndarray]:
    """Masks of held-out rows. Each class's rows take turns, and a class with one row is never held out."""
    turns = np.full(len(labels), -1)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        members = np.flatnonzero(labels == label)
        turns[members] = np.arange(len(members)) % FOLDS
    return (turns == turn for turn in range(turns.max() + 1))


def search(
    rows: np.ndarray, labels: np.ndarray, start: Design, choices: Mapping[str, Sequence[float]] = CHOICES
) -> Design:
    """Improve one setting at a time by cross-validated accuracy. With nothing to hold out, keep `start`."""
    masks, most = list(folds(labels)), int(max([start.components, *choices.get("components", ())]))

    @cache
    def features(fold: int, factor: float) -> tuple[np.ndarray, np.ndarray]:
        held = masks[fold]
        subspace = _reduce(rows[~held], start.reduction, factor, most)
        return (
            (rows[~held], rows[held])
            if subspace is None
            else (subspace.axes.scores(), subspace.project(rows[held]))
        )

    @cache
    def mistakes(design: Design) -> int:
        wrong, columns = 0, design.components if design.reduction else None
        for fold, held in enumerate(masks):
            kept, tried = (part[:, :columns] for part in features(fold, design.reduction_gamma))
            wrong += int(
                np.count_nonzero(_classify(kept, labels[~held], design).predict(tried) != labels[held])
            )
        return wrong

    unused = {None: ("reduction_gamma", "components"), "linear": ("reduction_gamma",)}.get(
        start.reduction, ()
    )
    best = start
    for name, values in choices.items():
        if name not in unused:
            best = min(
                [best, *(Design._make({**best._asdict(), name: v}.values()) for v in values)], key=mistakes
            )
    return best
