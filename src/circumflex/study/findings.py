"""What a study found: its scores, rankings, tests and verdicts."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.display import Heading, Part, Printable, joined
from circumflex.inference.comparison.averaged import MeanScores
from circumflex.inference.comparison.comparison import (
    BaselineComparison,
    Comparison,
    classical_tests,
    compare_scores,
    compare_with_baselines,
)
from circumflex.inference.comparison.design import Design
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.comparison.verdicts import ranked
from circumflex.metrics.influence import Predictions
from circumflex.metrics.metric import metric_named
from circumflex.study.answer import Answer, answer_of
from circumflex.study.data import Sample
from circumflex.study.final import FinalFit
from circumflex.study.models import BASELINE, Entry, Family, scores_of
from circumflex.study.running.fitting import Record, baseline_predictions

SCORE_COLUMNS = ["instrument", "model", "partition", "metric", "value"]
_FULL_NAMES = {name: f"macro {name}" for name in ("Precision", "Recall", "F1")}
_OTHER_PEOPLE = (
    "Some instruments were answered by different people, so a difference between those may lie in the people "
    "as well as in the instruments."
)

ByMetric = dict[str, Scores]


@dataclass(frozen=True, eq=False)
class Findings:
    """The models of one family, compared with one another and with the baseline."""

    family: Family
    models: dict[Entry, ByMetric]
    baselines: dict[str, ByMetric]  # by instrument; instruments with the same people share theirs
    samples: Sequence[Sample]
    learner_names: dict[str, str]  # plain ones, by model
    reference: str | None  # an instrument

    @classmethod
    def of(
        cls,
        family: Family,
        records: Mapping[Entry, Sequence[Record]],
        samples: Sequence[Sample],
        learner_names: dict[str, str],
        reference: str | None,
    ) -> "Findings":
        baselines: dict[str, ByMetric] = {}
        designs: dict[str, Design] = {}
        for sample in samples:
            design = Design.of(sample.outcome(family), sample.groups, sample.partitions)
            designs |= dict.fromkeys(sample.items, design)
            baselines |= dict.fromkeys(sample.items, _by_metric(baseline_predictions(sample, family), family, design))
        models = {
            entry: _by_metric([np.array(record.predicted) for record in own], family, designs[entry.instrument])
            for entry, own in records.items()
        }
        in_order = {entry.instrument: baselines[entry.instrument] for entry in records}
        return cls(family, models, in_order, samples, learner_names, reference)

    def model_name(self, model: str) -> str:
        return "Baseline" if model == BASELINE else self.family.model_name(self.learner_names[model])

    def title(self, entry: Entry) -> str:
        return str(Entry(entry.instrument, self.model_name(entry.model)))

    @cached_property
    def instruments(self) -> Comparison | None:
        """The instruments, each by its mean over all learners. None for a single one."""
        return self._averaged("instrument", lambda entry: entry.instrument, self.reference)

    @cached_property
    def learners(self) -> Comparison | None:
        """The learners, each by its mean over all instruments. None for a single one."""
        return self._averaged("learner", lambda entry: entry.model, None)

    @cached_property
    def comparison(self) -> Comparison | None:
        """Every pair of models, or each with the same learner on the reference. None for a single model."""
        metric, reference = self.family.deciding, self.reference if len(self.baselines) > 1 else None
        scores = {str(entry): own[metric] for entry, own in self.models.items()}
        if len(scores) == 1:
            return None
        names = [
            (str(entry), str(Entry(reference, entry.model)))
            for entry in self.models
            if reference and entry.instrument != reference
        ]
        return compare_scores(scores, metric, metric_named(metric).maximize, reference, names=names)

    @cached_property
    def against_baseline(self) -> BaselineComparison:
        metric = self.family.against_baseline
        scores = {str(entry): own[metric] for entry, own in self.models.items()}
        baselines = {str(entry): self.baselines[entry.instrument][metric] for entry in self.models}
        return compare_with_baselines(scores, baselines, metric, metric_named(metric).maximize)

    @cached_property
    def beats_baseline(self) -> dict[Entry, bool]:
        return dict(zip(self.models, self.against_baseline.table["beats_baseline"].tolist(), strict=True))

    @property
    def answer(self) -> Answer:
        return answer_of(self)

    @property
    def verdicts(self) -> list[list[str]]:
        """The lines of each verdict: on the models, the baseline, the instruments and the learners."""
        verdicts = [[*self.against_baseline.findings, self.against_baseline.method]]
        if self.comparison:
            verdicts.insert(0, _verdict(self.comparison))
        if self.instruments and self.learners:  # otherwise the verdict on the models has said it
            verdicts.append(["Instruments, each by its mean over the learners:", *_verdict(self.instruments)])
            verdicts.append(["Learners, each by its mean over the instruments:", *_verdict(self.learners)])
        return verdicts

    @cached_property
    def ranked(self) -> dict[Entry, ByMetric]:
        """The models from best to worst, and then a baseline for each sample."""
        metric, named = self.family.deciding, {str(entry): entry for entry in self.models}
        order = ranked(
            {name: self.models[entry][metric] for name, entry in named.items()}, metric_named(metric).maximize
        )
        rows = {named[name]: self.models[named[name]] for name in order}
        for sample in self.samples:
            scope = "all instruments" if len(self.samples) == 1 < len(sample.items) else joined(sample.items)
            rows[Entry(scope, BASELINE)] = self.baselines[next(iter(sample.items))]
        return rows

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """Each metric's mean, with its plain and its corrected standard error."""
        beats, rows = self.beats_baseline, []
        for place, (entry, by_metric) in enumerate(self.ranked.items(), 1):
            row: dict[str, object] = {"rank": place if entry in beats else None, **entry._asdict()}
            for metric, scores in by_metric.items():
                row |= {metric: scores.mean, f"{metric}_se": scores.naive_se}
                row[f"{metric}_corrected_se"] = scores.corrected_se
            rows.append(row | {"beats_baseline": beats.get(entry)})
        return pd.DataFrame(rows).astype({"rank": "Int64", "beats_baseline": "boolean"})

    @cached_property
    def classical_tests(self) -> pd.DataFrame:
        """ANOVA, Kruskal-Wallis and Friedman: a row for each metric, set of models and test."""
        columns = ["metric", "between", "test", "statistic", "df", "df_residual", "p_value", "note"]
        tables = [
            classical_tests([self.models[entry][metric] for entry in entries])
            .reset_index(names="test")
            .assign(metric=metric, between=between)
            for metric in self.family.classical
            for between, entries in self._contrasts()
        ]
        return pd.concat(tables, ignore_index=True)[columns] if tables else pd.DataFrame(columns=columns)

    def score_rows(self, instrument: str) -> Iterator[tuple[str, str, int, str, float]]:
        own = {entry.model: scores for entry, scores in self.models.items() if entry.instrument == instrument}
        for model, by_metric in (own | {BASELINE: self.baselines[instrument]}).items():
            for partition in range(len(self.samples[0].partitions)):
                for metric, scores in by_metric.items():
                    yield instrument, model, partition + 1, metric, scores.values[partition]

    def _averaged(self, noun: str, name_of: Callable[[Entry], str], reference: str | None) -> Comparison | None:
        metric = self.family.deciding
        sets: dict[str, list[Scores]] = {}
        for entry, by_metric in self.models.items():
            sets.setdefault(name_of(entry), []).append(by_metric[metric])
        if len(sets) == 1:
            return None
        means = {name: MeanScores.of(members) for name, members in sets.items()}
        return replace(compare_scores(means, metric, metric_named(metric).maximize, reference), noun=noun)

    def _contrasts(self) -> list[tuple[str, list[Entry]]]:
        sets: dict[str, list[Entry]] = {}
        for entry in self.models:
            sets.setdefault(f"instruments, with {entry.model}", []).append(entry)
        for entry in self.models:
            sets.setdefault(f"models, on {entry.instrument}", []).append(entry)
        if all(len(entries) < len(self.models) for entries in sets.values()):
            sets[f"all {len(self.models)} models"] = list(self.models)
        return [(between, entries) for between, entries in sets.items() if len(entries) > 1]


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult(Printable):
    """What `Study.run` returns. It prints as the short answer and the rankings.

    Attributes
    ----------
    scores : DataFrame
        The rows of scores.csv: `instrument`, `model`, `partition`, `metric` and `value`.
    predictions : DataFrame
        The rows of predictions.csv: `instrument`, `model`, `partition`, `row`, `observed` and `predicted`.
    fits : dict of Fit
        Each model on all rows, as `fits[instrument, model]`.
    verdicts : dict of str
        One finding a line, under "ratings" and "classes".
    findings : dict
        Under the same keys: `.ranking`, `.classical_tests`, and the comparisons `.instruments`, `.learners`,
        `.comparison` (of the models) and `.against_baseline`.
    cross_checks : DataFrame or None
        For each instrument and model, whether caret `agrees` on the first partition.
    warnings : list of str
        What the fits warned of, each once.
    reused : int
        The fits that came from checkpoints.
    report : Path or None
    """

    scores: pd.DataFrame
    predictions: pd.DataFrame
    fits: dict[Entry, FinalFit]
    findings: dict[str, Findings]
    cross_checks: pd.DataFrame | None
    warnings: list[str]
    reused: int
    report: Path | None

    @property
    def verdicts(self) -> dict[str, str]:
        return {name: "\n\n".join(map("\n".join, findings.verdicts)) for name, findings in self.findings.items()}

    def _parts(self) -> list[Part]:
        parts: list[Part] = []
        for name, findings in self.findings.items():
            means = findings.ranking[["instrument", "model", *findings.family.metrics]]
            answer = findings.answer
            parts += [Heading(f"{answer.title} ({answer.scale})"), [": ".join(line) for line in answer.lines.items()]]
            parts.append((f"Mean test scores on the {name}, best first", means))
        parts += [f"Warning: {warning}" for warning in self.warnings]
        return parts if self.cross_checks is None else [*parts, ("Cross-check with caret", self.cross_checks)]


def scores_table(findings: Collection[Findings], instruments: Sequence[str]) -> pd.DataFrame:
    rows = [row for instrument in instruments for family in findings for row in family.score_rows(instrument)]
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def _verdict(comparison: Comparison) -> list[str]:
    caveat = [] if comparison.pairs["paired"].all() else [_OTHER_PEOPLE]
    return [*comparison.findings, *caveat, comparison.method]


def _by_metric(predicted: Sequence[Floats], family: Family, design: Design) -> ByMetric:
    """From the predictions for each partition's test rows."""
    tests = zip(design.held_out, predicted, strict=True)
    scores = [scores_of(design.outcome.take(rows), values) for rows, values in tests]
    made = Predictions(design.outcome.take(design.rows), np.concatenate(predicted))
    return {
        metric: Scores(np.array([row[metric] for row in scores]), design, _FULL_NAMES.get(metric, metric), made)
        for metric in family.metrics
    }
