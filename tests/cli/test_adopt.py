"""An adopted env's Python starts as it did before."""

import venv

from tests.support import answer, gpuenv
from tests.support.doctor import distribution
from tests.support.toy_env import SITE, output


def test_an_adopted_env_sees_what_it_saw_before(tmp_path, own_home):
    prefix, user = tmp_path / "venv", own_home / ".local" / SITE
    venv.create(prefix, symlinks=True, system_site_packages=True)
    distribution(prefix / SITE, "tensorflow_cpu", "2.10.1")
    distribution(user, "tensorflow", "2.15.1")
    code = "import sys; print(sys.path)"
    before = output(prefix / "bin/python", "-c", code)
    adopted = answer("adopt", prefix)
    assert str(user) in before and adopted["tensorflow"] == "2.10.1"
    assert output(prefix / "bin/python", "-c", code) == output(adopted["launcher"], "-c", code) == before
    assert gpuenv("run", prefix, "--", "python", "-c", code).stdout.strip() == before
