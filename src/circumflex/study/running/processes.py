"""Starts and sets up the worker processes. Imports nothing slow, so that the command can start them early."""

import atexit
import gc
import importlib
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager
from typing import TypeVar

from circumflex.common.errors import CircumflexError

RESUME = "Run the same command again: it does only the fits that are left."

Result = TypeVar("Result")


@contextmanager
def in_processes(calls: Sequence[Callable[[], Result]], jobs: int) -> Iterator[Iterator[Result]]:
    """The results as they come. Not threads: on questionnaires' small tables, much of a fit holds the GIL."""
    from joblib import Parallel, delayed

    with _own_backend(), warnings.catch_warnings():
        # joblib replaces a worker that has grown, as one does that compiles. No work is lost.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")
        parallel = Parallel(
            worker_count(jobs) if calls else 1,
            return_as="generator_unordered",
            batch_size=1,
            max_nbytes=None,
            initializer=_become_worker,
        )
        results = parallel(delayed(call)() for call in calls)
        try:
            yield results
            next(results, None)  # lets joblib see that all is done, so that it keeps the workers
        except BrokenExecutor as error:
            raise CircumflexError(f"A worker was killed, perhaps for lack of memory. {RESUME}") from error
        finally:
            with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled is no news after an error
                results.close()


def worker_count(jobs: int) -> int:
    from joblib import effective_n_jobs

    with _own_backend():
        return int(effective_n_jobs(jobs))


@contextmanager
def starting_workers(jobs: int) -> Iterator[None]:
    """The workers import their libraries while this process imports its own, when the other cores are idle."""
    with in_processes([_import_libraries] * worker_count(jobs), jobs) as started:
        yield
        list(started)


def collect_less_garbage() -> None:
    """The libraries make a million lasting objects. Searching them at import and exit costs a second a process."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


@contextmanager
def _own_backend() -> Iterator[None]:
    """Sets aside whatever the caller has configured for joblib."""
    from joblib import parallel_config

    with parallel_config(backend="loky", prefer=None, require=None, verbose=0):
        yield


def _import_libraries() -> None:
    importlib.import_module("circumflex.study.running.workers")
    importlib.import_module("circumflex.stream").Stream(1).runif(1)  # numba sets itself up at its first kernel


def _become_worker() -> None:
    """Leaves Ctrl-C to the parent, and ends this process if the parent is killed."""
    parent = os.getppid()

    def watch() -> None:
        if os.name == "nt" and (process := multiprocessing.parent_process()):
            process.join()  # Windows keeps a dead parent's id, but only there does loky pass on its handle
        else:
            while os.getppid() == parent:
                time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
    collect_less_garbage()
