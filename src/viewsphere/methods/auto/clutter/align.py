"""Moving guesses onto the photo's edges."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from viewsphere.methods.auto.clutter.guesses import Guesses
from viewsphere.methods.auto.clutter.patch import SIZE, Patch
from viewsphere.methods.auto.clutter.pixels import DIRECTIONS, UNITS, as_complex, direction, dot
from viewsphere.methods.auto.clutter.templates import OUTLINE

#: Each edge point looks for its edge at these multiples of a spacing along its normal.
TAPS = np.arange(-3, 4)
#: The log odds that a pixel is the point's edge, for each unit of response.
SHARPNESS = 9.0
#: A point whose line holds no better odds than these is probably hidden, and counts less than half.
HIDDEN = 4.0
#: Neighbouring points err together, so each counts as only part of a measurement.
OUTLINE_WEIGHT, INNER_WEIGHT = 0.25, 0.15
#: The expected error of a box's side, as a share of the box, and the expected tilt, in radians.
BOX_SPREAD, TILT_SPREAD = 0.07, 0.2
#: Keeps a step short along whatever the edges leave open, such as the turn of a round outline.
DAMPING = np.diag(np.array([20, 20, 0.05, 0.05, 0, 0], np.float32))


def align(patch: Patch, guesses: Guesses, spacings: Sequence[float], step: int = 1) -> Guesses:
    """One robust Gauss-Newton step for each of the `spacings`, in pixels, using every `step`th edge point."""
    odds = np.exp(SHARPNESS * patch.responses).ravel()
    points, normals = guesses.gather("edges", step), as_complex(guesses.gather("normals", step))
    inner = np.arange(points.shape[1]) >= OUTLINE // step
    weights = step * np.where(inner, INNER_WEIGHT * guesses.gather("inner_weights")[:, None], OUTLINE_WEIGHT)
    layers = (DIRECTIONS * inner).astype(np.int32)
    for spacing in spacings:
        places, across = guesses.place(points), normals * guesses.turns
        offsets, precisions = _find_edges(odds, layers, places, across, spacing)
        gaps, touching = patch.box_gaps(places[:, : OUTLINE // step])
        # The box's sides are four more edges, each for the point of the outline that is nearest to it.
        guesses = _moved(
            guesses,
            np.hstack([points, np.take_along_axis(points, touching[..., None], axis=1)]),
            np.hstack([across, np.broadcast_to(patch.sides, gaps.shape)]),
            np.hstack([offsets, gaps]),
            np.hstack([weights * precisions, 1 / ((BOX_SPREAD * patch.extents) ** 2 + gaps**2 / 3)]),
        )
    return guesses


def _find_edges(
    odds: np.ndarray, layers: np.ndarray, places: np.ndarray, normals: np.ndarray, spacing: float
) -> tuple[np.ndarray, np.ndarray]:
    """How far along its normal each point's edge probably lies, and the precision of that."""
    distances = TAPS * spacing
    jumps = np.rint(UNITS[:, None] * distances)
    jumps = (jumps.imag * SIZE + jumps.real).astype(np.int32)
    prior = np.exp(-np.square(TAPS) / 8)
    moments = (prior / prior.sum() * distances ** np.arange(3)[:, None]).astype(np.float32)

    reach = int(np.ceil(distances[-1]))
    x, y = (np.rint(part).clip(reach, SIZE - 1 - reach) for part in (places.real, places.imag))
    ways = direction(normals)
    cells = ((ways + layers) * SIZE + y.astype(np.int32)) * SIZE + x.astype(np.int32)
    lines = odds.take(cells[..., None] + jumps.take(ways, axis=0))
    total, first, second = (moments @ lines.reshape(-1, len(TAPS)).T).reshape(3, *places.shape)
    mean = first / total
    # A line with several edges, or only a distant one, says little.
    variance = second / total - 0.7 * mean**2 + 0.5 * spacing**2
    return mean + dot(x + 1j * y - places, normals), total / (total + HIDDEN) / variance


def _moved(
    guesses: Guesses, points: np.ndarray, normals: np.ndarray, offsets: np.ndarray, weights: np.ndarray
) -> Guesses:
    """The placements that best move each point by its offset along its normal."""
    slopes = np.stack([normals * as_complex(points).conj(), normals, normals * points[..., 2]], axis=-1)
    slopes = slopes.view(np.float32)
    weighted = (slopes * weights[..., None]).swapaxes(1, 2)
    curvature, pull = weighted @ slopes + DAMPING, weighted @ offsets[..., None]
    stiffness = (TILT_SPREAD * guesses.scales[:, None]) ** -2
    curvature[:, [4, 5], [4, 5]] += stiffness
    pull[:, 4:, 0] -= stiffness * guesses.placements.view(np.float32)[:, 4:]
    change = as_complex(np.linalg.solve(curvature, pull).reshape(-1, 3, 2))
    return replace(guesses, placements=guesses.placements + change)
