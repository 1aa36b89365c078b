begin
    set -l rest (string replace -- " $GPUENV_XLA_FLAG " ' ' " $XLA_FLAGS " | string collect)
    set rest (string trim -- "$rest" | string collect)
    set -gx GPUENV_XLA_FLAG @@flag@@
    switch "$rest"
        case '*--xla_gpu_cuda_data_dir*'
            set -gx XLA_FLAGS "$rest"
        case ''
            set -gx XLA_FLAGS "$GPUENV_XLA_FLAG"
        case '-*'
            set -gx XLA_FLAGS "$GPUENV_XLA_FLAG $rest"
        case '*'
            set -gx XLA_FLAGS "$rest"
    end
end
