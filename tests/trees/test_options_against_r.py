"""Case weights, options, rpart's cross-validation, treebag and every draw, against R's recorded answers."""

import gzip
import json

import numpy as np
import pytest

import circumflex as cx
from tree_options import ANSWERS, RECORDED_SEEDS, case_with_options

R_ANSWERS = json.loads(gzip.decompress(ANSWERS.read_bytes()))
RECORDED_DIGITS = {"atol": 1e-8, "rtol": 1e-8}


def assert_predictions(model, new, y, answer, **drawing):
    values = np.asarray(model.predict(new, **drawing))
    if y.dtype != "category":
        np.testing.assert_allclose(values, answer["values"], **RECORDED_DIGITS)
        return
    np.testing.assert_array_equal(y.cat.categories.get_indexer(values) + 1, answer["values"])
    if answer.get("probabilities") is not None:
        np.testing.assert_allclose(model.predict_proba(new, **drawing), answer["probabilities"], **RECORDED_DIGITS)


def assert_cart(x, y, new, stream, answer, weights, parms, **options):
    kind = cx.CARTClassifier if y.dtype == "category" else cx.CARTRegressor
    model = kind(parms=parms, **options).fit(x, y, weights, seed=stream)
    assert model.tree_.rows.tolist() == answer["rows"]
    loss = np.array(parms.get("loss", 0))
    columns = 5 if len(answer["rows"]) > 1 and (loss == loss.T).all() else 3  # R's xerror transposes the loss
    ours, theirs = model.cp_table_.to_numpy(), np.array(answer["table"], float)
    np.testing.assert_allclose(ours[:, :columns], theirs[:, :columns], **RECORDED_DIGITS)
    is_light = y.dtype == "category" and model.tree_.class_counts[0].min() < 1  # R's probabilities are then wrong
    assert_predictions(model, new, y, answer | {"probabilities": None} if is_light else answer)


def assert_c50(x, y, new, stream, answer, weights, **options):
    assert_predictions(cx.C50Classifier(**options).fit(x, y, weights, seed=stream), new, y, answer)


def assert_bag(x, y, new, stream, answer, nbagg):
    fit = cx.train(x, y, "treebag", nbagg=nbagg, tr_control=cx.TrainControl("cv", 3), seed=stream)
    np.testing.assert_allclose(fit.results[fit.metric], answer["score"], **RECORDED_DIGITS)
    assert_predictions(fit, new, y, answer, seed=stream)
    if answer["importance"]:  # R fails if a tree has no split
        np.testing.assert_allclose(fit.final_model.importance().values[:, 0], answer["importance"], **RECORDED_DIGITS)


def assert_answer(case, settings, answer):
    options, stream = dict(settings), cx.Stream(1)
    check = {"cart": assert_cart, "c50": assert_c50, "bag": assert_bag}[options.pop("method")]
    y = np.array(options.pop("numbers")) if "numbers" in options else case.y
    check(case.x, y, case.new.dropna(how="all"), stream, answer, **options)
    assert stream.runif(1)[0] == pytest.approx(answer["next_uniform"], abs=1e-8)


@pytest.mark.parametrize("seed", RECORDED_SEEDS)
def test_fits_and_draws_equal_r(seed):
    case = case_with_options(seed)
    for settings, answer in zip(case.settings, R_ANSWERS[str(seed)], strict=True):
        assert_answer(case, settings, answer)
