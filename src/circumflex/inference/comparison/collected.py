"""Takes each fit's scores per resample, and lines up the resamples that fits share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import InputError, listed
from circumflex.common.stored import require_sound
from circumflex.inference.comparison.design import Design
from circumflex.inference.comparison.scores import Scores
from circumflex.metrics.classes import class_score
from circumflex.metrics.influence import Predictions
from circumflex.metrics.metric import PR_AREA, metric_named
from circumflex.training.resampled import HasResamples, Resampled


@dataclass(frozen=True, eq=False)
class Collected:
    """One fit's resamples, in an order that it shares with every fit that it is paired with."""

    source: Resampled
    order: Ints
    design: Design

    @property
    def names(self) -> list[str]:
        return [self.source.splits.names[resample] for resample in self.order]

    @property
    def metrics(self) -> list[str]:
        assert self.source.scores is not None
        return list(self.source.scores.columns)

    def recorded(self, metric: str) -> Scores:
        """As the fit's summary function gave them."""
        source, column = self.source, self.metrics.index(metric)
        assert source.scores is not None
        fair = None if source.held_out is None else source.held_out.scores[:, column]
        meant = PR_AREA if metric == "AUC" and "F" in self.metrics else metric
        known = meant if self._is_ours(meant, fair) else ""
        return self._scores(known, source.scores[metric].to_numpy(float), fair)

    def counted(self, metric: str) -> Scores:
        """A score of the classes, whatever the summary function was."""
        source = self.source
        assert source.class_counts is not None
        values = fair = _class_scores(metric, source.class_counts)
        if source.is_tuned and source.held_out and source.held_out.class_counts is not None:
            fair = _class_scores(metric, source.held_out.class_counts)
        return self._scores(metric, values, None if source.held_out is None else fair)

    def _scores(self, metric: str, values: Floats, fair: Floats | None) -> Scores:
        scores = Scores(values[self.order], self.design, metric, is_tuned=self.source.is_tuned)
        if fair is None:
            return scores
        with_predictions = Scores(fair[self.order], self.design, metric, self._predictions if metric else None)
        return replace(scores, chosen_elsewhere=with_predictions) if scores.is_tuned else with_predictions

    def _is_ours(self, metric: str, scores: Floats | None) -> bool:
        """A summary function may give a familiar name to another score, so the predictions must bear it out."""
        if not self.source.has_own_summary:
            return True
        if scores is None or self._predictions is None:
            return False
        scores, known = scores[self.order], metric_named(metric)
        checked = np.flatnonzero(~np.isnan(scores))
        bounds = np.searchsorted(self.design.resample_of_prediction, [checked, checked + 1]).T
        ours = [known.linearised(self._predictions.take(np.arange(*ends))).score for ends in bounds]
        return bool(np.allclose(ours, scores[checked], rtol=1e-6, atol=0 if known.in_outcome_units else 1e-9))

    @cached_property
    def _predictions(self) -> Predictions | None:
        source = self.source
        if (held_out := source.held_out) is None:
            return None
        require_sound(len(held_out.values) == len(self.design.rows) and len(held_out.scores) == len(self.order))
        rows = [source.splits.held_out(resample) for resample in range(len(self.order))]
        starts = np.cumsum([0, *map(len, rows)])
        positions = np.concatenate([starts[one] + np.argsort(rows[one], kind="stable") for one in self.order])
        made = Predictions(source.outcome.take(np.concatenate(rows)), held_out.values, held_out.probabilities)
        return made.take(positions)


def collect(fits: object) -> dict[str, Collected]:
    sources = {name: _resampled(name, fit) for name, fit in _named(fits).items()}
    with_classes = [name for name, source in sources.items() if source.outcome.has_classes]
    if 0 < len(with_classes) < len(sources):
        raise InputError(
            f"Classes are predicted by {listed(with_classes)}, and numbers by "
            f"{listed(name for name in sources if name not in with_classes)}. Compare the two kinds apart."
        )
    display_orders: dict[str, Ints] = {}
    return {name: _lined_up(source, display_orders) for name, source in sources.items()}


def _named(fits: object) -> dict[str, object]:
    if isinstance(fits, Sequence) and not isinstance(fits, str):
        fits = {f"Model{number}": fit for number, fit in enumerate(fits, 1)}
    if not isinstance(fits, Mapping) or len(fits) < 2:
        raise InputError('resamples needs two or more fits by name, as in resamples({"lm": first, "tree": second}).')
    named = {str(name): fit for name, fit in fits.items()}
    if len(named) < len(fits):
        raise InputError(f"The names {listed(fits)} do not all print differently. Give each fit its own.")
    return named


def _resampled(name: str, fit: object) -> Resampled:
    if not isinstance(fit, HasResamples):
        raise InputError(f"{name!r} is a {type(fit).__name__}, not a fit. Pass what train() or nested() returned.")
    source = fit.resampled()
    if source.scores is None:
        raise InputError(
            f"{name!r} was trained with method={source.scheme.name!r}, and has no score for each resample. "
            'Train it with "cv", "repeatedcv", "LGOCV" or "boot".'
        )
    return source


def _lined_up(source: Resampled, display_orders: dict[str, Ints]) -> Collected:
    """Resamples are matched by their rows, never by name. The first fit of a design decides how they are listed."""
    design = Design.of(source.outcome, source.groups, source.splits, source.scheme.suits_corrected_test)
    names = source.splits.names
    by_rows = np.array(sorted(range(len(names)), key=lambda i: (design.digests[i], names[i])))
    order = by_rows[display_orders.setdefault(design.fingerprint, np.argsort(np.array(names)[by_rows]))]
    return Collected(source, order, replace(design, held_out=[design.held_out[resample] for resample in order]))


def _class_scores(metric: str, counts: Ints) -> Floats:
    return np.array([class_score(metric, one) for one in counts])
