"""The one resampling loop."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from circumflex.common.arrays import Ints
from circumflex.common.errors import FitError, InputError, warn
from circumflex.methods.base.method import Candidate, Job, Prediction
from circumflex.metrics.classes import counts_of
from circumflex.metrics.scoring import Scorer
from circumflex.resampling.rows import Splits
from circumflex.stream import Stream
from circumflex.training.control import TrainControl
from circumflex.training.setup import Setup
from circumflex.training.workflow import Recipe

_BATCHES_PER_WORKER = 4  # enough to even out the load, and few enough that handing them out costs little


class Trial(NamedTuple):
    """One candidate on one resample."""

    scores: dict[str, float]
    counts: Ints | None = None
    prediction: Prediction | None = None
    failure: str | None = None


class Plan(NamedTuple):
    """What one resample tries: the candidates, and the fits that serve them."""

    grid: Sequence[Candidate]
    jobs: Sequence[Job]


@dataclass(frozen=True, eq=False)
class Loop:
    """What a worker needs to run any resample."""

    recipe: Recipe
    splits: Splits
    plans: Sequence[Plan]
    seeds: Sequence[Sequence[int]]
    sample_kind: str
    scorer: Scorer | None  # None if predictions are pooled and scored once
    keeps_predictions: bool

    def run(self, resamples: range) -> list[list[Trial]]:
        return [self._resample(resample) for resample in resamples]

    def _resample(self, resample: int) -> list[Trial]:
        training, held_out = self.splits.training(resample), self.splits.held_out(resample)
        observed = self.recipe.data.y.take(held_out)
        grid, jobs = self.plans[resample]
        trials = [Trial({})] * len(grid)
        for job, seed in zip(jobs, self.seeds[resample], strict=False):
            served, stream = [grid[position] for position in job.serves], Stream(seed, self.sample_kind)
            try:
                predictions = self._predictions(job.fitted, served, training, held_out, stream)
            except FitError as error:
                for position in job.serves:
                    trials[position] = Trial({}, failure=str(error))
                continue
            for position, prediction in zip(job.serves, predictions, strict=True):
                trials[position] = Trial(
                    self.scorer(observed, *prediction) if self.scorer else {},
                    counts_of(observed, prediction.values) if observed.has_classes else None,
                    prediction if self.keeps_predictions else None,
                )
        return trials

    def _predictions(
        self, fitted: Candidate, served: list[Candidate], training: Ints, held_out: Ints, stream: Stream
    ) -> list[Prediction]:
        if not len(held_out):
            raise FitError("the resample holds no row out")
        workflow = self.recipe.fit(training, fitted, stream)
        x = workflow.prepared(self.recipe.data.x.take(held_out))
        if self.recipe.steps and not workflow.takes_gaps and x.gaps().any():
            raise FitError("pre-processing left gaps in held-out rows")
        predictions = workflow.model.predict_candidates(x, served, self.recipe.class_probs, stream)
        if any(np.isnan(prediction.values).any() for prediction in predictions):
            raise FitError("the model could not predict every held-out row")
        return predictions


def resample_candidates(
    setup: Setup,
    splits: Splits,
    grid: Sequence[Candidate],
    seeds: Sequence[Sequence[int]],
    sample_kind: str,
    n_jobs: int | None,
) -> list[list[Trial]]:
    """Every candidate's trial on every resample. The number of workers never changes them."""
    control, method = setup.control, setup.recipe.method
    pooled = control.method == "LOOCV"
    scorer, keeps_predictions = None if pooled else setup.scorer, pooled or control.save_predictions != "none"
    plans = [Plan(grid, method.jobs(grid))] * len(splits)
    return run_loop(Loop(setup.recipe, splits, plans, seeds, sample_kind, scorer, keeps_predictions), control, n_jobs)


def run_loop(loop: Loop, control: TrainControl, n_jobs: int | None) -> list[list[Trial]]:
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or not n_jobs):
        raise InputError(f"n_jobs={n_jobs!r} is not usable: it must be a number of workers, or -1 for all cores.")
    trials: list[list[Trial]] = []
    for resample in _in_order(loop, n_jobs if control.allow_parallel and loop.recipe.method.shares_cores else 1):
        if control.verbose_iter:
            print(f"{loop.splits.names[len(trials)]} done")
        trials.append(resample)
    return trials


def report_failures(failures: Sequence[tuple[str, str]], fits: int, stacklevel: int, pointer: str = "") -> None:
    """Takes each failure's resample and cause. Raises if every fit failed, and otherwise warns once."""
    if not failures:
        return
    resample, cause = failures[0]
    first = f"The first, on {resample}: {cause.rstrip('.')}."
    if len(failures) == fits:
        raise InputError(f"Every fit failed. {first}")
    message = f"{len(failures)} of {fits} fits failed and have no score{pointer}. {first}"
    warn(message)


def _in_order(loop: Loop, n_jobs: int | None) -> Iterator[list[Trial]]:
    resamples, workers = range(len(loop.splits)), effective_n_jobs(n_jobs)
    size = 1 if workers == 1 else max(math.ceil(len(resamples) / (workers * _BATCHES_PER_WORKER)), 1)
    batches = [resamples[start : start + size] for start in resamples[::size]]
    if workers == 1:
        finished = map(loop.run, batches)
    else:
        finished = Parallel(n_jobs, prefer="threads", return_as="generator")(map(delayed(loop.run), batches))
    for batch in finished:
        yield from batch
