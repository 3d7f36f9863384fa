"""Random forests and extremely randomised trees: caret's "ranger"."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError, listed
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import ORDERED_CONTRASTS, Counterpart, Difference, Usage
from circumflex.methods.base.method import Context, Grid, Method
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.mtry import MTRY, mtry_grid
from circumflex.methods.base.parameters import Candidate, choice, flag, number, refuse_large_forest, whole
from circumflex.stream import LARGEST_SEED, Stream
from circumflex.tables.encoded import Dataset, Features, Outcome
from circumflex.trees.ranger.coding import Coding
from circumflex.trees.ranger.fitting import SEARCHES, Settings, grow_forest
from circumflex.trees.ranger.forest import Forest, Tally

_CLASS_RULES = ("gini", "extratrees")
_NUMBER_RULES = ("variance", "extratrees", "maxstat")


def _tries(usage: Usage, *rules: str) -> bool:
    return any(candidate["splitrule"] in rules for candidate in usage.grid)


def _skips_a_level(usage: Usage) -> bool:
    if usage.by_formula or not _tries(usage, "extratrees"):
        return False
    x = usage.data.x
    factors = x.values[:, [column.kind == "factor" for column in x.columns]].T
    return any(len(np.unique(levels[rows])) <= levels[rows].max() for levels in factors for rows in usage.fitted_rows())


_DIFFERENCES = (
    Difference(
        "missing values in regression",
        "When it scores a split, R counts the outcomes of rows with a missing value on both sides. That favours any "
        "predictor with missing values, even noise. circumflex counts them once.",
        lambda usage: _tries(usage, "variance") and bool(usage.prepared.gaps().any()),
    ),
    Difference(
        "permutation importance with missing values",
        "Once a column is shuffled, R sends every missing value to the right, and so blames every predictor for those "
        "rows. circumflex sends it where the tree does.",
    ),
    Difference(
        "unused level",
        "Some model's training rows lack a level of a factor, and hold a later one. R's extratrees then sends the "
        "wrong levels to each side. circumflex drops unused levels first.",
        _skips_a_level,
    ),
    Difference(
        "one predictor",
        "With a single predictor, caret's default grid has an mtry of 2, which fails. circumflex's has 1.",
        lambda usage: len(usage.prepared.columns) == 1,
        stops_r=True,
    ),
    Difference(
        "out-of-bag probabilities",
        "caret cannot score a probability forest out of the bag. circumflex scores the most probable class.",
        lambda usage: usage.out_of_bag and usage.class_probs,
        stops_r=True,
    ),
    Difference(
        "importance not asked for",
        "caret's varImp fails unless train was given importance. circumflex gives the fall in impurity.",
        stops_r=True,
    ),
    Difference(
        "tied votes in predict",
        "Every predict in R takes one number from the stream, which settles tied votes. circumflex does the same if "
        "given seed=. Otherwise it uses the forest's own seed, so that a prediction repeats.",
    ),
    ORDERED_CONTRASTS,
)


class Ranger(Method):
    name = "ranger"
    label = "Random Forest"
    parameters = (
        MTRY,
        choice("splitrule", "Splitting Rule", *SEARCHES),
        whole("min.node.size", "Minimal Node Size"),
    )
    fixed_options = (
        whole("num_trees", "Number of trees", high=100_000),
        choice("importance", "The measure that var_imp gives", "none", "impurity", "permutation"),
        whole("max_depth", "Greatest depth, or 0 for any", low=0),
        flag("replace", "Whether a tree's rows are drawn with replacement"),
        number("sample_fraction", "A tree's rows, as a share of all", high=1, above_low=True),
        whole("num_threads", "Threads that grow each forest, or 0 for one on each core", low=0),
    )
    counterpart = Counterpart(
        ("e1071", "ranger", "dplyr"),
        caveat="Only R on Linux: its forests depend on the C++ library.",
        differences=_DIFFERENCES,
        takes_factors=True,
        needs_class_probs=True,
    )
    takes_gaps = True
    takes_factors = True
    takes_weights = True
    has_out_of_bag = True

    def checked_grid(self, grid: Sequence[Candidate]) -> list[Candidate]:
        """Keeps the user's order of columns, which decides what is simplest."""
        rows = super().checked_grid(grid)
        names = [name.replace("_", ".") for name in grid[0]]
        return [{name: row[name] for name in names} for row in rows]

    def check_data(self, data: Dataset) -> None:
        refuse_large_forest("num_trees", self.options.get("num_trees", Settings.num_trees), len(data))

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        rules = _rules_for(data.y)[: min(length, 2)]
        rows = [
            {"mtry": mtry, "min.node.size": 1 if data.y.has_classes else 5, "splitrule": rule}
            for rule in rules
            for mtry in mtry_grid(data, length)
        ]
        return Grid(rows, {"splitrule": rules})

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        choices = {
            "min.node.size": np.arange(min(20, len(data))) + 1,
            "mtry": np.arange(len(data.x.columns)) + 1,
            "splitrule": np.array(_rules_for(data.y)),
        }
        drawn = [stream.sample(values, length, replace=True).tolist() for values in choices.values()]
        return [dict(zip(choices, row, strict=True)) for row in zip(*drawn, strict=True)]

    def simplest_first(self, grid: Grid) -> list[int]:
        """caret sorts by the grid's own columns, from left to right."""
        rules = grid.level_orders.get("splitrule", sorted(SEARCHES))
        keys = [tuple((row | {"splitrule": rules.index(row["splitrule"])}).values()) for row in grid]
        return sorted(range(len(grid)), key=keys.__getitem__)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "RangerModel":
        _check_candidate(data, candidate)
        settings = self._settings(candidate, context)
        seed = _draw_seed(context.stream)
        coding = Coding.learn(data.x, groups_factors=settings.splitrule == "extratrees")
        y = data.y
        grown = grow_forest(
            coding.apply(data.x), y.values, y.has_classes, coding.level_counts, data.weights, settings, seed
        )
        classes = Classes(np.sort(grown.forest.classes), len(y.levels))
        out_of_bag, error = None, np.nan
        if grown.out_of_bag:
            prediction = _prediction(grown.out_of_bag, classes, settings.probability, seed, settings.probability)
            out_of_bag, error = prediction.values, _error(prediction, y)
        names = tuple(data.x.names)
        return RangerModel(grown.forest, coding, classes, settings, seed, names, grown.importance, out_of_bag, error)

    def _settings(self, candidate: Candidate, context: Context) -> Settings:
        options, cores = self.options, os.cpu_count() or 1
        replace = options.get("replace", True)
        # R measures no importance unless asked. The fall in impurity costs nothing, and changes no tree.
        importance = "permutation" if options.get("importance") == "permutation" else "impurity"
        return Settings(
            mtry=candidate["mtry"],
            splitrule=candidate["splitrule"],
            min_node_size=candidate["min.node.size"],
            probability=context.class_probs,
            num_trees=options.get("num_trees", Settings.num_trees),
            max_depth=options.get("max_depth", 0),
            replace=replace,
            sample_fraction=options.get("sample_fraction", 1.0 if replace else 0.632),
            importance=importance if context.final else "none",
            oob_error=context.final or context.out_of_bag,
            num_threads=min(options.get("num_threads", 1) or cores, cores),
        )


@stored("RangerModel")
@dataclass(frozen=True, eq=False)
class RangerModel(Model):
    """The `final_model` of `train(method="ranger")`.

    Attributes
    ----------
    prediction_error : float
        On rows out of the bag: the mean squared error, the share misclassified or, with `class_probs`, the Brier score.
    """

    forest: Forest
    coding: Coding
    classes: Classes
    settings: Settings
    seed: int
    names: tuple[str, ...]
    importances: Floats | None
    out_of_bag_values: Floats | None
    prediction_error: float

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        """Tied votes are settled from the forest's own seed."""
        return self._predict(x, probabilities, self.seed)

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        return self._predict(x, probabilities, _draw_seed(stream))

    def _predict(self, x: Features, probabilities: bool, seed: int) -> Prediction:
        tally = self.forest.tally(self.coding.apply(x))
        return _prediction(tally, self.classes, self.settings.probability, seed, probabilities)

    def out_of_bag(self) -> Prediction:
        return super().out_of_bag() if self.out_of_bag_values is None else Prediction(self.out_of_bag_values)

    def importance(self) -> Importance | None:
        return None if self.importances is None else Importance(self.names, self.importances[:, None])

    def check(self) -> None:
        parts = (self.forest, self.coding, self.classes, self.settings)
        require_sound(tuple(map(type, parts)) == (Forest, Coding, Classes, Settings))
        require_sound(np.array_equal(np.sort(self.forest.classes), self.classes.met))
        require_sound(np.array_equal(self.forest.is_grouped, self.coding.level_counts > 0))
        require_sound(
            is_array(self.importances, len(self.forest.is_grouped)) and len(self.names) == len(self.forest.is_grouped)
        )
        require_sound(isinstance(self.seed, int) and 0 <= self.seed <= LARGEST_SEED)

    def __str__(self) -> str:
        settings = self.settings
        if not self.classes:
            kind, error = "Regression", f"{self.prediction_error:.7g} (MSE)"
        elif settings.probability:
            kind, error = "Probability estimation", f"{self.prediction_error:.7g} (Brier score)"
        else:
            kind, error = "Classification", f"{self.prediction_error:.2%}"
        facts = {
            "Type": kind,
            "Number of trees": len(self.forest),
            "Number of predictors": len(self.names),
            "Mtry": settings.mtry,
            "Target node size": settings.min_node_size,
            "Variable importance mode": settings.importance,
            "Splitrule": settings.splitrule,
            "OOB prediction error": "none: no row was left out" if np.isnan(self.prediction_error) else error,
        }
        return "\n".join(["Ranger forest", "", *(f"{name + ':':26}{value}" for name, value in facts.items())])

    __repr__ = __str__


def _rules_for(y: Outcome) -> tuple[str, ...]:
    return _CLASS_RULES if y.has_classes else _NUMBER_RULES


def _draw_seed(stream: Stream) -> int:
    """All that a fit or a prediction takes from R's stream."""
    return int(stream.runif(1)[0] * LARGEST_SEED)


def _check_candidate(data: Dataset, candidate: Candidate) -> None:
    rule, suited = candidate["splitrule"], _rules_for(data.y)
    if rule not in suited:
        raise FitError(f"splitrule={rule!r} does not suit the outcome {data.y.name!r}. Choose from {listed(suited)}.")
    if candidate["mtry"] > len(data.x.columns):
        raise FitError(f"mtry={candidate['mtry']} is more than the {len(data.x.columns)} predictors. Lower it.")
    if rule != suited[0] and data.x.gaps().any():
        raise FitError(
            f"splitrule={rule!r} takes no missing values. Use {suited[0]!r} alone in tune_grid, or impute them with "
            'pre_process=["medianImpute"].'
        )


def _prediction(tally: Tally, classes: Classes, by_probability: bool, seed: int, probabilities: bool) -> Prediction:
    if not classes:
        return Prediction(tally.means()[:, 0])
    prediction = classes.prediction(tally.means(), probabilities)
    return prediction if by_probability else prediction._replace(values=tally.winners(seed))


def _error(prediction: Prediction, y: Outcome) -> float:
    if prediction.probabilities is not None:
        errors = 1 - prediction.probabilities[np.arange(len(y)), y.codes]
    elif y.has_classes:
        errors = np.sign(prediction.values - y.values)
    else:
        errors = prediction.values - y.values
    errors = errors[~np.isnan(prediction.values)]
    return float(np.square(errors).mean()) if len(errors) else np.nan
