"""Checks the answers in a table of questionnaires."""

from collections.abc import Iterable
from numbers import Real

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.tables.readers.columns import match_column, numeric_column, row_name


def matched_columns(table: pd.DataFrame, names: object, argument: str) -> list[str]:
    if isinstance(names, str) or not isinstance(names, Iterable):
        raise InputError(f"{argument}={listed([names])} is not usable: it must be a list of column names.")
    columns = [match_column(table, name) for name in names]
    if len(set(columns)) < len(columns):
        raise InputError(f"{argument} names a column twice: {listed(columns, most=15)}. Name each once.")
    return columns


def checked_scale(scale: object) -> tuple[float, float]:
    ends = list(scale) if isinstance(scale, Iterable) else []
    if len(ends) != 2 or not all(isinstance(end, Real) for end in ends) or not -np.inf < ends[0] < ends[1] < np.inf:
        raise InputError(f"scale={scale!r} is not usable: give the lowest and the highest answer, such as (1, 20).")
    return float(ends[0]), float(ends[1])


def numbers_within(table: pd.DataFrame, columns: list[str], low: float, high: float, remedy: str) -> Floats:
    """The columns as a matrix, with NaN for gaps."""
    values = np.column_stack([numeric_column(table, column) for column in columns])
    if len(outside := np.argwhere((values < low) | (values > high))):
        row, item = outside[0]
        raise InputError(
            f"{listed([columns[item]])} is {values[row, item]:.15g} in {row_name(table, row)}, "
            f"outside {low:g} to {high:g}. {remedy}"
        )
    return values
