"""The rows, formula and weights that a recorded fit was trained on.

Given a formula, caret keeps the table as it was passed: before `subset` and `na.action`, and without the weights.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.r.saved.language import code_of, function_of, quoted, symbols_of
from circumflex.r.saved.record import Record
from circumflex.tables.formulas.design import response_of
from circumflex.tables.formulas.formula import parse_formula
from circumflex.tables.levels import collated
from circumflex.tables.readers.grid import row_index
from circumflex.tables.readers.r_objects import NULL, RObject, row_names, series_of

OUTCOME, WEIGHTS = ".outcome", ".weights"
# Where R's models keep their case weights. The first comes first, since glm's "weights" are its working weights.
_WEIGHTS_IN_MODELS = ("prior.weights", "weights", "case.weights", "w")
_DEEPEST_PART = 3


class TrainingData(NamedTuple):
    table: pd.DataFrame  # the rows that trained
    formula: str | None
    response: str  # the outcome, as a formula names it

    @property
    def outcome(self) -> pd.Series:
        return _computed(self.response, self.table)


def training_data(record: Record) -> TrainingData | None:
    """None if the fit was saved without it."""
    frame, terms = record.parts["trainingData"], record.parts["terms"]
    if not frame.is_a("data.frame") or not frame.items():
        return None
    by_formula = function_of(terms) == "~" and len(terms) == 3
    response = terms.values[1] if by_formula else RObject.of("symbol", [_outcome_name(record)])
    own_names = iter([name for name in symbols_of(response) if name not in frame.names])
    columns = {next(own_names, name) if name == OUTCOME else name: column for name, column in frame.items()}
    if len(columns) < len(frame):
        raise InputError("Its training data has two columns of one name.")
    table = pd.DataFrame({name: _column(name, column) for name, column in columns.items()})
    if (names := row_names(frame)) is not None:
        table.index = row_index(names)
    table = table.iloc[_used_rows(record, table, names)] if by_formula else table
    known_levels = dict(record.parts["xlevels"].items()) | dict.fromkeys(symbols_of(response), record.parts["levels"])
    labels = (name for name, column in columns.items() if column.kind == "character")
    table = table.astype({name: _levels(table[name], known_levels.get(name, NULL)) for name in labels})
    return TrainingData(table, _formula(terms, list(table)) if by_formula else None, code_of(response))


def recorded_weights(record: Record, table: pd.DataFrame) -> Floats | None:
    """From wherever the file has them, the surest place first."""
    parts = list(_parts(record.parts["finalModel"], _DEEPEST_PART))
    places = [
        record.parts["trainingData"][WEIGHTS].numbers,
        _weights_of_predictions(record),
        table.get(record.argument("weights").text, pd.Series()).to_numpy(float),
        *(
            part.numbers
            for wanted in _WEIGHTS_IN_MODELS
            for name, part in parts
            if name == wanted and record.control["sampling"] is NULL
        ),
        record.argument_value("weights").numbers,
    ]
    return next((weights for weights in places if len(weights) == len(table)), None)


def _computed(code: str, table: pd.DataFrame) -> pd.Series:
    """As the left side of a formula. The nameless column gives that formula a right side."""
    variable = parse_formula(f"{code} ~ .", [*table, ""]).response
    assert variable is not None
    return response_of(variable, table)[0]


def _outcome_name(record: Record) -> str:
    about = record.parts["recipe"]["var_info"]
    roles = dict(zip(about["role"].texts, about["variable"].texts, strict=True))
    return roles.get("outcome") or OUTCOME


def _column(name: str, column: RObject) -> pd.Series:
    """To a model, dates are their numbers."""
    series = series_of(name, column)
    return pd.Series(column.numbers) if series.dtype.kind == "M" else series


def _levels(labels: pd.Series, known: RObject) -> pd.CategoricalDtype:
    """R's order of labels depends on the locale, so the recorded one comes first."""
    present = set(labels.dropna())
    return pd.CategoricalDtype(list(known.texts) if set(known.texts) >= present else collated(present))


def _formula(terms: RObject, columns: list[str]) -> str:
    """R has written out any dot. It is put back, since a wide table would make a formula too long."""
    _, response, predictors = terms.values
    written, outcome = code_of(predictors), set(symbols_of(response))
    is_dot = written == " + ".join(quoted(name) for name in columns if name not in outcome)
    return f"{code_of(response)} ~ {'.' if is_dot else written}"


def _used_rows(record: Record, table: pd.DataFrame, names: pd.Series | None) -> Ints:
    rows, omitted = np.arange(len(table)), record.parts["na.action"].numbers.astype(int) - 1
    if record.argument("subset") is NULL:
        return np.delete(rows, omitted)
    named = _rows_of_final_model(record, (rows + 1 if names is None else names).astype(str).tolist())
    return np.delete(_subset(record, table), omitted) if named is None else named


def _subset(record: Record, table: pd.DataFrame) -> Ints:
    """From a variable that was saved too, or a comparison of the table's columns."""
    rows, saved = np.arange(len(table)), record.argument_value("subset")
    if saved.kind == "logical":
        return np.flatnonzero(saved.numbers == 1)
    if len(numbers := saved.numbers.astype(int)):
        return np.delete(rows, -numbers - 1) if np.all(numbers < 0) else rows[numbers - 1]
    with suppress(InputError):
        if (chosen := _computed(f"I({code_of(record.argument('subset'))})", table)).dtype == bool:
            return np.flatnonzero(chosen)
    raise InputError("It was trained on a subset= of its table, and the file does not say which rows those were.")


def _rows_of_final_model(record: Record, labels: list[str]) -> Ints | None:
    """Most models name their residuals or the like by row. R may have put an X before a name."""
    if record.control["sampling"] is not NULL:
        return None
    position = {spelled: at for at, label in enumerate(labels) for spelled in (f"X{label}", label)}
    for _, part in _parts(record.parts["finalModel"], _DEEPEST_PART):
        for names in (part.attribute("names"), *(each for _, each in part.attribute("dimnames").items()[:1])):
            if names.texts and record.row_count in (0, len(names)) and all(name in position for name in names.texts):
                return np.array([position[str(name)] for name in names.texts])
    return None


def _weights_of_predictions(record: Record) -> Floats:
    pred = record.parts["pred"]
    if not pred["weights"]:
        return np.empty(0)
    weights: Floats = pred["weights"].numbers[np.unique(pred["rowIndex"].numbers, return_index=True)[1]]
    return weights


def _parts(item: RObject, depth: int) -> Iterator[tuple[str, RObject]]:
    """All within a model: the items of its lists and calls, and the slots of its S4 objects."""
    for name, part in [*item.items(), *item.attributes.items()] if depth else ():
        yield name, part
        yield from _parts(part, depth - 1)
