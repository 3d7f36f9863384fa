"""Support vector machines (Cortes and Vapnik, 1995): caret's "svmLinear" and "svmRadial"."""

import itertools
import threading
from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.common import limits
from circumflex.common.arrays import Bools, Floats, is_sparse
from circumflex.common.errors import InputError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, flag, number
from circumflex.solvers.platt import coupled, fit_sigmoid
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

_COST = number("C", "Cost", above_low=True)
_CALIBRATION_FOLDS = 3
_KERNEL_CELLS = 2**22  # computed at a time
_LIBLINEAR = threading.Lock()  # it shuffles with one generator for the whole process


class _Svm(Method):
    fixed_options = (
        number("epsilon", "Width of the regression tube"),
        number("tol", "Solver tolerance", low=1e-12, high=1),
        flag("scaled", "Whether to standardise"),
    )
    counterpart = Counterpart(("kernlab",), tolerance=None)

    def check_data(self, data: Dataset) -> None:
        if len(data.y.levels) > limits.PAIRED_CLASSES:
            raise InputError(
                f"{self.name} fits a machine to every pair of classes, so it takes at most {limits.PAIRED_CLASSES} "
                f"classes, not {len(data.y.levels)}. Merge rare classes, or use another method."
            )

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["C"], -candidate.get("sigma", 0))

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "SvmModel":
        x, y, classes = data.x.values, data.y.values, Classes.of(data.y)
        scaled = self.options.get("scaled", True)
        x_units = Units.of(x, ddof=1) if scaled and not is_sparse(x) else None
        x = x_units.standard(x) if x_units else x
        if not classes:
            y_units = Units.of(y[:, None], ddof=1) if scaled else None
            machine = self._machine(x, y_units.standard(y) if y_units else y, candidate, context.stream)
            return SvmModel(classes, x_units, y_units, (machine,), None, False)
        pairs = [(np.isin(y, pair), pair[0]) for pair in itertools.combinations(classes.met, 2)]
        machines = tuple(self._machine(x[rows], y[rows] == first, candidate, context.stream) for rows, first in pairs)
        sigmoids = None
        if context.class_probs or context.final:
            sigmoids = np.array([self._sigmoid(x[rows], y[rows] == first, candidate, context) for rows, first in pairs])
        return SvmModel(classes, x_units, None, machines, sigmoids, context.class_probs)

    def _machine(self, x: Any, y: Floats | Bools, candidate: Candidate, stream: Stream) -> "Machine":
        from sklearn.svm import SVC, SVR, LinearSVC, LinearSVR

        settings = {"C": candidate["C"], "tol": self.options.get("tol", 0.001)}
        regresses, sigma = y.dtype != bool, candidate.get("sigma")
        if regresses:
            settings["epsilon"] = self.options.get("epsilon", 0.1)
        if is_sparse(x):  # liblinear's time grows with the rows, and libsvm's with their square
            settings |= {"dual": True, "max_iter": 100_000, "random_state": stream.integer()}
            with _LIBLINEAR:
                solved = (LinearSVR(**settings) if regresses else LinearSVC(loss="hinge", **settings)).fit(x, y)
        else:
            settings |= {"kernel": "linear"} if sigma is None else {"gamma": sigma}
            solved = (SVR if regresses else SVC)(**settings).fit(x, y)
        if sigma is None:
            weights = solved.coef_ if is_sparse(x) else solved.dual_coef_ @ solved.support_vectors_
            return Machine(weights.ravel(), float(solved.intercept_[0]))
        return Machine(solved.dual_coef_.ravel(), float(solved.intercept_[0]), sigma, solved.support_vectors_)

    def _sigmoid(self, x: Any, is_first: Bools, candidate: Candidate, context: Context) -> Floats:
        """Platt's scaling, on decisions that machines make for rows which they did not see."""
        stream = context.stream
        if min(is_first.sum(), (~is_first).sum()) == 1:  # a lone row cannot be held out
            return fit_sigmoid(self._machine(x, is_first, candidate, stream).decisions(x), is_first)
        order = stream.sample(len(is_first))
        folds = np.empty_like(order)
        folds[order[np.argsort(is_first[order], kind="stable")]] = np.arange(len(order)) % _CALIBRATION_FOLDS
        decisions = np.empty(len(order))
        for held in (folds == fold for fold in range(_CALIBRATION_FOLDS)):
            decisions[held] = self._machine(x[~held], is_first[~held], candidate, stream).decisions(x[held])
        return fit_sigmoid(decisions, is_first)


class SvmLinear(_Svm):
    name = "svmLinear"
    label = "Support Vector Machines with Linear Kernel"
    parameters = (_COST,)
    takes_words = True

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"C": 1.0}]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"C": cost} for cost in _random_costs(length, stream)]


class SvmRadial(_Svm):
    name = "svmRadial"
    label = "Support Vector Machines with Radial Basis Function Kernel"
    parameters = (number("sigma", "Sigma", above_low=True), _COST)

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        sigma = float(_sigma_range(data.x.values, stream).mean())
        return [{"sigma": sigma, "C": 2.0 ** min(power - 2, 1000)} for power in range(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        low, high = np.log(_sigma_range(data.x.values, stream))
        sigmas = np.exp(low + (high - low) * stream.runif(length, -0.75, 1.75)).tolist()
        return [{"sigma": sigma, "C": cost} for sigma, cost in zip(sigmas, _random_costs(length, stream), strict=True)]


def _random_costs(length: int, stream: Stream) -> list[float]:
    return (2 ** stream.runif(length, -5, 10)).tolist()


def _sigma_range(x: Floats, stream: Stream) -> Floats:
    """From the distances between random pairs of rows (Caputo and others, 2002), drawn as kernlab draws them."""
    x = Units.of(x, ddof=1).standard(x)
    first, second = (x[stream.sample(len(x), len(x) // 2, replace=True)] for _ in range(2))
    distances = np.square(first - second).sum(axis=1)
    distances = distances[distances > 0]
    return 1 / np.quantile(distances if len(distances) else [2.0 * x.shape[1]], [0.9, 0.1])


@stored("Machine")
@dataclass(frozen=True, eq=False)
class Machine:
    """One decision function. The weights belong to the columns or, with a radial kernel, to the support vectors."""

    weights: Floats
    offset: float
    sigma: float | None = None
    vectors: Floats | None = None

    def decisions(self, x: Any) -> Floats:
        if self.sigma is None or self.vectors is None:
            return x @ self.weights + self.offset
        from scipy.spatial.distance import cdist

        blocks = np.array_split(x, 1 + len(x) * len(self.vectors) // _KERNEL_CELLS)
        sums = [np.exp(-self.sigma * cdist(block, self.vectors, "sqeuclidean")) @ self.weights for block in blocks]
        return np.concatenate(sums) + self.offset

    def check(self) -> None:
        require_sound(is_array(self.weights, None))
        require_sound(self.vectors is None or is_array(self.vectors, len(self.weights), None))


@stored("SvmModel")
@dataclass(frozen=True, eq=False)
class SvmModel(Model):
    """The `final_model` of "svmLinear" and "svmRadial": one machine for numbers, or one for each pair of classes."""

    classes: Classes
    x_units: Units | None
    y_units: Units | None
    machines: tuple[Machine, ...]
    sigmoids: Floats | None  # each machine's slope and intercept, towards the log odds of its first class
    decides_by_probability: bool

    def decisions(self, x: Features) -> Floats:
        """[row, machine]. A positive value speaks for the first class of the pair."""
        values = self.x_units.standard(x.values) if self.x_units else x.values
        return np.column_stack([machine.decisions(values) for machine in self.machines])

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        decisions = self.decisions(x)
        if not self.classes:
            return Prediction(self.y_units.original(decisions[:, 0]) if self.y_units else decisions[:, 0])
        votes = np.zeros((len(x), len(self.classes)))
        for pair, column in zip(itertools.combinations(range(len(self.classes)), 2), decisions.T, strict=True):
            votes[np.arange(len(x)), np.where(column > 0, *pair)] += 1
        if self.sigmoids is None or not (probabilities or self.decides_by_probability):
            return self.classes.prediction(votes, False)
        shares = coupled(decisions * self.sigmoids[:, 0] + self.sigmoids[:, 1], len(self.classes))
        return self.classes.prediction(shares, probabilities, None if self.decides_by_probability else votes)

    def check(self) -> None:
        pairs = len(self.classes) * (len(self.classes) - 1) // 2
        require_sound(len(self.machines) == max(pairs, 1) and (not pairs or is_array(self.sigmoids, pairs, 2)))

    def __str__(self) -> str:
        sigma = self.machines[0].sigma
        kernel = "a linear kernel" if sigma is None else f"a radial kernel (sigma = {sigma:.6g})"
        task = f"{len(self.classes)} classes, one against one" if self.classes else "regression"
        return f"Support vector machine with {kernel}, for {task}"

    __repr__ = __str__
