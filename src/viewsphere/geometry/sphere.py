"""Spreading viewpoints evenly."""

import numpy as np

from viewsphere.geometry.poses import wrap_azimuth

GOLDEN_ANGLE = 180 * (3 - np.sqrt(5))


def spread_poses(count: int, lowest: float = 0.0, highest: float = 90.0) -> np.ndarray:
    """Upright poses (count, 3) on a Fibonacci spiral, equal in area, between two elevations."""
    steps = np.arange(count)
    bottom, top = np.sin(np.radians([lowest, highest]))
    elevation = np.degrees(np.arcsin(bottom + (top - bottom) * (steps + 0.5) / count))
    return np.column_stack([wrap_azimuth(steps * GOLDEN_ANGLE), elevation, np.zeros(count)])


def farthest_points(points: np.ndarray, count: int, first: int = 0) -> np.ndarray:
    """Indices of `count` rows, each as far as possible from those chosen before it."""
    chosen = [first]
    gaps = np.full(len(points), np.inf)
    while len(chosen) < min(count, len(points)):
        gaps = np.minimum(gaps, np.square(points - points[chosen[-1]]).sum(axis=1))
        gaps[chosen[-1]] = -1
        chosen.append(int(gaps.argmax()))
    return np.array(chosen)
