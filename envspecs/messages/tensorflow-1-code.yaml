# What TensorFlow 2 prints under code that was written for TensorFlow 1.
format: 1
messages:
  tensorflow-1-name:
    means: [tensorflow-1-code]
    cap: tensorflow<2
    forms: |
      module 'tensorflow' has no attribute '(?:(?:interactive)?session|configproto|gpuoptions|graph(?:def|keys)|placeholder\w{0,15}|contrib|app|flags|gfile|logging|layers|log|assign|to_(?:float|int32)|py_func|(?:get|reset)_default_graph|get_(?:variable|collection)|variable_scope|(?:global|trainable)_variables\w{0,12}|set_random_seed|(?:random|truncated)_(?:normal|uniform)|(?:en|dis)able_eager_execution)'
        AttributeError: module 'tensorflow' has no attribute 'Session'
      module 'tensorflow(?:_core)?\._api\.v2\.(?:train|nn|summary)' has no attribute '(?:\w{1,20}optimizer|saver|rnn_cell|dynamic_rnn|filewriter|merge_all)'
        AttributeError: module 'tensorflow._api.v2.train' has no attribute 'AdamOptimizer'
      no module named 'tensorflow\.(?:contrib|examples)
        ModuleNotFoundError: No module named 'tensorflow.contrib'
      tf\.placeholder\(\) is not compatible with eager execution
        RuntimeError: tf.placeholder() is not compatible with eager execution.
  estimator:
    means: [tensorflow-1-code]
    cap: tensorflow<2.16
    forms: |
      module 'tensorflow(?:\.compat\.v1)?' has no attribute 'estimator'
        AttributeError: module 'tensorflow' has no attribute 'estimator'
