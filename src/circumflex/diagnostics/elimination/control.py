"""How `rfe` fits, ranks and resamples."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

import pandas as pd

from circumflex.common.arguments import named_arguments, one_of, true_or_false
from circumflex.common.errors import InputError
from circumflex.common.stored import stored
from circumflex.diagnostics.importance import unscaled_importance
from circumflex.methods.lm import LinearModel
from circumflex.metrics.summaries import SummaryFunction
from circumflex.resampling.schemes import scheme_named
from circumflex.training.control import Resamples, TrainControl
from circumflex.training.fit import Fit


@dataclass(frozen=True)
class Functions:
    """One of caret's sets of functions for `rfe`."""

    method: str | None  # fitted once, untuned. None runs a whole `train` of the user's choice
    importance: Callable[[Fit], pd.Series]
    options: Mapping[str, object] = field(default_factory=dict)
    gives_probabilities: bool = False  # for classes, whatever the summary


def _coefficient_sizes(fit: Fit) -> pd.Series:
    model = fit.final_model
    assert isinstance(model, LinearModel)
    return model.coefficients.iloc[int(model.intercept) :].abs().fillna(0)


def _mean_importance(fit: Fit) -> pd.Series:
    names, values = unscaled_importance(fit)
    return pd.Series(values.mean(axis=1), list(names))


FUNCTIONS = {
    "caretFuncs": Functions(None, _mean_importance),
    "lmFuncs": Functions("lm", _coefficient_sizes),
    "rfFuncs": Functions("rf", _mean_importance, {"importance": True}, gives_probabilities=True),
}


@stored("RfeControl")
@dataclass(frozen=True, eq=False, repr=False)
class RfeControl:
    """The settings of caret's `rfeControl`, with its defaults.

    Parameters
    ----------
    functions : {"caretFuncs", "lmFuncs", "rfFuncs"}
        "lmFuncs" ranks by the size of lm's coefficients, and so by the columns' units. "rfFuncs" ranks by a random
        forest's permutation importance. "caretFuncs" runs a whole `train` for each fit, and ranks by `var_imp`.
    method, number, repeats, p, index, index_out
        The outer resampling, as in `TrainControl`.
    rerank : bool
        Whether each smaller fit ranks its columns afresh.
    summary_function : callable
        As in `TrainControl`. R's `functions$summary`.
    selection_function : {"best", "tolerance"}
        The smallest size with the best score, or within 1.5% of it. R's `pickSizeBest` and `pickSizeTolerance`.
    seeds : list, optional
        For each resample, a seed for each size from the largest down. Without them, all fits draw on one stream.
    return_resamp : {"final", "all"}
    verbose : bool
        Prints each resample's name as it finishes.
    allow_parallel : bool
        Has no effect: the fits share one stream, so they run in order. `n_jobs` reaches an inner `train`.

    Examples
    --------
    >>> RfeControl("rfFuncs", method="cv", number=5)
    RfeControl(functions='rfFuncs', rerank=False, method='cv', number=5)
    """

    functions: str = "caretFuncs"
    rerank: bool = False
    method: str = "boot"
    number: int | None = None
    repeats: int = 1
    p: float = 0.75
    index: Resamples | None = None
    index_out: Resamples | None = None
    summary_function: SummaryFunction | str = "defaultSummary"
    selection_function: str = "best"
    seeds: Sequence[Sequence[int] | int] | None = None
    return_resamp: str = "final"
    verbose: bool = False
    allow_parallel: bool = True

    def __post_init__(self) -> None:
        one_of("functions", self.functions, FUNCTIONS)
        one_of("selection_function", self.selection_function, ("best", "tolerance"))
        for name in ("rerank", "verbose"):
            true_or_false(name, getattr(self, name))
        scheme = scheme_named(self.method)
        if not scheme.has_resamples or any(setting.name not in _SHARED for setting in fields(scheme)):
            raise InputError(f'rfe cannot resample by method={self.method!r}. Use "cv" or "boot", or pass index=.')
        resampling = self.resampling
        for name in _SHARED:
            object.__setattr__(self, name, getattr(resampling, name))

    @property
    def resampling(self) -> TrainControl:
        return TrainControl(**{name: getattr(self, name) for name in _SHARED})

    def recorded(self) -> "RfeControl":
        return replace(self, summary_function=self.resampling.recorded().summary_function)

    def __repr__(self) -> str:
        settings = repr(self.resampling).partition("(")[2]
        return f"RfeControl(functions={self.functions!r}, rerank={self.rerank}, {settings}"


_SHARED = [setting.name for setting in fields(RfeControl) if setting.name in {one.name for one in fields(TrainControl)}]
RfeControl.__init__ = named_arguments(RfeControl.__init__)  # type: ignore[method-assign]
