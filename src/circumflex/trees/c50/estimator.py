"""C5.0 as a scikit-learn estimator."""

from numbers import Real
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from circumflex.common.arguments import true_or_false, unusable, whole_number
from circumflex.common.arrays import Floats
from circumflex.stream import Seed, as_stream
from circumflex.tables.frames import Table, Values
from circumflex.trees.c50 import describing
from circumflex.trees.c50.fitting import CONTROL_SEEDS, MOST_TRIALS, fit_c50
from circumflex.trees.c50.forest import C50Trees
from circumflex.trees.c50.rule_book import C50Rules
from circumflex.trees.estimator import TreeClassifier
from circumflex.trees.outline import DRAWN_LEAVES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class C50Classifier(TreeClassifier):
    """C5.0 (Quinlan, 1993; Kuhn and Johnson, 2013), equal to R's `C50::C5.0()`.

    It splits on gain ratio, groups the levels of categorical columns, and sends a row with a missing value down
    every branch. Unlike R, it takes any label, and logical and one-level columns. It takes no costs.
    `print()` shows the first tree or rule set.

    Parameters
    ----------
    trials : int
        Rounds of boosting, from 1 to 100. Boosting can stop early: `trials_` is the number kept.
    rules : bool
        Whether to turn each tree into a set of rules.
    winnow : bool
        Whether to leave out, first, the columns that a trial tree on half of the rows has no use for.
    min_cases : int
        R's `minCases`: the fewest rows that two branches of a test must each have.
    cf : float
        R's `CF`, from 0 to 1. A lower one prunes more.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(C50Classifier().fit(X, y))
    C5.0 tree with 4 leaves (*)
    Each node shows its rows, then the shares of 0, 1, 2.
    <BLANKLINE>
    all rows: 0 (150 rows; 0.333 0.333 0.333)
      petal length (cm) <= 1.9: 0 (50 rows; 1.000 0.000 0.000) *
      petal length (cm) > 1.9: 1 (100 rows; 0.000 0.500 0.500)
        petal width (cm) <= 1.7: 1 (54 rows; 0.000 0.907 0.093)
          petal length (cm) <= 4.9: 1 (48 rows; 0.000 0.979 0.021) *
          petal length (cm) > 4.9: 2 (6 rows; 0.000 0.333 0.667) *
        petal width (cm) > 1.7: 2 (46 rows; 0.000 0.022 0.978) *
    """

    committee_: C50Trees | C50Rules
    usage_: Floats
    trials_: int

    def __init__(
        self, trials: int = 1, rules: bool = False, winnow: bool = False, min_cases: int = 2, cf: float = 0.25
    ) -> None:
        self.trials = trials
        self.rules = rules
        self.winnow = winnow
        self.min_cases = min_cases
        self.cf = cf

    def fit(self, X: Table, y: Values, sample_weight: Values | None = None, *, seed: Seed = None) -> Self:
        """Fits the model. `X` is an array of numbers, or a table that may also hold labels. NaN is a gap.

        The model does not depend on `seed`, but a `Stream` is advanced as `C5.0()` advances R's.
        """
        trials = whole_number("trials", self.trials, 1, MOST_TRIALS)
        rules, winnow = true_or_false("rules", self.rules), true_or_false("winnow", self.winnow)
        min_cases = whole_number("min_cases", self.min_cases, 1)
        if isinstance(self.cf, bool) or not isinstance(self.cf, Real) or not 0 <= float(self.cf) <= 1:
            raise unusable("cf", self.cf, "a number from 0 to 1")
        data = self._training_data(X, y, sample_weight)
        if seed is not None:
            as_stream(seed).integer(CONTROL_SEEDS)
        self.committee_, self.usage_ = fit_c50(data, trials, rules, winnow, min_cases, float(self.cf))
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

    def plot(self, trial: int = 0, leaves: int = DRAWN_LEAVES) -> "Figure":
        """Draws a trial's tree, down to the depth at which it has at most so many ends."""
        from circumflex.plots.tree import tree_plot

        check_is_fitted(self)
        return tree_plot(describing.outline(self.committee_, trial), leaves)

    def _predicted(self, X: Table) -> tuple[Floats, Floats]:
        values = self._features(X).values
        return self.committee_.predictions(values, [self.trials_])[0]

    def __str__(self) -> str:
        return describing.text(self.committee_) if hasattr(self, "committee_") else repr(self)
