"""tf.contrib: slim, layers, framework, losses, metrics and training."""

import importlib
import os
import runpy
import sys

import numpy as np
import tensorflow as tf

Fixed = runpy.run_path(os.path.join(os.path.dirname(__file__), "fixed_weights.py"))["Fixed"]


def import_paths():
    import tensorflow.contrib.slim as slim
    import tensorflow.contrib.slim.nets  # noqa: F401
    from tensorflow.contrib import layers
    from tensorflow.contrib.framework import nest
    from tensorflow.contrib.framework.python.ops import add_arg_scope, arg_scope, variables
    from tensorflow.contrib.framework.python.ops.arg_scope import arg_scope as deepest
    from tensorflow.contrib.layers.python.layers import batch_norm, initializers, utils
    from tensorflow.contrib.layers.python.layers import layers as layers_module
    from tensorflow.contrib.slim.python.slim.data import tfexample_decoder
    from tensorflow.contrib.slim.python.slim.nets import inception_v3, resnet_v1
    from tensorflow.contrib.slim.python.slim.nets.resnet_utils import Block
    from tensorflow.contrib.tensorboard.plugins import projector
    from tensorflow.contrib.training.python.training.hparam import HParams

    return [
        slim.arg_scope is arg_scope is deepest is tf.contrib.framework.arg_scope,
        slim.add_arg_scope is add_arg_scope,
        slim.batch_norm is batch_norm is layers.batch_norm is layers_module.batch_norm is slim.layers.batch_norm,
        slim.xavier_initializer is initializers.xavier_initializer,
        slim.model_variable is variables.model_variable,
        slim.utils.collect_named_outputs is utils.collect_named_outputs,
        slim.nets.resnet_v1.resnet_v1_50 is resnet_v1.resnet_v1_50,
        slim.nets.inception.inception_v3 is inception_v3.inception_v3,
        slim.nets.resnet_utils.Block is Block,
        slim.tfexample_decoder.Image is tfexample_decoder.Image,
        HParams is tf.contrib.training.HParams,
        slim.nets.vgg.vgg_16.default_image_size,
        nest.flatten({"b": 1, "a": (2, 3)}),
        str(projector.ProjectorConfig(model_checkpoint_path="here")),
        tf.contrib.keras.preprocessing.sequence.pad_sequences([[1], [2, 3]]),
        [tf.contrib.learn.ModeKeys.TRAIN, tf.contrib.learn.ModeKeys.EVAL, tf.contrib.learn.ModeKeys.INFER],
    ]


def every_name_in_the_table():
    table = runpy.run_path(os.path.join(os.path.dirname(__file__), "../../../provisioner/tf1/contrib/contents.py"))
    only_attributes = {"contrib.framework.nest", "contrib.learn.preprocessing"}  # 1.15 can't import these
    paths = sorted({*table["ASSEMBLED"], *table["WHOLE"]} - only_attributes)
    modules = {path: importlib.import_module(f"tensorflow.{path}") for path in paths}
    modules["contrib.learn.preprocessing"] = tf.contrib.learn.preprocessing
    for name in ("eager", "summary"):  # in 1.15, these attributes are other modules than the imports
        modules[f"contrib.{name}"] = getattr(tf.contrib, name)
    return {
        f"{path}.{entry}": callable(getattr(modules[path], entry.partition("=")[0], None))
        for path, homes in table["ASSEMBLED"].items()
        for entry in " ".join(homes.values()).split()
        if entry != "*"
    }


def arguments_without_support_are_refused():
    contrib, weight = tf.contrib, tf.Variable(1.0)
    cell, table = contrib.rnn.BasicRNNCell(2), contrib.lookup.KeyValueTensorInitializer(["a"], [1])
    beam = (cell, tf.ones([3, 2]), [0], 1, tf.zeros([2, 2]), 2)
    attempts = {
        "to_proto": contrib.training.HParams(a=1).to_proto,
        "shared_name": lambda: contrib.lookup.HashTable(table, 0, shared_name="a"),
        "input_mode": lambda: contrib.cudnn_rnn.CudnnGRU(1, 2, input_mode="skip_input"),
        "coverage_penalty_weight": lambda: contrib.seq2seq.BeamSearchDecoder(*beam, coverage_penalty_weight=0.1),
        "decay_var_list": lambda: contrib.opt.AdamWOptimizer(0.1).minimize(weight * 2, decay_var_list=[weight]),
    }
    refused = []
    for name, attempt in attempts.items():
        try:
            attempt()
        except NotImplementedError as error:
            assert name in str(error)
            refused.append(name)
    assert refused == (list(attempts) if "_gpuenv_tf1" in sys.modules else [])
    return list(attempts)


def layers_and_gradients():
    layers = tf.contrib.layers
    images, ids = Fixed.tensor("images", 2, 6, 6, 4), tf.constant([[1, 3, 1], [0, 2, 3]])
    with tf.contrib.framework.arg_scope([layers.conv2d], weights_regularizer=layers.l2_regularizer(0.1)):
        features = layers.repeat(images, 2, layers.conv2d, 4, 3, scope="conv")
    outputs = [
        layers.separable_conv2d(features, 3, 3, depth_multiplier=2),
        layers.conv2d_transpose(layers.max_pool2d(features, 2), 2, 3, stride=2),
        layers.fully_connected(layers.flatten(layers.avg_pool2d(features, 2)), 3, activation_fn=None),
        layers.layer_norm(images),
        layers.instance_norm(images),
        layers.group_norm(images, groups=2),
        layers.embed_sequence(ids, 4, 3),
        layers.embed_sequence(ids, 4, 3, unique=True),
        layers.softmax(features),
        layers.gdn(images),
        layers.one_hot_encoding(ids, 4),
        tf.losses.get_regularization_loss(),
    ]
    return Fixed.outcome(outputs, outputs)


def _residual_network():
    from tensorflow.contrib.slim.nets import resnet_v2

    with tf.contrib.slim.arg_scope(resnet_v2.resnet_arg_scope(batch_norm_decay=0.5)):
        block = resnet_v2.resnet_v2_block("block", base_depth=2, num_units=1, stride=2)
        logits, _ = resnet_v2.resnet_v2(Fixed.tensor("images", 4, 8, 8, 3), [block], 3, include_root_block=False)
    return logits[:, 0, 0]


def _trained_network(session):
    slim = tf.contrib.slim
    logits = _residual_network()
    slim.losses.softmax_cross_entropy(logits, slim.one_hot_encoding([0, 1, 2, 1], 3))
    step = slim.learning.create_train_op(slim.losses.get_total_loss(), tf.train.MomentumOptimizer(0.05, 0.9))
    Fixed.start(session)
    return [session.run(step) for _ in range(3)], logits


def slim_training():
    with Fixed.session() as session:
        losses, _ = _trained_network(session)
        return losses, session.run({each.op.name: each for each in tf.contrib.slim.get_model_variables()})


def write_slim_checkpoint():
    logits = _residual_network()
    with Fixed.session() as session:
        Fixed.start(session)
        tf.train.Saver().save(session, "./model", write_meta_graph=False)
        return session.run(logits), tf.contrib.framework.list_variables(".")


def read_slim_checkpoint():
    logits = _residual_network()
    with Fixed.session() as session:
        tf.contrib.slim.assign_from_checkpoint_fn("./model", tf.contrib.slim.get_variables_to_restore())(session)
        return session.run(logits), tf.contrib.framework.list_variables(checkpoint_dir=".")


def optimize_loss_and_metrics():
    metrics = tf.contrib.metrics
    said = tf.contrib.layers.fully_connected(Fixed.tensor("x", 6, 3), 1, tf.sigmoid)[:, 0]
    true = tf.constant(np.float32([0, 1, 1, 0, 1, 0]))
    loss = tf.contrib.losses.log_loss(said, true)
    step = tf.contrib.layers.optimize_loss(
        loss, tf.contrib.framework.get_or_create_global_step(), 0.1, "Adam", clip_gradients=0.1
    )
    measures = (metrics.streaming_auc, metrics.streaming_mean_squared_error, metrics.streaming_pearson_correlation)
    values, updates = metrics.aggregate_metrics(*(measure(said, true) for measure in measures))
    with Fixed.session() as session:
        Fixed.start(session)
        losses = [session.run(step) for _ in range(3)]
        session.run(updates)
        return losses, session.run(values)


def _tried(action, *arguments):
    try:
        return repr(action(*arguments))
    except (ValueError, KeyError) as error:
        return type(error).__name__


def _settings():
    return tf.contrib.training.HParams(rate=0.1, n=2, on=False, name="a", sizes=[1, 2], pair=(0.5, 1.0), none=None)


def hparams():
    texts = ["", "rate=1,n=-3", "on=true, name=b c", "on=0,sizes=[3, 4 5]", "pair=[1e-3],name=", "name = x,", "n=1.5"]
    texts += ["n=1,n=2", "other=1", "sizes=3", "n=[1]", "sizes[0]=3", "on=yes", "n", "sizes=[]", "name=[a", "1=2"]
    values = [1, 1.5, True, "x", [1], [1.5], (1,), None, np.int64(3), np.float32(0.5)]
    settings = _settings()
    settings.add_hparam("more", 3)
    settings.del_hparam("rate")
    settings.n = 7
    return {
        "text": [_tried(_settings().parse, text) for text in texts],
        "set": [
            _tried(_settings().override_from_dict, {key: each})
            for key in [*_settings().values(), "x"]
            for each in values
        ],
        "get": [_tried(settings.get, key, each) for key in ("n", "sizes", "other") for each in values],
        "add": [_tried(_settings().add_hparam, key, each) for key in ("n", "none", "parse", "new") for each in (1, [])],
        "index": [
            _tried(tf.contrib.training.parse_values, text, {"a": int})
            for text in ("a[0]=1,a[2]=3", "a=1,a[0]=2", "a[0]=1,a=2", "a[0]=[1]")
        ],
        "shown": [str(settings), settings.to_json(sort_keys=True), "n" in settings, "rate" in settings],
        "json": _settings().parse_json('{"rate": 2, "sizes": [7]}').values(),
    }
