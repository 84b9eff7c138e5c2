"""The frames of a video, one at a time."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.decode import silence_opencv
from viewsphere.imaging.files import FilePath, file_size, reading
from viewsphere.imaging.levels import check_size

VIDEO_SUFFIXES = frozenset(
    (".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv")
)
#: Some containers only estimate their length, so a video counts as cut short below this share of it.
_WHOLE = 0.9


class Frame(NamedTuple):
    number: int
    #: Seconds from the first frame.
    time: float
    #: Upright uint8 RGB.
    pixels: np.ndarray


def read_frames(path: FilePath) -> Iterator[Frame]:
    """Raises after the last good frame if the video is cut short. Errors leave naming it to the caller."""
    file_size(path)
    silence_opencv()
    # OpenCV gets an open file: it crashes on a name that is not UTF-8, and FFmpeg takes some names for URLs.
    with reading(path) as file:
        capture = cv2.VideoCapture(file, cv2.CAP_FFMPEG, [])
        try:
            yield from _frames(capture)
        finally:
            capture.release()


def _frames(capture: cv2.VideoCapture) -> Iterator[Frame]:
    if not capture.isOpened():
        raise ViewsphereError("is damaged, or is not a video that FFmpeg can read")
    check_size(int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT)))
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
    rate, stated = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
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
    if max(count, time * rate + 1) < _WHOLE * stated - 1:
        raise ViewsphereError(f"is damaged or cut short: it ends after {count} of its {stated:.0f} frames")
