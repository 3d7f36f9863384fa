"""The items' descriptives, correlations and reliability."""

import numpy as np
import pandas as pd
import pytest

from circumflex.study.items import correlations, descriptives, label_counts, reliability


def answers(rows=200, seed=1):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(rng.normal(size=(rows, 1)) + rng.normal(size=(rows, 4)), columns=list("abcd"))


def alpha(table):
    items = table.shape[1]
    return items / (items - 1) * (1 - table.var().sum() / table.sum(axis="columns").var())


def test_alpha_takes_the_complete_rows_of_the_numbers_that_vary():
    table = answers().assign(label=pd.Categorical(["x", None] * 100), constant=3.0)
    table.loc[:9, "a"] = np.nan
    found = reliability(table, None)
    assert (found.items, found.rows, found.left_out, found.opposed) == (4, 190, ["label", "constant"], ())
    assert found.alpha == pytest.approx(alpha(answers()[10:]))
    assert np.isnan([found.between, found.within, found.if_reversed]).all()


@pytest.mark.parametrize("turned", [("a",), ("d",), ("c", "d")])
def test_a_reversed_item_is_named_but_not_turned(turned):
    table = answers()
    table[list(turned)] = 20 - table[list(turned)]
    found = reliability(table, None)
    assert found.opposed == turned
    assert found.alpha == pytest.approx(alpha(table))
    assert found.if_reversed == pytest.approx(alpha(answers()))


def test_repeated_answers_are_parted_into_between_and_within_people():
    people = np.repeat(np.arange(100), 4)
    table = answers(100).iloc[people].reset_index(drop=True)
    assert np.isnan(reliability(table, people).within)
    table += 0.3 * np.random.default_rng(2).normal(size=table.shape)
    found = reliability(table, people)
    assert found.between == pytest.approx(alpha(table.groupby(people).mean()))
    assert abs(found.within) < 0.25 < 0.7 < found.between


@pytest.mark.parametrize(
    "table",
    [
        answers()[["a"]],
        answers(2),
        answers()[["a"]].assign(b=lambda table: 1 - table["a"]),
        pd.DataFrame({"a": [1, 2, 3, None, None], "b": [None, None, None, 1, 2]}),
        pd.DataFrame({"a": pd.Categorical(list("xyx"))}),
    ],
)
def test_alpha_is_undefined_without_a_warning(table, recwarn):
    assert np.isnan(reliability(table, None).alpha)
    assert not recwarn


def test_numbers_are_described_and_labels_counted():
    table = pd.DataFrame({"a": [1, 2, 6, None], "b": [2, 1, 0, 9], "task": pd.Categorical(["x", "y", "x", None])})
    assert descriptives(table).iloc[0, :7].tolist() == ["a", 3, 3, pytest.approx(7**0.5), 2, 1, 6]
    assert label_counts(table).to_numpy().tolist() == [["task", "x", 2, 2 / 3], ["task", "y", 1, 1 / 3]]
    assert correlations(table).loc["a", "b"] == pytest.approx(np.corrcoef([1, 2, 6], [2, 1, 0])[0, 1])
