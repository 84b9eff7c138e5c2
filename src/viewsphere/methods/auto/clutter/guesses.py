"""A batch of guesses: each lays one view of one object on the patch."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from viewsphere.geometry.camera import line_of_sight
from viewsphere.geometry.poses import rotations
from viewsphere.methods.auto.clutter.pixels import as_complex
from viewsphere.methods.auto.clutter.templates import Templates

#: A guess that is handed on goes to this many of the views nearest to its pose.
NEIGHBOURS = 4


@dataclass(frozen=True)
class Guesses:
    """A template's point p at depth d lands on `scale * p + shift + tilt * d`: all six degrees of freedom.

    The angle of `scale` is the turn in the picture. `tilt` is a small turn of the object out of the picture's
    plane, which reaches the poses between the views.
    """

    catalogue: Sequence[Templates]
    #: (n,) indices into the catalogue, and into each object's views.
    objects: np.ndarray
    views: np.ndarray
    #: complex64 (n, 3): scale, shift and tilt.
    placements: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Guesses":
        return Guesses(self.catalogue, self.objects[rows], self.views[rows], self.placements[rows])

    def __add__(self, other: "Guesses") -> "Guesses":
        arrays = zip(
            (self.objects, self.views, self.placements),
            (other.objects, other.views, other.placements),
            strict=True,
        )
        return Guesses(self.catalogue, *map(np.concatenate, arrays))

    @property
    def scales(self) -> np.ndarray:
        return np.abs(self.placements[:, 0])

    @property
    def turns(self) -> np.ndarray:
        """(n, 1) the factor that turns a template's directions into the patch's."""
        return self.placements[:, :1] / self.scales[:, None]

    @property
    def tilts(self) -> np.ndarray:
        """In the template's axes, in radians."""
        return self.placements[:, 2] / self.placements[:, 0]

    def gather(self, name: str, step: int = 1) -> np.ndarray:
        """Each guess's row of one array of `Templates`, as float32, keeping every `step`th point."""
        rows = np.argsort(self.objects, kind="stable")
        parts = []
        for number in np.unique(self.objects):
            array = getattr(self.catalogue[number], name)
            parts.append((array if step == 1 else array[:, ::step])[self.views[self.objects == number]])
        return np.concatenate(parts)[np.argsort(rows)].astype(np.float32)

    def place(self, points: np.ndarray) -> np.ndarray:
        """Where template points (n, points, 3) land in the patch."""
        scale, shift, tilt = self.placements.T[..., None]
        return scale * as_complex(points) + shift + tilt * points[..., 2]

    def matrices(self) -> np.ndarray:
        """The object's rotations (n, 3, 3), along the ray to its centre; NaN for views without angles."""
        tilts = np.array([line_of_sight(np.array([tilt.real, tilt.imag, 1])) for tilt in self.tilts.tolist()])
        poses = self.gather("poses")
        upright = rotations(poses)
        poses[:, 2] -= np.angle(self.placements[:, 0], deg=True)
        return rotations(poses) @ upright.swapaxes(1, 2) @ tilts @ upright

    def neighbours(self) -> "Guesses":
        """The same poses, handed to the views nearest to them, without repeats."""
        found: dict[tuple[int, int, int], tuple[complex, complex, complex]] = {}
        for number, view, (scale, shift, _), matrix in zip(
            self.objects, self.views, self.placements, self.matrices(), strict=True
        ):
            others, angles = np.array([view]), np.angle([scale])
            if not np.isnan(matrix[0, 0]):
                known = self.catalogue[number].matrices
                others = np.argsort(-known[:, 2] @ matrix[2])[:NEIGHBOURS]
                others = others[~np.isnan(known[others, 0, 0])]
                turn = matrix @ known[others].swapaxes(1, 2)
                angles = np.arctan2(turn[:, 1, 0] - turn[:, 0, 1], turn[:, 0, 0] + turn[:, 1, 1])
            for other, angle in zip(others.tolist(), angles.tolist(), strict=True):
                # Turns within a third of a radian would align to the same answer.
                found.setdefault(
                    (number, other, round(3 * angle)), (abs(scale) * np.exp(1j * angle), shift, 0)
                )
        objects, views, _ = np.array(list(found)).T
        return replace(
            self, objects=objects, views=views, placements=np.array(list(found.values()), np.complex64)
        )
