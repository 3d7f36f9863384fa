"""Prepares the arrays for the boosting kernels, and gathers their trees."""

import math
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.trees.boosting.layout import (
    BERNOULLI,
    MULTINOMIAL,
    NODE,
    NONE,
    STATE,
    Grown,
    Rows,
    Scratch,
    Table,
    Work,
)
from circumflex.trees.boosting.rounds import run_rounds
from circumflex.trees.boosting.trees import Trees

# Rounds run in batches of about this many visits to a cell, so that Ctrl-C is heard and little room is set aside.
_BATCH_CELLS = 50_000_000
DIVERGED = "the boosted scores grew without bound. Lower shrinkage, or raise n.minobsinnode"


class Settings(NamedTuple):
    loss: int
    rounds: int
    splits: int  # in each tree, at most
    shrinkage: float
    least_rows: int  # on the left and on the right of a split
    bag: int  # the rows drawn for each round


class Boosted(NamedTuple):
    start: Floats  # the scores before any tree
    trees: Trees
    improvements: Floats  # summed for each column


def table_of(x: Floats, levels: Ints, targets: Floats, weights: Floats) -> Table:
    """For `targets[row, score]`. `levels` counts those of each unordered factor, and is 0 for other columns."""
    if targets.shape[1] > 1:
        order = _class_leaders_first(targets)
        x, targets, weights = x[order], targets[order], weights[order]
    columns = np.array(x.T, order="C")
    is_screened = (levels == 0) & ~np.isnan(columns).any(axis=1) & (weights == 1).all()
    screened = np.flatnonzero(is_screened)
    listed = np.concatenate([screened, np.flatnonzero((levels == 0) & ~is_screened)])
    list_of = np.full(len(levels), len(listed))
    list_of[listed] = np.arange(len(listed))
    inverse_roots = 1 / np.sqrt(np.maximum(np.arange(len(x) + 1), 1))
    targets = np.array(targets.T, order="C")
    return Table(columns, targets, weights, levels, _lists(columns[listed]), list_of, screened, inverse_roots)


def boost(table: Table, settings: Settings, words: Ints) -> Boosted:
    """Draws on a stream's `words`, and leaves the table as it is."""
    splits = min(settings.splits, settings.bag // settings.least_rows)  # the bag has rows for no more
    classes, columns, most_levels = len(table.targets), len(table.x), int(table.levels.max())
    start = _starting_scores(table.targets, table.weights, settings.loss)
    work, scratch = _work(table, start, settings.bag, splits, most_levels), _scratch(table, most_levels)
    state = np.zeros(1, STATE)
    state["loss"], state["shrinkage"], state["bag"] = settings.loss, settings.shrinkage, settings.bag
    state["most_splits"], state["least_rows"] = splits, settings.least_rows

    parts, improvements = [], np.zeros(columns)
    batch = max(1, _BATCH_CELLS // (classes * splits * (table.x.size + 1000)))
    for done in range(0, settings.rounds, batch):
        grown = _room_for(classes * min(batch, settings.rounds - done), splits, most_levels)
        run_rounds(table, work, scratch, state, words, grown)
        if np.isfinite(start).all() and not np.isfinite(work.scores).all():
            raise FitError(DIVERGED)
        parts.append(_filled(grown, state["nodes"][0], state["levels"][0]))
        is_split = grown.column != NONE
        improvements += np.bincount(grown.column[is_split], grown.improvement[is_split], columns)
    return Boosted(start, Trees.joined(parts), improvements)


def _class_leaders_first(targets: Floats) -> Ints:
    """The order in which gbm draws the rows of a multinomial fit."""
    leaders = targets.argmax(axis=0)
    return np.concatenate([leaders, np.delete(np.arange(len(targets)), leaders)])


def _starting_scores(targets: Floats, weights: Floats, loss: int) -> Floats:
    if loss == MULTINOMIAL:
        return np.zeros(len(targets))
    total, weight = np.cumsum(weights * targets[0])[-1], np.cumsum(weights)[-1]  # in order, unlike `sum`
    if loss != BERNOULLI:
        return np.array([total / weight])
    if not 0 < total < weight:  # one class has all the weight, and is certain
        return np.array([np.inf if total else -np.inf])
    return np.array([math.log(total / (weight - total))])


def _lists(columns: Floats) -> Rows:
    keys = np.where(np.isnan(columns), -np.inf, columns)
    order = np.argsort(keys, axis=1)
    # That sort is quick but not stable. Sorting whole numbers puts equal values back in row order.
    rising = np.take_along_axis(keys, order, axis=1)
    order[:, 1:] += np.cumsum(rising[:, 1:] != rising[:, :-1], axis=1) << 32
    order.sort(axis=1)
    return np.vstack([order, np.arange(columns.shape[1])]).astype(np.uint32, order="C")


def _work(table: Table, start: Floats, bag: int, splits: int, levels: int) -> Work:
    rows, nodes = len(table.weights), 1 + 3 * splits
    return Work(
        scores=np.repeat(start[:, None], rows, axis=1),
        residuals=np.empty(table.targets.shape),
        weighted=np.empty(rows),
        in_bag=np.empty(rows, np.uint8),
        lists=np.empty((2, len(table.lists), bag + 1), np.uint32),
        spare=np.empty(bag, np.uint32),
        leaf_of=np.empty(rows, np.int32),
        nodes=np.zeros(nodes, NODE),
        line=np.empty(nodes, np.int64),
        goes_left=np.empty((nodes, levels), np.bool_),
    )


def _scratch(table: Table, levels: int) -> Scratch:
    columns, rows = table.x.shape
    return Scratch(
        centred=np.empty(rows),
        scales=np.empty(rows),
        bounds=np.full(columns, np.inf),  # a column that is not screened is always searched
        level_totals=np.empty(levels),
        level_weights=np.empty(levels),
        level_counts=np.empty(levels, np.int64),
        level_means=np.empty(levels),
        level_order=np.empty(levels, np.int64),
    )


def _room_for(trees: int, splits: int, levels: int) -> Grown:
    nodes = trees * (1 + 3 * splits)
    return Grown(
        roots=np.empty(trees, np.int64),
        children=np.full((nodes, 3), NONE, np.int32),
        column=np.full(nodes, NONE, np.int32),
        cut=np.zeros(nodes),
        first_level=np.full(nodes, NONE),
        goes_left=np.empty(trees * splits * levels, np.bool_),
        step=np.empty(nodes),
        improvement=np.empty(nodes),
    )


def _filled(grown: Grown, nodes: int, levels: int) -> Trees:
    splits = grown.children[:nodes], grown.column[:nodes], grown.cut[:nodes], grown.first_level[:nodes]
    return Trees(grown.roots, *splits, grown.goes_left[:levels].copy(), grown.step[:nodes])
