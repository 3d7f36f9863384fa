"""Case weights, options, bagging, printing and drawing, as users meet them."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.r.check.cross_check import CrossCheck, predicted_rows
from circumflex.r.check.rerun import rerun
from examples import CV, NO_RESAMPLING, mixed_table
from live_r import live_session

TABLE = mixed_table(150)
X, SCORE = TABLE[["x", "z", "g", "t"]], TABLE["score"]
BAND = pd.qcut(SCORE, 3, labels=["low", "mid", "high"])
WEIGHTS = np.resize([1, 2, 0.5, 3], 150)
ONE_TREE = {"trials": 1, "model": "tree", "winnow": False}
LOSS = [[0, 1, 4], [2, 0, 1], [9, 1, 0]]
OPTIONS = {
    "rpart": {"parms": {"prior": (0.5, 0.25, 0.25), "loss": np.array(LOSS), "split": "information"}, "minsplit": 10},
    "C5.0": {"min_cases": 5, "cf": 0.1, "tune_grid": ONE_TREE | {"trials": [1, 4]}},
}


@pytest.mark.parametrize("method", OPTIONS)
def test_weights_and_options_survive_saving(method, tmp_path):
    fit = cx.train(X, BAND, method, weights=WEIGHTS, tr_control=CV, seed=1, **OPTIONS[method])
    fit.save(tmp_path / "tree.fit")
    loaded = cx.load(tmp_path / "tree.fit")
    assert loaded.predict_proba(X).equals(fit.predict_proba(X))
    assert (loaded.to_r(), str(loaded.final_model)) == (fit.to_r(), str(fit.final_model))


def test_weights_options_and_bags_agree_with_live_r():
    settings = {method: options | {"weights": WEIGHTS} for method, options in OPTIONS.items()} | {
        "treebag": {"nbagg": 4}
    }
    with live_session() as session:
        for method, options in settings.items():
            fit = cx.train(X, BAND, method, tr_control=CV, seed=1, **options)
            x = predicted_rows(fit, None)
            found = CrossCheck.of(fit, x, rerun(fit, x, session))
            assert found.agrees, str(found)


@given(st.integers(0, 10**6), st.sampled_from([2.0**-200, 2.0**-9, 2.0**200]))
def test_only_the_ratios_of_weights_matter(seed, scale):
    weights = np.random.default_rng(seed).integers(0, 4, 150)
    for tree in (cx.CARTClassifier(), cx.C50Classifier(3)):
        expected = tree.fit(X, BAND, weights).predict_proba(X)
        np.testing.assert_allclose(tree.fit(X, BAND, weights * scale).predict_proba(X), expected)


@pytest.mark.parametrize("tree", [cx.CARTClassifier(), cx.C50Classifier(3)])
def test_the_class_of_a_row_of_weight_0_changes_nothing(tree):
    weights = np.resize([1, 0, 2], 150)
    expected = tree.fit(X, BAND, weights).predict_proba(X)
    np.testing.assert_array_equal(tree.fit(X, BAND.mask(weights == 0, "mid"), weights).predict_proba(X), expected)


@pytest.mark.parametrize(
    ("method", "settings", "words"),
    [
        ("C5.0", {"weights": WEIGHTS}, "cannot predict after training by formula"),
        ("C5.0", {"weights": WEIGHTS // 1}, "weight 0 the mean weight"),
        ("C5.0", {"weights": WEIGHTS, "tune_grid": ONE_TREE | {"winnow": True}}, "whichever model came before"),
        ("rpart", {"weights": WEIGHTS / 1000}, "weighs less than 1"),
        ("rpart", {"parms": {"prior": [0.3333333333] * 3}}, "only up to rounding"),
    ],
)
def test_the_r_script_says_where_r_will_differ(method, settings, words):
    settings = {"tune_grid": ONE_TREE if method == "C5.0" else {"cp": 0.1}} | settings
    fit = cx.train("band ~ x", X.assign(band=BAND), method, tr_control=NO_RESAMPLING, seed=1, **settings)
    assert words in " ".join(fit.to_r().replace("#", "").split())


def test_sample_weight_is_aligned_by_index():
    expected = cx.CARTRegressor().fit(X, SCORE, WEIGHTS).predict(X)
    np.testing.assert_array_equal(cx.CARTRegressor().fit(X, SCORE, pd.Series(WEIGHTS)[::-1]).predict(X), expected)


def test_xerror_charges_the_loss_of_the_true_class():
    """Missing one of the 10 b costs 3, so the root predicts a for 30. R would read the loss transposed, for 10."""
    x, y = np.arange(100.0)[:, None], ["a"] * 90 + ["b"] * 10
    table = cx.CARTClassifier(parms={"loss": [[0, 1], [3, 0]]}).fit(x, y, seed=1).cp_table_
    assert table["xerror"][0] == pytest.approx(1)


def test_a_tree_draws_only_to_cross_validate():
    stream = cx.Stream(1)
    for tree in (cx.CARTRegressor().fit(X, SCORE), cx.CARTRegressor(xval=0).fit(X, SCORE, seed=stream)):
        assert list(tree.cp_table_) == ["CP", "nsplit", "rel error"]
    assert stream.runif(1) == cx.Stream(1).runif(1)


def test_long_columns_are_cross_validated_as_short_ones_are(monkeypatch):
    x = np.random.default_rng(0).normal(size=(1200, 3))
    table = cx.CARTRegressor(xval=3).fit(x[:, :2], x.sum(axis=1), seed=1).cp_table_
    monkeypatch.setattr("circumflex.trees.cart.fitting._MANY_ROWS", 10**6)
    assert table.equals(cx.CARTRegressor(xval=3).fit(x[:, :2], x.sum(axis=1), seed=1).cp_table_)


def test_parms_serve_a_resample_that_lacks_a_class():
    control = cx.TrainControl(
        index=[np.flatnonzero(band != BAND) for band in ("mid", "high")], class_probs=True, save_predictions="all"
    )
    fit = cx.train(X, BAND, "rpart", tr_control=control, tune_grid={"cp": 0.01}, seed=1, **OPTIONS["rpart"])
    assert len(fit.pred) == 100 and not any(row[row["obs"]] for _, row in fit.pred.iterrows())
    np.testing.assert_allclose(fit.pred[["low", "mid", "high"]].sum(axis="columns"), 1)


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("rpart", {"parms": "information"}, "must be a dict"),
        ("rpart", {"parms": {"priors": [1]}}, "Did you mean 'prior'"),
        ("rpart", {"parms": {"split": "entropy"}}, "split"),
        ("rpart", {"parms": {"prior": [0.5, 0.5]}}, "for 2 classes.*'low', 'mid'"),
        ("rpart", {"parms": {"prior": [1, 2, 3]}}, "sum to 1"),
        ("rpart", {"parms": {"prior": [0, 0.5, 0.5]}}, "above 0"),
        ("rpart", {"parms": {"prior": BAND.value_counts(normalize=True)}}, "a list of shares"),
        ("rpart", {"parms": {"loss": np.ones((3, 3))}}, "0 on the diagonal"),
        ("rpart", {"parms": {"loss": [[0, 1], [1]]}}, "square"),
        ("rpart", {"parms": {"loss": np.zeros((0, 0))}}, "for 0 classes"),
        ("C5.0", {"cf": 25}, "at most 1"),
        ("C5.0", {"min_cases": 0}, "whole number"),
        ("C5.0", {"minCases": 5}, "Write min_cases="),
        ("C5.0", {"CF": 0.1}, "Write cf="),
    ],
)
def test_a_bad_option_is_named(method, options, message):
    with pytest.raises(cx.InputError, match=message):
        cx.train(X, BAND, method, **options)


@pytest.mark.parametrize(
    ("tree", "weights", "message"),
    [
        (cx.CARTRegressor(parms={"split": "information"}), None, "parms is for classes"),
        (cx.CARTRegressor(xval=1), None, "at least 2 folds"),
        (cx.CARTRegressor(), -WEIGHTS, "sample_weight holds -1"),
        (cx.C50Classifier(), WEIGHTS * np.nan, "sample_weight holds nan"),
        (cx.C50Classifier(), WEIGHTS[:9], "sample_weight has 9"),
        (cx.C50Classifier(cf=-1), None, "cf=-1"),
    ],
)
def test_an_estimator_names_bad_input(tree, weights, message):
    with pytest.raises(cx.InputError, match=message):
        tree.fit(X, BAND.cat.codes, weights)


def test_out_of_bag_scores_are_honest_and_those_of_the_whole_bag():
    def accuracy(y, nbagg):
        return cx.train(X, y, "treebag", nbagg=nbagg, tr_control=cx.TrainControl("oob"), seed=1).results["Accuracy"][0]

    assert accuracy(cx.Stream(1).sample(BAND), 25) < 0.45
    fit = cx.train(X, SCORE, "treebag", nbagg=40, tr_control=cx.TrainControl("oob"), seed=1)
    one_tree = cx.train(X, SCORE, "rpart", tune_grid={"cp": 0.01}, seed=1).results["RMSE"][0]
    in_sample = np.sqrt(((fit.predict(X) - SCORE) ** 2).mean())
    assert in_sample < fit.results["RMSE"][0] < 0.95 * one_tree
    assert "scores each tree alone" in " ".join(fit.to_r().replace("#", "").split())


def test_a_bag_draws_among_tied_classes_only_when_given_a_seed():
    fit = cx.train(X, BAND, "treebag", nbagg=2, tr_control=NO_RESAMPLING, seed=1)
    shares = fit.predict_proba(X)
    assert fit.predict(X).tolist() == shares.idxmax(axis="columns").tolist()
    moved = fit.predict(X, seed=1) != fit.predict(X)
    assert moved.any() and (shares[moved].max(axis="columns") == 0.5).all()


@pytest.mark.parametrize("tree", [cx.CARTClassifier(), cx.C50Classifier()])
def test_thresholds_print_with_seven_digits(tree):
    assert " 0.3333333: a (10 rows; 1.000 0.000) *" in str(
        tree.fit([[1 / 3]] * 10 + [[1 / 3 + 3e-8]] * 10, sorted("ab" * 10))
    )


@pytest.mark.parametrize(("method", "grid"), [("rpart", {"cp": 0}), ("C5.0", ONE_TREE | {"trials": 3})])
def test_a_drawn_tree_shows_every_leaf_and_its_class_shares(method, grid):
    y = BAND.cat.rename_categories(["$low$", "_mid", "high"])
    model = cx.train(X, y, method, tune_grid=grid, tr_control=NO_RESAMPLING, seed=1).final_model
    figure, outline = model.plot(leaves=100), model.outline()
    figure.canvas.draw()
    axes = figure.axes[0]
    assert sum("→" in text.get_text() for text in axes.texts) == sum(branch.is_leaf for branch in outline)
    assert [text.get_text() for text in axes.get_legend().texts] == [r"\$low\$", "_mid", "high"]
    assert not any(
        a.overlaps(b) for a, b in combinations([t.get_window_extent() for t in [*axes.texts, axes.get_legend()]], 2)
    )
    for bar, branch in zip(axes.collections, [branch for branch in outline if branch.shares], strict=True):
        widths = np.array([path.get_extents().width for path in bar.get_paths()])
        assert widths / widths.sum() == pytest.approx(list(branch.shares.values()))


def test_rules_cannot_be_drawn():
    with pytest.raises(cx.InputError, match="holds rules"):
        cx.C50Classifier(rules=True).fit(X, BAND).plot()
