"""The scale of pose errors that all of a report's charts share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

#: Round angles, each about twice the last. Errors span several powers of ten, so the axis steps along these.
LADDER = (0.0, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 45.0, 90.0, 180.0)
#: The style sheet has one colour for each grade.
GRADES = 6


@dataclass(frozen=True)
class Scale:
    """Grades of error: the first starts at 0 and the last ends at 180 degrees."""

    edges: tuple[float, ...]

    @classmethod
    def around(cls, errors: Sequence[float]) -> "Scale":
        """The scale that has the median error in its second grade, where the ladder allows."""
        rung = int(np.searchsorted(LADDER, np.median(errors) if errors else 1.0, side="right")) - 1
        first = min(max(rung, 1), len(LADDER) - GRADES)
        return cls((0.0, *LADDER[first : first + GRADES - 1], 180.0))

    def place(self, errors: ArrayLike) -> np.ndarray:
        """Positions from 0 to `GRADES`, with one unit to a grade. Past the first they are logarithmic."""
        return np.interp(self._warped(errors), self._warped(self.edges), np.arange(GRADES + 1))

    def grade(self, errors: ArrayLike) -> np.ndarray:
        return np.minimum(self.place(errors).astype(int), GRADES - 1)

    def _warped(self, errors: ArrayLike) -> np.ndarray:
        ratio = np.asarray(errors, dtype=float) / self.edges[1]
        return np.minimum(ratio, 1) + np.log(np.maximum(ratio, 1))
