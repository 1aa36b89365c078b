"""Text that a shell would run, and a fixture that fails the test if one does."""

import pytest

RAN = "$(touch ${MARK}) `touch $MARK`"


@pytest.fixture
def mark(tmp_path, monkeypatch):
    """The file that appears if text is run as code."""
    monkeypatch.setenv("MARK", str(tmp_path / "ran"))
    yield
    assert not (tmp_path / "ran").exists()
