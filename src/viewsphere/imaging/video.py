"""The frames of a video, one at a time."""

from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.decode import silence_opencv
from viewsphere.imaging.files import FilePath, file_size, reading
from viewsphere.imaging.levels import check_size

VIDEO_SUFFIXES = frozenset(
    (".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv")
)
#: A frame that still decodes this soon after a failed one shows that the video had not ended.
_RETRIES = 100
_MATROSKA, _SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
#: The top level of an MP4 or QuickTime file.
_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"uuid", b"sidx")


class Frame(NamedTuple):
    number: int
    #: Seconds from the first frame.
    time: float
    #: Upright uint8 RGB.
    pixels: np.ndarray


def read_frames(path: FilePath) -> Iterator[Frame]:
    """Raises after the last good frame if the video is cut short. Errors leave naming it to the caller."""
    size = file_size(path)
    silence_opencv()
    # OpenCV gets an open file: it crashes on a name that is not UTF-8, and FFmpeg takes some names for URLs.
    with reading(path) as file:
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])
        try:
            yield from _frames(capture)
        finally:
            capture.release()
        if (stated := _stated_size(file, size)) > size:
            raise ViewsphereError(f"is cut short: it has {size:,} of its {stated:,} bytes")


def _frames(capture: cv2.VideoCapture) -> Iterator[Frame]:
    if not capture.isOpened():
        raise ViewsphereError("is damaged, or is not a video that FFmpeg can read")
    check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    rate = capture.get(cv2.CAP_PROP_FPS)
    step = 1 / rate if rate > 0 else 0.0
    count, time = 0, 0.0
    while (pixels := capture.read()[1]) is not None:
        # Phones vary their frame rate, so the frame's own stamp comes first; raw streams have none.
        stamp = capture.get(cv2.CAP_PROP_POS_MSEC) / 1000
        if count == 0:
            start = stamp
        else:
            time = stamp - start if stamp - start > time else time + step
        yield Frame(count, round(time, 6), cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))
        count += 1
    if count == 0:
        raise ViewsphereError("has no frame that can be decoded")
    if any(capture.grab() for _ in range(_RETRIES)):
        raise ViewsphereError(f"is damaged at frame {count}")


def _stated_size(file: BinaryIO, size: int) -> int:
    """How many bytes the container says that it has.

    FFmpeg ends a cut file like a whole one, and the frame count tells nothing: a trimmed clip overstates it.
    """
    file.seek(0)
    head = file.read(256)
    if head.startswith(b"RIFF"):
        return 8 + int.from_bytes(head[4:8], "little")
    if head.startswith(_MATROSKA) and 0 < (start := head.find(_SEGMENT) + 4) < len(head):
        width = 9 - head[start].bit_length()  # Its first set bit tells how wide the number is.
        unknown = 2 ** (7 * width) - 1
        length = int.from_bytes(head[start : start + width]) & unknown
        return size if length == unknown else start + width + length
    end = 0
    while head[4:8] in _BOXES:
        length = int.from_bytes(head[:4])
        length = int.from_bytes(head[8:16]) if length == 1 else length
        end += length if length >= 8 else size - end
        file.seek(min(end, size))
        head = file.read(16)
    return end
