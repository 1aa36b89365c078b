# How pip and conda list what is installed, and the commands that install it.
format: 1
messages:
  tensorflow-package:
    forms: |
      (tensorflow(?:[-_](?:gpu|cpu|intel|base))?)(?: ?==?| |-|(?<!tensorflow) version: )([12]\.\d\d?\.\d)\w{0,6}(?:[ =]((?:mkl|eigen|cpu|gpu|cuda)\w{0,30}))?
        tensorflow 1.5.0 on windows 10, pip3 install --upgrade tensorflow-gpu
      name: (tensorflow) version: ([12]\.\d\d?\.\d)
        Name: tensorflow
        Version: 2.18.0
  package:
    forms: |
      (numpy)(?:==?| |-|[_ ]version: )(\d\.\d\d?\.\d)
        numpy 1.23.5
      (protobuf)(?:==?| |-| version: )(\d\.\d\d?\.\d)
        protobuf 3.19.6
      (h5py)(?:==?| |-| version: )(\d\.\d\d?\.\d)
        h5py 3.8.0
  cuda-installed:
    forms: |
      cuda(?:toolkit|-toolkit|-version|-cudart|-runtime-cu\d\d)(?:==?| |-)(\d\d?\.\d)
        cudatoolkit 11.2.2 h933977f_8 conda-forge
  cudnn-installed:
    forms: |
      cudnn(?:-cu\d\d|\d)?(?:==?|:? v?|-)(\d\.\d\d?(?:\.\d)?)(?!-linux|-windows| or later)
        tensorflow-gpu 1.10.0 from pip, Python 3.6.5, CUDA 9.0, cuDNN 7.3.0.29
  conflict:
    forms: |
      tensorflow\S{0,6} [\d.]{3,10} (?:requires|has requirement) (numpy|protobuf|h5py)\S{0,160} but you(?:'ll)? have
        ERROR: tensorflow 1.14.0 has requirement protobuf>=3.6.1, but you'll have protobuf 3.6.0 which is
  windows:
    forms: |
      win_amd64
        tf version: tensorflow-2.4.0rc4-cp37-cp37m-win_amd64.whl
      pywin32
        pywin32 301 py38h294d835_0 conda-forge
      tensorflow[-_]intel
        tensorflow-intel 2.11.0
  install-command:
    forms: |
      (?:pip3?|conda|mamba) install ([^\n]{1,300})
        $ pip install tensorflow[and-cuda]
  cuda-wheels:  # pip has installed TensorFlow's own CUDA
    forms: |
      install [^\n]{0,60}tensorflow\[and-cuda\]
        $ pip install tensorflow[and-cuda]
      nvidia[-_]cuda[-_]runtime[-_]cu12[ =-]{1,2}\d
        nvidia-cuda-runtime-cu12 12.5.82
  conda-env:
    forms: |
      conda\d?[\\/]{1,2}envs[\\/]
        File "/home/user/miniconda3/envs/env/lib/python3.7/site-packages/tensorflow_core/python/client/session.py"
      forge\d?[\\/]{1,2}envs[\\/]
        C:\Users\user\miniforge3\envs\tf\python.exe
      # packages in environment at
        # packages in environment at /opt/conda:
      cudatoolkit \d\d?\.\d\.\d
        cudatoolkit 11.2.2 h933977f_8 conda-forge
