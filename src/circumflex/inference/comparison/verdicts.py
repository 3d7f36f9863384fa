"""Corrected tests as plain sentences."""

from collections.abc import Mapping
from math import inf, isnan
from typing import NamedTuple

import pandas as pd

from circumflex.common.display import joined, number, p_clause
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.hypothesis.result import ALPHA, is_negligible


class _Lead(NamedTuple):
    """A difference, turned so that a positive amount favours the model being judged."""

    name: str
    amount: float
    low: float
    high: float
    p_value: float
    note: str

    @property
    def is_clear(self) -> bool:
        return self.p_value < ALPHA

    def __str__(self) -> str:
        return f"{self.name} ({self.evidence})"

    @property
    def evidence(self) -> str:
        if self.note:
            return self.note
        interval = f"{1 - ALPHA:.0%} interval {number(self.low)} to {number(self.high)}"
        return f"lead {number(self.amount)}, {interval}, {p_clause(self.p_value)}"


def comparison_verdict(scores: Mapping[str, Scores], pairs: pd.DataFrame, metric: str, maximize: bool) -> str:
    """Which model leads and by how much, and which cannot be told from it."""
    ranking = ranked(scores, maximize)
    leader = ranking[0]
    if isnan(scores[leader].mean):
        return f"The comparison is undefined: no model has a score for {metric}."
    leads = _leads_of(leader, ranking, pairs, maximize)
    sentences = [_opening(scores, ranking, metric, maximize)]
    if better := [lead for lead in leads if lead.is_clear and lead.amount > 0]:
        sentences.append(f"{leader} is better than {_named(better)}.")
    if worse := [lead for lead in leads if lead.is_clear and lead.amount < 0]:
        sentences.append(f"On the resamples that both scored, {leader} is worse than {_named(worse)}.")
    if unclear := [lead for lead in leads if lead.p_value >= ALPHA]:
        sentences.append(f"{leader} cannot be told from {_named(unclear)}.")
    return " ".join(sentences + _undefined(leads) + _missing(scores) + _caveats(leads) + [_basis(pairs)])


def baseline_verdict(table: pd.DataFrame, metric: str, maximize: bool) -> str:
    """Which models beat their baseline, and which do not."""
    leads = [_lead(row.model, row, flip=not maximize) for row in table.itertuples()]
    leads.sort(key=lambda lead: inf if isnan(lead.amount) else -lead.amount)
    on = f"On {metric} ({_direction(maximize)}),"
    better = [lead for lead in leads if lead.is_clear and lead.amount > 0]
    worse = [lead for lead in leads if lead.is_clear and lead.amount < 0]
    unclear = [lead for lead in leads if lead.p_value >= ALPHA]
    sentences = [
        f"{on} {_subject(better, 'beats', 'beat')} the baseline."
        if better
        else f"{on} no model is shown to beat the baseline."
    ]
    if unclear:
        sentences.append(f"{_named(unclear)} cannot be told from the baseline.")
    if worse:
        sentences.append(f"{_subject(worse, 'is', 'are')} worse than the baseline.")
    if dropped := [f"{row.dropped} for {row.model}" for row in table.itertuples() if row.dropped]:
        sentences.append(f"Resamples left out for a missing score: {joined(dropped)}.")
    return " ".join(sentences + _undefined(leads) + _caveats(leads) + [_basis(table)])


def ranked(scores: Mapping[str, Scores], maximize: bool) -> list[str]:
    """Names from the best mean to the worst, then those with no score."""
    means = pd.Series([model.mean for model in scores.values()], index=list(scores))
    return list(means.sort_values(ascending=not maximize, kind="stable").index)


def _leads_of(leader: str, ranking: list[str], pairs: pd.DataFrame, maximize: bool) -> list[_Lead]:
    leads = {
        other: _lead(other, row, flip=(row.a == leader) != maximize)
        for row in pairs.itertuples()
        for model, other in ((row.a, row.b), (row.b, row.a))
        if model == leader
    }
    return [leads[name] for name in ranking[1:]]


def _lead(name: str, row: pd.Series, flip: bool) -> _Lead:
    amounts = (-row.difference, -row.high, -row.low) if flip else (row.difference, row.low, row.high)
    return _Lead(name, *amounts, row.p_value, row.note)


def _opening(scores: Mapping[str, Scores], ranking: list[str], metric: str, maximize: bool) -> str:
    best = scores[ranking[0]]
    tied = [name for name in ranking if is_negligible(scores[name].mean - best.mean, best.known)]
    has = "share" if len(tied) > 1 else "has"
    return f"{joined(tied)} {has} the best mean {metric}, {number(best.mean, 4)} ({_direction(maximize)})."


def _direction(maximize: bool) -> str:
    return f"{'higher' if maximize else 'lower'} is better"


def _named(leads: list[_Lead]) -> str:
    """A long list shows the evidence only for its first model, so that the sentence stays readable."""
    return joined(str(lead) if lead is leads[0] or len(leads) <= 2 else lead.name for lead in leads)


def _subject(leads: list[_Lead], singular: str, plural: str) -> str:
    return f"{_named(leads)} {singular if len(leads) == 1 else plural}"


def _undefined(leads: list[_Lead]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for lead in leads:
        if isnan(lead.p_value):
            amount = "" if isnan(lead.amount) else f" (lead {number(lead.amount)})"
            by_reason.setdefault(lead.note, []).append(lead.name + amount)
    return [f"The test for {joined(names)} is {reason}." for reason, names in by_reason.items()]


def _missing(scores: Mapping[str, Scores]) -> list[str]:
    counts = [f"{model.missing} of {len(model.values)} for {name}" for name, model in scores.items() if model.missing]
    return [f"Missing scores are left out: {joined(counts)}."] if counts else []


def _caveats(leads: list[_Lead]) -> list[str]:
    caveats = []
    if any(lead.p_value >= ALPHA and not lead.note for lead in leads):
        caveats.append("A difference that is not shown may still exist, up to the end of its interval.")
    if any(lead.is_clear and lead.low <= 0 <= lead.high for lead in leads):
        caveats.append("The intervals are stricter than the p-values, so one can reach zero where p is significant.")
    return caveats


def _basis(tests: pd.DataFrame) -> str:
    paired = tests["paired"]
    pairing = "paired" if paired.all() else "paired where the resamples are shared" if paired.any() else "unpaired"
    family = f", with Holm's p and simultaneous intervals over {len(tests)} comparisons" if len(tests) > 1 else ""
    return f"This rests on the corrected resampled t test at {ALPHA} ({pairing}){family}."
