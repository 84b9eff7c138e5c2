"""Sources, pictures, boxes and cameras as users give them, to Python, the command or the server."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box, Camera
from viewsphere.imaging.files import FilePath
from viewsphere.imaging.loading import as_box, as_camera
from viewsphere.imaging.picture import Picture
from viewsphere.progress import progress_bar
from viewsphere.sources.views import Collection, Shot

if TYPE_CHECKING:
    from viewsphere.sources.arrays import Views

    Source = FilePath | Views


def read_collection(
    sources: "Sequence[Source]", up: str | None, turntable: bool, reverse: bool, elevation: float, camera: Any
) -> Collection:
    """The labelled views of some sources. Bad rows are in its `problems`."""
    from viewsphere.sources.reading import read_sources

    if not turntable and (reverse or elevation):
        raise ViewsphereError("'reverse' and 'elevation' describe a turntable: give 'turntable' too.")
    with progress_bar("Reading", None):
        return read_sources(
            sources,
            up=up,
            turntable=turntable,
            reverse=reverse,
            elevation=elevation,
            camera=parse_camera(camera),
        )


def parse_box(value: Any) -> Box | None:
    """From four numbers, or the text "x,y,w,h"."""
    return None if value is None else as_box(_split(value))


def parse_camera(value: Any) -> Camera | None:
    """From four numbers, the text "fx,fy,cx,cy", or a 3 x 3 matrix of intrinsics."""
    return None if value is None else as_camera(_split(value))


def as_shot(image: Any, mask: Any = None, box: Box | None = None, camera: Camera | None = None) -> Shot:
    """A shot of any image. The mask, box and camera replace those that a `Shot` comes with."""
    if not isinstance(image, Shot):
        name = os.fsdecode(image) if isinstance(image, str | os.PathLike) else None
        return Shot(image, name, mask=mask, box=box, camera=camera)
    if mask is None and box is None and camera is None:
        return image
    mask = image.mask if mask is None else mask
    return replace(image, mask=mask, box=box or image.box, camera=camera or image.camera)


def load_background(image: Any) -> Picture | None:
    """The picture of the empty scene."""
    if image is None or isinstance(image, Picture):
        return image
    try:
        return as_shot(image).load()
    except ViewsphereError as error:
        raise ViewsphereError(f"The background cannot be used. {error}") from error


def anchored(shot: Shot) -> Shot:
    """With absolute paths, for a worker that was started in another folder."""

    def absolute(image: Any) -> Any:
        return os.path.join(os.getcwd(), image) if isinstance(image, str | os.PathLike) else image

    return replace(shot, image=absolute(shot.image), mask=absolute(shot.mask))


def _split(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value
