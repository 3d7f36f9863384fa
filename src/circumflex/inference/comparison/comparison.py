"""The comparison of models on one metric: the classical tests for the record, and valid ones for the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common.arguments import one_of
from circumflex.common.display import Part, Printable
from circumflex.common.errors import InputError
from circumflex.inference.comparison.corrected import corrected_tests
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.comparison.verdicts import (
    Lead,
    cautions,
    leader_findings,
    method_line,
    ranked,
    reference_findings,
)
from circumflex.inference.hypothesis.location import anova, friedman, kruskal_wallis
from circumflex.inference.hypothesis.result import ALPHA, results_table

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CLASSICAL_CAVEAT = (
    "The classical tests treat overlapping resamples as independent, so their p-values are too small. "
    "Report them if asked to, and draw no conclusion from them."
)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Printable):
    """Models compared on one metric.

    Attributes
    ----------
    verdict : str
        One finding a line, resting on `pairs`, and then the method.
    pairs : DataFrame
        For each pair `a`, `b`: the `difference` a − b, its interval `low` to `high` and its `p_value`, both adjusted
        for the number of pairs; the `test`, whether it is `paired`, the scores `dropped` as missing, and a `note`.
        Given a margin, also whether the two are `equivalent`.
    tests : DataFrame
        Rows Friedman (only if all models are paired), ANOVA and Kruskal-Wallis, on caret's scores. They overstate
        the evidence.
    means : DataFrame
        Each model's mean with its naive and corrected standard errors and its 95% interval, best first.
    """

    metric: str
    maximize: bool
    scores: Mapping[str, Scores]
    pairs: pd.DataFrame
    reference: str | None = None
    margin: float | None = None
    noun: str = "model"  # what is compared

    @property
    def verdict(self) -> str:
        return "\n".join([*self.findings, self.method])

    @cached_property
    def findings(self) -> list[str]:
        """The verdict's lines, without the method."""
        if self.reference is None:
            lines = leader_findings(self.scores, self.leads, self.metric, self.maximize, self.margin)
        else:
            lines = reference_findings(self.leads, self.reference, self.metric, self.maximize, self.margin, self.noun)
        return lines + cautions(self.scores)

    @cached_property
    def leads(self) -> list[Lead]:
        """Of each model over the reference, or else of the best model over each of the others."""
        leads = [Lead.of(row.a, row.b, row, flip=not self.maximize) for row in self.pairs.itertuples()]
        if self.reference is not None:
            return leads
        leader, *others = self._fair
        by_pair = {(lead.model, lead.other): lead for one in leads for lead in (one, one.turned)}
        return [by_pair[leader, other] for other in others]

    @cached_property
    def tests(self) -> pd.DataFrame:
        return classical_tests(list(self.scores.values()))

    @cached_property
    def means(self) -> pd.DataFrame:
        rows = [[one.mean, one.naive_se, one.corrected_se, *one.interval, one.missing] for one in self._fair.values()]
        return pd.DataFrame(rows, list(self._fair), ["mean", "naive_se", "corrected_se", "low", "high", "missing"])

    def plot(self, kind: str = "interval") -> "Figure":
        """The scores by model, best first: "interval", "box" or "density". Or the "differences" of `pairs`."""
        from circumflex.plots.scores import KINDS, difference_plot, score_plot

        if one_of("kind of plot", kind, (*KINDS, "differences")) == "differences":
            return difference_plot(self.pairs, self.metric, self.maximize, self.margin)
        return score_plot({self.metric: self._fair}, kind)

    @cached_property
    def _fair(self) -> dict[str, Scores]:
        fair = {name: model.fair for name, model in self.scores.items()}
        return {name: fair[name] for name in ranked(fair, self.maximize)}

    @property
    def method(self) -> str:
        return method_line(self.pairs, self.scores.values())

    def _parts(self) -> list[Part]:
        pairs = self.pairs.drop(columns=["p_unadjusted", "statistic", "df", "test"])
        return [
            self.findings,
            self.method,
            (f"{self.metric} by {self.noun}", self.means),
            ("Differences, a - b", pairs if pairs["dropped"].any() else pairs.drop(columns="dropped")),
            ("Classical tests", self.tests),
            CLASSICAL_CAVEAT,
        ]


@dataclass(frozen=True, eq=False, repr=False)
class BaselineComparison(Printable):
    """Each model against its own baseline: `table` has the columns of a comparison's pairs, and `beats_baseline`."""

    metric: str
    maximize: bool
    scores: Mapping[str, Scores]
    table: pd.DataFrame

    @property
    def verdict(self) -> str:
        return "\n".join([*self.findings, self.method])

    @cached_property
    def findings(self) -> list[str]:
        leads = [Lead.of(row.model, "the baseline", row, flip=not self.maximize) for row in self.table.itertuples()]
        return reference_findings(leads, "the baseline", self.metric, self.maximize, None) + cautions(self.scores)

    @property
    def method(self) -> str:
        return method_line(self.table, self.scores.values())

    def _parts(self) -> list[Part]:
        shown = ["model", "mean", "baseline", "difference", "low", "high", "p_value", "beats_baseline", "note"]
        return [self.findings, self.method, (f"Differences in {self.metric}, model - baseline", self.table[shown])]


def compare_scores(
    scores: Mapping[str, Scores],
    metric: str,
    maximize: bool,
    reference: str | None = None,
    margin: float | None = None,
    names: Sequence[tuple[str, str]] = (),
) -> Comparison:
    """Compares every pair, or every model with the reference. `maximize` says whether a higher `metric` is better.

    If the reference stands for several models, `names` pairs each of the others with its own.
    """
    if len(scores) < 2:
        raise InputError(f"A comparison needs at least two models, but got {len(scores)}. Add another.")
    _check_finite(scores, metric)
    if reference is None:
        names = list(combinations(scores, 2))
    elif not names:
        names = [(a, reference) for a in scores if a != reference]
    tests = corrected_tests([(scores[a], scores[b]) for a, b in names])
    pairs = pd.DataFrame({"a": [a for a, _ in names], "b": [b for _, b in names], **tests})
    if margin is not None:
        pairs["equivalent"] = (pairs["low"] > -margin) & (pairs["high"] < margin)
    return Comparison(metric, maximize, dict(scores), pairs, reference, margin)


def compare_with_baselines(
    scores: Mapping[str, Scores], baselines: Mapping[str, Scores], metric: str, maximize: bool
) -> BaselineComparison:
    """Tests each model against the baseline scores under its own name, as one family."""
    _check_finite(scores, metric)
    pairs = [(model, baselines[name]) for name, model in scores.items()]
    means = {"model": list(scores), "mean": [a.mean for a, _ in pairs], "baseline": [b.mean for _, b in pairs]}
    table = pd.DataFrame({**means, **corrected_tests(pairs)})
    is_ahead = table["difference"] > 0 if maximize else table["difference"] < 0
    table["beats_baseline"] = is_ahead & (table["p_value"] < ALPHA)
    return BaselineComparison(metric, maximize, dict(scores), table)


def classical_tests(models: list[Scores]) -> pd.DataFrame:
    results = [test([model.known for model in models]) for test in (anova, kruskal_wallis)]
    if missing := sum(model.missing for model in models):
        note = f"missing scores left out: {missing}"
        results = [replace(result, note=result.note or note) for result in results]
    if all(model.is_paired_with(models[0]) for model in models):
        results.insert(0, friedman(np.column_stack([model.values for model in models]), "resample"))
    return results_table({result.test: result for result in results}).drop(columns="test")


def _check_finite(scores: Mapping[str, Scores], metric: str) -> None:
    for name, model in scores.items():
        if np.isinf([model.values, model.fair.values]).any():
            raise InputError(f"{name!r} has an infinite {metric}, so it has no mean. Compare on another metric.")
