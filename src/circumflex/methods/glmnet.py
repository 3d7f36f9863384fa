"""Linear and logistic regression with the elastic net's penalty (Zou and Hastie, 2005): caret's "glmnet"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, is_sparse
from circumflex.common.errors import InputError, warn
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import ONE_PREDICTOR, Counterpart, Difference, Usage
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import (
    Candidate,
    choice,
    flag,
    number,
    only,
    refuse_crossed_length,
    refuse_family,
    whole,
)
from circumflex.methods.lm import weighted_rows
from circumflex.solvers.elastic_net.path import DenseProblem, Path, Rules, smallest_ratio, weighted_units
from circumflex.solvers.elastic_net.sparse import SparseProblem
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label

_WITHOUT_EFFECT = (
    choice("type_measure", "", "default", "deviance", "mse", "mae", "class", "auc"),  # only cv.glmnet reads it
    whole("trace_it", "", 0, 1),
    only("intercept", True),
    only("type_multinomial", "ungrouped"),
)


def _has_nothing_to_fit(usage: Usage) -> bool:
    x, y = usage.prepared.values, usage.data.y.values
    return any(not (np.ptp(x[rows], axis=0).any() and np.ptp(y[rows])) for rows in usage.fitted_rows())


def _ties_without_predictors(usage: Usage) -> bool:
    y, lasso = usage.data.y, max(candidate["alpha"] * candidate["lambda"] for candidate in usage.grid)
    for rows in usage.fitted_rows() if y.has_classes else ():
        own = y.values[rows, None] == np.unique(y.values[rows])
        sizes = own.sum(axis=0) if y.weights is None else y.weights[rows] @ own
        if usage.is_sampled or np.sum(sizes == sizes.max()) > 1:
            x = usage.prepared.values[rows]
            pulls = Units.of(x, ddof=0).standard(x).T @ (own - own.mean(axis=0)) / len(rows)
            if lasso >= np.abs(pulls).max() / (2 if usage.is_sampled else 1):  # a sample's own pulls may be weaker
                return True
    return False


_DIFFERENCES = (
    ONE_PREDICTOR,
    Difference(
        "class of under two rows",
        "Some model's training rows hold a class once or not at all, and R loses that resample. circumflex scores it.",
        lambda usage: usage.smallest_class() < 2,
        stops_r=True,
    ),
    Difference(
        "tied classes",
        "Some lambda may be large enough to drop every predictor, in a model whose largest classes are equal. R's "
        "rounding then picks the class. circumflex takes the first.",
        _ties_without_predictors,
    ),
    Difference(
        "nothing varies",
        "In some model's training rows the outcome, or every predictor, is constant. R fails; circumflex fits the "
        "intercept.",
        _has_nothing_to_fit,
        stops_r=True,
    ),
)


class Glmnet(Method):
    name = "glmnet"
    label = "glmnet"
    parameters = (number("alpha", "Mixing Percentage", high=1), number("lambda", "Regularization Parameter"))
    fixed_options = (
        choice("family", "Kind of outcome", "gaussian", "binomial", "multinomial"),
        flag("standardize", "Whether the penalty applies to standardised columns"),
        whole("nlambda", "Points on the path", 3, 1000),
        number("lambda_min_ratio", "The path's last lambda over its first", 1e-6, 0.999),
        number("thresh", "The change that ends the sweeps", above_low=True, high=1),
        whole("maxit", "Sweeps for the whole path", 10, 10**9),
        *_WITHOUT_EFFECT,
    )
    counterpart: Counterpart | None = Counterpart(
        ("glmnet",),
        tolerance=1e-6,
        caveat="Thousands of sweeps magnify rounding, most where classes nearly separate.",
        differences=_DIFFERENCES,
    )
    takes_weights = True
    takes_words = True

    def check_data(self, data: Dataset) -> None:
        refuse_family(self.options, "family", data.y, for_two="binomial")
        if data.x.has_text and (given := [name for name in Rules._fields if name in self.options]):
            raise InputError(f"On words, glmnet solves for each lambda and has no path. Leave {given[0]} out.")

    def adapted(self, data: Dataset) -> Self:
        return self.having(counterpart=None) if data.x.has_text else self

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        """As in caret, the lambdas are the inner points of a short path, which ignores weights and options."""
        refuse_crossed_length(length)
        problem = _Posed.of(Dataset(data.x, data.y.holding(data.y.values)), standardize=True, family=None)
        lambdas = problem.grid_lambdas(length).tolist()
        alphas = np.linspace(0.1, 1, length).tolist()
        return [{"alpha": alpha, "lambda": penalty} for penalty in lambdas for alpha in alphas]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        alphas, lambdas = stream.runif(length).tolist(), (2 ** stream.runif(length, -10, 3)).tolist()
        return [{"alpha": alpha, "lambda": penalty} for alpha, penalty in zip(alphas, lambdas, strict=True)]

    def jobs(self, grid: Grid) -> list[Job]:
        return shared_jobs(grid, "lambda")

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (-candidate["lambda"], candidate["alpha"])

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        if _Posed not in context.shared:
            context.shared[_Posed] = _Posed.of(data, self.options.get("standardize", True), self.options.get("family"))
        rules = Rules(**{name: value for name, value in self.options.items() if name in Rules._fields})
        nets = _Nets(context.shared[_Posed], candidate, rules)
        if not context.final:
            return nets
        path = nets.path([candidate["lambda"]])
        if not path.converged:
            warn(
                f"glmnet ran out of sweeps before it reached lambda={candidate['lambda']:.4g}. As in R, the final "
                "model is the last that converged. Raise maxit, or use a larger lambda."
            )
        return nets.posed.model(path, candidate["lambda"])

    def r_options(self, data: Dataset) -> dict[str, object]:
        idle = [option.name.replace("_", ".") for option in _WITHOUT_EFFECT]
        return {name: value for name, value in super().r_options(data).items() if name not in idle}


class _Posed(NamedTuple):
    """A fit's rows in the solver's units, and the way back."""

    problem: DenseProblem | SparseProblem
    data: Dataset
    classes: Classes
    x_units: Units
    y_units: Units

    @classmethod
    def of(cls, data: Dataset, standardize: bool, family: str | None) -> "_Posed":
        ratio = smallest_ratio(*data.x.values.shape)
        data = weighted_rows(data)
        x, y, classes = data.x.values, data.y, Classes.of(data.y)
        weights = np.ones(len(y)) if y.weights is None else y.weights / y.weights.max()
        weights = weights / weights.sum()
        if classes:
            y_units = Units(np.zeros(1), np.ones(1))
            targets = classes.indicators(y)[:, int(len(classes) == 2 and family != "multinomial") :]
        else:
            y_units = weighted_units(y.values[:, None], weights)
            targets = y_units.standard(y.values[:, None])
        unscaled = np.ones(x.shape[1])
        if is_sparse(x):
            words = SparseProblem(x, targets.T.copy(), weights, bool(classes))
            return cls(words, data, classes, Units(0 * unscaled, unscaled), y_units)
        x_units = weighted_units(x, weights)
        x_units = x_units if standardize else Units(x_units.centres, unscaled)
        problem = DenseProblem(x_units.standard(x).T.copy(), targets.T.copy(), weights, bool(classes), ratio)
        return cls(problem, data, classes, x_units, y_units)

    @property
    def lambda_unit(self) -> float:
        return float(self.y_units.spreads[0])

    def grid_lambdas(self, length: int) -> Floats:
        if isinstance(self.problem, SparseProblem):
            falls = smallest_ratio(*self.problem.x.shape) ** (np.arange(1, length + 1) / (length + 1))
            return 2 * self.problem.steepest_slope() * falls * self.lambda_unit
        penalties = self.problem.path(0.5, Rules(nlambda=length + 2)).penalties
        return (penalties[1:-1] if len(penalties) > 2 else penalties[-1:]) * self.lambda_unit

    def model(self, path: Path, penalty: float) -> "GlmnetModel":
        solution = path.at(penalty / self.lambda_unit)
        slopes = solution[:, :-1].T * self.y_units.spreads / self.x_units.spreads[:, None]
        intercepts = self.y_units.original(solution[:, -1]) - self.x_units.centres @ slopes
        intercepts -= intercepts.mean() if len(intercepts) > 1 else 0  # only their differences count
        end = float(path.penalties[-1])
        path_end = end * self.lambda_unit if penalty / self.lambda_unit < end else None
        names = tuple(self.data.x.names)
        return GlmnetModel(self.classes, self.data.y.levels, names, intercepts, slopes + 0.0, path_end)


@dataclass(frozen=True, eq=False)
class _Nets(Model):
    """The models of one alpha. It solves them once it is told which lambdas are wanted."""

    posed: _Posed
    candidate: Candidate
    rules: Rules

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        penalty = self.candidate["lambda"]
        return self.posed.model(self.path([penalty]), penalty).predict(x, probabilities)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        lambdas = [candidate["lambda"] for candidate in candidates]
        path = self.path(lambdas)
        return [self.posed.model(path, penalty).predict(x, probabilities) for penalty in lambdas]

    def path(self, lambdas: Sequence[float]) -> Path:
        problem, alpha = self.posed.problem, self.candidate["alpha"]
        falling = sorted({penalty / self.posed.lambda_unit for penalty in lambdas}, reverse=True)
        if isinstance(problem, SparseProblem):
            return problem.path(alpha, falling)
        return problem.path(alpha, self.rules, lowest=falling[-1])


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
    path_end: float | None = None  # the lambda whose model this is, if the path ended above the chosen one

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        # Unlike BLAS, einsum gives equal rows equal scores, so that they stay tied on a ROC curve.
        sums = x.values @ self.slopes if is_sparse(x.values) else np.einsum("ij,jk->ik", x.values, self.slopes)
        scores = sums + self.intercepts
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
        title = f"Elastic net that keeps {kept.sum() - 1:,} of {len(self.names):,} columns"
        if self.path_end is not None:
            title += f"\nThe path ended at lambda = {self.path_end:.4g}. As in R, any smaller lambda gets that model."
        return f"{title}\n\n{table}"

    __repr__ = __str__
