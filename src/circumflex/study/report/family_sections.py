"""The report's sections on one family of models: its ranking, plots and tests."""

import pandas as pd

from circumflex.common.display import number
from circumflex.inference.comparison.comparison import CLASSICAL_CAVEAT
from circumflex.inference.comparison.scores import Scores
from circumflex.plots.scores import score_plot
from circumflex.study.findings import Findings
from circumflex.study.models import BASELINE
from circumflex.study.report.parts import Block, Picture, Section, Table

_STATISTICS = {"ANOVA": "F", "Kruskal-Wallis": "H", "Friedman": "χ²"}
_ONLY_IN_THE_FILE = ("Precision", "Recall", "F1")  # more do not fit a printed page
_DIFFERENCE = ["difference", "low", "high", "p_value"]


def scores_section(findings: Findings) -> Section:
    family = findings.family
    named = {
        BASELINE if entry.model == BASELINE and len(findings.samples) == 1 else str(entry): by_metric
        for entry, by_metric in findings.ranked.items()
    }
    plotted = {metric: {name: own[metric] for name, own in named.items()} for metric in family.classical}
    captions = {kind: f"Test scores on the {family.name}: {kind} plots" for kind in ("box", "density")}
    pictures = [Picture.of(f"{family.name}-{kind}", text, score_plot, plotted, kind) for kind, text in captions.items()]
    return Section(f"Predicting the {family.name}", [_ranking(findings), *_missing(findings), *pictures])


def tests_section(findings: Findings) -> Section:
    family, against = findings.family, findings.against_baseline.table
    blocks: list[Block] = []
    if findings.comparison:
        pairs = findings.comparison.pairs
        shown = pairs[["a", "b", *_DIFFERENCE, *([] if pairs["paired"].all() else ["paired"]), "note"]]
        caption = f"Differences in {family.deciding}, a − b, with 95% intervals and p, both adjusted by Bonferroni"
        blocks.append(Table(f"{family.name}-pairs", caption, pairs, shown))
    caption = f"Differences in {family.against_baseline}, model − baseline"
    shown = against[["model", "mean", "baseline", *_DIFFERENCE, "note"]]
    blocks.append(Table(f"{family.name}-against-baseline", caption, against, shown))
    if len(findings.classical_tests):
        blocks += [CLASSICAL_CAVEAT, *_classical(findings)]
    return Section(f"Tests on the {family.name}", blocks)


def _ranking(findings: Findings) -> Table:
    family, table = findings.family, findings.ranking
    shown = pd.DataFrame({"rank": table["rank"].astype("string").fillna("")}).join(table[["instrument", "model"]])
    for metric in [metric for metric in family.metrics if metric not in _ONLY_IN_THE_FILE]:
        shown[metric] = [_mean_and_errors(own[metric]) for own in findings.ranked.values()]
    shown["beats_baseline"] = table["beats_baseline"].map({True: "yes", False: "not shown"}).fillna("")
    caption = (
        f"Mean test scores, best {family.deciding} first. Under each mean: its plain standard error | its corrected "
        f"one, which allows for the sampling of people. The baseline predicts {family.baseline}"
    )
    return Table(f"{family.name}-ranking", caption, table, shown, faint_rows=list(table.index[table["rank"].isna()]))


def _mean_and_errors(scores: Scores) -> str:
    if len(scores.known) < 2:
        return number(scores.mean, 4) or "undefined"
    return f"{scores.mean:.3f}\n{scores.naive_se:.3f} | {scores.corrected_se:.3f}"


def _missing(findings: Findings) -> list[str]:
    counts = [
        f"{metric} of {entry} in {scores.missing} of {len(scores.values)}"
        for entry, by_metric in findings.models.items()
        for metric, scores in by_metric.items()
        if scores.missing
    ]
    reason = "Rsquared is undefined when every prediction is the same, and Kappa when only one class occurs."
    return [f"{reason} Partitions left out of a mean for that reason: {'; '.join(counts)}."] if counts else []


def _classical(findings: Findings) -> list[Block]:
    """In the page, the three tests stand side by side, and each reason for an undefined one is given once."""
    tests, name = findings.classical_tests, findings.family.name
    notes = {note: f"({mark})" for mark, note in enumerate(tests["note"][tests["note"] != ""].unique(), 1)}
    rows = []
    for (metric, between), own in tests.groupby(["metric", "between"], sort=False):
        row = {"metric": metric, "between": between}
        for test in own.itertuples():
            degrees = ", ".join(number(df) for df in (test.df, test.df_residual) if pd.notna(df))
            row[test.test] = f"{test.statistic:.2f}\n{_STATISTICS[test.test]}({degrees})" if degrees else ""
            row[f"p_{test.test}"] = test.p_value
        if "Friedman" not in row:
            row["Friedman"] = "not paired"
        rows.append(row | {"note": " ".join(notes[note] for note in own["note"].unique() if note)})
    columns = ["metric", "between", *(prefix + test for test in _STATISTICS for prefix in ("", "p_")), "note"]
    shown = pd.DataFrame(rows, columns=columns)
    table = Table(f"{name}-classical-tests", "Classical tests between instruments and between models", tests, shown)
    return [table, *([f"Notes: {'; '.join(f'{mark} {note}' for note, mark in notes.items())}."] if notes else [])]
