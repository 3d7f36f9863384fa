"""The contract that every method keeps, built in or a user's own."""

import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from circumflex.common.errors import CircumflexError, InputError, UntrustedError
from circumflex.diagnostics.importance import var_imp
from circumflex.methods.base.method import Context
from circumflex.methods.base.parameters import Setting
from circumflex.methods.base.registry import make_method
from circumflex.saving.files import load
from circumflex.stream import Stream
from circumflex.training.arguments import MethodLike, training_of
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit
from circumflex.training.training import Training

_ROWS = 120
_CLASSES = ("low", "mid", "high")


class ContractError(CircumflexError, AssertionError):
    """A method breaks the contract."""


def check_method(method: MethodLike, **arguments: Setting) -> None:
    """Trains a method on small simulated tables, and raises an `AssertionError` at the first promise that it breaks.

    A method must repeat from its seed, with any `n_jobs`; change neither itself nor its data; find columns by name
    and predict each row on its own; cope with a class that is absent from a fit; keep rows with missing values in
    place; use any weights that it takes; and save, print and give importance. Every built-in method passes.

    Parameters
    ----------
    method : Method, or anything else that `train` takes
    **arguments
        For `train`, such as `tune_grid`, or options that make the fits quick.

    Examples
    --------
    >>> check_method("lm")
    """
    for trial in _trials(method, arguments):
        for check in _CHECKS:
            try:
                with warnings.catch_warnings(action="ignore", category=UserWarning):
                    check(trial)
            except Exception as error:
                promise = str(check.__doc__).rstrip(".")
                raise ContractError(f"With {trial.kind}, the method breaks a promise: {promise}. {error}") from error


@dataclass(frozen=True)
class _Trial:
    """The method on one kind of outcome."""

    kind: str
    method: MethodLike
    arguments: dict[str, Setting]
    x: pd.DataFrame
    y: pd.Series

    def training(self, control: TrainControl | None = None, **changes: Setting) -> Training:
        arguments: dict[str, Setting] = {"tune_length": 2, "progress": False, **self.arguments, **changes}
        return training_of(self.x, self.y, self.method, tr_control=control or TrainControl("cv", 2), **arguments)

    @cached_property
    def fit(self) -> Fit:
        return self.training().run(Stream(1))

    @cached_property
    def has_probabilities(self) -> bool:
        first = self.fit.data.x.take(np.arange(1))
        try:
            return bool(self.fit.levels) and self.fit.pipeline.predict(first, len(self.fit.levels), True) is not None
        except InputError:
            return False

    def outputs(self, fit: Fit, x: pd.DataFrame) -> pd.DataFrame:
        """All that a fit predicts, as numbers."""
        predicted = fit.predict(x)
        outputs = fit.predict_proba(x) if self.has_probabilities else pd.DataFrame(index=x.index)
        return outputs.assign(predicted=predicted.cat.codes.where(predicted.notna()) if fit.levels else predicted)


def _trials(method: MethodLike, arguments: dict[str, Setting]) -> list[_Trial]:
    """One for each kind of outcome that the method takes."""
    stream = Stream(2019)
    x = pd.DataFrame(stream.runif(3 * _ROWS, -1, 1).reshape(-1, 3), columns=["a", "b", "c"])
    x["room"] = pd.Categorical.from_codes(stream.sample(2, _ROWS, replace=True), ["east", "west"])
    score = 2 * x["a"] + x["b"] + x["room"].cat.codes / 2 + stream.runif(_ROWS, -1, 1)
    learner = make_method(method, {})
    if learner.needs_text:
        x = pd.DataFrame(
            {"text": [f"the task was {'hard' if a > 0 else 'easy'} on day {day}" for day, a in x["a"].items()]}
        )
    trials = [_Trial("numbers", method, arguments, x, score.rank(pct=True))] if learner.regresses else []
    if learner.classifies:
        trials.append(_Trial("two classes", method, arguments, x, pd.qcut(score, 2, ["low", "high"])))
        several = _Trial("three classes", method, arguments, x, pd.qcut(score, 3, _CLASSES))
        trials += [several] if _is_taken(several) else []
    return trials


def _is_taken(trial: _Trial) -> bool:
    """A method may refuse a kind of data, if it does so before any training."""
    try:
        trial.training()
    except InputError:
        return False
    return True


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise AssertionError(otherwise)


def _require_same(trial: _Trial, other: Fit) -> None:
    _require(other.results.equals(trial.fit.results), "The scores differ.")
    _require(trial.outputs(other, trial.x).equals(trial.outputs(trial.fit, trial.x)), "The predictions differ.")


def _fits_and_predicts(trial: _Trial) -> None:
    """it fits, and predicts every complete row."""
    _require(trial.fit.failures.empty, f"A fit failed: {trial.fit.failures['cause'].tolist()[:1]}")
    outputs = trial.outputs(trial.fit, trial.x)
    _require(np.isfinite(outputs.to_numpy(float)).all(), "Some predictions are missing or infinite.")
    if trial.has_probabilities:
        shares = outputs.drop(columns="predicted")
        _require(np.allclose(shares.sum(axis=1), 1) and shares.min(axis=None) >= 0, "Probabilities must sum to 1.")


def _repeats(trial: _Trial) -> None:
    """it repeats from its seed, drawing only from context.stream, whatever n_jobs is."""
    _require_same(trial, trial.training(n_jobs=2).run(Stream(1)))


def _changes_nothing(trial: _Trial) -> None:
    """fit() changes neither the method nor the data."""
    training = trial.training()
    method = training.method
    data = training.pipeline.prepare(np.arange(_ROWS), Stream(1)).data
    attributes, before = set(vars(method)), (data.x.values.copy(), data.y.values.copy())
    method.fit(data, trial.fit.tuning.best, Context(Stream(1), final=True, class_probs=False)).predict(data.x)
    _require(set(vars(method)) == attributes, "It gained an attribute.")
    arrays = zip((data.x.values, data.y.values), before, strict=True)
    _require(all(np.array_equal(now, then, equal_nan=True) for now, then in arrays), "The data changed.")


def _goes_by_name_and_row(trial: _Trial) -> None:
    """a row's prediction depends neither on the order of the columns nor on the other rows."""
    some = trial.x.iloc[:7][::-1]
    expected = trial.outputs(trial.fit, trial.x).loc[some.index]
    _require(np.allclose(trial.outputs(trial.fit, some.iloc[:, ::-1]), expected, atol=1e-6), "The predictions differ.")


def _copes_with_an_absent_class(trial: _Trial) -> None:
    """a fit whose rows lack a class either raises FitError, or keeps every class in its place."""
    if len(trial.fit.levels) < len(_CLASSES):
        return
    absent, rows = trial.fit.levels[0], np.arange(_ROWS)
    index = {"lacking": rows[trial.y != absent][4:], "whole": rows[4:]}
    control = TrainControl(index=index, class_probs=trial.has_probabilities, save_predictions=True)
    pred = trial.training(control).run(Stream(1)).tuning.pred
    assert pred is not None
    lacking = pred[pred["Resample"] == "lacking"]
    _require((lacking["pred"] != absent).all(), "It predicted the absent class.")


def _handles_gaps(trial: _Trial) -> None:
    """a row with a missing value stays in place, and is predicted only if takes_gaps is set."""
    if (method := trial.training().method).needs_text:
        return
    gapped = replace(trial, x=trial.x.assign(a=trial.x["a"].mask(trial.x.index % 10 == 0)))
    missing = trial.fit.predict(gapped.x).isna()
    _require(missing.equals(gapped.x["a"].isna() & (not method.takes_gaps)), "The wrong rows are missing.")
    if method.takes_gaps:
        fit = gapped.fit  # some candidates may refuse gaps, but not the chosen one
        has_failed = fit.tuning.best in fit.failures["candidate"].tolist()
        _require(not has_failed and fit.predict().notna().all(), "It cannot train on such rows.")


def _uses_weights(trial: _Trial) -> None:
    """if takes_weights is set, the weights change its predictions."""
    if trial.training().method.takes_weights:
        weighted = trial.training(weights=np.where(trial.y == trial.y.sort_values().iloc[0], 30, 1) + trial.x.index % 3)
        same = trial.outputs(weighted.run(Stream(1)), trial.x).equals(trial.outputs(trial.fit, trial.x))
        _require(not same, "They were ignored.")


def _saves(trial: _Trial) -> None:
    """it saves and loads."""
    with tempfile.TemporaryDirectory() as folder:
        trial.fit.save(path := Path(folder, "model.fit"))
        loaded = _loaded(path, trusting=not isinstance(trial.method, str))
    _require_same(trial, loaded)
    _require(str(loaded) == str(trial.fit), "It prints differently.")


def _loaded(path: Path, trusting: bool) -> Fit:
    """The file was written just now, so any code of the user's that it names is trusted."""
    trusted: list[str] = []
    while True:
        try:
            return cast(Fit, load(path, trusted))
        except UntrustedError as error:
            if not trusting:
                raise
            trusted += error.names


def _describes_itself(trial: _Trial) -> None:
    """it prints, and its importance has a name for each row."""
    _require(str(trial.fit.final_model).strip(), "The model prints nothing.")
    if not trial.training().method.needs_text:
        _require(not var_imp(trial.fit).empty, "It has no importance.")


_CHECKS: tuple[Callable[[_Trial], None], ...] = (
    _fits_and_predicts,
    _repeats,
    _changes_nothing,
    _goes_by_name_and_row,
    _copes_with_an_absent_class,
    _handles_gaps,
    _uses_weights,
    _saves,
    _describes_itself,
)
