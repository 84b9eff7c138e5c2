"""From photos with known cameras to views: what `transforms.json`, COLMAP and BOP have in common."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Camera, ObjectFrame
from viewsphere.geometry.poses import Y_UP_TO_Z_UP, nearest_rotation
from viewsphere.imaging.decode import open_picture
from viewsphere.imaging.loading import Lens, as_camera
from viewsphere.sources.labels import listed
from viewsphere.sources.text import naming
from viewsphere.sources.views import Collection, Facts, Shot, View

#: The clockwise quarter turns that each EXIF orientation asks for. The other four also mirror.
_QUARTER_TURNS = {1: 0, 6: 1, 3: 2, 8: 3}
_QUARTER_TURN = np.array([[0.0, -1.0, 0.0], [1.0, 0.0, 0.0], [0.0, 0.0, 1.0]])
#: Stored rotations are rounded, BOP's by up to 0.01. Beyond this a matrix is something else.
_SKEW = 0.05


@dataclass(frozen=True)
class Station:
    """A shot, and the transform from the source's coordinates to its camera's (OpenCV's axes)."""

    shot: Shot
    rotation: np.ndarray
    translation: np.ndarray

    def view(self, name: str, frame: ObjectFrame) -> View:
        if (self.rotation @ frame.centre + self.translation)[2] <= 0:
            raise ViewsphereError("the camera faces away from the object's centre")
        pose, position = frame.view(self.rotation, self.translation)
        return View(self.shot, name, pose, position if self.shot.camera else None)


@dataclass(frozen=True)
class Intrinsics:
    """A camera as NeRF's tools and COLMAP state it: the first pixel's centre is at (0.5, 0.5)."""

    width: float
    height: float
    fx: float
    fy: float
    cx: float
    cy: float
    lens: Lens | None = None

    def fits(self, width: int, height: int) -> bool:
        """Whether a picture has this shape, though it may have been resized since."""
        if min(self.width, self.height) < 1:
            return False
        return abs(width * self.height - height * self.width) <= 1.5 * max(self.width, self.height)

    def camera(self, width: int, height: int) -> Camera:
        across, down = width / self.width, height / self.height
        return as_camera((self.fx * across, self.fy * down, self.cx * across - 0.5, self.cy * down - 0.5))


def as_rotation(matrix: np.ndarray, what: str) -> np.ndarray:
    """The rotation that a rounded, and maybe evenly scaled, 3 x 3 matrix stands for."""
    rotation = nearest_rotation(matrix)
    scale = np.cbrt(np.linalg.det(matrix))
    if scale < 1e-9 or np.abs(matrix / scale - rotation).max() > _SKEW:
        raise ViewsphereError(f"{what} is not a rotation: it mirrors, flattens or shears")
    return rotation


def world_axes(up: str | None) -> np.ndarray:
    return Y_UP_TO_Z_UP if up == "y" else np.eye(3)


def fitted(station: Station, intrinsics: Callable[[int, int], Intrinsics | None]) -> Station:
    """The station with the camera of its picture as we read it: at the file's size, and upright.

    `intrinsics` takes the stored width and height, for sources that do not state them.
    """
    with naming(str(station.shot.name)):
        picture = open_picture(station.shot.image)
        if picture.orientation not in _QUARTER_TURNS:
            raise ViewsphereError("its EXIF orientation mirrors it, which no camera pose can follow")
        turns, upright = _QUARTER_TURNS[picture.orientation], (picture.width, picture.height)
        width, height = upright[::-1] if turns % 2 else upright
        if stated := intrinsics(width, height):
            if not stated.fits(width, height):
                # Calibration is nearly always of the stored pixels, but the size shows when it was not.
                (width, height), turns = upright, 0
            if not stated.fits(width, height):
                raise ViewsphereError(
                    f"is {width} x {height}, but its camera is for {stated.width:g} x {stated.height:g}"
                )
            lens = stated.lens if stated.lens and any(stated.lens.coefficients) else None
            shot = replace(station.shot, camera=stated.camera(width, height), lens=lens)
            station = replace(station, shot=shot)
    for _ in range(turns):
        station, width, height = _turned(station, height), height, width
    return station


def _turned(station: Station, height: int) -> Station:
    """The station of the same picture, turned a quarter clockwise."""
    camera, lens = station.shot.camera, station.shot.lens
    if camera:
        camera = Camera(camera.fy, camera.fx, height - 1 - camera.cy, camera.cx)
    if lens and not lens.fisheye:
        k1, k2, p1, p2, *rest = lens.coefficients
        lens = Lens((k1, k2, p2, -p1, *rest))  # (p2, p1) is a vector in the picture.
    shot = replace(station.shot, camera=camera, lens=lens)
    return Station(shot, _QUARTER_TURN @ station.rotation, _QUARTER_TURN @ station.translation)


def common_centre(stations: list[Station]) -> np.ndarray:
    """The point nearest to all the optical axes; of several such points, the one nearest to the origin."""
    across = np.concatenate([station.rotation[:2] for station in stations])
    offsets = np.concatenate([station.translation[:2] for station in stations])
    centre = np.linalg.lstsq(across, -offsets, rcond=0.01)[0]
    # Cameras that were aimed at the origin should give it exactly, and not the rounding of their matrices.
    distance = np.median([np.linalg.norm(station.translation) for station in stations])
    return np.where(np.abs(centre) < 1e-6 * distance, 0.0, centre)


def present(stations: list[Station], collection: Collection, source: str) -> list[Station]:
    """Those whose picture exists. People delete blurred photos after calibrating, so a few may not."""
    missing = [str(station.shot.name) for station in stations if not os.path.exists(station.shot.image)]
    count = f"{len(missing)} of the {len(stations)} pictures"
    if 2 * len(missing) > len(stations):
        raise ViewsphereError(f"{count} that it lists are missing: {listed(missing)}")
    if missing:
        collection.notes.append(f"{source}: passed over {count}, which are missing: {listed(missing)}")
    return [station for station in stations if os.path.exists(station.shot.image)]


def add_views(collection: Collection, name: str, stations: list[Station], frame: ObjectFrame) -> None:
    """Add the views of a source that shows one object and does not name it."""
    collection.unnamed.add(name)
    for station in stations:
        with collection.noting(station.shot.label):
            collection.add(station.view(name, frame), Facts(frame))


def describe(vector: np.ndarray) -> str:
    return f"({', '.join(f'{value + 0.0:.4g}' for value in vector)})"
