# How `verify` proves that a package works beside TensorFlow, and what it makes of an import that fails.
# The classes in provisioner/catalog/imports.py explain each field.
format: 1

# A package needs a row only where importing its main module proves too little or does too much, or for its cure.
packages:
  # These import lazily, or swallow a failure.
  keras:
    proof: |
      from keras import layers
      layers.Dense(1)(layers.Input(shape=(1,)))
  tf-keras:
    proof: |
      from tf_keras import layers
      layers.Dense(1)(layers.Input(shape=(1,)))
  tensorflow-probability:
    proof: |
      import tensorflow_probability
      tensorflow_probability.distributions.Normal
  tensorflow-datasets:
    proof: |
      import tensorflow_datasets.core
      from tensorflow_datasets import load
  pywin32: {proof: import win32api}
  tensorflow-io:
    proof: |
      import tensorflow_io
      tensorflow_io.audio.resample([[0.0]] * 8, 2, 1)
    tensorflow: ">=2.3"
  transformers:
    proof: |
      import transformers
      if not hasattr(getattr(transformers, "TFBertModel", None), "call"):
          raise ImportError("it has no TensorFlow models here, such as TFBertModel")
    tensorflow: ">=2"
    also_for: torch

  # The main module of these holds next to nothing.
  lxml: {module: lxml.etree}
  pillow: {module: PIL.Image}
  protobuf: {module: google.protobuf.descriptor}
  scikit-image: {module: skimage.io}
  scipy: {module: scipy.linalg}
  tensorflow-metadata: {module: tensorflow_metadata.proto.v0.schema_pb2}

  # These do more than import.
  kaggle: {skip: importing it signs in to Kaggle}
  mujoco-py: {skip: importing it compiles code into the env}

  # A second import fails, since the file systems are registered by then.
  tensorflow-io-gcs-filesystem: {loaded_by_tensorflow: true}

  opencv-python: {headless: opencv-python-headless}
  opencv-contrib-python: {headless: opencv-contrib-python-headless}

# Failures that say nothing of the env. `forms` are regular expressions, which are sought in the error.
excuses:
  display:
    reason: it needs a display, and the check opens no window
    forms: |
      KeyError: 'DISPLAY'
      \$DISPLAY
      (?i)(connect to|open|bad) (the )?(x |x11 )?display
      (?i)failed to acquire X connection
      NoSuchDisplayException
  gpu:
    reason: it needs a GPU, and packages are checked without one
    forms: |
      lib(cuda|nvidia-ml)\.so[.\d]*: cannot open
      nvcuda\.dll
      (?i)no CUDA-capable device|CUDA_ERROR_NO_DEVICE
  windows-or-macos:
    reason: it is for another operating system
    platform: linux-64
    forms: |
      No module named '(_?winreg|msvcrt|_winapi|winsound|win32\w+|pywintypes|pythoncom|AppKit|Foundation|objc)'
      (name|attribute) '(windll|WinDLL|oledll|WINFUNCTYPE|WinError|COMError)'
      (?i)\b(windows|macos)[ -]only|only (\w+ ){0,2}(on|for) (windows|macos)
  unix:
    reason: it is for another operating system
    platform: win-64
    forms: |
      No module named '(fcntl|termios|pwd|grp|resource|posix|_curses|AppKit|Foundation|objc)'

# The conda-forge packages that supply a library which wheels expect the system to have. A machine without the first
# of the desktop's libraries lacks the others too.
libraries:
  libGL: &desktop [libgl, libglib, xorg-libsm, xorg-libxext, xorg-libxrender]
  libglib-2.0: *desktop
  libgthread-2.0: *desktop
  libSM: *desktop
  libX11: *desktop
  libXext: *desktop
  libXrender: *desktop
  libxcb: *desktop
  libEGL: [libegl]
  libGLU: [libglu]
  libgomp: [libgomp]
  libsndfile: [libsndfile]
