"""An object's looks at every viewpoint, and the search for the viewpoint that explains a picture best."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from viewsphere.geometry.poses import directions
from viewsphere.kernels.metric import Metric, small_inverse
from viewsphere.methods.auto.lattice import REACH, Lattice

#: How far the metric falls back on the plain one, per unit of variance that no viewpoint explains.
CAUTION = 1.0
#: Moving a nuisance by one spread costs this share of what no viewpoint explains.
RELUCTANCE = 0.1
#: Viewpoints are rivals of the best one up to this many times its cost, if this many degrees from all better.
RIVAL_COST, RIVAL_GAP = 2.5, 14.0
MOST_MODES = 6
#: How strongly a rival beside a training view is held to fit better than one between views.
HANDICAP = 0.25
#: Viewpoints further than this many degrees from every training view are not answered.
FURTHEST = 45.0
#: The spreads of `describe`'s derivatives: shifts in sides, growth (log), turn in radians, and light in the
#: square roots that the features are made of. The first are for an object that stands as trained.
STANDING = np.array([0.001, 0.001, 0.001, 0, 0.02, 0.02, 0.02, 0.02], np.float32)[:, None]
SEARCHING = np.array([0.05, 0.05, 0.08, 0.15, 0.1, 0.1, 0.1, 0.1], np.float32)[:, None]
#: With this many views or more, a pose is polished against the errors of this many of them, at this spread.
POLISHED_FROM, NEIGHBOURS, NEIGHBOUR_SPREAD = 25, 8, 0.3

_POWERS = np.arange(2 * REACH + 1)
# Turns powers of an offset into the weights of the polynomial through five nodes, and into their slopes.
_LAGRANGE = np.linalg.inv(np.vander(_POWERS - REACH, increasing=True))
_SLOPES = np.diag(_POWERS[1:], 1) @ _LAGRANGE
_STENCIL = np.stack([_LAGRANGE.T, _SLOPES.T])
_FIXED = np.array([[1.0], [0.0]])

_identity = cache(np.eye)


class Mode(NamedTuple):
    """A viewpoint that fits better than those round it."""

    #: The squared residual in the learnt metric.
    cost: float
    azimuth: float
    elevation: float
    #: How many degrees away the cost would double.
    width: float
    #: Degrees to the nearest training view.
    gap: float
    #: Whether it is a true minimum, and not a slope that leads to another.
    settled: bool
    #: The nodes round it, and their weights in it.
    nodes: np.ndarray
    weights: np.ndarray


class Match(NamedTuple):
    features: np.ndarray
    nuisances: np.ndarray
    #: Best first.
    modes: list[Mode]
    #: How far each nuisance must move for the picture to match the best mode, in spreads.
    steps: np.ndarray
    #: The features that are left unexplained there.
    residual: np.ndarray
    #: Their length in the learnt metric, and in the plain one as a share of the expected features' length.
    strain: float
    misfit: float

    @property
    def pose(self) -> np.ndarray:
        return np.array([self.modes[0].azimuth, self.modes[0].elevation, 0.0])


@dataclass(frozen=True)
class Appearance:
    lattice: Lattice
    mean: np.ndarray
    #: It makes the errors of interpolating between views white, and its axes span the looks.
    metric: Metric
    #: float16 (nodes, axes): the expected features at each node of the lattice.
    looks: np.ndarray
    #: (nodes,) degrees to the nearest training view.
    gaps: np.ndarray
    #: The usual angle between neighbouring training views.
    spacing: float
    #: float16 (views, features): how each view differs from what the others predict; and its direction.
    surprises: np.ndarray
    viewpoints: np.ndarray

    @cached_property
    def _tables(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        looks = self.looks.astype(np.float32)
        allowed = self.lattice.inner & (self.gaps <= max(FURTHEST, self.spacing))
        return looks, looks * looks, np.where(allowed, 0, np.inf).astype(np.float32)

    def match(self, features: np.ndarray, nuisances: np.ndarray, most_modes: int = MOST_MODES) -> Match:
        """Score every viewpoint, letting the features move along `nuisances`: rows of one spread each."""
        (looks, squares, barred), axes = self._tables, self.metric.matrix
        rows = np.concatenate([(features - self.mean)[None], nuisances])
        inside = rows @ axes.T
        outside = rows - inside @ axes
        beyond = (outside @ outside.T).astype(float)
        ridge, whole, along = _identity(len(nuisances)), beyond.item(0), beyond[0, 1:]
        stiff = small_inverse(beyond[1:, 1:] + ridge * (RELUCTANCE * whole + 1e-9))
        unexplained = whole - float(along @ stiff @ along)
        floor = self.metric.floor + CAUTION * unexplained / (axes.shape[1] - len(axes))
        weights = 1 / (self.metric.variances + floor)
        weighted = inside * weights
        products = weighted @ inside.T + beyond / floor
        freedom = small_inverse(products[1:, 1:] + ridge * (RELUCTANCE * unexplained / floor + 1e-3))

        shared = looks @ weighted.T
        pulls = products[0, 1:] - shared[:, 1:]
        moves = pulls @ freedom
        costs = squares @ weights - 2 * shared[:, 0] + barred - np.vecdot(moves, pulls) + products.item(0)

        def refined(node: int) -> Mode:
            nodes = self.lattice.neighbourhood(node)
            errors = inside[0] - looks.take(nodes, 0)
            gram = (errors * weights) @ errors.T - moves.take(nodes, 0) @ pulls.take(nodes, 0).T
            return self._descend(node, nodes, gram + whole / floor)

        modes = self._modes(costs, refined, most_modes)
        best = modes[0]
        steps = -(best.weights @ moves.take(best.nodes, 0)).astype(np.float32)
        look = best.weights.astype(np.float32) @ looks.take(best.nodes, 0)
        expected = look @ axes + self.mean
        residual = features + steps @ nuisances - expected
        white = self.metric.whiten(residual, inside[0] + steps @ inside[1:] - look)
        misfit = math.sqrt(residual @ residual / (expected @ expected + 1e-12))
        return Match(features, nuisances, modes, steps, residual, math.sqrt(white @ white) + 1e-6, misfit)

    def match_standing(self, described: np.ndarray) -> Match:
        """For what `describe` gives for an upright view that is framed as in training."""
        return self.match(described[0], described[1:] * STANDING)

    def polish(self, match: Match) -> Mode:
        """The best mode again, discounting the kinds of error that interpolation makes round there."""
        best = match.modes[0]
        if len(self.viewpoints) == 0:
            return best
        near = np.argpartition(-self.viewpoints @ directions(best[1:3]), NEIGHBOURS)[:NEIGHBOURS]
        local = self.surprises[near] * np.float32(NEIGHBOUR_SPREAD)
        again = self.match(match.features, np.concatenate([match.nuisances, local]), 1).modes[0]
        if again.nodes[len(again.nodes) // 2] not in best.nodes:
            return best
        return best._replace(azimuth=again.azimuth, elevation=again.elevation)

    def _modes(self, costs: np.ndarray, refined: Callable[[int], Mode], most: int) -> list[Mode]:
        """Refine the cheapest node, then the cheapest that are well away from those before."""
        first = int(costs.argmin())
        (rivals,) = (costs < RIVAL_COST * costs[first]).nonzero()
        modes, node = [refined(first)], first
        while len(modes) < most:
            vectors = self.lattice.directions
            rivals = rivals[vectors[rivals] @ vectors[node] < math.cos(math.radians(RIVAL_GAP))]
            if not len(rivals):
                break
            node = int(rivals[costs[rivals].argmin()])
            modes.append(refined(node))
        if len(modes) == 1:
            return modes
        return sorted(map(self._handicapped, modes), key=lambda mode: mode.cost)

    def _handicapped(self, mode: Mode) -> Mode:
        """A true match is close beside a training view and looser between views, so allow for that."""
        gap = mode.gap / self.spacing
        handicap = (min(gap, 0.5) ** 2 + 0.1) ** -HANDICAP if mode.settled else 0.1**-HANDICAP
        return mode._replace(cost=mode.cost * handicap)

    def _descend(self, node: int, nodes: np.ndarray, gram: np.ndarray) -> Mode:
        """Gauss-Newton steps between the nodes, given the inner products of their residuals."""
        lattice, across, up = self.lattice, 0.0, 0.0
        for _ in range(3):
            row = _STENCIL @ up**_POWERS if lattice.rows > 1 else _FIXED
            column = _STENCIL @ across**_POWERS if lattice.columns > 1 else _FIXED
            weights = (row[:, None, :, None] * column[:, None]).reshape(4, -1)[:3]
            (cost, pull_a, pull_u), (_, aa, au), (_, _, uu) = (weights @ gram @ weights.T).tolist()
            # Rounding can leave a flat direction's curvature below zero.
            aa, uu = max(aa, 0), max(uu, 0)
            damping = 1e-4 * (aa + uu) + 1e-12
            aa, uu = aa + damping, uu + damping
            determinant = max(aa * uu - au * au, damping * damping)
            step_a, step_u = (
                (uu * pull_a - au * pull_u) / determinant,
                (aa * pull_u - au * pull_a) / determinant,
            )
            across, up = min(max(across - step_a, -1.25), 1.25), min(max(up - step_u, -1.25), 1.25)
            if abs(step_a) + abs(step_u) < 0.02:
                break
        azimuth, elevation, _ = lattice.poses[node].tolist()
        level = lattice.stride * math.cos(math.radians(elevation))
        looseness = (lattice.columns > 1) * uu * level**2 + (lattice.rows > 1) * aa * lattice.rise**2
        cost = max(cost, 1e-6)
        width = math.sqrt(cost * looseness / determinant)
        position = azimuth + across * lattice.stride, elevation + up * lattice.rise
        gap = max(float(weights[0] @ self.gaps[nodes]), 0)
        return Mode(cost, *position, width, gap, max(abs(across), abs(up)) < 1.25, nodes, weights[0])
