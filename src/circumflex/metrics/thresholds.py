"""caret's `thresholder`: the resampled scores at other cut-offs than one half."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments, one_of, true_or_false
from circumflex.common.arrays import Bools, Floats
from circumflex.common.display import WholeTable
from circumflex.common.errors import InputError
from circumflex.metrics.classes import accuracy_and_kappa, by_class, counts_of
from circumflex.metrics.probabilities import checked_probabilities
from circumflex.metrics.scored import HeldOutPredictions, Resampling
from circumflex.tables.encoded import Outcome

if TYPE_CHECKING:
    from matplotlib.figure import Figure

THRESHOLD = "prob_threshold"


class ThresholdTable(WholeTable):
    """A DataFrame whose `plot()` draws statistics against the threshold."""

    def plot(self, statistics: str | Sequence[str] | None = None) -> "Figure":
        """By default the sensitivity and the specificity, or else all the statistics in the table."""
        from circumflex.plots.curves import threshold_plot

        known = list(self.columns[self.columns.get_loc(THRESHOLD) + 1 :])
        usual = [name for name in ("Sensitivity", "Specificity") if name in known]
        return threshold_plot(self, _named(statistics or usual or known, known))


@named_arguments
def thresholder(
    fit: Resampling, threshold: float | Sequence[float], final: bool = True, statistics: str | Sequence[str] = "all"
) -> ThresholdTable:
    """The mean held-out scores if the first class is predicted whenever its probability is above a threshold.

    It needs two classes and `class_probs=True`. The best threshold's score is a little optimistic, since the same
    rows chose it: confirm it on a test set.

    Parameters
    ----------
    threshold : number or list of numbers
    final : bool
        False covers every candidate, and needs `save_predictions="all"`.
    statistics : str or list of str
        Those of `confusion_matrix`, and Youden's "J" and the "Dist" from the perfect corner.

    Examples
    --------
    >>> import circumflex as cx
    >>> ratings, control = cx.workload.simulate(), cx.TrainControl("cv", 5, class_probs=True)
    >>> fit = cx.train(ratings[["effort"]], ratings["mwl"] > 12, "glm", tr_control=control, seed=1)
    >>> cx.thresholder(fit, [0.5, 0.7], statistics="J").shape
    (2, 3)
    """
    if not isinstance(fit, Resampling):
        raise InputError(f"thresholder takes what train() returns, not {type(fit).__name__}. Pass a fit.")
    cuts = np.unique(checked_probabilities("threshold", threshold))
    candidates = fit.held_out_predictions(true_or_false("final", final))
    table = pd.DataFrame([row for held in candidates for row in _rows(held, cuts)])
    keys = [*candidates[0].settings, THRESHOLD]
    known = [name for name in table if name not in keys]
    return ThresholdTable(table[[*keys, *(known if statistics == "all" else _named(statistics, known))]])


def _named(given: str | Sequence[str], known: Sequence[str]) -> list[str]:
    return [one_of("statistic", name, known) for name in ([given] if isinstance(given, str) else given)]


def _rows(held: HeldOutPredictions, cuts: Floats) -> list[dict[str, object]]:
    firsts = held.two_class_probabilities("thresholder")[:, 0]
    parts = list(pd.Series(firsts).groupby(held.resamples).indices.values())
    if all(len(part) == 1 for part in parts):  # one row has no sensitivity and specificity, so they are pooled
        parts = [np.arange(len(firsts))]
    return [
        {
            **held.settings,
            THRESHOLD: cut,
            **pd.DataFrame([_statistics(held.observed.take(part), firsts[part] <= cut) for part in parts]).mean(),
        }
        for cut in cuts.tolist()
    ]


def _statistics(observed: Outcome, is_second: Bools) -> dict[str, float]:
    counts = counts_of(observed, is_second.astype(np.float64))
    scores = {name: float(values[0]) for name, values in by_class(counts).items()} | accuracy_and_kappa(counts)
    misses = 1 - scores["Sensitivity"], 1 - scores["Specificity"]
    return scores | {"J": 1 - sum(misses), "Dist": float(np.hypot(*misses))}
