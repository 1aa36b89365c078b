"""The commands that must answer at once import nothing that they don't need."""

import re

import pytest

from tests.support import gpuenv

SLOW = {
    "rich",
    "requests",
    "ruamel.yaml",
    "charset_normalizer",
    "elftools",
    "packaging.tags",
    "provisioner.catalog.validate",
}


@pytest.mark.parametrize(
    ("command", "unneeded"),
    [(["list"], "provisioner.catalog.schema"), (["plan", "--gpu", "7.5"], "provisioner.machine.room")],
)
def test_a_quick_command_imports_no_slow_library(command, unneeded):
    gpuenv(*command)  # which fills the catalogue's cache
    imported = set(re.findall(r"(?m)\| +(\S+)$", gpuenv(*command, env={"PYTHONPROFILEIMPORTTIME": 1}).stderr))
    assert "provisioner.model" in imported and not imported & {*SLOW, unneeded}
