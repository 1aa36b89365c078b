"""Tab completion in real bash."""

import os
import shlex
import subprocess
import sys

from tests.support.hosts import adopted
from tests.support.toy_env import put


def test_bash_completes_commands_options_and_env_names(tmp_path):
    adopted(tmp_path / "course")
    put(tmp_path / "bin/gpuenv", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m provisioner "$@"\n', 0o755)
    script = """
        eval "$(gpuenv --show-completion bash)"
        function=$(complete -p gpuenv | sed 's/.*-F //; s/ .*//')
        for line in "gpuenv ver" "gpuenv create --req" "gpuenv verify co" "gpuenv doctor co" "gpuenv register x kn"; do
            COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $function gpuenv; echo "${COMPREPLY[*]}"
        done
    """
    env = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    offered = subprocess.check_output(["bash", "-c", script], env=env, text=True).splitlines()
    assert offered == ["versions verify", "--require-gpu", "course", "course", "knime"]
