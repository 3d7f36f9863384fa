import os
import re
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

import circumflex as cx
from circumflex.r.check.cross_check import CrossCheck
from circumflex.r.script import quoting
from live_r import control, hostile_table, live_session, mixed_table, with_gaps

TABLE = mixed_table()
GAPS = with_gaps(TABLE, "mental", "room", "expert")
PREDICTORS = ["mental", "effort", "noise", "pace", "room", "expert"]
NUMBERS = ["mental", "effort", "temporal", "noise"]
ROWS = np.arange(90)


def used_stream(draws, sample_kind="Rejection"):
    stream = cx.Stream(-7, sample_kind)
    stream.runif(draws)
    return stream


def by_formula(formula, method, table=TABLE, settings=None, **arguments):
    return table, cx.train(formula, table, method, tr_control=control(**settings or {}), **{"seed": 1} | arguments)


def by_columns(names, outcome, method, table=TABLE, settings=None, **arguments):
    arguments = {"seed": 1, "tr_control": control(**settings or {})} | arguments
    return table, cx.train(table[names], table[outcome], method, **arguments)


def hostile(method, formula=False, **arguments):
    table = hostile_table()
    *names, outcome = table.columns
    if formula:
        return by_formula(f"`{outcome}` ~ . + y:Class", method, table, **arguments)
    return by_columns(names, outcome, method, table, **arguments)


ONE_C50 = {"trials": 2, "model": "tree", "winnow": False}
RULES_LAST = {"trials": [3, 1], "model": pd.Categorical(["rules", "tree"], ["tree", "rules"]), "winnow": False}
NUMBERED = TABLE.assign(load=TABLE["load"].cat.codes * 5, room=GAPS["room"].cat.rename_categories([10, 9, 2.5]))
CASES = {
    "gaps of every type": lambda: by_columns(PREDICTORS, "load", "rpart", GAPS, minsplit=8, maxdepth=3),
    "gaps by formula": lambda: by_formula("load ~ . - mwl - pace", "rpart", GAPS, tune_length=4),
    "omitted rows": lambda: by_formula("mwl ~ . - load", "lm", GAPS, na_action="omit"),
    "omitted rows and groups": lambda: by_formula("mwl ~ mental", "lm", GAPS, na_action="omit", groups=ROWS // 4),
    "a stream in use": lambda: by_formula("mwl ~ mental", "lm", seed=used_stream(624 * 2)),
    "a stream long in use": lambda: by_formula("mwl ~ mental", "lm", seed=used_stream(2_000_001, "Rounding")),
    "functions": lambda: by_formula("log(mwl + 1) ~ . - load + I(-mental^2 / 3) + log(effort, 2) * room", "lm"),
    "signs and nesting": lambda: by_formula("mwl ~ room/mental + effort + -effort - -noise + noise %in% expert", "lm"),
    "numbers from levels": lambda: by_formula(
        "mwl ~ as.numeric(room) + as.numeric(expert) + as.integer(noise * 9)", "lm"
    ),
    "an outcome from levels": lambda: by_formula("as.numeric(load) ~ mental", "lm"),
    "weights": lambda: by_formula("mwl ~ mental + room", "lm", GAPS, weights=ROWS % 4 / 2, na_action="omit"),
    "a scale of one": lambda: by_formula("mwl ~ scale(mental, center = 1, scale = 1) + noise", "knn"),
    "what R spells otherwise": lambda: by_formula("mwl ~ poly(noise, 2, TRUE) + scale(mental, 1, -3)^1", "knn"),
    "interactions before the dot": lambda: by_formula("mwl ~ room:expert + . - load - pace - 1", "rpart"),
    "a computed class": lambda: by_formula("I(mwl > 10) ~ mental + factor(effort > 9)", "glm"),
    "numbers as labels": lambda: by_columns(PREDICTORS, "load", "C5.0", NUMBERED, tune_grid=ONE_C50),
    "a grid's order": lambda: by_columns(PREDICTORS, "load", "C5.0", GAPS, {"sampling": "down"}, tune_grid=RULES_LAST),
    "index and seeds": lambda: by_columns(
        NUMBERS,
        "load",
        "rpart",
        settings={"index": {'a"b': ROWS[:60], "c": ROWS[30:]}, "index_out": [ROWS[70:], ROWS[:20]]}
        | {"seeds": [[4], [5], [6]], "sampling": "up", "selection_function": "oneSE"},
        metric="Kappa",
        maximize=False,
    ),
    "pre-processing": lambda: by_columns(
        NUMBERS, "mwl", "lm", GAPS, {"pre_proc_options": {"pca_comp": 3}}, pre_process=["medianImpute", "nzv", "pca"]
    ),
    "a summary": lambda: by_formula(
        "expert ~ mental + mwl",
        "lda",
        settings={"method": "repeatedcv", "repeats": 2, "class_probs": True, "summary_function": cx.two_class_summary},
    ),
    "random search": lambda: by_formula(
        "mwl ~ mental + noise", "knn", settings={"method": "LGOCV", "p": 0.6, "search": "random"}
    ),
    "no resampling": lambda: by_columns(NUMBERS, "load", "rpart", settings={"method": "none", "sampling": "up"}),
    "hostile C5.0": lambda: hostile("C5.0", settings={"sampling": "up"}, tune_grid=ONE_C50),
    "hostile formula": lambda: hostile("C5.0", True, settings={"class_probs": True}, tune_grid=ONE_C50),
    "hostile rpart": lambda: hostile("rpart", settings={"sampling": "down"}),
}


@pytest.fixture(scope="module")
def session():
    with live_session() as session:
        yield session


def run(script, folder, fit, session):
    (folder / "fit.R").write_text(script)
    source = f"source({quoting.string(str(folder / 'fit.R'))}, chdir = TRUE)"
    answer = session.ask(f"rerun({{{source}; fit}}, training, {quoting.literal(bool(fit.levels))})")
    return CrossCheck.of(fit, fit.data.x, answer)


@pytest.mark.parametrize("case", CASES)
def test_the_script_repeats_the_fit_from_the_users_own_file(case, session, tmp_path):
    table, fit = CASES[case]()
    script = fit.to_r()
    table.assign(unused="a, b").to_csv(tmp_path / re.search(r'read\.csv\("(.+?)"', script)[1], index=False)
    found = run(script, tmp_path, fit, session)
    assert found.agrees, f"{found}\n{script}"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("case", ["omitted rows", "functions", "numbers as labels", "gaps of every type"])
def test_a_folder_gets_the_script_and_its_data(case, session, tmp_path):
    _, fit = CASES[case]()
    script = fit.to_r(tmp_path / "new")
    assert script == fit.to_r() == (tmp_path / "new" / "fit.R").read_text()
    assert run(script, tmp_path / "new", fit, session).agrees


@pytest.mark.usefixtures("session")
def test_a_hostile_script_runs_by_itself_in_the_plain_locale(tmp_path):
    _, fit = hostile("rpart", settings={"sampling": "up"})
    script = fit.to_r(tmp_path) + "cat(sprintf('\\n%.15g', fit$results$Accuracy))"
    (tmp_path / "fit.R").write_text(script)
    ran = subprocess.run(["Rscript", "fit.R"], cwd=tmp_path, env=os.environ | {"LC_ALL": "C"}, capture_output=True)
    assert not ran.returncode, ran.stderr
    assert list(map(float, ran.stdout.split()[-3:])) == pytest.approx(fit.results["Accuracy"].tolist())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fit.R", "training.csv"]


def test_the_script_stops_on_another_table(session, tmp_path):
    table, fit = by_formula("mwl ~ room", "lm")
    table.assign(room=table["room"].cat.rename_categories(str.upper)).to_csv(tmp_path / "training.csv", index=False)
    assert "is.na(training)" in run(fit.to_r(), tmp_path, fit, session).notes[0]


def test_r_reads_text_and_numbers_as_they_were(session):
    @given(
        st.text(st.characters(codec="utf-8", min_codepoint=1)), st.floats(-1e22, 1e22).filter(lambda x: abs(x) > 1e-9)
    )
    def reads_back(text, number):
        code = f"list(as.double(utf8ToInt({quoting.string(text)})), {quoting.number(number)})"
        points, (read,) = session.ask(f"{quoting.comment(text + '.')}\n{code}")
        assert (list(points), read) == ([ord(character) for character in text], number)

    reads_back()


def test_a_plain_fit_reads_like_a_caret_script():
    script = by_formula("load ~ mental + room", "rpart", settings={"method": "repeatedcv", "repeats": 2})[1].to_r()
    assert next(line for line in script.splitlines() if not line.startswith("#")).startswith("cells <- read.csv(")
    assert 'room = factor(column("room"), levels = c("north", "East", "annex")),' in script
    assert 'trainControl(method = "repeatedcv", number = 3, repeats = 2)' in script
    assert 'set.seed(1)\nfit <- train(load ~ mental + room, data = training, method = "rpart"' in script


def test_a_name_is_recoded_only_where_it_would_break_caret():
    table = TABLE.rename(columns={"mental": "y"})
    assert '  y = as.numeric(column("y"))' in by_columns(["y"], "load", "rpart", table)[1].to_r()
    assert 'y.1 = as.numeric(column("y"))' in by_columns(["y"], "load", "rpart", table, {"sampling": "up"})[1].to_r()


def test_users_text_appears_only_inside_strings():
    code = re.sub(r'"(?:[^"\\\n]|\\.)*"|#.*', "", hostile("rpart")[1].to_r())
    assert "file.create(" not in code
    assert not set("`'\"\\") & set(code)


def test_the_written_table_holds_no_spreadsheet_formula(tmp_path):
    hostile("rpart")[1].to_r(tmp_path)
    cells = pd.read_csv(tmp_path / "training.csv", header=None, dtype=str, keep_default_na=False).stack()
    assert "'=1+1" in cells.tolist()
    assert not cells.str.startswith("=").any()


def test_a_file_that_holds_something_else_is_kept(tmp_path):
    _, fit = by_formula("mwl ~ mental", "lm")
    (tmp_path / "training.csv").write_text("mine")
    with pytest.raises(cx.InputError, match="holds something else"):
        fit.to_r(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert fit.to_r(tmp_path / "twice") == fit.to_r(tmp_path / "twice")


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: by_columns(NUMBERS, "load", "rpart", settings={"sampling": "smote"}), "NOT THE SAME NUMBERS"),
        (lambda: by_formula("mwl ~ noise", "lm", settings={"summary_function": lambda _: {"one": 1}}), "SAME SCORES"),
        (lambda: by_formula("mwl ~ poly(noise, 2)", "knn"), "MAY DIFFER: circumflex learns scale"),
        (lambda: by_formula("mwl ~ noise", "lm", pre_process="YeoJohnson"), "caret silently skips"),
        (lambda: by_formula("mwl ~ a", "rpart", TABLE.assign(a=ROWS - 0.5), pre_process="BoxCox"), "not positive"),
        (lambda: by_formula("c ~ noise", "knn", TABLE.assign(c=["rare", *"ab" * 44, "a"])), "lack a class"),
    ],
)
def test_a_script_that_cannot_give_the_same_numbers_says_so(make, words):
    assert words in make()[1].to_r()


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: by_columns(NUMBERS, "mwl", Ridge()), "a fit of Ridge"),
        (lambda: by_columns(NUMBERS, "load", "rpart", settings={"sampling": "smote_hybrid"}), "no counterpart"),
        (lambda: by_columns(["g"], "load", "rpart", TABLE.assign(g=["", None, "a"] * 30)), "cannot tell apart"),
    ],
)
def test_what_caret_cannot_repeat_is_refused(make, words):
    with pytest.raises(cx.InputError, match=words):
        make()[1].to_r()


def test_a_setting_that_is_no_name_never_becomes_code():
    _, fit = by_formula("mwl ~ mental", "lm")
    with pytest.raises(cx.InputError, match="Unknown option of"):
        replace(fit, record=replace(fit.record, options={"a = 1, b": 2})).to_r()


def test_a_loaded_fit_gives_the_same_script(tmp_path):
    _, fit = CASES["index and seeds"]()
    fit.save(tmp_path / "fit")
    assert cx.load(tmp_path / "fit").to_r() == fit.to_r()


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: by_columns(["mental"], "mwl", "pls"), "single predictor"),
        (lambda: by_columns(["mental"], "mwl", "glmnet", tune_length=1), "single predictor"),
        (lambda: by_columns(PREDICTORS, "load", "rf", GAPS, ntree=5, tune_length=1), "missing values"),
    ],
)
def test_a_script_that_will_stop_in_r_says_so(call, words):
    assert re.search(f"WILL NOT RUN.*{words}", call()[1].to_r().replace("\n# ", " "))


def test_the_script_attaches_a_package_that_needs_it():
    script = by_columns(["mental", "pace"], "mwl", "kknn")[1].to_r()
    assert script.index("library(kknn)") < script.index("set.seed(")
    assert "WILL NOT RUN" not in script
