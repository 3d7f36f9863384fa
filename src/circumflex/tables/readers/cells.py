"""Gives columns of cells their types, so that a table is the same in every format."""

import datetime
import math
import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.gaps import GAPS, Codes, codes_of, without_codes

Cell = str | float | datetime.date | datetime.timedelta  # an empty one is ""

_TRUTHS = {"true": True, "false": False}
_OTHER_MARK = {".": ",", ",": "."}
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "−": "-"} | dict.fromkeys(f"{other} '’", "")) for mark, other in _OTHER_MARK.items()
}
_TICKS = re.compile(r"([1-9]?\d)(?:,([1-9]|[12]\d|30|9[5-9]))?")  # "other" is often box 99


def _numbers_pattern(mark: str) -> re.Pattern[str]:
    """Numbers that each end in a NUL: one match for a whole column is several times faster than one for each cell."""
    grouped = "|".join(rf"(?:[{gap}]\d{{3}})++" for gap in (_OTHER_MARK[mark], " ", "'’"))
    digits = rf"(?:\d++|[1-9]\d{{0,2}}(?:{grouped}))(?:[{mark}]\d*+)?|[{mark}]\d++"
    return re.compile(rf"(?:[-+−]?(?:(?:{digits})(?:[eE][-+]?\d++)?|Inf|inf|Infinity|NaN|nan)\0)*+", re.ASCII)


_NUMBERS = {mark: _numbers_pattern(mark) for mark in _OTHER_MARK}


def tidy(text: str) -> str:
    """Text without stray spaces, with non-breaking spaces as plain ones, and with accents in one spelling."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ")
    return text.strip().strip("\ufeff\u200b").strip()


def marks_fitting(*texts: str) -> set[str]:
    """The decimal marks under which every text is a number: none for a word, both for 12 or 1,234."""
    joined = "\0".join([*texts, ""])
    return {mark for mark, pattern in _NUMBERS.items() if pattern.fullmatch(joined)}


def is_number(cell: Cell) -> bool:
    return bool(marks_fitting(cell)) if isinstance(cell, str) else isinstance(cell, int | float)


def plain_numbers(values: pd.Series) -> pd.Series:
    """Whole numbers without gaps as integers, since spreadsheets and SPSS cannot tell 1 from 1.0."""
    numbers = values.to_numpy()
    is_whole = values.dtype.kind == "f" and (numbers == np.trunc(numbers)).all() and (np.abs(numbers) <= 2**53).all()
    return values.astype(np.int64) if is_whole else values


def plain_truths(values: Sequence[bool | None]) -> pd.Series:
    return pd.Series(values, dtype="boolean" if None in values else bool)


def plain_text(values: Collection[object], gaps: Collection[str]) -> pd.Series:
    texts = (tidy(value) if isinstance(value, str) else "" for value in values)
    return pd.Series([math.nan if text in gaps else text for text in texts])


class Written:
    """A column as it was written: each distinct cell, and the decimal marks under which all are numbers."""

    def __init__(self, name: str, column: pd.Series, codes: Codes) -> None:
        self.name, self.rows = name, column.index
        self.positions, distinct = pd.factorize(column.to_numpy(object, na_value=""))
        gaps = GAPS | codes_of(codes, name)
        tidied = (tidy(cell) if isinstance(cell, str) else cell for cell in distinct)
        self.cells: list[Cell] = ["" if cell in gaps else cell for cell in tidied]
        self.texts = [str(cell) for cell in self.cells if cell != "" and not isinstance(cell, int | float)]
        self.marks = marks_fitting(*self.texts)
        self.may_be_ticks = self.marks == {","} and all(_may_be_ticks(str(cell)) for cell in self.cells if cell != "")

    def place(self, text: str) -> str:
        row = self.rows[np.argmax(self.positions == self.cells.index(text))]
        return f"Row {row}, column {listed([self.name])} holds {listed([text])}"

    def typed(self, mark: str | None) -> pd.Series:
        return (self._numbers(mark) if mark else self._labels()).take(self.positions).set_axis(self.rows)

    def _numbers(self, mark: str) -> pd.Series:
        joined = "\0".join(self.texts).translate(_TO_PYTHON[mark])
        plain: dict[Cell, str] = dict(zip(["", *self.texts], ["nan", *joined.split("\0")], strict=False))
        numbers = pd.Series([plain.get(cell, cell) for cell in self.cells], dtype=object)
        if "." in joined or not re.search(r"\d{16}", joined):
            return numbers.astype(np.float64)
        try:  # as floats, long identifiers would lose their last digits, and two respondents could become one
            return numbers.map(str).astype(np.int64)
        except (ValueError, OverflowError):
            return self._labels()

    def _labels(self) -> pd.Series:
        if all(str(cell).lower() in _TRUTHS for cell in self.cells if cell != ""):
            return plain_truths([_TRUTHS.get(str(cell).lower()) for cell in self.cells])
        has_times = any(isinstance(cell, datetime.timedelta) for cell in self.cells)
        cells = [_as_duration(cell) for cell in self.cells] if has_times else self.cells
        if {type(cell) for cell in cells if cell != ""} in ({datetime.datetime}, {datetime.timedelta}):
            return pd.Series([None if cell == "" else cell for cell in cells])
        return pd.Series([math.nan if cell == "" else str(cell) for cell in self.cells])


def _as_duration(cell: Cell) -> Cell:
    """Under a format for the time of day, Excel's 30 hours are a date on the first day of its calendar."""
    if isinstance(cell, datetime.datetime) and cell < datetime.datetime(1900, 2, 28):
        return cell - datetime.datetime(1899, 12, 31)
    return cell


def _may_be_ticks(text: str) -> bool:
    """Whether "1,3" could list ticked boxes: in their order or, if they are few, in any."""
    found = _TICKS.fullmatch(text)
    return found is not None and (not found[2] or (found[1] != found[2] and int(found[1]) <= max(12, int(found[2]))))


def shown_marks(columns: Collection[Written]) -> set[str]:
    """The decimal marks of the columns that can be read in one way only."""
    return {mark for column in columns if len(column.marks) == 1 and not column.may_be_ticks for mark in column.marks}


def typed_table(
    columns: Mapping[str, pd.Series], codes: Codes, decimal: str | None, sep: str | None, shown: Collection[str] = ()
) -> pd.DataFrame:
    """Types the columns that are not numbers yet. `shown` has the decimal mark of those that are."""
    written = {name: Written(name, cells, codes) for name, cells in columns.items() if cells.dtype.kind == "O"}
    shown = {*shown, *shown_marks(written.values())}
    # Semicolons, or no separator at all, are a sign of decimal commas.
    if (sep == ";" or (sep == "\t" and len(columns) == 1)) and any(each.may_be_ticks for each in written.values()):
        shown.add(",")
    typed = {name: each.typed(_mark(each, decimal, shown, sep)) for name, each in written.items()}
    typed = {name: without_codes(each, codes_of(codes, name)) for name, each in {**columns, **typed}.items()}
    return pd.DataFrame({name: plain_numbers(each) for name, each in typed.items()})


def _mark(column: Written, decimal: str | None, shown: set[str], sep: str | None) -> str | None:
    """The column's decimal mark, or None if it holds no numbers."""
    texts = column.texts
    if not column.marks:
        if all(map(marks_fitting, texts)):
            first, second = (next(text for text in texts if marks_fitting(text) == {mark}) for mark in _OTHER_MARK)
            raise InputError(f"{column.place(first)}. {column.place(second)}. Use one decimal mark throughout.")
        return None
    if column.may_be_ticks and decimal != ",":
        if decimal or shown == {"."}:
            return None
        # No program writes both 1,3 and 1,10 for decimals.
        if "," not in shown or all(re.search(ending, " ".join(texts)) for ending in (r",\d\b", r",\d0")):
            raise InputError(
                f"{column.place(next(text for text in texts if ',' in text))}, which could be a decimal or a list of "
                'ticked boxes. Give decimal="," to read numbers, or decimal="." to keep the lists as text.'
            )
    if decimal and decimal not in column.marks:
        wrong = next(text for text in texts if decimal not in marks_fitting(text))
        raise InputError(f"{column.place(wrong)}, which is no number under decimal={decimal!r}.")
    if decimal or len(column.marks) == 1:
        mark = decimal or min(column.marks)
        return None if not decimal and mark == sep == "," and "." in shown else mark
    if len(shown) == 1 or (sep == "," and shown):
        return max(shown)  # the point, if both are shown
    # With nothing to go by, 1.234 is a decimal unless semicolons hint at German thousands; 1,234 is unknown.
    if unclear := next((text for text in texts if "," in text or (sep == ";" and "." in text)), None):
        raise InputError(
            f'{column.place(unclear)}, which could be thousands or decimals. Give decimal="," or decimal=".", '
            "or save the file without thousands separators, with commas between cells and points in numbers."
        )
    return "."
