"""The linear support vector machine of kernlab: caret's "svmLinear"."""

from typing import Self

from circumflex.common.arrays import Floats
from circumflex.methods.base.parameters import Candidate
from circumflex.methods.base.svm import COST, Svm, random_costs
from circumflex.solvers.support_vectors import Kernel
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset


class SvmLinear(Svm):
    name = "svmLinear"
    label = "Support Vector Machines with Linear Kernel"
    parameters = (COST,)
    takes_words = True

    def adapted(self, data: Dataset) -> Self:
        return self.having(counterpart=None) if data.x.has_text else self

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"C": 1.0}]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"C": cost} for cost in random_costs(length, stream)]

    def kernel(self, candidate: Candidate, x: Floats, stream: Stream) -> Kernel:
        return Kernel()
