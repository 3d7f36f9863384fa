"""Work on a real Dask cluster: worker processes on this machine, reached over loopback."""

import itertools
import os
import shutil
import signal
import socket
import threading
import time
from pathlib import Path

import joblib
import pytest
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli import app
from circumflex.study.running.fitting import Task
from study_cases import small_study, write_spec

distributed = pytest.importorskip("distributed")
LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "silence_logs": 50}


@pytest.fixture(scope="module")
def client():
    with (
        distributed.LocalCluster(n_workers=2, **LOOPBACK) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def test_train_runs_its_resamples_on_the_cluster(client):
    ratings, control = cx.workload.simulate(90), cx.TrainControl(method="cv", sampling="up")

    def summary(data):
        return cx.default_summary(data) | {"process": os.getpid()}

    with joblib.parallel_config(backend="dask"):
        spread = cx.train("band ~ mental + effort", ratings, "rpart", tr_control=control, n_jobs=-1, seed=1)
        traced = cx.TrainControl(method="cv", summary_function=summary)
        processes = cx.train("mwl ~ mental", ratings, "lm", tr_control=traced, n_jobs=-1, seed=1).resample["process"]
    assert spread.results.equals(
        cx.train("band ~ mental + effort", ratings, "rpart", tr_control=control, seed=1).results
    )
    assert set(processes) <= set(client.run(os.getpid).values())


def test_a_study_survives_a_worker_that_is_killed_midway(client, tmp_path):
    study = small_study(models=["lm"], partitions=6)
    workers, interrupted, killed = client.run(os.getpid), [], tmp_path / "killed"

    def hold_tasks_after_the_first():
        run, turns = Task.run, itertools.count()

        def held(task):
            deadline = time.monotonic() + 60 * bool(next(turns))
            while not killed.exists() and time.monotonic() < deadline:
                time.sleep(0.02)
            return run(task)

        Task.run = held

    client.run(hold_tasks_after_the_first)  # or the workers could finish them all before one is killed

    def kill_a_busy_worker(done, total):
        if done == 2:
            interrupted.extend(address for address, tasks in client.processing().items() if tasks)
            os.kill(workers[interrupted[0]], signal.SIGTERM if os.name == "nt" else signal.SIGKILL)
            killed.touch()

    scores = study.run(scheduler=client.scheduler.address, progress=kill_a_busy_worker).scores
    assert interrupted[0] not in client.nthreads()
    assert scores.equals(study.run(jobs=1).scores)


def test_a_worker_with_another_version_is_refused(client, monkeypatch):
    monkeypatch.setattr(cx, "__version__", "99")
    with pytest.raises(cx.InputError, match="another version of circumflex"):
        small_study(models=["lm"]).run(scheduler=client.scheduler.address)


def test_a_worker_with_another_version_of_a_library_is_refused(client, monkeypatch):
    monkeypatch.setattr("circumflex.study.running.fitting._library_versions", lambda: {"numpy": "1.0"})
    with pytest.raises(cx.InputError, match="another version of numpy"):
        small_study(models=["lm"]).run(scheduler=client.scheduler.address)


@pytest.mark.parametrize("other", ["an edited file", "another layout"])
def test_a_worker_with_other_code_under_the_same_version_is_refused(other, tmp_path):
    copy = shutil.copytree(Path(cx.__file__).parent, tmp_path / "circumflex", ignore=lambda *_: ["__pycache__"])
    if other == "an edited file":
        with (copy / "methods" / "lm.py").open("a") as source:
            source.write("EDITED = True\n")
    else:
        shutil.rmtree(copy / "study" / "running")

    def install():
        import sys

        assert "circumflex" not in sys.modules
        sys.path.insert(0, str(tmp_path))

    with distributed.LocalCluster(n_workers=1, **LOOPBACK) as cluster, distributed.Client(cluster) as own:
        own.run(install)
        with pytest.raises(cx.InputError, match="another version of circumflex"):
            small_study(models=["lm"]).run(tmp_path / "out", scheduler=cluster.scheduler_address)
    assert not list(tmp_path.glob("out/checkpoints/fit-*"))


def test_an_error_in_a_fit_comes_back_as_it_is(client):
    study = small_study(models=["lm"])
    study.samples[0].answers["mental"] = float("inf")
    with pytest.raises(cx.InputError, match=r"lm on TLX, .*infinite value"):
        study.run(scheduler=client.scheduler.address)


def test_a_study_whose_last_worker_dies_stops_and_can_resume(tmp_path, monkeypatch):
    monkeypatch.setattr("circumflex.study.running.cluster._NO_WORKER_SECONDS", 0.5)
    study, is_lost, turns, run = small_study(models=["lm"]), threading.Event(), itertools.count(), Task.run

    def run_only_one(task):
        if next(turns):  # or the worker could finish them all before it is lost
            is_lost.wait(60)
        return run(task)

    monkeypatch.setattr(Task, "run", run_only_one)
    with distributed.LocalCluster(n_workers=1, processes=False, protocol="tcp", **LOOPBACK) as cluster:

        def lose_the_worker(done, total):
            if done == 1:
                cluster.sync(cluster.workers[0].close, executor_wait=False)
                is_lost.set()

        with pytest.raises(cx.CircumflexError, match="no workers"):
            study.run(tmp_path, scheduler=cluster.scheduler_address, progress=lose_the_worker)
    assert study.run(tmp_path, jobs=1).reused == 1


@pytest.mark.parametrize("words", ["no workers", "lost its scheduler"])
def test_a_cluster_that_cannot_work_gets_a_clear_error(words, monkeypatch):
    monkeypatch.setattr("circumflex.study.running.cluster._NO_WORKER_SECONDS", 0.2)
    monkeypatch.setattr("circumflex.study.running.cluster._CONNECT_SECONDS", 2)
    workers = int(words != "no workers")
    with distributed.LocalCluster(n_workers=workers, processes=False, protocol="tcp", **LOOPBACK) as cluster:

        def close_midway(done, total):
            if done == 1:
                cluster.close()

        with pytest.raises(cx.CircumflexError, match=words):
            small_study(models=["lm"]).run(scheduler=cluster.scheduler_address, progress=close_midway)


def test_an_unreachable_scheduler_gets_one_clear_error(tmp_path, monkeypatch):
    monkeypatch.setattr("circumflex.study.running.cluster._CONNECT_SECONDS", 0.5)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # ours, and never listening
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        arguments = ["study", str(write_spec(tmp_path)), "--out", str(tmp_path / "out"), "--scheduler", address]
        done = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert done.exit_code == 1
    assert done.stderr.startswith(f"Error: Cannot reach a Dask scheduler at '{address}'")
    assert done.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()
