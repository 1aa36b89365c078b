# What each host program needs of an env: `gpuenv create --for NAME`.
# `tensorflow` and `python` narrow the choice. `pip`, `caps` and `variables` are added to the stack, as are those of
# each `when` entry whose range holds the chosen TensorFlow; {minor} stands for that release, such as 2.16.
# A release with a `caveat` is chosen only when it is asked for, or when no other works.
# Sources: KNIME's own environment testers and back-end modules, read and run.
format: 1
profiles:
  knime-tf2:
    title: KNIME's TensorFlow 2 nodes
    tensorflow: ">=2.2,<2.22"  # 2.22 crashes with numpy 1, though its metadata allows 1.26
    python: "<3.12"  # KNIME's kernel imports `imp`
    instead: knime-keras
    pip: [pandas, pyarrow, py4j]
    # knime.yaml says what breaks past these. Later pyarrows install beside numpy 1, and then refuse to import.
    caps: [numpy<2, pandas<2, pyarrow<26]
    when:
      - tensorflow: "<2.18"
        caps: [numpy<1.24]  # KNIME uses np.object for text
      - tensorflow: ">=2.16"  # the nodes can't save or load Keras 3 models
        pip: ["tf-keras=={minor}.*"]
        variables: {TF_USE_LEGACY_KERAS: 1}
      - tensorflow: ">=2.18"
        caps: [keras<3.16]  # which needs numpy 2, and doesn't say so
        caveat: it needs numpy 1.26, with which they fail on text tensors. Numbers work, from KNIME 4.7.1 on.
  knime-keras:
    title: KNIME's Keras nodes
    tensorflow: "<2"
    python: "<3.12"
    instead: knime-tf2
    pip: [keras==2.2.4, pandas, pyarrow, py4j]
    caps: [keras<2.4, h5py<3, numpy<1.24, pandas<2, pyyaml<6]  # Keras 2.2.4 can't read YAML with PyYAML 6
  knime-script:
    title: KNIME's Python Script nodes
    python: "<3.12"
    pip: [pandas, pyarrow>=5, py4j]
    caps: [pandas<3, pyarrow<20]
  jupyter:
    title: Jupyter kernels
    pip: [ipykernel]
  r:
    title: R's reticulate and keras
    pip: [pillow, scipy]  # the keras package's image functions import these
