"""k nearest neighbours (Fix and Hodges, 1951): caret's "knn".

scikit-learn takes exactly k neighbours. caret also takes the rows that tie with the k-th, so its numbers differ.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import InputError
from circumflex.common.kernels import inner_kernel, kernel
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import ABSENT_CLASS, TIES, Counterpart, Difference
from circumflex.methods.base.method import Context, Grid, Job, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, whole
from circumflex.solvers.distances import distance_blocks
from circumflex.stream import Stream, index_below, uniform
from circumflex.tables.encoded import Dataset, Features

_TIED = 1 + 1e-4  # squared distances within this ratio
_SPARE = 40  # rows ranked beyond the largest k, for its ties
_RANKED_CELLS = 2**23  # 128 MB

_ALL_ROWS = Difference(
    "k of all the rows",
    "With k of all the rows or more, every prediction is the same, and R's Rsquared scores rounding noise. In "
    "circumflex it is missing.",
)


class Knn(Method):
    name = "knn"
    label = "k-Nearest Neighbors"
    parameters = (whole("k", "#Neighbors"),)
    counterpart = Counterpart(differences=(ABSENT_CLASS, TIES, _ALL_ROWS))

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"k": k} for k in default_sizes(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"k": k} for k in random_sizes(data, length, stream)]

    def jobs(self, grid: Grid) -> list[Job]:
        """Each k has its own fit, since each draws from its own seed."""
        shared = {"largest k": max(candidate["k"] for candidate in grid)} if len(grid) > 1 else {}
        return [Job(candidate | shared, (position,)) for position, candidate in enumerate(grid)]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (-candidate["k"],)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        k = min(candidate["k"], len(data))
        if context.final or "largest k" not in candidate:
            return NeighboursModel(data, k)
        return _ResampledModel(data, k, candidate["largest k"], context.shared)


def default_sizes(length: int) -> range:
    return range(5, 5 + 2 * length, 2)


def random_sizes(data: Dataset, length: int, stream: Stream) -> list[int]:
    choices = np.arange(1, max(len(data) // 3, 1) + 1, len(data.y.levels) or 1)
    return [int(size) for size in stream.sample(choices, length, replace=True)]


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
        means = self._means(x.values)
        if not y.has_classes:
            return Prediction(means[:, 0])
        return Prediction(
            np.where(np.isnan(means[:, 0]), np.nan, means.argmax(axis=1)), means if probabilities else None
        )

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        values, shares = self.predict(x, probabilities=True)
        if shares is not None:
            _draw_among_ties(values, shares, stream.words, stream.rounding)
        return Prediction(values, shares if probabilities else None)

    def _means(self, queries: Floats) -> Floats:
        """[query, slot]: the shares of the classes among the neighbours, or the mean of their outcomes."""
        means, ballots = np.zeros((len(queries), len(self.data.y.levels) or 1)), self._ballots()
        for rows, distances in distance_blocks(queries, self.data.x.values):
            _average_neighbours(distances, self.k, *ballots, means[rows])
        return means

    def _ballots(self) -> tuple[Ints, Floats]:
        """Each training row's slot and amount: a vote for its class, or its outcome for the only slot."""
        y = self.data.y
        return (y.codes, np.ones(len(y))) if y.has_classes else (np.zeros(len(y), np.int64), y.values.copy())

    def check(self) -> None:
        x, y = self.data.x.values, self.data.y
        is_whole = np.shape(y.values) == (len(x),) and np.ndim(x) == 2 and type(self.k) is int and 1 <= self.k <= len(x)
        if not is_whole or (y.has_classes and not np.isin(y.values, range(len(y.levels))).all()):
            raise InputError("The nearest-neighbour model in this file is damaged. Train it and save it again.")

    def __str__(self) -> str:
        kind = "classification" if self.data.y.has_classes else "regression"
        return f"{self.k}-nearest neighbor {kind} of {self.data.y.name}, on {len(self.data)} training rows"

    __repr__ = __str__


@dataclass(frozen=True, eq=False)
class _ResampledModel(NeighboursModel):
    """Ranks the training rows once for all the values of k that a resample tries."""

    largest_k: int
    shared: dict[object, Any]

    def _means(self, queries: Floats) -> Floats:
        width = min(self.largest_k + _SPARE, len(self.data))
        if len(queries) * width > _RANKED_CELLS:
            return super()._means(queries)
        if self.shared.get(Knn, [None])[0] is not queries:
            self.shared[Knn] = queries, *_ranked(queries, self.data.x.values, width)
        _, nearest, distances = self.shared[Knn]
        means = np.zeros((len(queries), len(self.data.y.levels) or 1))
        is_open = _average_ranked(nearest, distances, len(self.data), self.k, *self._ballots(), means)
        if is_open.any():
            means[is_open] = super()._means(queries[is_open])
        return means


def _ranked(queries: Floats, reference: Floats, width: int) -> tuple[Ints, Floats]:
    """Each query's nearest rows and their distances, nearest first, and the earlier row among equals."""
    nearest, away = np.empty((len(queries), width), np.int64), np.empty((len(queries), width))
    for rows, distances in distance_blocks(queries, reference):
        chosen = np.sort(np.argpartition(distances, width - 1)[:, :width])
        order = np.take_along_axis(distances, chosen, axis=1).argsort(kind="stable")
        nearest[rows] = np.take_along_axis(chosen, order, axis=1)
        away[rows] = np.take_along_axis(distances, nearest[rows], axis=1)
    return nearest, away


@kernel
def _average_ranked(
    nearest: Ints, distances: Floats, rows: int, k: int, slots: Ints, amounts: Floats, means: Floats
) -> Bools:
    """Marks the queries that the ranking leaves open: their ties run past its end, or may have overflowed R's room."""
    is_open, width = np.zeros(len(nearest), np.bool_), nearest.shape[1]
    for row in range(len(nearest)):
        away, count = distances[row], k
        while count < width and away[count] <= away[k - 1] * _TIED:
            count += 1
        is_open[row] = count == width < rows or (count >= 2 * k and away[count - 1] != away[k - 1])
        _average(nearest[row], count, slots, amounts, means[row])
    return is_open


@kernel
def _draw_among_ties(classes: Floats, shares: Floats, words: Ints, rounding: bool) -> None:
    """Settles tied votes with R's draws, after those that R makes and discards."""
    for row in range(len(shares)):
        best = 0.0
        for share in shares[row]:
            if share == best:
                uniform(words)
            best = max(best, share)
    leaders = np.empty(shares.shape[1], np.int64)
    for row in range(len(shares)):
        count = 0
        for code in range(len(leaders)):
            if classes[row] >= 0 and shares[row, code] == shares[row, int(classes[row])]:
                leaders[count] = code
                count += 1
        if count > 1:
            classes[row] = leaders[index_below(words, count, rounding)]


@kernel
def _average_neighbours(distances: Floats, k: int, slots: Ints, amounts: Floats, means: Floats) -> None:
    nearest = np.empty(distances.shape[1], np.int64)
    for row in range(len(distances)):
        _average(nearest, _find_neighbours(distances[row], k, nearest), slots, amounts, means[row])


@inner_kernel
def _average(nearest: Ints, count: int, slots: Ints, amounts: Floats, means: Floats) -> None:
    for place in range(count):
        means[slots[nearest[place]]] += amounts[nearest[place]]
    for slot in range(len(means)):
        means[slot] /= count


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
