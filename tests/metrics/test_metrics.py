import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import circumflex as cx

# OVERALL and BY_CLASS are what caret 7.0.1 gives for these counts.
PREDICTED = ["abnormal"] * 231 + ["normal"] * 27 + ["abnormal"] * 32 + ["normal"] * 54
OBSERVED = ["abnormal"] * 258 + ["normal"] * 86
OVERALL = {
    "Accuracy": 0.82848837209,
    "Kappa": 0.53359683794,
    "AccuracyLower": 0.78441343799,
    "AccuracyUpper": 0.86679852071,
    "AccuracyNull": 0.75,
    "AccuracyPValue": 0.00030969833404,
    "McnemarPValue": 0.60253700611,
}
BY_CLASS = {
    "Sensitivity": 0.89534883721,
    "Specificity": 0.62790697674,
    "Pos Pred Value": 0.8783269962,
    "Neg Pred Value": 0.66666666667,
    "Precision": 0.8783269962,
    "Recall": 0.89534883721,
    "F1": 0.886756238,
    "Prevalence": 0.75,
    "Detection Rate": 0.67151162791,
    "Detection Prevalence": 0.76453488372,
    "Balanced Accuracy": 0.76162790698,
}


def test_two_class_statistics_equal_r():
    matrix = cx.confusion_matrix(PREDICTED, OBSERVED)
    assert matrix.overall.to_dict() == pytest.approx(OVERALL, rel=1e-9)
    assert matrix.by_class.to_dict() == pytest.approx(BY_CLASS, rel=1e-9)
    assert "'Positive' Class : abnormal" in str(matrix)


def test_predictions_are_in_rows_and_the_first_level_is_positive():
    matrix = cx.confusion_matrix(list("abbb"), list("aaab"))
    assert matrix.table.to_numpy().tolist() == [[1, 0], [2, 1]]
    assert matrix.by_class["Sensitivity"] == pytest.approx(1 / 3)
    assert cx.confusion_matrix(list("abbb"), list("aaab"), positive="b").by_class["Sensitivity"] == 1


def test_the_order_of_a_categorical_is_kept_on_either_side():
    levels = pd.CategoricalDtype(["yes", "no"])
    plain, coded = pd.Series(["no", "yes", "no"]), pd.Series(["no", "yes", "yes"], dtype=levels)
    assert cx.confusion_matrix(plain, coded).positive == cx.confusion_matrix(coded, plain).positive == "yes"


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), max_size=40), st.sampled_from([0.5, 2]))
def test_by_class_scores_agree_with_scikit_learn(pairs, beta):
    predicted, observed = map(list, zip(*pairs, *zip("abc", "abc", strict=True), strict=True))
    matrix = cx.confusion_matrix(predicted, observed, beta=beta)
    expected = metrics.precision_recall_fscore_support(observed, predicted, beta=beta)[:3]
    assert pytest.approx(np.array(expected)) == matrix.by_class[["Precision", "Recall", f"F{beta}"]].to_numpy().T
    assert matrix.overall["Kappa"] == pytest.approx(metrics.cohen_kappa_score(observed, predicted))


def test_what_has_no_answer_is_missing():
    matrix = cx.confusion_matrix(list("aab"), list("abc"))
    assert matrix.by_class.loc["Class: c", ["Precision", "F1"]].isna().all()
    assert np.isnan(matrix.overall["McnemarPValue"])
    assert np.isnan(cx.post_resample([0.1, 0.1, 0.1], [1, 2, 3])["Rsquared"])


def test_r_squared_is_the_squared_correlation():
    assert cx.post_resample([2, 3, 4], [1, 2, 3]).tolist() == pytest.approx([1, 1, 1])


def test_series_are_paired_by_index():
    observed = pd.Series([1.0, 2.0, 4.0], index=[5, 6, 7])
    assert cx.post_resample(observed[::-1], observed)["RMSE"] == 0


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 5)), max_size=30))
def test_roc_counts_ties_as_half(rows):
    frame = pd.DataFrame([*rows, ("a", 1), ("b", 2)], columns=["obs", "a"]).assign(pred="a", b=0)
    assert cx.two_class_summary(frame)["ROC"] == pytest.approx(metrics.roc_auc_score(frame["obs"] == "a", frame["a"]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: cx.confusion_matrix(["a", None, "b", "b"], list("aaab")), "1 of the 4 predicted values are missing"),
        (lambda: cx.post_resample([1, 2], [1, np.nan]), "1 of the 2 observed"),
        (lambda: cx.confusion_matrix([0, 1], ["no", "yes"]), "no label in common"),
        (lambda: cx.confusion_matrix(list("ab"), list("ab"), positive="A"), "Did you mean 'a'"),
        (lambda: cx.confusion_matrix(list("ab"), reference=list("ab")), "observed="),
        (lambda: cx.confusion_matrix([0.2, 0.9], [0, 1]), "fractions"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(cx.InputError, match=message):
        call()


def test_rsquared_ignores_an_offset_that_leaves_only_the_last_digit_to_vary():
    predicted, observed = np.array([0, 1, 1, 0, 1]), np.array([0, 1, 0, 0, 1])
    assert cx.post_resample(predicted + 2.0**52, observed + 2.0**52)["Rsquared"] == pytest.approx(4 / 9)
