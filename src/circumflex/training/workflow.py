"""One fit from start to end: the formula's terms, class sampling, pre-processing, dummies and the model."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from circumflex.common.arrays import Ints
from circumflex.common.errors import FitError, InputError, listed
from circumflex.common.stored import stored
from circumflex.methods.base.method import Candidate, Context, Method, Model, Prediction
from circumflex.preprocessing.pipeline import Preprocessor, imputes
from circumflex.preprocessing.sampling import sampled
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.tables.formulas.design import Design, dummy_coded


@stored("Workflow")
@dataclass(frozen=True, eq=False)
class Workflow:
    """A fitted model with the steps that lead to it."""

    design: Design | None
    preprocessor: Preprocessor | None
    dummies: bool
    takes_gaps: bool
    model: Model

    def prepared(self, x: Features) -> Features:
        """The rows as the model sees them."""
        x = self.design.apply(x) if self.design else x
        x = self.preprocessor.apply(x) if self.preprocessor else x
        return dummy_coded(x) if self.dummies else x

    def predict(self, x: Features, n_classes: int, probabilities: bool) -> Prediction:
        """A row that the model cannot take stays in place, as missing."""
        usable = np.arange(len(x))
        if len(x):
            x = self.prepared(x)
            usable = usable if self.takes_gaps else np.flatnonzero(~x.gaps().any(axis=1))
        whole = Prediction(np.full(len(x), np.nan), np.full((len(x), n_classes), np.nan) if probabilities else None)
        if len(usable):
            part = self.model.predict(x.take(usable), probabilities)
            whole.values[usable] = part.values
            if whole.probabilities is not None:
                whole.probabilities[usable] = part.probabilities
        return whole


@dataclass(frozen=True, eq=False)
class Recipe:
    """All that is needed to fit any candidate on any rows."""

    method: Method
    data: Dataset  # the formula's columns, unless `design` must make them again for each fit
    design: Design | None
    sampling: Any
    steps: tuple[str, ...]
    step_options: Mapping[str, Any]
    class_probs: bool

    @property
    def relearns_design(self) -> bool:
        return self.design is not None and self.design.learns_from_rows

    def fit(self, rows: Ints, candidate: Candidate, stream: Stream, final: bool = False) -> Workflow:
        """Learns from these rows alone. The result takes rows of `data`, or if final, a new table's."""
        data, design = self.data, self.design if final else None
        if self.design is not None and self.relearns_design:
            design = self.design.relearned(data.x.take(rows))
            data, rows = Dataset(design.apply(data.x.take(rows)), data.y.take(rows)), np.arange(len(rows))
        data = sampled(data, rows, self.sampling, stream)
        preprocessor, data = self._preprocessed(data, self.steps)
        if self.steps and not self.method.takes_gaps and data.x.gaps().any():
            raise FitError("gaps remain after pre-processing: a column has too few values in these rows")
        model = self.method.fit(data, candidate, Context(stream, final, self.class_probs))
        return Workflow(design, preprocessor, not self.method.takes_factors, self.method.takes_gaps, model)

    def designed(self) -> Dataset:
        """All rows, with the formula's columns."""
        if self.design is not None and self.relearns_design:
            return replace(self.data, x=self.design.apply(self.data.x))
        return self.data

    def grid_data(self) -> Dataset:
        """What a default grid is made from. caret pre-processes it only for a method with several parameters."""
        steps = self.steps if len(self.method.parameters) > 1 or "tfidf" in self.steps else ()
        return self._preprocessed(self.designed(), steps)[1]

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

    def _preprocessed(self, data: Dataset, steps: tuple[str, ...]) -> tuple[Preprocessor | None, Dataset]:
        preprocessor = Preprocessor.learn(data.x, steps, self.step_options) if steps else None
        x = preprocessor.apply(data.x) if preprocessor else data.x
        return preprocessor, Dataset(x if self.method.takes_factors else dummy_coded(x), data.y)
