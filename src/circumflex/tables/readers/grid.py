"""Finds the table in the rows of a text file or a sheet: its header, its columns and its row names."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.cells import GAPS, Cell, is_number, typed_columns
from circumflex.tables.readers.columns import note_rows

_ROWS_IN_VIEW = 100
_SUMMARIES = {"total": "sum", "totals": "sum", "grand total": "sum", "sum": "sum", "mean": "mean", "average": "mean"}


class Row(NamedTuple):
    """A row that is not empty."""

    number: int  # as a spreadsheet shows it
    cells: list[Cell]  # up to the last one that is filled
    fields: int | None = None  # in text, how many cells were written, empty ones included
    reads_as_prose: bool = False  # in text, each of its separators is followed by a space


def trimmed(cells: list[Cell]) -> list[Cell]:
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def header_position(rows: Sequence[Row]) -> int:
    """The position of the first row that is not a title."""
    for at, row in enumerate(rows[:_ROWS_IN_VIEW]):
        below = rows[at + 1 : at + _ROWS_IN_VIEW]
        if len(below) < 2 or not _is_title(row, below):
            return at
    return 0


def as_table(rows: Sequence[Row], decimal: str | None, sep: str | None = None) -> pd.DataFrame:
    """The table whose header is the first row."""
    if len(rows) < 2:
        raise InputError("The file is empty, or has only a header. It needs a row of names and rows of data.")
    header, *body = rows
    if _reads_as_data(header):
        raise InputError(
            f"Row {header.number} should name the columns, but holds {listed(header.cells)}. Add a row of names."
        )
    names = [str(cell) for cell in header.cells]
    check_names(names, f" in row {header.number}")
    for row in body:
        _check_length(row, names, header.number)
        row.cells.extend([""] * (len(names) - len(row.cells)))
    _check_second_header(header, body)
    numbers = [row.number for row in body]
    columns: dict[str, Sequence[Cell]] = {}
    for at, (name, cells) in enumerate(zip(names, zip(*(row.cells for row in body), strict=True), strict=True)):
        if name or (not columns and are_row_names(cells)):
            columns[name] = cells
        elif filled := [position for position, cell in enumerate(cells) if cell != ""]:
            raise _unnamed(body[filled[0]], at, header.number)
    table = pd.DataFrame(typed_columns(columns, numbers, decimal, sep))
    _check_summary_rows(table, body)
    if "" in table:
        table.index = row_index(table.pop(""))
    note_rows(table, numbers)
    return table


def check_names(names: Sequence[str], where: str = "") -> None:
    first_at: dict[str, int] = {}
    for at, name in enumerate(names, 1):
        if name and first_at.setdefault(name, at) != at:
            raise InputError(f"Columns {first_at[name]} and {at}{where} are both named {listed([name])}. Rename one.")


def are_row_names(cells: Sequence[Cell]) -> bool:
    return "" not in cells and len(set(cells)) == len(cells)


def row_index(names: pd.Series) -> pd.Index:
    """Row names as an index, unless they only count the rows, as R does from 1 and pandas from 0."""
    counts = any(names.tolist() == list(range(start, start + len(names))) for start in (0, 1))
    return pd.RangeIndex(len(names)) if counts else pd.Index(names.rename(None))


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    """A row is passed over only if a better header follows it."""
    width = statistics.median_high(len(other.cells) for other in below[len(below) // 2 - 1 :])
    at = next(at for at, other in enumerate(below) if len(other.cells) >= width)
    header, body = below[at], below[at + 1 :]
    if not body:
        return False
    heads_numbers = bool(_words_over_numbers(header, body))
    if _filled(row) == 1 and _filled(header) > 1 and (len(row.cells), len(header.cells)) != (2, 2):
        return not header.reads_as_prose or heads_numbers
    if _reads_as_data(header) or _numbers_in(header) == 1:
        return False
    reads_as_title = (
        (row.reads_as_prose and not header.reads_as_prose)
        or str(row.cells[0]).endswith(":")
        or 2 * _filled(row) <= _filled(header)
    )
    stands_apart = header.number - row.number > max(at + 1, body[0].number - header.number)
    if len(row.cells) >= len(header.cells):
        return (reads_as_title or (stands_apart and width == 1)) and heads_numbers
    return reads_as_title or stands_apart or heads_numbers


def _filled(row: Row) -> int:
    return len(row.cells) - row.cells.count("")


def _numbers_in(row: Row) -> int:
    return sum(map(is_number, row.cells))


def _words_over_numbers(row: Row, body: Sequence[Row]) -> dict[str, int]:
    """In a row without numbers, the words that stand above a column of numbers, with their positions."""
    words = {}
    for at, word in enumerate([] if _numbers_in(row) else row.cells):
        cells = [other.cells[at] for other in body if at < len(other.cells) and other.cells[at] not in GAPS]
        if word not in GAPS and cells and all(map(is_number, cells)):
            words[word] = at
    return words


def _check_second_header(header: Row, body: Sequence[Row]) -> None:
    """Units or question texts beneath the names, or names beneath a title that looks like names."""
    words = _words_over_numbers(body[0], body[1:_ROWS_IN_VIEW])
    if len(words) > 1 and len(body) > 2:
        word, at = next(iter(words.items()))
        raise InputError(
            f"Rows {header.number} and {body[0].number} could both be the header: row {body[0].number} holds "
            f"{listed([word])} above the numbers of column {listed([header.cells[at]])}. Keep one row of names."
        )


def _reads_as_data(row: Row) -> bool:
    """Names may be numbers beside a word, if they are few or count upwards, as items and years do."""
    numbers = [str(cell) for cell in row.cells if is_number(cell)]
    if len(numbers) == _filled(row):
        return True
    if 2 * len(numbers) <= _filled(row):
        return False
    counted = [int(number) for number in numbers if number.isdigit() and len(number) < 10]
    return not counted or counted != list(range(counted[0], counted[0] + len(numbers)))


def _check_summary_rows(table: pd.DataFrame, body: Sequence[Row]) -> None:
    """A row of totals or means beneath the table would pass for one more respondent."""
    for at in range(max(3, len(body) - 5), len(body)):
        label = next(cell for cell in body[at].cells if cell != "")
        summary = _SUMMARIES.get(str(label).casefold().rstrip(":"))
        if summary is None or any(label in row.cells for row in body[:at]):
            continue
        numbers = table.select_dtypes("number").astype(float)
        matching = np.isclose(numbers.iloc[at], numbers.iloc[:at].agg(summary), rtol=0.01)
        if 2 * matching.sum() > numbers.iloc[at].count():
            raise InputError(
                f"Row {body[at].number}, {listed([label])}, holds the {summary} of column "
                f"{listed(numbers.columns[matching][:1])}. Delete the row, since it is not an observation."
            )


def _check_length(row: Row, names: Sequence[str], header_row: int) -> None:
    if len(row.cells) > len(names):
        raise _unnamed(row, next(at for at in range(len(names), len(row.cells)) if row.cells[at] != ""), header_row)
    if row.fields is not None and row.fields < len(names):
        raise InputError(
            f"Row {row.number} has {row.fields} of {len(names)} cells, and ends before column "
            f"{listed([names[row.fields]])}. Add the missing cells, or delete the row if it is a note."
        )


def _unnamed(row: Row, at: int, header_row: int) -> InputError:
    quoting = "" if row.fields is None else ", or put quotes around a cell that holds the separator"
    return InputError(
        f"Row {row.number} holds {listed([row.cells[at]])} in column {at + 1}, which has no name in row "
        f"{header_row}. Name the column, delete the cell{quoting}."
    )
