"""C5.0 trees and rule sets, with boosting and winnowing: caret's "C5.0"."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.stored import stored
from circumflex.methods.base.counterpart import LOGICAL_COLUMN, NO_SPLITS, Counterpart, Difference, RCall
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, choice, flag, number, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.trees.c50 import describing
from circumflex.trees.c50.committee import require, require_arrays
from circumflex.trees.c50.fitting import CONTROL_SEEDS, MOST_TRIALS, fit_c50
from circumflex.trees.c50.forest import C50Trees
from circumflex.trees.c50.rule_book import C50Rules
from circumflex.trees.outline import DRAWN_LEAVES, Branch

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MODELS = ("tree", "rules")
_WINNOW = (True, False)
_TRIALS = (1, *range(10, MOST_TRIALS + 1, 10))

_R_NAMES = {"min_cases": "minCases", "cf": "CF"}

_DIFFERENCES = (
    LOGICAL_COLUMN,
    NO_SPLITS,
    Difference(
        "weight of 0",
        "R's C5.0 gives a row of weight 0 the mean weight. circumflex leaves the row out.",
        lambda usage: usage.data.weights is not None and not usage.data.weights.all(),
    ),
    Difference(
        "weights with winnowing",
        "R winnows with the mean weight of whichever model came before. If none did, it removes every predictor, and "
        "it can crash. circumflex uses the model's own weights. Setting winnow to False avoids this.",
        lambda usage: usage.data.weights is not None and any(candidate["winnow"] for candidate in usage.grid),
    ),
    Difference(
        "weights with a formula",
        "R's C5.0 cannot predict after training by formula with weights. circumflex can. Passing x and y avoids this.",
        lambda usage: usage.data.weights is not None and usage.by_formula,
        stops_r=True,
    ),
    Difference(
        "punctuation in a label",
        'R\'s C5.0 fails on a level or class such as "a,b" or "?". In circumflex any label works.',
        stops_r=True,
    ),
    Difference(
        "size of a model",
        "R's size of a single tree counts its empty leaves too. circumflex counts the leaves that training rows "
        "reach, over all trials.",
    ),
)


class C50(Method):
    name = "C5.0"
    label = "C5.0"
    parameters = (
        whole("trials", "# Boosting Iterations", high=MOST_TRIALS),
        choice("model", "Model Type", *_MODELS),
        flag("winnow", "Winnow"),
    )
    fixed_options = (whole("min_cases", "Fewest rows in two branches"), number("cf", "Confidence factor", high=1))
    counterpart = Counterpart(
        ("C50",),
        differences=_DIFFERENCES,
        takes_factors=True,
        needs_two_levels=True,
        needs_plain_labels=True,
        reserved_names=("outcome",),
    )
    regresses = False
    takes_gaps = True
    takes_factors = True
    takes_weights = True

    def r_options(self, data: Dataset) -> dict[str, object]:
        control = {_R_NAMES[name]: value for name, value in self.options.items()}
        return {"control": RCall("C50::C5.0Control", {**control, "seed": 0})} if control else {}

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        rows = [
            {"trials": trials, "model": model, "winnow": winnow}
            for winnow in _WINNOW
            for model in _MODELS
            for trials in _TRIALS[:length]
        ]
        return Grid(rows, {"model": _MODELS})  # caret's own grid holds a factor

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        choices = (range(1, MOST_TRIALS + 1), _MODELS, _WINNOW)
        drawn = [stream.sample(np.array(values), length, replace=True).tolist() for values in choices]
        return [dict(zip(("trials", "model", "winnow"), row, strict=True)) for row in zip(*drawn, strict=True)]

    def jobs(self, grid: Grid) -> list[Job]:
        models = grid.level_orders.get("model", sorted(_MODELS))
        jobs = shared_jobs(grid, "trials")
        return sorted(jobs, key=lambda job: (models.index(job.fitted["model"]), job.fitted["winnow"]))

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["trials"], candidate["model"] == "tree", not candidate["winnow"])

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        if not self.options:  # caret makes a control for each fit, unless it is given one
            context.stream.integer(CONTROL_SEEDS)
        settings = candidate["trials"], candidate["model"] == "rules", candidate["winnow"]
        return C50Model(*fit_c50(data, *settings, with_usage=context.final, **self.options))


@stored("C50Model")
@dataclass(frozen=True, eq=False)
class C50Model(Model):
    """Boosted trees or rule sets: the `final_model` of `train(method="C5.0")`, and R's `C5.0` object.

    It prints its first trial. Trials count from 0. Rows are counted by their case and boosting weights.

    Examples
    --------
    >>> import circumflex as cx
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True, as_frame=True)
    >>> grid = {"trials": 1, "model": "rules", "winnow": False}
    >>> model = cx.train(X, y.astype(str), method="C5.0", tune_grid=grid, seed=1).final_model
    >>> model.rule_sentences()[0]
    'If petal length (cm) <= 1.9, then 0 (covers 50 rows, confidence 0.981).'
    """

    committee: C50Trees | C50Rules
    usage: Floats  # for each column, the percentage of training rows that use it

    @property
    def trials(self) -> int:
        """The number of trials kept. Boosting can stop before the number asked for."""
        return self.committee.trials

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self._predictions(x, [self.trials], probabilities)[0]

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        return self._predictions(x, [candidate["trials"] for candidate in candidates], probabilities)

    def _predictions(self, x: Features, trials: Sequence[int], probabilities: bool) -> list[Prediction]:
        predicted = self.committee.predictions(x.values, trials)
        return [Prediction(classes, shares if probabilities else None) for classes, shares in predicted]

    def outline(self, trial: int = 0) -> list[Branch] | None:
        """The nodes of a trial's tree, or None for rules."""
        return describing.outline(self.committee, trial) if isinstance(self.committee, C50Trees) else None

    def rule_sentences(self, trial: int = 0) -> list[str] | None:
        """A trial's rules and then its default class, or None for trees."""
        return describing.rule_sentences(self.committee, trial) if isinstance(self.committee, C50Rules) else None

    def text(self, trial: int = 0) -> str:
        """A trial's tree or rules, as `print()` shows the first."""
        return describing.text(self.committee, trial)

    def plot(self, trial: int = 0, leaves: int = DRAWN_LEAVES) -> "Figure":
        """Draws a trial's tree, down to the depth at which it has at most so many ends."""
        from circumflex.plots.tree import tree_plot

        return tree_plot(describing.outline(self.committee, trial), leaves)

    def importance(self) -> Importance:
        return Importance([column.name for column in self.committee.columns], self.usage[:, None])

    def size(self) -> Size:
        """The leaves or rules of all trials together."""
        return Size(int(self.committee.sizes().sum()), "leaves" if isinstance(self.committee, C50Trees) else "rules")

    def check(self) -> None:
        require(isinstance(self.committee, C50Trees | C50Rules), "it holds neither trees nor rules")
        require_arrays(np.float64, len(self.committee.columns), self.usage)

    def __str__(self) -> str:
        return self.text()

    __repr__ = __str__
