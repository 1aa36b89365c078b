"""The parts of the probes that need no library to load."""

import ast
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.diagnosis.verify.library_table import library_table
from provisioner.diagnosis.verify.run_probe import PROBES
from provisioner.probes.verify_libraries import with_parts
from provisioner.system import datafiles, probe


def test_cudnn_has_parts_from_version_8():
    assert list(with_parts([["cudnn", "cudnn64_7.dll"]], library_table())) == [("cudnn", "cudnn64_7.dll")]
    assert ("cudnn_ops_infer", "cudnn_ops_infer64_8.dll") in with_parts([["cudnn", "cudnn64_8.dll"]], library_table())
    assert ("cudnn_graph", "libcudnn_graph.so.9") in with_parts([["cudnn", "libcudnn.so.9"]], library_table())


@pytest.mark.parametrize("name", [*PROBES, "verify_imports"])
def test_probes_are_python_3_6(name):
    ast.parse(datafiles.probe(name).read_text(), feature_version=(3, 6))


@given(st.lists(st.text() | st.text().map(lambda text: probe.MARK + text)), st.text("ab {}"))
def test_noise_never_hides_or_invents_a_step(noise, glued):
    reader = probe.OutputReader()
    begin = {"event": "begin", "kind": "import", "subject": ""}
    end = {"event": "end", "facts": {"version": "2.3.4"}, "error": "", "seconds": 1.5}
    for record in (begin, end, {"event": "done"}):
        for line in (*noise, glued + probe.MARK + json.dumps(record)):
            reader.read(line)
    report = reader.report(0, False)
    assert [(step.kind, step.facts) for step in report.steps] == [("import", {"version": "2.3.4"})]
    assert report.unfinished is None
