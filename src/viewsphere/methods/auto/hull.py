"""The visual hull that an object's silhouettes carve, and pictures of it painted from the nearest views.

Cameras are taken as orthographic. Lengths are in crop pixels, from the crop's centre.
"""

from typing import NamedTuple

import cv2
import numpy as np

from viewsphere.geometry.poses import angle_between, rotations
from viewsphere.imaging.cutout import restage
from viewsphere.imaging.window import CROP_SIZE

VOXELS = 48
#: The hull is grown by this much, since every error in a silhouette carves too deep.
GROWTH = 0.4
#: So many views paint one picture.
PAINTERS = 4
#: Silhouettes are measured at this many times the crop's resolution.
FINE = 4
_HALF = CROP_SIZE / 2
_PIXELS = np.arange(CROP_SIZE, dtype=np.float32) + 0.5 - _HALF
_PLANE = np.stack(np.meshgrid(_PIXELS, _PIXELS), axis=-1)
_DEPTHS = np.arange(2 - _HALF, _HALF, 2, dtype=np.float32)


class Surface(NamedTuple):
    """The hull as one camera sees it."""

    #: The camera's line of sight.
    sight: np.ndarray
    #: (CROP_SIZE, CROP_SIZE, 3) the point that each pixel shows, and (CROP_SIZE, CROP_SIZE, 1) its coverage.
    points: np.ndarray
    coverage: np.ndarray


class Hull:
    def __init__(self, crops: np.ndarray, poses: np.ndarray, backdrop: np.ndarray) -> None:
        """From upright RGBA crops over the colour `backdrop`, and their poses."""
        self._backdrop, self._cameras = backdrop, rotations(poses).astype(np.float32)
        self._colours = [restage(crop, backdrop, np.zeros(3)).astype(np.float32) for crop in crops]
        masks = [(cv2.resize(crop[..., 3], None, fx=FINE, fy=FINE) > 127).view(np.uint8) for crop in crops]
        self._framings = _framings(masks, self._cameras)
        steps = ((np.arange(VOXELS) + 0.5) * CROP_SIZE / VOXELS - _HALF).astype(np.float32)
        voxels = np.stack(np.meshgrid(steps, steps, steps, indexing="ij"), axis=-1).reshape(-1, VOXELS, 3)
        least = second = np.full(voxels.shape[:2], np.inf, np.float32)
        for view, mask in enumerate(masks):
            depth = self._sampled(_depth_within(mask), view, voxels, cv2.BORDER_REPLICATE)
            least, second = np.minimum(least, depth), np.minimum(second, np.maximum(least, depth))
        #: How far inside each voxel is, slice below slice. One silhouette may be wrong, so it takes two.
        self._volume = second + GROWTH

    def surface(self, pose: np.ndarray) -> Surface:
        camera = rotations(pose).astype(np.float32)
        views, weights = self._painters(camera[2], np.arange(len(self._cameras)))
        framing = weights @ self._framings[views]
        starts = (_PLANE * framing[2] + framing[:2]) @ camera[:2]
        rays = starts.reshape(-1, 3).T[:, None] + np.outer(camera[2], _DEPTHS)[..., None]
        x, y, z = (rays * (VOXELS / CROP_SIZE) + (VOXELS - 1) / 2).clip(0, VOXELS - 1.001)
        level = np.floor(x)
        near, far = (
            cv2.remap(self._volume[at:], z, level * VOXELS + y, cv2.INTER_LINEAR) for at in (0, VOXELS)
        )
        inside = (near + (x - level) * (far - near)).reshape(-1, CROP_SIZE, CROP_SIZE)
        deepest = inside.max(axis=0)
        entered = _DEPTHS[(inside >= np.minimum(deepest, 0.5)).argmax(axis=0)]
        return Surface(
            camera[2], starts + entered[..., None] * camera[2], (deepest[..., None] + 0.5).clip(0, 1)
        )

    def paint(self, surface: Surface, allowed: np.ndarray) -> np.ndarray:
        """An RGBA crop of a surface, in the colours of the nearest of the allowed views."""
        total = np.zeros_like(self._colours[0])
        for view, weight in zip(*self._painters(surface.sight, allowed), strict=True):
            total += weight * self._sampled(self._colours[view], view, surface.points, cv2.BORDER_CONSTANT)
        # Where the painters see only background there is no colour to be had, and the pixel fades.
        total *= surface.coverage * 260 / (total[..., 3:] + 5)
        return restage(cv2.convertScaleAbs(total), np.zeros(3), self._backdrop)

    def _painters(self, sight: np.ndarray, allowed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest views, with weights that fall to nothing at the next one."""
        closeness = 1 / (angle_between(self._cameras[allowed, 2], sight) + 1)
        *nearest, after = np.argsort(-closeness)[: PAINTERS + 1]
        weights = (closeness[nearest] - closeness[after] + 1e-5) ** 1.5
        return allowed[nearest], (weights / weights.sum()).astype(np.float32)

    def _sampled(self, image: np.ndarray, view: int, points: np.ndarray, border: int) -> np.ndarray:
        shift, scale = self._framings[view, :2], self._framings[view, 2]
        projection = np.column_stack([self._cameras[view, :2] / scale, _HALF - 0.5 - shift / scale])
        return cv2.remap(image, cv2.transform(points, projection), None, cv2.INTER_LINEAR, borderMode=border)


def _depth_within(mask: np.ndarray) -> np.ndarray:
    """For each crop pixel, its distance to the outline: negative outside."""
    inner, outer = (cv2.distanceTransform(each, cv2.DIST_L2, 3).clip(0, 999) for each in (mask, 1 - mask))
    return cv2.resize((inner - outer) / FINE, (CROP_SIZE, CROP_SIZE), interpolation=cv2.INTER_AREA)


def _framings(masks: list[np.ndarray], cameras: np.ndarray) -> np.ndarray:
    """(n, 3): the shift and scale that bring each view's silhouette into agreement with the others.

    Any two picture planes share one direction, and along it both silhouettes must end at the same place.
    """
    count, typical = len(masks), 0.6 * _HALF
    first, second = np.nonzero(np.abs(cameras[:, 2] @ cameras[:, 2].T) < 0.98)
    shared = np.cross(cameras[first, 2], cameras[second, 2])
    shared /= np.linalg.norm(shared, axis=1, keepdims=True)
    terms, gaps = np.zeros((len(shared), count, 3), np.float32), np.zeros(len(shared), np.float32)
    for view, mask in enumerate(masks):
        if not mask.any():
            continue
        corners = (cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 2) + 0.5) / FINE - _HALF
        for sign, pairs in ((1, first == view), (-1, second == view)):
            along = shared[pairs] @ cameras[view, :2].T
            ends = (along @ corners.T).max(axis=1)
            terms[pairs, view] = sign * np.column_stack([along, ends / typical])
            gaps[pairs] -= sign * ends
    matrix = terms.reshape(len(shared), 3 * count)
    # Shrinking everything would close the gaps too, so scales are held back more than shifts.
    solution = np.linalg.solve(matrix.T @ matrix + np.diag(np.tile([0.05, 0.05, 3], count)), matrix.T @ gaps)
    shifts, growths = solution.reshape(count, 3)[:, :2], solution[2::3] / typical
    return np.column_stack([shifts, (1 + growths - growths.mean()).clip(0.5, 2)]).astype(np.float32)
