"""Picks and runs the test of association that suits a target and a column."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.inference.hypothesis.association import chi_squared, pearson, spearman
from circumflex.inference.hypothesis.location import anova, kruskal_wallis, mann_whitney, welch_t
from circumflex.inference.hypothesis.normality import Normality, normality
from circumflex.inference.hypothesis.result import TestResult, present, undefined
from circumflex.tables.encoded import Column, Outcome


class Chosen(NamedTuple):
    result: TestResult
    reason: str
    n: int  # rows that have both values


class TestChooser:
    """Tests columns against one target. Each simulated p starts from `seed`, so their order never matters."""

    def __init__(self, target: Outcome, seed: int) -> None:
        self._target, self._seed = target, seed

    @cached_property
    def target_normality(self) -> Normality | None:
        return None if self._target.has_classes else normality(present(self._target.values))

    def test(self, column: Column, values: Floats) -> Chosen:
        both = ~(np.isnan(values) | np.isnan(self._target.values))
        return Chosen(*self._choose(column, values[both], self._target.values[both]), int(both.sum()))

    def _choose(self, column: Column, x: Floats, y: Floats) -> tuple[TestResult, str]:
        if not len(x):
            return undefined("none", "no row has both values"), "empty"
        if column.kind == "text":
            return undefined("none", "the column is free text"), "text"
        if column.kind != "numeric" and 2 < len(x) == len(np.unique(x)):
            return undefined("none", "every row has its own label"), "identifier"
        shape = self.target_normality
        if shape is None and column.kind == "numeric":
            return _by_class(x, y, normality(x), "column")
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
