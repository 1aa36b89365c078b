# What the system says when it can't load a library.
format: 1
messages:
  not-opened:
    forms: |
      (?<!nvinfer\.so\..';\sdlerror:\s)(?<!_plugin\.so\..';\sdlerror:\s)(?<!lib){lib}'?:? cannot open shared object
        ImportError: libcuda.so.1: cannot open shared object file: No such file or directory
      importerror: {lib}: (?!undefined|symbol|version|file too|invalid elf)
        ImportError: libcuda.so.1: cannot open shared object file: No such file or directory
      (?<!lib){lib}'? => not found
        libcudnn.so.7 => not found
      (?<!lib){lib}'? was not found
        The code execution cannot proceed because cudart64_110.dll was not found.
  damaged-file:
    forms: |
      (/[^\n;:']{1,300}/libcu[a-z_]{2,30}\.so[.\d]{0,12}): (?:file too short|invalid elf header|cannot read file data)
        dlerror: /usr/local/cuda/lib64/libcudnn.so.7: file too short
  no-libcuda:
    forms: |
      libcuda\.so(?:\.1)?: file too short
        ImportError: /usr/lib/x86_64-linux-gnu/libcuda.so.1: file too short
  libcuda-version:
    forms: |
      libnvidia-fatbinaryloader\.so\.(\d{3}\.\d{1,3}(?:\.\d{1,3})?): cannot open
        ImportError: libnvidia-fatbinaryloader.so.375.51: cannot open shared object file
  driver-mismatch:
    forms: |
      importerror: libnvidia-fatbinaryloader\.so[.\d]{1,12}: cannot open
        ImportError: libnvidia-fatbinaryloader.so.375.51: cannot open shared object file
  later-cusolver:  # CUDA 12's has the name of CUDA 11's, and gives itself away by what it needs
    forms: |
      libcudart\.so\.11\.0.{1,2500}libnvjitlink\.so\.12: cannot open
        Successfully opened dynamic library libcudart.so.11.0
        I tensorflow/stream_executor/platform/default/dso_loader.cc:49] Successfully opened dynamic library libcublas.so.11
        I tensorflow/stream_executor/platform/default/dso_loader.cc:49] Successfully opened dynamic library libcufft.so.10
        I tensorflow/stream_executor/platform/default/dso_loader.cc:49] Successfully opened dynamic library libcurand.so.10
        W tensorflow/stream_executor/platform/default/dso_loader.cc:60] Could not load dynamic library 'libcusolver.so.11'; dlerror: libnvJitLink.so.12: cannot open
  mixed-libraries:
    forms: |
      libcu(?!dnn\.so\S{0,12} undefined symbol: cudnn)(?:dnn|blas|sparse|solver|fft)\w{0,30}\.so[.\d]{0,12}:? (?:undefined symbol|symbol \S{1,200} version)
        OSError: /home/pia/envs/tf/lib/python3.10/site-packages/nvidia/cublas/lib/libcublas.so.11: symbol cublasLtHSHMatmulAlgoInit, version
  cudnn-lacks-function:
    forms: |
      undefined symbol: cudnn(?!create\b|getversion)\w{1,60}
        /usr/local/cuda/lib64/libcudnn.so: undefined symbol: cudnnConvolutionBackwardData_v3
      version '?libcudnn\.so[.\d]{0,12}'? not found
        libcudnn.so.7: version `libcudnn.so.7' not found
  cuda-refused:
    means: [cuda-version-mismatch]
    forms: |
      libcu(?!dnn)\w{2,12}\.so[.\d]{0,12}: version '?libcu\w{2,12}\.so[.\d]{0,12}'? not found
        /usr/local/cuda/lib64/libcublas.so.10.0: version `libcublas.so.10.0' not found
  zlib:
    forms: |
      libz\.so[.\d]{0,8}: cannot open shared
        libz.so.1: cannot open shared object file: No such file or directory
  libstdcxx:
    means: [libstdcxx-too-old]
    forms: |
      glibcxx_[\d.]{1,10}'? not found
        ImportError: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found
      cxxabi_[\d.]{1,10}'? not found
        ImportError: /lib64/libstdc++.so.6: version `CXXABI_1.3.9' not found
      libstdc\+\+\.so\.6: [^\n]{0,20}(?:glibcxx|cxxabi)_\d
        ImportError: /lib64/libstdc++.so.6: version `GLIBCXX_3.4.29' not found
      version (?:glibcxx|cxxabi)_[\d.]{1,10} not defined in file
        version GLIBCXX_3.4.21 not defined in file libstdc++.so.6 with link time reference
      undefined symbol: _zst28__throw_bad_array_new_length
        undefined symbol: _ZSt28__throw_bad_array_new_lengthv
  glibc:
    means: [glibc-too-old]
    forms: |
      glibc_2[\d.]{1,10}'? not found
        ImportError: /lib64/libc.so.6: version `GLIBC_2.17' not found
  msvc:
    forms: |
      vcruntime140(?:_1)?\.dll'? (?:was not found|is missing)
        The code execution cannot proceed because VCRUNTIME140_1.dll was not found.
      msvcp140(?:_1)?\.dll'? (?:was not found|is missing)
        The code execution cannot proceed because MSVCP140.dll was not found.
      faulting module name: msvcp140
        Faulting module name: MSVCP140.dll, version: 14.24.28127.4
  dll-failed:
    forms: |
      dll load failed(?: while importing (\w{1,60}))?
        ImportError: DLL load failed: The specified module could not be found.
  dll-not-started:  # Windows error 1114
    forms: |
      initiali[sz]ation routine failed
        _pywrap_tensorflow_internal: A dynamic link library (DLL) initialization routine failed.
      dll load failed[^\n]{1,160}(?:ini[ct]iali[sz]|inizializ|inicjowan|initier|alustus|ba.latma|初始化|初期化|초기화|инициализ|ініціаліз)
        ImportError: DLL load failed: A dynamic link library (DLL) initialization routine failed
