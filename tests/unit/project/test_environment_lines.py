"""Each line of an environment.yml is honoured for the target, or refused by name."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide.request import Request, matching
from provisioner.decide.version_limits import as_range
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, WINDOWS, Pc
from provisioner.operations import spec as operation
from provisioner.project import match_spec, spec_writer
from provisioner.project import spec as spec_format
from provisioner.project.spec_digest import digest
from provisioner.project.spec_request import request_for, request_for_room
from tests.support.in_process import answer
from tests.support.machines import pc

PATCHES = [patch for release in load_catalog().releases.values() for patch in release.patches]
BY_SYSTEM = ('tensorflow==2.10.1; sys_platform == "win32"', 'tensorflow==2.18.0; sys_platform == "linux"')
BY_PYTHON = ('tensorflow==2.3.1; python_version < "3.9"', 'tensorflow==2.15.0; python_version >= "3.9"')


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path / "project"


def lab(*conda, pip=(), more=""):
    lines = ["dependencies:", *(f"  - {each}" for each in conda), "  - pip:", *(f"    - {each}" for each in pip)]
    with open("project/environment.yml", "w", encoding="utf-8") as file:
        file.write("\n".join((*lines, more)))
    return operation.read_spec("project/environment.yml")


def planned(*conda, pip=(), more="", on=LINUX, card="7.5", **options):
    return operation.plan_from_spec(lab(*conda, pip=pip, more=more), Request(**options), pc(card, platform=on))[0]


def refused(*conda, **options):
    with pytest.raises(GpuenvError) as caught:
        planned(*conda, **options)
    return caught.value


@pytest.mark.parametrize(
    ("conda", "pip", "expected"),
    [
        (["tensorflow>=2.0", "tensorflow-gpu=2.3"], [], "2.3.4"),
        (["tensorflow>=2.4"], ["tensorflow<2.11"], "2.10.1"),
        (["tensorflow >=2.3.*,<2.5"], [], "2.4.4"),
        (["tensorflow=2.3|2.4"], [], "2.4.4"),
        (["tensorflow 2.3.*|2.6.*", "tensorflow!=2.6.*"], [], "2.3.4"),
        (["tensorflow (>=2.1,<2.2)|(>=2.5,<=2.5.1)"], [], "2.5.1"),
        (["tensorflow[version='2.3.0']"], [], "2.3.0"),
        (['conda-forge::TensorFlow[version=">=2.2, <2.4", build=cuda*]'], [], "2.3.4"),
        (["tensorflow >= 2.2 , < 2.4 gpu_*"], [], "2.3.4"),
        (["tensorflow=2.4.1=gpu_py39h8236f22_0"], [], "2.4.1"),
        (["tensorflow 2.3*"], [], "2.3.4"),
        (["tensorflow~=2.3.1"], [], "2.3.4"),
        ([], ["tensorflow>=2.3.*,<2.5"], "2.4.4"),
        ([], ["tensorflow (==2.3.1)"], "2.3.1"),
        ([], ["tensorflow===2.3.1  # as in the paper"], "2.3.1"),
        ([], ["tensorflow==2.3"], "2.3.0"),
        ([], ["tensorflow==2.15.0.post1"], "2.15.1"),
        ([], ["tensorflow==2.1.0rc1"], "2.1.4"),
        ([], ["tensorflow==2.16.0-rc0"], "2.16.2"),
        ([], ["intel-tensorflow==2.4.0"], "2.4.0"),
        ([], BY_SYSTEM, "2.18.0"),
        (["tensorflow=2.10  # [win]", "tensorflow=2.12  # [not win]"], [], "2.12.1"),
        (["sel(win): tensorflow=2.10", "sel(linux): tensorflow=2.12"], [], "2.12.1"),
        (["tensorflow=2.12  # [see the paper]"], [], "2.12.1"),
        (["python=3.7"], BY_PYTHON, "2.3.1"),
        (["python=3.10"], BY_PYTHON, "2.15.0"),
        ([], BY_PYTHON, "2.15.0"),
        ([], BY_PYTHON[:1], "2.3.1"),
        (["python=3.7", "tensorflow=2.3  # [py<38]", "tensorflow=2.8  # [py>=38]"], [], "2.3.4"),
    ],
)
def test_the_env_gets_the_files_tensorflow(conda, pip, expected):
    assert planned(*conda, pip=pip).stack.tensorflow == expected


@pytest.mark.parametrize(
    ("conda", "python", "cuda"),
    [
        (["python>=3.6", "python<3.8", "tensorflow=2.3"], "3.7", "10.1"),
        (["python>=3.7.2,<3.8", "tensorflow=2.3"], "3.7", "10.1"),
        (["python=3.6|3.7", "cudatoolkit>=10", "cudatoolkit<10.1"], "3.7", "10.0"),
        (["python[version='3.6.10']", "cudatoolkit=10.1.243", "cudnn>=7.6.*,<8"], "3.6", "10.1"),
    ],
)
def test_lines_about_python_and_cuda_hold_together(conda, python, cuda):
    chosen = planned(*conda)
    assert (chosen.stack.python, chosen.stack.cuda) == (python, cuda)
    assert not [finding for finding in chosen.findings if finding.code.endswith("mismatch")]


def test_conditions_are_judged_for_the_target():
    pip = (*BY_SYSTEM, 'colorama; os_name == "nt"', 'tensorflow-macos; sys_platform == "darwin"', "-e .  # [osx]")
    more = "variables:\n  A: 1  # [win]\nchannels:\n  - bioconda  # [unix]"
    windows, linux = (planned("pywin32-ctypes  # [win]", pip=pip, more=more, on=on).stack for on in (WINDOWS, LINUX))
    assert (windows.tensorflow, windows.pip[-1], windows.conda[-1]) == ("2.10.1", "colorama", "pywin32-ctypes")
    assert (dict(windows.variables)["A"], windows.channels) == ("1", ("conda-forge",))
    assert "colorama" not in linux.pip and "pywin32-ctypes" not in linux.conda
    assert "A" not in dict(linux.variables) and linux.channels[0] == "bioconda"


def test_a_python_marker_follows_the_python_that_the_env_gets():
    pip = ('dataclasses; python_version < "3.7"', 'rich; python_version >= "3.7"')
    assert planned("tensorflow=2.3", pip=pip).stack.pip[1:] == ("rich",)
    assert planned("tensorflow=2.3", pip=pip, python="3.6").stack.pip[1:] == ("dataclasses",)
    chosen = planned("tensorflow=2.12", "python=3.6", pip=pip)
    assert chosen.stack.pip[-1] == "rich" and "python-mismatch" in [finding.code for finding in chosen.findings]
    assert refused(pip=BY_PYTHON[:1], card="8.6").status == 3


def test_a_room_gets_the_lines_of_its_platforms():
    windows, linux = Pc("a", pc("7.5", platform=WINDOWS)), Pc("b", pc("7.5"))
    assert request_for_room(lab(pip=BY_SYSTEM).spec, Request(), [windows])[0].tensorflow == "2.10.1"
    with pytest.raises(GpuenvError, match=r"line 3: tensorflow==2\.10\.1"):
        request_for_room(lab(pip=BY_SYSTEM).spec, Request(), [windows, linux])
    request, _ = request_for_room(lab(pip=["tqdm", "colorama  # [win]"]).spec, Request(), [windows, linux])
    assert request.pip == ("tqdm", 'colorama; sys_platform == "win32"')


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line", ["-r needs/all.txt", "-r file:needs/all.txt", r"--requirement=needs\all.txt"])
def test_requirements_files_are_read_from_beside_the_file_that_names_them(folder, encoding, line):
    (folder / "needs").mkdir()
    (folder / "needs/all.txt").write_bytes('# für\r\n\r\npandas\xa0 # x\r\n-r "the base.txt"\r\n'.encode(encoding))
    (folder / "needs/the base.txt").write_bytes("TensorFlow \\\r\n  ==2.3.1".encode(encoding))
    assert planned(pip=[line]).stack.pip == ("tensorflow==2.3.1", "pandas")


def test_constraints_limit_and_install_nothing(folder):
    (folder / "limits.txt").write_text("tensorflow<2.4\nPillow~=7.1\nnumpy==1.26.0\nh5py>=2.10\nrich\n")
    chosen = planned(pip=["-c limits.txt", "tensorflow"])
    assert chosen.stack.pip == ("tensorflow==2.3.4",) and "pillow>=7.1,==7.*" in chosen.stack.caps
    (h5py,) = [cap for cap in chosen.stack.caps if cap.startswith("h5py")]
    assert "<" in h5py and h5py.endswith(",>=2.10") and "1.26" not in str(chosen.stack.caps)
    assert "numpy-mismatch" in [finding.code for finding in chosen.findings]


def test_a_change_in_an_included_file_outdates_the_lock(folder):
    digests = []
    for text in ("a\nb", "# the same\nb\n\na", "a\nb<2"):
        (folder / "r.txt").write_text(text)
        digests.append(digest(lab(pip=["-r r.txt"])))
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("tqdm\n-r r.txt", "r.txt includes itself"),
        ("tqdm\n-e .", "r.txt, line 2: -e ."),
        ("a\n" * 6000, "more than 5000 lines"),
        ("-r other.txt\n" * 200, "100 files"),
        ("#" * 30_000_000, "the limit for this kind of file"),
    ],
    ids=["cycle", "editable", "long", "many", "large"],
)
def test_a_faulty_requirements_file_is_refused(folder, text, said):
    (folder / "r.txt").write_text(text)
    (folder / "other.txt").write_text("tqdm")
    assert said in refused(pip=["-r r.txt"]).message


@pytest.mark.parametrize(
    "line",
    [
        "svn+https://example.org/a/b",
        "tensorflow @ https://example.org/tensorflow.zip",
        "-e .",
        "./vendor/tool",
        "tool-1.0-py3-none-any.whl",
        "--target here",
        "tqdm==4.0 --hash=sha256:00",
        "-r gone.txt",
        "-r https://example.org/r.txt",
        "--find-links gone",
        "--index-url",
        "--index-url ftp://example.org",
        "--extra-index-url https://${GPUENV_UNSET}@example.org",
        "tf-nightly-gpu",
        "tensorflow==two",
        "tqdm; system == 'nt'",
        "pandas numpy",
    ],
)
def test_a_pip_line_that_cannot_be_honoured_is_refused_by_name(line):
    error = refused("python", pip=["tqdm", line])
    assert f"environment.yml, line 5: {line[:17]}" in error.message and error.hint and error.status == 2


@pytest.mark.parametrize(
    "line",
    [
        "https://example.org/linux-64/tensorflow-2.3.0-0.tar.bz2",
        "tensorflow[md5=00]",
        "tensorflow=2.*.1",
        "tensorflow=>2.3",
        "tensorflow=2.3|",
        "keras=2.3|2.4",
        "tensorflow=2.3  # [win and cuda]",
    ],
)
def test_a_conda_line_that_cannot_be_honoured_is_refused_by_name(line):
    assert f"environment.yml, line 2: {line.partition('  #')[0]}" in refused(line).message


@pytest.mark.parametrize(
    ("line", "nearest"),
    [
        ("tensorflow-gpu=1.4", "1.13"),
        ("tensorflow<1.10", "1.13"),
        ("tensorflow=1.15.1", "1.15"),
        ("tensorflow=1.16", "1.15"),
        ("tensorflow>2.3.4,<2.3.9", "2.3"),
        ("tensorflow=2.99", list(load_catalog().releases)[-1]),
    ],
)
def test_a_tensorflow_with_no_build_is_refused_with_the_nearest(line, nearest):
    error = refused(line)
    assert f"line 2: {line}" in error.message and error.hint.split("\n")[0].endswith(f"--tf {nearest}")
    assert planned(line, tensorflow=nearest).stack.tensorflow.startswith(f"{nearest}.")


def test_the_refusal_also_offers_what_works_on_the_card():
    lab("tensorflow-gpu=1.4")
    error = answer("plan", "--spec", "project/environment.yml", "--gpu", "RTX 3080", status=2)["error"]
    assert error["hint"].endswith("--tf 1.13 --compat")
    assert planned("tensorflow=2.99.0", force=True).stack.tensorflow == "2.99.0"


@pytest.mark.parametrize("lines", [("tensorflow=2.1", "tensorflow-gpu=2.3"), ("python=3.7", "python>=3.9")])
def test_lines_that_contradict_each_other_are_both_named(lines):
    message = refused(*lines).message
    assert f"line 2: {lines[0]}" in message and f"line 3: {lines[1]}" in message


def test_real_packages_that_start_with_lib_are_kept():
    lines = ("libvips=8.14=*", "libroadrunner=2.0=py38_0", "libgcc-ng=9.1.0=hdf63c60_0", "libpng=1.6=h0_0", "libxml2")
    stack = planned(*lines, "tensorflow=2.3", more="prefix: /envs/a").stack
    assert [spec for spec in stack.conda if spec.startswith("lib")] == ["libroadrunner=2.0", "libvips=8.14", "libxml2"]


def test_a_saved_spec_keeps_the_index_without_its_login(folder, monkeypatch):
    monkeypatch.setenv("TOKEN", "a/secret")
    (folder / "my wheels").mkdir()
    (folder / "r.txt").write_text('-i https://me:${TOKEN}@example.org/simple\n-f "my wheels" --trusted-host a.example')
    (folder / "c.txt").write_text("six<2")
    request, _ = request_for(lab(pip=["-r r.txt", "-c c.txt", "tool"]).spec, Request(), pc())
    assert dict(request.pip_settings)["index-url"] == "https://me:a%2Fsecret@example.org/simple"
    (folder / "room.yml").write_text(spec_writer.dumps(spec_format.Spec("a", request)))
    again = operation.read_spec(folder / "room.yml").spec.request
    assert (again.pip, again.constraints) == (("tool",), ("six<2",))
    assert dict(again.pip_settings) == {
        "index-url": "https://example.org/simple",
        "find-links": (folder / "my wheels").as_uri(),
        "trusted-host": "a.example",
    }


@given(st.lists(st.sampled_from(PATCHES), min_size=1, unique=True))
def test_a_range_allows_just_the_versions_that_it_was_made_from(some):
    assert set(matching(as_range(some, PATCHES), PATCHES, "TensorFlow")) == set(some)


@given(st.lists(st.sampled_from([*"()|,*=<>![]' ", "2", "2.3", ".*", "version=", "py_0", "~="]), max_size=9))
def test_a_match_spec_is_refused_or_reads_the_same_when_written_out(words):
    try:
        first = match_spec.parse("a " + "".join(words))
    except GpuenvError:
        return
    again = match_spec.parse(f"a{first.version}")
    assert again.specifiers == first.specifiers or "" in first.specifiers
