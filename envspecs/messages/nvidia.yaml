# The messages that gpuenv reads in logs about NVIDIA's libraries, the driver and the card.
# `Message` in provisioner/catalog/causes.py explains each field.
# Each line of `forms` is a regular expression in lower case. A space also matches a line break, ' is any quote,
# and {lib} is a library's file name. Every repeat is bounded, which keeps the time linear.
# A form that starts with plain letters is found about ten times sooner than one that starts with a choice.
format: 1
messages:
  # What loaded.
  opened:
    forms: |
      successfully opened (?:dynamic|cuda) library '?{lib}
  not-opened:  # but not a file that only TensorRT asks for
    forms: |
      could not (?:load dynamic|dlopen) library '?{lib}
      couldn't open cuda library '?{lib}
      could not dlopen dso: {lib}
      (?:could not|cannot|can't|couldn't) find '?{lib}
      could not (?:load|locate) (?:library )?'?{lib}
      (?<!nvinfer\.so\..';\sdlerror:\s)(?<!_plugin\.so\..';\sdlerror:\s)(?<!lib){lib}'?:? cannot open shared object
      dlerror: {lib} not found
      (?<![\w/\\])(?<!dlerror:\s)(?<!version\s)(?<!version\s'){lib}'? not found
      error while loading shared libraries: {lib}: (?!file too|invalid elf)
      importerror: {lib}: (?!undefined|symbol|version|file too|invalid elf)
      {lib}, needed by \S{1,300} not found
      (?<!lib){lib}'? => not found
      (?<!lib){lib}'? was not found
      (?<!lib){lib}'? is missing
      importerror:? {lib}\.?(?=\n| \w|')
  asked-by-cudnn:  # cuDNN's own words; it loads the cuBLAS of the CUDA that it was built for
    forms: |
      could not (?:load library|locate) ((?:lib)?cublas(?:lt)?(?:\.so\.\d\d|64_\d\d\.dll))
  libraries-skipped:
    means: [cuda-libs-missing, cuda-version-mismatch, cudnn-missing]
    since: 1.14
    forms: |
      cannot dlopen some gpu
      cannot dlopen all cuda libraries
      skipping registering gpu devices
  only-xla-gpu:  # this stand-in needs the driver alone
    forms: |
      device:xla_gpu:\d
      registered devices: \[cpu, ?(?:xla_cpu, ?)?xla_gpu\]
      '/xla_gpu:\d'
  no-runtime:  # its words blame the driver, but it is printed when cudart doesn't load
    means: [cuda-libs-missing, driver-missing]
    since: 2.12
    forms: |
      could not find cuda drivers on your machine
      error loading cuda libraries\. gpu will not be used
  runtime-stub:
    means: [cuda-libs-missing, cuda-version-mismatch]
    forms: |
      cudageterrorstring symbol not found
      ignore above cudart dlerror
  runtime-checked:  # the line of TensorFlow's own check, in a traceback that is cut before its message
    means: [cuda-libs-missing, cuda-version-mismatch]
    forms: |
      windll\(build_info\.cudart_dll_name\)
  cudnn-checked:
    means: [cudnn-missing, cudnn-version-mismatch]
    forms: |
      windll\(build_info\.cudnn_dll_name\)
      could not find cudnn \d
  cuda-part-missing:
    means: [cuda-libs-missing]
    forms: |
      could not load library libcudnn\S{0,30} error: lib(?:nvrtc|cublas|cuda\.so:)
      (?:non-ok-status|attempting to fetch value).{1,120}could not dlopen dso: (?:lib)?cupti
      couldn't open cuda library (?:lib)?cupti
      could not find cupti\w{1,60} ?in libcupti dso
      library not loaded: @rpath/libcu(?:dart|blas|fft|rand|solver)
  cudnn-part-missing:
    means: [cudnn-missing]
    forms: |
      unable to load any of \{libcudnn
      unable to load cudnn dso
      cudnn_status_sublibrary_loading_failed
      cannot load symbol cudnn
      could not find cudnn(?:create|getversion) in cudnn dso
      library not loaded: @rpath/libcudnn
      undefined symbol: cudnncreate\b
  cudnn-lacks-function:  # it got past the first call, so some cuDNN loads
    means: [cudnn-version-mismatch, cudnn-missing]
    forms: |
      could not find cudnn(?!create\b|getversion)\w{1,60}
      undefined symbol: cudnn(?!create\b|getversion)\w{1,60}
      version '?libcudnn\.so[.\d]{0,12}'? not found
  cudnn-sought:  # someone looked for cuDNN and found none, or uses an image that has none
    forms: |
      grep (?:-i )?'?(?:lib)?cudnn'?\n(?![^\n]{0,200}cudnn)
      cudnn(?:_version)?\.h'?: no such file
      cannot access \S{0,200}libcudnn
      not found: nvidia-cudnn
      nvidia/cuda:[\d.]{3,8}-(?:runtime|devel)
  cudnn-dependency:
    means: [zlib-missing, cudnn-missing]
    weak: no
    forms: |
      could not load library cudnn_cnn_infer64_8\.dll\.? error code:? (?:126|193)
  zlib:
    means: [zlib-missing]
    forms: |
      could not (?:locate|load library|find) '?zlibwapi
      zlibwapi\.dll'? (?:was |is )?(?:not found|missing)
      libz\.so[.\d]{0,8}: cannot open shared
      zlibwapi\.dll'?\.? (?:error code|please make sure)
      could not load dynamic library '?zlibwapi
  cudnn-aborts:  # an IDE shows the exit code, and may lose cuDNN's last words
    means: [zlib-missing, cudnn-missing]
    forms: |
      loaded cudnn version 8[3-9]\d\d\b.{0,400}(?:-1073740791|3221226505|0xc0000409)
  cudnn-needs-zlib:
    forms: |
      loaded cudnn version 8[3-9]\d\d\b
  host-died:  # all that an IDE or a notebook says of an abort
    forms: |
      kernel (?:has |appears to have |process )?(?:died|crashe[ds])
      kernelrestarter: restarting kernel
      (?:r session|rstudio|python|spyder)(?:\.exe)? (?:session )?(?:was |has )?(?:aborted|terminated|crashe[ds]|stopped working)
  mixed-libraries:
    means: [library-shadowed]
    forms: |
      libcu(?!dnn\.so\S{0,12} undefined symbol: cudnn)(?:dnn|blas|sparse|solver|fft)\w{0,30}\.so[.\d]{0,12}:? (?:undefined symbol|symbol \S{1,200} version)
      undefined symbol: \S{1,200} version libcu(?:dnn|blas)
      could not load library cudnn\w{1,30}\.dll\.? error code:? 127
      cudnn_status_(?:sublibrary_)?version_mismatch
      entry point \S{1,200} could not be located in the dynamic link library [^\n]{0,200}cu(?:dnn|blas)
  stub-driver:
    forms: |
      cuda_error_stub_library
      cuda driver is a stub library
      cuinit: unknown error \(34\)
  stub-answer:  # that of the stubs before CUDA 11, which a container without the driver loads too
    forms: |
      cuinit: (?:unknown error |curesult)\(-1\)
  stub-file:
    forms: |
      /stubs/libcuda\.so
  cudnn-refused:
    forms: |
      loaded runtime cudnn library: ([\d.]{1,12})(?: \([^)]{1,40}\))? but source was compiled with:? (\d[\d.]{0,10}\d)
      loaded cudnn library: (\d{4}) but source was compiled against (\d{4})
  brings-cudnn:  # these load a cuDNN of their own, and the first one in stays
    forms: |
      torch
      fastai
      mxnet
      paddle
  cudnn-must-match:  # the same message, without its versions
    forms: |
      loaded runtime cudnn library
      cudnn library major and minor version needs to match
      cudnn library needs to have matching major version
      upgrade your cudnn library
  file:
    forms: |
      (libcu[a-z_]{2,20}\.so(?:\.\d{1,3}){1,3})
      (cu[a-z_]{3,20}64_\d{1,3}\.dll)
  several-cudnns:
    forms: |
      cudnn64_\d\.dll(?: [\d/.: -]{1,30})?\n[a-z]:\\[^\n]{1,250}cudnn64_\d\.dll
      libcudnn\.so\.(\d) \(libc6[^\n]{1,250}\nlibcudnn\.so\.\1 \(libc6
      /libcudnn\.so\.(\d)\n/[^\n]{1,250}/libcudnn\.so\.\1\n
      /libcudnn\.so\.(\d)\.\d[\d.]{1,8}\n(?:/[^\n]{1,250}\n){0,30}/[^\n]{1,250}/libcudnn\.so\.\1\.\d
      cudnn64_\d\.dll [^\n]{0,40}\\system32
      system32\\cudnn64_\d\.dll
  cudnn-loaded:
    forms: |
      loaded cudnn version (\d{4,6})
  later-cusolver:  # CUDA 12's has the name of CUDA 11's, and gives itself away by what it needs
    forms: |
      libcudart\.so\.11\.0.{1,2500}libnvjitlink\.so\.12: cannot open
  damaged-file:
    forms: |
      (/[^\n;:']{1,300}/libcu[a-z_]{2,30}\.so[.\d]{0,12}): (?:file too short|invalid elf header|cannot read file data)
  cuda-refused:
    means: [cuda-version-mismatch]
    forms: |
      libcu(?!dnn)\w{2,12}\.so[.\d]{0,12}: version '?libcu\w{2,12}\.so[.\d]{0,12}'? not found

  # The driver.
  init-failed:
    forms: |
      failed call to cuinit:? ?(?:internal: )?(?:cuda error: )?(?:failed call to cuinit: )?([^\n]{0,60})
  no-device:
    forms: |
      cuda_error_no_device
      no cuda-capable device is detected
  no-kernel-module:
    forms: |
      kernel driver does not appear
      /proc/driver/nvidia/version does not exist
      no nvidia gpu device is present
      modprobe: (?:fatal|error): (?:module|could not insert) '?nvidia(?![\w-]{0,8}uvm)
  no-driver:
    forms: |
      nvidia driver was not detected
      found no nvidia driver on your system
      could not select device driver '' with capabilities
      nvidia-container-cli: initialization error: (?:nvml error: driver not loaded|load library failed)
      nvidia-smi has failed because it couldn't communicate
      kernel driver in use: nouveau
  no-libcuda:
    forms: |
      unable to find libcuda\.so dso
      windll\(build_info\.nvcuda_dll_name\)
      cuinit: (?:unknown error |curesult)\(303\)
      cuda_error_shared_object_init_failed
      libcuda\.so(?:\.1)?: file too short
  kernel-version:
    forms: |
      kernel reported version is: (\d{3}\.\d{1,3}(?:\.\d{1,3})?)
      kernel module (?:for \w{1,10} )?(\d{3}\.\d{1,3}(?:\.\d{1,3})?)
      kernel version seems to match dso: (\d{3}\.\d{1,3}(?:\.\d{1,3})?)
      possibly insufficient driver version: (\d{3}\.\d{1,3}(?:\.\d{1,3})?)
  libcuda-version:
    forms: |
      libcuda reported version is: (\d{3}\.\d{1,3}(?:\.\d{1,3})?)
      libnvidia-fatbinaryloader\.so\.(\d{3}\.\d{1,3}(?:\.\d{1,3})?): cannot open
  stated-driver:
    forms: |
      driver(?: version)?(?: is)?:? v?([3-9]\d\d\.\d{2,3}(?:\.\d{1,3})?)\b
      驱动(?:程序)?(?:版本)?(?:是|为|:)? ?([3-9]\d\d\.\d{2,3})
  driver-mismatch:
    means: [driver-library-mismatch]
    forms: |
      does not match dso version
      cuda_error_system_driver_mismatch
      unsupported display driver ?/ ?cuda driver combination
      driver/library version mismatch
      cuda_error_compat_not_supported_on_device
      forward compatibility was attempted on non supported hw
      cuinit: unknown error \(80[34]\)
      nvrm: api mismatch
      importerror: libnvidia-fatbinaryloader\.so[.\d]{1,12}: cannot open
  driver-insufficient:
    forms: |
      cuda driver version is insuff
      driver version is insufficient for cuda
      cuda_?error_?insufficient_?driver
  driver-behind:
    means: [driver-too-old]
    forms: |
      cuda_?error_?unsupported_?ptx_?version
      ptx was compiled with an unsupported toolchain
      unsatisfied condition: (?:cuda ?>=|brand = tesla|driver ?>=)
      api call is not supported in the installed cuda driver
      nvidia driver on your system is too old
      built for nvidia driver release [\d.]{3,10} or later, but
      cuda_error_call_requires_newer_driver
      this container requires nvidia driver release
      could not find cu\w{1,60} ?in libcuda dso
      undefined symbol: cu(?:deviceprimaryctx|launchcooperative|stream|mem)\w{1,40}
  runtime-refused:  # CUDA 11.0's words for a driver that is too old; a forked process gets them too
    means: [driver-too-old, driver-failed]
    forms: |
      cudagetdevice\(\) failed\. status: initialization error
  driver-doubted:
    forms: |
      possibly insufficient driver version
  visible-devices:
    forms: |
      cuda_visible_devices'?\]? ?= ?'([\w, -]{0,80})'
      cuda_visible_devices=(-?\d[\d,]{0,40}|nodevfiles|none|(?=\s))
      cuda_visible_devices(?::| is set to) '?(-?\d[\d,]{0,40}|nodevfiles|none)
      cuda_visible_devices is set to (?:an )?()empty
      echo \$cuda_visible_devices\n(-?\d[\d,]{0,40})\n
      echo %cuda_visible_devices%\n(-?\d[\d,]{0,40})\n
      env:cuda_visible_devices\n(-?\d[\d,]{0,40})\n
      printenv cuda_visible_devices\n(-?\d[\d,]{0,40})\n
      cuda_visible_devices'(?:\]|\)|\]\)|\)\))\n(?:out ?\[\d{1,4}\]: |\[1\] )?'?(-?\d[\d,]{0,40}|(?='\n))
      'cuda_visible_devices'[:,] '([\d,-]{0,40})'
  hidden-otherwise:
    forms: |
      set_visible_devices\((?:\[\]|list\(\)), ?'gpu'
      device_count ?= ?\{ ?'gpu' ?: ?0
      nvidia_visible_devices[=:] ?'?(?:void|none)
  in-a-job:  # a cluster shows a job only the cards that it asked for
    forms: |
      #sbatch
      srun -
      #pbs -
      #bsub -

  # The card.
  card:
    forms: |
      name: ([\w ()./-]{2,60}?),? (?:pci bus id: \S{1,20} )?compute ?capability: (\d\d?)\.(\d)
      name: ([\w ()./-]{2,60}?) major: (\d\d?) minor: (\d)
      streamexecutor device \(\d{1,2}\): ([\w ()./-]{2,60}?), compute capability (\d\d?)\.(\d)
  card-named:
    forms: |
      name: ([\w ()./-]{2,60}?), pci bus id
  card-stated:
    forms: |
      (rtx ?a?\d{3,4}(?: ?(?:ti|super))?)\b
      (gtx ?\d{3,4}m?(?: ?(?:ti|super))?)\b
      (geforce (?:gt ?|mx ?)?\d{3}(?:mx?)?)\b
      (quadro [kmpt]\d{3,4}m?)\b
      (tesla [kmptv]\d{1,3}[cm]?)\b
      (gt(?<![\w&-]gt) ?(?:[4-7]\d0m?x?|1030))\b
      (titan (?:rtx|xp|x|v))\b
      ([ahpv]100)(?<![\w./:-]....)\b
      (a10g)(?<![\w./:-]....)\b
      (l40s)(?<![\w./:-]....)\b
      (a[2-6][05]00)(?<![\w./:-].....)\b
      (?:nvidia|geforce|gpu:?) ([1-5]0[5-9]0(?: ?(?:ti|super))?|a[134]0|a16|[lt]4|l40|k80)\b(?![.:]\d| ?mi?b)
      ([1-5]0[5-9]0 ?ti)(?<!\d{5}ti)\b
  card-numbered:  # "my 3090"
    forms: |
      (?:\b(?:my|an?|using|on) |^)([2-5]0[6-9]0)\b(?![.:,]\d| ?(?:[mg]i?b|x|by|\*)| (?!gpus|cards)[a-z]{3,12}s\b)
      (?<![\w.:=-])([2-5]0[6-9]0) ?(?:gpu|显卡|graphics|card|laptop)
  card-new:  # a post that names two cards is about this one
    forms: |
      (?:\bnew(?: one| pc| computer| machine| laptop)?(?: has| with|, which has)?|(?:upgraded?|switched) to) (?:an? |the )?(?:nvidia )?(?:geforce )?((?:rtx ?)?(?:[2-5]0[5-9]0|a[2-6][05]00))\b(?![.:,]\d| ?(?:[mg]i?b|x|by|\*)| (?:samples|images|steps|rows))
  capability-stated:
    forms: |
      compute capability(?: is|:| of)? (\d\d?)\.(\d)\b
  card-ignored:
    means: [gpu-too-old]
    forms: |
      minimum required cuda capability is
      ignoring (?:visible )?gpu device(?!.{0,400}(?:core|multiprocessor) count)
      gpu, which is not supported by this container
      is of insufficient compute capability
      does not meet minimum required compute capability
  no-usable-card:
    means: [gpu-too-old, gpu-memory]
    forms: |
      no supported devices found for platform cuda
  gpu-operation-unknown:  # its first line alone; the next ones list the devices
    means: [cpu-only-build, cuda-libs-missing]
    forms: |
      no opkernel was registered to support op '?(?:cudnn|nccl)(?!.{0,600}registered devices)
  card-too-recent:
    means: [gpu-too-new]
    forms: |
      gpu, which is not yet supported in this version of the container
  no-kernels:
    forms: |
      no kernel image is available
      device kernel image is invalid
      cuda_error_no_binary_for_gpu
      cuda_error_invalid_(?:ptx|image)
      invalid device function
      cudnn_status_arch_mismatch
      cublas_status_arch_mismatch
  card-lacks-feature:
    forms: |
      status_arch_mismatch
  launch-failed:  # all that a traceback keeps of a kernel that didn't load
    means: [gpu-too-new, driver-too-old]
    forms: |
      cu(?:launchkernel|modulegetfunction)\(.{1,200}failed with 'cuda_error_invalid_handle
      failed to load ptx text as a module
      failed to load in-memory cubin
      cannot be compiled to future architecture
  handle-invalid:  # a kernel that didn't load, on a card that the release has no code for
    forms: |
      cuda_error_invalid_handle
  kernels-compiled:
    since: 2.4
    forms: |
      not built with cuda kernel binaries compatible with compute capability (\d\d?)\.(\d)
  kernels-awaited:  # the same message, without its card
    means: [gpu-too-new]
    weak: yes
    forms: |
      (?<!\d\.\s)cuda kernels will be jit-compiled from ptx
  card-unknown-to-compiler:
    forms: |
      value '?sm_(\d\d?)(\d)a?'? is not defined for option
      ptxas does not support cc (\d\d?)\.(\d)
      unknown compute capability \((\d\d?), (\d)\)
      'sm_(\d\d?)(\d)a?' is not a recognized processor
      does not support (?:\.?target )?'?sm_(\d\d?)(\d)
      unknown compute capability (\d\d?)\.(\d)
  gpu-created:
    forms: |
      created (?:tensorflow )?device \(?\S{0,60}gpu:\d
      creating tensorflow device \(/\S{0,20}gpu:\d
      physicaldevice\(name='?/physical_device:gpu:\d
      name: '/(?:device:)?gpu:\d
      found gpu at: /device:gpu
      gpu_device_name\(\)\)? (?:out ?\[\d{1,4}\]: |\[1\] )?'?/device:gpu:\d
      default gpu device: ?/device:gpu
      logicaldevice\(name='?/device:gpu:\d
      executing op \w{1,60} in device \S{0,60}device:gpu:\d
  gpu-count:
    forms: |
      num gpus ?[:=] ?(\d{1,2})\b
      gpus? available ?[:=]? ?'?,? ?(\d{1,2}|true|false)\b
      is_gpu_available\([^)]{0,60}\)\)? (?:out ?\[\d{1,4}\]: |\[1\] )?(true|false)
      (\d{1,2}) physical gpus?,
      (?:number of|num) gpus(?: detected| found)?:? (\d{1,2})\b
      len\(tf\.config\.[\w.]{0,14}list_physical_devices\('gpu'\)\)\)?\n(\d{1,2})\n
  gpu-none:
    forms: |
      physical_devices\('gpu'\)\)?'? (?:out ?\[\d{1,4}\]: )?(?:\[\]|list\(\))
      gpus?(?: available| devices| found)?: (?:\[\]|none detected)
      gpu device not found
      \[physicaldevice\(name='/physical_device:cpu:0', device_type='cpu'\)\]
      device mapping: no known devices
      registered devices: \[cpu(?:, ?xla_[cg]pu){0,2}\]
      available devices(?: are|:) \[? ?/job:\S{1,60}cpu:0(?:, \S{1,60}xla_[cg]pu:\d){0,9} ?[\]\n]
      gpu_device_name\(\) (?:out ?\[\d{1,4}\]: |\[1\] )?''
      no gpu devices available on machine
      \ngpu(?: is|:) not available
      \nno gpus? (?:found|detected|available)
      assertionerror: not enough gpu hardware devices
      \[physicaldevice\(name='/physical_device:cpu:0', device_type='cpu'\)(?:, physicaldevice\(name='/physical_device:xla_[cg]pu:\d', device_type='xla_[cg]pu'\)){1,9}\]
      \[name: '/(?:device:)?cpu:0'(?:(?!(?<!xla_)gpu:)[^\]]){1,1500}\]
      gpu_device_name\(\)'? (?:gives|returns|prints) (?:an )?(?:empty|'')
      physical_devices\('gpu'\)\)?'? (?:gives|returns|prints|shows|outputs) (?:an )?(?:empty|'?\[\])
      is_gpu_available\(\)\)?'? (?:gives|returns|prints|is) '?false
      \[u?'/(?:device:)?cpu:0'(?:, u?'/device:xla_[cg]pu:\d'){0,9}\]
      list_local_devices[()']{0,4} (?:only (?:shows|lists|gives|returns)|(?:shows|lists|gives|returns) only) (?:the |my )?(?:/device:|/)?cpu
      device:gpu:0 unknown device
      this machine only has: \[u?'/cpu:0'(?:, u?'/xla_[cg]pu:\d'){0,17}\]
  empty-list:
    forms: |
      \n(?:\[\]|list\(\))\n

  # An operation fails.
  out-of-memory:
    means: [gpu-memory]
    forms: |
      cuda_error_out_of_memory
      cu(?:blas|dnn|solver|sparse|fft)_(?:status_)?alloc_failed
      oom when allocating tensor(?!.{0,250}by allocator (?:mkl)?cpu)
      \(gpu_\d{1,2}_bfc\) ran out of memory(?!.{0,200}this is not a failure)
      status: out of memory
      cudaerrormemoryallocation
      out of memory while trying to allocate
      resourceexhaustederror.{0,200}failed to allocate memory
      dst tensor is not initialized
      failed to allocate [\d.]{1,10}[kmg]i?b? \(\d{1,15} bytes\) from device
      cuda runtime error: out of memory
      resource[ _]exhausted:? (?:out of memory|failed to allocate)
      failed to allocate request for [\d.]{1,10}[kmg]ib \(\d{1,15}b\) on device
      cudamalloc(?:async)? failed to allocate
  exhausted:  # of some memory; a cut log may not say whose
    forms: |
      resource ?exhausted ?error
      list of allocated tensors when oom happens
      if the cause is memory fragmentation(?!.{0,200}this is not a failure)
      not (?:have )?enough gpu memory
      sum total of in-use chunks
      ran out of memory trying to allocate(?!.{0,200}this is not a failure)
      resource[ _]exhausted: oom
      oom when allocating
      ran out of gpu memory
  session-failed:  # the line that says why goes to the console, and a notebook doesn't show it
    means: [gpu-memory, driver-too-old]
    forms: |
      internalerror: failed to create session
      failed copying input tensor from \S{1,80} to \S{1,80}gpu:\d
  host-exhausted:
    forms: |
      by allocator (?:mkl)?cpu
      allocator \((?:mkl)?cpu\)
      memoryerror
      too many open files
      no space left on device
      disk quota exceeded
      in memory space [hv][bm]e?m
      output buffer\(size
  memory-free:
    forms: |
      memory usage: (\d{1,15}) bytes free
  handle-failed:
    means: [gpu-memory, cudnn-version-mismatch, driver-too-old]
    forms: |
      could not create cudnn handle
      cudnn library could not create a handle
      failure to initialize cublas may be due to
      failed to create cublas handle
      (?<!plugin\):\sinternal:\scudnn\serror:\s)cudnn_status_(?:internal_error|not_initialized)
      cublas_status_not_initialized
      failed to create cusolverdn instance
      could not destroy cudnn handle
  operation-failed:
    means: [gpu-memory, cudnn-version-mismatch, gpu-too-new]
    forms: |
      failed to get convolution algorithm
      blas x?s?gem[mv](?:batched)? launch failed
      cu(?:blas|dnn)_status_execution_failed
      without blas support
      no algorithm worked
      fail to find the dnn implementation
      cudnn launch failure
      check failed: stream->parent\(\)->get(?:convolve|blasgemm)algorithms
      failed to call thenrnn(?:for|back)ward
      failed to run cublas routine
      failed blas call
      cudnn failed to initialize
  product-failed:  # what an old cuBLAS says on a new card
    forms: |
      failed to run cublas routine
      cublas_status_execution_failed
      blas x?s?gem[mv](?:batched)? launch failed
  product-crashed:  # cuBLAS had the memory to start, and its GPU code then failed
    forms: |
      cublas_status_execution_failed
  not-a-number:
    forms: |
      loss(?::| =)? nan\b
      model diverged with loss = nan
  no-dnn:
    means: [cudnn-version-mismatch, cudnn-missing, gpu-memory]
    forms: |
      dnn library (?:is not found|initialization failed)
      no dnn (?:support for stream|in stream executor)
      without dnn support
      autotuner could not find any supported configs
  filter-refused:  # the earliest releases didn't check cuDNN's version
    means: [cudnn-version-mismatch, cuda-version-mismatch]
    forms: |
      could not set cudnn filter descriptor: cudnn_status_bad_param
  transform-failed:  # error 5 is what cuFFT before CUDA 11.8 says on a later card
    means: [gpu-too-new, gpu-memory]
    forms: |
      failed to make cufft batched plan: ?5\b
  context-refused:  # for a reason that the driver names, and that isn't memory or another program
    means: [driver-failed]
    forms: |
      cudeviceprimaryctxretain: cuda_error_(?:not_supported|ecc_uncorrectable|system_not_ready|operating_system)
  no-context:
    means: [gpu-memory, driver-failed]
    forms: |
      cuda-capable devices?(?:\(s\))? (?:is/)?are busy or unavailable
      failed call to cudeviceprimaryctxretain
      could not allocate pinned host memory
  libdevice:
    means: [libdevice-missing]
    forms: |
      libdevice not found
      not found at \./libdevice
      libdevice is required by this hlo module
      libdevice\.(?:10|compute_\d\d\.10)\.bc'? (?:was )?not found
      error: can't find libdevice directory
      can't find libdevice directory.{1,2500}jit compilation failed
      libdevice\.\S{1,20}bc[:\d-]{1,8} could not open input file
  libdevice-warning:  # before those of ptxas, which has a fallback
    means: [libdevice-missing]
    weak: yes
    forms: |
      can't find (?:libdevice directory|directory containing cuda libevice)
      you can choose the search directory by setting xla_gpu_cuda_data_dir
  jit-failed:
    means: [libdevice-missing, ptxas-missing]
    forms: |
      jit compilation failed
  ptxas:
    means: [ptxas-missing]
    forms: |
      couldn't (?:invoke|find) \S{0,200}ptxas
      couldn't get ptxas(?:/nvlink)? version
      couldn't find a suitable version of ptxas
      can't find ptxas binary
      not[ _]found: \S{0,200}bin[/\\]ptxas
      no ptx compilation provider is available
      ptxas'?: (?:command )?not found
      couldn't (?:invoke|find a suitable version of) \S{0,200}nvlink
      'ptxas(?:\.exe)?' is not recognized as
      command 'ptxas' not found
      failed to launch \S{0,200}ptxas
      ptxas(?:\.exe)? --version returned
  old-ptxas:
    means: [ptxas-missing]
    forms: |
      you are using ptxas [\d.x]{1,12}, (?:but|which (?:is )?older)
      ptxas [\d.]{1,12} has a bug
  ptxas-fallback:
    means: [ptxas-missing, gpu-too-new]
    forms: |
      relying on driver to perform ptx compilation
      failed to compile generated ptx with ptxas
      we fallback to the nvidia driver for some compilation
      couldn't parse ptxas(?:/nvlink)? version
      ptxas exited with non-zero error code
      ptxas (?:returned an error during compilation|too old)
      unsupported \.version \d
      subprocess\.cc:\d{1,4}\] call to createprocess failed
