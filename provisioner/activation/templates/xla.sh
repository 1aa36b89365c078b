_gpuenv_rest=" ${XLA_FLAGS-} "
case "$_gpuenv_rest" in *" ${GPUENV_XLA_FLAG:-none} "*)
    _gpuenv_rest=${_gpuenv_rest%%" ${GPUENV_XLA_FLAG:-none} "*}' '${_gpuenv_rest#*" ${GPUENV_XLA_FLAG:-none} "} ;;
esac
while :; do
    case "$_gpuenv_rest" in
        [[:space:]]*) _gpuenv_rest=${_gpuenv_rest#?} ;;
        *[[:space:]]) _gpuenv_rest=${_gpuenv_rest%?} ;;
        *) break ;;
    esac
done
export GPUENV_XLA_FLAG=@@flag@@
case "$_gpuenv_rest" in
    *--xla_gpu_cuda_data_dir*) export XLA_FLAGS="$_gpuenv_rest" ;;
    '') export XLA_FLAGS="$GPUENV_XLA_FLAG" ;;
    -*) export XLA_FLAGS="$GPUENV_XLA_FLAG $_gpuenv_rest" ;;
    *) export XLA_FLAGS="$_gpuenv_rest" ;;
esac
unset _gpuenv_rest
