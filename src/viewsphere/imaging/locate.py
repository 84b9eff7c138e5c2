"""Finding the objects in a picture."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box
from viewsphere.imaging.backdrop import Backdrop, estimate_backdrop
from viewsphere.imaging.picture import Picture

#: Objects are looked for in a copy of the picture with at most this many pixels a side.
WORKING_SIDE = 256
#: The fewest pixels of that copy that make an object.
SMALLEST_AREA = 12
#: The most objects that one picture is answered for.
MOST_OBJECTS = 256
#: A background that explains less of the picture's edge than this is clutter.
PLAIN_AGREEMENT = 0.5
#: One that explains this much, to within this many levels, is beyond doubt.
CLEAN_AGREEMENT, CLEAN_TOLERANCE = 0.9, 20
#: A pixel is faint when its contrast is under this share of its object's mean contrast.
FAINT_SHARE = 0.3


@dataclass(frozen=True)
class Region:
    """One object's place in a picture."""

    box: Box
    #: uint8, 255 on the object. Its pixels are blocks of `step` picture pixels, from `corner` (x, y) on.
    mask: np.ndarray
    corner: tuple[int, int]
    step: int
    #: The background, on the grid of `mask`; None when the mask was given.
    backdrop: Backdrop | None = None
    #: False for a box in clutter, where the mask means little.
    plain: bool = True

    @property
    def clean(self) -> bool:
        """Whether the background is so even that the outline can be relied on."""
        backdrop = self.backdrop
        return backdrop is None or (
            backdrop.agreement >= CLEAN_AGREEMENT and backdrop.tolerance < CLEAN_TOLERANCE
        )

    def coverage(self, shape: tuple[int, ...]) -> np.ndarray:
        """The mask on the grid of the whole picture."""
        return cv2.warpAffine(
            self.mask, self.grid()[:2], (shape[1], shape[0]), flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        )

    def grid(self) -> np.ndarray:
        """The homography from picture pixels to those of `mask`."""
        x, y = ((0.5 - start) / self.step - 0.5 for start in self.corner)
        return np.array([[1 / self.step, 0, x], [0, 1 / self.step, y], [0, 0, 1]])


def locate(picture: Picture, background: Picture | None = None, *, split: bool = True) -> list[Region]:
    """The separate objects, largest first. A box holds one; so does a mask, unless it is to be `split`."""
    height, width = picture.pixels.shape[:2]
    x0, y0, x1, y1 = (0, 0, width, height) if picture.box is None else _around(picture.box, width, height)
    longest, shortest = max(x1 - x0, y1 - y0), min(x1 - x0, y1 - y0)
    step = min(max(2 if longest >= 96 else 1, math.ceil(longest / WORKING_SIDE)), shortest)
    size = (x1 - x0) // step, (y1 - y0) // step

    def shrunk(image: np.ndarray) -> np.ndarray:
        part = image[y0 : y0 + size[1] * step, x0 : x0 + size[0] * step]
        return cv2.resize(part, size, interpolation=cv2.INTER_AREA)

    backdrop = None
    if picture.mask is not None:
        mask = shrunk(picture.mask)
    else:
        pixels = shrunk(picture.pixels)
        empty = shrunk(_matched(background, width, height)) if background else None
        mask, backdrop = estimate_backdrop(pixels, empty).separate(pixels)
    plain = backdrop is None or backdrop.agreement >= PLAIN_AGREEMENT
    whole = picture.box is not None or (backdrop is None and not split)
    inside = picture.box and Box(picture.box.x - x0, picture.box.y - y0, *picture.box[2:]).scaled(1 / step)
    regions = [
        Region(Box(x0 + x * step, y0 + y * step, w * step, h * step), part, (x0, y0), step, backdrop, plain)
        for (x, y, w, h), part in _separate(mask, inside, whole, found=backdrop is not None)
    ]
    if picture.box is not None and not (plain and regions):
        return (
            [] if plain else [Region(picture.box, np.full_like(mask, 255), (x0, y0), step, backdrop, False)]
        )
    return regions


def _around(box: Box, width: int, height: int) -> tuple[int, int, int, int]:
    """The box with a margin, which shows the background and forgives a box that is too tight."""
    margin = 0.15 * max(box.width, box.height) + 2
    x0, y0 = min(max(int(box.x - margin), 0), width - 1), min(max(int(box.y - margin), 0), height - 1)
    x1, y1 = math.ceil(box.x + box.width + margin), math.ceil(box.y + box.height + margin)
    return x0, y0, max(min(x1, width), x0 + 1), max(min(y1, height), y0 + 1)


def _matched(background: Picture, width: int, height: int) -> np.ndarray:
    rows, columns = background.pixels.shape[:2]
    if (rows, columns) == (height, width):
        return background.pixels
    if abs(math.log(rows * width / (columns * height))) > 0.02:
        raise ViewsphereError(
            f"The background ({columns} x {rows}) has another shape than the picture ({width} x {height})."
        )
    return cv2.resize(background.pixels, (width, height), interpolation=cv2.INTER_AREA)


def _separate(
    mask: np.ndarray, inside: Box | None, whole: bool, *, found: bool
) -> list[tuple[tuple[int, ...], np.ndarray]]:
    """Each object's box and mask. Fragments go with a larger piece that they nearly touch."""
    outlines = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    pieces = [(cv2.contourArea(line) + len(line) / 2, line) for line in outlines]
    pieces.sort(key=lambda piece: -piece[0])
    if inside is not None:
        pieces = [piece for piece in pieces if _overlap(cv2.boundingRect(piece[1]), inside) > 0.3] or pieces[
            :1
        ]
    groups: list[tuple[float, list[np.ndarray]]] = []
    for area, line in pieces[: 4 * MOST_OBJECTS]:
        if found and groups and area < 4:
            break
        point = line[0, 0].tolist()
        for largest, lines in groups:
            if whole or _belongs(line, area, point, lines[0], largest):
                lines.append(line)
                break
        else:
            if (area >= SMALLEST_AREA or not found) and len(groups) < MOST_OBJECTS:
                groups.append((area, [line]))
    results = []
    for _, lines in groups:
        # A found object is filled in, because parts of it may have the background's colour.
        part = cv2.drawContours(np.zeros_like(mask), lines, -1, 255, cv2.FILLED)
        part = _trimmed(part, cv2.min(part, mask)) if found else cv2.min(part, mask)
        results.append((cv2.boundingRect(part), part))
    return results


def _trimmed(part: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """Drop what is faint and sticks out: a fold in the cloth, a reflection."""
    strong = cv2.threshold(contrast, FAINT_SHARE * cv2.mean(contrast, part)[0], 255, cv2.THRESH_BINARY)[1]
    hull = cv2.convexHull(
        np.concatenate(cv2.findContours(strong, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0])
    )
    return cv2.min(part, cv2.dilate(cv2.fillConvexPoly(strong, hull, 255), None))


def _belongs(line: np.ndarray, area: float, point: list[int], other: np.ndarray, other_area: float) -> bool:
    """Whether a piece lies so close to a larger one that they are taken for one object."""
    reach = math.sqrt(other_area) * (0.2 if area < 0.25 * other_area else 0.06) + 1
    if -cv2.pointPolygonTest(other, point, True) > reach + sum(cv2.boundingRect(line)[2:]):
        return False
    points = line[:: 1 + len(line) // 24, 0].tolist()
    return any(-cv2.pointPolygonTest(other, each, True) <= reach for each in points)


def _overlap(piece: tuple[int, ...], box: Box) -> float:
    """The share of a piece's box that lies within `box`."""
    x, y, width, height = piece
    across = min(x + width, box.x + box.width) - max(x, box.x)
    down = min(y + height, box.y + box.height) - max(y, box.y)
    return max(across, 0) * max(down, 0) / (width * height)
