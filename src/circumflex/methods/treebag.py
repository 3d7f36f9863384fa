"""Bagged CART (Breiman, 1996): caret's "treebag"."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.stored import require_sound, stored
from circumflex.methods.base.counterpart import ORDERED_CONTRASTS, TIES, Counterpart, Difference
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate, whole
from circumflex.methods.rpart import Rpart
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.trees.cart.fitting import grow, stopping, usable_rows
from circumflex.trees.cart.tree import CartTree

_EMPTY_ROWS = Difference(
    "rows without any predictor",
    "R drops such a row when it predicts, so that the later predictions move up by one. circumflex predicts every row.",
    lambda usage: bool(usage.prepared.gaps().all(axis=1).any()),
)
_OUT_OF_BAG = Difference(
    "out-of-bag scores",
    "caret stops without keepX, and with it scores each tree alone. circumflex scores the whole bag: each row is "
    "predicted by all the trees that did not see it.",
    lambda usage: usage.out_of_bag,
    stops_r=True,
)


class Treebag(Method):
    name = "treebag"
    label = "Bagged CART"
    fixed_options = (whole("nbagg", "Number of trees", high=10_000),)
    counterpart = Counterpart(
        ("ipred", "e1071"),
        differences=(ORDERED_CONTRASTS, TIES, _EMPTY_ROWS, _OUT_OF_BAG),
        takes_factors=True,
    )
    takes_gaps = True
    takes_factors = True
    has_out_of_bag = True
    _meets_gaps = True

    def check_data(self, data: Dataset) -> None:
        Rpart().check_data(data)

    def adapted(self, data: Dataset) -> Self:
        return self.having(_meets_gaps=bool(data.x.gaps().any()))

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "BaggedModel":
        cp, limits = (0.0, stopping(minsplit=2)) if data.y.has_classes else (0.01, stopping())
        complete = context.final or self._meets_gaps  # only these need importance or surrogates
        if not len(usable := usable_rows(data)):
            raise FitError("No row has a value for any predictor, so there is nothing to grow a tree from.")
        trees, left_out = [], _Ballot(len(data), len(data.y.levels))
        for _ in range(self.options.get("nbagg", 25)):
            rows = context.stream.sample(usable, len(data), replace=True)
            trees.append(grow(data.take(rows), cp, limits, complete))
            if context.out_of_bag:
                left_out.add(trees[-1], data.x, np.setdiff1d(np.arange(len(data)), rows))
        return BaggedModel(tuple(trees), left_out.result(False, context.stream).values if context.out_of_bag else None)


class _Ballot:
    """The trees' votes for each row, or the sum of their numbers."""

    def __init__(self, rows: int, classes: int) -> None:
        self._classes, self._totals, self._voters = classes, np.zeros((rows, classes or 1)), np.zeros(rows)

    def add(self, tree: CartTree, x: Features, rows: Ints) -> None:
        values = tree.value[tree.ends(x if len(rows) == len(x) else x.take(rows))[0]]
        if self._classes:
            self._totals[rows, values.astype(np.int64)] += 1
        else:
            self._totals[rows, 0] += values
        self._voters[rows] += 1

    def result(self, probabilities: bool, stream: Stream | None) -> Prediction:
        """A tie is drawn if there is a stream, and otherwise goes to the first class. No vote gives NaN."""
        means = self._totals / np.where(self._voters > 0, self._voters, np.nan)[:, None]
        if not self._classes:
            return Prediction(means.ravel())
        leading = means == means.max(axis=1, keepdims=True)
        winners = np.where(self._voters > 0, leading.argmax(axis=1), np.nan)
        if stream is not None:
            for row in np.flatnonzero(leading.sum(axis=1) > 1):
                winners[row] = stream.sample(np.flatnonzero(leading[row]), 1)[0]
        return Prediction(winners, means if probabilities else None)


@stored("BaggedModel")
@dataclass(frozen=True, eq=False)
class BaggedModel(Model):
    """The `final_model` of `train(method="treebag")`. Its probabilities are shares of the trees' votes."""

    trees: tuple[CartTree, ...]
    left_out: Floats | None = None  # the out-of-bag predictions, if they were asked for

    draws_for_probabilities = False

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self._ballot(x).result(probabilities, None)

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        return self._ballot(x).result(probabilities, stream)

    def _ballot(self, x: Features) -> _Ballot:
        ballot = _Ballot(len(x), len(self.trees[0].levels))
        for tree in self.trees:
            ballot.add(tree, x, np.arange(len(x)))
        return ballot

    def out_of_bag(self) -> Prediction:
        return super().out_of_bag() if self.left_out is None else Prediction(self.left_out)

    def importance(self) -> Importance:
        means = np.mean([tree.importance() for tree in self.trees], axis=0)
        return Importance([column.name for column in self.trees[0].columns], means[:, None])

    def check(self) -> None:
        require_sound(self.trees and all(isinstance(tree, CartTree) for tree in self.trees))
        require_sound(all(tree.levels == self.trees[0].levels for tree in self.trees))

    def __str__(self) -> str:
        leaves = np.mean([tree.leaves for tree in self.trees])
        return f"Bag of {len(self.trees):,} CART trees, with {leaves:.1f} leaves on average"

    __repr__ = __str__
