"""The polynomial support vector machine of kernlab: caret's "svmPoly"."""

import math

from circumflex.common.arrays import Floats
from circumflex.methods.base.parameters import Candidate, number, refuse_crossed_length, whole
from circumflex.methods.base.svm import COST, Svm, default_costs, random_costs
from circumflex.solvers.support_vectors import Kernel
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset

_DEGREES = (1, 2, 3)


class SvmPoly(Svm):
    name = "svmPoly"
    label = "Support Vector Machines with Polynomial Kernel"
    parameters = (whole("degree", "Polynomial Degree", high=100), number("scale", "Scale", above_low=True), COST)

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length)
        return [
            {"degree": degree, "scale": 10.0 ** (power - 3), "C": cost}
            for cost in default_costs(length)
            for power in range(length)
            for degree in _DEGREES[:length]
        ]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        degrees = stream.sample(_DEGREES, length, replace=True).tolist()
        powers = stream.runif(length, -5, math.log10(2)).tolist()
        drawn = zip(degrees, powers, random_costs(length, stream), strict=True)
        return [{"degree": degree, "scale": 10.0**power, "C": cost} for degree, power, cost in drawn]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["degree"], candidate["C"], candidate["scale"])

    def kernel(self, candidate: Candidate, x: Floats, stream: Stream) -> Kernel:
        return Kernel(candidate["scale"], candidate["degree"])
