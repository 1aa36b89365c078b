-- Written by gpuenv (format 1).
whatis("TensorFlow 2.22.0, Python 3.11, CUDA 12.6, cuDNN 9.10.2")
family("gpuenv")
if mode() == "load" and not isFile("/home/ada/.conda/envs/course/gpuenv/python.sh") then
    LmodError("gpuenv: the env at /home/ada/.conda/envs/course is gone or damaged.")
end
local function given(name) local value = os.getenv(name); return value ~= "" and value or nil end
pushenv("PYTHONHOME", false)
pushenv("CONDA_PREFIX", "/home/ada/.conda/envs/course")
pushenv("GPUENV_ACTIVE", "/home/ada/.conda/envs/course")
pushenv("PYTHONNOUSERSITE", "1")
pushenv("COURSE", "\195\156bung 1, part 2")
pushenv("DEBUG", "on")
pushenv("LEVEL", "010")
pushenv("TF_FORCE_GPU_ALLOW_GROWTH", given("TF_FORCE_GPU_ALLOW_GROWTH") or "true")
pushenv("CUDA_CACHE_MAXSIZE", given("CUDA_CACHE_MAXSIZE") or "4294967295")
prepend_path("PATH", "/home/ada/.conda/envs/course/gpuenv/cuda/bin")
prepend_path("PATH", "/home/ada/.conda/envs/course/bin")
prepend_path("LD_LIBRARY_PATH", "/home/ada/.conda/envs/course/gpuenv/lib")
local flags = given("XLA_FLAGS")
local theirs = flags and (flags:find("--xla_gpu_cuda_data_dir", 1, true) or not flags:find("^%s*%-"))
pushenv("XLA_FLAGS", theirs and flags or "--xla_gpu_cuda_data_dir=/home/ada/.conda/envs/course/gpuenv/cuda" .. (flags and " " .. flags or ""))
pushenv("GPUENV_XLA_FLAG", "--xla_gpu_cuda_data_dir=/home/ada/.conda/envs/course/gpuenv/cuda")
