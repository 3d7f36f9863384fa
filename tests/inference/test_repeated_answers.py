"""With `groups=`, every p-value counts people."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

import circumflex as cx
from circumflex.inference.hypothesis.agreement import observed_against_predicted
from circumflex.tables.encoded import Outcome

NONE = cx.TrainControl("none")


def people(seed=1, n=24):
    rng = np.random.default_rng(seed)
    x, z, noise = rng.normal(size=(3, n))
    table = pd.DataFrame({"x": x, "z": z, "y": x / 2 + noise, "who": range(n), "w": rng.uniform(1, 3, n)})
    return table.assign(high=table["y"] > 0, kind=np.resize(list("abc"), n), skewed=np.exp(2 * table["y"]))


def copied(table, times=5):
    return table.loc[table.index.repeat(times)].reset_index(drop=True)


def model(formula, table, method="lm", control=NONE, **arguments):
    return cx.train(formula, table, method, tr_control=control, seed=1, **arguments).final_model


@pytest.mark.parametrize("weights", [None, "w"])
def test_lms_errors_are_the_jackknifes_over_respondents(weights):
    table = people(n=40).assign(who=np.arange(40) ** 2 // 150)
    fitted = model("y ~ x + z", table, groups="who", weights=weights)
    without = [
        model("y ~ x + z", table[table["who"] != one], weights=weights).coefficients for one in set(table["who"])
    ]
    variance = ((pd.DataFrame(without) - fitted.coefficients) ** 2).sum() * (1 - 1 / len(without))
    np.testing.assert_allclose(fitted.coefficient_table()["std_error"], np.sqrt(variance))
    assert "jackknife over 11 respondents" in str(fitted.summary()) and "Omnibus" not in str(fitted.summary())


@pytest.mark.filterwarnings("ignore:cov_type not fully")
def test_glms_errors_approach_the_clustered_sandwich():
    table = people(n=600).assign(who=np.arange(600) // 3)
    ours = model("factor(high) ~ x + z", table, "glm", groups="who", weights="w").coefficient_table()
    theirs = sm.GLM(
        1.0 * table["high"], sm.add_constant(table[["x", "z"]]), sm.families.Binomial(), var_weights=table["w"]
    )
    sandwich = theirs.fit(cov_type="cluster", cov_kwds={"groups": table["who"]})
    np.testing.assert_allclose(ours["std_error"], sandwich.bse, rtol=0.03)


@pytest.mark.parametrize(("formula", "method"), [("y ~ x + z", "lm"), ("factor(high) ~ x + z", "glm")])
def test_more_copies_of_the_same_answers_are_no_more_evidence(formula, method):
    few, many = (model(formula, copied(people(), times), method, groups="who") for times in (2, 9))
    pd.testing.assert_frame_equal(few.coefficient_table(), many.coefficient_table(), rtol=1e-5)
    np.testing.assert_array_equal(
        many.importance().values, model(formula, copied(people(), 9), method).importance().values
    )


def test_one_answer_each_gives_rs_values():
    table = people()
    assert model("y ~ x", table, groups="who").coefficient_table().equals(model("y ~ x", table).coefficient_table())
    assert cx.screen(table, "y", groups="who").associations.equals(
        cx.screen(table.drop(columns="who"), "y").associations
    )


def test_a_term_that_rests_on_one_respondent_has_no_error():
    table = copied(people()).assign(alone=lambda rows: 1.0 * (rows["who"] == 3))
    assert model("y ~ x + alone", table, groups="who").coefficient_table()["p_value"].isna().tolist() == [
        False,
        False,
        True,
    ]


def test_sampled_rows_are_not_people():
    table = people(n=200).assign(rare=lambda rows: np.where(rows["y"] > 1.5, "b", "a"))

    def errors(sampling):
        control = cx.TrainControl("none", sampling=sampling)
        return model("rare ~ z", table, "glm", control, groups="who").coefficient_table()["std_error"]

    assert errors("up")["z"] > 0.8 * errors(None)["z"]
    assert errors("smote").isna().all()


@pytest.mark.parametrize("target", ["y", "skewed", "high", "kind"])
def test_screening_copies_finds_no_more_than_screening_the_people(target):
    table = people(n=90)[["x", "z", "high", "kind", "who"] + [target] * (target in ("y", "skewed"))]
    once, copies = cx.screen(table, target, groups="who"), cx.screen(copied(table), target, groups="who")
    assert copies.associations["test"].equals(once.associations["test"])
    z = [stats.norm.isf(one.associations["p_value"] / 2) for one in (once, copies)]
    assert (z[1] < z[0] + 0.25).all() and (z[1] > 0.75 * z[0] - 0.25).all()
    assert "count the 90 respondents" in copies.description


def test_screening_refuses_a_row_without_a_respondent():
    with pytest.raises(cx.InputError, match="Every row needs a group"):
        cx.screen(people().assign(who=lambda rows: rows["who"].mask(rows.index == 0)), "y", groups="who")


def test_observed_against_predicted_counts_people():
    def p_value(table, classes, groups=None):
        y, x = (1.0 * (table[name] > 0) if classes else table[name] for name in ("y", "x"))
        observed = Outcome(y.to_numpy(), ("no", "yes") * classes)
        return observed_against_predicted(observed, x.to_numpy(), 1, groups).result.p_value

    table = people(n=60)
    copies, who = copied(table), copied(table)["who"].to_numpy()
    assert p_value(copies, False, who) == pytest.approx(p_value(table, False))
    plain = stats.chi2_contingency(pd.crosstab(table["x"] > 0, table["y"] > 0), correction=False).pvalue
    assert p_value(copies, True) < plain <= p_value(copies, True, who) < 3 * plain
