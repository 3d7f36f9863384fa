"""Fetches, fine-tunes and runs a checkpoint. This is the only module that imports PyTorch."""

import contextlib
import json
import math
import pickle
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import safetensors.torch
import torch
import transformers
from rich.console import Console
from rich.progress import Progress
from tokenizers import Tokenizer
from transformers.models.auto.tokenization_auto import get_tokenizer_config

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, InputError, listed
from circumflex.stream import Stream

# A checkpoint can name code of its own, or an attention kernel to download. Neither is ever run.
_NO_FOREIGN_CODE = {"trust_remote_code": False, "attn_implementation": "eager"}
_BATCHES_PER_POOL = 16
_WARM_UP_EPOCHS = 0.3
_DECAY_PER_EPOCH = 0.5
_PREDICTION_BATCH = 32
_CASED_SHARE = 0.01  # of the words with a capital; an uncased vocabulary can hold a few, such as "URL"
_UNREADABLE = (
    OSError,
    ValueError,
    AttributeError,
    RuntimeError,
    EOFError,
    pickle.PickleError,
    safetensors.SafetensorError,
)


class Pretrained(NamedTuple):
    checkpoint: str
    config: str
    tokenizer: str
    max_length: int


def fetch(checkpoint: str, n_classes: int, max_length: int) -> Pretrained:
    """Loads everything once, so that a checkpoint that cannot be had fails before any training."""
    try:
        with _quiet():
            tokenizer = _tokenizer(checkpoint)
            config = transformers.AutoConfig.from_pretrained(checkpoint, trust_remote_code=False, num_labels=n_classes)
        if config.pad_token_id is None:
            config.pad_token_id = tokenizer.pad_token_id or tokenizer.eos_token_id or 0
        max_length = min(max_length, tokenizer.model_max_length, getattr(config, "max_position_embeddings", max_length))
        backend = tokenizer.backend_tokenizer
        backend.enable_truncation(max_length)
        backend.no_padding()
        pretrained = Pretrained(checkpoint, config.to_json_string(use_diff=False), backend.to_str(), max_length)
        with _seeded(0):
            network, untrained = _starting_network(pretrained)
    except _UNREADABLE as error:
        cause = str(error).strip().partition("\n")[0] or "a file is cut short."
        raise InputError(
            f"Cannot load the checkpoint {checkpoint!r}: {cause} Check its name and the "
            "connection, or download it elsewhere and pass its folder as checkpoint=."
        ) from error
    _refuse_wrong_vocabulary(checkpoint, tokenizer, network)
    if untrained:
        raise InputError(
            f"The checkpoint {checkpoint!r} lacks the encoder's weights {listed(untrained, 2)}, or has them in another "
            "shape than its config.json gives, so they would start at random. Save the model with save_pretrained(). "
            'If the names in its file start with a prefix such as "module.", remove that.'
        )
    return pretrained


def count_cut(tokenizer: str, texts: Sequence[str]) -> int:
    return sum(bool(encoding.overflowing) for encoding in Tokenizer.from_str(tokenizer).encode_batch(texts))


def fine_tune(
    pretrained: Pretrained,
    texts: Sequence[str],
    classes: Ints,
    stops: Collection[int],
    learning_rate: float,
    batch_size: int,
    stream: Stream,
) -> dict[str, bytes]:
    """Starts from the pretrained weights, and returns the weights after each number of epochs in `stops`."""
    tokens, steps = _tokens(pretrained.tokenizer, texts), math.ceil(len(texts) / batch_size)
    weights = {}
    with _seeded(stream.integer()), Progress(console=Console(stderr=True), transient=True) as progress:
        network = _starting_network(pretrained)[0].to(_device()).train()
        optimizer = torch.optim.AdamW(network.parameters(), learning_rate, fused=_device() in ("cpu", "cuda"))
        schedule = torch.optim.lr_scheduler.LambdaLR(optimizer, lambda step: _rate_factor((step + 1) / steps))
        scaler = torch.amp.GradScaler(enabled=_device() == "cuda")
        bar = progress.add_task("Fine-tuning", total=steps * max(stops))
        for epoch in range(1, max(stops) + 1):
            for rows in _shuffled_batches(tokens, batch_size, stream):
                targets = torch.as_tensor(classes[rows], device=_device())
                scaler.scale(torch.nn.functional.cross_entropy(_logits(network, tokens, rows), targets)).backward()
                scaler.unscale_(optimizer)
                torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
                scaler.step(optimizer)
                scaler.update()
                schedule.step()
                optimizer.zero_grad()
                progress.advance(bar)
            if epoch in stops:
                state = {name: tensor.cpu().contiguous().clone() for name, tensor in network.state_dict().items()}
                weights[str(epoch)] = safetensors.torch.save(state)
    return weights


def rebuilt(config: str, weights: bytes) -> Any:
    """A fine-tuned network, from one of the architectures that transformers itself ships."""
    settings, state = _config(config), safetensors.torch.load(weights)
    architecture = transformers.MODEL_FOR_SEQUENCE_CLASSIFICATION_MAPPING[type(settings)]
    with _quiet():
        network, report = architecture.from_pretrained(
            None, config=settings, state_dict=state, output_loading_info=True, **_NO_FOREIGN_CODE
        )
    if report["missing_keys"]:
        raise InputError("its weights do not fit its network")
    return network.to(_device()).eval()


def probabilities(network: Any, tokenizer: str, texts: Sequence[str]) -> Floats:
    tokens = _tokens(tokenizer, texts)
    by_length = np.argsort([len(ids) for ids in tokens], kind="stable")
    shares = np.empty((len(texts), network.config.num_labels))
    with torch.inference_mode():
        for rows in _chunks(by_length, _PREDICTION_BATCH):
            shares[rows] = _logits(network, tokens, rows).cpu().double().softmax(dim=1).numpy()
    if np.isnan(shares).any():
        raise FitError("fine-tuning diverged; lower learning_rate")
    return shares


def _tokenizer(checkpoint: str) -> Any:
    """Unless told otherwise, BERT's tokenizer lower-cases, even if that puts much of its vocabulary out of reach."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint, trust_remote_code=False)
    words = [word for word in tokenizer.get_vocab() if word.isalpha()]
    is_cased = sum(word != word.lower() for word in words) > _CASED_SHARE * len(words)
    if (
        is_cased
        and getattr(tokenizer, "do_lower_case", False)
        and "do_lower_case" not in get_tokenizer_config(checkpoint)
    ):
        return transformers.AutoTokenizer.from_pretrained(checkpoint, trust_remote_code=False, do_lower_case=False)
    return tokenizer


def _refuse_wrong_vocabulary(checkpoint: str, tokenizer: Any, network: Any) -> None:
    """Without its files, transformers makes a tokenizer of a few marks, to which every word is unknown."""
    remedy = "Put the tokenizer.json or vocab.txt that it was trained with in its folder."
    vocabulary, marks = tokenizer.get_vocab(), set(tokenizer.all_special_tokens)
    words = [number for token, number in vocabulary.items() if token not in marks and token.strip("▁.")]
    if not words:
        raise InputError(f"The checkpoint {checkpoint!r} has no tokenizer files. {remedy}")
    if max(words) >= (known := network.get_input_embeddings().weight.shape[0]):
        raise InputError(
            f"The tokenizer of the checkpoint {checkpoint!r} has {len(vocabulary):,} tokens, but its network knows "
            f"only {known:,}. {remedy}"
        )


def _starting_network(pretrained: Pretrained) -> tuple[Any, list[str]]:
    """The network, and the encoder's weights that the checkpoint did not supply."""
    with _quiet():
        network, report = transformers.AutoModelForSequenceClassification.from_pretrained(
            pretrained.checkpoint,
            config=_config(pretrained.config),
            dtype=torch.float32,
            ignore_mismatched_sizes=True,  # a head trained for other classes starts afresh
            weights_only=True,
            output_loading_info=True,
            **_NO_FOREIGN_CODE,
        )
    fresh = [*report["missing_keys"], *(name for name, *_ in report["mismatched_keys"])]
    # The pooler belongs with the head: a checkpoint that was trained to fill in words has none.
    encoder = f"{network.base_model_prefix}."
    return network, sorted(name for name in fresh if name.startswith(encoder) and ".pooler." not in name)


def _config(text: str) -> Any:
    # Quantizers load further packages, and the rest would point at a checkpoint's own code.
    dropped = ("auto_map", "quantization_config", "_name_or_path")
    return transformers.AutoConfig.for_model(**{k: v for k, v in json.loads(text).items() if k not in dropped})


def _rate_factor(epochs: float) -> float:
    """The schedule never looks at the total, so that a shorter run is exactly the start of a longer one."""
    return min(epochs / _WARM_UP_EPOCHS, _DECAY_PER_EPOCH ** (epochs - _WARM_UP_EPOCHS))


def _shuffled_batches(tokens: Sequence[list[int]], size: int, stream: Stream) -> list[Ints]:
    """Random batches of texts of like length, which need little padding."""
    lengths = np.array([len(ids) for ids in tokens])
    pools = _chunks(stream.sample(len(tokens)), size * _BATCHES_PER_POOL)
    batches = [rows for pool in pools for rows in _chunks(pool[np.argsort(lengths[pool], kind="stable")], size)]
    return [batches[position] for position in stream.sample(len(batches))]


def _logits(network: Any, tokens: Sequence[list[int]], rows: Ints) -> Any:
    """Pads only to the longest text of this batch."""
    ids = [torch.tensor(tokens[row] or [network.config.pad_token_id]) for row in rows]
    padded = torch.nn.utils.rnn.pad_sequence(ids, batch_first=True, padding_value=network.config.pad_token_id)
    mask = torch.nn.utils.rnn.pad_sequence([torch.ones_like(text) for text in ids], batch_first=True)
    with torch.autocast(_device()) if network.training and _has_fast_halves() else contextlib.nullcontext():
        return network(input_ids=padded.to(_device()), attention_mask=mask.to(_device())).logits.float()


def _tokens(tokenizer: str, texts: Sequence[str]) -> list[list[int]]:
    return [encoding.ids for encoding in Tokenizer.from_str(tokenizer).encode_batch(texts)]


def _chunks(rows: Ints, size: int) -> list[Ints]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _device() -> str:
    accelerator = torch.accelerator.current_accelerator(check_available=True)
    return "cpu" if accelerator is None else str(accelerator.type)


def _has_fast_halves() -> bool:
    """A CUDA GPU, or a CPU with bfloat16 instructions, trains twice as fast or more in mixed precision."""
    return _device() == "cuda" or (_device() == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16")))


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Leaves the user's own PyTorch stream as it was."""
    devices = range(0 if _device() == "cpu" else torch.accelerator.device_count())
    with torch.random.fork_rng(devices, device_type=_device()):
        torch.manual_seed(seed)
        yield


@contextlib.contextmanager
def _quiet() -> Iterator[None]:
    """transformers reports a new classification head on every load, and here that is the plan."""
    logging = transformers.utils.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()
