"""`adopt` on an env that the real conda made."""

import subprocess

from tests.support import answer, codes, gpuenv, tiny


def test_a_conda_env_is_adopted_by_name_and_never_replaced(mirror, tools, own_home):
    file = tiny.create("--verify", "none")["environment_file"]
    prefix = own_home / "elsewhere/theirs"
    subprocess.run([tools["conda"], "env", "create", "-f", file, "-p", prefix], check=True, capture_output=True)
    assert codes(answer("adopt", "theirs")) == []
    assert answer("verify", "theirs", "--level", "libraries", machine="h100")["ok"]
    assert tiny.create("--prefix", prefix, "--replace", status=2)["error"]["code"] == "prefix-in-use"
    assert gpuenv("adopt", tiny.NAME, "--undo").returncode == 2
    answer("remove", "theirs", "--yes")
    assert (prefix / "bin/python").exists() and not (prefix / "gpuenv").exists()
