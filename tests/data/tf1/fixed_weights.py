"""For the programs on tf.contrib: runs a graph from weights that depend only on each variable's name and shape."""

import zlib

import numpy as np
import tensorflow as tf


class Fixed:
    @staticmethod
    def values(name, *shape):
        return np.random.RandomState(zlib.crc32(name.encode())).uniform(-0.6, 0.6, shape).astype("float32")

    @staticmethod
    def tensor(name, *shape):
        """Its first axis is unknown until it runs, as a placeholder's is."""
        return tf.placeholder_with_default(Fixed.values(name, *shape), [None, *shape[1:]])

    @staticmethod
    def session():
        """Graph rewriting is off, since it takes longer than these graphs do."""
        config = tf.ConfigProto(allow_soft_placement=True)
        config.graph_options.rewrite_options.disable_meta_optimizer = True
        config.graph_options.optimizer_options.opt_level = tf.OptimizerOptions.L0
        config.graph_options.place_pruned_graph = True
        return tf.Session(config=config)

    @staticmethod
    def start(session):
        """Set the trainable variables. Returns how those that aren't random would have started."""
        variables = tf.trainable_variables()
        session.run([tf.global_variables_initializer(), tf.local_variables_initializer(), tf.tables_initializer()])
        starts = [float(value.flat[0]) if np.ptp(value) == 0 else "random" for value in session.run(variables)]
        feed = {each.initializer.inputs[1]: Fixed.values(each.op.name, *each.shape.as_list()) for each in variables}
        session.run([each.initializer for each in variables], feed)
        return starts

    @staticmethod
    def outcome(outputs, learn_from=None):
        """The variables, the outputs with their static shapes, and the gradients of `learn_from`."""
        gradients = []
        if learn_from is not None:
            loss = tf.add_n([tf.reduce_mean(tf.sin(each)) for each in tf.nest.flatten(learn_from)])
            gradients = [
                tf.convert_to_tensor(each) for each in tf.gradients(loss, tf.trainable_variables()) if each is not None
            ]
        with Fixed.session() as session:
            starts = Fixed.start(session)
            values, gradients = session.run((outputs, gradients))
        return {
            "variables": [(each.op.name, each.shape.as_list()) for each in tf.global_variables()],
            "starts": starts,
            "shapes": tf.nest.map_structure(lambda each: str(each.shape), outputs),
            "outputs": values,
            "gradients": gradients,
        }
