"""What is known of each metric, by its name. Of any other name nothing is assumed."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from math import inf, pi, sqrt

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.metrics import influence, ordered
from circumflex.metrics.classes import class_score
from circumflex.metrics.influence import Linearised, Predictions

PR_AREA = "AUC of pr_summary"  # which it calls AUC, as multi_class_summary calls its mean ROC area
_NEEDS_TWO_CLASSES = "class_probs=True and summary_function=cx.two_class_summary"
_NEEDS_PROBABILITIES = "class_probs=True and summary_function=cx.multi_class_summary"


@dataclass(frozen=True)
class Metric:
    is_known: bool = True
    maximize: bool = True
    perfect: float | None = 1.0  # None if it depends on the rows
    in_outcome_units: bool = False  # otherwise its unit, against which it is held to R's value, is 1
    can_be_negative: bool = False
    chance: float = -inf  # of a metric that resampling can push far below a guess's score
    needs: str = ""  # the settings of TrainControl that give it
    # The textbook variance of a score, from the score and the number of independent rows in each class, or in all.
    textbook_variance: Callable[[float, Floats], float] | None = None
    # How it follows from the predictions, in one of three ways.
    of_row: Callable[[Predictions], Floats] | None = None  # it is the mean of these, or with `is_root` its root
    of_table: Callable[[Floats], float] | None = None  # from the confusion table
    of_all: Callable[[Predictions], Linearised] | None = None
    is_root: bool = False

    @property
    def bounds(self) -> tuple[float, float]:
        """No score lies outside them."""
        if not self.is_known:
            return -inf, inf
        return -1.0 if self.can_be_negative else 0.0, 1.0 if self.maximize else inf

    @np.errstate(invalid="ignore", divide="ignore")
    def linearised(self, made: Predictions) -> Linearised:
        """The score of these predictions, and the influence of each. NaN where they are not known."""
        if self.of_row:
            return influence.of_mean(self.of_row(made), self.is_root)
        if self.of_table and made.observed.has_classes:
            return influence.of_confusion(made, self.of_table)
        return self.of_all(made) if self.of_all else Linearised(np.nan, np.full(len(made.values), np.nan))


def _share_variance(score: float, rows: Floats) -> float:
    """Agresti and Coull's (1998), which does not vanish at 0 or 1."""
    padded = float(rows.sum()) + 4
    share = (score * (padded - 4) + 2) / padded
    return share * (1 - share) / padded


def _r_squared_variance(score: float, rows: Floats) -> float:
    """It peaks at 1/3 and vanishes at 0, so a weak correlation is taken one standard error higher."""
    n = float(rows.sum())
    score = max(score, min((sqrt(max(score, 0)) + 1 / sqrt(n)) ** 2, 1 / 3))
    return 4 * score * (1 - score) ** 2 / n


def _kappa_variance(score: float, rows: Floats) -> float:
    """Cohen's (1960)."""
    chance = float(rows @ rows / rows.sum() ** 2)
    return _share_variance(max(chance + score * (1 - chance), 0), rows) / (1 - chance) ** 2 if chance < 1 else 0.0


def _weighted_kappa_variance(score: float, rows: Floats) -> float:
    """That of a correlation, which it nearly is (Fleiss and Cohen, 1973), kept off 1."""
    n = float(rows.sum())
    return (1 - (score * n / (n + 4)) ** 2) ** 2 / n


def _area_variance(score: float, rows: Floats) -> float:
    """Hanley and McNeil's (1982), kept off 0 and 1. Over several classes, it is that of a mean of their areas."""
    sizes, others = rows[rows > 0], rows.sum() - rows[rows > 0]
    area = (score * rows.sum() + 1) / (rows.sum() + 2)
    pairs = 1 + (sizes - 1) * (1 - area) / (2 - area) + (others - 1) * area / (1 + area)
    return float(area * (1 - area) * np.mean(pairs / (sizes * others))) / (len(sizes) - 1) if others.all() else 0.0


_LOSS = Metric(maximize=False, perfect=0)
_ERROR = replace(_LOSS, in_outcome_units=True)
_AREA = Metric(chance=0.5, textbook_variance=_area_variance)
_SHARE = Metric(textbook_variance=_share_variance)
_METRICS = {
    "RMSE": replace(
        _ERROR,
        textbook_variance=lambda score, rows: score**2 / 2 / rows.sum(),
        of_row=influence.squared_errors,
        is_root=True,
    ),
    "MAE": replace(
        _ERROR,
        textbook_variance=lambda score, rows: score**2 * (pi / 2 - 1) / rows.sum(),
        of_row=influence.absolute_errors,
    ),
    "Rsquared": Metric(textbook_variance=_r_squared_variance, of_all=influence.of_r_squared),
    "Accuracy": replace(_SHARE, of_row=influence.hits),
    "WithinOne": replace(_SHARE, of_row=ordered.near_hits),
    "WeightedKappa": Metric(
        can_be_negative=True, textbook_variance=_weighted_kappa_variance, of_table=ordered.weighted_kappa
    ),
    "ROC": replace(_AREA, needs=_NEEDS_TWO_CLASSES, of_all=influence.of_roc),
    "logLoss": replace(_LOSS, needs=_NEEDS_PROBABILITIES, of_row=influence.log_losses),
    "AUC": replace(_AREA, needs=_NEEDS_PROBABILITIES, of_all=influence.of_mean_roc),
    PR_AREA: Metric(perfect=None, of_all=influence.of_precision_recall),
    "prAUC": Metric(perfect=None, needs=_NEEDS_PROBABILITIES, of_all=influence.of_mean_precision_recall),
}
# These follow from the confusion table. A score of one class moves with the model's threshold, which no textbook
# variance allows for.
_OF_TABLE = {
    "Kappa": Metric(can_be_negative=True, textbook_variance=_kappa_variance),
    r"(Mean_|macro |weighted )(Precision|Recall|F[0-9]+(\.[0-9]+)?)|(Mean_)?Balanced_Accuracy": _SHARE,
    "Sens|Spec": Metric(needs=_NEEDS_TWO_CLASSES),
    r"Precision|Recall|F([0-9]+(\.[0-9]+)?)?|(Mean_)?(Sensitivity|Specificity|Pos_Pred_Value|Neg_Pred_Value)": Metric(),
    "(Mean_)?Detection_Rate": Metric(perfect=None),
}
_UNKNOWN = Metric(is_known=False, perfect=None, can_be_negative=True)  # maximised, as in caret


@lru_cache(maxsize=256)
def metric_named(name: str) -> Metric:
    for pattern, metric in _OF_TABLE.items():
        if re.fullmatch(pattern, name):
            return replace(metric, of_table=partial(_table_score, name))
    return _METRICS.get(name, _UNKNOWN)


def default_metric(has_classes: bool) -> str:
    return "Accuracy" if has_classes else "RMSE"


def _table_score(name: str, table: Floats) -> float:
    return class_score(name, np.array([table.diagonal(), table.sum(axis=0), table.sum(axis=1)]))
