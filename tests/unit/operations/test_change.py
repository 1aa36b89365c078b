"""What `add`, `drop` and `update` refuse before they touch an env."""

from dataclasses import replace

import pytest

from provisioner.errors import GpuenvError
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.operations import change

ENV = Env("/envs/lab", Stack(LINUX, "2.10.1", "3.10", None, None), Machine(LINUX))


@pytest.mark.parametrize(
    ("env", "step"),
    [(replace(ENV, adopted=True), "-m pip install"), (replace(ENV, source="/lab.lock"), "--lock /lab.lock --update")],
)
@pytest.mark.parametrize(
    "act", [lambda env: change.add(env, ["tqdm"]), lambda env: change.drop(env, ["tqdm"]), change.update]
)
def test_an_adopted_env_and_one_from_a_lock_are_refused(env, step, act):
    with pytest.raises(GpuenvError) as refused:
        act(env)
    assert (refused.value.code, refused.value.status) == ("not-changeable", 2) and step in refused.value.hint


@pytest.mark.parametrize(
    ("act", "text", "said"),
    [
        (change.add, "tensorflow==2.9", "gpuenv update"),
        (change.add, "two words", "not a pip package"),
        (change.add, "./nowhere", "no file or folder"),
        (change.add, "git+https://me:hunter2@localhost/a.git", "stores no login"),
        (change.drop, "Python", "can't be dropped"),
        (change.drop, "tqdm==4", "name alone"),
    ],
)
def test_a_bad_package_is_refused(act, text, said):
    with pytest.raises(GpuenvError) as refused:
        act(ENV, [text])
    words = refused.value.message + refused.value.hint
    assert refused.value.code == "bad-package" and said in words and "hunter2" not in words
