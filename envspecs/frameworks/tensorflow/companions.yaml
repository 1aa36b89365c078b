# What gpuenv knows of the packages that are installed beside TensorFlow.
format: 1

# These stay as new as fits, even where the other packages come from an earlier day: they serve the user's editor,
# notebook or installer, and not the project's code. A * stands for any text.
tools:
  - pip
  - setuptools
  - wheel
  - uv
  - certifi  # an old list of authorities fails on today's servers
  - ipykernel
  - ipython
  - ipywidgets
  - widgetsnbextension
  - jupyter*
  - notebook*
  - nbclassic
  - nbclient
  - nbconvert
  - nbformat
  - qtconsole
  - spyder-kernels
  - debugpy
  # What those need in step with themselves.
  - comm
  - traitlets
  - tornado
  - pyzmq
  - nest-asyncio*
  - matplotlib-inline
  - prompt-toolkit
  - jedi
  - parso

# What gives Keras 2 in the releases that come with Keras 3. {minor} stands for the release, such as 2.16.
keras_2:
  tensorflow: ">=2.16"
  pip: ["tf-keras=={minor}.*"]
  variables: {TF_USE_LEGACY_KERAS: 1}

# Packages of which each version works with only a few releases of TensorFlow. An env gets no version that is newer than
# its release's date; dates.yaml lists those, so run scripts/release_dates.py after a change here.
# `Tied` in provisioner/catalog/schema.py explains each field.
# tensorflow-io-gcs-filesystem needs no row: TensorFlow works with its later versions, and tensorflow-io pins it.
tied:
  imgaug: {caps: [numpy<2]}  # it uses np.sctypes
  keras-cv: {}
  keras-hub: {}
  keras-nlp: {}
  keras-tuner: {}
  tensorflow-addons: {tensorflow: ">=2.0,<2.16"}
  tensorflow-compression: {follows_build: yes}
  tensorflow-datasets: {}
  tensorflow-decision-forests: {tensorflow: ">=2.5,<2.20"}
  tensorflow-hub: {caps: [setuptools<81]}  # it imports pkg_resources
  tensorflow-io: {follows_build: yes, instead: {1.14: 0.7.2, 1.15: 0.8.1}}
  tensorflow-metadata: {}
  tensorflow-model-optimization: {needs_keras_2: yes}
  tensorflow-probability: {needs_keras_2: yes}
  tensorflow-ranking: {}
  tensorflow-recommenders: {needs_keras_2: yes}
  tensorflow-serving-api: {follows_build: yes, instead: {1.15: 1.15.0}}
  tensorflow-text: {follows_build: yes, same_number: yes}
  tf-agents: {needs_keras_2: yes}
  tf-keras: {same_number: yes}
  tf-models-official: {}
  tf2onnx: {}
  transformers: {below: 5, needs_keras_2: yes}  # 5 has no TensorFlow models

# TensorFlow brings these at versions of its own, so a project's pins of them go when its TensorFlow is changed.
brought:
  - absl-py
  - astor
  - astunparse
  - flatbuffers
  - gast
  - google-auth
  - google-auth-oauthlib
  - google-pasta
  - grpcio
  - keras-applications
  - keras-preprocessing
  - libclang
  - markdown
  - ml-dtypes
  - opt-einsum
  - protobuf
  - six
  - tensorboard
  - termcolor
  - typing-extensions
  - werkzeug
  - wrapt

# These are parts of some releases only, so they are then left out. The new release brings those that it has.
parts:
  - keras-nightly
  - tb-nightly
  - tensorboard-data-server
  - tensorboard-plugin-wit
  - tensorflow-estimator
  - tensorflow-gpu-estimator
  - tensorflow-io-gcs-filesystem
  - tensorflow-tensorboard
  - tf-estimator-nightly
