"""Drawing answers on a picture."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from viewsphere.geometry.camera import Camera
from viewsphere.imaging.picture import Picture

KNOWN_COLOUR, UNKNOWN_COLOUR = (255, 205, 50), (225, 225, 225)
#: X, Y and Z are red, green and blue, as in CAD programs.
AXIS_COLOURS = ((240, 50, 50), (40, 205, 70), (60, 130, 255))
OUTLINE = (20, 20, 20)
#: OpenCV takes positions between pixels as whole numbers with this many binary places.
_PLACES = 4


class Mark(NamedTuple):
    """What to draw for one object."""

    box: Sequence[float]
    label: str
    known: bool
    #: 3 x 3, from the object to the camera.
    rotation: Any = None


def draw(picture: Picture, marks: Sequence[Mark]) -> Image.Image:
    """A copy of the picture with each mark's box, axes and label, at a weight that suits its size."""
    pixels = picture.pixels.copy()
    weight = max(1, round(max(pixels.shape[:2]) / 400))
    for mark in marks:
        corner, size = np.array(mark.box[:2]) - 0.5, np.array(mark.box[2:])
        for colour, thickness in ((OUTLINE, weight + 2), (_colour(mark), weight)):
            cv2.rectangle(pixels, _point(corner), _point(corner + size), colour, thickness, shift=_PLACES)
        if mark.rotation is not None:
            _draw_axes(
                pixels, corner + size / 2, 0.45 * size.max(), mark.rotation, picture.camera, weight + 1
            )
    image = Image.fromarray(pixels)
    for mark in marks:
        _draw_label(image, mark, max(10, max(image.size) // 45))
    return image


def _draw_axes(
    pixels: np.ndarray, origin: np.ndarray, length: float, rotation: Any, camera: Camera | None, weight: int
) -> None:
    axes = np.asarray(rotation).T
    ray = np.array([0.0, 0.0, 1.0]) if camera is None else camera.ray(*origin)
    # Off the optical axis, a step away from the camera is also a step towards the picture's middle.
    steps = axes[:, :2] - axes[:, 2:] * ray[:2] / ray[2]
    for axis in np.argsort(-axes @ ray):
        ends = _point(origin), _point(origin + length * steps[axis])
        for colour, thickness in ((OUTLINE, weight + max(1, weight // 2)), (AXIS_COLOURS[axis], weight)):
            cv2.line(pixels, *ends, colour, thickness, cv2.LINE_AA, _PLACES)


def _draw_label(image: Image.Image, mark: Mark, size: int) -> None:
    """Above the box, moved as far as it takes to stay in the picture."""
    font, margin = _font(size), size // 4
    width, height = font.getlength(mark.label) + 2 * margin, size + 2 * margin
    left = max(0.0, min(mark.box[0], image.width - width))
    top = max(0.0, mark.box[1] - height)
    canvas = ImageDraw.Draw(image)
    canvas.rectangle((left, top, left + width, top + height - 1), fill=_colour(mark))
    canvas.text((left + margin, top + height / 2), mark.label, fill=OUTLINE, font=font, anchor="lm")


@lru_cache(maxsize=8)
def _font(size: int) -> ImageFont.FreeTypeFont:
    """DejaVu Sans has Latin, Greek, Cyrillic, Arabic and Hebrew. Pillow's own font lacks even accents."""
    return ImageFont.truetype(Path(__file__).with_name("font") / "DejaVuSans.ttf", size)


def _colour(mark: Mark) -> tuple[int, int, int]:
    return KNOWN_COLOUR if mark.known else UNKNOWN_COLOUR


def _point(position: np.ndarray) -> list[int]:
    return np.clip(np.round(position * 2**_PLACES), -(2**30), 2**30).astype(int).tolist()
