"""Values that gpuenv writes as YAML mean the same to every reader."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from ruamel.yaml import YAML

from provisioner.system import yaml_file


@pytest.mark.parametrize("version", ["1.1", "1.2"])
@given(st.text())
@example("2.10")
@example("on")
@example("1:30")
@example("a>=1,<2")
@example("two\nlines " * 40)
def test_text_stays_text_on_one_line(version, text):
    shared = [text]
    data = {"first": shared, "second": shared, "rest": [None, True, 7]}
    line = yaml_file.one_line(data)
    assert line.isascii() and line.isprintable()
    assert YAML(typ="safe", pure=True).load(f"%YAML {version}\n---\n{line}") == data
    assert yaml_file.typed(yaml_file.load(f"key: {yaml_file.one_line(text)}", "it", "bad")) == {"key": text}
