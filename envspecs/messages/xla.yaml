# What TensorFlow's compiler, XLA, and CUDA's assembler, ptxas, print.
format: 1
messages:
  libdevice:
    means: [libdevice-missing]
    forms: |
      libdevice not found
        InternalError: libdevice not found at ./libdevice.10.bc [Op:__some_op]
      libdevice is required by this hlo module
        libdevice is required by this HLO module but was not found at ./libdevice.10.bc
      error: can't find libdevice directory
        error: Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice
      can't find libdevice directory.{1,2500}jit compilation failed
        error: Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice
        W tensorflow/core/framework/op_kernel.cc:1733] UNKNOWN: JIT compilation failed.
  last-words:  # of a program that stops, whatever the reason
    forms: |
      llvm error: [^\n]
        LLVM ERROR: PTX version 8.5 does not support target 'sm_120'
  libdevice-warning:  # before those of ptxas, which has a fallback
    means: [libdevice-missing]
    weak: yes
    forms: |
      can't find (?:libdevice directory|directory containing cuda libevice)
        error: Can't find libdevice directory ${CUDA_DIR}/nvvm/libdevice
  jit-failed:
    means: [libdevice-missing, ptxas-missing]
    forms: |
      jit compilation failed
        UNKNOWN: JIT compilation failed.
  ptxas:
    means: [ptxas-missing]
    forms: |
      couldn't (?:invoke|find) \S{0,200}ptxas
        Couldn't get ptxas version string: INTERNAL: Couldn't invoke ptxas --version
      couldn't get ptxas(?:/nvlink)? version
        Couldn't get ptxas version string: INTERNAL: Couldn't invoke ptxas --version
      can't find ptxas binary
        Can't find ptxas binary in ${CUDA_DIR}/bin. Custom ptxas location can be specified using $PATH.
      not[ _]found: \S{0,200}bin[/\\]ptxas
        OP_REQUIRES failed at xla_ops.cc:489 : Not found: ./bin/ptxas not found
      no ptx compilation provider is available
        No PTX compilation provider is available.
      failed to launch \S{0,200}ptxas
        an error during compilation of ptx to sass: 'INTERNAL: Failed to launch ptxas'
      ptxas(?:\.exe)? --version returned
        Running /usr/local/cuda/bin/ptxas --version returned -1
      couldn't find a suitable version of ptxas
        NOT_FOUND: Couldn't find a suitable version of ptxas.
  old-ptxas:
    means: [ptxas-missing]
    forms: |
      you are using ptxas [\d.x]{1,12}, (?:but|which (?:is )?older)
        You are using ptxas 8.x, but TF requires ptxas 9.x (and strongly prefers >= 9.2.88). Compilation of XLA
      ptxas [\d.]{1,12} has a bug
        ptxas 12.3.103 has a bug that we think can affect XLA. Please use a different version.
  ptxas-fallback:
    means: [ptxas-missing, gpu-too-new]
    forms: |
      relying on driver to perform ptx compilation
        Relying on driver to perform ptx compilation. This message will be only logged once.
      failed to compile generated ptx with ptxas
        Failed to compile generated PTX with ptxas. Falling back to compilation by driver.
      we fallback to the nvidia driver for some compilation
        Your CUDA software stack is old. We fallback to the NVIDIA driver for some compilation. Update your CUDA
      ptxas exited with non-zero error code
        Internal: ptxas exited with non-zero error code 256, output:
      ptxas (?:returned an error during compilation|too old)
        ptxas returned an error during compilation of ptx to sass: 'INTERNAL: Failed to launch ptxas'
      subprocess\.cc:\d{1,4}\] call to createprocess failed
        E tensorflow/core/platform/windows/subprocess.cc:287] Call to CreateProcess failed. Error code: 2
  card-unknown-to-compiler:
    forms: |
      value '?sm_(\d\d?)(\d)a?'? is not defined for option
        nvcc fatal : Value 'sm_86' is not defined for option 'gpu-architecture'
      does not support (?:\.?target )?'?sm_(\d\d?)(\d)
        LLVM ERROR: PTX version 8.5 does not support target 'sm_120'. Minimum required PTX version is 8.7.
      ptxas does not support cc (\d\d?)\.(\d)
        Falling back to the CUDA driver for PTX compilation; ptxas does not support CC 8.9
      unknown compute capability \((\d\d?), (\d)\)
        Unknown compute capability (8, 6) .Defaulting to telling LLVM that we're compiling for sm_75
      'sm_(\d\d?)(\d)a?' is not a recognized processor
        'sm_120' is not a recognized processor for this target (ignoring processor)
  out-of-memory:
    forms: |
      out of memory while trying to allocate
        (0) Resource exhausted: Out of memory while trying to allocate 68852648264 bytes.
