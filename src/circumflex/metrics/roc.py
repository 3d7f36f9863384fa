"""ROC curves, with the interval and the test of DeLong, DeLong and Clarke-Pearson (1988), as in R's pROC."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from circumflex.common.arguments import named_arguments, one_of, true_or_false, unusable
from circumflex.common.arrays import Floats, Ints
from circumflex.common.display import Part, Printable, p_clause
from circumflex.common.errors import InputError
from circumflex.metrics.scored import Resampling, Scored, scored
from circumflex.tables.encoded import Label
from circumflex.tables.frames import Table, Values

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_UPPER = 0.975
# In resampling, two rows each train the model that scores the other. Where a model, or the difference between two,
# is only fitted noise, that more than doubles the variance. It fades as skill stands clear, over these standard errors.
_CROSSED = 2.5
_CLEAR_SKILL = (3, 6)


class Interval(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True, eq=False, repr=False)
class RocCurve(Printable):
    """A ROC curve, with its area."""

    scored: Scored

    @property
    def positive(self) -> Label:
        """The event."""
        return self.scored.positive

    @property
    def auc(self) -> float:
        """The area under the curve."""
        return float(_placements(self.scored)[self.scored.is_positive].mean())

    @property
    def interval(self) -> Interval:
        """DeLong's 95% interval, wider for a fit of little skill. It is missing if a class has only one person."""
        variance = _variance(self.scored, _influences(self.scored))
        if self.scored.is_resampled and variance > 0:
            variance *= float(np.interp((self.auc - 0.5) / math.sqrt(variance), _CLEAR_SKILL, (_CROSSED, 1)))
        margin = _quantile(_df(self.scored)) * math.sqrt(variance)
        return Interval(*np.clip([self.auc - margin, self.auc + margin], 0, 1).tolist())

    @property
    def table(self) -> pd.DataFrame:
        """The `specificity` and `sensitivity` at each `threshold`. A score at or above it is called positive."""
        scores, is_positive = self.scored.scores, self.scored.is_positive
        distinct = np.unique(scores)
        cuts = np.append(distinct, np.inf)
        middles = distinct[:-1] / 2 + distinct[1:] / 2
        # Between neighbouring doubles the middle may round down, and would then call the lower one positive.
        middles = np.where(middles > distinct[:-1], middles, distinct[1:])
        positives, negatives = np.sort(scores[is_positive]), np.sort(scores[~is_positive])
        return pd.DataFrame(
            {
                "threshold": [-np.inf, *middles, np.inf],
                "specificity": np.searchsorted(negatives, cuts) / len(negatives),
                "sensitivity": (len(positives) - np.searchsorted(positives, cuts)) / len(positives),
            }
        )

    @named_arguments
    def best(self, best_method: str = "youden", cost: float = 1.0, prevalence: float = 0.5) -> pd.DataFrame:
        """Every row of the table that is best: pROC's `coords(curve, "best")`.

        Parameters
        ----------
        best_method : {"youden", "closest.topleft"}
            The largest sum of sensitivity and specificity, or the least distance from the perfect corner.
        cost, prevalence : float
            What a missed case costs beside a false alarm, and the share of cases: pROC's `best.weights`.
        """
        for name, value, high in (("cost", cost, math.inf), ("prevalence", prevalence, 1)):
            if not isinstance(value, int | float) or not 0 < value < high:
                raise unusable(name, value, f"a number between 0 and {high}")
        table, weight = self.table, (1 - prevalence) / (cost * prevalence)
        if one_of("best_method", best_method, ("youden", "closest.topleft")) == "youden":
            merit = table["sensitivity"] + weight * table["specificity"]
        else:
            merit = -((1 - table["sensitivity"]) ** 2 + weight * (1 - table["specificity"]) ** 2)
        return table[merit == merit.max()].reset_index(drop=True)

    def plot(self, *others: "RocCurve", labels: Sequence[str] | None = None) -> "Figure":
        """This curve, and any others on the same axes."""
        from circumflex.plots.curves import roc_plot

        curves = [self, *(_checked(other, "plot") for other in others)]
        if labels is not None and (isinstance(labels, str) or len(labels) != len(curves)):
            raise unusable("labels", labels, f"a list of {len(curves)} names, one for each curve")
        return roc_plot(curves, labels or [curve.scored.name for curve in curves])

    def _parts(self) -> list[Part]:
        is_positive, (low, high) = self.scored.is_positive, self.interval
        lines = [
            f"ROC curve of {self.scored.name}, where a higher value speaks for {self.positive!r}",
            f"Predictions: {is_positive.sum():,} of that class and {(~is_positive).sum():,} of the other",
            f"Area under the curve: {self.auc:.4f}",
            f"95% CI: {low:.4f} to {high:.4f} (DeLong)" if low == low else "95% CI: none, as a class has one person",
        ]
        return [lines, " ".join(self.scored.notes)]


@named_arguments
def roc(
    observed: Values | Resampling | str,
    scores: Values | Table | None = None,
    positive: Label | None = None,
    *,
    groups: Values | None = None,
) -> RocCurve:
    """The ROC curve of scores for two classes, with its area and DeLong's interval: pROC's `roc` and `ci.auc`.

    A higher score always speaks for the positive class. pROC picks the direction from the outcome, which inflates
    weak scores and hides reversed ones. A missing value is an error, not a row dropped.

    Parameters
    ----------
    observed : array-like, or a fit
        `roc(fit)` pools the held-out probabilities of the chosen candidate.
    scores : array-like
        Any numbers, or the table that `predict_proba` gives.
    positive : label, optional
        By default the class that the column of scores is named after, or else the second level, as in pROC. For a fit
        it is the first level, as in caret.
    groups : array-like, optional
        Each row's respondent, so that an interval or a test counts each person once.

    Examples
    --------
    >>> curve = roc(["no", "no", "yes", "yes"], [0.1, 0.4, 0.35, 0.8], positive="yes")
    >>> curve.auc
    0.75
    """
    first, *others = scored("roc", observed, scores, positive, groups, default=1)
    if others:
        raise InputError("roc takes one column of scores. Make a curve for each, and draw them with a.plot(b).")
    return RocCurve(first)


@dataclass(frozen=True, repr=False)
class RocTest(Printable):
    """DeLong's test of two areas.

    Attributes
    ----------
    areas : pair of float
        Those of the two curves.
    difference : float
        The first area less the second.
    interval : pair of float
        The 95% interval of the difference.
    statistic : float
        Z, or t.
    df : float
        The degrees of freedom, which are infinite for a Z.
    p_value : float
        Two-sided.
    paired : bool
        Whether the curves were taken to come from the same rows.
    """

    areas: tuple[float, float]
    difference: float
    interval: Interval
    statistic: float
    df: float
    p_value: float
    paired: bool

    def _parts(self) -> list[Part]:
        statistic = f"Z = {self.statistic:.4f}" if math.isinf(self.df) else f"t({self.df:.1f}) = {self.statistic:.4f}"
        return [
            [
                f"DeLong's test for two {'paired' if self.paired else 'unpaired'} ROC curves",
                "Areas: {:.4f} and {:.4f}".format(*self.areas),
                "Difference: {:.4f} (95% CI {:.4f} to {:.4f})".format(self.difference, *self.interval),
                f"{statistic}, {p_clause(self.p_value)}",
            ]
        ]


@named_arguments
def roc_test(a: RocCurve, b: RocCurve, paired: bool | None = None) -> RocTest:
    """DeLong's two-sided test of whether two curves have the same area: pROC's `roc.test`.

    Curves are paired if their rows have the same index and the same classes. `paired=False` says that they are
    different samples all the same.

    Examples
    --------
    >>> classes = [0, 0, 0, 1, 1, 1]
    >>> round(roc_test(roc(classes, [1, 2, 4, 3, 5, 6]), roc(classes, [1, 5, 4, 3, 2, 6])).p_value, 3)
    0.221
    """
    one, other = _checked(a, "roc_test").scored, _checked(b, "roc_test").scored
    partners = _partners(one, other)
    if paired is not None and true_or_false("paired", paired) and partners is None:
        raise InputError("These curves have other rows or other classes, so they cannot be paired. Leave paired out.")
    if is_paired := partners is not None and paired is not False:
        clustered = min(one, other, key=lambda curve: len(np.unique(curve.people)))
        differences = _influences(one) - _influences(other)[partners]
        differences = differences if clustered is one else differences[np.argsort(partners)]
        variance, df = _variance(clustered, differences), _df(clustered)
    else:
        parts = np.array([_variance(curve, _influences(curve)) for curve in (one, other)])
        sizes = np.array([len(np.unique(curve.people)) for curve in (one, other)])
        variance = float(parts.sum())
        df = float(variance**2 / np.sum(parts**2 / (sizes - 1))) if variance else math.inf
    if math.isnan(variance):
        raise InputError("DeLong's test needs at least two people of each class. Score more rows.")
    difference = a.auc - b.auc
    error = math.sqrt(variance * (_CROSSED if one.is_resampled or other.is_resampled else 1))
    statistic = difference / error if error else math.copysign(math.inf, difference) if difference else 0.0
    p_value = 2 * float(special.ndtr(-abs(statistic)) if math.isinf(df) else special.stdtr(df, -abs(statistic)))
    interval = Interval(difference - _quantile(df) * error, difference + _quantile(df) * error)
    return RocTest((a.auc, b.auc), difference, interval, statistic, df, p_value, is_paired)


def _checked(curve: object, taker: str) -> RocCurve:
    if not isinstance(curve, RocCurve):
        raise InputError(f"{taker} takes what roc() returns, not {type(curve).__name__}. Pass cx.roc(...).")
    return curve


def _partners(one: Scored, other: Scored) -> Ints | None:
    """For each entry of one curve, the other's entry for the same row in the same resample."""
    ours, theirs = (pd.MultiIndex.from_arrays([curve.rows.to_flat_index(), curve.resamples]) for curve in (one, other))
    if ours.equals(theirs):
        partners = np.arange(len(ours))
    elif len(ours) == len(theirs) and ours.is_unique and theirs.is_unique:
        partners = theirs.get_indexer(ours)
    else:
        return None
    agree = one.is_positive == other.is_positive[partners]
    return partners if partners.min() >= 0 and np.all(agree == (one.positive == other.positive)) else None


def _placements(curve: Scored) -> Floats:
    """For each entry, the share of the other class that it is ranked rightly against, ties counting half."""
    placements = np.empty(len(curve.scores))
    for own, sign in ((curve.is_positive, 1), (~curve.is_positive, -1)):
        scores, others = sign * curve.scores[own], np.sort(sign * curve.scores[~own])
        beaten = np.searchsorted(others, scores, "left") + np.searchsorted(others, scores, "right")
        placements[own] = beaten / (2 * len(others))
    return placements


def _influences(curve: Scored) -> Floats:
    """How far each entry moves the area. Their squares add up to DeLong's variance."""
    influences = _placements(curve)
    for own in (curve.is_positive, ~curve.is_positive):
        people = len(np.unique(curve.people[own]))
        unbiased = math.sqrt(people / (people - 1)) if people > 1 else math.nan
        influences[own] = (influences[own] - influences[own].mean()) * unbiased / own.sum()
    return influences


def _variance(curve: Scored, influences: Floats) -> float:
    """A person's rows add up (Obuchowski, 1997), and the resamples that hold that person out are averaged.

    Squaring comes before that average: repeats on the same people are no new evidence.
    """
    cells, cell_of = np.unique(np.column_stack([curve.people, curve.resamples]), axis=0, return_inverse=True)
    totals, times_held_out = np.bincount(cell_of.ravel(), influences), np.bincount(cells[:, 0])
    return float(totals**2 @ times_held_out[cells[:, 0]])


def _df(curve: Scored) -> float:
    """DeLong's normal law, unless people have several rows in one resample: then there may be few of them."""
    cells = len(np.unique(np.column_stack([curve.people, curve.resamples]), axis=0))
    return math.inf if cells == len(curve.people) else len(np.unique(curve.people)) - 1


def _quantile(df: float) -> float:
    return float(special.ndtri(_UPPER) if math.isinf(df) else special.stdtrit(df, _UPPER))
