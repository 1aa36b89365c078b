"""Reading specs and environment.yml files, and what they plan."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS
from provisioner.operations.plan import environment_text, plan
from provisioner.operations.spec import plan_from_spec, read_spec
from provisioner.project import spec as spec_format
from provisioner.project import spec_writer
from provisioner.project.requirements_txt import Includes
from provisioner.project.spec import MachineEntry, Spec
from provisioner.project.spec_digest import digest
from provisioner.system import yaml_file
from provisioner.system.datafiles import ENVSPECS
from tests.support.in_process import answer
from tests.support.machines import pc

EXAMPLES = ENVSPECS / "examples"
SHORT = "name: kurs-ä\ntensorflow: 2.10\nmachines:\n  - platform: linux-64\n    gpu: RTX 2080\n    driver: 440.100\n"
EXPORTED = """name: py3_knime_dl
channels: [defaults, conda-forge, nodefaults]
dependencies:
  - _tflow_select=2.1.0=gpu
  - cudatoolkit=9.0=1
  - cudnn=7.6.4=cuda9.0_0
  - h5py=3.1.0=py36h5e291fa_0
  - keras-gpu=2.2.4=0
  - libprotobuf=3.11.4=h7bd577a_0
  - pandas=0.23.4=py36h830ac7b_0
  - python=3.6.10=h9f7ef89_2
  - tensorboard=1.12.2=py36h33f27b4_0
  - tensorflow-gpu=1.12.0=h0d30ee6_0
  - vs2015_runtime=14.16.27012=hf0eaf9b_1
  - pip:
      - tqdm==4.46.0
      - -r more.txt
variables: {OMP_NUM_THREADS: 02}
prefix: C:\\envs\\py3_knime_dl
"""


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "it.yml").write_bytes(text.encode(encoding))
        return read_spec(tmp_path / "it.yml")

    return read


def planned(lab, machine=None, **given):
    return plan_from_spec(lab, Request(**given), machine or pc("7.5"))[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_numbers_keep_their_zeros_however_the_file_was_saved(read, encoding):
    lab = read(SHORT.replace("\n", "\r\n"), encoding)
    assert (lab.spec.name, lab.spec.request.tensorflow, lab.pcs[0].machine.driver) == ("kurs-ä", "2.10", "440.100")


def test_a_spec_pasted_from_a_web_page_reads_the_same(read):
    assert read(SHORT.replace(": ", ":\xa0").replace("  ", "\xa0 ")) == read(SHORT)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("name: a\ntensorflw: 2.3", "line 2: there is no key `tensorflw`. Did you mean `tensorflow`?"),
        (SHORT.replace("driver", "drver"), "line 6: there is no key `drver`. Did you mean `driver`?"),
        (SHORT.replace("RTX 2080", "RTX 2085"), "line 5: gpuenv knows no card"),
        (SHORT.replace("440.100", "10.2"), "line 6: '10.2' is not an NVIDIA driver"),
        (SHORT.replace("    gpu: RTX 2080\n", ""), "line 4: this machine has a `driver` but no `gpu`"),
        (SHORT + "  - gone.json", "line 7: Can't read"),
        ("name: a\ntensorflow: 1.2", "line 2: No TensorFlow"),
        ("name: a\nfor: knim", "line 2: There is no profile"),
        ("name: ../up", "line 1: '../up' can't be an env's name"),
        ("pip:\n- tqdm\n- tensorflow", "line 3: gpuenv chooses tensorflow itself. Leave it out, and use the key"),
        ("pip: [pandas>=1,<2]", "Put a package with a comma in quotes"),
        ("variables:\n  A: 1\n  PATH: x", "line 3: The variable 'PATH'"),
        ("name: a\ndependancies: []", "line 2: there is no key `dependancies`. Did you mean `dependencies`?"),
        ("format: 3\nnew: key", "from a newer gpuenv"),
        ("format: 1\nstacks: []", "is a lock"),
        ("# nothing", "is empty"),
    ],
)
def test_an_error_gives_the_line_and_the_way_out(read, text, said):
    with pytest.raises(GpuenvError) as caught:
        read(text)
    assert said in f"{caught.value.message} {caught.value.hint}" and caught.value.status == 2


words = st.text(st.characters(codec="utf-8", exclude_categories=["Cc"]))


@given(words, words)
def test_a_spec_survives_saving(value, name):
    spec = Spec(
        "a", Request("2.10", pip=("b>=1,<2",), variables=(("A", value),)), (MachineEntry(name, "f", avx=False),)
    )
    root = yaml_file.load(spec_writer.dumps(spec), "it", "bad")
    assert spec_format.parse(root, "it", Path(), Includes(Path.read_text, {})) == spec


def test_the_digest_follows_the_meaning(read):
    first = digest(read(SHORT + "pip: [a, b]"))
    assert digest(read(f"# hi\npip: [b, a]\n{SHORT}  - {{platform: linux, gpu: 7.5, driver: 440.100}}")) == first
    assert digest(read(SHORT + "pip: [a]")) != first
    assert digest(read(SHORT.replace("440.100", "460.39") + "pip: [a, b]")) != first


@pytest.mark.parametrize("file", sorted(EXAMPLES.rglob("*.yml")), ids=lambda file: file.name)
def test_each_example_plans(file):
    chosen = planned(read_spec(file))
    assert chosen.stack.cuda and not [finding for finding in chosen.findings if finding.severity != "info"]


def test_a_machine_gets_the_rooms_version_not_its_own_newest(read):
    lab = read("machines:\n- {platform: win-64, gpu: RTX 3080}\n- {platform: linux-64, gpu: T4}")
    assert planned(lab).stack.tensorflow == planned(lab, cpu=True).stack.tensorflow == "2.10.1"
    assert "tqdm" in planned(lab, pip=("tqdm",)).stack.pip
    with pytest.raises(GpuenvError, match="can't use your"):
        planned(lab, pc("12.0"))


def test_the_command_finds_machine_files_beside_the_spec(tmp_path):
    target = ("--platform", WINDOWS, "--gpu", "RTX 3080")
    result = answer("plan", "--spec", EXAMPLES / "knime-course/course.yml", *target, cwd=tmp_path)
    assert (result["tensorflow"], result["platform"]) == ("2.10.1", WINDOWS)
    assert "name: knime-course" in result["environment"]


def test_an_exported_environment_is_completed_and_its_misfits_reported(read, tmp_path):
    (tmp_path / "more.txt").write_text("rich")
    chosen = planned(read(EXPORTED), tensorflow="1.13")
    assert chosen.stack.conda == ("python=3.6", "pip", "cudatoolkit=10.0", "cudnn=7.6.5", "h5py", "pandas=0.23.4")
    assert chosen.stack.pip == ("tensorflow-gpu==1.13.2", "keras==2.2.4.*", "rich", "tqdm==4.46.0")
    assert (chosen.stack.channels, chosen.stack.variables) == (("conda-forge",), (("OMP_NUM_THREADS", "02"),))
    warned = {finding.code for finding in chosen.findings if finding.severity == "warning"}
    assert warned == {"cuda-version-mismatch", "cudnn-version-mismatch", "h5py-mismatch"}


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        ("python=3.7, pandas", ("2.11.0", "3.7", "11.2")),
        ("cudatoolkit=10.1", ("2.3.4", "3.8", "10.1")),
        ("python 3.11.*, conda-forge::tensorflow-cpu 2.4.*", ("2.4.4", "3.8", "11.0")),
        ('"python>=3.7,<3.8", {pip: ["tensorflow[and-cuda] == 2.2.0"]}', ("2.2.0", "3.7", "10.1")),
        ("python=3.7, keras-gpu=2.2.4", ("1.15.5", "3.7", "10.0")),
        ("python=3.10, {pip: [keras==2.10.0]}", ("2.10.1", "3.10", "11.2")),
    ],
)
def test_what_an_environment_says_leads_to_the_stack(read, listed, expected):
    stack = planned(read(f"dependencies: [{listed}]")).stack
    assert (stack.tensorflow, stack.python, stack.cuda) == expected


def test_an_environments_tensorflow_is_refused_for_a_card_that_it_cannot_use(read):
    lab = read("dependencies: [tensorflow-gpu=2.3, cudatoolkit=10.1]")
    with pytest.raises(GpuenvError, match="can't use your"):
        planned(lab, pc("8.6"))
    assert planned(lab, pc("8.6"), tensorflow="2.4").stack.cuda == "11.0"


@pytest.mark.parametrize(
    "wish", [Request("2.3"), Request("2.10", cpu=True), Request("2.22", conda=("pandas",)), Request(no_tf=True)]
)
def test_gpuenvs_own_environment_file_gives_the_same_stack(read, wish):
    first = plan(wish, pc("7.5"))
    again = planned(read(environment_text(first, wish)))
    assert (again.stack.tensorflow, again.stack.conda) == (first.stack.tensorflow, first.stack.conda)
    assert not [finding for finding in again.findings if finding.severity != "info"]
