import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from places import R_ANSWERS

FOLDER = R_ANSWERS / "inference"
SCREENINGS = json.loads((FOLDER / "answers.json").read_text())["screenings"]
R_NAMES = {
    "Pearson": "Pearson's product-moment",
    "Spearman": "Spearman's",
    "Welch t": "Welch Two Sample",
    "Mann-Whitney": "Wilcoxon rank sum",
    "ANOVA": "One-way analysis",
    "Kruskal-Wallis": "Kruskal-Wallis",
    "Chi-squared": "Pearson's Chi-squared",
}
HOSTILE = "<script>$_{\x1b[31m"


@pytest.fixture
def table():
    return pd.read_csv(FOLDER / "table.csv")


@pytest.mark.parametrize("case", SCREENINGS, ids=lambda case: f"{case['target']}-{case['rows']}")
def test_equals_r(table, case):
    screening = cx.screen(table.head(case["rows"]), case["target"])
    ours, theirs = screening.associations, pd.DataFrame(case["tests"]).set_index("_row")
    assert list(ours.index) == list(theirs.index)
    assert all(method.startswith(R_NAMES[test]) for test, method in zip(ours["test"], theirs["method"], strict=True))
    for column in ("n", "statistic", "df"):
        np.testing.assert_allclose(ours[column], theirs[column], rtol=1e-10)
    simulated = theirs["method"].str.contains("simulated")
    assert list(ours["note"].str.contains("simulated")) == list(simulated)
    np.testing.assert_allclose(ours["p_value"][~simulated], theirs["p_value"][~simulated], rtol=1e-9)
    # Four standard errors of a share among 10,000 tables.
    np.testing.assert_allclose(ours["p_value"][simulated], theirs["p_value"][simulated], atol=0.02)
    if not simulated.any():
        np.testing.assert_allclose(ours["p_holm"], theirs["p_holm"], rtol=1e-9)
    if case["shape"]:
        shape = screening.normality
        found = [shape.shapiro_wilk.statistic, shape.shapiro_wilk.p_value, shape.skewness, shape.kurtosis]
        # scipy's Shapiro-Wilk weights come from a normal quantile with seven digits.
        np.testing.assert_allclose(found, case["shape"], rtol=1e-5)


def test_the_recorded_cases_reach_every_test():
    methods = [row["method"] for case in SCREENINGS for row in case["tests"]]
    for part in [*R_NAMES.values(), "exact", "Yates", "simulated"]:
        assert any(part in method for method in methods), part


def test_effect_sizes_follow_their_definitions(table):
    normal, skewed = (cx.screen(table, target).associations["effect_size"] for target in ("normal", "skewed"))
    assert normal["smooth"] == pytest.approx(table["normal"].corr(table["smooth"]))
    assert skewed["tied"] == pytest.approx(table["skewed"].corr(table["tied"], method="spearman"))
    a, b = (rows for _, rows in table.groupby("two"))
    within = (table["normal"] - table.groupby("two")["normal"].transform("mean")).pow(2).sum() / (len(table) - 2)
    assert normal["two"] == pytest.approx((a["normal"].mean() - b["normal"].mean()) / np.sqrt(within))
    assert skewed["two"] == pytest.approx(np.sign(np.subtract.outer(a["skewed"].values, b["skewed"].values)).mean())
    ranked = table.assign(skewed=table["skewed"].rank())
    for effects, rows, target in ((normal, table, "normal"), (skewed, ranked, "skewed")):
        explained = rows.groupby("three")[target].transform("mean").var() / rows[target].var()
        assert effects["three"] == pytest.approx(explained)
    phi = (table["two"] == "b").corr(table["other_two"] == "yes")
    assert cx.screen(table, "two").associations.loc["other_two", "effect_size"] == pytest.approx(abs(phi))


def test_gaps_and_balance_are_counted():
    screening = cx.screen({"y": ["a", "a", "b", None, "a"], "x": [1, np.nan, 3, 4, np.nan]}, "y")
    assert screening.gaps["missing"].to_dict() == {"y": 1, "x": 2}
    assert screening.balance.to_dict("index") == {"a": {"rows": 3, "share": 0.75}, "b": {"rows": 1, "share": 0.25}}
    assert screening.associations.loc["x", "n"] == 2
    assert "y (1) and x (2)" in screening.description


def test_columns_with_no_answer_say_why_and_cost_the_others_nothing(table):
    odd = table.assign(
        constant=0.1,
        empty=np.nan,
        one_label="a",
        identifier=[f"id{row}" for row in table.index],
        remark=[f"this is remark number {row}" for row in table.index],
    )
    found = cx.screen(odd, "normal").associations
    assert found["note"].iloc[-5:].str.startswith("undefined: ").all()
    assert found["p_holm"].iloc[-5:].isna().all()
    pd.testing.assert_series_equal(found["p_holm"].iloc[:-5], cx.screen(table, "normal").associations["p_holm"])


def test_a_target_too_long_for_shapiro_wilk_gets_rank_tests():
    x = np.random.default_rng(1).normal(size=(5001, 2))
    screening = cx.screen(x, 0)
    assert screening.associations.loc["1", ["test", "reason"]].tolist() == [
        "Spearman",
        "both numeric; target not tested for normality",
    ]
    assert "undefined: it needs 3 to 5,000 values" in screening.description


def test_a_huge_sparse_table_is_not_simulated():
    codes = np.random.default_rng(1).integers(200, size=(2, 600))
    found = cx.screen({"y": pd.Categorical(codes[0]), "x": pd.Categorical(codes[1])}, "y").associations
    assert "too many to simulate" in found.loc["x", "note"]


def test_a_simulated_p_follows_the_seed_and_not_the_column_order(table):
    small = table.head(20)
    first = cx.screen(small, "three", seed=None)
    again = cx.screen(small.iloc[:, ::-1], "three", seed=first.seed)
    assert "simulated" in first.associations.loc["two", "note"]
    pd.testing.assert_frame_equal(first.associations, again.associations.iloc[::-1])
    assert (
        len({cx.screen(small[["two", "three"]], "three", seed=s).associations["p_value"].item() for s in (1, 2, 3)}) > 1
    )


def test_repeated_answers_are_pointed_out(table):
    screening = cx.screen(table.assign(person=table.index // 4), "normal", groups="person")
    assert "person" not in screening.associations.index
    assert "30 respondents" in screening.description


@pytest.mark.parametrize(
    ("change", "target", "message"),
    [
        (lambda table: table, "Normal", "Did you mean 'normal'"),
        (lambda table: table, ["normal"], "name of a column"),
        (lambda table: table[["normal"]], "normal", "no column to screen"),
        (lambda table: table.assign(normal=0.1), "normal", "same in every row"),
        (lambda table: table.head(0), "normal", "has no values"),
        (lambda table: table.assign(smooth=np.inf), "normal", "'smooth' holds an infinite"),
    ],
)
def test_bad_input_is_named(table, change, target, message):
    with pytest.raises(cx.InputError, match=message):
        cx.screen(change(table), target)


@pytest.mark.parametrize("target", ["normal", "three"])
def test_names_stay_text(table, target):
    table = table.rename(columns={target: HOSTILE, "smooth": HOSTILE + "x"}).replace({"p": HOSTILE})
    screening = cx.screen(table, HOSTILE)
    assert "<script>" not in screening._repr_html_()
    assert "&lt;script&gt;$_{" in screening._repr_html_()
    assert "<script>$_{" in str(screening)
    assert "\x1b" not in str(screening)
    figure = screening.plot()
    figure.canvas.draw()
    assert len(figure.axes[1].get_yticklabels()) == len(screening.associations)


@pytest.mark.parametrize("target", ["tied", "normal"])
def test_the_histogram_holds_every_row(table, target):
    bars = cx.screen(table[[target, "two"]], target).plot().axes[0].patches
    assert sum(bar.get_height() for bar in bars) == len(table)


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(
            *[st.sampled_from([0.1, 0.3, 0.1 + 0.2, 7.0, np.nan])] * 2, *[st.sampled_from(["a", "b", "c", None])] * 2
        ),
        max_size=10,
    ),
    st.sampled_from(["u", "g"]),
)
def test_every_row_of_a_tiny_table_has_a_p_or_a_reason(rows, target):
    table = pd.DataFrame([(1.0, 2.0, "a", "a"), (2.0, 2.0, "b", "a"), *rows], columns=["u", "v", "g", "h"])
    screening = cx.screen(table, target)
    found = screening.associations
    assert (found["p_value"].between(0, 1) != found["note"].str.startswith("undefined")).all()
    assert "nan" not in str(screening)
