"""Which file is read in a project's folder, and what the commands make of it."""

import shutil

import pytest

from provisioner.model import Request
from provisioner.operations.plan import environment_text, plan
from provisioner.operations.spec import read_spec
from provisioner.project import spec_writer
from provisioner.project.discovery import unread_project
from provisioner.project.spec_digest import digest
from tests.support.in_process import answer
from tests.support.machines import pc
from tests.support.projects import CASES, asked, limits, noted, refusal, write

TF, CONDA = "tensorflow\ntqdm", "dependencies: [tensorflow]"
SETUP = "setup(name='a', install_requires=['tensorflow==2.3.1'], extras_require={'gui': ['rich'], 'b': []})"
CARD = ("--gpu", "RTX 2080")


@pytest.mark.parametrize(
    "files",
    [
        {"conda-gpu.yml": CONDA, "conda-cpu.yml": CONDA, "requirements.txt": TF},
        {"requirements-gpu.txt": TF, "requirements.txt": TF},
        {"requirements.txt": TF, "requirements-dev.txt": TF, "requirements_old.txt": TF, "setup.py": SETUP},
        {"requirements.txt": TF, "mkdocs.yml": "a: b", "Chart.yaml": "dependencies:\n- name: a"},
        {"setup.py": SETUP, "pyproject.toml": "[tool.black]", "docs-requirements.txt": TF, "setup.cfg": "[flake8]"},
        {"Pipfile": "[packages]\na = '*'", "pyproject.toml": "[project]\ndependencies = []"},
        {"requirements/nvidia.txt": "-r base.txt", "requirements/base.txt": TF, "requirements/rocm.txt": TF},
        {"conda-environments/LAB.yaml": CONDA, "conda-environments/LAB_M1.yaml": CONDA},
        {
            "Dockerfile": "FROM tensorflow/tensorflow\nCOPY . .\nRUN pip install -r requirements.txt",
            "requirements.txt": "a",
        },
        {"requirements.txt": "a", "Dockerfile": "FROM tensorflow/tensorflow"},
        {"requirements/nvidia.txt": TF, "requirements/nvidia_12.txt": TF, "setup.py": "setup = 'an installer'"},
        {"envs/a.yml": CONDA, "setup.py": "setup(name='a')"},
    ],
    ids=" ".join,
)
def test_the_best_file_is_taken_and_named(tmp_path, files):
    assert noted(asked(write(tmp_path, files)), "project-file") == f"gpuenv read {tmp_path / next(iter(files))}."


def test_a_gpu_file_that_only_adds_to_the_plain_one_is_read_with_it(tmp_path):
    write(tmp_path, {"requirements.txt": "tensorflow==2.2.0\na", "requirements-gpu.txt": "tensorflow-gpu==2.3.1"})
    found = asked(tmp_path)
    assert (found.request.pip, limits(found)) == (("a",), ["==2.3.1"])


def test_a_folder_with_no_clear_file_is_refused(tmp_path):
    assert refusal(write(tmp_path, {"requirements-dev.txt": TF})).code == "no-project"
    error = refusal(write(tmp_path, {"train.yml": CONDA, "serve.yml": CONDA}))
    assert error.code == "ambiguous-project" and "train.yml" in error.message and "serve.yml" in error.message


def test_a_faulty_file_is_not_passed_over(tmp_path):
    write(tmp_path, {"environment.yml": "dependencies: [a", "requirements.txt": TF})
    assert "environment.yml, line" in refusal(tmp_path).message


def test_the_name_is_the_files_or_else_the_folders(tmp_path):
    folder = write(tmp_path / "My Net", {"requirements/gpu.txt": TF, "a.yml": f"name: b\n{CONDA}", "c.yml": "cpu: no"})
    names = [read_spec(folder / each).spec.name for each in ("requirements/gpu.txt", "a.yml", "c.yml")]
    assert names == ["My-Net", "b", None]


def test_gpuenvs_own_environment_file_is_no_project(tmp_path):
    wish = Request("2.3")
    request = asked(write(tmp_path, {"environment.yml": environment_text(plan(wish, pc("7.5")), wish)})).request
    assert (request.project, request.frozen, request.changes) == (False, False, ())


def test_plan_takes_the_folder_and_its_extras(tmp_path):
    write(tmp_path, {"requirements.txt": "-e .", "setup.py": SETUP})
    result = answer("plan", ".", "--extra", "gui", *CARD, cwd=tmp_path)
    assert (result["tensorflow"], result["sources"][0]["extras"]) == ("2.3.1", ["gui"])
    assert "rich" in result["environment"]
    error = answer("plan", "--spec", ".", "--extra", "qt", *CARD, cwd=tmp_path, status=2)["error"]
    assert error["code"] == "unknown-extra" and "gui, b" in error["hint"]
    assert answer("plan", ".", "--spec", ".", cwd=tmp_path, status=2)["error"]["code"] == "conflicting-options"


def test_a_project_that_was_not_given_is_mentioned(tmp_path):
    assert unread_project(write(tmp_path, {"mkdocs.yml": "a: b", "pyproject.toml": "[tool.black]"})) == ()
    (finding,) = unread_project(CASES / "pipfile")
    assert "Pipfile" in finding.message and finding.fixes[0].argv == ("gpuenv", "create", ".")


def test_fleet_writes_no_spec_that_would_lose_a_source(tmp_path):
    write(tmp_path, {"setup.py": SETUP, "room.csv": "name,os,gpu,driver\npc1,linux,RTX 2080,535.54"})
    error = answer("fleet", "room.csv", "--spec", ".", "-o", "room.yml", cwd=tmp_path, status=2)["error"]
    assert error["code"] == "not-in-a-spec" and not (tmp_path / "room.yml").exists()


def test_a_spec_keeps_keras_and_its_day(tmp_path):
    first = read_spec(write(tmp_path, {"a.yml": "keras: 2\nas_of: 2021-06-30"}) / "a.yml")
    assert (first.spec.request.keras, first.spec.request.as_of) == ("2", "2021-06-30")
    assert read_spec(write(tmp_path, {"b.yml": spec_writer.dumps(first.spec)}) / "b.yml").spec == first.spec
    assert digest(first) != digest(read_spec(write(tmp_path, {"c.yml": "keras: 2"}) / "c.yml"))


def test_the_digest_follows_sources_and_hashes_but_not_the_folders_name(tmp_path):
    lines = ("a", f"a --hash=sha256:{'0' * 64}", "git+https://example.org/a@v1", "git+https://example.org/a@V1")
    digests = [digest(read_spec(write(tmp_path / "a", {"requirements.txt": line}))) for line in lines]
    assert len(set(digests)) == len(lines)
    assert digest(read_spec(shutil.copytree(tmp_path / "a", tmp_path / "b"))) == digests[-1]


def test_the_digest_follows_what_an_extra_holds(tmp_path):
    first, second = (digest(read_spec(write(tmp_path, {"setup.py": SETUP.replace("rich", new)}))) for new in "ab")
    assert first != second


def test_an_environments_digest_stays_the_one_that_its_locks_hold(tmp_path):
    text = "dependencies:\n- python=3.7\n- vc=14  # [win]\n- pip:\n  - tensorflow==2.3.1\n  - a; os_name == 'nt'\n"
    assert (
        digest(read_spec(write(tmp_path, {"environment.yml": text}) / "environment.yml"))
        == "ab60599c56019db4b8429b0930b2789c4088390a7fa4a89cca945a8b64900188"
    )
