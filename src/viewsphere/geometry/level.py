"""Finding the axis about which a rig carried its camera, where that is not the object's +Z."""

import numpy as np

from viewsphere.geometry.poses import rotation_poses, rotations, wrap_signed

#: Rolls that stray less than this many degrees are all one roll.
STEADY_ROLL = 0.5
#: Fewer views than this could be made level by chance.
FEWEST_VIEWS = 6


def mean_roll(poses: np.ndarray) -> float:
    """Of poses (n, 3). Near a pole roll means little, and counts little."""
    return float(
        np.angle((np.cos(np.radians(poses[:, 1])) + 1e-6) @ np.exp(1j * np.radians(poses[:, 2])), deg=True)
    )


def roll_spread(poses: np.ndarray, roll: float) -> float:
    """How far most of the poses stray from a roll, in degrees."""
    return float(np.sqrt(np.square(_strays(poses, roll)[_most(poses, roll)]).mean()))


def level_axes(poses: np.ndarray) -> np.ndarray | None:
    """The change of axes under which poses (n, 3) of varied roll all have one roll, if there is one."""
    roll = mean_roll(poses)
    if len(poses) < FEWEST_VIEWS or roll_spread(poses, roll) < STEADY_ROLL:
        return None
    rows = np.arange(len(poses))
    for _ in range(8):
        # A level camera's rightward axis is always square to the rig's upward one.
        rightward, downward, _ = rotations(poses[rows] - [0, 0, roll]).transpose(1, 0, 2)
        axes = np.linalg.eigh(rightward.T @ rightward)[1].T[::-1].copy()
        axes[2] *= -1 if (downward @ axes[2]).sum() > 0 else 1
        axes[1] = np.cross(axes[2], axes[0])
        level = in_axes(poses, axes)
        roll = mean_roll(level[rows])
        rows = _most(level, roll)
    return axes if roll_spread(level, roll) < STEADY_ROLL else None


def _strays(poses: np.ndarray, roll: float) -> np.ndarray:
    return np.abs(wrap_signed(poses[:, 2] - roll)) * np.cos(np.radians(poses[:, 1]))


def _most(poses: np.ndarray, roll: float) -> np.ndarray:
    """The rows that stray least, which leaves out wrong labels."""
    return _strays(poses, roll).argsort()[: len(poses) - len(poses) // 8]


def in_axes(poses: np.ndarray, axes: np.ndarray | None) -> np.ndarray:
    """The same cameras' poses (..., 3) in other axes, given as rows. None stands for the same axes."""
    return poses if axes is None else rotation_poses(rotations(poses) @ axes.T)


def from_axes(poses: np.ndarray, axes: np.ndarray | None) -> np.ndarray:
    """The inverse of `in_axes`."""
    return in_axes(poses, None if axes is None else axes.T)
