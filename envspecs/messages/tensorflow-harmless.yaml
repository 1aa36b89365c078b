# The lines of a working TensorFlow that look alarming.
format: 1
messages:
  numa:
    harmless: The computer doesn't say which processor is nearest to the card. With one processor that can't matter.
    forms: |
      successful numa node read from sysfs
        successful NUMA node read from SysFS had negative value (-1)
      could not open file to read numa node
        could not open file to read NUMA node: /sys/bus/pci/devices/0000:2d:00.0/numa_node
      could not identify numa node
        Could not identify NUMA node of platform GPU ID 0, defaulting to 0. Your kernel may not have been built with
  tensorrt:
    harmless: TensorRT is an optional add-on. TensorFlow uses the GPU without it.
    forms: |
      could not find tensorrt
        TF-TRT Warning: Could not find TensorRT
      cannot dlopen some tensorrt libraries
        Cannot dlopen some TensorRT libraries.
      library '?(?:lib)?nvinfer
        Could not load dynamic library 'libnvinfer.so.6'; dlerror: libnvinfer.so.6: cannot open shared object file:
  cpu-features:
    harmless: A note on speed when computing on the CPU. It has no bearing on the GPU.
    forms: |
      cpu supports instructions that this tensorflow binary
        Your CPU supports instructions that this TensorFlow binary was not compiled to use: AVX2
      tensorflow binary is optimized (?:with|to use)
        This TensorFlow binary is optimized to use available CPU instructions in performance-critical operations.
      library wasn't compiled to use
        The TensorFlow library wasn't compiled to use AVX instructions, but these are available on your machine and
  onednn:
    harmless: A note on rounding when computing on the CPU.
    since: 2.9
    forms: |
      onednn custom operations are on
        oneDNN custom operations are on. You may see slightly different numerical results due to floating-point
  registered-twice:
    harmless: TensorFlow registers this part of itself twice. Working installs print this too.
    since: 2.10
    forms: |
      unable to register cu(?:dnn|fft|blas) factory
        Unable to register cuDNN factory: Attempting to register factory for plugin cuDNN when one has already been
      computation placer already registered
        computation placer already registered. Please check linkage and avoid linking the same target more than once.
  xla-devices:
    harmless: An optional kind of device is switched off, as it is by default. The GPU doesn't depend on it.
    since: 2.4
    until: 2.4
    forms: |
      not creating xla devices, tf_xla_enable_xla_devices not set
        Not creating XLA devices, tf_xla_enable_xla_devices not set
  profiler:
    harmless: CUPTI serves only the profiler. Training doesn't need it.
    forms: |
      cupti_error_\w{1,40}
        (CUpti_CallbackFunc)ApiCallback, this)failed with error CUPTI_ERROR_INSUFFICIENT_PRIVILEGES
      library '?(?:lib)?cupti
        Could not load dynamic library 'cupti64_110.dll'; dlerror: cupti64_110.dll not found
  tight-memory:
    harmless: TensorFlow chose a method that needs less memory, and went on.
    forms: |
      the caller indicates that this is not a failure
        (GPU_0_bfc) ran out of memory trying to allocate 3.84GiB. The caller indicates that this is not a failure,
      garbage collection: deallocate free memory regions
        Garbage collection: deallocate free memory regions (i.e., allocations) so that we can re-allocate a larger region
  no-assembler-here:
    harmless: This release never uses ptxas on Windows. The driver does that work.
    forms: |
      invoking ptxas not supported on windows
        Internal: Invoking ptxas not supported on Windows
      asm compilation is supported on cuda non-windows platforms only
        Internal: Invoking GPU asm compilation is supported on Cuda non-Windows platforms only
  parallel-compilation:
    harmless: The driver is a little older than ptxas, so compiling takes longer. The results are the same.
    forms: |
      xla is disabling parallel compilation
        Because the driver is older than the ptxas version, XLA is disabling parallel compilation, which may slow down compilation.
  ptx-feature:
    harmless: The compiler skips an option that it doesn't know.
    forms: |
      \+ptx\d\d'? is not a recognized feature
        '+ptx85' is not a recognized feature for this target (ignoring feature)
  host-memory:
    harmless: A note on a large array in the computer's own memory, not the GPU's.
    forms: |
      exceeds 10% of (?:free )?system memory
        Allocation of 188160000 exceeds 10% of free system memory.
  growth:
    harmless: TF_FORCE_GPU_ALLOW_GROWTH is set, and TensorFlow obeys it.
    forms: |
      setting because the tf_force_gpu_allow_growth environment variable is set
        Overriding allow_growth setting because the TF_FORCE_GPU_ALLOW_GROWTH environment variable is set. Original
  end-of-data:
    harmless: A dataset has reached its end, as it does after each pass.
    forms: |
      rendezvous is aborting with status: out_of_range
        Local rendezvous is aborting with status: OUT_OF_RANGE: End of sequence
  future-packages:
    harmless: A warning of a change in some later release of this package. The installed one works.
    forms: |
      futurewarning: conversion of the second argument of issubdtype
        /home/arjun/miniconda2/envs/py36/lib/python3.6/site-packages/h5py/__init__.py:36: FutureWarning: Conversion of the second argument of issubdtype
      is exactly one major version older than the runtime version
        UserWarning: Protobuf gencode version 5.28.3 is exactly one major version older than the runtime version
      futurewarning: passing \(type, 1\)
        FutureWarning: Passing (type, 1) or '1type' as a synonym of type is deprecated
  compiler-notes:
    harmless: A note from the compiler on tuning. The results are the same.
    forms: |
      skipping the delay kernel
        Skipping the delay kernel, measurement accuracy will be reduced
      disabling mlir crash reproducer
        disabling MLIR crash reproducer, set env var `MLIR_CRASH_REPRODUCER_DIRECTORY` to enable.
      registers are spilled to local memory
        ptxas warning : Registers are spilled to local memory in function 'gemm_fusion_dot'
  small-card:
    harmless: TensorFlow leaves out a card that is much smaller than another in this computer, and uses the larger one.
    forms: |
      you can adjust this requirement with the env var tf_min_gpu_multiprocessor_count
        You can adjust this requirement with the env var TF_MIN_GPU_MULTIPROCESSOR_COUNT.
  peer-access:
    harmless: Two cards can't copy to each other directly, so they copy through the computer's memory.
    forms: |
      unable to enable peer access between device ordinals
        Unable to enable peer access between device ordinals 0 and 1
  driver-version-unread:
    harmless: TensorFlow reads the driver's version from a file that only Linux itself has. It works without it.
    forms: |
      kernel reported driver version not implemented on windows
        error retrieving driver version: Unimplemented: kernel reported driver version not implemented on Windows
  executor-note:
    harmless: A note for TensorFlow's developers. If something failed, another line says so.
    forms: |
      this does not indicate an error and you can ignore this message
        (DEBUG INFO) Executor start aborting (this does not indicate an error and you can ignore this message):
  pool-size:
    harmless: TensorFlow enlarges a buffer of its own. It isn't short of memory.
    forms: |
      raising pool_size_limit_ from
        Raising pool_size_limit_ from 100 to 110
  no-child:
    harmless: TensorFlow looked for a tool in one more place. If it finds none at all, a later line says so.
    forms: |
      start cannot spawn child process
        Start cannot spawn child process: No such file or directory
