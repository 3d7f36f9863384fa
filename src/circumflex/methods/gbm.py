"""Stochastic gradient boosting (Friedman, 2002): caret's "gbm"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circumflex.common import extended
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import ONE_PREDICTOR, ORDERED_CONTRASTS, Counterpart, Difference, Usage
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate, choice, number, refuse_crossed_length, refuse_family, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.trees.boosting.fitting import Settings, boost, table_of
from circumflex.trees.boosting.layout import BERNOULLI, GAUSSIAN, MULTINOMIAL, Table
from circumflex.trees.boosting.links import shares_of
from circumflex.trees.boosting.trees import Trees

LevelsMet = tuple[Ints | None, ...]
"""For each factor, the levels in a fit's rows. None for a numeric column."""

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
    ONE_PREDICTOR._replace(applies=lambda usage: len(usage.data.y.levels) > 2 and ONE_PREDICTOR.applies(usage)),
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
        "column without values",
        "R refuses a predictor that is missing in all the rows of a fit. circumflex leaves it unused.",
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

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length)
        steps = range(1, length + 1)
        return [self._candidate(50 * step, depth, 0.1, 10) for step in steps for depth in steps]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        trees, depths = stream.runif(length, 1, 5000).astype(int), 1 + stream.sample(10, length, replace=True)
        shrinkages, sizes = stream.runif(length, 0.001, 0.6), 5 + stream.sample(21, length, replace=True)
        columns = (column.tolist() for column in (trees, depths, shrinkages, sizes))
        return [self._candidate(*row) for row in zip(*columns, strict=True)]

    def _candidate(self, *values: float) -> Candidate:
        return {parameter.name: value for parameter, value in zip(self.parameters, values, strict=True)}

    def jobs(self, grid: Grid) -> list[Job]:
        order = ("shrinkage", "interaction.depth", "n.minobsinnode")
        return sorted(shared_jobs(grid, "n.trees"), key=lambda job: [job.fitted[name] for name in order])

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return tuple(candidate[parameter.name] for parameter in self.parameters)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "GbmModel":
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
        return GbmModel(classes, tuple(data.x.names), levels_met, rounds, *boost(table, settings, context.stream.words))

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
    classes, columns = Classes.of(data.y), data.x.columns
    targets = classes.indicators(data.y) if classes else data.y.values[:, None]
    levels_met = tuple(
        None if column.kind == "numeric" else np.unique(values[~np.isnan(values)]).astype(np.int64)
        for column, values in zip(columns, data.x.values.T, strict=True)
    )
    unordered = _level_counts(levels_met) * [column.kind != "ordered" for column in columns]
    x = _renumbered(data.x, levels_met)
    table = table_of(x, unordered, targets if loss == MULTINOMIAL else targets[:, :1], _weights(data))
    return _Prepared(classes, levels_met, table)


def _weights(data: Dataset) -> Floats:
    """With a mean of 1."""
    if data.weights is None:
        return np.ones(len(data))
    if not data.weights.any():
        raise FitError("all these rows have weight 0")
    return data.weights * len(data) / extended.total(data.weights)


def _level_counts(levels_met: LevelsMet) -> Ints:
    return np.array([0 if met is None else len(met) for met in levels_met], np.int64)


def _renumbered(x: Features, levels_met: LevelsMet) -> Floats:
    """Each level as its position among those that the fit met. Any other is a gap."""
    values = x.values.copy()
    for codes, met in zip(values.T, levels_met, strict=True):
        if met is not None:
            codes[:] = np.where(np.isin(codes, met), np.searchsorted(met, codes), np.nan)
    return values


@stored("GbmModel")
@dataclass(frozen=True, eq=False)
class GbmModel(Model):
    """The `final_model` of `train(method="gbm")`."""

    classes: Classes
    names: tuple[str, ...]
    levels_met: LevelsMet
    iterations: int
    start: Floats  # the scores before any tree: one, or one for each class
    trees: Trees
    improvements: Floats

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        scores = np.tile(self.start, (len(x), 1))
        return self._prediction(self.trees.advanced(scores, _renumbered(x, self.levels_met)), probabilities)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        values, scores = _renumbered(x, self.levels_met), np.tile(self.start, (len(x), 1))
        done, predictions = 0, {}
        for rounds in sorted({candidate["n.trees"] for candidate in candidates}):
            scores = self.trees.advanced(scores, values, done, rounds)
            done, predictions[rounds] = rounds, self._prediction(scores, probabilities)
        return [predictions[candidate["n.trees"]] for candidate in candidates]

    def _prediction(self, scores: Floats, probabilities: bool) -> Prediction:
        return self.classes.prediction(shares_of(scores), probabilities) if self.classes else Prediction(scores[:, 0])

    def importance(self) -> Importance:
        return Importance(self.names, self.improvements[:, None])

    def check(self) -> None:
        columns, classes = len(self.names), len(self.classes)
        require_sound(is_array(self.improvements, columns) and len(self.levels_met) == columns)
        for met in self.levels_met:
            require_sound(met is None or (is_array(met, None, dtype=np.int64) and np.all(met[1:] > met[:-1])))
        require_sound(is_array(self.start, classes or 1) or (classes == 2 and is_array(self.start, 1)))
        require_sound(isinstance(self.trees, Trees) and len(self.trees) % len(self.start) == 0)
        require_sound(self.trees.suits(_level_counts(self.levels_met)))

    def __str__(self) -> str:
        task = f"{len(self.classes)} classes" if self.classes else "regression"
        return (
            f"Gradient boosting with {self.iterations:,} iterations, for {task}\n"
            f"Predictors used: {np.count_nonzero(self.improvements):,} of {len(self.names):,}"
        )

    __repr__ = __str__
