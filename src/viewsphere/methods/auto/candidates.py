"""Which objects a cutout may show, each tried as far as is needed."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewsphere.imaging.cutout import Cutout, restage
from viewsphere.imaging.features import describe
from viewsphere.imaging.signature import portrait, signature
from viewsphere.methods.auto import evidence
from viewsphere.methods.auto.alignment import Aligner, Fit
from viewsphere.methods.auto.lookout import Guess
from viewsphere.methods.auto.register import Register
from viewsphere.methods.auto.shortlist import LENGTH, Entries, Ranking

#: So many objects are tried, while their signatures are at most this many times as far as the nearest one's.
MOST_RIVALS, RIVAL = 3, 1.25
#: The same, once those have failed.
WIDER, WIDER_RIVAL = 8, 1.5
#: A fit is looked into further when its strain is above this share of that of held-out training views.
STRAINED = 1.15
#: A score above this needs no second opinion.
CONVINCING = 1.0
#: Below the first, no other objects are tried; below the second, no spot is ignored.
UNLIKELY, HOPELESS = -9.0, -15.0
#: The second best object may be the one that is partly hidden, if its score is this close.
CLOSE = 5.0
#: A first guess is followed while it is at most this many times as far from a view as the best one.
LIKELY_GUESS, MOST_GUESSES = 1.3, 4


class Candidate(NamedTuple):
    """One way in which the cutout might show one object."""

    number: int
    cues: evidence.Cues
    #: The log odds against a stranger.
    score: float
    #: None for an object without a pose model.
    fit: Fit | None
    #: The RGBA crop that it rests on.
    crop: np.ndarray
    #: How far it is turned from the trained roll.
    roll: float


class Inquiry:
    """The work on one cutout."""

    def __init__(self, cutout: Cutout, entries: Entries, register: Register, noisy: bool) -> None:
        self._cutout, self._entries, self._register, self._noisy = cutout, entries, register, noisy
        #: The features through the cutout's own window, over each colour that has been asked for.
        self._features: dict[bytes, np.ndarray] = {}
        self._ranking = Ranking(register.upright, signature(portrait(cutout)), entries)

    def candidates(self, only: int | None = None) -> list[Candidate]:
        """At least one. The object is taken to stand as in training unless that fits badly."""
        rivals = self._ranking.leaders(RIVAL)[:MOST_RIVALS] if only is None else [only]
        standing = {number: each for number in rivals if (each := self._standing(number))}
        best = max(standing.values(), key=lambda each: each.score, default=None)
        found = list(standing.values())
        if best and not self._doubtful(best, named=only is not None):
            return found

        if only is None:
            turnable = Ranking(self._register.turnable, self._ranking.signature, self._entries, 2 * WIDER)
            rivals += turnable.leaders(WIDER_RIVAL)[:WIDER]
        found += self._followed(rivals, standing, best)
        ranked = sorted(found, key=lambda each: -each.score)
        least = max(ranked[0].score - CLOSE, HOPELESS) if only is None else -np.inf
        for number in list(dict.fromkeys(each.number for each in ranked if each.score > least))[:2]:
            found += self._uncovered([each for each in ranked if each.number == number])
        best = max(found, key=lambda each: each.score)
        if only is None and UNLIKELY < best.score < CONVINCING:
            # A wrong object of the right shape still tells the roll, or its opposite.
            rankings = [self._turned(best.roll + turn, 2 * WIDER) for turn in (0, 180)]
            others = [number for each in rankings for number in each.leaders(WIDER_RIVAL)[:WIDER]]
            if others := [number for number in others if number not in rivals]:
                found += self._followed(others, standing, None)
        return found

    def _followed(
        self, rivals: list[int], standing: dict[int, Candidate], best: Candidate | None
    ) -> list[Candidate]:
        """Search from the best first guesses among some objects, and from where the `best` one stands."""
        guesses = [(guess, number) for number in dict.fromkeys(rivals) for guess in self._guesses(number)]
        guesses.sort(key=lambda pair: pair[0].distance)
        starts: dict[int, list[Guess]] = {best.number: []} if best else {}
        for guess, number in guesses[:MOST_GUESSES]:
            if guess.distance <= LIKELY_GUESS * guesses[0][0].distance:
                starts.setdefault(number, []).append(guess)
        return [
            each
            for number, own in starts.items()
            for each in self._searched(number, standing.get(number), own)
        ]

    def _standing(self, number: int) -> Candidate | None:
        """The object where and how it stood in training, if it can be."""
        entry = self._entries(number)
        if entry.pose_model is None:
            return self._unposed(
                number, entry.lookout.upright(self._own_features(number), self._cutout.window)
            )
        fit = Aligner(self._cutout, entry.stage, entry.pose_model).as_trained()
        return fit and self._posed(number, fit)

    def _doubtful(self, candidate: Candidate, *, named: bool) -> bool:
        fit = candidate.fit
        if candidate.score < CONVINCING and not named:
            return True
        return fit is not None and (fit.strain > STRAINED or fit.restless())

    def _searched(self, number: int, standing: Candidate | None, guesses: list[Guess]) -> list[Candidate]:
        """The object moved."""
        entry = self._entries(number)
        if entry.pose_model is None:
            return [self._unposed(number, guess) for guess in guesses]
        aligner, fixed = Aligner(self._cutout, entry.stage, entry.pose_model), standing and standing.fit
        windows = ([fixed.window] if fixed else []) + [guess.window for guess in guesses]
        lead = min(
            (aligner.search(window, steps=2, most_modes=2) for window in windows), key=lambda fit: fit.strain
        )
        return [self._posed(number, aligner.search(lead.window, lead.gain, steps=3))]

    def _uncovered(self, tried: list[Candidate]) -> list[Candidate]:
        """One object partly hidden, if none of its fits is good."""
        number, fits = tried[0].number, [each.fit for each in tried if each.fit]
        if any(fit.strain <= STRAINED for fit in fits):
            return []
        stage = self._entries(number).stage
        return [self._posed(number, Aligner(self._cutout, stage, fit.model).uncovered(fit)) for fit in fits]

    def _guesses(self, number: int) -> list[Guess]:
        return self._entries(number).lookout.guesses(self._own_features(number), self._cutout.window, 3)

    def _own_features(self, number: int) -> np.ndarray:
        backdrop = self._entries(number).stage.backdrop
        if (key := backdrop.tobytes()) not in self._features:
            self._features[key] = describe(
                restage(self._own_crop, self._cutout.backdrop, backdrop), backdrop
            )[0]
        return self._features[key]

    @cached_property
    def _own_crop(self) -> np.ndarray:
        return self._cutout.crop(self._cutout.window, self._cutout.camera)

    def _posed(self, number: int, fit: Fit) -> Candidate:
        stage = self._entries(number).stage
        roll = fit.window.roll - stage.roll
        likeness = self._register.likeness(self._turned(roll), number)
        cues = evidence.of_fit(fit, likeness, stage, self._noisy)
        return Candidate(number, cues, evidence.score(cues), fit, fit.crop, roll)

    def _unposed(self, number: int, guess: Guess) -> Candidate:
        likeness = self._register.likeness(self._turned(guess.window.roll), number)
        cues = evidence.of_guess(guess, likeness, self._entries(number).stage, self._noisy)
        return Candidate(number, cues, evidence.score(cues), None, self._own_crop, guess.window.roll)

    def _turned(self, roll: float, length: int = LENGTH) -> Ranking:
        """The ranking once a roll is undone."""
        upright = self._cutout.upright(roll)
        if upright is self._cutout and length == LENGTH:
            return self._ranking
        return Ranking(self._register.upright, signature(portrait(upright)), self._entries, length)
