"""Many scikit-learn trees, grown with little overhead and kept as flat arrays: the base of "rf"."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import kernel
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.solvers.units import Units
from circumflex.tables.encoded import Features
from circumflex.trees.cart.tree import plain

Singles = NDArray[np.float32]

_LEAF = -1
_LARGEST = 1e30  # a sum of such values still fits in single precision


@stored("TreeInputs")
@dataclass(frozen=True, eq=False)
class TreeInputs:
    """Turns predictors into the single-precision numbers that scikit-learn's trees cut.

    Centring and scaling keep values apart that have a huge offset or a tiny unit. A factor's levels are put in
    order of their outcome, so that one cut can group them (Wright and König, 2019).
    """

    names: tuple[str, ...]
    units: Units
    level_ranks: tuple[Floats | None, ...]

    @classmethod
    def learn(cls, x: Features, targets: Floats) -> "TreeInputs":
        centres, spreads, ranks = np.zeros(len(x.columns)), np.ones(len(x.columns)), []
        for position, (column, values) in enumerate(zip(x.columns, x.values.T, strict=True)):
            known = ~np.isnan(values)
            is_grouped = column.kind == "factor"
            ranks.append(_level_ranks(values[known], targets[known], len(column.levels)) if is_grouped else None)
            if column.kind == "numeric" and len(distinct := np.unique(values[known])) > 1:
                centres[position], spreads[position] = distinct[len(distinct) // 2], np.median(np.diff(distinct))
        return cls(tuple(x.names), Units(centres, spreads), tuple(ranks))

    def of(self, x: Features) -> Singles:
        values = self.units.standard(x.values)
        for position, ranks in enumerate(self.level_ranks):
            if ranks is not None:
                known = ~np.isnan(values[:, position])
                values[known, position] = ranks[values[known, position].astype(int)]
        return np.ascontiguousarray(np.clip(values, -_LARGEST, _LARGEST), np.float32)

    def check(self) -> None:
        require_sound(len(self.names) == len(self.level_ranks) == len(self.units.centres))


def _level_ranks(codes: Floats, targets: Floats, levels: int) -> Floats:
    """By mean outcome or, with several classes, along the main axis of their shares. An unseen level is average."""
    counts, sums = np.bincount(codes.astype(int), minlength=levels), np.zeros((levels, targets.shape[1]))
    np.add.at(sums, codes.astype(int), targets - targets.sum(axis=0) / max(len(targets), 1))
    means = sums / np.maximum(counts, 1)[:, None]
    axis = np.linalg.eigh(means.T @ sums)[1][:, -1]
    axis *= np.sign(axis[np.abs(axis).argmax()])  # the solver's own sign is arbitrary
    return np.argsort(np.argsort(means @ axis, kind="stable")).astype(np.float64)


class Grower:
    """Grows regression trees on rows of one table. On class indicators, squared error is the Gini impurity."""

    def __init__(self, x: Singles, random: np.random.RandomState, **limits: int | None) -> None:
        from sklearn.tree import DecisionTreeRegressor

        self._x, self._has_gaps = x, bool(np.isnan(x).any())
        self._estimator = DecisionTreeRegressor(random_state=random, **limits)

    def grow(self, rows: Ints | Bools, targets: Floats, weights: Ints | None = None) -> Any:
        """A `tree_`. The checks would take longer than a small tree, but they also find the gaps."""
        from sklearn import config_context

        with config_context(skip_parameter_validation=True):
            return self._estimator.fit(self._x[rows], targets[rows], weights, check_input=self._has_gaps).tree_


def gains(tree: Any) -> Floats:
    """By column: how much its splits lower the sum of squares, averaged over the outputs."""
    return tree.compute_feature_importances(normalize=False) * tree.weighted_n_node_samples[0]


@stored("Trees")
@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees, one tree after another. Children are counted from their tree's first node."""

    starts: Ints  # of each tree, and then the end of the last
    children: NDArray[np.int32]  # [node, left and right]
    column: NDArray[np.int32]
    cut: Floats  # values up to it go left
    gaps_go_left: Bools
    value: Floats

    @classmethod
    def of(cls, tree: Any, values: Floats) -> "Trees":
        children = np.empty((tree.node_count, 2), np.int32)
        children[:, 0], children[:, 1] = tree.children_left, tree.children_right
        splits = tree.feature.astype(np.int32), tree.threshold.copy(), tree.missing_go_to_left.astype(bool)
        return cls(np.array([0, tree.node_count]), children, *splits, values.astype(np.float64))

    @classmethod
    def joined(cls, trees: Sequence["Trees"]) -> "Trees":
        fields = ("children", "column", "cut", "gaps_go_left", "value")
        starts = np.cumsum([0, *(len(tree.value) for tree in trees)])
        return cls(starts, *(np.concatenate([getattr(tree, name) for tree in trees]) for name in fields))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def sums(self, x: Singles, first: int = 0, last: int | None = None, turns: int = 1) -> Floats:
        """[row, turn]: the summed values of trees that take turns, as those of several classes do."""
        return self._totals(x, self.starts[:-1][first:last], turns, False)

    def votes(self, x: Singles, classes: int) -> Floats:
        """[row, class], from trees whose values are classes."""
        return self._totals(x, self.starts[:-1], classes, True)

    def _totals(self, x: Singles, roots: Ints, width: int, voting: bool) -> Floats:
        totals = np.zeros((len(x), width))
        splits = plain(self.children), plain(self.column), plain(self.cut), plain(self.gaps_go_left)
        _add_leaves(x, plain(roots), *splits, plain(self.value), voting, totals)
        return totals

    def is_sound(self, columns: int, classes: int = 0) -> bool:
        """Whether every descent stays inside its tree and ends, so that a file cannot lead the kernel astray."""
        nodes = np.size(self.value)
        if not (
            is_array(self.starts, None, dtype=np.int64)
            and is_array(self.children, nodes, 2, dtype=np.int32)
            and is_array(self.column, nodes, dtype=np.int32)
            and is_array(self.gaps_go_left, nodes, dtype=np.bool_)
            and is_array(self.cut, nodes)
            and is_array(self.value, nodes)
            and len(self.starts) > 1
            and (self.starts[0], self.starts[-1]) == (0, nodes)
            and (self.starts[1:] > self.starts[:-1]).all()
        ):
            return False
        sizes, inner = np.diff(self.starts), self.children[:, 0] != _LEAF
        own, size = np.arange(nodes) - np.repeat(self.starts[:-1], sizes), np.repeat(sizes, sizes)
        descends = ((own[:, None] < self.children) & (self.children < size[:, None])).all(axis=1)
        is_usable = descends & (self.column >= 0) & (self.column < columns)
        return bool(is_usable[inner].all() and (not classes or np.isin(self.value, range(classes)).all()))


@kernel
def _add_leaves(
    x: Singles,
    roots: Ints,
    children: NDArray[np.int32],
    column: NDArray[np.int32],
    cut: Floats,
    gaps_go_left: Bools,
    value: Floats,
    voting: bool,
    totals: Floats,
) -> None:
    for tree, root in enumerate(roots):
        for row in range(len(x)):
            node = root
            while children[node, 0] != _LEAF:
                cell = x[row, column[node]]
                goes_left = gaps_go_left[node] if math.isnan(cell) else cell <= cut[node]
                node = root + children[node, 0 if goes_left else 1]
            if voting:
                totals[row, int(value[node])] += 1
            else:
                totals[row, tree % totals.shape[1]] += value[node]
