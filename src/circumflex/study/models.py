"""The study's models, and the two families within which they are compared."""

from collections.abc import Iterable
from typing import NamedTuple

from circumflex.methods.base.registry import make_method

BASELINE = "baseline"


class Family(NamedTuple):
    """Models that predict the same thing. Ratings and classes are never compared with one another."""

    name: str
    has_classes: bool
    metrics: tuple[str, ...]
    deciding: str
    against_baseline: str
    classical: tuple[str, ...]  # the metrics for which papers report the classical tests
    baseline: str
    note: str  # on its metrics, for the methods paragraph


RATINGS = Family(
    name="ratings",
    has_classes=False,
    metrics=("RMSE", "Rsquared", "MAE"),
    deciding="RMSE",
    against_baseline="RMSE",
    classical=("RMSE", "Rsquared"),
    baseline="the mean rating of the training rows",
    note="Rsquared is the squared correlation of predicted and observed ratings.",
)
CLASSES = Family(
    name="classes",
    has_classes=True,
    metrics=("Accuracy", "Kappa", "Precision", "Recall", "F1"),
    deciding="Accuracy",
    # A model trained on balanced classes can be informative and still less accurate than the commonest class.
    against_baseline="Kappa",
    classical=("Accuracy", "Precision", "Recall"),
    baseline="the commonest class of the training rows",
    note="Precision, recall and F1 are unweighted means over the classes in a test set.",
)
FAMILIES = (RATINGS, CLASSES)


class StudyModel(NamedTuple):
    """All that the study knows of a model. The rest it asks of the method, and of the fitted model."""

    name: str
    method: str  # caret's name
    family: Family
    learner: str  # its short name in a sentence
    words: str  # completes "we fitted ..."
    cost: float  # the rough time of a fit beside the others', which decides only where and when it runs
    on_gaps: str = ""  # what a reader should know of its way with gaps

    @property
    def takes_gaps(self) -> bool:
        return make_method(self.method, {}).takes_gaps


_CART_ON_GAPS = "CART learns nothing from a row with no answer at all, but still predicts it."
_STANDARD = (
    StudyModel("lm", "lm", RATINGS, learner="linear regression", words="linear regression on the rating", cost=1),
    StudyModel(
        "rpart_numeric",
        "rpart",
        RATINGS,
        learner="CART",
        words="a CART regression tree on the rating (Breiman et al., 1984)",
        cost=2,
        on_gaps=_CART_ON_GAPS,
    ),
    StudyModel("C5.0", "C5.0", CLASSES, learner="C5.0", words="C5.0 on the classes (Quinlan, 1993)", cost=30),
    StudyModel(
        "rpart_class",
        "rpart",
        CLASSES,
        learner="CART",
        words="a CART classification tree on the classes (Breiman et al., 1984)",
        cost=2,
        on_gaps=_CART_ON_GAPS,
    ),
)
MODELS = {model.name: model for model in _STANDARD}


def learners(models: Iterable[StudyModel], *, taking_gaps: bool) -> list[str]:
    """The learners that take gaps, or those for which gaps are imputed, each once."""
    return list(dict.fromkeys(model.learner for model in models if model.takes_gaps == taking_gaps))


class Entry(NamedTuple):
    """One model on one instrument, by their names."""

    instrument: str
    model: str

    def __str__(self) -> str:
        return f"{self.model} on {self.instrument}"
