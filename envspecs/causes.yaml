# Each cause of a broken setup, in the order in which to fix them. docs/causes.md is generated from this file.
# `Cause` in provisioner/catalog/causes.py explains each field. For PyTorch, its name takes TensorFlow's place.
format: 1
causes:
  # Nothing was installed.
  python-unsupported:
    group: install
    cause: The installer found no package for this Python, which is too new or too old for it, or is 32-bit.
    cure: Use a 64-bit Python of a version that the release is made for.
    check: The log has "No matching distribution", or says that no wheel or package fits this Python.
    create: yes
  install-failed:
    group: install
    cause: The install failed.
    cure: Mend what the installer's message names, or let gpuenv choose the packages.
    create: yes

  # Python stops, so nothing else can be tried.
  cpu-no-avx:
    group: import
    cause: The processor lacks instructions (AVX) that this TensorFlow was built to use.
    cure: In a virtual machine, pass the host's processor type through. Otherwise use another computer.
    check: Look for AVX in the processor's specification; many Celerons, Pentiums and virtual machines lack it.
  glibc-too-old:
    group: import
    cause: This Linux is older than TensorFlow or one of its libraries needs.
    cure: Use an older TensorFlow, upgrade the distribution, or work in a container of a newer one.
    create: yes
  executable-stack:
    group: import
    cause: A library asks for an executable stack, which Linux's C library refuses from glibc 2.41 on.
    cure: >-
      Set GLIBC_TUNABLES=glibc.rtld.execstack=2 before Python starts. If your glibc doesn't know that setting, run
      `patchelf --clear-execstack` on the library's file.
    cure_kind: outside
    create: yes
  msvc-runtime-missing:
    group: import
    cause: Microsoft's Visual C++ runtime, which TensorFlow needs, is missing or too old.
    cure: Install the current Visual C++ Redistributable (x64) from Microsoft, or use an env that has its own copy.
    check: Run `where.exe msvcp140_1.dll`; it should find one, and the first should be recent.
    create: yes
    rebuild: yes
  libstdcxx-too-old:
    group: import
    cause: The system's C++ library (libstdc++) was loaded, and it is older than the env's packages need.
    cure: Start the program with the env's lib folder first on LD_LIBRARY_PATH, as `gpuenv run ENV -- PROGRAM` does.
    create: yes
    rebuild: yes
  numpy-mismatch:
    group: import
    cause: The installed NumPy doesn't suit this TensorFlow.
    cure: Install a NumPy that this TensorFlow was made for.
    create: yes
    rebuild: yes
    package: numpy
  protobuf-mismatch:
    group: import
    cause: The installed protobuf doesn't suit this TensorFlow.
    cure: Install a protobuf that this TensorFlow was made for.
    create: yes
    rebuild: yes
    package: protobuf
  h5py-mismatch:
    group: import
    cause: The installed h5py doesn't suit this TensorFlow or Keras, so saved models can't be read or written.
    cure: Install an h5py that this TensorFlow was made for.
    create: yes
    rebuild: yes
    package: h5py
  pandas-mismatch:
    group: import
    cause: KNIME's deep learning nodes use parts of pandas that pandas 2 removed.
    cure: Give KNIME's env a pandas before 2.
    create: yes
    package: pandas
  keras-mismatch:
    group: import
    cause: The code or the saved model is for another Keras than this one. TensorFlow has Keras 3 from 2.16 on.
    cure: For Keras 2, use TensorFlow 2.15 or older, or tf-keras with TF_USE_LEGACY_KERAS=1. For Keras 3, use 2.16 or later.
    create: yes
  companion-mismatch:
    group: import
    cause: A package that is tied to TensorFlow was made for another release of it.
    cure: Install the version of that package that was made for this TensorFlow.
    create: yes
  tensorflow-1-code:
    group: import
    cause: The program uses parts of TensorFlow 1 that this TensorFlow no longer has.
    cure: Use a release that has them. `--compat` runs TensorFlow 1 code on a card that is too new for 1.15.
    create: yes
  tensorflow-version-mismatch:
    group: import
    cause: Python imports another TensorFlow than the env's own.
    cure: Take the other TensorFlow off PYTHONPATH, or rebuild the env.
    cure_kind: outside
    rebuild: yes
  torch-version-mismatch:
    group: import
    cause: Python imports another PyTorch than the env's own.
    cure: Take the other PyTorch off PYTHONPATH, or rebuild the env.
    cure_kind: outside
    rebuild: yes

  # No change of libraries helps until these are mended.
  no-nvidia-card:
    group: driver
    cause: The graphics card isn't NVIDIA's, and TensorFlow's CUDA builds can use no other.
    cure: Use the CPU, or a computer with an NVIDIA card. For some of its cards, AMD has a TensorFlow of its own (ROCm).
    check: The Device Manager or `lspci` lists no NVIDIA card.
    cure_kind: outside
  cpu-only-build:
    group: build
    cause: This TensorFlow has no GPU code. On Windows itself, that is true of every release after 2.10.
    cure: Install a GPU build; tensorflow-cpu is never one. On Windows that means 2.10 or older, or any release under WSL2.
    check: In Python, `tf.test.is_built_with_cuda()` gives False.
    create: yes
    rebuild: yes
  driver-library-mismatch:
    group: driver
    cause: The running NVIDIA driver and its files differ in version, as they do after an update until the next reboot.
    cure: >-
      Reboot the computer. If that doesn't help, have an administrator reinstall the driver. In a container, remove
      the image's own libcuda (the cuda-compat package).
    check: nvidia-smi says "Driver/library version mismatch".
  driver-missing:
    group: driver
    cause: The NVIDIA driver is not installed, not running, or not passed into the container.
    cure: Have an administrator install NVIDIA's driver and reboot. Start a container with `--gpus all`.
    check: nvidia-smi fails or isn't found, when run in the same place as TensorFlow.
  driver-hung:
    group: driver
    cause: The NVIDIA driver gives no answer.
    cure: Reboot the computer.
  gpu-hidden:
    group: driver
    cause: The driver works but shows TensorFlow no card, usually because CUDA_VISIBLE_DEVICES names none that exists.
    cure: >-
      Unset CUDA_VISIBLE_DEVICES, in the shell and in the script; the first card is number 0. On a cluster, ask the
      scheduler for a GPU.
    check: nvidia-smi lists the card, and `os.environ.get("CUDA_VISIBLE_DEVICES")` in the script isn't None.
  driver-failed:
    group: driver
    cause: The NVIDIA driver is installed but fails to start the card, as it may after the computer has slept.
    cure: Reboot the computer. If that doesn't help, show an administrator what nvidia-smi prints.
    check: It works again after a reboot.
  gpu-too-old:
    group: hardware
    cause: The card is older than any that this TensorFlow has GPU code for.
    cure: Use an older TensorFlow, or a newer card.
    check: Run `gpuenv versions`; only older releases suit the card, or none.
    create: yes
  gpu-too-new:
    group: hardware
    cause: The card is newer than this TensorFlow or its CUDA.
    cure: Use a TensorFlow and CUDA that know the card.
    check: Run `gpuenv versions`; only newer releases suit the card.
    create: yes
  driver-too-old:
    group: hardware
    cause: The NVIDIA driver is older than this TensorFlow's CUDA needs.
    cure: Update the NVIDIA driver, which takes admin rights, or use an older TensorFlow.
    check: The "CUDA Version" that nvidia-smi shows is below the one that TensorFlow needs.
    create: yes

  # The libraries.
  store-python:
    group: library
    cause: This is the Microsoft Store's Python, which doesn't look on PATH for DLLs, so it can't find CUDA.
    cure: Use a Python that isn't from the Store.
    check: The path in `sys.executable` has WindowsApps in it.
    create: yes
  library-clash:
    group: library
    cause: Two of NVIDIA's pip packages own the same file, so one framework gets a library that was built for another CUDA.
    cure: Run `gpuenv doctor ENV`. It names the package that brought the second one, and the versions that go together.
    check: "`pip list` shows one of NVIDIA's packages twice, as in nvidia-cudnn-cu12 and nvidia-cudnn-cu13."
  library-shadowed:
    group: library
    cause: Another copy of a CUDA or cuDNN library is found first, and is loaded in place of the right one.
    cure: Take the other copy's folder off LD_LIBRARY_PATH or PATH, or remove that copy.
    check: Run `gpuenv doctor`; it lists more than one copy of the library.
    create: yes
  cuda-version-mismatch:
    group: library
    cause: CUDA is installed, but not the version that this TensorFlow was built for.
    cure: Give TensorFlow the CUDA that it asks for; a newer one doesn't stand in for it.
    check: Run `nvcc --version` or `conda list cuda`; it shows another version. nvidia-smi doesn't tell.
    create: yes
    rebuild: yes
    part: cuda
  cuda-libs-missing:
    group: library
    cause: TensorFlow can't find CUDA's libraries. They aren't installed, or their folder isn't on the search path.
    cure: If the conda env or venv has them (pip lists them as nvidia-...), `gpuenv adopt ENV` makes them load however Python is started.
    cure_kind: adopt
    check: Run `gpuenv doctor`; it shows which libraries load.
    create: yes
    rebuild: yes
    part: cuda
  cudnn-version-mismatch:
    group: library
    cause: The cuDNN that is found isn't a version that this TensorFlow accepts.
    cure: Install a cuDNN of the major version that TensorFlow was built with, and at least its minor version.
    check: The full log has "Loaded runtime CuDNN library", or `gpuenv doctor` lists only another version of cuDNN.
    create: yes
    rebuild: yes
    part: cudnn
  zlib-missing:
    group: library
    cause: cuDNN can't load zlib (zlibwapi.dll on Windows), which some of its releases need and don't include.
    cure: Put a 64-bit zlibwapi.dll beside cuDNN's DLLs; conda-forge has it as libzlib-wapi.
    check: Run `where.exe zlibwapi.dll`; it finds nothing, or a 32-bit one.
    create: yes
    rebuild: yes
  cudnn-missing:
    group: library
    cause: TensorFlow can't find cuDNN, which is a separate download from CUDA.
    cure: Install cuDNN, with all of its files, in a folder on the search path.
    check: In the full log a file with cudnn in its name fails to load, and `gpuenv doctor` lists no other version.
    create: yes
    rebuild: yes
    part: cudnn

  # The GPU is in use, and an operation fails.
  libdevice-missing:
    group: library
    cause: TensorFlow's compiler can't find libdevice, a file of the CUDA toolkit.
    cure: Set XLA_FLAGS=--xla_gpu_cuda_data_dir=FOLDER, where FOLDER holds nvvm/libdevice.
    check: Earlier in the full log, a line says that libdevice wasn't found.
    create: yes
    rebuild: yes
    part: compiler
  gpu-memory:
    group: memory
    cause: The GPU's memory ran out. By default TensorFlow takes nearly all of it, leaving cuDNN and cuBLAS too little.
    cure: >-
      Set TF_FORCE_GPU_ALLOW_GROWTH=true before Python starts, and close other programs that use the GPU (nvidia-smi
      lists them). If it still runs out, use a smaller batch.
    check: It works with TF_FORCE_GPU_ALLOW_GROWTH=true and no other program on the GPU.
  ptxas-missing:
    group: library
    cause: TensorFlow can't run a working ptxas, CUDA's assembler, so compiling for the GPU is slow or fails.
    cure: Install CUDA's compiler tools (cuda-nvcc), and put the folder of ptxas on PATH.
    check: Run `ptxas --version`; it fails, or shows an older CUDA than TensorFlow's.
    create: yes
    rebuild: yes
    part: compiler

  # Only `doctor` and `verify` see these, since no log shows them.
  python-broken:
    group: env
    cause: The env's Python doesn't start.
    cure: For an env that gpuenv made, run `gpuenv doctor --fix ENV`. Otherwise build a new one.
    rebuild: yes
  execution-forbidden:
    group: env
    cause: The env lies on a disk that is mounted so that no program may run from it (noexec).
    cure: Build the env on another disk with `gpuenv create --prefix FOLDER`, or have an administrator lift the ban.
  files-damaged:
    group: env
    cause: A library of the env is gone or has the wrong size, or gpuenv's env was moved.
    cure: Run `gpuenv doctor --fix ENV`. For an env that gpuenv didn't make, it prints the pip command.
    rebuild: yes
  activation-outdated:
    group: env
    cause: gpuenv's launchers or its hook are missing or changed.
    cure: Run `gpuenv doctor --fix ENV`.
  activation-needed:
    group: env
    cause: The env works when it is activated, and fails when a program starts its Python directly.
    cure: Run `gpuenv adopt ENV`, and give the program the env's launcher.
  activation-failed:
    group: env
    cause: The launcher fails to activate its env, and starts another Python, which has no TensorFlow.
    cure: Correct its paths and the env's name. Or run `gpuenv adopt ENV`, which writes a launcher that needs no conda.
  drift:
    group: env
    cause: The env's packages differ from its lock.
    cure: Run `gpuenv doctor --fix ENV`.
    rebuild: yes
  registration-broken:
    group: env
    cause: KNIME, Jupyter, R or a module file is set to start an env or a kernel that no longer starts.
    cure: Run the command that `gpuenv doctor` shows, or undo it with `gpuenv unregister ENV HOST`.
  dead-path-entry:
    group: env
    cause: A search path names a folder that doesn't exist. This is a warning.
    cure: Take the folder out of that variable.
  path-from-terminal:
    group: env
    cause: CUDA loads through this terminal's LD_LIBRARY_PATH, which a program from the desktop may lack. This is a warning.
    cure: Start that program from the terminal, or use an env that has its own CUDA.
  launcher-not-executable:
    group: env
    cause: A launcher script isn't marked as a program. This is a warning.
    cure: Run `chmod +x` on it.
  user-site-leak:
    group: env
    cause: Packages from `pip install --user` get into the env. This is a warning.
    cure: Set PYTHONNOUSERSITE=1 wherever Python is started.
  no-tensorflow:
    group: env
    cause: The Python that was started has no TensorFlow.
    cure: If another Python has it, make the program start that one.
    create: yes

  # The symptom is known and its cause isn't.
  gpu-not-registered:
    group: symptom
    cause: TensorFlow lists no GPU, and doesn't say why.
    cure: Run `gpuenv doctor` with that Python, or explain the whole log of a run with TF_CPP_MIN_LOG_LEVEL=0.
  wrong-results:
    group: computation
    cause: TensorFlow computes wrong numbers on this card.
    cure: Don't use the env. `gpuenv versions` shows which releases suit the card.
  kernel-misplaced:
    group: computation
    cause: TensorFlow ran an operation on another device than it was asked to.
    cure: Check that nvidia-smi works and that the GPU has free memory, then rebuild the env.
  kernel-failed:
    group: computation
    cause: A test computation failed with an error that gpuenv doesn't know.
    cure: Check that nvidia-smi works and that the GPU has free memory, then rebuild the env.
  import-failed:
    group: symptom
    cause: Importing TensorFlow failed with an error that gpuenv doesn't know.
    cure: Rebuild the env.
    rebuild: yes
  probe-crashed:
    group: symptom
    cause: Python stopped in the middle of a check.
    cure: Rebuild the env.
    rebuild: yes
  probe-hung:
    group: symptom
    cause: A check ran out of time.
    cure: Set GPUENV_VERIFY_TIMEOUT to more seconds. If it still hangs, reboot.
