"""One model on one partition, or on all rows: the unit of work that is handed to a worker and kept as a checkpoint."""

import hashlib
import json
import time
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import circumflex
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, InputError
from circumflex.diagnostics.importance import var_imp
from circumflex.metrics.scoring import default_scores
from circumflex.stream import Stream
from circumflex.study.data import Sample
from circumflex.study.final import FinalFit
from circumflex.study.models import Entry, Family, StudyModel, scores_of
from circumflex.study.spec import Settings
from circumflex.tables.encoded import Outcome
from circumflex.tables.readers.gaps import Code
from circumflex.training.arguments import training_of
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit
from circumflex.training.train import train
from circumflex.training.training import Training

ALL_ROWS = 0  # in place of a partition's number, for a final model
TIMED_ROWS = 1_000
_LIBRARIES = ("numpy", "scipy", "numba", "pandas", "scikit-learn", "imbalanced-learn", "statsmodels")


@dataclass(frozen=True)
class Record:
    """What the study keeps of a fit, as plain JSON values. The fields are the checkpoint format."""

    predicted: list[float]  # for the test rows: ratings, or positions among the sample's classes
    tuning: dict[str, Any]
    importance: dict[str, float]
    size: int | None  # None for a model that has no measure of size
    size_unit: str
    warnings: list[str]
    tuning_seconds: float
    refit_seconds: float
    prediction_seconds: float  # for TIMED_ROWS rows


Done = Record | FinalFit


@dataclass(frozen=True, eq=False)
class Task:
    """All that decides one fit and its scores."""

    entry: Entry
    model: StudyModel
    partition: int  # from 1, as in scores.csv
    answers: pd.DataFrame
    outcome: Outcome
    groups: Ints | None
    training: Ints
    held_out: Ints
    settings: Settings
    missing: dict[str, list[Code]]  # which a final model remembers

    @classmethod
    def of(
        cls, entry: Entry, model: StudyModel, partition: int, sample: Sample, answers: pd.DataFrame, settings: Settings
    ) -> "Task":
        if partition == ALL_ROWS:
            rows, missing = (np.arange(len(answers)), np.arange(0)), sample.codes(entry.instrument)
        else:
            rows, missing = (sample.partitions.training(partition - 1), sample.partitions.held_out(partition - 1)), {}
        outcome = sample.outcome(model.family)
        return cls(entry, model, partition, answers, outcome, sample.groups, *rows, settings, missing)

    @property
    def is_final(self) -> bool:
        return self.partition == ALL_ROWS

    @property
    def sampling(self) -> str:
        return self.settings.sampling if self.model.family.has_classes else "none"

    @cached_property
    def key(self) -> str:
        """A digest of the inputs and the software, so that stale work is never found."""
        settings, labels = self.settings, self.answers.select_dtypes("category")
        described = [
            [software(), self.entry, self.model.identity, self.partition, self.sampling],
            [settings.seed, settings.folds, settings.repeats],
            [list(self.answers.columns), self.outcome.name, self.outcome.levels],
            {name: [column.cat.categories.tolist(), column.cat.ordered] for name, column in labels.items()},
            [self.missing, self.answers.index.tolist()] if self.is_final else None,
        ]
        digest = hashlib.sha256(json.dumps(described, default=repr).encode())
        columns = [(column.cat.codes if name in labels else column).to_numpy() for name, column in self.answers.items()]
        for array in (*columns, self.outcome.values, self.training, self.groups):
            digest.update(hashlib.sha256(b"" if array is None else array.tobytes()).digest())
        return digest.hexdigest()[:32]

    def check(self) -> None:
        """Raises `InputError` if the model does not suit these rows. Some methods tell only when they are tried."""
        with self._named_in_errors(), warnings.catch_warnings(action="ignore"):  # the fits will warn
            training = training_of(**self._arguments())
            if not self.model.is_standard and not self.is_final:
                _try_a_candidate(training, Stream(self.settings.seed))

    def run(self) -> Done:
        fit, warned = self.fit()
        if self.is_final:
            return FinalFit.of(fit, self.missing, warned, self.key)
        test = self.answers.iloc[self.held_out]
        unseen = fit.inputs.levels_without_rows(fit.inputs.schema.encode(test))
        warned += [f"A test set has the label {level}, but its training set does not." for level in unseen]
        size = fit.final_model.size()
        with self._named_in_errors():
            return Record(
                predicted=self._positions(fit, _predicted(fit, test)).tolist(),
                tuning={name: _plain(value) for name, value in fit.best_tune.items()},
                importance=var_imp(fit).max(axis="columns").to_dict(),  # some methods give a column for each class
                size=int(size.amount) if size else None,
                size_unit=size.unit if size else "",
                warnings=warned,
                tuning_seconds=fit.times["everything"],
                refit_seconds=fit.times["final"],
                prediction_seconds=_prediction_seconds(fit, test),
            )

    def fit(self) -> tuple[Fit, list[str]]:
        """The fit with its warnings. They are told once in the end, and not by every partition."""
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            fit = self._trained()
        return fit, [str(warning.message).replace("; see fit.failures", "") for warning in caught or ()]

    def _trained(self) -> Fit:
        with self._named_in_errors():
            return train(**self._arguments(), seed=self.settings.seed + self.partition)

    def _arguments(self) -> dict[str, Any]:
        x = self.answers.iloc[self.training]
        y = self.outcome.take(self.training).to_series().set_axis(x.index)
        if self.outcome.has_classes:  # whole respondents can take a class out of the training rows
            y = y.cat.remove_unused_categories()
        model, gaps = self.model, self.answers.isna().any()
        steps = [*model.steps, *(["medianImpute"] if model.needs_medians and gaps.any() else [])]
        inputs = {"x": x, "y": y}
        if not model.takes_gaps and gaps[x.select_dtypes("category").columns].any():
            # Only numbers are imputed, and a formula turns the labels into dummies before that.
            name = _name_in_formula(self.outcome.name, x.columns)
            inputs = {"formula": f"`{name}` ~ .", "data": pd.concat([x, y.rename(name)], axis="columns")}
        groups = None if self.groups is None else self.groups[self.training]
        fixed = {"tr_control": self._control(), "pre_process": steps, "groups": groups, "n_jobs": 1, "progress": False}
        return {**inputs, "method": model.method, **model.arguments, **fixed}

    def _control(self) -> TrainControl:
        settings = self.settings
        control = partial(TrainControl, "repeatedcv", settings.folds, settings.repeats, sampling=self.sampling)
        metric, row = self.model.arguments.get("metric"), self.outcome.take(np.arange(1))
        if metric is None or metric in default_scores(row, row.values):
            return control()
        return control(summary_function=self.class_summary)

    def class_summary(self, data: pd.DataFrame) -> dict[str, float]:
        """For tuning by a score that caret's default summary lacks."""
        observed, predicted = (data[name].cat.set_categories(self.outcome.levels).cat.codes for name in ("obs", "pred"))
        return scores_of(self.outcome.holding(observed.to_numpy(float)), predicted.to_numpy(float))

    def _positions(self, fit: Fit, predicted: Floats) -> Floats:
        """Classes by their position among the sample's, of which the fit may know only some."""
        if not fit.levels:
            return predicted
        return np.array(list(map(self.outcome.levels.index, fit.levels)), dtype=float)[predicted.astype(np.int64)]

    @contextmanager
    def _named_in_errors(self) -> Iterator[None]:
        try:
            yield
        except (InputError, FitError) as error:
            rows = "all rows" if self.is_final else f"partition {self.partition}"
            raise InputError(f"{self.entry}, {rows}: {str(error).rstrip('.')}.") from None


def _try_a_candidate(training: Training, stream: Stream) -> None:
    """As in caret, some candidates may fail. If all do, it raises the last one's `FitError`."""
    *others, last = training.grid(stream)
    for candidate in others:
        with suppress(FitError):
            training.pipeline.fit(candidate, stream)
            return
    training.pipeline.fit(last, stream)


def _name_in_formula(target: str, taken: Collection[str]) -> str:
    name = target.replace("`", "'")
    while name in taken:
        name += "'"
    return name


def _plain(value: object) -> object:
    return value if isinstance(value, str | int | float | None) else str(value)


def _predicted(fit: Fit, test: pd.DataFrame) -> Floats:
    """As in a fold, and unlike `fit.predict`, a label that no training row had is no error."""
    values = fit.pipeline.predict(fit.inputs.schema.encode(test), len(fit.levels), probabilities=False).values
    if lost := (~np.isfinite(values)).sum():
        raise InputError(f"It cannot predict {lost} of the test rows. Change its pre_process, or its method.")
    return values


def warnings_of(records: Iterable[Done]) -> list[str]:
    return list(dict.fromkeys(warning for record in records for warning in record.warnings))


def baseline_predictions(sample: Sample, family: Family) -> list[Floats]:
    """On each partition, the training mean, or the commonest class (the lowest, in a tie)."""
    outcome, predictions = sample.outcome(family), []
    for partition in range(len(sample.partitions)):
        known = outcome.take(sample.partitions.training(partition))
        guess = np.bincount(known.codes).argmax() if outcome.has_classes else known.values.mean()
        predictions.append(np.full(len(sample.partitions.held_out(partition)), float(guess)))
    return predictions


def software() -> dict[str, str]:
    """The version of all the code on which a fit's numbers depend."""
    return {"circumflex": f"{circumflex.__version__} (source {_source_digest()[:16]})", **_library_versions()}


@cache
def _library_versions() -> dict[str, str]:
    return {name: version(name) for name in _LIBRARIES}


@cache
def _source_digest() -> str:
    """Two installs from a repository can differ under one version number."""
    digest = hashlib.sha256()
    for source in sorted(Path(circumflex.__file__).parent.rglob("*.py"), key=Path.as_posix):
        digest.update(source.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()


def _prediction_seconds(fit: Fit, test: pd.DataFrame) -> float:
    batch = test.iloc[np.arange(TIMED_ROWS) % len(test)]
    started = time.perf_counter()
    _predicted(fit, batch)
    return time.perf_counter() - started
