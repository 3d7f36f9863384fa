"""Turns columns of cells into typed columns, so that a table has the same types in every format."""

import datetime
import math
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from circumflex.arrays import Floats
from circumflex.errors import InputError, listed

# Text, or what a spreadsheet holds as a number or a date. An empty cell is "".
Cell = Any

GAPS = frozenset({"", "NA"})
_TRUTHS = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}
_EXACT_INTEGERS = 2**53
_OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?P<gap>[{_OTHER_MARK[mark]} '’])\d{{3}}(?:(?P=gap)\d{{3}})*"
    digits = rf"(?:\d++|{grouped})(?:[{mark}]\d*+)?|[{mark}]\d++"
    return re.compile(rf"[-+−]?(?:(?:{digits})(?:[eE][-+]?\d++)?|Inf|inf|NaN|nan)", re.ASCII)


_NUMBER = {mark: _number_pattern(mark) for mark in _OTHER_MARK}
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "−": "-", other: None, " ": None, "'": None, "’": None})
    for mark, other in _OTHER_MARK.items()
}


def tidy(text: str) -> str:
    """Text without stray spaces, and with non-breaking spaces as plain ones."""
    if text.isascii():
        return text.strip()
    return text.replace("\xa0", " ").replace("\u202f", " ").strip().strip("\ufeff\u200b").strip()


def marks_fitting(text: str) -> set[str]:
    """The decimal marks under which a text is a number: none for a word, both for 12 or 1,234."""
    return {mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(text)}


def is_number(cell: Cell) -> bool:
    return bool(marks_fitting(cell)) if isinstance(cell, str) else isinstance(cell, int | float)


def plain_numbers(values: Floats) -> np.ndarray:
    """Whole numbers without gaps as integers, since spreadsheets and SPSS cannot tell 1 from 1.0."""
    is_whole = (np.abs(values) <= _EXACT_INTEGERS).all() and (values == np.trunc(values)).all()
    return values.astype(np.int64) if is_whole else values


def plain_truths(values: Any) -> Any:
    truths = pd.array(values, dtype="boolean")
    return truths if truths.isna().any() else truths.to_numpy(bool)


def plain_text(values: Collection[str | None], gaps: Collection[str] = GAPS) -> pd.Series:
    texts = [math.nan if value is None or (text := tidy(value)) in gaps else text for value in values]
    return pd.Series(texts)


def typed_columns(
    columns: dict[str, Sequence[Cell]], rows: Sequence[int], decimal: str | None, sep: str | None
) -> dict[str, Any]:
    """Gives each column its type. `rows` holds the row numbers that messages name."""
    marks = {name: _column_marks(name, cells, rows) for name, cells in columns.items()}
    usual = decimal or _usual_mark(marks.values(), sep)
    typed = {}
    for name, cells in columns.items():
        fitting = marks[name]
        if decimal and fitting and decimal not in fitting:
            at = next(at for at, cell in enumerate(cells) if _is_text(cell) and decimal not in marks_fitting(cell))
            raise InputError(f"{_place(name, cells, rows, at)}, which is no number under decimal={decimal!r}.")
        if len(fitting) == 2:
            mark = usual or _assumed_mark(name, cells, rows, sep)
        elif fitting == {","} and sep == "," and not decimal and {"."} in marks.values():
            mark = None  # beside decimal points, "1,3" is a list of ticked boxes
        else:
            mark = next(iter(fitting), None)
        typed[name] = _numbers(cells, mark) if mark else _labels(cells)
    return typed


def _is_text(cell: Cell) -> bool:
    return isinstance(cell, str) and cell not in GAPS


def _place(name: str, cells: Sequence[Cell], rows: Sequence[int], at: int) -> str:
    return f"Row {rows[at]}, column {listed([name])} holds {listed([cells[at]])}"


def _column_marks(name: str, cells: Sequence[Cell], rows: Sequence[int]) -> set[str]:
    """The decimal marks under which the whole column is numbers."""
    only: dict[str, str] = {}
    for cell in dict.fromkeys(cells):
        if cell in GAPS or isinstance(cell, int | float):
            continue
        fitting = marks_fitting(cell) if isinstance(cell, str) else set()
        if not fitting:
            return set()
        if len(fitting) == 1:
            only.setdefault(fitting.pop(), cell)
    if len(only) == 2:
        first, second = (cells.index(cell) for cell in only.values())
        raise InputError(
            f"{_place(name, cells, rows, second)}, but row {rows[first]} holds {listed([cells[first]])}. "
            "Use one decimal mark throughout."
        )
    return set(only or _NUMBER)


def _usual_mark(marks: Collection[set[str]], sep: str | None) -> str | None:
    """The decimal mark that the file's unambiguous columns agree on."""
    shown = {mark for fitting in marks if len(fitting) == 1 for mark in fitting}
    if sep == "," and "." in shown:
        return "."
    return shown.pop() if len(shown) == 1 else None


def _assumed_mark(name: str, cells: Sequence[Cell], rows: Sequence[int], sep: str | None) -> str:
    """With nothing to go by, 1.234 is a decimal unless semicolons hint at German thousands; 1,234 is unknown."""
    for cell in dict.fromkeys(cells):
        if isinstance(cell, str) and ("," in cell or (sep == ";" and "." in cell)):
            raise InputError(
                f"{_place(name, cells, rows, cells.index(cell))}, which could be thousands or decimals. "
                "Save the file without thousands separators, with commas between cells and points in numbers, "
                'or give read_table decimal="," or decimal=".".'
            )
    return "."


def _numbers(cells: Sequence[Cell], mark: str) -> Any:
    written = {cell: str(cell).translate(_TO_PYTHON[mark]) for cell in set(cells) if _is_text(cell)}
    value_of = dict.fromkeys(GAPS, math.nan) | {cell: float(text) for cell, text in written.items()}
    values = np.array([value_of.get(cell, cell) for cell in cells], dtype=np.float64)
    if not any(
        text.lstrip("+-").isdigit() and abs(value_of[cell]) >= _EXACT_INTEGERS for cell, text in written.items()
    ):
        return plain_numbers(values)
    # As floats, long identifiers would lose their last digits, and two respondents could become one.
    if not all(text.lstrip("+-").isdigit() for text in written.values()):
        return values
    try:
        return np.array([str(written.get(cell, cell)) for cell in cells]).astype(np.int64)
    except (ValueError, OverflowError):
        return _labels(cells)


def _labels(cells: Sequence[Cell]) -> Any:
    distinct = set(cells) - GAPS
    if distinct <= _TRUTHS.keys():
        return plain_truths([_TRUTHS.get(cell) for cell in cells])
    if all(isinstance(cell, datetime.datetime) for cell in distinct):
        return pd.Series([None if cell in GAPS else cell for cell in cells])
    return pd.Series([math.nan if cell in GAPS else str(cell) for cell in cells])
