"""The parts of `tf.contrib` that neither TensorFlow 2.5 nor tf-slim has.

Arguments and variables have 1.15's names, so that its programs run and its checkpoints load.
"""

from tensorflow.python.autograph.core import config

# AutoGraph would rewrite each layer's `call`, which is slow. It skips TensorFlow's own packages in the same way.
config.CONVERSION_RULES = (config.DoNotConvert(__name__), *config.CONVERSION_RULES)
