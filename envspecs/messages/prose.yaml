# People's own words. Each form is here because a report in tests/data/cases needs it, and its example is from there.
format: 1
prose: yes
messages:
  tensorflow-version:
    forms: |
      tensorflow(?:-gpu| version)(?: \([^)]{1,30}\))?[^\w<>~!]{1,5}(?:tf ?|v)?([12]\.\d\d?)\b(?!\.\d)
        tensorflow-gpu 2.6, Python 3.9, CUDA 12.3, cuDNN 8.9.6
      tensorflow (?!2\.0\b)([12]\.\d\d?)\b(?!\.[\dx]| (?:and|or) (?:above|later|newer|earlier|below)| was|\+)
        CUDA toolkit version 9.1.85, cuDNN v7.1.2 for CUDA 9.1 and tensorflow 1.6
      tensorflow (?:version )?is ([12]\.\d\d?(?:\.\d)?)
        My system is Windows 11. My tensorflow version is 2.12.0. My GPUs are NVIDIA GeForce RTX 2060. My NVIDIA CUDA
      tensor flow version\W{1,4}([12]\.\d\d?(?:\.\d)?)
        Tensor Flow Version: 2.12.0
  cuda-field:  # of an issue's template
    forms: |
      cuda ?/ ?cudnn version\W{1,5}(?:cuda\W{0,3})?v?(\d\d?\.\d)
        - CUDA/cuDNN version: v11.0.3_451.82 / cudnn-11.0-windows-x64-v8.0.4.30.zip
      cuda ?/ ?cudnn version\W{1,5}(?:cuda ?)?([89]|1[0-3])\b(?!\.)
        ### CUDA/cuDNN version
        12
  cuda-stated:  # not nvidia-smi's "CUDA Version", which began with 10.0, and not a message's advice
    forms: |
      cuda version ?: ?([7-9]\.\d)
        CUDA version: 9.1
      cuda(?<!install cuda)(?<!to cuda)(?<!for cuda)(?<!needs cuda)(?<!requires cuda)(?<!support cuda)(?<!supports cuda)(?<!wants cuda)(?<!against cuda)(?: toolkit(?: version)?)?(?: ?[:=]{1,2})? ?v?(\d\d?\.\d)(?!\S{0,2}_\d| (?:is )?(?:required|needed))
        CUDA toolkit version 9.1.85, cuDNN v7.1.2 for CUDA 9.1 and tensorflow 1.6
      cuda (?:to|is|version|version is) (\d\d?\.\d)
        is 2.12.0. My GPUs are NVIDIA GeForce RTX 2060. My NVIDIA CUDA version is 12.1.
      cuda(?<!install cuda)(?<!to cuda)(?<!for cuda)(?<!needs cuda)(?<!requires cuda)(?<![\w/.-]cuda)(?: toolkit)?:? ?v?([89]|1[0-3])\b(?![.,][\dx])
        compute capability `12.0` / `sm_120`), driver 580.x, CUDA 13 capable
  cudnn-installed:
    forms: |
      cuda ?/ ?cudnn version\W{1,5}v?[\d.]{2,10}(?: ?[/,;&-] ?| and | )v?([5-9]\.\d\d?(?:\.\d)?)
        - CUDA/cuDNN version: 10.0/7.6.0.64
  card-stated:
    forms: |
      (rtx ?a?\d{3,4}(?: ?(?:ti|super))?)\b
        Graphics card: RTX3070
      (gtx ?\d{3,4}m?(?: ?(?:ti|super))?)\b
        GPU: Nvidia GTX 750 Ti
      (a[2-6][05]00)(?<![\w./:-].....)\b
        A6000, conda env with TensorFlow 1.14 and CUDA 10.0
      (?:nvidia|geforce|gpu:?) ([1-5]0[5-9]0(?: ?(?:ti|super))?|a[134]0|a16|[lt]4|l40|k80)\b(?![.:]\d| ?mi?b)
        GPU: NVIDIA 5070 Ti, 2 x 3090
  capability-stated:
    forms: |
      compute capability(?: is|:| of)? (\d\d?)\.(\d)\b
        GeForce 860M (compute capability 5.0)
  cpu-build:
    forms: |
      built[ _]with[ _](?:cuda|gpu)(?: support)?\W{1,5}false
        Is TensorFlow built with CUDA?: False
  exhausted:
    forms: |
      not (?:have )?enough gpu memory
        MainProcess MainThread cli execute_script ERROR You do not have enough GPU memory available to train the
  gpu-wanted:  # the writer misses the GPU, or asks for it
    forms: |
      (?:\bnot?|n't|cannot|unable|fails?|failed|never|without)\b[^\n.:]{0,50}\b(?:gpus?|cuda|graphics? card)\b
        Pytorch's gpu is available, but tensorflow==2.16 can't utilize the gpu.
      physical_devices\(
        >>> print("Num GPUs Available: ", len(tf.config.list_physical_devices('GPU')))
      gpus?\b[^\n.:]{0,40}(?:\bnot|n't)
        GPU is NOT AVAILABLE
  store-python:
    forms: |
      python(?: version:?)? (3[\d.]{2,7} ?\((?:microsoft|windows) store\))
        ### Python version
        3.10(Microsoft Store)
  windows:
    forms: |
      win(?:dows )?1[01]\b
        tensorflow 1.5.0 on windows 10, pip3 install --upgrade tensorflow-gpu
  arm:
    forms: |
      \bjetson\b
        Device: NVIDIA Jetson AGX Orin
