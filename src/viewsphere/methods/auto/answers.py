"""From a fit to a pose, with its radius, its alternatives and its place before the camera."""

import math
from dataclasses import replace

import numpy as np

from viewsphere.geometry.level import from_axes
from viewsphere.geometry.poses import Pose, directions
from viewsphere.imaging.window import CROP_SIZE
from viewsphere.methods.auto.alignment import Fit
from viewsphere.methods.auto.appearance import Mode
from viewsphere.methods.auto.entry import PROBE_GAP, PROBES, AutoEntry
from viewsphere.methods.base import Sighting

#: A mode's probability falls as this power of its cost: half the number of independent things measured.
SHARPNESS = 6.0
LEAST_PROBABILITY = 0.003
COVERAGE = 0.9
#: Between views further apart than this many degrees, errors outgrow what the fit shows.
SPARSE = 50.0
#: So do they beyond this strain.
STRAINED = 2.0
#: Past both of these, the picture may be from a viewpoint that was never trained. Noise doubles the first.
ASTRAY_STRAIN, ASTRAY_MISFIT = 1.4, 0.036


def posed(sighting: Sighting, fit: Fit, entry: AutoEntry, noisy: bool) -> Sighting:
    """The sighting with all that the fit says about the pose."""
    modes = fit.match.modes
    odds = [(mode.cost / modes[0].cost) ** -SHARPNESS for mode in modes]
    chances = [each / sum(odds) for each in odds]
    first = modes[0] if fit.moved else fit.model.appearance.polish(fit.match)
    poses = [_pose(mode, fit.window.roll, entry.stage.axes) for mode in (first, *modes[1:])]
    radius = _radius(fit)
    if chances[0] < COVERAGE:
        apart = entry.facts.symmetry.pose_error(poses[0], poses)
        order = apart.argsort()
        radius += float(apart[order[np.searchsorted(np.cumsum(np.take(chances, order)), COVERAGE)]])
    radius = max(radius, _reach(fit, entry, poses[0], noisy))
    others = [(pose, p) for pose, p in zip(poses[1:], chances[1:], strict=True) if p >= LEAST_PROBABILITY]
    centre, distance = _place(fit, entry, poses[0])
    return replace(
        sighting,
        pose=poses[0],
        radius=min(radius, 180.0),
        alternatives=others,
        centre=centre,
        distance=distance,
    )


def _pose(mode: Mode, roll: float, axes: np.ndarray | None) -> Pose:
    if axes is not None:
        return Pose(*from_axes(np.array([mode.azimuth, mode.elevation, roll]), axes).tolist())
    if abs(mode.elevation) <= 90:
        return Pose(mode.azimuth, mode.elevation, roll)
    return Pose(mode.azimuth + 180, math.copysign(180, mode.elevation) - mode.elevation, roll + 180)


def _radius(fit: Fit) -> float:
    """Round the best mode alone."""
    best, appearance, expected = fit.match.modes[0], fit.model.appearance, fit.model.expectations
    # Away from the training views, and where the picture fits worse than they did, the model is guessing.
    beyond = max(best.gap - 0.8 * appearance.spacing, 0)
    guessing = max(appearance.spacing / SPARSE, 1) * max(fit.strain / STRAINED, 1) ** 0.5
    return expected.radius * best.width * guessing + beyond + 0.02


def _reach(fit: Fit, entry: AutoEntry, pose: Pose, noisy: bool) -> float:
    """A picture that fits no trained viewpoint may be from any of the others, however far they are."""
    astray = min(fit.strain / ASTRAY_STRAIN / (1 + noisy), fit.match.misfit / ASTRAY_MISFIT)
    if astray <= 1 or not len(entry.unseen):
        return 0.0
    # Where a whole hemisphere was trained, other light is the likelier cause.
    astray /= 1 if len(entry.unseen) > 0.55 * PROBES else 1.5
    furthest = float(entry.facts.symmetry.pose_error(pose, entry.unseen).max())
    return (furthest + PROBE_GAP) * min(max((astray - 1) / 0.25, 0), 1)


def _place(fit: Fit, entry: AutoEntry, pose: Pose) -> tuple[tuple[float, float] | None, float | None]:
    """The pixel of the object's centre and its distance, going by the nearest view that knows its scale."""
    gallery, camera = entry.gallery, fit.camera
    rows = entry.scaled_rows
    if not len(rows):
        return None, None
    row = rows[(directions(gallery.poses[rows]) @ directions(pose)).argmax()]
    offset = complex(*(gallery.centres[row] + 0.5) / CROP_SIZE - 0.5) * np.exp(
        1j * np.radians(gallery.poses[row, 2])
    )
    x, y, side, _ = fit.window._replace(roll=pose.roll).moved(offset.real, offset.imag)
    return (x, y), None if camera is None else float(gallery.extents[row] * camera.fx / side)
