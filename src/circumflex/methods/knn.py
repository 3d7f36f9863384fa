"""k nearest neighbours (Fix and Hodges, 1951): caret's "knn".

scikit-learn takes exactly k neighbours. caret also takes the rows that tie with the k-th, so its numbers differ.
"""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import ABSENT_CLASS, Counterpart
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, whole
from circumflex.solvers.distances import distance_blocks
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

_TIED = 1 + 1e-4  # squared distances within this ratio


class Knn(Method):
    name = "knn"
    label = "k-Nearest Neighbors"
    parameters = (whole("k", "#Neighbors"),)
    counterpart = Counterpart(drawn_ties=1e-12, differences=(ABSENT_CLASS,))

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"k": 5 + 2 * step} for step in range(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        choices = np.arange(1, max(len(data) // 3, 1) + 1, len(data.y.levels) or 1)
        return [{"k": k} for k in stream.sample(choices, length, replace=True).tolist()]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (-candidate["k"],)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        return NeighboursModel(data, min(candidate["k"], len(data)))


@stored("NeighboursModel")
@dataclass(frozen=True, eq=False)
class NeighboursModel(Model):
    """The `final_model` of `train(method="knn")`. Of classes with tied votes it predicts the first, where R draws."""

    data: Dataset
    k: int

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        y = self.data.y
        if self.k == len(y) and not y.has_classes:  # sums in order of distance would differ by rounding, and fake an R²
            return Prediction(np.full(len(x), y.values.mean()))
        slots, amounts = (y.codes, np.ones(len(y))) if y.has_classes else (np.zeros(len(y), np.int64), y.values.copy())
        means = np.zeros((len(x), len(y.levels) or 1))
        for rows, distances in distance_blocks(x.values, self.data.x.values):
            _average_neighbours(distances, self.k, slots, amounts, means[rows])
        if not y.has_classes:
            return Prediction(means[:, 0])
        return Prediction(
            np.where(np.isnan(means[:, 0]), np.nan, means.argmax(axis=1)), means if probabilities else None
        )

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        values, shares = self.predict(x, probabilities=True)
        if shares is not None:
            _draw_among_ties(values, shares, stream)
        return Prediction(values, shares if probabilities else None)

    def check(self) -> None:
        x, y = self.data.x.values, self.data.y
        is_whole = np.shape(y.values) == (len(x),) and np.ndim(x) == 2 and type(self.k) is int and 1 <= self.k <= len(x)
        if not is_whole or (y.has_classes and not np.isin(y.values, range(len(y.levels))).all()):
            raise InputError("The nearest-neighbour model in this file is damaged. Train it and save it again.")

    def __str__(self) -> str:
        kind = "classification" if self.data.y.has_classes else "regression"
        return f"{self.k}-nearest neighbor {kind} of {self.data.y.name}, on {len(self.data)} training rows"

    __repr__ = __str__


def _draw_among_ties(classes: Floats, shares: Floats, stream: Stream) -> None:
    """Settles tied votes with R's draws, after those that R makes and discards."""
    leading = shares == shares.max(axis=1, keepdims=True)
    if len(tied := np.flatnonzero(leading.sum(axis=1) > 1)):
        best_so_far = np.maximum.accumulate(shares, axis=1)
        stream.runif(int(np.sum(shares[:, 0] == 0) + np.sum(shares[:, 1:] == best_so_far[:, :-1])))
        for row in tied:
            classes[row] = stream.sample(np.flatnonzero(leading[row]), 1)[0]


@kernel
def _average_neighbours(distances: Floats, k: int, slots: Ints, amounts: Floats, means: Floats) -> None:
    """Each neighbour adds its amount to its slot: a vote to its class, or its outcome to the only slot."""
    nearest = np.empty(distances.shape[1], np.int64)
    for row in range(len(distances)):
        count = _find_neighbours(distances[row], k, nearest)
        for place in range(count):
            means[row, slots[nearest[place]]] += amounts[nearest[place]]
        for slot in range(means.shape[1]):
            means[row, slot] /= count


@inner_kernel
def _find_neighbours(away: Floats, k: int, nearest: Ints) -> int:
    """Lists the neighbours, nearest first, and counts them. R has room for 2k - 1, and makes more for exact ties."""
    count, room, reach = 0, 2 * k - 1, np.finfo(np.float64).max
    for i in range(len(away)):
        if away[i] <= reach:
            place = count
            while place and away[i] < away[nearest[place - 1]]:
                nearest[place] = nearest[place - 1]
                place -= 1
            nearest[place] = i
            count += 1
            if count > room and away[nearest[room]] == away[nearest[k - 1]]:
                room += 1
            count = min(count, room)
            if count >= k:
                reach = away[nearest[k - 1]] * _TIED
                while away[nearest[count - 1]] > reach:
                    count -= 1
    return count
