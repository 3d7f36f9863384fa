"""Runs the boosting kernel on prepared rows."""

from typing import NamedTuple

import numpy as np

from circumflex.arrays import Floats, Ints
from circumflex.trees.c50 import workspace
from circumflex.trees.c50.boosting import run_trials
from circumflex.trees.c50.layout import ROW, Ensemble, OutOfRoomError, Positions, Records, Rules, Table, Tree

_CELLS_PER_CALL = 2_000_000  # Python sees Ctrl-C only between calls


class Sample(NamedTuple):
    """The rows of one fit."""

    table: Table
    row_of: Positions  # the distinct row that each given row is
    labels: Ints  # of the distinct rows
    n_classes: int


class Run(NamedTuple):
    """What boosting leaves behind."""

    ensemble: Ensemble
    rows: Records
    forest: Tree
    rules: Rules | None


def boosted(
    sample: Sample, copies: Ints | Floats, offered: Ints, trials: int, rules: bool = False, winnowing: bool = False
) -> Run:
    """Boosts on the offered columns, with each distinct row taken `copies` times."""
    room = 1
    while True:
        try:
            return _attempt(sample, copies, offered, trials, rules, winnowing, room)
        except OutOfRoomError:
            room *= 4


def _attempt(
    sample: Sample, copies: Ints | Floats, offered: Ints, trials: int, rules: bool, winnowing: bool, room: int
) -> Run:
    table, n_rows = sample.table, len(sample.row_of)
    rows = np.zeros(len(copies), ROW)
    rows["weight"], rows["copies"], rows["label"] = copies > 0, copies, sample.labels
    sizes = workspace.sizes_of(table, n_rows, sample.n_classes, room)
    tree, walk, notes = workspace.new_tree(sizes), workspace.new_walk(sizes, rows), workspace.new_notes(sizes)
    search, ensemble = workspace.new_search(sizes, offered), workspace.new_ensemble(sizes, n_rows, trials, winnowing)
    forest = workspace.new_tree(sizes, 0 if rules else trials)
    space = workspace.new_rule_space(sizes, sample.row_of, trials) if rules else None
    step = max(_CELLS_PER_CALL // (table.ranks.size + 1), 1)
    for done in range(0, trials, step):
        run_trials(table, tree, walk, search, notes, ensemble, forest, space, min(done + step, trials))
    return Run(ensemble, rows, forest, space.finished if space else None)
