for _gpuenv_folder in @@folders@@; do
    _gpuenv_rest=":${@@name@@-}:"
    while :; do
        case "$_gpuenv_rest" in
            *":${_gpuenv_folder}:"*)
                _gpuenv_rest=${_gpuenv_rest%%":${_gpuenv_folder}:"*}:${_gpuenv_rest#*":${_gpuenv_folder}:"} ;;
            ::) _gpuenv_rest=: ;;
            *) break ;;
        esac
    done
    export @@name@@="${_gpuenv_folder}${_gpuenv_rest%:}"
done
unset _gpuenv_folder _gpuenv_rest
