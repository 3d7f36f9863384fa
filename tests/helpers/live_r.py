"""Tests with a real R skip where it is absent."""

import contextlib

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.common.errors import SetupError
from circumflex.r.check.session import r_session


@contextlib.contextmanager
def skipping_without_r():
    try:
        yield
    except SetupError as error:
        pytest.skip(str(error))


@contextlib.contextmanager
def live_session():
    with skipping_without_r(), r_session() as session:
        session.require(["caret", "e1071", "rpart", "C50"])
        yield session


def control(**settings):
    return cx.TrainControl(**{"method": "cv", "number": 3} | settings)


def mixed_table():
    """Simulated ratings with a column of each type. No factor's levels are in alphabetical order."""
    ratings = cx.workload.simulate(90, seed=5)
    table = ratings[["mental", "effort", "temporal", "mwl"]].assign(noise=cx.Stream(1).runif(90))
    table["pace"] = pd.cut(ratings["frustration"], [0, 7, 10, 20], labels=["slow", "fair", "quick"])
    table["room"] = pd.cut(ratings["central"], [0, 10, 13, 20], labels=["north", "East", "annex"], ordered=False)
    table["expert"] = ratings["skill"] > 11
    table["load"] = pd.cut(ratings["mwl"], [0, 8, 12, 20], labels=["low", "Medium", "high"], ordered=False)
    return table


def with_gaps(table, *names):
    table = table.astype({name: "boolean" for name in names if table[name].dtype == bool})
    rows = np.arange(len(table))
    return table.assign(**{name: table[name].mask(rows % 11 == start) for start, name in enumerate(names)})


def hostile_table():
    """Names and labels that are code, or that break caret, C5.0 or a CSV reader. The last column is the class."""
    table = mixed_table().drop(columns="mwl")
    table["pace"] = table["pace"].cat.rename_categories(["a,b", "?", "=1+1"])
    table["room"] = table["room"].cat.rename_categories(["NA", "", 'é "q"\\\r\n#'])
    table["load"] = table["load"].cat.rename_categories(["pred", "<b>`a:b`|", "NA"])
    table["extra"] = table["mental"] + table["effort"] % 3
    names = ["y", "Class", ".outcome", '"); file.create("ran"); ("', " a`b\\ ", "\nfile.create('ran')", "=名前"]
    return table.set_axis([*names, "<script>$_{", "outcome"], axis="columns")[[*names, "outcome", "<script>$_{"]]
