"""YAML that would take too much time or memory."""

import time

import pytest

from provisioner.errors import GpuenvError
from provisioner.system import yaml_file

BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))


@pytest.mark.parametrize("text", [BOMB, "[" * 500_000, "- " * 100_000, "a: &a [*a]"], ids=range(4))
def test_yaml_past_the_limits_is_refused_at_once(text):
    started = time.process_time()
    with pytest.raises(GpuenvError, match=r"it, line \d+"):
        yaml_file.load(text, "it", "bad")
    assert time.process_time() - started < 5
