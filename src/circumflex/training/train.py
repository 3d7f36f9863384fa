"""caret's `train`."""

from circumflex.stream import Seed, as_stream
from circumflex.tables.frames import Table, Values
from circumflex.training.arguments import MethodLike, Steps, training_of
from circumflex.training.control import TrainControl
from circumflex.training.fit import Fit
from circumflex.training.grid import TuneGrid


def train(
    x: str | Table | None = None,
    y: Table | Values | None = None,
    method: MethodLike = "rf",
    *,
    formula: str | None = None,
    data: Table | None = None,
    tr_control: TrainControl | None = None,
    tune_length: int | None = None,
    tune_grid: TuneGrid | None = None,
    pre_process: Steps | None = None,
    metric: str | None = None,
    maximize: bool | None = None,
    na_action: str | None = None,
    groups: str | Values | None = None,
    weights: str | Values | None = None,
    n_jobs: int | None = None,
    progress: bool = True,
    seed: Seed = None,
    **options: object,
) -> Fit:
    """Tunes a model over resamples and trains the best candidate on all rows, as caret's `train` does.

    Call it as `train(formula, data, ...)` or as `train(x, y, ...)`. A formula turns factors into dummy columns
    first; with x and y, trees split on the factors themselves.

    Parameters
    ----------
    method : str, scikit-learn estimator or Method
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
        The metric that decides; by default Accuracy or RMSE.
    maximize : bool, optional
        By default, every metric but RMSE, MAE and logLoss is maximised.
    na_action : {"pass", "omit", "fail"}, optional
        By default missing values pass to trees and to imputation, and are otherwise an error. "omit" leaves out every
        incomplete row, and counts them.
    groups : column name or array, optional
        Each row's respondent. A respondent's rows stay on one side of every split.
    weights : column name or array, optional
        Case weights, for the methods that use them. As in caret, the built-in scores ignore them.
    n_jobs : int, optional
        Workers for the resamples, through joblib. The result does not depend on it.
    progress : bool
        Shows a bar with the time left, in a terminal or notebook, once the work has run for 2 seconds.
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
    return training_of(
        x,
        y,
        method,
        formula=formula,
        data=data,
        tr_control=tr_control,
        tune_length=tune_length,
        tune_grid=tune_grid,
        pre_process=pre_process,
        metric=metric,
        maximize=maximize,
        na_action=na_action,
        groups=groups,
        weights=weights,
        n_jobs=n_jobs,
        progress=progress,
        **options,
    ).run(as_stream(seed))
