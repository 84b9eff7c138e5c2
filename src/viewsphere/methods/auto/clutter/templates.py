"""Each training view as a few hundred points: on its outline, on its inner edges and over its surface."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from viewsphere.geometry.poses import directions, rotations
from viewsphere.geometry.sphere import farthest_points
from viewsphere.geometry.symmetry import Symmetry
from viewsphere.methods.auto.clutter.depth import depth_maps
from viewsphere.methods.auto.clutter.index import Index, build_index, find_palette
from viewsphere.methods.auto.clutter.pixels import (
    as_complex,
    blurred,
    dot,
    edge_field,
    log_colours,
    sample,
    slopes,
    spots,
)
from viewsphere.methods.base import Gallery
from viewsphere.sources.views import Facts

#: The number of points of each kind in a view.
OUTLINE, INNER, SURFACE = 64, 32, 384
#: More views than this add time and no accuracy, since a match is tilted between views.
MAX_VIEWS = 400
#: An inner edge with this change of log colour a pixel is as clear as can be.
CLEAR_EDGE = 0.15


@dataclass(frozen=True)
class Templates:
    """One object's views. Points are float16 (x, y, depth) from the object's centre, in crop pixels."""

    #: (n, OUTLINE + INNER, 3) points on the outline, then on inner edges.
    edges: np.ndarray
    #: (n, OUTLINE + INNER, 2) across each edge: outwards, or towards the lighter side.
    normals: np.ndarray
    #: (n,) how much a view's inner edges count beside its outline, from 0 to 1.
    inner_weights: np.ndarray
    #: (n, SURFACE, 3) points spread over the object.
    surface: np.ndarray
    #: (n, SURFACE, 3) their `log_colours`.
    colours: np.ndarray
    #: (n, SURFACE, 3) the slope of their lightness in x and y, and their `spots`; 0 near the outline.
    details: np.ndarray
    #: (n,) in crop pixels.
    areas: np.ndarray
    #: (n, 3); NaN for a view without angles.
    poses: np.ndarray
    #: (n,) the side of a crop pixel in the source's units; NaN where unknown.
    pixel_sizes: np.ndarray
    #: The object's main colours.
    palette: np.ndarray
    #: False for a mesh that states no colour, so that the real part may have any.
    coloured: bool
    symmetry: Symmetry

    @cached_property
    def matrices(self) -> np.ndarray:
        return rotations(self.poses)

    @cached_property
    def index(self) -> Index:
        edges, normals = as_complex(self.edges), as_complex(self.normals)
        return build_index(edges, normals, OUTLINE, as_complex(self.surface), self.colours, self.palette)


def fit_templates(gallery: Gallery, facts: Facts) -> Templates:
    """Learn what `match` needs from an object's training views."""
    kept = farthest_points(np.nan_to_num(directions(gallery.poses)), MAX_VIEWS)
    crops, poses, side = gallery.crops[kept], gallery.poses[kept], gallery.crops.shape[1]
    centres = np.nan_to_num(gallery.centres[kept], nan=(side - 1) / 2)
    cutouts = cv2.cvtColor(crops.reshape(-1, side, 4), cv2.COLOR_RGBA2mRGBA).reshape(crops.shape)
    views = list(map(_describe, crops, depth_maps(cutouts, rotations(poses), centres), as_complex(centres)))
    arrays = {name: np.array([view[name] for view in views], np.float16) for name in views[0]}
    solid = crops[crops[..., 3] == 255]
    return Templates(
        **arrays,
        poses=poses,
        pixel_sizes=gallery.extents[kept] / side,
        palette=find_palette(arrays["colours"]),
        coloured=not facts.rendered or bool((solid[:, 1:3] != solid[:, :1]).any()),
        symmetry=facts.symmetry,
    )


def _describe(crop: np.ndarray, depth: np.ndarray, centre: np.complex64) -> dict[str, np.ndarray]:
    """One view's row of each array in `Templates`."""

    def points(places: np.ndarray) -> np.ndarray:
        return np.column_stack([(places - centre).real, (places - centre).imag, sample(depth, places)])

    # A wire thinner than a pixel is never opaque, so alpha is measured against its own greatest value.
    alpha = (crop[..., 3] + np.float32(1e-3)) / (crop[..., 3].max() + np.float32(1e-3))
    mask = (alpha >= 0.5).astype(np.uint8)
    core, deep = (cv2.erode(mask, np.ones((size, size), np.uint8)) for size in (3, 5))
    colours = _own_colours(crop[..., :3].astype(np.float32), (alpha >= 0.9).astype(np.float32)[..., None])
    shading = slopes(blurred(colours[..., 0], 0.7)) * core
    details = np.dstack([shading.real, shading.imag, spots(colours[..., 0]) * deep])

    border = np.concatenate(cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    outline, outward = _outline(alpha, as_complex(border))
    rows, columns = np.nonzero(mask)
    places = columns + 1j * rows
    clarity, across = _inner_edges(colours, places)
    total = np.cumsum(clarity * core[rows, columns] + 1e-9)
    inner = np.searchsorted(total, (np.arange(INNER) + 0.5) / INNER * total[-1])
    normals = np.concatenate([outward, across[inner]])

    # Equal steps along the rows would line up in columns; the golden ratio scatters them.
    steps = np.arange(SURFACE)
    even = ((steps + steps * 0.618 % 1) / SURFACE * len(rows)).astype(int)
    return {
        "edges": points(np.concatenate([outline, places[inner]])),
        "normals": np.column_stack([normals.real, normals.imag]),
        "inner_weights": np.minimum(1.5 * np.sqrt(total[-1] / len(border)), 1),
        "surface": points(places[even]),
        "colours": colours[rows[even], columns[even]],
        "details": details[rows[even], columns[even]],
        "areas": mask.sum(),
    }


def _own_colours(pixels: np.ndarray, solid: np.ndarray) -> np.ndarray:
    """The object's colours, carried a little outwards so that the background leaves no trace in them."""
    carried = blurred(pixels * solid, 1) / (blurred(solid, 1)[..., None] + 1e-9)
    return log_colours(np.where(solid > 0, pixels, carried))


def _outline(alpha: np.ndarray, border: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spaced border pixels, moved to where alpha puts the true outline, and their outward normals."""
    points = border[np.linspace(0, len(border), OUTLINE, endpoint=False).astype(int)]
    outward = np.exp(1j * np.angle(-sample(slopes(blurred(np.pad(alpha, 4), 0.8)), points + (4 + 4j))))
    covered = sample(alpha, points + outward * np.arange(-0.75, 2, 0.5)[:, None]).sum(axis=0) / 2
    return points + outward * np.clip(covered - 1, -0.5, 1), outward


def _inner_edges(colours: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How clearly each place is on the crest of an edge, from 0 to 1, and the way to its lighter side."""
    strength, across = edge_field(colours)
    power, across = sample(strength, places), sample(across, places)
    across = np.where(dot(sample(slopes(colours[..., 0]), places), across) < 0, -across, across)
    crest = power >= sample(strength, places + across * np.array([[1], [-1]])).max(axis=0)
    return crest * np.minimum(power / CLEAR_EDGE, 1) ** 2, across
