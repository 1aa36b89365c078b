"""What each format of a project's file asks for."""

import contextlib

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, Source
from provisioner.operations.spec import read_spec
from tests.support.projects import CASES, asked, limits, noted, refusal, write

SHA = "ab" * 32
BUILT = '[build-system]\nrequires = ["setuptools"]\n'


@pytest.fixture
def file(tmp_path):
    return lambda name, text, **others: write(tmp_path, {name: text, **others}) / name


@pytest.mark.parametrize(
    ("case", "tensorflow", "python", "frozen", "left_out"),
    [
        ("companions-only", "", "", False, ""),
        ("dockerfile", "==1.14.0.*", "==3.6.*", False, ""),
        (
            "export-no-builds",
            "==1.4.0",
            "==3.5.*",
            True,
            "blas icc-rt mkl openssl sqlite vc vs2015-runtime wincertstore",
        ),
        (
            "export-windows",
            "==1.15.0",
            "==3.7.*",
            True,
            "ca-certificates vc vs2015-runtime wincertstore pywin32 pywinpty",
        ),
        ("freeze-debian", "==1.15.0", "", True, "pygobject python-apt unattended-upgrades"),
        ("freeze-over-a-cap", "==2.2.0", "", True, ""),
        ("handwritten", "==1.15", "==3.7.*", False, ""),
        ("included-markers", "<2.11.0,>=2.7.0", "", False, ""),
        ("keras-bounds-tf", ">=2.0", "==3.7.*", False, ""),
        ("older-than-catalogue", "==1.5", "", False, ""),
        ("open-range-tf1", ">=1.11.0", "", False, ""),
        ("pinned", "==2.10.0", "", False, ""),
        ("pipfile", "==1.14.0", "==3.6.*", False, ""),
        ("poetry", "==2.12.1", ">=3.8,<3.12", False, ""),
        ("release-candidate", "==2.1.*", "==3.7.*", False, ""),
        ("tf-through-an-extra", "", "==3.9.*", False, ""),
        ("wheels-choose-python", "==2.4.0", "", False, ""),
    ],
)
def test_each_sample_project_is_read(case, tensorflow, python, frozen, left_out):
    found = asked(CASES / case)
    assert ("".join(limits(found)), "".join(limits(found, "python"))) == (tensorflow, python)
    assert (found.request.project, found.request.frozen, found.request.sources) == (True, frozen, ())
    assert [change.package for change in found.request.changes] == left_out.split()
    assert set(found.request.channels) <= {"conda-forge"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("case", ["pinned", "pipfile", "poetry", "dockerfile", "handwritten"])
def test_a_project_reads_the_same_however_it_was_saved(tmp_path, case, encoding):
    (original,) = (CASES / case).iterdir()
    (tmp_path / original.name).write_bytes(f"# für\n{original.read_text()}".replace("\n", "\r\n").encode(encoding))
    assert asked(tmp_path).request == asked(original).request


@pytest.mark.parametrize("case", ["pinned", "pipfile", "poetry", "dockerfile", "handwritten"])
def test_a_file_under_another_name_is_told_by_its_content(file, case):
    (original,) = (CASES / case).iterdir()
    assert asked(file("needs.txt", original.read_text())).request == asked(original).request


def test_hashes_are_kept_and_stop_a_freeze_from_giving_way(file):
    text = f"--require-hashes\nidna==2.8 \\\n  --hash=sha256:{SHA} \\\n  --hash sha256:{'C' * 64}\nzipp==1\ntqdm==4"
    request = asked(file("requirements.txt", text)).request
    assert request.hashes == (("idna", SHA), ("idna", "c" * 64)) and not request.frozen
    assert request.pip == ("idna==2.8", "zipp==1", "tqdm==4")


def test_an_option_that_is_passed_over_is_reported(file):
    found = asked(file("requirements.txt", "--no-cache-dir\n--no-binary :all:\ntqdm"))
    assert found.request.pip == ("tqdm",) and "line 2: --no-binary" in noted(found, "line-ignored")
    assert len(found.request.changes) == 1


def test_the_output_of_conda_list_is_an_export(file):
    text = "# platform: win-64\npython=3.7.4=h5_0\nvc=14.1=h0_4\npandas=1.0.1=py37_0\ntensorflow=2.1.0=pypi_0"
    found = asked(file("requirements.txt", text))
    assert (found.request.conda, limits(found), found.request.frozen) == (("pandas=1.0.1",), ["==2.1.0"], True)


def test_a_freeze_loses_what_only_its_own_computer_had(file):
    lines = ["appnope==0.1.0", "certifi @ file:///tmp/build/80754af9/certifi_16/work", "pkg-resources==0.0.0"]
    lines += ["six @ file:///C:/ci/six_1/work", "enum34==1.1.6", "tensorflow==1.14.0", "tensorflow-gpu==1.13.1"]
    found = asked(file("requirements.txt", "\n".join(lines)))
    assert (found.request.pip, limits(found)) == (("certifi", "six"), ["==1.13.1"])
    assert [change.got for change in found.request.changes] == ["", "certifi", "", "six", "", ""]


def test_a_freeze_from_a_mac_keeps_its_tensorflows_version(file):
    found = asked(file("requirements.txt", "gast==0.4\nidna==3\ntensorflow-macos==2.9.0\ntensorflow-metal==0.5"))
    assert (found.request.pip, limits(found)) == (("gast==0.4", "idna==3"), ["==2.9.0"])


def test_a_handwritten_file_loses_only_what_the_target_cannot_have(file):
    path = file("requirements.txt", "pywin32\npygobject\nuvloop")
    assert asked(path).request.pip == ("pygobject", "uvloop")
    assert asked(path, on=WINDOWS).request.pip == ("pywin32", "pygobject")


@pytest.mark.parametrize(
    ("line", "address", "name"),
    [
        ("git+https://example.org/a/b.git@v1.0", "git+https://example.org/a/b.git@v1.0", ""),
        (
            "-e git+https://example.org/b#egg=My_B-1.0&subdirectory=c",
            "git+https://example.org/b#subdirectory=c",
            "my-b",
        ),
        ("b @ git+https://me:secret@example.org/b@a/b ; os_name == 'posix'", "git+https://example.org/b@a/b", "b"),
        ("git+https://secret@example.org/b", "git+https://example.org/b", ""),
        ("-e git+git@example.org:a/b.git@0a1#egg=b", "git+ssh://git@example.org/a/b.git@0a1", "b"),
        ("git+ssh://git@example.org:22/a/b.git", "git+ssh://git@example.org:22/a/b.git", ""),
        ("git+git://github.com/a/b", "git+https://github.com/a/b", ""),
        ("git+file:///srv/b@main", "git+file:///srv/b@main", ""),
        ("https://example.org/my_b-1.0-py3-none-any.whl", "https://example.org/my_b-1.0-py3-none-any.whl", "my-b"),
    ],
)
def test_an_address_becomes_a_source_with_no_login(file, line, address, name):
    found = asked(file("requirements.txt", line))
    assert found.request.sources == (Source(address, name),) and "secret" not in repr(found)


@pytest.mark.parametrize(
    "line",
    [
        "-e gone",
        "hg+https://example.org/b",
        "https://example.org/b.zip?token=secret",
        "git+https://me:se/cret@example.org/b",
        "git+https://example.org/tf#egg=tensorflow",
        "./requirements.txt",
    ],
)
def test_a_source_that_cannot_be_installed_is_refused_by_its_line(file, line):
    message = refusal(file("requirements.txt", f"tqdm\n{line}")).message
    assert "requirements.txt, line 2" in message and "cret" not in message


def test_tensorflows_wheel_stands_for_its_version(file):
    found = asked(file("requirements.txt", "https://example.org/tensorflow_gpu-1.14.0-cp36-cp36m-linux_x86_64.whl"))
    assert (limits(found), found.request.sources) == (["==1.14.0"], ())


def test_a_local_package_brings_its_name_and_its_limits(tmp_path):
    setup = "setup(name='My_Tool', python_requires='<3.9', extras_require={'tf': ['tensorflow<2.5'], 'b': ['rich']})"
    write(tmp_path, {"setup.py": setup, "requirements/gpu.txt": "-e .[tf]\n./gone; os_name == 'nt'  "})
    (tmp_path / "requirements/gone").mkdir()
    (tmp_path / "requirements/gone/setup.py").write_text("setup(install_requires=['tqdm'])")
    found = asked(tmp_path / "requirements/gpu.txt")
    assert found.request.sources == (Source(tmp_path.as_uri(), "my-tool", True, ("tf",)),)
    assert (limits(found), limits(found, "python"), found.request.pip) == (["<2.5"], ["<3.9"], ())
    assert asked(tmp_path / "requirements/gpu.txt", on=WINDOWS).request.pip == ("tqdm",)


def test_a_setup_py_and_a_requirements_file_may_name_each_other(tmp_path):
    setup = "setup(name='a', install_requires=open('requirements.txt').readlines())"
    write(tmp_path, {"setup.py": setup, "requirements.txt": "-e .\ntqdm"})
    for name in ("setup.py", "requirements.txt"):
        request = asked(tmp_path / name).request
        assert (request.pip, request.sources) == (("tqdm",), (Source(tmp_path.as_uri(), "a", True),))


def test_a_pyproject_is_installed_with_the_chosen_extras(file, tmp_path):
    text = '[project]\nname = "a"\nrequires-python = ">= 3.8"\ndependencies = ["tqdm", "b[x]>=1"]\n'
    text += '[project.optional-dependencies]\nGPU = ["tensorflow<2.11"]\nall = ["a[gpu]", "rich"]\n'
    text += '[tool.uv.sources]\nb = {git = "https://example.org/b", tag = "v1"}\n'
    found = asked(file("pyproject.toml", text + BUILT), extras=["All"])
    assert (found.request.pip, limits(found), limits(found, "python")) == (("tqdm", "rich"), ["<2.11"], [">=3.8"])
    other = Source("git+https://example.org/b@v1", "b", extras=("x",))
    assert found.request.sources == (other, Source(tmp_path.as_uri(), "a", True, ("all",)))
    assert "pyproject.toml, line 6" in found.about("tensorflow")[0].line
    assert asked(file("pyproject.toml", text)).request.sources == (other,)


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ('"^0.19.0"', "b<0.20.0,>=0.19.0"),
        ('"~1.2"', "b<1.3,>=1.2"),
        ('"1.2"', "b==1.2"),
        ('"1.*"', "b==1.*"),
        ('"*"', "b"),
        ('">=1, !=1.5, <2"', "b!=1.5,<2,>=1"),
        ('"^1 || ^3"', "b<4,>=3"),
        ('{version = "^1", extras = ["c"], platform = "linux"}', "b[c]<2,>=1"),
        ('[{version = "1", python = "<3.8"}, {version = "2", python = "^3.8"}]', "b==2"),
        ('{version = "1", optional = true}', ""),
    ],
)
def test_poetrys_versions_become_pips(file, written, expected):
    assert (
        "".join(
            asked(file("pyproject.toml", f'[tool.poetry.dependencies]\npython = "^3.7"\nb = {written}')).request.pip
        )
        == expected
    )


def test_poetrys_extras_and_alternatives(file):
    text = '[tool.poetry.dependencies]\ntensorflow = "~2.3 || ~2.8"\nB = {version = "1", optional = true}\n'
    found = asked(file("pyproject.toml", text + '[tool.poetry.extras]\nmore = ["b"]'), extras=["more"])
    assert (found.request.pip, limits(found)) == (("B==1",), [">=2.3,<2.4|>=2.8,<2.9"])


def test_a_pipfile_keeps_conditions_places_and_indexes(file, tmp_path):
    from distlib.index import DEFAULT_INDEX

    text = f'[[source]]\nurl = "{DEFAULT_INDEX}"\n[[source]]\nurl = "https://example.org/simple"\n[packages]\n'
    text += 'a = {version = "*", sys_platform = "== \'win32\'"}\nb = {git = "https://example.org/b", ref = "v1"}\n'
    path = file(
        "Pipfile", text + 'e1839a8 = {path = ".", editable = true}\n[dev-packages]\nc = "1"', **{"setup.py": ""}
    )
    request = asked(path).request
    assert (request.pip, request.pip_settings) == ((), (("extra-index-url", "https://example.org/simple"),))
    assert request.sources == (Source("git+https://example.org/b@v1", "b"), Source(tmp_path.as_uri(), "", True))
    assert asked(path, on=WINDOWS, extras=["dev"]).request.pip == ("a", "c==1")


def test_a_setup_cfg_is_read_with_its_files(file):
    text = "[options]\npython_requires = >=3.7\ninstall_requires =\n  tensorflow<2.5  # why\n  a; os_name == 'nt'\n"
    found = asked(file("setup.cfg", text + "[options.extras_require]\nb = file: b.txt", **{"b.txt": "b"}), extras=["b"])
    assert (found.request.pip, limits(found), found.request.sources) == (("b",), ["<2.5"], ())
    assert "setup.cfg, line 4" in found.about("tensorflow")[0].line


@pytest.mark.parametrize(
    "code",
    [
        "setup(install_requires=['a', 'b'])",
        "A = 'a'\nR = [A]\nR += ['b']\nsetuptools.setup(install_requires=R)",
        "R = ['a']\nR.append('b')\nif __name__ == '__main__':\n  setup(**dict(install_requires=R))",
        "def needs():\n  return ['a', 'b']\ndef main():\n  setup(install_requires=needs())",
        "setup(install_requires='''\n a\n b\n'''.split())",
        "with open('requirements.txt') as f:\n  R = [x.strip() for x in f if x]\nsetup(install_requires=R)",
        "setup(install_requires=(Path(__file__).parent / 'more' / 'r.txt').read_text().splitlines())",
        "def read(p):\n  return open(os.path.join(HERE, p)).read()\nsetup(install_requires=read('requirements.txt'))",
        "R = []\nfor line in open('requirements.txt'):\n  R.append(line.strip())\nsetup(install_requires=R)",
        "setup(install_requires=['a'], extras_require={':python_version>\"3\"': ['b'], 'c': ['c']})",
    ],
)
def test_a_setup_py_is_read_in_its_usual_forms(file, code):
    found = asked(file("setup.py", code, **{"requirements.txt": "a\nb", "more/r.txt": "a\nb"}))
    assert (found.request.pip, found.findings) == (("a", "b"), ())


def test_a_setup_py_is_never_run_and_what_cannot_be_seen_is_reported(file, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\nR = ['a']\nif gpu():\n  R += ['tensorflow-gpu<2', 'b']\n"
    found = asked(file("setup.py", code + "else:\n  R += ['tensorflow<2']\nsetup(install_requires=R)"))
    assert (found.request.pip, limits(found)) == (("a",), ["<2"]) and not (tmp_path / "ran").exists()
    assert "setup.py, line 7" in noted(found, "line-ignored")


@pytest.mark.parametrize(
    ("image", "tensorflow", "python"),
    [
        ("tensorflow/tensorflow:2.10.1-gpu-jupyter", ["==2.10.1.*"], ["==3.8.*"]),
        ("--platform=linux/amd64 example.org/tensorflow/tensorflow:${TF}-gpu AS base", ["==2.15.0.*"], ["==3.11.*"]),
        ("tensorflow/tensorflow:latest-gpu", [], []),
        ("example.org/nvidia/tensorflow:20.10-tf1-py3", ["==1.15.*"], []),
        ("python:3.7-slim", [], ["==3.7.*"]),
    ],
)
def test_an_images_tag_tells_its_versions(file, image, tensorflow, python):
    found = asked(file("Dockerfile", f"ARG TF=2.15.0\nFROM {image}"))
    assert (limits(found), limits(found, "python")) == (tensorflow, python)


def test_a_dockerfile_installs_the_package_whose_files_it_copies(file, tmp_path):
    text = "FROM python\nWORKDIR /app\nCOPY ./setup.py /app/\nCOPY a.txt .\nRUN pip install -e ."
    found = asked(file("Dockerfile", text, **{"setup.py": "setup(name='a')", "a.txt": ""}))
    assert found.request.sources == (Source(tmp_path.as_uri(), "a", True),)


def test_a_dockerfiles_commands_are_followed(file):
    text = """FROM tensorflow/tensorflow:2.3.0-gpu
ENV V=1.2
WORKDIR /app
COPY needs.txt /tmp/r.txt
RUN apt-get install -y git && python3 -m pip --no-cache-dir install -U pip \\
    # a comment
    "a>=1,<2" b==$V --timeout 9 c==${UNSET} > /dev/null 2>&1; pip install -r /tmp/r.txt
RUN ["pip3", "install", "tensorflow-gpu==2.4.1"]
RUN git clone https://example.org/e && cd e && pip install .
RUN conda install -y -c bioconda f=1
RUN <<EOF
pip install g
EOF
"""
    found = asked(file("docker/Dockerfile", text, **{"needs.txt": "d"}))
    assert (found.request.pip, limits(found)) == (("a<2,>=1", "b==1.2", "d", "g"), ["==2.4.1"])
    assert (found.request.conda, found.request.channels) == (("f=1",), ("bioconda",))
    assert "line 7: c==${UNSET}" in noted(found, "line-ignored") and "line 9: ." in noted(found, "line-ignored")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", "[project]\ndependencies = 3 4"),
        ("pyproject.toml", "[project]\ndependencies = [3]"),
        ("pyproject.toml", '[project]\ndependencies = ["a b"]'),
        ("pyproject.toml", '[tool.poetry.dependencies]\na = "^^1"'),
        ("Pipfile", "[packages]\na = 1.5"),
        ("setup.cfg", "[options]\nnonsense"),
        ("setup.py", "import os\nprint 'a'"),
        ("Dockerfile", "FROM python\nRUN pip install a=1=2"),
        ("requirements.txt", "a\nb --hash=md5:00"),
    ],
)
def test_an_error_names_the_file_and_the_line(file, name, text):
    assert f"{name}, line 2:" in refusal(file(name, text)).message


WORDS = [
    "\n",
    " ",
    *"\"'[]{}()=@#;:/.,\\$*",
    "a",
    "1",
    "-e ",
    "-r ",
    "git+https://",
    "file:",
    "egg=",
    "RUN pip install ",
]
STARTS = {
    "requirements.txt": "",
    "Dockerfile": "FROM a\nCOPY ",
    "Pipfile": "[packages]\na = '",
    "pyproject.toml": "[tool.poetry.dependencies]\na = '",
    "setup.cfg": "[options]\ninstall_requires = ",
    "setup.py": "setup(install_requires='",
}


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@pytest.mark.parametrize("name", STARTS)
@given(words=st.lists(st.sampled_from(WORDS), max_size=10))
def test_any_text_is_read_or_refused_in_words(file, name, words):
    ending = "')" if name == "setup.py" else "'" if STARTS[name].endswith("'") else ""
    path = file(name, STARTS[name] + "".join(words) + ending)
    with contextlib.suppress(GpuenvError):
        assert asked(path).request.project and read_spec(path).spec.environment_lines
