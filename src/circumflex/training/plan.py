"""What is drawn before the loop: the splits, and the seed of each fit. Fits can then run in any order, anywhere."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError
from circumflex.methods.base.method import Grid, Job
from circumflex.resampling.rows import Splits, complement
from circumflex.stream import Stream
from circumflex.tables.encoded import Outcome
from circumflex.training.control import TrainControl
from circumflex.training.inputs import Inputs

_SEED_RANGE = 1_000_000


class Seeds(NamedTuple):
    by_resample: list[list[int]]
    final: int | None  # None leaves the caller's stream where it is


class Plan(NamedTuple):
    splits: Splits
    fitted: Splits  # the same, after any fit on all rows that the scheme asks for
    grid: Grid
    jobs: list[Job]
    seeds: Seeds


def draw_splits(inputs: Inputs, control: TrainControl, stream: Stream) -> Splits:
    """Like caret, takes one number from the caller's stream, and draws the resamples from a stream of their own."""
    return splits_of(inputs, control, Stream(stream.integer() + 1, stream.sample_kind))


def splits_of(inputs: Inputs, control: TrainControl, stream: Stream) -> Splits:
    given = control.given_rows
    return control.scheme.draw(inputs.data, stream) if given is None else _given_splits(inputs, *given)


def draw_seeds(control: TrainControl, y: Outcome, resamples: int, fits: int, stream: Stream) -> Seeds:
    if not control.scheme.tunes:
        _draw_as_caret_tests_the_summary(y, control.class_probs, stream)
        return Seeds([], None)
    if (given := control.given_seeds) is not None:
        *by_resample, final = given or [[]]
        if len(by_resample) != resamples or not final or any(len(seeds) < fits for seeds in by_resample):
            raise InputError(
                f"seeds must hold {resamples} lists of at least {fits} seeds, one list for each resample, and then "
                "one seed for the final model."
            )
        return Seeds(by_resample, final[0])
    if resamples * fits >= _SEED_RANGE:
        raise InputError(f"{resamples * fits:,} fits are past the limit of {_SEED_RANGE - 1:,}. Shrink the grid.")
    drawn = stream.sample(_SEED_RANGE, resamples * fits + 1) + 1
    return Seeds(drawn[:-1].reshape(resamples, fits).tolist(), int(drawn[-1]))


def _draw_as_caret_tests_the_summary(y: Outcome, class_probs: bool, stream: Stream) -> None:
    """Without resampling, caret tries the summary function on random rows, which moves the stream."""
    rows = min(10, len(y))
    for _ in range(2):
        stream.sample(rows if y.has_classes else len(y), rows)
    stream.runif(rows * len(y.levels) if class_probs else 0)
    for _ in range(1 if y.weights is None else 2):
        stream.sample(len(y), rows)


def _given_splits(inputs: Inputs, index: Mapping[str, Ints], index_out: Mapping[str, Ints] | None) -> Splits:
    n, groups = len(inputs.data), inputs.data.groups
    training = tuple(_kept(inputs, "index", rows) for rows in index.values())
    held_out = None if index_out is None else tuple(_kept(inputs, "index_out", rows) for rows in index_out.values())
    units = np.arange(n) if groups is None else groups
    for resample, name in enumerate(index):
        rows = held_out[resample] if held_out else complement(training[resample], n)
        if not len(rows) or not len(training[resample]):
            raise InputError(f"The resample {name!r} has no rows on one side. Leave some rows out of its index.")
        if np.isin(units[rows], units[training[resample]]).any():
            shared = "row" if groups is None else "group"
            raise InputError(f"The resample {name!r} has a {shared} on both sides. Hold out only what does not train.")
    return Splits(tuple(index), n, training, held_out)


def _kept(inputs: Inputs, argument: str, rows: Ints) -> Ints:
    """Positions in the given table, as positions among the rows that were not omitted."""
    if rows.min() < 0 or rows.max() >= inputs.given_rows:
        raise InputError(
            f"{argument} holds positions from {rows.min()} to {rows.max()}, but the rows are 0 to "
            f"{inputs.given_rows - 1}. Subtract 1 from R's row numbers, and do not pass index labels."
        )
    return np.searchsorted(inputs.kept_rows, rows[np.isin(rows, inputs.kept_rows)])
