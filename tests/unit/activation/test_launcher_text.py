"""What a launcher's text can carry, and what is refused."""

import pytest

from provisioner.activation import launchers
from provisioner.activation.model import Contents, build_activation, check_prefix
from provisioner.decide.variables import check_variables
from provisioner.errors import Exit, GpuenvError
from provisioner.model import LINUX, WINDOWS, Env, Machine, Stack


@pytest.mark.parametrize("prefix", ["C:\\Program Files (x86)\\R&D 100%!^", "C:\\Users\\王\\env"])
def test_bat_files_are_ascii_with_crlf(prefix):
    env = Env(prefix, Stack(WINDOWS, "2.3.4", "3.8", "10.1", "7.6.5"), Machine(WINDOWS))
    tools = (("bin/ptxas.exe", "Library/bin/ptxas.exe"),)
    texts = launchers.files(build_activation(env, Contents(python="python.exe", cuda_files=tools)))
    bats = [text for name, text in texts.items() if name.endswith(".bat")]
    assert len(bats) == 4
    assert all(text.isascii() and text.count("\n") == text.count("\r\n") for text in bats)


@pytest.mark.parametrize(
    ("prefix", "platform"),
    [*((f"/a{bad}/b", LINUX) for bad in ("\n", ":", ";", "$ORIGIN", "${LIB}", "$PLATFORM.")), ("C:\\a;b", WINDOWS)],
)
def test_prefixes_that_cannot_be_carried_are_refused(prefix, platform):
    check_prefix("/a/$LIBRARY", LINUX)
    with pytest.raises(GpuenvError) as raised:
        check_prefix(prefix, platform)
    assert raised.value.status == Exit.USAGE


@pytest.mark.parametrize(
    ("name", "value", "platform"),
    [("A B", "", LINUX), ("A\n", "", LINUX), ("A", "\n", LINUX), ("Path", "", WINDOWS), ("A", '"', WINDOWS)],
)
def test_variables_that_cannot_be_carried_are_refused(name, value, platform):
    with pytest.raises(GpuenvError) as raised:
        check_variables([(name, value)], platform)
    assert raised.value.status == Exit.USAGE
