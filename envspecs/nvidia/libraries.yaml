# NVIDIA's libraries, each by the name in its file: cublas stands for libcublas.so.11 and cublas64_11.dll.
# An env's launchers offer every file whose name starts with one of these.
# `CudaLibrary` in provisioner/catalog/libraries.py explains each field. `suffixes` are from cuda_config.h in the wheels.
format: 1
libraries:
  # TensorFlow opens these, in this order, before it registers a GPU.
  cudart:
    suffixes: {10.0: 10.0, 10.1: 10.1, 10.2: 10.2, 11: 11.0, 12: 12, 13: 13}
    preload: alone
    version: {function: cudaRuntimeGetVersion, gives: runtime-number}
  cublas:
    suffixes: {10.0: 10.0, 10: 10, 11: 11, 12: 12, 13: 13}
    preload: alone
    version: {function: cublasGetProperty, gives: property}
    companions: {cublasLt: 11}
  cufft:
    suffixes: {10.0: 10.0, 10: 10, 11: 10, 12: 11, 13: 12}
    preload: alone
    version: {function: cufftGetProperty, gives: property}
  curand:
    suffixes: {10.0: 10.0, 10: 10, 11: 10, 12: 10, 13: 10}
    preload: alone
    version: {function: curandGetProperty, gives: property}
  cusolver:
    suffixes: {10.0: 10.0, 10: 10, 11.0: 10, 11: 11, 12: 11, 13: 12}
    preload: alone
    version: {function: cusolverGetProperty, gives: property}
  cusparse:
    suffixes: {10.0: 10.0, 10: 10, 11: 11, 12: 12, 13: 12}
    preload: alone
    version: {function: cusparseGetProperty, gives: property}
  cudnn:  # its suffix is its own major version
    preload: with-parts
    version: {function: cudnnGetVersion, gives: returned-number}
    parts:
      8:
        cudnn_ops_infer: cudnnOpsInferVersionCheck
        cudnn_ops_train: cudnnOpsTrainVersionCheck
        cudnn_cnn_infer: cudnnCnnInferVersionCheck
        cudnn_cnn_train: cudnnCnnTrainVersionCheck
        cudnn_adv_infer: cudnnAdvInferVersionCheck
        cudnn_adv_train: cudnnAdvTrainVersionCheck
      9:
        cudnn_graph: cudnnGraphVersionCheck
        cudnn_ops: cudnnOpsVersionCheck
        cudnn_cnn: cudnnCnnVersionCheck
        cudnn_adv: cudnnAdvVersionCheck
        cudnn_heuristic: ""
        cudnn_engines_precompiled: ""
        cudnn_engines_runtime_compiled: ""

  # TensorFlow or cuDNN opens these later, by name.
  cublasLt:
    preload: alone
    version: {function: cublasLtGetProperty, gives: property}
  nvrtc:
    preload: with-parts
    version: {function: nvrtcVersion, gives: major-and-minor}
  cupti: {preload: alone}
  nvJitLink: {preload: alone}
  nccl: {preload: alone}

  # Other programs may ask for these.
  cufile: {}
  cutensor: {}
  npp: {}
  nvblas: {}
  nvinfer: {}
  nvjpeg: {}
  nvperf: {}
  nvshmem: {}
  nvToolsExt: {}
  nvvm: {}
