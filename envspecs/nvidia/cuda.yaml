# CUDA, cuDNN and the drivers that they need.
# `Cuda` and `Cudnn` in provisioner/catalog/schema.py explain each field.
# Sources: NVIDIA's CUDA release notes and PTX release history (drivers), its page on minor-version compatibility
# (floors), and the cuDNN support matrices (capabilities).
format: 1

# The first driver that can compile each PTX ISA.
ptx_drivers:
  6.3: {linux-64: 410.48, win-64: 411.31}
  6.4: {linux-64: 418.39, win-64: 418.96}
  7.0: {linux-64: 450.51.06, win-64: 451.82}
  7.1: {linux-64: 455.23, win-64: 456.38}
  7.2: {linux-64: 460.32.03, win-64: 461.33}
  7.8: {linux-64: 520.61.05, win-64: 520.06}
  8.0: {linux-64: 525.60.13, win-64: 527.41}
  8.1: {linux-64: 530.30.02, win-64: 531.14}
  8.3: {linux-64: 545.23.08, win-64: 546.12}
  8.5: {linux-64: 555.42.06, win-64: 555.85}
  8.7: {linux-64: 570.26, win-64: 570.65}

# Each release of CUDA takes what it doesn't state from its major version's entry.
cuda_majors:
  10:
    oldest: 3.0
    newest: 7.5
    pin: cudatoolkit
    download_mb: 350
  11:
    oldest: 3.5
    newest: 8.6
    floor: {linux-64: 450.80.02, win-64: 452.39}
    glibc: 2.17
    pin: cudatoolkit
    # conda-forge has no ptxas for CUDA 11. This one also knows the cards that 11.0 and 11.2 don't.
    ptxas: {pip: [nvidia-cuda-nvcc-cu11==11.8.89]}
    download_mb: 720
  12:
    oldest: 5.0
    newest: 9.0
    floor: {linux-64: 525.60.13, win-64: 527.41}
    glibc: 2.17
    pin: cuda-version
    conda: [cuda-cudart, libcublas, libcufft, libcurand, libcusolver, libcusparse, cuda-cupti, cuda-nvrtc, libnvjitlink]
    several_gpus: [nccl]
    ptxas: {conda: [cuda-nvcc-tools]}
    download_mb: 740
  13:
    oldest: 7.5
    newest: 12.1
    floor: {linux-64: 580.65.06, win-64: 580.88}
    glibc: 2.28
    pin: cuda-version
    ptxas: {conda: [cuda-nvcc-tools]}
    download_mb: 900

cuda:
  10.0:
    driver: {linux-64: 410.48, win-64: 411.31}
    download_mb: 280
  10.1:
    driver: {linux-64: 418.39, win-64: 418.96}
  10.2:
    driver: {linux-64: 440.33, win-64: 441.22}
  11.0:
    driver: {linux-64: 450.51.06, win-64: 451.82}
    floor: {linux-64: 450.51.06, win-64: 451.82}
  11.2:
    driver: {linux-64: 460.32.03, win-64: 461.33}
  11.7:
    driver: {linux-64: 515.43.04, win-64: 516.01}
    only_in_wheels: yes
  11.8:
    driver: {linux-64: 520.61.05, win-64: 520.06}
    newest: 9.0
  12.1:
    driver: {linux-64: 530.30.02, win-64: 531.14}
    only_in_wheels: yes
  12.2:
    driver: {linux-64: 535.104.05, win-64: 537.13}
  12.3:
    driver: {linux-64: 545.23.08, win-64: 546.12}
  12.4:
    driver: {linux-64: 550.54.15, win-64: 551.78}
  12.5:
    driver: {linux-64: 555.42.06, win-64: 555.85}
  12.6:
    driver: {linux-64: 560.35.05, win-64: 561.17}
    download_mb: 790
  12.8:
    driver: {linux-64: 570.26, win-64: 570.65}
    newest: 12.1
    download_mb: 1160
  12.9:
    driver: {linux-64: 575.57.08, win-64: 576.57}
    newest: 12.1
    download_mb: 1250
  13.0:
    driver: {linux-64: 580.65.06, win-64: 580.88}
    only_in_wheels: yes
  13.2:
    driver: {linux-64: 595, win-64: 595}
    only_in_wheels: yes

# The first driver for cards from this compute capability on, where CUDA's own floor is lower.
card_drivers:
  10.0: {linux-64: 570.26, win-64: 570.65}

cudnn:
  7.6.5: {cuda: [10.0, 10.1, 10.2], oldest: 3.0, newest: 7.5, download_mb: 260}
  8.0.5: {cuda: [11.0], oldest: 3.5, newest: 8.6, glibc: 2.17, download_mb: 560}
  8.1.0: {cuda: [10.2, 11], oldest: 3.5, newest: 8.6, glibc: 2.17, download_mb: 670}
  8.9.7: {cuda: [11, 12], oldest: 5.0, newest: 9.0, glibc: 2.17, download_mb: 470, windows: [libzlib-wapi]}
  # The last one for Pascal and Volta. The cap keeps pip's copy, should it be added later, below the same line.
  9.10.2: {cuda: [12], oldest: 5.0, newest: 12.1, glibc: 2.28, download_mb: 530, caps: [nvidia-cudnn-cu12<9.11]}
  9.11: {cuda: [12], oldest: 7.5, newest: 12.1, glibc: 2.28, download_mb: 530}
