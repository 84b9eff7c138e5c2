"""Finding a views table's header, and what its columns mean."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, islice

from viewsphere.errors import ViewsphereError
from viewsphere.sources.cells import Row, as_text, is_workbook, readings

#: How far down a header is looked for, under titles and remarks.
SEARCHED_ROWS = 100
BOX = ("x", "y", "width", "height")
CORNERS = ("xmin", "ymin", "xmax", "ymax")
ANGLES = ("azimuth", "elevation", "roll")

#: Where several columns could be the same one, the earliest spelling here wins.
_SPELLINGS = {
    "image": "image imagepath imagefile imagefilename file filepath filename path imagename img imgpath "
    "picture photo images files",
    "object": "object objectname obj label objectid objid class classname part partname item category name",
    "azimuth": "azimuth az azim azi azimuthangle yaw angle",
    "elevation": "elevation el elev elevationangle pitch",
    "roll": "roll rollangle",
    "mask": "mask maskpath maskfile maskfilename maskimage masks",
    "x": "x boxx bboxx left",
    "y": "y boxy bboxy top",
    "width": "boxwidth bboxwidth boxw bboxw width w",
    "height": "boxheight bboxheight boxh bboxh height h",
    "xmin": "xmin x1",
    "ymin": "ymin y1",
    "xmax": "xmax x2",
    "ymax": "ymax y2",
}
_MEANINGS = {
    word: (column, rank) for column, words in _SPELLINGS.items() for rank, word in enumerate(words.split())
}
_UNIT = re.compile(r"(?:in)?(degrees?|degs?|radians?|rads?|pixels?|px)$")


@dataclass
class Header:
    #: The cells as they were typed.
    titles: list[str]
    #: Where each known column stands.
    columns: dict[str, int] = field(default_factory=dict)
    #: The columns whose title says that they are in radians.
    radians: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)


def open_table(path: str) -> tuple[Header, Iterator[Row]]:
    """The header with the most known columns, whichever sheet or delimiter shows it, and the rows below."""
    candidates, failure = [], None
    grids, notes = readings(path)
    for rows in grids:
        try:
            top = list(islice(rows, SEARCHED_ROWS))
        except ViewsphereError as error:  # The wrong delimiter can make one endless cell of a good file.
            failure = failure or error
            continue
        known = [
            {meaning[0] for cell in set(cells) if (meaning := _meaning(as_text(cell)))} for _, cells in top
        ]
        scores = [len(columns) * ("image" in columns) for columns in known]
        if any(scores):
            best = scores.index(max(scores))
            candidates.append((scores[best], top[best][1], chain(top[best + 1 :], rows)))
    if not candidates:
        raise failure or ViewsphereError(
            "has no header with an 'image' column, such as: image,object,azimuth,elevation"
        )
    _, cells, below = max(candidates, key=lambda candidate: candidate[0])
    header = _header([as_text(cell) for cell in cells], notes)
    if is_workbook(path) and sum(candidate[0] > 1 for candidate in candidates) > 1:
        header.notes.append("has several sheets of views; only the first with the most known columns is read")
    first = next(below, None)
    return header, below if first is None or _take_units(header, first) else chain([first], below)


def _take_units(header: Header, row: Row) -> bool:
    """Whether this row under the header only gives units, which then apply."""
    texts = {index: as_text(cell).casefold().strip("()[]") for index, cell in enumerate(row[1])}
    units = {column: texts.get(index, "") for column, index in header.columns.items()}
    if not all(unit in ("", "-", "°") or _UNIT.fullmatch(unit) for unit in units.values()):
        return False
    header.radians |= {column for column, unit in units.items() if "rad" in unit}
    return True


def _meaning(title: str) -> tuple[str, int, bool] | None:
    """The column that a title names, the rank of its spelling, and whether it is in radians."""
    title = unicodedata.normalize("NFKC", title[:100].replace("\u00ba", "")).casefold()
    letters = re.sub(r"[\W_]", "", title)
    unit = _UNIT.search(letters)
    for word in (letters, _UNIT.sub("", letters), re.sub(r"[(\[].*|[\W_]", "", title)):
        if word in _MEANINGS:
            return *_MEANINGS[word], bool(unit and unit[1].startswith("rad"))
    return None


def _header(titles: list[str], notes: list[str]) -> Header:
    header = Header(titles, notes=notes)
    meanings = sorted((meaning, index) for index, title in enumerate(titles) if (meaning := _meaning(title)))
    chosen = {}
    for meaning, index in meanings:
        column, _, radians = meaning
        if column not in chosen:
            chosen[column], header.columns[column] = meaning, index
            if radians:
                header.radians.add(column)
        elif chosen[column] == meaning:
            first = header.columns[column]
            raise ViewsphereError(f"columns {first + 1} and {index + 1} are both '{column}'; rename one")
        else:
            winner = titles[header.columns[column]]
            header.notes.append(f"{winner!r} is taken as the {column}, and {titles[index]!r} is ignored")
    _settle_box(header)
    others = [
        repr(title) for index, title in enumerate(titles) if title and index not in header.columns.values()
    ]
    absent = [column for column in ("object", "azimuth", "elevation") if column not in header.columns]
    if others and absent:
        header.notes.append(f"has no {' or '.join(absent)} column, and ignores {', '.join(others[:10])}")
    return header


def _settle_box(header: Header) -> None:
    """A box needs all four columns. Alone, `width` is often the picture's, and `x` a camera's."""
    whole = next((group for group in (BOX, CORNERS) if all(name in header.columns for name in group)), ())
    loose = [name for name in (*BOX, *CORNERS) if name in header.columns and name not in whole]
    if len(loose) > 2 and not whole:
        header.notes.append(f"has only {', '.join(loose)} of a box's four columns, so no box is used")
    for name in loose:
        del header.columns[name]
