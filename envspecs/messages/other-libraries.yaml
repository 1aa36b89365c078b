# The marks of the other libraries that use CUDA, and the faults that they meet beside TensorFlow.
format: 1
messages:
  other-library:  # these print many of the same messages
    forms: |
      torch
        Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.
      paddle
        File "C:\py\lib\site-packages\paddle\fluid\executor.py", line 12, in run
      runtimeerror: cu(?:da|dnn) (?:error|out of memory)
        RuntimeError: CUDA error: the provided PTX was compiled with an unsupported toolchain.
      theano
        I tried to run a theano training process with the gpu but runtime error:
      onnxruntime
        [E:onnxruntime:Default, provider_bridge_ort.cc:1480 TryGetProviderInfo_CUDA]
      cupy
        cupy_backends.cuda.api.runtime.CUDARuntimeError
  brings-cudnn:  # these load a cuDNN of their own, and the first one in stays
    forms: |
      torch
        Compile with `TORCH_USE_CUDA_DSA` to enable device-side assertions.
  old-nccl:
    means: [library-shadowed]
    cure: >-
      An older NCCL, which another package brought, is loaded in place of torch's. Run `python -m pip install torch`,
      which puts back the one that torch asks for, and take any other NCCL off LD_LIBRARY_PATH. If TensorFlow then
      fails, give each an env of its own.
    forms: |
      libtorch_cuda\.so: undefined symbol: nccl
        ImportError: /home/user/env/lib/python3.10/site-packages/torch/lib/libtorch_cuda.so: undefined symbol: ncclCommRegister
