"""Users' text stays text all the way through a real build, or is refused."""

import json
import os
from pathlib import Path

import pytest

from provisioner.system import yaml_file
from tests.support import answer, shell_text, tiny
from tests.support.conda_tools import run
from tests.support.shell_text import RAN
from tests.support.tiers import some
from tests.support.toy_env import put

mark = shell_text.mark  # a fixture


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


@pytest.mark.parametrize("kind", some(["micromamba", "conda", "mamba"], ["conda"]))
def test_a_script_like_old_cudnns_runs_below_a_folder_with_a_space(kind, tools, mirror, tmp_path):
    script = 'echo "A licence applies." >> $PREFIX/.messages.txt || exit 1\ntouch "$PREFIX/lib/finished"\n'
    tiny.conda_package(mirror.root / "conda/conda-forge", "licensed", "1.0", {"bin/.licensed-post-link.sh": script})
    prefix = tmp_path / "John Smith/envs/tf"
    made = tiny.create("--conda", "licensed", "--conda-exe", tools[kind], "--prefix", prefix)
    assert made["ok"] and (prefix / "lib/finished").exists()
    assert not [each for each in made["verification"]["findings"] if "post-link" in json.dumps(each)]


def test_a_specs_variables_reach_python_unchanged_through_the_lock(mirror, mark, tmp_path):
    variables = {"A": f"-x '{RAN}' \"{RAN}\" %PATH% \\n !! #", "B": "'", "C": "{a: [*b]}"}
    spec = {"tensorflow": "2.22", "python": tiny.PYTHON, "pip": ['tqdm; os_name != "a b"'], "variables": variables}
    put(tmp_path / "-my $spec's.yml", json.dumps(spec))
    answer("lock", "--output=-it's `a`.lock", "./-my $spec's.yml", cwd=tmp_path)
    made = answer("create", "--lock=-it's `a`.lock", "--verify", "none", cwd=tmp_path)
    show = ("-c", "import json, os, tensorflow, tqdm; print(json.dumps({name: os.environ[name] for name in 'ABC'}))")
    for python in (made["launcher"], f"{made['prefix']}/bin/python"):
        assert json.loads(run(python, *show)) == variables


@pytest.mark.parametrize("name", ["a\nb", "a`b`", "a$(b)", "a${b}"])
def test_a_folder_that_a_tools_script_would_run_is_refused(name, mirror, tmp_path):
    assert tiny.create("--prefix", tmp_path / name, status=2)["error"]["code"] == "bad-prefix" and not mirror.requests
