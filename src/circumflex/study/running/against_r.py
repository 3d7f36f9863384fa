"""Repeats fits of the study in R's caret."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from joblib import Parallel, delayed, effective_n_jobs

from circumflex.r.check.cross_check import CrossCheck, predicted_rows
from circumflex.r.check.rerun import rerun
from circumflex.r.check.session import r_session
from circumflex.study.models import Entry
from circumflex.study.running.fitting import Task


def cross_checks(tasks: Sequence[Task], jobs: int) -> pd.DataFrame:
    """A row for each task. `agrees` is missing where the models could not be compared."""
    # R takes seconds to start, so each worker keeps one. Dealing by model spreads C5.0, the slowest, evenly.
    by_model, workers = sorted(tasks, key=lambda task: task.entry.model), min(effective_n_jobs(jobs), len(tasks))
    shares = Parallel(workers)(delayed(_checked)(by_model[first::workers]) for first in range(workers))
    rows = {entry: row for share in shares for entry, row in share.items()}
    return pd.DataFrame([task.entry._asdict() | rows[task.entry] for task in tasks]).astype({"agrees": "boolean"})


def _checked(tasks: Sequence[Task]) -> dict[Entry, dict[str, Any]]:
    """A checkpoint holds no model, so each fit is done again. R also predicts the test rows."""
    rows = {}
    with r_session() as session:
        for task in tasks:
            fit, _ = task.fit()
            x = predicted_rows(fit, task.answers.iloc[task.held_out])
            check = CrossCheck.of(fit, x, rerun(fit, x, session))
            rows[task.entry] = {"agrees": check.agrees, "outcome": " ".join([check.verdict, *check.notes])}
    return rows
