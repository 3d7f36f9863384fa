"""Training as a value, so that it can be run again on other rows or columns, from inside itself."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from circumflex.common.arrays import Ints
from circumflex.common.errors import FitError, InputError
from circumflex.common.progress import progress_bar
from circumflex.methods.base.method import Grid, Method
from circumflex.methods.base.parameters import Candidate
from circumflex.metrics.scoring import Scorer, default_scores
from circumflex.preprocessing.sampling import sampling_label, warn_of_tiny_classes
from circumflex.resampling.rows import Splits
from circumflex.stream import Stream
from circumflex.training.choosing_again import Ledger
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit, MethodRecord
from circumflex.training.grid import Search
from circumflex.training.inputs import Inputs
from circumflex.training.loop import Loop, Trial, Work
from circumflex.training.pipeline import FittedPipeline, Pipeline
from circumflex.training.plan import Plan, Seeds, draw_seeds, draw_splits
from circumflex.training.tuning import Tally, Tuning


@dataclass(frozen=True, eq=False)
class Training:
    """All that decides a fit but its stream."""

    inputs: Inputs
    method: Method
    control: TrainControl
    steps: tuple[str, ...]
    scorer: Scorer
    search: Search
    n_jobs: int | None = None
    progress: bool = False

    @classmethod
    def behind(cls, fit: Fit) -> Self:
        """The training that made a fit of a built-in method. It makes the same draws, but has the default scores."""
        record = fit.record
        search = Search(record.candidates if record.given_grid else None, record.tune_length)
        return cls(fit.inputs, record.rebuilt(), fit.control, record.pre_process, default_scores, search)

    def take(self, rows: Ints) -> Self:
        """The same training on these rows alone."""
        return replace(self, inputs=self.inputs.take(rows))

    def select(self, columns: Sequence[int]) -> Self:
        """The same training on these columns alone, in this order. A formula's columns are its terms and dummies."""
        return replace(self, inputs=self.inputs.select(columns))

    def run(self, stream: Stream) -> Fit:
        return self._follow(self.plan, stream)

    def run_untuned(self, stream: Stream) -> Fit:
        """Fits the one candidate of a training without resamples, and draws nothing else, as R's `lm()` would."""

        def bare_plan(stream: Stream) -> Plan:
            nothing = self.control.scheme.draw(self.inputs.data, stream)
            return Plan(nothing, nothing, self.grid(stream), [], Seeds([], None))

        return self._follow(bare_plan, stream)

    def _follow(self, planning: Callable[[Stream], Plan], stream: Stream) -> Fit:
        started, start = time.perf_counter(), stream.state
        plan = planning(stream)
        warn_of_tiny_classes(self.inputs.data.y, plan.splits, self.control.sampling)
        tuning = self.tune(plan, stream.sample_kind)
        tuned = time.perf_counter()
        pipeline = self.refit(tuning.best, plan.seeds.final, stream)
        times = {"everything": time.perf_counter() - started, "final": time.perf_counter() - tuned}
        record = MethodRecord.of(self.method, self.steps, plan.grid, self.search)
        return Fit(record, self.control.recorded(), self.inputs, plan.splits, tuning, pipeline, start, times)

    def plan(self, stream: Stream) -> Plan:
        """Draws the splits, the grid and the seeds, in caret's order."""
        splits = draw_splits(self.inputs, self.control, stream)
        grid = self.grid(stream)
        fitted, jobs = self.control.scheme.fitted(splits), self.method.jobs(grid)
        seeds = draw_seeds(self.control, self.inputs.data.y, len(fitted), len(jobs), stream)
        return Plan(splits, fitted, grid, jobs, seeds)

    def grid(self, stream: Stream) -> Grid:
        return self.search.candidates(self.pipeline, self.control, stream)

    def tune(self, plan: Plan, sample_kind: str) -> Tuning:
        """Tries every candidate on every resample, and chooses one."""
        pools = self.control.scheme.pools
        work = [Work(plan.grid, plan.jobs, seeds) for seeds in plan.seeds.by_resample]
        keeps_predictions = pools or self.control.save_predictions != "none"
        with ExitStack() as stack:
            ledger = None
            if self.control.scheme.scores_each_resample:
                opened = Ledger.opened(self.inputs.data, plan.splits, len(plan.grid), self.control.class_probs)
                ledger = stack.enter_context(opened)
            scorer = None if pools else self.scorer
            trials = self.trials(plan.fitted, work, sample_kind, scorer, keeps_predictions, ledger)
            return Tally(self.inputs, self.control, self.scorer, plan, trials, ledger).tuning(self.method, self.search)

    def trials(
        self,
        splits: Splits,
        work: Sequence[Work],
        sample_kind: str,
        scorer: Scorer | None,
        keeps_predictions: bool,
        ledger: Ledger | None = None,
    ) -> list[list[Trial]]:
        """Runs the loop. The result is by resample, and then by candidate."""
        trials: list[list[Trial]] = []
        out_of_bag, predicts = self.control.scheme.scores_out_of_bag, keeps_predictions or ledger is not None
        with progress_bar(f"Training {self.method.name}", sum(len(one.jobs) for one in work), self.progress) as advance:
            loop = Loop(self.pipeline, splits, work, sample_kind, scorer, predicts, out_of_bag, advance)
            with closing(loop.run(self.n_jobs if self.control.allow_parallel else 1)) as resamples:
                for name, resample in zip(splits.names, resamples, strict=True):
                    if ledger and len(splits) - len(trials) <= len(ledger.held_out):  # past any fit on all rows
                        ledger.write([trial.prediction for trial in resample])
                    trials.append(resample if keeps_predictions else [one.without_prediction() for one in resample])
                    if self.control.verbose_iter:
                        print(f"{name} done")
        return trials

    def refit(self, candidate: Candidate, seed: int | None, stream: Stream) -> FittedPipeline:
        """Fits one candidate on all rows. Without a seed it draws on from where the stream stands."""
        if seed is not None:
            stream.reseed(seed)
        if self.control.sampling not in (None, "up", "down"):
            stream.depart(sampling_label(self.control.sampling))
        if not self.method.equals_r or self.inputs.data.x.has_text:
            stream.depart(f"a fit of {self.method.label or self.method.name}")
        try:
            with progress_bar(f"Fitting the final {self.method.name}", 1, self.progress):
                return self.pipeline.fit(candidate, stream)
        except FitError as error:
            raise InputError(f"The final model could not be fitted: {str(error).rstrip('.')}.") from error

    @cached_property
    def pipeline(self) -> Pipeline:
        data, design, control = self.inputs.data, self.inputs.design, self.control
        if design is not None and not design.learns_from_rows:
            data = replace(data, x=design.apply(data.x))
        return Pipeline(
            self.method, data, design, control.sampling, self.steps, control.pre_proc_options, control.class_probs
        )
