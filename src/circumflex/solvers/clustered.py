"""The errors of a regression's coefficients where rows come in clusters, such as one person's answers."""

from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats, Ints

_ALONE = 1e-7  # what the other clusters know of a direction, below which it rests on one cluster


class ClusteredErrors(NamedTuple):
    standard_errors: Floats  # NaN for a coefficient that cannot be estimated without some one cluster
    df: Floats


def clustered_errors(basis: Floats, to_coefficients: Floats, residuals: Floats, clusters: Ints) -> ClusteredErrors:
    """The jackknife over clusters (Bell and McCaffrey, 2002), which unlike the plain sandwich holds with few of them.

    `basis` has orthonormal columns, and `to_coefficients` turns weights on them into coefficients. The degrees of
    freedom fall where a few clusters decide a coefficient (after Carter, Schnepel and Steigerwald, 2017).
    """
    units = np.abs(to_coefficients).max(axis=1)  # in these no square overflows
    to_coefficients = to_coefficients / units[:, None]
    squares, shares, squared_shares, rests_on_one = np.zeros((4, len(units)))
    members = np.split(np.argsort(clusters, kind="stable"), np.cumsum(np.unique(clusters, return_counts=True)[1])[:-1])
    for rows in members:
        left, singular, right = np.linalg.svd(basis[rows], full_matrices=False)
        loadings, of_others = to_coefficients @ right.T * singular, 1 - singular**2
        is_alone = of_others < _ALONE
        inflation = np.where(is_alone, 0, 1 / np.maximum(of_others, _ALONE))
        squares += (loadings @ (inflation * (residuals[rows] @ left))) ** 2
        share = loadings**2 @ inflation
        shares, squared_shares = shares + share, squared_shares + share**2
        rests_on_one += loadings**2 @ is_alone
    is_known = rests_on_one < _ALONE
    errors = np.where(is_known, units * np.sqrt(squares * (1 - 1 / len(members))), np.nan)
    return ClusteredErrors(errors, np.maximum(shares**2 / np.where(is_known, squared_shares, np.nan) - 1, 1))
