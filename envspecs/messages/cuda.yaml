# What CUDA's runtime, its libraries and its tools print.
format: 1
messages:
  no-kernels:
    forms: |
      no kernel image is available
        Internal: no kernel image is available for execution on the device
      device kernel image is invalid
        runtime implicit initialization on GPU:0 failed. Status: device kernel image is invalid
      cuda_error_invalid_(?:ptx|image)
        'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_INVALID_PTX'
      invalid device function
        0, d.stream(), gen, data, size, dist) status: Internal: invalid device function
      cuda_error_no_binary_for_gpu
        failed to load module: CUDA_ERROR_NO_BINARY_FOR_GPU
  card-lacks-feature:
    means: [gpu-too-old, gpu-too-new]
    forms: |
      status_arch_mismatch
        could not create cudnn handle: CUDNN_STATUS_ARCH_MISMATCH
  handle-invalid:  # a kernel that didn't load, on a card that the release has no code for
    forms: |
      cuda_error_invalid_handle
        module, kernel_name)' failed with 'CUDA_ERROR_INVALID_HANDLE'
  out-of-memory:
    forms: |
      cuda_error_out_of_memory
        CUDA_ERROR_OUT_OF_MEMORY; total memory reported: 18446744073709551615
      cu(?:blas|dnn|solver|sparse|fft)_(?:status_)?alloc_failed
        failed to create cublas handle: CUBLAS_STATUS_ALLOC_FAILED
  handle-failed:
    forms: |
      cublas_status_not_initialized
        failed to create cublas handle: CUBLAS_STATUS_NOT_INITIALIZED
  operation-failed:
    forms: |
      cu(?:blas|dnn)_status_execution_failed
        failed to run cuBLAS routine cublasSgemm_v2: CUBLAS_STATUS_EXECUTION_FAILED
  product-crashed:  # cuBLAS had the memory to start, and its GPU code then failed
    forms: |
      cublas_status_execution_failed
        failed to run cuBLAS routine cublasSgemm_v2: CUBLAS_STATUS_EXECUTION_FAILED
  no-context:
    forms: |
      cuda-capable devices?(?:\(s\))? (?:is/)?are busy or unavailable
        Status: all CUDA-capable devices are busy or unavailable
  cuda-installed:
    forms: |
      cuda compilation tools, release (\d\d?\.\d)
        Cuda compilation tools, release 12.6, V12.6.85; cuDNN: Driver Version: 561.17
      libcudart\.so\.(\d\d?\.\d)\.\d
        lrwxrwxrwx 1 root root 19 Oct 11 10:13 libcudart.so.7.5 -> libcudart.so.7.5.18
      cuda driver version / runtime version \d\d?\.\d / (\d\d?\.\d)
        CUDA Driver Version / Runtime Version 10.1 / 10.0
  cuda-folder:
    forms: |
      cuda[-/](\d\d?\.\d)
        No such file or directory; LD_LIBRARY_PATH: /usr/local/cuda-11.7/lib64
      cuda[\\/]{1,2}v(\d\d?\.\d)
        C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v10.1\bin\cudart64_101.dll
  file:
    forms: |
      (libcu[a-z_]{2,20}\.so(?:\.\d{1,3}){1,3})
        not load dynamic library 'libcusolver.so.10'; dlerror: libcusolver.so.10
      (cu[a-z_]{3,20}64_\d{1,3}\.dll)
        Files\NVIDIA GPU Computing Toolkit\CUDA\v10.0\bin\cudart64_100.dll
  stub-file:
    forms: |
      /stubs/libcuda\.so
        /usr/local/cuda/lib64/stubs/libcuda.so.1E tensorflow/stream_executor/cuda/cuda_driver.cc:397] failed call to
