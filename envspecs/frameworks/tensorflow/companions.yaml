# What gpuenv knows of the packages that are installed beside TensorFlow.
format: 1

# These stay as new as fits, even where the other packages come from an earlier day: they serve the user's editor,
# notebook or installer, and not the project's code. A * stands for any text.
tools:
  - pip
  - setuptools
  - wheel
  - uv
  - certifi  # an old list of authorities fails on today's servers
  - ipykernel
  - ipython
  - ipywidgets
  - widgetsnbextension
  - jupyter*
  - notebook*
  - nbclassic
  - nbclient
  - nbconvert
  - nbformat
  - qtconsole
  - spyder-kernels
  - debugpy
  # What those need in step with themselves.
  - comm
  - traitlets
  - tornado
  - pyzmq
  - nest-asyncio
  - matplotlib-inline
  - prompt-toolkit
  - jedi
  - parso
