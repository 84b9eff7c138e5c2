"""Scenes in the layout of the BOP benchmark: one shot for each annotated object in each picture."""

import glob
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.loading import as_box, as_camera
from viewsphere.sources.bop_models import Models, bop_name
from viewsphere.sources.calibrated import Station, as_rotation
from viewsphere.sources.paths import listing, picture_files, stem
from viewsphere.sources.text import naming, number, numbers, read_json, record, records
from viewsphere.sources.views import Collection, Facts, Shot

#: BOP itself scores no object of which less shows than this.
LEAST_VISIBLE = 0.1
_SCENE_FILES = ("scene_camera.json", "scene_gt.json", "scene_gt_info.json")
_MODEL_FOLDERS = ("models", "models_cad", "models_reconst", "models_eval", "")
_NUMBER = re.compile(r"\d{1,9}")
_MASK = re.compile(r"(\d{1,9})_0{0,6}(\d{1,4})")


def is_scene_file(path: str) -> bool:
    return os.path.basename(path) in _SCENE_FILES


def find_scenes(folder: str) -> list[str]:
    """The scenes of a scene, a split or a data set; none if it is not one of those."""
    if _is_scene(folder):
        return [folder]
    inner = listing(folder)[1]
    if scenes := list(filter(_is_scene, inner)):
        return scenes
    named = [split for split in inner if re.match("train|val|test", os.path.basename(split))]
    splits = {split: scenes for split in named if (scenes := list(filter(_is_scene, listing(split)[1])))}
    if len(splits) > 1:
        # Taking them all would train on the test pictures.
        raise ViewsphereError(f"has several BOP splits; name one of {', '.join(splits)}")
    return next(iter(splits.values()), [])


def _is_scene(folder: str) -> bool:
    if any(os.path.isfile(os.path.join(folder, name)) for name in _SCENE_FILES):
        return True
    # These would otherwise pass for folders of objects named rgb_cam1 and depth_cam1.
    if glob.glob("scene_camera_*.json", root_dir=folder):
        raise ViewsphereError("is in BOP's layout for several sensors, which is not read")
    return False


class _Scene:
    """All but the labels."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        self.cameras = self.by_picture("scene_camera.json")
        self.boxes = self.by_picture("scene_gt_info.json", optional=True)
        self.pictures = {
            int(stem(path)): path for path in self._files("rgb", "gray") if _NUMBER.fullmatch(stem(path))
        }
        self.masks: dict[int, dict[int, str]] = {}
        for path in self._files("mask_visib", "mask"):
            if match := _MASK.fullmatch(stem(path)):
                self.masks.setdefault(int(match[1]), {})[int(match[2])] = path
        name = os.path.basename(os.path.abspath(folder))
        self._number = int(name) if _NUMBER.fullmatch(name) else 0

    def _files(self, *choices: str) -> list[str]:
        folder = next(filter(os.path.isdir, (os.path.join(self.folder, name) for name in choices)), None)
        return picture_files(folder) if folder else []

    def by_picture(self, name: str, *, optional: bool = False) -> dict[int, Any]:
        path = os.path.join(self.folder, name)
        if optional and not os.path.exists(path):
            return {}
        with naming(name):
            content = read_json(path)
            if odd := [key for key in content if not _NUMBER.fullmatch(key)]:
                raise ViewsphereError(f"{odd[0][:40]!r} is not a picture's number")
        return {int(key): value for key, value in content.items()}

    def place(self, picture: int, instance: int | None = None) -> str:
        return f"{self.folder}, picture {picture}" + ("" if instance is None else f", instance {instance}")

    def details(self, picture: int) -> list[dict[str, Any]]:
        """One record for each instance that has a box or a mask."""
        if picture in self.boxes:
            return records(self.boxes[picture], "its entry in scene_gt_info.json")
        return [{}] * (max(self.masks.get(picture, ()), default=-1) + 1)

    def whole(self, picture: int) -> Shot:
        if picture not in self.pictures:
            raise ViewsphereError(f"there is no {picture:06d}.png, .jpg or .tif in rgb or gray")
        entry = record(self.cameras.get(picture), "its entry in scene_camera.json")
        camera = as_camera(numbers(entry.get("cam_K"), "cam_K", 9).reshape(3, 3))
        path = self.pictures[picture]
        return Shot(path, name=path, camera=camera, ids=(self._number, picture))

    def part(self, whole: Shot, picture: int, instance: int, detail: dict[str, Any]) -> Shot | None:
        """One instance's shot, or `None` if it is not in sight."""
        box = numbers(detail["bbox_obj"], "bbox_obj", 4) if "bbox_obj" in detail else None
        if box is not None and box[2:].min() <= 0:  # An unset box is all -1.
            return None
        # Masks are named by the position in the picture's list, not by the object.
        mask = self.masks.get(picture, {}).get(instance)
        return replace(
            whole, place=f"instance {instance}", mask=mask, box=None if box is None else as_box(box)
        )


def scene_shots(folder: str) -> Iterator[Shot]:
    """The labels in `scene_gt.json` are not read. A picture without boxes or masks gives one shot."""
    try:
        scene = _Scene(folder)
    except ViewsphereError as error:
        yield Shot(None, name=folder, error=f"{folder}: {error}")
        return
    for picture in sorted(scene.pictures.keys() | scene.cameras.keys()):
        try:
            whole = scene.whole(picture)
            parts = [scene.part(whole, picture, *item) for item in enumerate(scene.details(picture))]
            yield from list(filter(None, parts)) or [whole]
        except ViewsphereError as error:
            yield Shot(
                None, name=scene.pictures.get(picture, folder), error=f"{scene.place(picture)}: {error}"
            )


def read_scenes(folders: list[str], up: str | None) -> Collection:
    roots = (os.path.join(folders[0], *[".."] * steps) for steps in range(3))
    reader = _Reader(Models([os.path.join(root, name) for root in roots for name in _MODEL_FOLDERS]), up)
    for folder in folders:
        with reader.collection.noting(folder):
            scene = _Scene(folder)
            for picture, truths in sorted(scene.by_picture("scene_gt.json").items()):
                with reader.collection.noting(scene.place(picture)):
                    reader.add_picture(scene, picture, records(truths, "its entry in scene_gt.json"))
    return reader.finished(folders[0])


class _Reader:
    def __init__(self, models: Models, up: str | None) -> None:
        self.collection = Collection()
        self._models, self._up, self._hidden = models, up, 0
        self._facts: dict[int, Facts] = {}

    def add_picture(self, scene: _Scene, picture: int, truths: list[dict[str, Any]]) -> None:
        whole, details = scene.whole(picture), scene.details(picture)
        if len(details) != len(truths) and (details or len(truths) > 1):
            raise ViewsphereError(
                f"has {len(truths)} objects, but {len(details)} boxes in scene_gt_info.json or masks"
            )
        for instance, (truth, detail) in enumerate(zip(truths, details or [{}], strict=False)):
            with self.collection.noting(scene.place(picture, instance)):
                shot = scene.part(whole, picture, instance, detail)
                if shot and number(detail.get("visib_fract", 1), "visib_fract") >= LEAST_VISIBLE:
                    self._add_view(shot, truth)
                else:
                    self._hidden += 1

    def _add_view(self, shot: Shot, truth: dict[str, Any]) -> None:
        identifier = int(number(truth.get("obj_id"), "obj_id"))
        rotation = as_rotation(numbers(truth.get("cam_R_m2c"), "cam_R_m2c", 9).reshape(3, 3), "cam_R_m2c")
        station = Station(shot, rotation, numbers(truth.get("cam_t_m2c"), "cam_t_m2c", 3))
        if identifier not in self._facts:
            self._facts[identifier] = self._models.facts(identifier, self._up)
        facts = self._facts[identifier]
        self.collection.add(station.view(bop_name(identifier), facts.frame), facts)

    def finished(self, folder: str) -> Collection:
        if self._hidden:
            self.collection.notes.append(
                f"passed over {self._hidden} BOP instances of which under {LEAST_VISIBLE:.0%} is in sight"
            )
        if not self._models.path:
            self.collection.notes.append(
                f"{folder}: found no models/models_info.json, so no symmetry is known, "
                "and angles are about each model's origin"
            )
        return self.collection
