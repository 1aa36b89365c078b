"""What tf-slim left out of `tf.contrib.layers`."""

from __future__ import annotations

from typing import Any

import tensorflow.compat.v1 as tf
from tf_slim import GDN, model_variable

tf.RegisterGradient("GDNLowerBound")(GDN._lower_bound_grad)  # its GDN asks for this gradient by name


def embedding_lookup_unique(params: Any, ids: Any, partition_strategy: str = "mod", name: str | None = None) -> Any:
    with tf.name_scope(name, "EmbeddingLookupUnique"):
        ids = tf.convert_to_tensor(ids)
        distinct, places = tf.unique(tf.reshape(ids, [-1]))
        places = tf.reshape(places, tf.shape(ids))
        places.set_shape(ids.shape)
        return tf.gather(tf.nn.embedding_lookup(params, distinct, partition_strategy), places)


def embed_sequence(
    ids: Any, vocab_size: int | None = None, embed_dim: int | None = None, unique: bool = False,
    initializer: Any = None, regularizer: Any = None, trainable: bool = True, scope: Any = None, reuse: Any = None,
) -> Any:  # fmt: skip
    shape = [vocab_size, embed_dim] if vocab_size and embed_dim else None
    if shape is None and not reuse:
        raise ValueError("embed_sequence needs vocab_size and embed_dim, unless it reuses a table.")
    with tf.variable_scope(scope, "EmbedSequence", [ids], reuse=reuse):
        table = model_variable(
            "embeddings", shape, initializer=initializer, regularizer=regularizer, trainable=trainable
        )
        return (embedding_lookup_unique if unique else tf.nn.embedding_lookup)(table, ids)
