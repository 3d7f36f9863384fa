"""What the curves are drawn from: observed classes beside a score for each row, given as such or held by a fit."""

from collections.abc import Mapping, Sized
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import InputError, listed, unknown
from circumflex.tables.columns import content_of, group_codes
from circumflex.tables.encoded import Label, Outcome
from circumflex.tables.formulas.formula import parse_formula
from circumflex.tables.frames import Table, Values, aligned, as_frame, as_series
from circumflex.tables.levels import label_text
from circumflex.tables.schema import encode_outcome


class HeldOutPredictions(NamedTuple):
    """One candidate's predictions, with an entry for each time that a row was held out."""

    observed: Outcome
    predicted: Floats
    probabilities: Floats | None
    rows: pd.Index  # the labels of the training table
    resamples: Ints
    people: Ints  # the respondent, or else the row
    settings: Mapping[str, object]
    label: str  # of the model
    was_chosen: bool  # among several, on these same rows

    def two_class_probabilities(self, needer: str) -> Floats:
        _require_two_classes(self.observed, needer)
        if self.probabilities is None:
            raise InputError(f"{needer} needs held-out probabilities. Train with class_probs=True in TrainControl.")
        return self.probabilities


@runtime_checkable
class Resampling(Protocol):
    """A fit, or the result of `rfe`."""

    def held_out_predictions(self, final: bool = True) -> list[HeldOutPredictions]: ...


class Scored(NamedTuple):
    """One model's scores, of which a higher speaks for the positive class."""

    name: str
    scores: Floats
    is_positive: Bools
    positive: Label
    rows: pd.Index
    resamples: Ints
    people: Ints
    notes: tuple[str, ...] = ()
    is_resampled: bool = False  # each row also trained the models that scored the others


def scored(
    needer: str, first: object, second: object, positive: Label | None, groups: Values | None, default: int
) -> list[Scored]:
    """From a fit; from a formula and a table; or from classes and one or more columns of scores.

    `default` is the position of the positive class where neither `positive` nor the name of a column gives it.
    """
    if isinstance(first, Resampling):
        if second is not None or groups is not None:
            raise InputError(f"{needer}(fit) uses the fit's own held-out predictions and groups. Pass only the fit.")
        return [_of_fit(first.held_out_predictions()[0], needer, positive)]
    if second is None:
        raise InputError(f"{needer} needs the observed classes and a score for each row, or else a fit.")
    if isinstance(first, str):
        first, second = _of_formula(first, as_frame(second))
    truth = as_series(first, "observed")
    observed = encode_outcome(_complete(truth, "observed classes"), classes=True)
    _require_two_classes(observed, needer)
    columns, rows = _columns(second), truth if isinstance(first, pd.Series) else range(len(truth))
    named = [code for code, level in enumerate(observed.levels) if label_text(level) in columns]
    event = position_of(positive, observed, named[0] if len(named) == len(columns) == 1 else default)
    if len(named) == len(columns) == 2:  # what predict_proba gives
        columns = {name: values for name, values in columns.items() if name == label_text(observed.levels[event])}
    people = np.arange(len(truth)) if groups is None else group_codes(aligned(rows, groups, ("observed", "groups")))
    rest = observed.values == event, observed.levels[event], truth.index, np.zeros(len(truth), np.int64), people
    return [Scored(name, _numbers(rows, values), *rest) for name, values in columns.items()]


def position_of(positive: Label | None, observed: Outcome, default: int = 0) -> int:
    if positive is None:
        return default
    texts = [label_text(level) for level in observed.levels]
    if label_text(positive) in texts:
        return texts.index(label_text(positive))
    if positive in observed.levels:
        return observed.levels.index(positive)
    raise unknown("positive class", positive, texts)


def _of_fit(held: HeldOutPredictions, needer: str, positive: Label | None) -> Scored:
    probabilities, event = held.two_class_probabilities(needer), position_of(positive, held.observed)
    notes = ["It pools the held-out predictions of all resamples. Each person counts once in an interval."]
    if held.was_chosen:
        notes.append("The candidate was chosen on these same rows, so it is a little flattered.")
    entries = held.observed.values == event, held.observed.levels[event], held.rows, held.resamples, held.people
    return Scored(held.label, probabilities[:, event].copy(), *entries, tuple(notes), is_resampled=True)


def _of_formula(text: str, table: pd.DataFrame) -> tuple[pd.Series, pd.DataFrame]:
    formula = parse_formula(text, list(table.columns))
    variables = [formula.response, *formula.variables]
    if not all(variable and variable.name in table for variable in variables) or any(len(t) > 1 for t in formula.terms):
        raise InputError("The formula must name the observed classes and the scores, as in 'obs ~ first + second'.")
    assert formula.response is not None
    return table[formula.response.name], table[formula.predictor_columns]


def _columns(given: Table | object) -> dict[str, object]:
    if isinstance(given, Mapping | pd.DataFrame):
        return {label_text(name): values for name, values in given.items()}
    name = getattr(given, "name", None)
    return {"score" if name is None else label_text(name): given}


def _numbers(observed: Sized, given: object) -> Floats:
    series = _complete(aligned(observed, given, ("observed", "scores")), "scores")
    if content_of(series, "scores") != "numbers" or not np.isfinite(numbers := series.to_numpy(np.float64)).all():
        raise InputError("The scores must be finite numbers, such as a column of predict_proba(). They come second.")
    return np.array(numbers)


def _complete(series: pd.Series, what: str) -> pd.Series:
    if gaps := series.isna().sum():
        raise InputError(
            f"{gaps} of the {len(series)} {what} are missing. To use the rest, drop those rows from both sides, and "
            "report that you did."
        )
    return series


def _require_two_classes(observed: Outcome, needer: str) -> None:
    if len(observed.levels) != 2 or len(np.unique(observed.values)) != 2:
        met = [observed.levels[code] for code in np.unique(observed.codes)] if observed.has_classes else "numbers"
        raise InputError(
            f"{needer} needs two classes, each with rows, but the outcome holds {listed([met])}. For one class "
            "against the rest, pass observed == that class."
        )
