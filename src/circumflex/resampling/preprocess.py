"""Pre-processing, learned on one set of rows and applied to others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.arguments import one_of
from circumflex.arrays import Floats
from circumflex.metrics.exact import exact_deviation, exact_mean
from circumflex.resampling.words import BagOfWords
from circumflex.stored import stored
from circumflex.tables.encoded import Features

STEPS = ("center", "scale", "medianImpute", "tfidf")


def checked_steps(steps: Any, options: Mapping[str, Any]) -> tuple[str, ...]:
    """The steps in the order that they run."""
    asked = [one_of("pre_process step", step, STEPS) for step in ([steps] if isinstance(steps, str) else steps or ())]
    return tuple(step for step in STEPS if step in asked)


def imputes(steps: tuple[str, ...]) -> bool:
    return "medianImpute" in steps


@stored
@dataclass(frozen=True, eq=False)
class Preprocessor:
    centres: Floats
    spreads: Floats
    fillers: Floats
    words: BagOfWords | None

    @classmethod
    def learn(cls, x: Features, steps: tuple[str, ...], options: Mapping[str, Any]) -> "Preprocessor":
        learned = np.tile([[0.0], [1.0], [np.nan]], len(x.columns))
        for position in (j for j, column in enumerate(x.columns) if column.kind == "numeric"):
            values = x.values[:, position].copy()
            centre = exact_mean(values) if "center" in steps else 0.0
            spread = (exact_deviation(values) or 1.0) if "scale" in steps else 1.0
            learned[:, position] = (
                centre,
                spread,
                np.nanmedian((values - centre) / spread) if imputes(steps) else np.nan,
            )
        return cls(learned[0], learned[1], learned[2], BagOfWords.learn(x) if "tfidf" in steps else None)

    def apply(self, x: Features) -> Features:
        x = Features(np.where(x.gaps(), self.fillers, (x.values - self.centres) / self.spreads), x.columns)
        return self.words.apply(x) if self.words else x
