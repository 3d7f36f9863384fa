"""Observed against predicted on one test set. Papers ask for these tests; neither measures skill."""

from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.display import Part, Printable, p_clause
from circumflex.inference.hypothesis.association import chi_squared
from circumflex.inference.hypothesis.location import friedman
from circumflex.inference.hypothesis.repeated import association_by_respondent, has_repeats, signs_by_respondent
from circumflex.inference.hypothesis.result import ALPHA, TestResult, results_table, undefined
from circumflex.stream import Seed, as_stream
from circumflex.tables.encoded import Outcome

RATINGS_MEANING = (
    "Friedman's test of observed against predicted ratings asks only whether predictions fall above the "
    "observed value more often than below it, or the reverse. It does not show that they are close: a model that "
    "predicts one constant for everyone usually passes. Skill is judged against the baseline."
)
CLASSES_MEANING = (
    "The chi-squared test of observed against predicted classes asks only whether the two are related. "
    "It does not show that they agree: a model that always swaps two classes is as strongly related as a "
    "perfect one. Skill is judged against the baseline."
)


@dataclass(frozen=True, repr=False)
class Agreement(Printable):
    """The test's `result` on `rows` rows, its `finding` in one sentence, and the `meaning` of any such test."""

    result: TestResult
    rows: int
    finding: str
    meaning: str

    def _parts(self) -> list[Part]:
        table = results_table({self.result.test: self.result}).drop(columns="test")
        return [self.finding, ("Observed against predicted", table), self.meaning]


def observed_against_predicted(
    observed: Outcome, predicted: Floats, seed: Seed, groups: Ints | None = None
) -> Agreement:
    """Friedman's test for ratings; chi-squared for classes, with `predicted` as positions in the same levels.

    `seed` serves the simulated p of a table with small cells. Rows without both values are left out and counted.
    `groups` are the respondents, whom the p-value then counts in place of rows.
    """
    both = ~np.isnan(observed.values - predicted)
    observed, predicted = observed.take(np.flatnonzero(both)), predicted[both]
    people = np.arange(len(predicted)) if groups is None else groups[both]
    if observed.has_classes:
        result, meaning = _class_test(observed, predicted, seed), CLASSES_MEANING
        if has_repeats(people):
            result = association_by_respondent(result, predicted, observed.values, (True, True), people)
        found = "Predicted and observed classes are related"
        not_found = "Predicted and observed classes are not shown to be related"
    else:
        result, meaning = friedman(np.column_stack([observed.values, predicted]), "row"), RATINGS_MEANING
        signs = np.sign(predicted - observed.values)
        if has_repeats(people):
            result = signs_by_respondent(result, signs, people)
        found = f"Predictions are too {'high' if signs.sum() > 0 else 'low'} more often than chance explains"
        not_found = "Predictions are not shown to lean high or low"
    if result.is_defined:
        finding = f"{found if result.p_value < ALPHA else not_found} ({p_clause(result.p_value)})."
    else:
        finding = f"The test is {result.note}."
    if not both.all():
        finding += f" Rows left out for a missing value: {np.count_nonzero(~both)} of {len(both)}."
    return Agreement(result, len(predicted), finding, meaning)


def _class_test(observed: Outcome, predicted: Floats, seed: Seed) -> TestResult:
    if len(np.unique(predicted)) == 1:
        return undefined("Chi-squared", "the model predicts one class for every row")
    return chi_squared(predicted.astype(np.int64), observed.codes, as_stream(seed).integer())
