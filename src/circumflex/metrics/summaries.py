"""The summary functions that `TrainControl` takes, and `post_resample`."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.metrics.pairs import paired_outcomes
from circumflex.metrics.scoring import Scorer, default_scores, multi_class_scores, pr_scores, two_class_scores
from circumflex.tables.encoded import Label, Outcome
from circumflex.tables.frames import Values, require_columns

SummaryFunction = Callable[..., Mapping[str, float]]
"""Takes a frame, or as in caret a frame, `lev` and `model`. Ours accept those two, but read the frame's own levels."""

SCORERS: dict[str, Scorer] = {
    "defaultSummary": default_scores,
    "twoClassSummary": two_class_scores,
    "prSummary": pr_scores,
    "multiClassSummary": multi_class_scores,
}
FOR_TWO_CLASSES = ("twoClassSummary", "prSummary")


@named_arguments
def post_resample(pred: Values, obs: Values) -> pd.Series:
    """RMSE, Rsquared and MAE for numbers; Accuracy and Kappa for classes. caret's `postResample`.

    Rsquared is the squared correlation. Unlike caret, a missing value is an error, not a row dropped.

    Examples
    --------
    >>> post_resample([2, 3, 4], [1, 2, 3]).round(6).to_dict()
    {'RMSE': 1.0, 'Rsquared': 1.0, 'MAE': 1.0}
    """
    predicted, observed = paired_outcomes(pred, obs)
    return pd.Series(default_scores(observed, predicted.values))


def default_summary(data: pd.DataFrame, lev: object = None, model: object = None) -> dict[str, float]:
    """`post_resample` of a frame's `pred` and `obs` columns. caret's `defaultSummary`.

    Examples
    --------
    >>> default_summary(pd.DataFrame({"obs": ["a", "b"], "pred": ["a", "a"]}))
    {'Accuracy': 0.5, 'Kappa': 0.0}
    """
    return default_scores(*_unpacked(data, classes=False))


def two_class_summary(data: pd.DataFrame, lev: object = None, model: object = None) -> dict[str, float]:
    """ROC, Sens and Spec, with the first level as the event. caret's `twoClassSummary`.

    The frame holds `obs`, `pred` and a column of probabilities for each level.

    Examples
    --------
    >>> two_class_summary(pd.DataFrame({"obs": ["a", "b"], "pred": ["a", "a"], "a": [0.9, 0.6], "b": [0.1, 0.4]}))
    {'ROC': 1.0, 'Sens': 1.0, 'Spec': 0.0}
    """
    observed, predicted, probabilities = _unpacked(data, classes=True)
    require_two_classes(observed, probabilities is not None)
    return two_class_scores(observed, predicted, probabilities)


def pr_summary(data: pd.DataFrame, lev: object = None, model: object = None) -> dict[str, float]:
    """The area under the precision-recall curve as AUC, then Precision, Recall and F. caret's `prSummary`.

    The first level is the event. As in caret, the area left of the curve's first point is lost, so a perfect ranking
    of E events scores 1 - 1/E.

    Examples
    --------
    >>> frame = pd.DataFrame({"obs": list("aab"), "pred": list("abb"), "a": [0.9, 0.4, 0.1], "b": [0.1, 0.6, 0.9]})
    >>> pr_summary(frame)["AUC"]
    0.5
    """
    observed, predicted, probabilities = _unpacked(data, classes=True)
    require_two_classes(observed, probabilities is not None)
    return pr_scores(observed, predicted, probabilities)


def multi_class_summary(data: pd.DataFrame, lev: object = None, model: object = None) -> dict[str, float]:
    """Accuracy, Kappa and the means of the by-class statistics. caret's `multiClassSummary`.

    With a column of probabilities for each level, logLoss, AUC and prAUC come first.

    Examples
    --------
    >>> multi_class_summary(pd.DataFrame({"obs": list("abc"), "pred": list("abc")}))["Mean_F1"]
    1.0
    """
    return multi_class_scores(*_unpacked(data, classes=True))


CARET_NAMES = {
    default_summary: "defaultSummary",
    two_class_summary: "twoClassSummary",
    pr_summary: "prSummary",
    multi_class_summary: "multiClassSummary",
}


def require_two_classes(observed: Outcome, has_probabilities: bool) -> None:
    if len(observed.levels) != 2:
        raise InputError(
            f"This summary needs two classes, but the outcome has {len(observed.levels)}: "
            f"{listed(observed.levels)}. Use multi_class_summary."
        )
    if not has_probabilities:
        raise InputError("This summary needs class probabilities; set class_probs=True in TrainControl.")


def probability_names(levels: Sequence[Label], taken: Sequence[str] = ("obs", "pred")) -> list[Label]:
    """Each level names its column of probabilities, unless another column has that name."""
    return [f"probability of {level}" if level in taken else level for level in levels]


def prediction_frame(
    observed: Outcome, predicted: Floats, probabilities: Floats | None, taken: Sequence[str] = ("obs", "pred")
) -> pd.DataFrame:
    """The frame that a summary function is given."""
    columns: dict[Label, object] = {"pred": observed.holding(predicted).to_series(), "obs": observed.to_series()}
    if probabilities is not None:
        taken = taken if observed.weights is None else (*taken, "weights")
        columns |= zip(probability_names(observed.levels, taken), probabilities.T, strict=True)
    if observed.weights is not None:
        columns["weights"] = observed.weights
    return pd.DataFrame(columns)


def _unpacked(data: pd.DataFrame, classes: bool) -> tuple[Outcome, Floats, Floats | None]:
    require_columns(("obs", "pred"), map(str, data.columns))
    predicted, observed = paired_outcomes(data["pred"], data["obs"], classes)
    names = probability_names(observed.levels)
    if not names or not all(name in data for name in names):
        return observed, predicted.values, None
    probabilities = np.column_stack([data[name].to_numpy(float) for name in names])
    if np.isnan(probabilities).any():
        raise InputError("Some probabilities are missing. To score the rest, drop those rows, and report that you did.")
    return observed, predicted.values, probabilities
