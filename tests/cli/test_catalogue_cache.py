"""`plan` pays for reading and checking the catalogue only once."""

import re

from tests.support import gpuenv


def test_a_second_plan_imports_neither_the_checks_nor_a_yaml_parser():
    def imported():
        done = gpuenv("plan", "--gpu", "RTX 3080", "--driver", "580.65", "--json", env={"PYTHONPROFILEIMPORTTIME": 1})
        assert done.returncode == 0
        return set(re.findall(r"\| +(provisioner.catalog.validate|ruamel)\b", done.stderr))

    assert (imported(), imported()) == ({"provisioner.catalog.validate", "ruamel"}, set())
