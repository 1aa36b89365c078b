"""The real reticulate, told that it is on Windows, with the folders of a Windows env."""

from provisioner.activation.model import PLAIN_WINDOWS_PYTHON
from tests.support.hosts import rscript
from tests.support.toy_env import put

PREPARE = """
assignInNamespace("is_windows", function() TRUE, "reticulate")
for (python in Sys.getenv(c("USUAL", "OURS"))) {
  failed <- inherits(try(reticulate:::python_munge_path(python), silent = TRUE), "try-error")
  cat(if (failed) "failed" else strsplit(Sys.getenv("PATH"), ":")[[1]][1], "\\n", sep = "")
}
"""


def test_reticulate_needs_no_conda_for_the_python_that_it_is_given(tmp_path):
    put(tmp_path / "conda-meta/history", "# cmd: C:/gpuenv/micromamba.exe create --prefix C:/tf\n")
    usual, ours = put(tmp_path / "python.exe"), put(tmp_path / PLAIN_WINDOWS_PYTHON)
    assert rscript(PREPARE, USUAL=usual, OURS=ours).splitlines() == ["failed", str(tmp_path / "Library/bin")]
