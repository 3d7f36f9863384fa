"""Linear and logistic regression with stepwise selection: caret's "lmStepAIC" and "glmStepAIC"."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.common.errors import FitError, listed, warn
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.counterpart import Counterpart, Difference, Usage
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, choice, number
from circumflex.methods.glm import Glm, logistic_fit
from circumflex.methods.lm import LINEAR_DIFFERENCES, LinearModel, Lm, weighted_rows
from circumflex.solvers.least_squares import least_squares
from circumflex.solvers.stepwise import Assessed, Search, Terms
from circumflex.tables.encoded import Dataset, Features
from circumflex.tables.formulas.design import dummy_coded

_SEARCH_OPTIONS = (
    choice("direction", "Direction", "backward", "both", "forward"),
    number("k", "Penalty for each term"),
)
_PERFECT = 1e-13  # residuals this small beside the outcome are rounding


def _has_infinite_aic(usage: Usage) -> bool:
    weights, is_logistic = usage.data.weights, usage.data.y.has_classes or usage.options.get("family") == "binomial"
    return weights is not None and not weights.all() and not is_logistic


_NO_TESTS = Difference(
    "p-values after selection",
    "Those that R prints ignore the selection, and are too small. circumflex gives no p-values or intervals.",
)
_ZERO_WEIGHTS = Difference(
    "weight of 0",
    "With a numeric outcome, a weight of 0 makes the AIC of R's glm infinite, and R silently takes no step. "
    "circumflex selects as lmStepAIC does.",
    _has_infinite_aic,
)


class _Stepwise(Method):
    """A term is a column, so a factor moves whole given x and y, and dummy by dummy through a formula."""

    takes_weights = True
    takes_factors = True

    def _chosen(self, data: Dataset, starts_empty: bool, logistic: bool) -> tuple[Dataset, Ints, tuple[str, ...]]:
        """The chosen dummy-coded columns, their positions, and the names of the terms that were dropped."""
        columns, direction = data.x.columns, self.options.get("direction", "backward")
        widths = [len(dummy_coded(data.x.take(np.arange(1)).select([term])).columns) for term in range(len(columns))]
        ends = list(itertools.accumulate(widths))
        coded = replace(data, x=dummy_coded(data.x))
        assess = _logistic_losses(coded) if logistic else _linear_losses(coded)

        def positions(terms: Terms) -> list[int]:
            return [place for term in terms for place in range(ends[term] - widths[term], ends[term])]

        search = Search(lambda terms: assess(positions(terms)), widths, self.options.get("k", 2))
        start = () if starts_empty else tuple(range(len(columns)))
        terms = search.run(start, removes=direction != "forward", adds=direction != "backward")
        dropped = tuple(column.name for term, column in enumerate(columns) if term not in terms)
        return replace(coded, x=coded.x.select(positions(terms))), np.array(positions(terms), np.int64), dropped


class LmStepAic(_Stepwise):
    name = "lmStepAIC"
    label = "Linear Regression with Stepwise Selection"
    fixed_options = _SEARCH_OPTIONS
    counterpart = Counterpart(("MASS",), takes_factors=True, differences=(*LINEAR_DIFFERENCES, _NO_TESTS))
    classifies = False

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        if context.final and self.options.get("direction") == "forward":
            warn(
                'As in caret, lmStepAIC starts from all the predictors, so direction="forward" selects nothing. '
                'For forward selection, use method="glmStepAIC".'
            )
        chosen, positions, dropped = self._chosen(data, starts_empty=False, logistic=False)
        return StepwiseModel(Lm().fit(chosen, {"intercept": True}, context), positions, dropped)


class GlmStepAic(_Stepwise):
    name = "glmStepAIC"
    label = "Generalized Linear Model with Stepwise Feature Selection"
    fixed_options = (*_SEARCH_OPTIONS, *Glm.fixed_options)
    counterpart = Counterpart(
        ("MASS",), takes_factors=True, differences=(*LINEAR_DIFFERENCES, _NO_TESTS, _ZERO_WEIGHTS)
    )

    def check_data(self, data: Dataset) -> None:
        self._glm().check_data(data)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        logistic = data.y.has_classes or self.options.get("family") == "binomial"
        chosen, positions, dropped = self._chosen(data, self.options.get("direction") == "forward", logistic)
        model = self._glm().fit(chosen, candidate, context)
        assert isinstance(model, LinearModel)
        return StepwiseModel(model, positions, dropped)

    def _glm(self) -> Glm:
        return Glm(**{name: value for name, value in self.options.items() if name == "family"})


def _linear_losses(data: Dataset) -> Callable[[list[int]], Assessed]:
    """One triangle, with no more rows than columns, stands for the table in every fit."""
    count, data = len(data), weighted_rows(data)  # R counts the rows of weight 0 here
    x, y = data.x.values, data.y.values
    table = np.column_stack([np.ones(len(y)), x - x[0], y - y[0]])
    table *= 1.0 if data.weights is None else np.sqrt(data.weights)[:, None]
    triangle = np.asarray(np.linalg.qr(table, "r"))
    outcome = triangle[:, -1]

    def assess(positions: list[int]) -> Assessed:
        solution = least_squares(triangle[:, [0, *(place + 1 for place in positions)]], outcome, intercept=False)
        if solution.residual_norm <= _PERFECT * np.abs(outcome).max():
            raise FitError("the predictors fit these rows perfectly, so there is no AIC to lower. Use fewer predictors")
        return Assessed(2 * count * math.log(solution.residual_norm), len(solution.triangle))

    return assess


def _logistic_losses(data: Dataset) -> Callable[[list[int]], Assessed]:
    data = weighted_rows(data)
    # R's reported AIC rounds each weight to a whole number.
    rounding = np.zeros(len(data)) if data.weights is None else data.weights.round() - data.weights

    def assess(positions: list[int]) -> Assessed:
        x = data.x.select(positions)
        model, misreport = logistic_fit(replace(data, x=x)), 0.0
        if data.y.has_classes and rounding.any():
            chances = np.asarray(model.predict(x, probabilities=True).probabilities)
            misreport = -2 * float(rounding @ np.log(chances[np.arange(len(x)), data.y.codes]))
        return Assessed(model.deviance, model.size().amount, model.reliable, misreport)

    return assess


@stored("StepwiseModel")
@dataclass(frozen=True, eq=False)
class StepwiseModel(Model):
    """The `final_model` of "lmStepAIC" and "glmStepAIC".

    It gives no p values or intervals: those of a model that was chosen on the same rows do not hold their level.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = pd.DataFrame({"y": [1, 3, 2, 5, 4, 7], "x": [1, 2, 3, 4, 5, 6], "z": [1, 2, 2, 1, 1, 1]})
    >>> model = cx.train("y ~ .", table, method="lmStepAIC", tr_control=cx.TrainControl(method="none")).final_model
    >>> model.coefficients.round(4).to_dict(), model.dropped
    ({'(Intercept)': 0.0667, 'x': 1.0286}, ('z',))
    """

    linear: LinearModel
    positions: Ints  # of its columns, among all the dummy-coded ones
    dropped: tuple[str, ...]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self.linear.predict(dummy_coded(x).select(self.positions.tolist()), probabilities)

    @property
    def coefficients(self) -> pd.Series:
        """R's `coef()`: an estimate for each column that was kept."""
        return self.linear.coefficients

    def size(self) -> Size:
        return self.linear.size()

    def check(self) -> None:
        require_sound(isinstance(self.linear, LinearModel))
        require_sound(is_array(self.positions, len(self.linear.data.x.columns), dtype=np.int64))

    def __str__(self) -> str:
        y = self.linear.data.y
        outcome = f"the log odds of {y.name} = {y.levels[1]!r}" if y.has_classes else y.name
        lines = [f"Stepwise model of {outcome}, fitted to {len(y)} rows", ""]
        lines += [self.coefficients.to_string(float_format="{:.6g}".format, na_rep="aliased"), ""]
        lines.append(f"Left out: {listed(self.dropped, most=50) if self.dropped else 'nothing'}.")
        lines.append("There are no p values: after selection on the same rows, they would be too small.")
        return "\n".join(lines)

    __repr__ = __str__
