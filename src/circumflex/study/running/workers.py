"""Does the fits that no checkpoint holds, on cores or on a cluster, and hands them out as they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING

from circumflex.study.final import FinalFit
from circumflex.study.models import Entry
from circumflex.study.running.checkpoints import Checkpoints
from circumflex.study.running.cluster import on_cluster
from circumflex.study.running.compiling import compile_methods
from circumflex.study.running.fitting import Done, Record, Task
from circumflex.study.running.processes import in_processes

if TYPE_CHECKING:
    from distributed import Client

Progress = Callable[[int, int], None]
"""Hears the number of fits done, and of all fits."""

Finished = Iterator[tuple[str, Done]]
"""Each record or final fit with its task's key, once it is kept."""

_SLIGHT = 1 / 20  # of the costliest model's cost


class Fits:
    """The study's fits. Asking for a model waits for that model only, so the report is made while others run."""

    def __init__(self, tasks: Sequence[Task], checkpoints: Checkpoints | None, progress: Progress) -> None:
        self._tasks, self._checkpoints, self._progress = tasks, checkpoints, progress
        kept = {task.key: _read(task, checkpoints) for task in tasks} if checkpoints else {}
        self._records = {key: record for key, record in kept.items() if record is not None}
        self.reused = len(self._records)
        self._finished: Finished = iter(())

    @contextmanager
    def running(self, jobs: int, client: "Client | None") -> Iterator[None]:
        left = [task for task in self._tasks if task.key not in self._records]
        workers = _on_cluster(left, self._checkpoints, client) if client else _on_cores(left, self._checkpoints, jobs)
        with workers as self._finished:
            self._progress(len(self._records), len(self._tasks))
            yield

    def of(self, entry: Entry) -> list[Record]:
        """The entry's record on each partition."""
        done = (self._awaited(task.key) for task in self._tasks if task.entry == entry and not task.is_final)
        return [record for record in done if isinstance(record, Record)]

    def final(self, entry: Entry) -> FinalFit:
        done = (self._awaited(task.key) for task in self._tasks if task.entry == entry and task.is_final)
        return next(fit for fit in done if isinstance(fit, FinalFit))

    def _awaited(self, key: str) -> Done:
        while key not in self._records:
            self._records.update([next(self._finished)])
            self._progress(len(self._records), len(self._tasks))
        return self._records[key]


def _read(task: Task, checkpoints: Checkpoints) -> Done | None:
    return checkpoints.read_final(task.key) if task.is_final else checkpoints.read(task.key)


@contextmanager
def _on_cluster(tasks: Sequence[Task], checkpoints: Checkpoints | None, client: "Client") -> Iterator[Finished]:
    """The records are kept here, so the workers need no shared disk."""
    finished = on_cluster(tasks, client)
    yield (_kept(key, record, checkpoints) for key, record in finished)


@contextmanager
def _on_cores(tasks: Sequence[Task], checkpoints: Checkpoints | None, jobs: int) -> Iterator[Finished]:
    """While a costly model keeps the workers busy, a slight one stays here: its imports would outlast its fits."""
    slight = _SLIGHT * max((task.model.cost for task in tasks), default=0)
    sent = [partial(_run_and_keep, task, checkpoints) for task in tasks if task.model.cost > slight]
    # A model that is not standard compiled when `Task.check` tried it.
    compile_methods(list(dict.fromkeys(str(task.model.method) for task in tasks if task.model.is_standard)), jobs)
    with in_processes(sent, jobs) as finished:
        yield chain((_run_and_keep(task, checkpoints) for task in tasks if task.model.cost <= slight), finished)


def _run_and_keep(task: Task, checkpoints: Checkpoints | None) -> tuple[str, Done]:
    return _kept(task.key, task.run(), checkpoints)


def _kept(key: str, record: Done, checkpoints: Checkpoints | None) -> tuple[str, Done]:
    if checkpoints:
        checkpoints.write(key, record)
    return key, record
