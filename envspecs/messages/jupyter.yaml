# What Jupyter prints, and the editors that run its kernels.
format: 1
messages:
  jupyter:
    forms: |
      notebookapp\]
        [I 10:43:07.330 NotebookApp] Saving file at /digits.ipynb
      serverapp\]
        [I 2024-03-01 10:41:07.215 ServerApp] Kernel started
      ipykernel
        File "/tmp/ipykernel_4120/1.py", line 1
  host-died:  # all that an IDE or a notebook says of an abort
    forms: |
      kernel (?:has |appears to have |process )?(?:died|crashe[ds])
        error 14:02:17.051: Disposing session as kernel process died ExitCode: 3221226505, Reason:
      kernelrestarter: restarting kernel
        [I 20:52:12.311 NotebookApp] KernelRestarter: restarting kernel (1/5), keep random ports
