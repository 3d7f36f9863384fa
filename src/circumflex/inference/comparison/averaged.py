"""The mean of a fixed set of models, as scores that the usual tests can compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from circumflex.common.arrays import Bools, Floats
from circumflex.inference.comparison.sampling_error import Variance, added
from circumflex.inference.comparison.scores import Scores
from circumflex.metrics.influence import Linearised


@dataclass(frozen=True, eq=False)
class MeanScores(Scores):
    """A prediction's influence on a mean of scores is the mean of its influences, so rows stay paired.

    The set must not depend on the scores: the best of several models would be flattered.
    """

    members: Sequence[Scores] = ()

    @classmethod
    def of(cls, members: Sequence[Scores]) -> Scores:
        first, values = members[0], np.mean([member.values for member in members], axis=0)
        return first if len(members) == 1 else cls(values, first.design, first.metric, members=members)

    @property
    def by_sample(self) -> list[tuple[float, Scores]]:
        return self._by_sample

    @cached_property
    def _by_sample(self) -> list[tuple[float, Scores]]:
        sets: dict[str, list[Scores]] = {}
        for member in self.members:
            sets.setdefault(member.design.fingerprint, []).append(member)
        if len(sets) == 1:
            return [(1.0, self)]
        return [(len(own) / len(self.members), MeanScores.of(own)) for own in sets.values()]

    @cached_property
    def variance(self) -> Variance:
        if len(self.by_sample) == 1:
            return super().variance
        return added(*(Variance(share**2 * part.variance.amount, part.variance.df) for share, part in self.by_sample))

    def influence(self, kept: Bools) -> Floats | None:
        known = [one for member in self.members if (one := member.influence(kept)) is not None]
        return np.mean(known, axis=0) if len(known) == len(self.members) else None

    def pooled(self, kept: Bools, weights: Floats) -> Linearised | None:
        known = [one for member in self.members if (one := member.pooled(kept, weights)) is not None]
        if len(known) < len(self.members):
            return None
        scores, influences = zip(*known, strict=True)
        return Linearised(float(np.mean(scores)), np.mean(influences, axis=0))
