"""Looks up the columns of a table by the names people type, and its rows by the numbers people see."""

from bisect import bisect_right
from collections.abc import Sequence
from numbers import Real

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.readers.cells import marks_fitting, tidy
from circumflex.tables.readers.gaps import GAPS


def match_column(table: pd.DataFrame, name: str) -> str:
    """The table's own name for a column, despite letter case and stray spaces, when only one column fits."""
    if name in table.columns:
        return name
    fitting: list[str] = [column for column in table.columns if folded(column) == folded(name)]
    if len(fitting) > 1:
        raise InputError(f"Column {listed([name])} could be any of {listed(fitting)}. Spell it exactly.")
    if not fitting:
        raise unknown("column", name, [str(column) for column in table.columns])
    return fitting[0]


def numeric_column(table: pd.DataFrame, name: str) -> pd.Series:
    """A column as floats with NaN for gaps, or an error that names the row and what it holds instead.

    Call it on the table as `read_table` gave it, before rows are left out: then rows have their numbers in the file.
    """
    column = table[name]
    if isinstance(column, pd.DataFrame):
        raise InputError(f"Several columns are named {listed([name])}. Rename all but one.")
    if column.dtype.kind in "iuf":
        values = column.to_numpy(np.float64, na_value=np.nan)
    else:
        cells = column.astype(object).where(column.notna(), np.nan).tolist()
        parsed = [_number(cell) for cell in cells]
        if wrong := [at for at, value in enumerate(parsed) if value is None]:
            # Beside a word, decimal commas stay text too, but the word is the cause.
            at = next((at for at in wrong if not marks_fitting(str(cells[at]))), wrong[0])
            raise InputError(
                f"Column {listed([name])} must hold numbers, but {row_name(table, at)} holds {listed([cells[at]])}. "
                "Write a plain number there, or leave the cell empty. If it is a code for a missing value, list it in "
                "a study's missing or in read_table's na_values."
            )
        values = np.array(parsed, dtype=np.float64)
    if np.isinf(values).any():
        at = int(np.isinf(values).argmax())
        raise InputError(
            f"Column {listed([name])} holds an infinite value in {row_name(table, at)}. Correct it, or leave the "
            "cell empty."
        )
    return pd.Series(values, index=table.index, name=name)


def row_name(table: pd.DataFrame, position: int) -> str:
    """A row as its user knows it: "row 7 of ratings.csv" in a table as it was read, and else by its index."""
    runs = [[int(number) for number in run.split(":")] for run in table.attrs.get("file_rows", "").split()]
    if runs and "file" in table.attrs and table.index.equals(pd.RangeIndex(runs[-1][0])):
        start, number = runs[bisect_right(runs, position, key=lambda run: run[0]) - 1]
        return f"row {number + position - start} of {table.attrs['file']}"
    return f"the row with index {listed(table.index[[position]].tolist())}"


def note_rows(table: pd.DataFrame, numbers: Sequence[int] | Ints) -> None:
    """Keeps each row's number in the file, as "position:number" for each run of rows and then the length.

    It is one string because pandas copies attrs deeply at every step, and writes them to Parquet as JSON.
    """
    starts = [0, *(np.flatnonzero(np.diff(numbers) != 1) + 1)]
    table.attrs["file_rows"] = " ".join([*(f"{at}:{numbers[at]}" for at in starts), str(len(numbers))])


def folded(name: object) -> str:
    return " ".join(tidy(str(name)).split()).casefold()


def _number(cell: object) -> float | None:
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, Real) and not isinstance(cell, bool) else None
    text = tidy(cell)
    if text in GAPS:
        return np.nan
    try:
        return float(text) if marks_fitting(text) else None
    except ValueError:
        return None
