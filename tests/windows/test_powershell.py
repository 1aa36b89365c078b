"""The text that gpuenv and its playbook give to PowerShell, in a real one."""

import json
import random
import re
import shlex
import sys

import pytest
import yaml

from provisioner.activation import launchers
from provisioner.activation.model import variables_set_by
from provisioner.activation.shells import POWERSHELL, quote_powershell
from provisioner.machine.driver_findings import hidden
from provisioner.model import WINDOWS
from provisioner.quoting import shell_join
from provisioner.system.datafiles import ENVSPECS
from tests.support import wine
from tests.support.powershell import powershell
from tests.support.toy_env import put
from tests.unit.activation.test_windows import active

REPORT = f"& '{sys.executable}' -I -c 'import json, os; print(json.dumps(dict(os.environ)))'\n"


def printed(home, code, **options):
    done = powershell(home, f"$ErrorActionPreference = 'Stop'\n{code}", **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode().splitlines()


def program(path, code):
    put(path, f"#!/bin/sh\n{code}\n").chmod(0o755)


def task(file, module):
    """The text that the file's first play or its own list gives to this module."""
    loaded = yaml.safe_load((ENVSPECS / "ansible" / file).read_text())
    [text] = [each[module] for each in loaded[0].get("tasks", loaded) if module in each]
    return text


def test_the_playbook_reaches_a_pc(tmp_path):
    assert printed(tmp_path, task("lab.yml", "ansible.builtin.raw")) == ["reached"]


def test_the_playbook_asks_gpuenv_or_else_the_driver(tmp_path):
    def detect():
        code = task("windows-detect.yml", "ansible.windows.win_shell")
        done = powershell(tmp_path, code, first_on_path=f"/none:{tmp_path}")  # its additions spoil the first entry
        return done.returncode, done.stdout.decode().splitlines()

    assert detect() == (0, ['{"platform": "win-64", "gpus": []}'])
    program(tmp_path / "nvidia-smi", 'echo "smi$1"; exit 9')
    assert detect() == (0, ["smi", "smi-L"])
    program(tmp_path / "gpuenv", 'echo "$@"; exit 3')
    assert detect() == (3, ["detect --json"])


def test_any_text_stays_text(tmp_path):
    dice = random.Random(15)
    texts = ["".join(dice.choices("a '\"`$(){}@#;&|%\\\n‘’“”ü李😀", k=dice.randint(0, 9))) for _ in range(200)]
    show = "[BitConverter]::ToString([Text.Encoding]::UTF8.GetBytes({}))\n"
    lines = printed(tmp_path, "".join(show.format(quote_powershell(text)) for text in texts))
    assert [bytes.fromhex(line.replace("-", "")).decode() for line in lines] == texts


@pytest.mark.parametrize("flags", ["--mine --xla_gpu_cuda_data_dir=/outer", "flags.txt"])
def test_condas_scripts_set_what_every_other_way_sets_and_take_it_back(tmp_path, flags):
    activation = active(r"C:\Users\Jürgen O'Neil $x\tf")
    for name, text in launchers.files(activation).items():
        put(tmp_path / name, text)
    on, off = (f". '{tmp_path}/etc/conda/{folder}.d/zz-gpuenv.ps1'\n" for folder in ("activate", "deactivate"))
    given = {"XLA_FLAGS": flags, "GPUENV_XLA_FLAG": "--xla_gpu_cuda_data_dir=/outer", "CUDA_CACHE_MAXSIZE": "5"}
    before, during, after = map(json.loads, printed(tmp_path, REPORT + on + on + REPORT + off + REPORT, **given))
    wanted = variables_set_by(activation, before)
    del wanted["PATH"], wanted["CONDA_PREFIX"]  # conda sets these
    assert {name: during.get(name) for name in wanted} == wanted and after == before


def test_the_commands_that_users_are_told_to_type(tmp_path):
    words = ["add", r"C:\Users\John O'Neil (R&D)\tf", "numpy<2", "a[b,c]", "a>=1,<2", "--tf", "2.10", "--env=A=1.10"]
    code = put(tmp_path / "code", launchers.shell_code(active(), POWERSHELL))
    program(tmp_path / "gpuenv", f'[ "$1" = env ] && exec cat {shlex.quote(str(code))}; printf "%s\\n" "$@"')
    manual = (ENVSPECS.parent / "docs/envs.md").read_text()
    activate = re.search(r"\| PowerShell \| `(.*)` \|", manual)[1].replace("\\|", "|")
    clear = re.search(r"in PowerShell, `(.*?)`", hidden(1, 2, "0", WINDOWS).fix)[1]
    script = "\n".join((shell_join(WINDOWS, "gpuenv", *words), clear, activate, REPORT))
    *passed, report = printed(tmp_path, script, first_on_path=tmp_path, CUDA_VISIBLE_DEVICES="0")
    seen = json.loads(report)
    assert passed == words and seen["CONDA_PREFIX"] == active().prefix and "CUDA_VISIBLE_DEVICES" not in seen


def test_a_command_that_starts_with_a_programs_path_runs_in_cmd_too(tmp_path):
    with wine.user("John Smith") as pc:
        path = wine.compile_c(pc.home / "python.exe", "int main(int count, char **words) { return count; }")
        line = shell_join(WINDOWS, wine.windows(path), "-m", "pip", "numpy<2")
        put(pc.home / "typed.bat", f"{line}\r\nexit /b %ERRORLEVEL%\r\n")
        assert pc.run("cmd", "/d", "/c", "typed.bat").returncode == 4
        program(path, 'echo "$#"')
        assert printed(tmp_path, f"$null = New-PSDrive C FileSystem '{wine.DRIVE}'\n{line}") == ["3"]
