"""Laying out errors over the viewing sphere, as SVG paths about the origin.

The sphere is seen from above, with azimuth 0 towards the reader. A hemisphere becomes a disc of equal area;
a turntable's ring becomes bars that stand on a circle.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from viewsphere.evaluation.cases import Case
from viewsphere.report.scale import GRADES, Scale

RADIUS = 150.0
RING_RADIUS = 66.0
#: Views whose elevations differ by less than this make a ring.
RING_SPREAD = 6.0
#: One disc stretches this far past the equator. Lower views get a disc of their own.
LOWEST_ON_ONE_DISC = -35.0


@dataclass(frozen=True)
class Panel:
    """One disc or ring. Dots are strokes of no length, which keeps a hundred objects' panels small."""

    caption: str
    is_ring: bool
    #: The radius and label of each guide circle.
    circles: list[tuple[float, str]]
    #: One path for each grade of error.
    marks: list[str]
    mark_size: float
    training: str
    training_size: float
    #: Crosses where views were rejected or misnamed.
    misses: str
    #: The elevation at the rim, which the pictures round it should show.
    rim: float


def panels(cases: Sequence[Case], training: np.ndarray, scale: Scale) -> list[Panel]:
    """Panels for known objects' cases that have a true pose, and the poses (n, 3) of their training views."""
    tests = np.array([case.truth for case in cases], dtype=float)
    errors = np.array([np.nan if case.error is None else case.error for case in cases])
    elevations = np.concatenate([tests[:, 1], training[:, 1]])
    if np.ptp(elevations) < RING_SPREAD:
        return [_ring(tests, errors, training, scale)]
    if elevations.min() >= LOWEST_ON_ONE_DISC:
        return [_disc("Seen from above", 1, min(elevations.min(), 0.0), tests, errors, training, scale)]
    halves = []
    for caption, sign, half in ("Above the object", 1, np.greater_equal), ("Below the object", -1, np.less):
        tested, trained = half(tests[:, 1], 0), half(training[:, 1], 0)
        halves.append(_disc(caption, sign, 0.0, tests[tested], errors[tested], training[trained], scale))
    return halves


def on_circle(azimuth: np.ndarray, radius: np.ndarray | float) -> np.ndarray:
    """Points (n, 2) on the page."""
    angle = np.radians(azimuth)
    return np.column_stack([np.sin(angle) * radius, np.cos(angle) * radius])


def _disc(
    caption: str,
    sign: int,
    rim: float,
    tests: np.ndarray,
    errors: np.ndarray,
    training: np.ndarray,
    scale: Scale,
) -> Panel:
    def radius(elevation: np.ndarray | float) -> np.ndarray:
        return RADIUS * np.sin(np.radians(90 - sign * elevation) / 2) / np.sin(np.radians(90 - rim) / 2)

    points, posed = on_circle(tests[:, 0], radius(tests[:, 1])), ~np.isnan(errors)
    pitch = 14.0
    dots, means = _pool(points[posed], errors[posed], pitch)
    if len(dots) > 0.9 * np.pi * (RADIUS / pitch) ** 2:
        # Nearly every cell is filled, and an even lattice reads better than the views' own scatter.
        dots = _snap(dots, pitch)
    grades = scale.grade(means)
    trained = _distinct(on_circle(training[:, 0], radius(training[:, 1])))
    return Panel(
        caption=caption,
        is_ring=False,
        circles=[(float(radius(sign * level)), f"{sign * level}°") for level in (60, 30, 0)],
        marks=[_dots(dots[grades == grade]) for grade in range(GRADES)],
        mark_size=float(np.clip(190 / np.sqrt(len(dots) + 1), pitch - 1, 24)),
        training=_dots(trained),
        training_size=_training_size(len(trained)),
        misses=_crosses(_pool(points[~posed], errors[~posed], pitch)[0]),
        rim=sign * 15.0,
    )


def _ring(tests: np.ndarray, errors: np.ndarray, training: np.ndarray, scale: Scale) -> Panel:
    step, posed = (RADIUS - RING_RADIUS) / GRADES, ~np.isnan(errors)
    feet, means = _pool(on_circle(tests[posed, 0], RING_RADIUS), errors[posed], 3.0)
    tips = feet * (1 + (2 + step * scale.place(means)[:, None]) / RING_RADIUS)
    bars, grades = np.hstack([feet, tips]), scale.grade(means)
    trained = _distinct(on_circle(training[:, 0], RING_RADIUS - 9))
    elevation = float(np.median(tests[:, 1]))
    return Panel(
        caption=f"Seen from above, at elevation {round(elevation)}°",
        is_ring=True,
        circles=[(RING_RADIUS + 2 + step * index, f"{scale.edges[index]:g}°") for index in range(1, GRADES)],
        marks=[_path("M{:.1f} {:.1f}L{:.1f} {:.1f}", bars[grades == grade]) for grade in range(GRADES)],
        mark_size=float(np.clip(260 / (len(bars) + 1), 2.5, 8)),
        training=_dots(trained),
        training_size=_training_size(3 * len(trained)),
        misses=_crosses(_pool(on_circle(tests[~posed, 0], RADIUS), errors[~posed], 9.0)[0]),
        rim=elevation,
    )


def _snap(points: np.ndarray, pitch: float) -> np.ndarray:
    """Move points onto a triangular lattice."""
    rise = pitch * np.sqrt(3) / 2
    row = np.round(points[:, 1] / rise)
    shift = row % 2 / 2
    return np.column_stack([(np.round(points[:, 0] / pitch - shift) + shift) * pitch, row * rise])


def _pool(points: np.ndarray, values: np.ndarray, pitch: float) -> tuple[np.ndarray, np.ndarray]:
    """The mean place and value in each occupied cell of the lattice, so that marks do not pile up."""
    _, cell, counts = np.unique(_snap(points, pitch) @ [1, 1j], return_inverse=True, return_counts=True)
    x, y, means = (np.bincount(cell, column) / counts for column in (*points.T, values))
    return np.column_stack([x, y]), means


def _distinct(points: np.ndarray) -> np.ndarray:
    return _pool(points, np.zeros(len(points)), 5.0)[0]


def _training_size(count: int) -> float:
    return float(np.clip(40 / np.sqrt(count + 1), 2, 7))


def _dots(points: np.ndarray) -> str:
    return _path("M{:.1f} {:.1f}h0", points)


def _crosses(points: np.ndarray) -> str:
    return _path("M{:.1f} {:.1f}l7 7m0-7l-7 7", points - 3.5)


def _path(piece: str, rows: np.ndarray) -> str:
    return "".join(piece.format(*row) for row in rows.tolist())
