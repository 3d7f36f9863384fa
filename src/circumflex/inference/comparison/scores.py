"""One model's scores over resamples, with what a valid test must know about those resamples."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from math import inf, nan, sqrt
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from circumflex.common.arrays import Floats, Ints
from circumflex.inference.comparison.sampling_error import effective_rows
from circumflex.inference.hypothesis.result import present
from circumflex.tables.encoded import Outcome


class Design(NamedTuple):
    """How the scores were resampled."""

    ratio: float  # mean held-out rows over mean distinct training rows, before any class sampling
    fingerprint: str  # equal exactly when the outcome values and every resample's held-out rows are
    sample: str = ""  # equal exactly when the outcome values are
    effective_rows: float = inf  # the independent rows that the sample is worth


def design_of(outcome: Outcome, splits: Iterable[tuple[Ints, Ints]], groups: Ints | None = None) -> Design:
    """Describes resamples, each given as its training rows and its held-out rows. `groups` are respondents."""
    digest = hashlib.sha256(_outcome_bytes(outcome))
    sample = digest.hexdigest()
    trained = held = 0
    for training, held_out in splits:
        trained += int(np.count_nonzero(np.bincount(training)))
        held += len(held_out)
        digest.update(rows_digest(held_out))
    return Design(held / trained, digest.hexdigest(), sample, effective_rows(outcome, groups))


def rows_digest(rows: Ints) -> bytes:
    return hashlib.sha256(np.sort(rows).astype(np.int64).tobytes()).digest()


def _outcome_bytes(outcome: Outcome) -> bytes:
    if not outcome.has_classes:
        return (outcome.values + 0.0).tobytes()  # adding zero turns -0.0 into 0.0
    # Numbered by first appearance, so that neither the labels nor the order of the levels matter.
    return np.asarray(pd.factorize(outcome.values)[0], np.int64).tobytes()


@dataclass(frozen=True, eq=False, init=False)
class Scores:
    """A score per resample, in the order of the design's resamples. NaN is a missing score."""

    values: Floats
    design: Design

    def __init__(self, values: Any, design: Design) -> None:
        scores = np.array(values, dtype=np.float64)
        scores.flags.writeable = False
        object.__setattr__(self, "values", scores)
        object.__setattr__(self, "design", design)

    @property
    def known(self) -> Floats:
        return present(self.values)

    @property
    def missing(self) -> int:
        return int(np.isnan(self.values).sum())

    @property
    def mean(self) -> float:
        known = self.known
        return float(known.mean()) if len(known) else nan

    @property
    def naive_se(self) -> float:
        """s/√J, which papers print. It treats overlapping resamples as independent, so it is too small."""
        return sqrt(variance_of_mean(self.known, 0))

    @property
    def corrected_se(self) -> float:
        return sqrt(variance_of_mean(self.known, self.design.ratio))

    def is_paired_with(self, other: "Scores") -> bool:
        return self.design.fingerprint == other.design.fingerprint


def variance_of_mean(values: Floats, ratio: float) -> float:
    """s²·(1/J + ratio): Nadeau and Bengio (2003), "Inference for the generalization error"."""
    return float(values.var(ddof=1) * (1 / len(values) + ratio)) if len(values) > 1 else nan
