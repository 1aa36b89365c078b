# What TensorFlow prints while it loads its libraries and looks for cards.
format: 1
messages:
  opened:
    forms: |
      successfully opened (?:dynamic|cuda) library '?{lib}
        Successfully opened dynamic library libcuda.so.1 2026-04-03 10:28:10.493360: I
  not-opened:  # but not a file that only TensorRT asks for
    forms: |
      could not (?:load dynamic|dlopen) library '?{lib}
        Could not load dynamic library 'libcusolver.so.10'; dlerror: libcusolver.so.10
      couldn't open cuda library '?{lib}
        Couldn't open CUDA library libcupti.so. LD_LIBRARY_PATH: /usr/local/cuda-7.5/lib64
      (?:could not|cannot|can't|couldn't) find '?{lib}
        ImportError: Could not find 'cudart64_90.dll'. TensorFlow requires that this DLL be installed in a directory
      dlerror: {lib} not found
        Could not load dynamic library 'cudnn64_7.dll'; dlerror: cudnn64_7.dll not found
      could not dlopen dso: {lib}
        could not dlopen DSO: libcublas.so.10.0; dlerror: No such file or directory
  libraries-skipped:
    means: [cuda-libs-missing, cuda-version-mismatch, cudnn-missing]
    since: 1.14
    forms: |
      cannot dlopen some gpu
        Cannot dlopen some GPU libraries. Please make sure the missing libraries mentioned above are installed
      skipping registering gpu devices
        Skipping registering GPU devices...
  no-runtime:  # its words blame the driver, but it is printed when cudart doesn't load
    means: [cuda-libs-missing, driver-missing]
    since: 2.12
    forms: |
      could not find cuda drivers on your machine
        Could not find cuda drivers on your machine, GPU will not be used.
      error loading cuda libraries\. gpu will not be used
        Error loading CUDA libraries. GPU will not be used.
  runtime-stub:
    means: [cuda-libs-missing, cuda-version-mismatch]
    forms: |
      cudageterrorstring symbol not found
        cudaGetDevice() failed. Status: cudaGetErrorString symbol not found.
      ignore above cudart dlerror
        Ignore above cudart dlerror if you do not have a GPU set up on your machine.
  cudnn-checked:
    means: [cudnn-missing, cudnn-version-mismatch]
    forms: |
      windll\(build_info\.cudnn_dll_name\)
        ctypes.WinDLL(build_info.cudnn_dll_name)
  cuda-part-missing:
    means: [cuda-libs-missing]
    forms: |
      couldn't open cuda library (?:lib)?cupti
        Couldn't open CUDA library libcupti.so. LD_LIBRARY_PATH: /usr/local/cuda-7.5/lib64
  cudnn-part-missing:
    means: [cudnn-missing]
    forms: |
      unable to load cudnn dso
        Unable to load cuDNN DSO.
      could not find cudnn(?:create|getversion) in cudnn dso
        could not find cudnnCreate in cudnn DSO
  cudnn-lacks-function:  # it got past the first call, so some cuDNN loads
    means: [cudnn-version-mismatch, cudnn-missing]
    forms: |
      could not find cudnn(?!create\b|getversion)\w{1,60}
        could not find cudnnConvolutionBackwardData_v2 in cudnn DSO
  cudnn-refused:
    forms: |
      loaded runtime cudnn library: ([\d.]{1,12})(?: \([^)]{1,40}\))? but source was compiled with:? (\d[\d.]{0,10}\d)
        Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0
  cudnn-must-match:  # the same message, without its versions
    forms: |
      loaded runtime cudnn library
        Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0
  cudnn-loaded:
    forms: |
      loaded cudnn version (\d{4,6})
        Loaded cuDNN version 8100
  search-path:
    forms: |
      ld_library_path(?:: ?|=| is: ')(:?/[^\s;']{1,2000})
        LD_LIBRARY_PATH: :/usr/local/cuda-7.0/lib:/usr/local/cuda-7.0/lib64
  init-failed:
    forms: |
      failed call to cuinit:? ?(?:internal: )?(?:cuda error: )?(?:failed call to cuinit: )?([^\n]{0,60})
        failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected
  stub-answer:  # that of the stubs before CUDA 11, which a container without the driver loads too
    forms: |
      cuinit: (?:unknown error |curesult)\(-1\)
        failed call to cuInit: UNKNOWN ERROR (-1)
  no-kernel-module:
    forms: |
      kernel driver does not appear
        kernel driver does not appear to be running on this host (heron-vm): /proc/driver/nvidia/version does not
      no nvidia gpu device is present
        no NVIDIA GPU device is present: /dev/nvidia0 does not exist
  no-libcuda:
    forms: |
      unable to find libcuda\.so dso
        libcuda reported version is: Not found: was unable to find libcuda.so DSO loaded into this program
      cuinit: (?:unknown error |curesult)\(303\)
        failed call to cuInit: UNKNOWN ERROR (303)
  kernel-version:
    forms: |
      kernel reported version is: (\d{3}\.\d{1,3}(?:\.\d{1,3})?)
        kernel reported version is: 470.141.3
      possibly insufficient driver version: (\d{3}\.\d{1,3}(?:\.\d{1,3})?)
        Possibly insufficient driver version: 384.111.0
  libcuda-version:
    forms: |
      libcuda reported version is: (\d{3}\.\d{1,3}(?:\.\d{1,3})?)
        libcuda reported version is: 410.129.0
  driver-mismatch:
    means: [driver-library-mismatch]
    forms: |
      does not match dso version
        kernel version 384.130.0 does not match DSO version 375.66.0 -- cannot find
  runtime-refused:  # CUDA 11.0's words for a driver that is too old; a forked process gets them too
    means: [driver-too-old, driver-failed]
    forms: |
      cudagetdevice\(\) failed\. status: initialization error
        tensorflow.python.framework.errors_impl.InternalError: cudaGetDevice() failed. Status: initialization error
  driver-doubted:
    forms: |
      possibly insufficient driver version
        Possibly insufficient driver version: 384.111.0
  visible-devices:
    forms: |
      cuda_visible_devices(?::| is set to) '?(-?\d[\d,]{0,40}|nodevfiles|none)
        CUDA_VISIBLE_DEVICES is set to -1 - this hides all GPUs
      cuda_visible_devices is set to (?:an )?()empty
        CUDA_VISIBLE_DEVICES is set to an empty string - this hides all GPUs
  card:
    forms: |
      name: ([\w ()./-]{2,60}?),? (?:pci bus id: \S{1,20} )?compute ?capability: (\d\d?)\.(\d)
        pciBusID: 0000:42:00.0 name: GeForce RTX 2080 Ti computeCapability: 7.5
      name: ([\w ()./-]{2,60}?) major: (\d\d?) minor: (\d)
        name: GeForce GTX 1050 Ti major: 6 minor: 1 memoryClockRate(GHz): 1.62
      streamexecutor device \(\d{1,2}\): ([\w ()./-]{2,60}?), compute capability (\d\d?)\.(\d)
        StreamExecutor device (0): NVIDIA A100-PCIE-40GB, Compute Capability 8.0
  card-named:
    forms: |
      name: ([\w ()./-]{2,60}?), pci bus id
        Ignoring gpu device (device: 0, name: GRID K520, pci bus id: 0000:00:03.0)
  card-ignored:
    means: [gpu-too-old]
    forms: |
      minimum required cuda capability is
        with Cuda compute capability 3.0. The minimum required Cuda capability is 3.5.
      ignoring (?:visible )?gpu device(?!.{0,400}(?:core|multiprocessor) count)
        Ignoring gpu device (device: 0, name: GRID K520, pci bus id: 0000:00:03.0)
  no-usable-card:
    means: [gpu-too-old, gpu-memory]
    forms: |
      no supported devices found for platform cuda
        Internal: no supported devices found for platform CUDA
  kernels-compiled:
    since: 2.4
    forms: |
      not built with cuda kernel binaries compatible with compute capability (\d\d?)\.(\d)
        W: TensorFlow was not built with CUDA kernel binaries compatible with compute capability 12.0a
  kernels-awaited:  # the same message, without its card
    forms: |
      cuda kernels will be jit-compiled from ptx
        CUDA kernels will be jit-compiled from PTX, which could take 30 minutes or longer.
  no-avx:
    means: [cpu-no-avx]
    forms: |
      library was compiled to use \S{1,12} instructions
        The TensorFlow library was compiled to use AVX instructions, but these aren't available on your machine.
      dll load failed with error code (?:3221225501|-1073741795)
        ImportError: DLL load failed with error code -1073741795
  msvc:
    means: [msvc-runtime-missing]
    forms: |
      could not find (?:the dll\(s\) |module )?'?(?:msvcp|vcruntime)140
        ImportError: Could not find 'msvcp140.dll'. TensorFlow requires that this DLL be
      windll\(build_info\.msvcp_dll_name\)
        ctypes.WinDLL(build_info.msvcp_dll_name)
      importerror: [^\n]{0,80}'msvcp140(?:_1)?\.dll
        ImportError: Could not find 'msvcp140.dll'. TensorFlow requires that this DLL be
  runtime-failed:  # the last line of a failed import, often all that is pasted
    forms: |
      failed to load the native tensorflow runtime
        Failed to load the native TensorFlow runtime.
  wrapper-missing:  # on Windows, an old release says this after its DLL has failed to load
    forms: |
      no module named '?_pywrap_tensorflow
        ImportError: No module named '_pywrap_tensorflow'
  in-the-import:
    forms: |
      tensorflow[\\/]__init__\.py', line \d{1,5}, in <module>
        "C:\Users\dvega\miniconda3\envs\sonar\Lib\site-packages\tensorflow\__init__.py", line 45, in <module>
  log-on:
    forms: |
      i tensorflow/core/common_runtime/
        I tensorflow/core/common_runtime/gpu/gpu_device.cc:1613] Created device
  tensorflow:
    forms: |
      tensorflow
        I tensorflow/core/common_runtime/gpu/gpu_device.cc:1613] Created device
      keras
        -> 3418 original_keras_version = f.attrs['keras_version'].decode('utf8')
      \.cc:\d{1,5}\]
        I tensorflow/core/common_runtime/gpu/gpu_device.cc:1613] Created device
      tf(?<!\wtf)[.$]
        >>> sess = tf.Session(config=tf.ConfigProto(log_device_placement=True))
