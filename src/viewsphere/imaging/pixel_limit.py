"""Our limit on pixels in place of Pillow's, for our own decoding alone.

Pillow's would refuse a 200-megapixel photo, at a step that varies with the format and the version. Its one
public setting is for the whole process, so raising that for good would weaken the host program's guard.
"""

import re
import struct
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from PIL import Image

from viewsphere.imaging.levels import MAX_PIXELS, check_size

#: The box that gives a picture's width and height in AVIF and HEIC, and how far into a file it is sought.
_EXTENT, _HEADER_BYTES = re.compile(rb"\0\0\0\x14ispe\0{4}(.{8})", re.DOTALL), 1 << 16

_ours = ContextVar("our_limit", default=False)
_setting_lock = threading.Lock()
_check_as_pillow = Image._decompression_bomb_check


def _check(size: tuple[int, int], **options: bool) -> None:
    if _ours.get():
        check_size(max(size[0], 1), max(size[1], 1))
    else:
        _check_as_pillow(size, **options)


vars(Image)["_decompression_bomb_check"] = _check


@contextmanager
def our_limit() -> Iterator[None]:
    """Wherever Pillow checks a size in this thread, `check_size` decides."""
    token = _ours.set(True)
    try:
        yield
    finally:
        _ours.reset(token)


def check_extents(data: bytes) -> None:
    """For AVIF and HEIC, whose libraries would report a picture past their own limits as damaged."""
    for extent in _EXTENT.findall(data, 0, _HEADER_BYTES):
        check_size(*struct.unpack(">II", extent))


def load_pixels(image: Image.Image) -> None:
    """Decode an image whose size has passed `check_size`."""
    if image.format != "AVIF":
        image.load()
        return
    # This decoder reads the setting itself, and allows only half of it.
    with _setting_lock:
        setting, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, 2 * MAX_PIXELS
        try:
            image.load()
        finally:
            Image.MAX_IMAGE_PIXELS = setting
