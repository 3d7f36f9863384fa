"""Allocates the arrays of a fit, and runs the boosting kernel on them.

Arrays whose need cannot be known ahead are `room` times their usual length.
"""

from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.tables.encoded import Dataset
from circumflex.trees.c50 import layout
from circumflex.trees.c50.boosting import run_trials
from circumflex.trees.c50.layout import (
    NUMERIC,
    OFFER,
    ROW,
    Ensemble,
    OutOfRoomError,
    Positions,
    Records,
    Rules,
    Search,
    Table,
    Tree,
    Workspace,
)
from circumflex.trees.c50.numeric_tests import LANES
from circumflex.trees.c50.pruning import control_of
from circumflex.trees.c50.table import prepared, relative_weights

_CELLS_PER_CALL = 2_000_000  # Python sees Ctrl-C only between calls
_MOST_VOTES = 1000


class Run(NamedTuple):
    """What boosting leaves behind."""

    ensemble: Ensemble
    rows: Records
    forest: Tree
    rules: Rules | None


class Booster:
    """The rows of one fit, and the scratch space that its trial trees and its final run share."""

    def __init__(self, data: Dataset, min_cases: int, cf: float) -> None:
        labels, weights = data.y.codes, None if data.weights is None else relative_weights(data.weights)
        self.table, self.row_of, firsts = prepared(data.x.values, data.x.columns, labels, weights)
        self.labels, self.copies = labels[firsts], np.bincount(self.row_of)
        self.n_classes = len(data.y.levels)
        self._weights = None if weights is None else weights[firsts]
        self._control = control_of(min_cases, cf)
        self._make_room(1)

    def _make_room(self, room: int) -> None:
        self._sizes = sizes = _sizes_of(self.table, len(self.row_of), self.n_classes, room)
        self._tree, self._notes = _new_tree(sizes), _new_notes(sizes)
        self._scan, self._grouping = _new_scan(sizes), _new_grouping(sizes)

    def run(self, copies: Ints, offered: Ints, trials: int, rules: bool = False, winnowing: bool = False) -> Run:
        """Boosts on the offered columns, with each distinct row taken `copies` times."""
        while True:
            try:
                return self._attempt(copies, offered, trials, rules, winnowing)
            except OutOfRoomError:
                self._make_room(4 * self._sizes.room)

    def _attempt(self, copies: Ints, offered: Ints, trials: int, rules: bool, winnowing: bool) -> Run:
        rows = np.zeros(len(copies), ROW)
        rows["weight"], rows["copies"], rows["label"] = copies > 0, copies, self.labels
        if self._weights is not None:
            rows["weight"] *= self._weights
        least = max(self._control.min_cases / 2, 2.0) if winnowing else self._control.min_cases
        scan, grouping = self._scan._replace(min_cases=least), self._grouping._replace(min_cases=least)
        work = Workspace(
            self.table,
            self._tree,
            _new_walk(self._sizes, rows, self._control._replace(min_cases=least)),
            Search(offered, np.zeros(len(offered), OFFER), scan, grouping),
            self._notes,
            _new_ensemble(self._sizes, len(self.row_of), trials, winnowing, self._weights is not None),
            self._tree if rules else _new_tree(self._sizes, trials),  # rules plant no trees
        )
        space = _new_rule_space(self._sizes, self.row_of, trials) if rules else None
        step = max(_CELLS_PER_CALL // (self.table.ranks.size + 1), 1)
        for done in range(0, trials, step):
            run_trials(work, space, min(done + step, trials))
        return Run(work.ensemble, rows, work.forest, space.finished if space else None)


class Sizes(NamedTuple):
    rows: int  # distinct
    classes: int
    columns: int
    values: int  # the most in a numeric column
    levels: int  # the most in a factor
    nodes: int  # in one tree
    room: int


def _sizes_of(table: Table, n_rows: int, n_classes: int, room: int) -> Sizes:
    n_columns, n_distinct = table.ranks.shape
    counts = table.columns["levels"]
    in_factors = counts * (table.columns["kind"] != NUMERIC)
    values, levels = max((counts - in_factors).tolist(), default=0), max(in_factors.tolist(), default=0)
    return Sizes(n_distinct, n_classes, n_columns, values, levels, room * (min(2 * n_distinct, n_rows) + 32), room)


def _new_tree(sizes: Sizes, trees: int = 1) -> layout.Tree:
    nodes = trees * sizes.nodes
    return layout.Tree(
        np.empty(nodes, layout.NODE),
        np.empty((nodes, sizes.classes)),
        np.empty(_level_room(sizes, nodes), np.int32),
        np.zeros(1, layout.USED),
    )


def _new_walk(sizes: Sizes, rows: Records, control: layout.Control) -> layout.Walk:
    order = np.empty(sizes.rows, np.uint32)
    return layout.Walk(rows, order, np.empty(sizes.nodes, layout.VISIT), np.empty(sizes.classes), control)


def _new_notes(sizes: Sizes) -> layout.Notes:
    return layout.Notes(
        pooled=np.empty((sizes.nodes, sizes.classes)),
        listed=np.empty(sizes.nodes, np.int64),
        cheapest=np.empty(sizes.nodes, np.int64),
        pending=np.empty(sizes.nodes, layout.PENDING),
        tested=np.empty(sizes.columns, np.bool_),
    )


def _new_scan(sizes: Sizes) -> layout.Scan:
    terms = sizes.values * (sizes.classes + 1) + LANES
    return layout.Scan(
        cases=np.empty(sizes.rows, layout.CASE),
        slots=np.empty(sizes.classes, np.uint32),
        sums=np.empty((3, sizes.classes)),
        histogram=np.zeros((sizes.values + 1, sizes.classes)),
        occupied=np.zeros(sizes.values // 64 + 1, np.uint64),
        ranks=np.empty(sizes.values, np.uint32),
        below=np.zeros(terms),
        above=np.zeros(terms),
        terms=np.empty(terms, np.float32),
        impurities=np.empty(sizes.values),
        shortlist=np.empty(sizes.values, np.int64),
        min_cases=np.nan,  # each run sets it
    )


def _new_grouping(sizes: Sizes) -> layout.Grouping:
    return layout.Grouping(
        class_weights=np.empty((sizes.levels, sizes.classes)),
        blocks=np.empty(sizes.levels, layout.BLOCK),
        sums=np.empty((3, sizes.classes)),
        standing=np.empty(sizes.levels, np.int64),
        position=np.empty(sizes.levels, np.int64),
        merged=np.empty((sizes.levels, sizes.levels)),
        stirling=np.empty(sizes.levels + 1),
        offered_maps=np.empty((sizes.columns, sizes.levels), np.int32),
        min_cases=np.nan,
    )


def _new_ensemble(sizes: Sizes, n_rows: int, trials: int, winnowing: bool, weighted: bool) -> layout.Ensemble:
    """The floor on gains moves from their mean to the cost of naming a column as the classes get more rows."""
    plenty = np.float32(min(max((n_rows // sizes.classes - 500) / 500, 0), 1))
    shares = (0, 0) if winnowing else (1 - plenty, np.float32(0.9 * float(plenty)))
    plan = np.array([(n_rows, trials, *shares, not winnowing, weighted, np.inf, 1, 0, False)], layout.PLAN)
    return layout.Ensemble(
        plan,
        votes=np.zeros((sizes.rows, sizes.classes)),
        ends=np.zeros(trials + 1, np.int64),
        defaults=np.zeros(trials, np.int64),
        grown_on=np.zeros(sizes.columns, np.bool_),
    )


def _new_rule_space(sizes: Sizes, row_of: Positions, trials: int) -> layout.RuleSpace:
    words, depth = -(-sizes.rows // 64), 64 * sizes.room
    drafting = layout.Drafting(
        path=np.empty(depth, layout.STEP),
        kept=np.empty(depth, np.uint32),
        fails=np.empty((depth, words), np.uint64),
        once=np.empty(words, np.uint64),
        twice=np.empty(words, np.uint64),
        counted=np.empty(words, np.uint64),
        prices=np.empty(sizes.columns, layout.PRICE),
        log_factorials=np.empty(max(sizes.nodes, sizes.levels, depth) + 2),
        class_weights=np.empty(sizes.classes),
    )
    links = sizes.room * sizes.rows * (32 + int(sizes.rows**0.5)) + 64
    choice = layout.Choice(
        moves=np.empty(sizes.nodes, layout.MOVE),
        covered=np.empty(links, np.uint32),
        links=np.empty(links, layout.LINK),
        standings=np.empty(sizes.rows, layout.STANDING),
        votes=np.empty((sizes.rows, sizes.classes), np.int64),
        ranking=np.empty(sizes.nodes, np.int64),
        first_by_vote=np.empty(_MOST_VOTES + 1, np.int64),
        touched=np.zeros(len(row_of) // 64 + 1, np.uint64),
    )
    ends = np.zeros(sizes.rows + 1, np.int64)
    np.bincount(row_of).cumsum(out=ends[1:])
    copies = layout.Copies(row_of, row_of.argsort().astype(np.uint32), ends)
    candidates, finished = _new_rules(sizes, sizes.nodes), _new_rules(sizes, trials * sizes.nodes // 4)
    return layout.RuleSpace(candidates, finished, drafting, choice, copies)


def _new_rules(sizes: Sizes, count: int) -> layout.Rules:
    return layout.Rules(
        np.empty(count, layout.RULE),
        np.empty(6 * count, layout.CONDITION),
        np.empty(_level_room(sizes, 6 * count), np.bool_),
        np.zeros(1, layout.USED),
    )


def _level_room(sizes: Sizes, tests: int) -> int:
    return tests * min(sizes.levels, 16) + sizes.room * sizes.levels
