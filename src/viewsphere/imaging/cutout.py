"""Lifting an object off its background, so that it can be shown over another."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from viewsphere.geometry.camera import Box, Camera
from viewsphere.imaging.backdrop import FAINTEST, filled
from viewsphere.imaging.locate import Region
from viewsphere.imaging.picture import Picture
from viewsphere.imaging.window import CROP_SIZE, Window, cut

#: A larger object is reduced to at most this many pixels across.
LARGEST_SIDE = 256
#: The side of an object's own window, in root-mean-square radii of its silhouette.
RADII_PER_SIDE = 3.7
#: Degrees.
SLIGHT_ROLL = 4.0
#: Backgrounds within this many levels differ by chance, and say nothing of the light.
SAME_COLOUR = 2.5
_NEIGHBOURS = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Cutout:
    """One object, over a flat colour. Its windows are in the pixels of the picture that it came from."""

    #: uint8 RGBA. Its pixels are blocks of `step` picture pixels, from `corner` (x, y) on.
    layer: np.ndarray
    corner: tuple[float, float]
    step: float
    #: The RGB colour behind the object in `layer`.
    backdrop: np.ndarray
    box: Box
    #: The picture's width and height.
    size: tuple[int, int]
    camera: Camera | None = None

    @cached_property
    def window(self) -> Window:
        """The upright window that the silhouette's own position and size define."""
        moments = cv2.moments(cv2.extractChannel(self.layer, 3))
        mass = moments["m00"] or 1.0
        radius = math.sqrt((moments["mu20"] + moments["mu02"]) / mass + 1 / 6)
        x, y = ((moments[m] / mass + 0.5) * self.step - 0.5 for m in ("m10", "m01"))
        return Window(x + self.corner[0], y + self.corner[1], RADII_PER_SIDE * radius * self.step)

    def crop(self, window: Window, camera: Camera | None = None, size: int = CROP_SIZE) -> np.ndarray:
        """uint8 RGBA: the window's content."""
        (left, top), step = self.corner, self.step
        x, y = (window.x - left + 0.5) / step - 0.5, (window.y - top + 0.5) / step - 0.5
        if camera is not None:
            camera = camera._replace(cx=camera.cx - left, cy=camera.cy - top).scaled(1 / step)
        local = Window(x, y, window.side / step, window.roll)
        return cut(self.layer, local, size=size, camera=camera, fill=(*self.backdrop.tolist(), 0))

    def upright(self, roll: float) -> "Cutout":
        """The object with its roll undone, if that is more than a little. Only its `layer` has meaning."""
        if abs((roll + 180) % 360 - 180) < SLIGHT_ROLL:
            return self
        height, width = self.layer.shape[:2]
        side = math.ceil(math.hypot(width, height))
        window = Window((width - 1) / 2, (height - 1) / 2, side, roll)
        return replace(self, layer=cut(self.layer, window, size=side, fill=(*self.backdrop.tolist(), 0)))


def restage(
    crop: np.ndarray, old: np.ndarray, new: np.ndarray, gain: Sequence[float] | np.ndarray = (1, 1, 1)
) -> np.ndarray:
    """An RGBA crop over the colour `old` as it would be over `new`, with the object's light times `gain`."""
    before, after, gains = old.tolist(), new.tolist(), list(map(float, gain))
    if before == after and gains == [1, 1, 1]:
        return crop
    r, g, b = (then - factor * now for now, then, factor in zip(before, after, gains, strict=True))
    rows = (
        [gains[0], 0, 0, -r / 255, r],
        [0, gains[1], 0, -g / 255, g],
        [0, 0, gains[2], -b / 255, b],
        [0, 0, 0, 1, 0],
    )
    return cv2.transform(crop, np.array(rows))


def lift(picture: Picture, region: Region) -> Cutout:
    """The region's object alone, with a soft outline."""
    height, width = picture.pixels.shape[:2]
    box, margin = region.box, 2 * region.step
    left, top = max(int(box.x) - margin, 0), max(int(box.y) - margin, 0)
    right, bottom = min(int(box.x + box.width) + margin, width), min(int(box.y + box.height) + margin, height)
    step = min(math.ceil(max(right - left, bottom - top) / LARGEST_SIDE), right - left, bottom - top)
    size = (right - left) // step, (bottom - top) // step

    def part(image: np.ndarray) -> np.ndarray:
        inside = image[top : top + size[1] * step, left : left + size[0] * step]
        return inside if step == 1 else cv2.resize(inside, size, interpolation=cv2.INTER_AREA)

    def enlarged(image: np.ndarray) -> np.ndarray:
        offset = (step - 1) / 2
        matrix = region.grid() @ np.array([[step, 0, left + offset], [0, step, top + offset], [0, 0, 1]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)

    pixels, reach = part(picture.pixels), cv2.dilate(enlarged(region.mask), _NEIGHBOURS)
    colour = np.zeros(3)
    if picture.mask is not None:
        alpha = part(picture.mask)
        if not picture.premultiplied:
            pixels = cv2.multiply(pixels, cv2.merge([alpha] * 3), scale=1 / 255)
    elif region.backdrop is not None:
        if region.backdrop.flat:
            colour = region.backdrop.pixels[0, 0].astype(float)
            behind = filled(pixels.shape, colour.tolist())
        else:
            behind = enlarged(region.backdrop.pixels)
            colour = np.round(cv2.mean(behind)[:3])
        alpha = _matte(region.backdrop.contrast(pixels, behind), region.backdrop.tolerance)
        if not region.backdrop.flat:
            change = np.subtract(colour, behind, dtype=np.float32) * (1 - alpha[..., None] / np.float32(255))
            pixels = cv2.add(pixels, change, dtype=cv2.CV_8U)
    layer = filled((*alpha.shape, 4), [*colour.tolist(), 0])
    cv2.copyTo(cv2.merge([pixels, alpha]), reach, layer)
    return Cutout(layer, (left, top), step, colour, box, (width, height), picture.camera)


def _matte(contrast: np.ndarray, tolerance: float) -> np.ndarray:
    """Coverage: full inside, and at the outline each pixel's contrast as a share of the strongest nearby."""
    # A low tolerance reaches further out into a blurred outline.
    rim = 1 if tolerance >= FAINTEST else 2
    inside = cv2.erode(
        cv2.threshold(contrast, tolerance, 255, cv2.THRESH_BINARY)[1], _NEIGHBOURS, iterations=rim
    )
    strongest = cv2.max(cv2.dilate(contrast, _NEIGHBOURS), 2 * tolerance)
    return cv2.max(cv2.divide(contrast, strongest, scale=255), inside)
