"""Nested resampling: the whole of tuning is repeated inside each outer resample."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.common.display import Heading, Part, Printable
from circumflex.common.errors import FitError, InputError
from circumflex.common.progress import progress_bar
from circumflex.methods.base.parameters import Candidate
from circumflex.resampling.rows import Splits
from circumflex.resampling.schemes import SCHEMES
from circumflex.stream import Seed, Stream, as_stream
from circumflex.tables.frames import Table, Values
from circumflex.training.arguments import MethodLike, training_of
from circumflex.training.choosing_again import Ledger
from circumflex.training.control import TrainControl
from circumflex.training.loop import Trial, report_failures, trial_of
from circumflex.training.plan import draw_splits
from circumflex.training.printing import value_text
from circumflex.training.resampled import Resampled
from circumflex.training.training import Training
from circumflex.training.tuning import held_out_of

_OF_SPLITS = {"method", "index", "index_out", *(field.name for kind in SCHEMES.values() for field in fields(kind))}


@dataclass(frozen=True, eq=False, repr=False)
class Nested(Printable):
    """The scores of a way of tuning. It holds no model: `train` gives that.

    Attributes
    ----------
    choices : DataFrame
        The candidate that each outer resample chose.
    """

    label: str
    schemes: tuple[str, str]  # the labels of the outer and the inner
    choices: pd.DataFrame
    _resampled: Resampled

    @property
    def resample(self) -> pd.DataFrame:
        """The scores on each outer resample."""
        return self._scores.assign(Resample=list(self._resampled.splits.names))

    @property
    def results(self) -> pd.DataFrame:
        """The mean scores, and their standard deviations over the outer resamples, in one row."""
        return pd.concat([self._scores.mean(), self._scores.std().add_suffix("SD")]).to_frame().T

    def resampled(self) -> Resampled:
        """What `resamples` reads."""
        return self._resampled

    @property
    def _scores(self) -> pd.DataFrame:
        assert self._resampled.scores is not None
        return self._resampled.scores

    def _parts(self) -> list[Part]:
        outer, inner = self.schemes
        parts: list[Part] = [
            Heading(f"{self.label}, by nested resampling"),
            [f"Outer resampling: {outer}", f"Tuning inside each: {inner}, on {self._resampled.metric}"],
            ("Scores on rows that tuning never saw:", self.results),
        ]
        if not (settings := self.choices.drop(columns="Resample")).empty:
            counts = settings.map(value_text).value_counts().head(10).reset_index(name="times")
            parts.append(("The candidates chosen most often:", counts))
        return parts


def nested(
    x: str | Table | None = None,
    y: Table | Values | None = None,
    method: MethodLike = "rf",
    *,
    outer: TrainControl | None = None,
    seed: Seed = None,
    **arguments: object,
) -> Nested:
    """Scores a tuned model without bias, by tuning it afresh inside each outer resample. caret has no counterpart.

    Parameters
    ----------
    outer : TrainControl, optional
        The outer resamples; by default 10-fold cross-validation. They are those that `train` draws with this control
        and seed, so `resamples` pairs the two.
    **arguments
        Those of `train`. `tr_control` is the inner resampling, and also sets the scores and any class sampling.

    Examples
    --------
    >>> import circumflex as cx
    >>> folds = cx.TrainControl(method="cv", number=3)
    >>> result = cx.nested("mwl ~ mental", cx.workload.simulate(), "rpart", tr_control=folds, outer=folds, seed=1)
    >>> list(result.resample.columns)
    ['RMSE', 'Rsquared', 'MAE', 'Resample']
    """
    training = training_of(x, y, method, **arguments)  # type: ignore[arg-type]
    control, data = training.control, training.inputs.data
    outer = _checked_outer(TrainControl("cv") if outer is None else outer, control)
    stream = as_stream(seed)
    splits = draw_splits(training.inputs, outer, stream)
    stream.depart("nested resampling")
    trials, choices = _outer_trials(training, splits, stream)
    metrics = tuple(dict.fromkeys(name for trial in trials for name in trial.scores))
    with Ledger.opened(data, splits, 1, control.class_probs) as ledger:
        for trial in trials:
            ledger.write([trial.prediction])
        held_out = held_out_of(trials, metrics, ledger.read([0] * len(trials)))
    resampled = Resampled(
        data.y,
        splits,
        type(outer.scheme),
        pd.DataFrame(held_out.scores, columns=list(metrics)),
        *training.search.deciding(metrics, data.y),
        is_tuned=False,
        has_own_summary=control.has_own_summary,
        groups=data.groups,
        class_counts=held_out.class_counts,
        held_out=held_out,
    )
    chosen = pd.DataFrame(choices, index=range(len(splits))).assign(Resample=list(splits.names))
    return Nested(training.method.label or training.method.name, (outer.label, control.scheme.label), chosen, resampled)


def _checked_outer(outer: object, inner: TrainControl) -> TrainControl:
    if not isinstance(outer, TrainControl):
        raise InputError(f'outer must be a TrainControl, not {type(outer).__name__}. Pass cx.TrainControl("cv").')
    if not outer.scheme.scores_each_resample or outer.scheme.fits_all_rows:
        raise InputError(f'outer cannot use method={outer.method!r}. Use "cv", "repeatedcv", "LGOCV" or "boot".')
    if inner.index is not None or inner.seeds is not None:
        raise InputError("Each outer resample draws its own inner ones, so tr_control cannot hold index or seeds.")
    plain = TrainControl()
    for name in (field.name for field in fields(outer) if field.name not in _OF_SPLITS):
        if getattr(outer, name) not in (getattr(plain, name), getattr(inner, name)):
            raise InputError(f"outer only draws the outer resamples, and would ignore {name}. Set it in tr_control.")
    return outer


def _outer_trials(training: Training, splits: Splits, stream: Stream) -> tuple[list[Trial], Sequence[Candidate]]:
    trials, choices = [], []
    with progress_bar(f"Tuning {training.method.name} in each resample", len(splits), training.progress) as advance:
        for resample in range(len(splits)):
            own = Stream(stream.integer(), stream.sample_kind)
            try:
                trial, choice = _outer_trial(training, splits.training(resample), splits.held_out(resample), own)
            except (FitError, InputError) as error:
                trial, choice = Trial({}, failure=str(error)), {}
            trials.append(trial)
            choices.append(choice)
            advance(1)
    failures = [(name, trial.failure) for name, trial in zip(splits.names, trials, strict=True) if trial.failure]
    report_failures(failures, len(trials))
    return trials, choices


def _outer_trial(training: Training, rows: Ints, held_out: Ints, stream: Stream) -> tuple[Trial, Candidate]:
    if not len(held_out):
        raise FitError("the resample holds no row out")
    inputs = training.inputs.take(rows)
    if inputs.data.groups is None and len(np.unique(rows)) < len(rows):
        # A bootstrap's copies of one row must stay on one side of the inner splits.
        inputs = replace(inputs, data=replace(inputs.data, groups=np.unique(rows, return_inverse=True)[1]))
    fit = replace(training, inputs=inputs, progress=False).run(stream)
    test = training.inputs.data.take(held_out)
    prediction = fit.pipeline.predict(test.x, len(test.y.levels), training.control.class_probs, stream)
    return trial_of(test.y, prediction, training.scorer), fit.tuning.best
