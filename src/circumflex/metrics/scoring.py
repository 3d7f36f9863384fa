"""caret's summaries, on plain arrays."""

import math
from collections.abc import Callable

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.kernels import kernel
from circumflex.metrics.classes import accuracy_and_kappa, by_class, counts_of
from circumflex.metrics.curves import precision_recall_area, roc_area
from circumflex.metrics.exact import exact_mean
from circumflex.tables.encoded import Outcome

Scorer = Callable[[Outcome, Floats, Floats | None], dict[str, float]]
"""From the observed outcome, the predictions and any probabilities, to named scores."""

_PER_CLASS = ("F1", "Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value", "Precision", "Recall")
_PER_CLASS_SCORES = (*_PER_CLASS, "Detection Rate", "Balanced Accuracy")


def default_scores(observed: Outcome, predicted: Floats, probabilities: Floats | None = None) -> dict[str, float]:
    if observed.has_classes:
        return accuracy_and_kappa(counts_of(observed, predicted))
    rmse, r_squared, mae = _regression_scores(np.array(predicted, dtype=float), observed.values.copy())
    return {"RMSE": rmse, "Rsquared": r_squared, "MAE": mae}


def two_class_scores(observed: Outcome, predicted: Floats, probabilities: Floats | None) -> dict[str, float]:
    assert probabilities is not None
    sensitivity, specificity = by_class(counts_of(observed, predicted))["Recall"].tolist()
    return {"ROC": roc_area(probabilities[:, 0], observed.values == 0), "Sens": sensitivity, "Spec": specificity}


def pr_scores(observed: Outcome, predicted: Floats, probabilities: Floats | None) -> dict[str, float]:
    assert probabilities is not None
    statistics = by_class(counts_of(observed, predicted))
    precision, recall, f = (float(statistics[name][0]) for name in ("Precision", "Recall", "F1"))
    area = precision_recall_area(probabilities[:, 0], observed.values == 0)
    return {"AUC": area, "Precision": precision, "Recall": recall, "F": f}


def multi_class_scores(observed: Outcome, predicted: Floats, probabilities: Floats | None) -> dict[str, float]:
    counts = counts_of(observed, predicted)
    scores = {} if probabilities is None else _probability_scores(observed, probabilities)
    scores |= accuracy_and_kappa(counts)
    statistics = by_class(counts)
    for name in _PER_CLASS_SCORES:
        if len(observed.levels) == 2:
            scores[name.replace(" ", "_")] = float(statistics[name][0])
        else:
            scores["Mean_" + name.replace(" ", "_")] = math.fsum(statistics[name]) / len(observed.levels)
    return scores


def _probability_scores(observed: Outcome, probabilities: Floats) -> dict[str, float]:
    of_truth = probabilities[np.arange(len(observed)), observed.codes]
    scores = {"logLoss": exact_mean(-np.log(np.clip(of_truth, 1e-15, 1 - 1e-15)))}
    for name, area in (("AUC", roc_area), ("prAUC", precision_recall_area)):
        areas = [area(column, observed.values == code) for code, column in enumerate(probabilities.T)]
        scores[name] = exact_mean(np.array(areas))
    return scores


@kernel
def _regression_scores(predicted: Floats, observed: Floats) -> tuple[float, float, float]:
    squares, distances = np.empty(len(observed), np.float64), np.empty(len(observed), np.float64)
    predicted_mean, observed_mean = exact_mean(predicted), exact_mean(observed)
    joint = predicted_spread = observed_spread = predicted_drift = observed_drift = 0.0
    for i in range(len(observed)):
        distances[i] = abs(predicted[i] - observed[i])
        squares[i] = distances[i] * distances[i]
        a, b = predicted[i] - predicted_mean, observed[i] - observed_mean
        joint += a * b
        predicted_spread += a * a
        observed_spread += b * b
        predicted_drift, observed_drift = predicted_drift + a, observed_drift + b
    # A mean is rounded, which matters if the values differ only in their last digits.
    joint -= predicted_drift * observed_drift / len(observed)
    predicted_spread -= predicted_drift * predicted_drift / len(observed)
    observed_spread -= observed_drift * observed_drift / len(observed)
    # With constant values on either side this is 0 / 0, which is missing, as in caret.
    correlation = joint / (math.sqrt(predicted_spread) * math.sqrt(observed_spread))
    r_squared = 1.0 if abs(correlation) > 1 else correlation * correlation
    return math.sqrt(exact_mean(squares)), r_squared, exact_mean(distances)
