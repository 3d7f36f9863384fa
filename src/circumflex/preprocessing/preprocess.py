"""caret's `preProcess`, for tables outside `train`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from circumflex.common.arguments import named_arguments
from circumflex.common.arrays import Bools
from circumflex.common.errors import FitError, InputError, listed, warn
from circumflex.preprocessing.pipeline import Options, Preprocessor, checked_steps, imputes
from circumflex.preprocessing.power import BoxCox, YeoJohnson
from circumflex.tables.disguises import refuse_words_among_numbers
from circumflex.tables.encoded import Column, Features
from circumflex.tables.frames import Table, as_frame
from circumflex.tables.schema import Schema

_NUMBERS = ("floating", "integer", "mixed-integer-float", "integer-na", "decimal")
_POWERS = {BoxCox: "Box-Cox transformation", YeoJohnson: "Yeo-Johnson transformation"}
_DONE = {
    "center": "centered",
    "scale": "scaled",
    "range": "re-scaling to [0, 1]",
    "medianImpute": "median imputation",
    "pca": "principal component signal extraction",
}
_MOST_POWERS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class PreProcess:
    """Learned pre-processing: caret's `preProcess` object."""

    steps: tuple[str, ...]
    options: Options
    shape: tuple[int, int]  # of the table that it was learned on
    numeric: tuple[str, ...]
    learned: Preprocessor

    @property
    def kept(self) -> list[str]:
        """The numeric columns that the filters keep."""
        return [self.numeric[position] for position in self.learned.numeric]

    @property
    def removed(self) -> list[str]:
        """The columns that "zv", "nzv" and "corr" remove."""
        kept = set(self.kept)
        return [name for name in self.numeric if name not in kept]

    @property
    def rotation(self) -> pd.DataFrame | None:
        """The loadings of the principal components, if there are any."""
        components = self.learned.components
        return components and pd.DataFrame(components.rotation, self.kept, components.names(()))

    @named_arguments
    def predict(self, newdata: Table) -> pd.DataFrame:
        """The new data, transformed, on its own index. Columns are found by name; all others stay as they are."""
        frame, kept = as_frame(newdata, "The new data"), self.kept
        if isinstance(newdata, np.ndarray) and frame.shape[1] != self.shape[1]:
            raise InputError(f"The array has {frame.shape[1]} columns, but the training data had {self.shape[1]}.")
        given = values = _encoded(frame, kept).values
        with _as_input_error():
            for transform in self.learned.transforms:
                values = transform.apply(values)
        self._warn_of_gaps(np.isnan(values) & (imputes(self.steps) | ~np.isnan(given)))
        result = frame.drop(columns=self.removed, errors="ignore")
        if components := self.learned.components:
            result = result.drop(columns=kept)
            scores = pd.DataFrame(components.apply(values), frame.index, components.names(list(result.columns)))
            result = pd.concat([result, scores], axis="columns")
        elif self.learned.transforms:
            changed = pd.DataFrame(values, frame.index, kept)
            result = pd.concat([result.drop(columns=kept), changed], axis="columns")[result.columns]
        labels = dict(zip(frame.columns, newdata.columns, strict=True)) if isinstance(newdata, pd.DataFrame) else {}
        return result.rename(columns=labels)

    def __repr__(self) -> str:
        counts = {_DONE[step]: len(self.kept) for step in self.steps if step in _DONE}
        if "knnImpute" in self.steps:
            counts[f"{self.options.k} nearest neighbor imputation"] = len(self.kept)
        counts["ignored"] = self.shape[1] - len(self.numeric)
        if self.removed:
            counts["removed"] = len(self.removed)
        details = []
        for transform in self.learned.transforms:
            if isinstance(transform, BoxCox | YeoJohnson):
                label, powers = _POWERS[type(transform)], transform.powers[~np.isnan(transform.powers)]
                counts[label] = len(powers)
                details += [f"Lambda estimates for {label}:\n{_powers_text(powers.tolist())}"] if len(powers) else []
        if (rotation := self.rotation) is not None:
            details.append(_components_text(rotation.shape[1], self.options))
        labels = sorted(counts, key=lambda label: label.lstrip("0123456789 ").lower())
        done = "\n".join(["Pre-processing:", *(f"  - {label} ({counts[label]})" for label in labels)])
        return "\n\n".join([f"Created from {self.shape[0]} samples and {self.shape[1]} variables", done, *details])

    def _warn_of_gaps(self, gaps: Bools) -> None:
        if gaps.any():
            names = np.array(self.kept, dtype=object)[gaps.any(axis=0)]
            warn(
                f"Rows that could not be transformed: {gaps.any(axis=1).sum()}. They have missing values in "
                f'{listed(names)}. "BoxCox" needs positive values, and "knnImpute" at least one value in a row.'
            )


@named_arguments
def pre_process(
    x: Table,
    method: str | Sequence[str] = ("center", "scale"),
    thresh: float = 0.95,
    pca_comp: int | None = None,
    k: int = 5,
    cutoff: float = 0.9,
    freq_cut: float = 19,
    unique_cut: float = 10,
) -> PreProcess:
    """Learns pre-processing from a table, as caret's `preProcess` does. Only numeric columns are touched.

    To tune or score a model, pass the steps to `train(pre_process=)` instead, which learns them inside each resample.

    Parameters
    ----------
    x : table
    method : list of str
        Any of "zv", "nzv", "corr", "BoxCox", "YeoJohnson", "center", "scale", "range", "medianImpute", "knnImpute"
        and "pca". They run in that order. "pca" and "knnImpute" imply "center" and "scale", unless "range" is named.
    thresh : float
        The share of the variance that "pca" keeps.
    pca_comp : int, optional
        The number of components, instead of `thresh`.
    k : int
        The neighbours for "knnImpute".
    cutoff : float
        The largest absolute correlation that "corr" allows.
    freq_cut, unique_cut : float
        For "nzv", as in `near_zero_var`.

    Examples
    --------
    >>> training = pd.DataFrame({"age": [20, 30, 40], "site": ["a", "b", "a"]})
    >>> steps = pre_process(training, ["center", "scale", "medianImpute"])
    >>> steps.predict(pd.DataFrame({"age": [50, None], "site": ["b", "c"]}))
       age site
    0  2.0    b
    1  0.0    c
    """
    options = Options(thresh, pca_comp, k, cutoff, freq_cut, unique_cut)
    steps, frame = checked_steps(method, options._asdict()), as_frame(x, "x")
    if "tfidf" in steps:
        raise InputError('"tfidf" makes a sparse matrix, not a table. Pass it to train(), as pre_process=["tfidf"].')
    numeric = tuple(name for name, series in frame.items() if _holds_numbers(series, name))
    if not len(frame) or not numeric:
        raise InputError(f"x has {len(frame)} rows and {len(numeric)} numeric columns. Pass a table of numbers.")
    with _as_input_error():
        learned = Preprocessor.learn(_encoded(frame, numeric), steps, options._asdict())
    result = PreProcess(steps, options, frame.shape, numeric, learned)
    if imputes(steps) and (empty := [name for name in result.kept if frame[name].isna().all()]):
        raise InputError(f'Column {listed(empty)} has no value to impute from. Drop it, or add the step "zv".')
    return result


def _holds_numbers(series: pd.Series, name: str) -> bool:
    content = infer_dtype(series)
    if content == "string":
        refuse_words_among_numbers(series, name)
    return content in _NUMBERS


def _encoded(frame: pd.DataFrame, names: Sequence[str]) -> Features:
    return Schema(tuple(map(Column, names))).encode(frame)


@contextmanager
def _as_input_error() -> Iterator[None]:
    try:
        yield
    except FitError as error:
        raise InputError(f"{error}.") from error


def _powers_text(powers: list[float]) -> str:
    shown = ", ".join(f"{round(power, 2) + 0:g}" for power in powers[:_MOST_POWERS_SHOWN])
    return shown if len(powers) <= _MOST_POWERS_SHOWN else f"{shown} and {len(powers) - _MOST_POWERS_SHOWN} more"


def _components_text(count: int, options: Options) -> str:
    components = f"{count} component{'s' * (count > 1)}"
    if options.pca_comp is not None:
        return f"PCA used {components} as specified"
    return f"PCA needed {components} to capture {100 * options.thresh:g} percent of the variance"
