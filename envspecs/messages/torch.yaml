# What PyTorch prints. provisioner/diagnosis/rules/torch_log.py draws the conclusions.
format: 1
messages:
  torch-without-cuda:
    forms: |
      torch not compiled with cuda enabled
        AssertionError: Torch not compiled with CUDA enabled
  torch-card:  # it names only a card that it has no code for
    forms: |
      (\w[^\n:]{1,60}) with cuda capability sm_(\d\d?)(\d) is not compatible with the current pytorch
        NVIDIA GeForce RTX 5090 with CUDA capability sm_120 is not compatible with the current PyTorch installation.
      found gpu\d\d? ([^\n]{2,60}) which is of (?:cuda capability|compute capability \(cc\)) (\d\d?)\.(\d)
        Found GPU0 NVIDIA GeForce GTX 1070 which is of compute capability (CC) 6.1.
  torch-newest-card:  # it also warns of a later card of this generation, which works
    forms: |
      version of pytorch is\s{1,20}\(\d\d?\.\d\) - \((\d\d?)\.\d\)
        Minimum and Maximum cuda capability supported by this version of PyTorch is (7.0) - (12.0)
  torch-card-dropped:
    forms: |
      pytorch no longer supports this gpu
        PyTorch no longer supports this GPU because it is too old.
  torch-no-kernels:
    forms: |
      error: cuda error: no kernel image is available
        torch.AcceleratorError: CUDA error: no kernel image is available for execution on the device
  torch-old-driver:  # 11040 is a driver that stops at CUDA 11.4
    forms: |
      driver on your system is too old \(found version (\d\d?)0(\d)0\)
        CUDA initialization: The NVIDIA driver on your system is too old (found version 11040).
  torch-no-driver:
    forms: |
      found no nvidia driver on your system
        RuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU

  # From `python -m torch.utils.collect_env`.
  torch-version:
    forms: |
      (?:pytorch version: |your installed torch==)(\d\.\d\d?\.\d)[\w.]{0,20}\+?(\w{0,20})
        PyTorch version: 2.11.0+cu130
  torch-cuda:
    forms: |
      cuda used to build pytorch: (?:(\d\d?\.\d)|none|could not collect)
        CUDA used to build PyTorch: 13.0
  torch-available:
    forms: |
      is cuda available: (true|false|yes|no)\b
        Is CUDA available: False
  torch-listed-card:
    forms: |
      gpu \d\d?: ((?:nvidia|geforce|tesla|quadro)[^\n(]{2,60})(?=\n)
        GPU models and configuration: GPU 0: NVIDIA GeForce RTX 3080
  linux:
    forms: |
      python platform: linux
        Python platform: Linux-6.8.0-45-generic-x86_64-with-glibc2.36
  windows:
    forms: |
      python platform: windows
        Python platform: Windows-11-10.0.26100-SP0
  mac:
    forms: |
      python platform: macos
        Python platform: macOS-15.1-arm64-arm-64bit

  tensorflow-named:  # Keras alone may run on PyTorch
    forms: |
      tensorflow
        import tensorflow as tf
