"""Fine-tuned transformers (Devlin, Chang, Lee and Toutanova, 2019). caret has no counterpart."""

import functools
import importlib.util
from collections.abc import Sequence
from dataclasses import dataclass, replace
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Self

from circumflex.common.errors import InputError, SetupError, listed
from circumflex.common.stored import stored
from circumflex.methods.base.method import Context, Grid, Job, Method, shared_jobs
from circumflex.methods.base.model import Model, Prediction
from circumflex.methods.base.parameters import Candidate, Parameter, number, whole
from circumflex.stream import Stream
from circumflex.tables.encoded import Dataset, Features

if TYPE_CHECKING:
    from circumflex.solvers.finetuning import Pretrained

_DEFAULTS = {"epochs": 3, "learning_rate": 5e-5, "batch_size": 16}
_MAX_LENGTH = 256


@stored("FineTuned")
@dataclass(frozen=True, eq=False, repr=False)
class FineTuned(Model):
    """Holds all that it needs to predict, so a saved fit downloads nothing."""

    checkpoint: str
    config: str  # JSON
    tokenizer: str  # JSON
    weights: dict[str, bytes]  # safetensors, by number of epochs; the longest run is last

    def predict(self, x: Features, probabilities: bool = False) -> Prediction:
        return self._predicted(self._network, x)

    def predict_candidates(
        self, x: Features, candidates: Sequence[Candidate], probabilities: bool, stream: Stream
    ) -> list[Prediction]:
        made = [self._predicted(self._rebuilt(str(candidate["epochs"])), x) for candidate in candidates]
        return made if probabilities else [Prediction(prediction.values) for prediction in made]

    def check(self) -> None:
        _ = self._network

    def __repr__(self) -> str:
        return f"{self.checkpoint}, fine-tuned for {[*self.weights][-1]} epochs"

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_network"}

    @functools.cached_property
    def _network(self) -> Any:
        return self._rebuilt([*self.weights][-1])

    def _rebuilt(self, epochs: str) -> Any:
        return _finetuning().rebuilt(self.config, self.weights[epochs])

    def _predicted(self, network: Any, x: Features) -> Prediction:
        probabilities = _finetuning().probabilities(network, self.tokenizer, _texts(x))
        return Prediction(probabilities.argmax(axis=1).astype(float), probabilities)


class Transformer(Method):
    name, label = "transformer", "Fine-tuned transformer"
    parameters = (
        whole("epochs", "Epochs", high=1000),
        number("learning_rate", "Learning rate", high=1, above_low=True),
        whole("batch_size", "Batch size"),
    )
    fixed_options = (
        Parameter("checkpoint", "Checkpoint", "a hub name or a folder", lambda value: isinstance(value, str)),
        whole("max_length", "Most tokens in a text", low=8),
    )
    checkpoint: ClassVar[str | None] = None
    regresses, needs_text, takes_factors = False, True, True
    pretrained: "Pretrained"

    def check_data(self, data: Dataset) -> None:
        if others := [column.name for column in data.x.columns if column.kind != "text"]:
            raise InputError(f"{self.name} reads only text, but {listed(others)} is not. Pass only the text column.")

    def adapted(self, data: Dataset) -> Self:
        if not (checkpoint := self.options.get("checkpoint", self.checkpoint)):
            raise InputError('method="transformer" needs checkpoint=, a hub name or a folder.')
        pretrained = _finetuning().fetch(checkpoint, len(data.y.levels), self.options.get("max_length", _MAX_LENGTH))
        cut = _finetuning().count_cut(pretrained.tokenizer, _texts(data.x))
        note = f"{cut} of {len(data)} texts were cut to fit {pretrained.max_length} tokens."
        return self.having(pretrained=pretrained, label=f"Fine-tuned {checkpoint}", notes=(note,))

    def shares_cores(self, grid: Grid) -> bool:
        return False  # PyTorch has one random stream per process, and already uses every core

    def checked_grid(self, grid: Sequence[Candidate]) -> list[Candidate]:
        return super().checked_grid([_DEFAULTS | row for row in grid])

    def default_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        return [dict(_DEFAULTS)]

    def random_grid(self, data: Dataset, length: int, stream: Stream) -> list[Candidate]:
        rates = (10 ** stream.runif(length, -5, -4)).tolist()
        return [_DEFAULTS | {"epochs": 2 + stream.integer(3), "learning_rate": rate} for rate in rates]

    def jobs(self, grid: Grid) -> list[Job]:
        return [
            replace(job, fitted=job.fitted | {"stops": [grid[position]["epochs"] for position in job.serves]})
            for job in shared_jobs(grid, "epochs")
        ]

    def complexity(self, candidate: Candidate) -> tuple[float, ...]:
        return candidate["epochs"], candidate["learning_rate"], -candidate["batch_size"]

    def fit(self, data: Dataset, candidate: Candidate, context: Context) -> Model:
        stops = candidate.get("stops", [candidate["epochs"]])
        settings = stops, candidate["learning_rate"], candidate["batch_size"]
        weights = _finetuning().fine_tune(self.pretrained, _texts(data.x), data.y.codes, *settings, context.stream)
        return FineTuned(self.pretrained.checkpoint, self.pretrained.config, self.pretrained.tokenizer, weights)


class Bert(Transformer):
    name, checkpoint = "bert", "google-bert/bert-base-uncased"


class BioBert(Transformer):
    name, checkpoint = "biobert", "dmis-lab/biobert-base-cased-v1.2"


class DistilBert(Transformer):
    name, checkpoint = "distilbert", "distilbert/distilbert-base-uncased"


def _texts(x: Features) -> list[str]:
    return [" ".join(row) for row in x.to_frame().itertuples(index=False, name=None)]


def _finetuning() -> ModuleType:
    if absent := [name for name in ("torch", "transformers") if importlib.util.find_spec(name) is None]:
        raise SetupError(
            f"Transformers need {' and '.join(absent)}. Install circumflex with its extra [text], as in "
            'pip install ".[text]" in its folder.'
        )
    return importlib.import_module("circumflex.solvers.finetuning")
