"""Makes a table of the cells beneath a header: its columns and row names, and nothing that only summarises it."""

from collections.abc import Collection, Sequence
from decimal import Decimal

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.cells import tidy, typed_table
from circumflex.tables.readers.columns import note_rows
from circumflex.tables.readers.gaps import Codes
from circumflex.tables.readers.header import Row

_FOOT_ROWS = 8
_SUMMARIES = {"sum": "sum", "mean": "mean", "std": "standard deviation"}
_SUMMARY_LABELS = {"total", "totals", "grand total", "sum", "mean", "average", "avg", "sd", "stdev"}


def as_cells(rows: Sequence[Row], width: int) -> pd.DataFrame:
    padded = [row.cells[:width] + [""] * (width - len(row.cells)) for row in rows]
    return pd.DataFrame(padded, [row.number for row in rows], dtype=object)


def as_table(
    header: Row, body: pd.DataFrame, codes: Codes, decimal: str | None, sep: str | None, shown: Collection[str] = ()
) -> pd.DataFrame:
    """`body` has each row's number as its index, and each column's position as its name."""
    columns: dict[str, pd.Series] = {}
    for at, cells in body.items():
        name = str(header.cells[at]) if at < len(header.cells) else ""
        filled = cells if name else cells.dropna().loc[lambda cells: cells != ""]
        if name or (not columns and len(filled) == len(body) and filled.is_unique):
            columns[name] = cells
        elif stray := [(row, cell) for row, cell in filled.items() if tidy(str(cell))]:
            raise unnamed(stray[0][0], at, str(stray[0][1]), header, sep)
    table = typed_table(columns, codes if "" not in columns else {**codes, "": frozenset()}, decimal, sep, shown)
    _check_foot(table.drop(columns="") if "" in table else table)
    table.index = row_index(table.pop("")) if "" in table else pd.RangeIndex(len(table))
    note_rows(table, body.index.to_numpy())
    return table


def row_index(names: pd.Series) -> pd.Index:
    """Row names as an index, unless they only count the rows, as R does from 1 and pandas from 0."""
    counts = any(np.array_equal(names, np.arange(start, start + len(names))) for start in (0, 1))
    return pd.RangeIndex(len(names)) if counts else pd.Index(names.rename(None))


def unnamed(row: int, at: int, cell: str, header: Row, sep: str | None) -> InputError:
    quoting = ", or put quotes around a cell that holds the separator" if sep else ""
    return InputError(
        f"Row {row} holds {listed([cell])} in column {at + 1}, which has no name in row {header.number}. "
        f"Name the column, delete the cell{quoting}."
    )


def _check_foot(table: pd.DataFrame) -> None:
    """A row of totals, means or standard deviations beneath the table would pass for one more respondent."""
    numbers = {name: column.to_numpy() for name, column in table.items() if column.dtype.kind in "if"}
    texts = [column for _, column in table.items() if column.dtype.kind == "O"]
    steps, end = np.diff(table.index), None
    for at in range(max(3, len(table) - _FOOT_ROWS), len(table)):
        if steps[at - 1] > steps.min():  # an empty row stands above
            end = at
        label = next((column.iloc[at] for column in texts if _is_summary_label(column, at)), None)
        cells = {name: (each[at], each[: end or at]) for name, each in numbers.items() if np.isfinite(each[at])}
        for summary, words in _SUMMARIES.items():
            if label or end:
                names = [name for name, cell in cells.items() if _summarises(*cell, summary, bool(label))]
            else:  # with nothing to mark the row, each of several numbers has to fit
                may_fit = at >= max(5, len(table) - 3) and len(cells) > 2 and summary != "std"
                names = list(cells) if may_fit and all(_summarises(*cell, summary) for cell in cells.values()) else []
            # A few numbers that also stand above may fit by chance.
            is_telling = label or len(names) > 3 or any(cells[name][0] not in cells[name][1] for name in names)
            if 2 * len(names) > len(cells) and is_telling:
                raise InputError(
                    f"Row {table.index[at]}{f', {label!r},' if label else ''} holds the {words} of column "
                    f"{listed(names[:1])}. Delete the rows that summarise the table, since they are not observations."
                )


def _is_summary_label(column: pd.Series, at: int) -> bool:
    label = column.iloc[at]
    return str(label).casefold().rstrip(":") in _SUMMARY_LABELS and not column.iloc[:at].eq(label).any()


def _summarises(value: float, above: Floats, summary: str, is_labelled: bool = False) -> bool:
    """Whether the value is that summary, to the decimals that it shows."""
    column = pd.Series(above, copy=False)
    rounding = 0 if value == round(value) else 0.5 * 10.0 ** int(Decimal(str(value)).as_tuple().exponent)
    with np.errstate(over="ignore", invalid="ignore"):
        fits = np.isclose(value, column.agg(summary), rtol=0.01 if is_labelled else 1e-9, atol=rounding)
    return bool(fits and (is_labelled or column.nunique() > 1))
