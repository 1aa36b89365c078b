# What gpuenv knows about the lines of other people's projects.
# Each name is a regular expression for a package's whole canonical name, in which conda's leading _ is a -.

# Packages that exist for one system only. They are left out of an env for another.
only_on:
  Windows: [
    'pywin32', 'pypiwin32', 'pywinpty', 'winpty', 'wincertstore', 'win-inet-pton', 'win32-setctime', 'pyreadline3?',
    'windows-curses', 'wmi', 'comtypes', 'pywinauto', 'winshell', 'win10toast', 'twisted-iocpsupport', 'pipwin',
    'python-magic-bin', 'win-unicode-console', 'tensorflow-directml-plugin', '(vc|vs|vcomp)\d*(-runtime|-win-64)?',
    'ucrt', 'm2w64-.*', 'm2-.*', 'msys2-.*', 'icc-rt', '(console|powershell)-shortcut', 'vswhere',
  ]
  macOS: [
    'appnope', 'appscript', 'pyobjc(-.*)?', 'python-app', 'macfsevents', 'tensorflow-(metal|deps)', 'libcxx(abi)?',
    '.*-osx-(64|arm64)', 'cctools', 'ld64', 'tapi',
  ]
  Linux: ['uvloop', 'triton', 'pyinotify', 'python-prctl', 'evdev', 'alsa-lib', 'keyutils', '.*-linux-64']

# A Linux distribution installs these for its own Python, and `pip freeze` lists them with the project's.
distribution: [
  'python-apt', 'python-debian', 'pygobject', 'pycairo', 'dbus-python', 'unattended-upgrades', 'distro-info',
  'command-not-found', 'cloud-init', 'ubuntu-.*', 'ufw', 'apturl', 'brlapi', 'louis', 'cupshelpers', 'pycups', 'defer',
  'language-selector', 'systemd-python', 'system-service', 'usb-creator', 'xkit', 'screen-resolution-extra', 'sos',
  'ssh-import-id', 'duplicity', 'launchpadlib', 'lazr-.*', 'wadllib', 'apt-(clone|xapian-index)', 'reportbug',
  'python-debianbts', 'catfish', 'onboard', 'rpm', 'gpg', 'libcomps', 'selinux', 'sepolicy', 'setools',
  'google-colab', 'conda(-(build|env|verify|package-handling|libmamba-solver))?', 'anaconda-(navigator|client|project)',
  'navigator-updater', 'clyent', 'mkl-(fft|random|service)',
]

# Lines that `pip freeze` writes by a fault of the distribution's. No index has them.
phantoms: ['pkg-resources']

# Parts of Python 3 that were packaged for Python 2.
python_2: ['enum34', 'functools32', 'futures', 'subprocess32', 'backports-(weakref|ssl-match-hostname)']

# An export lists these too. They differ between systems and channels, and come with whatever needs them.
conda_base: [
  '-.*', 'ld-impl-.*', '(vc|vs|vcomp)\d*(-runtime)?', 'ucrt', 'm2w64-.*', 'msys2-.*', 'win(certstore|pty|-inet-pton)',
  'mkl(-.*)?', 'blas', '(intel|llvm)-openmp', 'icc-rt', 'ca-certificates', 'certifi', 'openssl', 'ncurses', 'readline',
  'sqlite', 'tk', 'xz(-.*)?', 'zlib', 'zstd', 'bzip2', 'tzdata', 'icu', 'c-ares', 'hdf5', 'krb5', 'python-abi',
  'setuptools', 'wheel', 'pyreadline', 'pywin32', 'numpy-base', 'dbus', 'gst-plugins-base', 'gstreamer', 'xorg-.*',
]

# The same, where they have a version. Other packages that start with lib, such as libvips and librosa, are wanted.
conda_libraries: [
  'lib(gcc|stdcxx|cxx|gfortran|gomp|sanitizer|winpthread|llvm|clang|ffi|edit|uuid|nsl|xcrypt|zlib|lzma)\d*(-.*)?',
  'lib(sqlite|expat|mpdec|iconv|intl|gettext(po)?|asprintf|c?blas|lapacke?|openblas|flang|hwloc|protobuf)\d*(-.*)?',
  'lib(grpc|abseil|re2|curl|ssh2?|nghttp2|ev|event|uv|sodium|png|tiff|jpeg|webp|deflate|avif|freetype)\d*(-.*)?',
  'lib(brotli(common|dec|enc)|aec|xml2|xslt|xcb|xkb(common|file)|glib|gcrypt|gpg-error|cap|systemd|udev)\d*(-.*)?',
  'lib(cups|pq|ogg|opus|vorbis|flac|drm|pciaccess|e?gl|glx|glvnd|opengl|ntlm|utf8proc|crc32c|idn2)\d*(-.*)?',
  'lib(unistring|tasn1|python)\d*(-.*)?',
]

# Other packages bring these, and people seldom ask for them. A file that pins several was written by a tool.
indirect: [
  'astor', 'astunparse', 'gast', 'google-pasta', 'grpcio', 'opt-einsum', 'wrapt', 'werkzeug', 'markdown', 'markupsafe',
  'certifi', 'chardet', 'charset-normalizer', 'idna', 'urllib3', 'pyasn1(-modules)?', 'cachetools', 'oauthlib', 'zipp',
  'cycler', 'kiwisolver', 'pyparsing', 'ca-certificates', 'openssl', 'sqlite', 'zlib', 'tk', 'xz', 'libffi', 'ncurses',
]

# A project that lists one of these needs PyTorch. They come from pip, as conda's builds would bring a second one.
need_torch: ['(py)?torch[\w-]*', 'lightning', 'timm', 'kornia', 'fastai', 'accelerate', 'sentence-transformers']

# The Python in the image tensorflow/tensorflow, by the last release that has it. Up to `py3_suffix_until`, a tag
# without -py3 has Python 2.7.
image_pythons: {'1.13': '3.5', '2.6': '3.6', '2.13': '3.8', '2.20': '3.11'}
py3_suffix_until: '2.1'
