"""Held-out predictions as the curves and the confusion matrix read them."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.methods.base.model import Prediction
from circumflex.metrics.scored import HeldOutPredictions
from circumflex.training.inputs import Inputs


def held_out_predictions(
    inputs: Inputs,
    rows: Ints,
    resamples: Ints,
    made: Prediction,
    settings: Mapping[str, object],
    label: str,
    chosen: bool,
) -> HeldOutPredictions:
    """Those of a fit that failed are left out, as they are from its scores."""
    kept = np.flatnonzero(~np.isnan(made.values))
    rows, groups = rows[kept], inputs.data.groups
    return HeldOutPredictions(
        inputs.data.y.take(rows),
        made.values[kept],
        None if made.probabilities is None else made.probabilities[kept],
        pd.Index(inputs.kept_rows[rows]) if inputs.index is None else inputs.index[rows],
        resamples[kept],
        rows if groups is None else groups[rows],
        settings or {"parameter": "none"},
        label,
        chosen,
    )


def read_pred(pred: pd.DataFrame, inputs: Inputs, class_probs: bool) -> tuple[Ints, Ints, Prediction]:
    """The rows, resamples and predictions in a table that starts with pred, obs, rowIndex and any probabilities."""
    levels = inputs.data.y.levels
    values = pred["pred"].cat.codes if levels else pred["pred"]
    probabilities = pred.iloc[:, 3 : 3 + len(levels)].to_numpy(np.float64) if class_probs else None
    rows = np.searchsorted(inputs.kept_rows, pred["rowIndex"])
    return rows, pd.factorize(pred["Resample"])[0], Prediction(values.to_numpy(np.float64), probabilities)
