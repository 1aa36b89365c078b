"""A lock that has lost its end is refused, with or without a count."""

import io
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from provisioner.envs.env_lock import check_whole, lock_of
from provisioner.errors import GpuenvError
from provisioner.model import Lock, PipPackage
from provisioner.operations.envs import find
from provisioner.packages import lockfile as lock_format
from provisioner.packages.lockfile import read_lock
from tests.support import answer, tiny
from tests.support.toy_env import PYTHON, put
from tests.test_replay import locked


def with_wheels(stack, *names):
    wheels = (PipPackage(name, "1.0", f"{name}-1.0-py3-none-any.whl", "2" * 64) for name in names)
    return replace(stack, pip=(*stack.pip, *wheels))


ROOM = Lock((with_wheels(locked("2.10"), "wrapt"), with_wheels(locked("2.3", pip=("tqdm",)), "termcolor", "tqdm")))
TEXT = lock_format.dumps(ROOM)


def uncounted(text):
    """As the first release wrote it."""
    return re.sub(r"^count: .*\n", "", text, flags=re.MULTILINE)


def resaved(text):
    """With sorted keys, a value to a line and no comments."""
    yaml, out = YAML(typ="safe"), io.StringIO()
    yaml.default_flow_style = False
    yaml.dump(yaml.load(text), out)
    return out.getvalue()


def refusal(text):
    with pytest.raises(GpuenvError) as caught:
        lock_format.loads(text, "it")
    assert (caught.value.code, caught.value.status) == ("bad-lock", 2)
    return caught.value.message


def cuts(text):
    return [text[: end.end()] for end in re.finditer("\n", text)][:-1]


def test_a_cut_at_any_line_is_damage():
    assert all("it is damaged" in refusal(cut) for cut in cuts(TEXT))


def test_a_cut_shows_after_a_yaml_tool_has_saved_it():
    assert lock_format.loads(resaved(TEXT), "it") == ROOM
    assert all(refusal(cut) for cut in cuts(resaved(TEXT)))


@given(st.integers(20, len(TEXT) - 2))
def test_a_cut_anywhere_is_damage(length):
    assert "it is damaged" in refusal(TEXT[:length])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [TEXT, uncounted(TEXT)], ids=["counted", "uncounted"])
def test_a_whole_lock_opens_however_it_was_saved(text, encoding, tmp_path):
    for saved in (text.rstrip(), f"{text}\n# Ours.\n", text.replace("\n", " \n\n")):
        (tmp_path / "lock").write_text(saved, encoding, newline="\r\n")
        assert read_lock(tmp_path / "lock") == ROOM


def test_without_a_count_only_a_cut_in_the_first_stacks_last_wheels_needs_an_install():
    opened = []
    for cut in cuts(uncounted(TEXT)):
        try:
            opened.append([[wheel.name for wheel in each.pip] for each in lock_format.loads(cut, "it").stacks])
        except GpuenvError as error:
            assert "damaged" in error.message
    assert opened == [[["tensorflow"]], [["tensorflow", "wrapt"]]]


def test_what_a_marker_or_conda_leaves_out_is_no_cut():
    stack = locked("2.10", pip=("winkerberos; os_name == 'nt'", "xarray", "zipp; python_version < '3'"))
    lock = Lock((replace(stack, conda=(*stack.conda, replace(stack.conda[0], name="xarray"))),))
    assert lock_format.loads(uncounted(lock_format.dumps(lock)), "it") == lock


@pytest.fixture
def old_lock(mirror, tmp_path):
    """Its last packages are there only because another needs them."""
    needs = ["wrapt", "yarl; extra == 'web'", "zarr; extra == 'big'", "zipp; python_version < '3'"]
    tiny.wheel(mirror.root, "client", "1.0", needs)
    for name in ("wrapt", "yarl"):
        tiny.wheel(mirror.root, name, "1.0")
    tiny.index_wheels(mirror.root)
    put(tmp_path / "lab.yml", f"name: lab\ntensorflow: 2.22\npython: {PYTHON}\npip: ['client[web]']\n")
    file = Path(answer("lock", tmp_path / "lab.yml", "-o", tmp_path / "lab.lock")["file"])
    return put(file, uncounted(file.read_text()))


def test_a_lock_and_an_env_without_a_count_are_up_to_date(old_lock):
    text, create = old_lock.read_text(), ("create", "--lock", old_lock, "--verify", "none")
    assert answer("lock", old_lock.with_suffix(".yml"), "-o", old_lock)["changed"] is False
    own = Path(answer(*create)["prefix"], "gpuenv/lock.yml")
    put(own, uncounted(own.read_text()))
    assert answer(*create)["changed"] is False and old_lock.read_text() == text
    env = find("lab")
    check_whole(env, lock_of(env).stacks[0])


@pytest.mark.parametrize(("lines", "lost"), [(1, "yarl"), (2, "wrapt, yarl")])
def test_without_a_count_a_lost_requirement_stops_the_build(lines, lost, old_lock):
    put(old_lock, cuts(old_lock.read_text())[-lines])
    error = answer("create", "--lock", old_lock, "--verify", "none", status=2)["error"]
    assert error["code"] == "bad-lock" and f"before {lost}, which client needs" in error["message"]
    assert not list(Path.home().glob(".conda/envs/*"))
