"""Turns columns of cells into typed columns, so that a table has the same types in every format."""

import datetime
import math
import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed

# Text, or what a spreadsheet holds as a number or a date. An empty cell is "".
Cell = Any

GAPS = frozenset({"", "NA"})
_TRUTHS = {"TRUE": True, "True": True, "true": True, "FALSE": False, "False": False, "false": False}
_EXACT_INTEGERS = 2**53
_OTHER_MARK = {".": ",", ",": "."}


def _number_pattern(mark: str) -> str:
    grouped = "|".join(rf"(?:[{gap}]\d{{3}})++" for gap in (_OTHER_MARK[mark], " ", "'’"))
    digits = rf"(?:\d++|[1-9]\d{{0,2}}(?:{grouped}))(?:[{mark}]\d*+)?|[{mark}]\d++"
    return rf"[-+−]?(?:(?:{digits})(?:[eE][-+]?\d++)?|Inf|inf|NaN|nan)"


# A whole column is matched and converted as one string, which is several times faster than cell by cell.
_JOINT = "\0"
_NUMBERS = {mark: re.compile(f"(?:(?:{_number_pattern(mark)}){_JOINT})*+", re.ASCII) for mark in _OTHER_MARK}
_LONG_INTEGER = re.compile(r"\d{16}")
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "−": "-", other: None, " ": None, "'": None, "’": None})
    for mark, other in _OTHER_MARK.items()
}


def tidy(text: str) -> str:
    """Text without stray spaces, and with non-breaking spaces as plain ones."""
    if text.isascii():
        return text.strip()
    return text.replace("\xa0", " ").replace("\u202f", " ").strip().strip("\ufeff\u200b").strip()


def marks_fitting(*texts: str) -> set[str]:
    """The decimal marks under which every text is a number: none for a word, both for 12 or 1,234."""
    joined = _JOINT.join([*texts, ""])
    return {mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(joined)}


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
    filled = [cell for cell in dict.fromkeys(cells) if cell not in GAPS and not isinstance(cell, int | float)]
    if not all(isinstance(cell, str) for cell in filled):
        return set()
    fitting = marks_fitting(*filled)
    if not fitting and all(map(marks_fitting, filled)):
        first, second = sorted(
            cells.index(next(cell for cell in filled if marks_fitting(cell) == {mark})) for mark in _OTHER_MARK
        )
        raise InputError(
            f"{_place(name, cells, rows, second)}, but row {rows[first]} holds {listed([cells[first]])}. "
            "Use one decimal mark throughout."
        )
    return fitting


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
    texts = [cell for cell in set(cells) - GAPS if isinstance(cell, str)]
    joined = _JOINT.join(texts).translate(_TO_PYTHON[mark])
    written = joined.split(_JOINT) if texts else []
    # As floats, long identifiers would lose their last digits, and two respondents could become one.
    if "." not in joined and _LONG_INTEGER.search(joined):
        try:
            integer_of = dict(zip(texts, written, strict=True))
            return np.array([int(str(integer_of.get(cell, cell))) for cell in cells], dtype=np.int64)
        except (ValueError, OverflowError):
            return _labels(cells)
    value_of = dict.fromkeys(GAPS, math.nan) | dict(zip(texts, map(float, written), strict=True))
    return plain_numbers(np.array([value_of.get(cell, cell) for cell in cells], dtype=np.float64))


def _labels(cells: Sequence[Cell]) -> Any:
    distinct = set(cells) - GAPS
    if distinct <= _TRUTHS.keys():
        return plain_truths([_TRUTHS.get(cell) for cell in cells])
    if all(isinstance(cell, datetime.datetime) for cell in distinct):
        return pd.Series([None if cell in GAPS else cell for cell in cells])
    return pd.Series([math.nan if cell in GAPS else str(cell) for cell in cells])
