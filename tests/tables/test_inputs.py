"""Tables as people have them."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from examples import CV, assert_same_numbers, mixed_table

TABLE = mixed_table()
PREDICTORS = ["x", "z", "g", "t"]
GAPPY = TABLE.assign(x=TABLE["x"].mask(TABLE.index % 9 == 0), g=TABLE["g"].mask(TABLE.index % 11 == 0))
FORMS = {
    "nullable": lambda table: table.convert_dtypes(),
    "arrow": lambda table: table.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda table: table.astype(object),
    "categorical": lambda table: table.astype({"g": pd.CategoricalDtype(["a", "B", "c"]), "kind": "category"}),
    "small integers": lambda table: table.astype({"z": "uint8"}),
    "polars": pl.from_pandas,
    "polars categorical": lambda table: pl.from_pandas(table).cast({"g": pl.Categorical, "kind": pl.Categorical}),
    "polars enum": lambda table: pl.from_pandas(table).cast({"g": pl.Enum(["a", "B", "c"])}),
    "repeated index": lambda table: table.set_axis([0, 1, 2] * 30),
}


def tree(x, y, method="rpart", **settings):
    return cx.train(x, y, method=method, tr_control=CV, seed=1, **settings)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_table_gives_the_same_fit(form):
    table = FORMS[form](GAPPY)
    for ours, plain in [
        (tree(table[PREDICTORS], table["kind"]), tree(GAPPY[PREDICTORS], GAPPY["kind"])),
        (
            tree("score ~ . - kind", table, "lm", na_action="omit"),
            tree("score ~ . - kind", GAPPY, "lm", na_action="omit"),
        ),
    ]:
        assert_same_numbers(ours, plain)
        assert ours.predict(table).reset_index(drop=True).equals(plain.predict(GAPPY))


def test_numpy_arrays_give_the_same_fit():
    x = TABLE[["x", "z"]]
    fit = tree(x.to_numpy(), TABLE["kind"].to_numpy())
    assert_same_numbers(fit, tree(x, TABLE["kind"]))
    with pytest.raises(cx.InputError, match="3 columns"):
        fit.predict(np.ones((2, 3)))


@settings(max_examples=10)
@given(
    st.lists(
        st.sampled_from(["y", "Class", ".outcome", "obs", "pred", "a b", "", "`", "0"]),
        min_size=4,
        max_size=4,
        unique=True,
    )
)
def test_column_names_never_matter(names):
    control = cx.TrainControl(method="cv", number=3, sampling="up")
    renamed = TABLE[[*PREDICTORS, "kind"]].rename(columns=dict(zip(PREDICTORS, names, strict=True)))
    ours, plain = (
        cx.train("kind ~ .", t, "rpart", tr_control=control, seed=1) for t in (renamed, TABLE[[*PREDICTORS, "kind"]])
    )
    assert_same_numbers(ours, plain)


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("obs", "pred"), ("a,b", "b:?"), ("", "None")])
def test_a_relabelling_that_keeps_the_order_never_matters(labels):
    control = cx.TrainControl("cv", 3, class_probs=True, summary_function=cx.two_class_summary, save_predictions=True)
    y = TABLE["kind"].map(dict(zip(["no", "yes"], labels, strict=True)))
    ours, plain = (cx.train(TABLE[PREDICTORS], one, "rpart", tr_control=control, seed=1) for one in (y, TABLE["kind"]))
    assert_same_numbers(ours, plain)
    assert tuple(ours.predict_proba(TABLE)) == labels
    assert set(ours.predict(TABLE)) == set(labels)
    assert ours.pred.columns.is_unique


def test_predict_finds_columns_by_name():
    fit = tree(TABLE[PREDICTORS], TABLE["score"], "lm")
    assert fit.predict(TABLE[TABLE.columns[::-1]]).equals(fit.predict(TABLE))
    with pytest.raises(cx.InputError, match="no column 'z'"):
        fit.predict(TABLE.drop(columns="z"))


def test_levels_are_matched_by_label_not_by_code():
    fit = tree(TABLE[PREDICTORS], TABLE["score"], "lm")
    assert fit.predict(TABLE.astype({"g": pd.CategoricalDtype(["unused", "c", "B", "a"])})).equals(fit.predict(TABLE))


def test_x_and_y_are_aligned_by_index_or_refused():
    assert_same_numbers(tree(TABLE[PREDICTORS], TABLE["kind"][::-1]), tree(TABLE[PREDICTORS], TABLE["kind"]))
    with pytest.raises(cx.InputError, match="indexes of x and y disagree"):
        tree(TABLE[PREDICTORS][10:], TABLE["kind"][10:].reset_index(drop=True))
    with pytest.raises(cx.InputError, match="90 rows but y has 89"):
        tree(TABLE[PREDICTORS], TABLE["kind"].to_numpy()[1:])


@pytest.mark.parametrize("rare", ["0 first", "zz last"])
@pytest.mark.parametrize("method", ["lm", "rpart"])
def test_a_level_with_one_row_loses_no_resample(method, rare):
    table = TABLE.assign(g=TABLE["g"].mask(TABLE.index == 0, rare))
    for fit in (tree(table[PREDICTORS], table["score"], method), tree("score ~ . - kind", table, method)):
        assert fit.resample["RMSE"].notna().all()


@pytest.mark.parametrize("inputs", [("score ~ x + g", TABLE), (TABLE[PREDICTORS], TABLE["score"])])
def test_a_new_level_is_an_error_that_names_it(inputs):
    with pytest.raises(cx.InputError, match="'g' holds the level 'new'"):
        tree(*inputs).predict(TABLE.assign(g="new"))


def test_a_declared_level_without_training_rows_is_never_silently_the_baseline():
    table = TABLE.astype({"g": "category"})
    training, new = table[table["g"] != "c"], table[table["g"] == "c"]
    with pytest.raises(cx.InputError, match="level 'c' of 'g'"):
        tree(training[PREDICTORS], training["score"], "lm").predict(new)
    with pytest.warns(UserWarning, match="level 'c' of 'g'"):
        tree("score ~ x + g", training, "lm").predict(new)
    assert tree(training[PREDICTORS], training["score"]).predict(new).notna().all()


def test_a_row_that_cannot_be_predicted_stays_in_place():
    predicted = tree("score ~ x + g", TABLE, "lm").predict(GAPPY.loc[[10, 9, 8]])
    assert predicted.isna().to_dict() == {10: False, 9: True, 8: False}
    assert tree("score ~ x", TABLE, "lm").predict(TABLE[:0]).empty


def test_gaps_are_an_error_that_names_their_columns_unless_they_are_dealt_with():
    with pytest.raises(cx.InputError, match=r"'x', 'g'.*na_action"):
        tree("score ~ x + z + g", GAPPY, "lm")
    with pytest.raises(cx.InputError, match="in 'g'"):
        tree(GAPPY[PREDICTORS], GAPPY["score"], "lm", pre_process=["medianImpute"])
    assert tree("score ~ x + g", GAPPY, "lm", pre_process=["medianImpute"]).predict(GAPPY).notna().all()
    assert tree("score ~ x + g", GAPPY).predict(GAPPY).notna().all()


def test_omitted_rows_are_counted_and_positions_refer_to_the_given_table():
    fit = tree("score ~ x", GAPPY, "lm", na_action="omit")
    assert fit.omitted == 10
    assert "10 omitted" in str(fit)
    assert sorted(np.concatenate(list(fit.index_out.values()))) == list(GAPPY.index[GAPPY["x"].notna()])
    assert_same_numbers(fit, tree("score ~ x", GAPPY.dropna(subset="x"), "lm"))


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (TABLE["x"].mask(TABLE.index == 5, np.inf), "'x' holds an infinite value in row 5"),
        (TABLE["x"].astype(object).mask(TABLE.index == 5, "n/a"), "'x' .* 'n/a' in row 5"),
        (TABLE["x"].astype(str).mask(TABLE.index == 5, "high"), "'x' .* 'high' in row 5"),
        (TABLE["x"].astype(str).str.replace(".", ","), "'x' holds mostly numbers"),
        (pd.date_range("2020", periods=90), "'x' holds dates"),
        ([datetime.date(2020, 1, 1)] * 90, "'x' holds dates"),
        (pd.date_range("2020", periods=90).strftime("%d/%m/%Y"), "'x' holds dates written as text"),
        (pd.date_range("2020", periods=90).strftime("%d %B %Y"), "'x' holds dates written as text"),
        (TABLE["x"].astype(str), "'x' holds numbers written as text"),
        (pd.to_timedelta(range(90), "s"), "'x' holds times or durations"),
        ([[1]] * 90, "'x' must hold only numbers or only labels"),
        ([f"this is sentence number {i}" for i in range(90)], "free text.*tfidf"),
    ],
)
def test_a_bad_column_is_named(column, message):
    with pytest.raises(cx.InputError, match=message):
        tree("score ~ x + z", TABLE.assign(x=column))


def test_duplicate_names_are_refused():
    with pytest.raises(cx.InputError, match="more than one column named 'x'"):
        tree("score ~ .", TABLE[["x", "x", "score"]])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (TABLE["score"].mask(TABLE.index < 2), "missing in 2 rows"),
        (pd.Categorical(TABLE["kind"], ["no", "yes", "maybe"]), "no rows of the class 'maybe'"),
        (TABLE["score"] * 1e200, "too large"),
        (["a"] * 90, "only the class 'a'"),
        (TABLE["x"], "holds the outcome 'x' itself"),
        (TABLE[["score", "kind"]], "one column"),
    ],
)
def test_a_bad_outcome_is_named(y, message):
    with pytest.raises(cx.InputError, match=message):
        tree(TABLE[PREDICTORS], y)


def test_the_users_table_is_never_changed():
    table = GAPPY.copy()
    tree("score ~ . - kind", table, "lm", pre_process=["center", "medianImpute"]).predict(table)
    assert table.equals(GAPPY)
