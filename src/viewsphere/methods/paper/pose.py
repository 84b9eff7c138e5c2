"""One object's pose, by kernel subspace mapping with IMED (Tangkuampien and Suter 2006)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from viewsphere.geometry.poses import direction_angles, directions, rotation_poses, rotations
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.kernels import imed
from viewsphere.kernels.gram import spread_gamma
from viewsphere.kernels.kpca import Subspace
from viewsphere.kernels.subspace import Neighbourhoods, SubspaceMap, Trial, choose_map, trial_rows
from viewsphere.kernels.tuning import Setting, most_components, tune_subspace
from viewsphere.methods.paper.levels import levelled

#: The sigmas tried, as shares of the picture's side.
SIGMAS = (0.03, 0.05, 0.08, 0.12, 0.18)
#: Frequencies that the blur leaves with less of their amplitude than this are dropped.
TOLERANCE = 0.05
#: How often the true direction should lie within the radius.
COVERAGE = 0.9
#: The standard deviation of the noise on the copies that help to choose the settings, in grey levels.
NOISE = 25.0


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
    #: Degrees of radius for each unit of `SubspaceMap.misfits`, or None with a single view.
    doubt: float | None

    def estimate(self, pictures: np.ndarray) -> Estimates:
        """For a stack of square uint8 pictures of the training size."""
        rows = _describe(pictures, self.basis)
        found = self.map.place(rows)
        angles = _angles(self.map.carry(found), self.poses, self.symmetry)
        rolls = np.angle(found.blend(np.exp(1j * np.radians(self.poses[:, 2:]))), deg=True)
        misfits = self.map.misfits(rows, found).astype(float)
        radii = np.full(len(rows), 180.0) if self.doubt is None else self.doubt * misfits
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

    side, left = pictures.shape[1], trial_rows(len(pictures))
    noisy = _noisy(pictures[left])
    stand_ins = np.concatenate([pictures[left], noisy])

    def attempt(sigma: float, fit: Callable[[np.ndarray], Subspace], outputs: list[Subspace]) -> Trial:
        basis = _basis(side, sigma)
        trials = np.tile(left, 2), _describe(stand_ins, basis)
        return choose_map(fit(_describe(pictures, basis)), outputs, loss, trials=trials)

    def cost(sigma: float) -> float:
        """On clean views alone the widest blur often wins, and it is the first to fail under noise."""
        # Tuning both subspaces for every sigma would take five times as long.
        mapping, errors, _ = attempt(sigma, partial(_untuned, factor=0.3), [_untuned(positions, factor=1.0)])
        shaken = loss(mapping.predict(_describe(noisy, _basis(side, sigma))), left)
        # A left-out view lies in a gap twice as wide as an unseen one does, so its error counts half.
        return errors[: len(left)].mean() / 2 + shaken.mean()

    options = [side * share for share in sigmas]
    sigma = min(options, key=cost) if len(options) > 1 and len(pictures) > 2 else options[len(options) // 2]
    basis, outputs = _basis(side, sigma), [setting.fit(positions) for setting in tune_subspace(positions)]
    mapping, errors, found = attempt(sigma, lambda rows: tune_subspace(rows)[0].fit(rows), outputs)
    if found is None:
        return PoseModel(sigma, basis, mapping, symmetry, poses, None, None)
    misfits = mapping.misfits(_describe(stand_ins, basis), found)
    doubt = np.quantile(errors / np.maximum(misfits, 1e-6), COVERAGE)
    return PoseModel(sigma, basis, mapping, symmetry, poses, float(errors[: len(left)].mean()), float(doubt))


def _untuned(rows: np.ndarray, factor: float) -> Subspace:
    return Setting(factor * spread_gamma(rows), most_components(len(rows))).fit(rows)


def _noisy(pictures: np.ndarray) -> np.ndarray:
    noise = NOISE * np.random.default_rng(0).standard_normal((*pictures.shape[:3], 1), dtype=np.float32)
    return np.clip(pictures + noise, 0, 255).astype(np.uint8)


def _basis(side: int, sigma: float) -> np.ndarray | None:
    return imed.axis_basis(side, sigma, imed.axis_rank(side, sigma, TOLERANCE)) if sigma else None


def _describe(pictures: np.ndarray, basis: np.ndarray | None) -> np.ndarray:
    """The standardized pictures as rows, without their brightness and contrast."""
    stack = np.concatenate([np.ones_like(pictures[:1]), pictures])
    values = stack.astype(np.float32) if basis is None else imed.apply_factors(stack, basis, basis)
    rows = values.reshape(len(stack), -1)
    return levelled(rows[1:], rows[0])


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
