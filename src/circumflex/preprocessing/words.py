"""The "tfidf" step: free text as a sparse bag of words, weighted as in Salton and Buckley (1988)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from circumflex.common.arrays import Floats, Ints
from circumflex.common.errors import FitError, InputError
from circumflex.common.stored import stored
from circumflex.tables.encoded import Column, Features
from circumflex.tables.formulas.design import dummy_coded

# Single letters and digits count as words, and no stop words go: "may", "not" and "B" can decide a class.
_TOKENS = {"token_pattern": r"(?u)\b\w+\b", "ngram_range": (1, 2)}
_FEWEST_TEXTS_WITH_A_PAIR = 3  # rarer pairs of words are mostly noise, and would be most of the columns


@stored("Vocabulary")
@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words and pairs of words of one text column, with their inverse document frequencies."""

    column: str
    words: tuple[str, ...]
    weights: Floats

    @classmethod
    def learn(cls, x: Features, position: int) -> "Vocabulary":
        from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

        name = x.columns[position].name
        texts, rows = _distinct_texts(x, position)
        counter = CountVectorizer(**_TOKENS)
        try:
            counts = counter.fit_transform(texts)
        except ValueError as error:
            raise FitError(f"the text column {name!r} holds no words") from error
        words = counter.get_feature_names_out()
        kept = (np.bincount(counts.indices, minlength=len(words)) >= _FEWEST_TEXTS_WITH_A_PAIR) | [
            " " not in word for word in words
        ]
        return cls(name, tuple(words[kept]), TfidfTransformer().fit(counts[rows][:, kept]).idf_)

    def matrix(self, x: Features, position: int) -> Any:
        """A row of length 1 for each text. A missing text has a gap in its first column."""
        from scipy import sparse
        from sklearn.feature_extraction.text import CountVectorizer
        from sklearn.preprocessing import normalize

        texts, rows = _distinct_texts(x, position)
        counts = CountVectorizer(vocabulary=self.words, dtype=np.float64, **_TOKENS).transform(texts)
        counts.data = (1 + np.log(counts.data)) * self.weights[counts.indices]
        matrix = sparse.csr_matrix(normalize(counts))[rows]  # scikit-learn can be set to give sparse arrays
        missing = np.flatnonzero(np.isnan(x.values[:, position]))
        return matrix + sparse.csr_matrix((np.full(len(missing), np.nan), (missing, 0 * missing)), shape=matrix.shape)

    @cached_property
    def columns(self) -> tuple[Column, ...]:
        return tuple(Column(f"{self.column}[{word}]") for word in self.words)

    def check(self) -> None:
        if not self.words or np.shape(self.weights) != (len(set(self.words)),) or len(self.words) != len(self.weights):
            raise InputError("The vocabulary in this file is damaged. Train the model and save it again.")


@stored("BagOfWords")
@dataclass(frozen=True, eq=False)
class BagOfWords:
    """Replaces the text columns by a column for each word. The other predictors follow them, dummy-coded."""

    vocabularies: tuple[Vocabulary, ...]

    @classmethod
    def learn(cls, x: Features) -> "BagOfWords":
        return cls(tuple(Vocabulary.learn(x, position) for position in _text_positions(x)))

    def apply(self, x: Features) -> Features:
        from scipy import sparse

        texts = _text_positions(x)
        blocks = [known.matrix(x, position) for known, position in zip(self.vocabularies, texts, strict=True)]
        columns = [column for known in self.vocabularies for column in known.columns]
        others = dummy_coded(Features(np.delete(x.values, texts, 1), tuple(c for c in x.columns if c.kind != "text")))
        return Features(sparse.hstack([*blocks, sparse.csr_matrix(others.values)], "csr"), (*columns, *others.columns))


def _text_positions(x: Features) -> list[int]:
    return [position for position, column in enumerate(x.columns) if column.kind == "text"]


def _distinct_texts(x: Features, position: int) -> tuple[list[str], Ints]:
    """The texts that these rows hold, and each row's place among them. The levels also list held-out texts."""
    codes, rows = np.unique(np.nan_to_num(x.values[:, position], nan=-1).astype(np.int64), return_inverse=True)
    levels = x.columns[position].levels
    return ["" if code < 0 else str(levels[code]) for code in codes.tolist()], rows
