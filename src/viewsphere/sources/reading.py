"""Telling the kinds of source apart, and reading several into one collection."""

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import FilePath
from viewsphere.imaging.loading import as_camera
from viewsphere.sources.arrays import Views
from viewsphere.sources.folders import read_coil
from viewsphere.sources.labels import label_notes
from viewsphere.sources.paths import walk_pictures
from viewsphere.sources.table import Table
from viewsphere.sources.views import Collection


def read_sources(
    sources: Iterable[FilePath | Views],
    *,
    up: str | None = None,
    turntable: bool = False,
    reverse: bool = False,
    elevation: float = 0.0,
    camera: Any = None,
) -> Collection:
    """A source or a row that cannot be read goes in `problems`; only a bad option raises."""
    collection = Collection()
    for source in sources:
        try:
            if isinstance(source, Views):
                part = source.collect()
            elif os.path.isdir(source):
                part = read_coil(walk_pictures(source))
            elif os.fspath(source).endswith(".csv"):
                part = Table(os.fspath(source)).collect()
            else:
                from viewsphere.sources.mesh import read_mesh

                part = read_mesh(source, up=up)
        except ViewsphereError as error:
            part = Collection(problems=[f"{source}: {error}"])
        part.notes += label_notes(part.views)
        collection.extend(part)
    if camera is not None:
        camera = as_camera(camera)
        collection.views = [
            view if view.shot.camera else replace(view, shot=replace(view.shot, camera=camera))
            for view in collection.views
        ]
    return collection
