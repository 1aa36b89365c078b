# What each family of KNIME's nodes reads and needs, by the name of its profile in profiles.yaml.
# An env without such a profile gets the first family whose `made_for` holds its TensorFlow, as KNIME's own tester asks.
# `launcher_key` and `preferences` are keys of the plug-in's preference node, shown on `page`.
# `conda_key` is where that page keeps the env when it is set to Conda, and `default_mode` is what KNIME sets it to.
# `needs` are packages whose modules have the same names, and `text_needs` matter only for text tensors.
# `otherwise` says what happens where a need is not met.
# `trials` are in probes/verify_knime.py. `start_seconds` is the time that KNIME allows for the imports.
# Sources: knime/knime-deeplearning, knime-tensorflow, knime-python and knime-python-legacy: their preference classes,
# environment testers and back-end modules.
format: 1
nodes:
  knime-tf2:
    made_for: ">=2.2"
    plugin: org.knime.dl.python
    page: Python Deep Learning
    extension: KNIME Deep Learning - TensorFlow 2 Integration
    launcher_key: tf2ManualConfig
    conda_key: tf2CondaEnvironmentDirectoryPath
    default_mode: conda
    preferences: {pythonConfigSelection: dl, pythonEnvironmentType: manual, librarySelection: tf2}
    needs: [numpy<2, pandas>=0.20, pandas<2]
    otherwise: &deep-learning
      numpy<2: KNIME up to 5.4 can't start Python, and later releases can't return a column of 32-bit numbers
      pandas<2: KNIME up to 5.4 can't load a network, and later releases can't return a table as CSV
    text_needs: [numpy<1.24]
    trials: [tf2-model, strings, table]
    start_seconds: 25
  knime-keras:
    made_for: "<2"
    plugin: org.knime.dl.python
    page: Python Deep Learning
    extension: KNIME Deep Learning - Keras Integration
    launcher_key: manualConfig
    conda_key: kerasCondaEnvironmentDirectoryPath
    default_mode: conda
    preferences: {pythonConfigSelection: dl, pythonEnvironmentType: manual, librarySelection: keras}
    needs: [numpy<2, pandas>=0.20, pandas<2, keras<2.4, h5py<3]
    otherwise: *deep-learning
    text_needs: [numpy<1.24]
    trials: [keras-model, strings, table]
    start_seconds: 25
  knime-script:
    plugin: org.knime.python3.scripting.nodes
    page: Python
    launcher_key: python3Path
    conda_key: python3CondaEnvironmentDirectoryPath
    default_mode: bundled
    preferences: {pythonEnvironmentType: manual}
    needs: [numpy, pandas>=0.20, pandas<3, py4j, pyarrow>=5, pyarrow<20]
    otherwise:
      pandas<3: KNIME refuses every table that a script returns
      pyarrow<20: KNIME up to 5.5.0 fails when a script takes dates or times out of an Arrow table
    trials: [table]
