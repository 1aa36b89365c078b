"""A file is replaced whole or not at all."""

import os

import pytest

from provisioner.system import files


@pytest.mark.parametrize("durable", [False, True])
def test_the_old_file_stays_until_the_new_one_is_whole(durable, tmp_path):
    file = tmp_path / "file"
    file.write_bytes(b"old")
    with pytest.raises(KeyboardInterrupt), files.replacing(file, durable=durable) as new:
        new.write(b"half")
        raise KeyboardInterrupt
    assert (file.read_bytes(), os.listdir(tmp_path)) == (b"old", ["file"])


def test_a_durable_write_clears_what_a_killed_one_left(tmp_path):
    files.durable_partial(tmp_path / "file").write_bytes(b"left over")
    with files.replacing(tmp_path / "file", durable=True) as new:
        new.write(b"new")
    assert ((tmp_path / "file").read_bytes(), os.listdir(tmp_path)) == (b"new", ["file"])


def test_a_hard_link_to_the_old_file_keeps_its_content(tmp_path):
    (tmp_path / "cached").write_bytes(b"old")
    os.link(tmp_path / "cached", tmp_path / "file")
    assert files.write(tmp_path / "file", "new", mode=0o660) and not files.write(tmp_path / "file", "new")
    assert ((tmp_path / "cached").read_bytes(), (tmp_path / "file").stat().st_mode & 0o777) == (b"old", 0o660)
