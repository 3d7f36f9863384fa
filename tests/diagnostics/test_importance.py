"""var_imp, its plot, and feature_plot. test_exact_methods.py compares each model's importance with R's."""

import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import circumflex as cx
from examples import NO_RESAMPLING
from recorded_tables import recorded, table_of

R = recorded("steps_and_methods")
TABLE = table_of(R["table"])
HOSTILE = ["$_{", "_hidden <script>", "long name " * 20]


def importance(x, y, method, **arguments):
    return cx.var_imp(cx.train(x, y, method, tr_control=NO_RESAMPLING), **arguments)


def texts(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=30)
    return {text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))}


def test_importance_is_scaled_and_sorted():
    table = importance(TABLE[["skewed", "signed", "twin"]], TABLE["score"], "lm")
    assert isinstance(table, pd.DataFrame)
    assert table["Overall"].is_monotonic_decreasing
    assert table["Overall"].iloc[[0, -1]].tolist() == [100, 0]


@pytest.mark.filterwarnings("error")
def test_equal_values_are_not_divided_by_zero():
    stump = importance({"a": range(8), "b": range(8)}, list("nnnnpppp"), "rpart")
    assert stump["Overall"].tolist() == [0, 0]
    assert "a" in texts(stump.plot())
    assert importance(TABLE[["twin"]], TABLE["score"], "lm")["Overall"].tolist() == [100]


def test_the_straight_line_filter_equals_r_and_skips_gaps():
    columns = ["skewed", "signed", "twin", "copy", "gappy_q1", "gappy_q2", "gappy_q3"]
    table = importance(TABLE[[*columns, "site"]], TABLE["score"], "rpart", scale=False, use_model=False, nonpara=False)
    np.testing.assert_allclose(table.loc[columns, "Overall"], R["line_t"])


@given(st.lists(st.integers(0, 6), min_size=20, max_size=20))
def test_each_of_many_classes_reports_its_own_best_pair(values):
    x, y = np.array(values), np.repeat(list("abcde"), 4)
    table = importance({"x": x}, y, "knn", scale=False)
    for own in "ae":
        pairs = [np.isin(y, [own, other]) for other in "abcde" if other != own]
        areas = np.array([roc_auc_score(y[rows] == own, x[rows]) for rows in pairs])
        assert table[own].item() == pytest.approx(np.maximum(areas, 1 - areas).max())


def test_var_imp_takes_only_a_fit():
    with pytest.raises(cx.InputError, match="result of train"):
        cx.var_imp(TABLE)


@pytest.mark.parametrize(("outcome", "panels"), [("score", 1), ("two", 1), ("three", 3)])
def test_the_plot_shows_the_top_predictors(outcome, panels):
    x = TABLE[["twin", "skewed", "q1"]].set_axis(HOSTILE, axis="columns").assign(same=1)
    figure = importance(x, TABLE[outcome], "knn").plot(top=3)
    assert len(figure.axes) == panels
    assert {r"\$_{", "The top 3 of 4 predictors."} <= texts(figure)
    assert "same" not in texts(figure)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("plot", "classes", "panels"),
    [
        ("box", True, 3),
        ("density", True, 3),
        (None, True, 3),
        ("pairs", True, 9),
        (None, False, 3),
        ("pairs", False, 16),
    ],
)
def test_feature_plots_keep_names_as_text_and_count_gaps(plot, classes, panels):
    x = TABLE[["twin", "gappy_q1"]].assign(same=1).set_axis(HOSTILE, axis="columns")
    y = TABLE["three"].cat.rename_categories(HOSTILE).cat.add_categories("empty") if classes else TABLE["score"]
    figure = cx.feature_plot(x, y, plot)
    assert len(figure.axes) == panels
    shown = texts(figure)
    assert r"\$_{" in shown
    assert any("(6 missing)" in text for text in shown)
    assert ("_hidden <script>" in shown) == classes


def test_feature_plot_pairs_rows_by_index():
    points = cx.feature_plot(TABLE[["twin"]], TABLE["score"][::-1]).axes[0].lines[0].get_xydata()
    np.testing.assert_array_equal(points, TABLE[["twin", "score"]])


@pytest.mark.parametrize(
    ("columns", "outcome", "plot", "message"),
    [
        (["twin"], "score", "box", "needs classes"),
        (["twin"], "two", "scatter", "needs numbers"),
        (["twin"], "two", "ellipse", 'nearest is "pairs"'),
        (["site"], "two", "box", "'site' holds labels"),
        (list(TABLE), "two", "pairs", "1 to 12 columns"),
        (["twin"], "twin", "box", "at most 24 classes"),
    ],
)
def test_feature_plot_names_what_it_cannot_draw(columns, outcome, plot, message):
    with pytest.raises(cx.InputError, match=message):
        cx.feature_plot(TABLE[columns], TABLE[outcome], plot)
