"""What starts a moved or copied env stops, and never reaches into the other folder."""

import shutil
from pathlib import Path

import pytest

from provisioner.activation.env_files import launcher
from tests.support import answer, codes
from tests.support.doctor import foreign_env
from tests.support.moved_envs import PREFIX, copy, make, next_step
from tests.support.toy_env import AWKWARD, output, start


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


def test_the_next_step_mends_a_copy_of_an_adopted_env(tmp_path):
    answer("adopt", foreign_env(tmp_path / "venv"))
    new = copy(tmp_path / "venv", tmp_path / "copy")
    assert codes(answer("doctor", new, status=4), "error") == ["activation-outdated"]
    answer(*next_step(start(new / "gpuenv/python.sh"))[1:])
    assert output(new / "gpuenv/python.sh", "-c", PREFIX) == str(new)
