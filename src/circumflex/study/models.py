"""The study's four models, and the two families within which they are compared."""

from typing import NamedTuple

BASELINE = "baseline"


class Family(NamedTuple):
    """Models that predict the same thing. Ratings and classes are never compared with one another."""

    name: str
    methods: dict[str, str]  # the study's name for each model, and its caret method
    metrics: tuple[str, ...]
    deciding: str
    against_baseline: str
    classical: tuple[str, ...]  # the metrics for which papers report the classical tests
    baseline: str


RATINGS = Family(
    name="ratings",
    methods={"lm": "lm", "rpart_numeric": "rpart"},
    metrics=("RMSE", "Rsquared", "MAE"),
    deciding="RMSE",
    against_baseline="RMSE",
    classical=("RMSE", "Rsquared"),
    baseline="the mean rating of the training rows",
)
CLASSES = Family(
    name="classes",
    methods={"C5.0": "C5.0", "rpart_class": "rpart"},
    metrics=("Accuracy", "Kappa", "Precision", "Recall", "F1"),
    deciding="Accuracy",
    # A model trained on balanced classes can be informative and still less accurate than the commonest class.
    against_baseline="Kappa",
    classical=("Accuracy", "Precision", "Recall"),
    baseline="the commonest class of the training rows",
)
FAMILIES = (RATINGS, CLASSES)
METHODS = RATINGS.methods | CLASSES.methods


class Entry(NamedTuple):
    """One model on one instrument: one of the twelve."""

    instrument: str
    model: str

    def __str__(self) -> str:
        return f"{self.model} on {self.instrument}"

    @property
    def family(self) -> Family:
        return RATINGS if self.model in RATINGS.methods else CLASSES
