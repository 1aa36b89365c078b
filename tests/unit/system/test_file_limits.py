"""A user's file that is too large or nested too deep is refused."""

import pytest

from provisioner.errors import GpuenvError
from provisioner.operations.detect import read_machine
from provisioner.packages.lockfile import read_lock
from tests.support.in_process import answer
from tests.support.toy_env import put

ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
PAST_THE_LIMITS = {
    "large": ("# " + "x" * (1 << 20), "1 MB"),
    "deep": ("pip: " + "[" * 100_000, "20 deep"),
    "aliases": (ALIASES, "100000 values"),
    "deep by aliases": ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(400)), "20 deep"),
}


@pytest.mark.parametrize("option", ["--spec", "--lock"])
@pytest.mark.parametrize("kind", PAST_THE_LIMITS)
def test_a_spec_or_lock_past_a_limit_is_refused(kind, option, tmp_path):
    text, limit = PAST_THE_LIMITS[kind]
    error = answer("create", option, put(tmp_path / "file.yml", text), status=2)["error"]
    assert limit in error["message"]


@pytest.mark.parametrize("depth", [21, 100_000])
def test_a_machine_file_that_is_nested_too_deep_is_refused(depth, tmp_path):
    text = '{"platform": "linux-64", "gpus": [], "more": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(GpuenvError, match="20 deep"):
        read_machine(put(tmp_path / "pc.json", text))


@pytest.mark.parametrize("read", [read_machine, read_lock])
def test_an_endless_file_is_refused(read):
    with pytest.raises(GpuenvError, match="1 MB"):
        read("/dev/zero")
