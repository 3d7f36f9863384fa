"""Which parts of a fit caret has a counterpart for."""

from circumflex.methods.base.registry import find_method
from circumflex.metrics.summaries import SCORERS
from circumflex.training.fit import Fit


def in_caret(fit: Fit) -> bool:
    """Whether caret has the method and can read the predictors."""
    return fit.method != "estimator" and all(column.kind != "text" for column in fit.data.x.columns)


def has_own_summary(fit: Fit) -> bool:
    return fit.control.summary_function not in SCORERS


def gives_rows(fit: Fit) -> bool:
    """Whether R is handed the resamples, instead of drawing them."""
    return fit.control.method != "none" and (fit.control.index is not None or fit.problem.groups is not None)


def supplies_samples(fit: Fit) -> bool:
    """Whether R is handed each fit's sampled rows, since it cannot draw them as we do."""
    return fit.control.sampling not in (None, "up", "down")


def needs_dummies(fit: Fit) -> bool:
    """Whether x holds factors that we turn into dummy columns and that R's function would not."""
    has_factors = any(column.is_factor for column in fit.data.x.columns)
    codes_them = find_method(fit.method).takes_factors or fit.method == "glm"
    return fit.problem.design is None and has_factors and not codes_them


def has_probabilities(fit: Fit) -> bool:
    return bool(fit.levels) and fit.record.equals_r
