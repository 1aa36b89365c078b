"""`plan` gives each sample project its TensorFlow and Python, as far as that can be known without a solve."""

import json

import pytest

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import later_choices
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.operations.spec import plan_from_spec, read_spec
from provisioner.versions import minor_of
from tests.support.machines import machine
from tests.support.projects import CASES

RTX_2060 = machine("7.5")
NEEDS_A_SOLVE = ("wheels-choose-python", "tf-through-an-extra")


@pytest.mark.parametrize("case", json.loads((CASES / "expected.json").read_bytes()), ids=lambda case: case["folder"])
def test_a_sample_project_gets_its_versions(case):
    def expected(stack):
        return minor_of(stack.tensorflow) in case["tensorflow"] and stack.python == case.get("python", stack.python)

    project, given = read_spec(CASES / case["folder"]), Request()
    if options := case.get("options"):
        with pytest.raises(GpuenvError) as caught:
            plan_from_spec(project, given, RTX_2060)
        assert f"{case['folder']} {' '.join(options)}" in caught.value.hint
        given = Request(tensorflow=options[1])
    chosen, request = plan_from_spec(project, given, RTX_2060)
    if case["folder"] in NEEDS_A_SOLVE:
        assert any(expected(plan.stack) for plan in later_choices(request, RTX_2060, load_catalog()))
    else:
        assert expected(chosen.stack)
