"""Fitted C5.0 rule sets."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from circumflex.common.arrays import Bools, Floats, Ints
from circumflex.common.stored import stored
from circumflex.tables.encoded import Column, Label
from circumflex.trees.c50.committee import Committee, require, require_arrays, require_within
from circumflex.trees.c50.layout import CONDITION, NONE, NUMERIC, RULE, USED, Rules, Singles, Verdicts
from circumflex.trees.c50.predicting import judge_by_rules, round_as_text
from circumflex.trees.c50.table import described

_RULE_FIELDS = ("label", "conditions", "cover", "correct")
_CONDITION_FIELDS = ("column", "threshold", "above", "level_set")


@stored("C50Rules")
@dataclass(frozen=True, eq=False)
class C50Rules(Committee):
    """The rules of all rule sets, and then their conditions, rule after rule."""

    defaults: Ints  # each set's class for rows that it does not cover
    label: NDArray[np.int32]
    conditions: NDArray[np.int32]  # how many
    cover: Floats
    correct: Floats
    column: NDArray[np.int32]
    threshold: Singles
    above: Bools
    level_set: NDArray[np.int32]  # where a factor's levels start in `members`; -1 for a threshold
    members: Bools

    @classmethod
    def of(
        cls, columns: tuple[Column, ...], classes: tuple[Label, ...], ends: Ints, defaults: Ints, finished: Rules
    ) -> "C50Rules":
        rules = finished.rules[: ends[-1]]
        conditions = finished.conditions[: rules["conditions"].sum()]
        return cls(
            columns,
            classes,
            ends,
            defaults,
            members=finished.members[: finished.used[0]["levels"]].copy(),
            **{name: rules[name].copy() for name in _RULE_FIELDS},
            **{name: conditions[name].copy() for name in _CONDITION_FIELDS},
        )

    def as_printed(self) -> "C50Rules":
        """The rules as R reads them back from its model text."""
        cover, correct, threshold = self.cover.copy(), self.correct.copy(), self.threshold.astype(np.float64)
        for numbers, digits in ((cover, 6), (correct, 6), (threshold, 8)):
            round_as_text(numbers, digits)
        return replace(self, cover=cover, correct=correct, threshold=threshold.astype(np.float32))

    @property
    def votes(self) -> Ints:
        """Each rule's confidence, in thousandths."""
        return (1000 * (self.correct + 1) / (self.cover + 2) + 0.5).astype(np.int64)

    @property
    def first_conditions(self) -> Ints:
        return np.asarray(self.conditions.cumsum(dtype=np.int64) - self.conditions)

    def verdicts(self, values: Singles, trials: int) -> Verdicts:
        rules, conditions = np.empty(len(self.label), RULE), np.empty(len(self.column), CONDITION)
        for records, names in ((rules, _RULE_FIELDS), (conditions, _CONDITION_FIELDS)):
            for name in names:
                records[name] = getattr(self, name)
        rules["vote"], rules["first"] = self.votes, self.first_conditions
        packed = Rules(rules, conditions, self.members.copy(), np.zeros(1, USED))
        n_rows = values.shape[1]
        verdicts = self._blank_verdicts(n_rows, trials)
        rows, n_covering = np.empty(n_rows, np.uint32), np.empty(n_rows, np.int64)
        specific = np.empty((n_rows, len(self.classes)), np.int64)
        judge_by_rules(packed, self.ends.copy(), self.defaults.copy(), values, rows, specific, n_covering, verdicts)
        return verdicts

    def _first_default(self) -> int:
        return int(self.defaults[0])

    def sizes(self) -> Ints:
        """The number of rules in each set."""
        return np.diff(self.ends)

    def check(self) -> None:
        require_arrays(np.int32, None, self.label, self.column)
        n_rules, n_conditions = len(self.label), len(self.column)
        self._check_header(n_rules)
        require_arrays(np.int64, self.trials, self.defaults)
        require_arrays(np.int32, n_rules, self.conditions)
        require_arrays(np.float64, n_rules, self.cover, self.correct)
        require_arrays(np.float32, n_conditions, self.threshold)
        require_arrays(np.bool_, n_conditions, self.above)
        require_arrays(np.int32, n_conditions, self.level_set)
        require_arrays(np.bool_, None, self.members)
        require_within(0, len(self.classes), self.defaults)
        require_within(0, len(self.classes), self.label)
        require_within(0, len(self.columns), self.column)
        require_within(1, n_conditions + 1, self.conditions)
        require_within(0, 2.0**53, self.cover)
        require_within(0, self.cover + 1, self.correct)
        require(self.conditions.sum(dtype=np.int64) == n_conditions, "its conditions do not add up")
        require(np.isfinite(self.threshold).all(), "a threshold is not a number")
        columns = described(self.columns)[self.column]
        has_set = columns["kind"] != NUMERIC
        require((self.level_set[~has_set] == NONE).all(), "a threshold has levels")
        require_within(0, len(self.members) - columns["levels"][has_set] + 1, self.level_set[has_set])
