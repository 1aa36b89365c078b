"""What starts a moved or copied env stops, and never reaches into the other folder."""

import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from provisioner.activation.env_files import install, launcher
from provisioner.activation.shells import SHELLS
from tests.support import answer, codes, tiny
from tests.support.doctor import foreign_env
from tests.support.toy_env import AWKWARD, SITE, output, put, start, toy_env

PREFIX = "import sys, tensorflow; print(sys.prefix)"


def make(prefix, conda):
    env = toy_env(prefix, conda=conda, libraries=())
    put(prefix / SITE / "tensorflow/__init__.py")
    install(env)
    return env


def copy(source, target):
    return shutil.copytree(source, target, symlinks=True)


def next_step(result):
    return shlex.split(result.stderr.partition("To make it work here:  ")[2].splitlines()[0])


@pytest.mark.parametrize("how", [copy, shutil.move])
def test_launchers_and_the_hook_stop_and_name_the_new_folder(tmp_path, how):
    env = make(tmp_path / "env", conda=False)
    new = Path(how(env.prefix, tmp_path / AWKWARD))
    (tmp_path / "link").symlink_to(new / "gpuenv/python.sh")
    for command in (
        [new / "gpuenv/python.sh"],
        [new / "gpuenv/run.sh", "python"],
        [tmp_path / "link"],
        ["sh", "-c", 'cd "$0" && exec sh python.sh "$@"', new / "gpuenv"],
        [new / "bin/python"],
    ):
        result = start(*command, "-c", PREFIX)
        assert result.returncode and not result.stdout
        assert next_step(result) == ["gpuenv", "doctor", "--fix", str(new)]


def test_rs_script_leads_to_the_copys_own_hook(tmp_path):
    new = copy(make(tmp_path / "env", conda=False).prefix, tmp_path / "copy")
    code = f"exec(open({str(new / 'bin/activate_this.py')!r}).read()); import tensorflow"
    assert next_step(start(new / "bin/python", "-S", "-c", code))[-1] == str(new)


def test_other_paths_to_the_same_env_work_and_fork_nothing(tmp_path):
    env = make(tmp_path / "env", conda=False)
    (tmp_path / "alias").symlink_to(env.prefix)
    (tmp_path / "link").symlink_to(launcher(env))
    alone = shutil.copy(launcher(env), tmp_path)
    for program in (tmp_path / "alias/gpuenv/python.sh", tmp_path / "link", alone):
        assert output(program, "-c", PREFIX, PATH="/nowhere") == env.prefix
    assert output(tmp_path / "alias/bin/python", "-c", PREFIX) == str(tmp_path / "alias")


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


def test_the_next_step_mends_a_copy(mirror, tmp_path):
    new = copy(tiny.create("--verify", "none")["prefix"], tmp_path / "copy")
    assert codes(answer("doctor", new, status=4), "error") == ["files-damaged"]
    answer(*next_step(start(new / "gpuenv/python.sh"))[1:])
    assert output(new / "gpuenv/python.sh", "-c", PREFIX) == str(new)


def test_the_next_step_mends_a_copy_of_an_adopted_env(tmp_path):
    answer("adopt", foreign_env(tmp_path / "venv"))
    new = copy(tmp_path / "venv", tmp_path / "copy")
    assert codes(answer("doctor", new, status=4), "error") == ["activation-outdated"]
    answer(*next_step(start(new / "gpuenv/python.sh"))[1:])
    assert output(new / "gpuenv/python.sh", "-c", PREFIX) == str(new)
