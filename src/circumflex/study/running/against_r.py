"""Repeats fits of the study in R's caret."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from circumflex.r.check.cross_check import CrossCheck, predicted_rows
from circumflex.r.check.rerun import rerun
from circumflex.r.check.session import r_session
from circumflex.study.models import Entry
from circumflex.study.running.fitting import Task
from circumflex.study.running.processes import in_processes, worker_count


def cross_checks(tasks: Sequence[Task], jobs: int) -> pd.DataFrame:
    """A row for each task. `agrees` is missing where the models could not be compared."""
    # R takes seconds to start, so each worker keeps one. Dealing by cost spreads the slow models evenly.
    by_cost, workers = sorted(tasks, key=lambda task: -task.model.cost), min(worker_count(jobs), len(tasks))
    with in_processes([partial(_checked, by_cost[first::workers]) for first in range(workers)], workers) as shares:
        rows = {entry: row for share in shares for entry, row in share.items()}
    return pd.DataFrame([task.entry._asdict() | rows[task.entry] for task in tasks]).astype({"agrees": "boolean"})


def _checked(tasks: Sequence[Task]) -> dict[Entry, dict[str, object]]:
    """A partition's checkpoint holds no model, so each fit is done again. R also predicts the test rows."""
    rows: dict[Entry, dict[str, object]] = {}
    with r_session() as session:
        for task in tasks:
            fit, _ = task.fit()
            x = predicted_rows(fit, task.answers.iloc[task.held_out])
            check = CrossCheck.of(fit, x, rerun(fit, x, session))
            rows[task.entry] = {"agrees": check.agrees, "outcome": " ".join([check.verdict, *check.notes])}
    return rows
