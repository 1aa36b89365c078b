"""A lock's text: it reads back as it was saved, and damage is refused."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.errors import GpuenvError
from provisioner.packages import lockfile
from tests.support.locks import ROOM


@given(st.text(st.characters(codec="utf-8", exclude_categories=["Cc"])))
def test_a_lock_survives_saving(value):
    first = ROOM.stacks[0]
    lock = replace(ROOM, stacks=(replace(first, stack=replace(first.stack, variables=(("A", value),))),))
    assert lockfile.loads(lockfile.dumps(lock), "it") == lock


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("format: 1", "format: 99", "newer-format"),
        ("format: 1", "", "bad-lock"),
        ("python-3.10-0.conda", '"../python-3.10-0.conda"', "bad-lock"),
        ("name: tensorflow,", 'name: "--index-url=x",', "bad-lock"),
        ("1" * 64, "1" * 63, "bad-lock"),
        ("size: 1", "size: big", "bad-lock"),
    ],
)
def test_a_damaged_lock_is_refused(old, new, code):
    with pytest.raises(GpuenvError) as caught:
        lockfile.loads(lockfile.dumps(ROOM).replace(old, new), "it")
    assert caught.value.code == code
