# A sourced file can learn its own place in bash and zsh. Elsewhere, conda has said which env it is activating.
_gpuenv_home=${BASH_SOURCE:-${ZSH_VERSION:+$0}}
case "$_gpuenv_home" in
    */*) _gpuenv_home=${_gpuenv_home%/*}/../../.. ;;
    *) _gpuenv_home=${CONDA_PREFIX-} ;;
esac
if [ -f "$_gpuenv_home/gpuenv/activation.json" ] && ! [ "$_gpuenv_home" -ef @@prefix@@ ]; then
@@complaint@@
    unset _gpuenv_home
    return 1
fi
unset _gpuenv_home
