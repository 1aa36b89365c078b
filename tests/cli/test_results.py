"""What a program that starts gpuenv gets back: the exit status and the JSON."""

import pytest

from tests.support import answer, codes

NO_TOOLS = {"PATH": "/nowhere", "HTTPS_PROXY": "http://127.0.0.1:9"}


def test_versions_needs_no_tools():
    found = answer("versions", "--gpu", "rtx3080", "--platform", "win-64", env=NO_TOOLS)["versions"]
    verdicts = {each["tensorflow"]: (each["verdict"], codes(each, "error")) for each in found}
    assert verdicts["2.10"] == ("native", [])
    assert verdicts["2.11"] == ("refused", ["cpu-only-build"])


@pytest.mark.parametrize(
    ("arguments", "status", "code"),
    [
        (["plan", "--nonsense"], 2, "usage"),
        (["verify"], 2, "usage"),
        (["verify", "nothing"], 2, "no-such-env"),
        (["plan", "--tf", "x"], 2, "bad-version"),
        (["create", "--name", "../up"], 2, "bad-name"),
        (["create", "--platform", "win-64"], 2, "other-platform"),
        (["plan", "--gpu", "none", "--require-gpu"], 3, "no-gpu"),
    ],
)
def test_a_failure_is_json_too(arguments, status, code):
    error = answer(*arguments, status=status)["error"]
    assert error["code"] == code and error["message"] and error["hint"]
