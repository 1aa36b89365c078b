"""Passwords and tokens are taken out of addresses."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.decide.request import channel_name
from provisioner.system.redact import with_escaped_login, without_credentials


@given(st.text("aZ9 '\"$%#?/:!&=+é", min_size=1).filter(lambda text: text[0] not in " 9"), st.sampled_from(["", ":81"]))
def test_any_password_is_taken_out(password, port):
    url, bare = f"https://me:{password}@lab.example{port}/conda/main", f"https://lab.example{port}/conda/main"
    if "://" not in f":{password}":
        assert without_credentials(f"for <{url}> and {url}") == f"for <{bare}> and {bare}"
        assert re.fullmatch(r"https://me:[\w%]+@lab\S+", with_escaped_login(url), re.ASCII)


@pytest.mark.parametrize("path", ["/t/Zq7/main", "/a/b/t/Zq7/main", "/main/t/Zq7", "/main?token=Zq7"])
def test_a_token_is_in_neither_the_address_nor_the_name(path):
    assert "Zq7" not in without_credentials(f"https://lab.example{path}")
    assert channel_name(f"https://lab.example{path}") == "main"


@pytest.mark.parametrize("text", ["http://lab:81/a@b", "http://[::1]:81/a@b", "http://lab: tell me@lab", "file:///t/a"])
def test_what_is_no_secret_stays(text):
    assert without_credentials(text) == with_escaped_login(text) == text
