"""Reads one column of any pandas type as numbers or as labels, and refuses what is neither."""

from numbers import Real
from typing import Literal, cast

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from circumflex.common import limits
from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import InputError, listed
from circumflex.tables.encoded import Column, Label
from circumflex.tables.levels import collated, label_text

Content = Literal["numbers", "truths", "strings", "categories"]

_CONTENT: dict[str, Content] = {
    **dict.fromkeys(("floating", "integer", "mixed-integer-float", "integer-na", "decimal", "empty"), "numbers"),
    "boolean": "truths",
    "string": "strings",
}
_DATES = ("datetime64", "datetime", "date", "period")
_TIMES = ("time", "timedelta64", "timedelta")
DATE_REMEDY = "Drop it, or turn it into numbers, such as days since the start."
TIME_REMEDY = "Drop it, or turn it into numbers, such as seconds."


def content_of(series: pd.Series, name: str) -> Content:
    if isinstance(series.dtype, pd.CategoricalDtype):
        if infer_dtype(series.cat.categories) not in (*_DATES, *_TIMES):
            return "categories"
        series = series.cat.categories.to_series()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
        return "numbers"
    known = series.dropna().to_numpy(dtype=object)
    inferred = infer_dtype(known)
    if inferred in _CONTENT:
        return _CONTENT[inferred]
    odd = next((value for value in known if not isinstance(value, Real) or isinstance(value, bool)), known[0])
    # A sheet gives a duration of under a day as a time of day, so one column can hold both.
    odd_kind = infer_dtype([odd])
    if odd_kind in _DATES:
        raise InputError(f"Column {name!r} holds dates or times, which a model cannot use as they are. {DATE_REMEDY}")
    if odd_kind in _TIMES:
        raise InputError(
            f"Column {name!r} holds times or durations, which a model cannot use as they are. {TIME_REMEDY}"
        )
    raise InputError(
        f"Column {name!r} must hold only numbers or only labels, but holds {listed([odd])}"
        f"{row_of(series, series.map(lambda value: value is odd))}. Correct that value, or convert the column."
    )


def numbers_of(series: pd.Series, name: str) -> Floats:
    """The column as doubles, with NaN for a gap."""
    try:
        plain = isinstance(series.dtype, np.dtype) and series.dtype != object
        values = series.to_numpy(float) if plain else series.to_numpy(object, na_value=np.nan).astype(float)
    except OverflowError as error:
        raise InputError(f"Column {name!r} holds a number too large to compute with. Rescale it.") from error
    if np.isinf(values).any():
        raise InputError(
            f"Column {name!r} holds an infinite value{row_of(series, np.isinf(values))}. "
            "Correct it, or replace it with NaN to mark a missing value."
        )
    return cast(Floats, values)


def levels_of(series: pd.Series) -> tuple[Label, ...]:
    """A categorical's own levels; otherwise the distinct values, in R's order."""
    if isinstance(series.dtype, pd.CategoricalDtype):
        return tuple(_label(value) for value in series.cat.categories)
    return tuple(collated(_label(value) for value in series.dropna().unique()))


def codes_of(series: pd.Series, column: Column) -> Floats:
    """Each value's position among the column's levels, with NaN for a gap."""
    codes, distinct = pd.factorize(series)
    position = {label_text(level): code for code, level in enumerate(column.levels)}
    labels = [_label(value) for value in distinct]
    if unseen := [label for label in labels if label_text(label) not in position]:
        raise InputError(
            f"Column {column.name!r} holds the level {listed(unseen)}, which the training data did not have. "
            f"Recode it as one of {listed(column.levels)}, or train on data that includes it."
        )
    return cast(Floats, np.array([*(position[label_text(label)] for label in labels), np.nan])[codes])


def refuse_huge(largest: float, what: str) -> None:
    if largest > limits.LARGEST_VALUE:
        raise InputError(f"{what} holds values too large to square, past {limits.LARGEST_VALUE:g}. Rescale it first.")


def row_of(series: pd.Series, mask: pd.Series | Bools) -> str:
    rows = series.index[np.asarray(mask, dtype=bool)].tolist()
    return f" in row {rows[0]!r}" if rows else ""


def _label(value: object) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    return cast(Label, value) if type(value) in (str, int, float, bool) else str(value)


def group_codes(group: pd.Series) -> Ints:
    """Numbers the groups by first appearance, so that their names never matter."""
    if group.empty or group.isna().any():
        raise InputError(f"Every row needs a group, but {group.isna().sum()} have none. Fill them in, or drop them.")
    return np.asarray(pd.factorize(group)[0], dtype=np.int64)
