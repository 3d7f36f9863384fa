"""The simulated data and fits of false_verdicts.py.

A hidden trait drives a rating and six questionnaires of three items each. The six are exchangeable, so one learner is
equally good on all of them. A seventh has half the noise in its items, and is truly better.
"""

import zlib
from typing import NamedTuple

import numpy as np
import pandas as pd

import circumflex as cx

ITEMS, RATING_NOISE = 3, 0.7
SCHEMES = {
    "ten 70:30": {"method": "LGOCV", "number": 10, "p": 0.7},
    "10-fold": {"method": "cv", "number": 10},
    "3×10-fold": {"method": "repeatedcv", "number": 10, "repeats": 3},
    "10×10-fold": {"method": "repeatedcv", "number": 10, "repeats": 10},
    "bootstrap": {"method": "boot", "number": 25},
}
# Cuts of the rating. The last leaves 15% below.
FIVE_CLASSES, THREE_CLASSES, HALF, RARE = (-1.2, -0.4, 0.4, 1.2), (-0.6, 0.6), (0,), (-1.265,)


class Discriminant(cx.Method):
    """The predictions of "lda" for two classes, in a tenth of its time."""

    name, regresses = "discriminant", False

    def fit(self, data, candidate, context):
        x, second = data.x.values, data.y.values == 1
        means = np.array([x[~second].mean(axis=0), x[second].mean(axis=0)])
        residuals = x - means[data.y.codes]
        slopes = np.linalg.solve(residuals.T @ residuals / (len(x) - 2), means[1] - means[0])
        return LogOdds(np.log(second.sum() / (~second).sum()) - means.mean(axis=0) @ slopes, slopes)


class LogOdds(cx.Model):
    def __init__(self, intercept, slopes):
        self.intercept, self.slopes = intercept, slopes

    def predict(self, x, probabilities=False):
        chances = 1 / (1 + np.exp(-self.intercept - x.values @ self.slopes))
        return cx.Prediction(1.0 * (chances > 0.5), np.column_stack([1 - chances, chances]))


def ordered_summary(data):
    """The scores that a study adds for ordered classes."""
    observed, predicted = data["obs"].cat.codes.to_numpy(), data["pred"].cat.codes.to_numpy()
    by_chance = np.mean(np.subtract.outer(observed, predicted) ** 2)
    misses = observed - predicted
    return {"WeightedKappa": 1 - np.mean(misses**2) / by_chance, "WithinOne": np.mean(abs(misses) <= 1)}


class Learner(NamedTuple):
    method: object
    grid: dict | None = None
    cuts: tuple = ()
    metrics: tuple = ("RMSE",)
    control: dict | None = None


PROBABILITIES = {"class_probs": True, "summary_function": cx.two_class_summary}
LEARNERS = {
    "lm": Learner("lm"),
    "tree": Learner("rpart", {"cp": [0.01]}),
    "tuned tree": Learner("rpart", {"cp": [0.001, 0.01, 0.03, 0.1]}),
    "class tree": Learner("rpart", {"cp": [0.01]}, THREE_CLASSES, ("Accuracy",)),
    "pruned class tree": Learner("rpart", {"cp": [0.1]}, THREE_CLASSES, ("Accuracy", "F1")),
    "tuned, up-sampled tree, 15% events": Learner(
        "rpart", {"cp": [0.01, 0.05, 0.2]}, RARE, ("Accuracy", "Kappa"), {"sampling": "up"}
    ),
    "tree of five ordered classes": Learner(
        "rpart", {"cp": [0.01]}, FIVE_CLASSES, ("WeightedKappa", "WithinOne"), {"summary_function": ordered_summary}
    ),
    "C5.0": Learner("C5.0", {"trials": [1], "model": ["tree"], "winnow": [False]}, THREE_CLASSES, ("Accuracy",)),
    "lda": Learner(Discriminant(), None, HALF, ("Accuracy", "Kappa", "ROC", "Sens"), PROBABILITIES),
    "lda, 15% events": Learner(Discriminant(), None, RARE, ("ROC", "Sens"), PROBABILITIES),
}
ANSWERS = {"grouped": (4,), "unequal answers": (1, 1, 1, 1, 2, 2, 3, 5, 9, 25)}


class Design(NamedTuple):
    scheme: str
    learner: str
    data: str = ""  # "weak", "noise", "heavy tails", or a key of ANSWERS
    rows: int = 100
    models: int = 2  # or all six, or also the seventh
    further_metrics: tuple = ()

    def __str__(self):
        return ", ".join(filter(None, [*self[:3], f"{self.rows} rows" * (self.rows != 100)]))

    @property
    def metrics(self):
        return LEARNERS[self.learner].metrics + self.further_metrics


DESIGNS = [
    Design("ten 70:30", "lm", models=7),
    Design("ten 70:30", "tree", models=7),
    Design("ten 70:30", "class tree", models=7),
    Design("ten 70:30", "lm", "weak", further_metrics=("Rsquared",)),
    Design("ten 70:30", "lm", "heavy tails"),
    Design("ten 70:30", "lm", rows=40),
    Design("ten 70:30", "lm", "grouped"),
    Design("ten 70:30", "tree", "grouped"),
    Design("ten 70:30", "lm", "unequal answers"),
    Design("ten 70:30", "pruned class tree", "weak"),
    Design("ten 70:30", "tuned, up-sampled tree, 15% events"),
    Design("ten 70:30", "tree of five ordered classes"),
    Design("ten 70:30", "C5.0"),
    Design("10-fold", "lm"),
    Design("10-fold", "tuned tree", "unequal answers"),
    Design("10-fold", "lda, 15% events"),
    Design("3×10-fold", "lda", "noise", rows=40),
    Design("10×10-fold", "lm"),
    Design("10×10-fold", "class tree", models=6),
    Design("bootstrap", "lm"),
    Design("bootstrap", "tree"),
]


def generator(seed, name):
    """Each design has its own numbers, whichever others are run."""
    return np.random.default_rng([seed, zlib.crc32(str(name).encode())])


def respondents(answers, rows):
    """Each row's respondent, who give the numbers of `answers` in turn."""
    return np.repeat(np.arange(rows), np.resize(answers, rows))[:rows]


def draw(rng, groups, columns, between=0.5):
    """Standard normal values, with this share of their variance between the respondents."""
    habits = rng.normal(size=(groups.max() + 1, columns))[groups]
    return np.sqrt(between) * habits + np.sqrt(1 - between) * rng.normal(size=(len(groups), columns))


def fits_of_one_data_set(design, rng):
    learner, groups = LEARNERS[design.learner], respondents(ANSWERS.get(design.data, (1,)), design.rows)
    trait = draw(rng, groups, 1)
    error = rng.standard_t(5, trait.shape) * np.sqrt(3 / 5) if design.data == "heavy tails" else draw(rng, groups, 1)
    y = rating = (trait + RATING_NOISE * error)[:, 0]
    if learner.cuts:
        y = pd.Categorical.from_codes(np.digitize(rating, learner.cuts), list("abcde")[: len(learner.cuts) + 1])
    seed, index = int(rng.integers(2**31 - 1)), None
    if design.data == "weak":  # poor items, and partitions stratified on bands of the rating, as in the study
        strata = y if learner.cuts else pd.cut(rating, 5, labels=list("abcde"))
        index = cx.create_data_partition(strata, times=10, p=0.7, seed=seed)
    control = cx.TrainControl(**SCHEMES[design.scheme], **(learner.control or {}), index=index)
    signal, scale = trait * (design.data != "noise"), 4 if design.data == "weak" else 1
    return [
        cx.train(
            signal + scale * noise * draw(rng, groups, ITEMS),
            y,
            learner.method,
            tr_control=control,
            tune_grid=learner.grid,
            groups=groups if design.data in ANSWERS else None,
            seed=seed,
        )
        for noise in [*[1.0] * 6, 0.5][: design.models]
    ]
