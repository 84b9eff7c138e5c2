"""The files of `predict --draw`."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL.PngImagePlugin import PngInfo

from viewsphere.cli.formats import shown_name
from viewsphere.cli.terminal import plain
from viewsphere.imaging.draw import Mark, draw
from viewsphere.prediction import Prediction
from viewsphere.sources.views import Shot
from viewsphere.storage.outputs import check_folder, is_replaceable, replacing

#: In each file's comment, so that a later run knows what it may replace.
SIGNATURE = "Drawn by viewsphere"
#: Photos and video frames would be ten times as large, and as slow to write, in PNG.
PHOTO_SUFFIXES = (".jpg", ".jpeg", ".heic", ".heif")


class Drawings:
    """Gives each picture a file of its own in a folder."""

    def __init__(self, folder: Path, inputs: Iterable[str | None]) -> None:
        check_folder(folder)
        self._folder = _real(folder)
        # Where inputs and drawings mix, even an earlier drawing may be an input, so nothing is replaced.
        self._mixed = any(
            path.is_relative_to(self._folder) or self._folder.is_relative_to(path)
            for path in map(_real, filter(None, inputs))
        )
        self._uses: Counter[str] = Counter()
        self._taken: set[str] = set()

    def assign(self, shots: Iterable[Shot]) -> Iterator[tuple[Shot, Path | None]]:
        """Each shot with its file. A walk through an input folder passes over this run's own drawings."""
        for shot in shots:
            if isinstance(shot.image, str) and (source := _real(shot.image)).parent == self._folder:
                if source.name.casefold() in self._taken and self._mixed:
                    continue
                self._mixed = True
            yield shot, self._free_name(shot)

    def _free_name(self, shot: Shot) -> Path:
        source = Path(shot.name or "picture")
        # File systems allow 255 bytes in a name.
        stem = os.fsencode(source.stem)[:200].decode(errors="ignore")
        if shot.frame is not None:
            stem += f"-{shot.frame:06d}"
        suffix = ".jpg" if shot.frame is not None or source.suffix.lower() in PHOTO_SUFFIXES else ".png"
        while True:
            self._uses[stem + suffix] += 1
            count = self._uses[stem + suffix]
            path = self._folder / (f"{stem}-{count}{suffix}" if count > 1 else stem + suffix)
            if path.name.casefold() not in self._taken and self._may_write(path):
                self._taken.add(path.name.casefold())
                return path

    def _may_write(self, path: Path) -> bool:
        if self._mixed or path.is_symlink():
            return not os.path.lexists(path)
        return is_replaceable(path, lambda head: SIGNATURE.encode() in head)


def write_drawing(shot: Shot, predictions: list[Prediction], path: Path) -> None:
    """The picture at its full size, with each object's box, name and axes."""
    marks = [
        Mark(
            answer.box,
            f"{plain(shown_name(answer))} {answer.confidence:.2f}",
            known=answer.object is not None,
            rotation=answer.object_to_camera and answer.object_to_camera.rotation,
        )
        for answer in predictions
        if answer.box is not None
    ]
    image = draw(shot.load(full_size=True), marks)
    with replacing(path, durable=False) as temporary:
        if path.suffix == ".jpg":
            image.save(temporary, "JPEG", quality=92, subsampling=0, comment=SIGNATURE)
        else:
            comment = PngInfo()
            comment.add_text("Comment", SIGNATURE)
            image.save(temporary, "PNG", pnginfo=comment, compress_level=2)


def _real(path: str | Path) -> Path:
    return Path(os.path.realpath(path))
