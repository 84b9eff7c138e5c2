"""Every view at every roll, as a short list of cells in a grid that is stretched over its bounding box.

Scoring one against a photo's box is then a sum of looked-up values, with no geometry left to do.
"""

from typing import NamedTuple

import numpy as np

from viewsphere.geometry.sphere import farthest_points
from viewsphere.methods.auto.clutter.pixels import COLOUR_SPREAD, DIRECTIONS, direction

GRID, ROLLS, PALETTE = 24, 24, 8
TURNS = np.exp(2j * np.pi * np.arange(ROLLS) / ROLLS).astype(np.complex64)
#: The index keeps one in so many of a view's edge points and surface points.
EDGE_STEP, SURFACE_STEP = 2, 16


class Index(NamedTuple):
    """Row `view * ROLLS + roll` of each array is one view at one roll."""

    #: Places in a flattened stack of grids: a grid for each direction of the outline, then for each direction
    #: of an inner edge, then for each colour of the palette.
    cells: np.ndarray
    #: (points, 3) sums a row's values into its means over the outline, the inner edges and the surface.
    means: np.ndarray
    #: The bounding box's middle and size, from the object's centre, in crop pixels.
    middles: np.ndarray
    sizes: np.ndarray


def find_palette(colours: np.ndarray) -> np.ndarray:
    """A few colours (PALETTE, 3) that stand for all, by k-means."""
    samples = colours[:, ::SURFACE_STEP].reshape(-1, 3).astype(np.float32)
    palette = samples[farthest_points(samples / COLOUR_SPREAD, PALETTE)]
    for _ in range(5):
        nearest = _nearest(samples, palette)
        for code in np.unique(nearest):
            palette[code] = samples[nearest == code].mean(axis=0)
    return palette


def build_index(
    edges: np.ndarray,
    normals: np.ndarray,
    outline_count: int,
    surface: np.ndarray,
    colours: np.ndarray,
    palette: np.ndarray,
) -> Index:
    """Index the views' complex points. The first `outline_count` of `edges` are on the outline."""
    turns = TURNS[:, None]
    outline = edges[:, None, :outline_count] * turns
    low = outline.real.min(axis=-1) + 1j * outline.imag.min(axis=-1)
    sizes = outline.real.max(axis=-1) + 1j * outline.imag.max(axis=-1) - low + (0.01 + 0.01j)

    edges, normals, surface = edges[:, ::EDGE_STEP], normals[:, ::EDGE_STEP], surface[:, ::SURFACE_STEP]
    inner = np.arange(edges.shape[1]) >= outline_count // EDGE_STEP
    codes = _nearest(colours[:, None, ::SURFACE_STEP], palette).repeat(ROLLS, axis=1)
    layers = np.dstack([direction(normals[:, None] * turns) + DIRECTIONS * inner, 2 * DIRECTIONS + codes])
    places = np.hstack([edges, surface])[:, None] * turns - low[..., None]
    column, row = (
        (part(places) / part(sizes)[..., None] * GRID).astype(np.int32).clip(0, GRID - 1)
        for part in (np.real, np.imag)
    )
    cells = ((layers * GRID + row) * GRID + column).astype(np.uint16)
    kinds = np.eye(3, dtype=np.float32)[np.append(inner, np.full(surface.shape[1], 2))]
    return Index(
        cells.reshape(-1, len(kinds)), kinds / kinds.sum(axis=0), (low + sizes / 2).ravel(), sizes.ravel()
    )


def _nearest(colours: np.ndarray, palette: np.ndarray) -> np.ndarray:
    return (np.square(colours[..., None, :] - palette) @ COLOUR_SPREAD**-2).argmin(axis=-1)
