"""Lines and tables in which users' text stays text."""

import sys
import unicodedata
from collections.abc import Iterable, Sequence

#: Control characters, line breaks and bytes that are no text; and marks that reorder what follows them.
_HIDDEN_KINDS = {"Cc", "Cs", "Zl", "Zp"}
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def plain(text: str) -> str:
    """With whatever a terminal would obey written out as an escape."""
    if text.isprintable():
        return text
    return "".join(
        ascii(letter)[1:-1]
        if unicodedata.category(letter) in _HIDDEN_KINDS or unicodedata.bidirectional(letter) in _REORDERING
        else letter
        for letter in text
    )


def say(line: str = "") -> None:
    """A line of results."""
    print(plain(line))


def tell(line: str) -> None:
    """A message about the work."""
    print(plain(line), file=sys.stderr)


def number(value: float | None, style: str = ".1f") -> str:
    return "-" if value is None else format(value, style)


class Table:
    """Aligned columns that can be written in parts, so that a long table takes little memory.

    A heading that starts with ">" marks a column of numbers, which is aligned to the right.
    """

    def __init__(self, *headings: str) -> None:
        self._right = [heading.startswith(">") for heading in headings]
        self._headings: list[str] | None = [heading.removeprefix(">") for heading in headings]
        self._widths = [len(heading) for heading in self._headings]

    def write(self, rows: Iterable[Sequence[str]]) -> None:
        """Columns widen to suit. The last cell of a short row runs on across the missing ones."""
        cells = [[plain(cell) for cell in row] for row in rows]
        for row in cells:
            for column, cell in enumerate(row if len(row) == len(self._widths) else row[:-1]):
                self._widths[column] = max(self._widths[column], _width(cell))
        if self._headings is not None:
            cells[:0] = [self._headings, ["-" * width for width in self._widths]]
            self._headings = None
        sys.stdout.write("".join(map(self._line, cells)))

    def _line(self, row: list[str]) -> str:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(row, self._widths, strict=False))
        parts = zip(row, gaps, self._right, strict=False)
        return "  ".join(gap + cell if right else cell + gap for cell, gap, right in parts).rstrip() + "\n"


def _width(text: str) -> int:
    """In a terminal's cells: two for an East Asian letter, and none for an accent."""
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(letter) in "WF" else 1
        for letter in text
        if unicodedata.category(letter) not in ("Mn", "Me", "Cf")
    )
