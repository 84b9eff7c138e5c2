"""Telling the kinds of source apart, and reading several into one collection."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.decode import PICTURE_SUFFIXES
from viewsphere.imaging.files import FilePath, file_size
from viewsphere.imaging.loading import as_camera
from viewsphere.imaging.video import VIDEO_SUFFIXES
from viewsphere.sources.arrays import Views
from viewsphere.sources.bop import find_scenes, is_scene_file, read_scenes
from viewsphere.sources.bop_models import mesh_symmetry
from viewsphere.sources.cells import TABLE_SUFFIXES
from viewsphere.sources.colmap import find_model, read_colmap
from viewsphere.sources.folders import coil_objects, has_angles, read_coil, read_object
from viewsphere.sources.labels import checked_pose, label_notes, listed, object_name
from viewsphere.sources.mesh import is_mesh, read_mesh
from viewsphere.sources.paths import Masked, folder_name, listing, own_pictures, stem, suffix, walk_pictures
from viewsphere.sources.table import Table
from viewsphere.sources.transforms import read_transforms
from viewsphere.sources.turntable import Turntable
from viewsphere.sources.views import Collection

#: The files that speak for their whole folder, in order of preference.
_INDEXES = ("views.csv", "views.tsv", "views.xlsx", "transforms.json", "transforms_train.json")
#: A mesh comes with up to this many textures; more pictures than that are photos of it.
_TEXTURES = 6
_SPLIT = re.compile("train|training|val|valid|validation|test", re.IGNORECASE)


def read_sources(
    sources: Iterable[FilePath | Views],
    *,
    up: str | None = None,
    turntable: bool = False,
    reverse: bool = False,
    elevation: float = 0.0,
    camera: Any = None,
) -> Collection:
    """A source or a row that cannot be read goes in `problems`; only a bad option raises.

    `camera` serves the pictures whose source gives none.
    """
    if up not in (None, "y", "z"):
        raise ViewsphereError(f"The up axis is y or z, not {up!r}.")
    checked_pose(0.0, elevation, 0.0)
    camera = None if camera is None else as_camera(camera)
    sources = list(sources)
    for source in sources:
        if not isinstance(source, str | os.PathLike | Views):
            raise ViewsphereError(f"A source is a path or viewsphere.Views, not {type(source).__name__}.")
    paths = [os.fspath(source) for source in sources if not isinstance(source, Views)]
    reader = _Reader(up, Turntable(reverse, elevation) if turntable else None, list(filter(is_mesh, paths)))
    collection = Collection()
    for source in sources:
        part = source.collect() if isinstance(source, Views) else reader.read(os.fspath(source))
        part.notes += label_notes(part.views)
        collection.extend(part)
    if camera:
        collection.views = [
            view if view.shot.camera else replace(view, shot=replace(view.shot, camera=camera))
            for view in collection.views
        ]
    return collection


@dataclass
class _Reader:
    up: str | None
    turntable: Turntable | None
    #: The meshes that the user named one by one.
    meshes: list[str]
    _rendered: dict[str, str] = field(default_factory=dict)

    def read(self, path: str, *, nested: bool = False) -> Collection:
        """`nested` is for a folder inside a source, which stands for one object."""
        try:
            collection = self._folder(path, nested) if os.path.isdir(path) else self._file(path)
        except ViewsphereError as error:
            return Collection(problems=[f"{path}: {error}"])
        if not (collection.views or collection.problems or nested):
            collection.problems.append(f"{path}: holds no views")
        return collection

    def _file(self, path: str) -> Collection:
        file_size(path)
        if is_mesh(path):
            twin = any(stem(other) == stem(path) and other != path for other in self.meshes)
            return self._mesh(path, folder_name(os.path.dirname(path)) if twin else stem(path))
        if model := find_model(path):
            return read_colmap(*model, self.up)
        if is_scene_file(path):
            return read_scenes([os.path.dirname(path) or "."], self.up)
        if suffix(path) in TABLE_SUFFIXES:
            return Table(path).collect()
        if suffix(path) == ".json":
            return read_transforms(path, self.up)
        if suffix(path) in VIDEO_SUFFIXES:
            if not self.turntable:
                raise ViewsphereError("a video has no labels; if it shows one full turn, add --turntable")
            collection = self.turntable.read_video(object_name(stem(path)), path)
            return replace(collection, unnamed=set(collection.facts))
        if suffix(path) in PICTURE_SUFFIXES:
            raise ViewsphereError("is a single picture; give its folder, or a table that lists it")
        raise ViewsphereError(
            "is not a source: give a table (.csv, .tsv, .xlsx), a folder, a transforms.json or a mesh"
        )

    def _folder(self, folder: str, nested: bool) -> Collection:
        if scenes := find_scenes(folder):
            return read_scenes(scenes, self.up)
        files = listing(folder)[0]
        names = {os.path.basename(path).lower(): path for path in files}
        index = next((names[name] for name in _INDEXES if name in names), None)
        if index and not self.turntable:
            return self.read(index)
        if (model := find_model(folder)) and not self.turntable:
            return read_colmap(*model, self.up)
        pictures = list(walk_pictures(folder))
        if (meshes := list(filter(is_mesh, files))) and _are_textures(pictures, len(meshes)):
            # Exporters call every model `model.obj`, and leave it to the folder to say what it is.
            lone = nested and len(meshes) == 1
            return _merged(self._mesh(path, folder_name(folder) if lone else stem(path)) for path in meshes)
        videos = [path for path in files if suffix(path) in VIDEO_SUFFIXES] if self.turntable else []
        if nested:
            if _SPLIT.fullmatch(os.path.basename(folder)) and _folder_count(pictures) > 1:
                raise ViewsphereError("looks like a split with its own objects; give it as the source")
            return self._object(folder, pictures, videos)
        collection = self._top_folder(folder, len(pictures), videos)
        tables = [path for path in files if suffix(path) in (".csv", ".tsv", ".xlsx")]
        if tables and not any(view.pose for view in collection.views):
            collection.notes.append(
                f"{folder} was read without angles; {tables[0]} may be the source to give"
            )
        return collection

    def _top_folder(self, folder: str, total: int, videos: list[str]) -> Collection:
        """It shows one object if most of the pictures lie in it, and otherwise has a folder for each."""
        own, folders = own_pictures(folder)
        if len(own) > total / 2:
            coil = coil_objects(own) and not self.turntable
            collection = read_coil(own) if coil else self._object(folder, own, [])
            collection.unnamed = collection.facts.keys() & {folder_name(folder)}
            if total > len(own):
                collection.notes.append(f"{folder}: passed over {total - len(own)} pictures in its folders")
            return collection
        collection = _merged(self.read(path, nested=True) for path in folders + videos)
        collection.unnamed.clear()
        if own:
            collection.notes.append(f"passed over {listed([path for path, _ in own])}: in no object's folder")
        return collection

    def _object(self, folder: str, pictures: list[Masked], videos: list[str]) -> Collection:
        name = folder_name(folder)
        if len(coil_objects(pictures)) > 1:
            return read_coil(pictures)
        if not self.turntable:
            return read_object(name, pictures)
        if _folder_count(pictures) > 1:
            raise ViewsphereError("has pictures in several folders, so they are not one turn")
        if pictures:
            return self.turntable.read_photos(name, pictures)
        collection = Collection()
        for path in videos:
            with collection.noting(path):
                collection.extend(self.turntable.read_video(name, path))
        return collection

    def _mesh(self, path: str, name: str) -> Collection:
        name, real = object_name(name), os.path.realpath(path)
        if self._rendered.setdefault(name, real) != real:
            return Collection(problems=[f"{path}: {self._rendered[name]} is named {name!r} too; rename one"])
        try:
            collection = read_mesh(path, up=self.up, name=name)
            facts = collection.facts[name]
            collection.facts[name] = replace(facts, symmetry=mesh_symmetry(path, facts.frame.axes))
        except ViewsphereError as error:  # It names the file already.
            return Collection(problems=[str(error)])
        return collection


def _are_textures(pictures: list[Masked], meshes: int) -> bool:
    return len(pictures) <= _TEXTURES * meshes and not any(has_angles(path) for path, _ in pictures)


def _folder_count(pictures: list[Masked]) -> int:
    return len({os.path.dirname(path) for path, _ in pictures})


def _merged(parts: Iterable[Collection]) -> Collection:
    collection = Collection()
    for part in parts:
        collection.extend(part)
    return collection
