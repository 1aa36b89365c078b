# What pip prints when it installs TensorFlow, or fails to. uv.yaml and conda.yaml add forms to these messages.
format: 1
messages:
  install-asked:  # the versions that were asked for, if any
    forms: |
      install (?:[^\n]{1,200}? )??'?tensorflow(?:[-_](?:gpu|cpu|intel))?(?![\w-])(?:\[and-cuda\])?'?((?:[<>~=!]=?\d[\d.\*]{0,10},?){0,3})
        pip install --upgrade "tensorflow[and-cuda]==2.16.1"
      collecting tensorflow(?:[-_](?:gpu|cpu))?(?:\[and-cuda\])?(?![\w-])((?:[<>~=!]=?\d[\d.\*]{0,10},?){0,3})
        Collecting tensorflow<2.11,>=2.4 (from -r requirements.txt (line 3))
  cpu-package-asked:
    forms: |
      (?:install|collecting|requirement|require) '?tensorflow[-_]cpu(?![\w-])
        Collecting tensorflow-cpu==2.5.3
  install-done:
    forms: |
      successfully installed [^\n]{0,3000}?\btensorflow(?:[-_](?:gpu|cpu|intel))?-\d
        Successfully installed keras-2.10.0 tensorflow-2.10.1
  install-stopped:  # for whatever reason
    forms: |
      error: resolutionimpossible
        ERROR: ResolutionImpossible: for help visit
      error: (?:subprocess-exited-with-error|metadata-generation-failed|externally-managed-environment)
        error: metadata-generation-failed
      command errored out with exit status
        ERROR: Command errored out with exit status 1: python setup.py egg_info
      could not install packages due to an [^\n]
        ERROR: Could not install packages due to an OSError: [Errno 28] No space left on device
  no-distribution:  # the package, and the versions that were asked for
    forms: |
      could not find a version that satisfies the requirement ([\w.-]{1,60})(?:\[[\w,-]{1,40}\])?((?:[<>~=!]=?\d[\d.\*]{0,10},?){0,3})
        ERROR: Could not find a version that satisfies the requirement tensorflow==2.10.1 (from versions: 2.12.0)
      no matching distribution found for ([\w.-]{1,60})(?:\[[\w,-]{1,40}\])?((?:[<>~=!]=?\d[\d.\*]{0,10},?){0,3})
        ERROR: No matching distribution found for tensorflow
  versions-offered:
    forms: |
      \(from versions: (\d[\w., \n]{1,2400})\)
        (from versions: 2.16.0rc0, 2.16.1, 2.16.2)
  index-unreachable:
    forms: |
      retrying \(retry\(total=0,
        WARNING: Retrying (Retry(total=0, connect=None, read=None, redirect=None, status=None)) after connection broken
  gpu-stub:
    forms: |
      tensorflow[-_]gpu-2\.12\.0\.tar\.gz
        Using cached tensorflow-gpu-2.12.0.tar.gz (2.6 kB)
      the 'tensorflow-gpu' package has been removed
        The "tensorflow-gpu" package has been removed!
  extra-unmet:  # a package that and-cuda asks for
    forms: |
      (?:satisfies the requirement|distribution found for) ([\w.-]{1,60})[^\s;]{0,40}; extra == 'and-cuda'
        ERROR: No matching distribution found for tensorrt-libs==8.6.1; extra == "and-cuda"
  path-too-long:  # older pips give no hint, and only the length of the path tells
    forms: |
      does not have windows long path support enabled
        HINT: This error might have occurred since this system does not have Windows Long Path support enabled.
      could not install packages due to an \w{1,20}: \[errno 2\] no such file or directory: '[a-z]:\\[^'\n]{220}
        ERROR: Could not install packages due to an OSError: [Errno 2] No such file or directory: 'C:\\Users\\ada\\AppData\\Local\\Packages\\PythonSoftwareFoundation.Python.3.8_qbz5n2kfra8p0\\LocalCache\\local-packages\\Python38\\site-packages\\tensorboard_plugin_wit\\_vendor\\tensorflow_serving\\sources\\storage_path\\__pycache__\\file_system_storage_path_source_pb2.cpython-38.pyc'
  other-platform:  # one that gpuenv builds nothing for
    forms: |
      cp3\d\d?m?-(?:mac|many)(osx|linux\w{1,40}aarch64)\w{0,20}(?:\.\w{1,40})?\.whl
        Downloading tensorflow-2.16.1-cp311-cp311-macosx_12_0_arm64.whl (227.0 MB)
  windows:
    forms: |
      nvidia-nccl-cu\d\d[^\n]{1,100}\(from versions: (?:none|0\.0\.1\.dev\d)\)
        requirement nvidia-nccl-cu12==2.19.3; extra == "and-cuda" (from tensorflow[and-cuda]) (from versions: 0.0.1.dev5)
      windows long path support
        this system does not have Windows Long Path support enabled
