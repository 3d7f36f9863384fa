"""Training in its surroundings: the table's index, workers, Ctrl-C and the progress bar."""

import os
import signal
import sys
import threading
import time
import types

import joblib
import numpy as np
import pytest

import circumflex as cx
from examples import CV, assert_same_numbers, mixed_table

TABLE = mixed_table()


@pytest.mark.parametrize("as_array", [False, True])
def test_predictions_for_the_training_rows_land_on_their_own_rows(as_array):
    training = TABLE.sample(73, random_state=1)
    x = training[["x", "z"]].to_numpy() if as_array else training[["x", "z"]]
    fit = cx.train(x, training["kind"], "glm", tr_control=CV)
    assert training.assign(fitted=fit.predict())["fitted"].tolist() == fit.predict(x).tolist()
    assert fit.predict_proba().index.equals(training.index)


def test_omitted_rows_leave_the_others_their_labels():
    table = TABLE.assign(x=TABLE["x"].mask(TABLE["z"] == 1)).set_axis([f"P{i}" for i in range(len(TABLE))])
    fit = cx.train("score ~ x", table, "lm", tr_control=CV, na_action="omit")
    assert fit.predict().equals(fit.predict(table).dropna())


@pytest.mark.parametrize("backend", ["multiprocessing", "sequential", "threading", "loky"])
def test_joblibs_backend_changes_nothing(backend):
    with joblib.parallel_config(backend):
        two = cx.train("score ~ x + z", TABLE, "lm", tr_control=CV, seed=1, n_jobs=2)
    assert_same_numbers(two, cx.train("score ~ x + z", TABLE, "lm", tr_control=CV, seed=1))


class Mean(cx.Model):
    def predict(self, x, probabilities=False):
        return cx.Prediction(np.zeros(len(x)))


class Watched(cx.Method):
    name = "watched"

    def __init__(self, on_fit):
        self.on_fit = on_fit

    def fit(self, data, candidate, context):
        self.on_fit()
        return Mean()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such signal")
def test_no_fit_starts_after_ctrl_c(request):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a job in the background ignores the signal
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, before))
    started, interrupted = [], threading.Event()

    def on_fit():
        started.append(True)
        if len(started) == 1:
            os.kill(os.getpid(), signal.SIGINT)
        interrupted.wait(10)

    with pytest.raises(KeyboardInterrupt):
        cx.train("score ~ x", TABLE, Watched(on_fit), tr_control=cx.TrainControl("boot", 24), n_jobs=2)
    interrupted.set()
    time.sleep(0.3)
    assert len(started) <= 2


@pytest.fixture
def slow_train(monkeypatch):
    monkeypatch.setattr("circumflex.common.progress._DELAY_SECONDS", 0.01)
    monkeypatch.setattr("circumflex.common.progress._REFRESH_SECONDS", 0.01)
    monkeypatch.setenv("FORCE_COLOR", "1")  # which must not make a pipe pass for a terminal
    monkeypatch.setenv("TERM", "xterm")
    method, control = Watched(lambda: time.sleep(0.1)), cx.TrainControl("cv", 5)
    return lambda **arguments: cx.train("score ~ x", TABLE, method, tr_control=control, **arguments)


def test_a_terminal_shows_the_time_left_unless_told_not_to(slow_train, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    slow_train()
    shown = capsys.readouterr()
    assert "Training watched" in shown.err and "/5, 0:0" in shown.err and not shown.out
    slow_train(progress=False)
    assert capsys.readouterr() == ("", "")


def test_quick_work_shows_no_bar(slow_train, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setattr("circumflex.common.progress._DELAY_SECONDS", 60)
    slow_train()
    assert capsys.readouterr() == ("", "")


def test_nothing_is_written_into_a_pipe(slow_train, capsys):
    slow_train()
    assert capsys.readouterr() == ("", "")


def test_a_notebook_shows_the_bar_and_then_clears_it(slow_train, monkeypatch):
    shown = []
    place = types.SimpleNamespace(update=lambda content, raw: shown.append(content))
    shell = types.SimpleNamespace(kernel=object())
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=lambda *_, **__: place))
    slow_train()
    assert any('max="5"' in content.get("text/html", "") for content in shown)
    assert shown[-1] == {"text/plain": ""}
