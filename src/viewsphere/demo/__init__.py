"""Renders of our own toys, for the demo, the tests and the manual. `scripts/make_toys.py` makes them."""

from importlib import resources
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from viewsphere.geometry.poses import wrap_azimuth
from viewsphere.geometry.sphere import spread_poses
from viewsphere.rendering.folder import write_table

TOYS = ("duck", "engine", "plane", "robot", "tugboat")
#: A toy with unseen views only, which a model of the others should call unknown.
STRANGER = "snail"
SIZE = 128

Split = Literal["train", "test"]


def toy_poses(split: Split) -> np.ndarray:
    """The poses (n, 3) of each toy's views: 60 over the hemisphere to train on, or 16 others."""
    if split == "train":
        return spread_poses(60).round(2)
    poses = spread_poses(16, 8, 68)
    poses[:, 0] = wrap_azimuth(25 - poses[:, 0])
    return poses.round(2)


def toy_views(name: str, split: Split = "train") -> tuple[np.ndarray, np.ndarray]:
    """A toy's pictures, as uint8 RGBA (n, SIZE, SIZE, 4) with straight alpha, and their poses (n, 3)."""
    with (resources.files(__name__) / f"{name}-{split}.webp").open("rb") as file:
        pictures = np.array(Image.open(file)).reshape(-1, SIZE, SIZE, 4)
    pictures *= pictures[..., 3:] > 0
    return pictures, toy_poses(split)


def unpack(folder: str | Path) -> tuple[Path, Path]:
    """Write the pictures into `folder`, and return the tables: train.csv, and test.csv with the stranger."""
    return _unpack(Path(folder), "train", TOYS), _unpack(Path(folder), "test", (*TOYS, STRANGER))


def _unpack(folder: Path, split: Split, names: tuple[str, ...]) -> Path:
    pictures = np.concatenate([toy_views(name, split)[0] for name in names])
    rows = [
        {"image": f"{split}/{name}_{index:02d}.png", "object": name, "azimuth": pose[0], "elevation": pose[1]}
        for name in names
        for index, pose in enumerate(toy_poses(split).tolist())
    ]
    table = folder / f"{split}.csv"
    write_table(table, rows, pictures.__getitem__)
    return table
