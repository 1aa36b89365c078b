"""Shells' names, and quoting for Windows and XLA."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.activation.env_files import install
from provisioner.activation.model import xla_flag
from provisioner.activation.shells import SHELLS, quote_cmd, quote_powershell, shell_named
from provisioner.errors import Exit, GpuenvError
from provisioner.model import LINUX, WINDOWS
from provisioner.operations.run import shell_code
from tests.support.toy_env import toy_env

TEXT = st.text(st.sampled_from("'\"\\$`!*?~#%&;(){}[] \t\naé王-"))
FLAG = "--xla_gpu_cuda_data_dir"


def test_windows_quoting():
    assert quote_powershell("a'b\u2019 $x") == "('a''b' + [char]0x2019 + ' $x')"
    assert quote_cmd("50% & !x!") == "50%% & !x!"
    with pytest.raises(GpuenvError):
        quote_cmd('" & b')


@given(TEXT)
def test_xla_reads_the_folder_back(name):
    """For one quoted value, XLA's rules are those of shlex. It takes an unquoted one literally."""
    flag = xla_flag(f"/{name}", LINUX)
    assert (shlex.split(flag) if flag[len(FLAG) + 1] in "'\"" else flag.split()) == [f"{FLAG}=/{name}"]


def test_xla_gets_no_backslash_on_windows():
    assert xla_flag("C:\\My envs\\tf", WINDOWS) == f"{FLAG}='C:/My envs/tf'"


def test_shells_are_known_by_name_or_path(tmp_path):
    assert shell_named("/usr/bin/fish") is SHELLS["fish"]
    assert shell_named("C:\\Tools\\PWSH.EXE") is SHELLS["powershell"]
    env = toy_env(tmp_path / "env")
    install(env)
    with pytest.raises(GpuenvError) as raised:
        shell_code(env, "tcsh")
    assert raised.value.status == Exit.USAGE
