"""A copied env in each shell, and a second mount of the same env."""

import subprocess

import pytest

from provisioner.activation.shells import SHELLS
from tests.support.moved_envs import PREFIX, copy, make, next_step
from tests.support.toy_env import output, start


def test_a_second_mount_of_the_same_env_works(tmp_path):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode:
        pytest.skip("mount namespaces aren't allowed here")
    env = make(tmp_path / "env", conda=False)
    (tmp_path / "mount").mkdir()
    script = 'mount --bind "$0" "$1" && "$1/gpuenv/python.sh" -c "$2" && "$1/bin/python" -c "$2"'
    shown = output("unshare", "-rm", "sh", "-c", script, env.prefix, tmp_path / "mount", PREFIX)
    assert shown.splitlines() == [env.prefix, str(tmp_path / "mount")]


def test_condas_script_sets_nothing_in_a_copy(shell, tmp_path):
    env = make(tmp_path / "env", conda=True)
    new = copy(env.prefix, tmp_path / "Jürgen's copy")
    (tmp_path / "alias").symlink_to(env.prefix)

    def activated(prefix):
        script = SHELLS[shell].quote(f"{prefix}/etc/conda/activate.d/zz-gpuenv.{SHELLS[shell].suffix}")
        return start(shell, "-c", f'. {script}; echo "[$LD_LIBRARY_PATH]"', CONDA_PREFIX=str(prefix))

    result = activated(new)
    assert (result.stdout, next_step(result)[-1]) == ("[]\n", str(new))
    result = activated(tmp_path / "alias")
    assert (result.stdout, result.stderr) == (f"[{env.prefix}/gpuenv/lib]\n", "")
