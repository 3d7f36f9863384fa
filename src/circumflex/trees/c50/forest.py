"""Fitted C5.0 trees."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Floats, Ints
from circumflex.common.stored import stored
from circumflex.tables.encoded import Column, Label
from circumflex.trees.c50.committee import Committee, require, require_arrays, require_within
from circumflex.trees.c50.layout import EMPTY_BRANCH, NODE, NONE, NUMERIC, PENDING, USED, Singles, Tree, Verdicts
from circumflex.trees.c50.predicting import LEAST_FRACTION, judge_by_trees, round_as_text
from circumflex.trees.c50.table import described

_NODE_FIELDS = ("weight", "label", "branches", "first", "column", "threshold", "level_map")


@stored("C50Trees")
@dataclass(frozen=True, eq=False)
class C50Trees(Committee):
    """The nodes of all trees, each tree breadth first."""

    weight: Floats
    class_weights: Floats  # [node, class]
    label: NDArray[np.int32]
    branches: NDArray[np.int32]  # 0 for a leaf
    first: NDArray[np.int32]  # the first child; the others follow it
    column: NDArray[np.int32]
    threshold: Singles  # the second branch takes what is above it
    level_map: NDArray[np.int32]  # where a test on a factor starts in `branch_of`; otherwise -1
    branch_of: NDArray[np.int32]  # -1 for a level that cannot reach the test

    @classmethod
    def of(cls, columns: tuple[Column, ...], classes: tuple[Label, ...], ends: Ints, forest: Tree) -> "C50Trees":
        nodes = forest.nodes[: ends[-1]]
        return cls(
            columns,
            classes,
            ends,
            class_weights=forest.class_weights[: ends[-1]].copy(),
            branch_of=forest.branch_of[: forest.used[0]["levels"]].copy(),
            **{name: nodes[name].copy() for name in _NODE_FIELDS},
        )

    def as_printed(self) -> "C50Trees":
        """The trees as R reads them back from its model text."""
        class_weights, threshold = self.class_weights.copy(), self.threshold.astype(np.float64)
        round_as_text(class_weights.reshape(-1), 6)
        round_as_text(threshold, 8)
        weight = np.zeros(len(class_weights), np.float32)
        for of_class in class_weights.T.astype(np.float32):
            weight += of_class
        return replace(
            self, weight=weight.astype(np.float64), class_weights=class_weights, threshold=threshold.astype(np.float32)
        )

    def verdicts(self, values: Singles, trials: int, least_fraction: float = LEAST_FRACTION) -> Verdicts:
        nodes = np.empty(len(self.weight), NODE)
        for name in _NODE_FIELDS:
            nodes[name] = getattr(self, name)
        forest = Tree(nodes, np.array(self.class_weights, order="C"), self.branch_of.copy(), np.zeros(1, USED))
        verdicts = self._blank_verdicts(values.shape[1], trials)
        pending, scores = np.empty(len(nodes), PENDING), np.empty(len(self.classes))
        judge_by_trees(forest, self.ends.copy(), values, least_fraction, pending, scores, verdicts)
        return verdicts

    def _first_default(self) -> int:
        return int(self.label[0])

    def sizes(self) -> Ints:
        """The leaves of each tree that training rows reach."""
        return np.add.reduceat((self.branches == 0) & (self.weight >= EMPTY_BRANCH), self.ends[:-1], dtype=np.int64)

    def check(self) -> None:
        require_arrays(np.float64, None, self.weight)
        n_nodes = len(self.weight)
        self._check_header(n_nodes)
        require_arrays(np.int32, n_nodes, self.label, self.branches, self.first, self.column, self.level_map)
        require_arrays(np.float32, n_nodes, self.threshold)
        require_arrays(np.float64, n_nodes, self.class_weights, dimensions=2)
        require_arrays(np.int32, None, self.branch_of)
        require(self.class_weights.shape[1] == len(self.classes), "its weights do not match its classes")
        require_within(0, np.inf, self.weight)
        require_within(0, np.inf, self.class_weights)
        require_within(0, len(self.classes), self.label)
        require_within(0, len(self.columns), self.column)
        require_within(0, n_nodes, self.branches)
        require(np.isfinite(self.threshold).all(), "a threshold is not a number")
        self._check_shape()
        self._check_tests()

    def _check_shape(self) -> None:
        """In breadth-first order the number of branches fixes every link, which leaves no room for a cycle."""
        for root, end in zip(self.ends[:-1].tolist(), self.ends[1:].tolist(), strict=True):
            branches = self.branches[root:end].astype(np.int64)
            first, is_test = root + 1 + branches.cumsum() - branches, branches > 0
            is_linked = (self.first[root:end] == first) & (first > np.arange(root, end))
            require(branches.sum() == end - root - 1 and is_linked[is_test].all(), "its nodes do not form trees")
            require(self.weight[root] > 0, "a tree holds no rows")

    def _check_tests(self) -> None:
        columns = described(self.columns)[self.column]
        has_map = (self.branches > 0) & (columns["kind"] != NUMERIC)
        require((self.level_map[~has_map] == NONE).all(), "a threshold has levels")
        require(np.isin(self.branches[~has_map], (0, 2)).all(), "a threshold does not have two branches")
        levels = columns["levels"][has_map].astype(np.int64)
        is_packed = levels.sum() <= len(self.branch_of) and (self.level_map[has_map] == levels.cumsum() - levels).all()
        require(is_packed, "its tests do not match their levels")
        require_within(NONE, self.branches[has_map].repeat(levels), self.branch_of[: levels.sum()])
