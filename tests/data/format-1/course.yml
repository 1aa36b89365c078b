# Written by gpuenv (49059ab5). Once you edit it, gpuenv won't overwrite it.
format: 1
name: course
tensorflow: "2.22"
python: "3.11"
conda: [hello]
pip: ["tqdm>=4,<5", sourceonly]
variables:
  COURSE: "\u00dcbung 1, part 2"
  DEBUG: "on"
  LEVEL: "010"
machines:
  - {name: pc01, platform: linux-64, gpu: "NVIDIA H100 80GB HBM3", driver: "580.65.06", glibc: "2.36"}
  - {name: pc02, platform: linux-64, gpu: "NVIDIA GeForce GTX 680", driver: "470.256.02", glibc: "2.36"}
