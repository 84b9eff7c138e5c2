"""From one object's labelled pictures to its entry."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box
from viewsphere.geometry.level import in_axes, level_axes, mean_roll, roll_spread
from viewsphere.geometry.sphere import farthest_points
from viewsphere.imaging.cutout import Cutout, lift, restage
from viewsphere.imaging.features import describe, turned
from viewsphere.imaging.locate import locate
from viewsphere.imaging.noise import denoise
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.signature import portrait, signature
from viewsphere.imaging.window import CROP_SIZE, Window
from viewsphere.methods.auto.clutter.templates import fit_templates
from viewsphere.methods.auto.entry import AutoEntry, Stage
from viewsphere.methods.auto.framing import Framing, Sample, framings
from viewsphere.methods.auto.learning import Lessons, regress
from viewsphere.methods.auto.lookout import Lookout
from viewsphere.methods.auto.posing import fit_pose_model, without_roll
from viewsphere.methods.auto.spoiling import wobbles
from viewsphere.methods.auto.suspects import find_strays
from viewsphere.methods.base import Gallery
from viewsphere.methods.gallery import load_views, view_name
from viewsphere.sources.views import Facts, View

MOST_LOOKOUT_VIEWS = 400
#: A later framing must bring the regression's error down to this share of an earlier one's.
BETTER_FRAMING = 0.75
#: A masked object darker than this is shown over grey, where black would hide its outline.
DARK = 40


class _Staged(NamedTuple):
    """The views through one framing."""

    framing: Framing
    crops: np.ndarray
    #: (n, 9, features), turned upright.
    described: np.ndarray


def fit_entry(
    views: Sequence[View], facts: Facts, known: AutoEntry | None, background: Picture | None
) -> AutoEntry:
    """Learn one object, on top of the `known` entry if there is one."""
    fresh = load_views(views, lambda view, picture: _sample(view, picture, background))
    samples = (_kept_samples(known) if known else []) + fresh
    names = (known.gallery.names if known else []) + [view_name(view, i) for i, view in enumerate(views)]
    labels = np.array([sample.pose for sample in samples])
    posed = np.isfinite(labels[:, 0])
    # The kept signatures depend on the axes and the roll, so those stay as they are.
    axes = known.stage.axes if known else _axes(labels[posed], facts)
    poses = labels.copy()
    poses[posed] = in_axes(labels[posed], axes)
    roll = known.stage.roll if known else mean_roll(poses[posed])
    samples = [sample._replace(pose=pose) for sample, pose in zip(samples, poses, strict=True)]

    backdrop = known.stage.backdrop if known else _backdrop(samples)
    options = [
        _staged(samples, each, backdrop) for each in framings(samples, known.stage.rig if known else None)
    ]
    staged = _smoothest(options, poses, facts)
    framing, gallery = staged.framing, _gallery(samples, staged, labels, names)
    windows = np.array([(*w[:3], *s.cutout.size) for w, s in zip(framing.windows, samples, strict=True)])
    spread = roll_spread(poses[posed], roll) if posed.any() else 0.0
    stage = Stage(backdrop, framing.rig, framing.centred, framing.rectified, axes, roll, spread, windows)

    upright = [each.cutout.upright(np.nan_to_num(each.pose[2] - roll)) for each in samples[-len(fresh) :]]
    signatures = np.array([signature(portrait(cutout)) for cutout in upright])
    changes = known.wobbles if known else wobbles(upright, signatures)
    signatures = np.concatenate([known.signatures, signatures]) if known else signatures
    strays = [] if facts.rendered else find_strays(signatures, labels)
    pose_model, diagnosis = fit_pose_model(staged.described, gallery, stage, facts, strays)
    return AutoEntry(
        facts,
        gallery,
        diagnosis,
        stage,
        signatures,
        strays,
        changes,
        _lookout(samples, staged, options[-1], backdrop),
        pose_model,
        fit_templates(gallery, facts) if facts.rendered else None,
    )


def _axes(poses: np.ndarray, facts: Facts) -> np.ndarray | None:
    """A declared symmetry ties the pose model to the object's own axes."""
    return level_axes(poses) if len(poses) and facts.symmetry.fold == 1 else None


def _sample(view: View, picture: Picture, background: Picture | None) -> Sample:
    picture = denoise(picture)
    regions = locate(picture, background, split=False)
    if not regions:
        raise ViewsphereError("no object stands out from the background; give a mask, or a box round it")
    centre, unit = np.full(2, np.nan), math.nan
    if view.position is not None and picture.camera is not None:
        centre, unit = (
            picture.camera.project(view.position),
            float(np.linalg.norm(view.position)) / picture.camera.fx,
        )
    pose = np.full(3, np.nan) if view.pose is None else np.array(view.pose, float)
    return Sample(lift(picture, regions[0]), pose, centre, unit)


def _kept_samples(entry: AutoEntry) -> list[Sample]:
    """The views that the model keeps, put back where they stood in their pictures."""
    gallery, samples = entry.gallery, []
    for crop, pose, centre, extent, (x, y, side, width, height) in zip(
        gallery.crops,
        gallery.poses,
        gallery.centres,
        gallery.extents,
        entry.stage.windows.tolist(),
        strict=True,
    ):
        left, top, step = x + 0.5 - side / 2, y + 0.5 - side / 2, side / CROP_SIZE
        cutout = Cutout(
            crop, (left, top), step, entry.stage.backdrop, Box(left, top, side, side), (width, height)
        )
        samples.append(
            Sample(cutout, pose, (centre + 0.5) * step + (left, top) - 0.5, extent / side, Window(x, y, side))
        )
    return samples


def _backdrop(samples: Sequence[Sample]) -> np.ndarray:
    """The colour that the object was photographed against, which hides the same parts of it every time."""
    cutouts = [sample.cutout for sample in samples]
    brightness = np.mean(
        [cv2.mean(each.layer, cv2.extractChannel(each.layer, 3))[:3] for each in cutouts[:20]]
    )
    colour = np.median([each.backdrop for each in cutouts], axis=0).round()
    return np.full(3, 128.0) if max(brightness, colour.max()) < DARK and not colour.any() else colour


def _staged(samples: Sequence[Sample], framing: Framing, backdrop: np.ndarray) -> _Staged:
    crops = np.array(
        [
            restage(cutout.crop(window, framing.camera(cutout)), cutout.backdrop, backdrop)
            for (cutout, *_), window in zip(samples, framing.windows, strict=True)
        ]
    )
    rolls = np.nan_to_num([sample.pose[2] for sample in samples])
    return _Staged(
        framing, crops, turned(np.array([describe(crop, backdrop) for crop in crops]), -rolls[:, None])
    )


def _smoothest(options: list[_Staged], poses: np.ndarray, facts: Facts) -> _Staged:
    """The framing in which each view is best predicted by its neighbours."""
    rows = np.flatnonzero(np.isfinite(poses[:, 0]))
    rows = rows[:: 1 + len(rows) // 200]
    if len(options) == 1 or len(rows) < 3:
        return options[0]
    errors = []
    for option in options:
        knots, _ = Lessons(
            option.described[rows, 0], without_roll(poses[rows], facts.symmetry), np.zeros(0), facts.symmetry
        ).knots()
        residuals = np.linalg.norm(regress(knots, 3e-3).left_out_residuals(), axis=1)
        spread = np.linalg.norm(knots.features - knots.features.mean(axis=0), axis=1)
        errors.append(
            np.median(residuals)
            / (np.median(spread) + 1e-9)
            / (BETTER_FRAMING if option.framing.centred else 1)
        )
    return options[int(np.argmin(errors))]


def _gallery(samples: Sequence[Sample], staged: _Staged, poses: np.ndarray, names: list[str]) -> Gallery:
    windows = np.array(staged.framing.windows)
    offsets = (np.array([sample.centre for sample in samples]) - windows[:, :2]) / windows[:, 2:3]
    extents = windows[:, 2] * [sample.unit for sample in samples]
    return Gallery(staged.crops, poses, names, (offsets + 0.5) * CROP_SIZE - 0.5, extents)


def _lookout(samples: Sequence[Sample], staged: _Staged, last: _Staged, backdrop: np.ndarray) -> Lookout:
    own = [sample.cutout.window for sample in samples]
    centred = last if last.framing.centred else _staged(samples, Framing(own, centred=True), backdrop)
    features = centred.described[:, 0] / (
        np.linalg.norm(centred.described[:, 0], axis=1, keepdims=True) + 1e-9
    )
    rows = farthest_points(features, MOST_LOOKOUT_VIEWS)
    (x, y, side, _), (own_x, own_y, own_side, _) = np.array(staged.framing.windows).T, np.array(own).T
    rolls = np.radians(np.nan_to_num([sample.pose[2] for sample in samples]))
    shifts = (x - own_x + 1j * (y - own_y)) / own_side * np.exp(1j * rolls)
    moves = np.column_stack([shifts.real, shifts.imag, side / own_side])
    return Lookout(features[rows].astype(np.float16), moves[rows].astype(np.float32))
