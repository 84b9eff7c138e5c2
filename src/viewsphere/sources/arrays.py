"""Views that are already in memory."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from viewsphere.errors import BadViewsError, ViewsphereError
from viewsphere.imaging.levels import as_samples
from viewsphere.imaging.loading import as_box, as_camera
from viewsphere.sources.labels import checked_pose, object_name
from viewsphere.sources.views import Collection, Shot, View


class Views:
    """Labelled pictures to train on, or to evaluate with.

    Each option is a sequence with one item for each picture, where `None` marks an item that is absent.
    A single name, angle, box or camera applies to all of them.

    Parameters
    ----------
    images
        RGB or grey arrays (height, width[, channels]) of any usual dtype, paths or Pillow images;
        or one array with the pictures along its first axis.
    objects
        The objects' names. Without them, the pictures show one object, named "object".
    azimuth, elevation, roll
        Degrees. Without an azimuth, a view serves recognition only; the other two default to 0.
    masks
        Pictures that are non-zero on the object.
    boxes
        x, y, width, height round the object, in pixels.
    camera
        fx, fy, cx, cy in pixels, or a 3 x 3 matrix.

    Raises
    ------
    ValueError
        For unequal lengths, a wrong shape, NaN or an angle out of range, naming every view at fault.
    """

    def __init__(
        self,
        images: Iterable[Any],
        *,
        objects: Any = None,
        azimuth: Any = None,
        elevation: Any = None,
        roll: Any = None,
        masks: Iterable[Any] | None = None,
        boxes: Any = None,
        camera: Any = None,
    ) -> None:
        pictures = _pictures(images, "images")
        if not pictures:
            raise ViewsphereError("images is empty")
        count, self._named = len(pictures), objects is not None
        columns = [
            pictures,
            _each("object" if objects is None else objects, count, "objects"),
            _each(azimuth, count, "azimuth"),
            _each(elevation, count, "elevation"),
            _each(roll, count, "roll"),
            _each(None if masks is None else _pictures(masks, "masks"), count, "masks"),
            _each(boxes, count, "boxes", shared=[(4,)]),
            _each(camera, count, "camera", shared=[(4,), (3, 3)]),
        ]
        self._views, problems = [], []
        for index, row in enumerate(zip(*columns, strict=True)):
            try:
                self._views.append(_view(f"view {index}", *row))
            except ViewsphereError as error:
                problems.append(f"view {index}: {error}")
        if problems:
            raise BadViewsError(problems)

    def __len__(self) -> int:
        return len(self._views)

    def __repr__(self) -> str:
        return f"Views({len(self)} views of {len({view.object for view in self._views})} objects)"

    def collect(self) -> Collection:
        """These views in the form that every source is read into."""
        collection = Collection(unnamed=set() if self._named else {"object"})
        for view in self._views:
            collection.add(view)
        return collection


def _pictures(pictures: Any, name: str) -> list[Any]:
    if isinstance(pictures, str | bytes | os.PathLike) or not isinstance(pictures, Iterable):
        raise ViewsphereError(f"{name} should be a sequence of pictures, not one {type(pictures).__name__}")
    if isinstance(pictures, np.ndarray) and pictures.dtype.kind in "buif":
        one_colour_picture = pictures.ndim == 3 and pictures.shape[2] <= 4
        if pictures.ndim not in (3, 4) or one_colour_picture:
            raise ViewsphereError(
                f"{name} has shape {pictures.shape}; it should be (views, height, width[, channels])"
            )
    return list(pictures)


def _each(values: Any, count: int, name: str, shared: Iterable[tuple[int, ...]] = ()) -> list[Any]:
    """One value for each view. A scalar, or numbers in one of the `shared` shapes, is repeated."""
    if _is_scalar(values):
        return [values] * count
    items = list(values)
    if any(_has_shape(items, shape) for shape in shared):
        return [items] * count
    if len(items) != count:
        raise ViewsphereError(f"{name} has length {len(items)}, but there are {count} images")
    return items


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0


def _has_shape(items: list[Any], shape: tuple[int, ...]) -> bool:
    try:
        return np.shape(items) == shape and all(item is not None for item in items)
    except ValueError:  # Ragged, as when only some views have a box.
        return False


def _view(
    place: str,
    image: Any,
    name: Any,
    azimuth: Any,
    elevation: Any,
    roll: Any,
    mask: Any,
    box: Any,
    camera: Any,
) -> View:
    for what, picture in (("picture", image), ("mask", mask)):
        if isinstance(picture, np.ndarray):
            try:
                as_samples(picture)
            except ViewsphereError as error:
                raise ViewsphereError(f"the {what} {error}") from None
    shot = Shot(
        image,
        name=os.fspath(image) if isinstance(image, str | os.PathLike) else None,
        place=place,
        mask=mask,
        box=None if box is None else as_box(box),
        camera=None if camera is None else as_camera(camera),
    )
    pose = checked_pose(_angle(azimuth, "azimuth"), _angle(elevation, "elevation"), _angle(roll, "roll"))
    return View(shot, _name(name), pose)


def _name(name: Any) -> str:
    if name is None or not _is_scalar(name) or (isinstance(name, float | np.floating) and np.isnan(name)):
        raise ViewsphereError(f"an object's name is text or a number, not {name!r:.60}")
    return object_name(name.decode(errors="backslashreplace") if isinstance(name, bytes) else str(name))


def _angle(value: Any, name: str) -> float | None:
    try:
        return None if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        raise ViewsphereError(f"{name} {value!r:.60} is not a number") from None
