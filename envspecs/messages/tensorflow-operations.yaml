# What TensorFlow prints when an operation on the GPU fails.
format: 1
messages:
  out-of-memory:
    means: [gpu-memory]
    forms: |
      oom when allocating tensor(?!.{0,250}by allocator (?:mkl)?cpu)
        Resource exhausted: OOM when allocating tensor with shape[256,832,7,7]
      \(gpu_\d{1,2}_bfc\) ran out of memory(?!.{0,200}this is not a failure)
        Allocator (GPU_0_bfc) ran out of memory trying to allocate 640.00MiB (rounded to 671088640)requested by op
      status: out of memory
        CUDA runtime implicit initialization on GPU:0 failed. Status: out of memory
      dst tensor is not initialized
        (0) Internal: Dst tensor is not initialized.
      resource[ _]exhausted:? (?:out of memory|failed to allocate)
        (0) Resource exhausted: Out of memory while trying to allocate 68852648264 bytes.
      resourceexhaustederror.{0,200}failed to allocate memory
        ResourceExhaustedError: failed to allocate memory [Op:AddV2]
  exhausted:  # of some memory; a cut log may not say whose
    forms: |
      resource ?exhausted ?error
        ResourceExhaustedError Traceback (most recent call last)
      sum total of in-use chunks
        Sum Total of in-use chunks: 5.22GiB
      ran out of memory trying to allocate(?!.{0,200}this is not a failure)
        *_Ran out of memory trying to allocate 39.81MiB. See logs for memory state.
  host-exhausted:
    forms: |
      by allocator (?:mkl)?cpu
        type float on /job:localhost/replica:0/task:0/device:CPU:0 by allocator cpu
  memory-free:
    forms: |
      memory usage: (\d{1,15}) bytes free
        Memory usage: 4294967296 bytes free, 8589934592 bytes total.
  session-failed:  # the line that says why goes to the console, and a notebook doesn't show it
    means: [gpu-memory, driver-too-old]
    forms: |
      internalerror: failed to create session
        InternalError: Failed to create session.
  handle-failed:
    means: [gpu-memory, cudnn-version-mismatch, driver-too-old]
    forms: |
      could not create cudnn handle
        Could not create cudnn handle: CUDNN_STATUS_NOT_INITIALIZED
      failed to create cublas handle
        failed to create cublas handle: CUBLAS_STATUS_NOT_INITIALIZED
      failed to create cusolverdn instance
        Failed to create cuSolverDN instance.
  operation-failed:
    means: [gpu-memory, cudnn-version-mismatch, gpu-too-new]
    forms: |
      failed to get convolution algorithm
        BaseCollectiveExecutor::StartAbort Unknown: Failed to get convolution algorithm.
      blas x?s?gem[mv](?:batched)? launch failed
        BaseCollectiveExecutor::StartAbort Internal: Blas xGEMM launch failed
      without blas support
        attempting to perform BLAS operation using StreamExecutor without BLAS support
      check failed: stream->parent\(\)->get(?:convolve|blasgemm)algorithms
        Check failed: stream->parent()->GetConvolveAlgorithms(&algorithms)
      failed to run cublas routine
        failed to run cuBLAS routine cublasSgemm_v2: CUBLAS_STATUS_EXECUTION_FAILED
      no algorithm worked
        NotFoundError: No algorithm worked!
      fail to find the dnn implementation
        UnknownError: Fail to find the dnn implementation.
  product-failed:  # what an old cuBLAS says on a new card
    forms: |
      failed to run cublas routine
        failed to run cuBLAS routine cublasSgemm_v2: CUBLAS_STATUS_EXECUTION_FAILED
      blas x?s?gem[mv](?:batched)? launch failed
        BaseCollectiveExecutor::StartAbort Internal: Blas xGEMM launch failed
  no-dnn:
    means: [cudnn-version-mismatch, cudnn-missing, gpu-memory]
    forms: |
      dnn library (?:is not found|initialization failed)
        OP_REQUIRES failed at conv_ops.cc:1120 : UNIMPLEMENTED: DNN library is not found.
      without dnn support
        attempting to perform DNN operation using StreamExecutor without DNN support
      no dnn (?:support for stream|in stream executor)
        INTERNAL: No DNN support for stream
  filter-refused:  # the earliest releases didn't check cuDNN's version
    means: [cudnn-version-mismatch, cuda-version-mismatch]
    forms: |
      could not set cudnn filter descriptor: cudnn_status_bad_param
        could not set cudnn filter descriptor: CUDNN_STATUS_BAD_PARAM
  transform-failed:  # error 5 is what cuFFT before CUDA 11.8 says on a later card
    means: [gpu-too-new, gpu-memory]
    forms: |
      failed to make cufft batched plan: ?5\b
        failed to make cuFFT batched plan:5
  no-context:
    means: [gpu-memory, driver-failed]
    forms: |
      failed call to cudeviceprimaryctxretain
        StreamExecutor for CUDA device ordinal 0: Internal: failed call to cuDevicePrimaryCtxRetain:
      could not allocate pinned host memory
        W ./tensorflow/core/common_runtime/gpu/pool_allocator.h:195] could not allocate pinned host memory of size:
  launch-failed:  # all that a traceback keeps of a kernel that didn't load
    means: [gpu-too-new, driver-too-old]
    forms: |
      cu(?:launchkernel|modulegetfunction)\(.{1,200}failed with 'cuda_error_invalid_handle
        'cuModuleGetFunction(&function, module, kernel_name)' failed with 'CUDA_ERROR_INVALID_HANDLE'
      failed to load ptx text as a module
        Failed to load PTX text as a module: CUDA_ERROR_INVALID_PTX
      failed to load in-memory cubin
        Failed to load in-memory CUBIN: CUDA_ERROR_NO_BINARY_FOR_GPU
  not-a-number:
    forms: |
      loss(?::| =)? nan\b
        [07/07/2023 00:02:08 INFO] Iter 3000: loss nan, precision nan, recall 0.0000
