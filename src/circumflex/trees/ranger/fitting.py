"""Grows a forest in batches of trees. Each tree has its own generator, so batches can grow side by side."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.stored import stored
from circumflex.trees.ranger import layout
from circumflex.trees.ranger.bagging import Bagging, plan_bagging
from circumflex.trees.ranger.forest import Forest, Tally
from circumflex.trees.ranger.growth import grow_trees
from circumflex.trees.ranger.layout import BEST_CUT, MAXSTAT, NONE, RANDOM_CUT, Rules, Table, Trees
from circumflex.trees.ranger.permutation import permutation_losses

SEARCHES = {"gini": BEST_CUT, "variance": BEST_CUT, "extratrees": RANDOM_CUT, "maxstat": MAXSTAT}
_BATCH_ROWS = 100_000  # summed over its trees


@stored("RangerSettings")
@dataclass(frozen=True)
class Settings:
    """ranger's arguments."""

    mtry: int
    splitrule: str
    min_node_size: int
    probability: bool = False
    num_trees: int = 500
    max_depth: int = 0  # no limit
    replace: bool = True
    sample_fraction: float = 1.0
    importance: str = "none"
    oob_error: bool = True
    num_threads: int = 1


class Grown(NamedTuple):
    forest: Forest
    importance: Floats | None
    out_of_bag: Tally | None


class _Batch(NamedTuple):
    trees: Trees
    in_bag: Bools
    credited: Ints  # the column that each of the credits goes to
    credits: Floats  # terms of the importance, in the order in which R adds them


def grow_forest(
    x: Floats, y: Floats, has_classes: bool, level_counts: Ints, weights: Floats | None, settings: Settings, seed: int
) -> Grown:
    """`level_counts` is 0 for a column that is cut. A column that is split into groups holds levels from 0."""
    classes = np.empty(0, np.int64)
    if has_classes:
        y, classes = pd.factorize(y.astype(np.int64))
    x, search = np.require(x, np.float64, ["C", "W"]), SEARCHES[settings.splitrule]
    grower = _Grower(
        x,
        _table(x, y.astype(np.float64), level_counts, search),
        Rules(
            search,
            len(classes),
            settings.probability,
            settings.mtry,
            settings.min_node_size,
            settings.max_depth or len(x),
        ),
        plan_bagging(len(x), settings.sample_fraction, settings.replace, weights),
        settings.importance,
        seed,
    )
    step = max(min(_BATCH_ROWS // len(x), -(-settings.num_trees // settings.num_threads)), 1)
    batches = [range(settings.num_trees)[first : first + step] for first in range(0, settings.num_trees, step)]

    parts, importance = [], np.zeros(x.shape[1])
    out_of_bag = Tally(x, level_counts > 0, classes) if settings.oob_error else None
    with ThreadPoolExecutor(settings.num_threads) as pool:
        for batch in (pool.map if settings.num_threads > 1 else map)(grower.grow, batches):
            parts.append(batch.trees)
            np.add.at(importance, batch.credited, batch.credits)
            if out_of_bag:
                out_of_bag.add(batch.trees, batch.in_bag)
    forest = Forest(*_joined(parts), level_counts > 0, classes)
    return Grown(forest, None if settings.importance == "none" else importance / settings.num_trees, out_of_bag)


def _table(x: Floats, y: Floats, level_counts: Ints, search: int) -> Table:
    by_column = np.array(x.T, order="C")
    ranked = [] if search == RANDOM_CUT else [*by_column, y] if search == MAXSTAT else list(by_column)
    ranks = np.empty((len(ranked), len(y)), np.uint32)
    distinct = np.empty(ranks.shape)
    counts = np.empty(len(ranked), np.int64)
    for column, values in enumerate(ranked):
        rising, ranks[column] = np.unique(values, return_inverse=True)
        counts[column] = len(rising)
        distinct[column, : len(rising)] = rising
    return Table(by_column, y, ranks, distinct, counts, level_counts)


@dataclass(frozen=True, eq=False)
class _Grower:
    x: Floats
    table: Table
    rules: Rules
    bagging: Bagging
    importance: str
    seed: int

    def grow(self, numbers: range) -> _Batch:
        (rows, columns), entries, classes = self.x.shape, self.bagging.size, self.rules.classes
        bags = self.bagging.draw(self.seed, numbers)
        node, cells = layout.empty_node(entries, classes), layout.empty_cells(rows, entries)
        work = layout.empty_work(rows, columns, entries)
        room = layout.empty_trees(len(numbers), entries, classes)
        gains = np.empty(len(room.value))
        p_values = np.empty(columns) if self.rules.search == MAXSTAT else None
        grow_trees(self.table, self.rules, bags.samples, bags.generators, node, cells, work, room, gains, p_values)
        trees = _trimmed(room)

        credited, credits = np.empty(0, np.int64), np.empty(0)
        if self.importance == "impurity":
            splits = np.flatnonzero(trees.column != NONE)
            credited, credits = trees.column[splits].astype(np.int64), gains[splits]
        elif self.importance == "permutation":
            is_grouped = self.table.level_counts > 0
            credits = permutation_losses(trees, bags, is_grouped, self.x, self.table.y, classes > 0).ravel()
            credited = np.tile(np.arange(columns), len(numbers))
        return _Batch(trees, bags.in_bag, credited, credits)


def _trimmed(room: Trees) -> Trees:
    nodes, shares = room.first_node[-1], room.first_share[-1]
    return room._replace(
        column=room.column[:nodes].copy(),
        link=room.link[:nodes].copy(),
        value=room.value[:nodes].copy(),
        gaps_right=room.gaps_right[:nodes].copy(),
        shares=room.shares[:shares].copy(),
    )


def _joined(parts: list[Trees]) -> Trees:
    def starts(each: list[Ints]) -> Ints:
        return np.concatenate([[0], *map(np.diff, each)]).cumsum()

    return Trees(
        first_node=starts([part.first_node for part in parts]),
        first_share=starts([part.first_share for part in parts]),
        column=np.concatenate([part.column for part in parts]),
        link=np.concatenate([part.link for part in parts]),
        value=np.concatenate([part.value for part in parts]),
        gaps_right=np.concatenate([part.gaps_right for part in parts]),
        shares=np.concatenate([part.shares for part in parts]),
    )
