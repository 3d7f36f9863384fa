"""Scores ever smaller sets of columns inside each resample, and keeps the best size."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from circumflex.common.arguments import whole_number
from circumflex.common.arrays import Floats
from circumflex.common.display import WholeTable
from circumflex.common.errors import InputError
from circumflex.diagnostics.elimination.control import FUNCTIONS, RfeControl
from circumflex.diagnostics.elimination.result import Elimination
from circumflex.diagnostics.elimination.rounds import Eliminator, Rounds
from circumflex.methods.base.parameters import Setting
from circumflex.metrics.exact import exact_mean
from circumflex.stream import Seed, Stream, as_stream
from circumflex.tables.encoded import Outcome
from circumflex.tables.frames import Table, Values
from circumflex.tables.levels import collated
from circumflex.training.arguments import training_of
from circumflex.training.control import TrainControl
from circumflex.training.grid import Search
from circumflex.training.plan import splits_of
from circumflex.training.scorer import make_scorer
from circumflex.training.selection import select
from circumflex.training.training import Training

_ONLY_FOR_TRAIN = ("method", "tr_control", "tune_length", "pre_process")


def rfe(
    x: str | Table | None = None,
    y: Table | Values | None = None,
    sizes: int | Iterable[int] = (4, 8, 16),
    *,
    rfe_control: RfeControl | None = None,
    metric: str | None = None,
    maximize: bool | None = None,
    seed: Seed = None,
    **arguments: Setting,
) -> Elimination:
    """Finds how many columns a model needs, and which, as caret's `rfe` does.

    In each resample the model is trained on all columns, and then on the most important of them, for each size. The
    size with the best held-out score wins. As in caret, the final columns are those with the highest importance
    over all models, which is not quite the rule that was scored.

    Call it as `rfe(formula, data, ...)` or as `rfe(x, y, ...)`. A formula's dummy columns are eliminated one by one.

    Parameters
    ----------
    sizes : list of int
        The numbers of columns to try. All the columns are tried too.
    rfe_control : RfeControl, optional
    metric, maximize
        The score that decides the size. As in caret, an inner `train` tunes by its own default.
    **arguments
        Those of `train`, such as `groups`, `na_action` or `ntree`; with "caretFuncs" also `method` and `tr_control`.

    Examples
    --------
    >>> import circumflex as cx
    >>> control = cx.RfeControl("lmFuncs", method="cv", number=5)
    >>> found = cx.rfe("mwl ~ mental + effort + verbal", cx.workload.simulate(), [1, 2], rfe_control=control, seed=1)
    >>> found.results["Variables"].tolist()
    [1, 2, 3]
    """
    control = RfeControl() if rfe_control is None else rfe_control
    if not isinstance(control, RfeControl):
        raise InputError(f"rfe_control must be an RfeControl, not {type(control).__name__}. Pass cx.RfeControl(...).")
    functions = FUNCTIONS[control.functions]
    training = _training(x, y, control, arguments)
    designed = training.pipeline.designed()
    has_probabilities = designed.y.has_classes and (functions.gives_probabilities or training.control.class_probs)
    resampling = replace(control.resampling, class_probs=has_probabilities)
    scorer = make_scorer(resampling, designed.y, metric, training.method.name)
    rising = _rising_sizes(sizes, len(designed.x.columns))
    stream = as_stream(seed)
    start = stream.state

    splits = splits_of(training.inputs, resampling, stream)
    _draw_as_caret_tests_the_summary(designed.y, stream)
    eliminator = Eliminator(replace(training, progress=False), control, has_probabilities, stream)
    rounds = Rounds(training, resampling, splits, eliminator.run(splits, rising[::-1], training.progress))
    metrics, scores = rounds.scores(scorer)
    metric, maximize = Search.checked(None, None, metric, maximize).deciding(metrics, designed.y)
    results = WholeTable({"Variables": rising, **resampling.scheme.columns(metrics, scores)})
    chosen = _chosen(control, results[metric].to_numpy(), metric, maximize)
    variables = rounds.variables(designed.x.names)
    final = eliminator.fit(training, _most_important(variables, designed.x.names)[: rising[chosen]])
    return Elimination(
        control.recorded(),
        training.inputs,
        splits,
        metric,
        maximize,
        results,
        rounds.resample_table(metrics, scores, chosen),
        variables,
        rounds.predictions(chosen),
        final,
        start,
    )


def _training(x: Setting, y: Setting, control: RfeControl, arguments: dict[str, Setting]) -> Training:
    functions = FUNCTIONS[control.functions]
    if functions.method is not None:
        if strange := [name for name in _ONLY_FOR_TRAIN if name in arguments]:
            raise InputError(f'"{control.functions}" would ignore {strange[0]}=. Use functions="caretFuncs".')
        arguments = {**arguments, **functions.options, "method": functions.method, "tr_control": TrainControl("none")}
    training = training_of(x, y, **arguments)
    if training.control.index is not None:
        raise InputError("Each fit has other rows, so tr_control cannot name them. Put index= in RfeControl instead.")
    if training.inputs.data.x.has_text:
        raise InputError("rfe eliminates columns, which free text does not have. Leave the text out.")
    return training


def _rising_sizes(sizes: int | Iterable[int], columns: int) -> list[int]:
    given = [whole_number("sizes", size, 1) for size in (sizes if isinstance(sizes, Iterable) else [sizes])]
    return sorted({columns, *(size for size in given if size < columns)})


def _draw_as_caret_tests_the_summary(y: Outcome, stream: Stream) -> None:
    rows = min(10, len(y))
    for _ in range(2):
        stream.sample(len(y), rows)
    stream.runif(rows * len(y.levels))


def _chosen(control: RfeControl, means: Floats, metric: str, maximize: bool) -> int:
    if np.isnan(means).all():
        raise InputError(f"{metric} is undefined for every size, so none can be chosen. Choose another metric.")
    return int(select(control.selection_function, means[None], np.zeros(len(means)), maximize)[0])


def _most_important(variables: pd.DataFrame, names: Sequence[str]) -> list[int]:
    """By the mean over all of a column's fits. Ties go in the order of the names."""
    means = variables.groupby("var")["Overall"].agg(lambda values: exact_mean(values.to_numpy(float, copy=True)))
    ordered = means.reindex(collated(names))
    return [*pd.Index(names).get_indexer(ordered.index[np.argsort(-ordered.to_numpy(), kind="stable")]).tolist()]
