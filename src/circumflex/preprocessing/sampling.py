"""Class sampling: evens out the classes of the rows that one model is fitted on."""

from itertools import chain

import numpy as np
import pandas as pd

from circumflex.common.arguments import named_arguments
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError, listed, warn
from circumflex.resampling.rows import Splits
from circumflex.stream import Seed, Stream, as_stream
from circumflex.tables.encoded import Dataset, Outcome
from circumflex.tables.frames import Table, Values, aligned, as_frame
from circumflex.tables.schema import encode_outcome

SAMPLINGS = {"up": "up-sampling", "down": "down-sampling", "smote": "SMOTE", "smote_hybrid": "SMOTE with thinning"}
SMOTE_NEIGHBOURS = 5


def sampling_label(sampling: object) -> str:
    return SAMPLINGS[sampling] if isinstance(sampling, str) else type(sampling).__name__


def warn_of_tiny_classes(y: Outcome, splits: Splits, sampling: object) -> None:
    """Says once, for all the fits, where SMOTE must make do with fewer neighbours."""
    if sampling not in ("smote", "smote_hybrid"):
        return
    codes = y.codes
    parts = chain([codes], (codes[splits.training(resample)] for resample in range(len(splits))))
    fewest = np.min([np.bincount(part, minlength=len(y.levels)) for part in parts], axis=0)
    if tiny := [level for level, size in zip(y.levels, fewest, strict=True) if size <= SMOTE_NEIGHBOURS]:
        warn(
            f"The class {listed(tiny)} has at most {SMOTE_NEIGHBOURS} training rows in some fits. SMOTE uses fewer "
            "neighbours there, and repeats a lone row."
        )


def sampled(data: Dataset, rows: Ints, sampling: object, stream: Stream) -> Dataset:
    """What a model is fitted on, given its training rows."""
    if sampling is None:
        return data.take(rows)
    if sampling in ("up", "down"):
        return data.take(rows[_drawn_rows(data.y.values[rows], len(data.y.levels), sampling, stream)])
    from circumflex.preprocessing import synthetic  # imbalanced-learn is slow to import

    if isinstance(sampling, str):
        return synthetic.smote(data.take(rows), SMOTE_NEIGHBOURS, stream, to_mean_size=sampling == "smote_hybrid")
    return synthetic.apply_sampler(data.take(rows), sampling, stream)


@named_arguments
def up_sample(x: Table, y: Values, yname: str = "Class", *, seed: Seed = None) -> pd.DataFrame:
    """Repeats rows until every class is as large as the largest. caret's `upSample`.

    Returns `x` with the classes as a last column, `yname`. Do not resample the result: copies of a row would
    land on both sides. `TrainControl(sampling="up")` samples inside each resample instead.

    Examples
    --------
    >>> up_sample({"x": [1, 2, 3]}, ["a", "a", "b"], seed=1)["Class"].tolist()
    ['a', 'a', 'b', 'b']
    """
    return _sampled_frame(x, y, yname, "up", seed)


@named_arguments
def down_sample(x: Table, y: Values, yname: str = "Class", *, seed: Seed = None) -> pd.DataFrame:
    """Draws rows until every class is as small as the smallest. caret's `downSample`.

    Returns `x` with the classes as a last column, `yname`.

    Examples
    --------
    >>> down_sample({"x": [1, 2, 3]}, ["a", "a", "b"], seed=1)["Class"].tolist()
    ['a', 'b']
    """
    return _sampled_frame(x, y, yname, "down", seed)


def _sampled_frame(x: Table, y: Values, yname: str, direction: str, seed: Seed) -> pd.DataFrame:
    frame = as_frame(x, "x")
    outcome = encode_outcome(aligned(x if isinstance(x, pd.DataFrame) else range(len(frame)), y), classes=True)
    if yname in frame:
        raise InputError(f"x already has a column {yname!r}. Drop it from x, or name the classes with yname=.")
    if not len(outcome) or np.isnan(outcome.values).any():
        raise InputError("Every row needs a class to be sampled by. Drop the rows where y is missing.")
    rows = _drawn_rows(outcome.values, len(outcome.levels), direction, as_stream(seed))
    return frame.iloc[rows].reset_index(drop=True).assign(**{yname: outcome.take(rows).to_series()})


def _drawn_rows(codes: Floats, n_classes: int, direction: str, stream: Stream) -> Ints:
    members = [rows for code in range(n_classes) if len(rows := (codes == code).nonzero()[0])]
    if direction == "down":
        size = min(map(len, members))
        return np.concatenate([rows[stream.sample(len(rows), size)] for rows in members])
    size = max(map(len, members))
    repeats = [rows[stream.sample(len(rows), size - len(rows), replace=True)] for rows in members]
    return np.concatenate([part for pair in zip(members, repeats, strict=True) for part in pair])
