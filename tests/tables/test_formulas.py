import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from examples import CV, NO_RESAMPLING, mixed_table, pitfall_table
from places import R_ANSWERS, SAVED

R_MATRICES = json.loads((R_ANSWERS / "model_matrices.json").read_text())
RECORDED_DIGITS = 1e-11


def matrix(formula, table):
    return cx.dummy_vars(formula, table, sep="", full_rank=True).predict(table)


def coefficients(formula, table):
    return cx.train(formula, table, method="lm", tr_control=NO_RESAMPLING, seed=1).final_model.coefficients


@pytest.mark.parametrize("formula", R_MATRICES)
def test_names_and_values_equal_r(formula):
    table = pd.DataFrame(
        {
            "y": [1, 3, 2, 5, 4, 7, 6, 9],
            "x": range(1, 9),
            "z": [2, 1, 4, 3, 7, 5, 9, 4],
            "g": list("aabbccab"),
            "h": list("uvuvvuuv"),
            "t": [letter == "T" for letter in "TFFTTFTT"],
            "o": pd.Categorical([1, 2, 3, 4, 5, 1, 2, 3], ordered=True),
        }
    )
    sums = np.sqrt(np.arange(1, 9)) @ matrix(formula, table)
    assert list(sums.index) == list(R_MATRICES[formula])
    assert sums.to_dict() == pytest.approx(R_MATRICES[formula], abs=RECORDED_DIGITS, rel=RECORDED_DIGITS)


@pytest.mark.parametrize(
    "term", ["I(print('hi') or x)", "print(x)", "I(x.__class__)", "{print(x)}", "I([x for x in z])", "I(x if z else x)"]
)
def test_code_is_refused_and_never_run(term, capsys):
    with pytest.raises(cx.InputError):
        matrix(f"y ~ {term}", pitfall_table())
    assert not capsys.readouterr().out


@pytest.mark.parametrize("formula", ["scale(`a.b`) ~ .", "log(`a.b`) ~ .", "log(a.b) ~ .", "a.b ~ a.b + x + z"])
def test_the_outcome_is_never_a_predictor(formula):
    table = pitfall_table().drop(columns="g").rename(columns={"y": "a.b"})
    assert list(coefficients(formula, table).index) == ["(Intercept)", "x", "z"]


def test_a_computed_outcome_is_what_is_predicted():
    table = pitfall_table()
    assert coefficients("log(y) ~ x", table).equals(coefficients("y ~ x", table.assign(y=np.log(table["y"]))))
    assert cx.train("factor(y > 3) ~ x", table, method="rpart", tr_control=NO_RESAMPLING).levels == (False, True)


@pytest.mark.parametrize("term", ["I(x^2)", "I(x**2)"])
def test_a_power_is_a_power_and_never_overflows_a_small_integer(term):
    assert matrix(f"~ {term}", pd.DataFrame({"x": np.array([3, 12], "int8")})).iloc[:, 0].tolist() == [9, 144]


def test_a_name_is_only_ever_a_column():
    w = np.arange(6)  # noqa: F841
    with pytest.raises(cx.InputError, match="no column 'w'"):
        matrix("y ~ w", pitfall_table())


@pytest.mark.parametrize("name", ["a b", "a+b", "log", "v1", "lambda", "1st", "é", "(", "~", "$_{", "TRUE", "."])
def test_any_name_works_in_backticks(name):
    table = pitfall_table()
    renamed = coefficients(f"y ~ `{name}` + log(`{name}`) + z", table.rename(columns={"x": name}))
    assert renamed.tolist() == coefficients("y ~ x + log(x) + z", table).tolist()


def test_ordered_factors_get_polynomial_contrasts():
    table = pitfall_table().astype({"g": pd.CategoricalDtype(list("abc"), ordered=True)})
    assert coefficients("y ~ g", table)[["g.L", "g.Q"]].tolist() == pytest.approx([2.474874, 0.204124], abs=1e-6)


def test_levels_sort_as_in_an_english_r():
    in_r = ["–x", "(1,2]", "[0,1]", "+", "<5", "€", "10", "9", "a b", "a_b", "a-b", "a.b", "ab", "Ab", "æb", "af"]
    in_r += ["Apfel", "Ärger", "ea", "éa", "Éa", "eb", "low", "Low", "LOW", "oa", "øa", "ob", "ss", "ß", "st", "z", "я"]
    table = pd.DataFrame({"g": sorted(in_r)})
    assert list(cx.dummy_vars("~ g", table, levels_only=True).predict(table)) == in_r


def test_dummy_vars_names_columns_as_caret_does():
    table = pd.DataFrame({"Home": pd.Categorical(["own", "rent"]), "x": [True, False], "Age": [1, 2]}, index=[7, 9])
    dummies = cx.dummy_vars("~ . + Home:Age", table).predict(table)
    assert list(dummies) == ["Home.own", "Home.rent", "xFALSE", "xTRUE", "Age", "Homeown:Age", "Homerent:Age"]
    assert dummies.loc[9].tolist() == [0, 1, 1, 0, 2, 0, 2]


def test_dummies_that_would_share_a_name_both_stay():
    table = pd.DataFrame({"a": ["a", "b", "b"], "ab": [5, 6, 7]})
    assert matrix("~ .", table).to_numpy().tolist() == [[0, 5], [1, 6], [1, 7]]


@pytest.mark.parametrize("term", ["log(x - 1)", "sqrt(x - 3)", "I(1/(x - 2))", "exp(x * 1000)"])
def test_an_infinite_or_undefined_term_names_its_column(term):
    with pytest.raises(cx.InputError, match=r"\(x .*infinite or undefined"):
        coefficients(f"y ~ {term}", pitfall_table())


def test_new_rows_use_the_training_rows_scale_polynomials_and_levels():
    table = mixed_table()
    fit = cx.train("score ~ scale(x) + poly(z, 2) + factor(z > 3)", table, method="lm", tr_control=CV, seed=1)
    assert fit.predict(table.iloc[[4]]).item() == pytest.approx(fit.predict(table)[4])


def test_as_numeric_gives_a_categoricals_positions_and_refuses_labels_that_spell_other_numbers():
    doses = pd.DataFrame({"dose": pd.Categorical([20, 5, 10]), "text": ["20", "5", "10"], "rank": ["3", "1", "2"]})
    assert matrix("~ as.numeric(dose) + as.numeric(rank)", doses).T.to_numpy().tolist() == [[3, 1, 2]] * 2
    with pytest.raises(cx.InputError, match=r"as.numeric\(text\) could mean"):
        matrix("~ as.numeric(text)", doses)


def test_a_long_run_of_signs_is_read():
    assert list(matrix("~ x + " + "-" * 50_000 + "z", pitfall_table())) == ["x"]


def test_a_formula_of_format_1_keeps_the_meaning_that_it_was_trained_with():
    # Release 0.1.0 read score ~ scale(x, center = 1, scale = 1) + scale(z, 2, FALSE) + t + -t as written below.
    fit, table = cx.load(SAVED / "format-1" / "lm-old-formula.fit"), mixed_table()
    same = cx.train("score ~ scale(x) + I(z - 2)", table, "lm", tr_control=NO_RESAMPLING)
    assert fit.final_model.coefficients.tolist() == pytest.approx(same.final_model.coefficients.tolist())
    assert fit.predict(table).tolist() == pytest.approx(same.predict(table).tolist())
    assert "score ~ scale(x) + scale(z, center = 2, scale = FALSE)," in fit.to_r()


def test_a_column_that_the_formula_removes_is_not_needed():
    table = mixed_table().assign(day=pd.Timestamp("2020-01-01"))
    fit = cx.train("score ~ . - kind - day", table, method="lm", tr_control=CV, seed=1)
    assert fit.predict(table[["x", "z", "g", "t"]]).notna().all()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y", "needs one ~"),
        ("~ x", "needs an outcome"),
        ("y ~ 1", "no predictors"),
        ("y ~ x z", "lacks an operator"),
        ("y ~ (x + z", "brackets"),
        ("y ~ x +", "Cannot read"),
        ("y ~ x > z", r"arithmetic in I\(\)"),
        ("y ~ x + * z", "Cannot read"),
        ("y ~ scale(x, scale = 0)", "divides by 0"),
        ("y ~ I(x^200)", r"I\(x\^200\) holds values too large"),
        ("y ~ I(x^100):I(z^100)", "holds values too large"),
        ("y ~ x^z", r"I\(a\^2\)"),
        ("y ~ x + (1 | g)", "cannot hold '|'"),
        ("y ~ sin(x)", "cannot use 'sin'"),
        ("y ~ log(g)", "'g' is not one column of numbers"),
        ("y ~ poly(x, 6)", "distinct values"),
        ("y ~ X", "Did you mean 'x'"),
    ],
)
def test_a_bad_formula_says_what_is_wrong(formula, message):
    with pytest.raises(cx.InputError, match=message):
        coefficients(formula, pitfall_table())


PIECES = [*"xzgy.+-*:^(),=~01 `/<", "2", "1e999", "I(", "log(", "poly(", "scale(", "factor(", "raw=", "TRUE", "==", "!"]
PIECES += ["%in%", "as.numeric("]


@settings(max_examples=400)
@given(st.sampled_from(["y ~ ", "y ~ I(x", "y ~ x", "", "log("]), st.lists(st.sampled_from(PIECES), max_size=8))
def test_any_text_gives_a_finite_matrix_or_an_input_error(start, pieces):
    text = start + "".join(pieces)
    try:
        values = matrix(text + ")" * (text.count("(") - text.count(")")), pitfall_table())
    except cx.InputError:
        return
    assert len(values) == 6
    assert np.isfinite(values.to_numpy()).all()
