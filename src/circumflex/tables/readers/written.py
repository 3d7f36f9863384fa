"""A file's cells as they were written, for a copy of it in which an ID like 007 is not the number 7."""

import re
import warnings
from pathlib import Path

import pandas as pd

from circumflex.tables.readers import delimited, excel
from circumflex.tables.readers.cells import Cell
from circumflex.tables.readers.files import _FORMATS
from circumflex.tables.readers.gaps import Codes
from circumflex.tables.readers.grid import as_cells
from circumflex.tables.readers.header import Row, header_and_body

_WITH_POINT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def as_written(
    file: Path, table: pd.DataFrame, codes: Codes, sheet: str | None, sep: str | None, encoding: str | None
) -> pd.DataFrame:
    """The rows and columns of `table`, which `read_table` made of the file. Row names are a column without a name.

    Only a number that is not written plainly, such as one with a decimal comma, is given as it was read.
    """
    reader = _FORMATS[file.suffix.lower()][1]
    if reader is delimited.read_delimited:
        header, body = _text_rows(file, codes, sep, encoding)
    elif reader is excel.read_excel:
        header, body = _sheet_rows(file, codes, sheet)
    else:  # the format has types of its own
        return table.copy() if isinstance(table.index, pd.RangeIndex) else table.reset_index(names="")
    names = [str(name) for name in header.cells]
    cells = as_cells(body, len(names))
    columns = {}
    for at, name in enumerate(names):
        if name and table[name].dtype.kind in "iuf":
            columns[name] = list(map(_plain, cells[at], table[name]))
        elif name or cells[at].ne("").any():
            columns[name] = cells[at].tolist()
    return pd.DataFrame(columns, dtype=object)


def _plain(cell: Cell, number: float) -> Cell:
    if not isinstance(cell, str) or pd.isna(number):
        return cell
    return cell if _WITH_POINT.fullmatch(cell) and float(cell) == float(number) else number


def _text_rows(file: Path, codes: Codes, sep: str | None, encoding: str | None) -> tuple[Row, list[Row]]:
    text = delimited._text(file, encoding)
    if declared := delimited._SEP_LINE.match(text):
        sep, text = sep or declared[1], text[declared.end() :]
    sep = sep or delimited._separator(text)
    data, outline = delimited._one_row_a_line(text, sep)
    top = delimited._top_rows(data, sep)
    if delimited._lacks_name_for_row_names(top, data, sep):
        top[0].cells.insert(0, "")
    header, sample = header_and_body(top, codes)
    data, start, numbers = delimited._data_rows(data, outline, header, sample[0].number, sep)
    lines = zip(numbers, data[start:].decode().split("\n"), strict=False)
    return header, [Row(number, delimited._cells(line, number, sep)) for number, line in lines]


def _sheet_rows(file: Path, codes: Codes, sheet: str | None) -> tuple[Row, list[Row]]:
    from openpyxl import load_workbook

    with file.open("rb") as opened, warnings.catch_warnings(action="ignore"):  # about styles and extensions
        rows = excel._chosen_sheet(load_workbook(opened, read_only=True, data_only=True, keep_links=False), sheet)[1]
    header, body = header_and_body(rows, codes)
    return header, list(body)
