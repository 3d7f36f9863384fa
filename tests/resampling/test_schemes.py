"""timeslice, boot632 and oob. tests/r holds them to live caret."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from examples import mixed_table

TABLE = mixed_table()


@given(st.integers(1, 20), st.integers(1, 5), st.booleans(), st.integers(0, 6))
def test_a_time_slice_is_scored_on_the_rows_just_after_it(window, horizon, fixed, skip):
    slices = cx.create_time_slices(range(25), window, horizon, fixed, skip)
    for number, (training, test) in enumerate(zip(slices["train"], slices["test"], strict=True)):
        end = window + number * (skip + 1)
        assert training.tolist() == list(range(end - window if fixed else 0, end))
        assert test.tolist() == list(range(end, end + horizon))
    assert 25 - skip - 1 < end + horizon <= 25


def test_boot632_blends_the_bootstrap_with_the_training_score():
    fit = cx.train("score ~ x + z", TABLE, "lm", tr_control=cx.TrainControl("boot632", 5), seed=1)
    apparent, share = cx.post_resample(fit.predict(), TABLE["score"])["RMSE"], np.exp(-1)
    assert fit.results["RMSEApparent"][0] == pytest.approx(apparent) and len(fit.resample) == len(fit.index) == 5
    assert fit.results["RMSE"][0] == pytest.approx(share * apparent + (1 - share) * fit.resample["RMSE"].mean())


def test_letter_case_does_not_matter():
    assert cx.TrainControl("CV").number == 10 and cx.TrainControl("lgocv").method == "LGOCV"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cx.TrainControl("timeslice"), "need initial_window"),
        (lambda: cx.TrainControl("cv", initial_window=5), "would ignore initial_window"),
        (lambda: cx.create_time_slices(TABLE, 88, horizon=3), "need 91 rows, but there are 90"),
        (lambda: cx.create_time_slices(TABLE, 0), "initial_window=0"),
    ],
)
def test_a_window_that_cannot_be_is_refused(call, words):
    with pytest.raises(cx.InputError, match=words):
        call()


@pytest.mark.parametrize(
    ("settings", "arguments", "words"),
    [
        ({}, {"method": "glm"}, "leaves no rows out"),
        ({"sampling": "up"}, {}, "With class sampling"),
        ({}, {"pre_process": ["scale"]}, "With pre-processing"),
        ({}, {"groups": "g"}, "With groups"),
        ({"summary_function": cx.multi_class_summary}, {}, "fixed scores"),
    ],
)
def test_out_of_bag_scoring_refuses_what_would_leak(settings, arguments, words):
    with pytest.raises(cx.InputError, match=words):
        cx.train("kind ~ x + z", TABLE, tr_control=cx.TrainControl("oob", **settings), **arguments)
