"""Random forests (Breiman, 2001): caret's "rf"."""

import math
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import GAPS, Counterpart
from circumflex.methods.base.ensemble import Grower, Singles, TreeInputs, Trees, gains
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import Candidate, flag, whole
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

_GEOMETRIC_FROM = 500  # predictors


class RandomForest(Method):
    name = "rf"
    label = "Random Forest"
    parameters = (whole("mtry", "#Randomly Selected Predictors"),)
    fixed_options = (
        whole("ntree", "Number of trees", high=100_000),
        whole("nodesize", "Most rows in a node that is not split"),
        whole("maxnodes", "Most leaves in a tree", low=2),
        flag("importance", "Whether importance is found by permutation"),
    )
    counterpart = Counterpart(("randomForest",), tolerance=None, takes_factors=True, differences=(GAPS,))
    takes_gaps = True
    takes_factors = True

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        p = len(data.x.columns)
        if length == 1:
            return [{"mtry": math.isqrt(p) if data.y.has_classes else max(p // 3, 1)}]
        steps = (np.geomspace if p >= _GEOMETRIC_FROM else np.linspace)(min(2, p), p, min(length, p))
        return [{"mtry": int(step + 1e-9)} for step in steps]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"mtry": 1 + drawn} for drawn in stream.sample(len(data.x.columns), length, replace=True).tolist()]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["mtry"],)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "ForestModel":
        classes, y = Classes.of(data.y), data.y.values[:, None]
        units = Units.of(y, ddof=1)
        targets = classes.indicators(data.y) if classes else units.standard(y)
        inputs = TreeInputs.learn(data.x, targets)
        x, random = inputs.of(data.x), np.random.RandomState(context.stream.integer())
        nodesize = self.options.get("nodesize", 1 if classes else 5)
        limits = {"max_features": min(candidate["mtry"], x.shape[1]), "min_samples_split": nodesize + 1}
        grower = Grower(x, random, max_leaf_nodes=self.options.get("maxnodes"), **limits)

        trees, impurity, losses = [], np.zeros(x.shape[1]), []
        shuffler = np.random.RandomState(context.stream.integer())  # its own, so that importance changes no tree
        for _ in range(self.options.get("ntree", 500)):
            rows = random.randint(len(x), size=len(x))
            times = np.bincount(rows, minlength=len(x))
            # Weights are quicker than copies of rows, but a node's size would count each row once.
            grown = grower.grow(rows, targets) if nodesize > 1 else grower.grow(times > 0, targets, times[times > 0])
            means = grown.value[:, :, 0]
            trees.append(Trees.of(grown, means.argmax(axis=1) if classes else units.original(means[:, 0])))
            impurity += gains(grown) * (len(classes) or units.spreads[0] ** 2)
            if context.final and self.options.get("importance"):
                losses.append(_losses(trees[-1], x[times == 0], (targets if classes else y)[times == 0], shuffler))
        importances = _standardised(np.array(losses)) if losses else impurity[:, None] / len(trees)
        return ForestModel(classes, inputs, Trees.joined(trees), importances)


def _losses(tree: Trees, x: Singles, targets: Floats, random: np.random.RandomState) -> Floats:
    """[column, class]: how much a tree's error on its left-out rows rises once a column is shuffled."""

    def errors() -> Floats:
        if targets.shape[1] == 1:
            return np.square(tree.sums(x) - targets).sum(axis=0) / max(len(x), 1)
        return (targets * (1 - tree.votes(x, targets.shape[1]))).sum(axis=0) / np.maximum(targets.sum(axis=0), 1)

    losses, before = np.zeros((x.shape[1], targets.shape[1])), errors()
    for column in np.unique(tree.column[tree.column >= 0]):
        kept = x[:, column].copy()
        x[:, column] = random.permutation(kept)
        losses[column] = errors() - before
        x[:, column] = kept
    return losses


def _standardised(losses: Floats) -> Floats:
    """The mean over trees, in standard errors. Two classes share their average, as in caret."""
    errors = losses.std(axis=0) / math.sqrt(len(losses))
    scores = losses.mean(axis=0) / np.where(errors > 0, errors, 1)
    return scores.mean(axis=1, keepdims=True) if scores.shape[1] == 2 else scores


@stored("ForestModel")
@dataclass(frozen=True, eq=False)
class ForestModel(Model):
    """The `final_model` of `train(method="rf")`. Its probabilities are shares of the trees' votes."""

    classes: Classes
    inputs: TreeInputs
    trees: Trees
    importances: Floats

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        if not self.classes:
            return Prediction(self.trees.sums(self.inputs.of(x))[:, 0] / len(self.trees))
        votes = self.trees.votes(self.inputs.of(x), len(self.classes))
        return self.classes.prediction(votes / len(self.trees), probabilities)

    def importance(self) -> Importance:
        return Importance(self.inputs.names, self.importances)

    def check(self) -> None:
        columns = len(self.inputs.names)
        require_sound(self.trees.is_sound(columns, len(self.classes)) and is_array(self.importances, columns, None))

    def __str__(self) -> str:
        task = f"{len(self.classes)} classes" if self.classes else "regression"
        return f"Random forest of {len(self.trees):,} trees, for {task}"

    __repr__ = __str__
