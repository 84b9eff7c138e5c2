"""One object's pose, by kernel subspace mapping with IMED (Tangkuampien and Suter 2006)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from viewsphere.geometry.poses import direction_angles, directions, rotation_poses, rotations
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.kernels import imed
from viewsphere.kernels.subspace import (
    NEIGHBOUR_COUNTS,
    Loss,
    Neighbourhoods,
    SubspaceMap,
    choose_neighbours,
    reconstruct,
    trial_rows,
)
from viewsphere.kernels.tuning import fit_tuned

#: The sigmas tried, as shares of the picture's side.
SIGMAS = (0.02, 0.035, 0.06, 0.09, 0.13, 0.18)
#: Frequencies that the blur leaves with less of their amplitude than this are dropped.
TOLERANCE = 0.05
#: How often the true direction should lie within the radius.
COVERAGE = 0.9


class Estimates(NamedTuple):
    #: (m, 3)
    poses: np.ndarray
    #: (m,)
    radii: np.ndarray
    neighbourhoods: Neighbourhoods


@dataclass(frozen=True)
class PoseModel:
    #: In pixels of the pictures that it was fitted on.
    sigma: float
    #: The rows of `imed.axis_basis` that matter; None for the Euclidean distance.
    basis: np.ndarray | None
    map: SubspaceMap
    symmetry: Symmetry
    #: (n, 3) the labels, each as the one of its equivalents that the map was given.
    poses: np.ndarray
    #: The mean leave-one-out error, or None with a single view.
    error: float | None
    #: Degrees of radius for each unit of distance between a picture and its neighbours' weighted sum.
    doubt: float

    def estimate(self, pictures: np.ndarray) -> Estimates:
        """For a stack of square uint8 pictures of the training size."""
        found = self.map.place(_describe(pictures, self.basis))
        angles = _angles(self.map.carry(found), self.poses, self.symmetry)
        rolls = np.angle(found.blend(np.exp(1j * np.radians(self.poses[:, 2:]))), deg=True)
        radii = np.full(len(angles), 180.0) if self.error is None else self.doubt * found.residuals
        return Estimates(np.column_stack([angles, rolls]), np.clip(radii, 0.1, 180.0), found)


def fit_pose(
    pictures: np.ndarray, poses: np.ndarray, symmetry: Symmetry, sigmas: Sequence[float] = SIGMAS
) -> PoseModel:
    """Learn from square uint8 pictures and their poses (n, 3). A sigma of 0 is the Euclidean distance."""
    poses = _representatives(poses, symmetry)
    positions = _positions(poses, symmetry)

    def loss(estimates: np.ndarray, left_out: np.ndarray) -> np.ndarray:
        angles = np.pad(_angles(estimates, poses, symmetry), ((0, 0), (0, 1)))
        return symmetry.pose_error(poses[left_out], angles)

    side = pictures.shape[1]
    sigma = _choose_sigma(pictures, positions, [share * side for share in sigmas], loss)
    basis = _basis(side, sigma)
    trial = choose_neighbours(fit_tuned(_describe(pictures, basis)), fit_tuned(positions), loss)
    if not len(trial.errors):
        return PoseModel(sigma, basis, trial.map, symmetry, poses, None, 0.0)
    doubt = np.quantile(trial.errors / np.maximum(trial.residuals, 1e-9), COVERAGE)
    return PoseModel(sigma, basis, trial.map, symmetry, poses, float(trial.errors.mean()), float(doubt))


def _choose_sigma(pictures: np.ndarray, positions: np.ndarray, sigmas: list[float], loss: Loss) -> float:
    if len(sigmas) == 1 or len(pictures) < 3:
        return sigmas[len(sigmas) // 2]
    left = trial_rows(len(pictures))
    errors = []
    for sigma in sigmas:
        basis = _basis(pictures.shape[1], sigma)
        rows = _describe(pictures, basis).astype(float)
        found = reconstruct(rows[left], rows, NEIGHBOUR_COUNTS, left)
        errors.append(min(loss(each.blend(positions), left).mean() for each in found))
    return sigmas[int(np.argmin(errors))]


def _basis(side: int, sigma: float) -> np.ndarray | None:
    return imed.axis_basis(side, sigma, imed.axis_rank(side, sigma, TOLERANCE)) if sigma else None


def _describe(pictures: np.ndarray, basis: np.ndarray | None) -> np.ndarray:
    values = pictures.astype(np.float32) if basis is None else imed.apply_factors(pictures, basis, basis)
    return values.reshape(len(pictures), -1)


def _representatives(poses: np.ndarray, symmetry: Symmetry) -> np.ndarray:
    """Of the poses that a symmetry about another axis than +Z makes equal, the one seen from highest up."""
    if symmetry.others is None:
        return poses
    equal = rotation_poses(rotations(poses)[:, None] @ np.concatenate([np.eye(3)[None], symmetry.others]))
    return equal[np.arange(len(poses)), directions(equal).dot([1e-6, 1e-3, 1]).argmax(axis=1)]


def _positions(poses: np.ndarray, symmetry: Symmetry) -> np.ndarray:
    """Camera positions on the unit sphere, with azimuth wound so that equivalent views share one."""
    return directions(poses[:, :2] * (symmetry.fold, 1))


def _angles(positions: np.ndarray, poses: np.ndarray, symmetry: Symmetry) -> np.ndarray:
    """The inverse of `_positions`, as azimuth and elevation (m, 2)."""
    azimuth, elevation = direction_angles(positions).T
    # A blend of points on a ring falls inside it, and would read as a higher camera than any that was seen.
    if np.ptp(poses[:, 1]) < 1:
        elevation = np.clip(elevation, poses[:, 1].min(), poses[:, 1].max())
    return np.column_stack([symmetry.reduce(azimuth / max(symmetry.fold, 1)), elevation])
