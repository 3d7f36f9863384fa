"""Linear and logistic regression with the elastic net's penalty (Zou and Hastie, 2005): caret's "glmnet"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, is_sparse
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import ONE_PREDICTOR, Counterpart
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, choice, flag, number, refuse_crossed_length, refuse_family
from circumflex.solvers import elastic_net
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label


class Glmnet(Method):
    name = "glmnet"
    label = "glmnet"
    parameters = (number("alpha", "Mixing Percentage", high=1), number("lambda", "Regularization Parameter"))
    fixed_options = (
        choice("family", "Kind of outcome", "gaussian", "binomial", "multinomial"),
        flag("standardize", "Whether the penalty applies to standardised columns"),
    )
    counterpart = Counterpart(("glmnet",), tolerance=None, differences=(ONE_PREDICTOR,))
    takes_words = True

    def check_data(self, data: Dataset) -> None:
        refuse_family(self.options, "family", data.y, for_two="binomial")

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length)
        x = data.x.values if is_sparse(data.x.values) else Units.of(data.x.values, ddof=0).standard(data.x.values)
        targets = Classes.of(data.y).indicators(data.y) if data.y.has_classes else data.y.values[:, None]
        ratio = 0.01 if x.shape[0] < x.shape[1] else 1e-4
        lambdas = 2 * elastic_net.steepest_slope(x, targets) * ratio ** (np.arange(1, length + 1) / (length + 1))
        alphas = np.linspace(0.1, 1, length).tolist()
        return [{"alpha": alpha, "lambda": penalty} for penalty in lambdas.tolist() for alpha in alphas]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        alphas, lambdas = stream.runif(length).tolist(), (2 ** stream.runif(length, -10, 3)).tolist()
        return [{"alpha": alpha, "lambda": penalty} for alpha, penalty in zip(alphas, lambdas, strict=True)]

    def jobs(self, grid: Grid) -> list[Job]:
        return shared_jobs(grid, "lambda")

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (-candidate["lambda"], candidate["alpha"])

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        path = _Path(data, candidate, self.options.get("standardize", True), self.options.get("family"))
        return path.models([candidate["lambda"]])[0] if context.final else path


@dataclass(frozen=True, eq=False)
class _Path(Model):
    """The models of one alpha. It solves them once it is told which lambdas are wanted."""

    data: Dataset
    candidate: Candidate
    standardize: bool
    family: str | None

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self.models([self.candidate["lambda"]])[0].predict(x, probabilities)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        falling = sorted((candidate["lambda"] for candidate in candidates), reverse=True)
        models = dict(zip(falling, self.models(falling), strict=True))
        return [models[candidate["lambda"]].predict(x, probabilities) for candidate in candidates]

    def models(self, falling: Sequence[float]) -> list["GlmnetModel"]:
        classes, x_units, y_units, targets = Classes.of(self.data.y), self._column_units(), *self._targets()
        x = self.data.x.values if is_sparse(self.data.x.values) else x_units.standard(self.data.x.values)
        penalties = [penalty / y_units.spreads[0] for penalty in falling]
        names, models = tuple(self.data.x.names), []
        for solution in elastic_net.path(x, targets, bool(classes), self.candidate["alpha"], penalties):
            slopes = solution[:, 1:].T * y_units.spreads / x_units.spreads[:, None]
            intercepts = y_units.original(solution[:, 0]) - x_units.centres @ slopes
            intercepts -= intercepts.mean() if len(intercepts) > 1 else 0  # only their differences count
            models.append(GlmnetModel(classes, self.data.y.levels, names, intercepts, slopes + 0.0))
        return models

    def _column_units(self) -> Units:
        x = self.data.x.values
        if is_sparse(x):
            return Units(np.zeros(x.shape[1]), np.ones(x.shape[1]))
        units = Units.of(x, ddof=0)
        return units if self.standardize else Units(units.centres, np.ones(x.shape[1]))

    def _targets(self) -> tuple[Units, Floats]:
        y = self.data.y
        if not y.has_classes:
            units = Units.of(y.values[:, None], ddof=0)
            return units, units.standard(y.values[:, None])
        indicators = Classes.of(y).indicators(y)
        is_binomial = indicators.shape[1] == 2 and self.family != "multinomial"
        return Units(np.zeros(1), np.ones(1)), indicators[:, int(is_binomial) :]


@stored("GlmnetModel")
@dataclass(frozen=True, eq=False)
class GlmnetModel(Model):
    """The `final_model` of `train(method="glmnet")`, at the chosen alpha and lambda.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = pd.DataFrame({"y": [1, 3, 2, 5, 4, 7], "x": [1, 2, 3, 4, 5, 6], "z": [2, 1, 4, 3, 7, 5]})
    >>> lasso = {"alpha": 1, "lambda": 0.5}
    >>> fit = cx.train("y ~ .", table, method="glmnet", tune_grid=lasso, tr_control=cx.TrainControl(method="none"))
    >>> fit.final_model.coefficients.round(3).to_dict()
    {'(Intercept)': 1.091, 'x': 0.736, 'z': 0.0}
    """

    classes: Classes
    levels: tuple[Label, ...]
    names: tuple[str, ...]
    intercepts: Floats
    slopes: Floats  # [column, outcome]; two classes have one outcome, the second class's log odds

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        scores = x.values @ self.slopes + self.intercepts
        return (
            self.classes.prediction(class_shares(scores), probabilities) if self.classes else Prediction(scores[:, 0])
        )

    @property
    def coefficients(self) -> pd.Series | pd.DataFrame:
        """R's `coef(model, lambda)`, in the columns' own units. A multinomial model has a column for each class."""
        estimates, terms = np.vstack([self.intercepts, self.slopes]), ["(Intercept)", *self.names]
        if estimates.shape[1] == 1:
            return pd.Series(estimates[:, 0], terms, name="estimate")
        return pd.DataFrame(estimates, terms, [self.levels[code] for code in self.classes.met])

    def importance(self) -> Importance:
        return Importance(self.names, np.abs(self.slopes))

    def size(self) -> Size:
        return Size(1 + int(self.slopes.any(axis=1).sum()), "terms")

    def check(self) -> None:
        require_sound(is_array(self.intercepts, None) and is_array(self.slopes, len(self.names), len(self.intercepts)))

    def __str__(self) -> str:
        kept = np.append(True, self.slopes.any(axis=1))
        table = self.coefficients[kept].to_string(float_format="{:.6g}".format, max_rows=60)
        return f"Elastic net that keeps {kept.sum() - 1:,} of {len(self.names):,} columns\n\n{table}"

    __repr__ = __str__
