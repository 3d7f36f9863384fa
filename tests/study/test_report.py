"""report.html and the files beside it, from one study with hostile names, gaps and two sets of people."""

import csv
import re
import shutil
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import docx
import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from circumflex.plots.predictions import confusion_plot, observed_predicted_plot
from circumflex.plots.scores import score_plot
from circumflex.plots.tree import tree_plot
from circumflex.study.files import csv_bytes
from study_cases import files_in, small_study

SCRIPT, FORMULA, MATHS = "<script>alert(1)</script>", "=1+1", "$_{x$"
TEX = r"[1]* \input{x} 5% & #~^ a--b"
ITEMS = {"mental": "@SUM(A1)", "effort": MATHS, "temporal": '"><img src=x>', "mwl": "-rating 負荷", "verbal": TEX}


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    ratings = cx.workload.simulate(120, respondents=30).astype({"effort": float, "mwl": float})
    ratings.loc[:4, "effort"], ratings.loc[10:11, "mwl"] = -99, np.nan
    others = cx.workload.simulate(60, seed=1, respondents=20).rename(columns=ITEMS)
    instruments = {SCRIPT: list(ITEMS.values())[:3], "=1+1/../x": {"data": others, "items": [TEX, MATHS]}}
    classes = {"breaks": [0, 7, 12, 20, 30], "labels": [FORMULA, "+<b>", MATHS, "none"]}
    options = {"classes": classes, "group": "respondent", "missing": [-99, "refused"], "title": f"{SCRIPT}\x01"}
    study = small_study(ratings.rename(columns=ITEMS), ITEMS["mwl"], instruments, **options)
    folder = tmp_path_factory.mktemp("report")
    study.run(folder, jobs=1)
    return folder


@pytest.fixture(scope="module")
def page(out):
    return (out / "report.html").read_text(encoding="utf-8")


def tables_of(page):
    """Each table's rows of cells, by its file's name."""
    figures = re.findall(r"<table.*?</table>.*?tables/(.*?)\.csv", page, re.DOTALL)
    tables = [ElementTree.fromstring(table) for table in re.findall("<table.*?</table>", page, re.DOTALL)]
    rows = [[[cell.text or "" for cell in row] for row in table.iter("tr")] for table in tables]
    return dict(zip(figures, rows, strict=True))


def test_the_report_has_every_part_with_the_answer_first(page):
    answers = ["Predicting the ratings ", "Predicting the classes "]
    chapters = ["Instruments and learners", "Scores", "The items", "The data", "The models", "Methods"]
    assert re.findall("<h2>([^<]*)", page) == answers + chapters
    for words in [
        "Rows left out because they have no rating: 2 of 120",
        "These codes were read as missing answers: -99 and “refused”.",
        "No rating falls into none",
        "count the 30 respondents",
        "Missing answers (5) were imputed",
        "drawn with seed 7",
        f"circumflex {cx.__version__}",
        "Skill is judged against the baseline",
        "not paired",
        "CART (rating) on =1+1/../x",
        "Beats the baseline on Kappa",
        "Within people",
    ]:
        assert words in page
    assert page.count("The chosen tuning") == page.count("Importance over the partitions") == 8
    assert page.count('alt="Confusion matrix') == page.count('alt="Observed against predicted') == 4
    assert page.count('alt="The tree') + page.count('class="rules"') == 6
    assert page.count("Coefficients of Linear regression (rating)") == 2


def test_every_table_and_figure_is_also_a_file_with_a_plain_name(out, page):
    named = re.findall('<span class="file">(.*?)</span>', page)
    written = [name for name in files_in(out) if name.startswith(("tables", "figures", "models"))]
    assert sorted(named) == sorted(name for name in written if name.endswith(("csv", "svg", "txt")))
    assert all(re.fullmatch(r"[a-z]+/[a-z0-9-]+\.[a-z]+", name) for name in written)
    assert page.count("<table") == len(list(out.glob("tables/*.csv")))
    assert page.count("<img ") == len(list(out.glob("figures/*.svg")))
    assert all(path.with_suffix(".pdf").read_bytes().startswith(b"%PDF") for path in out.glob("figures/*.svg"))


def test_a_cell_holds_one_value_and_a_column_has_one_number_of_decimals(page):
    columns = [column for _, *rows in tables_of(page).values() for column in zip(*rows, strict=True)]
    assert not any(re.search(r"\d\.\d+\W+\d+\.\d", cell) for column in columns for cell in column)
    numbers = [[cell for cell in column if re.fullmatch(r"(< )?-?[\d,.]+", cell)] for column in columns]
    decimals = [{len(cell.partition(".")[2]) for cell in column} for column in numbers if column]
    assert len(decimals) > 100
    assert all(len(counts) == 1 for counts in decimals)


def test_word_holds_the_main_tables_as_the_page_shows_them(out, page):
    document = docx.Document(out / "tables" / "main-tables.docx")
    tables = [[[cell.text for cell in row.cells] for row in table.rows] for table in document.tables]
    main = {name: rows for name, rows in tables_of(page).items() if (out / "tables" / f"{name}.tex").exists()}
    assert tables == list(main.values())
    assert {"ratings-instruments", "classes-learner-pairs", "classes-ranking", "reliability"} < set(main)
    assert {SCRIPT, TEX, MATHS} < {cell for table in tables for row in table for cell in row}


def test_names_stay_text_in_latex(out):
    text = (out / "tables" / "2-1-1-x-descriptives.tex").read_text(encoding="utf-8")
    escaped = r"{[}1{]}{*} \textbackslash{}input\{x\} 5\% \& \#\textasciitilde{}\textasciicircum{} a-{}-b & 60 & "
    assert f"\n{escaped}" in text
    assert "\n\\$\\_\\{x\\$ & 60 & " in text


def test_importance_has_its_spread_over_the_partitions(out):
    table = pd.read_csv(out / "tables" / "1-script-alert-1-script-lm-importance.csv")
    assert list(table) == ["item", "importance", "sd", "lowest", "highest"]
    assert table["importance"].between(table["lowest"], table["highest"]).all()
    assert table["sd"].max() > 0


def test_no_density_runs_past_the_range_of_its_score():
    scores = small_study(models=["rpart_class"]).run(jobs=1).findings["classes"].baselines["TLX"]["Accuracy"]
    figure = score_plot({"Accuracy": {"wide": replace(scores, values=np.array([0.02, 0.5, 0.98]))}}, "density")
    assert figure.axes[0].dataLim.intervalx.tolist() == [0, 1]


def test_the_tables_agree_with_the_scores(out):
    scores = pd.read_csv(out / "scores.csv").query("metric == 'Kappa'").groupby(["instrument", "model"])["value"]
    ranking = pd.read_csv(out / "tables" / "classes-ranking.csv").set_index(["instrument", "model"])
    assert ranking["Kappa"].to_dict() == pytest.approx(scores.mean().to_dict())
    assert pd.read_csv(out / "tables" / "speed-and-size.csv").select_dtypes("number").gt(0).all(axis=None)


def test_no_cell_of_any_csv_is_a_formula(out):
    lines = [path.read_text(encoding="utf-8").splitlines() for path in out.rglob("*.csv")]
    cells = {cell for file in lines for row in csv.reader(file) for cell in row}
    assert {"'=1+1/../x", "'=1+1", "'@SUM(A1)", "'+<b>", SCRIPT, MATHS} <= cells
    risky = [cell for cell in cells if cell.lstrip().startswith(("=", "+", "-", "@"))]
    assert risky
    assert all(float(cell) < 0 for cell in risky)


def test_ordinary_names_and_negative_numbers_are_written_unchanged():
    names = ["NASA-TLX", "-3.5", "a, b", " =A1", "\t-A1", "'=A1", "x\r=A1"]
    written = csv_bytes(pd.DataFrame({"=name": names, "value": [-0.1, np.nan, 1e-300, 0, 0, 0, 0]})).decode()
    assert written.split("\n")[:4] == ["'=name,value", "NASA-TLX,-0.1", "-3.5,NA", '"a, b",1e-300']
    assert written.split("\n")[4:] == ["' =A1,0.0", "' -A1,0.0", "''=A1,0.0", "x =A1,0.0", ""]


def test_names_stay_text_in_the_figures(out):
    def texts(name):
        return "".join(ElementTree.parse(out / "figures" / name).getroot().itertext())

    assert {MATHS, FORMULA, "+<b>"} <= set(texts("2-1-1-x-c50-confusion.svg").split())
    assert SCRIPT in texts("ratings-box.svg")
    assert "負荷" in texts("2-1-1-x-lm-predictions.svg")


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")
def test_chromium_opens_the_report_without_errors_or_requests(out, tmp_path):
    sync_api = pytest.importorskip("playwright.sync_api")
    alone = tmp_path / "report.html"
    shutil.copy(out / "report.html", alone)
    problems, requests = [], []
    with sync_api.sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for event in ("console", "pageerror", "dialog"):
            tab.on(event, lambda problem: problems.append(problem))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(alone.as_uri())
        assert SCRIPT in tab.inner_text("#answer")
        assert tab.evaluate("document.querySelector('#answer').getBoundingClientRect().bottom") < 800
        detail = tab.get_by_alt_text("Confusion matrix").first
        assert not detail.evaluate("image => image.checkVisibility()")
        tab.set_viewport_size({"width": 360, "height": 700})
        assert tab.evaluate("document.documentElement.scrollWidth") <= 360
        assert tab.locator("script, b").count() == 0
        assert tab.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        tab.emulate_media(media="print")
        assert detail.evaluate("image => image.checkVisibility()")
        tab.set_viewport_size({"width": 688, "height": 1000})  # A4 within its margins
        assert tab.evaluate("document.documentElement.scrollWidth") <= 688
    assert problems == []
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]


def label_boxes(figure):
    figure.canvas.draw()
    return [text.get_window_extent() for text in figure.axes[0].texts]


def test_a_large_tree_with_long_names_is_drawn_without_overlap():
    ratings = cx.workload.simulate(400)
    x = ratings[["mental", "effort", "skill"]].add_prefix("HOW MUCH WORK WAS IT, ALL THINGS CONSIDERED: ")
    control = cx.TrainControl(method="none")
    model = cx.train(x, ratings["mwl"], "rpart", tr_control=control, tune_grid={"cp": [0.0]}).final_model
    figure = tree_plot(model.outline())
    boxes, texts = label_boxes(figure), [text.get_text() for text in figure.axes[0].texts]
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(re.search(r"(<|>=)\s\d", text) for text in texts[1:])
    hidden = [int(count) for text in texts for count in re.findall(r"(\d+) leaves below", text)]
    assert hidden
    assert sum(hidden) + sum("→" in text for text in texts) == model.size().amount


def test_predictions_are_in_rows_and_on_the_vertical_axis():
    axes = confusion_plot(np.array([[1, 7], [0, 2]]), ["a", "b"]).axes[0]
    assert {text.get_text(): text.get_position() for text in axes.texts}["7"] == (1, 0)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Observed", "Predicted")
    axes = observed_predicted_plot(np.array([1.0, 2]), np.array([5.0, 5]), "mwl").axes[0]
    assert axes.lines[-1].get_xydata().tolist() == [[1, 5], [2, 5]]
