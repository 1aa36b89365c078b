# What uv prints when it installs TensorFlow, or fails to. pip.yaml explains the messages.
format: 1
messages:
  install-asked:
    forms: |
      (?:you require|project depends on) tensorflow(?:-(?:gpu|cpu))?(?![\w-])(?:\[and-cuda\])?((?:[<>~=!]=?\d[\d.\*]{0,10},?){0,3})
        And because you require tensorflow[and-cuda]==2.17.1, we can conclude that your requirements are unsatisfiable.
  install-done:
    forms: |
      \+ tensorflow(?:-(?:gpu|cpu|intel))?==\d
        + tensorflow==2.17.1
  install-stopped:
    forms: |
      no solution found when resolving
        error: No solution found when resolving dependencies
      failed to (?:download and )?build '
        error: Failed to build `h5py==2.10.0`
  no-distribution:
    forms: |
      only found wheels for '([\w.-]{1,60})' \(v\S{1,20}\) with the following python()
        hint: You require CPython 3.11 (`cp311`), but we only found wheels for `tensorflow` (v2.10.1) with the following Python ABI tags
      (tensorflow[\w-]{0,30})((?:[<>~=!]=?\d[\d.\*]{0,10},?){0,3}) ha(?:s|ve) no wheels with a matching python
        Because tensorflow==2.10.1 has no wheels with a matching Python ABI tag (e.g., `cp311`)
  gpu-stub:
    forms: |
      build '?tensorflow-gpu==2\.12\.0
        error: Failed to build `tensorflow-gpu==2.12.0`
  extra-unmet:
    forms: |
      because (?:there is no version of )?((?:nvidia|tensorrt)[\w-]{0,40}).{1,200}?tensorflow\[and-cuda\]\S{0,20} depends on
        Because tensorrt==8.6.1.post1 has no usable wheels and tensorflow[and-cuda]==2.15.0 depends on tensorrt==8.6.1.post1
  other-platform:
    forms: |
      matching platform tag \(e\.g\., '(?:mac|many)(osx|linux\w{1,40}aarch64)
        has no wheels with a matching platform tag (e.g., `macosx_14_0_arm64`)
  windows:
    forms: |
      matching platform tag \(e\.g\., 'win_
        has no wheels with a matching platform tag (e.g., `win_amd64`)
