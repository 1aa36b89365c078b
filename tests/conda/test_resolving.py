"""Dates, source packages and extras, with real uv on the tiny mirror."""

from pathlib import Path

import pytest

from provisioner.model import LINUX, Stack
from provisioner.packages import constraints
from provisioner.packages.solve import solve
from provisioner.packages.tools import package_tools
from provisioner.packages.unsolvable import Unsolvable
from provisioner.system.log import Log
from tests.support import tiny
from tests.support.resolving import choose, for_one_python, index_with_times, old_sdist, with_extra
from tests.support.toy_env import PYTHON

DAY = "2020-06-30"


def yearly(root, name, needs=lambda year: ()):
    """Release a package each January, with the year for its version. Returns the upload times."""
    for year in range(2019, 2024):
        tiny.wheel(root, name, str(year), needs(year))
    return {f"{name}-{year}": f"{year}-01-10" for year in range(2019, 2024)}


def test_packages_come_from_the_day_but_for_tools_pins_and_what_those_need(mirror):
    root = mirror.root
    days = yearly(root, "plain") | yearly(root, "core") | yearly(root, "floored") | yearly(root, "inner")
    days |= yearly(root, "pinned", lambda year: ["core"]) | yearly(root, "ipykernel", lambda year: [f"inner>={year}"])
    days |= yearly(root, "tested") | yearly(root, "unfit")
    for version in "12":
        tiny.wheel(root, "young", version)
    index_with_times(root, days | {"young-1": "2021-03-01", "young-2": "2023-03-01"})
    asked = ("plain", "pinned==2022", "floored>=2021", "ipykernel", "young", "tested", "unfit<2023")
    versions, changes = choose(*asked, as_of=DAY, preferred={"tested": "2022", "unfit": "2023"})
    assert versions == {
        "plain": "2020",
        "pinned": "2022",
        "core": "2022",
        "floored": "2021",
        "young": "1",
        "ipykernel": "2023",
        "inner": "2023",
        "tested": "2022",
        "unfit": "2020",
    }
    assert [(change.package, change.got) for change in changes] == [("young", "1")]


def test_a_tested_pin_gives_way_to_the_day_only_where_tensorflow_needs_it_at_second_hand(mirror):
    days = yearly(mirror.root, "direct", lambda year: ["indirect"]) | yearly(mirror.root, "indirect")
    tiny.wheel(mirror.root, "tensorflow", "1.0", ["direct"])
    tiny.wheel(mirror.root, "arena", "1", ["direct", "indirect"])
    index_with_times(mirror.root, days)
    for afresh, expected in ((True, "2020"), (False, "2022")):
        tested = {"direct": "2022", "indirect": "2022"}
        versions, _ = choose("tensorflow==1.0", "arena", as_of=DAY, preferred=tested, afresh=afresh)
        assert (versions["direct"], versions["indirect"]) == ("2022", expected)


def test_a_mirror_without_upload_times_gives_the_newest_and_says_so(mirror):
    said = []
    assert choose("modest", as_of=DAY, said=said)[0] == {"modest": "2.0.0", "protobuf": "8.0.0"}
    assert "gives no upload times" in said[0]


def test_an_undated_extra_index_keeps_its_own_packages_and_its_copies_dont_beat_the_day(mirror, tmp_path):
    index_with_times(mirror.root, yearly(mirror.root, "plain") | yearly(mirror.root, "labtool"))
    tiny.wheel(tmp_path, "plain", "2023")
    tiny.wheel(tmp_path, "labtool", "2019", source="OURS = True")
    tiny.wheel(tmp_path, "labonly", "1")
    tiny.index_wheels(tmp_path)
    tiny.point_at(mirror.url, pip_conf=f"extra-index-url = {(tmp_path / 'simple').as_uri()}")
    assert choose("plain", "labtool", "labonly", as_of=DAY)[0] == {"plain": "2020", "labtool": "2019", "labonly": "1"}


def test_an_extra_index_with_a_version_for_another_python_doesnt_hide_it(mirror, tmp_path):
    for_one_python(tmp_path, "tqdm", "4.0.0", "cp37-cp37m-manylinux1_x86_64")
    tiny.index_wheels(tmp_path)
    tiny.point_at(mirror.url, pip_conf=f"extra-index-url = {(tmp_path / 'simple').as_uri()}")
    prefix = Path(tiny.create("--pip", "tqdm==4.0.0")["prefix"])
    assert "tqdm-4.0.0-py3-none-any.whl" in (prefix / "gpuenv/lock.yml").read_text()


def test_a_day_builds_plain_sdists_and_moves_on_for_a_compiled_one(mirror):
    root = mirror.root
    tiny.wheel(root, "data", "1")
    tiny.wheel(root, "data", "2", ["sourceonly"])
    old_sdist(root, "fast", "1", check="raise SystemExit('compiled')")
    for_one_python(root, "fast", "1", "cp37-cp37m-win_amd64")
    tiny.wheel(root, "fast", "2")
    index_with_times(root, {"fast-2": "2020-08-01"})
    assert choose("data", "fast", as_of=DAY)[0] == {"data": "2", "sourceonly": "1.0.0", "fast": "2"}


def test_a_tied_limit_holds_unless_something_asked_for_needs_more(mirror, monkeypatch):
    monkeypatch.setattr(constraints, "tied_limits", lambda stack: ("protobuf<8", "numpy<2.1"))
    assert choose("modest")[0] == {"modest": "1.0.0", "protobuf": "7.0.0"}
    versions, changes = choose("modest==2.0.0", "numpy")
    assert versions == {"modest": "2.0.0", "protobuf": "8.0.0", "numpy": "2.0.0"}
    assert [change.package for change in changes] == ["protobuf"]


def test_wheels_only_refuses_just_what_has_wheels_for_another_python(mirror):
    old_sdist(mirror.root, "vision", "1")
    for_one_python(mirror.root, "vision", "1", "cp37-cp37m-manylinux1_x86_64")
    tiny.index_wheels(mirror.root)
    with pytest.raises(Unsolvable, match=r"only for 3\.7") as caught:
        choose("vision==1", "sourceonly", wheels_only=True)
    assert caught.value.without_wheel == ("vision",)
    assert choose("sourceonly", wheels_only=True)[0] == {"sourceonly": "1.0.0"}
    assert choose("vision==1")[0] == {"vision": "1"}


def test_an_extra_is_built_from_source_or_refused_by_name(mirror):
    old_sdist(mirror.root, "broken", "1", check="raise SystemExit('needs GTK')")
    for name, needs in (("lab", "sourceonly"), ("studio", "broken")):
        tiny.wheel(mirror.root, name, "1")
        with_extra(mirror.root, name, "2", "gui", needs)
    tiny.index_wheels(mirror.root)
    assert choose("lab[gui]")[0] == {"lab": "2", "sourceonly": "1.0.0"}
    with pytest.raises(Unsolvable, match=r"(?s)studio\[gui\].*broken==1.*needs GTK") as caught:
        choose("studio[gui]")
    assert caught.value.packages == ("studio", "broken") and "--conda broken" in caught.value.hint
    with pytest.raises(Unsolvable, match="no extra named giu"):
        choose("lab[giu]")


def test_a_cap_is_never_called_the_users_wish(mirror):
    error = tiny.create("--pip", "futuristic", status=1)["error"]
    assert error["code"] == "unsolvable" and "you require" not in error["message"].lower()
    assert "is gpuenv's: TensorFlow 2.22.0 breaks with any other numpy" in error["message"]


def test_condas_unpinned_python_packages_follow_the_day(mirror):
    index_with_times(
        mirror.root, {"numpy-2.1.0": "2021-01-01", "numpy-2.2.0": "2022-01-01", "numpy-3.0.0": "2023-01-01"}
    )
    tools = package_tools(Log("test"), None, ())
    for spec, version in (("numpy", "2.0.0"), ("numpy=2.1", "2.1.0")):
        stack = Stack(LINUX, None, PYTHON, None, None, conda=(f"python={PYTHON}", spec), as_of=DAY)
        assert {package.name: package.version for package in solve(stack, *tools).conda}["numpy"] == version
