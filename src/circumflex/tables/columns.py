"""Reads one column of any pandas type as numbers or as labels, and refuses what is neither."""

from numbers import Real
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.tables.encoded import Column, Label
from circumflex.tables.levels import collated, label_text

Content = Literal["numbers", "truths", "strings", "categories"]

_CONTENT: dict[str, Content] = {
    **dict.fromkeys(("floating", "integer", "mixed-integer-float", "integer-na", "decimal", "empty"), "numbers"),
    "boolean": "truths",
    "string": "strings",
}
_TIMES = ("datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period")
_DATE_REMEDY = "Drop it, or turn it into numbers, such as days since the start."
_DISGUISES = (
    ("dates", r"[0-9]{1,4}[-/.] ?([0-9]{1,2}|[A-Za-z]{3,9})[-/.] ?[0-9]{1,4}([ T][-+0-9:.Z APM]+)?", _DATE_REMEDY),
    ("dates", r"([0-9]{1,2} [A-Za-z]{3,9}|[A-Za-z]{3,9} [0-9]{1,2}),? [0-9]{4}( [0-9:]+)?", _DATE_REMEDY),
    ("numbers", r"[-+]?[0-9]*\.[0-9]+([eE][-+]?[0-9]+)?", "Convert it with pd.to_numeric."),
)
_FEW_LABELS = 10  # as many days or doses may well be meant as labels


def content_of(series: pd.Series, name: str) -> Content:
    if isinstance(series.dtype, pd.CategoricalDtype):
        if infer_dtype(series.cat.categories) not in _TIMES:
            return "categories"
        series = series.cat.categories.to_series()
    if isinstance(series.dtype, np.dtype) and series.dtype.kind in "fiu":
        return "numbers"
    known = series.dropna().to_numpy(dtype=object)
    inferred = infer_dtype(known)
    if inferred in _CONTENT:
        return _CONTENT[inferred]
    if inferred in _TIMES:
        raise InputError(f"Column {name!r} holds dates or times, which a model cannot use as they are. {_DATE_REMEDY}")
    odd = next((value for value in known if not isinstance(value, Real) or isinstance(value, bool)), known[0])
    raise InputError(
        f"Column {name!r} must hold only numbers or only labels, but holds {listed([odd])}"
        f"{_row_of(series, series.map(lambda value: value is odd))}. Correct that value, or convert the column."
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
            f"Column {name!r} holds an infinite value{_row_of(series, np.isinf(values))}. "
            "Correct it, or replace it with NaN to mark a gap."
        )
    return values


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
    return np.array([*(position[label_text(label)] for label in labels), np.nan])[codes]


def refuse_words_among_numbers(series: pd.Series, name: str) -> None:
    """One stray word makes pandas read a whole numeric column as text, which would then pass for a factor."""
    known = series.dropna().astype(str).str.strip()
    if known.str.fullmatch(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?").mean() <= 0.5:
        return
    words = pd.to_numeric(known, errors="coerce").isna()
    if words.any():
        raise InputError(
            f"Column {name!r} holds mostly numbers, but also {listed(known[words][:1])}{_row_of(known, words)}. "
            'Correct that value or make it a gap. If the values are labels, convert them with astype("category").'
        )


def refuse_disguised(series: pd.Series, name: str) -> None:
    """Dates and fractions that were read as text would become a factor with a level for nearly every row."""
    refuse_words_among_numbers(series, name)
    distinct = pd.Series(series.dropna().unique()).astype(str).str.strip()
    for what, pattern, remedy in _DISGUISES:
        if len(distinct) > _FEW_LABELS and distinct.str.fullmatch(pattern).mean() > 0.5:
            raise InputError(
                f"Column {name!r} holds {what} written as text, such as {listed(distinct[:1])}. {remedy} If the "
                'values are labels, convert them with astype("category").'
            )


def _label(value: Any) -> Label:
    value = value.item() if isinstance(value, np.generic) else value
    return value if type(value) in (str, int, float, bool) else str(value)


def _row_of(series: pd.Series, mask: Any) -> str:
    rows = series.index[np.asarray(mask, dtype=bool)].tolist()
    return f" in row {rows[0]!r}" if rows else ""
