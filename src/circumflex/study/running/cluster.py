"""Runs tasks on a Dask cluster. Not through joblib, whose Dask backend works here if the cluster has one thread."""

import pickle
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import TYPE_CHECKING

from circumflex.common.errors import CircumflexError, InputError, SetupError, listed
from circumflex.study.running.fitting import Done, Task, software
from circumflex.study.running.processes import RESUME

if TYPE_CHECKING:
    from distributed import Client, Future

_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 30
_POLL_SECONDS = 0.1


@contextmanager
def connected(address: str) -> Iterator["Client"]:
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


def on_cluster(tasks: Sequence[Task], client: "Client") -> Iterator[tuple[str, Done]]:
    """Starts the tasks, and gives each key with its record as it comes.

    Each task carries its own data, so the scheduler can repeat it when a worker dies.
    """
    run = _runner(software())
    with _plain_errors(client):
        keys = {
            client.submit(run, pickle.dumps(task), pure=False, priority=-order): task.key
            for order, task in enumerate(tasks)
        }
    return _as_finished(keys, client)


def _runner(ours: Mapping[str, str]) -> Callable[[bytes], Done | str]:
    """A nested function travels as code, so the check holds whatever the worker has installed."""

    def run(pickled: bytes) -> "Done | str":  # in quotes, or the class would travel too
        """The task's record, or else the name of the software that differs here."""
        try:
            from circumflex.study.running.fitting import software

            theirs = software()
        except ImportError:
            theirs = {}
        for name, version in ours.items():
            if theirs.get(name) != version:
                return name
        record: Done = pickle.loads(pickled).run()
        return record

    return run


def _as_finished(keys: Mapping["Future", str], client: "Client") -> Iterator[tuple[str, Done]]:
    from distributed import as_completed

    # With the results, since fetching one later would wait for ever if its worker had died meanwhile.
    finished = as_completed(list(keys), loop=client.loop, with_results=True)
    for _ in keys:
        with _plain_errors(client):
            while not finished.has_ready():
                client.wait_for_workers(1, timeout=_NO_WORKER_SECONDS)
                time.sleep(_POLL_SECONDS)
            future, answer = next(finished)
            if isinstance(answer, BaseException):  # how Dask gives a cancelled task
                raise CancelledError from answer
        if isinstance(answer, str):
            raise SetupError(
                f"A Dask worker has another version of {answer} than this machine's {software()[answer]}, or none. "
                "Install the same one on every machine, and restart the workers."
            )
        yield keys[future], answer


@contextmanager
def _plain_errors(client: "Client") -> Iterator[None]:
    from distributed import KilledWorker
    from distributed.exceptions import WorkerStartTimeoutError

    try:
        yield
    except WorkerStartTimeoutError as error:
        raise InputError(
            f"The Dask scheduler has had no workers for {_NO_WORKER_SECONDS} seconds. Start some with "
            f"`dask worker ADDRESS`. {RESUME}"
        ) from error
    except Exception as error:
        # A client that has lost its scheduler fails in many ways.
        if client.status == "running" and not isinstance(error, KilledWorker | CancelledError | OSError):
            raise
        raise CircumflexError(f"The Dask cluster lost its scheduler, or too many workers. {RESUME}") from error
