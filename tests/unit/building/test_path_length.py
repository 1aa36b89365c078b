"""Windows' limit on the length of a path."""

import pytest

from provisioner.building import path_length
from provisioner.system import datafiles


def too_long(prefix, cache=r"C:\c"):
    longest = datafiles.load("windows.yaml")["longest_path"]
    return [
        each.severity for each in path_length.path_findings(prefix, cache, int(longest["module"]), int(longest["file"]))
    ]


def test_the_default_place_fits_the_longest_account_name():
    home = "C:\\Users\\" + "n" * 20 + ".DOMAIN"
    assert too_long(rf"{home}\.conda\envs\tf-2.10-knime-script", rf"{home}\gpuenv\cache") == []


@pytest.mark.parametrize(("length", "expected"), [(71, []), (72, ["warning"]), (106, ["warning"]), (107, ["error"])])
def test_path_limits(length, expected):
    assert too_long("C:\\".ljust(length, "x")) == expected


def test_a_deep_cache_names_its_own_cure():
    (found,) = path_length.path_findings(r"C:\e", "C:\\" + "x" * 100, 134, 169)
    assert found.severity == "error" and "GPUENV_CACHE" in found.fix
