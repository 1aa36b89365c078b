# The tools that build a package from its source, by the time they are from. Each is tried in turn, after the newest
# that the env's Python runs. `python` is the range of Pythons on which that set works.
format: 1

earlier:
  # setuptools still has pkg_resources and the test command, and reads options with dashes in setup.cfg.
  - {python: ">=3.12", limits: [setuptools<70, wheel<0.44, cython<3]}
  # setuptools and wheel still accept a malformed version in a requirement, such as the "3." in gym 0.21.
  - {python: "<3.12", limits: [setuptools<66, wheel<0.39, cython<3]}
  # setuptools still has use_2to3, and uses Python's own distutils.
  - {python: "<3.12", limits: [setuptools<58, wheel<0.38, cython<3]}
