"""Text through train(): bags of words, and transformers where the extra [text] is installed."""

import importlib.util
import json
import pickle
import shutil
import sys

import numpy as np
import pandas as pd
import pytest

import circumflex as cx
from examples import CV, NO_RESAMPLING, assert_same_numbers
from places import SAVED

SMALL_CHECKPOINT = "sentence-transformers/all-MiniLM-L6-v2"
VERBS = {"causal": ["causes", "prevents", "improves"], "linked": ["accompanies", "predicts", "resembles"]}
NOUNS = ["sleep", "coffee", "exercise", "stress", "pain", "memory", "diet", "mood"]


def simulated_sentences(n, seed=0):
    random = np.random.default_rng(seed)
    labels = np.resize(list(VERBS), n)
    sentences = [
        f"more {random.choice(NOUNS)} {random.choice(VERBS[label])} {random.choice(NOUNS)}" for label in labels
    ]
    return pd.DataFrame({"sentence": sentences, "label": labels})


TEXTS = simulated_sentences(96)


@pytest.mark.parametrize("method", ["svmLinear", "nb", "glmnet"])
def test_a_bag_of_words_learns_by_either_interface(method):
    fit = cx.train(TEXTS[["sentence"]], TEXTS["label"], method, pre_process=["tfidf"], tr_control=CV, seed=1)
    assert_same_numbers(fit, cx.train("label ~ .", TEXTS, method, pre_process=["tfidf"], tr_control=CV, seed=1))
    predicted = fit.predict(pd.DataFrame({"sentence": ["tea prevents colds", None, "tea predicts colds"]}))
    assert predicted.dropna().to_dict() == {0: "causal", 2: "linked"}


def test_a_word_found_only_in_held_out_rows_never_enters_the_vocabulary(monkeypatch):
    from sklearn.feature_extraction.text import CountVectorizer

    vocabularies, learn = [], CountVectorizer.fit_transform

    def watched(self, *arguments):
        counts = learn(self, *arguments)
        vocabularies.append(set(self.vocabulary_))
        return counts

    monkeypatch.setattr(CountVectorizer, "fit_transform", watched)
    texts = TEXTS.assign(sentence=TEXTS["sentence"].mask(TEXTS.index >= 80, TEXTS["sentence"] + " zebra"))
    control = cx.TrainControl("cv", index=[range(80)])
    cx.train("label ~ sentence", texts, "svmLinear", pre_process=["tfidf"], tune_grid={"C": 1}, tr_control=control)
    in_the_resample, in_the_final_model = vocabularies
    assert in_the_final_model - in_the_resample >= {"zebra"}


def test_text_needs_tfidf_and_a_method_that_takes_words():
    with pytest.raises(cx.InputError, match="tfidf"):
        cx.train("label ~ .", TEXTS, "svmLinear")
    with pytest.raises(cx.InputError, match="svmLinear"):
        cx.train("label ~ .", TEXTS, "rpart", pre_process=["tfidf"])


def test_a_missing_extra_says_what_to_install(monkeypatch):
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name, *rest: None if name == "torch" else find(name, *rest))
    with pytest.raises(cx.InputError, match=r"\[text\]"):
        cx.train("label ~ .", TEXTS, "bert")


def write_tiny_checkpoint(folder):
    """An untrained one-layer BERT."""
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "more", *NOUNS, *VERBS["causal"], *VERBS["linked"]]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1}
    torch.manual_seed(0)
    BertModel(BertConfig(vocab_size=len(words), max_position_embeddings=12, **sizes)).save_pretrained(folder)
    BertTokenizer(vocab={word: number for number, word in enumerate(words)}).save_pretrained(folder)


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    write_tiny_checkpoint(folder := tmp_path_factory.mktemp("tiny"))
    return folder


def fine_tuned(checkpoint, epochs=1, table=TEXTS, **settings):
    settings = {"tr_control": cx.TrainControl("cv", 2, class_probs=True, save_predictions=True), "seed": 1} | settings
    return cx.train(
        "label ~ sentence", table, checkpoint, tune_grid={"epochs": epochs, "learning_rate": 0.01}, **settings
    )


def test_fewer_epochs_are_the_start_of_one_run(tiny):
    shared, alone = fine_tuned(tiny, [1, 2]).pred, fine_tuned(tiny, 1).pred
    assert shared.query("epochs == 1")["causal"].tolist() == alone["causal"].tolist()
    assert shared.query("epochs == 2")["causal"].tolist() != alone["causal"].tolist()


def test_each_resample_starts_from_the_pretrained_weights(tiny):
    control = cx.TrainControl("cv", index=[range(60)] * 2, seeds=[5, 5, 5], class_probs=True, save_predictions=True)
    first, second = (
        rows["causal"].tolist() for _, rows in fine_tuned(tiny, tr_control=control).pred.groupby("Resample")
    )
    assert first == second


def test_the_users_pytorch_stream_is_left_alone(tiny):
    import torch

    before = torch.get_rng_state()
    fine_tuned(tiny).predict(TEXTS)
    assert torch.equal(before, torch.get_rng_state())


def test_the_texts_that_were_cut_are_counted(tiny):
    long = TEXTS.assign(sentence=TEXTS["sentence"].mask(TEXTS.index < 3, TEXTS["sentence"] + " more" * 20))
    assert "3 of 96 texts were cut to fit 12 tokens." in str(fine_tuned(tiny, table=long, tr_control=NO_RESAMPLING))


def test_a_saved_fit_needs_no_checkpoint(tiny, tmp_path):
    fit = fine_tuned(tiny)
    fit.save(tmp_path / "fit")
    moved = tiny.rename(tmp_path / "moved")
    try:
        for copy in (cx.load(tmp_path / "fit"), pickle.loads(pickle.dumps(fit))):
            assert copy.predict_proba(TEXTS).equals(fit.predict_proba(TEXTS))
    finally:
        moved.rename(tiny)


@pytest.mark.parametrize("folder", ["format-1", "format-2"])
def test_a_transformer_of_a_released_format_still_opens(tiny, folder):
    fit = cx.load(SAVED / folder / "transformer.fit")
    assert fit.predict(TEXTS).tolist() == TEXTS["label"].tolist()


def test_a_checkpoints_own_code_never_runs(tiny, tmp_path):
    for path in tiny.iterdir():
        (tmp_path / path.name).write_bytes(path.read_bytes())
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config = json.loads((tiny / "config.json").read_text()) | {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Own"},
    }
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(cx.InputError, match="Cannot load the checkpoint"):
        fine_tuned(tmp_path)
    assert not (tmp_path / "ran").exists()


def test_bad_input_is_named_before_any_training(tiny, tmp_path):
    with pytest.raises(cx.InputError, match="Cannot load the checkpoint"):
        fine_tuned(tmp_path / "absent")
    with pytest.raises(cx.InputError, match="reads only text, but 'age'"):
        cx.train("label ~ .", TEXTS.assign(age=1), tiny)


def tokens_of(checkpoint, text):
    from tokenizers import Tokenizer

    fit = fine_tuned(checkpoint, tr_control=NO_RESAMPLING)
    return Tokenizer.from_str(fit.final_model.tokenizer).encode(text).tokens[1:-1]


@pytest.fixture
def bare(tiny, tmp_path):
    """The tiny checkpoint without its tokenizer."""
    return shutil.copytree(tiny, tmp_path / "bare", ignore=shutil.ignore_patterns("tokenizer*", "vocab*", "special*"))


def write_vocabulary(folder, *words):
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words]), "utf-8")


@pytest.mark.parametrize(
    ("settings", "expected"),
    [(None, ["HIV", "é"]), ({"model_max_length": 12}, ["HIV", "é"]), ({"do_lower_case": True}, ["hi", "##v", "e"])],
)
def test_a_cased_vocabulary_keeps_the_case_unless_the_checkpoint_says_otherwise(bare, settings, expected):
    write_vocabulary(bare, "HIV", "hi", "##v", "é", "e")
    if settings:
        (bare / "tokenizer_config.json").write_text(json.dumps(settings))
    assert tokens_of(bare, "HIV é") == expected


def test_a_cased_tokenizer_json_alone_keeps_the_case(bare):
    from transformers import AutoTokenizer

    write_vocabulary(bare, "HIV", "hi", "##v")
    AutoTokenizer.from_pretrained(bare, do_lower_case=False).backend_tokenizer.save(str(bare / "tokenizer.json"))
    (bare / "vocab.txt").unlink()
    assert tokens_of(bare, "HIV") == ["HIV"]


def test_an_uncased_vocabulary_still_lower_cases(bare):
    write_vocabulary(bare, "hi", "##v")
    assert tokens_of(bare, "HIV") == ["hi", "##v"]


def test_a_checkpoint_without_its_own_tokenizer_is_refused(bare):
    with pytest.raises(cx.InputError, match="no tokenizer files"):
        fine_tuned(bare)
    write_vocabulary(bare, *(f"word{number}" for number in range(50)))
    with pytest.raises(cx.InputError, match="55 tokens, but its network knows only 20"):
        fine_tuned(bare)


def with_weights(checkpoint, folder, change):
    from safetensors.torch import load_file, save_file

    shutil.copytree(checkpoint, folder, dirs_exist_ok=True)
    save_file(change(load_file(checkpoint / "model.safetensors")), folder / "model.safetensors")
    return folder


@pytest.mark.parametrize(
    "change",
    [
        lambda weights: {f"module.{name}": values for name, values in weights.items()},
        lambda weights: {name: values for name, values in weights.items() if ".attention." not in name},
        lambda weights: {name: values[:3] if "word_emb" in name else values for name, values in weights.items()},
    ],
)
def test_a_checkpoint_that_lacks_its_encoders_weights_is_refused(tiny, tmp_path, change):
    with pytest.raises(cx.InputError, match="lacks the encoder's weights"):
        fine_tuned(with_weights(tiny, tmp_path, change))


def test_a_checkpoint_needs_no_pooler(tiny, tmp_path):
    with_weights(tiny, tmp_path, lambda weights: {name: weights[name] for name in weights if "pooler" not in name})
    assert fine_tuned(tmp_path, tr_control=NO_RESAMPLING).predict(TEXTS).notna().all()


def test_the_network_goes_to_whatever_accelerator_pytorch_offers(tiny, monkeypatch):
    import torch

    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available=False: torch.device("xpu"))
    devices = []
    monkeypatch.setattr(torch.nn.Module, "to", lambda network, device: devices.append(device) or sys.exit())
    with pytest.raises(SystemExit):
        cx.load(SAVED / "format-1" / "transformer.fit")
    assert devices == ["xpu"]


def test_a_small_pretrained_model_really_learns(tiny):
    try:
        fit = cx.train(
            "label ~ .",
            TEXTS,
            SMALL_CHECKPOINT,
            tune_grid={"learning_rate": 2e-4, "batch_size": 8},
            tr_control=NO_RESAMPLING,
            seed=1,
        )
    except cx.InputError as error:
        pytest.skip(f"the checkpoint cannot be downloaded: {error}")
    unseen = simulated_sentences(100, seed=1)
    assert (fit.predict(unseen) == unseen["label"]).mean() > 0.9
