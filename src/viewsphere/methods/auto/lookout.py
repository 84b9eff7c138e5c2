"""A first guess at where an object stands and how it is turned, from its nearest training view."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from viewsphere.imaging.features import SPINS
from viewsphere.imaging.window import Window

ROLLS = np.arange(0.0, 360.0, 7.5)
#: Guesses must differ by this many degrees of roll.
DISTINCT = 30.0
_SPIN_VALUES = np.arange(SPINS.min(), SPINS.max() + 1)
_BY_SPIN = (SPINS[:, None] == _SPIN_VALUES).astype(np.complex64)
_PHASES = np.exp(-1j * _SPIN_VALUES[:, None] * np.radians(ROLLS)).astype(np.complex64)


class Guess(NamedTuple):
    #: Between unit vectors of features: the cutout's and the nearest training view's.
    distance: float
    #: The window that would show the object as trained.
    window: Window


@dataclass(frozen=True)
class Lookout:
    #: float16 (n, features) of unit length: upright views, each through its silhouette's own window.
    features: np.ndarray
    #: (n, 3) the move from that window to the pose model's: right and down in sides, and growth.
    moves: np.ndarray

    @cached_property
    def _conjugates(self) -> np.ndarray:
        return self.features.astype(np.float32).view(np.complex64).conj()

    def upright(self, features: np.ndarray, own: Window) -> Guess:
        """The guess for an object that is not turned."""
        return self._guess(self._similarities(features), 0, own)

    def guesses(self, features: np.ndarray, own: Window, count: int) -> list[Guess]:
        """The best guesses at distinct rolls, nearest first."""
        similarities = self._similarities(features)
        best, found = similarities.max(axis=0), []
        for _ in range(count):
            turn = int(best.argmax())
            found.append(self._guess(similarities, turn, own))
            best[np.cos(np.radians(ROLLS - ROLLS[turn])) > np.cos(np.radians(DISTINCT))] = -1
        return found

    def _similarities(self, features: np.ndarray) -> np.ndarray:
        """(views, rolls)"""
        unit = (features / (np.linalg.norm(features) + 1e-9)).view(np.complex64)
        return (self._conjugates @ (unit[:, None] * _BY_SPIN) @ _PHASES).real

    def _guess(self, similarities: np.ndarray, turn: int, own: Window) -> Guess:
        view = similarities[:, turn].argmax()
        window = own._replace(roll=float(ROLLS[turn])).moved(*self.moves[view].tolist())
        return Guess(max(2 - 2 * float(similarities[view, turn]), 0) ** 0.5, window)
