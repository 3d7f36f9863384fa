"""CART as scikit-learn estimators."""

import math
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils.validation import check_is_fitted

from circumflex.common.arguments import unusable, whole_number
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.stream import Seed, as_stream
from circumflex.tables.frames import Table, Values
from circumflex.trees.cart import describing
from circumflex.trees.cart.fitting import grow, stopping
from circumflex.trees.cart.parms import checked_parms
from circumflex.trees.cart.tree import CartTree
from circumflex.trees.cart.validating import cross_validated
from circumflex.trees.estimator import TreeClassifier, TreeEstimator
from circumflex.trees.outline import DRAWN_LEAVES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Cart(TreeEstimator):
    tree_: CartTree

    def __init__(
        self,
        cp: float = 0.01,
        minsplit: int | None = None,
        minbucket: int | None = None,
        maxdepth: int = 30,
        parms: Mapping[str, object] | None = None,
        xval: int = 10,
    ) -> None:
        self.cp = cp
        self.minsplit = minsplit
        self.minbucket = minbucket
        self.maxdepth = maxdepth
        self.parms = parms
        self.xval = xval

    def fit(self, X: Table, y: Values, sample_weight: Values | None = None, *, seed: Seed = None) -> Self:
        """Grows the tree. `X` is an array of numbers, or a table that may also hold labels. NaN is a missing value.

        With a `seed`, it cross-validates `cp_table_` and draws as `rpart()` does. Without one, nothing is drawn.
        """
        if isinstance(self.cp, bool) or not isinstance(self.cp, Real) or not 0 <= self.cp < math.inf:
            raise InputError(f"cp={self.cp!r} is not usable: it must be a number of at least 0.")
        limits = stopping(self.minsplit, self.minbucket, self.maxdepth)
        parms, folds = checked_parms(self.parms), whole_number("xval", self.xval, 0)
        if folds == 1:
            raise unusable("xval", folds, "at least 2 folds, or 0 for no cross-validation")
        data, stream = self._training_data(X, y, sample_weight), None if seed is None else as_stream(seed)
        parms.check_outcome(data.y)
        if stream and folds:
            self.tree_ = cross_validated(data, float(self.cp), limits, parms, folds, stream)
        else:
            self.tree_ = grow(data, float(self.cp), limits, parms=parms)
        return self

    def apply(self, X: Table) -> Ints:
        """The node that predicts each row."""
        x = self._features(X)
        return self.tree_.ends(x).ravel()

    @property
    def cp_table_(self) -> pd.DataFrame:
        """The subtrees that a larger `cp` would give, as in R's `cptable`. It has `xerror` if `fit` had a seed."""
        check_is_fitted(self)
        return self.tree_.cp_table()

    @property
    def feature_importances_(self) -> Floats:
        """caret's `varImp`, scaled to a sum of 1. All are 0 if the tree has no split."""
        check_is_fitted(self)
        importance = self.tree_.importance()
        return importance / (importance.sum() or 1)

    def plot(self, leaves: int = DRAWN_LEAVES) -> "Figure":
        """Draws the tree, down to the depth at which it has at most so many ends."""
        from circumflex.plots.tree import tree_plot

        check_is_fitted(self)
        return tree_plot(describing.outline(self.tree_), leaves)

    def __str__(self) -> str:
        return describing.text(self.tree_) if hasattr(self, "tree_") else repr(self)


class CARTClassifier(_Cart, TreeClassifier):
    """A classification tree (Breiman, Friedman, Olshen and Stone, 1984), equal to R's `rpart(method="class")`.

    It splits on Gini impurity, groups the levels of categorical columns, and places rows with missing values by
    surrogate splits. Unlike R, it gives probabilities also when the last category of `y` has no rows. `print()` shows
    the tree.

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
    parms : dict or None
        `"prior"`: the classes' shares in the population. `"loss"`: the cost of each error, with a row for each true
        class. Both follow the order of y's levels. `"split"`: `"gini"` or `"information"`.
    xval : int
        The folds that give `cp_table_` its `xerror` and `xstd`, if `fit` has a seed. 0 draws nothing.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> print(CARTClassifier().fit(X, y))
    Classification tree with 3 leaves (*)
    Each node shows its rows, then the shares of 0, 1, 2.
    <BLANKLINE>
    all rows: 0 (150 rows; 0.333 0.333 0.333)
      petal length (cm) < 2.45: 0 (50 rows; 1.000 0.000 0.000) *
      petal length (cm) >= 2.45: 1 (100 rows; 0.000 0.500 0.500)
        petal width (cm) < 1.75: 1 (54 rows; 0.000 0.907 0.093) *
        petal width (cm) >= 1.75: 2 (46 rows; 0.000 0.022 0.978) *
    """

    def predict(self, X: Table) -> NDArray[np.generic]:
        """The commonest class in each row's leaf, or the least costly under `parms`."""
        nodes = self.apply(X)
        return self._labels(self.tree_.value[nodes])

    def predict_proba(self, X: Table) -> Floats:
        """The share of each of `classes_` in each row's leaf."""
        nodes = self.apply(X)
        return self._by_class(self.tree_.probabilities())[nodes]


class CARTRegressor(RegressorMixin, _Cart):  # type: ignore[misc]
    """A regression tree (Breiman, Friedman, Olshen and Stone, 1984), equal to R's `rpart(method="anova")`.

    It splits on the sum of squares. Its parameters, and the input it takes, are those of `CARTClassifier`,
    but `parms` must be None.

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
