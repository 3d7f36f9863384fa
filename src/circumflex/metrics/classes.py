"""Scores for classes, all computed from three counts per class."""

import math

import numpy as np

from circumflex.common.arguments import one_of
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.common.kernels import kernel
from circumflex.tables.encoded import Outcome

Counts = Ints | Floats
_LONG_NAMES = {"Sens": "Sensitivity", "Spec": "Specificity"}


def counts_of(observed: Outcome, predicted: Floats) -> Ints:
    """Three rows: for each class its hits, the times it was predicted, and the times it was observed."""
    counts = np.zeros((3, len(observed.levels)), np.int64)
    _count(predicted.astype(np.int64), observed.codes, counts)
    return counts


@kernel
def _count(predicted: Ints, observed: Ints, counts: Ints) -> None:
    for row in range(len(observed)):
        if len(predicted) != len(observed) or not 0 <= predicted[row] < counts.shape[1]:
            raise IndexError("a prediction is not one of the classes")
        counts[0, observed[row]] += predicted[row] == observed[row]
        counts[1, predicted[row]] += 1
        counts[2, observed[row]] += 1


def accuracy_and_kappa(counts: Counts) -> dict[str, float]:
    hits, predicted, observed = counts.tolist()
    n = sum(observed)
    accuracy = sum(hits) / n
    chance = math.fsum((a / n) * (b / n) for a, b in zip(observed, predicted, strict=True))
    return {"Accuracy": accuracy, "Kappa": (accuracy - chance) / (1 - chance) if chance != 1 else math.nan}


def by_class(counts: Counts, beta: float = 1.0) -> dict[str, Floats]:
    """caret's statistics for each class against the rest. What has no answer is NaN."""
    hits, predicted, observed = counts.astype(float)
    n = observed.sum()
    with np.errstate(invalid="ignore", divide="ignore"):
        recall, precision, prevalence = hits / observed, hits / predicted, observed / n
        specificity = (n - observed - predicted + hits) / (n - observed)
        true_positive, false_positive = recall * prevalence, (1 - specificity) * (1 - prevalence)
        true_negative, false_negative = specificity * (1 - prevalence), (1 - recall) * prevalence
        return {
            "Sensitivity": recall,
            "Specificity": specificity,
            "Pos Pred Value": true_positive / (true_positive + false_positive),
            "Neg Pred Value": true_negative / (false_negative + true_negative),
            "Precision": precision,
            "Recall": recall,
            **{
                f_name(weight): (1 + weight**2) * precision * recall / (weight**2 * precision + recall)
                for weight in (1.0, beta)
            },
            "Prevalence": prevalence,
            "Detection Rate": hits / n,
            "Detection Prevalence": predicted / n,
            "Balanced Accuracy": (recall + specificity) / 2,
        }


def mean_class_scores(counts: Counts, beta: float = 1.0, average: str = "macro") -> dict[str, float]:
    """Precision, recall and F over the classes observed. A class never predicted counts as 0."""
    name = f_name(beta)
    hits, predicted, observed = counts[:, counts[2] > 0]
    weights = observed if one_of("average", average, ("macro", "weighted")) == "weighted" else np.ones(len(hits))
    scores = {
        "Precision": hits / np.maximum(predicted, 1),
        "Recall": hits / observed,
        name: (1 + beta**2) * hits / (beta**2 * observed + predicted),
    }
    return {
        metric: float(values @ weights / weights.sum()) if len(hits) else math.nan for metric, values in scores.items()
    }


def class_score(name: str, counts: Counts) -> float:
    """One score by the name that a summary gives it, such as "Sens" or "Mean_F1", or as "macro F2" or "weighted F2"."""
    if not counts.any():  # the fit failed
        return math.nan
    if name in ("Accuracy", "Kappa"):
        return accuracy_and_kappa(counts)[name]
    average, _, statistic = name.removeprefix("Mean_").rpartition(" ")
    beta = float(statistic[1:] or 1) if statistic.startswith("F") else 1.0
    statistic = f_name(beta) if statistic.startswith("F") else _LONG_NAMES.get(statistic, statistic.replace("_", " "))
    if average:
        return mean_class_scores(counts, beta, average)[statistic]
    scores = by_class(counts, beta)[statistic]
    return float(scores.mean() if name.startswith("Mean_") else scores[0])


def f_name(beta: float) -> str:
    """F1, F2, F0.5 and so on."""
    if not isinstance(beta, int | float) or not 0 < beta < 1e6:
        raise InputError(f"beta={beta!r} is not usable: it must be a positive number, such as 2 to favour recall.")
    return f"F{beta:g}"


def exact_interval(hits: float, n: float) -> tuple[float, float]:
    """Clopper and Pearson's (1934) 95% interval for a share."""
    from scipy import special

    if not n:
        return math.nan, math.nan
    low = special.betaincinv(hits, n - hits + 1, 0.025) if hits else 0.0
    return float(low), float(special.betaincinv(hits + 1, n - hits, 0.975) if hits < n else 1.0)
