"""Repeats fits of the study in R's caret."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from joblib import Parallel, delayed

from circumflex.r.cross_check import cross_check
from circumflex.study.fitting import Task


def cross_checks(tasks: Sequence[Task], jobs: int) -> pd.DataFrame:
    """A row for each task. `agrees` is missing where the models could not be compared."""
    # Threads are enough, since each check has an R process of its own.
    rows = Parallel(jobs, require="sharedmem", batch_size=1)(delayed(_checked)(task) for task in tasks)
    return pd.DataFrame(rows).astype({"agrees": "boolean"})


def _checked(task: Task) -> dict[str, Any]:
    """A checkpoint holds no model, so the fit is done again. R also predicts the test rows."""
    check = cross_check(task.fit(), task.answers.iloc[task.held_out])
    return task.entry._asdict() | {"agrees": check.agrees, "outcome": " ".join([check.verdict, *check.notes])}
