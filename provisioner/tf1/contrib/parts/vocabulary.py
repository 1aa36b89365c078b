"""`tf.contrib.learn.preprocessing`: turns texts into rows of word numbers.

A saved processor is a pickle. It loads in both directions because the classes and their attributes have 1.15's names.
"""

from __future__ import annotations

import pickle
import re
from collections import defaultdict
from typing import Any, Callable, Iterable, Iterator

import numpy as np
import tensorflow as tf

_HOME = "tensorflow.contrib.learn.python.learn.preprocessing"
_ACRONYM, _CAMEL_HUMP, _WORD = r"[A-Z]{2,}(?![a-z])", r"[A-Z][a-z]+(?=[A-Z])", r"[\w'-]+"
TOKENIZER_RE = re.compile("|".join((_ACRONYM, _CAMEL_HUMP, _WORD)))


def tokenizer(iterator: Iterable[str]) -> Iterator[list[str]]:
    return (TOKENIZER_RE.findall(text) for text in iterator)


class CategoricalVocabulary:
    """Numbers words from 1 as they come. 0 stands for any word that a frozen vocabulary doesn't know."""

    def __init__(self, unknown_token: Any = "<UNK>", support_reverse: bool = True) -> None:
        self._unknown_token, self._support_reverse, self._freeze = unknown_token, support_reverse, False
        self._freq: dict[Any, int] = defaultdict(int)
        self._number([])

    def _number(self, words: list[Any]) -> None:
        words = [self._unknown_token, *words]
        self._mapping = {word: number for number, word in enumerate(words)}
        if self._support_reverse:
            self._reverse_mapping = words

    def __len__(self) -> int:
        return len(self._mapping)

    def freeze(self, freeze: bool = True) -> None:
        self._freeze = freeze

    def get(self, category: Any) -> int:
        if not (self._freeze or category in self._mapping):
            self._mapping[category] = len(self)
            if self._support_reverse:
                self._reverse_mapping.append(category)
        return self._mapping.get(category, 0)

    def add(self, category: Any, count: int = 1) -> None:
        if self.get(category):
            self._freq[category] = self._freq.get(category, 0) + count

    def trim(self, min_frequency: int, max_frequency: int = -1) -> None:
        """Keep the words whose counts lie strictly between the limits, and number them anew, the commonest first."""
        counts, limit = self._freq, max_frequency if max_frequency > 0 else float("inf")
        kept = [word for word, count in counts.items() if min_frequency < count < limit]
        kept.sort(key=lambda word: (-counts[word], isinstance(word, str), word))
        self._freq = {word: counts[word] for word in kept}
        self._number(kept)

    def reverse(self, class_id: int) -> Any:
        if not self._support_reverse:
            raise ValueError("A vocabulary can give the word for a number only if it has support_reverse=True.")
        return self._reverse_mapping[class_id]


class VocabularyProcessor:
    """Learns a vocabulary from texts, and gives each text as a row that is cut, or filled with 0, to one length."""

    def __init__(
        self,
        max_document_length: int,
        min_frequency: int = 0,
        vocabulary: CategoricalVocabulary | None = None,
        tokenizer_fn: Callable[[Iterable[Any]], Iterable[Iterable[Any]]] | None = None,
    ) -> None:
        self.max_document_length, self.min_frequency = max_document_length, min_frequency
        self.vocabulary_ = vocabulary or CategoricalVocabulary()
        self._tokenizer = tokenizer_fn or tokenizer

    def fit(self, raw_documents: Iterable[Any], unused_y: Any = None) -> VocabularyProcessor:
        for word in (word for words in self._tokenizer(raw_documents) for word in words):
            self.vocabulary_.add(word)
        if self.min_frequency > 0:
            self.vocabulary_.trim(self.min_frequency)
        self.vocabulary_.freeze()
        return self

    def fit_transform(self, raw_documents: Iterable[Any], unused_y: Any = None) -> Iterator[Any]:
        return self.fit(raw_documents).transform(raw_documents)

    def transform(self, raw_documents: Iterable[Any]) -> Iterator[Any]:
        length = self.max_document_length
        for words in self._tokenizer(raw_documents):
            numbers = [self.vocabulary_.get(word) for _, word in zip(range(length), words)]
            yield np.array(numbers + [0] * (length - len(numbers)), np.int64)

    def reverse(self, documents: Iterable[Iterable[int]]) -> Iterator[str]:
        return (" ".join(map(self.vocabulary_.reverse, row)) for row in documents)

    def save(self, filename: str) -> None:
        pickled = pickle.dumps(self)  # first, so that a tokenizer that can't be pickled leaves the old file whole
        with tf.io.gfile.GFile(filename, "wb") as file:
            file.write(pickled)

    @classmethod
    def restore(cls, filename: str) -> Any:
        with tf.io.gfile.GFile(filename, "rb") as file:
            return pickle.loads(file.read())


tokenizer.__module__ = VocabularyProcessor.__module__ = f"{_HOME}.text"
CategoricalVocabulary.__module__ = f"{_HOME}.categorical_vocabulary"
