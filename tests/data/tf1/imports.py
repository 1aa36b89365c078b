"""The ways in which 1.x code reaches TensorFlow, and asks which one it is."""

import importlib.util
import os

import tensorflow as tf


def versions():
    import tensorflow.compat.v1 as v1
    from tensorflow import __version__
    from tensorflow.version import VERSION

    claimed = [tf.__version__, tf.VERSION, tf.version.VERSION, v1.__version__, v1.VERSION, __version__, VERSION]
    return claimed, tf.compat.v2.__version__, tf.keras.__version__, tf.__version__ < "2"


def behaviour():
    variable = tf.Variable([1.0, 2.0])
    loop = tf.while_loop(lambda i: i < 3, lambda i: i + 1, [0])
    return {
        "eager": tf.executing_eagerly(),
        "variable": variable.op.type,
        "dimension": type(variable.shape[0]).__name__,
        "loop": loop.op.type,
        "equality": variable == tf.identity(variable),
        "for children": os.environ.get("TF2_BEHAVIOR"),
        "2.x names": [hasattr(tf, name) for name in ("optimizers", "autodiff")],
    }


def submodules():
    import tensorflow.keras.backend as backend
    import tensorflow.train
    from tensorflow.compat.v1.train import AdamOptimizer
    from tensorflow.estimator import ModeKeys
    from tensorflow.keras.layers import LSTM, BatchNormalization, CuDNNLSTM
    from tensorflow.layers import dense
    from tensorflow.nn.rnn_cell import GRUCell
    from tensorflow.python.keras import layers
    from tensorflow.summary import FileWriter

    return [
        backend.get_session is tf.keras.backend.get_session,
        AdamOptimizer is tensorflow.train.AdamOptimizer,
        tf.flags.FLAGS is tf.app.flags.FLAGS,
        dense is tf.layers.dense,
        GRUCell is tf.nn.rnn_cell.GRUCell,
        FileWriter is tf.summary.FileWriter,
        LSTM is layers.LSTM,
        BatchNormalization is layers.BatchNormalization,
        [each.__module__ for each in (LSTM, BatchNormalization, CuDNNLSTM)],
        ModeKeys.TRAIN,
    ]


def what_does_not_exist():
    try:
        import tensorflow.no_such_part  # noqa: F401
    except ImportError as error:
        raised = type(error).__name__
    return raised, hasattr(tf, "no_such_part"), importlib.util.find_spec("tensorflow.no_such_part")


def internal_modules():
    from tensorflow.python import ConfigProto, debug, pywrap_tensorflow
    from tensorflow.python.client import device_lib
    from tensorflow.python.framework import graph_util, ops, tensor_shape
    from tensorflow.python.keras.applications import VGG16
    from tensorflow.python.keras.engine import InputSpec, Layer
    from tensorflow.python.keras.engine.network import Network
    from tensorflow.python.keras.initializers import RandomNormal
    from tensorflow.python.keras.optimizers import Adam
    from tensorflow.python.keras.utils import Sequence, multi_gpu_model, to_categorical
    from tensorflow.python.layers.core import Dense
    from tensorflow.python.ops.rnn_cell_impl import LSTMStateTuple
    from tensorflow.python.tools import freeze_graph, optimize_for_inference_lib
    from tensorflow_core.python.keras.layers import Conv2D

    sparse = tf.SparseTensor([[0]], [1.0], [1])
    return [
        [isinstance(each, ops._TensorLike) for each in (tf.constant(1), sparse, tf.Variable(1), 1)],
        [each.as_list() for each in (tensor_shape.scalar(), tensor_shape.vector(2), tensor_shape.matrix(2, 3))],
        [ConfigProto is tf.ConfigProto, Dense is tf.layers.Dense, LSTMStateTuple is tf.nn.rnn_cell.LSTMStateTuple],
        [Layer is tf.keras.layers.Layer, InputSpec is tf.keras.layers.InputSpec, Sequence is tf.keras.utils.Sequence],
        [multi_gpu_model is tf.keras.utils.multi_gpu_model, VGG16 is tf.keras.applications.VGG16],
        [each.__name__ for each in (Conv2D, Adam, debug.LocalCLIDebugWrapperSession, freeze_graph.freeze_graph)],
        [callable(graph_util.convert_variables_to_constants), callable(optimize_for_inference_lib.fold_batch_norms)],
        [callable(pywrap_tensorflow.NewCheckpointReader), issubclass(Network, Layer), RandomNormal().stddev],
        [to_categorical([1], 2), device_lib.list_local_devices()[0].name, tf.config.experimental_list_devices()[0]],
    ]
