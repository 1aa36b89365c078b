    printf "gpuenv: this env was moved or copied from %s.\nTo make it work here:  gpuenv doctor --fix '%s'\n" @@prefix@@ \
        "$(CDPATH= cd -P -- "$_gpuenv_home" >/dev/null && pwd | sed "s/'/'\\\\''/g")" >&2
