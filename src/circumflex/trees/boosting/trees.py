"""Boosted trees as flat arrays, and the scores that they give to new rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.kernels import kernel
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.trees.boosting.layout import GAP, LEFT, NONE, RIGHT, Positions
from circumflex.trees.cart.tree import plain

_BLOCK = 256  # rows that pass through all the trees together, and so stay in the processor's cache


@stored("BoostedTrees")
@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of all trees, one tree after another. With several scores, the trees take turns."""

    roots: Ints
    children: Positions  # [node, side], counted from the tree's root
    column: Positions  # NONE for a leaf
    cut: Floats  # values under it go left
    first_level: Ints  # where a split on an unordered factor starts in `goes_left`, else NONE
    goes_left: Bools
    step: Floats  # what a leaf adds to the score

    @classmethod
    def of_leaves(cls, steps: Floats) -> "Trees":
        """Trees without a split."""
        count = len(steps)
        children, column = np.full((count, 3), NONE, np.int32), np.full(count, NONE, np.int32)
        return cls(np.arange(count), children, column, np.zeros(count), np.full(count, NONE), np.empty(0, bool), steps)

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        roots, first_levels, nodes, levels = [], [], 0, 0
        for part in parts:
            roots.append(part.roots + nodes)
            first_levels.append(np.where(part.first_level == NONE, NONE, part.first_level + levels))
            nodes, levels = nodes + len(part.step), levels + len(part.goes_left)
        names = ("children", "column", "cut", "goes_left", "step")
        others = {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        return cls(roots=np.concatenate(roots), first_level=np.concatenate(first_levels), **others)

    def __len__(self) -> int:
        return len(self.roots)

    def advanced(self, scores: Floats, x: Floats, done: int = 0, rounds: int | None = None) -> Floats:
        """The [row, score] after so many rounds, from those after `done`. Steps are added one by one."""
        scores, roots = np.array(scores, order="C"), self.roots.reshape(-1, scores.shape[1])[done:rounds]
        splits = plain(self.children), plain(self.column), plain(self.cut), plain(self.first_level)
        _add_steps(plain(x), plain(roots), *splits, plain(self.goes_left), plain(self.step), scores)
        return scores

    def check(self) -> None:
        """Every descent must stay inside its tree and end, so that a file cannot lead the kernel astray."""
        nodes = np.size(self.step)
        require_sound(
            is_array(self.roots, None, dtype=np.int64)
            and is_array(self.children, nodes, 3, dtype=np.int32)
            and is_array(self.column, nodes, dtype=np.int32)
            and is_array(self.cut, nodes)
            and is_array(self.first_level, nodes, dtype=np.int64)
            and is_array(self.goes_left, None, dtype=np.bool_)
            and is_array(self.step, nodes)
        )
        require_sound(len(self) and self.roots[0] == 0 and np.all((self.roots >= 0) & (self.roots < nodes)))
        sizes = np.diff(self.roots, append=nodes)
        require_sound(np.all(sizes > 0) and np.all(self.column >= NONE) and np.all(self.first_level >= NONE))
        own, size = np.arange(nodes) - np.repeat(self.roots, sizes), np.repeat(sizes, sizes)
        descends = (own[:, None] < self.children) & (self.children < size[:, None])
        require_sound(descends[self.column != NONE].all())

    def suits(self, levels: Ints) -> bool:
        """Whether it splits only on these columns, and on groups of levels only where a column has levels."""
        if self.column.max() >= len(levels):
            return False
        grouped = (self.column != NONE) & (self.first_level != NONE)
        needed = levels[self.column[grouped]]
        return bool(np.all((needed > 0) & (self.first_level[grouped] <= len(self.goes_left) - needed)))


@kernel
def _add_steps(
    x: Floats,
    roots: Ints,
    children: Positions,
    column: Positions,
    cut: Floats,
    first_level: Ints,
    goes_left: Bools,
    step: Floats,
    scores: Floats,
) -> None:
    for first in range(0, len(x), _BLOCK):
        for round_ in range(len(roots)):
            for k in range(roots.shape[1]):
                root = roots[round_, k]
                for row in range(first, min(first + _BLOCK, len(x))):
                    node = root
                    while column[node] != NONE:
                        cell = x[row, column[node]]
                        if math.isnan(cell):
                            side = GAP
                        elif first_level[node] == NONE:
                            side = LEFT + (cell >= cut[node])
                        else:
                            side = RIGHT - goes_left[first_level[node] + int(cell)]
                        node = root + children[node, side]
                    scores[row, k] += step[node]
