"""`doctor --report` names no person and no computer."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.diagnosis.doctor.forum_report import PrivateNames, anonymous, markdown
from tests.support.in_process import gpuenv
from tests.support.toy_env import put

NAMES = st.from_regex(r"[QXZ][a-zü]{3,8}( [QXZ][a-z]{3,8})?", fullmatch=True)


@given(
    NAMES, NAMES, st.sampled_from(["C:\\Users\\{}\\x", "c:/users/{}/x", "C:\\\\Users\\\\{}\\\\x", "/scratch/{}_envs"])
)
def test_names_go_in_any_spelling(user, host, shape):
    text = f"{shape.format(user)} {shape.format(user.upper())} on {host.lower()}: cudnn 7.6.5.32"
    left = anonymous(text, PrivateNames((f"C:\\Users\\{user}",), (user,), (host,))).lower()
    assert user.lower() not in left and host.lower() not in left and left.endswith("cudnn 7.6.5.32")


@pytest.mark.parametrize(
    ("user", "page"), [("Jürgen Müller", "cp850"), ("Иван Ivanov", "cp866"), ("山田taro", "cp932")]
)
def test_a_name_goes_in_the_consoles_code_page_too(user, page):
    echoed = f"set PATH=D:\\{user}\\tools".encode(page).decode("utf-8", "replace")
    assert anonymous(echoed, PrivateNames((), (user,), ())) == "set PATH=D:\\<user>\\tools"


def test_an_error_in_place_of_the_report_has_no_names_either(own_home):
    (launcher := put(own_home / "start.sh", "#!/bin/sh\necho $HOME/lost\n")).chmod(0o755)
    done = gpuenv("doctor", "--python", launcher, "--report")
    assert done.returncode == 2 and "~/lost" in done.stderr and str(own_home) not in done.stderr


def test_other_peoples_folders_and_servers_go_too():
    text = r"C:\Users\Ann Lee\x /home/bob/y \\files01\share hostname: lab-7 ann@uni.example"
    expected = r"C:\Users\<user>\x /home/<user>/y \\<host>\share hostname: <host> <address>"
    assert anonymous(text, PrivateNames((), (), ())) == expected


@given(st.lists(st.text("`a \n", max_size=12), min_size=1))
def test_no_line_can_close_the_reports_fence(lines):
    _, _, body = markdown("T", [("H", ["a", *lines])], PrivateNames((), (), ())).partition("### H\n\n")
    assert body.count(body.partition("text")[0]) == 2
