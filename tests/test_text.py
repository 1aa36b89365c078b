"""Users' text stays text all the way through a real build, or is refused; and so are files past the limits."""

import json
import os
from pathlib import Path

import pytest

from provisioner.errors import GpuenvError
from provisioner.operations.detect import read_machine
from provisioner.packages.lockfile import read_lock
from provisioner.system import yaml_file
from tests.support import answer, tiny
from tests.support.toy_env import put
from tests.test_create import run
from tests.test_network import some

RAN = "$(touch ${MARK}) `touch $MARK`"


@pytest.fixture
def mark(tmp_path, monkeypatch):
    """The file that appears if text is run as code."""
    monkeypatch.setenv("MARK", str(tmp_path / "ran"))
    yield
    assert not (tmp_path / "ran").exists()


def scripted(mirror):
    """Adds a package with a script for the tool to run, as cudatoolkit has."""
    files = {"bin/.scripted-post-link.sh": 'printf %s "$PREFIX" > "$PREFIX/lib/seen"\n'}
    tiny.conda_package(mirror.root / "conda/conda-forge", "scripted", "1.0", files, ["python"])
    return "--conda", "scripted"


@pytest.mark.parametrize("kind", some(["micromamba", "conda", "mamba"], ["micromamba"]))
@pytest.mark.parametrize("name", ["-a'b\"c%PATH%&(d)#é", "a$HOME\\b$"])
def test_an_awkward_folder_works_or_is_refused(name, kind, tools, mirror, tmp_path):
    options = [*scripted(mirror), "--conda-exe", tools[kind], f"--prefix={name}", "--pip", "sourceonly"]
    (work := tmp_path / "work").mkdir()
    if kind == "conda" and "$HOME" in name:  # it expands variables in a path
        assert tiny.create(*options, cwd=work, status=2)["error"]["code"] == "bad-conda" and not os.listdir(work)
        return
    made = tiny.create(*options, cwd=work)
    assert made["ok"] and os.listdir(work) == [name] and (work / name / "lib/seen").read_text() == str(work / name)
    assert run(made["launcher"], "-c", "import sys, sourceonly; print(sys.prefix)") == f"{work / name}\n"
    assert yaml_file.load(Path(made["environment_file"]).read_text(), "it", "bad")["name"] == name
    answer("remove", work / name, "--yes")
    assert os.listdir(work) == []


def test_a_specs_variables_reach_python_unchanged_through_the_lock(mirror, mark, tmp_path):
    variables = {"A": f"-x '{RAN}' \"{RAN}\" %PATH% \\n !! #", "B": "'", "C": "{a: [*b]}"}
    spec = {"tensorflow": "2.22", "python": tiny.PYTHON, "pip": ['tqdm; os_name != "a b"'], "variables": variables}
    put(tmp_path / "-my $spec's.yml", json.dumps(spec))
    answer("lock", "--output=-it's `a`.lock", "./-my $spec's.yml", cwd=tmp_path)
    made = answer("create", "--lock=-it's `a`.lock", "--verify", "none", cwd=tmp_path)
    show = ("-c", "import json, os, tensorflow, tqdm; print(json.dumps({name: os.environ[name] for name in 'ABC'}))")
    for python in (made["launcher"], f"{made['prefix']}/bin/python"):
        assert json.loads(run(python, *show)) == variables


@pytest.mark.parametrize(
    ("option", "code"),
    [("--name", "bad-name"), ("--conda", "bad-package"), ("--pip", "bad-package"), ("--channel", "bad-channel")],
)
def test_text_that_a_tool_could_misread_is_refused(option, code, mark, own_home):
    from provisioner.decide.request import Request
    from provisioner.operations.create import Options, create

    for text in ("-e", "--offline", "a\n--offline", "a --offline", "a'b", 'a"b', "a$b", "a`b`", "a%b%", RAN):
        field = {"--conda": "conda", "--pip": "pip", "--channel": "channels"}.get(option)
        request = Request(cpu=True, **{field: (text,)} if field else {})
        with pytest.raises(GpuenvError) as caught:
            create(request, options=Options(name=None if field else text, conda_exe="/none"))
        assert caught.value.code == code, text
    assert not list(own_home.glob(".conda/envs/*"))


@pytest.mark.parametrize("name", ["a\nb", "a`b`", "a$(b)", "a${b}"])
def test_a_folder_that_a_tools_script_would_run_is_refused(name, mirror, tmp_path):
    assert tiny.create("--prefix", tmp_path / name, status=2)["error"]["code"] == "bad-prefix" and not mirror.requests


ALIASES = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12))
PAST_THE_LIMITS = {
    "large": ("# " + "x" * (1 << 20), "1 MB"),
    "deep": ("pip: " + "[" * 100_000, "20 deep"),
    "aliases": (ALIASES, "100000 values"),
    "deep by aliases": ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(400)), "20 deep"),
}


@pytest.mark.parametrize("option", ["--spec", "--lock"])
@pytest.mark.parametrize("kind", PAST_THE_LIMITS)
def test_a_spec_or_lock_past_a_limit_is_refused(kind, option, tmp_path):
    text, limit = PAST_THE_LIMITS[kind]
    error = answer("create", option, put(tmp_path / "file.yml", text), status=2, timeout=60)["error"]
    assert limit in error["message"]


@pytest.mark.parametrize("depth", [21, 100_000])
def test_a_machine_file_that_is_nested_too_deep_is_refused(depth, tmp_path):
    text = '{"platform": "linux-64", "gpus": [], "more": ' + "[" * depth + "]" * depth + "}"
    with pytest.raises(GpuenvError, match="20 deep"):
        read_machine(put(tmp_path / "pc.json", text))


@pytest.mark.parametrize("read", [read_machine, read_lock])
def test_an_endless_file_is_refused(read):
    with pytest.raises(GpuenvError, match="1 MB"):
        read("/dev/zero")
