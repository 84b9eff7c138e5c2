"""From one object's labelled pictures to its entry."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box
from viewsphere.geometry.sphere import farthest_points
from viewsphere.imaging.cutout import Cutout, lift, restage
from viewsphere.imaging.features import describe, turned
from viewsphere.imaging.locate import locate
from viewsphere.imaging.noise import denoise
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.signature import portrait, signature
from viewsphere.imaging.window import CROP_SIZE, Window
from viewsphere.methods.auto.advice import next_views, seen_symmetry
from viewsphere.methods.auto.appearance import Appearance
from viewsphere.methods.auto.clutter.templates import fit_templates
from viewsphere.methods.auto.entry import AutoEntry, Stage
from viewsphere.methods.auto.framing import Framing, Sample, framings
from viewsphere.methods.auto.learning import NUGGET, Lessons, learn_appearance, regress
from viewsphere.methods.auto.lookout import Lookout
from viewsphere.methods.auto.validation import Expectations, cross_validate, find_suspects
from viewsphere.methods.base import Diagnosis, Gallery
from viewsphere.methods.gallery import load_views, view_name
from viewsphere.sources.views import Facts, View

#: How many views are also seen blurred, noisy or relit.
DEGRADED_VIEWS, RELIT_VIEWS = 40, 6
MOST_LOOKOUT_VIEWS = 400
#: A later framing must bring the regression's error down to this share of an earlier one's.
BETTER_FRAMING = 0.85
#: A masked object darker than this is shown over grey, where black would hide its outline.
DARK = 40


class _Staged(NamedTuple):
    """The views through one framing."""

    framing: Framing
    crops: np.ndarray
    #: (n, 9, features), turned upright.
    described: np.ndarray


def fit_object(
    views: Sequence[View], facts: Facts, *, known: AutoEntry | None = None, background: Picture | None = None
) -> AutoEntry:
    """Learn one object, on top of the `known` entry if there is one."""
    fresh = load_views(views, lambda view, picture: _sample(view, picture, background))
    samples = (_kept_samples(known) if known else []) + fresh
    names = (known.gallery.names if known else []) + [view_name(view, i) for i, view in enumerate(views)]
    poses = np.array([sample.pose for sample in samples])
    backdrop = known.stage.backdrop if known else _backdrop(samples)
    options = [_staged(samples, each, backdrop) for each in framings(samples, known.stage.rig if known else None)]
    staged = _smoothest(options, poses, facts)
    gallery = _gallery(samples, staged, names)
    appearance, expectations, diagnosis = _pose_model(staged, gallery, facts, backdrop)

    squares = [portrait(sample.cutout.upright(np.nan_to_num(sample.pose[2]))) for sample in fresh]
    signatures = np.array([signature(square) for square in squares])
    roll = np.exp(1j * np.radians(np.nan_to_num(poses[:, 2])))
    mean_roll = float(np.angle(roll.mean(), deg=True))
    spread = float(np.angle(roll / np.exp(1j * math.radians(mean_roll)), deg=True).std())
    framing = staged.framing
    windows = np.array([(*w[:3], *s.cutout.size) for w, s in zip(framing.windows, samples, strict=True)])
    return AutoEntry(
        facts,
        gallery,
        diagnosis,
        Stage(backdrop, framing.rig, framing.centred, framing.rectified, mean_roll, spread, windows),
        np.concatenate([known.signatures, signatures]) if known else signatures,
        known.wobbles if known else _wobbles(squares, signatures),
        _lookout(samples, staged, options[-1], backdrop),
        appearance,
        expectations,
        fit_templates(gallery, facts) if facts.rendered else None,
    )


def _sample(view: View, picture: Picture, background: Picture | None) -> Sample:
    picture = denoise(picture)
    regions = locate(picture, background, split=False)
    if not regions:
        raise ViewsphereError("no object stands out from the background; give a mask, or a box round it")
    centre, unit = np.full(2, np.nan), math.nan
    if view.position is not None and picture.camera is not None:
        centre, unit = picture.camera.project(view.position), float(np.linalg.norm(view.position)) / picture.camera.fx
    pose = np.full(3, np.nan) if view.pose is None else np.array(view.pose, float)
    return Sample(lift(picture, regions[0]), pose, centre, unit)


def _kept_samples(entry: AutoEntry) -> list[Sample]:
    """The views that the model keeps, put back where they stood in their pictures."""
    gallery, samples = entry.gallery, []
    for crop, pose, centre, extent, (x, y, side, width, height) in zip(
        gallery.crops, gallery.poses, gallery.centres, gallery.extents, entry.stage.windows.tolist(), strict=True
    ):
        left, top, step = x + 0.5 - side / 2, y + 0.5 - side / 2, side / CROP_SIZE
        cutout = Cutout(crop, (left, top), step, entry.stage.backdrop, Box(left, top, side, side), (width, height))
        samples.append(Sample(cutout, pose, (centre + 0.5) * step + (left, top) - 0.5, extent / side, Window(x, y, side)))
    return samples


def _backdrop(samples: Sequence[Sample]) -> np.ndarray:
    """The colour that the object was photographed against, which hides the same parts of it every time."""
    cutouts = [sample.cutout for sample in samples]
    brightness = np.mean([cv2.mean(each.layer, cv2.extractChannel(each.layer, 3))[:3] for each in cutouts[:20]])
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
    return _Staged(framing, crops, turned(np.array([describe(crop, backdrop) for crop in crops]), -rolls[:, None]))


def _upright(poses: np.ndarray, facts: Facts) -> np.ndarray:
    return np.column_stack([facts.symmetry.reduce(poses[:, 0]), poses[:, 1], np.zeros(len(poses))])


def _smoothest(options: list[_Staged], poses: np.ndarray, facts: Facts) -> _Staged:
    """The framing in which each view is best predicted by its neighbours."""
    rows = np.flatnonzero(np.isfinite(poses[:, 0]))
    rows = rows[:: 1 + len(rows) // 200]
    if len(options) == 1 or len(rows) < 3:
        return options[0]
    errors = []
    for option in options:
        knots, _ = Lessons(option.described[rows, 0], _upright(poses[rows], facts), np.zeros(0), facts.symmetry).knots()
        residuals = np.linalg.norm(regress(knots, 3e-3).left_out_residuals(), axis=1)
        spread = np.linalg.norm(knots.features - knots.features.mean(axis=0), axis=1)
        errors.append(np.median(residuals) / (np.median(spread) + 1e-9) / (BETTER_FRAMING if option.framing.centred else 1))
    return options[int(np.argmin(errors))]


def _gallery(samples: Sequence[Sample], staged: _Staged, names: list[str]) -> Gallery:
    windows = np.array(staged.framing.windows)
    offsets = (np.array([sample.centre for sample in samples]) - windows[:, :2]) / windows[:, 2:3]
    extents = windows[:, 2] * [sample.unit for sample in samples]
    poses = np.array([sample.pose for sample in samples])
    return Gallery(staged.crops, poses, names, (offsets + 0.5) * CROP_SIZE - 0.5, extents)


def _pose_model(
    staged: _Staged, gallery: Gallery, facts: Facts, backdrop: np.ndarray
) -> tuple[Appearance | None, Expectations | None, Diagnosis]:
    rows = np.flatnonzero(np.isfinite(gallery.poses[:, 0]))
    if not len(rows):
        return None, None, Diagnosis()
    described = staged.described[rows]
    few = rows[:: 1 + len(rows) // DEGRADED_VIEWS]
    spoilt = np.array([describe(crop, backdrop)[0] for crop in _degraded(staged.crops[few])])
    degradations = turned(spoilt, -gallery.poses[few, 2]) - staged.described[few, 0]
    lessons = Lessons(described[:, 0], _upright(gallery.poses[rows], facts), degradations, facts.symmetry)

    suspects = {} if facts.rendered else find_suspects(lessons, described)
    sound = np.setdiff1d(np.arange(len(rows)), list(suspects))
    lessons, described = lessons.take(sound), described[sound]
    appearance = learn_appearance(lessons, NUGGET)
    expectations, errors = cross_validate(lessons, described, NUGGET)
    messages = [
        f"{gallery.names[rows[row]]} is labelled azimuth {gallery.poses[rows[row], 0]:g}, elevation "
        f"{gallery.poses[rows[row], 1]:g}, but looks like azimuth {round(azimuth) % 360}, elevation "
        f"{round(elevation)}. It was left out of the pose model."
        for row, (azimuth, elevation, _) in suspects.items()
    ]
    error = float(np.nanmean(errors)) if np.isfinite(errors).any() else None
    advice = [] if facts.rendered else next_views(appearance, lessons.knots()[0])
    return appearance, expectations, Diagnosis(error, messages, seen_symmetry(appearance), advice)


def _degraded(crops: Sequence[np.ndarray] | np.ndarray) -> list[np.ndarray]:
    """Every other crop a little blurred, and the rest a little noisy."""
    random, results = np.random.default_rng(0), []
    for index, crop in enumerate(crops):
        if index % 2:
            results.append(cv2.GaussianBlur(crop, (3, 3), 0.55))
        else:
            grain = 8 * random.standard_normal((*crop.shape[:2], 1), np.float32) * (crop[..., 3:] > 0)
            results.append(cv2.add(crop, grain * np.array([1, 1, 1, 0], np.float32), dtype=cv2.CV_8U))
    return results


def _wobbles(squares: Sequence[np.ndarray], signatures: np.ndarray) -> np.ndarray:
    """What other light, then blur or noise, does to some of the signatures."""
    random, black = np.random.default_rng(int(signatures[0].sum())), np.zeros(3)
    rows = np.linspace(0, len(squares), RELIT_VIEWS, endpoint=False).astype(int)
    gains = np.linspace(0.7, 1.25, RELIT_VIEWS)[:, None] * random.uniform(0.9, 1.1, (RELIT_VIEWS, 3))
    changed = [restage(squares[row], black, black, gain) for row, gain in zip(rows, random.permutation(gains), strict=True)]
    changed[:2] = _degraded(changed[:2])
    return (np.array([signature(square) for square in changed], int) - signatures[rows]).clip(-127, 127).astype(np.int8)


def _lookout(samples: Sequence[Sample], staged: _Staged, last: _Staged, backdrop: np.ndarray) -> Lookout:
    own = [sample.cutout.window for sample in samples]
    centred = last if last.framing.centred else _staged(samples, Framing(own, centred=True), backdrop)
    features = centred.described[:, 0] / (np.linalg.norm(centred.described[:, 0], axis=1, keepdims=True) + 1e-9)
    rows = farthest_points(features, MOST_LOOKOUT_VIEWS)
    (x, y, side, _), (own_x, own_y, own_side, _) = np.array(staged.framing.windows).T, np.array(own).T
    rolls = np.radians(np.nan_to_num([sample.pose[2] for sample in samples]))
    shifts = (x - own_x + 1j * (y - own_y)) / own_side * np.exp(1j * rolls)
    moves = np.column_stack([shifts.real, shifts.imag, side / own_side])
    return Lookout(features[rows].astype(np.float16), moves[rows].astype(np.float32))
