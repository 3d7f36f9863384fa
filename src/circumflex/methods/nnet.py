"""A neural network with one hidden layer (Ripley, 1996): caret's "nnet"."""

import math
from dataclasses import dataclass

import numpy as np

from circumflex.common import limits
from circumflex.common.arrays import Floats
from circumflex.common.errors import FitError, InputError
from circumflex.common.stored import is_array, require_sound, stored
from circumflex.methods.base.classes import Classes
from circumflex.methods.base.counterpart import ABSENT_CLASS, SHIFTED_CLASSES, Counterpart, Difference
from circumflex.methods.base.method import Context, Method
from circumflex.methods.base.model import Importance, Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, Parameter, flag, number, refuse_crossed_length, whole
from circumflex.solvers.near_ties import drawn_leaders
from circumflex.solvers.network.bfgs import Stopping, minimise
from circumflex.solvers.network.passes import ENTROPY, LINEAR, LOGISTIC, SOFTMAX, Cases, Shape, outputs_of
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

DECAY = number("decay", "Weight Decay")
LIMITS = (
    whole("maxit", "Most iterations", low=0),
    whole("max_nwts", "Most weights", high=2**31 - 1),
    number("abstol", "Objective at which to stop"),
    number("reltol", "Relative change at which to stop"),
)
_MOST_WEIGHTS = 1000  # by default, as in R
_BOUNDED = Difference(
    "outcome outside 0 to 1",
    "Without linout, a network predicts only from 0 to 1. R fits any outcome in silence, and predicts about 1. "
    "circumflex refuses one outside that range.",
)
_LAST_BITS = Difference(
    "last bits of the columns",
    "The contrasts of an ordered factor differ from R's in their last bits, which a network can magnify.",
    lambda usage: any(column.kind == "ordered" for column in usage.data.x.columns),
)


class Nnet(Method):
    name = "nnet"
    label = "Neural Network"
    parameters: tuple[Parameter, ...] = (whole("size", "#Hidden Units", low=0), DECAY)
    fixed_options: tuple[Parameter, ...] = (
        flag("linout", "Whether the output is linear"),
        flag("skip", "Whether the outputs also take the columns"),
        number("rang", "Range of the starting weights", high=1e6),
        *LIMITS,
    )
    counterpart = Counterpart(
        ("nnet",),
        caveat="Only on one machine, from the same doubles: a changed last bit, as from pca, can give another network.",
        differences=(ABSENT_CLASS, SHIFTED_CLASSES, _LAST_BITS, _BOUNDED),
        takes_factors=True,
    )
    takes_weights = True

    def check_data(self, data: Dataset) -> None:
        y, is_linear = data.y, self.options.get("linout")
        if y.has_classes and is_linear and self._kind_for(len(y.levels)) != SOFTMAX:
            raise InputError(f"linout=True predicts numbers, but {y.name!r} holds classes. Leave linout out.")
        if not y.has_classes and not is_linear and not 0 <= y.values.min() <= y.values.max() <= 1:
            raise InputError(
                f"Without linout=True, {self.name} can predict only from 0 to 1, but {y.name!r} runs from "
                f"{y.values.min():g} to {y.values.max():g}. Pass linout=True."
            )

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        refuse_crossed_length(length)
        return [{"size": 2 * step + 1, "decay": decay} for decay in decays(length) for step in range(length)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        sizes = (stream.sample(20, length, replace=True) + 1).tolist()
        return [
            {"size": size, "decay": decay} for size, decay in zip(sizes, random_decays(length, stream), strict=True)
        ]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return candidate["size"], -candidate["decay"]

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        classes = Classes.of(data.y)
        targets = classes.indicators(data.y) if classes else data.y.values[:, None]
        targets = targets[:, 1:] if len(data.y.levels) == 2 else targets
        return NetworkModel(classes, self._network(data, targets, candidate, context.stream), tuple(data.x.names))

    def r_options(self, data: Dataset) -> dict[str, object]:
        return r_options_of(self)

    def _kind_for(self, classes: int) -> int:
        return ENTROPY if classes == 2 else SOFTMAX

    def _network(self, data: Dataset, targets: Floats, candidate: Candidate, stream: Stream) -> "Network":
        skip, reach = self.options.get("skip", False), self.options.get("rang", 0.7)
        if not candidate["size"] and not skip:
            raise FitError("a network of size 0 needs skip=True")
        numeric = LINEAR if self.options.get("linout") else LOGISTIC
        kind = self._kind_for(len(data.y.levels)) if data.y.has_classes else numeric
        shape = Shape(len(data.x.columns), candidate["size"], targets.shape[1], skip, kind)
        refuse_weights(self, shape.weights)
        return fitted(self, shape, stream.runif(shape.weights, -reach, reach), 0, candidate["decay"], data, targets)


def decays(length: int) -> list[float]:
    return [0.0, *(math.pow(10, power) for power in np.linspace(-1, -4, length - 1).tolist())]


def random_decays(length: int, stream: Stream) -> list[float]:
    return [math.pow(10, power) for power in stream.runif(length, -5, 1).tolist()]


def r_options_of(method: Method) -> dict[str, object]:
    return {"MaxNWts" if name == "max_nwts" else name: value for name, value in method.options.items()} | {
        "trace": False
    }


def refuse_weights(method: Method, count: int) -> None:
    if count > limits.NETWORK_WEIGHTS:
        raise FitError(f"{count:,} weights are past the limit of {limits.NETWORK_WEIGHTS:,}. Use a smaller network")
    if count > (most := method.options.get("max_nwts", _MOST_WEIGHTS)):
        raise FitError(f"the network has {count:,} weights, but max_nwts is {most:,}. Raise it")


def fitted(
    method: Method, shape: Shape, weights: Floats, fixed: int, decay: float, data: Dataset, targets: Floats
) -> "Network":
    stopping = Stopping(**{name: method.options[name] for name in Stopping._fields if name in method.options})
    cases = Cases.of(shape, data.x.values, targets, data.weights)
    value, converged = minimise(shape, weights, fixed, float(decay), cases, stopping)
    if not math.isfinite(value):
        raise FitError('the loss overflows. Rescale the columns, as with pre_process=["center", "scale"]')
    return Network(*shape, weights, value, converged)


@stored("Network")
@dataclass(frozen=True, eq=False)
class Network:
    columns: int
    hidden: int
    outputs: int
    skip: bool
    kind: int
    weights: Floats  # in the order of R's `wts`
    value: float  # of the loss with its penalty
    converged: bool

    @property
    def shape(self) -> Shape:
        return Shape(self.columns, self.hidden, self.outputs, self.skip, self.kind)

    def apply(self, x: Features) -> Floats:
        require_sound(len(x.columns) == self.columns)
        return outputs_of(self.shape, self.weights, x.values)

    def check(self) -> None:
        require_sound([*map(type, self.shape)] == [int, int, int, bool, int] and min(self.shape) >= 0 < self.outputs)
        require_sound(is_array(self.weights, self.shape.weights))

    def __str__(self) -> str:
        return f"{self.columns}-{self.hidden}-{self.outputs} network with {len(self.weights)} weights"


@stored("NetworkModel")
@dataclass(frozen=True, eq=False, repr=False)
class NetworkModel(Model):
    """The `final_model` of `train(method="nnet")`. `network.weights` is R's `wts`."""

    classes: Classes
    network: Network
    names: tuple[str, ...]
    draws_for_probabilities = False

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        outputs = self.network.apply(x)
        if not self.classes:
            return Prediction(outputs[:, 0])
        if self.network.kind == SOFTMAX:
            return self.classes.prediction(outputs, probabilities)
        shares = np.column_stack([1 - outputs, outputs])
        return self.classes.prediction(shares, probabilities, votes=np.column_stack([outputs <= 0.5, outputs > 0.5]))

    def predict_drawing(self, x: Features, probabilities: bool, stream: Stream) -> Prediction:
        if self.network.kind != SOFTMAX:
            return self.predict(x, probabilities)
        outputs = self.network.apply(x)
        votes = np.eye(len(self.classes))[drawn_leaders(outputs, stream.words)]
        return self.classes.prediction(outputs, probabilities, votes)

    def importance(self) -> Importance | None:
        """Each column's share of a hidden unit's absolute weights, averaged over the units (Garson, 1991)."""
        columns, hidden = self.network.columns, self.network.hidden
        sizes = np.abs(self.network.weights[: hidden * (columns + 1)]).reshape(hidden, columns + 1)[:, 1:]
        if not len(sizes := sizes[sizes.any(axis=1)]):
            return None
        return Importance(self.names, 100 * (sizes / sizes.sum(axis=1, keepdims=True)).mean(axis=0)[:, None])

    def size(self) -> Size:
        return Size(len(self.network.weights), "weights")

    def __repr__(self) -> str:
        ending = "converged" if self.network.converged else "stopped at maxit"
        return f"A {self.network}, which {ending} with a penalised loss of {self.network.value:.6g}"
