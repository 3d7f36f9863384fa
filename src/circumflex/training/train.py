"""caret's `train`."""

import inspect
import time
from typing import Any

import numpy as np

from circumflex.common.errors import FitError, InputError
from circumflex.methods.base.method import Candidate
from circumflex.methods.base.registry import make_method
from circumflex.preprocessing.sampling import warn_of_tiny_classes
from circumflex.stream import Seed, Stream, as_stream
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit, MethodRecord
from circumflex.training.grid import build_grid
from circumflex.training.loop import resample_candidates
from circumflex.training.schemes import draw_splits
from circumflex.training.seeds import draw_seeds
from circumflex.training.setup import set_up
from circumflex.training.tuning import tune
from circumflex.training.workflow import Recipe, Workflow


def train(
    x: Any = None,
    y: Any = None,
    method: Any = "rf",
    *,
    formula: str | None = None,
    data: Any = None,
    tr_control: TrainControl | None = None,
    tune_length: int | None = None,
    tune_grid: Any = None,
    pre_process: Any = None,
    metric: str | None = None,
    maximize: bool | None = None,
    na_action: str | None = None,
    groups: Any = None,
    n_jobs: int | None = None,
    seed: Seed = None,
    **options: Any,
) -> Fit:
    """Tunes a model over resamples and fits the best candidate on all rows, as caret's `train` does.

    Call it as `train(formula, data, ...)` or as `train(x, y, ...)`. A formula turns factors into dummy columns
    first; with x and y, trees split on the factors themselves.

    Parameters
    ----------
    method : str or scikit-learn estimator
        A caret name, such as "lm", "rpart" or "C5.0".
    tr_control : TrainControl, optional
        By default, 25 bootstrap samples.
    tune_length : int, optional
        The number of values for each tuning parameter; by default 3.
    tune_grid : dict of lists or DataFrame, optional
        A dict is crossed. A DataFrame has one candidate in each row.
    pre_process : list of str, optional
        Steps such as "center", "scale" and "medianImpute", learned on each resample's training rows.
    metric : str, optional
        The score that decides; by default Accuracy or RMSE.
    maximize : bool, optional
        By default, every metric but RMSE, MAE and logLoss is maximised.
    na_action : {"pass", "omit", "fail"}, optional
        By default gaps pass to trees and to imputation, and are otherwise an error. "omit" leaves out every
        incomplete row, and counts them.
    groups : column name or array, optional
        Each row's respondent. A respondent's rows stay on one side of every split.
    n_jobs : int, optional
        Workers for the resamples, through joblib. The result does not depend on it.
    seed : Stream, int or None
        `seed=1` is `set.seed(1)` just before the call.
    **options
        The method's fixed settings, such as `ntree` for "rf".

    Examples
    --------
    >>> import circumflex as cx
    >>> control = cx.TrainControl(method="cv", number=5)
    >>> fit = cx.train("mwl ~ mental + effort", cx.workload.simulate(), method="lm", tr_control=control, seed=1)
    >>> fit.best_tune
    {'intercept': True}
    """
    started = time.perf_counter()
    learner = make_method(method, options, ARGUMENTS)
    setup = set_up(*two_inputs(x, y, formula, data), learner, tr_control, pre_process, metric, na_action, groups)
    problem, recipe, control = setup.problem, setup.recipe, setup.control
    stream = as_stream(seed)
    start = stream.state

    splits = draw_splits(problem, control, stream)
    warn_of_tiny_classes(problem.data.y, splits, control.sampling)
    grid = build_grid(recipe, control, tune_grid, tune_length, stream)
    seeds = draw_seeds(control, problem.data.y, len(splits), len(learner.jobs(grid)), stream)
    trials = resample_candidates(setup, splits, grid, seeds.by_resample, stream.sample_kind, n_jobs)
    tuning = tune(setup, splits, grid, trials, metric, maximize)
    tuned = time.perf_counter()
    workflow = _final_fit(recipe, tuning.best, seeds.final, stream)

    times = {"everything": time.perf_counter() - started, "final": time.perf_counter() - tuned}
    record = MethodRecord.of(recipe, grid, tune_length, given_grid=tune_grid is not None)
    return Fit(record, control.recorded(), problem, splits, tuning, workflow, start, times)


ARGUMENTS = tuple(name for name in inspect.signature(train).parameters if name != "options")


def two_inputs(x: Any, y: Any, formula: str | None, data: Any) -> tuple[Any, Any]:
    """A formula and its table, or predictors and an outcome, however they were passed."""
    firsts, seconds = ([value for value in pair if value is not None] for pair in ((x, formula), (y, data)))
    if (
        len(firsts) != 1
        or len(seconds) != 1
        or isinstance(y, str)
        or (data is not None and not isinstance(firsts[0], str))
    ):
        raise InputError("Pass a formula and a table, as in train('y ~ .', data), or predictors and an outcome.")
    return firsts[0], seconds[0]


def _final_fit(recipe: Recipe, candidate: Candidate, seed: int | None, stream: Stream) -> Workflow:
    if seed is not None:
        stream.set_seed(seed)
    try:
        return recipe.fit(np.arange(len(recipe.data)), candidate, stream, final=True)
    except FitError as error:
        raise InputError(f"The final model could not be fitted: {str(error).rstrip('.')}.") from error
