#!/bin/sh
# Gives this bundle to the gpuenv that an earlier one installed (format 1). It takes the options of `gpuenv create`.
set -u
unset CDPATH PYTHONHOME PYTHONPATH

case $0 in /*) here=${0%/*} ;; */*) here=$PWD/${0%/*} ;; *) here=$PWD ;; esac
home=${GPUENV_HOME:-$HOME/.gpuenv}
case $home in /*) ;; "~"/*) home=$HOME/${home#??} ;; *) home=$PWD/$home ;; esac

if [ ! -x "$home/bin/gpuenv" ]; then
    printf '%s\n' "This bundle holds only new files, and no earlier one was installed in $home." \
        "Set GPUENV_HOME as you did then, or use a bundle that was made without --since." >&2
    exit 2
fi
# root installs outside its own home folder for all accounts.
case $home/ in "${HOME%/}"/*) ;; *) if [ -O / ]; then set -- --shared "$@"; fi ;; esac
exec "$home/bin/gpuenv" create --bundle "$here/" "$@"
