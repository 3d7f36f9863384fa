"""Turns the trials into caret's tables, and picks the candidate to keep."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError
from circumflex.common.stored import stored
from circumflex.methods.base.method import Candidate
from circumflex.metrics.exact import exact_deviation, exact_mean
from circumflex.metrics.summaries import prediction_frame
from circumflex.resampling.rows import Splits
from circumflex.training.judge import chosen_direction, chosen_metric
from circumflex.training.loop import Trial, report_failures
from circumflex.training.selection import select
from circumflex.training.setup import Setup

Trials = Sequence[Sequence[Trial]]  # by resample, then by candidate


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


def tune(
    setup: Setup, splits: Splits, grid: Sequence[Candidate], trials: Trials, metric: str | None, maximize: bool | None
) -> Tuning:
    control, y = setup.control, setup.problem.data.y
    failures = _failures(splits, grid, trials)
    pooled = control.method == "LOOCV"
    rows = [_pooled_scores(setup, splits, trials)] if pooled else [[trial.scores for trial in row] for row in trials]
    metrics = tuple(dict.fromkeys(name for row in rows for scores in row for name in scores))
    metric = chosen_metric(metric, metrics, y)
    maximize = chosen_direction(maximize, metric)
    if control.method == "none":
        return Tuning(metric, maximize, (), grid[0], _grid_frame(grid).iloc[:0], None, None, None, ())

    # By metric, then candidate, then resample.
    scores = np.array([[[row[c].get(name, np.nan) for row in rows] for c in range(len(grid))] for name in metrics])
    means, deviations = _over_resamples(scores, exact_mean), _over_resamples(scores, exact_deviation)
    deciding = metrics.index(metric)
    best = _best(setup, grid, metric, means[deciding], deviations[deciding] / np.sqrt(len(rows)), maximize)
    columns = dict(zip(metrics, means, strict=True))
    if not pooled:
        columns |= {f"{name}SD": values for name, values in zip(metrics, deviations, strict=True)}
    everyone = range(len(grid))
    resampled = everyone if control.return_resamp == "all" else [best]
    predicted = {"all": everyone, "final": [best], "none": everyone if pooled else []}[str(control.save_predictions)]
    return Tuning(
        metric,
        maximize,
        metrics,
        grid[best],
        _results(grid, columns),
        None if pooled else _resample_table(splits, grid, metrics, scores, resampled, control.return_resamp == "all"),
        _prediction_table(setup, splits, grid, trials, predicted) if predicted else None,
        _class_counts(trials, best, len(y.levels)) if y.has_classes else None,
        failures,
    )


def _failures(splits: Splits, grid: Sequence[Candidate], trials: Trials) -> tuple[tuple[str, Candidate, str], ...]:
    failures = tuple(
        (name, candidate, trial.failure)
        for name, row in zip(splits.names, trials, strict=True)
        for candidate, trial in zip(grid, row, strict=True)
        if trial.failure is not None
    )
    causes = [(name, cause) for name, _, cause in failures]
    report_failures(causes, len(splits) * len(grid), stacklevel=4, pointer="; see fit.failures")
    return failures


def _pooled_scores(setup: Setup, splits: Splits, trials: Trials) -> list[dict[str, float]]:
    """Leave-one-out scores all of a candidate's predictions together."""
    pooled = []
    for candidate in range(len(trials[0])):
        _, rows, values, probabilities = _joined_predictions(splits, trials, candidate)
        pooled.append(setup.scorer(setup.problem.data.y.take(rows), values, probabilities) if len(rows) else {})
    return pooled


def _joined_predictions(splits: Splits, trials: Trials, candidate: int) -> tuple[Ints, Ints, Floats, Floats | None]:
    """The resample, the row, the prediction and any probabilities, over the fits that did not fail."""
    made = {i: prediction for i, row in enumerate(trials) if (prediction := row[candidate].prediction) is not None}
    rows = [splits.held_out(resample) for resample in made]
    probabilities = [one.probabilities for one in made.values() if one.probabilities is not None]
    return (
        np.repeat(np.array(list(made), dtype=np.int64), [len(part) for part in rows]),
        np.concatenate([np.empty(0, dtype=np.int64), *rows]),
        np.concatenate([np.empty(0), *(one.values for one in made.values())]),
        np.vstack(probabilities) if probabilities else None,
    )


def _over_resamples(scores: Floats, statistic: Any) -> Floats:
    return np.array([[statistic(values) for values in by_candidate] for by_candidate in scores])


def _best(setup: Setup, grid: Sequence[Candidate], metric: str, means: Floats, errors: Floats, maximize: bool) -> int:
    if len(grid) == 1:
        return 0
    if np.isnan(means).all():
        raise InputError(
            f"{metric} is undefined for every candidate, so none can be chosen. Choose another metric, or hold out "
            "more rows in each resample."
        )
    order = sorted(range(len(grid)), key=lambda position: setup.recipe.method.complexity(grid[position]))
    return order[select(setup.control.selection_function, means[order], errors[order], maximize)]


def _grid_frame(grid: Sequence[Candidate]) -> pd.DataFrame:
    if not grid[0]:
        return pd.DataFrame({"parameter": ["none"] * len(grid)})
    columns = {name: [row[name] for row in grid] for name in grid[0]}
    mixed = {
        name: pd.Series(values, dtype=object) for name, values in columns.items() if len(set(map(type, values))) > 1
    }
    return pd.DataFrame(columns | mixed)


def _results(grid: Sequence[Candidate], scores: dict[str, Floats]) -> pd.DataFrame:
    order = list(range(len(grid)))
    with contextlib.suppress(TypeError, ValueError):  # an estimator's settings need not have an order
        order = sorted(order, key=lambda position: tuple(grid[position].values()))
    columns = pd.DataFrame({name: values[order] for name, values in scores.items()})
    return pd.concat([_grid_frame([grid[position] for position in order]), columns], axis="columns")


def _resample_table(
    splits: Splits,
    grid: Sequence[Candidate],
    metrics: Sequence[str],
    scores: Floats,
    candidates: Sequence[int],
    with_parameters: bool,
) -> pd.DataFrame:
    table = pd.DataFrame(dict(zip(metrics, scores[:, candidates].reshape(len(metrics), -1), strict=True)))
    if with_parameters:
        settings = _grid_frame([grid[candidate] for candidate in candidates for _ in splits.names])
        table = pd.concat([table, settings], axis="columns")
    table["Resample"] = splits.names * len(candidates)
    return table


def _prediction_table(
    setup: Setup, splits: Splits, grid: Sequence[Candidate], trials: Trials, candidates: Sequence[int]
) -> pd.DataFrame:
    settings, tables = _grid_frame(grid), []
    taken = ("pred", "obs", "rowIndex", "Resample", *settings.columns)
    for candidate in candidates:
        resamples, rows, values, probabilities = _joined_predictions(splits, trials, candidate)
        table = prediction_frame(setup.problem.data.y.take(rows), values, probabilities, taken)
        table.insert(2, "rowIndex", setup.problem.kept_rows[rows])
        table = pd.concat([table, settings.iloc[[candidate] * len(rows)].reset_index(drop=True)], axis="columns")
        tables.append(table.assign(Resample=np.array(splits.names)[resamples]))
    return pd.concat(tables, ignore_index=True)


def _class_counts(trials: Trials, best: int, n_classes: int) -> Ints:
    """A failed fit counts no rows."""
    nothing = np.zeros((3, n_classes), dtype=np.int64)
    return np.array([nothing if row[best].counts is None else row[best].counts for row in trials])
