# What conda, mamba and micromamba print when they install TensorFlow, or fail to. pip.yaml explains most of the messages.
format: 1
messages:
  install-asked:
    forms: |
      (?:conda|mamba) create [^\n]{1,200}?\btensorflow(?:-gpu)?(?![\w-])(==?\d[\d.\*]{0,10})?(?![^\n]{0,200}\btensorflow)
        conda create -n tensorflow python=3.12 tensorflow=2.10
      (?:─|\n-) tensorflow(?:-gpu)?(?: ?(==?\d[\d.\*]{0,10})|(?= =\*| is not|\n))
        └─ tensorflow =2.10 * is not installable because there are no viable options
      needed by tensorflow(?:-gpu|-base)?-(\d\.\d\d?)
        - nothing provides __cuda needed by tensorflow-2.7.0-cuda102py310hcf4adbc_0
  install-done:
    forms: |
      executing transaction:[^\n]{1,40}done
        Executing transaction: ...working... done
      transaction finished
        Transaction finished
  install-stopped:
    forms: |
      could not solve for environment specs
        critical libmamba Could not solve for environment specs
      encountered problems while solving
        LibMambaUnsatisfiableError: Encountered problems while solving:
      unsatisfiableerror: the following specifications
        UnsatisfiableError: The following specifications were found to be incompatible with each other:
  not-in-channels:
    forms: |
      the following packages are not available from current channels
        PackagesNotFoundError: The following packages are not available from current channels:
      resolvepackagenotfound:
        ResolvePackageNotFound:
      does not exist \(perhaps a
        └─ tensorflow-gpu =2.14 * does not exist (perhaps a typo or a missing channel).
  conda-sees-no-driver:
    forms: |
      nothing provides __cuda
        - nothing provides __cuda needed by tensorflow-2.7.0-cuda102py310hcf4adbc_0
      __cuda[^\n]{0,20}, which is missing on the system
        └─ __cuda =* *, which is missing on the system.
  conda-python:
    forms: |
      tensorflow(?:-gpu|-base)?(?: [^\n]{1,100})? (?:would require|it requires)\n[^\w\n]{1,40}python(?:_abi)? [^\n]{1,60}which conflicts
        ├─ tensorflow 2.10.0 would require
        │ └─ python_abi =3.10 *_cp310, which conflicts with any installable versions previously reported;
      python [=\d.\*]{1,12}(?: \*{1,2})? is not installable because it conflicts
        └─ python =3.12 * is not installable because it conflicts with any installable versions previously reported.
      package tensorflow-\S{1,60} requires python[^\n]{1,60}but none of the providers
        - package tensorflow-2.10.0-cpu_py310hd1aba9c_0 requires python_abi 3.10.* *_cp310, but none of the providers can be installed
      tensorflow(?:-gpu)?\S{0,12} -> python\[version=[^\n]{1,200}\nyour python:
        - tensorflow -> python[version='3.5.*|3.6.*|3.7.*']
        Your python: python=3.8
  other-platform:
    forms: |
      platform: (osx-\w{2,5}|linux-aarch64)
        Platform: osx-arm64
  linux:
    forms: |
      platform: linux-64
        Platform: linux-64
  windows:
    forms: |
      platform: win-64
        Platform: win-64
