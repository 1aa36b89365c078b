# What h5py and HDF5 print, and what Keras says of an h5py that doesn't suit.
format: 1
messages:
  h5py:
    means: [h5py-mismatch]
    forms: |
      h5py is running against hdf5
        UserWarning: h5py is running against HDF5 1.10.7 when it was built against 1.14.2, this may cause problems
      hdf5 library version mismatched
        Warning! *HDF5 library version mismatched error*
      from \. import _errors.{1,200}importerror: dll load failed
        ---> 26 from . import _errors
        27 except ImportError:
        28 import os.path as _op
        ImportError: DLL load failed: %1 is not a valid Win32 application.
      in init h5py\.\w{1,20}.{1,200}importerror: dll load failed
        File "h5py\h5.pyx", line 1, in init h5py.h5
        ImportError: DLL load failed while importing defs: The specified procedure could
  no-decode:
    cap: h5py<3
    forms: |
      str'? ?(?:object )?has no attribute ?'?decode\b
        AttributeError: 'str' object has no attribute 'decode'
      attrs\['(?:keras_version|backend)'\]\.decode\(
        -> 3418 original_keras_version = f.attrs['keras_version'].decode('utf8')
  saved-model:
    forms: |
      hdf5
        line 3114, in load_weights_from_hdf5_group_by_name
      h5py
        C:\conda\envs\my_root\lib\site-packages\h5py\__init__.py in <module>()
      load_(?:model|weights)
        line 69, in load_weights_from_hdf5_group_by_name original_keras_version =
      \.attrs
        -> 3418 original_keras_version = f.attrs['keras_version'].decode('utf8')
