"""Linear regression: caret's "lm"."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from circumflex.common.arrays import Bools, Floats
from circumflex.common.display import lined_up
from circumflex.common.errors import FitError, InputError, listed
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import Counterpart, Difference, Usage
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, flag
from circumflex.solvers.clustered import clustered_errors
from circumflex.solvers.least_squares import least_squares
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.tables.formulas.design import dummy_coded

if TYPE_CHECKING:
    from statsmodels.iolib.summary import Summary

_R_ALIASING = 1e-7  # R drops a column when this share of its length is left
_COLUMNS = ["estimate", "std_error", "statistic", "p_value"]
_MADE_UP = "A sampler may have made up some of the rows, so no standard error holds."


def _meets_unseen_level(usage: Usage) -> bool:
    x = usage.data.x
    return not usage.by_formula and any(
        len(np.unique(x.values[rows, position])) < max(2, len(column.levels))
        for position, column in enumerate(x.columns)
        if column.is_factor
        for rows in usage.fitted_rows()
    )


def _has_huge_offset(usage: Usage) -> bool:
    x = np.ma.masked_invalid(usage.data.x.values)
    return bool(((x.std(axis=0) < 10 * _R_ALIASING * abs(x.mean(axis=0))) & (x.max(axis=0) > x.min(axis=0))).any())


LINEAR_DIFFERENCES = (
    Difference(
        "absent level",
        "Some model's training rows lack a level of a factor, or hold only one. R cannot predict that level, and "
        "averages only the resamples that it can score. circumflex scores them all, as R does with a formula.",
        _meets_unseen_level,
    ),
    Difference(
        "huge offset",
        "A column varies by under a millionth of its mean, as x + 1e9 does. R may drop it as aliased. circumflex "
        "keeps it, unless it varies only by rounding.",
        _has_huge_offset,
    ),
    Difference(
        "aliased term",
        "R omits an aliased term from the summary. circumflex shows it as missing, and names it.",
    ),
)
_DROPPED_ROWS = Difference(
    "missing values by x and y",
    "Given x and y, R drops the rows with missing values. circumflex refuses them, unless they are imputed or omitted.",
)


class Lm(Method):
    name = "lm"
    label = "Linear Regression"
    parameters = (flag("intercept", "intercept"),)
    counterpart = Counterpart(takes_factors=True, differences=(*LINEAR_DIFFERENCES, _DROPPED_ROWS))
    classifies = False
    takes_weights = True
    takes_factors = True  # their coding depends on the intercept

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"intercept": True}]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["intercept"],)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "LinearModel":
        intercept = candidate["intercept"]
        x = dummy_coded(data.x, intercept)
        data = weighted_rows(data if x is data.x else replace(data, x=x))
        solution = least_squares(data.x.values, data.y.values, intercept, weights=data.weights)
        return LinearModel(intercept, *solution, data)


def weighted_rows(data: Dataset) -> Dataset:
    """As in R, a row of weight 0 does not count towards the degrees of freedom."""
    if data.weights is None or data.weights.all():
        return data
    if not data.weights.any():
        raise FitError("every training row has a weight of 0")
    return data.take(np.flatnonzero(data.weights))


@stored("LinearModel")
@dataclass(frozen=True, eq=False)
class LinearModel(Model):
    """A least-squares fit: the `final_model` of `train(method="lm")`, and R's `lm` object.

    Unlike R, it keeps a predictor with a huge offset, such as a time stamp, and it names aliased columns in print.

    Examples
    --------
    >>> import circumflex as cx
    >>> table = pd.DataFrame({"y": [1, 3, 2, 5, 4, 7], "x": [1, 2, 3, 4, 5, 6]})
    >>> model = cx.train("y ~ x + I(2 * x)", table, method="lm", tr_control=cx.TrainControl(method="none")).final_model
    >>> model.coefficients.round(4).tolist()
    [0.0667, 1.0286, nan]
    """

    intercept: bool
    shifted_coefficients: Floats  # of the columns less their offsets
    offsets: Floats
    triangle: Floats
    residual_norm: float
    data: Dataset

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        estimates = np.where(self._kept, self.shifted_coefficients, 0.0)
        first = int(self.intercept)
        # Unlike BLAS, einsum gives a row the same sum wherever it stands.
        sums = np.einsum("ij,j->i", dummy_coded(x, self.intercept).values - self.offsets[first:], estimates[first:])
        return Prediction(sums + estimates[0] if self.intercept else sums)

    @property
    def coefficients(self) -> pd.Series:
        """R's `coef()`: an estimate for each term, missing where the term is aliased."""
        estimates = self.shifted_coefficients.copy()
        estimates[:1] -= np.nansum(self.offsets * estimates)
        return pd.Series(estimates, index=self._terms, name="estimate")

    @property
    def aliased(self) -> list[str]:
        """The terms that earlier terms determine. They have no estimate, and count as 0 in predictions."""
        return [term for term, kept in zip(self._terms, self._kept, strict=True) if not kept]

    def coefficient_table(self) -> pd.DataFrame:
        """R's `coef(summary())`, with a row of missing values for each aliased term.

        Unlike R's, the errors count people if the fit has `groups`. Rows made up by SMOTE or another sampler leave no
        errors.
        """
        table = self._classical_table() if self._has_independent_rows else self._table_by_respondent()
        return table[_COLUMNS]

    def summary(self) -> "Summary":
        """statsmodels' summary of the fit. Its diagnostics need independent rows, and are left out otherwise."""
        if not 0 < self._kept.sum() < len(self.data):
            raise InputError(
                f"A summary needs at least one term and more rows than terms, but the model has {self._kept.sum()} "
                f"terms for {len(self.data)} rows. See .coefficients instead."
            )
        terms = [term for term, kept in zip(self._terms, self._kept, strict=True) if kept]
        if self._has_independent_rows:
            summary = self._results().summary(yname=self.data.y.name, xname=terms)
        else:
            summary = self._summary_by_respondent(terms)
        if notes := [note for note in (summary.extra_txt, *self._notes()) if note]:
            summary.add_extra_txt(notes)
        return summary

    def importance(self) -> Importance:
        statistics = self._classical_table()["statistic"][self._kept].iloc[int(self.intercept) :]
        return Importance(list(statistics.index), np.abs(statistics.to_numpy())[:, None])

    def size(self) -> Size:
        return Size(int(self._kept.sum()), "terms")

    def check(self) -> None:
        arrays = (self.shifted_coefficients, self.offsets, self.triangle)
        if not (
            all(isinstance(array, np.ndarray) and array.dtype == np.float64 for array in arrays)
            and isinstance(self.intercept, bool)
            and isinstance(self.residual_norm, float)
            and isinstance(self.data, Dataset)
            and self.shifted_coefficients.shape == self.offsets.shape == (len(self._terms),)
            and self.triangle.shape == (self._kept.sum(),) * 2
            and np.diag(self.triangle).all()
        ):
            raise InputError("The linear model in this file is damaged. Train it and save it again.")

    def __str__(self) -> str:
        lines = [f"Linear model of {self.data.y.name}, fitted to {len(self.data)} rows", ""]
        lines.append(pd.Series(lined_up(self.coefficients, 6, "aliased"), self._terms).to_string())
        if self.aliased:
            lines += ["", self._aliasing_note()]
        return "\n".join(lines)

    __repr__ = __str__

    @property
    def _kept(self) -> Bools:
        return ~np.isnan(self.shifted_coefficients)

    @property
    def _terms(self) -> Sequence[str]:
        return ["(Intercept)"] * self.intercept + self.data.x.names

    def _aliasing_note(self) -> str:
        return f"Left out as aliased (all zero, or determined by earlier terms): {listed(self.aliased, most=50)}."

    def _notes(self) -> list[str]:
        return [self._aliasing_note()] if self.aliased else []

    @property
    def _has_independent_rows(self) -> bool:
        groups = self.data.groups
        return not self.data.is_synthetic and (groups is None or len(np.unique(groups)) == len(groups))

    def _classical_table(self) -> pd.DataFrame:
        table = np.full((len(self._kept), 4), np.nan)
        if self._kept.any():
            units = np.abs(np.diag(self.triangle))  # in these no variance overflows
            results = self._results(units)
            estimates, errors = results.params / units, results.bse / units
            with np.errstate(divide="ignore", invalid="ignore"):  # a perfect fit has no error to divide by
                table[self._kept] = np.column_stack([estimates, errors, results.tvalues, results.pvalues])
        return pd.DataFrame(table, index=self._terms, columns=_COLUMNS)

    def _table_by_respondent(self) -> pd.DataFrame:
        from scipy import special

        errors, df = np.full((2, len(self._kept)), np.nan)
        if self.data.groups is not None and self._kept.any():
            weights, residuals = self._working_rows()
            basis, triangle = np.linalg.qr((self._design - self.offsets[self._kept]) * np.sqrt(weights)[:, None])
            inverse = np.linalg.inv(triangle)
            inverse[0] -= self.offsets[self._kept] @ inverse
            clustered = clustered_errors(basis, inverse, residuals * np.sqrt(weights), self.data.groups)
            errors[self._kept], df[self._kept] = clustered
        table = self.coefficients.to_frame().assign(std_error=errors)
        table["statistic"] = table["estimate"] / table["std_error"]
        table["p_value"] = 2 * special.stdtr(df, -table["statistic"].abs())
        return table.assign(reach=errors * special.stdtrit(df, 0.975))

    def _summary_by_respondent(self, terms: list[str]) -> Any:
        from statsmodels.iolib.summary import Summary, summary_params

        *columns, reach = self._table_by_respondent()[self._kept].to_numpy().T
        intervals = np.column_stack([columns[0] - reach, columns[0] + reach])
        summary = Summary()
        summary.tables.append(summary_params((None, *columns, intervals), self.data.y.name, terms))
        people = None if self.data.groups is None else len(np.unique(self.data.groups))
        summary.add_extra_txt([f"Errors are from the jackknife over {people} respondents." if people else _MADE_UP])
        return summary

    def _working_rows(self) -> tuple[Floats, Floats]:
        """Each row's weight and residual in the least squares that gave the fit."""
        weights = np.ones(len(self.data)) if self.data.weights is None else self.data.weights
        return weights, self.data.y.values - self.predict(self.data.x).values

    @property
    def _design(self) -> Floats:
        return np.column_stack([np.ones((len(self.data), int(self.intercept))), self.data.x.values])[:, self._kept]

    def _results(self, units: Floats | float = 1.0) -> Any:
        """statsmodels' results around our estimates, since its own solver loses columns in very unequal units."""
        from statsmodels.regression.linear_model import OLS, WLS, OLSResults

        design = self._design
        rows, rank = design.shape
        y, weights = self.data.y.values, self.data.weights
        kind = OLS if weights is None else functools.partial(WLS, weights=weights)
        model = kind(y, design / units, hasconst=self.intercept)
        model.rank, model.df_model, model.df_resid = rank, rank - self.intercept, rows - rank
        inverse = np.linalg.inv(self.triangle)
        inverse[0] -= self.offsets[self._kept] @ inverse
        inverse *= np.reshape(units, (-1, 1))
        results = OLSResults(model, self.coefficients.to_numpy()[self._kept] * units, inverse @ inverse.T)
        results.scale = self.residual_norm**2 / (rows - rank) if rows > rank else np.nan
        return results
