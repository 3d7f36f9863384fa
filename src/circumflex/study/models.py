"""The study's models, and the two families within which they are compared."""

import json
import pickle
import uuid
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from circumflex.common.arrays import Floats
from circumflex.methods.base.parameters import Setting
from circumflex.metrics.classes import counts_of, mean_class_scores
from circumflex.metrics.influence import Predictions
from circumflex.metrics.ordered import ordered_scores
from circumflex.metrics.scoring import default_scores
from circumflex.preprocessing.pipeline import imputes
from circumflex.tables.encoded import Outcome
from circumflex.training.arguments import MethodLike

BASELINE = "baseline"


class Family(NamedTuple):
    """Models that predict the same thing. Ratings and classes are never compared with one another."""

    name: str
    outcome: str  # as a spec names it
    has_classes: bool
    metrics: tuple[str, ...]
    deciding: str
    against_baseline: str
    classical: tuple[str, ...]  # the metrics for which papers report the classical tests
    baseline: str
    note: str  # on its metrics, for the methods paragraph

    def model_name(self, learner: str) -> str:
        """A plain name, such as "CART (rating)"."""
        return f"{learner} ({self.outcome})"


RATINGS = Family(
    name="ratings",
    outcome="rating",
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
    outcome="class",
    has_classes=True,
    metrics=("Accuracy", "Kappa", "WeightedKappa", "WithinOne", "Precision", "Recall", "F1"),
    deciding="Accuracy",
    # A model trained on balanced classes can be informative and still less accurate than the commonest class.
    against_baseline="Kappa",
    classical=("Accuracy", "Precision", "Recall"),
    baseline="the commonest class of the training rows",
    note=(
        "WeightedKappa is Cohen's (1968) kappa with quadratic weights, and WithinOne the share of predictions at most "
        "one class off. Precision, recall and F1 are unweighted means over the classes in a test set."
    ),
)
FAMILIES = (RATINGS, CLASSES)


@dataclass(frozen=True, eq=False)
class StudyModel:
    """All that the study knows of a model. The rest it asks of the method, and of the fitted model."""

    name: str
    method: MethodLike  # caret's name or, from Python, whatever else `train` takes
    family: Family
    learner: str  # its short name in a sentence
    description: str  # of the method on this outcome
    cost: float = 30  # the rough time of a fit beside the others', which decides only where and when it runs
    takes_gaps: bool = True
    on_gaps: str = ""  # what a reader should know of its way with gaps
    arguments: Mapping[str, Setting] = field(default_factory=dict)  # further ones of `train`, as the spec gave them
    steps: tuple[str, ...] = ()  # its own `pre_process`

    @property
    def is_standard(self) -> bool:
        """Whether it is one of the four, under any name."""
        return not self.arguments and self.description in (known.description for known in STANDARD.values())

    @property
    def words(self) -> str:
        """Completes "we fitted ..."."""
        settings = ", ".join(f"{key} = {json.dumps(value, default=_listed)}" for key, value in self.arguments.items())
        details = [*([] if self.name in STANDARD else [f"“{self.name}”"]), *([settings] if settings else [])]
        return f"{self.description} ({'; '.join(details)})" if details else self.description

    @property
    def needs_medians(self) -> bool:
        """Whether the study must fill gaps for it."""
        return not self.takes_gaps and not imputes(self.steps)

    @cached_property
    def identity(self) -> str:
        """Equal only for models that fit alike. Nobody knows whether a user's own code has changed."""
        if not isinstance(self.method, str):
            return uuid.uuid4().hex
        return json.dumps([self.method, self.arguments], default=lambda value: pickle.dumps(value).hex())


def _listed(value: object) -> object:
    return value.tolist() if hasattr(value, "tolist") else " ".join(str(value).split())


_CART_ON_GAPS = "CART learns nothing from a row with no answer at all, but still predicts it."
_STANDARD = (
    StudyModel("lm", "lm", RATINGS, "linear regression", "linear regression on the rating", cost=1, takes_gaps=False),
    StudyModel(
        "rpart_numeric",
        "rpart",
        RATINGS,
        learner="CART",
        description="a CART regression tree on the rating (Breiman et al., 1984)",
        cost=2,
        on_gaps=_CART_ON_GAPS,
    ),
    StudyModel("C5.0", "C5.0", CLASSES, learner="C5.0", description="C5.0 on the classes (Quinlan, 1993)"),
    StudyModel(
        "rpart_class",
        "rpart",
        CLASSES,
        learner="CART",
        description="a CART classification tree on the classes (Breiman et al., 1984)",
        cost=2,
        on_gaps=_CART_ON_GAPS,
    ),
)
STANDARD = {model.name: model for model in _STANDARD}


def learners(models: Iterable[StudyModel], *, taking_gaps: bool) -> list[str]:
    """The learners that get gaps as they are, or medians in their place, each once."""
    if taking_gaps:
        chosen = [model for model in models if model.takes_gaps and not imputes(model.steps)]
    else:
        chosen = [model for model in models if model.needs_medians or "medianImpute" in model.steps]
    return list(dict.fromkeys(model.learner for model in chosen))


def scores_of(observed: Outcome, predicted: Floats) -> dict[str, float]:
    """Every metric of the outcome's family."""
    scores = default_scores(observed, predicted)
    if not observed.has_classes:
        return scores
    return scores | ordered_scores(Predictions(observed, predicted)) | mean_class_scores(counts_of(observed, predicted))


def plain_names(models: Collection[StudyModel]) -> dict[str, str]:
    """The learner of each model of one family. Those that share a learner keep their own names beside it."""
    learners = {model.name: _capitalised(model) for model in models}
    uses = Counter(learner.casefold() for learner in learners.values())
    return {name: own if uses[own.casefold()] == 1 else f"{own} “{name}”" for name, own in learners.items()}


def _capitalised(model: StudyModel) -> str:
    return model.learner if model.learner == model.method else model.learner[:1].upper() + model.learner[1:]


class Entry(NamedTuple):
    """One model on one instrument, by their names."""

    instrument: str
    model: str

    def __str__(self) -> str:
        return f"{self.model} on {self.instrument}"
