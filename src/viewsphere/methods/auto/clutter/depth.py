"""Rough depth for each view, from how its pixels move in the neighbouring views."""

import cv2
import numpy as np

from viewsphere.geometry.poses import angle_between

#: The depths that are tried, as shares of the crop's side.
PLANES = np.linspace(-0.42, 0.42, 13, dtype=np.float32)
#: A view is compared with this many neighbours, if they lie between these angles from it, in degrees.
NEIGHBOURS, NEAREST, FARTHEST = 4, 3.0, 36.0
#: The side of the square over which differences are averaged.
SUPPORT = 5
#: Depths whose differences are within about this many grey levels of the least are averaged.
TIE = 1.5


def depth_maps(crops: np.ndarray, matrices: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Depth (n, side, side) beyond the object's centre, in crop pixels, by a plane sweep.

    `crops` are premultiplied RGBA and `matrices` their rotations. A view without neighbours is left flat.
    """
    side = crops.shape[1]
    planes = PLANES * side
    depths = np.zeros(crops.shape[:3], np.float32)
    gaps = angle_between(matrices[:, None, 2], matrices[:, 2])
    gaps[np.isnan(gaps) | (gaps < NEAREST)] = np.inf
    for view, crop in enumerate(crops):
        others = [other for other in np.argsort(gaps[view])[:NEIGHBOURS] if gaps[view, other] <= FARTHEST]
        if not others:
            continue
        own = np.tile(crop, (len(planes), 1, 1))
        cost = np.zeros(own.shape, np.float32)
        for other in others:
            turn = (matrices[other] @ matrices[view].T)[:2]
            start = centres[other] - turn[:, :2] @ centres[view]
            cost += cv2.absdiff(_swept(crops[other], turn, start, planes), own)
        cost = cv2.blur(cost @ np.full(4, 0.25 / len(others), np.float32), (SUPPORT, SUPPORT))
        cost = cost.reshape(len(planes), -1)
        weights = np.exp(np.maximum((cost.min(axis=0) - cost) / TIE, -30))
        depths[view] = (planes @ weights / weights.sum(axis=0)).reshape(side, side)
    return depths


def _swept(crop: np.ndarray, turn: np.ndarray, start: np.ndarray, planes: np.ndarray) -> np.ndarray:
    """A neighbour as it would look from here if it lay flat at each depth, one below the other."""
    warp, pictures = turn.copy(), []
    for shift in start + planes[:, None] * turn[:, 2]:
        warp[:, 2] = shift
        pictures.append(
            cv2.warpAffine(crop, warp, crop.shape[:2], flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
        )
    return np.concatenate(pictures)
