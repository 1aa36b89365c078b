# What NVIDIA's driver and nvidia-smi print.
format: 1
messages:
  no-device:
    forms: |
      cuda_error_no_device
        failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected
      no cuda-capable device is detected
        failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected
  no-kernel-module:
    forms: |
      modprobe: (?:fatal|error): (?:module|could not insert) '?nvidia(?![\w-]{0,8}uvm)
        modprobe: FATAL: Module nvidia not found in directory /lib/modules/5.15.0
  no-driver:
    forms: |
      nvidia-smi has failed because it couldn't communicate
        NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver. Make sure that the latest
  stub-driver:
    forms: |
      cuinit: unknown error \(34\)
        failed call to cuInit: UNKNOWN ERROR (34)
      cuda_error_stub_library
        failed call to cuInit: CUDA_ERROR_STUB_LIBRARY: CUDA driver is a stub library
  kernel-version:
    forms: |
      kernel module (?:for \w{1,10} )?(\d{3}\.\d{1,3}(?:\.\d{1,3})?)
        version file contents: """NVRM version: NVIDIA UNIX x86_64 Kernel Module 352.93
  stated-driver:
    forms: |
      driver(?: version)?(?: is)?:? v?([3-9]\d\d\.\d{2,3}(?:\.\d{1,3})?)\b
        | NVIDIA-SMI 450.80.02 Driver Version: 450.80.02 CUDA Version: 11.0 |
  driver-mismatch:
    forms: |
      cuda_error_system_driver_mismatch
        failed call to cuInit: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH: system has unsupported display driver / cuda driver
      driver/library version mismatch
        nvidia-docker | 2016/12/17 05:23:46 Error: nvml: Driver/library version mismatch
      cuda_error_compat_not_supported_on_device
        failed call to cuInit: CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE: forward compatibility was attempted on non
      cuinit: unknown error \(80[34]\)
        failed call to cuInit: UNKNOWN ERROR (803)
      nvrm: api mismatch
        NVRM: API mismatch: the client has the version 535.104.05, but
  driver-insufficient:
    forms: |
      driver version is insufficient for cuda
        Status: CUDA driver version is insufficient for CUDA runtime version
      cuda_?error_?insufficient_?driver
        cudaErrorInsufficientDriver
  context-refused:  # for a reason that the driver names, and that isn't memory or another program
    means: [driver-failed]
    forms: |
      cudeviceprimaryctxretain: cuda_error_(?:not_supported|ecc_uncorrectable|system_not_ready|operating_system)
        failed call to cuDevicePrimaryCtxRetain: CUDA_ERROR_ECC_UNCORRECTABLE
  driver-behind:
    means: [driver-too-old]
    forms: |
      cuda_?error_?unsupported_?ptx_?version
        'cuModuleLoadData(&module, data)' failed with 'CUDA_ERROR_UNSUPPORTED_PTX_VERSION'
      ptx was compiled with an unsupported toolchain
        RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.
      api call is not supported in the installed cuda driver
        API call is not supported in the installed CUDA driver
