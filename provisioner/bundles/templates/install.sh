#!/bin/sh
# Installs this bundle on a PC that has neither Python nor gpuenv (format 1). It takes the options of `gpuenv create`.
set -u
unset CDPATH PYTHONHOME PYTHONPATH

stop() {
    printf '%s\n' "$2" "$3" >&2
    exit "$1"
}

case $0 in /*) here=${0%/*} ;; */*) here=$PWD/${0%/*} ;; *) here=$PWD ;; esac
home=${GPUENV_HOME:-$HOME/.gpuenv}
case $home in /*) ;; "~"/*) home=$HOME/${home#??} ;; *) home=$PWD/$home ;; esac
runtime=$home/runtime/@@identity@@

make_runtime() (
    cd "$here/" && [ -f runtime/linux-64/sha256.txt ] ||
        stop 2 "The rest of the bundle isn't beside this script." "Unpack the whole bundle, and run install.sh there."
    [ "$(uname -sm)" = "Linux x86_64" ] ||
        stop 3 "This script is for Linux on x86-64, not $(uname -sm)." "On Windows, run install.bat."
    sha256sum --check --quiet runtime/linux-64/sha256.txt >&2 ||
        stop 2 "The bundle is damaged." "Nothing was changed. Copy it and unpack it again."
    umask 022 # other accounts use this gpuenv to verify a shared env
    mkdir -p "$home/runtime" && [ -w "$home/runtime" ] ||
        stop 1 "Can't write in $home." "Set GPUENV_HOME to a folder that you may write to."
    exec 9>"$runtime.lock"
    if command -v flock >/dev/null; then flock 9; fi
    [ -f "$runtime/gpuenv-ready" ] && exit 0

    echo "Setting up gpuenv in $runtime" >&2
    work=$runtime.work
    rm -rf "$runtime" "$work"
    # The copy runs even if the bundle is on a stick that allows no programs.
    mkdir "$work" && cp micromamba/linux-64/micromamba "$work" && chmod 755 "$work/micromamba" &&
        HOME=$work CONDA_PKGS_DIRS=$work/pkgs CONDA_OVERRIDE_CUDA=99 "$work/micromamba" create --yes --quiet --offline \
            --no-rc --no-pyc --root-prefix "$work" --prefix "$runtime" --file runtime/linux-64/conda.txt >&2 &&
        "$runtime/bin/python" -I runtime/finish.py linux-64 "$work" "$home" >&2
    status=$?
    rm -rf "$work"
    [ "$status" = 0 ] || stop 1 "Couldn't set up gpuenv." "Check the message above and the free space in $home."
)

[ -f "$runtime/gpuenv-ready" ] || make_runtime || exit
# root installs outside its own home folder for all accounts.
case $home/ in "${HOME%/}"/*) ;; *) if [ -O / ]; then set -- --shared "$@"; fi ;; esac
exec "$runtime/bin/python" -I -m provisioner create --bundle "$here/" "$@"
