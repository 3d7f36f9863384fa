"""The radial support vector machines of kernlab: caret's "svmRadial", "svmRadialSigma" and "svmRadialCost"."""

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.methods.base.parameters import Candidate, number
from circumflex.methods.base.svm import COST, Svm, default_costs, random_costs, standard_units
from circumflex.solvers.support_vectors import Kernel
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset

_LABEL = "Support Vector Machines with Radial Basis Function Kernel"
_MOST_SIGMAS = 6


class SvmRadial(Svm):
    name = "svmRadial"
    label = _LABEL
    parameters = (number("sigma", "Sigma", above_low=True), COST)

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        sigma = float(_sigma_range(_standardised(data), stream).mean())
        return [{"sigma": sigma, "C": cost} for cost in default_costs(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        low, high = np.log(_sigma_range(_standardised(data), stream))
        margin = 0.75 * (high - low)
        sigmas = np.exp(stream.runif(length, low - margin, high + margin)).tolist()
        return [{"sigma": sigma, "C": cost} for sigma, cost in zip(sigmas, random_costs(length, stream), strict=True)]

    def kernel(self, candidate: Candidate, x: Floats, stream: Stream) -> Kernel:
        return Kernel(candidate["sigma"])


class SvmRadialSigma(SvmRadial):
    name = "svmRadialSigma"

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        low, high = _sigma_range(_standardised(data), stream)
        sigmas = np.unique(np.linspace(low, high, min(length, _MOST_SIGMAS))).tolist()
        return [{"sigma": sigma, "C": cost} for cost in default_costs(length) for sigma in sigmas]


class SvmRadialCost(Svm):
    """Each fit estimates a sigma of its own."""

    name = "svmRadialCost"
    label = _LABEL
    parameters = (COST,)

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"C": cost} for cost in default_costs(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"C": cost} for cost in random_costs(length, stream)]

    def kernel(self, candidate: Candidate, x: Floats, stream: Stream) -> Kernel:
        return Kernel(float(_sigma_range(x, stream).mean()))


def _standardised(data: Dataset) -> Floats:
    units = standard_units(data.x.values)
    return units.standard(data.x.values) if units else data.x.values


def _sigma_range(x: Floats, stream: Stream) -> Floats:
    """From the distances between random pairs of rows (Caputo and others, 2002), drawn as kernlab draws them."""
    first, second = (x[stream.sample(len(x), len(x) // 2, replace=True)] for _ in range(2))
    distances = np.square(first - second).sum(axis=1)
    distances = distances[distances > 0]
    ends: Floats = 1 / np.quantile(distances if len(distances) else [2.0 * x.shape[1]], [0.9, 0.1])
    return ends
