"""Made-up blur, noise and light, which teach the metrics what to ignore."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import cv2
import numpy as np

from viewsphere.imaging.cutout import Cutout, restage
from viewsphere.imaging.noise import denoise
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.signature import portrait, signature

GAINS = 0.7, 0.85, 1.1, 1.25
#: In levels.
HEAVY_GRAIN = 25


def degraded(crops: Sequence[np.ndarray] | np.ndarray) -> list[np.ndarray]:
    """Every other crop a little blurred, and the rest a little noisy."""
    random, results = np.random.default_rng(0), []
    for index, crop in enumerate(crops):
        if index % 2:
            results.append(cv2.GaussianBlur(crop, (3, 3), 0.55))
        else:
            grain = 8 * random.standard_normal((*crop.shape[:2], 1), np.float32) * (crop[..., 3:] > 0)
            results.append(cv2.add(crop, grain * np.array([1, 1, 1, 0], np.float32), dtype=cv2.CV_8U))
    return results


def wobbles(cutouts: Sequence[Cutout], signatures: np.ndarray) -> np.ndarray:
    """int8: what each of a few kinds of change does to the signature of one of the cutouts."""
    random = np.random.default_rng(int(signatures[0].sum()))
    changes: list[Callable[[Cutout], Cutout]] = [
        partial(_relit, gain=gain * random.uniform(0.9, 1.1, 3)) for gain in GAINS
    ]
    changes += [partial(_noisy, random=random), _smaller, _resampled]
    rows = random.permutation(np.linspace(0, len(cutouts), len(changes), endpoint=False).astype(int))
    changed = [signature(portrait(change(cutouts[row]))) for change, row in zip(changes, rows, strict=True)]
    return (np.array(changed, int) - signatures[rows]).clip(-127, 127).astype(np.int8)


def _relit(cutout: Cutout, gain: np.ndarray) -> Cutout:
    return replace(cutout, layer=restage(cutout.layer, cutout.backdrop, cutout.backdrop, gain))


def _noisy(cutout: Cutout, random: np.random.Generator) -> Cutout:
    grain = HEAVY_GRAIN * random.standard_normal((*cutout.layer.shape[:2], 1), np.float32)
    pixels = denoise(Picture(cv2.add(cutout.layer[..., :3], grain.repeat(3, axis=2), dtype=cv2.CV_8U))).pixels
    return replace(cutout, layer=np.dstack([pixels, cutout.layer[..., 3]]))


def _smaller(cutout: Cutout) -> Cutout:
    size = [max(round(0.7 * side), 1) for side in cutout.layer.shape[1::-1]]
    return (
        replace(cutout, layer=cv2.resize(cutout.layer, size, interpolation=cv2.INTER_AREA))
        .upright(30)
        .upright(-30)
    )


def _resampled(cutout: Cutout) -> Cutout:
    return cutout.upright(30).upright(-27)
