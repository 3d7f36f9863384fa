"""Prepares the kernels' arrays, grows a forest, and collects what its out-of-bag rows say."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from circumflex.common import extended
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, InputError
from circumflex.common.kernels import kernel
from circumflex.stream import Stream
from circumflex.trees.forest.classification import grow_class_trees
from circumflex.trees.forest.findings import Findings
from circumflex.trees.forest.forest import Forest, level_bytes, new_descent
from circumflex.trees.forest.layout import END, NO_SPLIT, NONE, ONE_CLASS, Lists, Nodes, OutOfBag, Plan, Table, Work
from circumflex.trees.forest.permutation import add_losses
from circumflex.trees.forest.regression import grow_regression_trees
from circumflex.trees.forest.settings import Settings
from circumflex.trees.forest.sorting import sort_columns

_BATCH_NODES = 100_000  # after so many the kernel returns, so that Python can notice an interrupt
_DIVIDED_PER_ORDERED = 4  # so many lists are divided in the time that one is put in order
_PATIENCE = 100  # times the number of tries that it takes to draw a given predictor
_LEAST_EXPONENT = -200  # of 2: below it, squared errors and their squares could vanish
_SORTING_DEPTH = 64
_NEVER_ENDS = "no forest can be grown. R would try for ever."


def grow_forest(
    x: Floats, levels: Ints, y: Floats, settings: Settings, stream: Stream, is_reported: bool
) -> tuple[Forest, Findings | None]:
    """`y` holds numbers, or positions among the classes. Unless the forest is reported, it has no findings."""
    classes = len(settings.priors)
    centre, unit = (0.0, 1.0) if classes else _centre_and_unit(y)
    table = _table(x, levels, (y - centre) / unit, classes)
    if classes and (table.x == table.x[:, :1]).all():
        raise InputError(
            f"Every predictor is constant in the rows of a fit, so {_NEVER_ENDS} Add predictors that vary."
        )
    plan = _plan(table, settings, is_reported)
    found = _nothing_found(table, classes, settings.ntree)
    sizes, nodes = _grow(table, plan, found, stream, settings.permutations)
    is_leaf = nodes.steps == 0
    if classes:
        nodes.values[is_leaf & (nodes.values == NONE)] = 0  # an empty leaf's vote may have no winner
    else:
        np.multiply(nodes.values, unit, out=nodes.values, where=is_leaf)
        np.add(nodes.values, centre, out=nodes.values, where=is_leaf)
    findings = _findings(found, y, centre, unit, settings.permutations > 0) if is_reported else None
    return Forest(levels, classes, sizes, *nodes), findings


def _centre_and_unit(y: Floats) -> tuple[float, float]:
    """R reads whole numbers as integers, whose mean it does not refine. A unit of 2ⁿ changes no digit."""
    is_whole = bool(((y == np.round(y)) & (np.abs(y) < 2**31)).all())
    centre = _quotient(extended.total(y.copy()), float(len(y))) if is_whole else extended.mean(y.copy())
    exponent = int(np.frexp(np.abs(y - centre).max())[1])
    return centre, 2.0**exponent if exponent < _LEAST_EXPONENT else 1.0


@kernel
def _quotient(total: float, count: float) -> float:
    return extended.to_double(extended.divide(extended.from_double(total), extended.from_double(count)))


def _table(x: Floats, levels: Ints, y: Floats, classes: int) -> Table:
    """A gap stands for its column's median or commonest level."""
    columns, fills = np.array(x.T, order="C"), np.zeros(len(levels))
    for position, values in enumerate(columns):
        is_gap = np.isnan(values)
        if len(known := np.sort(values[~is_gap])):
            median = known[(len(known) - 1) // 2] / 2 + known[len(known) // 2] / 2
            fills[position] = np.bincount(known.astype(np.int64)).argmax() if levels[position] else median
        values[is_gap] = fills[position]
    return Table(columns, levels, fills, y, (y if classes else np.zeros(len(y))).astype(np.uint32))


def _plan(table: Table, settings: Settings, is_reported: bool) -> Plan:
    rows, drawn = len(table.y), int(settings.sampsize.sum())
    return Plan(
        mtry=settings.mtry,
        nodesize=settings.nodesize,
        most_nodes=2 * min(settings.maxnodes or drawn + 1, drawn + 1) - 1,
        replace=settings.replace,
        strata_rows=np.argsort(settings.strata, kind="stable").astype(np.uint32),
        strata_starts=np.concatenate([[0], np.cumsum(np.bincount(settings.strata, minlength=len(settings.sampsize)))]),
        sizes=settings.sampsize,
        class_weights=settings.priors * rows / np.bincount(table.classes),  # not always 1, for rounding
        cutoffs=settings.cutoffs,
        most_discards=_PATIENCE * (1 + len(table.x) // settings.mtry),
        is_reported=is_reported,
    )


def _grow(table: Table, plan: Plan, found: OutOfBag, stream: Stream, permutations: int) -> tuple[Ints, Nodes]:
    """Grows the trees in batches, or singly if each is followed by permutations."""
    classes, levels = len(plan.cutoffs), int(table.levels.max())
    level_totals = np.empty((levels, classes)) if levels else None
    grow = partial(grow_class_trees, level_totals=level_totals) if classes else grow_regression_trees
    work, descent = _work(table, plan), new_descent(len(table.y))
    shared = table, plan, _lists(table, plan, work), work, descent, found
    sizes, done = np.zeros(len(found.errors), np.int64), 0
    batches: list[list[NDArray[Any]]] = [[] for _ in Nodes._fields]
    while done < len(sizes):
        wanted = 1 if permutations else len(sizes) - done
        nodes = _room(min(plan.most_nodes + _BATCH_NODES, plan.most_nodes * wanted), table.levels)
        first, done = done, grow(stream.words, *shared, nodes, done, sizes[: done + wanted])
        if done == ONE_CLASS:
            raise FitError("one sample after another held a single class. Raise sampsize, or give one for each class")
        if done == NO_SPLIT:
            raise InputError(f"One sample after another could not be split, so {_NEVER_ENDS} Raise sampsize or mtry.")
        for parts, field in zip(batches, nodes, strict=True):
            parts.append(np.asarray(field)[: sizes[first:done].sum()].copy())
        if permutations:
            used = np.flatnonzero(np.bincount(nodes.columns[nodes.steps > 0]))
            left_out = len(table.y) - int(work.stretches[0, END])
            if plan.is_reported:
                add_losses(stream.words, table, descent, found, nodes, left_out, used, permutations)
            else:
                stream.runif(left_out * len(used) * permutations)
    return sizes, Nodes(*(np.concatenate(batches.pop(0)) for _ in Nodes._fields))  # each is freed once it is joined


def _room(nodes: int, levels: Ints) -> Nodes:
    return Nodes(
        steps=np.zeros(nodes, np.int32),
        columns=np.zeros(nodes, np.int32),
        values=np.zeros(nodes),
        gaps_go_left=np.zeros(nodes, np.bool_),
        left_levels=np.zeros((nodes, level_bytes(levels)), np.uint8),
    )


def _work(table: Table, plan: Plan) -> Work:
    (columns, rows), drawn, classes = table.x.shape, int(plan.sizes.sum()), len(plan.cutoffs)
    levels = int(table.levels.max())
    return Work(
        sample=np.empty(drawn, np.uint32),
        pool=np.empty(max(rows, columns), np.uint32),
        weights=np.empty(rows),
        deviations=np.empty(rows),
        stretches=np.empty((plan.most_nodes, 6), np.int64),
        totals=np.empty((plan.most_nodes, classes)),
        sides=np.empty((2, classes)),
        entries=np.empty((2, drawn), np.uint32),
        by_level=np.empty((3, levels)),
        keys=np.empty(max(rows, drawn, levels)),
        order=np.empty(max(rows, drawn, levels), np.uint32),
        ranges=np.empty((_SORTING_DEPTH, 2), np.int64),
    )


def _lists(table: Table, plan: Plan, work: Work) -> Lists:
    (columns, rows), numeric = table.x.shape, np.flatnonzero(table.levels == 0)
    sorted_rows, places = np.empty((2, columns, rows), np.uint32)
    sort_columns(table.x, sorted_rows, work.keys, work.ranges)
    np.put_along_axis(places, sorted_rows, np.arange(rows), axis=1)
    is_on_demand = plan.mtry * _DIVIDED_PER_ORDERED < columns
    return Lists(
        rows=np.empty((2, columns + 1, rows + 1), np.uint32),
        divided=numeric[:0] if is_on_demand else numeric,
        is_on_demand=is_on_demand,
        sorted_rows=sorted_rows,
        places=places,
        marks=np.zeros(rows // 64 + 1, np.uint64),
        marked_words=np.zeros(rows // 64**2 + 1, np.uint64),
        goes_right=np.zeros(rows, np.uint8),
    )


def _nothing_found(table: Table, classes: int, trees: int) -> OutOfBag:
    columns, rows = table.x.shape
    return OutOfBag(
        times=np.zeros(rows, np.int64),
        totals=np.zeros((rows, max(classes, 1))),
        scores=np.zeros((rows, classes)),
        voted=np.full(rows, NONE),
        errors=np.zeros((trees, classes + 1)),
        impurity=np.zeros(columns),
        losses=np.zeros((2, columns, classes + 1)),
        counts=np.zeros((3, classes + 1)),
        kept=np.zeros(rows),
    )


def _findings(found: OutOfBag, y: Floats, centre: float, unit: float, is_permuted: bool) -> Findings:
    trees, has_classes = len(found.errors), found.scores.shape[1] > 0
    if has_classes:
        predicted = np.where(found.voted == NONE, np.nan, found.voted)
    else:
        predicted = np.where(found.times == 0, np.nan, found.totals[:, 0] * unit + centre)
    losses, squares = found.losses / trees
    loss_errors = np.sqrt(np.maximum(squares - losses * losses, 0) / trees)
    permuted = (losses * unit**2, loss_errors * unit**2) if is_permuted else (None, None)
    return Findings(y - centre, predicted, found.errors * unit**2, found.impurity / trees * unit**2, *permuted)
