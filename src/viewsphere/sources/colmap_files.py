"""The cameras and images of a COLMAP model, as text or binary.

pycolmap is not used: it ends the whole process on a `points3D.bin` that is cut short, reads a cut
`cameras.bin` without complaint, and loads millions of points that are of no use here.
"""

import io
import os
import struct
from collections.abc import Iterator
from typing import Any, NamedTuple

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import read_bytes
from viewsphere.imaging.loading import Lens
from viewsphere.sources.calibrated import Intrinsics
from viewsphere.sources.text import naming, numbers

MAX_MODEL_BYTES = 2_000_000_000
#: Each camera model's number in binary files, and its parameters.
_MODELS = {
    "SIMPLE_PINHOLE": (0, "f cx cy"),
    "PINHOLE": (1, "fx fy cx cy"),
    "SIMPLE_RADIAL": (2, "f cx cy k1"),
    "RADIAL": (3, "f cx cy k1 k2"),
    "OPENCV": (4, "fx fy cx cy k1 k2 p1 p2"),
    "OPENCV_FISHEYE": (5, "fx fy cx cy k1 k2 k3 k4"),
    "FULL_OPENCV": (6, "fx fy cx cy k1 k2 p1 p2 k3 k4 k5 k6"),
    "SIMPLE_RADIAL_FISHEYE": (8, "f cx cy k1"),
    "RADIAL_FISHEYE": (9, "f cx cy k1 k2"),
}
_MODEL_NAMES = {code: name for name, (code, _) in _MODELS.items()}
_POINT_BYTES = 24


class Image(NamedTuple):
    name: str
    camera: int
    #: World to camera: the quaternion with w first, then the translation.
    pose: tuple[float, ...]


def read_model(folder: str, ending: str) -> tuple[dict[int, Intrinsics], list[Image]]:
    cameras, images = (_binary_cameras, _binary_images) if ending == ".bin" else (_text_cameras, _text_images)
    with naming(f"cameras{ending}"):
        found = dict(cameras(read_bytes(os.path.join(folder, f"cameras{ending}"), MAX_MODEL_BYTES)))
    with naming(f"images{ending}"):
        return found, list(images(read_bytes(os.path.join(folder, f"images{ending}"), MAX_MODEL_BYTES)))


def _parameter_names(model: str) -> list[str]:
    if model not in _MODELS:
        raise ViewsphereError(f"the camera model {model:.40} is not supported; run colmap image_undistorter")
    return _MODELS[model][1].split()


def _intrinsics(model: str, size: Any, parameters: Any) -> Intrinsics:
    names = _parameter_names(model)
    values = dict(zip(names, numbers(parameters, f"a {model} camera", len(names)).tolist(), strict=True))
    fisheye = model.endswith("FISHEYE")
    terms = "k1 k2 k3 k4" if fisheye else "k1 k2 p1 p2 k3 k4 k5 k6"
    lens = Lens(tuple(values.get(term, 0.0) for term in terms.split()), fisheye)
    width, height = numbers(size, "a camera's size", 2).tolist()
    fx, fy = (values.get("f", values.get(name, 0.0)) for name in ("fx", "fy"))
    return Intrinsics(width, height, fx, fy, values["cx"], values["cy"], lens)


def _unpack(stream: io.BytesIO, layout: str) -> tuple[Any, ...]:
    try:
        return struct.unpack(layout, stream.read(struct.calcsize(layout)))
    except struct.error:
        raise ViewsphereError("is cut short, or is not COLMAP's") from None


def _binary_cameras(data: bytes) -> Iterator[tuple[int, Intrinsics]]:
    stream = io.BytesIO(data)
    for _ in range(*_unpack(stream, "<Q")):
        camera, code, *size = _unpack(stream, "<IiQQ")
        model = _MODEL_NAMES.get(code, f"number {code}")
        yield camera, _intrinsics(model, size, _unpack(stream, f"<{len(_parameter_names(model))}d"))


def _binary_images(data: bytes) -> Iterator[Image]:
    stream = io.BytesIO(data)
    for _ in range(*_unpack(stream, "<Q")):
        _, *pose, camera = _unpack(stream, "<I7dI")
        length = data.find(b"\0", stream.tell()) - stream.tell()
        name, points = _unpack(stream, f"<{length if length >= 0 else len(data)}sxQ")
        end = stream.tell() + points * _POINT_BYTES
        if end > len(data):
            raise ViewsphereError("is cut short, or is not COLMAP's")
        stream.seek(end)
        yield Image(os.fsdecode(name), camera, tuple(pose))


def _lines(data: bytes) -> Iterator[tuple[str, str]]:
    """Each line but comments, with its place. Names are the file system's own bytes, so none is converted."""
    for index, line in enumerate(data.removeprefix(b"\xef\xbb\xbf").splitlines(), 1):
        if not (text := os.fsdecode(line).strip()).startswith("#"):
            yield f"line {index}", text


def _identifier(text: str) -> int:
    if not (text.isdecimal() and len(text) < 20):
        raise ViewsphereError(f"{text[:40]!r} is not a camera's number")
    return int(text)


def _text_cameras(data: bytes) -> Iterator[tuple[int, Intrinsics]]:
    for place, line in _lines(data):
        if fields := line.split(maxsplit=20):
            with naming(place):
                if len(fields) < 5:
                    raise ViewsphereError("should be CAMERA_ID MODEL WIDTH HEIGHT PARAMS")
                yield _identifier(fields[0]), _intrinsics(fields[1], fields[2:4], fields[4:])


def _text_images(data: bytes) -> Iterator[Image]:
    points_next = False
    for place, line in _lines(data):
        fields = line.split(maxsplit=9)
        # Each image's second line lists its points. Converters leave it empty, and editors then drop it.
        if not fields or (points_next and line.rsplit(maxsplit=1)[-1].lstrip("-").isdecimal()):
            points_next = False
            continue
        with naming(place):
            if len(fields) < 10:
                raise ViewsphereError("should be IMAGE_ID QW QX QY QZ TX TY TZ CAMERA_ID NAME")
            yield Image(fields[9], _identifier(fields[8]), tuple(numbers(fields[1:8], "the pose", 7)))
        points_next = True
