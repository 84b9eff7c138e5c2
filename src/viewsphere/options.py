"""Boxes, cameras and pictures as users give them, to Python, the command or the server."""

import os
from dataclasses import replace
from typing import Any

import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box, Camera
from viewsphere.imaging.picture import Picture
from viewsphere.sources.views import Shot


def parse_box(value: Any) -> Box | None:
    """From four numbers, or the text "x,y,w,h"."""
    if value is None:
        return None
    numbers = _numbers(value)
    if numbers.shape != (4,) or numbers[2:].min() <= 0:
        raise ViewsphereError(f"A box is x,y,width,height, with a size above 0, not {value!r}.")
    return Box(*numbers.tolist())


def parse_camera(value: Any) -> Camera | None:
    """From four numbers, the text "fx,fy,cx,cy", or a 3 x 3 matrix of intrinsics."""
    if value is None:
        return None
    numbers = _numbers(value)
    if numbers.shape == (3, 3) and numbers[2].tolist() == [0, 0, 1]:
        numbers = numbers[[0, 1, 0, 1], [0, 1, 2, 2]]
    if numbers.shape != (4,) or numbers[:2].min() <= 0:
        raise ViewsphereError(f"A camera is fx,fy,cx,cy in pixels, with fx and fy above 0, not {value!r}.")
    return Camera(*numbers.tolist())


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


def _numbers(value: Any) -> np.ndarray:
    """Finite numbers, or none at all."""
    try:
        numbers = np.asarray(value.split(",") if isinstance(value, str) else value, dtype=float)
    except (TypeError, ValueError):
        return np.empty(0)
    return numbers if np.isfinite(numbers).all() else np.empty(0)
