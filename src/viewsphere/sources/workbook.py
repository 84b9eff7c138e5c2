"""The sheets of an Excel workbook."""

import io
from collections.abc import Iterator

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from viewsphere.errors import ViewsphereError
from viewsphere.sources.cells import Row


def sheets(data: bytes) -> list[Iterator[Row]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        return [_rows(book.get_sheet_by_name(name)) for name in names]
    except CalamineError as error:
        raise ViewsphereError(f"is not a workbook that can be read ({error})") from None


def _rows(sheet: CalamineSheet) -> Iterator[Row]:
    for number, row in enumerate(sheet.to_python(skip_empty_area=False), 1):
        yield number, [float(cell) if type(cell) in (int, float) else str(cell) for cell in row]
