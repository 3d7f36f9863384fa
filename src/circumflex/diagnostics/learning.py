"""Learning curves: training and validation scores against the number of training rows."""

import math
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from circumflex.common.arrays import Ints
from circumflex.common.display import Part, Printable
from circumflex.common.errors import InputError, listed, warn
from circumflex.common.progress import progress_bar
from circumflex.diagnostics.diagnosis import Curves, Diagnosis, diagnose, known_mean, standard_error
from circumflex.methods.base.method import Grid
from circumflex.methods.base.model import Prediction
from circumflex.methods.base.parameters import Candidate, Setting
from circumflex.metrics.metric import metric_named
from circumflex.resampling.rows import Splits, refuse_too_many
from circumflex.resampling.subsets import nested_subsets
from circumflex.stream import Seed, Stream, as_stream
from circumflex.tables.encoded import Dataset, Outcome
from circumflex.tables.frames import Table, Values
from circumflex.training.arguments import MethodLike, training_of
from circumflex.training.control import TrainControl
from circumflex.training.loop import Trial, Work, report_failures
from circumflex.training.plan import draw_splits
from circumflex.training.training import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_INNER_FOLDS = 3

Subsets = Sequence[Sequence[Ints]]  # by resample, then by size


@dataclass(frozen=True, eq=False, repr=False)
class LearningCurve(Printable):
    """Training and validation scores, by the number of training rows.

    Attributes
    ----------
    table : DataFrame
        A row for each size: `size` (training rows, averaged over the resamples), the mean `training` and
        `validation` scores with their standard errors, and the `baseline`, a constant guess's validation score.
    diagnosis : Diagnosis
    best_tunes : dict
        The candidate that each resample chose, by the resample's name.
    seed : int
        The seed, also when none was given.
    """

    label: str
    metric: str
    table: pd.DataFrame
    diagnosis: Diagnosis
    best_tunes: dict[str, Candidate]
    seed: int

    def plot(self, *others: "LearningCurve") -> "Figure":
        """The two curves and the baseline. Other learning curves are drawn beside it, on the same scale."""
        from circumflex.plots.learning import learning_plot

        if not all(isinstance(other, LearningCurve) and other.metric == self.metric for other in others):
            raise InputError(f"plot() takes other results of learning_curve(), with the same metric: {self.metric}.")
        return learning_plot([self, *others])

    def _parts(self) -> list[Part]:
        return [(f"Learning curve of {self.label}: {self.metric}", self.table), self.diagnosis.text.split("\n")]


def learning_curve(
    x: str | Table | None = None,
    y: Table | Values | None = None,
    method: MethodLike = "rf",
    *,
    sizes: Iterable[float] = (0.1, 0.25, 0.5, 0.75, 1.0),
    tr_control: TrainControl | None = None,
    seed: Seed = None,
    **arguments: Setting,
) -> LearningCurve:
    """Scores a model on ever more training rows, and says whether more data or another model would help.

    It takes the arguments of `train`. In each resample the model is trained on nested, stratified subsets of the
    training rows, and scored on the subset and on the held-out rows. If the grid has several candidates, each
    resample first chooses one by 3-fold cross-validation inside its training rows.

    Its counterpart is caret's `learning_curve_dat`, whose resampled scores are those that also chose the candidate.

    Parameters
    ----------
    sizes : list of numbers
        Shares of each resample's training rows, up to 1; or whole numbers of rows.
    tr_control : TrainControl, optional
        By default, 10-fold cross-validation.

    Examples
    --------
    >>> import circumflex as cx
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> curve = cx.learning_curve(X, y, method="lda", sizes=[0.2, 0.6, 1], seed=1)
    >>> curve.table["size"].tolist()
    [27, 81, 135]
    >>> curve.diagnosis.problem is None
    True
    """
    training = training_of(
        x, y, method, tr_control=TrainControl("cv") if tr_control is None else tr_control, **arguments
    )
    control, outcome, stream = training.control, training.inputs.data.y, as_stream(seed)
    _refuse_control(control)
    first_seed = stream.seed
    stream.depart("a learning curve")

    splits = draw_splits(training.inputs, control, stream)
    pools = [np.unique(splits.training(resample)) for resample in range(len(splits))]
    subsets = _subsets(training.inputs.data, pools, sizes, stream)
    held_out = [splits.held_out(resample) for resample in range(len(splits))]
    metric, _ = training.search.deciding(training.scorer(outcome, *_perfect(outcome, control.class_probs)), outcome)
    choices = _choices(training, pools, stream)
    trials = _trials(training, splits.names, subsets, held_out, choices, stream)

    curves = _curves(training, metric, subsets, held_out, trials)
    best_tunes = dict(zip(splits.names, choices, strict=True))
    label = training.method.label or training.method.name
    return LearningCurve(label, metric, _table(curves), diagnose(curves), best_tunes, first_seed)


def _refuse_control(control: TrainControl) -> None:
    if not control.scheme.suits_corrected_test:
        raise InputError(
            f"A learning curve needs scores from interchangeable resamples, which method={control.method!r} does "
            'not give. Use "cv", "repeatedcv", "LGOCV" or "boot".'
        )
    if control.seeds is not None:
        raise InputError("The seeds in TrainControl are laid out for train()'s fits. Drop them, and pass seed=.")


def _subsets(data: Dataset, pools: Sequence[Ints], given: Iterable[float], stream: Stream) -> Subsets:
    y, groups = data.y, data.groups
    sizes = _checked_sizes(given, max(map(len, pools)))
    refuse_too_many(len(pools) * len(sizes), len(y))
    subsets = []
    for rows in pools:
        counts = [round(size * len(rows)) if sizes[-1] <= 1 else int(size) for size in sizes]
        parts = nested_subsets(y.take(rows), None if groups is None else groups[rows], counts, stream)
        subsets.append([rows[part] for part in parts])
    # Sizes that come to the same rows in every resample are fitted once.
    distinct = np.unique([list(map(len, row)) for row in subsets], axis=1, return_index=True)[1]
    return [[row[position] for position in distinct] for row in subsets]


def _checked_sizes(sizes: Iterable[float], most: int) -> list[float]:
    given = list(sizes) if np.iterable(sizes) else []
    if all(isinstance(size, Real) and not isinstance(size, bool) and float(size) > 0 for size in given):
        rising = sorted(set(given))
        if len(rising) > 1 and (rising[-1] <= 1 or all(1 < size <= most and size % 1 == 0 for size in rising)):
            return rising
    raise InputError(
        f"sizes={listed([sizes])} is not usable: it must list two or more shares of the training rows, above 0 and "
        f"up to 1, or else whole numbers of rows from 2 to {most:,}."
    )


def _choices(training: Training, pools: Sequence[Ints], stream: Stream) -> list[Candidate]:
    """A candidate for each pool of rows. A default grid is made from the pool too, since it may read the outcome."""
    choices: list[Candidate] = []
    causes: list[str] = []
    with progress_bar(f"Tuning {training.method.name}", len(pools), training.progress) as advance:
        for rows in pools:
            inner = _inner_training(training.take(rows))
            grid = inner.grid(stream)
            if len(grid) > 1:
                inner = replace(inner, search=replace(inner.search, tune_grid=grid))
                with warnings.catch_warnings(action="ignore", category=UserWarning):  # one below covers all pools
                    tuning = inner.tune(inner.plan(stream), stream.sample_kind)
                causes += [cause for _, _, cause in tuning.failures]
            choices.append(tuning.best if len(grid) > 1 else grid[0])
            advance(1)
    if causes:
        warn(f"{len(causes)} fits failed in tuning. The first cause: {causes[0].rstrip('.')}.")
    return choices


def _inner_training(training: Training) -> Training:
    groups = training.inputs.data.groups
    folds = _INNER_FOLDS if groups is None else int(np.clip(groups.max() + 1, 2, _INNER_FOLDS))
    kept = ("search", "sampling", "class_probs", "selection_function", "pre_proc_options", "allow_parallel")
    control = TrainControl("cv", folds, **{name: getattr(training.control, name) for name in kept})
    return replace(training, control=control, progress=False)


def _trials(
    training: Training,
    names: Sequence[str],
    subsets: Subsets,
    held_out: Sequence[Ints],
    choices: Sequence[Candidate],
    stream: Stream,
) -> list[Trial]:
    """One fit for each resample and size. It predicts its own rows and then the held-out ones."""
    fits = [(resample, rows) for resample, row in enumerate(subsets) for rows in row]
    splits = Splits(
        tuple(f"{names[resample]} with {len(rows)} rows" for resample, rows in fits),
        len(training.inputs.data),
        tuple(rows for _, rows in fits),
        tuple(np.append(rows, held_out[resample]) for resample, rows in fits),
    )
    grids = [Grid([choices[resample]]) for resample, _ in fits]
    work = [Work(grid, training.method.jobs(grid), [stream.integer()]) for grid in grids]
    trials = [trial for (trial,) in training.trials(splits, work, stream.sample_kind, None, keeps_predictions=True)]
    failures = [(name, trial.failure) for name, trial in zip(splits.names, trials, strict=True) if trial.failure]
    report_failures(failures, len(trials))
    return trials


def _curves(
    source: Training, metric: str, subsets: Subsets, held_out: Sequence[Ints], trials: Sequence[Trial]
) -> Curves:
    y, class_probs = source.inputs.data.y, source.control.class_probs

    def score(rows: Ints, prediction: Prediction, part: slice = slice(None)) -> float:
        probabilities = None if prediction.probabilities is None else prediction.probabilities[part]
        return source.scorer(y.take(rows), prediction.values[part], probabilities).get(metric, math.nan)

    training, validation, baseline = np.full((3, len(subsets), len(subsets[0])), np.nan)
    for (resample, size), trial in zip(np.ndindex(training.shape), trials, strict=True):
        rows, held = subsets[resample][size], held_out[resample]
        baseline[resample, size] = score(held, _constant(y.take(rows), len(held), class_probs))
        if trial.prediction is not None:
            training[resample, size] = score(rows, trial.prediction, slice(len(rows)))
            validation[resample, size] = score(held, trial.prediction, slice(len(rows), None))
    if (perfect := metric_named(metric).perfect) is None:
        perfect = score(np.arange(len(y)), _perfect(y, class_probs))
    if np.isnan(baseline).all() and perfect > 0:  # a constant has no Rsquared, and no precision for most classes
        baseline[:] = 0
    sizes = np.mean([list(map(len, row)) for row in subsets], axis=0)
    return Curves(metric, sizes, training, validation, baseline, perfect, np.mean(list(map(len, held_out))) / sizes[-1])


def _constant(known: Outcome, rows: int, class_probs: bool) -> Prediction:
    """The known rows' mean or commonest class, with the classes' shares as probabilities."""
    if not known.has_classes:
        return Prediction(np.full(rows, known.values.mean()))
    shares = np.bincount(known.codes, minlength=len(known.levels)) / len(known)
    return Prediction(np.full(rows, float(shares.argmax())), np.tile(shares, (rows, 1)) if class_probs else None)


def _perfect(y: Outcome, class_probs: bool) -> Prediction:
    if not class_probs:
        return Prediction(y.values)
    doubts = np.linspace(0, 1e-9, len(y))[:, None]  # prAUC has a point only at each distinct probability
    return Prediction(
        y.values, np.where(y.codes[:, None] == np.arange(len(y.levels)), 1 - doubts, doubts / len(y.levels))
    )


def _table(curves: Curves) -> pd.DataFrame:
    columns: dict[str, object] = {"size": curves.sizes.round().astype(np.int64)}
    for name, scores in (("training", curves.training), ("validation", curves.validation)):
        columns |= {name: list(map(known_mean, scores.T)), f"{name}_se": list(map(standard_error, scores.T))}
    return pd.DataFrame(columns | {"baseline": list(map(known_mean, curves.baseline.T))})
