"""What the views say about symmetry, and about where more of them are needed."""

import numpy as np

from viewsphere.geometry.poses import directions
from viewsphere.kernels.gram import matern52
from viewsphere.methods.auto.appearance import Appearance
from viewsphere.methods.auto.learning import Lessons

ADVISED = 15
#: An object is round if less than this share of its looks changes with azimuth.
ROUND = 0.002
#: It repeats if less than this share of that change breaks the repeat.
REPEATING = 0.04
HIGHEST_ORDER = 12


def seen_symmetry(appearance: Appearance) -> int | None:
    """The order of a symmetry about +Z that the looks show, 0 for a solid of revolution, or None."""
    lattice = appearance.lattice
    grid = appearance.looks.astype(float).reshape(lattice.rows, lattice.columns, -1)
    covered = appearance.gaps.reshape(lattice.rows, -1).max(axis=1) < min(appearance.spacing, 46)
    rows = covered & (np.abs(lattice.poses[:: lattice.columns, 1]) < 70)
    if lattice.period < 360 or lattice.columns == 1 or not rows.any() or appearance.spacing > 61:
        return None
    power = np.square(np.abs(np.fft.rfft(grid[rows], axis=1, norm="forward"))).sum(axis=2).mean(axis=0)
    harmonics = np.arange(len(power))
    if 2 * power[1:].sum() <= ROUND * (appearance.mean @ appearance.mean):
        return 0
    # A repeat finer than the views can resolve would be an artefact of their spacing.
    for order in range(min(HIGHEST_ORDER, int(181 / appearance.spacing)), 1, -1):
        if power[harmonics % order != 0].sum() < REPEATING * power[1:].sum():
            return order
    return None


def next_views(appearance: Appearance, knots: Lessons) -> np.ndarray:
    """Poses, within the elevations seen so far, that would each take most from the remaining doubt.

    Doubt is a Gaussian process's variance, summed over the sphere's area.
    """
    lattice = appearance.lattice
    low, high = knots.poses[:, 1].min(), knots.poses[:, 1].max()
    margin = lattice.rise / 2
    elevations = lattice.poses[:, 1]
    nodes = np.flatnonzero(
        lattice.inner & (elevations > low - margin) & (elevations < min(high + 3 * margin, 90.1))
    )
    nodes = np.random.default_rng(0).permutation(nodes)[:700]
    places, seen = directions(lattice.poses[nodes]), directions(knots.poses)

    def kernel(first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return matern52(np.sqrt(np.maximum(2 - 2 * first @ second.T, 0)) / np.radians(appearance.spacing / 2))

    shared = kernel(seen, places)
    doubt = kernel(places, places) - shared.T @ np.linalg.solve(
        kernel(seen, seen) + 1e-4 * np.eye(len(seen)), shared
    )
    weights = np.cos(np.radians(elevations[nodes])) + 0.01
    advice = []
    for _ in range(min(ADVISED, len(nodes))):
        best = int((weights @ np.square(doubt) / (doubt.diagonal() + 1e-4)).argmax())
        doubt -= np.outer(doubt[best], doubt[best]) / (doubt[best, best] + 1e-9)
        advice.append(nodes[best])
    return lattice.poses[advice]
