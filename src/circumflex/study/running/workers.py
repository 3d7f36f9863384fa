"""Runs tasks on this machine's cores or on a Dask cluster, and yields each as it finishes."""

from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

from circumflex.common.errors import CircumflexError, InputError, SetupError, listed
from circumflex.study.models import METHODS
from circumflex.study.running.checkpoints import Checkpoints
from circumflex.study.running.fitting import Record, Task
from circumflex.study.running.processes import RESUME, in_processes
from circumflex.training.control import TrainControl
from circumflex.training.train import train
from circumflex.workload.simulated import simulate

Finished = Iterator[tuple[str, Record]]
"""Each record with its task's key, once it is kept."""

_CONNECT_SECONDS = 5
_FIRST_WORKER_SECONDS = 30


@contextmanager
def on_cores(tasks: Sequence[Task], checkpoints: Checkpoints | None, jobs: int) -> Iterator[Finished]:
    """While C5.0 keeps the workers busy, lm stays here: each would take longer to import statsmodels than to fit."""
    staying = ["lm"] if any(task.entry.model == "C5.0" for task in tasks) else []
    sent = [partial(_run_and_keep, task, checkpoints) for task in tasks if task.entry.model not in staying]
    _compile_kernels({METHODS[task.entry.model] for task in tasks}, jobs)
    with in_processes(sent, jobs) as finished:
        yield chain((_run_and_keep(task, checkpoints) for task in tasks if task.entry.model in staying), finished)


def _compile_kernels(methods: Collection[str], jobs: int) -> None:
    """After an install each kernel compiles once: the shared ones here, and each kind of tree in its own worker."""
    if trees := sorted(set(methods) - {"lm"}):
        _tiny_fit("lm")
        with in_processes([partial(_tiny_fit, method) for method in trees], jobs) as fitted:
            list(fitted)


def _tiny_fit(method: str) -> None:
    table = simulate(40)
    y = table["mwl"] if method == "lm" else table["mwl"] > 10
    fit = train(table[["mental", "effort"]], y, method, tr_control=TrainControl("cv", 2), n_jobs=1, seed=1)
    fit.predict()


def _run_and_keep(task: Task, checkpoints: Checkpoints | None) -> tuple[str, Record]:
    return _kept(task.key, task.run(), checkpoints)


def _kept(key: str, record: Record, checkpoints: Checkpoints | None) -> tuple[str, Record]:
    if checkpoints:
        checkpoints.write(key, record)
    return key, record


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
def on_cluster(tasks: Sequence[Task], checkpoints: Checkpoints | None, client: Any) -> Iterator[Finished]:
    """Not through joblib, whose Dask backend runs the work here when the cluster has a single thread.

    Each task carries its own data, so the scheduler can repeat it when a worker dies. Workers need no shared disk.
    """
    keys = {client.submit(task.run, pure=False, priority=-order): task.key for order, task in enumerate(tasks)}
    yield (_kept(keys[future], record, checkpoints) for future, record in _as_finished(keys, client))


def _as_finished(futures: Collection[Any], client: Any) -> Iterator[tuple[Any, Record]]:
    from distributed import KilledWorker, as_completed
    from distributed.client import ClosedClientError
    from distributed.exceptions import WorkerStartTimeoutError

    try:
        client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        for future in as_completed(list(futures), loop=client.loop):
            yield future, future.result()
    except WorkerStartTimeoutError as error:
        raise InputError("The Dask scheduler has no workers. Start some with `dask worker ADDRESS`.") from error
    except (KilledWorker, CancelledError, OSError, ClosedClientError) as error:
        raise CircumflexError(f"The Dask cluster lost its scheduler, or too many workers. {RESUME}") from error
