"""A study's answer in a few lines, as the report and the terminal both give it."""

from collections.abc import Mapping
from math import isnan
from typing import TYPE_CHECKING, NamedTuple

from circumflex.common.display import joined, number
from circumflex.inference.comparison.comparison import Comparison
from circumflex.inference.comparison.verdicts import Lead
from circumflex.inference.hypothesis.result import ALPHA
from circumflex.metrics.metric import metric_named

if TYPE_CHECKING:
    from circumflex.study.findings import Findings

READING = (
    f"An instrument's score is its mean over the learners, and a learner's its mean over the instruments. “Beats” "
    f"rests on a test at {ALPHA:.0%}, adjusted for the comparisons of its own question. “Cannot be told from” does not "
    "mean equal."
)
_BEATS, _IS_BEATEN, _UNCLEAR, _UNTESTED = "beats", "is beaten by", "cannot be told from", "has no test against"
_MOST_NAMED = 4


class Answer(NamedTuple):
    title: str
    scale: str
    lines: dict[str, str]  # by topic


def answer_of(findings: "Findings") -> Answer:
    family, lines = findings.family, {}
    if instruments := findings.instruments:
        people = "" if instruments.pairs["paired"].all() else " Different people answered them, which may be the cause."
        lines["Instrument"] = _standing(instruments, {name: name for name in instruments.scores}) + people
    if findings.learners:
        lines["Learner"] = _standing(findings.learners, findings.learner_names)
    lines |= {"Top score" if len(findings.models) > 1 else "Score": _best(findings), "Baseline": _baseline(findings)}
    direction = "higher" if metric_named(family.deciding).maximize else "lower"
    return Answer(f"Predicting the {family.name}", f"{family.deciding}, {direction} is better", lines)


def _standing(comparison: Comparison, names: Mapping[str, str]) -> str:
    """How the reference, or else the leader, stands to the others."""

    def scored(name: str) -> str:
        return f"{names[name]} ({_score(comparison.scores[name].mean)})"

    others: dict[str, list[str]] = {relation: [] for relation in (_IS_BEATEN, _BEATS, _UNCLEAR, _UNTESTED)}
    leads = comparison.leads if comparison.reference is None else [lead.turned for lead in comparison.leads]
    for lead in leads:
        others[_relation(lead)].append(scored(lead.other))
    clauses = joined(f"{relation} {_some(own, relation == _UNCLEAR)}" for relation, own in others.items() if own)
    subject = scored(leads[0].model)
    if comparison.reference is not None:
        return f"The reference, {subject}, {clauses}."
    if len(others[_BEATS]) == len(leads):
        return f"{subject} predicts best: it {clauses}."
    return f"{subject} leads: it {clauses}." if others[_BEATS] else f"No clear winner. {subject} leads, but {clauses}."


def _relation(lead: Lead) -> str:
    if lead.is_clear:
        return _BEATS if lead.amount > 0 else _IS_BEATEN
    return _UNTESTED if isnan(lead.p_value) else _UNCLEAR


def _some(names: list[str], is_negated: bool) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], f"{len(names) - _MOST_NAMED + 1} others"]
    return joined(names, "or" if is_negated else "and")


def _best(findings: "Findings") -> str:
    metric, comparison = findings.family.deciding, findings.comparison
    entry, scores = next(iter(findings.ranked.items()))
    sentence = (
        f"{findings.learner_names[entry.model]} on {entry.instrument} scores {_score(scores[metric].mean)}, "
        f"and the baseline {_score(findings.baselines[entry.instrument][metric].mean)}."
    )
    if comparison is None or comparison.reference is not None or len(findings.models) == 2:
        return sentence
    beaten = sum(_relation(lead) == _BEATS for lead in comparison.leads)
    finding = f"beats {beaten}" if beaten else "is not shown to beat any"
    return f"{sentence} It {finding} of the {len(comparison.leads)} other models."


def _baseline(findings: "Findings") -> str:
    """It names its score, since that need not be the one by which the models are ranked."""
    family, beating = findings.family, [entry for entry, beats in findings.beats_baseline.items() if beats]
    if not beating:
        return f"No model is shown to beat the baseline on {family.against_baseline}."
    which = f"{len(beating)} of {len(findings.models)} models" if len(findings.models) > 1 else "The model"
    sentence = f"{which} {'beats' if len(beating) == 1 else 'beat'} the baseline on {family.against_baseline}."
    sign = 1 if metric_named(family.deciding).maximize else -1
    gains = [
        findings.models[entry][family.deciding].mean - findings.baselines[entry.instrument][family.deciding].mean
        for entry in beating
    ]
    if behind := sum(sign * gain < 0 for gain in gains):
        those = f"{behind} of those" if len(beating) > 1 else "it"
        return (
            f"{sentence} On {family.deciding}, {those} {'scores' if behind == 1 else 'score'} worse than the baseline."
        )
    return sentence


def _score(value: float) -> str:
    return f"{value:.3f}" if 0.01 <= abs(value) < 10 else f"{value:.2f}" if 10 <= value < 100 else number(value, 4)
