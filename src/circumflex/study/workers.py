"""Runs tasks on this machine's cores or on a Dask cluster, and yields each as it finishes."""

import os
import signal
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import contextmanager
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs

from circumflex.errors import CircumflexError, InputError, SetupError, listed
from circumflex.study.fitting import Record, Task
from circumflex.study.models import Entry

Finished = Iterator[tuple[tuple[Entry, int], Record]]

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 30
_RESUME = "Run the same command again: it does only the fits that are left."


@contextmanager
def on_cores(tasks: Sequence[Task], jobs: int) -> Iterator[Finished]:
    """Processes, not threads: with questionnaires' small tables much of a fit is spent outside the kernels."""
    parallel = Parallel(
        min(effective_n_jobs(jobs), max(len(tasks), 1)),
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch="all",  # the workers go on while this process is busy with the report
        max_nbytes=None,
        initializer=_follow_parent,
        initargs=(os.getpid(),),
    )
    finished = parallel(delayed(task.run)() for task in tasks)
    try:
        yield finished
    except BrokenExecutor as error:
        raise CircumflexError(f"A worker was killed, perhaps for lack of memory. {_RESUME}") from error
    finally:
        with warnings.catch_warnings(action="ignore"):  # that tasks were cancelled is no news after an error
            finished.close()


def _follow_parent(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this worker if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """A Dask client."""
    try:
        from distributed import Client
    except ImportError as error:
        raise SetupError("A scheduler needs Dask. Install it with: pip install 'circumflex[dask]'") from error
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"scheduler={listed([address])} is not usable: it must be an address, as tcp://host:8786.")
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, OverflowError, TypeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {listed([address])}. Start one with `dask scheduler`, and pass the "
            "address that it prints, such as tcp://host:8786."
        ) from error
    with client:
        yield client


@contextmanager
def on_cluster(tasks: Sequence[Task], client: Any) -> Iterator[Finished]:
    """Not through joblib, whose Dask backend runs the work here when the cluster has a single thread.

    Each task carries its own data, so the scheduler can repeat it when a worker dies.
    """
    from distributed import KilledWorker, as_completed

    try:
        futures = [client.submit(task.run, pure=False, priority=-order) for order, task in enumerate(tasks)]
        if futures:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
    except TimeoutError as error:
        raise InputError("The Dask scheduler has no workers. Start some with `dask worker ADDRESS`.") from error
    try:
        yield (future.result() for future in as_completed(futures, loop=client.loop))
    except (KilledWorker, CancelledError) as error:
        raise CircumflexError(f"The Dask cluster lost its scheduler, or too many workers. {_RESUME}") from error
