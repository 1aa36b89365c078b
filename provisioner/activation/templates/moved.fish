begin
    set -l home (status dirname)/../../..
    if test -f "$home/gpuenv/activation.json"; and not /bin/sh -c '[ "$1" -ef "$2" ]' - "$home" @@prefix@@
        printf 'gpuenv: this env was moved or copied from %s.\n' @@prefix@@ >&2
        printf 'To make it work here:  gpuenv doctor --fix %s\n' (builtin realpath -- "$home" | string escape) >&2
        exit 1  # which ends only this file
    end
end
