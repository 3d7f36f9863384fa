"""A file's cells as they were written, for a copy of it in which an ID like 007 is not the number 7."""

import re
from pathlib import Path

import pandas as pd

from circumflex.tables.readers import delimited, excel
from circumflex.tables.readers.cells import Cell
from circumflex.tables.readers.files import FORMATS
from circumflex.tables.readers.gaps import Codes
from circumflex.tables.readers.grid import as_cells

_WITH_POINT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)


def as_written(
    file: Path, table: pd.DataFrame, codes: Codes, sheet: str | None, sep: str | None, encoding: str | None
) -> pd.DataFrame:
    """The rows and columns of `table`, which `read_table` made of the file. Row names are a column without a name.

    Only a number that is not written plainly, such as one with a decimal comma, is given as it was read.
    """
    reader = FORMATS[file.suffix.lower()][1]
    if reader is delimited.read_delimited:
        header, body = delimited.written_rows(file, codes, sep, encoding)
    elif reader is excel.read_excel:
        header, body = excel.written_rows(file, codes, sheet)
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
