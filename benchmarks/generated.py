"""Large made-up inputs for the speed suite, written once to the cache."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from benchmarks import data, splits

SIZE = 128
VIEWS = 36


def vase(number: int) -> Callable[[float], np.ndarray]:
    """A painted solid of revolution with its own outline and colours, as a function from azimuth to RGB."""
    random = np.random.default_rng(number)
    axis = np.linspace(-1, 1, SIZE, dtype=np.float32)
    radii = np.interp(axis, np.linspace(-1, 1, 6), random.uniform(0.3, 0.85, 6))
    across = (axis / radii[:, None]).astype(np.float32)
    inside = (np.abs(across) < 1) & (np.abs(axis[:, None]) < random.uniform(0.6, 0.9))
    longitude = np.arcsin(across.clip(-1, 1))
    shade = np.repeat((inside * (0.5 + 0.5 * np.cos(longitude)))[..., None], 3, axis=2)
    palette = random.integers(50, 256, (4, 3), np.uint8)
    patches = palette[random.integers(4, size=(random.integers(3, 9), random.integers(8, 17)))]
    paint = cv2.resize(patches, (360, SIZE), interpolation=cv2.INTER_NEAREST)
    rows = np.indices((SIZE, SIZE), np.float32)[0]

    def view(azimuth: float) -> np.ndarray:
        columns = np.degrees(longitude) + np.float32(azimuth)
        unrolled = cv2.remap(paint, columns, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)
        return (unrolled * shade).astype(np.uint8)

    return view


def _write_jpeg(path: Path, image: np.ndarray) -> None:
    cv2.imwrite(str(path), cv2.cvtColor(image, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 92])


def _table(folder: str, count: int) -> Path:
    """Where a set's table goes. It is written last, so it stands for the whole set."""
    data.cache_path(folder).mkdir(parents=True, exist_ok=True)
    return data.cache_path(folder) / f"views-{count}.csv"


def catalogue(count: int) -> Path:
    """A table of 36 turntable views of each of the first `count` vases."""
    table = _table("vases", count)
    if table.exists():
        return table
    files, names, azimuths = [], [], range(0, 360, 360 // VIEWS)
    for number in range(count):
        view = vase(number)
        for azimuth in azimuths:
            names.append(f"vase{number}")
            files.append(f"vase{number}-{azimuth}.jpg")
            _write_jpeg(table.parent / files[-1], view(azimuth))
    return data.write_table(table, files, names, np.tile([(x, 0) for x in azimuths], (count, 1)))


def large_photos(count: int) -> Path:
    """A table of 4000 x 3000 JPEGs of a toy, with enough grain to be as large as a camera's files."""
    table = _table(f"photos-{count}", count)
    if table.exists():
        return table
    rows = splits.training_rows(count)
    grain = np.random.default_rng(0).integers(0, 12, (3000, 4000, 1), np.uint8).repeat(3, axis=2)
    files = [f"{row}.jpg" for row in rows]
    for file, render in zip(files, data.toy_renders("lion")[rows], strict=True):
        small = np.full((192, 256, 3), 200, np.uint8)
        small[32:160, 64:192] = data.on_black(render) + 200 * (1 - render[..., 3:] / 255)
        _write_jpeg(table.parent / file, cv2.add(cv2.resize(small, (4000, 3000)), grain))
    return data.write_table(table, files, ["lion"] * count, data.GRID[rows])
