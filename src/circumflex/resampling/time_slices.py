"""Rolling windows for rows in order of time (Hyndman and Athanasopoulos, 2013)."""

from collections.abc import Sized

import numpy as np

from circumflex.common.arguments import named_arguments, true_or_false, whole_number
from circumflex.common.errors import InputError
from circumflex.resampling.rows import NamedRows, refuse_too_many


@named_arguments
def create_time_slices(
    y: Sized, initial_window: int, horizon: int = 1, fixed_window: bool = True, skip: int = 0
) -> dict[str, NamedRows]:
    """Training windows, and the rows that follow each. caret's `createTimeSlices`.

    Parameters
    ----------
    y : array or table
        Only its length counts. Its rows must be in order of time.
    initial_window : int
        The rows in the first training window.
    horizon : int
        The rows held out after each window.
    fixed_window : bool
        False starts every window at the first row.
    skip : int
        The windows passed over between two that are kept.

    Examples
    --------
    >>> slices = create_time_slices(range(5), initial_window=3)
    >>> slices["train"]["Training4"], slices["test"]["Testing4"]
    (array([1, 2, 3]), array([4]))
    """
    if not isinstance(y, Sized) or isinstance(y, str):
        raise InputError("y must be the outcome or the table. For n rows, pass range(n).")
    return dict(zip(("train", "test"), time_slices(len(y), initial_window, horizon, fixed_window, skip), strict=True))


def time_slices(
    n: int, initial_window: int | None, horizon: int, fixed_window: bool, skip: int
) -> tuple[NamedRows, NamedRows]:
    window, horizon = whole_number("initial_window", initial_window, 1), whole_number("horizon", horizon, 1)
    fixed = true_or_false("fixed_window", fixed_window)
    ends = range(window, n - horizon + 1, whole_number("skip", skip, 0) + 1)
    if not ends:
        raise InputError(
            f"initial_window={window} and horizon={horizon} need {window + horizon:,} rows, but there are {n:,}. "
            "Shorten one of them."
        )
    refuse_too_many(len(ends), (window if fixed else (window + ends[-1]) // 2) + horizon)
    rows, numbers = np.arange(n), [f"{end:0{len(str(ends[-1]))}}" for end in ends]
    rows.flags.writeable = False  # the windows are views of it
    return (
        NamedRows((f"Training{number}" for number in numbers), (rows[(end - window) * fixed : end] for end in ends)),
        NamedRows((f"Testing{number}" for number in numbers), (rows[end : end + horizon] for end in ends)),
    )
