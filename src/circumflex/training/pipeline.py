"""One fit from start to end: the formula's terms, class sampling, pre-processing, dummies and the model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.common.errors import FitError, InputError, listed
from circumflex.common.stored import stored
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, Setting
from circumflex.preprocessing.pipeline import Preprocessor, imputes
from circumflex.preprocessing.sampling import sampled
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.tables.formulas.design import Design, dummy_coded


@stored("Preparation")
@dataclass(frozen=True, eq=False)
class Preparation:
    """The learned steps that lead up to a model."""

    design: Design | None
    preprocessor: Preprocessor | None
    dummies: bool

    def apply(self, x: Features) -> Features:
        x = self.design.apply(x) if self.design else x
        x = self.preprocessor.apply(x) if self.preprocessor else x
        return dummy_coded(x) if self.dummies else x


@stored("FittedPipeline")
@dataclass(frozen=True, eq=False)
class FittedPipeline:
    """A fitted model with the steps that lead to it. It takes the table's own columns."""

    preparation: Preparation
    takes_gaps: bool
    model: Model

    def predict(self, x: Features, n_classes: int, probabilities: bool, stream: Stream | None = None) -> Prediction:
        """A row that the model cannot take stays in place, as missing. Given a stream, it draws as R does."""
        usable = np.arange(len(x))
        if len(x):
            x = self.preparation.apply(x)
            usable = usable if self.takes_gaps else np.flatnonzero(~x.gaps().any(axis=1))
        whole = Prediction(np.full(len(x), np.nan), np.full((len(x), n_classes), np.nan) if probabilities else None)
        if len(usable):
            model, x = self.model, x.take(usable)
            part = model.predict_drawing(x, probabilities, stream) if stream else model.predict(x, probabilities)
            whole.values[usable] = checked_prediction(part, len(x), n_classes, probabilities).values
            if whole.probabilities is not None:
                whole.probabilities[usable] = part.probabilities
        return whole


class Prepared(NamedTuple):
    preparation: Preparation  # for further rows of the pipeline's data
    data: Dataset  # as the model sees it


@dataclass(frozen=True, eq=False)
class Pipeline:
    """All that is needed to fit any candidate on any rows."""

    method: Method
    data: Dataset  # the formula's columns, unless `design` must make them again for each fit
    design: Design | None
    sampling: object
    steps: tuple[str, ...]
    step_options: Mapping[str, Setting]
    class_probs: bool

    def prepare(self, rows: Ints, stream: Stream) -> Prepared:
        """Learns from these rows alone."""
        data, design = self.data, None
        if self.design is not None and self.design.learns_from_rows:
            data, rows = data.take(rows), np.arange(len(rows))
            design = self.design.relearned(data.x)
            data = replace(data, x=design.apply(data.x))
        prepared = self._preprocessed(design, sampled(data, rows, self.sampling, stream), self.steps)
        if self.steps and not self.method.takes_gaps and prepared.data.x.gaps().any():
            raise FitError("missing values remain after pre-processing: a column has too few values in these rows")
        return prepared

    def fit(self, candidate: Candidate, stream: Stream) -> FittedPipeline:
        """The final fit, on all rows."""
        preparation, data = self.prepare(np.arange(len(self.data)), stream)
        model = self.method.fit(data, candidate, Context(stream, final=True, class_probs=self.class_probs))
        preparation = replace(preparation, design=preparation.design or self.design)
        return FittedPipeline(preparation, self.method.takes_gaps, model)

    def designed(self) -> Dataset:
        """All rows, with the formula's columns."""
        if self.design is not None and self.design.learns_from_rows:
            return replace(self.data, x=self.design.apply(self.data.x))
        return self.data

    @property
    def grid_steps(self) -> tuple[str, ...]:
        """caret pre-processes the data for a default grid only if the method has several parameters."""
        return self.steps if len(self.method.parameters) > 1 or "tfidf" in self.steps else ()

    def grid_data(self) -> Dataset:
        return self._preprocessed(None, self.designed(), self.grid_steps).data

    def refuse_gaps(self, columns: Features, allowed: bool) -> None:
        """`columns` are the table's own, which the message names."""
        gaps = columns.gaps()
        if allowed and imputes(self.steps):
            gaps &= [c.kind == "text" or (c.kind != "numeric" and self.design is None) for c in columns.columns]
        if gaps.any() and not (allowed and self.method.takes_gaps):
            names = [columns.names[position] for position in np.flatnonzero(gaps.any(axis=0))]
            impute = 'or impute numbers with pre_process=["medianImpute"]'
            raise InputError(
                f"{gaps.any(axis=1).sum()} rows have missing values, in {listed(names, 20)}, which "
                f"{self.method.name if allowed else 'na_action'} does not allow. "
                f'Set na_action="omit" to leave those rows out, {impute}.'
            )

    def _preprocessed(self, design: Design | None, data: Dataset, steps: tuple[str, ...]) -> Prepared:
        preprocessor = Preprocessor.learn(data.x, steps, self.step_options) if steps else None
        dummies = not self.method.takes_factors
        x = Preparation(None, preprocessor, dummies).apply(data.x)
        return Prepared(Preparation(design, preprocessor, dummies), data if x is data.x else replace(data, x=x))


def checked_prediction(prediction: Prediction, rows: int, n_classes: int, probabilities: bool) -> Prediction:
    """A user's model may return anything, and compiled code reads it next."""
    if (
        not isinstance(prediction, Prediction)
        or getattr(prediction.values, "shape", None) != (rows,)
        or (probabilities and getattr(prediction.probabilities, "shape", None) != (rows, n_classes))
    ):
        wanted = f" and an array of {rows} × {n_classes} probabilities" if probabilities else ""
        raise InputError(f"The model's predict() must return a cx.Prediction with an array of {rows} values{wanted}.")
    return prediction
