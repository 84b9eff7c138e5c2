"""The views table: one row for each picture."""

import math
import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from viewsphere.errors import ViewsphereError
from viewsphere.geometry.camera import Box
from viewsphere.imaging.files import file_size
from viewsphere.imaging.loading import as_box
from viewsphere.sources.cells import Numbers, as_text, is_workbook
from viewsphere.sources.header import ANGLES, BOX, CORNERS, open_table
from viewsphere.sources.labels import checked_pose, listed, object_name
from viewsphere.sources.paths import Finder, folder_name
from viewsphere.sources.views import Collection, Shot, View

_Cells = dict[str, str | float]
_Value = TypeVar("_Value")


class Table:
    """Errors about the whole file leave naming it to the caller; those about a row name their place."""

    def __init__(self, path: str) -> None:
        self._path, self._finder = path, Finder(os.path.dirname(path))
        self._header, rows = open_table(path)
        self._rows: list[tuple[int, _Cells, str | None]] = []
        titles = self._header.titles
        for number, cells in rows:
            texts = [as_text(cell) for cell in cells]
            # Tables that were joined end to end repeat their header.
            if not any(texts) or texts == titles or (texts[0].startswith("# ") and not any(texts[1:])):
                continue
            known = {name: cells[i] if i < len(cells) else "" for name, i in self._header.columns.items()}
            self._rows.append((number, known, None if is_workbook(path) else _misshapen(texts, titles)))
        if not self._rows:
            raise ViewsphereError("has no rows under its header")
        self._named = any(as_text(cells.get("object", "")) for _, cells, _ in self._rows)
        numeric = [name for name in (*ANGLES, *BOX, *CORNERS) if name in self._header.columns]
        self._numbers = Numbers(cells[name] for _, cells, _ in self._rows for name in numeric)

    def shots(self) -> Iterator[Shot]:
        """The pictures without their labels, which are not even checked."""
        for number, cells, fault in self._rows:
            place = f"{self._path}, row {number}"
            try:
                yield self._shot(place, cells, fault)
            except ViewsphereError as error:
                yield Shot(None, name=as_text(cells["image"]) or self._path, error=f"{place}: {error}")

    def collect(self) -> Collection:
        collection = Collection(notes=[f"{self._path}: {note}" for note in self._header.notes])
        for number, cells, fault in self._rows:
            place = f"{self._path}, row {number}"
            faults: list[str] = []
            view = self._view(place, cells, fault, faults)
            collection.problems += [f"{place}: {cause}" for cause in faults]
            if view:
                collection.add(view)
        collection.notes += self._gaps()
        if not self._named:
            collection.unnamed = set(collection.facts)
        return collection

    def _gaps(self) -> Iterator[str]:
        """An empty cell among filled ones may have meant "as above", as merged cells do."""
        posed = [(number, cells) for number, cells, _ in self._rows if as_text(cells.get("azimuth", ""))]
        for column in ("elevation", "roll"):
            empty = [str(number) for number, cells in posed if not as_text(cells.get(column, ""))]
            if 0 < len(empty) < len(posed):
                yield f"{self._path}: an empty {column} was read as 0, in row {listed(empty)}"

    def _view(self, place: str, cells: _Cells, fault: str | None, faults: list[str]) -> View | None:
        """Each of the row's faults goes in `faults`, so that mending one does not uncover the next."""

        def attempt(step: Callable[[], _Value]) -> _Value | None:
            try:
                return step()
            except ViewsphereError as error:
                faults.append(str(error))
                return None

        shot = attempt(lambda: self._shot(place, cells, fault))
        if fault:
            return None
        if shot:
            attempt(lambda: _check_file(shot.image, str(shot.name)))
            if shot.mask:
                attempt(lambda: _check_file(shot.mask, f"the mask {as_text(cells['mask'])}"))
        name = attempt(lambda: self._name(cells))
        angles = [attempt(partial(self._angle, cells, column)) for column in ANGLES]
        pose = attempt(lambda: checked_pose(*angles))
        return View(shot, name, pose) if shot and name and not faults else None

    def _shot(self, place: str, cells: _Cells, fault: str | None) -> Shot:
        image, mask = as_text(cells["image"]), as_text(cells.get("mask", ""))
        if fault or not image:
            raise ViewsphereError(fault or "the image cell is empty")
        return Shot(
            self._finder.path(image),
            name=image,
            place=place,
            mask=self._finder.path(mask) if mask else None,
            box=self._box(cells),
        )

    def _name(self, cells: _Cells) -> str:
        if not self._named:
            return folder_name(os.path.dirname(self._path))
        return object_name(as_text(cells["object"]))

    def _angle(self, cells: _Cells, column: str) -> float | None:
        value = self._numbers.read(cells.get(column, ""), column)
        if value is None or column not in self._header.radians:
            return value
        # A pole that was rounded to 1.571 must not fall out of range.
        degrees = math.degrees(value)
        return math.copysign(90, degrees) if column == "elevation" and 90 < abs(degrees) < 90.05 else degrees

    def _box(self, cells: _Cells) -> Box | None:
        columns = BOX if "x" in cells else CORNERS
        read = [self._numbers.read(cells.get(column, ""), column, pixels=True) for column in columns]
        values = [value for value in read if value is not None]
        if not values:
            return None
        if len(values) < 4:
            raise ViewsphereError(f"the box has no {columns[read.index(None)]}")
        if columns is CORNERS:
            values[2:] = values[2] - values[0], values[3] - values[1]
        return as_box(values)


def _misshapen(texts: list[str], titles: list[str]) -> str | None:
    """Why a row's cells cannot be trusted to stand under their titles."""
    width = len(titles)
    if len(texts) > width and any(texts[max(index for index, title in enumerate(titles) if title) + 1 :]):
        return (
            f"has {len(texts)} cells under a header of {width}; put quotes round a value with a comma in it"
        )
    return None


def _check_file(path: str, name: str) -> None:
    try:
        file_size(path)
    except ViewsphereError as error:
        raise ViewsphereError(f"{name}: {error}") from None
