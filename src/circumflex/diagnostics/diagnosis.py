"""Reads a learning curve: whether more rows would help, and whether bias or variance holds the model back."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.metrics.metric import metric_named

# All in skill, on which the baseline scores 0 and perfect predictions score 1.
WIDE_GAP = 0.15
GOOD_FIT = 0.5  # of the training rows; a model below it overfits only if its gap is vast
VAST_GAP = 0.6
POOR_SCORE = 0.4
STEEP_GAIN = 0.05  # for each doubling of the rows
GRADUAL_GAIN = 0.01
CLEAR_GAIN = 1.65  # corrected standard errors: a one-sided test at 5%


class Curves(NamedTuple):
    """Scores as [resample, size], with NaN where there is none."""

    metric: str
    sizes: Floats
    training: Floats
    validation: Floats
    baseline: Floats
    perfect: float
    held_out_ratio: float  # held-out rows for each training row


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """What a learning curve shows. It prints in plain words, with the remedy.

    Attributes
    ----------
    problem : {"high bias", "high variance", None}
    trend : {"rising steeply", "rising gradually", "flat", None}
        Of the validation score at its end. An error that falls counts as rising. None if it cannot be judged.
    text : str
    """

    problem: str | None
    trend: str | None
    text: str

    def __repr__(self) -> str:
        return self.text


def known_mean(values: Floats) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else math.nan


def standard_error(values: Floats, held_out_ratio: float = 0.0) -> float:
    """Of the mean. The ratio corrects it for overlapping resamples (Nadeau and Bengio, 2003)."""
    known = values[~np.isnan(values)]
    return math.sqrt(known.var(ddof=1) * (1 / len(known) + held_out_ratio)) if len(known) > 1 else math.nan


def diagnose(curves: Curves) -> Diagnosis:
    training, validation = known_mean(curves.training[:, -1]), known_mean(curves.validation[:, -1])
    baseline = known_mean(curves.baseline[:, -1])
    if math.isnan(training + validation):
        return _undiagnosed(f"{curves.metric} has no value at the largest size")
    if not abs(baseline - curves.perfect) > 1e-6 * abs(baseline):
        return _undiagnosed(f"{curves.metric} does not tell perfect predictions from a constant guess")
    power = 2 if metric_named(curves.metric).in_outcome_units else 1  # skill, like Rsquared, is a share of variance

    def skill(score: Floats | float) -> Floats:
        return 1 - np.power((score - curves.perfect) / (baseline - curves.perfect), power)

    problem = _problem(float(skill(training)), float(skill(validation)))
    trend, outlook = _trend(curves, skill(curves.validation))
    if (problem, trend) == ("high variance", "flat"):
        outlook = "The validation curve is flat, so it would take far more data: try the simpler model first."
    scores = (
        f"With {curves.sizes[-1]:,.0f} training rows, {curves.metric} is {training:.4g} on those rows and "
        f"{validation:.4g} on held-out rows, against {baseline:.4g} for a constant guess."
    )
    return Diagnosis(problem, trend, "\n".join([scores, _FINDINGS[problem], outlook]))


_FINDINGS = {
    "high bias": "High bias: the model does poorly even on the rows that it was fitted to. Try a richer model, a "
    "weaker penalty or more telling predictors.",
    "high variance": "High variance: a wide gap remains, so the model fits accidents of its training rows. Get more "
    "data, or try a simpler model.",
    None: "Neither high bias nor high variance: the two curves are close, and well clear of the constant guess.",
}


def _undiagnosed(reason: str) -> Diagnosis:
    return Diagnosis(None, None, f"No diagnosis: {reason}. Choose another metric, such as Kappa or RMSE.")


def _problem(training: float, validation: float) -> str | None:
    if training - validation >= (WIDE_GAP if training >= GOOD_FIT else VAST_GAP):
        return "high variance"
    return "high bias" if validation < POOR_SCORE else None


def _trend(curves: Curves, skills: Floats) -> tuple[str | None, str]:
    """Compares the largest size with the one nearest to half of it, resample by resample."""
    doublings = np.log2(curves.sizes[-1] / curves.sizes)
    usable = np.flatnonzero((doublings > 0) & ~np.isnan(skills + skills[:, -1:]).all(axis=0))
    if not len(usable):
        return None, "Whether more data would help is unknown: no smaller size has a score."
    earlier = usable[np.abs(np.log(doublings[usable])).argmin()]
    gains = (skills[:, -1] - skills[:, earlier]) / doublings[earlier]
    gain, error = known_mean(gains), standard_error(gains, curves.held_out_ratio)
    if gain < GRADUAL_GAIN:
        return "flat", "The validation curve is flat, so more data is unlikely to help."
    if gain <= CLEAR_GAIN * error:
        return (
            "flat",
            "The validation curve is flat to within its noise, so there is no sign that more data would help.",
        )
    moving = "rising" if curves.perfect > known_mean(curves.baseline[:, -1]) else "falling"
    if gain < STEEP_GAIN:
        return "rising gradually", f"The validation curve is {moving} gradually, so more data would help a little."
    return "rising steeply", f"The validation curve is still {moving} steeply, so more data would help."
