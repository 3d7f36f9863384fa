"""Learns what each column of the training table is, and encodes any later table the same way."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.common.stored import stored
from circumflex.tables.columns import codes_of, content_of, levels_of, numbers_of, refuse_huge
from circumflex.tables.disguises import refuse_disguised, refuse_identifier, refuse_words_among_numbers
from circumflex.tables.encoded import Column, Features, Outcome
from circumflex.tables.frames import Table, Values, as_frame, as_series, require_columns
from circumflex.tables.levels import label_text

TextPolicy = Literal["refuse", "allow", "expect"]

_TEXT_REMEDY = 'For free text, add pre_process=["tfidf"] with the method "svmLinear", "nb" or "glmnet".'


@stored("Schema")
@dataclass(frozen=True)
class Schema:
    """The training columns. A text column has no fixed levels: each table brings its own."""

    columns: tuple[Column, ...]

    @classmethod
    def learn(
        cls, frame: pd.DataFrame, text: TextPolicy = "refuse", *, for_model: bool = True
    ) -> tuple["Schema", Features]:
        """Also gives the table encoded.

        A table that is only described or recoded, and not `for_model`, may be of any width and hold identifiers.
        """
        if for_model and frame.shape[1] > limits.DESIGN_COLUMNS:
            raise InputError(
                f"There are {frame.shape[1]:,} predictors, and the limit is {limits.DESIGN_COLUMNS:,} columns. "
                "Select fewer, without looking at the outcome."
            )
        by_name = dict(frame.items())  # each lookup in a frame builds a new Series
        contents = {name: content_of(series, name) for name, series in by_name.items()}
        strings = [name for name, content in contents.items() if content == "strings"]
        for name in strings:
            refuse_disguised(frame[name], name)
        texts = [name for name in strings if _is_free_text(frame[name])]
        if texts and text == "refuse":
            raise InputError(
                f"Column {listed(texts)} looks like free text. {_TEXT_REMEDY} Otherwise drop it, or convert it with "
                'astype("category") if its values are labels.'
            )
        if text == "expect" and not (texts := texts or strings):
            raise InputError("No predictor holds text. Pass a column of sentences as strings, not as a category.")
        columns = tuple(
            Column(name, "text") if name in texts else _learn_column(by_name[name], name, content)
            for name, content in contents.items()
        )
        for name in strings:
            if for_model and name not in texts:
                refuse_identifier(frame[name], name)
        return cls(columns), _encoded(columns, by_name.values(), len(frame))

    def encode(self, data: Table) -> Features:
        """Finds each column by name, whatever its position."""
        frame = as_frame(data, "The new data")
        if isinstance(data, np.ndarray) and not data.dtype.names and frame.shape[1] != len(self.columns):
            raise InputError(f"The array has {frame.shape[1]} columns, but the training data had {len(self.columns)}.")
        require_columns((column.name for column in self.columns), frame.columns, "The new data")
        return _encoded(self.columns, (frame[column.name] for column in self.columns), len(frame))


def encode_outcome(y: Values, classes: bool = False) -> Outcome:
    """Numbers stay numbers, unless `classes` asks for whole numbers as labels. Gaps stay, as NaN."""
    series = as_series(y)
    name = "y" if series.name is None else str(series.name)
    content = content_of(series, name)
    if content == "numbers":
        values = numbers_of(series, name)
        if not classes:
            return Outcome(values, name=name)
        if np.any(values % 1 > 0):
            raise InputError(
                f"The outcome {name!r} holds fractions, but this needs classes: the method only classifies, or "
                "sampling or class_probs is set. Cut the outcome into classes, or drop those settings."
            )
        series = pd.Series([None if value != value else int(value) for value in values.tolist()], dtype=object)
    elif content == "strings":
        refuse_disguised(series, name)
    column = _factor(series, name)
    return Outcome(codes_of(series, column), column.levels, column.kind == "ordered", name)


def _learn_column(series: pd.Series, name: str, content: str) -> Column:
    if content == "numbers":
        refuse_huge(np.fmax.reduce(np.abs(numbers_of(series, name)), initial=0), f"Column {name!r}")
        return Column(name)
    if content == "truths":
        return Column(name, "logical")
    return _factor(series, name)


def _factor(series: pd.Series, name: str) -> Column:
    categorical = isinstance(series.dtype, pd.CategoricalDtype)
    count = len(series.cat.categories) if categorical else series.nunique()
    if count > limits.FACTOR_LEVELS:
        raise InputError(
            f"Column {name!r} has {count:,} levels, and the limit is {limits.FACTOR_LEVELS:,}. "
            f"Drop it if it is an identifier, or merge its rare levels. {_TEXT_REMEDY}"
        )
    levels = levels_of(series)
    if len({label_text(level) for level in levels}) < len(levels):
        raise InputError(f"Column {name!r} has levels that are written alike: {listed(levels)}. Rename or merge them.")
    return Column(name, "ordered" if categorical and series.cat.ordered else "factor", levels)


def _encoded(columns: Sequence[Column], each: Iterable[pd.Series], rows: int) -> Features:
    values, described = np.empty((rows, len(columns))), list(columns)
    for position, (column, series) in enumerate(zip(columns, each, strict=True)):
        if column.kind == "text":
            described[position], values[:, position] = _encode_text(series, column.name)
        else:
            values[:, position] = _encode_column(series, column)
    return Features(values, tuple(described))


def _encode_column(series: pd.Series, column: Column) -> Floats:
    if column.is_factor:
        return codes_of(series, column)
    if isinstance(series.dtype, pd.CategoricalDtype):
        series = series.astype(object)
    if content_of(series, column.name) == "strings":
        refuse_words_among_numbers(series, column.name)
        raise InputError(
            f"Column {column.name!r} holds text, such as {listed(series.dropna()[:1])}, but was {column.kind} in "
            "the training data. Convert it to that type."
        )
    values = numbers_of(series, column.name)
    if column.kind == "logical" and not np.isin(values[~np.isnan(values)], (0, 1)).all():
        raise InputError(f"Column {column.name!r} was True or False in the training data. Convert it to that type.")
    return values


def _encode_text(series: pd.Series, name: str) -> tuple[Column, Floats]:
    codes, texts = pd.factorize(series)
    return Column(name, "text", tuple(str(text) for text in texts)), np.where(codes < 0, np.nan, codes)


def _is_free_text(series: pd.Series) -> bool:
    """Labels repeat and are short; sentences seldom repeat and are long."""
    distinct = series.dropna().unique()
    words = np.median([len(text.split()) for text in distinct[:1000]])
    seldom_repeats = len(distinct) >= 8 and len(distinct) > series.count() / 2
    return bool((seldom_repeats and words >= 3) or (len(distinct) > 50 and words >= 5))


def encode_weights(given: pd.Series, argument: str = "weights") -> Floats:
    if not pd.api.types.is_numeric_dtype(given := given.infer_objects()):
        raise InputError(f"{argument} must be numbers, one for each row.")
    weights: Floats = given.to_numpy(np.float64, copy=True)
    if len(bad := np.flatnonzero(~((weights >= 0) & (weights <= limits.LARGEST_VALUE)))):
        raise InputError(
            f"{argument} holds {weights[bad[0]]:g}, in the row {listed(given.index[bad[:1]].tolist())}. Each weight "
            f"must be from 0 to {limits.LARGEST_VALUE:g}."
        )
    if not weights.any():
        raise InputError("Every weight is 0, so there is nothing to fit. Give some rows a weight above zero.")
    return weights
