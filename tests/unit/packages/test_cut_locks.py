"""A lock that has lost its end is refused, with or without a count."""

import io
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from provisioner.errors import GpuenvError
from provisioner.model import Lock, PipPackage
from provisioner.packages import lockfile
from provisioner.packages.lockfile import read_lock
from tests.support.cut_locks import cuts, uncounted
from tests.support.locks import locked


def with_wheels(stack, *names):
    wheels = (PipPackage(name, "1.0", f"{name}-1.0-py3-none-any.whl", "2" * 64) for name in names)
    return replace(stack, pip=(*stack.pip, *wheels))


ROOM = Lock((with_wheels(locked("2.10"), "wrapt"), with_wheels(locked("2.3", pip=("tqdm",)), "termcolor", "tqdm")))
TEXT = lockfile.dumps(ROOM)


def resaved(text):
    """With sorted keys, a value to a line and no comments."""
    yaml, out = YAML(typ="safe"), io.StringIO()
    yaml.default_flow_style = False
    yaml.dump(yaml.load(text), out)
    return out.getvalue()


def refusal(text):
    with pytest.raises(GpuenvError) as caught:
        lockfile.loads(text, "it")
    assert (caught.value.code, caught.value.status) == ("bad-lock", 2)
    return caught.value.message


def test_a_cut_at_any_line_is_damage():
    assert all("it is damaged" in refusal(cut) for cut in cuts(TEXT))


def test_a_cut_shows_after_a_yaml_tool_has_saved_it():
    assert lockfile.loads(resaved(TEXT), "it") == ROOM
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
            opened.append([[wheel.name for wheel in each.pip] for each in lockfile.loads(cut, "it").stacks])
        except GpuenvError as error:
            assert "damaged" in error.message
    assert opened == [[["tensorflow"]], [["tensorflow", "wrapt"]]]


def test_what_a_marker_or_conda_leaves_out_is_no_cut():
    stack = locked("2.10", pip=("winkerberos; os_name == 'nt'", "xarray", "zipp; python_version < '3'"))
    lock = Lock((replace(stack, conda=(*stack.conda, replace(stack.conda[0], name="xarray"))),))
    assert lockfile.loads(uncounted(lockfile.dumps(lock)), "it") == lock
