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
        ("mwl", 20, 99, "99 in row 22 of ratings.csv, outside the breaks"),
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
@given(st.sampled_from(["top", "classes", "own"]), KEYS, VALUES)
def test_any_spec_works_or_raises_input_error(folder, where, key, value):
    tables = {
        "top": {"data": '"ratings.csv"', "target": '"mwl"', "seed": "1", "folds": "2"},
        "classes": {"breaks": "[0, 10, 20]"},
        "own": {"items": '["effort"]', "data": '"ratings.csv"'},
    }
    tables[where][key] = value
    nested = {"classes": inline(tables["classes"]), "instruments": inline({"A": inline(tables["own"])})}
    (folder / "fuzzed.toml").write_text("".join(f"{k} = {v}\n" for k, v in (nested | tables["top"]).items()))
    try:
        assert cx.Study.from_toml(folder / "fuzzed.toml").entries
    except cx.InputError as error:
        assert str(error)


def save_spss(table, path):
    import pyreadstat

    pyreadstat.write_sav(table, str(path))


def save_rds(table, path):
    import rdata

    rdata.write_rds(path, table.astype({"lecture": object}))


def save_untidy(table, path):
    lines = [" , ".join(line.split(",")) for line in table.to_csv(index=False).splitlines()]
    path.write_text("\n".join(["Classroom study", "", *lines[:30], "", "," * (table.shape[1] - 1), *lines[30:], ""]))


FORMS = {
    "tabs.tsv": lambda table, path: table.to_csv(path, sep="\t", index=False),
    "spaces.txt": lambda table, path: table.to_csv(path, sep=" ", index=False),
    "commas.csv": lambda table, path: table.to_csv(path, sep=";", decimal=",", index=False),
    "mark.csv": lambda table, path: table.to_csv(path, encoding="utf-8-sig", index=False, lineterminator="\r\n"),
    "utf16.txt": lambda table, path: table.to_csv(path, sep="\t", encoding="utf-16", index=False),
    "windows.csv": lambda table, path: table.assign(lecture="Leçon à côté").to_csv(path, encoding="cp1252"),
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
