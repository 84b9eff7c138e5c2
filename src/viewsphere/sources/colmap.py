"""A COLMAP reconstruction of one object."""

import os
import re
from functools import partial
from pathlib import Path

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import ObjectFrame
from viewsphere.geometry.poses import angle_between
from viewsphere.sources.calibrated import (
    Intrinsics,
    Station,
    add_views,
    common_centre,
    describe,
    fitted,
    present,
    world_axes,
)
from viewsphere.sources.colmap_files import read_model
from viewsphere.sources.paths import Finder, folder_name, natural_key
from viewsphere.sources.text import numbers
from viewsphere.sources.views import Collection, Shot

_MODEL_FILE = re.compile(r"(cameras|images|points3D)\.(bin|txt)")
_MODEL_FOLDERS = (".", "0", "sparse", "sparse/0", "colmap/sparse/0")
#: Folders inside a project, which do not name its object.
_INNER = re.compile(r"sparse|colmap|dense|distorted|text|txt|model", re.IGNORECASE)
#: A world whose +Z is this close to the cameras' up, in degrees, was levelled on purpose.
_LEVEL = 10.0


def find_model(path: str) -> tuple[str, str] | None:
    """The folder and the files' ending, for a project, a model's folder or one of the model's files."""
    if os.path.isdir(path):
        options = [(os.path.join(path, inner), end) for inner in _MODEL_FOLDERS for end in (".bin", ".txt")]
    else:
        match = _MODEL_FILE.fullmatch(os.path.basename(path))
        options = [(os.path.dirname(path), f".{match[2]}")] if match else []
    for folder, ending in options:
        if os.path.isfile(os.path.join(folder, f"cameras{ending}")):
            return os.path.normpath(folder), ending
    return None


def read_colmap(folder: str, ending: str, up: str | None) -> Collection:
    cameras, images = read_model(folder, ending)
    # The ids are in no order, and the order must not depend on them.
    images.sort(key=lambda image: natural_key(image.name))
    collection, source = Collection(), os.path.join(folder, f"images{ending}")
    finder = _picture_folder(folder, [image.name for image in images[:50]])
    listing, intrinsics = [], {}
    for image in images:
        with collection.noting(f"{source}: {image.name}"):
            if image.camera not in cameras:
                raise ViewsphereError(f"its camera, {image.camera}, is not in cameras{ending}")
            pose = numbers(image.pose, "the pose", 7)
            shot = Shot(finder.path(image.name), name=image.name, place=source)
            listing.append(Station(shot, _rotation(pose[:4]), pose[4:]))
            intrinsics[image.name] = cameras[image.camera]
    stations = []
    for station in present(listing, collection, source):
        with collection.noting(source):
            stations.append(fitted(station, partial(_stated, intrinsics[str(station.shot.name)])))
    if stations:
        add_views(collection, _project_name(folder), stations, choose_frame(stations, up))
    return collection


def _stated(intrinsics: Intrinsics, _width: int, _height: int) -> Intrinsics:
    return intrinsics


def _rotation(quaternion: np.ndarray) -> np.ndarray:
    length = np.linalg.norm(quaternion)
    if abs(length - 1) > 0.05:
        raise ViewsphereError(f"its quaternion has length {length:.3g}, not 1")
    w, x, y, z = quaternion / length
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * w * cross + 2 * cross @ cross


def _picture_folder(folder: str, names: list[str]) -> Finder:
    """The model does not say where its pictures are, so take the nearest usual place with most of them."""
    above = [os.path.normpath(os.path.join(folder, *[".."] * steps)) for steps in range(4)]
    finders = [Finder(os.path.join(top, inner)) for top in above for inner in ("input", "images", "")]
    if "distorted" not in Path(os.path.abspath(folder)).parts[-3:]:
        # Gaussian splatting keeps the photos in `input`, and their undistorted copies in `images`.
        finders[::3], finders[1::3] = finders[1::3], finders[::3]
    return max(finders, key=lambda finder: sum(os.path.isfile(finder.path(name)) for name in names))


def _project_name(folder: str) -> str:
    path = Path(os.path.abspath(folder))
    if path.name.isdecimal() and _INNER.fullmatch(path.parent.name):
        path = path.parent
    while _INNER.fullmatch(path.name):
        path = path.parent
    return folder_name(path)


def choose_frame(stations: list[Station], up: str | None) -> ObjectFrame:
    """COLMAP's world may lie any way round, so unless `up` vouches for it, the cameras decide."""
    centre, upward = common_centre(stations), _upward(stations)
    about = f"about {describe(centre)}, where the cameras look"
    if up or angle_between(upward, (0, 0, 1)) < _LEVEL:
        return ObjectFrame(centre, world_axes(up), f"the world's axes, {(up or 'z').upper()} up, {about}")
    towards = np.array([-station.translation @ station.rotation - centre for station in stations])
    sideways = np.cross(upward, towards)
    lengths = np.linalg.norm(sideways, axis=1)
    if lengths.max() < 1e-9:
        raise ViewsphereError("its cameras all stand on one vertical line, so they show no azimuth")
    first = int(np.argmax(lengths > 0.3 * lengths.max()))  # A camera near a pole has no steady azimuth.
    y_axis = sideways[first] / lengths[first]
    note = (
        f"+Z is COLMAP's {describe(upward)}, which keeps the photos level, "
        f"and azimuth 0 is at {stations[first].shot.name}, {about}"
    )
    return ObjectFrame(centre, np.array([np.cross(y_axis, upward), y_axis, upward]), note)


def _upward(stations: list[Station]) -> np.ndarray:
    """People tilt a camera up and down freely but keep it level, so up is square to every picture's rows."""
    rows = np.array([station.rotation[0] for station in stations])
    tops = -np.mean([station.rotation[1] for station in stations], axis=0)
    # The small second term decides along a short arc, whose rows are all nearly parallel.
    tilts, axes = np.linalg.eigh(rows.T @ rows / len(rows) - 1e-3 * np.outer(tops, tops))
    if tilts[0] > 0.1 and np.linalg.norm(tops) > 0.1:  # They were not kept level after all.
        return tops / np.linalg.norm(tops)
    return axes[:, 0] * np.copysign(1, axes[:, 0] @ tops)
