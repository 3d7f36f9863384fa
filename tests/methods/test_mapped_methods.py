"""svmLinear, svmRadial, glmnet and nb. R's answers come from r_answers/mapped_methods.R."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

import circumflex as cx
from circumflex.methods.base.registry import make_method
from examples import CV, NO_RESAMPLING, assert_same_numbers, mixed_table
from places import SHARED

pytestmark = pytest.mark.filterwarnings("error")

QUICK = {
    "svmLinear": {},
    "svmRadial": {"tune_grid": {"sigma": 0.2, "C": 2}},
    "glmnet": {"tune_grid": {"alpha": 0.5, "lambda": 0.01}},
    "nb": {"tune_grid": {"fL": 1, "usekernel": False, "adjust": 1}},
}
REGRESSORS = [method for method in QUICK if method != "nb"]
FOR_WORDS = ["svmLinear", "nb", "glmnet"]
PREDICTORS = ["x", "z", "g", "t"]
PUBMED = SHARED / "text/pubmed_causal.csv"

X = pd.DataFrame(load_iris().data, columns=["sepal", "sepal width", "petal", "petal width"])
SPECIES = pd.Series(load_iris().target_names[load_iris().target])
OTHERS, SEPAL = X.iloc[:, 1:], X["sepal"]


def quick(x, y, method, control=NO_RESAMPLING, **settings):
    return cx.train(x, y, method, tr_control=control, **{"seed": 1} | QUICK[method] | settings)


def pitfall():
    a, b = np.array([1, 2, 3, 4, 6, 7, 8, 9]) / 1000, np.array([1, 4, 2, 3, 2, 3, 1, 4]) * 10000
    return pd.DataFrame({"a": a, "b": b}), list("nnnnpppp")


def sentences(n=150):
    random = np.random.default_rng(0)
    labels = np.resize(["cause", "link", "none"], n)
    filler = [" ".join(random.choice([f"word{i}" for i in range(40)], 5)) for _ in labels]
    return pd.DataFrame({"text": [f"{words} {label}s" for words, label in zip(filler, labels, strict=True)]}), labels


@pytest.mark.parametrize("method", QUICK)
def test_classes_are_learned_repeatably_on_any_number_of_workers(method):
    control = cx.TrainControl("cv", 3, class_probs=True, summary_function=cx.multi_class_summary)
    fit = quick(X, SPECIES, method, control)
    assert fit.results["Accuracy"][0] > 0.9 and fit.results["AUC"][0] > 0.96
    assert_same_numbers(fit, quick(X, SPECIES, method, control, n_jobs=2))
    assert (fit.predict_proba(X).idxmax(axis=1) == fit.predict(X)).all()
    assert ("not R's" in str(fit)) == (method not in ("glmnet", "nb"))


@pytest.mark.parametrize("method", REGRESSORS)
def test_numbers_are_learned(method):
    table = mixed_table(150)
    assert quick(table[PREDICTORS], table["score"], method, CV).results["Rsquared"][0] > 0.6


@pytest.mark.parametrize(("method", "target"), [(m, "kind") for m in QUICK] + [(m, "score") for m in REGRESSORS])
def test_a_fit_survives_saving_and_pickling(method, target, tmp_path):
    table = mixed_table()
    fit = quick(table[PREDICTORS], table[target], method)
    fit.save(tmp_path / "fit")
    for copy in (cx.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
        assert copy.predict(table).equals(fit.predict(table))
        assert target == "score" or copy.predict_proba(table).equals(fit.predict_proba(table))
        assert cx.var_imp(copy).equals(cx.var_imp(fit)) and str(copy.final_model) == str(fit.final_model)


@pytest.mark.parametrize("method", QUICK)
def test_probabilities_cover_a_class_that_the_training_rows_lack(method):
    control = cx.TrainControl(index=[np.arange(50, 150, 2)], class_probs=True, save_predictions=True)
    predictions = quick(X, SPECIES, method, control).pred
    assert (predictions["setosa"] == 0).all()
    assert np.allclose(predictions["versicolor"] + predictions["virginica"], 1)
    assert (predictions["pred"] == predictions["obs"])[predictions["obs"] != "setosa"].mean() > 0.8


@pytest.mark.parametrize("method", QUICK)
def test_a_resample_of_one_class_fails_alone(method):
    with pytest.warns(UserWarning, match="1 of 2 fits failed.*only the class 'setosa'"):
        quick(X, SPECIES, method, cx.TrainControl(index=[np.arange(50), np.arange(0, 150, 2)]))


@pytest.mark.parametrize("method", QUICK)
def test_units_offsets_and_a_constant_column_do_no_harm(method):
    awkward = (X * [1e-12, 1e9, 1e-12, 1] + [0, 0, 0, 1e9]).assign(constant=0.1)
    steps = ["zv"] if method == "nb" else None  # as in R, a constant has no normal density
    assert quick(awkward, SPECIES, method, CV, pre_process=steps).results["Accuracy"][0] > 0.9


@pytest.mark.parametrize(
    ("method", "default", "random"),
    [
        ("svmLinear", [[1]], [[0.4940160938], [1.4967761696]]),
        (
            "svmRadial",
            [[0.6091140357, 0.25], [0.6091140357, 0.5]],
            [[0.4545963546, 0.1376485418], [5.9378774461, 2.3387122712]],
        ),
    ],
)
def test_grids_are_carets(method, default, random):
    learner, data = make_method(method, {}), quick(X, SPECIES, "nb").data
    for make, expected in ((learner.default_grid, default), (learner.random_grid, random)):
        np.testing.assert_allclose(pd.DataFrame(make(data, 2, cx.Stream(1))), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("method", "grid", "simplest"),
    [
        ("svmRadial", {"sigma": [0.1, 0.2], "C": [2, 1]}, {"sigma": 0.2, "C": 1}),
    ],
)
def test_a_tie_goes_to_the_simplest(method, grid, simplest):
    control = cx.TrainControl("cv", 2, summary_function=lambda frame: {"tied": 1})
    assert quick(X, SPECIES, method, control, tune_grid=grid).best_tune.items() >= simplest.items()


def test_svm_scales_and_decides_as_kernlab():
    fit = quick(*pitfall(), "svmRadial", tune_grid={"sigma": 0.5, "C": 1}, tol=1e-6)
    row = fit.inputs.schema.encode(pd.DataFrame({"a": [0.003], "b": [25000]}))
    assert fit.final_model.decisions(row)[0, 0] == pytest.approx(1.107795, abs=1e-5)  # kernlab's sign is the other
    fit = quick(OTHERS, SEPAL, "svmRadial", tune_grid={"sigma": 0.5, "C": 1}, tol=1e-6)
    assert fit.predict(X.iloc[[0, 59, 139]]).tolist() == pytest.approx([5.0545383, 5.5762695, 6.5920952], abs=1e-5)


def test_svm_probabilities_do_not_flatter_a_machine_that_learned_by_heart():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(200, 5)), random.choice(["a", "b"], 200)
    fit = quick(x, y, "svmRadial", tune_grid={"sigma": 1, "C": 100})
    assert (fit.predict(x) == y).all()
    assert np.abs(fit.predict_proba(random.normal(size=(200, 5)))["a"] - 0.5).mean() < 0.1


@pytest.mark.parametrize("method", FOR_WORDS)
def test_words_are_learned(method, tmp_path):
    x, y = sentences()
    fit = cx.train(x, y, method, pre_process=["tfidf"], tr_control=CV, tune_length=2, seed=1)
    assert fit.resample["Accuracy"].mean() > 0.85
    assert method != "nb" or fit.best_tune == {"fL": 1}
    fit.save(tmp_path / "fit")
    shares = cx.load(tmp_path / "fit").predict_proba(pd.DataFrame({"text": ["it links", None]}))
    assert shares.iloc[0].idxmax() == "link" and shares.iloc[1].isna().all()


@pytest.mark.parametrize("method", ["svmLinear", "glmnet"])
def test_words_predict_numbers(method):
    x, y = sentences()
    assert quick(x, 100.0 + (y == "cause"), method, CV, pre_process=["tfidf"]).results["RMSE"][0] < 0.3


@pytest.mark.skipif(not PUBMED.exists(), reason="needs ../shared")
@pytest.mark.parametrize(("method", "accuracy"), [("svmLinear", 0.74), ("nb", 0.62)])
def test_real_sentences(method, accuracy):
    table, control = pd.read_csv(PUBMED), cx.TrainControl("cv", 5)
    fit = cx.train(
        table[["sentence"]], table["label"].astype(str), method, pre_process="tfidf", tr_control=control, seed=1
    )
    assert fit.results["Accuracy"][0] > accuracy


@pytest.mark.parametrize(
    ("x", "y", "method", "settings", "message"),
    [
        (X, np.arange(150).astype(str).astype(object) + "a", "svmLinear", {}, "at most 100 classes"),
        (sentences()[0].assign(age=-1), sentences()[1], "nb", {"pre_process": "tfidf", "tune_grid": None}, "'age'"),
        (*sentences(), "nb", {"pre_process": "tfidf"}, "takes the columns 'fL'"),
    ],
)
def test_bad_input_is_named(x, y, method, settings, message):
    with pytest.raises(cx.InputError, match=message):
        quick(x, y, method, **settings)
