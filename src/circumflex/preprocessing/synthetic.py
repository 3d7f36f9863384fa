"""SMOTE (Chawla, Bowyer, Hall and Kegelmeyer, 2002) and other samplers, from imbalanced-learn."""

from typing import Any

import numpy as np
import pandas as pd
from imblearn.over_sampling import SMOTE, SMOTEN, SMOTENC
from sklearn import config_context
from sklearn.base import clone

from circumflex.common.arrays import Bools, Floats
from circumflex.common.errors import FitError
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features
from circumflex.tables.frames import Values
from circumflex.tables.schema import encode_outcome


def smote(data: Dataset, neighbours: int, stream: Stream, to_mean_size: bool) -> Dataset:
    """Grows each class to the largest size; or to the mean size, thinning the classes above it."""
    codes = data.y.codes
    present, sizes = np.unique(codes, return_counts=True)
    target = round(sizes.mean()) if to_mean_size else sizes.max()
    categorical = np.array([column.kind != "numeric" for column in data.x.columns])
    filled = _filled(data, categorical)
    blocks = []
    for code, size in zip(present, sizes, strict=True):
        own = data.x.values[codes == code]
        if size >= target:
            blocks.append(own[np.sort(stream.sample(size, target))] if size > target else own)
        elif size == 1 or len(present) == 1:  # no neighbour to move towards
            blocks.append(np.repeat(own, target, axis=0))
        else:
            # Each class gets its own call, so that a tiny one lowers only its own k.
            k = min(neighbours, int(size) - 1)
            sampler = _sampler(
                categorical, sampling_strategy={code: int(target)}, k_neighbors=k, random_state=stream.integer()
            )
            made = np.array(_resampled(sampler, filled, codes)[0][len(filled) :], dtype=float)
            made[:, np.isnan(own).all(axis=0)] = np.nan
            blocks.append(np.vstack([own, made]))
    classes = np.repeat(present, target).astype(float)
    return Dataset(Features(np.vstack(blocks), data.x.columns), data.y.holding(classes), is_synthetic=True)


def apply_sampler(data: Dataset, given: object, stream: Stream) -> Dataset:
    """Runs a user's sampler, which sees the columns' names and the classes' labels."""
    sampler = clone(given)
    unseeded = [name for name, value in sampler.get_params().items() if name.endswith("random_state") and value is None]
    sampler.set_params(**{name: stream.integer() for name in unseeded})
    coded = [column.name for column in data.x.columns if column.levels]
    frame = pd.DataFrame(data.x.values, columns=data.x.names).astype(dict.fromkeys(coded, "category"))
    try:
        x, y = _resampled(sampler, frame, np.array(data.y.levels)[data.y.codes])
    except (ValueError, TypeError, RuntimeError) as error:
        raise FitError(
            f"{type(sampler).__name__} failed: {error} "
            '(sampling="smote" copes with missing values, factors and small classes)'
        ) from error
    if x[coded].isna().any().any() and not frame[coded].isna().any().any():
        raise FitError(f'{type(sampler).__name__} made values between the levels of a factor; use sampling="smote"')
    values = np.array(x.to_numpy(float), order="C")
    logical = [column.kind == "logical" for column in data.x.columns]
    values[:, logical] = values[:, logical].round()
    classes = encode_outcome(pd.Categorical(y, data.y.levels)).values
    return Dataset(Features(values, data.x.columns), data.y.holding(classes), is_synthetic=True)


def _resampled(sampler: Any, x: Floats | pd.DataFrame, y: Values) -> Any:
    """The encoders inside a sampler must give arrays, whatever the user has asked of scikit-learn's transformers."""
    with config_context(transform_output="default"):
        return sampler.fit_resample(x, y)


def _filled(data: Dataset, categorical: Bools) -> Floats:
    """SMOTE takes no gaps, so it sees each class's median or commonest level there. Real rows keep their gaps."""
    values = data.x.values.copy()
    for position in np.flatnonzero(np.isnan(values).any(axis=0)):
        for code in np.unique(data.y.values):
            column, own = values[:, position], data.y.values == code
            known = column[own & ~np.isnan(column)]
            typical = 0.0
            if len(known):
                typical = float(np.bincount(known.astype(int)).argmax() if categorical[position] else np.median(known))
            column[own & np.isnan(column)] = typical
    return values


def _sampler(categorical: Bools, **settings: object) -> Any:
    if categorical.all():
        return SMOTEN(**settings)
    return SMOTENC(np.flatnonzero(categorical).tolist(), **settings) if categorical.any() else SMOTE(**settings)
