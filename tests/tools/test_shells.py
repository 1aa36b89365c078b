"""Activation in real sh, bash, zsh and fish."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provisioner.activation import launchers
from provisioner.activation.env_files import install
from provisioner.activation.model import Contents, build_activation, variables_set_by
from provisioner.activation.shells import SHELLS
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.operations.run import shell_code
from tests.support.shells import SHOW, in_shell
from tests.support.toy_env import AWKWARD, put, toy_env

TEXT = st.text(st.sampled_from("'\"\\$`!*?~#%&;(){}[] \t\naé王-"))
FLAG = "--xla_gpu_cuda_data_dir"


@settings(max_examples=10)
@given(st.lists(TEXT, min_size=10, max_size=10))
def test_quoted_text_comes_back_unchanged(shell, texts):
    words = " ".join(map(SHELLS[shell].quote, texts))
    assert in_shell(shell, f"printf '<%s>' {words}") == "".join(f"<{text}>" for text in texts)


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from(["/driver", "/a b", "/x*", f"/{AWKWARD}/gpuenv/lib"]), max_size=4),
    st.sampled_from(["", " --a  --b='x y' ", f"{FLAG}=/mine", "file", f"--a {FLAG}=/outer --b", f"{FLAG}=/outer"]),
)
def test_every_shell_does_what_the_rule_says(shell, entries, flags):
    env = Env(f"/{AWKWARD}", Stack(LINUX, "2.10.1", "3.10", "11.2", "8.1"), Machine(LINUX))
    active = build_activation(env, Contents(cuda_files=(("bin/ptxas", "bin/ptxas"),)))
    before = {"PATH": "/usr/bin:/bin", "LD_LIBRARY_PATH": ":".join(entries), "XLA_FLAGS": flags}
    before["GPUENV_XLA_FLAG"] = f"{FLAG}=/outer"
    expected = variables_set_by(active, before)
    after = json.loads(in_shell(shell, launchers.shell_code(active, SHELLS[shell]) * 2 + SHOW, **before))
    assert {name: after[name] for name in expected} == expected


@pytest.mark.parametrize(
    "before", [{}, {"LD_LIBRARY_PATH": "/a:/b c", "XLA_FLAGS": "--x='a b'", "NOTE": "", "PYTHONHOME": "/python"}]
)
def test_deactivation_restores_every_value(shell, tmp_path, before):
    env = toy_env(tmp_path / AWKWARD, conda=True, variables=(("NOTE", AWKWARD),))
    install(env)
    activate, deactivate = (
        f". {SHELLS[shell].quote(f'{env.prefix}/etc/conda/{folder}/zz-gpuenv.{SHELLS[shell].suffix}')}"
        for folder in ("activate.d", "deactivate.d")
    )
    code = "\n".join((SHOW, activate, activate, SHOW, deactivate, deactivate, SHOW, "true"))
    first, during, last = map(json.loads, in_shell(shell, code, **before).splitlines())
    assert during["LD_LIBRARY_PATH"].split(":")[0] == f"{env.prefix}/gpuenv/lib"
    assert during["NOTE"] == AWKWARD
    assert "PYTHONHOME" not in during
    assert last == first


def test_shell_code_carries_what_packages_set(shell, tmp_path):
    env = toy_env(tmp_path / AWKWARD, conda=True)
    install(env)
    put(Path(env.prefix, "etc/conda/activate.d/package.sh"), 'export FROM="$CONDA_PREFIX/share"')
    code = shell_code(env, shell) + "printenv FROM; ptxas"
    assert in_shell(shell, code).splitlines() == [f"{env.prefix}/share", "own ptxas"]
