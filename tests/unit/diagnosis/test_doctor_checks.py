"""doctor's checks and fixes, on what an inspection found."""

import pytest

from provisioner.catalog.load import load_catalog, load_causes
from provisioner.diagnosis.doctor import in_place_fixes, start_checks
from provisioner.diagnosis.doctor.fixes import Patient, embedding_warning
from provisioner.diagnosis.doctor.inspection import Inspection, LibraryRow, observation_from
from provisioner.diagnosis.doctor.library_search import compiler_files
from provisioner.diagnosis.observation import Observation
from provisioner.model import LINUX, Capability, Finding, Gpu, Machine, advice
from provisioner.probe_report import ProbeReport, Step


def test_only_the_compilers_files_that_the_env_holds_are_cured_by_adopt():
    found = [Finding(code, "error", "", fixes=advice("other")) for code in ("libdevice-missing", "ptxas-missing")]
    cured = in_place_fixes.with_adopt_fix(found, ["nvvm/libdevice/libdevice.10.bc"], "/my env", LINUX)
    assert [each.fix.rpartition("  ")[2] for each in cured] == ["gpuenv adopt '/my env'", "other"]


def test_ptxas_and_libdevice_are_a_fault_where_keras_needs_them():
    def judged(version):
        python = Step("python", facts={"tensorflow": "x", "packages": [["tensorflow", version, "x"]]})
        report = ProbeReport((python, Step("devices", facts={"count": 1})))
        inspection = Inspection("bare", report, compiler=compiler_files({"PATH": ""}, []))
        observed = observation_from(
            inspection, Observation(Machine(LINUX)), Machine(LINUX, (Gpu("T4", Capability(7, 5)),))
        )
        return {
            each.code: each.severity
            for each in start_checks.judge_start(inspection, observed, None, load_catalog(), load_causes())
        }

    assert judged("2.11.1") == {"libdevice-missing": "error", "ptxas-missing": "error"}
    assert judged("2.10.1") == {"libdevice-missing": "warning", "ptxas-missing": "warning"}


@pytest.mark.parametrize(
    ("base", "searched", "cure"), [("/env", "", "adopt /env"), ("/conda", "", "--for r"), ("/env", "/env/lib/", None)]
)
def test_cuda_that_only_the_python_program_finds_is_a_warning_for_r(base, searched, cure):
    python = Step("python", facts={"base": base, "variables": {"LD_LIBRARY_PATH": searched}})
    rows = (LibraryRow("cudnn", "libcudnn.so.7", f"{base}/lib/libcudnn.so.7", "7.6.5", ""),)
    bare = Inspection("bare", ProbeReport((python, Step("devices", facts={"count": 1}))), rows=rows)
    found = [(each.severity, each.fix.endswith(cure)) for each in embedding_warning(bare, Patient("/env"), LINUX)]
    assert found == ([("warning", True)] if cure else [])
