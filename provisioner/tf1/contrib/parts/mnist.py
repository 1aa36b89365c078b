"""The MNIST reader of TensorFlow 1's tutorials, for files that are already on disk."""

from __future__ import annotations

import gzip
import os
import zlib
from typing import Any, NamedTuple

import numpy
import tensorflow.compat.v1 as tf

from ...missing import message

_SOURCE = "https://storage.googleapis.com/cvdf-datasets/mnist/"
_FILES = [f"{part}-{kind}-ubyte.gz" for part in ("train", "t10k") for kind in ("images-idx3", "labels-idx1")]


class Datasets(NamedTuple):
    train: Any
    validation: Any
    test: Any


def _read_idx(file: Any, rank: int) -> Any:
    """An IDX file of bytes: a type, the rank, each axis's size, and then the values."""
    try:
        data = gzip.decompress(file.read())
        if data[:4] != bytes([0, 0, 8, rank]):
            raise ValueError("it starts with the wrong bytes")
        return numpy.frombuffer(data, numpy.uint8, offset=4 + 4 * rank).reshape(numpy.frombuffer(data, ">u4", rank, 4))
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise ValueError(f"{file.name} isn't a whole MNIST file ({error}). Download it again.") from None


def dense_to_one_hot(labels_dense: Any, num_classes: int) -> Any:
    return numpy.eye(num_classes)[labels_dense.ravel()]


def extract_images(f: Any) -> Any:
    return _read_idx(f, 3)[..., None]


def extract_labels(f: Any, one_hot: bool = False, num_classes: int = 10) -> Any:
    labels = _read_idx(f, 1)
    return dense_to_one_hot(labels, num_classes) if one_hot else labels


def _refuse_fake(fake_data: bool) -> None:
    if fake_data:
        raise NotImplementedError(message("MNIST with fake_data=True"))


class DataSet:
    """Images with their labels, handed out in batches. It seeds and uses numpy's global generator, as in 1.15."""

    def __init__(
        self, images: Any, labels: Any, fake_data: bool = False, one_hot: bool = False, dtype: Any = tf.float32,
        reshape: bool = True, seed: int | None = None,
    ) -> None:  # fmt: skip
        _refuse_fake(fake_data)  # one_hot is about fake labels only
        if tf.as_dtype(dtype) not in (tf.uint8, tf.float32):
            raise TypeError(f"Images are uint8 or float32, not {dtype}.")
        if len(images) != len(labels):
            raise ValueError(f"There are {len(images)} images, but {len(labels)} labels.")
        numpy.random.seed(tf.get_seed(seed)[0 if seed is None else 1])
        if reshape:
            images = images.reshape(len(images), images.shape[1] * images.shape[2])
        if tf.as_dtype(dtype) == tf.float32:
            images = images.astype("float32") * numpy.float32(1 / 255)
        self._images, self._labels, self._num_examples = images, labels, len(images)
        self._epochs_completed = self._index_in_epoch = 0

    # Programs assign to the private names, to train on a part of the data.
    images = property(lambda self: self._images)
    labels = property(lambda self: self._labels)
    num_examples = property(lambda self: self._num_examples)
    epochs_completed = property(lambda self: self._epochs_completed)

    def _take(self, count: int, shuffle: bool) -> tuple[Any, Any]:
        if shuffle:
            order = numpy.random.permutation(self._num_examples)
            self._images, self._labels = self._images[order], self._labels[order]
        rows = slice(self._index_in_epoch, self._index_in_epoch + count)
        self._index_in_epoch += count
        return self._images[rows], self._labels[rows]

    def next_batch(self, batch_size: int, fake_data: bool = False, shuffle: bool = True) -> tuple[Any, ...]:
        _refuse_fake(fake_data)
        left = self._num_examples - self._index_in_epoch
        batch = self._take(min(batch_size, left), shuffle and not self._epochs_completed and not self._index_in_epoch)
        if batch_size <= left:
            return batch
        self._epochs_completed += 1
        self._index_in_epoch = 0
        return tuple(map(numpy.concatenate, zip(batch, self._take(batch_size - left, shuffle))))


def read_data_sets(
    train_dir: str, fake_data: bool = False, one_hot: bool = False, dtype: Any = tf.float32, reshape: bool = True,
    validation_size: int = 5000, seed: int | None = None, source_url: str | None = None,
) -> Datasets:  # fmt: skip
    _refuse_fake(fake_data)
    missing = [name for name in _FILES if not os.path.exists(os.path.join(train_dir, name))]
    if missing:
        raise FileNotFoundError(
            f"{os.path.abspath(train_dir)} lacks {', '.join(missing)}, and this env's MNIST reader doesn't download. "
            f"Save each file there without unpacking it. The first is at {source_url or _SOURCE}{missing[0]}"
        )
    arrays = []
    for name in _FILES:
        with open(os.path.join(train_dir, name), "rb") as file:
            arrays.append(extract_images(file) if "images" in name else extract_labels(file, one_hot))
    images, labels, *test = arrays
    if not 0 <= validation_size <= len(images):
        raise ValueError(f"validation_size is from 0 to {len(images)}, not {validation_size}.")
    parts = [(images[rows], labels[rows]) for rows in (slice(validation_size, None), slice(validation_size))]
    return Datasets(*(DataSet(x, y, dtype=dtype, reshape=reshape, seed=seed) for x, y in (*parts, test)))
