"""What `doctor` refuses, and what it says on a machine with no card."""

import pytest

from tests.support import codes
from tests.support.doctor import foreign_env
from tests.support.in_process import answer
from tests.support.toy_env import put

CARD = "rtx2060s"


@pytest.fixture
def env(tmp_path):
    return foreign_env(tmp_path / "Jürgen's env")


def doctor(*words, status=4, machine=CARD, **options):
    return answer("doctor", *words, status=status, machine=machine, **options)


@pytest.mark.parametrize(("text", "hint"), [("#!/bin/sh\r\nexec python3\r\n", "CRLF"), ("exec python3\n", "#!")])
def test_a_launcher_that_the_system_cannot_start(tmp_path, text, hint):
    (script := put(tmp_path / "start.sh", "", 0o755)).write_bytes(text.encode())
    assert hint in doctor("--python", script, status=2)["error"]["hint"]


def test_with_no_card_nothing_is_held_against_the_env(env):
    result = doctor(env, status=0, machine=None)
    assert result["cause"] is None and "no-gpu" in codes(result, "warning")
    assert {"cuda-libs-missing", "cuda-version-mismatch"} & set(codes(result, "warning"))


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["nowhere"], "no-such-env"),
        (["--python", "/no/such/python"], "no-such-python"),
        (["--python", "/bin/true"], "not-a-python"),
        (["--python", __file__], "not-a-python"),
        (["x", "--python", "y"], "conflicting-options"),
        (["-o", __file__], "file-exists"),
    ],
)
def test_bad_input(words, code):
    assert doctor(*words, status=2, machine=None)["error"]["code"] == code
