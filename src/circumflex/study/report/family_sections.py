"""The report's sections on one family of models: the question, the scores and the tests."""

from collections.abc import Mapping, Sequence

import pandas as pd

from circumflex.common.display import joined
from circumflex.inference.comparison.comparison import CLASSICAL_CAVEAT, Comparison
from circumflex.inference.comparison.corrected import POOLED
from circumflex.plots.scores import score_plot
from circumflex.plots.study import Band, Panel, overview_plot
from circumflex.study.findings import Findings
from circumflex.study.models import BASELINE, Entry
from circumflex.study.report.parts import Block, Fold, Picture, Row, Section
from circumflex.study.report.tables import Table, headed, p_cells

_DIFFERENCE = ["difference", "low", "high", "p_value"]
_IN_UNITS = ("Mean", "Baseline", "Difference", "SE", "95% low", "95% high")
_HEADINGS = {"Rsquared": "R²", "WeightedKappa": "Weighted Kappa", "WithinOne": "Within one class"}
_STATISTICS = {"ANOVA": "F", "Kruskal-Wallis": "H", "Friedman": "χ²"}


def overview(families: Sequence[Findings]) -> Picture:
    caption = "Each model's mean test score, with its 95% interval"
    note = "A filled point rests on a paired test, adjusted for the number of models, and not on the interval drawn."
    return Picture.of("overview", caption, overview_plot, list(map(_band, families)), note=note)


def _band(findings: Findings) -> Band:
    family, entries = findings.family, [entry for entry in findings.ranked if entry in findings.models]
    panels = {
        metric: Panel(
            [findings.models[entry][metric] for entry in entries],
            [findings.baselines[entry.instrument][metric].mean for entry in entries],
            [findings.beats_baseline[entry] for entry in entries] if metric == family.against_baseline else None,
        )
        for metric in (family.deciding, family.against_baseline)
    }
    instruments = list(findings.baselines)
    return Band(list(map(findings.title, entries)), [instruments.index(entry.instrument) for entry in entries], panels)


def question_sections(findings: Findings) -> list[Block]:
    """None, if there is one instrument and one learner."""
    blocks: list[Block] = []
    if instruments := findings.instruments:
        over = joined(findings.learner_names.values())
        blocks.append(_question(findings, instruments, "instrument", {name: name for name in instruments.scores}, over))
    if learners := findings.learners:
        blocks.append(_question(findings, learners, "learner", findings.learner_names, joined(findings.baselines)))
    return [Section(f"Predicting the {findings.family.name}", blocks)] if blocks else []


def _question(findings: Findings, comparison: Comparison, what: str, names: Mapping[str, str], over: str) -> Row:
    name, metric = f"{findings.family.name}-{what}", comparison.metric
    means = comparison.means[["mean", "corrected_se", "low", "high"]].reset_index(names=what)
    shown = headed(means.assign(**{what: means[what].map(names)}).rename(columns={"corrected_se": "se"}))
    note = f"Each is a mean over {over}, on the test sets."
    table = Table(f"{name}s", f"{metric} by {what}", means, shown, note, _IN_UNITS, is_main=True)
    caption = f"Differences in {metric} between {what}s"
    return Row([table, _pairs(f"{name}-pairs", caption, comparison, names, is_main=True)])


def _pairs(name: str, caption: str, comparison: Comparison, names: Mapping[str, str], is_main: bool = False) -> Table:
    pairs = comparison.pairs
    columns = ["a", "b", *_DIFFERENCE, *([] if pairs["paired"].all() else ["paired"]), "note"]
    shown = headed(pairs.assign(a=pairs["a"].map(names), b=pairs["b"].map(names))[columns])
    sign = "positive" if comparison.maximize else "negative"
    note = f"A − B, so a {sign} difference favours A. {_method(comparison.method, pairs)}"
    return Table(name, caption, pairs, shown, note, _IN_UNITS, is_main)


def _method(method: str, tests: pd.DataFrame) -> str:
    pooled = " Pooling counts each person once, so a difference can depart from that of the means over partitions."
    return method + pooled * bool((tests["test"] == POOLED).any())


def scores_section(findings: Findings) -> Section:
    family = findings.family
    blocks: list[Block] = [_ranking(findings), *_missing(findings), _against_baseline(findings)]
    if comparison := findings.comparison:
        caption, names = f"Differences in {family.deciding}", {str(one): findings.title(one) for one in findings.models}
        blocks.append(Fold("Pairs of models", [_pairs(f"{family.name}-pairs", caption, comparison, names)]))
    blocks += [
        Fold("Standard errors", _errors(findings)),
        Fold("Scores over the partitions", [_spread(findings, kind) for kind in ("box", "density")]),
    ]
    if len(findings.classical_tests):
        aside = "ANOVA, Kruskal-Wallis and Friedman"
        blocks.append(Fold("Classical tests", [CLASSICAL_CAVEAT, _classical(findings)], aside))
    return Section(f"Predicting the {family.name}", blocks)


def _names(findings: Findings, entries: Sequence[Entry]) -> pd.DataFrame:
    names = [(findings.model_name(entry.model), entry.instrument) for entry in entries]
    return pd.DataFrame(names, columns=["Model", "Instrument"])


def _ranking(findings: Findings) -> Table:
    family, table = findings.family, findings.ranking
    deciding, *others = family.metrics
    shown = _names(findings, list(findings.ranked)).join(table[[deciding, f"{deciding}_corrected_se", *others]])
    beats = table["beats_baseline"].map({True: "yes", False: "not shown"})
    shown[f"Beats the baseline on {family.against_baseline}"] = beats
    return Table(
        f"{family.name}-ranking",
        f"Mean test scores on the {family.name}, best {deciding} first",
        table,
        shown.rename(columns=_HEADINGS | {f"{deciding}_corrected_se": "SE"}),
        f"SE is the corrected standard error of {deciding}. The baseline predicts {family.baseline}.",
        alike=(deciding, "SE"),
        is_main=True,
        faint_rows=list(table.index[table["rank"].isna()]),
    )


def _against_baseline(findings: Findings) -> Table:
    family, against = findings.family, findings.against_baseline
    entries = [entry for entry in findings.ranked if entry in findings.models]
    tests = against.table.set_index("model").loc[list(map(str, entries))].reset_index()
    shown = _names(findings, entries).join(headed(tests[["mean", "baseline", *_DIFFERENCE, "note"]]))
    caption = f"{family.against_baseline} against the baseline's"
    note = f"Model − baseline. {_method(against.method, tests)}"
    return Table(f"{family.name}-against-baseline", caption, against.table, shown, note, _IN_UNITS, is_main=True)


def _errors(findings: Findings) -> list[Block]:
    family, models = findings.family, findings.ranking.dropna(subset="rank")
    names = _names(findings, [entry for entry in findings.ranked if entry in findings.models])
    notes = {
        "corrected": "These allow for the overlap of the partitions, and for the sampling of people.",
        "plain": "These treat the partitions as independent, so they are too small.",
    }
    tables: list[Block] = []
    for (kind, note), suffix in zip(notes.items(), ("_corrected_se", "_se"), strict=True):
        errors = pd.DataFrame({metric: models[metric + suffix] for metric in family.metrics})
        frame, shown = models[["instrument", "model"]].join(errors), names.join(errors.rename(columns=_HEADINGS))
        tables.append(Table(f"{family.name}-{kind}-errors", f"{kind.title()} standard errors", frame, shown, note))
    return tables


def _spread(findings: Findings, kind: str) -> Picture:
    family, is_alone = findings.family, len(findings.samples) == 1
    named = {
        findings.model_name(BASELINE) if entry.model == BASELINE and is_alone else findings.title(entry): by_metric
        for entry, by_metric in findings.ranked.items()
    }
    plotted = {metric: {name: own[metric] for name, own in named.items()} for metric in family.classical}
    caption = f"Test scores on the {family.name}: {kind} plots"
    return Picture.of(f"{family.name}-{kind}", caption, score_plot, plotted, kind)


def _missing(findings: Findings) -> list[str]:
    counts = [
        f"{metric} of {findings.title(entry)} in {scores.missing} of {len(scores.values)}"
        for entry, by_metric in findings.models.items()
        for metric, scores in by_metric.items()
        if scores.missing
    ]
    reason = "Rsquared is undefined when every prediction is the same, and Kappa when only one class occurs."
    return [f"{reason} Partitions left out of a mean for that reason: {'; '.join(counts)}."] if counts else []


def _classical(findings: Findings) -> Table:
    """In the page, the three tests stand side by side, and each reason for an undefined one is given once."""
    tests, keys = findings.classical_tests, ["metric", "between"]
    sets = tests[keys].drop_duplicates(ignore_index=True)
    words = {
        f"instruments, with {model}": f"instruments, with {name}" for model, name in findings.learner_names.items()
    }
    columns = [sets["metric"].rename("Score"), sets["between"].replace(words).rename("Between")]
    for test, symbol in _STATISTICS.items():
        own = sets.merge(tests[tests["test"] == test], how="left", on=keys)
        columns += [own["statistic"].rename(f"{test} {symbol}"), own["df"].rename("df")]
        columns += [own["df_residual"].rename("Residual df"), pd.Series(p_cells(own["p_value"]), name="p")]
    notes = [*tests["note"][tests["note"] != ""].unique()]
    if (tests["test"] == "Friedman").sum() < len(sets):
        notes.append("Friedman's test is left out where the models are not paired")
    caption, note = "Classical tests between instruments and between models", "; ".join(notes)
    shown = pd.concat(columns, axis="columns")
    return Table(f"{findings.family.name}-classical-tests", caption, tests, shown, note and f"Notes: {note}.")
