"""What is known of each metric, by its name. Of any other name nothing is assumed."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from math import pi

_NEEDS_TWO_CLASSES = "class_probs=True and summary_function=cx.two_class_summary"
_NEEDS_PROBABILITIES = "class_probs=True and summary_function=cx.multi_class_summary"


@dataclass(frozen=True)
class Metric:
    is_known: bool = True
    maximize: bool = True
    perfect: float | None = 1.0  # None if it depends on the rows
    in_outcome_units: bool = False  # otherwise its unit, against which it is held to R's value, is 1
    can_be_negative: bool = False
    # The textbook variance of a score on one row, from the score. On independent rows it falls with their number.
    row_variance: Callable[[float], float] | None = None
    needs: str = ""  # the settings of TrainControl that give it


_SHARE = Metric(row_variance=lambda score: score * (1 - score))
_METRICS = {
    "RMSE": Metric(maximize=False, perfect=0, in_outcome_units=True, row_variance=lambda score: score**2 / 2),
    "MAE": Metric(maximize=False, perfect=0, in_outcome_units=True, row_variance=lambda score: score**2 * (pi / 2 - 1)),
    "Rsquared": Metric(row_variance=lambda score: 4 * score * (1 - score) ** 2),
    r"Accuracy|((Mean_|macro |weighted )?(Precision|Recall|F[0-9.]+))": _SHARE,
    "Kappa": Metric(can_be_negative=True),
    "ROC|Sens|Spec": Metric(needs=_NEEDS_TWO_CLASSES),
    "logLoss": Metric(maximize=False, perfect=0, needs=_NEEDS_PROBABILITIES),
    "AUC": Metric(needs=_NEEDS_PROBABILITIES),
    "prAUC": Metric(perfect=None, needs=_NEEDS_PROBABILITIES),
    "(Mean_)?(Sensitivity|Specificity|Pos_Pred_Value|Neg_Pred_Value|Balanced_Accuracy)": Metric(),
    "(Mean_)?Detection_Rate": Metric(perfect=None),
}
_UNKNOWN = Metric(is_known=False, perfect=None, can_be_negative=True)  # maximised, as in caret


def metric_named(name: str) -> Metric:
    return next((metric for pattern, metric in _METRICS.items() if re.fullmatch(pattern, name)), _UNKNOWN)


def default_metric(has_classes: bool) -> str:
    return "Accuracy" if has_classes else "RMSE"
