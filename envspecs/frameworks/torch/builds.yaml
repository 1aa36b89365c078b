# One row for each build of PyTorch. `Build` in provisioner/catalog/schema.py explains each field.
# The `pypi` rows were measured from their last patch by scripts/read_wheel.py. They have GPU code only for Linux.
# The others are the builds in PyTorch's own index. They were read, not measured: their CUDA, cuDNN and NCCL come from
# RELEASE.md in pytorch/pytorch, and their cards are those that its build scripts give both Linux and Windows.
# A release's rows stand in the order in which they are tried. A patch's Pythons are those that its companions have too.
format: 1

# A row takes what it doesn't state from its variant's entry, and then from the row of its release that `like` names.
variants:
  pypi:
    platforms: [linux-64]
    pip: ["torch==={version}", numpy]  # == would also take 2.13.0+cpu, from any folder or index that has it
    cpu: {pip: ["torch==={version}", numpy], platforms: [linux-64, win-64]}
    cuda_from: wheel
  cu132:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 13.2
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
  cu130:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 13.0
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
  cu128:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 12.8
    built_cudnn: 9.10.2
    kernels: {sass: [7.0, 7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
  cu126:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 12.6
    built_cudnn: 9.10.2
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
  cu124:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 12.4
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
  cu121:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 12.1
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
  cu118:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 11.8
    built_cudnn: 8.7.0
    kernels: {sass: [3.7, 5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
  cu117:
    like: pypi
    measured: no
    platforms: [linux-64, win-64]
    built_cuda: 11.7
    kernels: {sass: [3.7, 5.0, 6.0, 7.0, 7.5, 8.0, 8.6]}

# The last day on which each release was the newest. A project's unpinned packages come from that day.
dates:
  1.13: 2023-03-14
  2.0: 2023-10-03
  2.1: 2024-01-29
  2.2: 2024-04-23
  2.3: 2024-07-23
  2.4: 2024-10-16
  2.5: 2025-01-28
  2.6: 2025-04-22
  2.7: 2025-08-05
  2.8: 2025-10-14
  2.9: 2026-01-20
  2.10: 2026-03-22
  2.11: 2026-05-12
  2.12: 2026-07-07
  2.13: 2026-09-01
  2.14: 2026-10-27
  2.15: 2026-12-16

builds:
  - release: 1.13
    variant: pypi
    patches: {1.13.0: 3.7-3.10, 1.13.1: 3.7-3.10}
    companions: {1.13.0: [0.14.0, 0.13.0], 1.13.1: [0.14.1, 0.13.1]}
    python: 3.10
    glibc: 2.17
    built_cuda: 11.7
    built_cudnn: 8.5.0
    kernels: {sass: [3.7, 5.0, 6.0, 7.0, 7.5, 8.0, 8.6]}
    caps: [numpy<2, setuptools<70]  # it imports pkg_resources.packaging to build extensions
    # It has these built in, so another framework in its env needs them as well. They are 2.0's.
    lacks: [nvidia-cufft-cu11==10.9.0.58, nvidia-curand-cu11==10.2.10.91, nvidia-cusolver-cu11==11.4.0.1, nvidia-cusparse-cu11==11.7.4.91]
    download_mb: 1600
  - {release: 1.13, variant: cu117}
  - release: 2.0
    variant: pypi
    patches: {2.0.0: 3.8-3.11, 2.0.1: 3.8-3.11}
    companions: {2.0.0: [0.15.1, 2.0.1], 2.0.1: [0.15.2, 2.0.2]}
    python: 3.10
    glibc: 2.17
    built_cuda: 11.7
    built_cudnn: 8.5.0
    built_nccl: 2.14.3
    kernels: {sass: [3.7, 5.0, 6.0, 7.0, 7.5, 8.0, 8.6]}
    caps: [numpy<2, setuptools<70]
    download_mb: 2200
  - {release: 2.0, variant: cu118}
  - release: 2.1
    variant: pypi
    patches: {2.1.0: 3.8-3.11, 2.1.1: 3.8-3.11, 2.1.2: 3.8-3.11}
    companions: {2.1.0: [0.16.0, 2.1.0], 2.1.1: [0.16.1, 2.1.1], 2.1.2: [0.16.2, 2.1.2]}
    python: 3.11
    glibc: 2.17
    built_cuda: 12.1
    built_cudnn: 8.9.2
    built_nccl: 2.18.1
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
    caps: [numpy<2, setuptools<70]
    download_mb: 2600
  - {release: 2.1, variant: cu121}
  - {release: 2.1, variant: cu118}
  - release: 2.2
    variant: pypi
    patches: {2.2.0: 3.8-3.12, 2.2.1: 3.8-3.12, 2.2.2: 3.8-3.12}
    companions: {2.2.0: [0.17.0, 2.2.0], 2.2.1: [0.17.1, 2.2.1], 2.2.2: [0.17.2, 2.2.2]}
    python: 3.11
    glibc: 2.17
    built_cuda: 12.1
    built_cudnn: 8.9.2
    built_nccl: 2.19.3
    kernels: {sass: [5.0, 6.0, 7.0, 8.0, 8.6, 9.0]}
    caps: [numpy<2]
    download_mb: 2700
  - {release: 2.2, variant: cu121}
  - {release: 2.2, variant: cu118}
  - release: 2.3
    variant: pypi
    patches: {2.3.0: 3.8-3.12, 2.3.1: 3.8-3.12}
    companions: {2.3.0: [0.18.0, 2.3.0], 2.3.1: [0.18.1, 2.3.1]}
    python: 3.11
    glibc: 2.17
    built_cuda: 12.1
    built_cudnn: 8.9.2
    built_nccl: 2.20.5
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
    caps: [numpy<2]  # on Windows, numpy 2 works only from 2.4.1 on
    download_mb: 2800
  - {release: 2.3, variant: cu121}
  - {release: 2.3, variant: cu118}
  - release: 2.4
    variant: pypi
    patches: {2.4.0: 3.8-3.12, 2.4.1: 3.8-3.12}
    companions: {2.4.0: [0.19.0, 2.4.0], 2.4.1: [0.19.1, 2.4.1]}
    python: 3.12
    glibc: 2.17
    built_cuda: 12.1
    built_cudnn: 9.1.0
    built_nccl: 2.20.5
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
    caps: [numpy<2]
    download_mb: 2800
  - {release: 2.4, variant: cu121}
  - {release: 2.4, variant: cu118, built_cudnn: 9.1.0}
  - release: 2.5
    variant: pypi
    patches: {2.5.0: 3.9-3.12, 2.5.1: 3.9-3.12}
    companions: {2.5.0: [0.20.0, 2.5.0], 2.5.1: [0.20.1, 2.5.1]}
    python: 3.12
    glibc: 2.17
    built_cuda: 12.4
    built_cudnn: 9.1.0
    built_nccl: 2.21.5
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
    download_mb: 3000
  - {release: 2.5, variant: cu124}
  - {release: 2.5, variant: cu118, built_cudnn: 9.1.0}
  - release: 2.6
    variant: pypi
    patches: {2.6.0: 3.9-3.13}
    companions: {2.6.0: [0.21.0, 2.6.0]}
    python: 3.12
    glibc: 2.17
    built_cuda: 12.4
    built_cudnn: 9.1.0
    built_nccl: 2.21.5
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
    download_mb: 3000
  - {release: 2.6, variant: cu124}
  - {release: 2.6, variant: cu118, built_cudnn: 9.1.0}
  - release: 2.7
    variant: pypi
    patches: {2.7.0: 3.9-3.13, 2.7.1: 3.9-3.13}
    companions: {2.7.0: [0.22.0, 2.7.0], 2.7.1: [0.22.1, 2.7.1]}
    python: 3.12
    glibc: 2.28
    built_cuda: 12.6
    built_cudnn: 9.5.1
    built_nccl: 2.26.2
    kernels: {sass: [5.0, 6.0, 7.0, 7.5, 8.0, 8.6, 9.0]}
    download_mb: 3000
  - {release: 2.7, variant: cu126, built_cudnn: 9.5.1}
  - {release: 2.7, variant: cu128, built_cudnn: 9.7.1, kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}}
  - {release: 2.7, variant: cu118, built_cudnn: 9.1.0}
  - release: 2.8
    variant: pypi
    patches: {2.8.0: 3.9-3.13}
    companions: {2.8.0: [0.23.0, 2.8.0]}
    python: 3.12
    glibc: 2.28
    built_cuda: 12.8
    built_cudnn: 9.10.2
    built_nccl: 2.27.3
    kernels: {sass: [7.0, 7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 3900
  - {release: 2.8, variant: cu128}
  - {release: 2.8, variant: cu126}
  - release: 2.9
    variant: pypi
    patches: {2.9.0: 3.10-3.14, 2.9.1: 3.10-3.14}
    companions: {2.9.0: [0.24.0, 2.9.0], 2.9.1: [0.24.1, 2.9.1]}
    python: 3.12
    glibc: 2.28
    built_cuda: 12.8
    built_cudnn: 9.10.2
    built_nccl: 2.27.5
    kernels: {sass: [7.0, 7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 4100
  - {release: 2.9, variant: cu128}
  - {release: 2.9, variant: cu126}
  - release: 2.10
    variant: pypi
    patches: {2.10.0: 3.10-3.14}
    companions: {2.10.0: [0.25.0, 2.10.0]}
    python: 3.12
    glibc: 2.28
    built_cuda: 12.8
    built_cudnn: 9.10.2
    built_nccl: 2.27.5
    kernels: {sass: [7.0, 7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 4100
  - {release: 2.10, variant: cu128}
  - {release: 2.10, variant: cu126}
  - release: 2.11
    variant: pypi
    patches: {2.11.0: 3.10-3.14}
    companions: {2.11.0: [0.26.0, 2.11.0]}
    python: 3.12
    glibc: 2.28
    built_cuda: 13.0
    built_cudnn: 9.19.0
    built_nccl: 2.28.9
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 2700
  - {release: 2.11, variant: cu130}
  - {release: 2.11, variant: cu128, built_cudnn: 9.17.1, kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}}
  - {release: 2.11, variant: cu126}
  - release: 2.12
    variant: pypi
    patches: {2.12.0: 3.10-3.14, 2.12.1: 3.10-3.14}
    companions: {2.12.0: [0.27.0, 2.11.0], 2.12.1: [0.27.1, 2.11.0]}
    python: 3.12
    glibc: 2.28
    built_cuda: 13.0
    built_cudnn: 9.20.0
    built_nccl: 2.29.7
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 2700
  - {release: 2.12, variant: cu130}
  - {release: 2.12, variant: cu126}
  - release: 2.13
    variant: pypi
    patches: {2.13.0: 3.10-3.14}
    companions: {2.13.0: [0.28.0, 2.11.0]}
    python: 3.12
    glibc: 2.28
    built_cuda: 13.0
    built_cudnn: 9.20.0
    built_nccl: 2.29.7
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 2700
  - {release: 2.13, variant: cu130}
  - {release: 2.13, variant: cu126}
  - release: 2.14
    variant: pypi
    patches: {2.14.0: 3.10-3.14, 2.14.1: 3.10-3.14}
    companions: {2.14.0: [0.29.0, 2.11.0], 2.14.1: [0.29.1, 2.11.0]}
    python: 3.12
    glibc: 2.28
    built_cuda: 13.0
    built_cudnn: 9.24.0
    built_nccl: 2.30.7
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 3000
  - {release: 2.14, variant: cu130}
  - {release: 2.14, variant: cu126}
  - release: 2.15
    variant: pypi
    patches: {2.15.0: 3.11-3.14}
    companions: {2.15.0: [0.29.2, 2.11.1]}
    python: 3.12
    glibc: 2.28
    built_cuda: 13.2
    built_cudnn: 9.26.0
    built_nccl: 2.30.7
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 3000
  - {release: 2.15, variant: cu132}
  - release: 2.16
    variant: pypi
    patches: {2.16.0: 3.11-3.14}
    companions: {2.16.0: [0.29.2, 2.11.1]}
    python: 3.12
    glibc: 2.28
    built_cuda: 13.2
    built_cudnn: 9.28.1
    built_nccl: 2.32.3
    kernels: {sass: [7.5, 8.0, 8.6, 9.0, 10.0, 12.0]}
    download_mb: 3000
  - {release: 2.16, variant: cu132}
