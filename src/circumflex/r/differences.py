"""The deliberate differences from R that a fit meets. Each rule reads the table and the call, never the scores."""

import numpy as np

from circumflex.methods.base.registry import make_method
from circumflex.r.counterparts import (
    needs_dummies,
)
from circumflex.training.fit import Fit

_ALIASING = 1e-7  # R's lm drops a column when this share of its length is left


def deliberate_differences(fit: Fit) -> dict[str, str]:
    """A sentence for each, under a short name."""
    return {name: sentence for name, (applies, sentence) in _RULES.items() if applies(fit)}


def _learns_terms(fit: Fit) -> bool:
    design = fit.problem.design
    return design is not None and design.learns_from_rows and len(fit.splits) > 0


def _splits_on_contrasts(fit: Fit) -> bool:
    """Up to two levels have no equal contrast values for rounding to part."""
    has_ordered = any(column.kind == "ordered" and len(column.levels) > 2 for column in fit.data.x.columns)
    return fit.method == "rpart" and fit.problem.design is not None and has_ordered


def _meets_unseen_level(fit: Fit) -> bool:
    if fit.method not in ("lm", "glm") or fit.problem.design is not None:
        return False
    x = fit.data.x
    fitted_rows = [np.arange(len(x)), *map(fit.splits.training, range(len(fit.splits)))]
    return any(
        len(np.unique(x.values[rows, position])) < max(2, len(column.levels))
        for position, column in enumerate(x.columns)
        if column.is_factor
        for rows in fitted_rows
    )


def _loses_a_class(fit: Fit) -> bool:
    needs_all = fit.control.sampling == "down" or fit.control.class_probs or fit.method == "knn"
    if not fit.levels or not needs_all:
        return False
    training_rows = map(fit.splits.training, range(len(fit.splits)))
    return any(len(np.unique(fit.data.y.values[rows])) < len(fit.levels) for rows in training_rows)


def _skips_yeo_johnson(fit: Fit) -> bool:
    return "YeoJohnson" in fit.record.pre_process and fit.problem.design is not None


def _leaves_box_cox_domain(fit: Fit) -> bool:
    """A column that is transformed, since it is positive in some fit's rows, but that is not positive in all."""
    if "BoxCox" not in fit.record.pre_process:
        return False
    outside = (fit.data.x.values <= 0) & [column.kind == "numeric" for column in fit.data.x.columns]
    training_rows = map(fit.splits.training, range(len(fit.splits)))
    return any((outside.any(axis=0) & ~outside[rows].any(axis=0)).any() for rows in training_rows)


def _tolerates_signed_scores(fit: Fit) -> bool:
    return fit.control.selection_function == "tolerance" and fit.metric == "Kappa"


def _has_huge_offset(fit: Fit) -> bool:
    if fit.method not in ("lm", "glm"):
        return False
    x = np.ma.masked_invalid(fit.data.x.values)
    spreads = x.std(axis=0)
    return bool(((spreads < 10 * _ALIASING * abs(x.mean(axis=0))) & (x.max(axis=0) > x.min(axis=0))).any())


def _pools_groups(fit: Fit) -> bool:
    if fit.control.method != "LOOCV" or not fit.record.equals_r:
        return False
    shares_fits = len(make_method(fit.method, fit.record.options).jobs(fit.record.grid)) < len(fit.record.grid)
    return shares_fits and any(len(fit.splits.held_out(resample)) > 1 for resample in range(len(fit.splits)))


def _pre_processes_dummies(fit: Fit) -> bool:
    return needs_dummies(fit) and bool(fit.record.pre_process)


_RULES = {
    "scale() or poly()": (
        _learns_terms,
        "circumflex learns scale() and poly() on each resample's training rows. caret learns them once, on all rows, "
        "held-out ones included.",
    ),
    "ordered contrasts": (
        _splits_on_contrasts,
        "A formula codes an ordered factor as polynomials. In R their equal values differ by rounding, and rpart may "
        "split between them; in circumflex they are equal. Passing x and y avoids this.",
    ),
    "level absent from a fit": (
        _meets_unseen_level,
        "Some fit's rows lack a level of a factor, or hold only one. R cannot predict that level, and averages only "
        "the resamples that it can score. circumflex scores them all, as R does with a formula.",
    ),
    "class absent from a fit": (
        _loses_a_class,
        "Some resample's training rows lack a class. With down-sampling, probabilities or knn, R loses that resample "
        "or that class. circumflex scores it, and gives the class a probability of 0.",
    ),
    "YeoJohnson by formula": (
        _skips_yeo_johnson,
        'With a formula, caret silently skips "YeoJohnson", and circumflex does not. With x and y the two are alike.',
    ),
    "BoxCox outside its domain": (
        _leaves_box_cox_domain,
        'A held-out value is not positive, so "BoxCox" cannot transform it. R drops that row from the score; '
        "circumflex makes it a gap.",
    ),
    "tolerance below zero": (
        _tolerates_signed_scores,
        'If the best score is negative, caret\'s "tolerance" takes the simplest candidate, however poor.',
    ),
    "huge offset": (
        _has_huge_offset,
        "A column varies by under a millionth of its mean. R may drop it as aliased; circumflex keeps it.",
    ),
    "several rows left out": (
        _pools_groups,
        "When its LOOCV leaves out several rows at once, caret mixes up the predictions of candidates that share a "
        'fit. circumflex keeps them apart. With one candidate, or with method="cv", the two are alike.',
    ),
    "pre-processed dummies": (
        _pre_processes_dummies,
        "R's function takes no factors, so R gets dummy columns, and pre-processes those too. circumflex pre-processes "
        "only the numeric columns of x. With a formula the two are alike.",
    ),
}
