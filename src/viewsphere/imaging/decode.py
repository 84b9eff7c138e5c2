"""From a path, bytes, an array or a Pillow image to upright samples."""

import os
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import read_bytes
from viewsphere.imaging.levels import as_samples, check_size
from viewsphere.imaging.png import SIGNATURE, check_png

MAX_FILE_BYTES = 2_000_000_000
PICTURE_SUFFIXES = frozenset(
    {".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".webp", ".bmp", ".gif"}
    | {".pbm", ".pgm", ".ppm", ".pnm", ".heic", ".heif", ".hif", ".avif"}
)


class Opened(NamedTuple):
    """A picture whose size is known and within the limits, but which may not be decoded yet."""

    #: After EXIF rotation.
    width: int
    height: int
    #: Takes the largest power of two that the picture may be reduced by. Gives upright samples of any dtype,
    #: (height, width) or (height, width, 2 to 4), and the factor that the decoder did reduce them by.
    read: Callable[[int], tuple[np.ndarray, int]]
    #: The EXIF orientation that `read` applies.
    orientation: int = 1
    lossy: bool = False


def open_picture(image: Any) -> Opened:
    """Errors give the cause and leave naming the picture to the caller."""
    if isinstance(image, str | os.PathLike):
        image = read_bytes(image, MAX_FILE_BYTES)
    if isinstance(image, bytes | bytearray | memoryview):
        return _open_encoded(bytes(image))
    # Nobody can hold a Pillow image unless Pillow is loaded, and loading it takes a hundred decodes' time.
    if isinstance(image, getattr(sys.modules.get("PIL.Image"), "Image", ())):
        from viewsphere.imaging.pillow import open_image

        return open_image(cast(Any, image))
    samples = as_samples(image)
    return Opened(samples.shape[1], samples.shape[0], lambda _: (samples, 1))


def _open_encoded(data: bytes) -> Opened:
    if not data:
        raise ViewsphereError("is empty")
    png = check_png(data) if data.startswith(SIGNATURE) else None
    if png:
        check_size(png.width, png.height)
        if png.plain:
            rgb = (png.colour_type, png.depth) == (2, 8)
            return Opened(png.width, png.height, lambda _: (decode_with_opencv(png.bare, rgb=rgb), 1))
    from viewsphere.imaging.pillow import open_file

    return open_file(data, png)


def decode_with_opencv(data: bytes, *, rgb: bool = False) -> np.ndarray:
    """Samples in RGB order, at the file's own depth. `rgb` says that they are eight-bit colour."""
    try:
        samples = cv2.imdecode(
            np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB if rgb else cv2.IMREAD_UNCHANGED
        )
    except cv2.error:
        samples = None
    if samples is None:
        raise ViewsphereError("is damaged or cut short")
    if rgb or samples.ndim == 2:
        return samples
    return cv2.cvtColor(samples, cv2.COLOR_BGR2RGB if samples.shape[2] == 3 else cv2.COLOR_BGRA2RGBA)


def silence_opencv() -> None:
    """Stop OpenCV and its FFmpeg from logging what we report ourselves, unless the user asked them to."""
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    if "OPENCV_LOG_LEVEL" not in os.environ:
        cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
