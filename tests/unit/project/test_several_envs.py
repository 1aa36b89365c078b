"""Specs and locks that hold several envs, and the commands that read them without building."""

import re
from dataclasses import replace

import pytest

from provisioner.cli.next_steps import to_register
from provisioner.errors import GpuenvError
from provisioner.model import Lock
from provisioner.operations.spec import read_spec
from provisioner.packages import lockfile
from tests.support import codes
from tests.support.guided import envs_in, have_env, install_knime
from tests.support.in_process import answer, gpuenv
from tests.support.knime import new_workspace, read
from tests.support.locks import locked
from tests.support.toy_env import put

PC = ("--gpu", "RTX 4060", "--driver", "560.94", "--platform", "win-64")
BOTH = ["knime-keras", "knime-tf2"]
SPEC = """name: course
python: 3.7
pip: [matplotlib, pillow]
constraints: pillow<9
variables: {A: 1, B: 1}
envs:
  old: {for: knime-keras}
  new:
    for: knime-tf2
    python: 3.10
    pip: [pillow>8]
    variables: {B: 2}
"""
LOCK = Lock((replace(locked("2.3"), env="old"), replace(locked("2.10"), env="new")), "course")


def test_an_env_adds_to_the_shared_keys(tmp_path):
    old, new = read_spec(put(tmp_path / "a.yml", SPEC)).spec.envs.values()
    assert (old.name, old.request.python, old.request.pip) == ("course-old", "3.7", ("matplotlib", "pillow"))
    assert (new.name, new.request.python, new.request.pip) == ("course-new", "3.10", ("matplotlib", "pillow>8"))
    assert new.request.constraints == ("pillow<9",) and new.request.variables == (("A", "1"), ("B", "2"))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("envs: [a, b]", "line 1: `envs` takes a name"),
        ("envs:\n  a:\n  for: r", "line 3: `for` stands where"),
        ("envs:\n  a b: {}", "line 2: 'a b' can't be"),
        ("envs:\n  a: {}\n  A: {}", "line 3: two envs"),
        ("envs:\n  a: {machines: x}", "line 2: there is no key `machines`"),
        ("envs:\n  a:\n    for: spss", "line 3: There is no profile"),
        ("cpu: true\nenvs:\n  a: {cuda: 11.2}", "`cpu` can't go with"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, said):
    with pytest.raises(GpuenvError, match=re.escape(said)):
        read_spec(put(tmp_path / "a.yml", text))


@pytest.mark.parametrize(
    ("asked", "releases"), [("2.8", ["2.5.3", "2.8.4"]), ("1.15\ncompat: true", ["2.5.3", "2.10.1"])]
)
def test_both_hosts_get_an_env_and_the_version_goes_where_it_fits(tmp_path, asked, releases):
    done = answer("plan", put(tmp_path / "a.yml", f"for: [knime-tf2, knime-keras]\ntensorflow: {asked}"), *PC)
    assert [(each["env"], each["tensorflow"]) for each in done["envs"]] == list(zip(BOTH, releases, strict=True))


def test_one_env_is_picked_and_its_suggested_command_keeps_to_it(tmp_path):
    spec = put(tmp_path / "a.yml", SPEC)
    assert answer("plan", spec, "--env", "Course-New", *PC)["python"] == "3.10"
    for options, code in ((["--env", "x"], "no-such-env"), (["--for", "knime-tf2"], "conflicting-options")):
        assert answer("plan", spec, *options, *PC, status=2)["error"]["code"] == code
    assert answer("plan", "--env", "new", status=2)["error"]["code"] == "conflicting-options"
    assert answer("plan", "-", input=SPEC, status=2)["error"]["code"] == "several-envs"
    done = answer("plan", spec, "--gpu", "RTX 5090", "--platform", "linux-64", status=3)
    old, new = done["envs"]
    assert "--env old" in old["error"]["hint"] and done["error"] == old["error"] and new["cuda"]


def test_fleet_writes_a_spec_that_reads_back_the_same(tmp_path):
    room = put(tmp_path / "room.csv", "PC,GPU,OS\na,RTX 4060,Windows\nb,RTX 2060,Windows\nc,RTX 5070,Windows\n")
    spec, hosts = tmp_path / "course.yml", ("--for", "knime-keras", "--for", "knime-tf2")
    done = answer("fleet", room, *hosts, "--tf", "2.10", "--pip", "scipy", "--name", "course", "-o", spec)
    assert [[pc["verdict"] for pc in each["machines"]] for each in done["envs"]] == [["gpu", "gpu", "cpu-only"]] * 2
    assert done["spec"].startswith("format: 2\n") and done["spec"].count("scipy") == 1
    again = answer("fleet", "--spec", spec)
    assert again["spec"].partition("machines:")[0] == done["spec"].partition("machines:")[0]
    assert [each["stacks"] for each in again["envs"]] == [each["stacks"] for each in done["envs"]]
    assert [each["serves"] for each in answer("plan", spec, *PC)["envs"]] == ["1.15", None]


def test_a_lock_of_several_envs_has_format_2_and_shows_a_lost_key():
    text = lockfile.dumps(LOCK)
    assert "\nformat: 2\n" in text and lockfile.loads(text, "it") == LOCK
    for changed in ("", "    env: null\n", "    env: ../up\n"):
        with pytest.raises(GpuenvError, match="is damaged"):
            lockfile.loads(text.replace("    env: old\n", changed), "it")


def test_each_env_of_a_lock_gets_its_own_stack_and_name(tmp_path):
    lock = put(tmp_path / "course.lock", lockfile.dumps(LOCK))
    done = answer("create", "--lock", lock, "--dry-run")["envs"]
    assert [(each["name"], each["tensorflow"][:4]) for each in done] == [("course-old", "2.3."), ("course-new", "2.10")]
    done = answer("create", "--lock", lock, "--dry-run", "--prefix", f"{tmp_path}/x/")["envs"]
    assert [each["prefix"] for each in done] == [f"{tmp_path}/x-old", f"{tmp_path}/x-new"]
    assert answer("create", "--lock", lock, "--dry-run", "--name", "my-new")["tensorflow"].startswith("2.10")
    export = ("export", lock, "--format", "requirements")
    assert answer(*export, status=2)["error"]["code"] == "several-envs"
    assert answer(*export, "--env", "new")["text"] == answer(*export, "--stack", "2")["text"]


def test_register_takes_both_of_knimes_envs(tmp_path):
    for name, profile in (*zip(BOTH, BOTH, strict=True), ("twin", "knime-tf2")):
        have_env(name, profile)
    done = answer("register", *BOTH, "knime", "--profile-dir", tmp_path)
    keys = {key.rpartition("/")[2] for key in read(tmp_path / "gpuenv/python.epf")}
    assert {"manualConfig", "tf2ManualConfig"} <= keys and codes(done) == []
    for words in (["twin", BOTH[1], "knime"], [*BOTH, "r"], [*BOTH, "knime", "--output", tmp_path / "a.epf"]):
        assert answer("register", *words, status=2)["error"]["code"] == "conflicting-options"
    assert answer("register", "twin", status=2)["error"]["code"] == "usage"


@pytest.mark.parametrize("has_workspace", [True, False])
def test_the_register_commands_after_create_work_and_are_given_only_once(has_workspace, own_home, tmp_path):
    workspace = new_workspace(tmp_path / "my flows")
    install_knime(own_home / "knime", *[workspace] * has_workspace)
    envs = [*(have_env(name, name) for name in BOTH), have_env("stats", "r")]
    steps = to_register(envs)
    assert [gpuenv(*step.argv[1:], cwd=tmp_path).returncode for step in steps] == [0, 0] and to_register(envs) == []
    assert envs_in(workspace) == (BOTH if has_workspace else [None, None])
