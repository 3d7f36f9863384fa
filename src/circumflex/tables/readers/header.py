"""Finds the row of names among the first rows of a text file or a sheet."""

import re
import statistics
from collections.abc import Sequence
from typing import NamedTuple

from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.cells import Cell, is_number
from circumflex.tables.readers.gaps import GAPS, Codes

ROWS_IN_VIEW = 100
_IMPORT_ID = re.compile(r"""\{["']ImportId["']""")


class Row(NamedTuple):
    """A row that is not empty."""

    number: int  # as a spreadsheet shows it
    cells: list[Cell]  # up to the last one that is filled
    reads_as_prose: bool = False  # in text, each of its separators is followed by a space


def trimmed(cells: list[Cell]) -> list[Cell]:
    while cells and cells[-1] == "":
        cells.pop()
    return cells


def header_and_body(rows: Sequence[Row], codes: Codes) -> tuple[Row, Sequence[Row]]:
    """The row of names and the rows of data, without titles and without Qualtrics' further headers."""
    named = frozenset().union(*codes.values())
    top = [
        row._replace(cells=["NA" if cell and cell in named else cell for cell in row.cells])
        for row in rows[: 2 * ROWS_IN_VIEW]
    ]
    at = next((at for at, row in enumerate(top[:ROWS_IN_VIEW]) if not _is_title(row, top[at + 1 :][:ROWS_IN_VIEW])), 0)
    start = at + 1 + _qualtrics_rows(top[at + 1 : at + 3])
    if start >= len(rows):
        raise InputError("The file is empty, or has only a header. It needs a row of names and rows of data.")
    header = rows[at]
    if _reads_as_data(header):
        raise InputError(
            f"Row {header.number} should name the columns, but holds {listed(header.cells)}. Add a row of names."
        )
    check_names([str(cell) for cell in header.cells], f" in row {header.number}")
    _check_second_header(header, top[start:])
    return header, rows[start:]


def check_names(names: Sequence[str], where: str = "") -> None:
    first_at: dict[str, int] = {}
    for at, name in enumerate(names, 1):
        if name and first_at.setdefault(name, at) != at:
            raise InputError(f"Columns {first_at[name]} and {at}{where} are both named {listed([name])}. Rename one.")


def _qualtrics_rows(below: Sequence[Row]) -> int:
    """Beneath the names stand the questions' texts and then, except in a workbook, their identifiers."""
    for count, row in enumerate(below, 1):
        if 2 * sum(bool(_IMPORT_ID.match(str(cell))) for cell in row.cells) >= _filled(row):
            return count
    return int(bool(below) and below[0].cells[:2] == ["Start Date", "End Date"])


def _is_title(row: Row, below: Sequence[Row]) -> bool:
    """A row is passed over only if a better header follows it."""
    if len(below) < 2:
        return False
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


def _words_over_numbers(row: Row, body: Sequence[Row]) -> dict[Cell, int]:
    """In a row without numbers, the words that stand above a column of numbers, with their positions."""
    words = {}
    for at, word in enumerate([] if _numbers_in(row) else row.cells):
        cells = [other.cells[at] for other in body if at < len(other.cells) and other.cells[at] not in GAPS]
        if word not in GAPS and cells and all(map(is_number, cells)):
            words[word] = at
    return words


def _check_second_header(header: Row, body: Sequence[Row]) -> None:
    """Units or question texts beneath the names, or names beneath a title that looks like names."""
    words = _words_over_numbers(body[0], body[1:ROWS_IN_VIEW])
    is_units = len(header.cells) > 1 and all(cell in words or cell == "" for cell in body[0].cells)
    if (len(words) > 1 or is_units) and len(body) > 2:
        word, at = next(iter(words.items()))
        raise InputError(
            f"Rows {header.number} and {body[0].number} could both be the header: row {body[0].number} holds "
            f"{listed([word])} above the numbers of column {listed(header.cells[at : at + 1] or [at + 1])}. "
            "Keep one row of names. If the word stands for a missing value, list it in na_values, or in a spec's "
            "missing."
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
