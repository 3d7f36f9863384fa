"""Classification and regression trees, tuned by their complexity parameter: caret's "rpart"."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common import extended
from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import (
    ABSENT_CLASS,
    NO_SPLITS,
    ORDERED_CONTRASTS,
    Counterpart,
    Difference,
    RCall,
    Usage,
)
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, Parameter, number, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.trees.cart import describing
from circumflex.trees.cart.fitting import DEEPEST, Stopping, check_levels, grow, stopping, usable_rows
from circumflex.trees.cart.parms import DEFAULT_PARMS, Parms, checked_parms
from circumflex.trees.cart.tree import UNPRUNED, CartTree
from circumflex.trees.outline import DRAWN_LEAVES, Branch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_CP = number("cp", "Complexity Parameter")


def _has_light_class(usage: Usage) -> bool:
    y = usage.data.y
    if y.weights is None or not y.has_classes:
        return False
    totals = (np.bincount(y.codes[rows], y.weights[rows]) for rows in usage.fitted_rows())
    return any(((total > 0) & (total < 1)).any() for total in totals)


def _has_rounded_prior(usage: Usage) -> bool:
    prior = checked_parms(usage.options.get("parms")).prior
    return prior is not None and extended.total(np.array(prior)) != 1


_DIFFERENCES = (
    ORDERED_CONTRASTS,
    ABSENT_CLASS._replace(applies=lambda usage: "parms" in usage.options and usage.lacks_a_class()),
    NO_SPLITS,
    Difference(
        "class weight below 1",
        "A class weighs less than 1 in all. R divides by 1 instead, which distorts its probabilities. circumflex "
        "divides by the weight. Multiplying all weights by a large number avoids this.",
        _has_light_class,
    ),
    Difference(
        "rounded prior",
        "The priors sum to 1 only up to rounding. R refuses them, and circumflex takes them.",
        _has_rounded_prior,
        stops_r=True,
    ),
    Difference(
        "xerror under an asymmetric loss",
        "R reads the loss matrix transposed, and so measures another cost than the tree minimised. circumflex charges "
        "the loss of the true class.",
    ),
    Difference(
        "xerror without splits",
        "R gives a tree without splits an xerror of 0. In circumflex it is missing.",
    ),
    Difference(
        "training row without any predictor",
        "Without weights, R drops such a row silently. circumflex leaves it out too, and the printed tree counts it.",
    ),
    Difference(
        "constant outcome",
        "R fails on a constant outcome. circumflex fits a single leaf.",
        stops_r=True,
    ),
)


class Rpart(Method):
    name = "rpart"
    label = "CART"
    parameters = (_CP,)
    fixed_options = (
        whole("minsplit", "Fewest rows in a node that is split", low=2),
        whole("minbucket", "Fewest rows in a leaf"),
        whole("maxdepth", "Greatest depth", high=DEEPEST),
        Parameter("parms", "Priors, losses and impurity", cast=lambda given: checked_parms(given)._asdict()),
    )
    counterpart = Counterpart(
        ("rpart",),
        takes_factors=True,
        differences=_DIFFERENCES,
        parameter_units={"cp": 1e-4},  # a difference of two risks, as a share of the root's
    )
    takes_gaps = True
    takes_factors = True
    takes_weights = True

    @property
    def _control(self) -> dict[str, int]:
        return {name: value for name, value in self.options.items() if name != "parms"}

    @property
    def _parms(self) -> Parms:
        return Parms(**self.options["parms"]) if "parms" in self.options else DEFAULT_PARMS

    def r_options(self, data: Dataset) -> dict[str, object]:
        options: dict[str, object] = {"control": RCall("rpart::rpart.control", self._control)} if self._control else {}
        if (parms := self._parms) != DEFAULT_PARMS:
            given: dict[str, object] = {name: value for name, value in parms._asdict().items() if value is not None}
            if parms.loss is not None:
                given["loss"] = RCall("matrix", {"data": np.ravel(parms.loss), "nrow": len(parms.loss), "byrow": True})
            options["parms"] = RCall("list", given)
        return options

    def check_data(self, data: Dataset) -> None:
        if data.x.gaps().all():
            raise InputError("Every predictor is missing in every row. Check that the right columns were read.")
        check_levels(data)
        self._parms.check_outcome(data.y)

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
        cp, limits, parms = candidate["cp"], stopping(**self._control), self._parms
        if context.final:
            return RpartModel(grow(data, 0.0, limits, parms=parms).pruned(cp))
        return _ResampleTree(grow(data, cp, limits, False, parms), data, cp, limits, parms)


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
        """The subtrees that a larger cp would give: R's `cptable`. As in caret, it has no `xerror`."""
        return self.tree.cp_table()

    def prune(self, cp: float) -> "RpartModel":
        """R's `prune()`: the tree without the splits whose complexity is at most `cp`."""
        return RpartModel(self.tree.pruned(_CP.checked(cp)))

    def outline(self) -> list[Branch]:
        return describing.outline(self.tree)

    def plot(self, leaves: int = DRAWN_LEAVES) -> "Figure":
        """Draws the tree, down to the depth at which it has at most so many ends."""
        from circumflex.plots.tree import tree_plot

        return tree_plot(self.outline(), leaves)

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
    parms: Parms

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
            return grow(self.data, self.cp, self.limits, parms=self.parms)
        return self.tree


def _predictions(tree: CartTree, x: Features, cps: Sequence[float], probabilities: bool) -> list[Prediction]:
    falling = sorted(cps, reverse=True)
    ends = dict(zip(falling, tree.ends(x, falling), strict=True))
    shares = tree.probabilities() if probabilities and tree.levels else None
    return [Prediction(tree.value[ends[cp]], None if shares is None else shares[ends[cp]]) for cp in cps]


def _cp_values(data: Dataset, stream: Stream) -> Floats:
    """From a full tree with the default limits, whatever the options and weights, as in caret."""
    data = replace(data, y=replace(data.y, weights=None))
    tree = grow(data, 0.0, stopping(), complete=False)
    stream.sample(int(tree.rows[0]))  # the shuffle for rpart's own cross-validation
    return tree.cp_values()
