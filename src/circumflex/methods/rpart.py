"""Classification and regression trees, tuned by their complexity parameter: caret's "rpart"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import ORDERED_CONTRASTS, Counterpart, RCall
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, number, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.trees.cart import describing
from circumflex.trees.cart.fitting import DEEPEST, Stopping, check_levels, grow, stopping, usable_rows
from circumflex.trees.cart.tree import UNPRUNED, CartTree
from circumflex.trees.outline import Branch

_CP = number("cp", "Complexity Parameter")


class Rpart(Method):
    name = "rpart"
    label = "CART"
    parameters = (_CP,)
    fixed_options = (
        whole("minsplit", "Fewest rows in a node that is split", low=2),
        whole("minbucket", "Fewest rows in a leaf"),
        whole("maxdepth", "Greatest depth", high=DEEPEST),
    )
    counterpart = Counterpart(
        ("rpart",),
        takes_factors=True,
        differences=(ORDERED_CONTRASTS,),
        parameter_units={"cp": 1e-4},  # a difference of two risks, as a share of the root's
    )
    takes_gaps = True
    takes_factors = True

    @property
    def _limits(self) -> Stopping:
        return stopping(**self.options)

    def r_options(self, data: Dataset) -> dict[str, object]:
        return {"control": RCall("rpart::rpart.control", self.options)} if self.options else {}

    def check_data(self, data: Dataset) -> None:
        if not len(usable_rows(data)):
            raise InputError("Every predictor is missing in every row. Check that the right columns were read.")
        check_levels(data)

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        cps = _cp_values(data, stream)
        chosen = np.linspace(cps.min(), cps.max(), length) if len(cps) < length else cps[:length]
        return [{"cp": cp} for cp in chosen.tolist()]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        cps = _cp_values(data, stream)
        return [{"cp": cp} for cp in stream.sample(cps, length, replace=True).tolist()]

    def jobs(self, grid: Grid) -> list[Job]:
        return shared_jobs(grid, "cp", fitted=min)

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (-candidate["cp"],)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        # caret takes both routes to a cp, and they round differently when it equals a split's complexity.
        cp = candidate["cp"]
        if context.final:
            return RpartModel(grow(data, 0.0, self._limits).pruned(cp))
        return _ResampleTree(grow(data, cp, self._limits, complete=False), data, cp, self._limits)


@stored("RpartModel")
@dataclass(frozen=True, eq=False)
class RpartModel(Model):
    """A pruned tree: the `final_model` of `train(method="rpart")`, and R's `rpart` object.

    Examples
    --------
    >>> import circumflex as cx
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = cx.train(X, y.astype(str), method="rpart", seed=1).final_model
    >>> model.cp_table.round(2)
         CP  nsplit  rel error
    0  0.50       0       1.00
    1  0.44       1       0.50
    2  0.00       2       0.06
    """

    tree: CartTree

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return _predictions(self.tree, x, [UNPRUNED], probabilities)[0]

    @property
    def cp_table(self) -> pd.DataFrame:
        """The subtrees that a larger cp would give: R's `cptable`, without its cross-validation."""
        return self.tree.cp_table()

    def prune(self, cp: float) -> "RpartModel":
        """R's `prune()`: the tree without the splits whose complexity is at most `cp`."""
        return RpartModel(self.tree.pruned(_CP.checked(cp)))

    def outline(self) -> list[Branch]:
        return describing.outline(self.tree)

    def importance(self) -> Importance:
        return Importance([column.name for column in self.tree.columns], self.tree.importance()[:, None])

    def size(self) -> Size:
        return Size(self.tree.leaves, "leaves")

    def check(self) -> None:
        if not isinstance(self.tree, CartTree):
            raise InputError("The model in this file holds no tree. Train it and save it again.")

    def __str__(self) -> str:
        return describing.text(self.tree)

    __repr__ = __str__


@dataclass(frozen=True, eq=False)
class _ResampleTree(Model):
    """A tree that lacks the surrogates which its own rows did not call for. It grows them if other rows do."""

    tree: CartTree
    data: Dataset
    cp: float
    limits: Stopping

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return _predictions(self._tree_for(x), x, [UNPRUNED], probabilities)[0]

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        cps = [candidate["cp"] if candidate["cp"] > self.cp else UNPRUNED for candidate in candidates]
        return _predictions(self._tree_for(x), x, cps, probabilities)

    def _tree_for(self, x: Features) -> CartTree:
        gaps = x.gaps()
        if gaps.any() and gaps[:, ~self.data.x.gaps()[usable_rows(self.data)].any(axis=0)].any():
            return grow(self.data, self.cp, self.limits)
        return self.tree


def _predictions(tree: CartTree, x: Features, cps: Sequence[float], probabilities: bool) -> list[Prediction]:
    falling = sorted(cps, reverse=True)
    ends = dict(zip(falling, tree.ends(x, falling), strict=True))
    shares = tree.probabilities() if probabilities and tree.levels else None
    return [Prediction(tree.value[ends[cp]], None if shares is None else shares[ends[cp]]) for cp in cps]


def _cp_values(data: Dataset, stream: Stream) -> Floats:
    """From a full tree with the default limits, whatever the options, as in caret."""
    tree = grow(data, 0.0, stopping(), complete=False)
    stream.sample(int(tree.rows[0]))  # the shuffle for rpart's own cross-validation
    return tree.cp_values()
