import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.utils.estimator_checks import parametrize_with_checks

import circumflex as cx
from examples import mixed_table

TABLE = mixed_table(150)
X = TABLE[["x", "z", "g", "t"]]
UNLIKE_REPEATS = {"check_sample_weight_equivalence_on_dense_data": "as in R, minsplit counts rows, not weights"}


@parametrize_with_checks([cx.CARTClassifier(), cx.CARTRegressor()], expected_failed_checks=lambda _: UNLIKE_REPEATS)
def test_scikit_learn_conventions(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")  # or one check is skipped
    check(estimator)


def test_columns_are_found_by_name_and_rows_by_index():
    expected = cx.CARTRegressor().fit(X, TABLE["score"]).predict(X)
    tree = cx.CARTRegressor().fit(X, TABLE["score"][::-1])
    np.testing.assert_array_equal(tree.predict(TABLE[TABLE.columns[::-1]]), expected)
    with pytest.raises(cx.InputError, match="no column 'z'"):
        tree.predict(X.drop(columns="z"))
    with pytest.raises(cx.InputError, match="level 'new'"):
        tree.predict(X.assign(g="new"))
    with pytest.raises(cx.InputError, match="Pass X as a table"):
        tree.predict(np.zeros((1, 4)))


def test_polars_gives_the_same_tree():
    frame = pl.DataFrame(TABLE.to_dict("list"))
    tree = cx.CARTClassifier().fit(frame.select(*X.columns), frame["kind"])
    assert str(tree) == str(cx.CARTClassifier().fit(X, TABLE["kind"]))


def test_ties_follow_the_order_of_levels_while_classes_are_sorted():
    x, y = np.zeros((5, 1)), pd.Series(pd.Categorical(list("zzaam"), list("zqma")))
    tree = cx.CARTClassifier().fit(x, y)
    assert tree.classes_.tolist() == ["a", "m", "z"]
    assert tree.predict(x[:1]).tolist() == ["z"]
    np.testing.assert_allclose(tree.predict_proba(x[:1]), [[0.4, 0.2, 0.4]])


def test_grid_search_tunes_cp_on_a_table_with_labels_and_gaps():
    x = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    search = GridSearchCV(cx.CARTClassifier(), {"cp": [1, 0.01]}, cv=3, scoring="roc_auc").fit(x, TABLE["kind"])
    assert search.best_params_ == {"cp": 0.01}
    assert search.best_score_ > 0.7
    assert search.best_estimator_.feature_importances_.argmax() == 0


@pytest.mark.parametrize("option", [{"cp": -1}, {"cp": "0"}, {"minsplit": 1}, {"minbucket": 0.5}, {"maxdepth": 31}])
def test_a_bad_parameter_is_named(option):
    with pytest.raises(cx.InputError, match=f"{next(iter(option))}=.* must be"):
        cx.CARTRegressor(**option).fit(X, TABLE["score"])


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        (X.assign(x=np.inf), TABLE["score"], "'x' holds an infinite value"),
        (X, TABLE["score"].where(X["t"]), "y is missing"),
        (X, TABLE["score"][:10], "150 rows"),
        (X[[]], TABLE["score"], "one column"),
        (np.full((150, 2), np.nan), TABLE["score"], "missing in every row"),
    ],
)
def test_bad_data_is_refused(x, y, message):
    with pytest.raises(cx.InputError, match=message):
        cx.CARTRegressor().fit(x, y)
