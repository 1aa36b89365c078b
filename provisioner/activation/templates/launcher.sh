#!/bin/sh
# Written by gpuenv (format 1), which overwrites changes. It forks nothing and needs neither conda nor gpuenv.
_gpuenv_prefix=@@prefix@@

# In a moved or copied env, it would start the other one. A launcher that was copied alone has no manifest beside it.
_gpuenv_home=$0
if [ -L "$0" ] && ! [ "$0" -ef @@own_file@@ ]; then _gpuenv_home=$(readlink -f -- "$0"); fi
case "$_gpuenv_home" in */*) _gpuenv_home=${_gpuenv_home%/*} ;; *) _gpuenv_home=. ;; esac
if [ -f "$_gpuenv_home/activation.json" ] && ! [ "$_gpuenv_home" -ef "$_gpuenv_prefix/gpuenv" ]; then
    _gpuenv_home=$_gpuenv_home/..
@@complaint@@
    exit @@moved@@
fi
if [ ! -x @@needed@@ ]; then
    printf 'gpuenv: the env is gone or damaged: %s is missing. Make it again with gpuenv create.\n' @@needed@@ >&2
    exit 127
fi

# Packages' own activation scripts run once, and some of them need bash. With -p, bash reads no start-up file.
_gpuenv_scripts=
if [ "${GPUENV_ACTIVE-}" != "$_gpuenv_prefix" ]; then
    for _gpuenv_script in "$_gpuenv_prefix"/etc/conda/activate.d/*.sh; do
        if [ -f "$_gpuenv_script" ] && [ "${_gpuenv_script##*/}" != @@own_script@@.sh ]; then _gpuenv_scripts=yes; fi
    done
fi
if [ -n "$_gpuenv_scripts" ] && [ "${BASH-}" != /bin/bash ] && [ -x /bin/bash ]; then
    exec /bin/bash -p -- "$0" "$@"
fi

@@entering@@
# Inside a function, a script can't change the launcher's arguments.
_gpuenv_source() { . "$_gpuenv_script"; }
_gpuenv_stopped() { printf 'gpuenv: the start was stopped by %s. Reinstall its package.\n' "$_gpuenv_script"; }
if [ -n "$_gpuenv_scripts" ]; then
    _gpuenv_here=$PWD
    trap '_gpuenv_stopped 2>/dev/null >&9 || _gpuenv_stopped >&2; exit 126' EXIT
    for _gpuenv_script in "$_gpuenv_prefix"/etc/conda/activate.d/*.sh; do
        if [ "${_gpuenv_script##*/}" != @@own_script@@.sh ]; then
            { _gpuenv_source || :; set +aeuvx; } 9>&2 </dev/null >/dev/null 2>&1
        fi
    done
    trap - EXIT
    [ "$PWD" = "$_gpuenv_here" ] || cd "$_gpuenv_here"
fi

@@settings@@
@@start@@
