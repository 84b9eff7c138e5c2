"""Writing rendered views to a folder, as pictures and a views table."""

import csv
import hashlib
import io
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.sphere import spread_poses
from viewsphere.rendering.mesh import load_mesh
from viewsphere.rendering.renderer import Renderer

MAX_VIEWS = 20_000
#: The PNG text field that marks a picture as ours. It holds the digest of the table that lists the picture.
MARK = "viewsphere table"


def write_views(
    path: str | Path,
    folder: str | Path,
    *,
    views: int = 145,
    size: int = 128,
    up: str | None = None,
    full_sphere: bool = False,
    advance: Callable[[], None] = lambda: None,
) -> list[str]:
    """Render evenly spread views of a mesh into `folder`, with `views.csv`, and return notes for the user.

    `advance` is called after each picture.
    """
    if not 1 <= views <= MAX_VIEWS:
        raise ViewsphereError(f"The number of views is from 1 to {MAX_VIEWS:,}, not {views}.")
    mesh = load_mesh(path, up=up)
    renderer = Renderer(mesh, size)
    poses = spread_poses(views, -90 if full_sphere else 0).round(4)
    name = Path(path).stem
    if name.lstrip().startswith(("=", "+", "-", "@")):
        # A spreadsheet would run such a name. This spelling is plain text to it and to our reader.
        name = '="{}"'.format(name.replace('"', '""'))
    rows = [
        {
            "image": f"view_{index:04d}.png",
            "object": name,
            "azimuth": pose[0],
            "elevation": pose[1],
        }
        for index, pose in enumerate(poses.tolist())
    ]

    def picture(index: int) -> np.ndarray:
        pixels = renderer.render(poses[index])
        advance()
        return pixels

    write_table(Path(folder) / "views.csv", rows, picture)
    return mesh.notes


def write_table(
    table: Path, rows: Sequence[Mapping[str, object]], picture: Callable[[int], np.ndarray]
) -> None:
    """Write a views table, and each row's picture at the relative path in its `image` column.

    It replaces only files that an earlier call wrote; any other file in the way is refused before a change.
    """
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    content = text.getvalue().encode(errors="replace")
    mark = PngInfo()
    mark.add_text(MARK, hashlib.sha256(content).hexdigest())
    paths = [table.parent / str(row["image"]) for row in rows]
    try:
        foreign = [path for path in paths if _exists(path) and _mark(path) is None]
        if _exists(table) and not (table.is_file() and _mark(paths[0]) == _digest(table)):
            foreign.insert(0, table)
        if foreign:
            raise ViewsphereError(
                f"{foreign[0]} is in the way: viewsphere did not write it, or it was changed since. "
                "Choose another folder."
            )
        # The table goes first and comes back last, so an interrupted run leaves no wrong labels.
        table.unlink(missing_ok=True)
        for index, path in enumerate(paths):
            path.parent.mkdir(parents=True, exist_ok=True)
            _write_whole(path, _png(picture(index), mark))
        _write_whole(table, content)
    except OSError as error:
        raise ViewsphereError(f"{error.filename or table}: cannot be written ({error.strerror}).") from error


def _exists(path: Path) -> bool:
    return path.is_symlink() or path.exists()


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _mark(path: Path) -> str | None:
    try:
        with Image.open(path, formats=["PNG"]) as image:
            return image.info.get(MARK)
    except (OSError, Image.DecompressionBombError):
        return None


def _png(pixels: np.ndarray, mark: PngInfo) -> bytes:
    encoded = io.BytesIO()
    Image.fromarray(pixels).save(encoded, "PNG", pnginfo=mark, compress_level=3)
    return encoded.getvalue()


def _write_whole(path: Path, content: bytes) -> None:
    """A cut file would lose its mark and block the next run, so leave none behind."""
    try:
        path.write_bytes(content)
    except BaseException:
        path.unlink(missing_ok=True)
        raise
