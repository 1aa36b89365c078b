"""Envs to move or copy, and the command that they then suggest."""

import shlex
import shutil

from provisioner.activation.env_files import install
from tests.support.toy_env import SITE, put, toy_env

PREFIX = "import sys, tensorflow; print(sys.prefix)"


def make(prefix, conda):
    env = toy_env(prefix, conda=conda, libraries=())
    put(prefix / SITE / "tensorflow/__init__.py")
    install(env)
    return env


def copy(source, target):
    return shutil.copytree(source, target, symlinks=True)


def next_step(result):
    return shlex.split(result.stderr.partition("To make it work here:  ")[2].splitlines()[0])
