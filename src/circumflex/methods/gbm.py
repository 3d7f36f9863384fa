"""Stochastic gradient boosting (Friedman, 2002): caret's "gbm"."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError
from circumflex.common.kernels import kernel
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes, class_shares
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.ensemble import Grower, Singles, TreeInputs, Trees, gains
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.parameters import (
    Candidate,
    choice,
    flag,
    number,
    refuse_crossed_length,
    refuse_family,
    whole,
)
from circumflex.solvers.units import Units
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

_LONGEST_STEP = 19.0  # in log odds; Newton's step has no bound in a leaf of confident mistakes


class Gbm(Method):
    name = "gbm"
    label = "Stochastic Gradient Boosting"
    parameters = (
        whole("n.trees", "# Boosting Iterations", high=100_000),
        whole("interaction.depth", "Max Tree Depth", high=10_000),
        number("shrinkage", "Shrinkage", high=1, above_low=True),
        whole("n.minobsinnode", "Min. Terminal Node Size"),
    )
    fixed_options = (
        number("bag_fraction", "Share of the rows that each tree sees", high=1, above_low=True),
        choice("distribution", "Kind of outcome", "gaussian", "bernoulli", "multinomial"),
        flag("verbose", "Accepted for R scripts; nothing is printed"),
    )
    counterpart = Counterpart(("gbm",), tolerance=None, takes_factors=True, needs_two_levels=True)
    takes_gaps = True
    takes_factors = True

    def check_data(self, data: Dataset) -> None:
        refuse_family(self.options, "distribution", data.y, for_two="bernoulli")

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length)
        steps = range(1, length + 1)
        return [self._candidate(50 * step, depth, 0.1, 10) for step in steps for depth in steps]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        trees, depths = stream.runif(length, 1, 5000).astype(int), 1 + stream.sample(10, length, replace=True)
        shrinkages, sizes = stream.runif(length, 0.001, 0.6), 5 + stream.sample(21, length, replace=True)
        columns = (column.tolist() for column in (trees, depths, shrinkages, sizes))
        return [self._candidate(*row) for row in zip(*columns, strict=True)]

    def _candidate(self, *values: float) -> Candidate:
        return {parameter.name: value for parameter, value in zip(self.parameters, values, strict=True)}

    def jobs(self, grid: Grid) -> list[Job]:
        return shared_jobs(grid, "n.trees")

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["n.trees"], candidate["interaction.depth"], candidate["shrinkage"])

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "BoostedModel":
        classes, bag = Classes.of(data.y), int(len(data) * self.options.get("bag_fraction", 0.5))
        if bag < 2 * candidate["n.minobsinnode"]:
            raise FitError(
                f"each tree sees {bag} rows, too few for two leaves of {candidate['n.minobsinnode']}. Lower "
                "n.minobsinnode in tune_grid, or raise bag_fraction"
            )
        if classes:
            is_binomial = len(classes) == 2 and self.options.get("distribution") != "multinomial"
            targets, units = classes.indicators(data.y)[:, int(is_binomial) :], Units(np.zeros(1), np.ones(1))
            start = np.log(targets.mean(axis=0) / (1 - targets.mean())) if is_binomial else np.zeros(len(classes))
        else:
            units, start = Units.of(data.y.values[:, None], ddof=1), np.zeros(1)
            targets = units.standard(data.y.values[:, None])
        inputs = TreeInputs.learn(data.x, targets)
        trees, improvements = [], np.zeros(len(inputs.names))
        for tree, steps in _boost(inputs.of(data.x), targets, bool(classes), start, bag, candidate, context.stream):
            trees.append(Trees.of(tree, steps * units.spreads))
            improvements += gains(tree) * units.spreads**2
        return BoostedModel(classes, inputs, units.original(start), Trees.joined(trees), improvements)


def _boost(
    x: Singles, targets: Floats, logistic: bool, start: Floats, bag: int, candidate: Candidate, stream: Stream
) -> Iterator[tuple[Any, Floats]]:
    """Each tree with the step of each of its nodes. In every round the outcomes take turns."""
    scores = np.tile(start, (len(x), 1))
    limits = {"max_leaf_nodes": candidate["interaction.depth"] + 1, "min_samples_leaf": candidate["n.minobsinnode"]}
    grower = Grower(x, np.random.RandomState(0), **limits)  # it only picks among columns that tie
    for _ in range(candidate["n.trees"]):
        rows = _selected(stream.runif(len(x)), bag)
        fitted = class_shares(scores)[:, -len(start) :] if logistic else scores
        curvatures = fitted * (1 - fitted) if logistic else np.ones_like(fitted)
        for k, residuals in enumerate((targets - fitted).T):
            tree = grower.grow(rows, residuals)
            leaves = tree.apply(x)
            slope, curvature = (
                np.bincount(leaves[rows], a[rows], tree.node_count) for a in (residuals, curvatures[:, k])
            )
            steps = slope / np.maximum(curvature, 1e-150)
            steps = candidate["shrinkage"] * (np.clip(steps, -_LONGEST_STEP, _LONGEST_STEP) if logistic else steps)
            scores[:, k] += steps[leaves]
            yield tree, steps


@kernel
def _selected(uniforms: Floats, size: int) -> Ints:
    """Selection sampling, with one uniform for each row. From the same seed, R's gbm takes the same rows."""
    rows, taken = np.empty(size, np.int64), 0
    for row in range(len(uniforms)):
        if uniforms[row] * (len(uniforms) - row) < size - taken:
            rows[taken] = row
            taken += 1
    return rows


@stored("BoostedModel")
@dataclass(frozen=True, eq=False)
class BoostedModel(Model):
    """The `final_model` of `train(method="gbm")`."""

    classes: Classes
    inputs: TreeInputs
    start: Floats  # the scores before any tree: one, or one for each class
    trees: Trees
    improvements: Floats

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self._prediction(self.start + self.trees.sums(self.inputs.of(x), turns=len(self.start)), probabilities)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        inputs, turns = self.inputs.of(x), len(self.start)
        scores, done, predictions = self.start, 0, {}
        for rounds in sorted({candidate["n.trees"] for candidate in candidates}):
            scores = scores + self.trees.sums(inputs, done * turns, rounds * turns, turns)
            done, predictions[rounds] = rounds, self._prediction(scores, probabilities)
        return [predictions[candidate["n.trees"]] for candidate in candidates]

    def _prediction(self, scores: Floats, probabilities: bool) -> Prediction:
        if not self.classes:
            return Prediction(scores[:, 0])
        return self.classes.prediction(class_shares(scores), probabilities)

    def importance(self) -> Importance:
        return Importance(self.inputs.names, self.improvements[:, None])

    def check(self) -> None:
        columns = len(self.inputs.names)
        require_sound(self.trees.is_sound(columns) and is_array(self.improvements, columns))
        require_sound(is_array(self.start, None) and len(self.start) in (1, len(self.classes) or 1))

    def __str__(self) -> str:
        task = f"{len(self.classes)} classes" if self.classes else "regression"
        return f"Gradient boosting with {len(self.trees) // len(self.start):,} iterations, for {task}"

    __repr__ = __str__
