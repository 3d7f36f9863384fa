"""The comparison of models on one metric: the classical tests for the record, the corrected test for the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common.display import Part, Printable
from circumflex.common.errors import InputError
from circumflex.inference.comparison.corrected import corrected_tests
from circumflex.inference.comparison.scores import Scores
from circumflex.inference.comparison.verdicts import baseline_verdict, comparison_verdict, ranked
from circumflex.inference.hypothesis.location import anova, friedman, kruskal_wallis
from circumflex.inference.hypothesis.result import ALPHA, TestResult, results_table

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
        Plain sentences, resting on `pairs`.
    pairs : DataFrame
        A corrected t test for each pair `a`, `b`: the `difference` a − b, its simultaneous interval `low` to
        `high`, and Holm's `p_value`; whether it is `paired`, the scores `dropped` as missing, and a `note`.
    tests : DataFrame
        Rows Friedman (only if all models are paired), ANOVA and Kruskal-Wallis. They overstate the evidence.
    means : DataFrame
        Each model's mean with its naive and corrected standard errors, best first.
    """

    metric: str
    maximize: bool
    scores: Mapping[str, Scores]
    pairs: pd.DataFrame

    @cached_property
    def verdict(self) -> str:
        return comparison_verdict(self.scores, self.pairs, self.metric, self.maximize)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return results_table({result.test: result for result in self._classical()}).drop(columns="test")

    @cached_property
    def means(self) -> pd.DataFrame:
        names = ranked(self.scores, self.maximize)
        columns = ["mean", "naive_se", "corrected_se", "missing"]
        rows = [[getattr(self.scores[name], column) for column in columns] for name in names]
        return pd.DataFrame(rows, index=names, columns=columns)

    def plot(self, kind: str = "interval") -> "Figure":
        """The scores by model, best first: "interval", "box" or "density"."""
        from circumflex.plots.scores import score_plot

        return score_plot({self.metric: {name: self.scores[name] for name in self.means.index}}, kind)

    def _classical(self) -> list[TestResult]:
        models = list(self.scores.values())
        results = [test([model.known for model in models]) for test in (anova, kruskal_wallis)]
        if missing := sum(model.missing for model in models):
            note = f"missing scores left out: {missing}"
            results = [replace(result, note=result.note or note) for result in results]
        if self.pairs["paired"].all():
            results.insert(0, friedman(np.column_stack([model.values for model in models]), "resample"))
        return results

    def _parts(self) -> list[Part]:
        pairs = self.pairs[["a", "b", "difference", "low", "high", "p_value", "paired", "dropped", "note"]]
        return [
            self.verdict,
            (f"{self.metric} by model", self.means),
            ("Corrected differences, a - b", pairs if pairs["dropped"].any() else pairs.drop(columns="dropped")),
            ("Classical tests", self.tests),
            CLASSICAL_CAVEAT,
        ]


@dataclass(frozen=True, eq=False, repr=False)
class BaselineComparison(Printable):
    """Each model against its own baseline: `table` has the columns of a comparison's pairs, and `beats_baseline`."""

    metric: str
    maximize: bool
    table: pd.DataFrame

    @cached_property
    def verdict(self) -> str:
        return baseline_verdict(self.table, self.metric, self.maximize)

    def _parts(self) -> list[Part]:
        shown = ["model", "mean", "baseline", "difference", "low", "high", "p_value", "beats_baseline", "note"]
        return [self.verdict, (f"Corrected differences in {self.metric}, model - baseline", self.table[shown])]


def compare_scores(scores: Mapping[str, Scores], metric: str, maximize: bool) -> Comparison:
    """Compares every pair of models. `metric` names the scores, and `maximize` says whether higher is better."""
    if len(scores) < 2:
        raise InputError(f"A comparison needs at least two models, but got {len(scores)}. Add another.")
    _check_finite(scores, metric)
    names = list(combinations(scores, 2))
    tests = corrected_tests([(scores[a], scores[b]) for a, b in names], metric)
    pairs = pd.DataFrame({"a": [a for a, _ in names], "b": [b for _, b in names]} | tests)
    return Comparison(metric, maximize, dict(scores), pairs)


def compare_with_baselines(
    scores: Mapping[str, Scores], baselines: Mapping[str, Scores], metric: str, maximize: bool
) -> BaselineComparison:
    """Tests each model against the baseline scores under its own name, as one family."""
    _check_finite(scores, metric)
    pairs = [(model, baselines[name]) for name, model in scores.items()]
    means = {"model": list(scores), "mean": [a.mean for a, _ in pairs], "baseline": [b.mean for _, b in pairs]}
    table = pd.DataFrame(means | corrected_tests(pairs, metric))
    is_ahead = table["difference"] > 0 if maximize else table["difference"] < 0
    return BaselineComparison(metric, maximize, table.assign(beats_baseline=is_ahead & (table["p_value"] < ALPHA)))


def _check_finite(scores: Mapping[str, Scores], metric: str) -> None:
    for name, model in scores.items():
        if np.isinf(model.values).any():
            raise InputError(f"{name!r} has an infinite {metric}, so it has no mean. Compare on another metric.")
