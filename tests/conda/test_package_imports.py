"""`create` fails on a package that doesn't import, and keeps an old env in which all did."""

from tests.support import answer, tiny


def test_a_package_that_does_not_import_fails_the_build_and_the_old_env_stays(mirror):
    tiny.wheel(mirror.root, "shaky", "1.0.0")
    tiny.wheel(mirror.root, "shaky", "2.0.0", source="raise RuntimeError('too new')")
    tiny.index_wheels(mirror.root)
    made = tiny.create("--conda", "pandas", "--pip", "shaky<2")
    assert made["verification"]["checks"][-1]["detail"] == "imported pandas, shaky"

    refused = tiny.create("--conda", "pandas", "--pip", "shaky>=2", "--replace", status=4)
    faults = {each["code"]: each for each in refused["findings"] if each["severity"] == "error"}
    assert faults.keys() == {"package-import-failed", "old-env-kept"}
    assert "shaky<2.0" in faults["package-import-failed"]["fix"]
    assert answer("verify", tiny.NAME, "--level", "libraries", "--allow-cpu")["ok"]
