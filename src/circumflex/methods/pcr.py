"""Regression on principal components (Massy, 1965): caret's "pcr"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.components import ComponentMethod
from circumflex.methods.base.counterpart import ONE_PREDICTOR, Counterpart, Difference, Usage
from circumflex.methods.base.method import Context
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, flag, only
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.tables.formulas.design import dummy_coded

_ALIASED = 1e-10  # a singular value of the standardised columns, beside the largest


def _rank(x: Floats) -> int:
    """Of the centred columns, whatever their units."""
    return int(np.linalg.matrix_rank(Units.of(x, ddof=1).standard(x), rtol=_ALIASED))


def _passes_the_rank(usage: Usage) -> bool:
    x, most = dummy_coded(usage.prepared).values, max(candidate["ncomp"] for candidate in usage.grid)
    return any(_rank(x[rows]) < most for rows in usage.fitted_rows())


def _scales_a_constant(usage: Usage) -> bool:
    x = dummy_coded(usage.prepared).values
    return bool(usage.options.get("scale")) and any(not np.ptp(x[rows], axis=0).all() for rows in usage.fitted_rows())


_DIFFERENCES = (
    ONE_PREDICTOR,
    Difference(
        "more components than the rank",
        "Some model's training rows have fewer components than ncomp. R fails, or divides by rounding noise. "
        "circumflex uses those that there are.",
        _passes_the_rank,
        stops_r=True,
    ),
    Difference(
        "scaled constant",
        "A column is constant in some model's training rows, so R cannot scale it, and fails. circumflex ignores the "
        "column.",
        _scales_a_constant,
        stops_r=True,
    ),
)


class Pcr(ComponentMethod):
    name = "pcr"
    label = "Principal Component Analysis"
    fixed_options = (
        flag("scale", "Whether columns are standardised"),
        only("center", True),
        only("validation", "none"),
    )
    counterpart = Counterpart(("pls",), differences=_DIFFERENCES, takes_factors=True, needs_two_levels=True)
    classifies = False
    takes_factors = True  # caret counts a factor as one column

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        drawn = stream.sample(max(len(data.x.columns) - 1, 1), length, replace=True)
        return [{"ncomp": ncomp + 1} for ncomp in drawn.tolist()]

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        x, y = dummy_coded(data.x), data.y.values
        units = Units.of(x.values, ddof=1)
        spreads = units.spreads if self.options.get("scale") else np.ones(len(x.columns))
        # A triangle has the components of the whole table, and is quicker to decompose.
        triangle = np.asarray(np.linalg.qr(np.column_stack([units.standard(x.values), y - y.mean()]), "r"))
        standard, outcome = triangle[:, :-1], triangle[:, -1]
        count = min(candidate["ncomp"], len(data.x.columns), np.linalg.matrix_rank(standard, rtol=_ALIASED))
        left, lengths, directions = np.linalg.svd(standard * (units.spreads / spreads), full_matrices=False)
        terms = directions[:count] * (outcome @ left[:, :count] / lengths[:count])[:, None] / spreads
        return PcrModel(tuple(x.names), units.centres, float(y.mean()), terms)


@stored("PcrModel")
@dataclass(frozen=True, eq=False)
class PcrModel(Model):
    """The `final_model` of `train(method="pcr")`."""

    names: tuple[str, ...]
    x_means: Floats
    y_mean: float
    terms: Floats  # [component, column]: what each component adds to the slopes

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self._predict(dummy_coded(x).values - self.x_means, len(self.terms))

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        centred = dummy_coded(x).values - self.x_means
        return [self._predict(centred, candidate["ncomp"]) for candidate in candidates]

    @property
    def coefficients(self) -> pd.Series:
        """The intercept and the slopes, in the columns' own units."""
        slopes = self.terms.sum(axis=0)
        return pd.Series([self.y_mean - self.x_means @ slopes, *slopes], ["(Intercept)", *self.names], name="estimate")

    def check(self) -> None:
        require_sound(is_array(self.x_means, len(self.names)) and is_array(self.terms, None, len(self.names)))

    def __str__(self) -> str:
        title = f"Regression on {len(self.terms)} principal component{'s' * (len(self.terms) != 1)}"
        return f"{title}\n\n{self.coefficients.to_string(max_rows=60, float_format='{:.6g}'.format)}"

    __repr__ = __str__

    def _predict(self, centred: Floats, ncomp: int) -> Prediction:
        return Prediction(np.einsum("ij,j->i", centred, self.terms[:ncomp].sum(axis=0)) + self.y_mean)
