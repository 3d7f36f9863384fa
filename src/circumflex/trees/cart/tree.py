"""A fitted tree as flat arrays: its predictions, its cp table and its pruning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from circumflex.common import extended
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.common.stored import is_array, stored
from circumflex.tables.encoded import Column, Features, Label
from circumflex.trees.cart.descent import descend
from circumflex.trees.cart.layout import KEPT, LEFT, NONE, NOWHERE, RIGHT, Sides, Splits

UNPRUNED = -np.inf

# The arrays with an entry for each node: their type, and their further dimensions.
_NODE_ARRAYS: dict[str, tuple[type, tuple[int, ...]]] = {
    "right": (np.int64, ()),
    "rows": (np.int64, ()),
    "value": (np.float64, ()),
    "risk": (np.float64, ()),
    "gain": (np.float64, ()),
    "split_column": (np.int64, (1 + KEPT,)),
    "split_cut": (np.float64, (1 + KEPT,)),
    "split_below": (np.int8, (1 + KEPT,)),
    "split_first_level": (np.int64, (1 + KEPT,)),
    "improved_column": (np.int64, (KEPT,)),
    "improvement": (np.float64, (KEPT,)),
}


@stored("CartTree")
@dataclass(frozen=True, eq=False)
class CartTree:
    """Nodes are listed depth first, so a node's left child is the next node.

    The `split_` arrays are those of `layout.Splits`; `improved_column` and `improvement` of `layout.Improvements`.
    """

    columns: tuple[Column, ...]
    levels: tuple[Label, ...]  # of the outcome; none in regression
    right: Ints  # NONE for a leaf
    rows: Ints
    value: Floats  # the mean, or the position of the class with the least risk
    risk: Floats  # the sum of squares, or the weight of the other classes times their losses
    gain: Floats  # the risk saved per split, for the part of the tree that is pruned together with this split
    class_counts: Floats  # the weight of each class
    split_column: Ints
    split_cut: Floats
    split_below: Sides
    split_first_level: Ints
    level_sides: Sides
    improved_column: Ints
    improvement: Floats
    cp: float  # at which growing or pruning stopped
    empty_rows: int = 0  # training rows without any predictor, which were left out
    class_scales: Floats | None = None  # each class's prior over its weight, given case weights or parms
    held_out_errors: Floats | None = None  # [row of the cp table, xerror and xstd], if it was cross-validated

    @property
    def leaves(self) -> int:
        return (len(self.right) + 1) // 2

    @property
    def complexity(self) -> Floats:
        """The cp at which each split is pruned."""
        return self.gain * per_root_risk(self.risk)

    @property
    def parents(self) -> Ints:
        """Each node's parent, and NONE for the root."""
        parents = np.arange(len(self.right)) - 1
        inner = np.flatnonzero(self.right != NONE)
        parents[self.right[inner]] = inner
        return parents

    def ends(self, x: Features, falling_cps: Sequence[float] = (UNPRUNED,)) -> Ints:
        """[cp, row]: the node that predicts each row, once the tree is pruned at each cp."""
        if x.columns != self.columns or x.values.shape[1] != len(self.columns):
            raise InputError("These predictors are not the ones that the tree was grown on. Train it again.")
        return self.descended(x.values, self.rows, self.complexity, np.array(falling_cps, np.float64))

    def descended(self, values: Floats, sizes: Ints, complexity: Floats, falling_cps: Floats) -> Ints:
        """Like `ends`. A row that no surrogate places joins the child of the greater size, or stops if they tie."""
        splits = Splits(
            plain(self.split_column),
            plain(self.split_cut),
            plain(self.split_below),
            plain(self.split_first_level),
            plain(self.level_sides),
        )
        ends = np.empty((len(falling_cps), len(values)), np.int64)
        descend(plain(values), plain(self.right), plain(sizes), complexity, splits, falling_cps, ends)
        return ends

    def probabilities(self) -> Floats:
        """[node, level]: the class shares. They go through the priors as in R, whose rounding breaks ties in ROC."""
        at_root = self.class_counts[0]
        scales = at_root / self.rows[0] / np.maximum(at_root, 1) if self.class_scales is None else self.class_scales
        shares = self.class_counts * scales
        return np.asarray(shares / extended.row_totals(shares)[:, None])

    def importance(self) -> Floats:
        """caret's measure: each column's improvements as a split or one of its four closest competitors."""
        used = self.improved_column != NONE
        return np.bincount(self.improved_column[used], self.improvement[used], len(self.columns)).astype(np.float64)

    def falling_gains(self) -> Floats:
        """Gains that differ by rounding stay apart, as in R, even if their cps come out equal."""
        return np.unique(self.gain[self.right != NONE])[::-1]

    def cp_values(self) -> Floats:
        """The cps, falling, at which the tree changes; then the one at which it stopped."""
        return np.append(self.falling_gains() * per_root_risk(self.risk), self.cp)

    def cp_table(self) -> pd.DataFrame:
        """R's `cptable`."""
        inner = np.flatnonzero(self.right != NONE)
        inner = inner[np.argsort(-self.gain[inner], kind="stable")]
        savings = self.risk[inner] - (self.risk[inner + 1] + self.risk[self.right[inner]])
        splits = np.append(np.unique(-self.gain[inner], return_index=True)[1], len(inner))
        errors = 1 - np.append(0, np.cumsum(savings))[splits] * per_root_risk(self.risk)
        table = pd.DataFrame({"CP": self.cp_values(), "nsplit": splits, "rel error": np.maximum(errors, 0)})
        if self.held_out_errors is not None:
            table[["xerror", "xstd"]] = self.held_out_errors
        return table

    def pruned(self, cp: float) -> "CartTree":
        """R's `prune()`: the tree without the splits whose complexity is at most `cp`."""
        splits = (self.right != NONE) & (self.complexity > cp)
        if splits.sum() == self.leaves - 1:
            return self
        kept = np.append(True, splits[self.parents[1:]])
        arrays: dict[str, Any] = {name: getattr(self, name)[kept] for name in (*_NODE_ARRAYS, "class_counts")}
        arrays["right"] = (np.cumsum(kept) - 1)[arrays["right"]]
        for name in ("right", "split_column", "improved_column"):
            arrays[name][~splits[kept]] = NONE
        return replace(self, cp=cp, held_out_errors=None, **arrays)

    def check(self) -> None:
        """Makes sure that a tree read from a file cannot lead a kernel astray."""
        if not (self._has_its_shapes() and self._is_a_tree() and self._has_usable_splits()):
            raise InputError("The tree in this file is damaged. Train it and save it again.")

    def _has_its_shapes(self) -> bool:
        if not (isinstance(self.columns, tuple) and isinstance(self.levels, tuple) and isinstance(self.cp, float)):
            return False
        expected = _NODE_ARRAYS | {"class_counts": (np.float64, (len(self.levels),))}
        return (
            all(isinstance(getattr(self, name), np.ndarray) for name in (*expected, "level_sides"))
            and all(isinstance(column, Column) and isinstance(column.levels, tuple) for column in self.columns)
            and (self.level_sides.dtype, self.level_sides.ndim) == (np.dtype(np.int8), 1)
            and all(
                (getattr(self, name).dtype, getattr(self, name).shape) == (dtype, (self.right.size, *further))
                for name, (dtype, further) in expected.items()
            )
            and (self.class_scales is None or is_array(self.class_scales, len(self.levels)))
            and (self.held_out_errors is None or is_array(self.held_out_errors, len(self.cp_values()), 2))
        )

    def _is_a_tree(self) -> bool:
        awaited = [0]
        for node, right in enumerate(self.right.tolist()):
            if not awaited or awaited.pop() != node:
                return False
            if right != NONE:
                awaited += [right, node + 1]
        values_fit = np.isin(self.value, range(len(self.levels))) if self.levels else np.isfinite(self.value)
        return not awaited and bool(values_fit.all() and (self.rows > 0).all() and (self.class_counts >= 0).all())

    def _has_usable_splits(self) -> bool:
        named = np.append(self.split_column, self.improved_column)
        if named.min() < NONE or named.max() >= len(self.columns):
            return False
        used = self.split_column != NONE
        columns = [self.columns[j] for j in self.split_column[used].tolist()]
        grouped = np.array([column.kind == "factor" for column in columns], bool)
        levels = np.array([len(column.levels) for column in columns], np.int64)
        first = self.split_first_level[used]
        return bool(
            (used[:, 0] == (self.right != NONE)).all()
            and np.isin(np.append(self.split_below, self.level_sides), (LEFT, NOWHERE, RIGHT)).all()
            and (grouped == (self.split_below[used] == NOWHERE)).all()
            and ((levels > 1) & (first >= 0) & (first <= len(self.level_sides) - levels))[grouped].all()
            and not np.isnan(self.split_cut[used]).any()
        )


def per_root_risk(risk: Floats) -> float:
    """The factor from a gain to a cp. R multiplies by it, which rounds differently from dividing."""
    return float(1 / risk[0]) if risk[0] else 0.0


def plain(array: NDArray[Any]) -> NDArray[Any]:
    """The array as a writable one in C order, since any other kind would compile a kernel again."""
    return array if array.flags.carray else array.copy()
