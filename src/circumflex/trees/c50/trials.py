"""Runs the boosting kernel on prepared rows."""

from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.tables.encoded import Dataset
from circumflex.trees.c50 import workspace
from circumflex.trees.c50.boosting import run_trials
from circumflex.trees.c50.layout import (
    OFFER,
    ROW,
    Ensemble,
    OutOfRoomError,
    Records,
    Rules,
    Search,
    Tree,
    Workspace,
)
from circumflex.trees.c50.table import prepared

_CELLS_PER_CALL = 2_000_000  # Python sees Ctrl-C only between calls


class Run(NamedTuple):
    """What boosting leaves behind."""

    ensemble: Ensemble
    rows: Records
    forest: Tree
    rules: Rules | None


class Booster:
    """The rows of one fit, and the scratch space that its trial trees and its final run share."""

    def __init__(self, data: Dataset) -> None:
        labels = data.y.codes
        self.table, self.row_of, firsts = prepared(data.x.values, data.x.columns, labels)
        self.labels, self.copies = labels[firsts], np.bincount(self.row_of)
        self.n_classes = len(data.y.levels)
        self._make_room(1)

    def _make_room(self, room: int) -> None:
        self._sizes = sizes = workspace.sizes_of(self.table, len(self.row_of), self.n_classes, room)
        self._tree, self._notes = workspace.new_tree(sizes), workspace.new_notes(sizes)
        self._scan, self._grouping = workspace.new_scan(sizes), workspace.new_grouping(sizes)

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
        work = Workspace(
            self.table,
            self._tree,
            workspace.new_walk(self._sizes, rows),
            Search(offered, np.zeros(len(offered), OFFER), self._scan, self._grouping),
            self._notes,
            workspace.new_ensemble(self._sizes, len(self.row_of), trials, winnowing),
            self._tree if rules else workspace.new_tree(self._sizes, trials),  # rules plant no trees
        )
        space = workspace.new_rule_space(self._sizes, self.row_of, trials) if rules else None
        step = max(_CELLS_PER_CALL // (self.table.ranks.size + 1), 1)
        for done in range(0, trials, step):
            run_trials(work, space, min(done + step, trials))
        return Run(work.ensemble, rows, work.forest, space.finished if space else None)
