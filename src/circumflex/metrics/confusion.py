"""The confusion matrix and its statistics."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, overload

import numpy as np
import pandas as pd
from scipy import special

from circumflex.common.arguments import named_arguments, one_of
from circumflex.common.arrays import Floats, Ints
from circumflex.common.display import Heading, Part, Printable, Verbatim
from circumflex.common.errors import InputError
from circumflex.metrics.classes import accuracy_and_kappa, by_class, counts_of, exact_interval
from circumflex.metrics.pairs import paired_outcomes
from circumflex.metrics.scored import HeldOutPredictions, Resampling, position_of
from circumflex.tables.encoded import Label, Outcome
from circumflex.tables.frames import Values
from circumflex.tables.levels import label_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NORMS = {
    "overall": "percentages of all held-out predictions",
    "average": "mean counts in a resample",
    "none": "counts over all resamples",
}
_HIDDEN = {
    "sens_spec": ["Precision", "Recall", "F1"],
    "prec_recall": ["Sensitivity", "Specificity", "Pos Pred Value", "Neg Pred Value"],
    "everything": [],
}


@dataclass(frozen=True, eq=False, repr=False)
class ConfusionMatrix(Printable):
    """Predicted against observed classes, with caret's statistics.

    Attributes
    ----------
    table : DataFrame
        The counts, with predictions in rows.
    overall : Series
        Accuracy, its interval and test, and Kappa.
    by_class : Series or DataFrame
        Sensitivity, specificity and the rest. With more than two classes, a row for each.
    positive : label or None
        With two classes, the event.
    """

    table: pd.DataFrame
    overall: pd.Series
    by_class: pd.Series | pd.DataFrame
    positive: Label | None
    mode: str

    def plot(self) -> "Figure":
        """The table as a heat map."""
        from circumflex.plots.predictions import confusion_plot

        return confusion_plot(self.table.to_numpy(), list(self.table.index))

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


@dataclass(frozen=True, eq=False, repr=False)
class ResampledConfusion(Printable):
    """A fit's held-out predictions against the observed classes. It has no interval, since rows repeat.

    Attributes
    ----------
    table : DataFrame
        Predictions are in rows. `norm` decides whether the cells are percentages or counts.
    """

    table: pd.DataFrame
    norm: str

    @property
    def accuracy(self) -> float:
        """Pooled, so it differs a little from the mean in `fit.results` where resamples differ in size."""
        return float(np.trace(self.table) / self.table.to_numpy().sum())

    def plot(self) -> "Figure":
        """The table as a heat map."""
        from circumflex.plots.predictions import confusion_plot

        figure = confusion_plot(self.table.to_numpy(), list(self.table.index))
        figure.suptitle(_NORMS[self.norm].capitalize(), fontsize=9)
        return figure

    def _parts(self) -> list[Part]:
        table = Verbatim(self.table.to_string(float_format="{:.1f}".format))
        entries = f"Entries are {_NORMS[self.norm]}."
        return [Heading("Resampled Confusion Matrix"), entries, table, f"Accuracy (average) : {self.accuracy:.4f}"]


@overload
def confusion_matrix(predicted: Resampling, *, norm: str = "overall") -> ResampledConfusion: ...
@overload
def confusion_matrix(
    predicted: Values, observed: Values, positive: Label | None = None, mode: str = "sens_spec", beta: float = 1.0
) -> ConfusionMatrix: ...
@named_arguments
def confusion_matrix(
    predicted: Values | Resampling,
    observed: Values | None = None,
    positive: Label | None = None,
    mode: str = "sens_spec",
    beta: float = 1.0,
    *,
    norm: str = "overall",
) -> ConfusionMatrix | ResampledConfusion:
    """Cross-tabulates predicted and observed classes, with the statistics of caret's `confusionMatrix`.

    Unlike caret, a missing value is an error, not a row dropped.

    Parameters
    ----------
    predicted, observed : array-like
        Two Series are paired by their index. `confusion_matrix(fit)` adds up a fit's held-out predictions.
    positive : label, optional
        With two classes, the event. By default the first level.
    mode : {"sens_spec", "prec_recall", "everything"}
        Which statistics are printed. `by_class` always holds all of them.
    beta : float
        Adds F-beta to `by_class`, under a name such as "F2".
    norm : {"overall", "average", "none"}
        For a fit: percentages, mean counts in a resample, or total counts.

    Examples
    --------
    >>> matrix = confusion_matrix(["a", "b", "b", "b"], ["a", "a", "a", "b"], beta=2)
    >>> matrix.by_class[["Sensitivity", "F2"]].round(3).to_dict()
    {'Sensitivity': 0.333, 'F2': 0.385}
    """
    one_of("mode", mode, _HIDDEN)
    if isinstance(predicted, Resampling) == (observed is not None):
        raise InputError("confusion_matrix needs the predicted and the observed classes, or else a fit alone.")
    if isinstance(predicted, Resampling):
        return _resampled(predicted.held_out_predictions()[0], one_of("norm", norm, _NORMS))
    guessed, truth = paired_outcomes(predicted, observed, classes=True)
    table, event = _table(truth, guessed.values), position_of(positive, truth)
    counts = counts_of(truth, guessed.values)
    overall = _overall(counts, table.to_numpy())
    statistics = pd.DataFrame(by_class(counts, beta), [f"Class: {label_text(level)}" for level in truth.levels])
    if len(truth.levels) != 2:
        return ConfusionMatrix(table, overall, statistics, None, mode)
    return ConfusionMatrix(table, overall, statistics.iloc[event].rename(None), truth.levels[event], mode)


def _resampled(held: HeldOutPredictions, norm: str) -> ResampledConfusion:
    table = _table(held.observed, held.predicted)
    divisors = {"overall": len(held.predicted) / 100, "average": len(np.unique(held.resamples))}
    return ResampledConfusion(table / divisors[norm] if norm in divisors else table, norm)


def _table(observed: Outcome, predicted: Floats) -> pd.DataFrame:
    levels = observed.levels
    cells = np.bincount(predicted.astype(np.int64) * len(levels) + observed.codes, minlength=len(levels) ** 2)
    sides = pd.Index(levels, name="Prediction"), pd.Index(levels, name="Reference")
    return pd.DataFrame(cells.reshape(len(levels), -1), *sides)


def _overall(counts: Ints, cells: Ints) -> pd.Series:
    hits, n = int(counts[0].sum()), int(counts[2].sum())
    null = counts[2].max() / n
    return pd.Series(
        {
            **accuracy_and_kappa(counts),
            **dict(zip(("AccuracyLower", "AccuracyUpper"), exact_interval(hits, n), strict=True)),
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
