"""Bagged CART (Breiman, 1996): caret's "treebag"."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from circumflex.common.stored import require_sound, stored
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate, whole
from circumflex.methods.rpart import Rpart
from circumflex.tables.encoded import Dataset, Features
from circumflex.trees.cart.fitting import grow, stopping
from circumflex.trees.cart.tree import CartTree


class Treebag(Method):
    name = "treebag"
    label = "Bagged CART"
    fixed_options = (whole("nbagg", "Number of trees", high=10_000),)
    counterpart = Counterpart(("ipred", "e1071"), tolerance=None, takes_factors=True)
    takes_gaps = True
    takes_factors = True
    _meets_gaps = True

    def check_data(self, data: Dataset) -> None:
        Rpart().check_data(data)

    def adapted(self, data: Dataset) -> Self:
        return self.having(_meets_gaps=bool(data.x.gaps().any()))

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "BaggedModel":
        cp, limits = (0.0, stopping(minsplit=2)) if data.y.has_classes else (0.01, stopping())
        complete = context.final or self._meets_gaps  # only these need importance or surrogates
        samples = (context.stream.sample(len(data), replace=True) for _ in range(self.options.get("nbagg", 25)))
        return BaggedModel(tuple(grow(data.take(rows), cp, limits, complete) for rows in samples))


@stored("BaggedModel")
@dataclass(frozen=True, eq=False)
class BaggedModel(Model):
    """The `final_model` of `train(method="treebag")`. Its probabilities are shares of the trees' votes."""

    trees: tuple[CartTree, ...]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        values = (tree.value[tree.ends(x)[0]] for tree in self.trees)
        if not (levels := self.trees[0].levels):
            return Prediction(sum(values, np.zeros(len(x))) / len(self.trees))
        votes = np.zeros((len(x), len(levels)))
        for classes in values:
            votes[np.arange(len(x)), classes.astype(int)] += 1
        return Prediction(votes.argmax(axis=1).astype(np.float64), votes / len(self.trees) if probabilities else None)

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
