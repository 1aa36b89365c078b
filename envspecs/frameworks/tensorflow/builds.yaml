# One row for each build of TensorFlow, measured from its last patch by scripts/read_wheel.py.
# `Build` in provisioner/catalog/schema.py explains each field. Every scalar is read as text, so 2.10 needs no quotes.
# Each release has a `pypi` row, and may have rows of other variants. Those are chosen by name, or for a card that is too
# new for the `pypi` row. TensorFlow's published table of builds is wrong in places.
# A cap keeps out what breaks any part of a release: h5py 3 can't load its .h5 files, and numpy 1.20 stops its LSTMs.
# `tolerates` gives a looser limit, for the patches whose metadata allows it and that still pass verification with it.
format: 1

# A row takes what it doesn't state from its variant's entry, or from the earlier row of its release that `like` names.
variants:
  pypi:
    pip: ["tensorflow=={version}"]
    cpu: {pip: ["tensorflow-cpu=={version}"], platforms: [linux-64, win-64]}
    cuda_from: gpuenv
    needs: [avx, ptxas]
  conda-forge:
    platforms: [linux-64]
    cpu: {conda: ["tensorflow={version}=cpu*"], platforms: [linux-64]}
    cuda_from: dependencies
    needs: [avx, ptxas]  # it hasn't been tried without AVX

builds:
  - release: 1.13
    variant: pypi
    pip: ["tensorflow-gpu=={version}"]
    cpu: {pip: ["tensorflow=={version}"], platforms: [linux-64, win-64]}
    patches: {1.13.1: 3.6-3.7, 1.13.2: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.23
    built_cuda: 10.0
    built_cudnn: 7.3
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.17, protobuf<3.21, h5py<3, keras<2.4, gast<0.3]
    tolerates: {numpy<1.24: 1.13, gast: 1.13}
    floors: [numpy>=1.13.3, protobuf>=3.6.1, keras>=2]
    download_mb: 410
  - release: 1.14
    variant: pypi
    pip: ["tensorflow-gpu=={version}"]
    cpu: {pip: ["tensorflow=={version}"], platforms: [linux-64, win-64]}
    patches: {1.14.0: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.23
    built_cuda: 10.0
    built_cudnn: 7.3
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.17, protobuf<3.21, h5py<3, keras<2.4, gast<0.3]
    tolerates: {numpy<1.24: 1.14, gast: 1.14}
    floors: [numpy>=1.14.5, protobuf>=3.6.1, keras>=2]
    download_mb: 450
  - release: 1.15
    variant: pypi
    pip: ["tensorflow-gpu=={version}"]
    cpu: {pip: ["tensorflow=={version}"], platforms: [linux-64, win-64]}
    patches: {1.15.0: 3.6-3.7, 1.15.2: 3.6-3.7, 1.15.3: 3.6-3.7, 1.15.4: 3.6-3.7, 1.15.5: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 10.0
    built_cudnn: 7.6
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.4]
    tolerates: {numpy<1.24: "<=1.15.3"}
    floors: [numpy>=1.16, protobuf>=3.6.1, keras>=2]
    download_mb: 480
  - release: 2.0
    variant: pypi
    pip: ["tensorflow-gpu=={version}"]
    cpu: {pip: ["tensorflow=={version}"], platforms: [linux-64, win-64]}
    patches: {2.0.0: 3.6-3.7, 2.0.1: 3.6-3.7, 2.0.2: 3.6-3.7, 2.0.3: 3.6-3.7, 2.0.4: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 10.0
    built_cudnn: 7.6
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.4]
    tolerates: {numpy<1.24: "<=2.0.2"}
    floors: [numpy>=1.16, protobuf>=3.6.1, keras>=2.3]
    download_mb: 450
  - release: 2.1
    variant: pypi
    patches: {2.1.0: 3.6-3.7, 2.1.1: 3.6-3.7, 2.1.2: 3.6-3.7, 2.1.3: 3.6-3.7, 2.1.4: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 10.1
    built_cudnn: 7.6
    cuda: [10.1]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.4}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.4]
    tolerates: {numpy<1.24: "<=2.1.1"}
    floors: [numpy>=1.16, protobuf>=3.8, keras>=2.3]
    download_mb: 490
  - release: 2.2
    variant: pypi
    patches: {2.2.0: 3.6-3.8, 2.2.1: 3.6-3.8, 2.2.2: 3.6-3.8, 2.2.3: 3.6-3.8}
    python: 3.8
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 10.1
    built_cudnn: 7.6
    cuda: [10.1]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.4}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.5]
    tolerates: {numpy<1.24: 2.2.0}
    floors: [numpy>=1.16, protobuf>=3.8, h5py>=2.10, keras>=2.3]
    download_mb: 590
  - release: 2.3
    variant: pypi
    patches: {2.3.0: 3.6-3.8, 2.3.1: 3.6-3.8, 2.3.2: 3.6-3.8, 2.3.3: 3.6-3.8, 2.3.4: 3.6-3.8}
    python: 3.8
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 10.1
    built_cudnn: 7.6
    cuda: [10.1]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [7.0], isa: 6.4}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.5]
    floors: [numpy>=1.16, protobuf>=3.9.2, h5py>=2.10, keras>=2.3]
    download_mb: 390
  - release: 2.4
    variant: pypi
    patches: {2.4.0: 3.6-3.8, 2.4.1: 3.6-3.8, 2.4.2: 3.6-3.8, 2.4.3: 3.6-3.8, 2.4.4: 3.6-3.8}
    python: 3.8
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 11.0
    built_cudnn: 8.0
    cuda: [11.0]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.0}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0]}
    caps: [numpy<1.20, protobuf<3.21, h5py<3, keras<2.5]
    floors: [numpy>=1.19.2, protobuf>=3.9.2, h5py>=2.10, keras>=2.3]
    download_mb: 460
  - release: 2.5
    variant: pypi
    patches: {2.5.0: 3.6-3.9, 2.5.1: 3.6-3.9, 2.5.2: 3.6-3.9, 2.5.3: 3.7-3.9}
    python: 3.9
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2, 11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [7.5], isa: 6.3}
    # It brings its Keras as keras-nightly, which any other release of keras would overwrite.
    caps: [numpy<1.20, protobuf<3.21, h5py<3.2, keras==2.5.0rc0, setuptools<81]
    tolerates: {setuptools: 2.5}
    floors: [numpy>=1.19.2, protobuf>=3.9.2, h5py>=3.1]
    download_mb: 530
  - release: 2.6
    variant: pypi
    patches: {2.6.0: 3.6-3.9, 2.6.1: 3.6-3.9, 2.6.2: 3.6-3.9, 2.6.3: 3.7-3.9, 2.6.4: 3.7-3.9, 2.6.5: 3.7-3.9}
    python: 3.9
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2, 11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [7.5], isa: 6.3}
    caps: [numpy<1.20, protobuf<3.20, h5py<3.2, keras<2.7, tensorflow-estimator<2.7, tensorboard<2.7, setuptools<81]
    tolerates: {protobuf<3.21: "<=2.6.4", tensorboard<3: "<=2.6.1", setuptools: 2.6}
    floors: [numpy>=1.19.2, protobuf>=3.9.2, h5py>=3.1, keras>=2.6]
    download_mb: 530
  - release: 2.7
    variant: pypi
    patches: {2.7.0: 3.7-3.9, 2.7.1: 3.7-3.9, 2.7.2: 3.7-3.9, 2.7.3: 3.7-3.9, 2.7.4: 3.7-3.9}
    python: 3.9
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2, 11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [7.5], isa: 6.3}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.8, setuptools<81]
    tolerates: {numpy<2: 2.7, protobuf<3.21: "<=2.7.2", setuptools: 2.7}
    floors: [numpy>=1.14.5, protobuf>=3.9.2, h5py>=2.9, keras>=2.7.0rc0]
    download_mb: 570
  - release: 2.8
    variant: pypi
    patches: {2.8.0: 3.7-3.10, 2.8.1: 3.7-3.10, 2.8.2: 3.7-3.10, 2.8.3: 3.7-3.10, 2.8.4: 3.7-3.10}
    python: 3.10
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2, 11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [7.5], isa: 6.3}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.9, setuptools<81]
    tolerates: {numpy<2: 2.8, protobuf<3.21: "<=2.8.1", setuptools: 2.8}
    floors: [numpy>=1.20, protobuf>=3.9.2, h5py>=2.9, keras>=2.8.0rc0]
    download_mb: 570
  - release: 2.9
    variant: pypi
    patches: {2.9.0: 3.7-3.10, 2.9.1: 3.7-3.10, 2.9.2: 3.7-3.10, 2.9.3: 3.7-3.10}
    python: 3.10
    platforms: [linux-64, win-64]
    glibc: 2.17
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2, 11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.10, setuptools<81]
    tolerates: {numpy<2: 2.9, protobuf<3.21: 2.9.0, setuptools: 2.9}
    floors: [numpy>=1.20, protobuf>=3.9.2, h5py>=2.9, keras>=2.9.0rc0]
    download_mb: 580
  - release: 2.10
    variant: pypi
    patches: {2.10.0: 3.7-3.10, 2.10.1: 3.7-3.10}
    python: 3.10
    platforms: [linux-64, win-64]
    glibc: 2.17
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2, 11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.11, setuptools<81]
    tolerates: {numpy<2: 2.10, setuptools: 2.10}
    floors: [numpy>=1.20, protobuf>=3.9.2, h5py>=2.9, keras>=2.10]
    download_mb: 650
  - release: 2.11
    variant: pypi
    patches: {2.11.0: 3.7-3.10, 2.11.1: 3.8-3.10}
    python: 3.10
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 11.2
    built_cudnn: 8.1
    cuda: [11.2, 11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.12, setuptools<81]
    tolerates: {numpy<2: 2.11, setuptools: 2.11}
    floors: [numpy>=1.20, protobuf>=3.9.2, h5py>=2.9, keras>=2.11]
    download_mb: 660
  - release: 2.12
    variant: pypi
    patches: {2.12.0: 3.8-3.11, 2.12.1: 3.8-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 11.8
    built_cudnn: 8.6
    cuda: [11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.8}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<=1.24.3, protobuf<5, h5py<4, keras<2.13, jax<0.4.14, setuptools<81]
    tolerates: {setuptools: 2.12}
    floors: [numpy>=1.22, protobuf>=3.20.3, h5py>=3, keras>=2.12]  # h5py 2 can't be imported with numpy 1.24
    download_mb: 660
  - release: 2.13
    variant: pypi
    patches: {2.13.0: 3.8-3.11, 2.13.1: 3.8-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 11.8
    built_cudnn: 8.6
    cuda: [11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.8}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.1}
    caps: [numpy<=1.24.3, protobuf<5, h5py<4, keras<2.14, setuptools<81]
    tolerates: {setuptools: 2.13}
    floors: [numpy>=1.22, protobuf>=3.20.3, h5py>=3, keras>=2.13.1]  # h5py 2 can't be imported with numpy 1.24
    download_mb: 550
  - release: 2.14
    variant: pypi
    patches: {2.14.0: 3.9-3.11, 2.14.1: 3.9-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 11.8
    built_cudnn: 8.6
    cuda: [11.8]
    unused: [curand]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.8}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.1}
    caps: [numpy<2, protobuf<5, h5py<4, keras<2.15, setuptools<81]
    tolerates: {setuptools: 2.14}
    floors: [numpy>=1.23.5, protobuf>=3.20.3, h5py>=3, keras>=2.14]  # h5py 2 can't be imported with numpy 1.24
    download_mb: 560
  - release: 2.15
    variant: pypi
    patches: {2.15.0: 3.9-3.11, 2.15.1: 3.9-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 12.2
    built_cudnn: 8.9
    built_nccl: 2.16.5
    cuda: [12.2]
    unused: [curand]
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 8.1}
    generated: {sass: [5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.1}
    caps: [numpy<2, protobuf<5, h5py<4, keras<2.16, setuptools<81]
    tolerates: {setuptools: 2.15}
    floors: [numpy>=1.23.5, protobuf>=3.20.3, h5py>=3, keras>=2.15]  # h5py 2 can't be imported with numpy 1.24
    download_mb: 550
  - release: 2.16
    variant: pypi
    patches: {2.16.1: 3.9-3.12, 2.16.2: 3.9-3.12}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 12.3
    built_cudnn: 8.9
    built_nccl: 2.19.3
    cuda: [12.4]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [5.0, 6.0, 7.0, 8.0, 9.0], ptx: [9.0], isa: 8.1}
    generated: {sass: [5.0, 6.0, 7.0, 8.0], ptx_exact: [9.0], isa: 8.0}
    caps: [numpy<2, protobuf<5, h5py<4, keras<3.16, setuptools<81]  # Keras 3.16 needs numpy 2
    tolerates: {setuptools: 2.16}
    floors: [numpy>=1.23.5, protobuf>=3.20.3, h5py>=3.10, keras>=3]
    download_mb: 660
  - release: 2.17
    variant: pypi
    patches: {2.17.0: 3.9-3.12, 2.17.1: 3.9-3.12}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 12.3
    built_cudnn: 8.9
    built_nccl: 2.19.3
    cuda: [12.4]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.1}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx_exact: [9.0], isa: 8.3}
    caps: [numpy<2, protobuf<5, h5py<4, keras<3.16, setuptools<81]  # Keras 3.16 needs numpy 2
    tolerates: {setuptools: 2.17}
    floors: [numpy>=1.23.5, protobuf>=3.20.3, h5py>=3.10, keras>=3.2]
    download_mb: 670
  - release: 2.18
    variant: pypi
    patches: {2.18.0: 3.9-3.12, 2.18.1: 3.9-3.12}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 12.5
    built_cudnn: 9.3
    built_nccl: 2.21.5
    cuda: [12.6]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx_exact: [9.0], isa: 8.3}
    caps: [numpy<2.1, protobuf<6, h5py<4, keras<4, setuptools<81]
    tolerates: {setuptools: 2.18}
    floors: [numpy>=1.26, protobuf>=3.20.3, h5py>=3.11, keras>=3.5]
    download_mb: 690
  - release: 2.19
    variant: pypi
    patches: {2.19.0: 3.9-3.12, 2.19.1: 3.9-3.12}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 12.5
    built_cudnn: 9.3
    built_nccl: 2.23.4
    cuda: [12.6]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx_exact: [9.0], isa: 8.5}
    caps: [numpy<2.2, protobuf<6, h5py<4, keras<4, setuptools<81]
    tolerates: {setuptools: 2.19}
    floors: [numpy>=1.26, protobuf>=3.20.3, h5py>=3.11, keras>=3.5]
    download_mb: 720
  - release: 2.20
    variant: pypi
    patches: {2.20.0: 3.9-3.13}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.17
    built_cuda: 12.5
    built_cudnn: 9.3
    built_nccl: 2.25.1
    cuda: [12.6]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx_exact: [9.0], isa: 8.5}
    # 2.20 to 2.22 state no limit on numpy, and fail at import with 2.6.
    caps: [numpy<2.6, protobuf<8, h5py<4, keras<4, setuptools<81]
    tolerates: {setuptools: 2.20}
    floors: [numpy>=1.26, protobuf>=5.28, h5py>=3.11, keras>=3.10]
    download_mb: 690
  - release: 2.21
    variant: pypi
    patches: {2.21.0: 3.10-3.13}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.27
    built_cuda: 12.5
    built_cudnn: 9.3
    built_nccl: 2.27.7
    cuda: [12.6, 12.8]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0], isa: 8.5}
    caps: [numpy<2.6, protobuf<8, h5py<3.15, keras<4]
    floors: [numpy>=1.26, protobuf>=6.31.1, h5py>=3.11, keras>=3.12]
    download_mb: 640
    reports:
      - oldest: 10.0  # https://github.com/tensorflow/tensorflow/issues/111958
        fails: yes
        says: Its XLA compiler writes PTX 8.5, which can't name this card, and aborts.
  - release: 2.22
    variant: pypi
    patches: {2.22.0: 3.10-3.14}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.27
    built_cuda: 12.5
    built_cudnn: 9.10
    built_nccl: 2.30.7
    cuda: [12.6, 12.8]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0], isa: 8.5}
    caps: [numpy<2.6, protobuf<8, h5py<3.16, keras<4]
    floors: [numpy>=2, protobuf>=6.31.1, h5py>=3.11, keras>=3.12]  # it allows numpy 1.26, and crashes with it
    download_mb: 710
    reports:
      - oldest: 10.0
        newest: 11.9
        says: Ordinary operations should run, but XLA will probably abort, as its PTX 8.5 can't name this card.
      - oldest: 12.0
        says: Its kernels can be compiled for this card, but no run has been confirmed.

  # These run an older release's code, for --compat. 2.5 is the last release whose tf.keras, tf.layers and RNN cells
  # don't need the package `keras`, so that name is free for the Keras which the old code was written for.
  - release: 2.5
    variant: tf1-compat
    like: pypi
    serves: [1.13, 1.14, 1.15]
    pip: ["tensorflow=={version}", tf-slim==1.1.0, keras-applications]
    cpu: {pip: ["tensorflow-cpu=={version}", tf-slim==1.1.0, keras-applications], platforms: [linux-64, win-64]}
    patches: {2.5.3: 3.7-3.8}  # h5py 2.10 has no wheels for 3.9
    python: 3.7
    # keras-nightly would overwrite Keras, which can't read .h5 files with h5py 3.
    overrides: [keras-nightly<0, "h5py>=2.10,<3"]
    caps: [numpy<1.20, protobuf<3.21, h5py<3, keras<2.4, setuptools<81]
    floors: [numpy>=1.19.2, protobuf>=3.9.2, h5py>=2.10, keras>=2, tf-slim>=1.1]
  - release: 2.5
    variant: tf2-compat
    like: pypi
    serves: [2.0, 2.1, 2.2, 2.3, 2.4]
    patches: {2.5.3: 3.7-3.8}
    python: 3.8
    overrides: [keras-nightly<0, "h5py>=2.10,<3"]
    # Keras 2.4 hands all its work to tf.keras. Its floor is among the caps, or a project's date would give it 2.3.
    caps: [numpy<1.20, protobuf<3.21, h5py<3, "keras>=2.4,<2.5", setuptools<81]
    floors: [numpy>=1.19.2, protobuf>=3.9.2, h5py>=2.10]

  - release: 2.10
    variant: experiment
    like: pypi
    caveat: NVIDIA doesn't support CUDA 11 on RTX 50 cards, and nobody has confirmed its results on one.
    platforms: [win-64]
    cpu: {pip: ["tensorflow-cpu=={version}"], platforms: [win-64]}
    cuda: [11.8]
    later_cards: yes
    variables: {CUDA_CACHE_DISABLE: 0, CUDA_CACHE_MAXSIZE: 4294967295}  # the largest cache keeps the first compile

  # conda-forge's builds. Their cards are from the recipes in conda-forge/tensorflow-feedstock, and their limits from
  # the packages' own metadata.
  - release: 2.14
    variant: conda-forge
    conda: ["tensorflow={version}=cuda118*"]
    patches: {2.14.0: 3.9-3.11}
    python: 3.11
    glibc: 2.17
    built_cuda: 11.8
    built_cudnn: 8.8
    cuda: [11.8]
    unused: [curand]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 8.9, 9.0], ptx: [9.0], isa: 7.8}
    caps: [numpy<2, protobuf<5, h5py<4, keras<2.15, setuptools<81]
    floors: [numpy>=1.23.5, protobuf>=3.20.3, h5py>=3, keras>=2.14]
    download_mb: 620
  - release: 2.19
    variant: conda-forge
    conda: ["tensorflow={version}=cuda128*"]
    needs: [avx, avx2, ptxas]  # its packages ask for x86-64-v3
    patches: {2.19.1: 3.10-3.12}
    python: 3.12
    glibc: 2.17
    built_cuda: 12.8
    built_cudnn: 9.10
    cuda: [12.8]
    unused: [curand]
    kernels: {sass: [6.0, 7.0, 7.5, 8.0, 8.6, 8.9, 9.0, 10.0, 12.0], ptx: [12.0], isa: 8.7}
    caps: [numpy<2.6, protobuf<7, h5py<4, keras<4, setuptools<81]
    floors: [numpy>=1.26, protobuf>=5.26, h5py>=3.11, keras>=3.5]
    download_mb: 750
    reports:
      - oldest: 10.0
        says: It has GPU code for this card, but no run on one has been confirmed yet.
