"""Pre-processing, learned on one set of rows and applied to others."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from circumflex.common import limits
from circumflex.common.arguments import one_of, whole_number
from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, InputError
from circumflex.common.stored import stored
from circumflex.preprocessing.components import Components
from circumflex.preprocessing.filters import checked_number, correlations, redundant, variation
from circumflex.preprocessing.imputation import MedianImputer, NeighbourImputer
from circumflex.preprocessing.power import BoxCox, YeoJohnson
from circumflex.preprocessing.scaling import Rescaling
from circumflex.preprocessing.words import BagOfWords
from circumflex.tables.encoded import Column, Features

STEPS = (
    *("zv", "nzv", "corr", "BoxCox", "YeoJohnson", "center", "scale", "range"),
    *("medianImpute", "knnImpute", "pca", "tfidf"),
)
_NEAREST = {
    "conditionalX": "zv",
    "expoTrans": "YeoJohnson",
    "spatialSign": "scale",
    "bagImpute": "knnImpute",
    "ica": "pca",
}
_CLASHES = (("range", "center"), ("range", "scale"), ("range", "BoxCox"), ("medianImpute", "knnImpute"))

Transform = BoxCox | YeoJohnson | Rescaling | MedianImputer | NeighbourImputer


class Options(NamedTuple):
    """`pre_proc_options`, with caret's defaults."""

    thresh: float = 0.95
    pca_comp: int | None = None
    k: int = 5
    cutoff: float = 0.9
    freq_cut: float = 19.0
    unique_cut: float = 10.0


def checked_steps(steps: Any, options: Mapping[str, Any]) -> tuple[str, ...]:
    """The steps, with those that they imply, in the order that they run."""
    _check_options(options)
    if not (steps is None or isinstance(steps, str | list | tuple | set | frozenset) or np.ndim(steps) == 1):
        raise InputError(f'Name the pre-processing steps, as in ["center", "scale"], not a {type(steps).__name__}.')
    asked = {_checked_step(step) for step in ([steps] if isinstance(steps, str) else () if steps is None else steps)}
    for first, second in _CLASHES:
        if first in asked and second in asked:
            raise InputError(f"The steps {first!r} and {second!r} do not go together. Choose one.")
    if asked & {"pca", "knnImpute"} and "range" not in asked:
        asked |= {"center", "scale"}
    return tuple(step for step in STEPS if step in asked)


def imputes(steps: tuple[str, ...]) -> bool:
    return "medianImpute" in steps or "knnImpute" in steps


@stored("Preprocessor")
@dataclass(frozen=True, eq=False)
class Preprocessor:
    """Learned steps. All but "tfidf" touch only numeric columns."""

    numeric: Ints  # the numeric columns that the filters keep
    untouched: Ints
    transforms: tuple[Transform, ...]
    components: Components | None
    words: BagOfWords | None

    @classmethod
    def learn(cls, x: Features, steps: tuple[str, ...], options: Mapping[str, Any]) -> "Preprocessor":
        """Raises `FitError` if these rows do not allow the steps."""
        settings = Options(**options)
        is_numeric = np.array([column.kind == "numeric" for column in x.columns], dtype=bool)
        numeric, untouched = _filtered(x.values, is_numeric.nonzero()[0], steps, settings), (~is_numeric).nonzero()[0]
        if not len(numeric) + len(untouched):
            raise FitError('"zv" or "nzv" removed every predictor. Drop that step, or add predictors that vary')
        transforms: list[Transform] = []
        components = None
        if len(numeric):
            transforms, values = _reshaped(x.values.take(numeric, axis=1), steps)
            if "medianImpute" in steps:
                transforms.append(MedianImputer.learn(values))
            if "knnImpute" in steps:
                transforms.append(NeighbourImputer.learn(values, int(settings.k)))
            if "pca" in steps:
                names = [x.columns[position].name for position in numeric]
                count = None if settings.pca_comp is None else int(settings.pca_comp)
                components = Components.learn(values, names, settings.thresh, count)
        return cls(numeric, untouched, tuple(transforms), components, BagOfWords.learn(x) if "tfidf" in steps else None)

    def apply(self, x: Features) -> Features:
        values = x.values.take(self.numeric, axis=1)
        for transform in self.transforms:
            values = transform.apply(values)
        x = self._with_components(x, values, self.components) if self.components else self._in_place(x, values)
        return self.words.apply(x) if self.words else x

    def _in_place(self, x: Features, values: Floats) -> Features:
        if len(self.numeric) == len(x.columns):
            return Features(values, x.columns)
        positions = np.concatenate([self.numeric, self.untouched])
        joined = np.hstack([values, x.values[:, self.untouched]]).take(positions.argsort(), axis=1)
        return Features(joined, tuple(x.columns[position] for position in np.sort(positions)))

    def _with_components(self, x: Features, values: Floats, components: Components) -> Features:
        others = [x.columns[position] for position in self.untouched]
        columns = (*others, *map(Column, components.names([column.name for column in others])))
        return Features(np.hstack([x.values.take(self.untouched, axis=1), components.apply(values)]), columns)


def _checked_step(step: object) -> str:
    if isinstance(step, str) and step in _NEAREST:
        raise InputError(f"circumflex has no step {step!r}. The nearest is {_NEAREST[step]!r}.")
    return str(one_of("pre_process step", step, STEPS))


def _check_options(options: Mapping[str, Any]) -> None:
    settings = Options(**{one_of("pre-processing option", name, Options._fields): options[name] for name in options})
    checked_number("thresh", settings.thresh, 1)
    checked_number("cutoff", settings.cutoff, 1)
    checked_number("freq_cut", settings.freq_cut)
    checked_number("unique_cut", settings.unique_cut, 100)
    whole_number("k", settings.k, 1)
    if settings.pca_comp is not None:
        whole_number("pca_comp", settings.pca_comp, 1)


def _filtered(values: Floats, kept: Ints, steps: tuple[str, ...], settings: Options) -> Ints:
    if "zv" in steps or "nzv" in steps:
        columns = (values[:, position] for position in kept)
        tallies = (np.unique(column[column == column], return_counts=True)[1] for column in columns)
        metrics = variation(tallies, len(values), settings.freq_cut, settings.unique_cut)
        kept = kept[~metrics["nzv" if "nzv" in steps else "zeroVar"]]
    if "corr" in steps and len(kept) > 1 and len(values) > 1:
        if len(kept) > limits.DESIGN_COLUMNS:
            raise InputError(
                f'"corr" compares at most {limits.DESIGN_COLUMNS:,} columns, but there are {len(kept):,}. '
                'Select fewer, or use "pca".'
            )
        kept = np.delete(kept, redundant(correlations(values[:, kept]), settings.cutoff))
    return kept


def _reshaped(values: Floats, steps: tuple[str, ...]) -> tuple[list[Transform], Floats]:
    """The steps that change shape and units, each learned on what the last one made, and what they all make."""
    transforms: list[Transform] = []
    for wanted, learn in (
        ("BoxCox" in steps, BoxCox.learn),
        ("YeoJohnson" in steps, YeoJohnson.learn),
        ("center" in steps or "scale" in steps, lambda v: Rescaling.standard(v, "center" in steps, "scale" in steps)),
        ("range" in steps, Rescaling.unit_range),
    ):
        if wanted:
            transforms.append(learn(values))
            values = transforms[-1].apply(values)
    return transforms, values
