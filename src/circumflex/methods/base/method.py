"""What the resampling loop asks of a method and of the models that it fits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from circumflex.common.arrays import Floats
from circumflex.common.errors import InputError, listed
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

Candidate = dict[str, Any]
"""One row of a tuning grid: a value for each parameter, under caret's names."""


class Prediction(NamedTuple):
    """Numbers, or class positions as doubles, with NaN where a row cannot be predicted."""

    values: Floats
    probabilities: Floats | None = None  # a column for every level, also one that the fit never met


class Size(NamedTuple):
    """How much there is to read in a model."""

    amount: int
    unit: str  # "terms", "leaves" or "rules"


class Importance(NamedTuple):
    """Unscaled importance: a row per name, and one column, or one per class."""

    names: Sequence[str]
    values: Floats


@dataclass(frozen=True)
class Parameter:
    """A tuning parameter, or a fixed option, and the values that it may take."""

    name: str
    label: str
    expected: str  # completes "must be ..."
    accepts: Callable[[Any], bool]
    cast: Callable[[Any], Any] = lambda value: value

    def checked(self, value: object) -> Any:
        if not self.accepts(value):
            raise InputError(f"{self.name}={value!r} is not usable: it must be {self.expected}.")
        return self.cast(value)


@dataclass(frozen=True)
class Job:
    """One fit per resample, and the candidates that are predicted from it."""

    fitted: Candidate
    serves: tuple[int, ...]  # positions in the grid


@dataclass(frozen=True)
class Context:
    """The circumstances of one fit."""

    stream: Stream  # already seeded for this fit, and past any class sampling
    final: bool  # the fit on all rows, which is kept, printed and asked for importance
    class_probs: bool


class Model(ABC):
    """A fitted model. Subclasses are stored dataclasses, and `str()` of one describes it."""

    @abstractmethod
    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        """Predicts without drawing. Rows with gaps reach only a method that takes gaps."""

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        """Predicts held-out rows for each candidate that this fit serves."""
        return [self.predict(x, probabilities)] * len(candidates)

    def importance(self) -> Importance | None:
        """The model's own measure, as caret computes it. None asks for the model-free filter."""
        return None

    def size(self) -> Size | None:
        return None


class Method(ABC):
    """A caret method. `options` are train()'s further keywords, checked against `fixed_options`."""

    name: str
    label: str
    parameters: tuple[Parameter, ...] = ()
    fixed_options: ClassVar[tuple[Parameter, ...]] = ()
    r_package: ClassVar[str | None] = None
    equals_r: ClassVar[bool] = True
    classifies: bool = True
    regresses: bool = True
    takes_gaps: bool = False
    takes_factors: bool = False  # otherwise they arrive as dummy columns
    takes_text: bool = False  # free text, as it is
    takes_words: bool = False  # the sparse matrix that "tfidf" makes
    needs_text: bool = False
    shares_cores: bool = True  # False if its fits must run one at a time in a process

    def __init__(self, options: Mapping[str, Any]) -> None:
        self.options = dict(options)
        self.level_orders: dict[str, tuple[Any, ...]] = {}  # for the categorical columns of a user's grid
        self.notes: list[str] = []  # sentences that the printed fit shows

    def checked_grid(self, grid: Sequence[Candidate]) -> list[Candidate]:
        """A user's grid, with each value checked and the parameters in this method's order."""
        names = [parameter.name for parameter in self.parameters]
        given = [name for name in grid[0] if names or name != "parameter"]
        if sorted(given) != sorted(names):
            wanted = f"the columns {listed(names)}" if names else "no tune_grid, since it has nothing to tune"
            raise InputError(f"tune_grid has the columns {listed(given)}, but {self.name} takes {wanted}.")
        return [
            {parameter.name: parameter.checked(row[parameter.name]) for parameter in self.parameters} for row in grid
        ]

    def prepare(self, data: Dataset) -> None:  # noqa: B027
        """Raises `InputError`, before any training, if this method cannot work on the data."""

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [{}]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return self.default_grid(data, length, stream)

    def jobs(self, grid: Sequence[Candidate]) -> list[Job]:
        """The fits that each resample needs, in the order that decides their seeds."""
        return [Job(candidate, (position,)) for position, candidate in enumerate(grid)]

    def complexity(self, candidate: Candidate) -> tuple[Any, ...]:
        """A sort key that puts the simplest candidate first."""
        return ()

    @abstractmethod
    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        """Fits one candidate. Raises `FitError` if these rows do not allow it."""


def shared_jobs(grid: Sequence[Candidate], parameter: str, fitted: Callable[..., Any] = max) -> list[Job]:
    """One job for each group of candidates that differ only in `parameter`, fitted at its extreme value."""
    groups: dict[tuple[Any, ...], list[int]] = {}
    for position, candidate in enumerate(grid):
        others = tuple(value for name, value in candidate.items() if name != parameter)
        groups.setdefault(others, []).append(position)
    return [
        Job(fitted((grid[position] for position in group), key=lambda row: row[parameter]), tuple(group))
        for group in groups.values()
    ]
