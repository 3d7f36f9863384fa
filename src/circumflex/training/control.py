"""How `train` resamples, scores and chooses."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from circumflex.common.arguments import named_arguments, one_of, whole_number
from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError, warn
from circumflex.common.stored import stored
from circumflex.metrics.summaries import CARET_NAMES
from circumflex.preprocessing.sampling import SAMPLINGS
from circumflex.resampling.rows import numbered
from circumflex.resampling.splits import checked_share
from circumflex.stream import LARGEST_SEED

SCHEMES = ("boot", "cv", "repeatedcv", "LGOCV", "LOOCV", "none")
_NEAREST_SCHEME = {
    **dict.fromkeys(("boot632", "optimism_boot", "boot_all", "oob", "adaptive_boot"), 'method="boot"'),
    "adaptive_cv": 'method="repeatedcv"',
    "adaptive_LGOCV": 'method="LGOCV"',
    "timeslice": "to pass each slice's rows as index= and index_out=",
}


@stored("TrainControl")
@dataclass(frozen=True, eq=False, repr=False)
class TrainControl:
    """The settings of caret's `trainControl`, with its defaults.

    Parameters
    ----------
    method : {"boot", "cv", "repeatedcv", "LGOCV", "LOOCV", "none"}
    number : int, optional
        Folds or resamples: by default 10 for cross-validation, and otherwise 25.
    repeats : int
        For "repeatedcv".
    p : float
        The training share, for "LGOCV".
    search : {"grid", "random"}
    index, index_out : list or dict of arrays, optional
        Each resample's training and held-out rows, as 0-based positions. By default the rest is held out.
    seeds : list, optional
        A list of seeds for each resample, one per fit, and then one seed for the final model.
    sampling : {"up", "down", "smote", "smote_hybrid"} or an imbalanced-learn sampler, optional
        Applied inside each resample, to its training rows only.
    class_probs : bool
    summary_function : callable
        From a frame of `obs`, `pred` and any probabilities to a dict of scores.
    selection_function : {"best", "oneSE", "tolerance"}
    save_predictions : bool or {"all", "final", "none"}
    return_resamp : {"final", "all"}
        Whether `fit.resample` holds the chosen candidate's scores, or every candidate's.
    pre_proc_options : dict, optional
        Settings for `pre_process`, such as `{"thresh": 0.9}`.
    verbose_iter : bool
        Prints each resample's name as it finishes.
    allow_parallel : bool
        False keeps the resamples on one core, whatever `n_jobs` says.

    Examples
    --------
    >>> TrainControl(method="repeatedcv", repeats=10, sampling="up")
    TrainControl(method='repeatedcv', number=10, repeats=10, sampling='up')
    """

    method: str = "boot"
    number: Any = None
    repeats: int = 1
    p: float = 0.75
    search: str = "grid"
    index: Any = None
    index_out: Any = None
    seeds: Any = None
    sampling: Any = None
    class_probs: bool = False
    summary_function: Callable[..., Any] | str = "defaultSummary"
    selection_function: str = "best"
    save_predictions: bool | str = "none"
    return_resamp: str = "final"
    pre_proc_options: Mapping[str, Any] = field(default_factory=dict)
    verbose_iter: bool = False
    allow_parallel: bool = True

    def __post_init__(self) -> None:
        if isinstance(self.method, str) and self.method in _NEAREST_SCHEME:
            raise InputError(
                f"circumflex has no {self.method!r} scheme. The nearest is {_NEAREST_SCHEME[self.method]}."
            )
        has_folds = one_of("resampling method", self.method, SCHEMES) in ("cv", "repeatedcv")
        number = (10 if has_folds else 25) if self.number is None else self.number
        saved = ("all" if self.save_predictions else "none") if _is_flag(self.save_predictions) else None
        checked = {
            "number": whole_number("number", number, 2 if has_folds else 1),
            "repeats": whole_number("repeats", self.repeats, 1),
            "p": checked_share(self.p),
            "search": one_of("search", self.search, ("grid", "random")),
            "index": _named_rows("index", self.index),
            "index_out": _named_rows("index_out", self.index_out),
            "seeds": _seed_lists(self.seeds),
            "sampling": _sampling(self.sampling),
            "summary_function": _summary(self.summary_function),
            "selection_function": one_of("selection_function", self.selection_function, ("best", "oneSE", "tolerance")),
            "save_predictions": saved or one_of("save_predictions", self.save_predictions, ("all", "final", "none")),
            "return_resamp": one_of("return_resamp", self.return_resamp, ("final", "all")),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        self._check_flags_and_pairs()

    def _check_flags_and_pairs(self) -> None:
        for name in ("class_probs", "verbose_iter", "allow_parallel"):
            if not _is_flag(getattr(self, name)):
                raise InputError(f"{name}={getattr(self, name)!r} is not usable: it must be True or False.")
        if not isinstance(self.pre_proc_options, Mapping):
            raise InputError("pre_proc_options must be a dict, such as {'thresh': 0.9}.")
        if self.repeats > 1 and self.method != "repeatedcv":
            warn(f'method={self.method!r} ignores repeats. To repeat, use method="repeatedcv".')
            object.__setattr__(self, "repeats", 1)
        if self.method == "LOOCV" and self.selection_function == "oneSE":
            raise InputError('"oneSE" needs a score from each resample, which "LOOCV" lacks. Use "tolerance", or "cv".')
        if self.index_out is not None and len(self.index_out) != len(self.index or ()):
            raise InputError("index_out needs index, with the same number of resamples. Pass both.")

    def __repr__(self) -> str:
        defaults = TrainControl()
        changed = [f"method={self.method!r}"]
        for name in (setting.name for setting in fields(self)[1:]):
            value = getattr(self, name)
            if name in ("index", "index_out", "seeds") and value is not None:
                changed.append(f"{name}=<{len(value)} lists>")
            elif name == "number" or value != getattr(defaults, name):
                changed.append(f"{name}={value!r}")
        return f"TrainControl({', '.join(changed)})"

    def recorded(self) -> "TrainControl":
        """The control as a fit keeps it. A user's function is code, so only its name is kept."""
        if isinstance(self.summary_function, str):
            return self
        return replace(self, summary_function=f"{getattr(self.summary_function, '__name__', 'summary')}()")


TrainControl.__init__ = named_arguments(TrainControl.__init__)  # type: ignore[method-assign]


def _is_flag(value: object) -> bool:
    return isinstance(value, bool | np.bool_)


def _summary(function: Any) -> Callable[..., Any] | str:
    if not isinstance(function, str) and not callable(function):
        raise InputError("summary_function must be a function, such as cx.two_class_summary.")
    return next((name for ours, name in CARET_NAMES.items() if function is ours), function)


def _sampling(sampling: Any) -> Any:
    if sampling is None or hasattr(sampling, "fit_resample"):
        return sampling
    if isinstance(sampling, str) and sampling == "rose":
        raise InputError('circumflex has no "rose" sampling. The nearest is "smote".')
    return None if one_of("sampling", sampling, (*SAMPLINGS, "none")) == "none" else sampling


def _named_rows(argument: str, resamples: Any) -> dict[str, Ints] | None:
    if resamples is None:
        return None
    wanted = f"{argument} must be a list or dict with an array of 0-based row positions for each resample."
    if not isinstance(resamples, Mapping | list | tuple) or not resamples:
        raise InputError(wanted)
    named = (
        resamples.items()
        if hasattr(resamples, "items")
        else zip(numbered("Resample", len(resamples)), resamples, strict=True)
    )
    arrays = {str(name): np.asarray(rows) for name, rows in named}
    if not all(rows.ndim == 1 and len(rows) and rows.dtype.kind in "iu" for rows in arrays.values()):
        raise InputError(wanted)
    return {name: rows.astype(np.int64) for name, rows in arrays.items()}


def _seed_lists(seeds: Any) -> list[list[int]] | None:
    if seeds is None:
        return None
    if not isinstance(seeds, list | tuple):
        raise InputError("seeds must be a list: the seeds of each resample's fits, then one for the final model.")
    return [[whole_number("seeds", seed, -LARGEST_SEED) for seed in np.ravel(row).tolist()] for row in seeds]
