"""One even, full turn on a turntable, as photos or as a video."""

from dataclasses import dataclass

import cv2

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.video import read_frames
from viewsphere.sources.labels import checked_pose
from viewsphere.sources.paths import Masked
from viewsphere.sources.views import Collection, Shot, View

#: A longer video is thinned evenly: views under a degree apart add time and memory, and nothing else.
MAX_FRAMES = 360
_JPEG = (
    *(cv2.IMWRITE_JPEG_QUALITY, 98),
    *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
)


@dataclass(frozen=True)
class Turntable:
    #: The object turns counter-clockwise, seen from above.
    reverse: bool = False
    elevation: float = 0.0

    def read_photos(self, name: str, pictures: list[Masked]) -> Collection:
        shots = [Shot(path, name=path, mask=mask) for path, mask in pictures]
        return self._collect(name, shots, [index / len(shots) for index in range(len(shots))])

    def read_video(self, name: str, path: str) -> Collection:
        shots, stride = [], 1
        for frame in read_frames(path):
            if frame.number % stride == 0:
                # Compressed, since a turn of raw 4K frames would take 9 GB.
                data = cv2.imencode(".jpg", cv2.cvtColor(frame.pixels, cv2.COLOR_RGB2BGR), _JPEG)[1].tobytes()
                place = f"frame {frame.number}"
                shots.append(Shot(data, name=path, place=place, frame=frame.number, time=frame.time))
            if len(shots) > MAX_FRAMES:
                shots, stride = shots[::2], stride * 2
        if frame.time == 0:
            raise ViewsphereError("has only one frame, which is not a turn")
        # The table turns evenly in time, even where the frames are not even. It ends a frame after the last.
        duration = frame.time * (frame.number + 1) / frame.number
        return self._collect(name, shots, [(shot.time or 0) / duration for shot in shots])

    def _collect(self, name: str, shots: list[Shot], shares: list[float]) -> Collection:
        collection, turn = Collection(), -360 if self.reverse else 360
        for shot, share in zip(shots, shares, strict=True):
            collection.add(View(shot, name, checked_pose(turn * share, self.elevation, 0.0)))
        return collection
