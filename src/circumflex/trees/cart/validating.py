"""rpart's own cross-validation, which gives each row of the cp table its `xerror` and `xstd`."""

from dataclasses import replace

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset
from circumflex.trees.cart.fitting import Fold, Grown, Stopping, grown, usable_rows
from circumflex.trees.cart.layout import IN_RISK, LEFT, NONE
from circumflex.trees.cart.parms import Parms
from circumflex.trees.cart.tree import CartTree, per_root_risk

_BLOCK_CELLS = 2**20


def cross_validated(data: Dataset, cp: float, limits: Stopping, parms: Parms, folds: int, stream: Stream) -> CartTree:
    """R's `rpart()` with `xval=folds`. As in R, the folds are drawn even for a tree without splits."""
    whole = grown(data, cp, limits, True, parms)
    tree, data = whole.tree, data.take(usable_rows(data))
    fold_of = stream.sample(len(data)) % folds
    if tree.leaves == 1:
        return replace(tree, held_out_errors=np.full((1, 2), np.nan))

    weights = np.ones(len(data)) if data.weights is None else data.weights
    gains = np.append(tree.falling_gains(), whole.state["alpha"])
    thresholds = np.append(10 * gains[0], np.sqrt(gains[:-1] * gains[1:]))
    alpha, weight, state = whole.state["alpha"], weights.cumsum()[-1], whole.state
    totals, squares = np.zeros((2, len(gains)))
    for fold in range(min(folds, len(data))):
        held_out = fold_of == fold
        before, weight = weight, weights[~held_out].cumsum()[-1]
        alpha, thresholds = alpha * (weight / before), thresholds * (weight / before)
        part = grown(data, 0.0, limits, False, parms, Fold(held_out, alpha, state["largest_improvement"]))
        state, blocks = part.state, held_out.sum() * len(gains) // _BLOCK_CELLS + 1
        for rows in np.array_split(np.flatnonzero(held_out), blocks):
            errors = _errors(part, data, rows, thresholds)
            totals += (errors * weights[rows]).sum(axis=1)
            squares += (errors * errors * weights[rows]).sum(axis=1)
    spreads = np.sqrt(np.maximum(squares - totals * totals / weights.sum(), 0))
    return replace(tree, held_out_errors=np.column_stack([totals, spreads]) * per_root_risk(tree.risk))


def _errors(part: Grown, data: Dataset, rows: Ints, thresholds: Floats) -> Floats:
    """[threshold, row]. A row that no surrogate places joins the heavier side, and on a tie the right."""
    tree, observed = part.tree, data.y.values[rows]
    inner = np.flatnonzero(tree.right != NONE)
    is_preferred = np.zeros(len(tree.right), np.int64)
    is_preferred[np.where(part.nodes["heavier"][inner] == LEFT, inner + 1, tree.right[inner])] = 1
    predicted = tree.value[tree.descended(data.x.values[rows], is_preferred, tree.gain, thresholds)]
    if not tree.levels:
        return np.square(observed - predicted)
    truth, losses = observed.astype(np.int64), part.work.losses
    lost = losses[truth, predicted.astype(np.int64)] if len(losses) else observed != predicted
    return np.asarray(part.work.class_weights[IN_RISK, truth] * lost)
