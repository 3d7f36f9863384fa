"""Picks and runs the test of association that suits a target and a column."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.inference.hypothesis.association import chi_squared, pearson, spearman
from circumflex.inference.hypothesis.location import anova, kruskal_wallis, mann_whitney, welch_t
from circumflex.inference.hypothesis.normality import Normality, normality
from circumflex.inference.hypothesis.repeated import association_by_respondent, has_repeats
from circumflex.inference.hypothesis.result import TestResult, undefined
from circumflex.tables.encoded import Column, Outcome

_ON_RANKS = ("Spearman", "Mann-Whitney", "Kruskal-Wallis")


class Chosen(NamedTuple):
    result: TestResult
    reason: str
    n: int  # rows that have both values


class TestChooser:
    """Tests columns against one target. Each simulated p starts from `seed`, so their order never matters."""

    def __init__(self, target: Outcome, groups: Ints | None, seed: int) -> None:
        self._target, self._seed = target, seed
        self._groups = np.arange(len(target)) if groups is None else groups

    @cached_property
    def target_normality(self) -> Normality | None:
        known = ~np.isnan(self._target.values)
        return None if self._target.has_classes else normality(self._target.values[known], self._groups[known])

    def test(self, column: Column, values: Floats) -> Chosen:
        from scipy.stats import rankdata

        both = ~(np.isnan(values) | np.isnan(self._target.values))
        x, y, groups = values[both], self._target.values[both], self._groups[both]
        result, reason = self._choose(column, x, y, groups)
        if has_repeats(groups):
            if result.test in _ON_RANKS:
                x, y = rankdata(x), rankdata(y)  # classes keep their rows
            are_classes = column.kind != "numeric", self._target.has_classes
            result = association_by_respondent(result, x, y, are_classes, groups)
        return Chosen(result, reason, len(x))

    def _choose(self, column: Column, x: Floats, y: Floats, groups: Ints) -> tuple[TestResult, str]:
        if not len(x):
            return undefined("none", "no row has both values"), "empty"
        if column.kind == "text":
            return undefined("none", "the column is free text"), "text"
        if column.kind != "numeric" and 2 < len(x) == len(np.unique(x)):
            return undefined("none", "every row has its own label"), "identifier"
        shape = self.target_normality
        if shape is None and column.kind == "numeric":
            return _by_class(x, y, normality(x, groups), "column")
        if shape is None:
            return chi_squared(x.astype(np.int64), y.astype(np.int64), self._seed), "both are classes"
        if column.kind == "numeric":
            return (pearson if shape.is_plausible else spearman)(x, y), f"both numeric; {_shape(shape, 'target')}"
        return _by_class(y, x, shape, "target")


def _by_class(numbers: Floats, codes: Floats, shape: Normality, role: str) -> tuple[TestResult, str]:
    samples = [numbers[codes == code] for code in np.unique(codes)]
    reason = f"{len(samples)} {'group' if len(samples) == 1 else 'groups'}; {_shape(shape, role)}"
    if len(samples) == 2:
        return (welch_t if shape.is_plausible else mann_whitney)(*samples), reason
    return (anova if shape.is_plausible else kruskal_wallis)(samples), reason


def _shape(shape: Normality, role: str) -> str:
    if not shape.shapiro_wilk.is_defined:
        return f"{role} not tested for normality"
    return f"{role} {'plausibly' if shape.is_plausible else 'not'} normal"
