"""The probe that doctor runs in an env."""

import ast

from provisioner.system import datafiles


def test_the_probe_is_python_3_6():
    ast.parse(datafiles.probe("doctor_env").read_text(), feature_version=(3, 6))
