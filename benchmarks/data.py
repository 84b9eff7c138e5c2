"""The public data sets as arrays, read without viewsphere's own readers."""

import csv
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import ArrayLike

import viewsphere
from viewsphere.rendering import Mesh, Renderer, load_mesh

MESHES = {
    "spot": "spot/spot.obj",
    "fox": "fox/Fox.glb",
    **{name: f"{name}/model.obj" for name in ("lion", "racer", "bus", "figure", "mug")},
}
Y_UP = ("spot", "fox")
TOYS = ("spot", "lion", "racer")
TOY_SIZE = 128
#: The pose paper's 2,500 viewpoints, 3.6 degrees apart: 100 azimuths at each of 25 elevations.
GRID = np.array([(3.6 * azimuth, 3.6 * elevation, 0.0) for elevation in range(25) for azimuth in range(100)])
ETH_TOYS = tuple(f"{kind}{number}" for kind in ("car", "cow", "dog", "horse") for number in (1, 2))


class MissingDataError(Exception):
    """A data set is not where `VIEWSPHERE_DATA` says."""


@dataclass(frozen=True)
class Pictures:
    """Labelled pictures of one size. Index it with a mask, indices or a slice."""

    #: uint8 RGB (n, height, width, 3).
    images: np.ndarray
    objects: np.ndarray
    #: (n, 3) azimuth, elevation and roll.
    poses: np.ndarray
    #: uint8 (n, height, width), where the data set gives them to every method.
    masks: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, rows: ArrayLike | slice) -> "Pictures":
        masks = None if self.masks is None else self.masks[rows]
        return Pictures(self.images[rows], self.objects[rows], self.poses[rows], masks)

    def showing(self, images: np.ndarray) -> "Pictures":
        """The same labels on other pixels."""
        return replace(self, images=images)

    def views(self) -> "viewsphere.Views":
        azimuth, elevation, roll = self.poses.T
        return viewsphere.Views(
            list(self.images),
            objects=self.objects.tolist(),
            azimuth=azimuth,
            elevation=elevation,
            roll=roll,
            masks=None if self.masks is None else list(self.masks),
        )


def join(parts: Iterable[Pictures]) -> Pictures:
    columns = zip(*((part.images, part.objects, part.poses, part.masks) for part in parts), strict=True)
    return Pictures(*(None if column[0] is None else np.concatenate(column) for column in columns))


def folder(name: str) -> Path:
    """Where a data set is."""
    root = os.environ.get("VIEWSPHERE_DATA")
    if not root or not (Path(root) / name).is_dir():
        raise MissingDataError(f"Set VIEWSPHERE_DATA to a folder that holds {name}; see docs/accuracy.md.")
    return Path(root) / name


def cache_path(name: str) -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "viewsphere" / name


def store(name: str, array: np.ndarray) -> None:
    """Put an array in the cache, whole or not at all."""
    partial = cache_path(f"{name}.{os.getpid()}.npy")
    partial.parent.mkdir(parents=True, exist_ok=True)
    np.save(partial, array)
    partial.replace(cache_path(f"{name}.npy"))


def cached(name: str, make: Callable[[], np.ndarray]) -> np.ndarray:
    """An array that is made once, kept on disk and mapped read-only."""
    path = cache_path(f"{name}.npy")
    if not path.exists():
        store(name, make())
    return np.asarray(np.load(path, mmap_mode="r"))


def read_rgb(paths: Iterable[Path]) -> np.ndarray:
    return np.stack([cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB) for path in paths])


def coil_names(numbers: Iterable[int]) -> list[str]:
    return [f"obj{number}" for number in numbers]


def coil_path(name: str, azimuth: float) -> Path:
    return folder("coil-100") / f"{name}__{azimuth:.0f}.png"


@cache
def _whole_coil() -> Pictures:
    objects = np.repeat(coil_names(range(1, 101)), 72)
    poses = np.tile([(azimuth, 0.0, 0.0) for azimuth in range(0, 360, 5)], (100, 1))
    return Pictures(
        cached("coil-100", lambda: read_rgb(map(coil_path, objects, poses[:, 0]))), objects, poses
    )


def coil(numbers: Iterable[int] = range(1, 101)) -> Pictures:
    """All 72 views of some of COIL-100's objects."""
    whole = _whole_coil()
    chosen = np.isin(whole.objects, coil_names(numbers))
    return whole if chosen.all() else whole[chosen]


def table_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write_table(path: Path, files: Iterable[Path | str], objects: Iterable[str], poses: np.ndarray) -> Path:
    """A views table for the command line."""
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["image", "object", "azimuth", "elevation"])
        writer.writerows(zip(files, objects, *poses[:, :2].T, strict=True))
    return path


def coil_paths(pictures: Pictures) -> list[Path]:
    return list(map(coil_path, pictures.objects, pictures.poses[:, 0]))


def _from_table(name: str) -> Pictures:
    root = folder(name)
    rows = table_rows(root / "views.csv")
    images = cached(name, lambda: read_rgb(root / row["image"] for row in rows))
    poses = np.array(
        [[float(row.get(angle, 0)) for angle in ("azimuth", "elevation", "roll")] for row in rows]
    )
    masks = None
    if "mask" in rows[0]:
        masks = cached(f"{name}-masks", lambda: read_rgb(root / row["mask"] for row in rows)[..., 0])
    return Pictures(images, np.array([row["object"] for row in rows]), poses, masks)


def dino() -> Pictures:
    """The 363 photos of the Middlebury dinosaur."""
    return _from_table("dino")


def eth(names: Sequence[str] = ETH_TOYS) -> Pictures:
    """All 41 views of some ETH-80 objects, with their masks."""
    whole = _from_table("eth-80")
    return whole[np.isin(whole.objects, names)]


def mesh_path(name: str) -> Path:
    return folder("meshes") / MESHES[name]


def toy_mesh(name: str) -> Mesh:
    return load_mesh(mesh_path(name), up="y" if name in Y_UP else "z")


def toy_renders(name: str) -> np.ndarray:
    """A mesh seen from each pose of `GRID`: uint8 RGBA (2500, 128, 128, 4), not premultiplied."""

    def render() -> np.ndarray:
        renderer = Renderer(toy_mesh(name), TOY_SIZE)
        return np.stack([renderer.render(pose) for pose in GRID])

    return cached(f"toys/{name}", render)


def on_black(renders: np.ndarray) -> np.ndarray:
    """RGBA pictures (..., 4) as RGB over black."""
    return ((renders[..., :3].astype(np.uint16) * renders[..., 3:] + 127) // 255).astype(np.uint8)


def toy(name: str, rows: ArrayLike | slice = slice(None)) -> Pictures:
    """Some rows of `GRID`, as RGB on black with no mask, as in the pose paper."""
    poses = GRID[rows]
    return Pictures(on_black(toy_renders(name)[rows]), np.full(len(poses), name), poses)
