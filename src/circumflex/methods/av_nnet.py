"""The average of several networks (Ripley, 1996), each on all rows or on a bootstrap sample: caret's "avNNet"."""

from dataclasses import dataclass, replace

import numpy as np

from circumflex.common import extended
from circumflex.common.stored import require_sound, stored
from circumflex.methods.base.counterpart import SHIFTED_CLASSES, Difference
from circumflex.methods.base.method import Context
from circumflex.methods.base.model import Model, Prediction, Size
from circumflex.methods.base.parameters import Candidate, flag, whole
from circumflex.methods.nnet import Network, Nnet
from circumflex.solvers.network.passes import LOGISTIC
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

_SEED_RANGE = 100_000
_BAGGED_WEIGHTS = Difference(
    "weights in a bag",
    "With bag, R samples the rows but not their weights. In circumflex each weight follows its row.",
    lambda usage: usage.data.weights is not None and any(candidate["bag"] for candidate in usage.grid),
)
# Its networks keep an output for an absent class.
_AS_IN_NNET = [difference for difference in Nnet.counterpart.differences if difference != SHIFTED_CLASSES]


class AvNnet(Nnet):
    name = "avNNet"
    label = "Model Averaged Neural Network"
    parameters = (*Nnet.parameters, flag("bag", "Bagging"))
    fixed_options = (*Nnet.fixed_options, whole("repeats", "Number of networks", high=10_000))
    counterpart = replace(Nnet.counterpart, differences=(*_AS_IN_NNET, _BAGGED_WEIGHTS))

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [candidate | {"bag": False} for candidate in super().default_grid(data, length, stream)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        grid = super().random_grid(data, length, stream)
        bags = stream.sample([True, False], length, replace=True).tolist()
        return [candidate | {"bag": bag} for candidate, bag in zip(grid, bags, strict=True)]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return *super().complexity(candidate), candidate["bag"]

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        stream, levels, networks = context.stream, len(data.y.levels), []
        for seed in (stream.sample(_SEED_RANGE, self.options.get("repeats", 5)) + 1).tolist():
            stream.reseed(seed)
            rows = data.take(stream.sample(len(data), replace=True)) if candidate["bag"] else data
            targets = np.eye(levels)[rows.y.codes] if levels else rows.y.values[:, None]
            networks.append(self._network(rows, targets, candidate, stream))
        return AveragedModel(tuple(networks), data.y.has_classes)

    def _kind_for(self, classes: int) -> int:
        return LOGISTIC


@stored("AveragedNetworks")
@dataclass(frozen=True, eq=False, repr=False)
class AveragedModel(Model):
    """The `final_model` of `train(method="avNNet")`. For classes, each network has an output for every level."""

    networks: tuple[Network, ...]
    has_classes: bool

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        outputs = [network.apply(x) for network in self.networks]
        if not self.has_classes:
            return Prediction(np.array([extended.mean(row) for row in np.hstack(outputs)]))
        means = sum(outputs[1:], outputs[0]) / len(outputs)
        if not probabilities:
            return Prediction(means.argmax(axis=1).astype(np.float64))
        means[~means.any(axis=1)] = 1  # where every output is clipped to 0, no class is ahead
        return Prediction(means.argmax(axis=1).astype(np.float64), means / extended.row_totals(means)[:, None])

    def size(self) -> Size:
        return Size(sum(len(network.weights) for network in self.networks), "weights")

    def check(self) -> None:
        require_sound(self.networks and all(isinstance(network, Network) for network in self.networks))

    def __repr__(self) -> str:
        return f"The average of {len(self.networks)} networks, each a {self.networks[0]}"
