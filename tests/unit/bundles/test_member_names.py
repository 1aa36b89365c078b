"""The names that a bundle's files may have."""

import ntpath
import posixpath

from hypothesis import given
from hypothesis import strategies as st

from provisioner.bundles import manifest
from provisioner.errors import GpuenvError


@given(st.lists(st.sampled_from(["..", ".", "/", "\\", ":", "C:", "a", "b.whl", " ", "\0", "nul"])).map("".join))
def test_an_accepted_name_stays_in_its_folder(name):
    try:
        manifest.check_names([name], "it")
    except GpuenvError:
        return
    assert posixpath.normpath(posixpath.join("/top", name)) == f"/top/{name}"
    assert ntpath.normpath(ntpath.join("D:\\top", name)) == "D:\\top\\" + name.replace("/", "\\")
