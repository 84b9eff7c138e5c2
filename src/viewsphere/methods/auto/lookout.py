"""A first guess at where an object stands and how it is turned, from its nearest training view."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewsphere.imaging.features import SPINS
from viewsphere.imaging.window import Window

ROLLS = np.arange(0.0, 360.0, 7.5)
#: Guesses must differ by this many degrees of roll.
DISTINCT = 30.0
_SPIN_VALUES = np.arange(SPINS.min(), SPINS.max() + 1)
_BY_SPIN = (SPINS[:, None] == _SPIN_VALUES).astype(np.complex64)
_PHASES = np.exp(-1j * _SPIN_VALUES[:, None] * np.radians(ROLLS)).astype(np.complex64)


@dataclass(frozen=True)
class Lookout:
    #: float16 (n, features) of unit length: upright views, each through its silhouette's own window.
    features: np.ndarray
    #: (n, 3) the move from that window to the pose model's: right and down in sides, and growth.
    moves: np.ndarray

    @cached_property
    def _conjugates(self) -> np.ndarray:
        return self.features.astype(np.float32).view(np.complex64).conj()

    def guesses(self, features: np.ndarray, own: Window, count: int) -> list[tuple[float, Window]]:
        """Windows that would show the object as trained, each with its distance from a view; nearest first."""
        unit = (features / (np.linalg.norm(features) + 1e-9)).view(np.complex64)
        similarities = (self._conjugates @ (unit[:, None] * _BY_SPIN) @ _PHASES).real
        views, best = similarities.argmax(axis=0), similarities.max(axis=0)
        found = []
        for _ in range(count):
            turn = int(best.argmax())
            window = own._replace(roll=float(ROLLS[turn])).moved(*self.moves[views[turn]].tolist())
            found.append((float(np.sqrt(max(2 - 2 * best[turn], 0))), window))
            best[np.cos(np.radians(ROLLS - ROLLS[turn])) > np.cos(np.radians(DISTINCT))] = -1
        return found
