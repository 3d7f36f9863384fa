"""The confusion matrix and its statistics."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from circumflex.common.arguments import named_arguments, one_of
from circumflex.common.arrays import Ints
from circumflex.common.display import Heading, Part, Printable, Verbatim
from circumflex.common.errors import InputError, unknown
from circumflex.metrics.classes import accuracy_and_kappa, by_class, counts_of
from circumflex.metrics.pairs import paired_outcomes
from circumflex.tables.encoded import Label
from circumflex.tables.levels import label_text

_HIDDEN = {
    "sens_spec": ["Precision", "Recall", "F1"],
    "prec_recall": ["Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"],
    "everything": [],
}


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Printable):
    """`table` has predictions in rows. `by_class` is a Series for two classes, and otherwise has a row per class."""

    table: pd.DataFrame
    overall: pd.Series
    by_class: pd.Series | pd.DataFrame
    positive: Label | None
    mode: str

    def _parts(self) -> list[Part]:
        overall = self.overall
        lines = {
            "Accuracy": f"{overall['Accuracy']:.4f}",
            "95% CI": f"({overall['AccuracyLower']:.4f}, {overall['AccuracyUpper']:.4f})",
            "No Information Rate": f"{overall['AccuracyNull']:.4f}",
            "P-Value [Acc > NIR]": f"{overall['AccuracyPValue']:.4g}",
            "Kappa": f"{overall['Kappa']:.4f}",
            "Mcnemar's Test P-Value": f"{overall['McnemarPValue']:.4g}",
        }
        shown = self.by_class.T.drop(_HIDDEN[self.mode])
        if self.positive is not None:
            lines |= {name: f"{value:.4f}" for name, value in shown.items()} | {"'Positive' Class": str(self.positive)}
        parts = [self.table.to_string()]
        parts.append("\n".join(f"{name:>23} : {'NA' if text == 'nan' else text}" for name, text in lines.items()))
        if self.positive is None:
            parts += ["Statistics by Class:", shown.to_string(float_format="{:.4f}".format, na_rep="NA")]
        return [Heading("Confusion Matrix and Statistics"), *map(Verbatim, parts)]


@named_arguments
def confusion_matrix(
    predicted: Any, observed: Any = None, positive: Label | None = None, mode: str = "sens_spec", beta: float = 1.0
) -> ConfusionMatrix:
    """Cross-tabulates predicted and observed classes, with the statistics of caret's `confusionMatrix`.

    Unlike caret, a missing value is an error, not a row dropped.

    Parameters
    ----------
    predicted, observed : array-like
        Two Series are paired by their index.
    positive : label, optional
        With two classes, the event. By default the first level.
    mode : {"sens_spec", "prec_recall", "everything"}
        Which statistics are printed. `by_class` always holds all of them.
    beta : float
        Adds F-beta to `by_class`, under a name such as "F2".

    Examples
    --------
    >>> matrix = confusion_matrix(["a", "b", "b", "b"], ["a", "a", "a", "b"], beta=2)
    >>> matrix.by_class[["Sensitivity", "F2"]].round(3).to_dict()
    {'Sensitivity': 0.333, 'F2': 0.385}
    """
    one_of("mode", mode, _HIDDEN)
    if observed is None:
        raise InputError(
            "confusion_matrix needs the predicted and the observed classes. For a fit's resampled matrix, train with "
            'save_predictions="final", and pass fit.pred["pred"] and fit.pred["obs"].'
        )
    guessed, truth = paired_outcomes(predicted, observed, classes=True)
    levels, texts = truth.levels, [label_text(level) for level in truth.levels]
    if positive is not None and positive not in levels and label_text(positive) not in texts:
        raise unknown("positive class", positive, texts)
    cells = np.bincount(guessed.codes * len(levels) + truth.codes, minlength=len(levels) ** 2).reshape(len(levels), -1)
    table = pd.DataFrame(cells, pd.Index(levels, name="Prediction"), pd.Index(levels, name="Reference"))
    counts = counts_of(truth, guessed.values)
    statistics = pd.DataFrame(by_class(counts, beta), [f"Class: {text}" for text in texts])
    if len(levels) != 2:
        return ConfusionMatrix(table, _overall(counts, cells), statistics, None, mode)
    event = int(positive is not None and (positive == levels[1] or label_text(positive) == texts[1]))
    return ConfusionMatrix(table, _overall(counts, cells), statistics.iloc[event].rename(None), levels[event], mode)


def _overall(counts: Ints, cells: Ints) -> pd.Series:
    hits, n = int(counts[0].sum()), int(counts[2].sum())
    null = counts[2].max() / n
    return pd.Series(
        {
            **accuracy_and_kappa(counts),
            # The exact interval of Clopper and Pearson (1934).
            "AccuracyLower": special.betaincinv(hits, n - hits + 1, 0.025) if hits else 0.0,
            "AccuracyUpper": special.betaincinv(hits + 1, n - hits, 0.975) if hits < n else 1.0,
            "AccuracyNull": null,
            "AccuracyPValue": special.betainc(hits, n - hits + 1, null) if hits else 1.0,
            "McnemarPValue": _mcnemar_p(cells),
        }
    )


def _mcnemar_p(cells: Ints) -> float:
    upper = np.triu_indices(len(cells), 1)
    gaps, totals = np.abs(cells - cells.T)[upper], (cells + cells.T)[upper]
    if not len(totals) or not totals.all():
        return np.nan
    if len(cells) == 2:
        gaps = np.maximum(gaps - 1, 0)
    return float(special.chdtrc(len(totals), np.sum(gaps**2 / totals)))
