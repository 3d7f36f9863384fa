"""Turns the trials into caret's tables, and picks the candidate to keep."""

import contextlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.common.stored import stored
from circumflex.methods.base.method import Method
from circumflex.methods.base.parameters import Candidate
from circumflex.metrics.influence import Predictions
from circumflex.metrics.metric import metric_named
from circumflex.metrics.scoring import Scorer
from circumflex.metrics.summaries import prediction_frame
from circumflex.resampling.rows import Splits
from circumflex.tables.encoded import Outcome
from circumflex.training.choosing_again import Ledger, OtherRows
from circumflex.training.control import TrainControl
from circumflex.training.grid import Search
from circumflex.training.inputs import Inputs
from circumflex.training.loop import Trial, report_failures
from circumflex.training.plan import Plan
from circumflex.training.resampled import HeldOut
from circumflex.training.selection import select

Chooser = Callable[[Floats], list[int]]
"""From rows with each candidate's score to the positions that the selection rule picks."""


@stored("Tuning")
@dataclass(frozen=True, eq=False)
class Tuning:
    """What resampling showed."""

    metric: str
    maximize: bool
    metrics: tuple[str, ...]
    best: Candidate
    results: pd.DataFrame
    resample: pd.DataFrame | None
    pred: pd.DataFrame | None
    class_counts: Ints | None
    failures: tuple[tuple[str, Candidate, str], ...]  # resample, candidate and cause
    held_out: HeldOut | None = None  # for comparisons, where the scheme allows them
    best_predictions: tuple[Floats, Floats | None] | None = None  # held out: the classes, and any probabilities


@dataclass(frozen=True, eq=False)
class Tally:
    """The trials of one run of the loop, with what is needed to read them."""

    inputs: Inputs
    control: TrainControl
    scorer: Scorer
    plan: Plan
    trials: Sequence[Sequence[Trial]]  # by the plan's fitted splits, then by candidate
    ledger: Ledger | None = None

    @property
    def grid(self) -> Sequence[Candidate]:
        return self.plan.grid

    @property
    def splits(self) -> Splits:
        return self.plan.splits

    @property
    def resampled(self) -> Sequence[Sequence[Trial]]:
        """The trials without any on all rows."""
        return self.trials[len(self.trials) - len(self.splits) :]

    def tuning(self, method: Method, search: Search) -> Tuning:
        control, scheme, grid, y = self.control, self.control.scheme, self.grid, self.inputs.data.y
        failures = self._failures()
        metrics, scores = self._scores()
        metric, maximize = search.deciding(metrics, y)
        if not scheme.tunes:
            return Tuning(
                metric, maximize, (), grid[0], pd.DataFrame(_grid_columns(grid)).iloc[:0], None, None, None, ()
            )

        columns = scheme.columns(metrics, scores)
        choose = self._chooser(method, columns, metric, maximize)
        if len(grid) > 1 and np.isnan(columns[metric]).all():
            raise InputError(
                f"{metric} is undefined for every candidate, so none can be chosen. Choose another metric, or hold "
                "out more rows in each resample."
            )
        (best,) = choose(columns[metric][None])
        everyone = range(len(grid))
        saved = {"all": everyone, "final": [best], "none": everyone if scheme.pools else []}
        predicted, ledger = saved[str(control.save_predictions)], self.ledger
        return Tuning(
            metric,
            maximize,
            metrics,
            grid[best],
            _results(grid, columns),
            self._resample_table(metrics, scores, best) if scheme.scores_each_resample else None,
            self._prediction_table(predicted) if predicted else None,
            _class_counts([row[best] for row in self.resampled], y) if scheme.has_resamples else None,
            failures,
            self._held_out(ledger, metrics, metric, choose) if ledger and scheme.suits_corrected_test else None,
            ledger.read([best] * len(self.splits))[1:] if ledger and y.has_classes else None,
        )

    def _failures(self) -> tuple[tuple[str, Candidate, str], ...]:
        failures = tuple(
            (name, candidate, trial.failure)
            for name, row in zip(self.plan.fitted.names, self.trials, strict=True)
            for candidate, trial in zip(self.grid, row, strict=True)
            if trial.failure is not None
        )
        causes = [(name, cause) for name, _, cause in failures]
        report_failures(causes, len(self.trials) * len(self.grid), pointer="; see fit.failures")
        return failures

    def _scores(self) -> tuple[tuple[str, ...], Floats]:
        """The metrics, and the scores by metric, candidate and resample. Pooled predictions count as one resample."""
        candidates = range(len(self.grid))
        if self.control.scheme.pools:
            rows = [[self._pooled_scores(candidate) for candidate in candidates]]
        else:
            rows = [[trial.scores for trial in row] for row in self.trials]
        metrics = tuple(dict.fromkeys(name for row in rows for scores in row for name in scores))
        return metrics, np.array([[[row[c].get(name, np.nan) for row in rows] for c in candidates] for name in metrics])

    def _pooled_scores(self, candidate: int) -> dict[str, float]:
        _, rows, values, probabilities = self._joined_predictions(candidate)
        return self.scorer(self.inputs.data.y.take(rows), values, probabilities) if len(rows) else {}

    def _joined_predictions(self, candidate: int) -> tuple[Ints, Ints, Floats, Floats | None]:
        """The resample, the row, the prediction and any probabilities, over the fits that did not fail."""
        made = {i: one for i, row in enumerate(self.resampled) if (one := row[candidate].prediction) is not None}
        rows = [self.splits.held_out(resample) for resample in made]
        probabilities = [one.probabilities for one in made.values() if one.probabilities is not None]
        return (
            np.repeat(np.array(list(made), dtype=np.int64), [len(part) for part in rows]),
            np.concatenate([np.empty(0, dtype=np.int64), *rows]),
            np.concatenate([np.empty(0), *(one.values for one in made.values())]),
            np.vstack(probabilities) if probabilities else None,
        )

    def _chooser(self, method: Method, columns: Mapping[str, Floats], metric: str, maximize: bool) -> Chooser:
        order = np.array(method.simplest_first(self.plan.grid))
        errors = columns.get(f"{metric}SD", np.full(len(order), np.nan))[order] / np.sqrt(max(len(self.splits), 1))
        rule = self.control.selection_function
        return lambda means: order[select(rule, means[:, order], errors, maximize)].tolist()

    def _held_out(self, ledger: Ledger, metrics: Sequence[str], metric: str, choose: Chooser) -> HeldOut:
        choices = [0] * len(self.trials)
        if len(self.grid) > 1:
            others, known = OtherRows(ledger), metric_named(metric)
            if known.of_row and not self.control.has_own_summary:
                scores = others.mean_scores(known)
            else:
                scores = others.scores(lambda made: self.scorer(*made).get(metric, np.nan))
            scores[np.array([[trial.failure is not None for trial in row] for row in self.trials])] = np.nan
            choices = choose(scores)
        chosen = [row[choice] for row, choice in zip(self.trials, choices, strict=True)]
        return held_out_of(chosen, metrics, ledger.read(choices))

    def _resample_table(self, metrics: Sequence[str], scores: Floats, best: int) -> pd.DataFrame:
        names, everyone = self.splits.names, self.control.return_resamp == "all"
        candidates = range(len(self.grid)) if everyone else [best]
        scores = scores[:, candidates, -len(names) :].reshape(len(metrics), -1)
        settings = _grid_columns([candidate for candidate in self.grid for _ in names]) if everyone else {}
        return _side_by_side(dict(zip(metrics, scores, strict=True)), settings, {"Resample": names * len(candidates)})

    def _prediction_table(self, candidates: Sequence[int]) -> pd.DataFrame:
        settings, tables = pd.DataFrame(_grid_columns(self.grid)), []
        taken = ("pred", "obs", "rowIndex", "Resample", *settings.columns)
        for candidate in candidates:
            resamples, rows, values, probabilities = self._joined_predictions(candidate)
            table = prediction_frame(self.inputs.data.y.take(rows), values, probabilities, taken)
            table.insert(2, "rowIndex", self.inputs.kept_rows[rows])
            table = pd.concat([table, settings.iloc[[candidate] * len(rows)].reset_index(drop=True)], axis="columns")
            tables.append(table.assign(Resample=np.array(self.splits.names)[resamples]))
        return pd.concat(tables, ignore_index=True)


def held_out_of(trials: Sequence[Trial], metrics: Sequence[str], made: Predictions) -> HeldOut:
    """From one trial for each resample, and their predictions."""
    scores = np.array([[trial.scores.get(name, np.nan) for name in metrics] for trial in trials])
    return HeldOut(scores, _class_counts(trials, made.observed), made.values, made.probabilities)


def _class_counts(trials: Sequence[Trial], y: Outcome) -> Ints | None:
    """A failed fit counts no rows."""
    nothing = np.zeros((3, len(y.levels)), dtype=np.int64)
    return np.array([nothing if trial.counts is None else trial.counts for trial in trials]) if y.has_classes else None


def _grid_columns(grid: Sequence[Candidate]) -> dict[str, object]:
    if not grid[0]:
        return {"parameter": ["none"] * len(grid)}
    columns = {name: [row[name] for row in grid] for name in grid[0]}
    mixed = {
        name: pd.Series(values, dtype=object) for name, values in columns.items() if len(set(map(type, values))) > 1
    }
    return {**columns, **mixed}


def _results(grid: Sequence[Candidate], scores: Mapping[str, Floats]) -> pd.DataFrame:
    order = list(range(len(grid)))
    with contextlib.suppress(TypeError, ValueError):  # an estimator's settings need not have an order
        order = sorted(order, key=lambda position: tuple(grid[position].values()))
    settings = _grid_columns([grid[position] for position in order])
    return _side_by_side(settings, {name: values[order] for name, values in scores.items()})


def _side_by_side(*parts: Mapping[str, object]) -> pd.DataFrame:
    """Keeps both columns if a user's metric has the name of a parameter."""
    table = pd.DataFrame(dict(enumerate(column for part in parts for column in part.values())))
    table.columns = pd.Index([name for part in parts for name in part])
    return table
