"""Any scikit-learn estimator or Pipeline as `method`."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, SGDClassifier
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

import circumflex as cx
from examples import CV, NO_RESAMPLING, assert_same_numbers, mixed_table

pytestmark = pytest.mark.filterwarnings("error")

TABLE = mixed_table()
X, KIND, SCORE = TABLE[["x", "z", "g", "t"]], TABLE["kind"], TABLE["score"]
GAPPY = X.assign(x=X["x"].mask(X.index % 9 == 0))
NOTES = pd.Series([f"note {row} of the kind {kind}" for row, kind in enumerate(KIND)])


def test_scores_are_those_of_the_estimator_on_dummy_columns():
    fit = cx.train(X, SCORE, Ridge(), tune_grid={"alpha": [1.0, 1000.0]}, tr_control=CV, seed=1)
    dummies, errors = pd.get_dummies(X).drop(columns="g_a").to_numpy(float), []
    for rows, held in zip(fit.index.values(), fit.index_out.values(), strict=True):
        predicted = Ridge().fit(dummies[rows], SCORE[rows]).predict(dummies[held])
        errors.append(np.sqrt(np.mean((predicted - SCORE[held]) ** 2)))
    assert fit.best_tune == {"alpha": 1.0}
    assert fit.resample["RMSE"].tolist() == pytest.approx(errors)
    assert cx.var_imp(fit).index[0] == "x"


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), BaggingClassifier(SGDClassifier(), n_estimators=2)),
        GridSearchCV(SGDClassifier(), {"alpha": [0.1, 0.01]}, cv=ShuffleSplit(1)),
        LinearSVC(dual=True, max_iter=100_000),
    ],
)
def test_every_random_state_comes_from_the_seed_and_the_original_is_untouched(estimator):
    before = pickle.dumps(estimator)
    first, second = (cx.train(X[["x", "z"]], KIND, estimator, tr_control=CV, seed=1, n_jobs=n) for n in (1, 2))
    assert_same_numbers(first, second)
    assert "None" not in repr([v for k, v in first.final_model.estimator.get_params().items() if "random_state" in k])
    assert pickle.dumps(estimator) == before


def test_a_random_state_that_the_user_set_is_kept():
    fit = cx.train(X, SCORE, RandomForestRegressor(2, random_state=7), tr_control=NO_RESAMPLING, seed=1)
    assert fit.final_model.estimator.random_state == 7


def test_a_pipeline_gets_names_categories_gaps_and_text(tmp_path):
    columns = make_column_transformer((SimpleImputer(), ["x"]), (OneHotEncoder(), ["g"]), (TfidfVectorizer(), "note"))
    table = GAPPY.assign(note=NOTES)
    pipeline, grid = make_pipeline(columns, LogisticRegression()), {"logisticregression__C": [1e-6, 100]}
    fit = cx.train(table, KIND, pipeline, tune_grid=grid, tr_control=CV, seed=1)
    assert fit.best_tune == {"logisticregression__C": 100}
    fit.save(tmp_path / "fit")
    assert (cx.load(tmp_path / "fit").predict(table[table.columns[::-1]]) == KIND).all()


def test_a_step_can_be_tuned_with_its_settings():
    step = KNeighborsClassifier()
    grid = {"model__n_neighbors": [1, 9], "model": [step]}
    fit = cx.train(X[["x", "z"]], KIND, Pipeline([("model", SVC())]), tune_grid=grid, tr_control=CV, seed=1)
    assert fit.final_model.estimator["model"].n_neighbors == fit.best_tune["model__n_neighbors"]
    assert step.n_neighbors == 5 and not hasattr(step, "classes_")


@pytest.mark.parametrize("labels", [["yes", "no"], [10, 2], [True, False]])
def test_labels_reach_the_estimator_and_probabilities_follow_the_levels(labels):
    y = pd.Categorical(np.where(KIND == "yes", *labels), categories=labels)
    weighted = LogisticRegression(class_weight={labels[0]: 1e-6, labels[1]: 1})
    fit = cx.train(X, y, weighted, tr_control=NO_RESAMPLING)
    assert (fit.predict(X) == labels[1]).all()
    assert list(fit.predict_proba(X).columns) == labels and (fit.predict_proba(X).iloc[:, 1] > 0.9).all()


def test_a_classifier_takes_whole_numbers_as_classes():
    assert cx.train(X, (KIND == "yes") * 1, DecisionTreeClassifier(), tr_control=CV, seed=1).levels == (0, 1)


def test_gaps_pass_where_the_tags_allow():
    assert cx.train(GAPPY, KIND, DecisionTreeClassifier(), tr_control=CV, seed=1).predict(GAPPY).notna().all()


def test_a_row_that_a_pipeline_cannot_take_stays_in_place():
    fit = cx.train(X[["x", "z"]], KIND, make_pipeline(StandardScaler(), LogisticRegression()), tr_control=NO_RESAMPLING)
    gaps = GAPPY["x"].isna()
    assert fit.predict(GAPPY).equals(fit.predict(X).mask(gaps))
    assert fit.predict_proba(GAPPY).isna().all(axis=1).tolist() == gaps.tolist()


def test_an_estimator_that_takes_sparse_input_takes_words():
    fit = cx.train(NOTES.to_frame("note"), KIND, LinearSVC(), pre_process="tfidf", tr_control=CV, seed=1)
    assert fit.results["Accuracy"][0] == 1


def test_an_estimator_that_works_in_place_spoils_no_data():
    fit = cx.train(X[["x", "z"]], SCORE, Ridge(copy_X=False), tr_control=NO_RESAMPLING)
    assert np.array_equal(fit.data.x.values, X[["x", "z"]])


def test_a_candidate_that_fails_is_recorded():
    with pytest.warns(UserWarning, match="3 of 6 fits failed.*KNeighborsClassifier says"):
        fit = cx.train(X, KIND, KNeighborsClassifier(), tune_grid={"n_neighbors": [3, 80]}, tr_control=CV, seed=1)
    assert fit.best_tune == {"n_neighbors": 3}


@pytest.mark.parametrize(
    ("x", "estimator", "settings", "message"),
    [
        (X, SVC, {}, "with its parentheses"),
        (X, object(), {}, "scikit-learn estimator"),
        (X, "estimator", {}, "Pass the estimator itself"),
        (X, StandardScaler(), {}, "neither a classifier nor a regressor"),
        (X, Ridge(), {}, "predicts numbers"),
        (X, SVC(), {"tune_grid": {"gama": [1]}}, "Did you mean 'gamma'"),
        (X, make_pipeline(SVC()), {"tune_grid": {"C": [1]}}, "write 'svc__C'"),
        (X, SVC(), {"tr_control": cx.TrainControl(class_probs=True)}, "no class probabilities"),
        (X, SVC(C=-1), {}, "Every fit failed.*'C' parameter"),
        (GAPPY, SVC(), {}, "missing values, in 'x'"),
    ],
)
def test_bad_input_is_named(x, estimator, settings, message):
    with pytest.raises(cx.InputError, match=message):
        cx.train(x, KIND, estimator, **{"tr_control": CV} | settings)
