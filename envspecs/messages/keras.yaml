# What Keras prints when the code or a saved model is for its other major version.
# A `cap` marks code that tf-keras doesn't help, such as code that imports the package `keras` itself.
format: 1
messages:
  keras-2-wanted:
    means: [keras-mismatch]
    forms: |
      unrecognized keyword arguments passed to \w{1,40}: \{'(?:groups|time_major|batch_input_shape|input_length|weights)'
        ValueError: Unrecognized keyword arguments passed to DepthwiseConv2D: {'groups': 1}
      could not (?:deserialize 'keras\.metrics\.|locate function ')ma?s?e'
        ValueError: Could not deserialize 'keras.metrics.mse' because it is not a KerasSaveable subclass
      unknown layer: '(?:tfoplambda|slicingoplambda|tensorflowoplayer)'\. please ensure you are using a 'keras\.utils
        ValueError: Unknown layer: 'TFOpLambda'. Please ensure you are using a `keras.utils.custom_object_scope`
      file format not supported: filepath=(?:(?!\.[a-z]\w{0,5}\. keras)[^\n]){1,300}?\. keras 3 only supports
        ValueError: File format not supported: filepath=saved. Keras 3 only supports V3 `.keras` files
      ' is not (?:supported in|available with) keras 3
        ImportError: `keras.optimizers.legacy` is not supported in Keras 3.
      a kerastensor cannot be used as input to a tensorflow function
        ValueError: A KerasTensor cannot be used as input to a TensorFlow function.
      must end in '\.weights\.h5'
        ValueError: When using `save_weights_only=True` in `ModelCheckpoint`, the filepath provided must end in `.weights.h5`
      invalid filepath extension for saving
        ValueError: Invalid filepath extension for saving. Please add either a `.keras` extension
      tensorflowtrainer\.\w{1,10}\(\) got an unexpected keyword argument '(?:workers|use_multiprocessing|max_queue_size)
        TypeError: TensorFlowTrainer.fit() got an unexpected keyword argument 'workers'
      object has no attribute '(?:fit|predict|evaluate)_generator'
        AttributeError: 'Sequential' object has no attribute 'fit_generator'
      module 'keras\._tf_keras\.keras[\w.]{0,20}' has no attribute '(?:experimental|__internal__|set_session|set_learning_phase)'
        AttributeError: module 'keras._tf_keras.keras.layers' has no attribute 'experimental'
      no module named 'tensorflow\.keras\.layers\.experimental
        ModuleNotFoundError: No module named 'tensorflow.keras.layers.experimental'
      error: no module named 'tf_keras'
        ModuleNotFoundError: No module named 'tf_keras'
      installed version of keras is keras 3, but this is not yet supported
        ValueError: Your currently installed version of Keras is Keras 3, but this is not yet supported in Transformers.
  keras-2-imported:
    means: [keras-mismatch]
    cap: tensorflow<2.16
    forms: |
      no module named '(?:keras\.src\.engine|keras\.preprocessing\.text)'
        ModuleNotFoundError: No module named 'keras.src.engine'
      cannot import name 'imagedatagenerator' from 'keras\.preprocessing
        ImportError: cannot import name 'ImageDataGenerator' from 'keras.preprocessing.image'
      module 'keras\.(?:api\.)?backend' has no attribute '(?:sum|mean|flatten|cast|shape|int_shape|clip|square|sqrt|exp|log|abs|dot|reshape|variable|constant|function|gradients|eval|[gs]et_value)'
        AttributeError: module 'keras.backend' has no attribute 'sum'
  keras-internals-imported:
    means: [keras-mismatch]
    cap: tensorflow<2.13
    forms: |
      no module named 'keras\.(?:engine|utils\.(?:np|generic|vis|data|layer)_utils|layers\.(?:core|convolutional|pooling))'
        ModuleNotFoundError: No module named 'keras.engine'
  old-optimizer-arguments:  # from 2.11 on, Keras 2 refuses `decay` and trains without the given `lr`
    means: [keras-mismatch]
    cap: tensorflow<2.11
    forms: |
      argument\(s\) not recognized: \{'(?:lr|decay)'
        ValueError: Argument(s) not recognized: {'lr': 0.1}
      decay is deprecated in the new keras optimizer
        ValueError: decay is deprecated in the new Keras optimizer, please check the docstring for valid arguments
  keras-3-wanted:
    means: [keras-mismatch]
    forms: |
      unrecognized keyword arguments:[^\n]{1,20}\['batch_shape'
        ValueError: Unrecognized keyword arguments: ['batch_shape']
      cannot import name 'ops' from '(?:tensorflow\.)?keras'
        ImportError: cannot import name 'ops' from 'keras'
