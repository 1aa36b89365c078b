# What NumPy prints, and what Python says of a NumPy that doesn't suit.
format: 1
messages:
  numpy-2:
    means: [numpy-mismatch]
    cap: numpy<2
    forms: |
      compiled using numpy 1\.x cannot be run
        A module that was compiled using NumPy 1.x cannot be run in
      _array_api not found
        AttributeError: _ARRAY_API not found
      modules will need time to support numpy 2
        We expect that some modules will need time to support NumPy 2.
      was removed in the numpy 2
        AttributeError: `np.float_` was removed in the NumPy 2.0 release. Use `np.float64` instead.
  numpy:
    means: [numpy-mismatch]
    forms: |
      numpy\._?core\._?(?:multiarray|umath|multiarray_umath) failed to import
        ImportError: numpy.core._multiarray_umath failed to import
      numpy(?<!warning: numpy)\.(?:dtype|ndarray|ufunc) (?:size changed|has the wrong size)
        ValueError: numpy.dtype size changed, may indicate binary incompatibility. Expected 96 from C header, got 88
      module '?numpy(?:\.core)?'? has no attribute
        AttributeError: module 'numpy.core' has no attribute 'numerictypes'
      module compiled against a[bp]i version
        RuntimeError: module compiled against API version a but this version of numpy is 9
      unable to convert function return value to a python type! the signature was (?:e )?\(\) -> handle
        TypeError: Unable to convert function return value to a Python type! The signature was
        () -> handle
      cannot import name '?\w{1,40}'? from '?numpy
        ImportError: cannot import name 'ComplexWarning' from 'numpy.core.numeric'
      numpy\.(?:core\.)?_dtypemeta'? object is not subscriptable
        TypeError: 'numpy._DTypeMeta' object is not subscriptable
      no module named '?numpy\.(?:_core|core\._multiarray_umath)
        ModuleNotFoundError: No module named 'numpy._core'
      importing the numpy c-extensions failed
        Importing the numpy C-extensions failed.
  numpy-symbolic:  # with NumPy 1.20, older releases pass it a tensor themselves
    means: [numpy-mismatch]
    cap: numpy<1.20
    forms: |
      cannot convert a symbolic (?:tf\.)?tensor \(\S{0,200}strided_slice\S{0,10} to a numpy array
        NotImplementedError: Cannot convert a symbolic Tensor (cond_2/strided_slice:0) to a numpy array.
      in _wrapreduction.{1,900}cannot convert a symbolic
        File "numpy/core/fromnumeric.py", line 86, in _wrapreduction
        NotImplementedError: Cannot convert a symbolic Tensor (mul_3:0) to a numpy array.
  numpy-alias:  # NumPy warns just before it raises; a program that only asks for the name goes on
    forms: |
      in the future 'np\.(?:object|bool|str|long)' will be defined
        FutureWarning: In the future `np.object` will be defined as the corresponding NumPy scalar.
