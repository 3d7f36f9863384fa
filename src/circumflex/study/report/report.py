"""Puts the report together: one self-contained page, and its tables and figures as files."""

from typing import TYPE_CHECKING

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

import circumflex
from circumflex.inference.hypothesis.result import results_table
from circumflex.study.files import csv_bytes
from circumflex.study.final import FinalFit
from circumflex.study.findings import Findings
from circumflex.study.folder import REPORT, SCORES
from circumflex.study.models import Entry
from circumflex.study.report.data_chapter import data_sections
from circumflex.study.report.family_sections import scores_section, tests_section
from circumflex.study.report.methods_paragraph import methods_paragraph
from circumflex.study.report.model_section import ModelAccount, account_of
from circumflex.study.report.parts import Block, Section, Table, Verdict, files_of
from circumflex.study.running.fitting import TIMED_ROWS, Record

if TYPE_CHECKING:
    from circumflex.study.study import Study

_MODELS = (
    "Each partition gives its own fitted model. Tuning, importance and predictions are shown for all of them. The "
    "model itself is the final one, fitted on all rows. A class tree counts its rows after any class sampling."
)
_COSTS = (
    "Size measures how hard a model is to interpret: its terms, leaves or rules, over all boosting trials. "
    f"Predictions are timed on {TIMED_ROWS:,} rows at once. Times are elapsed ones, taken beside the study's other "
    "work, so they are rough and change from run to run."
)


class Report:
    """Takes each part as soon as its fits are done."""

    def __init__(self, study: "Study") -> None:
        self._study = study
        self._data = data_sections(
            study.samples, study.models.values(), study.classes, study.group, study.settings.seed
        )
        self._models: dict[Entry, ModelAccount] = {}
        self._verdicts: list[Block] = []
        self._scores: list[Block] = []
        self._tests: list[Block] = []

    def add_model(self, entry: Entry, records: list[Record], final: FinalFit) -> None:
        study = self._study
        sample = study.sample_of(entry.instrument)
        outcome = sample.outcome(study.models[entry.model].family)
        self._models[entry] = account_of(
            entry, records, final, sample, outcome, study.file_name(entry), study.settings.seed
        )

    def add_findings(self, findings: Findings) -> None:
        verdicts = [Verdict(answer, details, method) for answer, *details, method in findings.verdicts]
        self._verdicts.append(Section(f"Predicting the {findings.family.name}", verdicts))
        self._scores.append(scores_section(findings))
        self._tests.append(tests_section(findings))

    def files(self, scores: pd.DataFrame, cross_checks: pd.DataFrame | None) -> dict[str, bytes]:
        """Every file by its path within the output folder."""
        models = {entry: self._models[entry] for entry in self._study.entries}
        chapters = [
            Section("Verdicts", self._verdicts),
            Section("The data", self._data),
            Section("Scores", self._scores),
            Section("Tests", [*self._tests, _agreement(models)]),
            Section("The models", [_MODELS, *(account.section for account in models.values())]),
            Section("Speed and size", [_COSTS, _costs(models)]),
            *([] if cross_checks is None else [_cross_checks(cross_checks)]),
            Section("Methods", [methods_paragraph(self._study)]),
        ]
        templates = Environment(
            loader=PackageLoader("circumflex.study.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        page = templates.get_template("report.html").render(
            study=self._study, chapters=chapters, version=circumflex.__version__
        )
        return files_of(chapters) | {SCORES: csv_bytes(scores), REPORT: page.encode(errors="replace")}


def _agreement(models: dict[Entry, ModelAccount]) -> Section:
    agreements = [account.agreement for account in models.values()]
    tests = results_table({str(entry): account.agreement.result for entry, account in models.items()})
    table = pd.DataFrame(list(models)).assign(rows=[agreement.rows for agreement in agreements])
    table = table.join(tests[["test", "statistic", "df", "p_value", "note"]].reset_index(drop=True))
    meanings = dict.fromkeys(agreement.meaning for agreement in agreements)
    caption = "Observed against predicted, on the first test set"
    return Section("Tests within an instrument", [*meanings, Table("observed-against-predicted", caption, table)])


def _costs(models: dict[Entry, ModelAccount]) -> Table:
    table = pd.DataFrame([entry._asdict() | account.costs for entry, account in models.items()])
    return Table("speed-and-size", "Medians over the partitions", table)


def _cross_checks(checks: pd.DataFrame) -> Section:
    summary = (
        f"Each model's first partition was repeated in R's caret. It agrees for {checks['agrees'].sum()} of "
        f"{len(checks)} models, on the stages named below."
    )
    shown = checks.assign(agrees=checks["agrees"].map({True: "yes", False: "no"}).fillna("not compared"))
    return Section("Cross-check with R", [summary, Table("cross-check", "Agreement with caret", checks, shown)])
