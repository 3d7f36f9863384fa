"""Does the fits that no checkpoint holds, and hands them out as they are asked for."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from circumflex.study.checkpoints import Checkpoints
from circumflex.study.fitting import Record, Task
from circumflex.study.models import METHODS, RATINGS, Entry
from circumflex.study.workers import Finished, on_cluster, on_cores
from circumflex.training.control import TrainControl
from circumflex.training.importance import var_imp
from circumflex.training.train import train
from circumflex.workload.simulated import simulate

Progress = Callable[[int, int], None]
"""Hears the number of fits done, and of all fits."""


class Fits:
    """The study's fits. Asking for a model waits for that model only, so the report is made while others run."""

    def __init__(self, tasks: Sequence[Task], checkpoints: Checkpoints | None, progress: Progress) -> None:
        self._tasks, self._checkpoints, self._progress = tasks, checkpoints, progress
        kept = {task.key: checkpoints.read(task.key) for task in tasks} if checkpoints else {}
        self._records = {key: record for key, record in kept.items() if record is not None}
        self.reused = len(self._records)
        self._finished: Finished = iter(())

    @contextmanager
    def running(self, jobs: int, client: Any) -> Iterator[None]:
        left = [task for task in self._tasks if task.key not in self._records]
        _compile_kernels({task.entry.model for task in left})
        self._progress(len(self._records), len(self._tasks))
        workers = on_cluster(left, self._checkpoints, client) if client else on_cores(left, self._checkpoints, jobs)
        with workers as self._finished:
            yield

    def of(self, entry: Entry) -> list[Record]:
        """The entry's record on each partition."""
        return [self._awaited(task.key) for task in self._tasks if task.entry == entry]

    def _awaited(self, key: str) -> Record:
        while key not in self._records:
            self._records.update([next(self._finished)])
            self._progress(len(self._records), len(self._tasks))
        return self._records[key]


def _compile_kernels(models: Collection[str]) -> None:
    """A tiny fit of each model, so that after an install the kernels compile here and not in every worker."""
    table = simulate(40)
    x = table[["mental", "effort"]].astype(float)
    for model in models:
        y = table["mwl"] if model in RATINGS.methods else np.where(table["mwl"] > 10, "high", "low")
        fit = train(x, y, METHODS[model], tr_control=TrainControl("cv", 2), n_jobs=1, seed=1)
        fit.predict(x)
        if model != "lm":  # its importance needs no kernel, but a slow import
            var_imp(fit)
