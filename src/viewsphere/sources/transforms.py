"""`transforms.json`, as NeRF's Blender scenes, Instant NGP and nerfstudio write it."""

import math
import os
import re
from functools import partial
from typing import Any

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import ObjectFrame
from viewsphere.geometry.poses import OPENGL_TO_OPENCV
from viewsphere.imaging.decode import PICTURE_SUFFIXES
from viewsphere.imaging.loading import Lens
from viewsphere.sources.calibrated import (
    Intrinsics,
    Station,
    add_views,
    as_rotation,
    common_centre,
    describe,
    fitted,
    present,
    world_axes,
)
from viewsphere.sources.paths import Finder, folder_name, suffix
from viewsphere.sources.text import number, numbers, read_json, records
from viewsphere.sources.views import Collection, Shot

MAX_FRAMES = 100_000
_PERSPECTIVE = ("OPENCV", "PINHOLE", "SIMPLE_PINHOLE", "RADIAL", "SIMPLE_RADIAL", "PERSPECTIVE")
_DISTORTION = ("k1", "k2", "k3", "k4", "p1", "p2")
_NUMBERS = ("w", "h", "fl_x", "fl_y", "cx", "cy", "camera_angle_x", "camera_angle_y", *_DISTORTION)
#: What the file may state once for all frames, and a frame for itself.
_SETTINGS = (*_NUMBERS, "camera_model", "is_fisheye", "distortion_params")
_HELD_OUT = re.compile(r"transforms_(?:val|test)\.json$")


def read_transforms(path: str, up: str | None) -> Collection:
    collection = Collection()
    listing, settings = _stations(path, collection)
    stations = []
    for station in present(listing, collection, path):
        with collection.noting(str(station.shot.place)):
            stations.append(fitted(station, partial(_intrinsics, settings[station.shot.place])))
    if stations:
        centre = common_centre(_training_stations(path) or listing)
        note = f"the world's axes, {(up or 'z').upper()} up, about {describe(centre)}, where the cameras look"
        frame = ObjectFrame(centre, world_axes(up), note)
        add_views(collection, folder_name(os.path.dirname(path)), stations, frame)
    return collection


def _training_stations(path: str) -> list[Station]:
    """A scene's held-out cameras take their centre from its training cameras, so that both agree."""
    sibling = _HELD_OUT.sub("transforms_train.json", path)
    try:
        return [] if sibling == path else _stations(sibling, Collection())[0]
    except ViewsphereError:
        return []


def _stations(path: str, collection: Collection) -> tuple[list[Station], dict[str | None, dict[str, Any]]]:
    """The stations without their intrinsics, and by place the settings that apply to each."""
    content, finder = read_json(path), Finder(os.path.dirname(path))
    stations, settings = [], dict[str | None, dict[str, Any]]()
    shared = {key: content[key] for key in _SETTINGS if content.get(key) is not None}
    frames = records(content.get("frames"), "'frames'")
    if len(frames) > MAX_FRAMES:
        raise ViewsphereError(f"is over the limit of {MAX_FRAMES:,} frames")
    for index, frame in enumerate(frames):
        place = f"{path}, frame {index}"
        with collection.noting(place):
            name = _text(frame, "file_path")
            mask = finder.path(_text(frame, "mask_path")) if frame.get("mask_path") else None
            shot = Shot(_picture(finder, name), name=name, place=place, mask=mask)
            stations.append(Station(shot, *_extrinsics(frame.get("transform_matrix"))))
            settings[place] = shared | {key: frame[key] for key in _SETTINGS if frame.get(key) is not None}
    return stations, settings


def _text(frame: dict[str, Any], key: str) -> str:
    text = frame.get(key)
    if not isinstance(text, str) or not text.strip():
        raise ViewsphereError(f"'{key}' should be a picture's path")
    return text.strip()


def _picture(finder: Finder, name: str) -> str:
    """Blender's scenes leave the suffix out."""
    endings = ("",) if suffix(name) in PICTURE_SUFFIXES else (".png", ".jpg", ".jpeg", "")
    paths = (finder.path(name + ending) for ending in endings)
    return next(filter(os.path.isfile, paths), None) or finder.path(name + endings[0])


def _extrinsics(value: Any) -> tuple[np.ndarray, np.ndarray]:
    """The file has camera to world, with OpenGL's camera axes."""
    matrix = numbers(value, "'transform_matrix'", 16, 12).reshape(-1, 4)
    if np.abs(matrix[3:, :3]).sum() > 1e-4:
        raise ViewsphereError("'transform_matrix' should end in the row 0, 0, 0, 1; is it transposed?")
    rotation = OPENGL_TO_OPENCV @ as_rotation(matrix[:3, :3], "'transform_matrix'").T
    return rotation, -rotation @ matrix[:3, 3]


def _intrinsics(settings: dict[str, Any], width: int, height: int) -> Intrinsics | None:
    values = {key: number(settings[key], f"'{key}'") for key in _NUMBERS if key in settings}
    across, down = values.get("w", width), values.get("h", height)
    fx, fy = _focal_length(values, "x", across), _focal_length(values, "y", down)
    if fx is None and fy is None:
        return None
    centre = values.get("cx", across / 2), values.get("cy", down / 2)
    return Intrinsics(across, down, fx or fy or 0, fy or fx or 0, *centre, _lens(settings, values))


def _focal_length(values: dict[str, float], axis: str, side: float) -> float | None:
    angle = values.get(f"camera_angle_{axis}")
    if f"fl_{axis}" in values or angle is None:
        return values.get(f"fl_{axis}")
    if not 1e-6 < angle < math.pi:
        raise ViewsphereError(f"'camera_angle_{axis}' is {angle:g}; it should be a field of view in radians")
    return side / 2 / math.tan(angle / 2)


def _lens(settings: dict[str, Any], values: dict[str, float]) -> Lens:
    k1, k2, k3, k4, p1, p2 = (values.get(key, 0.0) for key in _DISTORTION)
    if "distortion_params" in settings:
        k1, k2, k3, k4, p1, p2 = numbers(settings["distortion_params"], "'distortion_params'", 6).tolist()
    model = str(settings.get("camera_model", "OPENCV")).strip().upper()
    if model == "OPENCV_FISHEYE" or settings.get("is_fisheye") is True:
        return Lens((k1, k2, k3, k4), fisheye=True)
    if model not in _PERSPECTIVE or k4:
        kind = "a fourth radial term" if model in _PERSPECTIVE else f"the camera model {model[:40]!r}"
        raise ViewsphereError(f"{kind} is not supported; undistort the pictures first")
    return Lens((k1, k2, p1, p2, k3))
