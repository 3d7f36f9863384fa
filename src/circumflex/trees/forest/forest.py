"""A grown forest, as flat arrays."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.trees.forest.descent import add_leaves
from circumflex.trees.forest.layout import Bytes, Descent, Nodes, Numbers

_BLOCK = 20_000  # rows that descend together


@stored("RandomForest")
@dataclass(frozen=True, eq=False)
class Forest:
    """The fields of `Nodes`, with what is needed to read them."""

    levels: Ints  # of each unordered factor, else 0
    classes: int  # 0 in regression
    sizes: Ints  # of each tree
    steps: Numbers
    columns: Numbers
    values: Floats
    gaps_go_left: Bools
    left_levels: Bytes

    def __len__(self) -> int:
        return len(self.sizes)

    def totals(self, x: Floats) -> Floats:
        """[row, class]: the trees' votes. In regression one column holds the sum of their numbers."""
        # A read-only array would compile the kernel again.
        nodes = Nodes(*(np.require(getattr(self, name), requirements=["C", "W"]) for name in Nodes._fields))
        require_sound(x.shape[1] == len(self.levels))
        codes = np.nan_to_num(x[:, self.levels > 0])
        require_sound(((codes >= 0) & (codes < self.levels[self.levels > 0])).all())
        roots, totals = np.cumsum(self.sizes) - self.sizes, np.zeros((len(x), max(self.classes, 1)))
        for start in range(0, len(x), _BLOCK):
            block = slice(start, start + _BLOCK)
            columns = np.array(x[block].T, order="C")
            descent = new_descent(columns.shape[1])
            add_leaves(nodes, roots, columns, self.levels.copy(), descent, self.classes > 0, totals[block])
        return totals

    def check(self) -> None:
        """Every descent must stay inside its tree and end, so that a file cannot lead the kernel astray."""
        nodes = np.size(self.values)
        require_sound(
            is_array(self.levels, None, dtype=np.int64)
            and isinstance(self.classes, int)
            and is_array(self.sizes, None, dtype=np.int64)
            and is_array(self.steps, nodes, dtype=np.int32)
            and is_array(self.columns, nodes, dtype=np.int32)
            and is_array(self.values, nodes)
            and is_array(self.gaps_go_left, nodes, dtype=np.bool_)
            and is_array(self.left_levels, nodes, level_bytes(self.levels), dtype=np.uint8)
            and ((self.sizes > 0) & (self.sizes <= nodes)).all()
            and self.sizes.sum() == nodes > 0
        )
        is_leaf, ahead = self.steps == 0, np.repeat(np.cumsum(self.sizes), self.sizes) - np.arange(nodes)
        descends = (self.steps > 0) & (self.steps < ahead - 1) & (self.columns >= 0) & (self.columns < len(self.levels))
        require_sound((is_leaf | descends).all())
        require_sound(self.classes <= 0 or np.isin(self.values[is_leaf], range(self.classes)).all())


def level_bytes(levels: Ints) -> int:
    return (int(levels.max(initial=0)) + 7) // 8


def new_descent(rows: int) -> Descent:
    return Descent(np.arange(rows, dtype=np.uint32), np.empty(rows, np.uint32), np.empty(rows, np.uint32))
