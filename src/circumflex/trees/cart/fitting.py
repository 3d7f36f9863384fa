"""Fits a tree: checks the data, makes room for the kernels and collects their result."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from circumflex.common.arguments import whole_number
from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.errors import FitError, InputError, listed
from circumflex.common.limits import GROUPED_LEVELS
from circumflex.tables.encoded import Column, Dataset
from circumflex.trees.cart.growth import grow_nodes
from circumflex.trees.cart.layout import (
    COLUMN,
    KEPT,
    MOST_VALUES,
    NODE,
    STATE,
    Improvements,
    Lists,
    Record,
    Records,
    Rows,
    Splits,
    Tallies,
    Work,
)
from circumflex.trees.cart.parms import DEFAULT_PARMS, Parms
from circumflex.trees.cart.tallying import TABLE_WIDTH, assign_slots
from circumflex.trees.cart.tree import CartTree, per_root_risk, plain

DEEPEST = 30
_TALLIED_CLASSES = 32  # with more, reading the tallies costs more than sorting
_MANY_ROWS = 1_000
_NO_PRIORS, _NO_LOSSES = np.empty(0), np.empty((0, 0))


class Stopping(NamedTuple):
    """rpart's limits on growth."""

    minsplit: int
    minbucket: int
    maxdepth: int


def stopping(minsplit: int | None = None, minbucket: int | None = None, maxdepth: int = DEEPEST) -> Stopping:
    """As in R's `rpart.control`, either of `minsplit` and `minbucket` sets the default of the other."""
    if minbucket is not None:
        minbucket = whole_number("minbucket", minbucket, 1)
    if minsplit is None:
        minsplit = 20 if minbucket is None else 3 * minbucket
    else:
        minsplit = whole_number("minsplit", minsplit, 2)
    return Stopping(minsplit, minbucket or round(minsplit / 3), whole_number("maxdepth", maxdepth, 1, DEEPEST))


class Fold(NamedTuple):
    """What rpart's cross-validation hands to each of its trees."""

    held_out: Bools
    alpha: float  # the least gain of a split
    largest_improvement: float


class Grown(NamedTuple):
    """A tree, and what cross-validation needs beyond it."""

    tree: CartTree
    nodes: Records
    state: Record
    work: Work


def grow(data: Dataset, cp: float, limits: Stopping, complete: bool = True, parms: Parms = DEFAULT_PARMS) -> CartTree:
    """R's `rpart()`, without its cross-validation. The outcome must have no gaps.

    A tree that is not `complete` is the same tree, found sooner. But its improvements are approximate, and it has
    surrogates only for splits on factors and on columns with gaps, so it cannot predict rows with other gaps.
    """
    return grown(data, cp, limits, complete, parms).tree


def grown(data: Dataset, cp: float, limits: Stopping, complete: bool, parms: Parms, fold: Fold | None = None) -> Grown:
    x, y = plain(data.x.values), plain(data.y.values)
    classes = int(y.max(initial=0)) + 1 if data.y.has_classes else 0
    is_plain = data.weights is None and parms == DEFAULT_PARMS
    may_tally = is_plain and not complete and classes <= _TALLIED_CLASSES
    columns, most_levels = _describe(data.x.columns, may_tally)
    tallies, tallied_columns = _tallies(x, columns, classes)
    if not len(y) or (columns["has_gaps"][0] and len(usable_rows(data)) < len(y)):
        return _grown_on_usable_rows(data, cp, limits, complete, parms)
    if data.weights is not None and not data.weights.any():
        raise FitError("No row has any weight, so there is nothing to grow a tree from.")
    if most_levels > GROUPED_LEVELS:
        check_levels(data)

    # Each split takes a row or more from a node of at least minsplit. Memory that stays unused costs nothing.
    room = 2 * max(len(y) - limits.minsplit + 1, 0) + 1
    nodes, class_counts = np.empty(room, NODE), np.empty((room, len(data.y.levels)))
    splits = _room_for_splits(room, most_levels)
    improvements = Improvements(np.empty((room, KEPT), np.int64), np.empty((room, KEPT)))
    state = np.array([(len(y), classes, *limits, cp, complete, is_plain, tallied_columns, False, 0, 0, 0, 0)], STATE)
    priors, class_scales = (_NO_PRIORS, None) if is_plain or not classes else parms.priors(data.y)
    lists, work = _lists(x, y, data.weights, columns), _work(len(columns), classes, most_levels, priors, parms)
    if fold is not None:
        _hold_out(fold, lists, state[0])
    count = grow_nodes(
        lists, work, tallies, np.empty(len(y), np.int8), state, nodes, class_counts, splits, improvements
    )
    tree = _tree(data, nodes[:count], class_counts, class_scales, splits, improvements, state[0])
    return Grown(tree, nodes[:count], state[0], work)


def check_levels(data: Dataset) -> None:
    """Refuses a factor whose groupings are too many to try."""
    if not data.y.has_classes or data.y.values.max(initial=0) < 2:
        return
    for column, codes in zip(data.x.columns, data.x.values.T, strict=True):
        if column.kind == "factor" and (present := len(np.unique(codes[~np.isnan(codes)]))) > GROUPED_LEVELS:
            raise InputError(
                f"The factor {listed([column.name])} has {present} levels. With three classes or more, CART tries "
                f"every way to group them, which takes too long beyond {GROUPED_LEVELS}. Merge its rare levels, "
                "make it an ordered factor, or train with a formula, which turns it into dummy columns."
            )


def usable_rows(data: Dataset) -> Ints:
    """The rows that have at least one predictor. rpart keeps the others only if there are case weights."""
    if data.weights is not None:
        return np.arange(len(data))
    return np.flatnonzero(~np.isnan(data.x.values).all(axis=1))


def _grown_on_usable_rows(data: Dataset, cp: float, limits: Stopping, complete: bool, parms: Parms) -> Grown:
    rows = usable_rows(data)
    if not len(rows):
        raise FitError("No row has a value for any predictor, so there is nothing to grow a tree from.")
    result = grown(data.take(rows), cp, limits, complete, parms)
    return result._replace(tree=replace(result.tree, empty_rows=len(data) - len(rows)))


def _describe(columns: tuple[Column, ...], may_tally: bool) -> tuple[Records, int]:
    """A record for each column, and the most levels that an unordered factor has."""
    records = np.zeros(len(columns), COLUMN)
    records["is_tallied"] = may_tally
    levels_so_far = most_levels = 0
    for j, column in enumerate(columns):
        if column.kind == "ordered":
            records["is_ordered"][j] = True
        elif column.kind == "factor":
            records["is_tallied"][j] = False
            records["levels"][j], records["first_level"][j] = len(column.levels), levels_so_far
            levels_so_far += len(column.levels)
            most_levels = max(most_levels, len(column.levels))
    return records, most_levels


def _tallies(x: Floats, columns: Records, classes: int) -> tuple[Tallies, int]:
    """Also gives the number of columns that are tallied, and completes their records."""
    slots, values = np.empty(x.shape, np.uint32), np.empty(len(columns) * (MOST_VALUES + 1))
    tables, room = np.full((len(columns), TABLE_WIDTH), np.nan), np.empty((3, len(columns), TABLE_WIDTH), np.uint32)
    tallied_columns, used = assign_slots(x, columns, tables, room, slots, values)
    counts = np.empty((DEEPEST, classes or 1, used), np.int32)
    return Tallies(slots, values, counts, np.empty(used), np.empty((4, MOST_VALUES))), tallied_columns


def _lists(x: Floats, y: Floats, weights: Floats | None, columns: Records) -> Lists:
    n = len(y)
    by_column = np.empty((len(columns) + 1, n), np.uint32)
    by_column[-1] = np.arange(n)
    if n >= _MANY_ROWS and not columns["is_tallied"].all():
        _list_columns_without_ties(x, columns, by_column)
    return Lists(
        x,
        y,
        np.ones(n) if weights is None else plain(weights),
        columns,
        rows=by_column[-1],
        by_column=by_column,
        stretch=np.zeros(n, np.uint32),
        spare=np.empty((2, n), np.uint32),
        gathered=np.empty((3, n)),
    )


def _hold_out(fold: Fold, lists: Lists, state: Record) -> None:
    """Moves a fold's rows to the end of the lists, which keep their order."""
    state["rows"] = lists.stretch[fold.held_out] = np.count_nonzero(~fold.held_out)
    state["alpha"], state["largest_improvement"] = fold.alpha, fold.largest_improvement
    for j in [*np.flatnonzero(lists.columns["is_listed"]).tolist(), -1]:
        rows = lists.by_column[j]
        rows[:] = rows[np.argsort(fold.held_out[rows], kind="stable")]


def _list_columns_without_ties(x: Floats, columns: Records, by_column: Rows) -> None:
    """Without ties every sort agrees. numpy's is quicker than rpart's, which is quadratic on nearly sorted values."""
    for j in np.flatnonzero(~columns["is_tallied"] & ~columns["is_ordered"] & (columns["levels"] == 0)):
        keys = np.nan_to_num(x[:, j])
        if len(np.unique(keys[:_MANY_ROWS])) == _MANY_ROWS:  # spares most columns with ties a wasted sort
            by_column[j] = np.argsort(keys)
            ordered = keys[by_column[j]]
            columns["is_listed"][j] = (ordered[1:] > ordered[:-1]).all()


def _work(n_columns: int, classes: int, most_levels: int, priors: Floats, parms: Parms) -> Work:
    return Work(
        priors,
        losses=_NO_LOSSES if parms.loss is None else np.array(parms.loss),
        by_information=parms.split == "information",
        class_weights=np.empty((2, classes)),
        side_counts=np.empty((2, classes)),
        level_totals=np.empty((most_levels, 4 + classes)),
        level_order=np.empty(most_levels, np.int64),
        level_sides=np.empty(n_columns * most_levels, np.int8),
    )


def _room_for_splits(room: int, most_levels: int) -> Splits:
    shape = (room, 1 + KEPT)
    level_sides = np.empty(room // 2 * (1 + KEPT) * most_levels, np.int8)
    return Splits(
        np.empty(shape, np.int64), np.empty(shape), np.empty(shape, np.int8), np.empty(shape, np.int64), level_sides
    )


def _tree(
    data: Dataset,
    nodes: Records,
    class_counts: Floats,
    class_scales: Floats | None,
    splits: Splits,
    improvements: Improvements,
    state: Record,
) -> CartTree:
    count, risk, gain = len(nodes), nodes["risk"], nodes["complexity"]
    arrays = {
        "rows": nodes["end"] - nodes["start"],
        "right": nodes["right"],
        "value": nodes["value"],
        "risk": risk,
        "gain": gain,
        "class_counts": class_counts[:count],
        "split_column": splits.column[:count],
        "split_cut": splits.cut[:count],
        "split_below": splits.below[:count],
        "split_first_level": splits.first_level[:count],
        "level_sides": splits.level_sides[: state["levels_used"]],
        "improved_column": improvements.column[:count],
        "improvement": improvements.amount[:count],
    }
    if state["complete"]:  # any other tree is soon dropped, so it may hold on to the room that it grew in
        arrays = {name: array.copy() for name, array in arrays.items()}
    cp = float(state["alpha"] if count > 1 else gain[0]) * per_root_risk(risk)
    return CartTree(data.x.columns, data.y.levels, **arrays, cp=cp, class_scales=class_scales)
