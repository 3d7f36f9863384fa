"""One model on one partition: the unit of work that is handed to a worker and kept as a checkpoint."""

import hashlib
import json
import time
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

import circumflex
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.diagnostics.importance import var_imp
from circumflex.study.data import Sample
from circumflex.study.models import Entry, Family, StudyModel
from circumflex.study.spec import Settings
from circumflex.tables.encoded import Outcome
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit
from circumflex.training.train import train
from circumflex.trees.outline import Branch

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
    # Only the first partition has the rest.
    text: str | None = None
    coefficients: dict[str, list[Any]] | None = None
    outline: list[dict[str, Any]] | None = None
    rules: list[str] | None = None
    trials: int = 1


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

    @classmethod
    def of(
        cls, entry: Entry, model: StudyModel, partition: int, sample: Sample, answers: pd.DataFrame, settings: Settings
    ) -> "Task":
        rows = sample.partitions.training(partition - 1), sample.partitions.held_out(partition - 1)
        return cls(entry, model, partition, answers, sample.outcome(model.family), sample.groups, *rows, settings)

    @property
    def sampling(self) -> str:
        return self.settings.sampling if self.model.family.has_classes else "none"

    @cached_property
    def key(self) -> str:
        """A digest of the inputs and the software, so that stale work is never found."""
        settings = self.settings
        described = [
            [software(), self.entry, self.model.method, self.partition, self.sampling],
            [settings.seed, settings.folds, settings.repeats],
            [list(self.answers.columns), self.outcome.name, self.outcome.levels],
        ]
        digest = hashlib.sha256(json.dumps(described).encode())
        for array in (self.answers.to_numpy(), self.outcome.values, self.training, self.groups):
            digest.update(hashlib.sha256(b"" if array is None else array.tobytes()).digest())
        return digest.hexdigest()[:32]

    def run(self) -> Record:
        fit, warned = self.fit()
        test = self.answers.iloc[self.held_out]
        predicted = self._as_numbers(fit.predict(test))
        size = fit.final_model.size()
        record = Record(
            predicted=predicted.tolist(),
            tuning=fit.best_tune,
            importance=var_imp(fit).max(axis="columns").to_dict(),  # some methods give a column for each class
            size=int(size.amount) if size else None,
            size_unit=size.unit if size else "",
            warnings=warned,
            tuning_seconds=fit.times["everything"],
            refit_seconds=fit.times["final"],
            prediction_seconds=_prediction_seconds(fit, test),
        )
        return record if self.partition > 1 else _described(record, fit.final_model)

    def fit(self) -> tuple[Fit, list[str]]:
        """The fit with its warnings. They are told once in the end, and not by every partition."""
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            fit = self._trained()
        return fit, [str(warning.message).replace("; see fit.failures", "") for warning in caught or ()]

    def _trained(self) -> Fit:
        y = self.outcome.take(self.training).to_series()
        if self.outcome.has_classes:  # whole respondents can take a class out of the training rows
            y = y.cat.remove_unused_categories()
        settings = self.settings
        imputes = not self.model.takes_gaps and self.answers.isna().any(axis=None)
        try:
            return train(
                self.answers.iloc[self.training].reset_index(drop=True),
                y,
                self.model.method,
                tr_control=TrainControl("repeatedcv", settings.folds, settings.repeats, sampling=self.sampling),
                pre_process=["medianImpute"] if imputes else None,
                groups=None if self.groups is None else self.groups[self.training],
                n_jobs=1,
                seed=settings.seed + self.partition,
            )
        except InputError as error:
            raise InputError(f"{self.entry}, partition {self.partition}: {error}") from None

    def _as_numbers(self, predicted: pd.Series) -> Floats:
        if self.outcome.has_classes:
            predicted = predicted.cat.set_categories(list(self.outcome.levels)).cat.codes
        return np.asarray(predicted, dtype=np.float64)


def warnings_of(records: Iterable[Record]) -> list[str]:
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
    fit.predict(batch)
    return time.perf_counter() - started


@runtime_checkable
class _HasCoefficients(Protocol):
    def coefficient_table(self) -> pd.DataFrame: ...


@runtime_checkable
class _HasOutline(Protocol):
    def outline(self) -> list[Branch] | None: ...


@runtime_checkable
class _HasRules(Protocol):
    def rule_sentences(self) -> list[str] | None: ...


@runtime_checkable
class _HasTrials(Protocol):
    trials: int

    def text(self, trial: int) -> str: ...


def _described(record: Record, model: object) -> Record:
    """The record, with whatever the model offers to say of itself."""
    texts = [model.text(trial) for trial in range(model.trials)] if isinstance(model, _HasTrials) else [str(model)]
    table = model.coefficient_table() if isinstance(model, _HasCoefficients) else None
    outline = model.outline() if isinstance(model, _HasOutline) else None
    return replace(
        record,
        text="\n\n".join(texts),
        trials=len(texts),
        coefficients=None if table is None else table.reset_index(names="term").to_dict("list"),
        outline=None if outline is None else [vars(branch) for branch in outline],
        rules=model.rule_sentences() if isinstance(model, _HasRules) else None,
    )
