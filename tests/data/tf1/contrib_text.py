"""The vocabularies of tf.contrib.learn."""

import numpy as np
from tensorflow.contrib import learn

TEXTS = [
    "the cat's HTTPServer isn't CamelCase, is it?",
    "",
    "the well-fed cat, the café and the CAT 2 2 <UNK>",
    "a cat",
]
NEW = ["the dog and the cat", "café"]


def _state(processor):
    words = processor.vocabulary_
    rows = np.array(list(processor.transform(TEXTS + NEW)))
    return rows, str(rows.dtype), list(processor.reverse(rows)), len(words), words._mapping, dict(words._freq)


def processors():
    made = [
        learn.preprocessing.VocabularyProcessor(6),
        learn.preprocessing.VocabularyProcessor(12, min_frequency=1),
        learn.preprocessing.VocabularyProcessor(4, 2, tokenizer_fn=lambda texts: map(iter, texts)),
    ]
    unfitted = _state(learn.preprocessing.VocabularyProcessor(3))
    return unfitted, [(list(each.fit_transform(TEXTS)), _state(each), _state(each.fit(NEW))) for each in made]


def own_vocabulary():
    words = learn.preprocessing.CategoricalVocabulary("?")
    for word, count in (("the", 9), ("cat", 3), (7, 3), ("and", 3), ("dog", 1), ("?", 4)):
        words.add(word, count)
    words.trim(1, 9)
    words.freeze()
    rows = learn.preprocessing.VocabularyProcessor(5, vocabulary=words).transform(NEW)
    return list(rows), [words.reverse(number) for number in range(len(words))]


def write_processor():
    processor = learn.preprocessing.VocabularyProcessor(8).fit(TEXTS)
    processor.save("vocab")
    return _state(processor)


def read_processor():
    return _state(learn.preprocessing.VocabularyProcessor.restore("vocab"))
