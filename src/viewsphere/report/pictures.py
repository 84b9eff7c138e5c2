"""The small pictures that a report embeds."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass

import cv2
import numpy as np

from viewsphere.errors import ViewsphereError
from viewsphere.evaluation.cases import Case
from viewsphere.geometry.poses import Pose
from viewsphere.methods.base import Entry

PHOTO_SIZE = 192
BOX_COLOUR = (45, 212, 191)


@dataclass(frozen=True)
class Tile:
    caption: str
    source: str
    #: Shown on hover: which file this is.
    title: str = ""


def data_url(pixels: np.ndarray) -> str:
    """RGB or RGBA pixels as an embedded JPEG, without the alpha."""
    _, encoded = cv2.imencode(
        ".jpg", pixels[..., 2::-1], [cv2.IMWRITE_JPEG_QUALITY, 90, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    )
    return "data:image/jpeg;base64," + base64.b64encode(encoded).decode()


def portrait(entry: Entry) -> str:
    """A three-quarter view of an object, which tells more than one that is square on."""
    index, _ = nearest_view(entry, Pose(40, 25))
    return data_url(entry.gallery.crops[index])


def training_poses(entry: Entry) -> np.ndarray:
    """The poses (n, 3) of the training views that have one."""
    return entry.gallery.poses[~np.isnan(entry.gallery.poses[:, 0])]


def nearest_view(entry: Entry, pose: Pose) -> tuple[int, float]:
    """The training view closest to a direction, and the angle to it: infinite if no view has angles."""
    gaps = np.nan_to_num(entry.facts.symmetry.pose_error(pose, entry.gallery.poses), nan=np.inf)
    return int(gaps.argmin()), float(gaps.min())


def case_tiles(case: Case, entries: Mapping[str, Entry]) -> list[Tile]:
    """The test picture, the crop that was answered, and the training views nearest answer and label."""
    sighting, tiles = case.sighting, _photo(case)
    crop = None if sighting is None else sighting.crop
    if sighting is not None:
        tiles.append(Tile("Crop seen", data_url(sighting.crop)))
        tiles.append(_training_tile("Near answer", entries[sighting.nearest], sighting.pose, crop))
    if case.known:
        tiles.append(_training_tile("Near label", entries[case.label], case.truth, crop))
    return tiles


def _photo(case: Case) -> list[Tile]:
    try:
        pixels = case.view.shot.load().pixels
    except ViewsphereError:
        # The file has gone since it was scored. Its crop still tells the story.
        return []
    factor = PHOTO_SIZE / max(pixels.shape[:2])
    size = [max(round(side * factor), 1) for side in pixels.shape[1::-1]]
    small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC)
    if case.sighting is not None:
        cv2.rectangle(small, [round(value) for value in case.sighting.box.scaled(factor)], BOX_COLOUR, 2)
    return [Tile("Picture", data_url(small), case.view.shot.name or "")]


def _training_tile(caption: str, entry: Entry, pose: Pose | None, crop: np.ndarray | None) -> Tile:
    """The nearest training view: by direction where there is one, and otherwise by looks."""
    crops = entry.gallery.crops
    index, gap = (0, np.inf) if pose is None else nearest_view(entry, pose)
    if gap == np.inf and crop is not None:
        seen = cv2.resize(crop, crops.shape[2:0:-1], interpolation=cv2.INTER_AREA)
        index = int(np.argmin([cv2.norm(seen, other[..., :3], cv2.NORM_L1) for other in crops]))
    return Tile(caption, data_url(crops[index]), f"Training view {entry.gallery.names[index]}")
