"""Random forests (Breiman, 2001): caret's "rf"."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Self
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from circumflex.common import limits
from circumflex.common.arrays import Floats, Ints
from circumflex.common.display import Part, Printable, joined
from circumflex.common.errors import InputError, listed, warn
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import (
    ABSENT_CLASS,
    GAPS,
    ORDERED_CONTRASTS,
    TIES,
    Counterpart,
    Difference,
    RCall,
)
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction
from circumflex.methods.base.mtry import MTRY, mtry_grid
from circumflex.methods.base.parameters import Candidate, Parameter, Setting, flag, number, refuse_large_forest, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features, Label, Outcome
from circumflex.trees.forest.draws import vote_in_turn
from circumflex.trees.forest.findings import Findings, explained_share
from circumflex.trees.forest.forest import Forest
from circumflex.trees.forest.groupings import MOST_LEVELS_IN_R
from circumflex.trees.forest.growing import grow_forest
from circumflex.trees.forest.settings import NTREE, settings_for, strata_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _by_level(each: Parameter, cast: Callable[[Setting], Setting]) -> Parameter:
    """An option with a value for each class or stratum: in the order of the levels, or by label."""

    def entries(value: Setting) -> dict[object, Setting] | list[Setting]:
        is_named = isinstance(value, Mapping) or (
            isinstance(value, pd.Series) and not isinstance(value.index, pd.RangeIndex)
        )
        return dict(value) if is_named else np.ravel(np.array(value, object)).tolist()

    def accepts(value: Setting) -> bool:
        given = entries(value)
        return bool(given) and all(map(each.accepts, given.values() if isinstance(given, dict) else given))

    def cast_each(value: Setting) -> Setting:
        given = entries(value)
        return (
            {str(label): cast(one) for label, one in given.items()}
            if isinstance(given, dict)
            else tuple(map(cast, given))
        )

    return Parameter(each.name, each.label, f"{each.expected}, or a list or dict of them", accepts, cast_each)


_MTRY = replace(number("mtry", MTRY.label), cast=lambda n: int(n) if n == int(n) else float(n))
_OPTIONS = (
    whole("ntree", "Number of trees", high=100_000),
    whole("nodesize", "Most rows in a node that is not split"),
    whole("maxnodes", "Most leaves in a tree", low=2),
    flag("replace", "Whether rows are drawn with replacement"),
    _by_level(number("sampsize", "Rows drawn for a tree", low=1, high=limits.FOREST_ROWS), int),
    Parameter("strata", "", "a column, or its name", lambda value: isinstance(value, str) or np.ndim(value) == 1),
    _by_level(number("classwt", "Priors of the classes", high=1e100, above_low=True), float),
    _by_level(number("cutoff", "Shares that divide the votes", high=1, above_low=True), float),
    flag("importance", "Whether importance is found by permutation"),
    flag("local_imp", "Turns importance on"),
    whole("n_perm", "Permutations of each predictor, in regression", high=1000),
)
# These change no tree. They govern extras that R keeps, and that we do not.
_IDLE = tuple(flag(name, "") for name in ("proximity", "oob_prox", "keep_forest", "keep_inbag", "norm_votes"))
_R_SPELLINGS = {"nPerm": "n_perm", "localImp": "local_imp", "prox": "proximity"} | {
    option.name.replace("_", "."): option.name for option in _IDLE if "_" in option.name
}

_DIFFERENCES = (
    GAPS,
    ABSENT_CLASS,
    ORDERED_CONTRASTS,
    TIES,
    Difference(
        "many levels",
        f"randomForest refuses a factor with more than {MOST_LEVELS_IN_R} levels. circumflex takes it.",
        lambda usage: bool(_factor_levels(usage.prepared).max() > MOST_LEVELS_IN_R),
        stops_r=True,
    ),
    Difference(
        "strata of a resample",
        "caret gives each resample the table's first strata, whatever its rows. In circumflex they follow their rows.",
        lambda usage: "strata" in usage.options,
    ),
    Difference(
        "fractional sampsize",
        "R may scramble the trees. circumflex rounds sampsize down.",
    ),
    Difference(
        "empty leaf",
        "Rarely, a row reaches an empty leaf that has no label. R gives that vote to the row before. circumflex gives "
        "it to the row's own first class.",
    ),
    Difference(
        "out-of-bag Rsquared",
        "With so few trees that a row is in every bag, R divides by the variance of all rows. circumflex divides by "
        "that of the rows that are scored.",
    ),
    Difference(
        "nothing to split",
        "For classes, R never returns if no predictor varies in a model's training rows, or if maxnodes is 1. "
        "circumflex gives an error.",
    ),
)


class RandomForest(Method):
    name = "rf"
    label = "Random Forest"
    parameters = (_MTRY,)
    fixed_options = (*_OPTIONS, *_IDLE, *map(Parameter, _R_SPELLINGS))
    counterpart = Counterpart(("randomForest",), takes_factors=True, ranks_strings=True, differences=_DIFFERENCES)
    takes_gaps = True
    takes_factors = True
    has_out_of_bag = True

    def checked_options(self, options: Mapping[str, object]) -> dict[str, Setting]:
        checked = super().checked_options({_R_SPELLINGS.get(name, name): value for name, value in options.items()})
        if checked.pop("local_imp", False):
            checked["importance"] = True
        return {name: value for name, value in checked.items() if name not in (idle.name for idle in _IDLE)}

    def check_data(self, data: Dataset) -> None:
        refuse_large_forest("ntree", self.options.get("ntree", NTREE), len(data))

    def adapted(self, data: Dataset) -> Self:
        """Puts values that were given by label in the order of the levels, and finds the column of the strata."""
        options = dict(self.options)
        is_stratified = len(options.get("sampsize", ())) > 1
        if is_stratified and not data.y.has_classes:
            raise InputError("For a numeric outcome sampsize must be one number, since there are no strata.")
        unused = {"strata": not is_stratified} | dict.fromkeys(("classwt", "cutoff"), not data.y.has_classes)
        if ignored := [name for name in unused if unused[name] and options.pop(name, None) is not None]:
            needs = "a sampsize for each stratum" if data.y.has_classes else "classes"
            warn(f"As in R, {joined(ignored)} changes nothing without {needs}.")
        if "strata" in options and (column := _strata_column(data, options.pop("strata"))):
            options["strata"] = column
        strata = strata_of(data, options.get("strata"))[1]
        if is_stratified or isinstance(options.get("sampsize"), dict):
            options["sampsize"] = _in_level_order("sampsize", options["sampsize"], strata)
        for name in options.keys() & {"classwt", "cutoff"}:
            options[name] = _in_level_order(name, options[name], data.y.levels)
        if math.fsum(options.get("cutoff", ())) > 1:
            raise InputError(f"cutoff={list(options['cutoff'])} sums to more than 1. Lower it.")
        return self.having(options=options)

    def r_options(self, data: Dataset) -> dict[str, object]:
        options: dict[str, object] = {name.replace("n_perm", "nPerm"): value for name, value in self.options.items()}
        if "strata" in options:
            options["strata"] = RCall("factor", {"x": strata_of(data, self.options["strata"])[0].astype(int).tolist()})
        return options

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        if len(data.x.columns) == 1 and length > 1:
            return [{"mtry": 2}]  # as in caret; the forest takes it as 1
        return [{"mtry": mtry} for mtry in mtry_grid(data, length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{"mtry": 1 + drawn} for drawn in stream.sample(len(data.x.columns), length, replace=True).tolist()]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return (candidate["mtry"],)

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> "ForestModel":
        classes, levels = Classes.of(data.y), _factor_levels(data.x)
        settings = settings_for(data, classes.met, candidate["mtry"], **self.options)
        if levels.max() > MOST_LEVELS_IN_R or data.x.gaps().any():
            context.stream.depart("a forest on data that R refuses")
        # R numbers levels from 1, and in regression a cut can pass from one predictor to another.
        shifts = np.array([column.is_factor for column in data.x.columns]) * (levels == 0) * 1.0
        y = np.searchsorted(classes.met, data.y.values).astype(np.float64) if classes else data.y.values
        is_reported = context.final or context.out_of_bag
        forest, findings = grow_forest(data.x.values + shifts, levels, y, settings, context.stream, is_reported)
        labels = tuple(data.y.levels[code] for code in classes.met)
        names = tuple(data.x.names)
        return ForestModel(classes, names, shifts, forest, settings.cutoffs, findings, labels, settings.mtry)

    def out_of_bag_scores(self, observed: Outcome, predicted: Floats) -> dict[str, float]:
        if observed.has_classes:
            return super().out_of_bag_scores(observed, predicted)
        mse = np.square(observed.values - predicted).mean(keepdims=True)
        return {"RMSE": math.sqrt(mse[0]), "Rsquared": float(explained_share(mse, observed.values)[0])}


def _factor_levels(x: Features) -> Ints:
    """0 for a column that is cut as a number, as ordered factors and those of one level are."""
    return np.array([len(c.levels) if c.kind == "factor" and len(c.levels) > 1 else 0 for c in x.columns], np.int64)


def _strata_column(data: Dataset, strata: Setting) -> str | None:
    """The predictor that holds the strata, or None for the outcome. Only these follow their rows into a resample."""
    factors = data.x.select([at for at, column in enumerate(data.x.columns) if column.kind != "numeric"]).to_frame()
    for name, column in ((None, data.y.to_series()), *factors.dropna(axis="columns").items()):
        if (strata == column.name) if isinstance(strata, str) else list(map(str, strata)) == list(map(str, column)):
            return None if name is None else str(name)
    raise InputError(
        "strata must be the outcome, or a predictor that is a factor without missing values. Name that column, and "
        "pass x and y, since a formula turns a factor into dummies."
    )


def _in_level_order(name: str, given: Setting, levels: Sequence[Label]) -> tuple[float, ...]:
    labels = list(map(str, levels))
    if len(given) != len(labels) or (isinstance(given, dict) and given.keys() != set(labels)):
        raise InputError(f"{name} needs a value for each of {listed(levels)}: in that order, or by label in a dict.")
    return tuple(given[label] for label in labels) if isinstance(given, dict) else tuple(given)


# R's predict draws on a copy of the stream, and the next predict goes on with that copy unless the stream has moved.
# For each stream: its live state, what that held, and the copy.
_COPIES: WeakKeyDictionary[Stream, tuple[Ints, Ints, Ints]] = WeakKeyDictionary()


def _copy_of(stream: Stream) -> Ints:
    words, known = stream.words, _COPIES.get(stream)
    if known is None or known[0] is not words or not np.array_equal(known[1], words):
        known = _COPIES[stream] = words, words.copy(), words.copy()
    return known[2]


@stored("RandomForestModel")
@dataclass(frozen=True, eq=False, repr=False)
class ForestModel(Printable, Model):
    """The `final_model` of `train(method="rf")`, and R's `randomForest` object.

    Examples
    --------
    >>> import circumflex as cx
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> model = cx.train(X, y.astype(str), "rf", tr_control=cx.TrainControl("oob"), seed=1).final_model
    >>> model.confusion.shape
    (3, 4)
    """

    classes: Classes
    names: tuple[str, ...]
    shifts: Floats  # added to each column
    forest: Forest
    cutoffs: Floats
    findings: Findings | None  # a resample's forest has none
    labels: tuple[Label, ...] = ()
    mtry: int = 0
    saved_importance: Floats | None = None  # all that format 1 holds in place of findings

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self._predicted(x, probabilities, None)

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        return self._predicted(x, probabilities, stream)

    def out_of_bag(self) -> Prediction:
        predicted = self._found.predicted.copy()
        if self.classes:
            voted = ~np.isnan(predicted)
            predicted[voted] = self.classes.met[predicted[voted].astype(np.int64)]
        return Prediction(predicted)

    @property
    def errors(self) -> pd.DataFrame:
        """The out-of-bag error after each tree: R's `err.rate`, or its `mse` and `rsq`."""
        return self._found.error_table(self.labels)

    @property
    def confusion(self) -> pd.DataFrame:
        """The out-of-bag predictions in columns, against the observed classes in rows, as randomForest has them."""
        if not self.classes:
            raise InputError("This forest predicts numbers, so it has no confusion matrix. See its errors instead.")
        return self._found.confusion(self.labels)

    def importance_table(self, scale: bool = True) -> pd.DataFrame:
        """R's `importance()`. `scale` divides the permutation importances by their standard errors."""
        return self._found.importance_table(self.names, self.labels, scale)

    def importance(self) -> Importance:
        if self.saved_importance is not None:
            return Importance(self.names, self.saved_importance)
        if (losses := self._found.permutation_importance()) is None:
            return Importance(self.names, self._found.impurity[:, None])
        by_class = losses[:, :-1] if self.classes else losses
        return Importance(self.names, by_class.mean(axis=1, keepdims=True) if len(self.classes) == 2 else by_class)

    def plot(self) -> "Figure":
        """The out-of-bag error against the number of trees."""
        from circumflex.plots.forest import error_plot

        return error_plot(self.errors, bool(self.classes))

    def check(self) -> None:
        forest, found, columns, classes = self.forest, self.findings, len(self.names), len(self.classes)
        require_sound(isinstance(forest, Forest) and (len(forest.levels), forest.classes) == (columns, classes))
        require_sound(is_array(self.shifts, columns) and is_array(self.cutoffs, classes) and (self.cutoffs > 0).all())
        if found is None:
            require_sound(is_array(self.saved_importance, columns, None))
        else:
            require_sound(isinstance(found, Findings) and found.errors.shape == (len(forest), classes + 1))
            require_sound((len(found.impurity), len(self.labels)) == (columns, classes))

    @property
    def _found(self) -> Findings:
        if self.findings is None:
            raise InputError("This forest was saved without its out-of-bag results. Train it again to see them.")
        return self.findings

    def _predicted(self, x: Features, probabilities: bool, stream: Stream | None) -> Prediction:
        means = self.forest.totals(x.values + self.shifts) / len(self.forest)
        if not self.classes:
            return Prediction(means[:, 0])
        scores = means / self.cutoffs
        if stream is not None:
            vote_in_turn(_copy_of(stream), scores, winners := np.empty(len(x), np.int64))
            scores = np.equal(winners[:, None], np.arange(len(self.classes))) * 1.0
        return self.classes.prediction(means, probabilities, scores)

    def _parts(self) -> list[Part]:
        task = f"{len(self.classes)} classes" if self.classes else "regression"
        heading = f"Random forest of {len(self.forest):,} trees, for {task}"
        if self.findings is None:
            return [heading]
        lines, last = [heading, f"Predictors tried at each split: {self.mtry}"], self.errors.to_numpy()[-1]
        if np.isnan(last[0]):
            return [[*lines, "No row was left out of a bag, so there is no out-of-bag error."]]
        if not self.classes:
            explained = [] if np.isnan(last[1]) else [f"Variance explained: {last[1]:.2%}"]
            return [[*lines, f"Out-of-bag mean squared error: {last[0]:,.6g}", *explained]]
        caption = "Out-of-bag confusion matrix, with the observed classes in rows"
        return [[*lines, f"Out-of-bag error rate: {last[0]:.2%}"], (caption, self.confusion)]
