"""Install scripts that leave the env's folder unquoted."""

import hashlib
import json
import os

import pytest

from provisioner.packages.conda import link_scripts
from tests.support.toy_env import put


@pytest.mark.parametrize(
    ("given", "wanted"),
    [
        (b"echo a >> $PREFIX/.messages.txt\n", b'echo a >> "$PREFIX/.messages.txt"\n'),
        (b"echo a >${PREFIX}/.messages.txt", b'echo a >"${PREFIX}/.messages.txt"'),
        (b"echo a >> %PREFIX%\\.messages.txt\r\n", b'echo a >> "%PREFIX%\\.messages.txt"\r\n'),
        (b'echo a >> "$PREFIX"/.messages.txt\n', None),
        (b'sh -c "echo a >> $PREFIX/.messages.txt"\n', None),
    ],
)
def test_only_the_bare_notice_file_is_quoted(given, wanted):
    assert link_scripts.quoted(given) == link_scripts.quoted(wanted or given) == (wanted or given)


def test_the_list_of_files_follows_and_an_earlier_envs_copy_stays(tmp_path):
    name, text = "Scripts/.cudnn-post-link.bat", "echo a >> %PREFIX%\\.messages.txt"
    script = put(tmp_path / name, text)
    os.link(script, tmp_path / "in-an-env")
    listing = put(tmp_path / "info/paths.json", json.dumps({"paths": [{"_path": name}, {"_path": "other"}]}))
    link_scripts.mend(tmp_path)
    facts = {"sha256": hashlib.sha256(script.read_bytes()).hexdigest(), "size_in_bytes": len(text) + 2}
    assert json.loads(listing.read_text())["paths"] == [{"_path": name, **facts}, {"_path": "other"}]
    assert (tmp_path / "in-an-env").read_text() == text
