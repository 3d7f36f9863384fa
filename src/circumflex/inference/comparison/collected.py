"""Takes each fit's scores per resample, and lines up the resamples that fits share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError, listed
from circumflex.inference.comparison.scores import Design, design_of, rows_digest
from circumflex.training.fit import Fit


@dataclass(frozen=True, eq=False)
class Resampled:
    """The chosen candidate of one fit. Row i is the same held-out rows in every fit that it is paired with."""

    scores: pd.DataFrame  # a row per resample, under its name, and a column per metric
    class_counts: Ints | None
    design: Design
    metric: str
    maximize: bool
    has_own_summary: bool


def collect(fits: Any) -> dict[str, Resampled]:
    named = _named(fits)
    for name, fit in named.items():
        _check_resampled(name, fit)
    with_classes = [name for name, fit in named.items() if fit.data.y.has_classes]
    if 0 < len(with_classes) < len(named):
        raise InputError(
            f"Classes are predicted by {listed(with_classes)}, and numbers by "
            f"{listed(name for name in named if name not in with_classes)}. Compare the two kinds apart."
        )
    display_orders: dict[str, Ints] = {}
    return {name: _resampled(fit, display_orders) for name, fit in named.items()}


def _named(fits: Any) -> dict[str, Any]:
    if isinstance(fits, Sequence) and not isinstance(fits, str):
        fits = {f"Model{number}": fit for number, fit in enumerate(fits, 1)}
    if not isinstance(fits, Mapping) or len(fits) < 2:
        raise InputError('resamples needs two or more fits by name, as in resamples({"lm": first, "tree": second}).')
    named = {str(name): fit for name, fit in fits.items()}
    if len(named) < len(fits):
        raise InputError(f"The names {listed(fits)} do not all print differently. Give each fit its own.")
    return named


def _check_resampled(name: str, fit: Any) -> None:
    if not isinstance(fit, Fit):
        raise InputError(f"{name!r} is a {type(fit).__name__}, not a fit. Pass what train() returned.")
    if not fit.control.scheme.suits_corrected_test:
        raise InputError(
            f"{name!r} was trained with method={fit.control.method!r}, for which no test is known to hold its level. "
            'Train it with "cv", "repeatedcv", "LGOCV" or "boot".'
        )


def _resampled(fit: Fit, display_orders: dict[str, Ints]) -> Resampled:
    """Resamples are matched by their rows, never by name. The first fit of a design decides how they are listed."""
    splits = fit.splits
    names = np.array(splits.names)
    by_rows = np.array(sorted(range(len(names)), key=lambda i: (rows_digest(splits.held_out(i)), splits.names[i])))
    design = design_of(fit.data.y, ((splits.training(i), splits.held_out(i)) for i in by_rows), fit.data.groups)
    order = by_rows[display_orders.setdefault(design.fingerprint, np.argsort(names[by_rows]))]
    scores = pd.DataFrame(_chosen_scores(fit)[order], names[order], list(fit.tuning.metrics))
    counts = None if fit.class_counts is None else fit.class_counts[order]
    return Resampled(scores, counts, design, fit.metric, fit.maximize, fit.control.has_own_summary)


def _chosen_scores(fit: Fit) -> Floats:
    assert fit.tuning.resample is not None
    metrics = len(fit.tuning.metrics)
    by_candidate = fit.tuning.resample.iloc[:, :metrics].to_numpy(float).reshape(-1, len(fit.splits), metrics)
    return np.asarray(by_candidate[fit.record.grid.index(fit.tuning.best) if len(by_candidate) > 1 else 0])
