"""Does the fits that no checkpoint holds, and hands them out as they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from circumflex.study.models import Entry
from circumflex.study.running.checkpoints import Checkpoints
from circumflex.study.running.fitting import Record, Task
from circumflex.study.running.workers import Finished, on_cluster, on_cores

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
        workers = on_cluster(left, self._checkpoints, client) if client else on_cores(left, self._checkpoints, jobs)
        with workers as self._finished:
            self._progress(len(self._records), len(self._tasks))
            yield

    def of(self, entry: Entry) -> list[Record]:
        """The entry's record on each partition."""
        return [self._awaited(task.key) for task in self._tasks if task.entry == entry]

    def _awaited(self, key: str) -> Record:
        while key not in self._records:
            self._records.update([next(self._finished)])
            self._progress(len(self._records), len(self._tasks))
        return self._records[key]
