"""Specs and data files: what is accepted, and how the rest is refused before any fit."""

import re
import tomllib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import circumflex as cx
from places import SHARED
from rds_files import save_rds
from study_cases import INSTRUMENTS, small_study, write_spec

CLASSROOM = SHARED / "workload" / "classroom.toml"


def changed(column, row, value, respondents=None):
    ratings = cx.workload.simulate(90, respondents=respondents).astype({column: object})
    ratings.loc[row, column] = value
    return ratings


def refusal(path):
    with pytest.raises(cx.InputError) as caught:
        cx.Study.from_toml(path)
    return str(caught.value)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"partitons": 3}, "Did you mean 'partitions'"),
        ({"target": None}, "has no 'target'"),
        ({"seed": None}, "has no 'seed'"),
        ({"instruments": None}, "has no 'instruments'"),
        ({"seed": 2**31 - 2}, "seed=.* whole number"),
        ({"folds": "ten"}, "folds='ten'.* whole number"),
        ({"folds": 1}, "folds=1"),
        ({"repeats": True}, "repeats=True"),
        ({"partitions": 10**9}, "from 1 to 1,000"),
        ({"p": 70}, "p=70.* between 0 and 1"),
        ({"p": 0.999}, "none is left to test"),
        ({"sampling": "rose"}, "Unknown sampling 'rose'"),
        ({"models": ["C50"]}, "Did you mean 'C5.0'"),
        ({"models": []}, "models must be a list"),
        ({"target": 3}, "target must be some text"),
        ({"target": "mwl_"}, "The target, in ratings.csv.*Did you mean 'mwl'"),
        ({"missing": [True]}, "missing=.* list numbers or text"),
        ({"instruments": {"A": ["mental"], "missing": [-99]}}, "'missing' stands under .instruments."),
        ({"instruments": {"A": ["mental"], "encoding": "cp1252"}}, "'encoding' stands under .instruments."),
        ({"sheet": "first"}, "sheet= does not apply"),
        ({"group": "mwl"}, "both the target and the group"),
        ({"group": "mental"}, "lists the group 'mental' as an item"),
        ({"group": "band", "folds": 5}, "more than 5 groups, but 'band' has 5"),
        ({"group": "band", "folds": 4, "p": 0.4}, "too few for 4 folds"),
        ({"instruments": {"A": ["mental", "efort"]}}, "instrument 'A'.*Did you mean 'effort'"),
        ({"instruments": {"A": ["mental", " MWL"]}}, "lists the target 'mwl' as an item"),
        ({"instruments": {"A": ["mental", "Mental"]}}, "'mental' more than once"),
        ({"instruments": {"A": "mental"}}, "must be a list of names"),
        ({"instruments": {"A": ["mental"], "repeats": 2}}, "'repeats' stands under .instruments.. Move it"),
        ({"instruments": {"A\x1b[2J": ["mental"]}}, "control character"),
        ({"classes": {"breaks": [0, 10, 5]}}, "above the one before"),
        ({"classes": {"breaks": 5}}, "at least 3 numbers"),
        ({"classes": {"brakes": [0, 10, 20]}}, "Did you mean 'breaks'"),
        ({"classes": {"breaks": [0, 10, 20], "labels": ["a"]}}, "2 classes, but there are 1 labels"),
        ({"classes": {"breaks": [0, 10, 20], "labels": ["a", "a"]}}, "'a' more than once"),
        ({"classes": {"breaks": [0, 20, 40]}}, "Every rating .* falls into the class"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(tmp_path, changes, words):
    assert re.search(words, refusal(write_spec(tmp_path, **changes)))


@pytest.mark.parametrize(
    ("column", "row", "value", "words"),
    [
        ("effort", 4, "high", "'effort' must hold numbers, but row 6 of ratings.csv holds 'high'"),
        ("mwl", 4, "n/a", "'mwl' must hold numbers, but row 6 of ratings.csv"),
        ("verbal", 9, np.inf, "'verbal' holds an infinite value in row 11 of ratings.csv"),
        ("mwl", 20, 45, "45 in row 22 of ratings.csv, outside the breaks"),
        ("mwl", 20, 25, "'over' has a single row, row 22 of ratings.csv"),
        ("mwl", slice(None), None, "No row of ratings.csv has a rating"),
        ("effort", slice(None), None, "no answer to 'effort'"),
        ("respondent", 2, None, "'respondent' is missing in row 4 of ratings.csv"),
    ],
)
def test_bad_data_is_refused_with_its_row_and_column(tmp_path, column, row, value, words):
    classes = {"breaks": [0, 10, 20, 30], "labels": ["low", "high", "over"]}
    spec = write_spec(tmp_path, changed(column, row, value, respondents=15), classes=classes, group="respondent")
    assert words in refusal(spec)


def test_a_constant_rating_is_refused():
    with pytest.raises(cx.InputError, match="nothing to predict"):
        small_study(cx.workload.simulate(90).assign(mwl=5), classes=None)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"target = mwl", "not valid TOML.*line 1"),
        (b"a = " + b"[" * 100_000, "not valid TOML"),
        (b"seed = " + b"9" * 5000, "not valid TOML"),
        ("seed = 1".encode("utf-16"), "Save the spec as UTF-8"),
        (b"#" * 1_000_001, "past the limit"),
    ],
    ids=["unquoted", "nested", "huge number", "utf-16", "huge file"],
)
def test_an_unreadable_spec_is_refused(tmp_path, content, words):
    (tmp_path / "study.toml").write_bytes(content)
    assert re.search(words, refusal(tmp_path / "study.toml"))


def test_missing_files_are_named(tmp_path):
    assert "There is no spec" in refusal(tmp_path / "study.toml")
    spec = write_spec(tmp_path)
    (tmp_path / "ratings.csv").unlink()
    assert re.search("There is no file .*ratings.csv", refusal(spec))


def test_a_byte_order_mark_letter_case_and_stray_spaces_do_not_matter(tmp_path):
    instruments = {name: [f" {item.upper()}" for item in items] for name, items in INSTRUMENTS.items()}
    spec = write_spec(tmp_path, instruments=instruments, target="MWL ")
    spec.write_bytes(b"\xef\xbb\xbf" + spec.read_bytes().replace(b"\n", b"\r\n"))
    assert cx.Study.from_toml(spec).run(jobs=1).scores.equals(small_study(models=["lm"]).run(jobs=1).scores)


def test_an_instrument_has_its_own_file_and_reading_options(tmp_path):
    others = cx.workload.simulate(50, seed=1)
    with pd.ExcelWriter(tmp_path / "others.xlsx") as book:
        others.head(10).to_excel(book, sheet_name="pilot", index=False)
        others.to_excel(book, sheet_name="main", index=False)
    spec = write_spec(tmp_path)
    own = '[instruments.Own]\ndata = "others.xlsx"\nsheet = "main"\nitems = ["skill"]\n'
    same = '[instruments.Same]\ndata = "ratings.csv"\nitems = ["skill"]\n'
    spec.write_text(spec.read_text() + own + same)
    samples = cx.Study.from_toml(spec).samples
    assert [(list(s.items), len(s.answers)) for s in samples] == [(["TLX", "Profile", "Same"], 90), (["Own"], 50)]


def test_each_windows_file_takes_its_encoding(tmp_path):
    spec = write_spec(tmp_path, instruments={"A": ["durée"]})
    for name, rows in (("ratings.csv", 90), ("others.csv", 50)):
        ratings = cx.workload.simulate(rows).rename(columns={"effort": "durée"})
        ratings.to_csv(tmp_path / name, index=False, encoding="cp1252")
    released, named = (
        spec.read_text("utf-8") + '[instruments.B]\nitems = ["skill"]\ndata = "others.csv"\n',
        'encoding = "cp1252"\n',
    )
    for text, file in ((released, "ratings.csv"), (named + released, "others.csv")):
        spec.write_text(text, "utf-8")
        assert re.search(f'{file}: Line 1 .*encoding="cp1252"', refusal(spec))
    spec.write_text(named + released + named, "utf-8")
    assert [sample.answers.shape for sample in cx.Study.from_toml(spec).samples] == [(90, 1), (50, 1)]


def coded(column, code, low=1, high=5):
    """Ratings with `effort` on a scale from low to high, and six cells of a code in one column."""
    ratings = cx.workload.simulate(90, respondents=15).assign(effort=np.resize(np.arange(low, high + 1), 90))
    ratings[column] = [code] * 6 + ratings[column].tolist()[6:]
    return ratings


def same_data(study, other):
    pairs = zip(study.samples, other.samples, strict=True)
    return all(a.answers.equals(b.answers) and np.array_equal(a.ratings.values, b.ratings.values) for a, b in pairs)


@pytest.mark.parametrize(
    ("column", "code", "scale"),
    [
        *(("effort", code, (1, 5)) for code in (-99, -999, 99, 999, 9999, 98, 88, -77, -9, -1)),
        *(("effort", code, (0, 100)) for code in (-99, -9, 999)),
        ("effort", -99, (-3, 3)),
        ("mwl", -99, (1, 5)),
        ("mwl", 99, (1, 5)),
    ],
)
def test_a_missing_code_is_refused_until_it_is_declared(tmp_path, column, code, scale):
    ratings = coded(column, code, *scale)
    assert re.search(rf"'{column}' is {code} in row 2 .*missing = \[{code}\]", refusal(write_spec(tmp_path, ratings)))
    expected = small_study(coded(column, np.nan, *scale))
    assert same_data(cx.Study.from_toml(write_spec(tmp_path, ratings, missing=[code])), expected)
    assert same_data(small_study(ratings, missing={column.upper(): [code]}), expected)


@pytest.mark.parametrize(
    ("value", "scale"), [(99, (0, 80)), (99, (90, 95)), (9, (1, 7)), (-1, (0, 1)), (-1, (1, 1)), (-9, (-8, 9))]
)
def test_a_true_answer_is_not_taken_for_a_code(value, scale):
    assert small_study(coded("effort", value, *scale)).samples[0].answers["effort"][0] == value


def test_a_code_that_is_an_answer_elsewhere_is_declared_for_its_column():
    ratings = coded("effort", 9)
    with pytest.raises(cx.InputError, match=re.escape('missing = {"effort" = [9]}')):
        small_study(ratings)
    assert same_data(small_study(ratings, missing={"effort": [9]}), small_study(coded("effort", np.nan)))
    with pytest.warns(UserWarning, match="9 is taken for missing in '.*' too"):
        small_study(ratings, missing=[9])


def test_only_an_empty_list_or_a_columns_own_says_that_a_code_is_true():
    ratings = coded("effort", -99)
    for missing in ([], {"effort": []}):
        assert small_study(ratings, missing=missing).samples[0].answers["effort"][0] == -99
    for missing in ([-999], {"mental": [-99]}):
        with pytest.raises(cx.InputError, match="'effort' is -99"):
            small_study(ratings, missing=missing)
    with pytest.raises(cx.InputError, match="Did you mean 'effort'"):
        small_study(missing={"efort": [-99]})


def test_missing_codes_may_be_words_and_spare_the_group_and_the_callers_table(tmp_path):
    ratings = coded("effort", "refused").assign(respondent=np.repeat(np.arange(85, 100), 6))
    options = {"missing": ["refused", 99], "group": "respondent"}
    expected = small_study(coded("effort", np.nan))
    assert same_data(small_study(ratings, **options), expected)
    assert same_data(cx.Study.from_toml(write_spec(tmp_path, ratings, **options)), expected)
    assert ratings["effort"][0] == "refused"


def test_an_instruments_own_data_takes_the_studys_codes_or_its_own():
    instruments = {
        "A": {"data": coded("effort", -99), "items": ["effort"]},
        "B": {"data": coded("effort", 999), "items": ["effort"], "missing": [999]},
    }
    samples = small_study(instruments=instruments, missing=[-99]).samples
    assert [sample.answers["effort"].isna().sum() for sample in samples] == [6, 6]


SCALARS = st.sampled_from(
    [
        *["0", "1", "2", "-1", "3.0", "0.5", "1e-9", "1e308", "inf", "-inf", "nan", "9" * 400, "true", "1979-05-27"],
        *['""', '"mwl"', '"mental"', '"band"', '"lm"', '"up"', '"ratings.csv"', '"."', r'"\u0000.csv"', '","'],
    ]
)
KEYS = st.sampled_from(
    [
        *["data", "target", "seed", "partitions", "p", "folds", "repeats", "sampling", "models", "group", "title"],
        *["classes", "instruments", "breaks", "labels", "items", "sheet", "sep", "decimal", "encoding", "TLX"],
        *["missing", "covariates", "reference", "method", "outcome", "tune_grid", "metric", "pre_process", "maxdepth"],
    ]
)


def inline(table):
    return "{" + ", ".join(f"{key} = {value}" for key, value in table.items()) + "}"


VALUES = st.recursive(
    SCALARS,
    lambda inner: (
        st.lists(inner, max_size=4).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(KEYS, inner, max_size=3).map(inline)
    ),
    max_leaves=5,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_spec(tmp_path_factory.mktemp("fuzz")).parent


@settings(max_examples=150)
@given(st.sampled_from(["top", "classes", "own", "model"]), KEYS, VALUES)
def test_any_spec_works_or_raises_input_error(folder, where, key, value):
    tables = {
        "top": {"data": '"ratings.csv"', "target": '"mwl"', "seed": "1", "folds": "2"},
        "classes": {"breaks": "[0, 10, 20]"},
        "own": {"items": '["effort"]', "data": '"ratings.csv"'},
        "model": {"method": '"rpart"', "outcome": '"rating"'},
    }
    tables[where][key] = value
    nested = {"classes": inline(tables["classes"]), "instruments": inline({"A": inline(tables["own"])})}
    nested["models"] = inline({"m": inline(tables["model"])})
    (folder / "fuzzed.toml").write_text("".join(f"{k} = {v}\n" for k, v in (nested | tables["top"]).items()), "utf-8")
    try:
        assert cx.Study.from_toml(folder / "fuzzed.toml").entries
    except cx.InputError as error:
        assert str(error)


def save_spss(table, path):
    import pyreadstat

    pyreadstat.write_sav(table, str(path))


def save_untidy(table, path):
    lines = [" , ".join(line.split(",")) for line in table.to_csv(index=False).splitlines()]
    path.write_text("\n".join(["Classroom study", "", *lines[:30], "", "," * (table.shape[1] - 1), *lines[30:], ""]))


FORMS = {
    "tabs.tsv": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "spaces.txt": lambda table, path: table.to_csv(path, sep=" ", index=False),
    "commas.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", index=False),
    "mark.csv": lambda table, path: table.to_csv(path, encoding="utf-8-sig", index=False, lineterminator="\r\n"),
    "utf16.txt": lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16", index=False),
    "accents.csv": lambda table, path: table.assign(lecture="Leçon à côté").to_csv(path),
    "mac.csv": lambda table, path: table.to_csv(path, index=False, lineterminator="\r"),
    "untidy.csv": save_untidy,
    "book.xlsx": lambda table, path: table.to_excel(path, index=False, startrow=2),
    "spss.sav": save_spss,
    "frame.rds": save_rds,
}


def classroom_scores(data):
    spec = tomllib.loads(CLASSROOM.read_text()) | {"data": data, "partitions": 2, "folds": 2, "repeats": 1}
    return cx.Study(**spec, models=["lm", "rpart_class"]).run(jobs=1).scores.to_csv()


@pytest.mark.skipif(not CLASSROOM.exists(), reason="needs ../shared")
def test_the_classroom_file_gives_the_same_scores_in_every_form(tmp_path):
    clean = CLASSROOM.with_suffix(".csv")
    table, expected = pd.read_csv(clean, dtype={"effort": float, "mental_workload": float}), classroom_scores(clean)
    for name, save in FORMS.items():
        save(table, tmp_path / name)
    assert [name for name in FORMS if classroom_scores(tmp_path / name) != expected] == []
