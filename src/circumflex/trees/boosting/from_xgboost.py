"""Trees grown by the xgboost package (Chen and Guestrin, 2016), kept as our own arrays.

So they can be checked when a file is loaded, and they predict without the package. xgboost works in single precision.
It is handed each value's rank, which parts the same rows whatever a column's offset and unit.
"""

import itertools
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import xgboost
from numpy.typing import NDArray

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError
from circumflex.trees.boosting.layout import NONE, Positions
from circumflex.trees.boosting.trees import Trees


class RankedTable:
    """Training rows as xgboost takes them. Fits on the same rows can share one."""

    def __init__(self, x: Floats, labels: Floats, weights: Floats | None, start: Floats) -> None:
        self._distinct = [np.unique(values[~np.isnan(values)]) for values in x.T]
        ranks = np.column_stack([np.searchsorted(*pair) for pair in zip(self._distinct, x.T, strict=True)])
        ranks, scores = np.where(np.isnan(x), np.nan, ranks), np.tile(start, (len(x), 1))
        self._matrix = xgboost.DMatrix(ranks, labels, weight=weights, base_margin=scores, nthread=1)

    def boost(self, settings: Mapping[str, object], rounds: int) -> tuple[Trees, Floats]:
        """The trees, and the summed gain of each column."""
        try:
            booster = xgboost.train({**settings, "tree_method": "hist", "nthread": 1}, self._matrix, rounds)
        except xgboost.core.XGBoostError as error:
            raise FitError(f"xgboost stopped: {str(error).splitlines()[0]}") from error
        grown = json.loads(booster.save_raw("json"))["learner"]["gradient_booster"]["model"]["trees"]

        def of_nodes(field: str, dtype: type) -> NDArray[Any]:
            return np.fromiter(itertools.chain.from_iterable(tree[field] for tree in grown), dtype)

        left, right = of_nodes("left_children", np.int32), of_nodes("right_children", np.int32)
        is_split = left != NONE
        column = np.where(is_split, of_nodes("split_indices", np.int32), NONE).astype(np.int32)
        cut_or_step = of_nodes("split_conditions", np.float32).astype(np.float64)
        trees = Trees(
            roots=np.cumsum([0, *(len(tree["left_children"]) for tree in grown[:-1])]),
            children=np.column_stack([left, right, np.where(of_nodes("default_left", bool), left, right)]),
            column=column,
            cut=self._in_own_units(cut_or_step, column),
            first_level=np.full(len(left), NONE),
            goes_left=np.empty(0, bool),
            step=np.where(is_split, 0, cut_or_step),
        )
        trees.check()
        gains = np.bincount(column[is_split], of_nodes("loss_changes", np.float64)[is_split], len(self._distinct))
        return trees, gains.astype(np.float64)

    def _in_own_units(self, cuts: Floats, column: Positions) -> Floats:
        """A cut is the first rank on the right, or lies beyond all ranks if it parts only the gaps from the rest."""
        values = np.zeros(len(cuts))
        for position in np.unique(column[column != NONE]):
            nodes, distinct = column == position, self._distinct[position]
            places = np.searchsorted(np.arange(len(distinct)), cuts[nodes])
            values[nodes] = np.where(cuts[nodes] < 0, -np.inf, np.append(distinct, np.inf)[places])
        return values
