"""A copy of an env that `create` built."""

from tests.support import answer, codes, tiny
from tests.support.moved_envs import PREFIX, copy, next_step
from tests.support.toy_env import output, start


def test_the_next_step_mends_a_copy(mirror, tmp_path):
    new = copy(tiny.create("--verify", "none")["prefix"], tmp_path / "copy")
    assert codes(answer("doctor", new, status=4), "error") == ["files-damaged"]
    answer(*next_step(start(new / "gpuenv/python.sh"))[1:])
    assert output(new / "gpuenv/python.sh", "-c", PREFIX) == str(new)
