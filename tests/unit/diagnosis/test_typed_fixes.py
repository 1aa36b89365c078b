"""What `doctor --fix` does depends on a fix's kind, and never on its words."""

from provisioner.decide.commands import rebuild_fix
from provisioner.diagnosis.doctor.fixes import rebuild_helps
from provisioner.model import LINUX, WINDOWS, Env, Finding, Fix, Machine, Stack, advice


def mismatch(*fixes):
    return Finding("tensorflow-version-mismatch", "error", "Another TensorFlow is imported.", fixes=fixes)


def test_an_env_whose_folder_is_called_pythonpath_is_still_rebuilt():
    env = Env("/data/PYTHONPATH/env", Stack(LINUX, "2.3.4", "3.8", "10.1", "7.6.5"), Machine(LINUX))
    assert "PYTHONPATH" in mismatch(rebuild_fix(env)).fix and rebuild_helps(mismatch(rebuild_fix(env)))


def test_a_fault_outside_the_env_starts_no_rebuild_however_it_is_worded():
    assert not rebuild_helps(mismatch(Fix("outside", "Look elsewhere.")))


def test_fixes_read_as_lines_with_commands_quoted_for_their_system():
    adopt = Fix("adopt", "Adopt it", ("gpuenv", "adopt", r"C:\My envs\a"), WINDOWS, alternative=True)
    assert mismatch(*advice("Restart it.", "", adopt)).fix == 'Restart it.\nOr adopt it:  gpuenv adopt "C:\\My envs\\a"'
