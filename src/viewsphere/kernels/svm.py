"""An SVM for each pair of classes: trained by scikit-learn, scored by matrix products."""

import warnings
from dataclasses import dataclass, replace

import numpy as np

from viewsphere.kernels.gram import Kernel, Samples, batches


@dataclass(frozen=True)
class Duels:
    """The pairwise decision functions of c classes, over the kernel with their support vectors.

    A support vector takes part only in its own class's duels. So the vectors are laid out in equal blocks of
    one class each, and one stacked product scores them all. Block i is class i's; a class with unusually
    many vectors has further blocks after the first c.
    """

    #: (b, s) the support vectors in each block, padded with any.
    members: np.ndarray
    #: (b, c, s) their weights against each rival class; 0 for padding.
    weights: np.ndarray
    #: (b - c,) the class of each further block.
    owners: np.ndarray
    #: (c, c, 1) antisymmetric.
    biases: np.ndarray

    def margins(self, kernel_rows: np.ndarray) -> np.ndarray:
        """From the kernel (m, vectors), by how much class i beats class j (c, c, m) (Wu et al., eq. 2.3)."""
        count = len(self.biases)
        sums = self.weights @ np.ascontiguousarray(kernel_rows.T)[self.members]
        for block, owner in enumerate(self.owners, count):
            sums[owner] += sums[block]
        margins = sums[:count] - sums[:count].transpose(1, 0, 2)
        margins += self.biases
        return margins


def votes(margins: np.ndarray) -> np.ndarray:
    """How many duels each class wins (m, c)."""
    return (margins > 0).sum(axis=1, dtype=np.int32).T


def standings(margins: np.ndarray) -> np.ndarray:
    """The votes (m, c), with ties broken by the summed margins as in scikit-learn's `decision_function`."""
    totals = margins.sum(axis=1).T
    return votes(margins) + totals / (3 * (np.abs(totals) + 1))


def fit_duels(gram: np.ndarray, labels: np.ndarray, penalty: float) -> tuple[np.ndarray, Duels]:
    """The indices of the support vectors, and their duels. `labels` hold every number from 0 to c - 1."""
    from sklearn.svm import SVC

    with warnings.catch_warnings():
        # With one view an object, scikit-learn suspects that the labels are a regression target.
        warnings.filterwarnings("ignore", "The number of unique classes")
        solved = SVC(C=penalty, kernel="precomputed").fit(gram, labels)
    sizes, count = solved.n_support_, len(solved.classes_)
    width = min(sizes.max(), 2 * sizes.sum() // count)
    runs = np.split(np.arange(sizes.sum()), sizes.cumsum()[:-1])
    blocks = [(owner, run[:width]) for owner, run in enumerate(runs)]
    blocks += [
        (i, run[at : at + width]) for i, run in enumerate(runs) for at in range(width, len(run), width)
    ]
    members = np.zeros((len(blocks), width), dtype=np.int64)
    weights = np.zeros((len(blocks), count, width), dtype=gram.dtype)
    for block, (owner, run) in enumerate(blocks):
        members[block, : len(run)] = run
        weights[block, np.arange(count) != owner, : len(run)] = np.abs(solved.dual_coef_[:, run])
    biases = np.zeros((count, count), dtype=gram.dtype)
    # For two classes alone, scikit-learn turns the decision round to favour the second.
    biases[np.triu_indices(count, 1)] = solved.intercept_ if count > 2 else -solved.intercept_
    owners = np.array([owner for owner, _ in blocks[count:]], dtype=np.int64)
    return solved.support_, Duels(members, weights, owners, (biases - biases.T)[..., None])


@dataclass(frozen=True)
class Classifier:
    """A fitted kernel SVM. It scores in the precision of the rows that it was fitted on."""

    vectors: Samples
    duels: Duels

    def margins(self, rows: np.ndarray) -> np.ndarray:
        """See `Duels.margins`. For many rows, go through `batches`."""
        return self.duels.margins(self.vectors.against(rows))

    def batches(self, count: int) -> list[slice]:
        """Slices of rows whose margins fit in the processor's cache."""
        return batches(count, self.duels.biases.size + len(self.vectors.rows), 1 << 20)

    def predict(self, rows: np.ndarray) -> np.ndarray:
        """Each row's class, by libsvm's rule: the first of those with most votes."""
        parts = self.batches(len(rows))
        return np.concatenate([votes(self.margins(rows[part])).argmax(axis=1) for part in parts])

    def quickened(self) -> "Classifier":
        """The same in float32, unless that would move a margin, as large weights that cancel can."""
        probes = self.vectors.rows[:: 1 + len(self.vectors.rows) // 32] + self.vectors.origin
        with np.errstate(all="ignore"):
            weights, biases = (part.astype(np.float32) for part in (self.duels.weights, self.duels.biases))
            quick = Classifier(
                self.vectors.astype(np.float32), replace(self.duels, weights=weights, biases=biases)
            )
            return quick if np.abs(quick.margins(probes) - self.margins(probes)).max() < 1e-4 else self


def fit_classifier(rows: np.ndarray, labels: np.ndarray, kernel: Kernel, penalty: float) -> Classifier:
    """Solve Wu et al.'s eq. 2.2, with `penalty` as C, for each pair of the classes 0 to c - 1."""
    support, duels = fit_duels(Samples.of(rows, kernel).gram(), labels, penalty)
    return Classifier(Samples.of(rows[support], kernel), duels)
