"""A suggested command is the user's own request with one thing changed, and it works on that machine."""

import re
import shlex
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide.alternatives import suggest_alternative
from provisioner.decide.commands import create_arguments, rebuild_fix, with_profile
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, PLATFORMS, Capability, Env, Gpu, Machine, Origin
from provisioner.operations.plan import plan
from tests.support.in_process import answer

CARD = ("--gpu", "RTX 3080", "--driver", "560.35")


def suggested(*arguments, status=3, **options):
    """The options of each `create` command in the refusal."""
    hint = answer("create", *arguments, status=status, **options)["error"]["hint"]
    return [shlex.split(command) for command in re.findall(r"  gpuenv create (.*)", hint)]


def followed(words, **options):
    """What a suggested command would build."""
    place = {at + step for at, word in enumerate(words) if word in ("--name", "--prefix") for step in (0, 1)}
    return answer(
        "plan", *(word for at, word in enumerate(words) if at not in place and word != "--replace"), **options
    )


def test_it_keeps_the_packages_the_host_and_the_place():
    own = ["--for", "jupyter", "--conda", "scipy", "--pip", "pandas<2", "--channel", "lab", "--name", "x"]
    same, words = suggested("--replace", "--tf", "2.3", "--python", "3.7", *own, *CARD)
    assert same == ["--replace", "--tf", "2.3", *words[3:7], "--compat", *words[7:]]
    assert words == ["--replace", "--tf", "2.4", "--python", "3.7", *own, "--driver", "560.35", "--gpu", "RTX 3080"]
    assert followed(words)["python"] == "3.7"


@pytest.mark.parametrize(
    "asked",
    [
        ("--tf", "2.10", "--python", "3.12"),
        ("--tf", "2.10", "--cuda", "10.1"),
        ("--tf", "2.10", "--cudnn", "7.6"),
        ("--tf", "2.10.9"),
        ("--tf", "9.1"),
    ],
)
def test_every_kind_of_refusal_keeps_them(asked):
    status = 2 if asked[1] != "2.10" else 3
    words = suggested(*asked, "--pip", "tqdm", "--name", "x", *CARD, status=status)[-1]
    assert words[words.index("--name") + 1] == "x" and "tqdm" in followed(words)["pip"]


def test_replace_is_not_carried_to_an_env_of_another_default_name():
    assert "--replace" not in suggested("--tf", "2.3", "--replace", *CARD)[0]


def test_a_login_is_left_out():
    words, _ = suggested("--tf", "2.3", "--channel", "http://me:secret@127.0.0.1:9/lab", *CARD)
    assert words[words.index("--channel") + 1] == "http://127.0.0.1:9/lab"


@pytest.mark.parametrize(
    "text",
    [
        "name: course\ntensorflow: 2.1\npython: 3.6\ncuda: 10.1\npip: [tqdm]\n",
        "name: course\ndependencies: [python=3.6, tensorflow-gpu=2.1, cudatoolkit=10.1, {pip: [tqdm]}]\n",
    ],
)
def test_it_keeps_the_spec_and_overrides_only_what_cannot_stay(text, tmp_path):
    (tmp_path / "my course.yml").write_text(text)
    _, words = suggested("--spec", "my course.yml", "--pip", "rich", *CARD, cwd=tmp_path)
    assert words[:4] == ["--spec", "my course.yml", "--tf", "2.4"] and not {"tqdm", "--name", "--python"} & set(words)
    built = followed(words, cwd=tmp_path)
    assert {"tqdm", "rich"} <= set(built["pip"]) and (built["python"], built["cuda"][:2]) == ("3.6", "11")


@pytest.mark.parametrize("in_spec", [False, True])
def test_another_profile_does_not_get_the_old_ones_name(in_spec, tmp_path):
    (tmp_path / "lab.yml").write_text("name: knime-keras\nfor: knime-keras\npip: [tqdm]\n")
    own = ("--spec", "lab.yml") if in_spec else ("--for", "knime-keras", "--name", "knime-keras", "--pip", "tqdm")
    on_gpu, on_cpu = suggested(*own, "--replace", "--gpu", "RTX 5090", cwd=tmp_path)
    assert on_gpu[on_gpu.index("--name") + 1] == "knime-tf2" and "--replace" not in on_gpu and "--replace" in on_cpu
    for words, profile in ((on_gpu, "knime-tf2"), (on_cpu, "knime-keras")):
        built = followed(words, cwd=tmp_path)
        assert built["profiles"] == [profile] and "tqdm" in built["pip"]


def test_only_the_last_part_of_a_folder_is_renamed():
    request = Request(profiles=("knime-keras",), origin=Origin(prefix="/srv/keras/envs/Keras/"))
    assert with_profile(request, "knime-keras", "knime-tf2").origin.prefix == "/srv/keras/envs/tf2/"


def test_two_profiles_that_cannot_share_an_env_get_a_name_each():
    both = suggested("--for", "knime-keras", "--for", "knime-tf2", "--name", "lab", "--gpu", "RTX 2060")
    assert [words[words.index("--name") + 1] for words in both] == ["lab-knime-keras", "lab-knime-tf2"]
    assert [followed(words)["profiles"] for words in both] == [["knime-keras"], ["knime-tf2"]]


def test_a_rebuild_names_the_packages_that_were_asked_for():
    request, machine = Request(tensorflow=">=2.4,<2.11", pip=("pandas<2",), profiles=("r",)), Machine(LINUX)
    env = Env("/envs/a b", plan(request, machine).stack, machine, request=request)
    assert str(rebuild_fix(env)).endswith("--for r --pip 'pandas<2' --prefix '/envs/a b'")
    assert plan(rebuild_fix(env).request, machine).stack == env.stack
    assert "pandas<2" not in rebuild_fix(replace(env, request=None)).argv


@given(
    st.sampled_from(list(load_catalog().releases)),
    st.builds(
        Request,
        python=st.sampled_from([None, "3.7", "3.9", "3.11"]),
        cuda=st.sampled_from([None, "10.1", "11.2", "12"]),
        pip=st.sampled_from([(), ("tqdm",), ("protobuf>=4",)]),
        profiles=st.sampled_from([(), ("jupyter",), ("knime-tf2",)]),
    ),
    st.sampled_from([(3, 5), (6, 1), (7, 5), (8, 6), (9, 0), (12, 0)]),
    st.sampled_from(["440.33", "470.82", "580.65"]),
    st.sampled_from(PLATFORMS),
)
def test_a_suggested_request_can_be_planned(minor, asked, card, driver, platform):
    machine = Machine(platform, (Gpu("card", Capability(*card)),), driver)
    fixes = [fix for fix in suggest_alternative(minor, asked, machine, load_catalog()) if fix.kind == "create"]
    assert fixes
    for fix in fixes:
        assert list(fix.argv[2:]) == create_arguments(fix.request) and fix.request.pip == asked.pip
        try:
            plan(fix.request, machine)
        except GpuenvError as error:  # no release that runs on this machine allows the package
            assert error.code == "package-conflict" and asked.pip == ("protobuf>=4",)


def offered(*words, cwd, status=3):
    """Each command in the refusal of any command."""
    hint = answer(*words, status=status, cwd=cwd)["error"]["hint"]
    return [shlex.split(command) for command in re.findall(r"  gpuenv (.*)", hint)]


def test_a_refused_lock_suggests_that_lock_with_one_thing_changed(tmp_path):
    (tmp_path / "my course.yml").write_text("name: course\ntensorflow: 2.3\npip: [tqdm]\n")
    start, target = (
        ["lock", "my course.yml", "-o", "a.lock", "--upgrade"],
        [*CARD[2:], *CARD[:2], "--platform", "win-64"],
    )
    assert offered(*start, "--pip", "rich", *target, cwd=tmp_path) == [
        [*start, "--compat", "--pip", "rich", *target],
        [*start, "--tf", "2.4", "--pip", "rich", *target],
    ]


@pytest.mark.parametrize("start", [["lock", "lab.yml", "-o", "a.lock"], ["fleet", "--spec", "lab.yml", "-o", "b.yml"]])
def test_a_refusal_for_a_room_keeps_its_command(start, tmp_path):
    (tmp_path / "lab.yml").write_text("tensorflow: 2.10\nmachines: [{gpu: RTX 3080, platform: linux-64}]\n")
    assert offered(*start, "--python", "3.12", "--pip", "rich", cwd=tmp_path) == [[*start, "--pip", "rich"]]


def test_one_of_several_envs_is_changed_in_the_spec_since_an_option_would_hold_for_all(tmp_path):
    (tmp_path / "lab.yml").write_text("format: 2\nname: lab\nenvs:\n  old: {tensorflow: 2.3}\n  new: {}\n")
    hint = answer("lock", "lab.yml", "-o", "a.lock", *CARD, status=3, cwd=tmp_path)["error"]["hint"]
    assert "give the env old the keys for:  --tf 2.4" in hint and "gpuenv create" not in hint
