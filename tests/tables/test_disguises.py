"""Columns that would pass for a factor but are none, beside the labels that they resemble."""

import datetime
import hashlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import circumflex as cx
from examples import NO_RESAMPLING, mixed_table

TABLE = mixed_table(120)[["x", "score", "kind"]]
ROWS = range(len(TABLE))
MEASURES = {
    "amounts": [
        *("{}%", "{} %", "-{}.5%", "{},5\u00a0%", "%{}", "<{}%"),
        *(
            "EUR{}.50",
            "EUR {}",
            "${}",
            "-$1,0{}.50",
            "$-{}",
            "(${}.00)",
            "{},50 €",
            "£{}k",
            "R$ {},00",
            "{} zł",
            "{},-",
        ),
        *("THB {}.50", "CHF 1'0{}.50", "1,2{}.50", "1 2{}", "1.2{}.000"),
        *("{} kg", "{}kg", "{}.5cm", "{}g", "{} years", "{}°C", "{} mg/dL", "{} m2", "{} m²"),
    ],
    "times": [
        "00:{}",
        "1:{}:07",
        "0:{}:07.250",
        "9:{} PM",
        "10:{}am",
        "1h {}m",
        "{} min 5 s",
        "PT{}S",
        "2 days 03:{}:00",
    ],
    "dates": ["3/4/2021 9:{} PM", "2021-03-04T09:{}:00Z", "March 4, 2021 9:{} AM"],
}


def trained(column, method="lm"):
    return cx.train("score ~ x + v", TABLE.assign(v=column), method, tr_control=NO_RESAMPLING, seed=1)


def written(form, distinct=40):
    return pd.Series([form.format(10 + row % distinct) for row in ROWS])


def assert_is_a_factor(column):
    assert len(trained(column).final_model.coefficients) == 1 + pd.Series(column).nunique()


@pytest.mark.parametrize(("what", "form"), [(what, form) for what, forms in MEASURES.items() for form in forms])
def test_measurements_written_as_text_are_refused_unless_a_few_repeat(what, form):
    with pytest.raises(cx.InputError, match=f"'v' holds {what} written as text.*category"):
        trained(written(form))
    with pytest.raises(cx.InputError, match=f"'v' holds {what} written as text"):
        cx.train("v ~ x", TABLE.assign(v=written(form)), "rpart")
    assert_is_a_factor(written(form, distinct=4))


def test_measurements_are_refused_in_a_small_table_in_mixed_spellings_and_among_gaps():
    with pytest.raises(cx.InputError, match="amounts written as text"):
        cx.train("score ~ v", TABLE.assign(v=written("{}%"))[:8], "lm")
    with pytest.raises(cx.InputError, match="written as text"):
        trained(pd.concat([written(form)[:40] for form in ("{} s", "0:{}", "{}.5")], ignore_index=True))
    with pytest.raises(cx.InputError, match="amounts written as text"):
        trained(written("{}%").mask(TABLE.index > 30, "N/A"))


@pytest.mark.parametrize(
    "form", ["Q{}", "S-0{}", "Week {}", "{}B", "{}th", "E{}.9", "{}-99", "{} to 99", "{}", "0{}", "ABC{}", "{} - agree"]
)
def test_many_labels_with_digits_in_them_stay_a_factor(form):
    assert_is_a_factor(written(form))


@pytest.mark.parametrize("form", ["{}%", "00:{}"])
def test_a_categorical_is_taken_at_its_word(form):
    assert_is_a_factor(written(form).astype("category"))


@settings(max_examples=20)
@given(st.sampled_from(["N/A", "n/a", "NA", "#N/A", "-", ".", "", "missing", "Not applicable"]), st.integers(1, 110))
def test_a_rating_is_refused_however_many_of_its_cells_say_that_they_are_missing(word, cells):
    with pytest.raises(cx.InputError, match=r"'v' holds mostly numbers, but also .* in row 0"):
        trained(written("{}", distinct=5).mask(TABLE.index < cells, word))


def test_many_numbers_are_refused_beside_any_word():
    with pytest.raises(cx.InputError, match="'keine Angabe' in row 0"):
        trained(written("{}").mask(TABLE.index < 90, "keine Angabe"))


@pytest.mark.parametrize(
    "labels", [["None", "None", "None", "1", "2"], ["N/A", "N/A", "N/A", "yes", "no"], ["N/A", "-"]]
)
def test_labels_beside_a_few_numbers_or_words_for_a_gap_stay_a_factor(labels):
    assert_is_a_factor(np.resize(labels, len(TABLE)))


@pytest.mark.parametrize(
    "column",
    [
        [datetime.time(9, row % 60) for row in ROWS],
        [datetime.timedelta(hours=row) if row > 23 else datetime.time(row) for row in ROWS],
        pd.Categorical(pd.to_timedelta(ROWS, "s")),
        pd.array([datetime.time(9, row % 60) for row in ROWS], "time64[us][pyarrow]"),
        pd.array([datetime.timedelta(row) for row in ROWS], "duration[us][pyarrow]"),
        pl.Series([datetime.time(9, row % 60) for row in ROWS]),
        pl.Series([datetime.timedelta(row) for row in ROWS]),
    ],
)
def test_times_and_durations_are_refused_by_name(column):
    x = pl.DataFrame({"v": column}) if isinstance(column, pl.Series) else pd.DataFrame({"v": column})
    with pytest.raises(cx.InputError, match="'v' holds times or durations"):
        cx.train(x, TABLE["score"], "lm")
    with pytest.raises(cx.InputError, match="'v' holds times or durations"):
        cx.train(TABLE[["x"]], x["v"], "rpart")


IDS = pd.Series([f"R_{row:04}" for row in ROWS])


@pytest.mark.parametrize(
    "column",
    [
        IDS,
        IDS.mask(TABLE.index % 10 == 0, IDS.shift(-1)),
        IDS.mask(TABLE.index > 40),
        IDS.mask(TABLE.index > 40, "N/A"),
        IDS.str[2:],
        IDS + "@example.org",
        [hashlib.sha256(name.encode()).hexdigest() for name in IDS],
    ],
)
def test_an_identifier_is_refused(column):
    with pytest.raises(cx.InputError, match=r"'v' looks like an identifier.*groups=.*category"):
        trained(column, "rpart")


def test_an_identifier_is_refused_by_x_and_y_and_for_a_pipeline():
    for method in ("lm", make_pipeline(OneHotEncoder(), Ridge())):
        with pytest.raises(cx.InputError, match="'v' looks like an identifier"):
            cx.train(IDS.to_frame("v"), TABLE["score"], method)


def test_an_identifier_may_be_the_groups_a_categorical_or_only_described():
    table = TABLE.assign(v=IDS)
    grouped = cx.train("score ~ . - kind", table, "lm", groups="v", tr_control=cx.TrainControl("cv", 2), seed=1)
    assert list(grouped.final_model.coefficients.index) == ["(Intercept)", "x"]
    assert_is_a_factor(IDS.astype("category"))
    assert cx.screen(table, "score").associations.loc["v", "reason"] == "identifier"
    assert cx.dummy_vars("~ v", table).predict(table).shape == (120, 120)


def test_labels_that_are_rare_but_repeat_are_no_identifier():
    assert_is_a_factor(written("R_{}", distinct=60))
    assert_is_a_factor(IDS.mask(TABLE.index > 30, "commonest"))


@pytest.mark.parametrize("method", ["lda", "knn", "glm"])
def test_huge_predictors_are_refused(method):
    with pytest.raises(cx.InputError, match=r"'x' holds values too large.*Rescale"):
        cx.train(TABLE[["x"]] * 1e200, TABLE["kind"], method)


def test_the_largest_predictors_allowed_give_the_same_classes():
    x = TABLE[["x"]] / TABLE["x"].abs().max()
    plain, huge = (cx.train(x * size, TABLE["kind"], "lda", tr_control=NO_RESAMPLING) for size in (1, 1e100))
    assert huge.predict(x * 1e100).equals(plain.predict(x))


def test_too_many_columns_are_refused_by_x_and_y():
    with pytest.raises(cx.InputError, match="10,001 predictors, and the limit is 10,000"):
        cx.train(np.ones((5, 10_001)), range(5), "lm")
