"""fit.estimator in scikit-learn's tools."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import PartialDependenceDisplay, permutation_importance
from sklearn.metrics import RocCurveDisplay, get_scorer
from sklearn.model_selection import cross_val_score

import circumflex as cx
from circumflex.plots.canvas import new_figure
from examples import CV, mixed_table

TABLE = mixed_table()
X = TABLE[["x", "z", "g", "t"]].astype({"z": float})
KIND = pd.Series(pd.Categorical(TABLE["kind"], ["yes", "no"]), name="kind")  # not in sorted order


@pytest.fixture(scope="module")
def classifier():
    return cx.train("kind ~ x + log(z) + g", X.assign(kind=KIND), "glm", tr_control=CV, pre_process=["scale"])


def test_permutation_importance_goes_by_the_tables_columns(classifier):
    found = permutation_importance(classifier.estimator, X, KIND, scoring="roc_auc", n_repeats=2, random_state=1)
    assert found.importances_mean.argmax() == 0 and found.importances_mean[-1] == 0


def test_probabilities_stay_with_their_class(classifier):
    table = classifier.predict_proba(X).assign(obs=KIND, pred=classifier.predict(X))
    area = cx.two_class_summary(table)["ROC"]
    assert area > 0.9 and get_scorer("roc_auc")(classifier.estimator, X, KIND) == pytest.approx(area)
    axes = new_figure().add_subplot()
    assert RocCurveDisplay.from_estimator(classifier.estimator, X, KIND, ax=axes).roc_auc == pytest.approx(area)


def test_partial_dependence_of_a_line_has_its_slope():
    fit = cx.train(X, TABLE["score"], "lm", tr_control=CV)
    shown = PartialDependenceDisplay.from_estimator(
        fit.estimator, X, ["x", "g"], categorical_features=["g"], grid_resolution=4, ax=new_figure().add_subplot()
    ).pd_results[0]
    slopes = np.diff(shown["average"][0]) / np.diff(shown["grid_values"][0])
    assert np.allclose(slopes, fit.final_model.coefficients["x"])


def test_it_cannot_be_cross_validated_on_its_own_training_rows(classifier):
    with pytest.raises(cx.InputError, match="already fitted"):
        cross_val_score(classifier.estimator, X, KIND, error_score="raise")
