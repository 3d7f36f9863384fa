"""caret's `varImp`."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from circumflex.common.arguments import named_arguments
from circumflex.common.arrays import Floats
from circumflex.common.display import WholeTable
from circumflex.common.errors import InputError
from circumflex.diagnostics.filter_importance import filter_importance
from circumflex.methods.base.model import Importance
from circumflex.training.fit import Fit

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class ImportanceTable(WholeTable):
    """A DataFrame whose `plot()` is caret's `plot(varImp(fit))`."""

    @named_arguments
    def plot(self, top: int = 20) -> "Figure":
        """The `top` most important predictors, in a panel for each column."""
        from circumflex.plots.importance import importance_plot

        return importance_plot(self, top)


@named_arguments
def var_imp(fit: Fit, scale: bool = True, use_model: bool = True, nonpara: bool = True) -> ImportanceTable:
    """The importance of each predictor, most important first, as caret's `varImp` computes it.

    A model without a measure of its own gets the filter, which looks at one column at a time: the area under
    the ROC curve for classes, or the R² of a loess curve for numbers.

    Parameters
    ----------
    fit : Fit
    scale : bool
        Moves the smallest value to 0 and the largest to 100. Where all are equal, R gives NaN; here they are
        100, or stay 0.
    use_model : bool
        False asks for the filter, whatever the model.
    nonpara : bool
        False makes the filter for numbers a straight line's absolute t statistic.

    Returns
    -------
    DataFrame
        The column "Overall", or a column for each class. Its `plot()` draws it.

    Examples
    --------
    >>> import circumflex as cx
    >>> import pandas as pd
    >>> table = pd.DataFrame({"y": [1, 3, 2, 5, 4, 7], "x": [1, 2, 3, 4, 5, 6], "z": [2, 1, 4, 3, 7, 5]})
    >>> fit = cx.train("y ~ x + z", table, method="lm", tr_control=cx.TrainControl(method="none"))
    >>> cx.var_imp(fit, scale=False).round(2)
       Overall
    x    10.35
    z     5.03
    """
    if not isinstance(fit, Fit):
        raise InputError(f"var_imp() takes the result of train(), not {type(fit).__name__}. Pass the fit itself.")
    names, values = unscaled_importance(fit, use_model, nonpara)
    order = np.argsort(-np.fmax.reduce(values, axis=1), kind="stable")
    columns = ["Overall"] if values.shape[1] == 1 else list(fit.levels)
    return ImportanceTable((_scaled(values) if scale else values)[order], [names[row] for row in order], columns)


def unscaled_importance(fit: Fit, use_model: bool = True, nonpara: bool = True) -> Importance:
    own = fit.final_model.importance() if use_model else None
    names, values = _filtered(fit, nonpara) if own is None else own
    return Importance(names, np.asarray(values, dtype=float))


def _filtered(fit: Fit, nonpara: bool) -> Importance:
    x = fit.pipeline.preparation.apply(fit.data.x) if "tfidf" in fit.record.pre_process else fit.data.x
    if x.has_text:
        raise InputError(
            f"{fit.method} reads whole texts, so it has no importance by predictor. To rank words, train "
            'method="glmnet" with pre_process=["tfidf"].'
        )
    return filter_importance(replace(fit.data, x=x), nonpara)


def _scaled(values: Floats) -> Floats:
    known = values[~np.isnan(values)]
    if not len(known):
        return values
    low, high = float(known.min()), float(known.max())
    if low == high or high == np.inf:  # a perfect fit has infinite t statistics
        return np.where(np.isnan(values), np.nan, 100.0 * ((values == high) & (high > 0)))
    return (values - low) / (high - low) * 100
