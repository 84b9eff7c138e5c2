"""The sheets of an Excel workbook.

openpyxl streams, and shows `#N/A` as what it is. Faster readers turn it into an empty cell, which would
read as an angle of 0, and allocate the whole grid up to the farthest stray cell.
"""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from openpyxl import load_workbook

from viewsphere.errors import ViewsphereError
from viewsphere.sources.cells import MAX_ROWS, Row
from viewsphere.sources.text import MAX_TEXT_BYTES

# It warns of styles and extensions that it would drop on saving, which is nothing to a reader.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


def sheets(data: bytes) -> list[Iterator[Row]]:
    with _parsing():
        unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).infolist())
        if unpacked > MAX_TEXT_BYTES:
            raise ViewsphereError(f"unpacks to more than the limit of {MAX_TEXT_BYTES // 10**6} MB")
        results, typed = (
            load_workbook(io.BytesIO(data), read_only=True, data_only=computed).worksheets
            for computed in (True, False)
        )
        return [_rows(*pair) for pair in zip(results, typed, strict=True) if pair[0].sheet_state == "visible"]


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except ViewsphereError:
        raise
    except Exception as error:  # Damaged archives and XML raise many unrelated types.
        raise ViewsphereError(
            f"is damaged, locked by a password, or not an .xlsx workbook ({error})"
        ) from error


def _rows(results: Any, typed: Any) -> Iterator[Row]:
    with _parsing():
        for sheet in (results, typed):
            sheet.reset_dimensions()  # Many writers state them wrongly.
        pairs = zip(results.iter_rows(), typed.iter_rows(values_only=True), strict=True)
        for number, (cells, formulas) in enumerate(pairs, 1):
            if number > MAX_ROWS:
                raise ViewsphereError(f"is over the limit of {MAX_ROWS:,} rows")
            if cells:
                yield number, list(map(_value, cells, formulas))


def _value(cell: Any, formula: Any) -> str | float:
    value = cell.value
    if value is None:
        # A formula that no spreadsheet has computed yet has no result, and must not pass for an empty cell.
        return "" if formula is None or cell.data_type == "str" else str(formula)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    if re.fullmatch("00+", cell.number_format) and isinstance(value, int):
        return str(value).zfill(len(cell.number_format))  # The part that the user sees as 007.
    return str(value) if isinstance(value, int) else value
