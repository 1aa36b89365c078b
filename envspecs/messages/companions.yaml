# What the packages that are tied to TensorFlow print. Each form gives the package's name, which the rules look up.
format: 1
messages:
  companion-frame:  # a traceback passes through it
    forms: |
      packages[\\/]{1,2}((?:tensorflow_|keras_|tf|transformers)\w{0,30})[\\/][^\n]{1,150}\.py', line
        File "/env/lib/python3.9/site-packages/tensorflow_addons/__init__.py", line 23, in <module>
      packages[\\/]{1,2}(keras)[\\/]{1,2}backend[\\/]{1,2}tensorflow_backend\.py
        File "/env/lib/python3.7/site-packages/keras/backend/tensorflow_backend.py", line 74, in get_uid
  companion-failed:
    forms: |
      error: [^\n]{0,200}packages[\\/](tensorflow_\w{1,30})[\\/]\S{1,200}\.so: undefined symbol
        ImportError: /env/lib/python3.11/site-packages/tensorflow_text/core/pybinds/tflite_registrar.so: undefined symbol: _ZN4absl
      packages[\\/]{1,2}((?:tensorflow_|keras_|tf)\w{1,30})[\\/][^\n]{1,200}\n(?:(?!file ')[^\n]{1,200}\n){1,2}(?:importerror: cannot import name '\w{1,60}' from|modulenotfounderror: no module named|attributeerror: module) 'tensorflow[._]
        File "/env/lib/python3.11/site-packages/tensorflow_hub/estimator.py", line 21, in <module>
        from tensorflow.compat.v1 import estimator as tf_estimator
        ImportError: cannot import name 'estimator' from 'tensorflow.compat.v1'
      this version of (tensorflow \w{1,20}) requires tensorflow version
        ImportError: This version of TensorFlow Probability requires TensorFlow version >= 2.18; Detected an installation of version 2.15.1.
