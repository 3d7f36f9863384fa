"""Puts the report together: one self-contained page, and its tables and figures as files."""

from typing import TYPE_CHECKING

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

import circumflex
from circumflex.common.display import counted
from circumflex.inference.hypothesis.result import results_table
from circumflex.study.answer import READING
from circumflex.study.files import csv_bytes, slug
from circumflex.study.final import FinalFit
from circumflex.study.findings import Findings
from circumflex.study.folder import REPORT, SCORES
from circumflex.study.models import Entry
from circumflex.study.report.data_chapter import data_sections
from circumflex.study.report.family_sections import overview, question_sections, scores_section
from circumflex.study.report.items_chapter import items_fold, reliability_table
from circumflex.study.report.latex import latex_table
from circumflex.study.report.methods_paragraph import methods_paragraph
from circumflex.study.report.model_section import ModelAccount, account_of
from circumflex.study.report.parts import Block, Fold, Section, with_files
from circumflex.study.report.tables import Table, headed
from circumflex.study.report.word import word_document
from circumflex.study.running.fitting import TIMED_ROWS, Record

if TYPE_CHECKING:
    from circumflex.study.study import Study

_WORD = "tables/main-tables.docx"
_MODELS = (
    "Each partition gives its own fitted model. Tuning, importance and predictions are shown for all of them. The "
    "model itself is the final one, fitted on all rows. A class tree counts its rows after any class sampling."
)
_COSTS = (
    "Size measures how hard a model is to interpret: its terms, leaves or rules, over all boosting trials. "
    f"Predictions are timed on {TIMED_ROWS:,} rows at once. Times are elapsed ones, taken beside the study's other "
    "work, so they are rough and change from run to run."
)
_FOR_A_PAPER = (
    f"For a paper, the main tables are in {_WORD}, and as a .tex file beside each one's CSV file. Every figure is also "
    "a PDF file."
)


class Report:
    """Takes each part as soon as its fits are done."""

    def __init__(self, study: "Study") -> None:
        self._study = study
        self._data = data_sections(
            study.samples, study.models.values(), study.classes, study.group, study.settings.seed
        )
        self._models: dict[Entry, ModelAccount] = {}
        self._findings: list[Findings] = []
        self._questions: list[Block] = []
        self._scores: list[Block] = []

    def add_model(self, entry: Entry, records: list[Record], final: FinalFit) -> None:
        study = self._study
        sample = study.sample_of(entry.instrument)
        outcome, title = sample.outcome(study.models[entry.model].family), self._title(entry)
        name = study.file_name(entry)
        self._models[entry] = account_of(records, final, sample, outcome, title, name, study.settings.seed)

    def add_findings(self, findings: Findings) -> None:
        self._findings.append(findings)
        self._questions += question_sections(findings)
        self._scores.append(scores_section(findings))

    def files(self, scores: pd.DataFrame, cross_checks: pd.DataFrame | None) -> dict[str, bytes]:
        """Every file by its path within the output folder."""
        study = self._study
        chapters = [
            *([Section("Instruments and learners", self._questions)] if self._questions else []),
            Section("Scores", self._scores),
            Section("The items", self._items()),
            Section("The data", self._data),
            Section("The models", [_MODELS, *map(self._fold, study.entries), self._agreement(), self._costs()]),
            *([] if cross_checks is None else [self._cross_checks(cross_checks)]),
            Section("Methods", [methods_paragraph(study), _FOR_A_PAPER]),
        ]
        picture = overview(self._findings)
        templates = Environment(
            loader=PackageLoader("circumflex.study.report"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
        )
        page = templates.get_template("report.html").render(
            title=study.title,
            about=self._about(),
            answers=[findings.answer for findings in self._findings],
            reading=READING,
            overview=picture,
            chapters=chapters,
        )
        parts = [picture, *with_files(chapters)]
        main = [part for part in parts if isinstance(part, Table) and part.is_main]
        return {
            **{path: content for part in parts for path, content in part.files.items()},
            **{f"tables/{table.name}.tex": latex_table(table) for table in main},
            _WORD: word_document(study.title, main),
            SCORES: csv_bytes(scores),
            REPORT: page.encode(errors="replace"),
        }

    def _about(self) -> str:
        study = self._study
        rows = counted(sum(len(sample.answers) for sample in study.samples), "rated questionnaire")
        return (
            f"{rows}, {counted(len(study.instruments), 'instrument')} and {counted(len(study.entries), 'model')}, "
            f"tested on {counted(study.settings.partitions, 'partition')}. Seed {study.settings.seed}, "
            f"circumflex {circumflex.__version__}."
        )

    def _items(self) -> list[Block]:
        study = self._study
        samples = {instrument: study.sample_of(instrument) for instrument in study.instruments}
        blocks: list[Block] = [reliability_table(samples)]
        for position, (instrument, sample) in enumerate(samples.items()):
            importance = {
                self._name(model): self._models[Entry(instrument, model)].importance for model in study.models
            }
            blocks.append(items_fold(instrument, sample, slug(position, instrument), importance))
        return blocks

    def _fold(self, entry: Entry) -> Fold:
        account = self._models[entry]
        warned = [counted(account.warnings, "warning")] if account.warnings else []
        return Fold(
            self._title(entry), account.blocks, ", ".join([f"models/{self._study.file_name(entry)}.fit", *warned])
        )

    def _agreement(self) -> Fold:
        agreements = [self._models[entry].agreement for entry in self._study.entries]
        tests = results_table({str(position): agreement.result for position, agreement in enumerate(agreements)})
        table = pd.DataFrame(self._study.entries).assign(rows=[agreement.rows for agreement in agreements])
        table = table.join(tests[["test", "statistic", "df", "p_value", "note"]].reset_index(drop=True))
        meanings = dict.fromkeys(agreement.meaning for agreement in agreements)
        caption = "Observed against predicted, on the first test set"
        blocks: list[Block] = [*meanings, Table("observed-against-predicted", caption, table, self._shown(table))]
        return Fold("Tests of observed against predicted", blocks, "all models")

    def _costs(self) -> Fold:
        table = pd.DataFrame([entry._asdict() | self._models[entry].costs for entry in self._study.entries])
        costs = Table("speed-and-size", "Medians over the partitions", table, self._shown(table))
        return Fold("Speed and size", [_COSTS, costs], "all models")

    def _cross_checks(self, checks: pd.DataFrame) -> Section:
        summary = (
            f"Each model's first partition was repeated in R's caret. It agrees for {checks['agrees'].sum()} of "
            f"{len(checks)} models, on the stages named below."
        )
        agrees = checks["agrees"].map({True: "yes", False: "no"}).fillna("not compared")
        table = Table("cross-check", "Agreement with caret", checks, self._shown(checks.assign(agrees=agrees)))
        return Section("Cross-check with R", [summary, table])

    def _shown(self, table: pd.DataFrame) -> pd.DataFrame:
        return headed(table.assign(model=table["model"].map(self._name)))

    def _name(self, model: str) -> str:
        family = self._study.models[model].family
        return family.model_name(self._study.learner_names(family)[model])

    def _title(self, entry: Entry) -> str:
        return str(Entry(entry.instrument, self._name(entry.model)))
