"""Simulated ratings and questionnaire scores."""

import zlib
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import circumflex as cx
from circumflex.workload import INSTRUMENTS, profile, raw_tlx, simulate, weighted_tlx
from places import SHARED

TLX = INSTRUMENTS["NASA-TLX"]
PAIRS = list(combinations(TLX, 2))
WINS = [f"w{number}" for number in range(6)]
WEB_TASKS = SHARED / "workload/web_tasks.csv"


@pytest.fixture
def answers():
    return pd.DataFrame([[70, 10, 55, 30, 65, 40], [0, 100, 0, 0, 0, 20]], columns=TLX, index=["ann", "bo"])


def with_tallies(answers, *second):
    return answers.join(pd.DataFrame([[5, 0, 3, 2, 4, 1], second], columns=WINS, index=answers.index))


def first_of_each_pair(answers, name="{}_vs_{}"):
    return pd.DataFrame({name.format(*pair, at=at): pair[0] for at, pair in enumerate(PAIRS)}, index=answers.index)


def test_simulated_ratings_have_three_instruments_and_uneven_bands():
    ratings = simulate()
    assert [len(items) for items in INSTRUMENTS.values()] == [6, 8, 20]
    assert set(ratings.columns[:-2]) == {item for items in INSTRUMENTS.values() for item in items}
    assert list(ratings.columns[-2:]) == ["mwl", "band"]
    numbers = ratings.drop(columns="band")
    assert (numbers.dtypes == "int64").all()
    assert numbers.isin(range(1, 21)).all(axis=None)
    assert ratings["band"].value_counts(sort=False).tolist() == [20, 140, 284, 125, 31]
    assert (ratings["band"].cat.codes == (ratings["mwl"] - 1) // 4).all()


def test_the_extended_feature_set_is_the_published_one():
    resources = {"central", "spatial", "verbal", "visual", "auditory", "manual", "speech"}
    further = {"parallelism", "interruptions", "motivation", "skill", "utility", "knowledge", "arousal"}
    assert set(INSTRUMENTS["Extended feature set"]) == {*TLX, *resources, *further}


def test_a_seed_fixes_the_simulated_ratings():
    # Answers recorded from R rest on this table.
    assert zlib.crc32(simulate().drop(columns="utility").to_csv(lineterminator="\n").encode()) == 3166807938
    stream = cx.Stream(5)
    assert simulate(20, stream).equals(simulate(20, 5))
    assert not simulate(20, stream).equals(simulate(20, 5))
    fresh = simulate(20, None)
    assert fresh.equals(simulate(20, fresh.attrs["seed"]))


def test_instruments_predict_with_different_success():
    ratings = simulate()

    def unexplained(items):
        design = np.column_stack([np.ones(len(ratings)), ratings[items]])
        return np.linalg.lstsq(design, ratings["mwl"], rcond=None)[1][0] / ratings["mwl"].var() / len(ratings)

    tlx, resources, extended = map(unexplained, INSTRUMENTS.values())
    assert 0.2 < extended < tlx < resources < 0.6


def test_respondents_have_habits():
    ratings = simulate(respondents=30)
    assert ratings["respondent"].value_counts().tolist() == [20] * 30
    between = ratings.groupby("respondent")["mwl"].mean().var()
    assert between > 3 * ratings["mwl"].var() / 20


@pytest.mark.parametrize("arguments", [{"n": 0}, {"n": 2.5}, {"n": 10**12}, {"respondents": 601}, {"seed": "a"}])
def test_simulate_refuses_bad_arguments(arguments):
    with pytest.raises(cx.InputError, match=next(iter(arguments))):
        simulate(**arguments)


def test_raw_tlx_is_the_mean_on_the_tables_index(answers):
    assert raw_tlx(answers).to_dict() == {"ann": 45, "bo": 20}
    assert raw_tlx(answers, ["Mental ", "effort"]).tolist() == [67.5, 0]
    assert raw_tlx(answers, ["mental", "effort"], scale=(0, 80), reverse=["effort"]).tolist() == [42.5, 40]
    assert raw_tlx(answers.astype("Int8")).equals(raw_tlx(answers))


def test_profile_is_the_mean_of_eight_items():
    ratings = simulate(5)
    assert (
        profile(ratings, scale=(1, 20)).tolist() == (ratings[INSTRUMENTS["Workload Profile"]].sum(axis=1) / 8).tolist()
    )


def test_a_gap_gives_a_gap(answers):
    gappy = with_tallies(answers, 0, 1, 2, 3, 4, np.nan)
    assert weighted_tlx(gappy, tallies=WINS).isna().tolist() == [False, True]
    gappy.loc["ann", "physical"] = np.nan
    assert raw_tlx(gappy).isna().tolist() == [True, False]
    assert weighted_tlx(gappy, tallies=WINS).isna().all()
    choices = first_of_each_pair(answers)
    choices.iloc[0, 3] = None
    assert weighted_tlx(answers, choices=choices).isna().tolist() == [True, False]


@pytest.mark.parametrize("answer", [101, -1, np.inf, "high", True])
def test_a_bad_answer_is_named_by_row_and_item(answers, answer):
    answers = answers.astype(object)
    answers.loc["bo", "effort"] = answer
    with pytest.raises(cx.InputError, match=r"'effort'.*'bo'"):
        raw_tlx(answers)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"items": ["mental", "efort"]}, "Did you mean 'effort'"),
        ({"items": ["mental", "MENTAL"]}, "twice"),
        ({"items": "mental"}, "list of column names"),
        ({"items": []}, "at least two"),
        ({"scale": (20, 1)}, "lowest and the highest"),
        ({"scale": 20}, "lowest and the highest"),
        ({"scale": (1, 100)}, "'mental' is 0 in .*'bo'"),
        ({"items": TLX[:2], "reverse": ["effort"]}, "not among the items"),
    ],
)
def test_scores_refuse_bad_arguments(answers, arguments, message):
    with pytest.raises(cx.InputError, match=message):
        raw_tlx(answers, **arguments)


def test_tallies_weigh_the_items_by_name_or_order(answers):
    table = with_tallies(answers, 2, 3, 2, 3, 2, 3)
    expected = [875 / 15, 24]
    assert weighted_tlx(table, tallies=WINS).tolist() == expected
    assert weighted_tlx(answers, tallies=table[WINS].to_numpy()).tolist() == expected
    named = table[WINS].set_axis([f"{item}_wins" for item in TLX], axis=1).iloc[:, ::-1]
    assert weighted_tlx(answers, tallies=named).tolist() == expected
    with pytest.raises(cx.InputError, match="different rows"):
        weighted_tlx(answers, tallies=named.iloc[::-1])


@pytest.mark.parametrize(
    "tallies",
    [(5, 4, 3, 2, 1, 1), (5, 5, 2, 1, 1, 1), (0, 0, 3, 4, 4, 4), (6, 3, 3, 2, 1, 0), (2.5,) * 6, (5, 5, 5, 5, 5, None)],
)
def test_impossible_tallies_are_refused(answers, tallies):
    with pytest.raises(cx.InputError, match="'bo'"):
        weighted_tlx(with_tallies(answers, *tallies), tallies=WINS)


@given(st.lists(st.booleans(), min_size=15, max_size=15))
def test_any_choices_score_as_their_tallies_do(sides):
    answers = simulate(1)
    chosen = [pair[side] for pair, side in zip(PAIRS, sides, strict=True)]
    by_choices = weighted_tlx(answers, choices=pd.DataFrame([chosen]))
    assert by_choices.equals(weighted_tlx(answers, tallies=[[chosen.count(item) for item in TLX]]))
    assert by_choices[0] == pytest.approx(answers.loc[0, chosen].astype(float).mean())


def test_impossible_choices_are_refused(answers):
    named, numbered = first_of_each_pair(answers), first_of_each_pair(answers, "q{at}")
    named.iloc[1, 0] = numbered.iloc[1, 0] = "effort"
    with pytest.raises(cx.InputError, match=r"'mental_vs_physical' is 'effort' in .*'bo'"):
        weighted_tlx(answers, choices=named)
    with pytest.raises(cx.InputError, match="'q0' is 'effort'"):
        weighted_tlx(answers.join(numbered), choices=dict(zip(numbered, PAIRS, strict=True)))
    with pytest.raises(cx.InputError, match="each pair once"):
        weighted_tlx(answers.join(numbered), choices=dict.fromkeys(numbered, PAIRS[0]))
    numbered.iloc[1] = "mental"
    with pytest.raises(cx.InputError, match="'bo': mental 15"):
        weighted_tlx(answers, choices=numbered)
    with pytest.raises(cx.InputError, match="need 15"):
        weighted_tlx(answers, choices=numbered.iloc[:, 1:])
    with pytest.raises(cx.InputError, match="either choices= or tallies="):
        weighted_tlx(answers)


@pytest.mark.skipif(not WEB_TASKS.exists(), reason="needs ../shared")
def test_scores_equal_those_published_with_real_answers():
    table = cx.read_table(WEB_TASKS)
    tlx = ["mental", "temporal", "psychological", "effort", "performance"]
    resources = ["central", "response", "spatial_proc", "verbal", "visual", "auditory", "manual", "speech"]
    np.testing.assert_allclose(raw_tlx(table, tlx), table["RowNasa"])
    np.testing.assert_allclose(profile(table, resources), table["WP_computationnorm"])
