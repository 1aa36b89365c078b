_gpuenv_rest="${@@name@@-} "
_gpuenv_kept=
while [ -n "$_gpuenv_rest" ]; do
    _gpuenv_word=${_gpuenv_rest%%" "*}
    _gpuenv_rest=${_gpuenv_rest#*" "}
    case "$_gpuenv_word" in
        '' | file:*/gpuenv/constraints.txt) ;;
        *) _gpuenv_kept="$_gpuenv_kept $_gpuenv_word" ;;
    esac
done
if [ -n "${@@name@@-}" ]; then _gpuenv_kept=@@caps@@$_gpuenv_kept; else _gpuenv_kept=@@alone@@; fi
if [ -n "${@@name@@-}$_gpuenv_kept" ]; then export @@name@@="${_gpuenv_kept#" "}"; fi
unset _gpuenv_rest _gpuenv_kept _gpuenv_word
