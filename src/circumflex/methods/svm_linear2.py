"""The linear support vector machine of e1071, which keeps libsvm's own conventions: caret's "svmLinear2"."""

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.parameters import Candidate, flag, number
from circumflex.methods.base.svm import SOLVER_OPTIONS, OptionNames, Svm, SvmModel, default_costs, random_costs
from circumflex.solvers.platt import fit_sigmoid
from circumflex.solvers.support_vectors import Kernel, Machine, Solver
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset

_FOLDS = 5


class SvmLinear2(Svm):
    name = "svmLinear2"
    label = "Support Vector Machines with Linear Kernel"
    parameters = (number("cost", "Cost", above_low=True),)
    fixed_options = (
        *SOLVER_OPTIONS,
        number("tolerance", "Solver tolerance", low=1e-12, high=1),
        flag("scale", "Whether to standardise"),
        flag("probability", "Whether the fit draws its probabilities' folds from the stream"),
        number("cachesize", "R's memory for the kernel, which changes no result"),
    )
    counterpart = Counterpart(("e1071",), needs_class_probs=True)
    option_names = OptionNames("scale", "tolerance", "probability")
    cost_name = "cost"

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"cost": cost} for cost in default_costs(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"cost": cost} for cost in random_costs(length, stream)]

    def kernel(self, candidate: Candidate, x: Floats, stream: Stream) -> Kernel:
        return Kernel()

    def in_order(self, classes: Classes, codes: Ints) -> Classes:
        """By first appearance."""
        return Classes(codes[np.sort(np.unique(codes, return_index=True)[1])], classes.levels)

    def pair_machine(self, solver: Solver, rows: Ints, is_first: Bools, stream: Stream) -> Machine:
        return solver.machine(rows, ~is_first, stream).negated()

    def sigmoid(self, solver: Solver, rows: Ints, is_first: Bools, stream: Stream) -> Floats:
        count, order = len(rows), np.argsort(~is_first, kind="stable")
        for place, drawn in enumerate(stream.runif(count).tolist()):
            other = place + int(drawn * (count - place))
            order[place], order[other] = order[other], order[place]
        bounds = [(fold * count // _FOLDS, (fold + 1) * count // _FOLDS) for fold in range(_FOLDS)]
        folds = [(np.r_[order[:start], order[end:]], order[start:end]) for start, end in bounds]
        return fit_sigmoid(self.held_out_decisions(solver, rows, is_first, folds, stream), is_first, ridge=1e-12)

    def classifier(
        self,
        classes: Classes,
        units: Units | None,
        machines: tuple[Machine, ...],
        sigmoids: Floats | None,
        is_asked: bool,
    ) -> SvmModel:
        return SvmModel(classes, units, None, machines, sigmoids, decides_by_probability=False, couples_roughly=True)
