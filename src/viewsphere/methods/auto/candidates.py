"""Which objects a cutout may show, each tried as far as is needed."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewsphere.imaging.cutout import Cutout, restage
from viewsphere.imaging.features import describe
from viewsphere.imaging.signature import portrait, signature
from viewsphere.imaging.window import Window
from viewsphere.methods.auto import evidence
from viewsphere.methods.auto.alignment import HIDDEN, MOVED, Aligner, Fit
from viewsphere.methods.auto.entry import AutoEntry
from viewsphere.methods.auto.shortlist import Shortlist

#: An object is a rival while its signature is at most this many times as far as the nearest one's.
RIVAL, TURNED_RIVAL = 1.25, 1.5
MOST_RIVALS = 3
#: A fit is looked into further when its strain is above this share of that of held-out training views.
STRAINED = 1.0
#: A score above this needs no second opinion.
CONVINCING = 1.0
#: A first guess is followed while it is at most this many times as far from a view as the best one.
LIKELY_GUESS, MOST_GUESSES = 1.3, 4


class Candidate(NamedTuple):
    number: int
    score: float
    fit: Fit | None
    #: The RGBA crop that it rests on.
    crop: np.ndarray
    cues: list


class Inquiry:
    """The work on one cutout."""

    def __init__(self, cutout: Cutout, entries: Sequence[AutoEntry], upright: Shortlist, turnable: Shortlist) -> None:
        self._cutout, self._entries, self._upright, self._turnable = cutout, entries, upright, turnable
        self._portrait = portrait(cutout)
        self._signature = signature(self._portrait)
        self._embedded = upright.embed(self._signature)

    def candidates(self, only: int | None = None) -> list[Candidate]:
        """Best first. The object is taken to stand as in training unless that fits badly."""
        rivals = self._rivals(self._upright, self._embedded, RIVAL) if only is None else [only]
        fits = {number: aligner.as_trained() for number in rivals if (aligner := self._aligner(number))}
        found = {number: self._judged(number, fits.get(number)) for number in rivals}
        best = max(found.values(), key=lambda each: each.score)
        if not self._doubtful(best):
            return sorted(found.values(), key=lambda each: -each.score)

        if only is None:
            rivals += self._rivals(self._turnable, self._turnable.embed(self._signature), TURNED_RIVAL)
        guesses = [(*guess, number) for number in dict.fromkeys(rivals) for guess in self._guesses(number)]
        guesses.sort(key=lambda guess: guess[0])
        starts: dict[int, list[Window]] = {best.number: []}
        for distance, window, number in guesses[:MOST_GUESSES]:
            if distance <= LIKELY_GUESS * guesses[0][0]:
                starts.setdefault(number, []).append(window)
        for number, windows in starts.items():
            found[number] = self._searched(number, found.get(number), windows)
        return sorted(found.values(), key=lambda each: -each.score)

    def _rivals(self, shortlist: Shortlist, embedded: np.ndarray, factor: float) -> list[int]:
        ranked = sorted((shortlist.distance(embedded, n, self._entries[n]), n) for n in shortlist.nearest(embedded))
        return [number for distance, number in ranked[:MOST_RIVALS] if distance <= factor * ranked[0][0]]

    def _aligner(self, number: int) -> Aligner | None:
        entry = self._entries[number]
        return entry.appearance and Aligner(self._cutout, entry, entry.appearance)

    def _doubtful(self, candidate: Candidate) -> bool:
        aligner, fit = self._aligner(candidate.number), candidate.fit
        if aligner is None or candidate.score < CONVINCING:
            return candidate.score < CONVINCING
        return fit is None or self._strained(candidate.number, fit) or aligner.restless(fit)

    def _strained(self, number: int, fit: Fit) -> bool:
        expectations = self._entries[number].expectations
        return expectations is not None and fit.match.strain > STRAINED * expectations.strain

    def _guesses(self, number: int) -> list[tuple[float, Window]]:
        entry, cutout = self._entries[number], self._cutout
        backdrop = entry.stage.backdrop
        features = describe(restage(self._own_crop, cutout.backdrop, backdrop), backdrop)[0]
        return entry.lookout.guesses(features, cutout.window, 3)

    @cached_property
    def _own_crop(self) -> np.ndarray:
        return self._cutout.crop(self._cutout.window, self._cutout.camera)

    def _searched(self, number: int, standing: Candidate | None, windows: list[Window]) -> Candidate:
        """The object's best fit, from where it stood in training or from the given windows."""
        aligner = self._aligner(number)
        if aligner is None:
            turned = [self._judged(number, None, window.roll) for window in windows]
            return max(turned + ([standing] if standing else []), key=lambda each: each.score)
        fixed = standing and standing.fit
        windows = ([fixed.window] if fixed else []) + windows or [self._guesses(number)[0][1]]
        lead = min((aligner.search(window, steps=2) for window in windows), key=lambda fit: fit.match.strain)
        free = aligner.search(lead.window, lead.gain, steps=3)
        options = [(1.0, fixed), (MOVED, free)] if fixed else [(MOVED, free)]
        if all(self._strained(number, fit) for _, fit in options):
            options += [(share * HIDDEN, aligner.uncovered(fit)) for share, fit in options]
        _, fit = min(options, key=lambda option: option[1].match.strain / option[0])
        return self._judged(number, fit, fit.window.roll)

    def _judged(self, number: int, fit: Fit | None, roll: float = 0.0) -> Candidate:
        entry, square, values, embedded = self._entries[number], self._portrait, self._signature, self._embedded
        upright = self._cutout.upright(fit.window.roll if fit else roll)
        if upright is not self._cutout:
            square = portrait(upright)
            values = signature(square)
            embedded = self._upright.embed(values)
        distance = self._upright.distance(embedded, number, entry)
        unfitted = entry.appearance is not None and fit is None
        score = -50 if unfitted else evidence.score(entry, distance, values, fit)
        return Candidate(number, score, fit, fit.crop if fit else square, evidence.cues(entry, distance, values, fit))
