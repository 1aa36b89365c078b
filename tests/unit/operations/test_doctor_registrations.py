"""doctor tries what each registration starts, and the commands that it prints mend or undo a broken one."""

import json
import shutil
import sys

import pytest

from tests.support import codes
from tests.support.doctor import arguments, finding, printed
from tests.support.hosts import known_env
from tests.support.in_process import answer, gpuenv
from tests.support.knime import knime_env, new_workspace, register
from tests.support.toy_env import SITE, put

BROKEN = "registration-broken"
KERNELS = ".local/share/jupyter/kernels"


@pytest.fixture(autouse=True)
def no_settings(monkeypatch, tmp_path):
    for name in ("R_ENVIRON_USER", "JUPYTER_PATH", "JUPYTER_DATA_DIR"):
        monkeypatch.delenv(name, raising=False)


def doctor(*words):
    """With no words, there is no Python on PATH, so only the machine and the registrations are examined."""
    return json.loads(gpuenv("doctor", *words, "--json", env={} if words else {"PATH": "/nowhere"}).stdout)


def registered(host, tmp_path):
    if host == "knime":
        register(env := knime_env(tmp_path), "--workspace", new_workspace(tmp_path / "workspace"))
    else:
        env = known_env(tmp_path / "Jürgen's ${env}", ipykernel=True)
        answer("register", env.prefix, host)
    return env


@pytest.mark.parametrize("host", ["knime", "jupyter", "r", "modulefile"])
def test_an_env_that_was_deleted_by_hand(tmp_path, host):
    env = registered(host, tmp_path)
    assert BROKEN not in codes(doctor())
    shutil.rmtree(env.prefix)
    result = doctor()
    assert codes(result, "error") == [BROKEN] and "which is gone" in finding(result, BROKEN)["message"]
    (undo,) = printed(result)
    assert undo in answer("doctor", env.name, status=2)["error"]["hint"]
    assert answer(*arguments(undo))["changed"] and doctor()["cause"] is None


@pytest.mark.parametrize("host", ["knime", "jupyter", "r", "modulefile"])
def test_an_env_whose_python_is_gone(tmp_path, host):
    env = registered(host, tmp_path)
    for python in (tmp_path / env.name / "bin").glob("python*"):
        python.unlink()
    assert [arguments(each)[:2] for each in printed(doctor())] == [["doctor", "--fix"], ["unregister", env.prefix]]


def test_a_kernel_without_ipykernel_concerns_only_its_own_env(tmp_path):
    env, other = known_env(tmp_path / "env", ipykernel=True), known_env(tmp_path / "other")
    answer("register", "env", "jupyter")
    put(tmp_path / "env" / SITE / "ipykernel/__init__.py", "import zmq_that_is_gone")
    result = doctor("env")
    assert "zmq_that_is_gone" in finding(result, BROKEN)["evidence"][-1]
    assert arguments(printed(result, BROKEN)[0]) == ["add", env.prefix, "ipykernel"]
    assert BROKEN not in codes(doctor(other.prefix))


def test_a_wrapped_kernel_whose_program_is_gone_is_undone_alone(tmp_path, own_home):
    known_env(tmp_path / "env")
    for name in ("swift", "julia"):
        (tmp_path / name).symlink_to(sys.executable)
        put(
            own_home / KERNELS / name / "kernel.json", json.dumps({"argv": [str(tmp_path / name), "{connection_file}"]})
        )
        answer("register", "env", "jupyter", "--wrap", name)
    assert doctor()["cause"] is None
    (tmp_path / "swift").unlink()
    result = doctor()
    assert finding(result, BROKEN)["evidence"][-1] == f"{tmp_path}/swift is gone"
    assert answer(*arguments(*printed(result)))["files"] == [str(own_home / KERNELS / "swift/kernel.json")]


def test_a_setting_that_no_longer_leads_to_the_env_is_no_fault(tmp_path, own_home):
    for name in ("old", "new"):
        answer("register", known_env(tmp_path / name).prefix, "r")
    shutil.rmtree(tmp_path / "old")
    assert doctor()["cause"] is None
    shutil.rmtree(tmp_path / "new")
    assert doctor()["cause"] == BROKEN
    put(own_home / ".Renviron", "RETICULATE_PYTHON=/usr/bin/python3\n")
    assert doctor()["cause"] is None


@pytest.mark.parametrize("text", ["{", "[]", '{"argv": 3}'])
def test_a_damaged_kernel_file(tmp_path, own_home, text):
    answer("register", known_env(tmp_path / "env", ipykernel=True).prefix, "jupyter")
    file = put(own_home / KERNELS / "env/kernel.json", text)
    assert str(file) in finding(doctor(), BROKEN)["message"]
