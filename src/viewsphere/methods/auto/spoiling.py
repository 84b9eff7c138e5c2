"""Made-up blur, noise and light, which teach the metrics what to ignore."""

from collections.abc import Sequence

import cv2
import numpy as np

from viewsphere.imaging.cutout import restage
from viewsphere.imaging.signature import signature

RELIT_VIEWS = 6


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


def wobbles(squares: Sequence[np.ndarray], signatures: np.ndarray) -> np.ndarray:
    """What other light, then blur or noise, does to some of the signatures."""
    random, black = np.random.default_rng(int(signatures[0].sum())), np.zeros(3)
    rows = np.linspace(0, len(squares), RELIT_VIEWS, endpoint=False).astype(int)
    gains = np.linspace(0.7, 1.25, RELIT_VIEWS)[:, None] * random.uniform(0.9, 1.1, (RELIT_VIEWS, 3))
    changed = [
        restage(squares[row], black, black, gain)
        for row, gain in zip(rows, random.permutation(gains), strict=True)
    ]
    changed[:2] = degraded(changed[:2])
    return (
        (np.array([signature(square) for square in changed], int) - signatures[rows])
        .clip(-127, 127)
        .astype(np.int8)
    )
