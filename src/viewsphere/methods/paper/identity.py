"""Which object a crop shows: KPCA-SVM on 16 x 16 RGB thumbnails (Wu, Wang and Shang)."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from viewsphere.kernels.recognition import Chain, Design, fit_chain, folds, search
from viewsphere.kernels.svm import standings
from viewsphere.methods.paper.confidence import KNOWN, RIGHT, STRANGERS, Likeness, Logistic

THUMBNAIL_SIDE = 16
#: An unseen view lies nearer to the training views than these lie to each other, by about this log ratio.
_NEARER = 0.25


def thumbnails(crops: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """Square RGB pictures as float32 rows of 768 values."""
    size = THUMBNAIL_SIDE, THUMBNAIL_SIDE
    return np.array(
        [cv2.resize(crop, size, interpolation=cv2.INTER_AREA).ravel() for crop in crops], np.float32
    )


class Verdict(NamedTuple):
    label: int
    #: The probability that the label is right, among the trained objects.
    right: float
    #: The probability that the crop shows a trained object at all.
    known: float


@dataclass(frozen=True)
class Identity:
    #: None for a single object.
    chain: Chain | None
    likeness: Likeness
    known: Logistic
    right: Logistic
    #: For each object, those that its held-out views were taken for, most often first.
    rivals: list[list[int]]

    def judge(self, crop: np.ndarray) -> Verdict:
        row = thumbnails([crop])
        if self.chain is None:
            label, lead = np.zeros(1, dtype=int), np.zeros(1)
        else:
            label, lead = _winners(self.chain.classifier.margins(self.chain.features(row)))
        measures = np.concatenate([self.likeness.strangeness(row, label), lead])
        right = 1.0 if self.chain is None else float(self.right(measures))
        return Verdict(int(label[0]), right, float(self.known(measures)))


def fit_identity(rows: np.ndarray, labels: np.ndarray) -> Identity:
    """Learn from thumbnails with sorted labels from 0 up, in which neighbouring views follow each other."""
    likeness, count = Likeness.of(rows, labels), int(labels[-1]) + 1
    if count == 1:
        return Identity(None, likeness, KNOWN, RIGHT, [[]])
    design = search(rows, labels, Design())
    chain = fit_chain(rows, labels, design)
    if len(rows) == count:
        return Identity(chain, likeness, KNOWN, RIGHT, [[] for _ in range(count)])

    held, named, leads, fallbacks, fallback_leads = _rehearse(rows, labels, design)
    if count == 2:
        # With one of two struck there is no duel left, and so nothing to learn from a stranger's lead.
        fallback_leads = leads
    members = np.column_stack([likeness.strangeness(rows[held], named, held) - _NEARER, leads])
    strangers = np.column_stack([likeness.strangeness(rows[held], fallbacks), fallback_leads])
    correct, once = named == labels[held], np.ones(len(held))
    known = KNOWN.updated(
        np.concatenate([members, strangers]),
        np.repeat([True, False], len(held)),
        np.concatenate([once, once * STRANGERS / (1 - STRANGERS)]),
    )
    rivals: list[list[int]] = [[] for _ in range(count)]
    mistakes = Counter(zip(labels[held][~correct].tolist(), named[~correct].tolist(), strict=True))
    for (label, rival), _ in mistakes.most_common():
        rivals[label].append(rival)
    return Identity(chain, likeness, known, RIGHT.updated(members, correct, once), rivals)


def _rehearse(rows: np.ndarray, labels: np.ndarray, design: Design) -> list[np.ndarray]:
    """Held-out rows' indices, their winners and leads, and the same again as if they were strangers.

    No duel between two other objects has seen a row's own object, so striking that object from the contest
    shows what the classifier makes of one that it was never taught.
    """
    results = []
    for mask in folds(labels):
        chain, held = fit_chain(rows[~mask], labels[~mask], design), np.flatnonzero(mask)
        for part in (held[batch] for batch in chain.classifier.batches(len(held))):
            margins = chain.classifier.margins(chain.features(rows[part]))
            results.append((part, *_winners(margins), *_winners(margins, struck=labels[part])))
    return [np.concatenate(column) for column in zip(*results, strict=True)]


def _winners(margins: np.ndarray, struck: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
    """Each row's winner and its narrowest margin, capped at the SVM's own margin of 1."""
    cases = np.arange(margins.shape[2])
    if struck is not None:
        margins = margins.copy()
        margins[:, struck, cases], margins[struck, :, cases] = 1, -1
    winners = standings(margins).argmax(axis=1)
    duels = margins[winners, :, cases]
    duels[cases, winners] = 1
    return winners, duels.min(axis=1)
