"""Naive Bayes as klaR has it: caret's "nb". On words it is multinomial (McCallum and Nigam, 1998)."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from circumflex.common.arrays import Floats, is_sparse
from circumflex.common.errors import InputError, listed
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base import bayes
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import Counterpart, Difference, Usage
from circumflex.methods.base.method import Context
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, number
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

_LOG_RANGE = 700  # of a double with all its digits


def _leaves_the_range(usage: Usage) -> bool:
    numbers = sum(column.kind == "numeric" for column in usage.prepared.columns)
    for usekernel in (False, True):
        constant = 0 if usekernel else numbers * np.log(2 * np.pi) / 2
        for model in bayes.refitted(Nb(), usage, usekernel):
            if (np.abs(model.log_scores(usage.prepared).max(axis=1) - constant) > _LOG_RANGE).any():
                return True
    return False


_OUT_OF_RANGE = Difference(
    "product of densities out of range",
    "Some row's densities multiply to less, or more, than a double holds, and R gives it no probabilities. "
    "circumflex works in logarithms.",
    _leaves_the_range,
)
_ODD_NAMES = Difference(
    "computed term",
    "klaR cannot predict from a column whose name holds a sign, such as log(x), a:b or a contrast ^4. circumflex can.",
    lambda usage: usage.by_formula and any(re.search("[(:^]", name) for name in usage.prepared.names),
    stops_r=True,
)


class Nb(bayes.Bayes):
    name = "nb"
    parameters = (number("fL", "Laplace Correction"), *bayes.KERNEL_PARAMETERS)
    counterpart: Counterpart | None = Counterpart(
        ("klaR",),
        bayes.TOLERANCE,
        bayes.CAVEAT,
        (*bayes.bayes_differences(lambda: Nb()), _OUT_OF_RANGE, _ODD_NAMES),
        takes_factors=True,
        needs_two_levels=True,
    )
    takes_words = True
    reads_nearest = True
    least_deviation = None

    def adapted(self, data: Dataset) -> Self:
        if not data.x.has_text:
            return self
        laplace = number("fL", "Laplace Correction", above_low=True)
        return self.having(label="Multinomial Naive Bayes", parameters=(laplace,), counterpart=None)

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"fL": 1.0}] if is_sparse(data.x.values) else super().default_grid(data, length, stream)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        if not is_sparse(data.x.values):
            return self.of_columns(data, candidate)
        classes = Classes.of(data.y)
        indicators = classes.indicators(data.y)
        log_shares = _log_word_shares(data.x, indicators, candidate["fL"])
        return MultinomialBayesModel(classes, np.log(indicators.mean(axis=0)), log_shares)


def _log_word_shares(x: Features, indicators: Floats, laplace: float) -> Floats:
    from sklearn.naive_bayes import MultinomialNB

    words: Any = x.values
    if len(negative := np.unique(words.indices[words.data < 0])):
        raise InputError(
            f"With words, nb takes every column as counts, but {listed(x.columns[j].name for j in negative)} can be "
            'negative. Leave it out, or use method="svmLinear" or "glmnet".'
        )
    return np.ascontiguousarray(MultinomialNB(alpha=laplace).fit(words, indicators.argmax(axis=1)).feature_log_prob_.T)


@stored("MultinomialBayesModel")
@dataclass(frozen=True, eq=False)
class MultinomialBayesModel(Model):
    """The `final_model` of "nb" on words."""

    classes: Classes
    log_priors: Floats
    log_shares: Floats  # [word, class]

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self.classes.prediction(class_shares(x.values @ self.log_shares + self.log_priors), probabilities)

    def check(self) -> None:
        require_sound(
            is_array(self.log_priors, len(self.classes)) and is_array(self.log_shares, None, len(self.classes))
        )

    def __str__(self) -> str:
        return f"Multinomial naive Bayes for {len(self.classes)} classes, on {len(self.log_shares):,} columns"

    __repr__ = __str__
