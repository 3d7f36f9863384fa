"""The seed of each fit. All are drawn before the loop, so fits can run in any order on any machine."""

from typing import NamedTuple

from circumflex.common.errors import InputError
from circumflex.stream import Stream
from circumflex.tables.encoded import Outcome
from circumflex.training.control import TrainControl

_SEED_RANGE = 1_000_000


class Seeds(NamedTuple):
    by_resample: list[list[int]]
    final: int | None  # None leaves the caller's stream where it is


def draw_seeds(control: TrainControl, y: Outcome, resamples: int, fits: int, stream: Stream) -> Seeds:
    if control.method == "none":
        _draw_as_caret_tests_the_summary(y, control.class_probs, stream)
        return Seeds([], None)
    if control.seeds is not None:
        *by_resample, final = control.seeds or [[]]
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
    stream.sample(len(y), rows)
