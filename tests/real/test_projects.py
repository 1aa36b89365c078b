"""Each sample project builds from its folder, gets the right TensorFlow, and imports."""

import json

import pytest

from tests.support import TESTS, answer, gpuenv
from tests.support.real import environment, workspace

PROJECTS = TESTS / "data/projects"
CASES = json.loads((PROJECTS / "expected.json").read_text())


@pytest.mark.extended
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["folder"])
def test_it_builds_and_imports(case):
    with workspace() as home:
        # TensorFlow 1.13 starts a card in order to list it, which the simulated driver can't do.
        level = "none" if case["tensorflow"] == ["1.13"] else "libraries"
        options = {"machine": "t4", "env": environment(home)}
        made = answer("create", PROJECTS / case["folder"], *case.get("options", ()), "--verify", level, **options)
        assert ".".join(made["tensorflow"].split(".")[:2]) in case["tensorflow"]
        assert made["python"] == case.get("python", made["python"])
        pairs = (name.partition(":")[::2] for name in ("tensorflow", *case.get("imports", ())))
        code = "; ".join(f"from {module} import {name}" if name else f"import {module}" for module, name in pairs)
        done = gpuenv("run", made["name"], "--", "python", "-c", code, **options)
        assert done.returncode == 0, done.stderr
