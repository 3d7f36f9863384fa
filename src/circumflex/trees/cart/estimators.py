"""CART as scikit-learn estimators."""

import math
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.tables.frames import Table, Values
from circumflex.trees.cart import describing
from circumflex.trees.cart.fitting import grow, stopping
from circumflex.trees.cart.tree import CartTree
from circumflex.trees.estimator import TreeClassifier, TreeEstimator


class _Cart(TreeEstimator):
    tree_: CartTree

    def __init__(
        self, cp: float = 0.01, minsplit: int | None = None, minbucket: int | None = None, maxdepth: int = 30
    ) -> None:
        self.cp = cp
        self.minsplit = minsplit
        self.minbucket = minbucket
        self.maxdepth = maxdepth

    def fit(self, X: Table, y: Values) -> Self:
        """Grows the tree. `X` is an array of numbers, or a table that may also hold labels. NaN is a gap."""
        if isinstance(self.cp, bool) or not isinstance(self.cp, Real) or not 0 <= self.cp < math.inf:
            raise InputError(f"cp={self.cp!r} is not usable: it must be a number of at least 0.")
        limits = stopping(self.minsplit, self.minbucket, self.maxdepth)
        self.tree_ = grow(self._training_data(X, y), float(self.cp), limits)
        return self

    def apply(self, X: Table) -> Ints:
        """The node that predicts each row."""
        x = self._features(X)
        return self.tree_.ends(x).ravel()

    @property
    def cp_table_(self) -> pd.DataFrame:
        """The subtrees that a larger `cp` would give: R's `cptable`, without its cross-validation."""
        check_is_fitted(self)
        return self.tree_.cp_table()

    @property
    def feature_importances_(self) -> Floats:
        """caret's `varImp`, scaled to a sum of 1. All are 0 if the tree has no split."""
        check_is_fitted(self)
        importance = self.tree_.importance()
        return importance / (importance.sum() or 1)

    def __str__(self) -> str:
        return describing.text(self.tree_) if hasattr(self, "tree_") else repr(self)


class CARTClassifier(_Cart, TreeClassifier):
    """A classification tree (Breiman, Friedman, Olshen and Stone, 1984), equal to R's `rpart(method="class")`.

    It splits on Gini impurity, groups the levels of categorical columns, and places rows with gaps by surrogate
    splits. Unlike R, it gives probabilities also when the last category of `y` has no rows. `print()` shows the tree.

    Parameters
    ----------
    cp : float
        A split stays only if it lowers the error by more than this share of the root's error.
    minsplit : int or None
        The fewest rows in a node that is split. None is 20, or three times `minbucket` if that is given.
    minbucket : int or None
        The fewest rows on either side of a split. None is a third of `minsplit`.
    maxdepth : int
        At most 30. The root has depth 0.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(CARTClassifier().fit(X, y))
    Classification tree with 3 leaves (*)
    <BLANKLINE>
    all rows: 0 (150 rows)
      petal length (cm) < 2.45: 0 (50 rows) *
      petal length (cm) >= 2.45: 1 (100 rows)
        petal width (cm) < 1.75: 1 (54 rows) *
        petal width (cm) >= 1.75: 2 (46 rows) *
    """

    def predict(self, X: Table) -> NDArray[np.generic]:
        """The commonest class in each row's leaf."""
        nodes = self.apply(X)
        return self._labels(self.tree_.value[nodes])

    def predict_proba(self, X: Table) -> Floats:
        """The share of each of `classes_` in each row's leaf."""
        nodes = self.apply(X)
        return self._by_class(self.tree_.probabilities())[nodes]


class CARTRegressor(RegressorMixin, _Cart):  # type: ignore[misc]
    """A regression tree (Breiman, Friedman, Olshen and Stone, 1984), equal to R's `rpart(method="anova")`.

    It splits on the sum of squares. Its parameters, and the input it takes, are those of `CARTClassifier`.

    Examples
    --------
    >>> X = pd.DataFrame({"task": ["read", "drive", "talk"] * 10})
    >>> print(CARTRegressor().fit(X, [4, 15, 6] * 10))
    Regression tree with 3 leaves (*)
    <BLANKLINE>
    all rows: 8.33333 (30 rows)
      task in {read, talk}: 5 (20 rows)
        task = read: 4 (10 rows) *
        task = talk: 6 (10 rows) *
      task = drive: 15 (10 rows) *
    """

    def predict(self, X: Table) -> Floats:
        """The mean of each row's leaf."""
        nodes = self.apply(X)
        return self.tree_.value[nodes]
