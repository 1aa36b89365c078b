"""How the Windows installer edits the text of a PATH."""

import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import TESTS

_ACCOUNT = runpy.run_path(str(TESTS.parent / "scripts/installer/account.py"))
including, without = _ACCOUNT["including"], _ACCOUNT["without"]
OURS = r"C:\Users\Jürgen O'Neill\Programs\gpuenv-bin"


@given(st.text(alphabet="Cc:\\;%\"' aü李.", max_size=60))
def test_adding_is_done_once_and_undone_exactly(path):
    added = including(path, OURS)
    assert added.split(";")[0] == OURS and added.endswith(path)
    assert including(added, OURS) == added
    assert without(added, OURS) == path


@pytest.mark.parametrize("entry", [OURS.upper(), f"{OURS}\\", f'"{OURS}"', f" {OURS}", r"%MINE%\Programs\gpuenv-bin"])
def test_any_spelling_of_the_folder_counts(entry, monkeypatch):
    monkeypatch.setenv("MINE", r"C:\Users\Jürgen O'Neill")
    path = rf"%MINE%\bin;{entry};;{OURS}2"
    assert including(path, OURS) == path
    assert without(path, OURS) == rf"%MINE%\bin;;{OURS}2"
