"""caret's `resamples`: the scores of several fits, side by side."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments, one_of, unusable
from circumflex.common.display import Part, Printable, WholeTable
from circumflex.common.errors import InputError, listed, unknown
from circumflex.inference.comparison.collected import Collected, collect
from circumflex.inference.comparison.comparison import Comparison, compare_scores
from circumflex.inference.comparison.differences import Differences, caret_differences
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.comparison.verdicts import ranked
from circumflex.metrics.classes import f_name
from circumflex.metrics.metric import metric_named
from circumflex.resampling.rows import numbered
from circumflex.tables.levels import collated
from circumflex.training.resampled import HasResamples

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_F_SCORE = re.compile(r"F([0-9]{1,6}(?:\.[0-9]+)?)")
_FROM_COUNTS = ("Accuracy", "Kappa", "Precision", "Recall", "F1")


@dataclass(frozen=True, eq=False, repr=False)
class Resamples(Printable):
    """The scores per resample of each fit's chosen candidate.

    A `metric` is one of `metrics`. For classes it may also be "Accuracy", "Kappa", "Precision", "Recall", "F1"
    or any F-beta, such as "F2", whatever summary function the fits used. Those are means over the classes, by
    `average` "macro" (the default) or "weighted", and a class that is never predicted counts as 0.
    """

    fits: Mapping[str, Collected]

    @property
    def models(self) -> list[str]:
        """The fits' names."""
        return list(self.fits)

    @property
    def metrics(self) -> list[str]:
        """The metrics that every fit's summary function gave."""
        shared = set.intersection(*(set(fit.metrics) for fit in self.fits.values()))
        return collated(shared)

    @property
    def paired(self) -> bool:
        """Whether all fits have the same outcome values and the same held-out rows."""
        return len({fit.design.fingerprint for fit in self.fits.values()}) == 1

    @property
    def values(self) -> pd.DataFrame:
        """The column `Resample`, then one named `model~metric` for each score.

        Unless the fits are paired, a row has no meaning across models, and shorter columns end in NaN.
        """
        metrics, fits = self.metrics, self.fits.items()
        scores = pd.DataFrame(
            {f"{name}~{metric}": pd.Series(fit.recorded(metric).values) for name, fit in fits for metric in metrics}
        )
        first = next(iter(self.fits.values()))
        scores.insert(0, "Resample", first.names if self.paired else numbered("Resample", len(scores)))
        return scores

    @named_arguments
    def summary(self, metric: str | Sequence[str] | None = None, *, average: str | None = None) -> pd.DataFrame:
        """caret's summary, with a row for each metric and model, and with standard errors of the mean.

        `SE` is the naive s/√J that papers print. It treats overlapping resamples as independent, so it is too
        small. `Corrected SE` is the error from one sample of people to the next, with any luck in a tuned model's
        choice of candidate. It is missing where none is known to hold, as for a metric of your own.
        """
        return _summary(self._by_metric(metric, average))

    @named_arguments
    def class_summary(self, beta: float = 1.0, average: str = "macro") -> pd.DataFrame:
        """Columns Accuracy, Precision, Recall and F-beta; a row per model under "Mean", "SE" and "Corrected SE"."""
        if not self._has_counts:
            raise InputError("class_summary needs fits that predict classes. For numbers, use summary().")
        one_of("average", average, ("macro", "weighted"))
        metrics = ("Accuracy", "Precision", "Recall", f_name(beta))
        table = _summary({metric: self._from_counts(metric, average) for metric in metrics})
        parts = ["Mean", "SE", "Corrected SE"]
        columns = {metric: table.loc[metric, parts].unstack() for metric in metrics}
        return WholeTable(columns).rename_axis(["statistic", "model"])

    @named_arguments
    def diff(self, metric: str | Sequence[str] | None = None, *, average: str | None = None) -> Differences:
        """caret's `diff`: ordinary paired t tests with Bonferroni's adjustment. They overstate; see `compare`."""
        if not self.paired:
            raise InputError(
                "diff() pairs scores by resample, but these fits differ in their outcome or their held-out rows. "
                "Use compare(), which tests them unpaired, or train them with one seed and one TrainControl."
            )
        return caret_differences(self._by_metric(metric, average))

    @named_arguments
    def compare(
        self,
        metric: str | None = None,
        *,
        reference: str | None = None,
        margin: float | None = None,
        average: str | None = None,
        maximize: bool | None = None,
    ) -> Comparison:
        """Tests the differences in one metric, by default the one that the first fit was tuned on.

        A tuned model is scored on rows that its choice of candidate did not see, so its mean is not caret's.

        Parameters
        ----------
        reference : str, optional
            A model's name. Only the contrasts with it are tested, which gives each more power.
        margin : float, optional
            The least difference that matters. Two models are `equivalent` if their interval lies within it.
        maximize : bool, optional
            Whether higher is better. It is needed only for a metric of your own that tuning did not use.
        """
        for name, fit in self.fits.items():
            if not fit.design.is_testable:
                raise InputError(
                    f"{name!r} was trained with method={fit.source.scheme.name!r}, for which no test is known to hold "
                    'its level. Use summary() or diff(), or train it with "cv", "repeatedcv", "LGOCV" or "boot".'
                )
        if reference is not None:
            reference = one_of("reference", str(reference), self.models)
        if margin is not None and (isinstance(margin, bool) or not isinstance(margin, Real) or not 0 < margin < inf):
            raise unusable("margin", margin, "a positive number, in the units of the metric")
        metric = next(iter(self.fits.values())).source.metric if metric is None else metric
        label, scores = self._scores(metric, average)
        maximize = self._direction(metric) if maximize is None else bool(maximize)
        return compare_scores(scores, label, maximize, reference, margin)

    @named_arguments
    def plot(
        self, kind: str = "box", metric: str | Sequence[str] | None = None, *, average: str | None = None
    ) -> "Figure":
        """The scores by model: "box", "density" or "interval". caret's `bwplot`, `densityplot` and `dotplot`.

        The intervals are sorted by the first panel's metric.
        """
        from circumflex.plots.scores import score_plot

        by_metric = self._by_metric(metric, average)
        if kind == "interval":
            label, scores = next(iter(by_metric.items()))
            order = ranked(scores, metric_named(label).maximize)
            by_metric = {label: {name: scores[name] for name in order} for label, scores in by_metric.items()}
        return score_plot(by_metric, kind)

    @property
    def _has_counts(self) -> bool:
        return all(fit.source.class_counts is not None for fit in self.fits.values())

    def _by_metric(self, metric: object, average: str | None) -> dict[str, dict[str, Scores]]:
        if metric is None:
            metric = self.metrics or (_FROM_COUNTS if self._has_counts else ())
        metrics = list(metric) if isinstance(metric, list | tuple) else [metric]
        if not metrics:
            raise InputError("There is no metric that every fit has. Train them with one summary_function.")
        return dict(self._scores(name, average) for name in metrics)

    def _scores(self, metric: object, average: str | None) -> tuple[str, dict[str, Scores]]:
        """A label for the metric, and each model's scores."""
        if not isinstance(metric, str):
            raise InputError(f"metric={metric!r} is not usable: it must be a name, such as one of {self.metrics}.")
        if average is not None:
            one_of("average", average, ("macro", "weighted"))
        averaged = self._has_counts and (metric in ("Precision", "Recall") or _F_SCORE.fullmatch(metric))
        if averaged and (average or metric not in self.metrics):
            return f"{average or 'macro'} {metric}", self._from_counts(metric, average or "macro")
        if metric in self.metrics:
            return metric, {name: fit.recorded(metric) for name, fit in self.fits.items()}
        if self._has_counts and metric in _FROM_COUNTS:
            return metric, self._from_counts(metric, "macro")
        lacking = [name for name, fit in self.fits.items() if metric not in fit.metrics]
        if len(lacking) < len(self.fits):
            raise InputError(f"{metric} was not scored for {listed(lacking)}. Use one summary_function for all fits.")
        raise unknown("metric", metric, dict.fromkeys([*self.metrics, *(_FROM_COUNTS if self._has_counts else ())]))

    def _from_counts(self, metric: str, average: str) -> dict[str, Scores]:
        named = metric if metric in ("Accuracy", "Kappa") else f"{average} {metric}"
        return {name: fit.counted(named) for name, fit in self.fits.items()}

    def _direction(self, metric: str) -> bool:
        fits = self.fits.values()
        if metric_named(metric).is_known or not all(
            fit.source.has_own_summary and metric in fit.metrics for fit in fits
        ):
            return metric_named(metric).maximize
        tuned = {fit.source.maximize for fit in fits if fit.source.metric == metric}
        if len(tuned) != 1:
            raise InputError(f"The fits do not say whether a higher {metric} is better. Pass maximize=True or False.")
        return tuned.pop()

    def _parts(self) -> list[Part]:
        counts = [str(len(fit.order)) for fit in self.fits.values()]
        return [
            f"Models: {', '.join(self.models)}",
            f"Number of resamples: {counts[0] + ', paired' if self.paired else ', '.join(counts) + ', not all paired'}",
            f"Performance metrics: {', '.join(self.metrics)}",
        ]


def resamples(fits: Mapping[str, HasResamples] | Sequence[HasResamples]) -> Resamples:
    """Collects the resampled scores of several fits. caret's `resamples`.

    caret pairs resamples by their names, even when they hold different rows. Here two fits are paired only if
    their outcome values and held-out rows are equal. Other fits are compared unpaired, and may have different
    numbers of resamples.

    Parameters
    ----------
    fits : dict
        Two or more results of `train` or `nested`, by name.

    Examples
    --------
    >>> import circumflex as cx
    >>> ratings, control = cx.workload.simulate(), cx.TrainControl(method="cv")
    >>> fits = {name: cx.train("mwl ~ . - band", ratings, name, tr_control=control, seed=1) for name in ("lm", "rpart")}
    >>> comparison = cx.resamples(fits).compare("RMSE")
    >>> list(comparison.tests.index)
    ['Friedman', 'ANOVA', 'Kruskal-Wallis']
    >>> comparison.verdict[:25]
    'lm has the best mean RMSE'
    """
    return Resamples(collect(fits))


def _summary(by_metric: Mapping[str, Mapping[str, Scores]]) -> pd.DataFrame:
    rows = {
        (metric, name): [model.mean, model.naive_se, model.corrected_se, *_quartiles(model), model.missing]
        for metric, scores in by_metric.items()
        for name, model in scores.items()
    }
    columns = ["Mean", "SE", "Corrected SE", "Min.", "1st Qu.", "Median", "3rd Qu.", "Max.", "NA's"]
    return WholeTable(list(rows.values()), pd.MultiIndex.from_tuples(rows, names=["metric", "model"]), columns)


def _quartiles(model: Scores) -> list[float]:
    return list(np.quantile(model.known, [0, 0.25, 0.5, 0.75, 1])) if len(model.known) else [np.nan] * 5
