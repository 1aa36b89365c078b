"""A library that is added to nvidia/libraries.yaml reaches every part that needs its name."""

from provisioner.activation.model import build_activation
from provisioner.activation.scan import contents_of
from provisioner.decide.request import Request
from provisioner.diagnosis.verify.library_table import library_table
from provisioner.model import Env, Library
from provisioner.operations.plan import plan
from tests.support.choosing import copied_catalogue
from tests.support.machines import machine

ROW = "  cunew: {suffixes: {10: 1, 11: 2, 12: 3, 13: 4}, version: {function: cunewGetProperty, gives: property}}\n"


def test_a_new_library_is_planned_linked_preloaded_and_checked(tmp_path):
    (tmp_path / "env/lib").mkdir(parents=True)
    (tmp_path / "env/lib/libcunew.so.2").touch()
    with copied_catalogue(tmp_path / "envspecs") as folder:
        with open(folder / "nvidia/libraries.yaml", "a") as file:
            file.write(ROW)
        env = Env(str(tmp_path / "env"), plan(Request("2.10"), machine("7.5")).stack, machine("7.5"))
        activation = build_activation(env, contents_of(env))
        assert Library("cunew", "libcunew.so.2") in env.stack.libraries
        assert ("gpuenv/lib/libcunew.so.2", "lib/libcunew.so.2") in activation.links
        assert "lib/libcunew.so.2" in activation.preload
        assert library_table()["cunew"]["function"] == "cunewGetProperty"
