"""What the resampling loop asks of a method."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed, unknown
from circumflex.methods.base.counterpart import Counterpart
from circumflex.methods.base.model import Model
from circumflex.methods.base.parameters import Candidate, Parameter, Setting
from circumflex.metrics.scoring import default_scores
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Outcome


class Grid(list[Candidate]):
    """The candidates. A parameter that R holds as a factor has an order of levels, by which caret orders its fits."""

    def __init__(
        self, candidates: Iterable[Candidate], level_orders: Mapping[str, tuple[Setting, ...]] | None = None
    ) -> None:
        super().__init__(candidates)
        self.level_orders = dict(level_orders or {})


@dataclass(frozen=True)
class Job:
    """One fit per resample, and the candidates that are predicted from it."""

    fitted: Candidate
    serves: tuple[int, ...]  # positions in the grid


@dataclass(frozen=True)
class Context:
    """The circumstances of one fit."""

    stream: Stream  # already seeded for this fit, and past any class sampling
    final: bool  # the fit is kept, printed and asked for importance, and later calls draw on from its stream
    class_probs: bool
    out_of_bag: bool = False  # the model will be asked for its out-of-bag predictions
    # One dict for all the fits that see the very same training and held-out rows, for work that they can share.
    shared: dict[object, Any] = field(default_factory=dict)


class Method(ABC):
    """A way to fit models: an instance of a subclass works as `train(method=...)`.

    A subclass needs a `name` and `fit`. To be tuned, it also needs `parameters` and `default_grid`. A method never
    changes: each attribute is set once. The manual's page on development has an example, and `check_method`
    tests one.

    Parameters
    ----------
    **options
        Fixed settings, which `fixed_options` lists. `train` passes its further keywords on as these.

    Attributes
    ----------
    name : str
    label : str
        The heading of the printed fit. By default it is the name.
    parameters, fixed_options : tuple of Parameter
        The columns of `tune_grid`, and the further keywords of `train`.
    classifies, regresses : bool
        Whether it predicts classes, and numbers. Both are true by default.
    takes_gaps : bool
        Whether it takes missing values.
    takes_factors : bool
        Whether it takes factors whole. Otherwise they arrive as dummy columns.
    takes_weights : bool
        Whether it takes case weights.
    """

    name: str
    label: str = ""
    parameters: tuple[Parameter, ...] = ()
    fixed_options: tuple[Parameter, ...] = ()
    options: Mapping[str, Setting] = {}
    notes: tuple[str, ...] = ()  # sentences that the printed fit shows
    counterpart: Counterpart | None = None  # in caret
    classifies: bool = True
    regresses: bool = True
    takes_gaps: bool = False
    takes_factors: bool = False
    takes_weights: bool = False
    takes_text: bool = False  # free text, as it is
    takes_words: bool = False  # the sparse matrix that "tfidf" makes
    needs_text: bool = False
    has_out_of_bag: bool = False

    def __init__(self, **options: object) -> None:
        self.options = self.checked_options(options)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self):
            raise AttributeError(f"A method never changes, since fits share it. Keep {name} in the model instead.")
        super().__setattr__(name, value)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} method>"

    @property
    def is_built_in(self) -> bool:
        return type(self).__module__.startswith("circumflex.methods.")

    @property
    def equals_r(self) -> bool:
        """Only built-in methods have been held to R's answers."""
        return self.is_built_in and self.counterpart is not None and self.counterpart.tolerance is not None

    def having(self, **facts: object) -> Self:
        """A copy with other values for these attributes."""
        changed = copy.copy(self)
        vars(changed).update(facts)
        return changed

    def checked_options(self, options: Mapping[str, object]) -> dict[str, Setting]:
        fixed = {option.name: option for option in self.fixed_options}
        if strange := [name for name in options if name not in fixed]:
            raise unknown(f"option of {self.name}:", strange[0], fixed)
        return {name: fixed[name].checked(value) for name, value in options.items()}

    def checked_grid(self, grid: Sequence[Candidate]) -> list[Candidate]:
        """A user's grid, with each value checked and the parameters in this method's order."""
        names = [parameter.name for parameter in self.parameters]
        # A keyword cannot hold a dot, so n_trees stands for n.trees.
        dotted = {name.replace(".", "_"): name for name in names}
        rows = [{dotted.get(name, name): value for name, value in row.items()} for row in grid]
        given = [name for name in rows[0] if names or name != "parameter"]
        if sorted(given) != sorted(names):
            wanted = f"the columns {listed(names)}" if names else "no tune_grid, since it has nothing to tune"
            raise InputError(f"tune_grid has the columns {listed(given)}, but {self.name} takes {wanted}.")
        return [
            {parameter.name: parameter.checked(row[parameter.name]) for parameter in self.parameters} for row in rows
        ]

    def candidate_of(self, *values: Setting) -> Candidate:
        return {parameter.name: value for parameter, value in zip(self.parameters, values, strict=True)}

    def check_data(self, data: Dataset) -> None:  # noqa: B027
        """Raises `InputError`, before any training, if this method cannot work on the data."""

    def adapted(self, data: Dataset) -> Self:
        """The method for this kind of data. It sees all rows, so it must learn nothing from them for a model."""
        return self

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        """The candidates for a `tune_length` of `length`, each a dict with a value for every parameter."""
        if self.parameters:
            raise InputError(f"{self.name} has no default grid. Pass tune_grid.")
        return [{}]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return self.default_grid(data, length, stream)

    def jobs(self, grid: Grid) -> list[Job]:
        """The fits that each resample needs, in the order that decides their seeds."""
        return [Job(candidate, (position,)) for position, candidate in enumerate(grid)]

    def shares_cores(self, grid: Grid) -> bool:
        """False if these fits must run one at a time in a process."""
        return True

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        """A sort key that puts the simplest candidate first."""
        return ()

    def simplest_first(self, grid: Grid) -> list[int]:
        """The candidates' positions. Of equal scores, the first in this order wins."""
        return sorted(range(len(grid)), key=lambda position: self.complexity(grid[position]))

    @abstractmethod
    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        """Fits one candidate, leaving the data as it is. Raises `FitError` if these rows do not allow it."""

    def out_of_bag_scores(self, observed: Outcome, predicted: Floats) -> dict[str, float]:
        return default_scores(observed, predicted)

    def r_options(self, data: Dataset) -> dict[str, object]:
        """The options as further arguments of caret's `train`. R has other labels, so give classes by position."""
        return {name.replace("_", "."): value for name, value in self.options.items()}


def shared_jobs(grid: Sequence[Candidate], parameter: str, fitted: Callable[..., Candidate] = max) -> list[Job]:
    """One job for each group of candidates that differ only in `parameter`, fitted at its extreme value."""
    groups: dict[tuple[Setting, ...], list[int]] = {}
    for position, candidate in enumerate(grid):
        others = tuple(value for name, value in candidate.items() if name != parameter)
        groups.setdefault(others, []).append(position)
    return [
        Job(fitted((grid[position] for position in group), key=lambda row: row[parameter]), tuple(group))
        for group in groups.values()
    ]
