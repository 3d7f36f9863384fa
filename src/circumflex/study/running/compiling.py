"""Compiles kernels ahead of their use, by training tiny models on all cores."""

import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
import pandas as pd

from circumflex.common.arguments import worker_count
from circumflex.common.errors import CircumflexError
from circumflex.methods.base.registry import find_method
from circumflex.methods.base.warm_ups import WARM_UPS
from circumflex.preprocessing.preprocess import pre_process
from circumflex.stream import Stream
from circumflex.study.running.processes import in_processes
from circumflex.training.control import TrainControl
from circumflex.training.train import train
from circumflex.workload.simulated import simulate


def compile_methods(methods: Sequence[str], jobs: int) -> None:
    for method in methods:
        find_method(method)  # a wrong name is refused before any work
    _in_turn([partial(_warm_up, method) for method in methods], jobs)


def compile_everything(jobs: int) -> None:
    _in_turn([*(partial(_warm_up, method) for method in WARM_UPS), _warm_up_the_rest], jobs)


def _in_turn(calls: Sequence[Callable[[], None]], jobs: int) -> None:
    """What every method uses is compiled first, so that no two workers compile it."""
    worker_count("jobs", jobs)
    if calls:
        _warm_up("null")
    with in_processes(calls, jobs) as finished:
        list(finished)


def _warm_up(method: str) -> None:
    table = simulate(100)
    outcomes = (table["mwl"], table["mwl"] > 10, pd.qcut(table["mwl"], 3, labels=list("abc")))
    calls = ({}, *WARM_UPS.get(method, ()))
    for (x, steps), y, arguments in itertools.product(_predictors(table, method), outcomes, calls):
        control = TrainControl("cv", 2, class_probs=y is outcomes[1])
        # Not every call suits every outcome.
        with suppress(CircumflexError), warnings.catch_warnings(action="ignore"):
            settings = {"pre_process": steps, "tune_length": 1, "n_jobs": 1, "progress": False, **arguments}
            fit = train(x, y, method, tr_control=control, seed=1, **settings)
            fit.predict()
            fit.predict(seed=1)


def _predictors(table: pd.DataFrame, method: str) -> Iterator[tuple[pd.DataFrame, list[str]]]:
    """Each kind of table, with the steps that it needs."""
    numbers, labels = table[["mental", "effort"]], pd.qcut(table["temporal"], 3, labels=["low", "fair", "high"])
    yield numbers, []
    yield numbers.assign(pace=labels.cat.as_unordered()), []
    if find_method(method).takes_words:
        yield pd.DataFrame({"comment": labels.astype(str) + " pace"}), ["tfidf"]


def _warm_up_the_rest() -> None:
    """The kernels that belong to no method."""
    table = pd.DataFrame({"a": [np.nan, *range(9)], "b": [0, 1] * 5})  # the neighbours tie
    pre_process(table, ["knnImpute"]).predict(table)
    stream = Stream(1)
    stream.rbinom(1, 1, 0.5)
    for items in (2, 1_000):  # R draws among many items in another way
        stream.sample(items, 1, replace=True, prob=np.ones(items))
