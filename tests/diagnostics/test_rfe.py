"""Recursive feature elimination, alone and against live caret."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from circumflex.r.check.cross_check import CrossCheck
from circumflex.r.check.elimination import compared_elimination, rerun_elimination
from live_r import control, live_session, mixed_table

TABLE = mixed_table()
NUMBERS = TABLE[["mental", "effort", "temporal", "noise"]]
HIGH = (TABLE["mwl"] > 10).map({True: "high", False: "low"})
BY_LM = cx.RfeControl("lmFuncs", method="cv", number=3)


def by_lm(**settings):
    return cx.rfe(NUMBERS, TABLE["mwl"], [1, 2], rfe_control=cx.RfeControl("lmFuncs", **settings), seed=1)


def by_train(x, y, method, settings=None, **arguments):
    outer = cx.RfeControl(**{"method": "cv", "number": 2} | (settings or {}))
    return cx.rfe(x, y, [2, 3], rfe_control=outer, method=method, seed=2, **{"tr_control": control()} | arguments)


CASES = {
    "bootstrap, reranked": lambda: by_lm(number=3, rerank=True),
    "boot632": lambda: by_lm(method="boot632", number=3, selection_function="tolerance"),
    "given rows": lambda: by_lm(index=[np.arange(50), np.arange(70)], index_out=[np.arange(50, 60), np.arange(70, 90)]),
    "leave one out": lambda: cx.rfe(
        NUMBERS[:20], TABLE["mwl"][:20], 2, rfe_control=cx.RfeControl("lmFuncs", method="LOOCV"), seed=1
    ),
    "formula": lambda: cx.rfe("mwl ~ mental + effort + room + expert", TABLE, [2, 3], rfe_control=BY_LM, seed=3),
    "rpart": lambda: by_train(NUMBERS, TABLE["load"], "rpart", {"seeds": [[1, 2, 3], [4, 5, 6], 7]}),
    "knn, which draws": lambda: by_train(NUMBERS, TABLE["load"], "knn", tune_length=1, pre_process=["scale"]),
    "ROC": lambda: by_train(
        NUMBERS, HIGH, "glm", {"summary_function": cx.two_class_summary}, tr_control=control(class_probs=True)
    ),
}


@pytest.fixture(scope="module")
def session():
    with live_session() as session:
        yield session


@pytest.mark.parametrize("case", CASES)
def test_it_agrees_with_caret(case, session):
    found = CASES[case]()
    answer = rerun_elimination(found, session)
    check = CrossCheck.of_rows(compared_elimination(found, answer), found.final, found.start, answer)
    assert check.agrees, check


@settings(max_examples=8)
@given(st.integers(0, 89), st.floats(-1e3, 1e3))
def test_a_held_out_row_never_changes_that_resamples_ranking(row, value):
    outer = cx.RfeControl("lmFuncs", index=[np.delete(np.arange(90), [row, (row + 1) % 90])])
    changed = TABLE.assign(noise=TABLE["noise"].mask(TABLE.index == row, value))
    one, other = (cx.rfe("mwl ~ scale(noise) + effort", table, 1, rfe_control=outer) for table in (TABLE, changed))
    assert one.variables.equals(other.variables)


def test_it_drops_noise_and_predicts_from_the_chosen_columns_alone(tmp_path):
    x = NUMBERS.set_axis(np.arange(90) * 2)
    y = x["mental"] - 2 * x["effort"] + cx.Stream(2).rnorm(90)
    found = cx.rfe(x, y, [1, 2, 3], rfe_control=cx.RfeControl("lmFuncs", selection_function="tolerance"), seed=1)
    assert found.predictors == ["effort", "mental"]
    assert found.predict(x[found.predictors]).equals(found.predict())
    assert str(found).count("*") == 1 and "rfe(" in found.to_r()
    assert found.plot().axes[0].lines[-1].get_xdata().tolist() == [found.opt_size]
    found.save(tmp_path / "rfe")
    loaded = cx.load(tmp_path / "rfe")
    assert str(loaded) == str(found) and loaded.predict(x).equals(found.predict(x))


def test_a_respondent_stays_on_one_side():
    table = cx.workload.simulate(90, respondents=15)
    found = cx.rfe("mwl ~ mental + effort", table, 1, rfe_control=BY_LM, groups="respondent", seed=1)
    resamples_met = found.pred.groupby(table["respondent"][found.pred["rowIndex"]].to_numpy())["Resample"].nunique()
    assert (resamples_met == 1).all()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: cx.RfeControl("nbFuncs"), "Unknown functions"),
        (lambda: cx.RfeControl(method="oob"), "cannot resample"),
        (lambda: cx.rfe(NUMBERS, TABLE["mwl"], [0], rfe_control=BY_LM), "sizes=0"),
        (lambda: cx.rfe(NUMBERS, TABLE["mwl"], rfe_control=control()), "must be an RfeControl"),
        (lambda: cx.rfe(NUMBERS, TABLE["mwl"], rfe_control=BY_LM, method="knn"), "would ignore method="),
        (lambda: cx.rfe(TABLE[["room", "effort"]], TABLE["mwl"], 1, rfe_control=BY_LM), "Use a formula"),
        (lambda: by_lm(number=2, seeds=[[1], [2], 3]), "at least 3 seeds"),
    ],
)
def test_bad_input_gets_one_clear_error(call, words):
    with pytest.raises(cx.InputError, match=words):
        call()
