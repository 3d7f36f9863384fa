"""xgbTree. Its grids are those that caret 7.0.1's getModelInfo("xgbTree")[[1]]$grid gives after set.seed(1)."""

import sys

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.methods.base.registry import make_method
from examples import NO_RESAMPLING

xgboost = pytest.importorskip("xgboost")
pytestmark = pytest.mark.filterwarnings("error")

RANDOM = np.random.default_rng(0)
# Eighths are exact in single precision.
X = pd.DataFrame(np.round(8 * RANDOM.normal(size=(200, 4))) / 8, columns=list("abcd"))
NUMBER = 3 * X["a"] + X["b"] * X["c"] + RANDOM.normal(size=200)
X = X.mask((RANDOM.random(X.shape) < 0.1) | ((NUMBER > 4).to_numpy()[:, None] & (X.columns == "d")))
WEIGHTS = RANDOM.choice([0.5, 1, 3], 200)
SETTINGS = {"max_depth": 3, "eta": 0.3, "gamma": 0.5, "colsample_bytree": 0.8, "min_child_weight": 2, "subsample": 0.7}


def boosted(x, y, control=NO_RESAMPLING, weights=None, **changes):
    grid = {"nrounds": 12} | SETTINGS | changes
    return cx.train(x, y, "xgbTree", tune_grid=grid, tr_control=control, weights=weights, seed=1, verbosity=0)


def test_it_keeps_the_contract():
    cx.check_method("xgbTree", tune_grid={"nrounds": [3, 8]} | SETTINGS | {"max_depth": [1, 2]}, tune_length=None)


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_predictions_and_importance_are_those_of_xgboost_itself(classes):
    y = pd.qcut(NUMBER, [0, *[0.3, 0.8][: classes - 1], 1], labels=False) if classes else NUMBER
    control = cx.TrainControl(number=1, seeds=[[1], [5]])
    fit = boosted(X[:150], (y.astype(str) + "th" if classes else y)[:150], control, WEIGHTS[:150])

    objective = {0: "reg:squarederror", 2: "binary:logistic", 3: "multi:softprob"}[classes]
    settings = SETTINGS | {"objective": objective, "seed": 1 + cx.Stream(5).integer(), "nthread": 1}
    matrix = xgboost.DMatrix(X[:150], (y == 0 if classes == 2 else y)[:150], weight=WEIGHTS[:150])
    booster = xgboost.train(settings | ({"num_class": 3} if classes == 3 else {}), matrix, 12)
    theirs = booster.predict(xgboost.DMatrix(X)).reshape(200, -1)
    ours = fit.predict_proba(X) if classes else fit.predict(X).to_frame()
    np.testing.assert_allclose(ours.iloc[:, : theirs.shape[1]], theirs, atol=1e-5)
    gains = pd.Series(booster.get_score(importance_type="total_gain")).reindex(X.columns, fill_value=0)
    np.testing.assert_allclose(cx.var_imp(fit, scale=False)["Overall"][X.columns], gains / gains.sum(), atol=1e-5)
    assert "not R's" in str(fit)


def test_a_sub_model_scores_as_its_own_fit_would():
    control = cx.TrainControl("cv", 3, seeds=[[1, 1]] * 3 + [[1]])
    assert boosted(X, NUMBER, control, nrounds=[4, 12]).results["RMSE"].tolist() == [
        boosted(X, NUMBER, control, nrounds=rounds).results["RMSE"][0] for rounds in (4, 12)
    ]


@pytest.mark.parametrize(("unit", "offset"), [(2.0**-60, 0), (2.0**200, 0), (1, 2.0**30)])
def test_units_and_offsets_beyond_single_precision_change_nothing(unit, offset):
    y = NUMBER.round()
    changed = boosted(X * unit + offset, y * unit + offset, gamma=0).predict()
    np.testing.assert_allclose((changed - offset) / unit, boosted(X, y, gamma=0).predict(), atol=1e-4)


def test_without_xgboost_a_saved_fit_predicts_and_training_says_what_to_install(tmp_path, monkeypatch):
    fit = boosted(X, NUMBER)
    fit.save(tmp_path / "fit")
    monkeypatch.setitem(sys.modules, "xgboost", None)
    assert cx.load(tmp_path / "fit").predict(X).equals(fit.predict(X))
    with pytest.raises(cx.InputError, match=r"\[xgboost\]"):
        boosted(X, NUMBER)


def test_grids_are_carets():
    method, data = make_method("xgbTree", {}), boosted(X, NUMBER).data
    grid = pd.DataFrame(method.default_grid(data, 3, cx.Stream(1)))
    values = [[50, 100, 150], [1, 2, 3], [0.3, 0.4], [0], [0.6, 0.8], [1], [0.5, 0.75, 1]]
    assert len(grid.drop_duplicates()) == 108 and [grid[name].unique().tolist() for name in grid] == values
    random = pd.DataFrame(method.random_grid(data, 4, cx.Stream(1)))
    np.testing.assert_allclose(random.iloc[3], [930, 1, 0.4308534865, 9.347052311, 0.4068882675, 1, 0.3896632011])


def test_a_huge_default_grid_is_refused():
    with pytest.raises(cx.InputError, match="4,000,000,000 candidates"):
        cx.train(X, NUMBER, "xgbTree", tune_length=1000)
