"""Checks and encodes what `train` was given. Formula and x/y input meet here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError, listed
from circumflex.common.stored import stored
from circumflex.tables.columns import group_codes
from circumflex.tables.encoded import Dataset, Features, Outcome
from circumflex.tables.formulas.design import Design, response_of
from circumflex.tables.formulas.formula import Formula, parse_formula
from circumflex.tables.frames import aligned, as_frame, require_columns
from circumflex.tables.schema import Schema, TextPolicy, encode_outcome, encode_weights


@stored("Inputs")
@dataclass(frozen=True, eq=False)
class Inputs:
    """The training data, encoded."""

    schema: Schema
    design: Design | None
    data: Dataset  # the table's own columns, before any formula
    outcome_sources: Features | None  # the columns behind a computed outcome, such as log(y)
    kept_rows: Ints  # where these rows stood in the table that was given
    given_rows: int
    index: pd.Index | None = None  # their labels there; None if the fit was saved without them

    @property
    def omitted(self) -> int:
        return self.given_rows - len(self.kept_rows)

    def take(self, rows: Ints) -> "Inputs":
        data = self.data.take(rows)
        if data.groups is not None:
            data = replace(data, groups=np.unique(data.groups, return_inverse=True)[1])
        design = self.design.relearned(data.x) if self.design and self.design.learns_from_rows else self.design
        sources = None if self.outcome_sources is None else self.outcome_sources.take(rows)
        index = None if self.index is None else self.index[rows]
        return Inputs(self.schema, design, data, sources, self.kept_rows[rows], self.given_rows, index)

    def select(self, columns: Sequence[int]) -> "Inputs":
        """With a formula, the columns of its design matrix take the place of the table's."""
        x = (self.design.apply(self.data.x) if self.design else self.data.x).select(columns)
        return replace(self, schema=Schema(x.columns), design=None, data=replace(self.data, x=x), outcome_sources=None)

    def levels_without_rows(self, x: Features) -> list[str]:
        """The levels in `x` that a categorical declared, but that no training row had."""
        return [
            f"{column.levels[int(code)]!r} of {column.name!r}"
            for column, known, new in zip(x.columns, self.data.x.values.T, x.values.T, strict=True)
            if column.is_factor
            for code in np.setdiff1d(new[new == new], known)
        ]

    def check(self) -> None:
        x, y, expected = self.data.x, self.data.y, self.schema.columns
        kinds_agree = [(c.name, c.kind) for c in x.columns] == [(c.name, c.kind) for c in expected]
        by_row = [labels.shape for labels in (self.kept_rows, self.index, self.data.groups) if labels is not None]
        if not kinds_agree or x.values.shape != (len(y), len(expected)) or set(by_row) != {(len(y),)}:
            raise InputError("its training data has the wrong shape")


def encode_inputs(
    x: object, y: object, groups: object, weights: object, *, classes: bool, text: TextPolicy, omit: bool
) -> Inputs:
    """`x` and `y` are a formula and a table, or predictors and an outcome."""
    table = y if isinstance(x, str) else x
    frame = as_frame(table, "data" if isinstance(x, str) else "x")
    rows = frame if isinstance(table, pd.DataFrame | pd.Series) else range(len(frame))
    set_aside = [name for name in (groups, weights) if isinstance(name, str)]
    require_columns(set_aside, frame.columns)
    if isinstance(x, str):
        formula = parse_formula(x, list(frame.columns), outside_dot=set_aside)
        predictors, (outcome, sources) = frame[formula.predictor_columns], _response(formula, frame)
    else:
        formula, sources = None, None
        predictors, outcome = frame.drop(columns=set_aside) if set_aside else frame, aligned(rows, y)
        _refuse_outcome_among_predictors(predictors, outcome)
    # Beside an array, only the outcome can have the labels of the user's table.
    index = outcome.index if isinstance(rows, range) and isinstance(y, pd.Series) else frame.index
    by_row = {
        argument: frame[given] if isinstance(given, str) else aligned(rows, given, ("the data", argument))
        for argument, given in (("groups", groups), ("weights", weights))
        if given is not None
    }

    kept = np.arange(len(frame))
    if omit:
        needed = [outcome, *([by_row["weights"]] if "weights" in by_row else [])]
        kept = np.flatnonzero(np.all([predictors.notna().all(axis=1), *(one.notna() for one in needed)], axis=0))
        predictors, outcome = predictors.iloc[kept], outcome.iloc[kept]
    if len(kept) < 2 or not predictors.shape[1]:
        raise InputError(
            f"Training needs at least 2 rows and 1 predictor, but has {len(kept)} usable rows and "
            f"{predictors.shape[1]} predictors. Pass more data."
        )
    schema, features = Schema.learn(predictors, text)
    target = _checked_outcome(encode_outcome(outcome, classes))
    if "weights" in by_row:
        target = replace(target, weights=_checked_weights(by_row["weights"].iloc[kept]))
    data = Dataset(features, target, group_codes(by_row["groups"].iloc[kept]) if "groups" in by_row else None)
    design = None if formula is None else Design.learn(formula, data.x)
    return Inputs(schema, design, data, None if sources is None else sources.take(kept), kept, len(frame), index[kept])


def _checked_weights(given: pd.Series) -> Floats:
    if gaps := given.isna().sum():
        raise InputError(f'weights is missing in {gaps} rows. Fill them in, or set na_action="omit" to leave them out.')
    return encode_weights(given)


def _response(formula: Formula, frame: pd.DataFrame) -> tuple[pd.Series, Features | None]:
    if formula.response is None:
        raise InputError("The formula needs an outcome before the ~, as in 'y ~ a + b'.")
    return response_of(formula.response, frame)


def _refuse_outcome_among_predictors(predictors: pd.DataFrame, outcome: pd.Series) -> None:
    name = str(outcome.name)
    if name in predictors and predictors[name].reset_index(drop=True).equals(outcome.reset_index(drop=True)):
        raise InputError(f"x holds the outcome {name!r} itself. Pass x.drop(columns={name!r}), or use a formula.")


def _checked_outcome(y: Outcome) -> Outcome:
    if gaps := np.isnan(y.values).sum():
        raise InputError(f'The outcome {y.name!r} is missing in {gaps} rows. Set na_action="omit" to leave them out.')
    if not y.has_classes:
        if np.abs(y.values).max() > limits.LARGEST_VALUE:
            raise InputError(
                f"The outcome {y.name!r} is too large to square, past {limits.LARGEST_VALUE:g}. Rescale it."
            )
        return y
    sizes = np.bincount(y.codes, minlength=len(y.levels))
    if unused := [level for level, size in zip(y.levels, sizes, strict=True) if not size]:
        raise InputError(
            f"The outcome {y.name!r} has no rows of the class {listed(unused)}. Add some, or drop the class with "
            ".cat.remove_unused_categories()."
        )
    if len(y.levels) < 2:
        raise InputError(f"The outcome {y.name!r} has only the class {listed(y.levels)}. It needs at least two.")
    return y
