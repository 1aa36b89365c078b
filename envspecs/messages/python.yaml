# What Python itself prints.
format: 1
messages:
  traceback:
    forms: |
      traceback \(most recent call last\)
        ResourceExhaustedError Traceback (most recent call last)
  raised:
    forms: |
      traceback
        InvalidArgumentError (see above for traceback): CPU BiasOp only supports NHWC.
      error\b
        ImportError: DLL load failed: The specified module could not be found.
  last-words:
    forms: |
      \n(?:[a-z_.]{1,60}\.)?[a-z]{2,40}(?:error|exception): [^\n]
        ImportError: DLL load failed: The specified module could not be found.
      fatal python error
        Fatal Python error: Segmentation fault
  host-exhausted:
    forms: |
      memoryerror
        Resource exhausted: MemoryError: Unable to allocate 184. MiB for an array with shape (64, 26, 26, 3, 371) and
  python:
    forms: |
      python
        ensorflow\python\pywrap_tensorflow.py", line 18, in swig_import_helper
      \.py\b
        C:\conda\envs\my_root\lib\site-packages\h5py\__init__.py in <module>()
  python-version:
    forms: |
      python ?([23])\.?(\d\d?)(?=[\\/]|\.\d)
        Python 3.6.0 |Continuum Analytics, Inc.| (default, Dec 23 2016, 12:22:00)
  store-python:
    forms: |
      ((?:windowsapps|packages)[\\/]{1,2}pythonsoftwarefoundation\.python[\w.]{0,80})
        File "C:\Users\PC 4\AppData\Local\Packages\PythonSoftwareFoundation.Python.3.10_qbz5n2kfra8p0
      (?<!python\.exe\n)([a-z]:[\\/]users[\\/][^\n:]{1,80}windowsapps[\\/]python[\d.]{0,5}\.exe)
        C:\Users\ines\AppData\Local\Microsoft\WindowsApps\python.exe
  windows:
    forms: |
      \\site-packages
        C:\conda\envs\my_root\lib\site-packages\h5py\__init__.py in <module>()
      on win32
        Jul 20 2017, 12:30:02) [MSC v.1900 64 bit (AMD64)] on win32
      \\python\.exe
        C:\Users\ines\AppData\Local\Microsoft\WindowsApps\python.exe
  linux:
    forms: |
      /lib/python\d
        name 'builder' from 'google.protobuf.internal' (/usr/local/lib/python3
      on linux
        Python 3.11.5 (main, Sep 11 2023, 13:54:46) [GCC 11.2.0] on linux
