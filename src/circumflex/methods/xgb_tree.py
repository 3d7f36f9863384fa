"""Extreme gradient boosting, on the xgboost package: caret's "xgbTree"."""

import importlib.util
import itertools
import math
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError, SetupError
from circumflex.methods.base.boosted import BoostedModel
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.parameters import Candidate, number, refuse_crossed_length, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset

if TYPE_CHECKING:
    from circumflex.trees.boosting.from_xgboost import RankedTable

_LARGEST = 1e30  # that a setting may be in single precision
_CAVEAT = "It runs Python's xgboost. caret 7.0.1 needs an older xgboost, which has other defaults and other draws."


class XgbTree(Method):
    name = "xgbTree"
    label = "eXtreme Gradient Boosting"
    parameters = (
        whole("nrounds", "# Boosting Iterations", high=100_000),
        whole("max_depth", "Max Tree Depth", high=10_000),
        number("eta", "Shrinkage", high=1, above_low=True),
        number("gamma", "Minimum Loss Reduction"),
        number("colsample_bytree", "Subsample Ratio of Columns", high=1, above_low=True),
        number("min_child_weight", "Minimum Sum of Instance Weight", high=_LARGEST),
        number("subsample", "Subsample Percentage", high=1, above_low=True),
    )
    fixed_options = (
        whole("nthread", "Accepted for R scripts; n_jobs sets the cores"),
        whole("verbosity", "Accepted for R scripts; nothing is printed", low=0, high=3),
    )
    counterpart = Counterpart(("xgboost", "plyr"), tolerance=None, caveat=_CAVEAT)
    takes_gaps = True
    takes_weights = True

    def check_data(self, data: Dataset) -> None:
        if importlib.util.find_spec("xgboost") is None:
            raise SetupError(
                'xgbTree needs xgboost. Install circumflex with its extra [xgboost], as in pip install ".[xgboost]" '
                'in its folder. Or use method="gbm", which needs nothing more.'
            )

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length, crossed=3, times=4)
        steps, shares = range(1, length + 1), np.linspace(0.5, 1, length).tolist()
        return [
            self.candidate_of(50 * step, depth, eta, 0.0, columns, 1.0, rows)
            for rows, columns, eta, step, depth in itertools.product(shares, (0.6, 0.8), (0.3, 0.4), steps, steps)
        ]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        drawn = (
            1 + stream.sample(1000, length, replace=True),
            1 + stream.sample(10, length, replace=True),
            stream.runif(length, 0.001, 0.6),
            stream.runif(length, 0, 10),
            stream.runif(length, 0.3, 0.7),
            stream.sample(21, length, replace=True).astype(float),
            stream.runif(length, 0.25, 1),
        )
        return [self.candidate_of(*row) for row in zip(*(column.tolist() for column in drawn), strict=True)]

    def jobs(self, grid: Grid) -> list[Job]:
        order = ("eta", "max_depth", "gamma", "colsample_bytree", "min_child_weight", "subsample")
        return sorted(shared_jobs(grid, "nrounds"), key=lambda job: [job.fitted[name] for name in order])

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return tuple(candidate[parameter.name] for parameter in self.parameters if parameter.name != "subsample")

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> BoostedModel:
        if _Prepared not in context.shared:
            context.shared[_Prepared] = _prepared(data)
        classes, objective, start, unit, table = context.shared[_Prepared]
        settings = candidate | objective | {"seed": 1 + context.stream.integer()}
        settings["gamma"] = min(candidate["gamma"] / unit / unit, _LARGEST)
        rounds = settings.pop("nrounds")
        trees, gains = table.boost(settings, rounds)
        names, shares = tuple(data.x.names), gains / (gains.sum() or 1)
        trees = replace(trees, step=trees.step * unit)
        return BoostedModel(classes, names, (None,) * len(names), rounds, start, trees, shares, "nrounds")


class _Prepared(NamedTuple):
    """What all fits on the same rows have in common."""

    classes: Classes
    objective: dict[str, object]
    start: Floats  # the scores before any tree
    unit: float  # of a numeric outcome, as xgboost sees it
    table: "RankedTable"


def _prepared(data: Dataset) -> _Prepared:
    from circumflex.trees.boosting.from_xgboost import RankedTable

    classes, x, y, weights = Classes.of(data.y), data.x.values, data.y.values, data.weights
    if weights is not None and not weights.any():
        raise FitError("all these rows have weight 0")
    if not classes:
        # Single precision would lose an outcome with a large offset or an extreme unit. A power of 2 changes no digit.
        mean = np.average(y, weights=weights, keepdims=True)
        unit = 2.0 ** math.frexp(np.abs(y - mean).max())[1]
        table = RankedTable(x, (y - mean) / unit, weights, np.zeros(1))
        return _Prepared(classes, {"objective": "reg:squarederror"}, mean, unit, table)

    indicators = classes.indicators(data.y)
    shares = np.average(indicators, axis=0, weights=weights)
    if not shares.all():
        raise FitError("a class has no weight in these rows")
    objective: dict[str, object] = {"objective": "multi:softprob", "num_class": len(classes)}
    start, labels = np.log(shares), indicators @ np.arange(len(classes))
    if len(classes) == 2:
        objective, start, labels = {"objective": "binary:logistic"}, start[:1] - start[1], indicators[:, 0]
    return _Prepared(classes, objective, start, 1.0, RankedTable(x, labels, weights, start))
