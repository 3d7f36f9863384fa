"""How predictions are scored, and which score decides."""

import inspect
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.metrics.metric import default_metric, metric_named
from circumflex.metrics.scoring import Scorer
from circumflex.metrics.summaries import (
    FOR_TWO_CLASSES,
    SCORERS,
    SummaryFunction,
    prediction_frame,
    require_two_classes,
)
from circumflex.tables.encoded import Outcome
from circumflex.training.control import TrainControl


@dataclass(frozen=True)
class _UserScorer:
    function: SummaryFunction
    model: str | None  # the method's name, if the function takes caret's further arguments

    def __call__(self, observed: Outcome, predicted: Floats, probabilities: Floats | None) -> dict[str, float]:
        further = () if self.model is None else (list(observed.levels) or None, self.model)
        scores = self.function(prediction_frame(observed, predicted, probabilities), *further)
        try:
            checked = {str(name): float(value) for name, value in scores.items()}
        except (AttributeError, TypeError, ValueError):
            checked = {}
        if not checked:
            raise InputError(f"summary_function must return a dict of numbers, but returned {listed([scores])}.")
        return checked


def make_scorer(control: TrainControl, y: Outcome, metric: str | None, model: str) -> Scorer:
    """For a built-in summary, also refuses before any training a metric that it does not give."""
    summary = control.summary_function
    if not isinstance(summary, str):
        return _UserScorer(summary, model if _takes_lev_and_model(summary) else None)
    if summary not in SCORERS:
        raise InputError(f"summary_function={summary!r} is only a name. Pass the function itself.")
    if summary != "defaultSummary" and not y.has_classes:
        raise InputError(f"{summary} scores classes, but the outcome {y.name!r} holds numbers. Make it a category.")
    if summary in FOR_TWO_CLASSES:
        require_two_classes(y, control.class_probs)
    row = y.take(np.arange(1))
    chosen_metric(
        metric, SCORERS[summary](row, row.values, np.ones((1, len(y.levels))) if control.class_probs else None), y
    )
    return SCORERS[summary]


def _takes_lev_and_model(function: SummaryFunction) -> bool:
    """As R's `function(data, lev, model)` does. Further arguments of other names keep their defaults."""
    further = list(inspect.signature(function).parameters.values())[1:3]
    is_needed = [one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD for one in further]
    return [one.name for one in further] == ["lev", "model"] or is_needed == [True, True]


def chosen_metric(metric: str | None, names: Collection[str], y: Outcome) -> str:
    """The metric asked for; otherwise Accuracy or RMSE; otherwise the summary's first."""
    if metric is None:
        default = default_metric(y.has_classes)
        return default if default in names or not names else next(iter(names))
    if not isinstance(metric, str) or (names and metric not in names):
        needs = metric_named(str(metric)).needs
        remedy = f"set {needs} in TrainControl" if needs else "change summary_function"
        kind = "classes" if y.has_classes else "numbers"
        raise InputError(
            f"metric={metric!r} is not among the scores, which for this outcome's {kind} are {listed(names, 20)}. "
            f"Choose one of those, or {remedy}."
        )
    return metric
