"""One model's scores over resamples, and the standard error of their mean."""

from dataclasses import dataclass
from functools import cached_property
from math import hypot, inf, nan, sqrt

import numpy as np

from circumflex.common.arrays import Bools, Floats
from circumflex.inference.comparison.design import Design
from circumflex.inference.comparison.sampling_error import (
    UNKNOWN,
    RowVariance,
    Variance,
    added,
    row_variance,
    step_variance,
    threshold_variance,
)
from circumflex.inference.hypothesis.result import ALPHA, present
from circumflex.metrics.influence import Linearised, Predictions, of_mean
from circumflex.metrics.metric import metric_named


@dataclass(frozen=True, eq=False)
class Scores:
    """A score per resample, in the design's order. NaN is a missing score."""

    values: Floats
    design: Design
    metric: str = ""  # empty for a metric of which nothing is known
    predictions: Predictions | None = None  # those that gave these scores
    is_tuned: bool = False  # the same scores chose the model's candidate
    chosen_elsewhere: "Scores | None" = None  # then those of candidates chosen on other rows, if they were kept

    @property
    def fair(self) -> "Scores":
        return self.chosen_elsewhere or self

    @property
    def is_flattered(self) -> bool:
        return self.fair.is_tuned

    @property
    def known(self) -> Floats:
        return present(self.values)

    @property
    def missing(self) -> int:
        return int(np.isnan(self.values).sum())

    @property
    def mean(self) -> float:
        known = self.known
        return float(known.mean()) if len(known) else nan

    @property
    def naive_se(self) -> float:
        """s/√J, which papers print. It treats overlapping resamples as independent, so it is too small."""
        known = self.known
        return sqrt(known.var(ddof=1) / len(known)) if len(known) > 1 else nan

    @property
    def corrected_se(self) -> float:
        """How far the mean errs from that of all samples like this one. For a tuned model that includes its luck."""
        return hypot(sqrt(self.fair.variance.amount), self.mean - self.fair.mean)

    @property
    def interval(self) -> tuple[float, float]:
        from scipy import special

        reach = self.corrected_se * float(special.stdtrit(self.fair.variance.df, 1 - ALPHA / 2))
        return self.mean - reach, self.mean + reach

    @cached_property
    def variance(self) -> Variance:
        """Of the mean, from one sample to the next. Unknown unless the predictions or a textbook tell it."""
        design, metric, kept = self.design, metric_named(self.metric), ~np.isnan(self.values)
        if not design.is_testable or kept.sum() < 2 or np.isinf(self.values).any():
            return UNKNOWN
        influence = self.influence(kept)
        rows = None if influence is None else row_variance(design, kept, influence)
        least = 0.0
        if metric.textbook_variance:
            least = metric.textbook_variance(self.mean, design.scored_rows * (1 if rows else design.worth_of_a_row))
        elif rows is None:
            return UNKNOWN
        if metric.of_table and (made := self.predictions_of(kept)):
            least = least or step_variance(made.confusion(), metric.of_table, float(design.scored_rows.sum()))
        return added(with_shortfall(variance_of_mean(self.known, design, rows, least), self), self.of_threshold)

    @cached_property
    def of_threshold(self) -> Variance:
        """What a score of the confusion table owes to how often the model predicts each class."""
        score_of, made = metric_named(self.metric).of_table, self.predictions_of(~np.isnan(self.values))
        if score_of is None or made is None:
            return Variance(0.0, inf)
        rows = len(self.design.outcome) * self.design.worth_of_a_row
        return Variance(threshold_variance(made.confusion(), score_of, rows), inf)

    def predictions_of(self, kept: Bools) -> Predictions | None:
        if self.predictions is None or kept.all():
            return self.predictions
        return self.predictions.take(np.flatnonzero(kept[self.design.resample_of_prediction]))

    def influence(self, kept: Bools) -> Floats | None:
        """Of each prediction of the `kept` resamples."""
        if kept.all():
            return self._whole_influence
        return None if (made := self.predictions_of(kept)) is None else metric_named(self.metric).linearised(made)[1]

    def pooled(self, kept: Bools, weights: Floats) -> Linearised | None:
        """For a metric that is a mean over rows: one score of all predictions of the `kept` resamples."""
        metric, made = metric_named(self.metric), self.predictions_of(kept)
        return None if metric.of_row is None or made is None else of_mean(metric.of_row(made), metric.is_root, weights)

    @property
    def by_sample(self) -> list[tuple[float, "Scores"]]:
        """Each independent sample's part of these scores, with its share. Only a mean of models can have several."""
        return [(1.0, self)]

    def is_paired_with(self, other: "Scores") -> bool:
        own, others = ([(share, part.design.fingerprint) for share, part in one.by_sample] for one in (self, other))
        return own == others

    @cached_property
    def _whole_influence(self) -> Floats | None:
        return None if self.predictions is None else metric_named(self.metric).linearised(self.predictions).influence


def variance_of_mean(values: Floats, design: Design, rows: RowVariance | None, least: float = 0.0) -> Variance:
    """Nadeau and Bengio's (2003) s²/J + s²·ratio, whose second term stands for the sampling of people.

    That term is raised to what the rows and training show, with the rows' part at least `least`.
    """
    spread, df = float(values.var(ddof=1)), max(min(len(values) - 1, design.people - 1), 1)
    of_splits = spread / len(values)
    if rows is None:
        # At worst, training doubles the variance that a row has when it is held out.
        corrected = max(of_splits + spread * design.ratio, 2 * spread * design.ratio / (1 + design.ratio) ** 2)
        return Variance(max(corrected, of_splits + least), df)
    of_rows = max(rows.pooled.amount, least)
    rest = max(Variance(spread * design.ratio - of_rows, df), rows.of_training)
    return added(Variance(of_rows, rows.uneven_df), rest, Variance(of_splits, df))


def with_shortfall(variance: Variance, *models: Scores) -> Variance:
    """Where there is nothing to learn, resampling can score far below chance. That counts as error, within bounds."""
    shortfall = sum(max(metric_named(model.metric).chance - model.mean, 0) ** 2 for model in models)
    return Variance(variance.amount + min(3 * variance.amount, shortfall), variance.df)
