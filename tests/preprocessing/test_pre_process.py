"""Pre-processing, alone and inside train(), and the two column filters."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import circumflex as cx
from examples import CV, NO_RESAMPLING, mixed_table
from recorded_tables import from_bits, recorded, table_of

R = recorded("steps_and_methods")
TABLE = table_of(R["table"])
OPTIONS = {"freqCut": "freq_cut", "pcaComp": "pca_comp"}
ratings = arrays(float, st.tuples(st.integers(8, 25), st.integers(2, 5)), elements=st.integers(1, 5), fill=st.nothing())


@pytest.mark.parametrize("case", R["steps"], ids=lambda case: "+".join(case["steps"]))
def test_steps_equal_r(case):
    options = {OPTIONS.get(name, name): value for name, value in dict(case["options"]).items()}
    table = TABLE[case["columns"]]
    ours = cx.pre_process(table[:40], case["steps"], **options).predict(table[40:])
    assert list(ours) == list(case["result"])
    for name, theirs in case["result"].items():
        if case["bits"]:
            np.testing.assert_array_equal(ours[name], from_bits(theirs))
        elif name == "site":
            assert ours[name].tolist() == theirs
        else:
            sign = np.sign(ours[name] @ np.array(theirs)) if name.startswith("PC") else 1
            np.testing.assert_allclose(sign * ours[name], theirs, rtol=1e-8, atol=1e-12)


def test_other_columns_stay_as_they_are_and_columns_are_found_by_name():
    table = mixed_table().assign(day=pd.Timestamp("2020-01-01")).rename(columns={"z": 7})
    new = table.iloc[[5, 5, 2], ::-1].assign(extra=3)
    result = cx.pre_process(table).predict(new)
    assert list(result) == list(new)
    pd.testing.assert_frame_equal(result[["g", "t", "day", "extra"]], new[["g", "t", "day", "extra"]])
    np.testing.assert_allclose(result[7], (new[7] - table[7].mean()) / table[7].std())
    assert new[7].dtype == np.int64


def test_filters_keep_types_and_do_not_need_the_removed_columns():
    steps = cx.pre_process(pd.DataFrame({"a": [1, 2, 3], "same": 1}), "zv")
    assert steps.removed == ["same"]
    pd.testing.assert_frame_equal(steps.predict({"a": [4]}), pd.DataFrame({"a": [4]}))


def test_it_prints_like_caret():
    assert str(cx.pre_process(TABLE[["skewed", "signed", "twin", "site"]], ["BoxCox", "pca"], pca_comp=2)).startswith(
        "Created from 60 samples and 4 variables\n\nPre-processing:\n  - Box-Cox transformation (2)\n  - centered (3)\n"
        "  - ignored (1)\n  - principal component signal extraction (3)\n  - scaled (3)\n\nLambda estimates"
    )


def test_components_never_take_the_name_of_another_column():
    table = TABLE[["skewed", "signed", "site"]].rename(columns={"site": "PC1"})
    assert list(cx.pre_process(table, "pca").predict(table)) == ["PC1", "PC1_", "PC2_"]


def test_a_row_that_cannot_be_transformed_stays_in_place():
    with pytest.warns(UserWarning, match="could not be transformed: 2"):
        result = cx.pre_process(TABLE[["skewed"]], "BoxCox").predict({"skewed": [1, -2, -1]})
    assert result["skewed"].isna().tolist() == [False, True, True]
    fit = cx.train("score ~ q1 + q2", TABLE, "lm", pre_process="knnImpute", tr_control=NO_RESAMPLING)
    assert fit.predict({"q1": [np.nan, np.nan], "q2": [np.nan, 3]}).isna().tolist() == [True, False]


@pytest.mark.parametrize(
    ("table", "arguments", "message"),
    [
        ({"a": [1, 2]}, {"method": "bagImpute"}, "nearest is 'knnImpute'"),
        ({"a": [1, 2]}, {"method": "centre"}, "Did you mean 'center'"),
        ({"a": [1, 2]}, {"method": 3}, "Name the pre-processing steps"),
        ({"a": [1, 2]}, {"method": ["range", "scale"]}, "do not go together"),
        ({"a": [1, 2]}, {"method": ["knnImpute", "medianImpute"]}, "do not go together"),
        ({"a": [1, 2]}, {"method": "tfidf"}, "Pass it to train"),
        ({"a": [1, 2]}, {"thresh": 95}, "from 0 to 1"),
        ({"a": [1, 2]}, {"pcaComp": 1}, "Write pca_comp="),
        ({"a": ["u", "v"]}, {}, "0 numeric columns"),
        ({"a": ["1", "2", "oops"]}, {}, "mostly numbers"),
        ({"a": [1, np.inf]}, {}, "infinite"),
        ({"a": [1, 1]}, {"method": "zv"}, "removed every predictor"),
        ({"a": [1, 2], "b": [1, 1]}, {"method": "pca"}, "cannot scale 'b'"),
        ({"a": [1, 2], "b": [np.nan] * 2}, {"method": "medianImpute"}, "no value to impute from"),
        ({"a": [1, 2, np.nan]}, {"method": "knnImpute"}, "every number is missing"),
        ({"a": [1, 2, np.nan], "b": [1, 2, 3]}, {"method": "knnImpute"}, "k=5 complete training rows, but has 2"),
    ],
)
def test_bad_input_is_named(table, arguments, message):
    with pytest.raises(cx.InputError, match=message):
        cx.pre_process(table, **arguments).predict(table)


@pytest.mark.parametrize(
    "steps", [["nzv", "corr", "YeoJohnson", "knnImpute", "pca"], ["BoxCox", "scale", "medianImpute"]]
)
def test_train_learns_the_steps_on_training_rows_alone(steps):
    x, y = TABLE[["skewed", "twin", "copy", "gappy_q1", "gappy_q2"]], TABLE["score"]
    options = {"k": 3, "thresh": 0.7, "cutoff": 0.8}
    control = cx.TrainControl(index=[np.arange(40)], save_predictions=True, pre_proc_options=options)
    inside = cx.train(x, y, "knn", pre_process=steps, tr_control=control, tune_length=1)
    prepared = cx.pre_process(x[:40], steps, **options).predict(x)
    outside = cx.train(prepared[:40], y[:40], "knn", tr_control=NO_RESAMPLING)
    np.testing.assert_allclose(inside.pred["pred"], outside.predict(prepared[40:]))


def test_a_formula_does_not_switch_yeo_johnson_off_as_it_does_in_r():
    by_formula = cx.train("score ~ skewed", TABLE, "lm", pre_process="YeoJohnson", tr_control=NO_RESAMPLING)
    prepared = cx.pre_process(TABLE[["skewed"]], "YeoJohnson").predict(TABLE)
    np.testing.assert_allclose(
        by_formula.predict(), cx.train("score ~ skewed", prepared, "lm", tr_control=CV).predict()
    )


def test_an_impossible_step_costs_only_its_resample():
    control = cx.TrainControl(index=[np.arange(40), np.arange(20, 60)])
    with pytest.warns(UserWarning, match="cannot scale 'rare'"):
        fit = cx.train("score ~ rare + twin", TABLE, "lm", pre_process="pca", tr_control=control)
    assert fit.failures["Resample"].tolist() == ["Resample2"]


def test_train_checks_the_options():
    with pytest.raises(cx.InputError, match="Did you mean 'pca_comp'"):
        cx.train("score ~ twin", TABLE, "lm", tr_control=cx.TrainControl(pre_proc_options={"pcaComp": 2}))


@pytest.mark.parametrize("steps", [["zv", "BoxCox", "YeoJohnson", "knnImpute", "pca"], ["range", "medianImpute"]])
def test_learned_steps_survive_saving(steps, tmp_path):
    x = TABLE[["skewed", "site", "gappy_q1", "gappy_q2"]]
    fit = cx.train(x, TABLE["score"], "lm", pre_process=steps, tr_control=NO_RESAMPLING)
    fit.save(tmp_path / "fit")
    for copy in (cx.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert copy.predict(x).equals(fit.predict(x))


def test_words_are_joined_to_other_predictors_and_left_unscaled():
    table = pd.DataFrame(
        {"note": ["felt very calm", "felt very rushed"] * 6, "hours": range(12), "late": [True, False] * 6}
    )
    fit = cx.train(table, ["low", "high"] * 6, "svmLinear", pre_process=["tfidf", "scale"], tr_control=NO_RESAMPLING)
    x = fit.pipeline.preparation.apply(fit.data.x)
    assert x.names[0] == "note[calm]"
    assert x.names[-2:] == ["hours", "lateTRUE"]
    np.testing.assert_allclose(np.linalg.norm(x.values[:, :-2].toarray(), axis=1), 1)
    np.testing.assert_allclose(x.values[:, -2].toarray().std(ddof=1), 1)
    new = pd.DataFrame({"note": ["calm", None, "calm"], "hours": [1, 1, np.nan], "late": True})
    assert fit.predict(new).isna().tolist() == [False, True, True]
    assert cx.var_imp(fit).loc[["note[calm]", "note[felt]"], "low"].tolist() == [100, 0]


@given(ratings, st.integers(1, 4))
def test_imputation_takes_some_k_nearest_rows_and_changes_nothing_else(values, k):
    values[0], values[1] = 1, 5
    steps = cx.pre_process(values, ["range", "knnImpute"], k=k)
    gappy = values.copy()
    gappy[:, 0] = np.nan
    scaled, filled = (values - 1) / 4, steps.predict(gappy).to_numpy()
    np.testing.assert_array_equal(filled[:, 1:], scaled[:, 1:])
    for row in filled:
        away = ((scaled[:, 1:] - row[1:]) ** 2).sum(axis=1)
        least, most = (scaled[np.lexsort([sign * scaled[:, 0], away])[:k], 0].mean() for sign in (1, -1))
        assert least - 1e-12 <= row[0] <= most + 1e-12


@given(ratings, st.sampled_from(["BoxCox", "YeoJohnson", "center", "scale", "range"]))
def test_transformations_keep_the_order_of_values(values, step):
    assert cx.pre_process(values, step).predict(values).rank().equals(pd.DataFrame(values).rename(columns=str).rank())


def test_near_zero_var_equals_r():
    table = TABLE[["rare", "site", "gappy_q1", "skewed"]]
    expected = pd.DataFrame(R["near_zero"], index=table.columns)
    pd.testing.assert_frame_equal(cx.near_zero_var(table, save_metrics=True), expected, check_dtype=False)
    assert cx.near_zero_var(table.assign(empty=np.nan)) == ["rare", "empty"]
    assert cx.near_zero_var(table, names=False) == [0]
    assert cx.near_zero_var(table, freq_cut=29) == []


def test_find_correlation_equals_r():
    matrix = TABLE[["skewed", "signed", "twin", "copy", "q1", "q2", "q3", "score"]].corr()
    assert cx.find_correlation(matrix, 0.55) == R["correlated"]["exact"]
    assert cx.find_correlation(matrix, 0.55, exact=False) == R["correlated"]["fast"]
    with pytest.raises(cx.InputError, match=r"Pass data.corr\(\)"):
        cx.find_correlation(TABLE)


@given(ratings, st.sampled_from([0.2, 0.5, 0.9]), st.booleans())
def test_no_high_correlation_survives(values, cutoff, exact):
    table = pd.DataFrame(values).assign(copy=values[:, 0], same=1.0)
    left = table.drop(columns=cx.find_correlation(table.corr(), cutoff, exact=exact))
    assert "same" in left
    assert not (np.triu(left.corr().abs(), 1) > cutoff).any()
