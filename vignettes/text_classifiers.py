# %% [markdown]
# # Five text classifiers
#
# Which classifier best labels my sentences?
#
# A support vector machine and naive Bayes are judged by 10-fold cross-validation. BERT, BioBERT and DistilBERT take
# far longer to train, so they are judged by 3-fold. The transformers need the extra `[text]`.
#
# Set `FILE` to a table with a column of sentences and a column of labels. Left at `None`, this runs a quick
# version on simulated sentences, in which one small checkpoint stands in for the three transformers.

# %%
import pandas as pd

import circumflex as cx

FILE, TEXT, LABEL = None, "sentence", "label"


def simulated_sentences(n, stream):
    """The verb gives the label, except that one verb in ten is picked at random."""
    verbs = {
        "causal": ["causes", "prevents", "reduces", "improves", "triggers"],
        "correlational": ["is linked to", "goes with", "predicts", "correlates with", "is associated with"],
        "no claim": [
            "was measured before",
            "was recorded with",
            "is listed beside",
            "was rated after",
            "is named with",
        ],
    }
    nouns = ["sleep", "coffee", "exercise", "stress", "pain", "memory", "diet", "mood", "fatigue", "age"]
    labels = stream.sample(list(verbs), n, replace=True)
    worded = [stream.sample(list(verbs), 1)[0] if stream.runif(1)[0] < 0.1 else label for label in labels]
    sentences = [f" {stream.sample(verbs[label], 1)[0]} ".join(stream.sample(nouns, 2)) for label in worded]
    return pd.DataFrame({TEXT: sentences, LABEL: labels})


if FILE is None:
    table = simulated_sentences(120, cx.Stream(2))
    transformers = {"MiniLM": "sentence-transformers/all-MiniLM-L6-v2"}
    settings = {"tune_grid": {"epochs": 2, "learning_rate": 2e-4, "batch_size": 8}}
else:
    table = cx.read_table(FILE)
    transformers = {"BERT": "bert", "BioBERT": "biobert", "DistilBERT": "distilbert"}
    settings = {}
sentences, labels = table[[TEXT]], table[LABEL].astype("category")
labels.value_counts()

# %% [markdown]
# ## Train
#
# `"tfidf"` learns its vocabulary and weights again inside each fold, and each fold of a transformer starts from the
# pretrained weights. So no held-out sentence informs the model that predicts it.

# %%
words = {"pre_process": ["tfidf"], "tr_control": cx.TrainControl(method="cv", number=10)}
three_folds = {"tr_control": cx.TrainControl(method="cv", number=3)}
models = {"SVM": {"method": "svmLinear", **words}, "Naive Bayes": {"method": "nb", **words}}
models |= {name: {"method": method, **three_folds, **settings} for name, method in transformers.items()}

fits = {}
for name, arguments in models.items():
    try:
        fits[name] = cx.train(sentences, labels, seed=1, **arguments)
    except cx.InputError as error:  # the extra is not installed, or the checkpoint cannot be downloaded
        print(f"{name} is left out. {error}")

# %% [markdown]
# ## Compare
#
# Precision, recall and F1 are means over the classes. `SE` is the standard error that papers print, and
# `Corrected SE` allows for the overlap of the training sets.

# %%
results = cx.resamples(fits)
results.class_summary().round(3)

# %% [markdown]
# If a missed sentence costs more than a false alarm, ask for F2. Weighted means count each class by its size.

# %%
results.class_summary(beta=2, average="weighted").round(3)

# %% [markdown]
# Fits on the same folds are compared in pairs, and the others unpaired. Three folds give a test little power, so
# expect wide intervals for the transformers.

# %%
print(results.compare("F1").verdict)
results.plot("interval", metric=["Accuracy", "F1"])

# %% [markdown]
# ## Would more labelled sentences help?
#
# Each size is one more model in each fold, so for a transformer this step takes longer than the training above. The
# quick version leaves its transformer out.

# %%
names = list(fits) if FILE else ["SVM", "Naive Bayes"]
curves = [cx.learning_curve(sentences, labels, sizes=[0.25, 0.5, 1], seed=1, **models[name]) for name in names]
for name, curve in zip(names, curves, strict=True):
    print(f"{name}: {curve.diagnosis}\n")
curves[0].plot(*curves[1:])
