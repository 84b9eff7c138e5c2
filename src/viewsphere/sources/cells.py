"""The cells of a CSV, TSV or Excel file, and the numbers that people type in them."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain

from viewsphere.errors import ViewsphereError
from viewsphere.imaging.files import read_bytes
from viewsphere.sources.paths import suffix
from viewsphere.sources.text import MAX_TEXT_BYTES, read_text

TABLE_SUFFIXES = frozenset((".csv", ".tsv", ".tab", ".txt", ".xlsx", ".xlsm"))
#: Excel's own limit.
MAX_ROWS = 1_048_576
MAX_LINE = 100_000

#: A row's number as the user's editor shows it, and its cells. Only a workbook has cells that are floats.
Row = tuple[int, list[str | float]]

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.ASCII)
_THOUSANDS = re.compile(r"[+-]?[1-9][.,]\d{3}")
_GROUPED = re.compile(r"[+-]?[1-9]\d?([ ',.])\d{3}(?!\1)(?:[.,]\d+)?")
_UNIT = re.compile(r"(?:°|degrees?|deg\.?|px)$")
_LOOKALIKES = str.maketrans("\u2212\u2013\u2010\u2011\u00ba\u02da\u2019", "----°°'")


def is_workbook(path: str) -> bool:
    return suffix(path) in (".xlsx", ".xlsm")


def readings(path: str) -> tuple[list[Iterator[Row]], list[str]]:
    """Each way to see the file as a grid, one for each sheet or for each delimiter; and notes."""
    if is_workbook(path):
        from viewsphere.sources.workbook import sheets

        return sheets(read_bytes(path, MAX_TEXT_BYTES)), []
    text, encoding = read_text(path)
    if max(text.count("\n"), text.count("\r")) > MAX_ROWS:
        raise ViewsphereError(f"is over the limit of {MAX_ROWS:,} rows")
    lines = io.StringIO(text, newline="").readlines()
    if max(map(len, lines), default=0) > MAX_LINE:
        raise ViewsphereError(f"has a line over the limit of {MAX_LINE:,} characters")
    certain = encoding.lower().startswith(("ascii", "utf")) or text.replace("°", "").isascii()
    notes = [] if certain else [f"was read as {encoding}; if a name comes out wrong, save it as UTF-8"]
    return [_rows(lines, delimiter) for delimiter in ",;\t|"], notes


def _rows(lines: list[str], delimiter: str) -> Iterator[Row]:
    # The empty line at the end comes back as an empty row, unless an open quote has swallowed it.
    reader = csv.reader(chain(lines, ["\n"]), delimiter=delimiter, skipinitialspace=True)
    line = 1
    last: Row = (0, [])
    try:
        for cells in reader:
            yield last
            last, line = (line, list(cells)), reader.line_num + 1
    except csv.Error as error:
        raise ViewsphereError(f"row {line} cannot be read; is a quote left open? ({error})") from None
    if last[1]:
        raise ViewsphereError(f"row {last[0]} opens a quote that is never closed")


def as_text(cell: str | float) -> str:
    """A cell without padding, invisible marks, or the `="007"` that keeps Excel from dropping zeros."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    text = cell.strip().strip("\ufeff\u200b\u200e\u200f\u202a\u202c\x1a").strip()
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


class Numbers:
    """Reads one table's numbers, with the decimal mark that the table as a whole shows."""

    def __init__(self, cells: Iterable[str | float]) -> None:
        spellings = (_plain(cell) for cell in cells if isinstance(cell, str))
        clear = (text for text in spellings if _NUMBER.fullmatch(text) and not _THOUSANDS.fullmatch(text))
        self._marks = {mark for text in clear for mark in ".," if mark in text}

    def read(self, cell: str | float, column: str, *, pixels: bool = False) -> float | None:
        """The value, or `None` for an empty cell. `pixels` says that thousands are to be expected."""
        if isinstance(cell, float):
            return cell
        text = _plain(cell)
        if not as_text(cell):
            return None
        if _THOUSANDS.fullmatch(text) and text[-4] not in self._marks and (self._marks or pixels):
            whole = text[:-4] + text[-3:]
            if not (self._marks and pixels):
                raise ViewsphereError(
                    f"{column} {text!r} may be a fraction or thousands; write {text}0 or {whole}"
                )
            text = whole
        elif (grouped := _GROUPED.fullmatch(text)) and not _NUMBER.fullmatch(text):
            text = text.replace(grouped[1], "")
        if not _NUMBER.fullmatch(text):
            raise ViewsphereError(f"{column} {as_text(cell)[:40]!r} is not a number")
        return float(text.replace(",", "."))


def _plain(cell: str) -> str:
    text = unicodedata.normalize("NFKC", as_text(cell).translate(_LOOKALIKES)).lower()
    # A leading apostrophe is how a spreadsheet marks text.
    return _UNIT.sub("", text).strip().removeprefix("'")
