"""The one resampling loop."""

import math
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from circumflex.common.arrays import Ints
from circumflex.common.errors import FitError, InputError, warn
from circumflex.common.progress import Advance, unwatched
from circumflex.methods.base.method import Context, Grid, Job
from circumflex.methods.base.model import Prediction
from circumflex.metrics.classes import counts_of
from circumflex.metrics.scoring import Scorer
from circumflex.resampling.rows import Splits
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Outcome
from circumflex.training.pipeline import Pipeline, checked_prediction

_BATCHES_PER_WORKER = 4  # enough to even out the load, and few enough that handing them out costs little
_PREDICTIONS_PER_BATCH = 1_000_000  # a batch holds its predictions until it ends


class Trial(NamedTuple):
    """One candidate on one resample."""

    scores: dict[str, float]
    counts: Ints | None = None
    prediction: Prediction | None = None
    failure: str | None = None

    def without_prediction(self) -> "Trial":
        return Trial(self.scores, self.counts, None, self.failure)


class Work(NamedTuple):
    """What one resample tries: the candidates, the fits that serve them, and the seed of each fit."""

    grid: Grid
    jobs: Sequence[Job]
    seeds: Sequence[int]


class _Rows(NamedTuple):
    """A resample as the model sees it."""

    training: Dataset
    held_out: Features
    shared: dict[object, Any]


@dataclass(frozen=True, eq=False)
class Loop:
    """What a worker needs to run any resample."""

    pipeline: Pipeline
    splits: Splits
    work: Sequence[Work]
    sample_kind: str
    scorer: Scorer | None  # None if predictions are pooled and scored once
    keeps_predictions: bool
    out_of_bag: bool
    advance: Advance = unwatched
    _stopped: list[bool] = field(default_factory=list)  # threads share it, and unlike an Event it pickles

    def run(self, n_jobs: int | None) -> Generator[list[Trial], None, None]:
        """Each resample's trials, in order. The number of workers never changes them."""
        resamples = range(len(self.splits))
        grids = {id(work.grid): work.grid for work in self.work}.values()
        workers = effective_n_jobs(n_jobs) if all(map(self.pipeline.method.shares_cores, grids)) else 1
        if workers == 1 or not resamples:
            yield from map(self._resample, resamples)
            return
        predictions = max(map(len, grids)) * len(self.splits.held_out(0))
        size = math.ceil(len(resamples) / (workers * _BATCHES_PER_WORKER))
        size = max(min(size, _PREDICTIONS_PER_BATCH // max(predictions, 1)), 1)
        batches = [resamples[start : start + size] for start in resamples[::size]]
        backend = get_active_backend(prefer="threads")[0]
        # A backend that cannot hand results back as they come would show no progress, so threads stand in for it.
        in_threads = getattr(backend, "uses_threads", False) or not backend.supports_return_generator
        loop = self if in_threads else replace(self, advance=unwatched)
        parallel = Parallel(workers, "threading" if in_threads else None, return_as="generator")
        try:
            for batch, trials in zip(batches, parallel(map(delayed(loop._batch), batches)), strict=True):
                if not in_threads:
                    self.advance(sum(len(self.work[resample].jobs) for resample in batch))
                yield from trials
        finally:
            self._stopped.append(True)

    def _batch(self, resamples: range) -> list[list[Trial]]:
        return [self._resample(resample) for resample in resamples if not self._stopped]

    def _resample(self, resample: int) -> list[Trial]:
        training, held_out = self.splits.training(resample), self.splits.held_out(resample)
        observed = self.pipeline.data.y.take(held_out)
        grid, jobs, seeds = self.work[resample]
        # Class sampling gives each fit other rows, and a user's method might alter those that it is given.
        reuses_rows = self.pipeline.sampling is None and self.pipeline.method.is_built_in
        trials, rows = [Trial({})] * len(grid), None
        for job, seed in zip(jobs, seeds, strict=False):
            if self._stopped:
                break
            stream = Stream(seed, self.sample_kind)
            try:
                rows = rows if rows and reuses_rows else self._rows(training, held_out, stream)
                done = self._trials(rows, observed, grid, job, stream)
            except FitError as error:
                done = [Trial({}, failure=str(error))] * len(job.serves)
            for position, trial in zip(job.serves, done, strict=True):
                trials[position] = trial
            self.advance(1)
        return trials

    def _rows(self, training: Ints, held_out: Ints, stream: Stream) -> _Rows:
        if not len(held_out):
            raise FitError("the resample holds no row out")
        preparation, data = self.pipeline.prepare(training, stream)
        x = preparation.apply(self.pipeline.data.x.take(held_out))
        if self.pipeline.steps and not self.pipeline.method.takes_gaps and x.gaps().any():
            raise FitError("pre-processing left missing values in held-out rows")
        return _Rows(data, x, {})

    def _trials(self, rows: _Rows, observed: Outcome, grid: Grid, job: Job, stream: Stream) -> list[Trial]:
        class_probs = self.pipeline.class_probs
        context = Context(stream, final=False, class_probs=class_probs, out_of_bag=self.out_of_bag, shared=rows.shared)
        model = self.pipeline.method.fit(rows.training, job.fitted, context)
        if self.out_of_bag:
            return [self._out_of_bag_trial(observed, model.out_of_bag())] * len(job.serves)
        served = [grid[position] for position in job.serves]
        predictions = model.predict_candidates(rows.held_out, served, class_probs, stream)
        checked = [checked_prediction(one, len(observed), len(observed.levels), class_probs) for one in predictions]
        return [trial_of(observed, one, self.scorer, self.keeps_predictions) for one in checked]

    def _out_of_bag_trial(self, observed: Outcome, prediction: Prediction) -> Trial:
        if not len(left_out := np.flatnonzero(~np.isnan(prediction.values))):
            raise FitError("no row was left out of any bag")
        return Trial(self.pipeline.method.out_of_bag_scores(observed.take(left_out), prediction.values[left_out]))


def trial_of(observed: Outcome, prediction: Prediction, scorer: Scorer | None, keeps_prediction: bool = True) -> Trial:
    if np.count_nonzero(np.isnan(prediction.values)):  # quicker than any()
        raise FitError("the model could not predict every held-out row")
    return Trial(
        scorer(observed, *prediction) if scorer else {},
        counts_of(observed, prediction.values) if observed.has_classes else None,
        prediction if keeps_prediction else None,
    )


def report_failures(failures: Sequence[tuple[str, str]], fits: int, pointer: str = "") -> None:
    """Takes each failure's resample and cause. Raises if every fit failed, and otherwise warns once."""
    if not failures:
        return
    resample, cause = failures[0]
    first = f"The first, on {resample}: {cause.rstrip('.')}."
    if len(failures) == fits:
        raise InputError(f"Every fit failed. {first}")
    warn(f"{len(failures)} of {fits} fits failed and have no score{pointer}. {first}")
