"""C5.0 as a scikit-learn estimator."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from circumflex.common.arguments import true_or_false, whole_number
from circumflex.common.arrays import Floats
from circumflex.tables.frames import Table, Values
from circumflex.trees.c50 import describing
from circumflex.trees.c50.fitting import MOST_TRIALS, fit_c50
from circumflex.trees.estimator import TreeClassifier


class C50Classifier(TreeClassifier):
    """C5.0 (Quinlan, 1993; Kuhn and Johnson, 2013), equal to R's `C50::C5.0()` with its default controls.

    It splits on gain ratio, groups the levels of categorical columns, and sends rows with gaps down every branch.
    Unlike R, it takes any label, and logical and one-level columns. It takes no case weights and no costs.
    `print()` shows the first tree or rule set.

    Parameters
    ----------
    trials : int
        Rounds of boosting, from 1 to 100. Boosting can stop early: `trials_` is the number kept.
    rules : bool
        Whether to turn each tree into a set of rules.
    winnow : bool
        Whether to leave out, first, the columns that a trial tree on half of the rows has no use for.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(C50Classifier().fit(X, y))
    C5.0 tree with 4 leaves (*)
    <BLANKLINE>
    all rows: 0 (150 rows)
      petal length (cm) <= 1.9: 0 (50 rows) *
      petal length (cm) > 1.9: 1 (100 rows)
        petal width (cm) <= 1.7: 1 (54 rows)
          petal length (cm) <= 4.9: 1 (48 rows) *
          petal length (cm) > 4.9: 2 (6 rows) *
        petal width (cm) > 1.7: 2 (46 rows) *
    """

    def __init__(self, trials: int = 1, rules: bool = False, winnow: bool = False) -> None:
        self.trials = trials
        self.rules = rules
        self.winnow = winnow

    def fit(self, X: Table, y: Values) -> Self:
        """Fits the model. `X` is an array of numbers, or a table that may also hold labels. NaN is a gap."""
        trials = whole_number("trials", self.trials, 1, MOST_TRIALS)
        rules, winnow = true_or_false("rules", self.rules), true_or_false("winnow", self.winnow)
        self.committee_, self.usage_ = fit_c50(self._training_data(X, y), trials, rules, winnow)
        self.trials_ = self.committee_.trials
        return self

    def predict(self, X: Table) -> NDArray[np.generic]:
        """Each row's class. As in R, one tree chooses before smoothing, so it need not be the most probable."""
        positions, _ = self._predicted(X)
        return self._labels(positions)

    def predict_proba(self, X: Table) -> Floats:
        """The probability of each of `classes_`."""
        _, probabilities = self._predicted(X)
        present = self._by_class(probabilities)
        # A rule set gives a share of an uncovered row also to categories of y that have no rows.
        return np.asarray(present / present.sum(axis=1, keepdims=True))

    @property
    def feature_importances_(self) -> Floats:
        """`usage_`, the percentage of training rows that use each column, scaled to a sum of 1, or all 0."""
        check_is_fitted(self)
        return self.usage_ / (self.usage_.sum() or 1)

    def _predicted(self, X: Table) -> tuple[Floats, Floats]:
        values = self._features(X).values
        return self.committee_.predictions(values, [self.trials_])[0]

    def __str__(self) -> str:
        return describing.text(self.committee_) if hasattr(self, "committee_") else repr(self)
