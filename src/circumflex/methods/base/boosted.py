"""The model of the methods that boost trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate
from circumflex.stream import Stream
from circumflex.tables.encoded import Features
from circumflex.trees.boosting.links import shares_of
from circumflex.trees.boosting.trees import Trees

LevelsMet = tuple[Ints | None, ...]
"""For each factor, the levels in a fit's rows. None for a numeric column."""


def level_counts(levels_met: LevelsMet) -> Ints:
    return np.array([0 if met is None else len(met) for met in levels_met], np.int64)


def renumbered(x: Features, levels_met: LevelsMet) -> Floats:
    """Each level as its position among those that the fit met. Any other is a gap."""
    values = x.values.copy()
    for codes, met in zip(values.T, levels_met, strict=True):
        if met is not None:
            codes[:] = np.where(np.isin(codes, met), np.searchsorted(met, codes), np.nan)
    return values


@stored("BoostedTreesModel")
@dataclass(frozen=True, eq=False)
class BoostedModel(Model):
    """The `final_model` of `train(method="gbm")` and `"xgbTree"`."""

    classes: Classes
    names: tuple[str, ...]
    levels_met: LevelsMet
    iterations: int
    start: Floats  # the scores before any tree: one, or one for each class
    trees: Trees
    improvements: Floats
    rounds_parameter: str = "n.trees"  # what a candidate calls its number of iterations

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        scores = np.tile(self.start, (len(x), 1))
        return self._prediction(self.trees.advanced(scores, renumbered(x, self.levels_met)), probabilities)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        values, scores = renumbered(x, self.levels_met), np.tile(self.start, (len(x), 1))
        done, predictions = 0, {}
        for rounds in sorted({candidate[self.rounds_parameter] for candidate in candidates}):
            scores = self.trees.advanced(scores, values, done, rounds)
            done, predictions[rounds] = rounds, self._prediction(scores, probabilities)
        return [predictions[candidate[self.rounds_parameter]] for candidate in candidates]

    def _prediction(self, scores: Floats, probabilities: bool) -> Prediction:
        return self.classes.prediction(shares_of(scores), probabilities) if self.classes else Prediction(scores[:, 0])

    def importance(self) -> Importance:
        return Importance(self.names, self.improvements[:, None])

    def check(self) -> None:
        columns, classes = len(self.names), len(self.classes)
        require_sound(is_array(self.improvements, columns) and len(self.levels_met) == columns)
        for met in self.levels_met:
            require_sound(met is None or (is_array(met, None, dtype=np.int64) and np.all(met[1:] > met[:-1])))
        require_sound(is_array(self.start, classes or 1) or (classes == 2 and is_array(self.start, 1)))
        require_sound(isinstance(self.trees, Trees) and len(self.trees) % len(self.start) == 0)
        require_sound(self.trees.suits(level_counts(self.levels_met)))

    def __str__(self) -> str:
        task = f"{len(self.classes)} classes" if self.classes else "regression"
        return (
            f"Gradient boosting with {self.iterations:,} iterations, for {task}\n"
            f"Predictors used: {np.count_nonzero(self.improvements):,} of {len(self.names):,}"
        )

    __repr__ = __str__
