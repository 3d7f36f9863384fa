"""Lines up a user's predictions with what was observed."""

import numpy as np
import pandas as pd

from circumflex.common.errors import InputError, listed
from circumflex.tables.columns import codes_of, content_of
from circumflex.tables.encoded import Column, Label, Outcome
from circumflex.tables.frames import aligned, as_series
from circumflex.tables.levels import collated, label_text
from circumflex.tables.schema import encode_outcome


def paired_outcomes(predicted: object, observed: object, classes: bool = False) -> tuple[Outcome, Outcome]:
    """Both sides encoded on the same levels, row for row, and without gaps."""
    guessed = as_series(predicted, "predicted").rename("predicted")
    rows = predicted if isinstance(predicted, pd.Series | pd.DataFrame) else range(len(guessed))
    truth = aligned(rows, observed, ("predicted", "observed")).rename("observed")
    if truth.empty:
        raise InputError("There are no rows to score. Pass at least one prediction.")
    for side in (guessed, truth):
        if gaps := side.isna().sum():
            raise InputError(
                f"{gaps} of the {len(side)} {side.name} values are missing. To score the rest, drop those rows from "
                "both sides, and report that you did."
            )
    classes = classes or any(content_of(side, str(side.name)) != "numbers" for side in (guessed, truth))
    ours, theirs = encode_outcome(guessed, classes), encode_outcome(truth, classes)
    if not classes:
        return ours, theirs
    column = Column("predicted", "factor", _joint_levels(ours, theirs, guessed, truth))
    shared = Outcome(np.empty(0), column.levels, name="observed")
    return shared.holding(codes_of(guessed, column)), shared.holding(codes_of(truth, column))


def _joint_levels(ours: Outcome, theirs: Outcome, guessed: pd.Series, truth: pd.Series) -> tuple[Label, ...]:
    """The order of whichever side is categorical, the observed side first; otherwise R's order."""
    by_text = [{label_text(level): level for level in side.levels} for side in (theirs, ours)]
    if not by_text[0].keys() & by_text[1].keys() and max(map(len, by_text)) > 1:
        raise InputError(
            f"The predicted classes ({listed(ours.levels)}) and the observed ones ({listed(theirs.levels)}) have no "
            "label in common. Code both sides alike."
        )
    if isinstance(truth.dtype, pd.CategoricalDtype):
        return tuple((by_text[0] | by_text[1] | by_text[0]).values())
    joint = (by_text[1] | by_text[0]).values()
    return tuple(joint if isinstance(guessed.dtype, pd.CategoricalDtype) else collated(joint))
