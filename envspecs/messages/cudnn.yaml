# What cuDNN prints.
format: 1
messages:
  not-opened:
    forms: |
      could not (?:load|locate) (?:library )?'?{lib}
        - Could not load 'cudart64_80.dll'. The GPU version of TensorFlow
  asked-by-cudnn:  # cuDNN's own words; it loads the cuBLAS of the CUDA that it was built for
    forms: |
      could not (?:load library|locate) ((?:lib)?cublas(?:lt)?(?:\.so\.\d\d|64_\d\d\.dll))
        Could not load library libcublasLt.so.12. Error: libcublasLt.so.12: cannot open shared object file: No such
  cuda-part-missing:
    forms: |
      could not load library libcudnn\S{0,30} error: lib(?:nvrtc|cublas|cuda\.so:)
        Could not load library libcudnn_cnn_infer.so.8. Error: libnvrtc.so: cannot open shared object file
  cudnn-part-missing:
    forms: |
      unable to load any of \{libcudnn
        Unable to load any of {libcudnn_ops.so.9.1.0, libcudnn_ops.so.9.1, libcudnn_ops.so.9, libcudnn_ops.so}
      cudnn_status_sublibrary_loading_failed
        CUDNN_STATUS_SUBLIBRARY_LOADING_FAILED
      cannot load symbol cudnn
        Invalid handle. Cannot load symbol cudnnCreateTensorDescriptor
  cudnn-dependency:
    means: [zlib-missing, cudnn-missing]
    weak: no
    forms: |
      could not load library cudnn_cnn_infer64_8\.dll\.? error code:? (?:126|193)
        Could not load library cudnn_cnn_infer64_8.dll. Error code 126
  zlib:
    means: [zlib-missing]
    forms: |
      could not (?:locate|load library|find) '?zlibwapi
        Could not locate zlibwapi.dll. Please make sure it is in your library path!
  cudnn-aborts:  # an IDE shows the exit code, and may lose cuDNN's last words
    means: [zlib-missing, cudnn-missing]
    forms: |
      loaded cudnn version 8[3-9]\d\d\b.{0,400}(?:-1073740791|3221226505|0xc0000409)
        Loaded cuDNN version 8400
        Process finished with exit code -1073740791 (0xC0000409)
  cudnn-needs-zlib:
    forms: |
      loaded cudnn version 8[3-9]\d\d\b
        Loaded cuDNN version 8900
  mixed-libraries:
    means: [library-shadowed]
    forms: |
      could not load library cudnn\w{1,30}\.dll\.? error code:? 127
        Could not load library cudnn_cnn_infer64_8.dll. Error code 127
      cudnn_status_(?:sublibrary_)?version_mismatch
        CUDNN_STATUS_SUBLIBRARY_VERSION_MISMATCH
  handle-failed:
    forms: |
      (?<!plugin\):\sinternal:\scudnn\serror:\s)cudnn_status_(?:internal_error|not_initialized)
        Could not create cudnn handle: CUDNN_STATUS_NOT_INITIALIZED
  cudnn-installed:
    forms: |
      define cudnn_major (\d) #?define cudnn_minor (\d\d?)
        #define CUDNN_MAJOR 7
        #define CUDNN_MINOR 4
      libcudnn\.so\.(\d\.\d\d?\.\d)
        libcudnn.so.8 -> libcudnn.so.8.9.7
