"""Which of a package's modules is imported to check it."""

import ast
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.catalog.imports import load_import_rules
from provisioner.decide.request import canonical_name
from provisioner.diagnosis.verify.main_module import linked_files, main_module
from tests.support.toy_env import put

PROGRAM = "import sys\nprint(sys.argv)\n"


@pytest.mark.parametrize(
    ("package", "paths", "module"),
    [
        ("pillow", "PIL/__init__.py PIL/Image.py pillow.libs/libz.so", "PIL"),
        ("pyyaml", "_yaml/__init__.py yaml/__init__.py", "yaml"),
        (
            "protobuf",
            "google/protobuf/__init__.py google/protobuf/util/__init__.py google/_upb/_m.so",
            "google.protobuf",
        ),
        ("ruamel-yaml", "ruamel/yaml/__init__.py", "ruamel.yaml"),
        ("backports-weakref", "backports/__init__.py backports/weakref.py", "backports.weakref"),
        ("google-auth", "google/auth/__init__.py google/oauth2/__init__.py google/oauth2/a.py", "google.auth"),
        ("matplotlib", "pylab.py mpl_toolkits/mplot3d/__init__.py matplotlib/__init__.py", "matplotlib"),
        ("models", "official/__init__.py official/a.py orbit/__init__.py", "official"),
        ("sloppy", "tests/__init__.py tests/a.py examples/__init__.py setup.py core/__init__.py", "core"),
        ("opencv-python", "cv2.cpython-37m-x86_64-linux-gnu.so", "cv2"),
        ("ujson", "ujson.cp310-win_amd64.pyd", "ujson"),
        ("six", "six.py", "six"),
        ("pysocks", "socks.py sockshandler.py", "socks"),
        ("types-requests", "requests-stubs/__init__.pyi", None),
        ("pyqt5-qt5", "PyQt5/Qt5/plugins/libqxcb.so libhelper.so", None),
        ("tool", "__main__.py tool/__main__.py", None),
    ],
)
def test_the_main_module_is_found_from_the_files(tmp_path, package, paths, module):
    assert main_module(package, {path: put(tmp_path / path) for path in paths.split()}, False) == module


def test_a_projects_loose_file_is_imported_only_if_it_is_a_library_of_the_projects_name(tmp_path):
    library, program = put(tmp_path / "a.py", "def f(): pass"), put(tmp_path / "b.py", PROGRAM)
    assert main_module("net", {"net.py": library}, True) == "net"
    assert main_module("net", {"net.py": program}, True) is None
    assert main_module("net", {"train.py": library}, True) is None
    assert main_module("net", {"train.py": program}, False) is None


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("net.pth", "{root}\n"),
        ("net.egg-link", "{root}\n."),
        ("__editable___net_1_finder.py", "MAPPING: dict[str, str] = {{'deep': '{root}/deep', 'go': '{root}/go'}}\n"),
        ("_editable_impl_net.py", "F.map_module('deep', '{root}/deep/__init__.py')"),
    ],
)
def test_an_editable_install_leads_to_its_projects_package(tmp_path, path, text):
    root = tmp_path / "project"
    for file in ("deep/__init__.py", "tests/__init__.py", "tests/a.py", "go.py", "setup.py", "data/net/a.py"):
        put(root / file)
    files = {path: put(tmp_path / "site" / path, text.format(root=root))}
    assert main_module("net", linked_files("net", files), True) == "deep"
    root.rename(tmp_path / "moved")
    assert main_module("net", linked_files("net", files), True) == "net"  # which won't import


PROGRAMS = ["tests", "setup", "examples", "scripts", "__main__", "conftest", "test_a"]
PARTS = st.lists(st.sampled_from([*PROGRAMS, "net", "a", "__init__"]), min_size=1, max_size=3)


@given(st.sampled_from([*PROGRAMS, "net", "net-tests"]), st.lists(PARTS), st.booleans())
def test_nothing_that_may_be_a_program_is_ever_chosen(package, modules, from_source):
    files = {path: Path("/nowhere", path) for path in ("/".join(parts) + ".py" for parts in modules)}
    assert not set((main_module(package, files, from_source) or "").split(".")) & set(PROGRAMS)


def test_the_catalogues_rules_are_usable():
    rules = load_import_rules()
    for name, rule in rules.packages.items():
        assert name == canonical_name(name)
        ast.parse(rule.proof, feature_version=(3, 6))
    for excuse in rules.excuses.values():
        assert not any(re.search(form, "ImportError: numpy.core.multiarray failed") for form in excuse.forms)
