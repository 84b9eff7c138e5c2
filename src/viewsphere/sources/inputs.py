"""What `predict` is given: pictures, folders, videos, tables and BOP scenes."""

import os
from collections.abc import Iterable, Iterator

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import FilePath
from viewsphere.imaging.video import VIDEO_SUFFIXES, read_frames
from viewsphere.sources.bop import find_scenes, is_scene_file, scene_shots
from viewsphere.sources.cells import TABLE_SUFFIXES
from viewsphere.sources.paths import suffix, walk_pictures
from viewsphere.sources.table import Table
from viewsphere.sources.views import Shot


def read_inputs(paths: Iterable[FilePath]) -> Iterator[Shot]:
    """The pictures in order, lazily, with their masks, boxes, cameras and ids but never their labels.

    An input that cannot be listed gives one shot whose `load` raises the cause.
    """
    for given in paths:
        path, empty = os.fspath(given), True
        try:
            for shot in _shots(path):
                empty = False
                yield shot
            if empty:
                raise ViewsphereError("holds no pictures")
        except ViewsphereError as error:
            yield Shot(None, name=path, error=f"{path}: {error}")


def _shots(path: str) -> Iterable[Shot]:
    if os.path.isdir(path):
        if scenes := find_scenes(path):
            return (shot for scene in scenes for shot in scene_shots(scene))
        return (Shot(picture, name=picture, mask=mask) for picture, mask in walk_pictures(path))
    if is_scene_file(path):
        return _shots(os.path.dirname(path) or ".")
    if suffix(path) in TABLE_SUFFIXES:
        return Table(path).shots()
    if suffix(path) in VIDEO_SUFFIXES:
        return (
            Shot(pixels, name=path, frame=number, time=time) for number, time, pixels in read_frames(path)
        )
    return [Shot(path, name=path)]
