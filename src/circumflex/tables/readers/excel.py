"""Excel workbooks, through openpyxl."""

import datetime
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from circumflex.common import limits
from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.readers.cells import Cell, tidy
from circumflex.tables.readers.gaps import Codes
from circumflex.tables.readers.grid import as_cells, as_table
from circumflex.tables.readers.header import Row, header_and_body, trimmed
from circumflex.tables.readers.packed import allowed_bytes, check_unpacked

_SHEET_ROWS = 1_048_576  # Excel's own limit
_SHEET_CELLS = 20_000_000
_CLAIMED_CELLS = limits.UNPACKED_BYTES // 8  # higher, since formatting whole columns stretches what a sheet claims


def read_excel(file: Path, codes: Codes, sheet: str | int | None = None, decimal: str | None = None) -> pd.DataFrame:
    from openpyxl import load_workbook

    with file.open("rb") as opened, warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")  # about styles and extensions
        warnings.filterwarnings("error", "Cell .* is marked as a date")  # or it would become an error cell, and a gap
        with zipfile.ZipFile(opened) as archive:
            check_unpacked(sum(member.file_size for member in archive.infolist()), allowed_bytes(file.stat().st_size))
        book = load_workbook(opened, read_only=True, data_only=True, keep_links=False)
        try:
            title, rows = _chosen_sheet(book, sheet)
        except UserWarning as warning:
            raise InputError(f"{str(warning).partition('. ')[0]}. Correct the cell or its format.") from None
        header, body = header_and_body(rows, codes)
        width = max(len(row.cells) for row in [header, *body])
        _check_cells(title, len(rows) * width, _SHEET_CELLS)
        table = as_table(header, as_cells(body, width), codes, decimal, sep=None)
        if table.isna().any(axis=None):
            _check_formulas(load_workbook(opened, read_only=True, keep_links=False)[title], book[title], header.number)
    return table


def written_rows(file: Path, codes: Codes, sheet: str | None) -> tuple[Row, list[Row]]:
    """The header and the rows of a workbook that `read_excel` has accepted, with every cell as it is stored."""
    from openpyxl import load_workbook

    with file.open("rb") as opened, warnings.catch_warnings(action="ignore"):  # about styles and extensions
        rows = _chosen_sheet(load_workbook(opened, read_only=True, data_only=True, keep_links=False), sheet)[1]
    header, body = header_and_body(rows, codes)
    return header, list(body)


def _chosen_sheet(book: Any, wanted: str | int | None) -> tuple[str, list[Row]]:
    titles = [sheet.title for sheet in book.worksheets]
    if wanted is not None:
        title = titles[wanted] if type(wanted) is int and 0 <= wanted < len(titles) else wanted
        if title not in titles:
            raise unknown("sheet", wanted, titles)
        return str(title), list(_rows(book[title]))
    filled = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible" and next(_rows(sheet), None)]
    if len(filled) > 1:
        raise InputError(
            f"Several sheets hold data: {listed(sheet.title for sheet in filled)}. "
            "Choose one with read_table's sheet=, or save it in a file of its own."
        )
    return (filled[0].title, list(_rows(filled[0]))) if filled else ("", [])


def _rows(sheet: Any) -> Iterator[Row]:
    _check_cells(sheet.title, (sheet.max_row or 0) * (sheet.max_column or 0), _CLAIMED_CELLS)
    sheet.reset_dimensions()  # openpyxl would stop at the claimed size, which some programs understate
    seen = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        seen += len(values)
        if seen > _SHEET_CELLS or number > _SHEET_ROWS:
            raise _too_large(sheet.title)
        if values and (cells := trimmed(["" if value is None else _cell(value) for value in values])):
            yield Row(number, cells)


def _cell(value: Cell | datetime.time) -> Cell:
    if isinstance(value, bool) or (isinstance(value, int) and abs(value) >= 10**15):
        return str(value)  # text keeps every digit
    if isinstance(value, datetime.time):
        return datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return tidy(unescape(value))
    return value


def _check_cells(title: str, cells: int, most: int) -> None:
    if cells > most:
        raise _too_large(title)


def _too_large(title: str) -> InputError:
    return InputError(
        f"Sheet {listed([title])} reaches past the limit of {_SHEET_CELLS:,} cells or {_SHEET_ROWS:,} rows. "
        "Copy the table alone to a new workbook, or save it as CSV."
    )


def _check_formulas(formulas: Any, results: Any, header_row: int) -> None:
    """A workbook that a script wrote holds formulas without results, which would pass for gaps."""
    formulas.reset_dimensions()
    for row, computed in zip(formulas.iter_rows(header_row), results.iter_rows(header_row), strict=True):
        for cell, result in zip(row, computed, strict=True):
            if cell.data_type == "f" and result.value is None and result.data_type == "n":
                raise InputError(
                    f"Row {cell.row}, column {cell.column_letter} holds a formula that was never computed. "
                    "Open the workbook in a spreadsheet program and save it again."
                )
