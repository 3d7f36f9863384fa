"""The deliberate differences from R that a fit meets. Each rule reads the table and the call, never the scores."""

import numpy as np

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
    x, splits = fit.data.x, fit.splits
    factors = [x.values[:, position] for position, column in enumerate(x.columns) if column.is_factor]
    return any(
        len(seen := np.unique(codes[splits.training(resample)])) < max(2, len(np.union1d(seen, codes)))
        for codes in factors
        for resample in range(len(splits))
    )


def _has_huge_offset(fit: Fit) -> bool:
    if fit.method not in ("lm", "glm"):
        return False
    x = np.ma.masked_invalid(fit.data.x.values)
    spreads = x.std(axis=0)
    return bool(((spreads < 10 * _ALIASING * abs(x.mean(axis=0))) & (x.max(axis=0) > x.min(axis=0))).any())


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
        "A resample's training rows lack a level of a factor, or hold only one. R fails on that resample and averages "
        "the others; circumflex scores it, as R does with a formula.",
    ),
    "huge offset": (
        _has_huge_offset,
        "A column varies by under a millionth of its mean. R may drop it as aliased; circumflex keeps it.",
    ),
    "pre-processed dummies": (
        _pre_processes_dummies,
        "R's function takes no factors, so R gets dummy columns, and pre-processes those too. circumflex pre-processes "
        "only the numeric columns of x. With a formula the two are alike.",
    ),
}
