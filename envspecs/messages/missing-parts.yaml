# What Python, R, KNIME and the loader print when the env or the computer lacks something other than CUDA.
format: 1
messages:
  no-tensorflow:
    forms: |
      error: no module named '?tensorflow(?![\w.])
        ModuleNotFoundError: No module named 'tensorflow'
      installation of tensorflow not found
        Valid installation of TensorFlow not found.
      python module tensorflow(?:\.keras)? was not found
        Error: Python module tensorflow.keras was not found.
  r:
    forms: |
      python environments searched for 'tensorflow' package
        Python environments searched for 'tensorflow' package:
      \nexecution halted
        Error: ModuleNotFoundError: No module named 'tensorflow'
        Execution halted
      python module tensorflow\S{0,6} was not found
        Error: Python module tensorflow was not found.
  pandas-2:
    cap: pandas<2
    forms: |
      no module named 'pandas\.util\.testing'
        ModuleNotFoundError: No module named 'pandas.util.testing'
      unexpected keyword argument 'line_terminator'
        TypeError: NDFrame.to_csv() got an unexpected keyword argument 'line_terminator'
  knime-keras:
    forms: |
      creating the keras network from its layer specifications
        An error occurred while creating the Keras network from its layer specifications.
  executable-stack:  # of a library without which the import fails
    means: [executable-stack]
    forms: |
      error: (?:[^\n:]{0,300}/)?([\w.\+-]{1,80}): cannot enable executable stack
        ImportError: libtensorflow_cc.so.2: cannot enable executable stack as shared object requires: Invalid argument
  other-makers-card:
    forms: |
      name: (?:amd|radeon|vega|navi|ellesmere|intel\(r\))[^\n]{0,60}, pci bus id
        device: 0, name: Vega 20, pci bus id: 0000:26:00.0
      vga compatible controller[^\n]{0,8}: (?:advanced micro|intel|vmware|red hat|matrox|aspeed)
        00:02.0 VGA compatible controller: Intel Corporation UHD Graphics 620 (rev 07)
  nvidia-on-the-bus:
    forms: |
      controller[^\n]{0,8}: nvidia
        01:00.0 3D controller: NVIDIA Corporation GP108M (rev a1)
