import dataclasses
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from circumflex.common.limits import GROUPED_LEVELS
from circumflex.tables.encoded import Column, Dataset, Features, Outcome
from circumflex.trees.cart.fitting import grow, stopping
from examples import CV, NO_RESAMPLING, mixed_table
from recorded_tables import from_bits, recorded, table_of

FOUR_LEVELS = pd.DataFrame({"g": list("abcd") * 15, "y": list("npnp") * 15})


def final_model(x, y, cp=0.0, **options):
    fit = cx.train(x, y, method="rpart", tr_control=NO_RESAMPLING, tune_grid={"cp": [cp]}, seed=1, **options)
    return fit.final_model


@pytest.mark.parametrize("case", recorded("cart_trees"))
def test_trees_equal_rpart_bit_for_bit(case):
    x, new = table_of(case["data"]), table_of(case["new"])
    y = x.pop("y")
    estimator = (cx.CARTClassifier if y.dtype == "category" else cx.CARTRegressor)(**case["options"]).fit(x, y)
    tree, table = estimator.tree_, estimator.cp_table_
    assert [[*x.columns, "<leaf>"][j] for j in tree.split_column[:, 0]] == case["columns"]
    assert tree.rows.tolist() == case["rows"]
    np.testing.assert_array_equal(table["CP"], from_bits(case["cp"]))
    assert table["nsplit"].tolist() == case["nsplit"]
    np.testing.assert_allclose(table["rel error"], case["rel_error"], atol=1e-11)  # recorded to 12 digits
    predictions = estimator.predict_proba(new) if y.dtype == "category" else estimator.predict(new)
    np.testing.assert_array_equal(predictions.ravel("F"), from_bits(case["predictions"]))


@pytest.mark.parametrize("case", recorded("cart_tuned"))
def test_tuning_equals_caret(case):
    x, stream = table_of(case["data"]), cx.Stream(case["seed"])
    y, control = x.pop("y"), cx.TrainControl(method="cv", number=4, **case["control"])
    fit = cx.train(x, y, method="rpart", tune_length=6, tr_control=control, seed=stream, **dict(case["options"]))
    np.testing.assert_array_equal(fit.results["cp"], from_bits(case["cp"]))
    np.testing.assert_allclose(fit.results.iloc[:, 1], case["scores"], rtol=1e-11)  # recorded to 13 digits
    assert fit.best_tune["cp"] == from_bits(case["best"])[0]
    np.testing.assert_array_equal(fit.final_model.cp_table["CP"], from_bits(case["pruned"]))
    np.testing.assert_allclose(fit.final_model.importance().values[:, 0], case["importance"], rtol=1e-11)
    assert stream.runif(1)[0] == pytest.approx(case["next_uniform"], rel=1e-11)


@settings(max_examples=300)
@given(
    seed=st.integers(0, 10**6),
    classes=st.sampled_from([0, 2, 3, 5]),
    balanced=st.booleans(),
    gaps=st.sampled_from([0, 0.2]),
    step=st.sampled_from([1, 0.1, 1e-9, 1e200]),
    offset=st.sampled_from([0, 1e9]),
)
def test_screening_from_tallies_never_changes_a_tree(seed, classes, balanced, gaps, step, offset):
    random = np.random.default_rng(seed)
    x = random.integers(-2, [0, 3, 9, 400], (180, 4)) * float(step)
    x = np.column_stack([x, -x[:, 1], x[:, 2]])
    x[random.random(x.shape) < gaps] = np.nan
    y = random.integers(0, classes or 4, 180) * 1.0
    y = (np.arange(180.0) % classes if balanced else y) if classes else y / 10 + offset
    data = Dataset(Features(x, tuple(map(Column, "abcdef"))), Outcome(y, tuple(range(classes))))
    quick, complete = (grow(data, 0.0, stopping(minsplit=4), complete) for complete in (False, True))
    for name in ("right", "rows", "value", "complexity"):
        np.testing.assert_array_equal(getattr(quick, name), getattr(complete, name))
    np.testing.assert_array_equal(quick.split_column[:, 0], complete.split_column[:, 0])
    np.testing.assert_array_equal(quick.split_cut[:, 0], complete.split_cut[:, 0])


@pytest.mark.parametrize("empty_rows", [[], [59]])
def test_a_held_out_gap_follows_surrogates_that_no_training_row_needed(empty_rows):
    x = pd.DataFrame({"a": np.arange(60.0), "b": np.arange(60.0)})
    y = np.where(x["a"] < 20, "low", "high")
    x.loc[0, "a"] = x.loc[empty_rows] = np.nan
    control = cx.TrainControl(index=[np.arange(1, 60)])
    fit = cx.train(x, y, method="rpart", tr_control=control, tune_grid={"cp": [0.01]}, seed=1)
    assert fit.results["Accuracy"].tolist() == [1]


def test_numpys_sort_of_long_columns_changes_no_tree(monkeypatch):
    random = np.random.default_rng(0)
    x = random.normal(size=(1500, 3))
    x[1000:, 0], x[7, 1], x[:, 2] = x[1000:, 0].round(), np.nan, np.roll(np.arange(1500), 1)
    y = x[:, 0] + random.normal(size=1500)
    tree = cx.CARTRegressor(cp=0).fit(x, y).tree_
    monkeypatch.setattr("circumflex.trees.cart.fitting._MANY_ROWS", 10**6)
    expected = cx.CARTRegressor(cp=0).fit(x, y).tree_
    for name in ("risk", "split_cut", "improvement"):
        np.testing.assert_array_equal(getattr(tree, name), getattr(expected, name))


def test_pruning_gives_the_subtrees_of_the_cp_table():
    table = mixed_table(300)
    model = final_model(table[["x", "z", "g", "t"]], table["score"])
    assert len(model.cp_table) > 5
    for row, (cp, splits, error) in enumerate(model.cp_table.itertuples(index=False)):
        pruned = model.prune(cp)
        pruned.tree.check()
        assert pruned.size() == (splits + 1, "leaves")
        assert pruned.tree.risk[pruned.tree.right < 0].sum() / pruned.tree.risk[0] == pytest.approx(error)
        pd.testing.assert_frame_equal(pruned.cp_table, model.cp_table[: row + 1])


def test_gains_that_differ_only_by_rounding_keep_a_row_each(mixed_tree):
    gain = np.where(np.arange(len(mixed_tree.gain)) == 0, np.nextafter(1.9, 2), 1.9)
    trees = (dataclasses.replace(mixed_tree, gain=gain, risk=np.full_like(gain, risk)) for risk in range(2, 99))
    tree = next(tree for tree in trees if len(set(tree.complexity)) == 1)
    assert tree.cp_table()["nsplit"].tolist() == [0, 1, tree.leaves - 1]


def test_a_factor_takes_one_split_by_x_and_y_but_two_as_dummies():
    assert str(final_model(FOUR_LEVELS[["g"]], FOUR_LEVELS["y"])).splitlines()[3:] == [
        "all rows: n (60 rows; 0.500 0.500)",
        "  g in {a, c}: n (30 rows; 1.000 0.000) *",
        "  g in {b, d}: p (30 rows; 0.000 1.000) *",
    ]
    assert final_model("y ~ g", FOUR_LEVELS).size().amount == 3


@pytest.mark.parametrize(
    ("values", "conditions"),
    [
        ([1e9, 1e9 + 1], ["v < 1000000000.5", "v >= 1000000000.5"]),
        ([True, False], ["v is True", "v is False"]),
        (pd.Categorical(["low", "high"], ["low", "mid", "high"], ordered=True), ["v in {low, mid}", "v = high"]),
    ],
)
def test_the_outline_words_each_kind_of_split(values, conditions):
    x = pd.DataFrame({"v": values}).iloc[[0, 1] * 10]
    outline = final_model(x, np.resize([1.5, 4], 20)).outline()
    assert [branch.condition for branch in outline] == ["", *conditions]
    assert [(branch.parent, branch.prediction, branch.is_leaf) for branch in outline] == [
        (-1, "2.75", False),
        (0, "1.5", True),
        (0, "4", True),
    ]


def test_fewer_rows_than_minsplit_give_the_root_and_no_importance():
    model = final_model(pd.DataFrame({"a": range(8)}), list("nnnnpppp"))
    assert model.size().amount == 1
    assert model.importance().values.tolist() == [[0]]


def test_a_constant_outcome_has_a_usable_grid():
    fit = cx.train(pd.DataFrame({"a": range(40)}), np.full(40, 2.0), method="rpart", tr_control=CV, seed=1)
    assert fit.best_tune == {"cp": 0}
    assert fit.predict(pd.DataFrame({"a": [7]})).tolist() == [2]


def test_a_fold_without_the_last_class_still_gives_probabilities():
    x, y = pd.DataFrame({"a": range(41)}), ["a"] * 20 + ["b"] * 20 + ["c"]
    control = cx.TrainControl(index=[np.arange(40)], class_probs=True, save_predictions="all")
    fit = cx.train(x, y, method="rpart", tr_control=control, tune_grid={"cp": [0.01]}, seed=1)
    assert fit.pred[["a", "b", "c"]].to_numpy().tolist() == [[0, 1, 0]]


def test_rows_without_any_predictor_are_counted_in_print():
    model = final_model(pd.DataFrame({"a": [np.nan, np.nan, *range(30)]}), np.arange(32.0))
    assert "Rows left out because they have no predictor: 2" in str(model)
    with pytest.raises(cx.InputError, match="missing in every row"):
        final_model(pd.DataFrame({"a": [np.nan] * 30}), np.arange(30.0))


def test_neighbouring_doubles_leave_no_empty_leaf():
    x = np.repeat([1.0, np.nextafter(1, 2)], 15)[:, None]
    assert cx.CARTRegressor(cp=0).fit(x, np.repeat([0, 1], 15)).predict([[0], [2]]).tolist() == [0.5, 0.5]


def test_growth_stops_at_depth_30():
    model = final_model(np.arange(100.0)[:, None], 4.0 ** np.arange(100), minsplit=2)
    assert max(branch.depth for branch in model.outline()) == 30


def test_too_many_levels_are_refused_only_with_three_classes():
    x = pd.DataFrame({"town": [f"t{i % (GROUPED_LEVELS + 1)}" for i in range(162)]})
    with pytest.raises(cx.InputError, match=r"'town' has 27 levels.*Merge its rare levels"):
        cx.train(x, np.resize(list("abc"), 162), method="rpart", seed=1)
    with pytest.raises(cx.InputError, match="27 levels"):
        cx.CARTClassifier().fit(x, np.resize(list("abc"), 162))
    assert final_model(x, np.resize(list("abb"), 162)).size().amount == 2


@pytest.fixture(scope="module")
def mixed_tree():
    table = mixed_table(200)
    return final_model(table[["g", "x", "z", "t"]], table["kind"], minsplit=4).tree


@pytest.mark.parametrize(
    ("name", "alter"),
    [
        ("right", lambda right: np.where(right > 0, 0, right)),
        ("right", lambda right: np.where(right > 0, right + 10**6, right)),
        ("right", lambda right: np.append(right[:-1], 1)),
        ("right", lambda right: right.astype(np.int32)),
        ("right", lambda right: right.tolist()),
        ("rows", lambda rows: rows[:-1]),
        ("value", lambda value: value + 2),
        ("class_counts", lambda counts: counts[:, :1]),
        ("split_column", lambda columns: np.where(columns == 1, 4, columns)),
        ("split_column", lambda columns: np.where(columns == 1, -2, columns)),
        ("split_column", lambda columns: np.full_like(columns, -1)),
        ("split_below", np.zeros_like),
        ("split_first_level", lambda first: first - 10**6),
        ("split_first_level", lambda first: np.full_like(first, 2**63 - 1)),
        ("level_sides", lambda sides: sides[:2]),
        ("level_sides", lambda sides: sides * 2),
        ("improved_column", lambda columns: columns + 4),
        ("columns", lambda columns: columns[:2]),
    ],
)
def test_an_altered_tree_is_refused(mixed_tree, name, alter):
    pickle.loads(pickle.dumps(mixed_tree)).check()
    with pytest.raises(cx.InputError, match="damaged"):
        dataclasses.replace(mixed_tree, **{name: alter(getattr(mixed_tree, name))}).check()


def test_a_tree_refuses_other_columns_than_its_own(mixed_tree):
    with pytest.raises(cx.InputError, match="not the ones"):
        mixed_tree.ends(Features(np.zeros((1, 4)), tuple(map(Column, "gxzt"))))
