& {
    $rest = " $env:XLA_FLAGS "
    if ($env:GPUENV_XLA_FLAG) { $rest = $rest.Replace(" $env:GPUENV_XLA_FLAG ", ' ') }
    $rest = $rest.Trim()
    $env:GPUENV_XLA_FLAG = @@flag@@
    $theirs = $rest.Contains('--xla_gpu_cuda_data_dir') -or $rest -match '^[^-]'
    $env:XLA_FLAGS = if ($theirs) { $rest } else { "$env:GPUENV_XLA_FLAG $rest".Trim() }
}
