"""How `train` resamples, scores and chooses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import TypeAlias

import numpy as np

from circumflex.common.arguments import named_arguments, one_of, true_or_false, whole_number
from circumflex.common.arrays import Ints
from circumflex.common.errors import InputError, warn
from circumflex.common.stored import stored
from circumflex.methods.base.parameters import Setting
from circumflex.metrics.summaries import CARET_NAMES, SCORERS, SummaryFunction
from circumflex.preprocessing.sampling import SAMPLINGS
from circumflex.resampling.rows import numbered
from circumflex.resampling.schemes import SCHEMES, Scheme, scheme_named
from circumflex.resampling.splits import checked_share
from circumflex.stream import LARGEST_SEED
from circumflex.tables.frames import Values

Resamples: TypeAlias = Mapping[str, Values] | Sequence[Values]

_FLAGS = ("class_probs", "verbose_iter", "allow_parallel", "fixed_window")


@stored("TrainControl")
@dataclass(frozen=True, eq=False, repr=False)
class TrainControl:
    """The settings of caret's `trainControl`, with its defaults.

    Parameters
    ----------
    method : {"boot", "boot632", "cv", "repeatedcv", "LGOCV", "LOOCV", "timeslice", "oob", "none"}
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
    initial_window, horizon, fixed_window, skip
        For "timeslice", as in `create_time_slices`.

    Examples
    --------
    >>> TrainControl(method="repeatedcv", repeats=10, sampling="up")
    TrainControl(method='repeatedcv', number=10, repeats=10, sampling='up')
    """

    method: str = "boot"
    number: int | None = None
    repeats: int = 1
    p: float = 0.75
    search: str = "grid"
    index: Resamples | None = None
    index_out: Resamples | None = None
    seeds: Sequence[Sequence[int] | int] | None = None
    sampling: object = None
    class_probs: bool = False
    summary_function: SummaryFunction | str = "defaultSummary"
    selection_function: str = "best"
    save_predictions: bool | str = "none"
    return_resamp: str = "final"
    pre_proc_options: Mapping[str, Setting] = field(default_factory=dict)
    verbose_iter: bool = False
    allow_parallel: bool = True
    initial_window: int | None = None
    horizon: int = 1
    fixed_window: bool = True
    skip: int = 0

    def __post_init__(self) -> None:
        scheme = scheme_named(self.method)
        number = scheme.default_number if self.number is None else self.number
        saved, window = self.save_predictions, self.initial_window
        saved = ("all" if saved else "none") if isinstance(saved, bool | np.bool_) else saved
        checked = {
            "method": scheme.name,
            "number": whole_number("number", number, scheme.least_number),
            "repeats": whole_number("repeats", self.repeats, 1),
            "p": checked_share(self.p),
            "initial_window": None if window is None else whole_number("initial_window", window, 1),
            "horizon": whole_number("horizon", self.horizon, 1),
            "skip": whole_number("skip", self.skip, 0),
            "search": one_of("search", self.search, ("grid", "random")),
            "index": _named_rows("index", self.index),
            "index_out": _named_rows("index_out", self.index_out),
            "seeds": _seed_lists(self.seeds),
            "sampling": _sampling(self.sampling),
            "summary_function": _summary(self.summary_function),
            "selection_function": one_of("selection_function", self.selection_function, ("best", "oneSE", "tolerance")),
            "save_predictions": one_of("save_predictions", saved, ("all", "final", "none")),
            "return_resamp": one_of("return_resamp", self.return_resamp, ("final", "all")),
        }
        checked |= {name: true_or_false(name, getattr(self, name)) for name in _FLAGS}
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        self._check_pairs()

    def _check_pairs(self) -> None:
        scheme = self.scheme
        if not isinstance(self.pre_proc_options, Mapping):
            raise InputError("pre_proc_options must be a dict, such as {'thresh': 0.9}.")
        if self.repeats > 1 and not hasattr(scheme, "repeats"):
            warn(f'method={self.method!r} ignores repeats. To repeat, use method="repeatedcv".')
            object.__setattr__(self, "repeats", 1)
        if self.initial_window is not None and not hasattr(scheme, "initial_window"):
            raise InputError(f'method={self.method!r} would ignore initial_window. Use method="timeslice".')
        if self.selection_function == "oneSE" and scheme.tunes and not scheme.scores_each_resample:
            raise InputError(
                f'"oneSE" needs a score from each resample, which "{self.method}" lacks. Use "tolerance", or "cv".'
            )
        if self.index_out is not None and len(self.index_out) != len(self.index or ()):
            raise InputError("index_out needs index, with the same number of resamples. Pass both.")

    @property
    def scheme(self) -> Scheme:
        kind = SCHEMES[self.method]
        return kind(**{setting.name: getattr(self, setting.name) for setting in fields(kind)})

    @property
    def given_rows(self) -> tuple[dict[str, Ints], dict[str, Ints] | None] | None:
        """`index` and `index_out`, if they take the place of the scheme's own resamples."""
        index = _named_rows("index", self.index)
        return (index, _named_rows("index_out", self.index_out)) if index and self.scheme.has_resamples else None

    @property
    def label(self) -> str:
        return self.scheme.label if self.given_rows is None else f"Given by index ({len(self.index or ())} resamples)"

    @property
    def given_seeds(self) -> list[list[int]] | None:
        return _seed_lists(self.seeds)

    @property
    def has_own_summary(self) -> bool:
        return self.summary_function not in SCORERS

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


def _summary(function: SummaryFunction | str) -> SummaryFunction | str:
    if not isinstance(function, str) and not callable(function):
        raise InputError("summary_function must be a function, such as cx.two_class_summary.")
    return next((name for ours, name in CARET_NAMES.items() if function is ours), function)


def _sampling(sampling: object) -> object:
    if sampling is None or hasattr(sampling, "fit_resample"):
        return sampling
    if isinstance(sampling, str) and sampling == "rose":
        raise InputError('circumflex has no "rose" sampling. The nearest is "smote".')
    return None if one_of("sampling", sampling, (*SAMPLINGS, "none")) == "none" else sampling


def _named_rows(argument: str, resamples: object) -> dict[str, Ints] | None:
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
    arrays = {str(name): np.array(rows) for name, rows in named}
    if not all(rows.ndim == 1 and len(rows) and rows.dtype.kind in "iu" for rows in arrays.values()):
        raise InputError(wanted)
    return {name: rows.astype(np.int64, copy=False) for name, rows in arrays.items()}


def _seed_lists(seeds: object) -> list[list[int]] | None:
    if seeds is None:
        return None
    if not isinstance(seeds, list | tuple):
        raise InputError("seeds must be a list: the seeds of each resample's fits, then one for the final model.")
    return [[whole_number("seeds", seed, -LARGEST_SEED) for seed in np.ravel(row).tolist()] for row in seeds]
