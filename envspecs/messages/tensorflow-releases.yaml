# The lines that only some releases of TensorFlow print, which date a log.
format: 1
messages:
  links-cuda:
    until: 1.13
    forms: |
      stream_executor/dso_loader\.cc
        I tensorflow/stream_executor/dso_loader.cc:77] LD_LIBRARY_PATH:
  early-wording:
    until: 1.13
    forms: |
      error \(see above for traceback\)
        InvalidArgumentError (see above for traceback): CPU BiasOp only supports NHWC.
  old-layout:
    since: 1.15
    until: 2.1
    forms: |
      tensorflow_core[\\/]
        /usr/local/lib/python3.7/dist-packages/tensorflow_core/python/keras/saving/hdf5_format.py in
  swig:
    until: 2.2
    forms: |
      swig_import_helper
        ensorflow\python\pywrap_tensorflow.py", line 18, in swig_import_helper
  old-device-line:
    until: 2.5
    forms: |
      created tensorflow device
        Created TensorFlow device (/job:localhost/replica:0/task:0/device:GPU:0 with 3439 MB memory)
  new-device-line:
    since: 2.6
    forms: |
      created device /
        Created device /device:GPU:0 with 15089 MB memory: -> device: 0, name: Vega 20, pci bus id: 0000:26:00.0
  own-executor:
    until: 2.10
    forms: |
      tensorflow/stream_executor/
        I tensorflow/stream_executor/cuda/cuda_dnn.cc:368] Loaded cuDNN version 8400
  xla-executor:
    since: 2.11
    until: 2.14
    forms: |
      tensorflow/compiler/xla/stream_executor/
        I tensorflow/compiler/xla/stream_executor/cuda/cuda_dnn.cc:428] Loaded cuDNN version 8100
  own-tsl:
    since: 2.11
    until: 2.14
    forms: |
      tensorflow/tsl/
        I tensorflow/tsl/platform/default/subprocess.cc:304] Start cannot spawn child process: No such file or
  seeks-tensorrt:
    since: 2.12
    until: 2.17
    forms: |
      tf-trt warning: could not find tensorrt
        TF-TRT Warning: Could not find TensorRT
  new-banner:
    since: 2.12
    forms: |
      optimized to use available cpu instructions
        This TensorFlow binary is optimized to use available CPU instructions in performance-critical operations.
  new-keras:
    since: 2.13
    forms: |
      site-packages[\\/]keras[\\/]src[\\/]
        File "lib/python3.10/site-packages/keras/src/layers/layer.py", line 263, in __init__
  external-xla:
    since: 2.15
    forms: |
      external/local_(?:xla|tsl)/
        E external/local_xla/xla/stream_executor/cuda/cuda_blas.cc:1515] Unable to register cuBLAS factory:
  absl-log:
    since: 2.14
    forms: |
      before absl::initializelog
        WARNING: All log messages before absl::InitializeLog() is called are written to STDERR
