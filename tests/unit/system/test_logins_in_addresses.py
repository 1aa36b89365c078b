"""A login in an address is hidden, and goes to its own host or nowhere."""

from urllib.parse import unquote, urlsplit

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from provisioner.errors import GpuenvError
from provisioner.packages.conda import condarc
from provisioner.system.redact import with_escaped_login, without_credentials
from tests.support.in_process import gpuenv
from tests.support.toy_env import PYTHON


@pytest.mark.parametrize("login", ["me:7/Zq7", "ann.lee:7/Zq7", "ann@uni.example:7/Zq7", "me:7/Z q7Zq7", "Zq7/Zq7"])
def test_plan_hides_a_password_that_reads_as_a_port(login):
    options = ("plan", "--tf", "2.22", "--python", PYTHON, "--channel", f"http://{login}@127.0.0.1:9/conda/lab")
    for run in (gpuenv(*options), gpuenv(*options, "--json")):
        assert "http://127.0.0.1:9/conda/lab" in run.stdout and "Zq7" not in run.stdout + run.stderr


@pytest.mark.parametrize(
    "config",
    [
        {"channels": ["http://me:7/Zq7@lab.example/lab"]},
        {"channels": ["http://me:Zq7@lab.example/ann@uni.example/lab"]},
        {"channel_alias": "http://me:7/Zq7@lab"},
        {"channel_alias": {"scheme": "http", "location": "me:7/Zq7@lab.example"}},
    ],
)
def test_an_address_with_two_readings_is_given_to_no_tool(config):
    settings = condarc.settings(config, ["http://lab.example/other"])
    assert settings.address("other") == "http://lab.example/other"
    with pytest.raises(GpuenvError) as caught:
        settings.address("lab")
    assert caught.value.code == "ambiguous-address" and "Zq7" not in caught.value.message


USERS = st.sampled_from(["me", "ann.lee", "ann@uni.example", "12345"])
PASSWORDS = st.lists(st.sampled_from([*"aZ7/@:#?.,'\")$é ", "81", "7/"]), min_size=1, max_size=8).map("".join)
HOSTS = st.sampled_from(["lab", "lab.example", "lab.example:81", "10.0.0.1", "[::1]:81"])


@given(USERS, PASSWORDS, HOSTS, st.sampled_from(["", "/t/tk-1"]))
def test_any_login_is_hidden_and_goes_to_its_own_host_or_nowhere(user, password, host, token):
    assume("://" not in f":{password}" and password[0] != " ")
    url, bare = f"https://{user}:{password}@{host}{token}/main", f"https://{host}/main"
    assert without_credentials(url) == bare
    if " " not in password and "@" not in password:
        assert without_credentials(f"for <{url}> and {url}") == f"for <{bare}> and {bare}"
    try:
        escaped = with_escaped_login(url)
    except GpuenvError as error:
        assert error.code == "ambiguous-address" and {"/", " "} & set(password)
    else:
        parts = urlsplit(escaped)
        assert (unquote(parts.username), unquote(parts.password)) == (user, password)
        assert parts.netloc.endswith(f"@{host}") and without_credentials(f"at {escaped}.") == f"at {bare}."


@pytest.mark.parametrize(
    "text",
    [
        "git+https://git.example:8443/lab/tool.git@v1.2",
        "https://lab.example/ann@uni.example/main",
        "http://127.0.0.1:81/ann@uni.example/main",
        "file://server/ann@uni.example/main",
        "See http://lab:81/main or ask ann@uni.example",
    ],
)
def test_an_at_sign_that_ends_no_login_stays(text):
    assert without_credentials(text) == with_escaped_login(text) == text


def test_a_login_ends_before_an_at_sign_in_the_path():
    url = "https://me:Zq7@lab.example/main@2"
    assert (with_escaped_login(url), without_credentials(url)) == (url, "https://lab.example/main@2")
