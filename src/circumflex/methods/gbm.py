"""Stochastic gradient boosting (Friedman, 2002): caret's "gbm"."""

from typing import NamedTuple

import numpy as np

from circumflex.common import extended
from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError, InputError
from circumflex.methods.base.boosted import BoostedModel, LevelsMet, level_counts, renumbered
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import (
    LOGICAL_COLUMN,
    ONE_PREDICTOR,
    ORDERED_CONTRASTS,
    Counterpart,
    Difference,
    Usage,
)
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.parameters import Candidate, choice, number, refuse_crossed_length, refuse_family, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset
from circumflex.trees.boosting.fitting import DIVERGED, Settings, boost, table_of
from circumflex.trees.boosting.layout import BERNOULLI, GAUSSIAN, MULTINOMIAL, Table

_DEEPEST_IN_R = 49


def _has_adjacent_values(usage: Usage) -> bool:
    rising = np.sort(usage.prepared.values, axis=0)
    below, above = rising[:-1], rising[1:]
    return bool(np.any((below < above) & (0.5 * (below + above) == below)))


def _has_weightless_gaps(usage: Usage) -> bool:
    weights = usage.data.weights
    if weights is None or usage.data.y.has_classes:
        return False
    most = usage.prepared.gaps()[weights == 0].sum(axis=0).max()
    return any(most >= candidate["n.minobsinnode"] for candidate in usage.grid)


def _has_empty_column(usage: Usage) -> bool:
    gaps = usage.prepared.gaps()
    return bool(gaps.any()) and any(gaps[rows].all(axis=0).any() for rows in usage.fitted_rows())


_DIFFERENCES = (
    ORDERED_CONTRASTS,
    LOGICAL_COLUMN,
    Difference(
        "one predictor",
        "For three classes or more, R cannot fit a single predictor. circumflex can.",
        lambda usage: len(usage.data.y.levels) > 2 and ONE_PREDICTOR.applies(usage),
        stops_r=True,
    ),
    Difference(
        "adjacent values",
        "Two values of a column differ only in their last bit. If gbm cuts between them, R sends rows to the wrong "
        "side, and may predict wildly. circumflex parts them.",
        _has_adjacent_values,
    ),
    Difference(
        "multinomial on two classes",
        "R loses the predicted classes and exchanges the probabilities. circumflex keeps both in place.",
        lambda usage: len(usage.data.y.levels) == 2 and usage.options.get("distribution") == "multinomial",
    ),
    Difference(
        "missing values without weight",
        "If all the rows on a branch for missing values have weight 0, R predicts NaN there. circumflex gives that "
        "branch the mean of the other two.",
        _has_weightless_gaps,
    ),
    Difference(
        "no split yet",
        "With three classes or more, and while no tree has been able to split, R takes either Newton's step or the "
        "mean residual, unpredictably. circumflex takes Newton's step.",
    ),
    Difference(
        "huge score",
        "Where a score is too large for exp, R predicts NaN. circumflex gives the probabilities.",
    ),
    Difference(
        "unbounded scores",
        "In some resample the scores grew without bound. R predicts NaN, and caret stops. circumflex records the "
        "failure and goes on.",
        lambda usage: DIVERGED in usage.failures,
        stops_r=True,
    ),
    Difference(
        "column without values",
        "R refuses a predictor that is missing in all of a model's training rows. circumflex leaves it unused.",
        _has_empty_column,
        stops_r=True,
    ),
    Difference(
        "deep trees",
        f"R refuses an interaction.depth above {_DEEPEST_IN_R}. circumflex takes it.",
        lambda usage: any(candidate["interaction.depth"] > _DEEPEST_IN_R for candidate in usage.grid),
        stops_r=True,
    ),
)


class Gbm(Method):
    name = "gbm"
    label = "Stochastic Gradient Boosting"
    parameters = (
        whole("n.trees", "# Boosting Iterations", high=100_000),
        whole("interaction.depth", "Max Tree Depth", high=10_000),
        number("shrinkage", "Shrinkage", high=1, above_low=True),
        whole("n.minobsinnode", "Min. Terminal Node Size"),
    )
    fixed_options = (
        number("bag_fraction", "Share of the rows that each tree sees", high=1, above_low=True),
        choice("distribution", "Kind of outcome", "gaussian", "bernoulli", "multinomial"),
    )
    counterpart = Counterpart(("gbm",), differences=_DIFFERENCES, takes_factors=True, needs_two_levels=True)
    takes_gaps = True
    takes_factors = True
    takes_weights = True

    def r_options(self, data: Dataset) -> dict[str, object]:
        return super().r_options(data) | {"verbose": False}

    def check_data(self, data: Dataset) -> None:
        refuse_family(self.options, "distribution", data.y, for_two="bernoulli")
        if data.y.has_classes and data.weights is not None and len(np.unique(data.y.values[data.weights > 0])) < 2:
            raise InputError("Only one class has any weight. Give some rows of another class a weight above 0.")

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length)
        steps = range(1, length + 1)
        return [self.candidate_of(50 * step, depth, 0.1, 10) for step in steps for depth in steps]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        trees, depths = stream.runif(length, 1, 5000).astype(int), 1 + stream.sample(10, length, replace=True)
        shrinkages, sizes = stream.runif(length, 0.001, 0.6), 5 + stream.sample(21, length, replace=True)
        columns = (column.tolist() for column in (trees, depths, shrinkages, sizes))
        return [self.candidate_of(*row) for row in zip(*columns, strict=True)]

    def jobs(self, grid: Grid) -> list[Job]:
        order = ("shrinkage", "interaction.depth", "n.minobsinnode")
        return sorted(shared_jobs(grid, "n.trees"), key=lambda job: [job.fitted[name] for name in order])

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return tuple(candidate[parameter.name] for parameter in self.parameters)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "BoostedModel":
        bag, least = len(data) * self.options.get("bag_fraction", 0.5), candidate["n.minobsinnode"]
        if bag <= 2 * least + 1:
            raise FitError(
                f"each tree sees {int(bag)} rows, too few for two leaves of {least} with some to spare. Lower "
                "n.minobsinnode in tune_grid, or raise bag_fraction"
            )
        loss = self._loss(data)
        if _Prepared not in context.shared:
            context.shared[_Prepared] = _prepared(data, loss)
        classes, levels_met, table = context.shared[_Prepared]
        rounds = candidate["n.trees"]
        settings = Settings(loss, rounds, candidate["interaction.depth"], candidate["shrinkage"], least, int(bag))
        return BoostedModel(
            classes, tuple(data.x.names), levels_met, rounds, *boost(table, settings, context.stream.words)
        )

    def _loss(self, data: Dataset) -> int:
        if not data.y.has_classes:
            return GAUSSIAN
        return MULTINOMIAL if len(data.y.levels) > 2 or self.options.get("distribution") == "multinomial" else BERNOULLI


class _Prepared(NamedTuple):
    """What all fits on the same rows have in common."""

    classes: Classes
    levels_met: LevelsMet
    table: Table


def _prepared(data: Dataset, loss: int) -> _Prepared:
    # As in R, a resample that holds only one of two classes is fitted, and predicts that class.
    classes, columns = Classes(np.arange(2), 2) if loss == BERNOULLI else Classes.of(data.y), data.x.columns
    targets = classes.indicators(data.y) if classes else data.y.values[:, None]
    levels_met = tuple(
        None if column.kind == "numeric" else np.unique(values[~np.isnan(values)]).astype(np.int64)
        for column, values in zip(columns, data.x.values.T, strict=True)
    )
    unordered = level_counts(levels_met) * [column.kind != "ordered" for column in columns]
    x = renumbered(data.x, levels_met)
    table = table_of(x, unordered, targets if loss == MULTINOMIAL else targets[:, :1], _weights(data))
    return _Prepared(classes, levels_met, table)


def _weights(data: Dataset) -> Floats:
    """With a mean of 1."""
    if data.weights is None:
        return np.ones(len(data))
    if not data.weights.any():
        raise FitError("all these rows have weight 0")
    return data.weights * len(data) / extended.total(data.weights)
