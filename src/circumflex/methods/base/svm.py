"""What caret's support vector machines share: the scaling, the pairs of classes, and kernlab's probabilities."""

import itertools
from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from circumflex.common import extended, limits
from circumflex.common.arrays import Bools, Floats, Ints, is_sparse
from circumflex.common.errors import InputError, listed, warn
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import SHIFTED_CLASSES, Counterpart, Difference, Usage
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, flag, number
from circumflex.solvers.platt import coupled, fit_sigmoid
from circumflex.solvers.support_vectors import Kernel, Machine, Rows, Solver
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

COST = number("C", "Cost", above_low=True)
SOLVER_OPTIONS = (number("epsilon", "Width of the regression tube"), flag("shrinking", "Whether the solver shrinks"))

Fold = tuple[Ints, Ints]
"""Among a pair's rows, the positions that are fitted, in order, and those that are predicted."""


class OptionNames(NamedTuple):
    """What an R package calls the options that both have."""

    scaled: str
    tolerance: str
    probabilities: str


def _has_probabilities(usage: Usage) -> bool:
    return usage.class_probs or bool(usage.options.get("prob_model"))


def _has_a_lone_row(usage: Usage) -> bool:
    y = usage.data.y
    return _has_probabilities(usage) and any(1 in np.bincount(y.codes[rows]) for rows in usage.fitted_rows())


_KERNLAB = Counterpart(
    ("kernlab",),
    tolerance=5e-3,
    caveat="Both solvers stop within 0.001 of the optimum. They mostly take the same steps, and then agree to "
    "rounding. Now and then they part, and a row that close to the boundary can change its class.",
    needs_class_probs=True,
    differences=(
        Difference(
            "probabilities of four classes",
            "From four classes on, kernlab couples the wrong pairs of classes, which spoils its probabilities and the "
            "classes that they decide. circumflex couples the right ones.",
            lambda usage: _has_probabilities(usage) and len(usage.data.y.levels) > 3,
        ),
        SHIFTED_CLASSES,
        Difference(
            "probabilities for a class of one row",
            "Some model has one row of a class, which kernlab's inner folds cannot hold out. circumflex fits that "
            "pair's probabilities to the machine's own decisions.",
            _has_a_lone_row,
        ),
        Difference(
            "stalled search for Platt's curve",
            "kernlab then fails, or gives missing probabilities. circumflex keeps the search's last step.",
        ),
    ),
)


class Svm(Method):
    """As in kernlab. A subclass gives the kernel and the grid."""

    fixed_options = (
        *SOLVER_OPTIONS,
        number("tol", "Solver tolerance", low=1e-12, high=1),
        flag("scaled", "Whether to standardise"),
        flag("prob_model", "Whether probabilities decide the class"),
        number("cache", "R's memory for the kernel, which changes no result"),
    )
    counterpart = _KERNLAB
    option_names: ClassVar[OptionNames] = OptionNames("scaled", "tol", "prob_model")
    cost_name: ClassVar[str] = "C"

    @abstractmethod
    def kernel(self, candidate: Candidate, x: Floats, stream: Stream) -> Kernel:
        """`x` is as the solver sees it."""

    def check_data(self, data: Dataset) -> None:
        if len(data.y.levels) > limits.PAIRED_CLASSES:
            raise InputError(
                f"{self.name} fits a machine to every pair of classes, so it takes at most {limits.PAIRED_CLASSES} "
                f"classes, not {len(data.y.levels)}. Merge rare classes, or use another method."
            )
        if self.options.get(option := self.option_names.probabilities) and not data.y.has_classes:
            raise InputError(f"{option}=True needs classes, but {data.y.name!r} holds numbers. Leave {option} out.")

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate[self.cost_name], -candidate.get("sigma", 0))

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "SvmModel":
        classes, stream = Classes.of(data.y), context.stream
        if Svm not in context.shared:
            context.shared[Svm] = self._scaled(data)
        x_units, y_units, rows = context.shared[Svm]
        solver = Solver(
            rows,
            self.kernel(candidate, rows.x, stream),
            candidate[self.cost_name],
            self.options.get(self.option_names.tolerance, 0.001),
            self.options.get("epsilon", 0.1),
            self.options.get("shrinking", True),
        )
        if not classes:
            y = y_units.standard(data.y.values) if y_units else data.y.values
            return SvmModel(classes, x_units, y_units, (solver.machine(np.arange(len(y)), y, stream),), None, False)

        classes, y = self.in_order(classes, data.y.codes), data.y.codes
        pairs = [(np.flatnonzero((y == i) | (y == j)), i) for i, j in itertools.combinations(classes.met, 2)]
        machines = tuple(self.pair_machine(solver, rows, y[rows] == first, stream) for rows, first in pairs)
        is_asked, sigmoids = self._is_asked_for_probabilities(context), None
        if is_asked or context.final:
            # Unasked, R fits no probabilities and draws nothing. Ours then come from a copy of its stream.
            stream = stream if is_asked else Stream.from_state(stream.state)
            sigmoids = np.array([self.sigmoid(solver, rows, y[rows] == first, stream) for rows, first in pairs])
        return self.classifier(classes, x_units, machines, sigmoids, is_asked)

    def in_order(self, classes: Classes, codes: Ints) -> Classes:
        return classes

    def pair_machine(self, solver: Solver, rows: Ints, is_first: Bools, stream: Stream) -> Machine:
        """Decisions are positive for the first class. Which class libsvm meets first decides where it stops."""
        return solver.machine(rows, is_first, stream)

    def sigmoid(self, solver: Solver, rows: Ints, is_first: Bools, stream: Stream) -> Floats:
        """Platt's scaling, on decisions that machines make for rows which they did not see."""
        sides = np.flatnonzero(is_first), np.flatnonzero(~is_first)
        if min(map(len, sides)) == 1:
            stream.depart("a support vector machine's probabilities were fitted to a class of one row")
            folds = [(np.arange(len(rows)), np.arange(len(rows)))]
        else:
            dealt = np.concatenate([stream.sample(side) for side in sides])
            first, second, third = dealt[::3], dealt[1::3], dealt[2::3]
            folds = [(np.r_[second, third], first), (np.r_[first, third], second), (np.r_[first, second], third)]
        return fit_sigmoid(self.held_out_decisions(solver, rows, is_first, folds, stream), is_first, ridge=1e-3)

    def held_out_decisions(
        self, solver: Solver, rows: Ints, is_first: Bools, folds: list[Fold], stream: Stream
    ) -> Floats:
        decisions = np.empty(len(rows))
        for fitted, held in folds:
            if is_first[fitted].all() or not is_first[fitted].any():
                decisions[held] = 1 if is_first[fitted[0]] else -1
            elif len(held):
                machine = self.pair_machine(solver, rows[fitted], is_first[fitted], stream)
                decisions[held] = machine.decisions(solver.rows.x[rows[held]])
        return decisions

    def classifier(
        self,
        classes: Classes,
        units: Units | None,
        machines: tuple[Machine, ...],
        sigmoids: Floats | None,
        is_asked: bool,
    ) -> "SvmModel":
        return SvmModel(classes, units, None, machines, sigmoids, is_asked, least_chance=0.0, abstains=True)

    def _is_asked_for_probabilities(self, context: Context) -> bool:
        is_asked: bool = self.options.get(option := self.option_names.probabilities, context.class_probs)
        if context.class_probs and not is_asked:
            raise InputError(f"class_probs=True needs the probabilities that {option}=False turns off. Drop either.")
        return is_asked

    def _scaled(self, data: Dataset) -> tuple[Units | None, Units | None, Rows]:
        x, y = data.x.values, data.y.values
        if not self.options.get(self.option_names.scaled, True):
            return None, None, Rows(x)
        y_units = None if data.y.has_classes else standard_units(y[:, None])
        if is_sparse(x):
            return None, y_units, Rows(x)
        if x_units := standard_units(x):
            return x_units, y_units, Rows(x_units.standard(x))
        constant = [data.x.names[column] for column in np.flatnonzero((x == x[0]).all(axis=0))]
        warn(
            f"{self.name} standardised nothing in some fit, as in R, since its rows are constant in "
            f'{listed(constant)}. Add pre_process=["zv"], which drops such a column.'
        )
        return None, None, Rows(x)


def standard_units(x: Floats) -> Units | None:
    """Those of R's `scale`, to the last bit. None if a column is constant, since R then scales no column."""
    if (x == x[0]).all(axis=0).any():
        return None
    columns = np.array(x.T, order="C")
    centres = np.array([extended.mean(column) for column in columns])
    spreads = np.sqrt(extended.row_totals(np.square(columns - centres[:, None])) / (len(x) - 1))
    return Units(centres, spreads) if np.all((spreads > 0) & np.isfinite(spreads)) else Units.of(x, ddof=1)


def default_costs(length: int) -> list[float]:
    return [2.0 ** min(power - 2, 1000) for power in range(length)]


def random_costs(length: int, stream: Stream) -> list[float]:
    return [2.0**power for power in stream.runif(length, -5, 10).tolist()]


@stored("SvmModel")
@dataclass(frozen=True, eq=False)
class SvmModel(Model):
    """The `final_model` of a support vector machine: one machine for numbers, or one for each pair of classes."""

    classes: Classes
    x_units: Units | None
    y_units: Units | None
    machines: tuple[Machine, ...]
    sigmoids: Floats | None  # each machine's slope and intercept, towards the log odds of its first class
    decides_by_probability: bool
    least_chance: float = 1e-7  # of either class of a pair
    abstains: bool = False  # where a decision is exactly 0; otherwise the pair's second class gets the vote
    couples_roughly: bool = False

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
            votes[np.arange(len(x)), np.where(column > 0, *pair)] += column != 0 if self.abstains else 1
        votes[np.isnan(decisions).any(axis=1)] = np.nan
        if self.sigmoids is None or not (probabilities or self.decides_by_probability):
            return self.classes.prediction(votes, False)
        log_odds = decisions * self.sigmoids[:, 0] + self.sigmoids[:, 1]
        shares = coupled(log_odds, len(self.classes), self.least_chance, self.couples_roughly)
        return self.classes.prediction(shares, probabilities, None if self.decides_by_probability else votes)

    def check(self) -> None:
        pairs = len(self.classes) * (len(self.classes) - 1) // 2
        require_sound(len(self.machines) == max(pairs, 1) and (not pairs or is_array(self.sigmoids, pairs, 2)))

    def __str__(self) -> str:
        task = f"{len(self.classes)} classes, one against one" if self.classes else "regression"
        return f"Support vector machine with {self.machines[0].kernel}, for {task}"

    __repr__ = __str__
