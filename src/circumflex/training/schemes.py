"""Turns a control's resampling scheme into row positions."""

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError
from circumflex.resampling import draws
from circumflex.resampling.rows import Splits, complement, numbered, refuse_too_many, repeated_folds
from circumflex.resampling.strata import fold_strata, partition_strata
from circumflex.stream import Stream
from circumflex.training.control import TrainControl
from circumflex.training.problem import Problem


def draw_splits(problem: Problem, control: TrainControl, stream: Stream) -> Splits:
    """Like caret, takes one number from the caller's stream, and draws the resamples from a stream of their own."""
    own = Stream(stream.integer() + 1, stream.sample_kind)
    if control.method == "none":
        return Splits((), len(problem.data), ())
    if control.index is not None:
        return _given_splits(problem, control)
    if control.method in ("boot", "LGOCV"):
        return _samples(problem, control, own)
    return _folds(problem, control, own)


def _samples(problem: Problem, control: TrainControl, stream: Stream) -> Splits:
    n, groups = len(problem.data), problem.groups
    refuse_too_many(control.number, n)
    strata = partition_strata(problem.data.y)

    def draw() -> Ints:
        if control.method == "boot":
            return draws.draw_bootstrap(n, stream) if groups is None else draws.draw_grouped_bootstrap(groups, stream)
        if groups is None:
            return draws.draw_partition(strata, control.p, stream)
        return draws.draw_grouped_partition(strata, groups, control.p, stream)

    samples = tuple(draw() for _ in range(control.number))
    if control.method == "LGOCV" and len(samples[0]) == n:
        raise InputError(
            f"With p={control.p}, all {n} rows train and none is held out: every class is too small to split. "
            'Lower p, add rows, or use method="LOOCV".'
        )
    return Splits(tuple(numbered("Resample", len(samples))), n, samples)


def _folds(problem: Problem, control: TrainControl, stream: Stream) -> Splits:
    n, groups = len(problem.data), problem.groups
    k = control.number if control.method != "LOOCV" else n if groups is None else max(int(groups.max()) + 1, 2)
    refuse_too_many(min(k, n) * control.repeats, -(-n // k))
    strata = fold_strata(problem.data.y, k)
    repeats = [
        draws.draw_folds(strata, k, stream) if groups is None else draws.draw_grouped_folds(strata, groups, k, stream)
        for _ in range(control.repeats)
    ]
    if any(len(folds) < 2 for folds in repeats):
        raise InputError(f'All {n} rows fell into one fold: the classes are too small to split. Use method="LOOCV".')
    folds = repeated_folds(repeats)
    names = folds.names if control.method == "repeatedcv" else numbered("Fold", len(folds))
    return Splits(tuple(names), n, held_out_rows=tuple(folds))


def _given_splits(problem: Problem, control: TrainControl) -> Splits:
    n = len(problem.data)
    training = tuple(_kept(problem, "index", rows) for rows in control.index.values())
    held_out = control.index_out and tuple(_kept(problem, "index_out", rows) for rows in control.index_out.values())
    splits = Splits(tuple(control.index), n, training, held_out)
    units = np.arange(n) if problem.groups is None else problem.groups
    for resample, name in enumerate(splits.names):
        rows = held_out[resample] if held_out else complement(training[resample], n)
        if not len(rows) or not len(training[resample]):
            raise InputError(f"The resample {name!r} has no rows on one side. Leave some rows out of its index.")
        if np.isin(units[rows], units[training[resample]]).any():
            shared = "row" if problem.groups is None else "group"
            raise InputError(f"The resample {name!r} has a {shared} on both sides. Hold out only what does not train.")
    return splits


def _kept(problem: Problem, argument: str, rows: Ints) -> Ints:
    """Positions in the given table, as positions among the rows that were not omitted."""
    if rows.min() < 0 or rows.max() >= problem.given_rows:
        raise InputError(
            f"{argument} holds positions from {rows.min()} to {rows.max()}, but the rows are 0 to "
            f"{problem.given_rows - 1}. Subtract 1 from R's row numbers, and do not pass index labels."
        )
    return np.searchsorted(problem.kept_rows, rows[np.isin(rows, problem.kept_rows)])
