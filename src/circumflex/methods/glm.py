"""Logistic and linear regression: caret's "glm"."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, warn
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import Counterpart, Difference
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, choice
from circumflex.methods.lm import LINEAR_DIFFERENCES, LinearModel, weighted_rows
from circumflex.solvers.least_squares import least_squares
from circumflex.tables.encoded import Dataset, Features

_ALIASING = 1e-11
_CONVERGED = 1e-8
_MOST_STEPS = 25
_RAN_AWAY = 1e-3  # of deviance for each unit of weight: far more than two starts differ by on separable classes
_CERTAIN = 30  # log odds beyond this count as odds of 2 ** 52
_EPSILON = np.finfo(float).eps
_UNRELIABLE = (
    "The fit did not converge, or gave some rows a probability of 0 or 1. The predictors may separate the classes, "
    'which makes estimates and p values unreliable. Use fewer predictors, or method="glmnet".'
)


_DIFFERENCES = (
    *LINEAR_DIFFERENCES,
    Difference(
        "very large weights",
        "R starts near 0 and 1, and its coefficients can run away to 1e15. circumflex then starts again from the "
        "usual values.",
    ),
    Difference(
        "coefficient table after SMOTE",
        "R counts the made-up rows as people, so its p-values are too small. circumflex gives no standard errors.",
    ),
)


class Glm(Method):
    name = "glm"
    label = "Generalized Linear Model"
    fixed_options = (choice("family", "Family", "binomial", "gaussian"),)
    counterpart = Counterpart(takes_factors=True, differences=_DIFFERENCES)
    takes_weights = True

    def check_data(self, data: Dataset) -> None:
        y, family = data.y, self.options.get("family")
        if len(y.levels) > 2:
            raise InputError(f'glm takes two classes, but {y.name!r} has {len(y.levels)}. Use "lda" or "glmnet".')
        if family == "gaussian" and y.has_classes:
            raise InputError(f'family="gaussian" predicts numbers, but {y.name!r} holds classes. Leave family out.')
        if family == "binomial" and not 0 <= y.values.min() <= y.values.max() <= 1:
            raise InputError(
                f'family="binomial" needs two classes or numbers from 0 to 1, but {y.name!r} holds other numbers. '
                'Convert it with astype("category"), or leave family out.'
            )

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        data = weighted_rows(data)
        if not data.y.has_classes and self.options.get("family") != "binomial":
            return LinearModel(True, *least_squares(data.x.values, data.y.values, True, _ALIASING, data.weights), data)
        model = logistic_fit(data)
        if context.final and not model.reliable:
            warn(_UNRELIABLE)
        return model


@stored("LogisticModel")
@dataclass(frozen=True, eq=False)
class LogisticModel(LinearModel):
    """A linear model of the log odds of the second class: R's binomial `glm` object.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = {"passed": [0, 0, 1, 0, 1, 1], "hours": [1, 2, 3, 4, 5, 6]}
    >>> control = cx.TrainControl(method="none")
    >>> fit = cx.train("factor(passed) ~ hours", table, method="glm", tr_control=control)
    >>> fit.final_model.coefficient_table().round(3)
                 estimate  std_error  statistic  p_value
    (Intercept)    -4.249      3.388     -1.254    0.210
    hours           1.214      0.913      1.330    0.183
    """

    deviance: float
    steps: int
    reliable: bool

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        chances = _chances(super().predict(x).values)
        if not self.data.y.has_classes:
            return Prediction(chances)
        classes = np.where(np.isnan(chances), np.nan, chances >= 0.5)
        return Prediction(classes, np.column_stack([1 - chances, chances]) if probabilities else None)

    def __str__(self) -> str:
        y = self.data.y
        event = f"{y.name} = {y.levels[1]!r}" if y.has_classes else y.name
        title = f"Logistic regression of {event}, fitted to {len(y)} rows, with deviance {self.deviance:.6g}"
        return "\n".join([title, *super().__str__().split("\n")[1:], *([] if self.reliable else ["", _UNRELIABLE])])

    __repr__ = __str__

    def _notes(self) -> list[str]:
        return super()._notes() + ([] if self.reliable else [_UNRELIABLE])

    def _working_rows(self) -> tuple[Floats, Floats]:
        chances = _chances(super().predict(self.data.x).values)
        variances = chances * (1 - chances)
        weights = variances if self.data.weights is None else variances * self.data.weights
        return weights, (self.data.y.values - chances) / variances

    def _results(self, units: Floats | float = 1.0) -> Any:
        from statsmodels.genmod.families import Binomial
        from statsmodels.genmod.generalized_linear_model import GLM, GLMResults

        linear = super()._results(units)
        model = GLM(self.data.y.values, linear.model.exog, Binomial(), var_weights=self.data.weights)
        model.df_model, model.df_resid = linear.df_model, linear.df_resid
        results = GLMResults(model, linear.params, linear.normalized_cov_params, scale=1.0)
        results.method, results.fit_history = "IRLS", {"iteration": self.steps}
        return results


def logistic_fit(data: Dataset) -> LogisticModel:
    y, weights = data.y.values, np.ones(len(data)) if data.weights is None else data.weights
    model = _reweighted(data, weights, (weights * y + 0.5) / (weights + 1))
    if data.weights is not None and not model.reliable:
        # Large weights put R's start near 0 and 1, from where its iteration can run away.
        calmer = _reweighted(data, weights, (y + 0.5) / 2)
        if calmer.deviance < model.deviance - _RAN_AWAY * weights.sum():
            return calmer
    return model


def _reweighted(data: Dataset, case_weights: Floats, chances: Floats) -> LogisticModel:
    """Nelder and Wedderburn's (1972) iteration, with R's start and stop. statsmodels' differs on separable classes."""
    x, y = data.x.values, data.y.values
    log_odds, deviance = np.log(chances / (1 - chances)), _deviance(y, chances, case_weights)
    steps, converged = 0, False
    while not converged and steps < _MOST_STEPS:
        odds = _odds(log_odds)
        slopes = np.where(np.abs(log_odds) > _CERTAIN, _EPSILON, odds / ((1 + odds) * (1 + odds)))
        weights = case_weights * slopes**2 / (chances * (1 - chances))
        solution = least_squares(x, log_odds + (y - chances) / slopes, True, _ALIASING, weights)
        log_odds = LinearModel(True, *solution, data).predict(data.x).values
        chances, previous = _chances(log_odds), deviance
        deviance = _deviance(y, chances, case_weights)
        steps, converged = steps + 1, abs(deviance - previous) < _CONVERGED * (0.1 + deviance)
    return LogisticModel(True, *solution, data, deviance, steps, converged and bool(np.abs(log_odds).max() <= _CERTAIN))


def _odds(log_odds: Floats) -> Floats:
    odds = np.exp(np.clip(log_odds, -_CERTAIN, _CERTAIN))
    return np.where(log_odds > _CERTAIN, 1 / _EPSILON, np.where(log_odds < -_CERTAIN, _EPSILON, odds))


def _chances(log_odds: Floats) -> Floats:
    odds = _odds(log_odds)
    return odds / (1 + odds)


def _deviance(y: Floats, chances: Floats, weights: Floats) -> float:
    shares, expected = np.concatenate([y, 1 - y]), np.concatenate([chances, 1 - chances])
    seen = shares > 0
    return float(2 * np.sum(np.tile(weights, 2)[seen] * shares[seen] * np.log(shares[seen] / expected[seen])))
