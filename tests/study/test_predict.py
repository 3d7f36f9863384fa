"""`circumflex predict`."""

import csv

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import circumflex as cx
from circumflex.cli import app
from rds_files import save_rds
from study_cases import files_in, small_study

NEW = pd.DataFrame(
    {
        "id": ["007", "1.10", "12345678901234567890"],
        " MENTAL": [3.5, 12, 18],
        "Task": ["map", "LIST", "01"],
        "effort": [4, 11, 19],
        "=note": ["=1+1", "two\nlines", "NA"],
    }
)
PLAIN = pd.DataFrame({"mental": [3.5, 12, 18], "effort": [4, 11, 19], "task": ["map", "list", "01"]})


@pytest.fixture(scope="module")
def fits(tmp_path_factory):
    """Each final model with its file. The spec's missing code, 0, is not a usual one."""
    ratings = cx.workload.simulate(90).assign(task=pd.Categorical(np.resize(["map", "list", "01"], 90)))
    options = {"models": ["lm", "rpart_class"], "covariates": ["task"], "missing": [0, "refused"], "partitions": 1}
    result = small_study(ratings, instruments={"TLX": ["mental", "effort"]}, **options).run(jobs=1)
    folder = tmp_path_factory.mktemp("fits")
    for (_, name), fit in result.fits.items():
        fit.save(folder / name)
    return {name: (fit, folder / name) for (_, name), fit in result.fits.items()}


def command(*arguments):
    return CliRunner().invoke(app, ["predict", *map(str, arguments)], catch_exceptions=False)


def predict(saved, table, folder, *options, out="out.csv"):
    table.to_csv(folder / "new.csv", index=False)
    return command(saved, folder / "new.csv", "--out", folder / out, *options)


def written(folder):
    return cx.read_table(folder / "out.csv")


FORMS = {
    "plain.csv": lambda path: NEW.to_csv(path, index=False),
    "commas.csv": lambda path: NEW.to_csv(path, sep=";", decimal=",", index=False, encoding="utf-16"),
    "title.csv": lambda path: path.write_text(
        "Second wave\n\n" + NEW.to_csv(index=False, lineterminator="\n") + ",,,,\n"
    ),
    "frame.rds": lambda path: save_rds(NEW, path),
}


@pytest.mark.parametrize("form", FORMS)
def test_rows_and_columns_are_kept_and_the_prediction_is_added(fits, tmp_path, form):
    fit, saved = fits["rpart_class"]
    FORMS[form](tmp_path / form)
    done = command(saved, tmp_path / form, "--out", tmp_path / "out.csv")
    assert done.stdout.startswith("Predicted 3 of 3 rows")
    with (tmp_path / "out.csv").open(encoding="utf-8", newline="") as file:
        columns = {column[0]: list(column[1:]) for column in zip(*csv.reader(file), strict=True)}
    assert list(columns)[:6] == ["id", "MENTAL", "Task", "effort", "'=note", "predicted"]
    assert columns["id"] == NEW["id"].tolist()
    assert columns["Task"] == NEW["Task"].tolist()
    assert columns["'=note"] == ["'=1+1", "two\nlines", "NA"]
    assert list(map(float, columns["MENTAL"])) == [3.5, 12, 18]
    assert columns["predicted"] == fit.predict(PLAIN).tolist()
    assert (
        written(tmp_path).filter(like="probability of").to_numpy().tolist()
        == fit.predict_proba(PLAIN).to_numpy().tolist()
    )


def test_text_stays_text_in_a_workbook_which_can_be_scored_again(fits, tmp_path):
    fit, saved = fits["lm"]
    predict(saved, NEW.iloc[[2, 0]].assign(Task="01"), tmp_path, out="once.xlsx")
    assert command(saved, tmp_path / "once.xlsx", "--out", tmp_path / "twice.xlsx").exit_code == 0
    header, first, second = openpyxl.load_workbook(tmp_path / "twice.xlsx").active.rows
    assert [cell.value for cell in header][4:] == ["=note", "predicted", "predicted 2"]
    expected = pytest.approx(fit.predict(PLAIN.assign(task="01"))[0])
    assert [cell.value for cell in second] == ["007", 3.5, "01", 4, "=1+1", expected, expected]
    assert first[0].value == NEW["id"][2]
    assert header[4].data_type == second[4].data_type == "s"


def test_the_specs_codes_are_gaps_in_the_command_and_in_python(fits, tmp_path):
    coded = PLAIN.assign(effort=[0, 11, 19], mental=[3, "refused", 18])
    done = predict(fits["lm"][1], coded, tmp_path)
    assert "Predicted 1 of 3 rows" in done.stdout
    assert "row 2 of new.csv" in done.stdout
    assert written(tmp_path)["predicted"].isna().tolist() == [True, True, False]
    assert written(tmp_path)["mental"].tolist() == ["3", "refused", "18"]
    assert written(tmp_path)["effort"].tolist() == [0, 11, 19]
    assert cx.load(fits["lm"][1]).predict(coded).isna().tolist() == [True, True, False]


def test_a_usual_code_is_refused_even_in_a_single_row_until_it_is_settled(fits, tmp_path):
    (fit, saved), coded = fits["lm"], PLAIN.head(1).assign(effort=-99)
    assert "'effort' is -99 in row 2 of new.csv" in predict(saved, coded, tmp_path).stderr
    assert predict(saved, coded, tmp_path, "--missing", "mental=-99").exit_code == 1
    assert not (tmp_path / "out.csv").exists()
    for option in ("-99", "Effort=-99"):
        predict(saved, coded, tmp_path, "--missing", option)
        assert written(tmp_path)["predicted"].isna().all()
    predict(saved, coded, tmp_path, "--no-other-codes")
    assert written(tmp_path)["predicted"].tolist() == fit.predict(coded).tolist()


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (PLAIN.drop(columns="effort"), [], "Unknown column 'effort'"),
        (PLAIN.assign(effort=[1, "high", 3]), [], "row 3 of new.csv holds 'high'"),
        (PLAIN.assign(task=["map", "map", "voice"]), [], "'task' is 'voice' in row 4 of new.csv"),
        (PLAIN, ["--missing", "efort=9"], "Did you mean 'effort'"),
        (PLAIN, ["--sheet", "first"], "sheet= does not apply"),
    ],
)
def test_an_error_leaves_an_earlier_output_whole(fits, tmp_path, table, options, words):
    (tmp_path / "out.csv").write_text("earlier")
    done = predict(fits["lm"][1], table, tmp_path, *options)
    assert done.exit_code == 1
    assert words in done.stderr
    assert files_in(tmp_path).keys() == {"new.csv", "out.csv"}
    assert (tmp_path / "out.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("out", "words"),
    [("folder/../new.csv", "replace the input"), ("out.sav", "end in .csv or .xlsx"), ("no/out.csv", "Cannot write")],
)
def test_an_unusable_output_is_refused(fits, tmp_path, out, words):
    (tmp_path / "folder").mkdir()
    assert words in predict(fits["lm"][1], PLAIN, tmp_path, out=out).stderr
    assert files_in(tmp_path).keys() == {"new.csv"}
    assert pd.read_csv(tmp_path / "new.csv").shape == PLAIN.shape


def test_fits_of_train_and_of_rfe_predict_too(tmp_path):
    ratings, control = cx.workload.simulate(60), cx.RfeControl(functions="lmFuncs", method="cv", number=2)
    new = ratings[["band", "mental", "effort"]].head(5)
    for fit in (
        cx.train("log(mwl) ~ poly(effort, 2) + band", ratings, "lm", tr_control=cx.TrainControl("none")),
        cx.rfe("mwl ~ mental + log(effort)", ratings, sizes=[1], rfe_control=control, seed=1),
    ):
        fit.save(tmp_path / "saved.fit")
        predict(tmp_path / "saved.fit", new, tmp_path)
        assert written(tmp_path)["predicted"].tolist() == fit.predict(new).tolist()
