"""The grid of viewpoints at which an object's looks are tabulated."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from viewsphere.geometry.poses import angle_between, directions

#: Views whose elevations span fewer degrees than this form a ring, and elevation is not estimated.
RING_SPAN = 1.0
#: Nodes on each side of the one that a pose is refined around.
REACH = 2
_OFFSETS = range(-REACH, REACH + 1)


@dataclass(frozen=True)
class Lattice:
    """Rows of equal elevation, each going once round. Rows may pass over a pole."""

    columns: int
    rows: int
    #: The azimuths repeat after this many degrees.
    period: float
    #: The elevation of the first row, and the step to the next.
    lowest: float
    rise: float

    @classmethod
    def covering(cls, poses: np.ndarray, fold: int) -> "Lattice":
        """A grid some three times as fine as the views, reaching one gap beyond their elevations."""
        gap = typical_gap(poses)
        low, high = poses[:, 1].min(), poses[:, 1].max()
        ring = high - low < RING_SPAN
        step = float(np.clip(gap / 3, 2, 6) if ring else np.clip(gap / 3, 4, 7.5))
        period = 360 / max(fold, 1)
        columns = max(round(period / step), 12) if fold else 1
        if ring:
            return cls(columns, 1, period, float(np.median(poses[:, 1])), step)
        low, high = max(low - gap, -90), min(high + gap, 90)
        count = max(int(np.ceil((high - low) / step)), 1)
        rise = float(high - low) / count
        return cls(columns, count + 1 + 2 * REACH, period, float(low) - REACH * rise, rise)

    @cached_property
    def poses(self) -> np.ndarray:
        """(rows * columns, 3), row by row."""
        rows, columns = np.divmod(np.arange(self.rows * self.columns), self.columns)
        return np.column_stack([columns * self.stride, self.lowest + rows * self.rise, 0.0 * rows])

    @cached_property
    def directions(self) -> np.ndarray:
        return directions(self.poses)

    @cached_property
    def inner(self) -> np.ndarray:
        """Which nodes have all their neighbours."""
        rows = np.arange(len(self.poses)) // self.columns
        return (self.rows == 1) | ((rows >= REACH) & (rows < self.rows - REACH))

    @property
    def stride(self) -> float:
        return self.period / self.columns

    def neighbourhood(self, node: int) -> np.ndarray:
        """Indices of the nodes round one, row by row; an axis without extent contributes one."""
        row, column = divmod(node, self.columns)
        down, across = (_OFFSETS if count > 1 else [0] for count in (self.rows, self.columns))
        return np.array(
            [(row + i) * self.columns + (column + j) % self.columns for i in down for j in across]
        )


def typical_gap(poses: np.ndarray) -> float:
    """The median angle from a view to the second nearest other one."""
    if len(poses) < 3:
        return 90.0
    vectors = directions(poses)
    apart = angle_between(vectors[:: 1 + len(poses) // 100, None], vectors)
    return float(np.clip(np.median(np.partition(apart, 2, axis=1)[:, 2]), 0.5, 90))
