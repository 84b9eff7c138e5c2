"""The coarse search over every object, view and roll."""

import itertools
from collections.abc import Sequence

import cv2
import numpy as np

from viewsphere.methods.auto.clutter.guesses import Guesses
from viewsphere.methods.auto.clutter.index import GRID, PALETTE, ROLLS, TURNS
from viewsphere.methods.auto.clutter.patch import SIZE, Patch, gaussian_rows
from viewsphere.methods.auto.clutter.pixels import DIRECTIONS, likeness, sample
from viewsphere.methods.auto.clutter.templates import Templates

#: The search hands on its best guesses overall, and the best of each object.
GUESSES, OWN_GUESSES = 300, 12
#: The rows of each object that are tried in every box.
RETRIED = 900
#: A large catalogue is first cut down to this many coloured objects, by colour alone.
SHORTLIST = 48
#: Rows whose log aspect ratio is further than this from the box's are passed over.
ASPECT_LIMIT = 0.36
#: The weights, beside the outline's 1, of inner edges, of lying on colours that are rare outside the box, of
#: lying on the trained colours, of the squared error of the log aspect ratio, and of moving the box.
INNER, FOREGROUND, COLOUR, ASPECT, MOVE = 0.6, 0.1, 0.2, 2.0, 1.5
#: The boxes that are tried, as moves of the left, top, right and bottom sides, in shares of the box: none,
#: all four sides a little, one side more, shifts, and three sizes smaller for a box with a margin.
MOVES = np.concatenate(
    [
        np.zeros((1, 4)),
        0.05 * np.array(list(itertools.product((-1, 1), repeat=4))),
        np.kron([[0.085], [-0.085]], np.eye(4)),
        np.kron([[0.07, 0.07], [-0.07, -0.07]], np.eye(2)),
        np.outer([0.08, 0.11, 0.14], [1, 1, -1, -1]),
    ]
)
#: Cells round the box's own grid that those moves can reach.
MARGIN = 3


class _Grids:
    """The patch's maps on a coarse grid over each of the boxes."""

    def __init__(self, patch: Patch) -> None:
        moves = MOVES[:, :2] * patch.extents[:2] @ (1, 1j), MOVES[:, 2:] * patch.extents[:2] @ (1, 1j)
        self.spans = patch.span + moves[1] - moves[0]
        self.middles = patch.corner + moves[0] + self.spans / 2

        steps = (np.arange(-MARGIN, GRID + MARGIN) + 0.5) / GRID
        x, y = patch.corner.real + steps * patch.span.real, patch.corner.imag + steps * patch.span.imag
        inside = steps[MARGIN:-MARGIN, None]
        columns, rows = (
            (MARGIN + GRID * (start + inside * (1 + end - start))).astype(int)
            for start, end in zip(MOVES.T[:2], MOVES.T[2:], strict=True)
        )
        #: (GRID * GRID, boxes) each box's cells in the grid with its margin.
        self._cells = (rows[:, None] * len(steps) + columns).reshape(GRID**2, -1)

        across, down = (
            gaussian_rows(centres, SIZE, 0.75 * max(centres[1] - centres[0], 1.5)) for centres in (x, y)
        )
        # A root mean square lets one clear edge in a cell count for more than faint texture all over it.
        pooled = down @ (patch.responses * np.abs(patch.responses)) @ across.T
        edges = (np.sign(pooled) * np.sqrt(np.abs(pooled))).reshape(len(pooled), -1)
        edges[DIRECTIONS:] -= edges[DIRECTIONS:].mean(axis=0)
        self._stack = np.empty((len(edges) + PALETTE, *self._cells.shape), np.float32)
        self._stack[:-PALETTE] = edges.take(self._cells, axis=1)
        points = x + 1j * y[:, None]
        self._foreground = sample(cv2.blur(patch.foreground, (3, 3)), points).ravel()
        self._colours = sample(cv2.blur(patch.colours, (2, 2)), points).reshape(-1, 3)

    def stack(self, templates: Templates) -> np.ndarray:
        """The values (cells, boxes) that an object's index refers to. The next call overwrites them."""
        paint = FOREGROUND * self._foreground[None]
        if templates.coloured:
            paint = paint + COLOUR * (2 * np.sqrt(likeness(self._colours - templates.palette[:, None])) - 1)
        self._stack[-PALETTE:] = paint.take(self._cells, axis=1)
        return self._stack.reshape(-1, len(MOVES))

    def colour_match(self, templates: Templates) -> float:
        """How much of what stands out in the box has one of the object's colours, and the reverse."""
        cells = self._cells[::5, 0]
        alike = likeness(self._colours[cells] - templates.palette[:, None])
        weights = np.square(1 + self._foreground[cells]) + 1e-6
        return float(alike.max(axis=0) @ weights / weights.sum() + 0.5 * alike.max(axis=1).mean())


def search(patch: Patch, catalogue: Sequence[Templates]) -> Guesses:
    """The likeliest views and rolls, each laid roughly on the box that suits it best."""
    grids = _Grids(patch)
    coloured = [number for number, templates in enumerate(catalogue) if templates.coloured]
    if len(coloured) > SHORTLIST:
        coloured.sort(key=lambda number: -grids.colour_match(catalogue[number]))
    numbers = sorted(set(range(len(catalogue))) - set(coloured[SHORTLIST:]))
    found = [_search_object(grids, catalogue[number]) for number in numbers]
    objects = np.repeat(numbers, [len(scores) for scores, _, _ in found])
    ranks = np.concatenate([np.arange(len(scores)) for scores, _, _ in found])
    scores, views, placements = map(np.concatenate, zip(*found, strict=True))
    # Every object keeps its best few, since coarse scores compare poorly between objects.
    best = np.union1d(np.argsort(-scores)[:GUESSES], np.flatnonzero(ranks < OWN_GUESSES))
    return Guesses(catalogue, objects, views, placements)[best]


def _search_object(grids: _Grids, templates: Templates) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The scores, views and placements of one object's best guesses, best first."""
    index, stack = templates.index, grids.stack(templates)
    aspects, box_aspects = (np.log(sizes.real / sizes.imag) for sizes in (index.sizes, grids.spans))
    gaps = np.abs(aspects - box_aspects[0])
    rows = np.flatnonzero(gaps <= max(ASPECT_LIMIT, gaps.min()))
    areas = index.sizes[rows].real * index.sizes[rows].imag
    inner, fill = (
        templates.inner_weights[rows // ROLLS],
        np.minimum(templates.areas[rows // ROLLS] / areas, 1),
    )
    weights = np.column_stack([np.ones_like(fill), INNER * inner, fill])

    means = np.ascontiguousarray(stack[:, 0]).take(index.cells[rows]) @ index.means
    kept = np.argsort(ASPECT / 2 * gaps[rows] ** 2 - (means * weights).sum(axis=1))[:RETRIED]
    rows, areas, weights = rows[kept], areas[kept], weights[kept]

    scores = ((weights @ index.means.T)[:, None] @ stack.take(index.cells[rows], axis=0))[:, 0]
    scores = scores - ASPECT * (aspects[rows, None] - box_aspects) ** 2 - MOVE * np.square(MOVES).sum(axis=1)
    best = np.argsort(-scores.max(axis=1))[:GUESSES]
    rows, boxes = rows[best], scores[best].argmax(axis=1)
    scales = np.sqrt(grids.spans[boxes].real * grids.spans[boxes].imag / areas[best])
    shifts = grids.middles[boxes] - scales * index.middles[rows]
    placements = np.column_stack([scales * TURNS[rows % ROLLS], shifts, np.zeros(len(rows))])
    return scores[best, boxes], rows // ROLLS, placements.astype(np.complex64)
