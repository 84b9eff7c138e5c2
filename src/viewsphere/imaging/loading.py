"""From what a user gives to a checked `Picture`: eight-bit, reduced if large, and undistorted."""

import math
import os
from typing import Any, NamedTuple

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box, Camera
from viewsphere.imaging.decode import open_picture
from viewsphere.imaging.levels import eight_bit, split_alpha
from viewsphere.imaging.picture import Picture

#: A large picture is halved for as long as its long side and its object keep these sizes in pixels.
LONG_SIDE = 960
OBJECT_SIDE = 128
#: No pixel coordinate or focal length comes near this, and sums of squares of it stay finite in float32.
_HUGE = 1e9


class Lens(NamedTuple):
    """Distortion in OpenCV's order: k1, k2, p1, p2, k3 to k6; or k1 to k4 for a fisheye."""

    coefficients: tuple[float, ...]
    fisheye: bool = False


def load_picture(
    image: Any, mask: Any, box: Any, camera: Any, lens: Lens | None, *, full_size: bool
) -> Picture:
    """Errors give the cause and leave naming the picture to the caller."""
    opened = open_picture(image)
    width, height = opened.width, opened.height
    box = None if box is None else _within(as_box(box), width, height)
    camera = None if camera is None else as_camera(camera)
    mask = None if mask is None else _read_mask(mask, width, height)
    factor = 1 if full_size else _reduction(width, height, box, mask)

    samples, done = opened.read(factor)
    colour, alpha = split_alpha(samples)
    pixels, premultiplied = eight_bit(colour), alpha is not None and mask is None
    if alpha is not None:
        pixels = _over_black(pixels, alpha)
        if mask is None:
            mask, factor = alpha, min(factor, _reduction(width, height, box, alpha))
    if factor > 1:
        size = (width // factor, height // factor)
        pixels = _reduced(pixels, factor // done, size)
        mask = None if mask is None else _reduced(mask, factor, size)
        box = box and box.scaled(1 / factor)
        camera = camera and camera.scaled(1 / factor)
    pixels = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else np.ascontiguousarray(pixels)
    if lens and camera:
        pixels, mask = _undistorted(pixels, mask, camera, lens)
    return Picture(pixels, mask, box, camera, float(factor), premultiplied)


def as_box(values: Any) -> Box:
    """Check a user's x, y, width, height."""
    box = Box(*_four_numbers(values, "a box is four numbers: x, y, width, height"))
    if box.width <= 0 or box.height <= 0:
        raise ViewsphereError(f"a box needs a positive width and height, not {box.width:g} x {box.height:g}")
    if max(box.width, box.height) < 1:
        raise ViewsphereError("the box is smaller than a pixel: give pixels, not shares of the picture")
    return box


def as_camera(values: Any) -> Camera:
    """Check a user's fx, fy, cx, cy, or 3 x 3 matrix."""
    if not isinstance(values, Camera):
        matrix = np.asarray(values, dtype=object)
        if matrix.shape == (3, 3) and matrix[2].tolist() == [0, 0, 1]:
            values = matrix[[0, 1, 0, 1], [0, 1, 2, 2]]
    camera = Camera(*_four_numbers(values, "a camera is four numbers: fx, fy, cx, cy"))
    if min(camera.fx, camera.fy) < 1:
        raise ViewsphereError(
            f"a camera's focal lengths are positive and in pixels, not {camera.fx:g} and {camera.fy:g}"
        )
    return camera


def _four_numbers(values: Any, rule: str) -> list[float]:
    try:
        numbers = [] if isinstance(values, str | bytes) else [float(value) for value in values]
    except (TypeError, ValueError, OverflowError):
        numbers = []
    if len(numbers) != 4 or not all(abs(number) < _HUGE for number in numbers):
        raise ViewsphereError(f"{rule}; not {values!r:.80}")
    return numbers


def _within(box: Box, width: int, height: int) -> Box:
    """A box may reach past the edges, as round an object that is cut off, but it has to touch the picture."""
    if box.x >= width or box.y >= height or box.x + box.width <= 0 or box.y + box.height <= 0:
        numbers = ", ".join(f"{value:g}" for value in box)
        raise ViewsphereError(f"the box {numbers} lies outside the {width} x {height} picture")
    return box


def _read_mask(source: Any, width: int, height: int) -> np.ndarray:
    try:
        opened = open_picture(source)
        if (opened.width, opened.height) != (width, height):
            raise ViewsphereError(
                f"is {opened.width} x {opened.height}, but the picture is {width} x {height}"
            )
        samples, alpha = split_alpha(opened.read(1)[0])
    except ViewsphereError as error:
        name = f" {os.fspath(source)}:" if isinstance(source, str | os.PathLike) else ""
        raise ViewsphereError(f"the mask{name} {error}") from error
    if alpha is not None:
        samples = alpha
    # JPEG leaves faint ripples round every edge, which are not the object.
    inside = samples > samples.max() // 2 if opened.lossy else samples != 0
    if inside.ndim == 3:
        inside = inside[..., 0] | inside[..., 1] | inside[..., 2]
    return np.ascontiguousarray(inside * np.uint8(255))


def _reduction(width: int, height: int, box: Box | None, mask: np.ndarray | None) -> int:
    """A power of two, since JPEG reduces by no other factor, and a photo must read alike in every format."""
    room = min(max(width, height) / LONG_SIDE, min(width, height) / OBJECT_SIDE)
    if room >= 2 and box is not None:
        room = min(room, max(box.width, box.height) / OBJECT_SIDE)
    if room >= 2 and mask is not None:
        room = min(room, max(cv2.boundingRect(mask)[2:]) / OBJECT_SIDE)
    return 2 ** int(math.log2(room)) if room >= 2 else 1


def _reduced(samples: np.ndarray, factor: int, size: tuple[int, int]) -> np.ndarray:
    """Averages over blocks. Leftover rows and columns go, so that the scale is exact."""
    samples = samples[: size[1] * factor, : size[0] * factor]
    return samples if factor == 1 else cv2.resize(samples, size, interpolation=cv2.INTER_AREA)


def _over_black(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    weights = alpha if pixels.ndim == 2 else cv2.cvtColor(alpha, cv2.COLOR_GRAY2RGB)
    return cv2.multiply(pixels, weights, scale=1 / 255)


def _undistorted(
    pixels: np.ndarray, mask: np.ndarray | None, camera: Camera, lens: Lens
) -> tuple[np.ndarray, np.ndarray | None]:
    mapper = cv2.fisheye.initUndistortRectifyMap if lens.fisheye else cv2.initUndistortRectifyMap
    matrix = camera.matrix()
    maps = mapper(matrix, np.array(lens.coefficients), np.eye(3), matrix, pixels.shape[1::-1], cv2.CV_32FC1)
    # Black corners would look like an object against a plain background.
    pixels = cv2.remap(pixels, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return pixels, None if mask is None else cv2.remap(mask, *maps, cv2.INTER_LINEAR)
