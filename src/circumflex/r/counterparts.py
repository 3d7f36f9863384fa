"""Which parts of a fit caret has a counterpart for."""

from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.registry import find_method
from circumflex.training.fit import Fit


def in_caret(fit: Fit) -> bool:
    """Whether caret has the method and can read the predictors."""
    return _found(fit) is not None and not fit.data.x.has_text


def counterpart_of(fit: Fit) -> Counterpart:
    """Of a method that caret lacks, nothing is claimed."""
    return _found(fit) or Counterpart(tolerance=None)


def gives_rows(fit: Fit) -> bool:
    """Whether R is handed the resamples, instead of drawing them."""
    return len(fit.splits) > 0 and (fit.control.index is not None or fit.data.groups is not None)


def supplies_samples(fit: Fit) -> bool:
    """Whether R is handed each fit's sampled rows, since it cannot draw them as we do."""
    return fit.control.sampling not in (None, "up", "down")


def needs_dummies(fit: Fit) -> bool:
    """Whether x holds factors that we turn into dummy columns and that R's function would not."""
    has_factors = any(column.is_factor for column in fit.data.x.columns)
    return fit.inputs.design is None and has_factors and not counterpart_of(fit).takes_factors


def has_probabilities(fit: Fit) -> bool:
    in_r = fit.control.class_probs or not counterpart_of(fit).needs_class_probs
    return bool(fit.levels) and fit.record.equals_r and in_r


def _found(fit: Fit) -> Counterpart | None:
    return find_method(fit.method).counterpart if fit.record.is_built_in else None
