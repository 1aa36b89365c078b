# What Docker and NVIDIA's container images print.
format: 1
messages:
  no-driver:
    forms: |
      nvidia driver was not detected
        WARNING: The NVIDIA Driver was not detected. GPU functionality will not be available.
      could not select device driver '' with capabilities
        docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].
      nvidia-container-cli: initialization error: (?:nvml error: driver not loaded|load library failed)
        nvidia-container-cli: initialization error: nvml error: driver not loaded
  driver-behind:
    forms: |
      unsatisfied condition: (?:cuda ?>=|brand = tesla|driver ?>=)
        nvidia-container-cli: requirement error: unsatisfied condition: cuda>=12.3, please update your driver
      built for nvidia driver release [\d.]{3,10} or later, but
        This container was built for NVIDIA Driver Release 525.85 or later, but
  card-ignored:
    forms: |
      gpu, which is not supported by this container
        ERROR: Detected NVIDIA Tesla K80 GPU, which is not supported by this container
  card-too-recent:
    means: [gpu-too-new]
    forms: |
      gpu, which is not yet supported in this version of the container
        WARNING: Detected NVIDIA GeForce RTX 3090 GPU, which is not yet supported in this version of the container
