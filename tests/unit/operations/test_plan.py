"""The environment.yml that `plan` writes."""

from hypothesis import given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from provisioner.decide.request import Request
from provisioner.operations.plan import environment_text, plan
from provisioner.system.yaml_file import scalar
from tests.support.machines import machine


@given(st.text(st.characters(codec="utf-8")))
def test_any_text_survives_in_environment_yml(text):
    assert YAML(typ="safe").load(f"key: {scalar(text)}") == {"key": text}


def test_environment_yml_has_the_stack_and_no_password():
    request = Request("2.3", pip=("pandas",), channels=("https://me:secret@mirror.example/conda-forge",))
    data = YAML(typ="safe").load(environment_text(plan(request, machine("7.5")), request))
    assert data["channels"] == ["https://mirror.example/conda-forge"]
    assert {"python=3.8", "cudatoolkit=10.1", "cudnn=7.6.5"} <= set(data["dependencies"][:-1])
    assert {"tensorflow==2.3.4", "pandas", "protobuf<3.21"} <= set(data["dependencies"][-1]["pip"])
