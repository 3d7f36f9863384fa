"""Ordinal regression with cumulative links (McCullagh, 1980), on statsmodels: caret's "polr"."""

import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats
from circumflex.common.display import in_columns
from circumflex.common.errors import InputError, listed
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import ABSENT_CLASS, Counterpart
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, choice
from circumflex.methods.lm import weighted_rows
from circumflex.solvers.near_ties import drawn_leaders
from circumflex.solvers.ordinal import LINKS, fit_ordinal
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label
from circumflex.tables.levels import collated


class Polr(Method):
    name = "polr"
    label = "Ordered Logistic or Probit Regression"
    parameters = (choice("method", "Link", *LINKS),)
    counterpart = Counterpart(
        ("MASS",),
        tolerance=2e-3,
        caveat="R stops a little short of the maximum, so a row on the border of two classes can change sides.",
        differences=(ABSENT_CLASS,),
        takes_factors=True,
    )
    regresses = False
    takes_weights = True

    def check_data(self, data: Dataset) -> None:
        y = data.y
        are_words = any(isinstance(level, str) for level in y.levels)
        if not y.ordered and are_words and len(y.levels) > 2 and list(y.levels) == collated(y.levels):
            raise InputError(
                f"polr needs the classes in order, but those of {y.name!r} are merely alphabetical: "
                f"{listed(y.levels)}. Give their order with pd.Categorical(values, [...], ordered=True)."
            )

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"method": link} for link in LINKS]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"method": link} for link in stream.sample(list(LINKS), length, replace=True).tolist()]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (sorted(LINKS).index(candidate["method"]),)  # none is simpler, and caret's ties go by name

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        data = weighted_rows(data)
        classes, link = Classes.of(data.y), candidate["method"]
        ranks = np.searchsorted(classes.met, data.y.codes)
        solution = fit_ordinal(data.x.values, ranks, data.weights, link, with_errors=context.final)
        return OrdinalModel(classes, data.y.levels, tuple(data.x.names), link, *solution)


@stored("OrdinalModel")
@dataclass(frozen=True, eq=False, repr=False)
class OrdinalModel(Model):
    """The `final_model` of `train(method="polr")`. A positive coefficient speaks for the later classes."""

    classes: Classes
    levels: tuple[Label, ...]
    names: tuple[str, ...]
    link: str
    slopes: Floats  # NaN for an aliased column
    cuts: Floats
    errors: Floats  # of the slopes, as if the rows were independent; they serve only the importance
    draws_for_probabilities = False

    @property
    def coefficients(self) -> pd.Series:
        return pd.Series(self.slopes, list(self.names), name="estimate")

    @property
    def thresholds(self) -> pd.Series:
        """R's `zeta`."""
        met = [self.levels[code] for code in self.classes.met]
        return pd.Series(self.cuts, [f"{low}|{high}" for low, high in itertools.pairwise(met)], name="estimate")

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self.classes.prediction(self._shares(x), probabilities)

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        shares = self._shares(x)
        return self.classes.prediction(
            shares, probabilities, np.eye(len(self.classes))[drawn_leaders(shares, stream.words)]
        )

    def importance(self) -> Importance:
        return Importance(self.names, np.nan_to_num(np.abs(self.slopes / self.errors))[:, None])

    def size(self) -> Size:
        return Size(int(np.isfinite(self.slopes).sum()) + len(self.cuts), "terms")

    def check(self) -> None:
        require_sound(self.link in LINKS and is_array(self.cuts, len(self.classes) - 1))
        require_sound(is_array(self.slopes, len(self.names)) and is_array(self.errors, len(self.names)))

    def _shares(self, x: Features) -> Floats:
        below = LINKS[self.link].cdf(self.cuts - np.einsum("ij,j->i", x.values, np.nan_to_num(self.slopes))[:, None])
        return np.diff(below, axis=1, prepend=0, append=1)

    def __repr__(self) -> str:
        parts = {"Coefficients": self.coefficients, "Thresholds": self.thresholds}
        tables = [
            f"{title}:\n{in_columns(part.to_frame(), 6, 'aliased').to_string(header=False)}"
            for title, part in parts.items()
        ]
        return "\n\n".join([f"Ordinal regression with the {self.link} link", *tables])
