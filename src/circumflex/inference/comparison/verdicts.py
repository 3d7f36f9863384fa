"""Tests as plain sentences: one finding a line, the answer first and the method last."""

from collections.abc import Iterable, Mapping
from math import inf, isnan
from typing import NamedTuple

import pandas as pd

from circumflex.common.display import joined, number, p_clause
from circumflex.inference.comparison.corrected import PAIRED, POOLED, UNPAIRED
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.hypothesis.result import ALPHA, is_negligible

_TESTS = {
    POOLED: "paired t test, pooled over held-out {units}",
    PAIRED: "corrected resampled t test, paired",
    UNPAIRED: "corrected resampled t test, unpaired",
}


class Lead(NamedTuple):
    """A difference, turned so that a positive amount favours `model`."""

    model: str
    other: str
    amount: float
    low: float
    high: float
    p_value: float
    note: str

    @classmethod
    def of(cls, model: str, other: str, row: pd.Series, flip: bool) -> "Lead":
        amounts = (-row.difference, -row.high, -row.low) if flip else (row.difference, row.low, row.high)
        return cls(model, other, *amounts, row.p_value, row.note)

    @property
    def turned(self) -> "Lead":
        """As `other` sees it."""
        return Lead(self.other, self.model, -self.amount, -self.high, -self.low, self.p_value, self.note)

    @property
    def is_clear(self) -> bool:
        return self.p_value < ALPHA

    def sentence(self, margin: float | None) -> str:
        if isnan(self.p_value):
            amount = "" if isnan(self.amount) else f" (lead {number(self.amount)})"
            return f"The test of {self.model} against {self.other}{amount} is {self.note}."
        relation = f"is {'better' if self.amount > 0 else 'worse'} than" if self.is_clear else "cannot be told from"
        finding = f"{self.model} {relation} {self.other}"
        if margin is not None and -margin < self.low and self.high < margin:
            within = f"{self.model} is equivalent to {self.other}, within {margin:g}"
            finding = f"{finding}, but by less than {margin:g}" if self.is_clear else within
        elif margin is not None and not self.is_clear:
            finding += f", nor shown to be within {margin:g} of it"
        interval = f"{1 - ALPHA:.0%} interval {number(self.low)} to {number(self.high)}"
        return f"{finding}: {self.note or f'lead {number(self.amount)}, {interval}, {p_clause(self.p_value)}'}."


def leader_findings(
    scores: Mapping[str, Scores], leads: list[Lead], metric: str, maximize: bool, margin: float | None
) -> list[str]:
    """Which model leads, and how it stands to each of the others."""
    fair = {name: model.fair for name, model in scores.items()}
    ranking = ranked(fair, maximize)
    best = fair[ranking[0]]
    if isnan(best.mean):
        return [f"The comparison is undefined: no model has a score for {metric}."]
    tied = [name for name in ranking if is_negligible(fair[name].mean - best.mean, best.known)]
    has = "share" if len(tied) > 1 else "has"
    opening = f"{joined(tied)} {has} the best mean {metric}, {number(best.mean, 4)} ({_direction(maximize)})."
    return [opening, *(lead.sentence(margin) for lead in leads)]


def reference_findings(
    leads: list[Lead], reference: str, metric: str, maximize: bool, margin: float | None, noun: str = "model"
) -> list[str]:
    """How each model stands to one reference, best first."""
    leads = sorted(leads, key=lambda lead: inf if isnan(lead.amount) else -lead.amount)
    better = sum(lead.is_clear and lead.amount > 0 for lead in leads)
    who = f"{better} of {len(leads)} {noun}s" if len(leads) > 1 else leads[0].model
    answer = f"{who} {'beats' if better == 1 else 'beat'}" if better else f"No {noun} is shown to beat"
    opening = f"{answer} {reference} on {metric} ({_direction(maximize)})."
    return [opening, *(lead.sentence(margin) for lead in leads)]


def cautions(scores: Mapping[str, Scores]) -> list[str]:
    lines = [
        f"The score of {name} is flattered: the same rows chose its tuning, and it kept no predictions. Train it again."
        for name, model in scores.items()
        if model.is_flattered
    ]
    gappy = {name: model.fair for name, model in scores.items() if model.fair.missing}
    counts = [f"{model.missing} of {len(model.values)} for {name}" for name, model in gappy.items()]
    return lines + ([f"Missing scores are left out: {joined(counts)}."] if counts else [])


def method_line(tests: pd.DataFrame, scores: Iterable[Scores]) -> str:
    """Of one family of tests."""
    scores = list(scores)
    units = "rows" if all(model.design.groups is None for model in scores) else "respondents"
    used = [words.format(units=units) for test, words in _TESTS.items() if (tests["test"] == test).any()]
    family = f" Intervals and p are Bonferroni's, over {len(tests)} comparisons." if len(tests) > 1 else ""
    tuned = any(model.chosen_elsewhere for model in scores)
    choice = " Tuned models are scored on rows that the choice of candidate did not see." if tuned else ""
    return f"Method: {'; '.join(used) or 'no test applies'}.{family}{choice}"


def ranked(scores: Mapping[str, Scores], maximize: bool) -> list[str]:
    """Names from the best mean to the worst, then those with no score."""
    means = {name: -model.mean if maximize else model.mean for name, model in scores.items()}
    return sorted(means, key=lambda name: (True, 0) if isnan(means[name]) else (False, means[name]))


def _direction(maximize: bool) -> str:
    return f"{'higher' if maximize else 'lower'} is better"
