# One row for each minor release of TensorFlow, measured from the wheel of its last patch.
# The published table of tested builds is wrong in places; docs/catalogue.md lists where, and explains each field.
# Every scalar is read as text, so 2.10 needs no quotes.
format: 1
releases:
  1.13:
    package: tensorflow-gpu
    cpu_package: tensorflow
    patches: {1.13.1: 3.6-3.7, 1.13.2: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.23
    built_with: {cuda: 10.0, cudnn: 7.3}
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.17, protobuf<3.21, h5py<3, keras<2.4, gast<0.3]
    download_mb: 410
  1.14:
    package: tensorflow-gpu
    cpu_package: tensorflow
    patches: {1.14.0: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.23
    built_with: {cuda: 10.0, cudnn: 7.3}
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.17, protobuf<3.21, h5py<3, keras<2.4, gast<0.3]
    download_mb: 450
  1.15:
    package: tensorflow-gpu
    cpu_package: tensorflow
    patches: {1.15.0: 3.6-3.7, 1.15.2: 3.6-3.7, 1.15.3: 3.6-3.7, 1.15.4: 3.6-3.7, 1.15.5: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 10.0, cudnn: 7.6}
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.4]
    download_mb: 480
  2.0:
    package: tensorflow-gpu
    cpu_package: tensorflow
    patches: {2.0.0: 3.6-3.7, 2.0.1: 3.6-3.7, 2.0.2: 3.6-3.7, 2.0.3: 3.6-3.7, 2.0.4: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 10.0, cudnn: 7.6}
    cuda: [10.0]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.3}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.4]
    download_mb: 450
  2.1:
    patches: {2.1.0: 3.6-3.7, 2.1.1: 3.6-3.7, 2.1.2: 3.6-3.7, 2.1.3: 3.6-3.7, 2.1.4: 3.6-3.7}
    python: 3.7
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 10.1, cudnn: 7.6}
    cuda: [10.1]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.4}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.4]
    download_mb: 490
  2.2:
    patches: {2.2.0: 3.6-3.8, 2.2.1: 3.6-3.8, 2.2.2: 3.6-3.8, 2.2.3: 3.6-3.8}
    python: 3.8
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 10.1, cudnn: 7.6}
    cuda: [10.1]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], isa: 6.4}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.5]
    download_mb: 590
  2.3:
    patches: {2.3.0: 3.6-3.8, 2.3.1: 3.6-3.8, 2.3.2: 3.6-3.8, 2.3.3: 3.6-3.8, 2.3.4: 3.6-3.8}
    python: 3.8
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 10.1, cudnn: 7.6}
    cuda: [10.1]
    kernels: {sass: [3.5, 3.7, 5.2, 6.0, 6.1, 7.0], ptx: [7.0], isa: 6.4}
    caps: [numpy<1.19, protobuf<3.21, h5py<3, keras<2.5]
    download_mb: 390
  2.4:
    patches: {2.4.0: 3.6-3.8, 2.4.1: 3.6-3.8, 2.4.2: 3.6-3.8, 2.4.3: 3.6-3.8, 2.4.4: 3.6-3.8}
    python: 3.8
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 11.0, cudnn: 8.0}
    cuda: [11.0]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.0}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0]}
    caps: [numpy<1.20, protobuf<3.21, h5py<3, keras<2.5]
    download_mb: 460
  2.5:
    patches: {2.5.0: 3.6-3.9, 2.5.1: 3.6-3.9, 2.5.2: 3.6-3.9, 2.5.3: 3.7-3.9}
    python: 3.9
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 11.2, cudnn: 8.1}
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [7.5], isa: 6.3}
    # It brings its Keras as keras-nightly, which any other release of keras would overwrite.
    caps: [numpy<1.20, protobuf<3.21, h5py<3.2, keras==2.5.0rc0, setuptools<81]
    download_mb: 530
  2.6:
    patches: {2.6.0: 3.6-3.9, 2.6.1: 3.6-3.9, 2.6.2: 3.6-3.9, 2.6.3: 3.7-3.9, 2.6.4: 3.7-3.9, 2.6.5: 3.7-3.9}
    python: 3.9
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 11.2, cudnn: 8.1}
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [7.5], isa: 6.3}
    caps: [numpy<1.20, protobuf<3.20, h5py<3.2, keras<2.7, tensorflow-estimator<2.7, tensorboard<2.7, setuptools<81]
    download_mb: 530
  2.7:
    patches: {2.7.0: 3.7-3.9, 2.7.1: 3.7-3.9, 2.7.2: 3.7-3.9, 2.7.3: 3.7-3.9, 2.7.4: 3.7-3.9}
    python: 3.9
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 11.2, cudnn: 8.1}
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [7.5], isa: 6.3}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.8, setuptools<81]
    download_mb: 570
  2.8:
    patches: {2.8.0: 3.7-3.10, 2.8.1: 3.7-3.10, 2.8.2: 3.7-3.10, 2.8.3: 3.7-3.10, 2.8.4: 3.7-3.10}
    python: 3.10
    platforms: [linux-64, win-64]
    glibc: 2.12
    built_with: {cuda: 11.2, cudnn: 8.1}
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [7.5], isa: 6.3}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.9, setuptools<81]
    download_mb: 570
  2.9:
    patches: {2.9.0: 3.7-3.10, 2.9.1: 3.7-3.10, 2.9.2: 3.7-3.10, 2.9.3: 3.7-3.10}
    python: 3.10
    platforms: [linux-64, win-64]
    glibc: 2.17
    built_with: {cuda: 11.2, cudnn: 8.1}
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.10, setuptools<81]
    download_mb: 580
  2.10:
    patches: {2.10.0: 3.7-3.10, 2.10.1: 3.7-3.10}
    python: 3.10
    platforms: [linux-64, win-64]
    glibc: 2.17
    built_with: {cuda: 11.2, cudnn: 8.1}
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.11, setuptools<81]
    download_mb: 650
  2.11:
    patches: {2.11.0: 3.7-3.10, 2.11.1: 3.8-3.10}
    python: 3.10
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 11.2, cudnn: 8.1}
    cuda: [11.2]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.2}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<1.24, protobuf<3.20, h5py<4, keras<2.12, setuptools<81]
    download_mb: 660
  2.12:
    patches: {2.12.0: 3.8-3.11, 2.12.1: 3.8-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 11.8, cudnn: 8.6}
    cuda: [11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.8}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.0}
    caps: [numpy<=1.24.3, protobuf<5, h5py<4, keras<2.13, jax<0.4.14, setuptools<81]
    download_mb: 660
  2.13:
    patches: {2.13.0: 3.8-3.11, 2.13.1: 3.8-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 11.8, cudnn: 8.6}
    cuda: [11.8]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.8}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.1}
    caps: [numpy<=1.24.3, protobuf<5, h5py<4, keras<2.14, setuptools<81]
    download_mb: 550
  2.14:
    patches: {2.14.0: 3.9-3.11, 2.14.1: 3.9-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 11.8, cudnn: 8.6}
    cuda: [11.8]
    unused: [curand]
    kernels: {sass: [3.5, 5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 7.8}
    generated: {sass: [3.5, 5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.1}
    caps: [numpy<2, protobuf<5, h5py<4, keras<2.15, setuptools<81]
    download_mb: 560
  2.15:
    patches: {2.15.0: 3.9-3.11, 2.15.1: 3.9-3.11}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 12.2, cudnn: 8.9}
    cuda: [12.2]
    unused: [curand]
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0], ptx: [8.0], isa: 8.1}
    generated: {sass: [5.0, 6.0, 7.0, 7.5], ptx: [8.0], isa: 7.1}
    caps: [numpy<2, protobuf<5, h5py<4, keras<2.16, setuptools<81]
    download_mb: 550
  2.16:
    patches: {2.16.1: 3.9-3.12, 2.16.2: 3.9-3.12}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 12.3, cudnn: 8.9}
    cuda: [12.4]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [5.0, 6.0, 7.0, 8.0, 9.0], ptx: [9.0], isa: 8.1}
    generated: {sass: [5.0, 6.0, 7.0, 8.0], ptx: [9.0a], isa: 8.0}
    caps: [numpy<2, protobuf<5, h5py<4, keras<3.16, setuptools<81]  # Keras 3.16 needs numpy 2
    download_mb: 660
  2.17:
    patches: {2.17.0: 3.9-3.12, 2.17.1: 3.9-3.12}
    python: 3.11
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 12.3, cudnn: 8.9}
    cuda: [12.4]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.1}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0a], isa: 8.3}
    caps: [numpy<2, protobuf<5, h5py<4, keras<3.16, setuptools<81]  # Keras 3.16 needs numpy 2
    download_mb: 670
  2.18:
    patches: {2.18.0: 3.9-3.12, 2.18.1: 3.9-3.12}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 12.5, cudnn: 9.3}
    cuda: [12.6]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0a], isa: 8.3}
    caps: [numpy<2.1, protobuf<6, h5py<4, keras<4, setuptools<81]
    download_mb: 690
  2.19:
    patches: {2.19.0: 3.9-3.12, 2.19.1: 3.9-3.12}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 12.5, cudnn: 9.3}
    cuda: [12.6]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0a], isa: 8.5}
    caps: [numpy<2.2, protobuf<6, h5py<4, keras<4, setuptools<81]
    download_mb: 720
  2.20:
    patches: {2.20.0: 3.9-3.13}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.17
    built_with: {cuda: 12.5, cudnn: 9.3}
    cuda: [12.6]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0a], isa: 8.5}
    # 2.20 to 2.22 state no limit on numpy, and fail at import with 2.6.
    caps: [numpy<2.6, protobuf<8, h5py<4, keras<4, setuptools<81]
    download_mb: 690
  2.21:
    patches: {2.21.0: 3.10-3.13}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.27
    built_with: {cuda: 12.5, cudnn: 9.3}
    cuda: [12.6, 12.8]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0], isa: 8.5}
    caps: [numpy<2.6, protobuf<8, h5py<3.15, keras<4]
    download_mb: 640
    reports:
      - from: 10.0
        works: no
        says: Its XLA compiler writes PTX 8.5, which can't name this card, and aborts.
        source: https://github.com/tensorflow/tensorflow/issues/111958
  2.22:
    patches: {2.22.0: 3.10-3.14}
    python: 3.12
    platforms: [linux-64]
    glibc: 2.27
    built_with: {cuda: 12.5, cudnn: 9.10}
    cuda: [12.6, 12.8]
    unused: [curand]
    extra: and-cuda
    kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.3}
    generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx: [9.0], isa: 8.5}
    caps: [numpy<2.6, protobuf<8, h5py<3.16, keras<4]
    download_mb: 710
    reports:
      - from: 10.0
        to: 11.9
        works: unconfirmed
        says: Ordinary operations should run, but XLA will probably abort, as its PTX 8.5 can't name this card.
      - from: 12.0
        works: unconfirmed
        says: Its kernels can be compiled for this card, but no run has been confirmed.
