"""What `register ENV jupyter` refuses."""

import pytest

from tests.support.hosts import known_env, snapshot
from tests.support.in_process import answer
from tests.support.toy_env import put


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in ("R_ENVIRON_USER", "JUPYTER_PATH", "JUPYTER_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)


def error(*arguments, status=2):
    return answer(*arguments, status=status)["error"]


def test_jupyters_refusals(tmp_path, own_home, monkeypatch):
    known_env(tmp_path / "bare", conda=True)
    known_env(tmp_path / "env", ipykernel=True)
    put(tmp_path / "bare/pyvenv.cfg", "include-system-site-packages = false\n")
    put(own_home / ".local/share/jupyter/kernels/env/kernel.json", '{"argv": ["theirs"]}')
    put(own_home / "lab/kernels/Lab/kernel.json", '{"argv": "theirs"}')
    monkeypatch.setenv("JUPYTER_PATH", str(own_home / "lab"))
    before = snapshot(own_home)
    assert error("register", "bare", "jupyter")["code"] == "ipykernel-missing"
    assert error("register", "env", "jupyter")["code"] == "file-in-use"
    assert error("register", "env", "jupyter", "--name", "lab")["code"] == "file-in-use"
    assert error("register", "env", "jupyter", "--wrap", "lab")["code"] == "settings-damaged"
    assert "lab" in error("register", "env", "jupyter", "--wrap", "swift")["hint"]
    assert snapshot(own_home) == before
