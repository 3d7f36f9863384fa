"""A grown forest, and its predictions."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.trees.ranger.descent import add_leaves
from circumflex.trees.ranger.layout import NONE, Links, Trees
from circumflex.trees.ranger.votes import winners

_NO_BAGS = np.empty((0, 0), np.bool_)


class Tally:
    """The answers of trees for some rows, added up in the order of the trees."""

    def __init__(self, x: Floats, is_grouped: Bools, classes: Ints) -> None:
        self._x, self._is_grouped, self._classes = np.require(x, np.float64, ["C", "W"]), is_grouped, classes
        self._sums = np.zeros((len(x), max(len(classes), 1)))
        self._first_votes = np.full((len(x), len(classes)), np.iinfo(np.int32).max, np.int32)
        self._trees = 0
        self._answers = np.zeros(len(x), np.int64)

    def add(self, trees: Trees, in_bag: Bools = _NO_BAGS) -> None:
        add_leaves(trees, self._trees, self._is_grouped, self._x, in_bag, self._sums, self._first_votes)
        count = len(trees.first_node) - 1
        self._trees += count
        self._answers += count - in_bag.sum(axis=0) if len(in_bag) else count

    def means(self) -> Floats:
        """[row, class in level order, or the one number]. A row that no tree answered has NaN."""
        means = self._sums / np.where(self._answers, self._answers, np.nan)[:, None]
        return means[:, np.argsort(self._classes)] if len(self._classes) else means

    def winners(self, seed: int) -> Floats:
        """Each row's level by vote, or NaN."""
        return np.where(self._answers, winners(self._sums, self._first_votes, self._classes, seed), np.nan)


@stored("RangerForest")
@dataclass(frozen=True, eq=False)
class Forest:
    """The first fields are those of `Trees`."""

    first_node: Ints
    first_share: Ints
    column: Links
    link: Links
    value: Floats
    gaps_right: Bools
    shares: Floats
    is_grouped: Bools  # for each column, whether its splits are groups of levels
    classes: Ints  # the level that each of the trees' classes stands for; empty in regression

    def __len__(self) -> int:
        return len(self.first_node) - 1

    def tally(self, x: Floats) -> Tally:
        arrays = (self.first_node, self.first_share, self.column, self.link, self.value, self.gaps_right, self.shares)
        tally = Tally(x, self.is_grouped, self.classes)
        tally.add(Trees(*arrays))
        return tally

    def check(self) -> None:
        require_sound(is_array(self.first_node, None, dtype=np.int64) and len(self) > 0)
        require_sound(is_array(self.first_share, len(self) + 1, dtype=np.int64))
        require_sound(is_array(self.classes, None, dtype=np.int64) and is_array(self.is_grouped, None, dtype=np.bool_))
        nodes = int(self.first_node[-1])
        require_sound(is_array(self.column, nodes, dtype=np.int32) and is_array(self.link, nodes, dtype=np.int32))
        require_sound(is_array(self.value, nodes) and is_array(self.gaps_right, nodes, dtype=np.bool_))
        require_sound(is_array(self.shares, int(self.first_share[-1]), len(self.classes)))
        for starts, least in ((self.first_node, 1), (self.first_share, 0)):
            require_sound(starts[0] == 0 and (starts >= 0).all() and (np.diff(starts) >= least).all())
        require_sound(((self.column >= NONE) & (self.column < len(self.is_grouped))).all())
        self._check_links()

    def _check_links(self) -> None:
        """Every descent must end in a leaf of its own tree, and every leaf name a class or shares that exist."""
        sizes = np.diff(self.first_node)
        tree = np.repeat(np.arange(len(self)), sizes)
        position = np.arange(len(tree)) - self.first_node[tree]
        is_leaf = self.column == NONE
        leads_on = (self.link > position) & (self.link < sizes[tree] - 1)
        has_answer = (self.link >= NONE) & (self.link < np.diff(self.first_share)[tree])
        require_sound(np.where(is_leaf, has_answer, leads_on).all())
        if len(self.classes):
            require_sound(np.isin(self.value[is_leaf], np.arange(len(self.classes))).all())
