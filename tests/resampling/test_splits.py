"""What any split must satisfy. test_recorded_r.py has R's own draws."""

import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from examples import mixed_table

SEEDS = st.integers(0, 10**6)
OUTCOMES = st.one_of(
    st.lists(st.sampled_from("abC"), min_size=2, max_size=60),
    st.lists(st.floats(-1e6, 1e6), min_size=2, max_size=60),
    st.lists(st.integers(1, 3), min_size=2, max_size=60),
)
GROUPS = np.repeat(np.arange(18), [3, 5, 7] * 6)


@pytest.mark.filterwarnings("ignore:.*folds were asked for")
@given(OUTCOMES, st.integers(2, 12), SEEDS)
def test_folds_partition_the_rows(y, k, seed):
    held_out, training = cx.create_folds(y, k, seed=seed), cx.create_folds(y, k, return_train=True, seed=seed)
    assert sorted(np.concatenate(held_out)) == list(range(len(y)))
    for one, other in zip(held_out, training, strict=True):
        assert sorted([*one, *other]) == list(range(len(y)))


@given(OUTCOMES, st.floats(0.05, 1), SEEDS)
def test_a_partition_takes_distinct_rows_and_at_least_its_share(y, p, seed):
    rows = cx.create_data_partition(y, p=p, seed=seed)[0]
    assert np.all(np.diff(rows) > 0)
    assert p * len(y) - 1e-9 <= len(rows) < p * len(y) + 4


def test_each_class_is_rounded_up():
    assert len(cx.create_data_partition(list("aaaaabbbbb"), p=0.7, seed=1)[0]) == 8


def test_positions_ignore_the_index():
    y = pd.Series(list("abababab"), index=range(100, 108))
    assert np.array_equal(cx.create_data_partition(y, seed=1)[0], cx.create_data_partition(y.tolist(), seed=1)[0])


def test_splits_answer_to_positions_and_to_names():
    folds = cx.create_multi_folds(range(30), k=10, times=2, seed=1)
    assert folds["Fold01.Rep2"] is folds[10]
    assert list(dict(folds))[:2] == ["Fold01.Rep1", "Fold02.Rep1"]


def test_list_false_gives_arrays():
    y = list("aabbabab")
    assert np.array_equal(cx.create_data_partition(y, list=False, seed=1), cx.create_data_partition(y, seed=1)[0])
    assert cx.create_data_partition(y, times=3, list=False, seed=1).shape == (4, 3)
    fold_of = cx.create_folds(y, 3, list=False, seed=1)
    assert np.array_equal(np.flatnonzero(fold_of == 1), cx.create_folds(y, 3, seed=1)[1])


def test_a_stream_is_advanced_and_a_number_starts_afresh():
    stream = cx.Stream(5)
    first, second = (cx.create_resample(range(20), 1, seed=stream)[0].tolist() for _ in range(2))
    assert first == cx.create_resample(range(20), 1, seed=5)[0].tolist() != second


@given(SEEDS, st.integers(2, 6))
def test_group_k_fold_always_gives_k_folds_of_whole_groups(seed, k):
    group = np.repeat(list("abcdef"), [1, 2, 3, 4, 5, 20])
    held_out = [np.setdiff1d(np.arange(35), rows) for rows in cx.group_k_fold(group, k, seed=seed)]
    assert len(held_out) == k
    assert sorted(name for rows in held_out for name in set(group[rows])) == list("abcdef")


@pytest.mark.parametrize("method", ["boot", "cv", "repeatedcv", "LGOCV", "LOOCV"])
def test_no_respondent_is_on_both_sides(method):
    table = mixed_table().assign(who=GROUPS)
    fit = cx.train("kind ~ . - score", table, "rpart", tr_control=cx.TrainControl(method, 4), groups="who", seed=1)
    assert "who" not in fit.data.x.names
    for name, rows in fit.index.items():
        assert len(fit.index_out[name])
        assert not set(GROUPS[rows]) & set(GROUPS[fit.index_out[name]])


def test_grouped_partitions_are_near_the_share_balanced_and_varied():
    y = np.where(GROUPS % 2, "a", "b")
    partitions = cx.create_data_partition(y, times=10, p=0.7, group=GROUPS, seed=1)
    assert all(abs(len(rows) - 63) <= 2 and abs(np.mean(y[rows] == "a") - 0.5) < 0.2 for rows in partitions)
    assert len({tuple(rows) for rows in partitions}) == 10


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cx.create_data_partition([1, 2, None]), "missing in 1 rows"),
        (lambda: cx.create_data_partition([1, 2, 3], p=70), "p=70"),
        (lambda: cx.create_folds([1, 2, 3], returnTrain=True), "return_train"),
        (lambda: cx.group_k_fold(list("aab"), k=3), "at least 3 groups"),
        (lambda: cx.group_k_fold(["a", None, "b"]), "needs a group"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cx.InputError, match=message):
        call()


def test_fewer_folds_than_were_asked_for_are_rs_and_come_with_a_warning():
    labels = [f"label{number}" for number in range(20)]
    with pytest.warns(UserWarning, match="10 folds were asked for, but only 9 got any rows"):
        assert len(cx.create_folds(labels, k=10, seed=1)) == 9
    with pytest.warns(UserWarning, match="only 4 got any rows"):
        cx.train({"x": [1, 2, 4, 3]}, [1.5, 2, 3, 5], "lm", tr_control=cx.TrainControl("cv", 10), seed=1)
    with warnings.catch_warnings(action="error"):
        assert len(cx.create_folds(labels, k=20, seed=1)) == 20


def test_bins_whose_ends_agree_to_12_digits_are_visited_in_rising_order_as_in_r():
    y = 1e15 + 2 * np.array([5, 0, 9, 3, 7, 1, 11, 2, 8, 4, 10, 6])
    assert (cx.create_folds(y, 2, seed=1)["Fold1"] + 1).tolist() == [1, 2, 3, 4, 6, 9, 11]
