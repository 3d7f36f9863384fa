"""The fits of a feature elimination, from all columns down to the fewest, and caret's tables of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.common.display import WholeTable
from circumflex.common.errors import FitError, InputError, listed
from circumflex.common.progress import progress_bar
from circumflex.diagnostics.elimination.control import FUNCTIONS, Functions, RfeControl
from circumflex.methods.base.model import Prediction
from circumflex.metrics.scoring import Scorer
from circumflex.metrics.summaries import prediction_frame
from circumflex.resampling.rows import Splits
from circumflex.stream import Stream
from circumflex.tables.encoded import Features
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit
from circumflex.training.training import Training


class _Round(NamedTuple):
    """One fit: its columns, the importance that they have after it, and its held-out predictions."""

    columns: Ints
    importance: Floats
    prediction: Prediction


@dataclass(frozen=True)
class Eliminator:
    """Makes the fits. They draw on one stream, so they run in order."""

    training: Training
    control: RfeControl
    has_probabilities: bool
    stream: Stream

    @property
    def functions(self) -> Functions:
        return FUNCTIONS[self.control.functions]

    def run(self, splits: Splits, falling: Sequence[int], progress: bool) -> list[list[_Round]]:
        """By resample, and then by rising size."""
        fitted = self.control.resampling.scheme.fitted(splits)
        seeds = self._seeds(len(fitted), len(falling))
        rounds: list[list[_Round]] = [[] for _ in fitted.names]
        with progress_bar("Eliminating features", len(fitted) * len(falling), progress) as advance:
            for resample, name in enumerate(fitted.names):
                sides = fitted.training(resample), fitted.held_out(resample)
                try:
                    for one in self._rounds(*sides, falling, seeds[resample]):
                        rounds[resample].insert(0, one)
                        advance(1)
                except (FitError, InputError) as error:
                    raise InputError(f"rfe stopped on {name}: {str(error).rstrip('.')}.") from error
                if self.control.verbose:
                    print(f"{name} done")
        return rounds

    def fit(self, training: Training, columns: Sequence[int]) -> Fit:
        narrowed = training.select(columns)
        return narrowed.run(self.stream) if self.functions.method is None else narrowed.run_untuned(self.stream)

    def _seeds(self, resamples: int, sizes: int) -> Sequence[Sequence[int | None]]:
        given = self.control.resampling.given_seeds
        if given is None:
            return [[None] * sizes] * resamples
        if len(given) not in (resamples, resamples + 1) or any(len(seeds) < sizes for seeds in given[:resamples]):
            raise InputError(f"seeds must hold {resamples} lists of at least {sizes} seeds, one for each size.")
        return given

    def _rounds(
        self, rows: Ints, held_out: Ints, falling: Sequence[int], seeds: Sequence[int | None]
    ) -> Iterator[_Round]:
        if not len(held_out):
            raise FitError("the resample holds no row out")
        training, x = self.training.take(rows), self.training.inputs.data.x.take(held_out)
        x = training.inputs.design.apply(x) if training.inputs.design else x
        ranking, importance = np.arange(falling[0]), np.empty(falling[0])
        for size, seed in zip(falling, seeds, strict=False):
            if seed is not None:
                self.stream.set_seed(seed)
            columns = ranking[:size]
            fit = self.fit(training, columns.tolist())
            prediction = self._predicted(fit, x.select(columns.tolist()))
            if size == falling[0] or self.control.rerank:
                order, values = self._ranked(fit)
                ranking, importance[columns] = columns[order], values
            yield _Round(ranking[:size], importance[ranking[:size]], prediction)

    def _predicted(self, fit: Fit, x: Features) -> Prediction:
        """caret asks for the classes and then for their probabilities, and each call may draw."""
        values = fit.pipeline.predict(x, len(fit.levels), False, self.stream).values
        if np.isnan(values).any():
            raise FitError("the model could not predict every held-out row")
        if not self.has_probabilities:
            return Prediction(values)
        stream = self.stream if fit.final_model.draws_for_probabilities else None
        return Prediction(values, fit.pipeline.predict(x, len(fit.levels), True, stream).probabilities)

    def _ranked(self, fit: Fit) -> tuple[Ints, Floats]:
        """The fit's columns by falling importance, and the importance of each. One that has none comes last."""
        own, names = self.functions.importance(fit), pd.Index(fit.data.x.names)
        if len(strange := own.index.difference(names)):
            raise InputError(
                f"the model ranks {listed(strange, 3)}, which is not one of the columns. Use a formula, so that "
                'dummies are columns, and leave out steps such as "pca"'
            )
        listing = own.reindex([*own.index, *names.difference(own.index, sort=False)])
        order = names.get_indexer(listing.index[np.argsort(-listing.to_numpy(float), kind="stable")])
        return order, own.reindex(names).to_numpy(float)


@dataclass(frozen=True)
class Rounds:
    """All the fits, by resample and then by rising size, as caret's tables."""

    training: Training
    control: TrainControl
    splits: Splits
    rounds: Sequence[Sequence[_Round]]

    def scores(self, scorer: Scorer) -> tuple[list[str], Floats]:
        """The metrics, and the scores by metric, size and resample. Pooled predictions count as one resample."""
        fitted, y = self.control.scheme.fitted(self.splits), self.training.inputs.data.y
        sizes = range(len(self.rounds[0]))
        if self.control.scheme.pools:
            rows = [[scorer(y.take(self._held_out), *self._joined(size)) for size in sizes]]
        else:
            rows = [
                [scorer(y.take(fitted.held_out(i)), *one.prediction) for one in row]
                for i, row in enumerate(self.rounds)
            ]
        metrics = list(rows[0][0])
        return metrics, np.array(
            [[[row[size].get(name, np.nan) for row in rows] for size in sizes] for name in metrics]
        )

    def resample_table(self, metrics: Sequence[str], scores: Floats, chosen: int) -> WholeTable | None:
        if not self.control.scheme.scores_each_resample:
            return None
        names = self.splits.names
        rows = [
            (len(self.rounds[0][size].columns), *scores[:, size, resample - len(names)], name)
            for resample, name in enumerate(names)
            for size in (range(scores.shape[1]) if self.control.return_resamp == "all" else [chosen])
        ]
        return WholeTable(rows, columns=["Variables", *metrics, "Resample"])

    def variables(self, names: Sequence[str]) -> WholeTable:
        rows = [
            (value, names[column], len(one.columns), resample)
            for resample, row in zip(self.control.scheme.fitted(self.splits).names, self.rounds, strict=True)
            for one in reversed(row)
            for column, value in zip(one.columns, one.importance, strict=True)
        ]
        return WholeTable(rows, columns=["Overall", "var", "Variables", "Resample"])

    def predictions(self, size: int) -> WholeTable:
        inputs, taken = self.training.inputs, ("pred", "obs", "rowIndex", "Resample")
        table = prediction_frame(inputs.data.y.take(self._held_out), *self._joined(size), taken)
        counts = [len(self.splits.held_out(resample)) for resample in range(len(self.splits))]
        table.insert(2, "rowIndex", inputs.kept_rows[self._held_out])
        return WholeTable(table.assign(Resample=np.repeat(self.splits.names, counts)))

    @property
    def _held_out(self) -> Ints:
        return np.concatenate([self.splits.held_out(resample) for resample in range(len(self.splits))])

    def _joined(self, size: int) -> Prediction:
        made = [row[size].prediction for row in self.rounds[-len(self.splits) :]]
        shares = [one.probabilities for one in made if one.probabilities is not None]
        return Prediction(np.concatenate([one.values for one in made]), np.vstack(shares) if shares else None)
