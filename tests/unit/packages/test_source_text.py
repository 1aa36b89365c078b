"""How sources are stored, and how uv's explanations and malformed requirements are read."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from packaging.requirements import Requirement

from provisioner.errors import GpuenvError
from provisioner.model import LINUX, CondaPackage, Lock, LockedStack, Source, Stack
from provisioner.packages import lockfile
from provisioner.packages.pypi import malformed, sources, uv_output

COMMIT = "a" * 40
NUMBERS = st.lists(st.integers(0, 30), min_size=1, max_size=3).map(lambda parts: ".".join(map(str, parts)))


def lock_text(source):
    python = CondaPackage("python", "3.8.1", "0", "conda-forge", LINUX, "python-3.8.1-0.conda", "0" * 64, 1)
    return lockfile.dumps(Lock((LockedStack(Stack(LINUX, None, "3.8", None, None, sources=(source,)), (python,), ()),)))


@given(st.from_regex(r"[a-z]{1,5}:Z[\w%!@-]{1,12}|Z\w{1,20}", fullmatch=True), st.sampled_from(["main", "v1.x", "a/b"]))
def test_a_lock_has_the_commit_and_no_login(login, revision):
    asked = Source(f"git+https://{login}@example.org/me/lib.git@{revision}#egg=lib&subdirectory=src", editable=True)
    text = lock_text(sources.completed(asked, "lib", COMMIT, None))
    stored = Source(f"git+https://example.org/me/lib.git@{COMMIT}#subdirectory=src", "lib")
    assert lockfile.loads(text, "lock").stacks[0].stack.sources == (stored,)


def test_an_ssh_address_keeps_its_user():
    source = sources.completed(Source("git+ssh://git:hush@example.org/lib.git"), "lib", COMMIT, None)
    assert sources.without_login(source).address == f"git+ssh://git@example.org/lib.git@{COMMIT}"


@pytest.mark.parametrize(
    "fields",
    [
        {"address": "--index-url=x"},
        {"address": "file:///a\n--no-index"},
        {"address": "git+https://example.org/lib@main"},
        {"address": "https://example.org/lib.zip", "editable": True},
        {"name": ""},
        {"extras": ("a] @ b",)},
    ],
)
def test_a_lock_with_an_invalid_source_is_refused(fields):
    with pytest.raises(GpuenvError, match="is damaged"):
        lockfile.loads(lock_text(replace(Source("file:///work", "mine"), **fields)), "lock")


@given(NUMBERS, st.sampled_from([">=", "<"]), st.sampled_from([".", ".*", ""]), st.sampled_from(["{}", " ({})"]))
def test_a_malformed_requirement_keeps_its_meaning(version, sign, ending, form):
    line = "open-cv" + form.format(sign + version + ending) + " ; extra == 'all'"
    assert Requirement(malformed.mended(line)) == Requirement(f"open-cv{sign}{version}; extra == 'all'")


@given(NUMBERS, NUMBERS, st.sampled_from(["", "[io]", "{python_full_version < '3.10'}"]), st.sampled_from(".,"))
def test_the_needs_in_an_explanation_are_told_from_the_versions_that_it_lists(low, high, middle, stop):
    text = (
        f"Because a-b==1 depends on a-c>=9 and a=={low} has no usable wheels and "
        f"c==2 depends on a{middle}>={low},<{high}{stop} we can conclude"
    )
    assert uv_output.demands(text, "a") == [f"a>={low},<{high}"]


def test_a_version_that_needs_another_python_is_no_need():
    text = "Python>=3.7 and a>=2,<=2.3 depends on Python>=3.7. And a==3.3 requires Python and b==1 depends on a>=1.1,"
    assert uv_output.demands(text, "a") == ["a>=1.1"]
